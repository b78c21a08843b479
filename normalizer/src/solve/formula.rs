//! Statements about a value, and how to put them together.

use std::ops::{Not, Range};

use super::Solver;
use crate::json::Json;
use crate::schema::Subschema;
use crate::types::Types;

/// A term of a [`Solver`], or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Formula {
    term: u32,
    pub(super) is_negated: bool,
}

impl Formula {
    pub const TRUE: Formula = Formula {
        term: 0,
        is_negated: false,
    };
    pub const FALSE: Formula = Formula {
        term: 0,
        is_negated: true,
    };

    /// The formula without its negation.
    pub(super) fn plain(self) -> Formula {
        Formula {
            is_negated: false,
            ..self
        }
    }

    pub(super) fn negated_if(self, negate: bool) -> Formula {
        if negate { !self } else { self }
    }
}

impl Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        Formula {
            is_negated: !self.is_negated,
            ..self
        }
    }
}

/// A term about one type is false of the others, unlike a keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term<'s> {
    All(&'s [Formula]),
    /// The value meets the target of a reference, which is translated when it is needed.
    Definition(Subschema<'s>),
    /// It has this type. Integers are numbers that are multiples of 1.
    Is(Types),
    Among(&'s [Json<'s>]),
    AtLeast(&'s str),
    AtMost(&'s str),
    MultipleOf(&'s str),
    /// It has this type, and at least so many characters, items or members.
    MinSize(Types, usize),
    Pattern(&'s str),
    Format(&'s str),
    Items(Items),
    UniqueItems,
    /// It has a member of this name, whose value meets the formula.
    Member(&'s str, Formula),
    SomeMember(MemberRule),
    /// A keyword that only a validator can judge. Equal texts mean the same.
    Unread(&'s str),
}

/// At least `count` of the items from `start` up to `end` meet a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Items {
    pub count: usize,
    pub start: usize,
    pub end: usize,
    pub meet: Formula,
}

/// What a member's key meets, and what its value does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct MemberRule {
    pub key: Formula,
    pub value: Formula,
}

impl Items {
    pub fn covers(self, index: usize) -> bool {
        (self.start..self.end).contains(&index)
    }
}

impl Term<'_> {
    /// The one type of which it can be true.
    pub fn kind(self) -> Option<Types> {
        Some(match self {
            Term::All(_) | Term::Definition(_) | Term::Among(_) | Term::Unread(_) => return None,
            Term::Is(kind) | Term::MinSize(kind, _) => kind,
            Term::AtLeast(_) | Term::AtMost(_) | Term::MultipleOf(_) => Types::NUMBER,
            Term::Pattern(_) | Term::Format(_) => Types::STRING,
            Term::Items(_) | Term::UniqueItems => Types::ARRAY,
            Term::Member(..) | Term::SomeMember(_) => Types::OBJECT,
        })
    }
}

impl<'s> Solver<'s> {
    pub(super) fn term(&self, formula: Formula) -> Term<'s> {
        self.terms[formula.term as usize]
    }

    pub(super) fn formula(&mut self, term: Term<'s>) -> Formula {
        *self.formula_of_term.entry(term).or_insert_with(|| {
            self.terms.push(term);
            Formula {
                term: self.terms.len() as u32 - 1,
                is_negated: false,
            }
        })
    }

    pub fn all(&mut self, formulas: impl IntoIterator<Item = Formula>) -> Formula {
        let mut parts = Vec::from_iter(formulas);
        parts.retain(|&part| part != Formula::TRUE);
        parts.dedup();
        match parts[..] {
            [] => Formula::TRUE,
            [only] => only,
            _ if parts.contains(&Formula::FALSE) => Formula::FALSE,
            _ => self.formula(Term::All(self.arena.alloc_slice_copy(&parts))),
        }
    }

    pub fn any(&mut self, formulas: impl IntoIterator<Item = Formula>) -> Formula {
        !self.all(formulas.into_iter().map(Not::not))
    }

    /// Halving keeps the formula's size in step with the number of options.
    pub fn exactly_one(&mut self, options: &[Formula]) -> Formula {
        if options.len() < 2 {
            return self.any(options.iter().copied());
        }
        let (left, right) = options.split_at(options.len() / 2);
        let ways = [(left, right), (right, left)].map(|(with_one, without)| {
            let one = self.exactly_one(with_one);
            let none = !self.any(without.iter().copied());
            self.all([one, none])
        });
        self.any(ways)
    }

    pub fn is(&mut self, kind: Types) -> Formula {
        self.formula(Term::Is(kind))
    }

    /// A value of this type meets the formula. Any other passes.
    pub(super) fn when(&mut self, kind: Types, formula: Formula) -> Formula {
        let has_kind = self.is(kind);
        self.any([!has_kind, formula])
    }

    pub fn among(&mut self, literals: impl IntoIterator<Item = Json<'s>>) -> Formula {
        match &Vec::from_iter(literals)[..] {
            [] => Formula::FALSE,
            literals => self.formula(Term::Among(self.arena.alloc_slice_copy(literals))),
        }
    }

    pub fn matches(&mut self, pattern: &'s str) -> Formula {
        self.formula(Term::Pattern(pattern))
    }

    pub fn has_member(&mut self, name: &'s str, value: Formula) -> Formula {
        if value == Formula::FALSE {
            return value;
        }
        self.formula(Term::Member(name, value))
    }

    pub fn has_some_member(&mut self, key: Formula, value: Formula) -> Formula {
        if [key, value].contains(&Formula::FALSE) {
            return Formula::FALSE;
        }
        self.formula(Term::SomeMember(MemberRule { key, value }))
    }

    pub fn has_item(&mut self, indexes: Range<usize>, meet: Formula) -> Formula {
        self.has_items(Items {
            count: 1,
            start: indexes.start,
            end: indexes.end,
            meet,
        })
    }

    pub(super) fn has_items(&mut self, items: Items) -> Formula {
        match items {
            Items { count: 0, .. } => self.is(Types::ARRAY),
            Items {
                meet: Formula::FALSE,
                ..
            } => Formula::FALSE,
            _ => self.formula(Term::Items(items)),
        }
    }

    /// Equality with an array or an object, part by part.
    pub(super) fn spelt_out(&mut self, literal: Json<'s>) -> Formula {
        let kind = Types::of(literal);
        let size = literal.items().len() + literal.members().len();
        let mut parts = vec![self.is(kind), !self.formula(Term::MinSize(kind, size + 1))];
        for (index, &item) in literal.items().iter().enumerate() {
            let equal = self.among([item]);
            parts.push(self.has_item(index..index + 1, equal));
        }
        for &(name, value) in literal.members() {
            let equal = self.among([value]);
            parts.push(self.has_member(name, equal));
        }
        self.all(parts)
    }
}
