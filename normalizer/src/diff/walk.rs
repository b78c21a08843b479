//! The walk over two simplified schemas, side by side.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use foldhash::HashSet;

use super::local::{self, LocalChange};
use super::sides::{Side, Sides};
use super::witness::{Position, Route, Search};
use super::{Aspect, Compatibility, Difference, Direction};
use crate::keyword::Keyword;
use crate::place::push_step;
use crate::sample::Sampler;
use crate::schema::{Annotation, Constraint, Form, Subschema};
use crate::types::Types;

/// Examples are looked for only for this many differences.
const MAX_SEARCHES: usize = 200;
const MAX_PAIRS: usize = 500_000;

/// Two schemas that describe the same part of a value.
#[derive(Clone)]
pub(super) struct Pair<'s> {
    pub schemas: Sides<Subschema<'s>>,
    pub location: String,
    route: Option<Rc<Route<'s>>>,
    /// Whether widening this part can only widen the whole. That fails under `not`, for one.
    is_monotone: bool,
}

impl<'s> Pair<'s> {
    /// Schemas that these keys lead to, and that describe the same value.
    pub fn under(&self, keys: &[&str], schemas: Sides<Subschema<'s>>) -> Self {
        let mut pair = Pair {
            schemas,
            ..self.clone()
        };
        for key in keys {
            push_step(&mut pair.location, key);
        }
        pair
    }

    /// Schemas that these keys lead to, and that describe a member or an item of the value.
    pub fn part(
        &self,
        keys: &[&str],
        schemas: Sides<Subschema<'s>>,
        position: Position<'s>,
    ) -> Self {
        let route = Route {
            holders: self.schemas,
            position,
            outer: self.route.clone(),
        };
        Pair {
            route: Some(Rc::new(route)),
            ..self.under(keys, schemas)
        }
    }

    /// The pair in a place where no local proof says anything of the whole.
    pub fn without_proofs(self) -> Self {
        Pair {
            is_monotone: false,
            ..self
        }
    }
}

/// What is known, before any search, of whether one side's values meet the other side.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claim {
    Proven,
    Doubted,
    /// Only a value with a property that its schema does not declare could break.
    Undeclared,
}

impl Claim {
    pub const BOTH_DOUBTED: Sides<Claim> = Sides {
        old: Claim::Doubted,
        new: Claim::Doubted,
    };

    pub fn proven_if(holds: bool) -> Claim {
        if holds { Claim::Proven } else { Claim::Doubted }
    }
}

pub(super) struct Walk<'s> {
    samplers: &'s Sides<Sampler>,
    pending: VecDeque<Pair<'s>>,
    differences: Vec<Difference>,
}

pub(super) fn compare(samplers: &Sides<Sampler>) -> Vec<Difference> {
    let root = Pair {
        schemas: samplers.as_ref().map(|sampler| sampler.schema().root()),
        location: String::new(),
        route: None,
        is_monotone: true,
    };
    let mut walk = Walk {
        samplers,
        pending: [root].into(),
        differences: Vec::new(),
    };
    let mut definitions_compared = HashSet::default();
    let mut pairs_compared = 0;
    // Nearest first, so that a shared definition gets its smallest example.
    while let Some(pair) = walk.pending.pop_front() {
        pairs_compared += 1;
        if pairs_compared > MAX_PAIRS {
            let message = "the schemas are too large to compare further";
            walk.report(&pair, message, Sides::from_fn(|_| Claim::Undeclared));
            break;
        }
        // Only the root and definitions can be reached again, by a reference.
        let may_come_again =
            pairs_compared == 1 || pair.schemas.any(|schema| schema.resolved() != *schema);
        let pair = walk.follow_references(pair);
        if !may_come_again
            || definitions_compared.insert((pair.schemas.map(Subschema::id), pair.is_monotone))
        {
            walk.schemas(pair);
        }
    }
    let mut reported = HashSet::default();
    walk.differences.retain(|difference| {
        let verdicts = (
            difference.old_values.verdict,
            difference.old_readers.verdict,
        );
        reported.insert((
            difference.location.clone(),
            difference.message.clone(),
            verdicts,
        ))
    });
    walk.differences
}

impl<'s> Walk<'s> {
    pub fn compare_later(&mut self, pair: Pair<'s>) {
        self.pending.push_back(pair);
    }

    fn follow_references(&mut self, mut pair: Pair<'s>) -> Pair<'s> {
        let resolved = pair.schemas.map(Subschema::resolved);
        if resolved != pair.schemas {
            self.annotations(&pair);
            if let Form::Reference(target) = pair.schemas.new.form() {
                pair.location = target.definition_pointer();
            }
            pair.schemas = resolved;
        }
        pair
    }

    fn schemas(&mut self, mut pair: Pair<'s>) {
        let schemas = pair.schemas;
        if schemas.all(|schema| schema.allows_anything()) {
            return self.annotations(&pair);
        }
        if schemas.any(|schema| schema.allows_anything() || schema.allows_nothing()) {
            return self.extremes(&pair);
        }
        self.annotations(&pair);
        if schemas.any(|schema| matches!(schema.form(), Form::Union(_))) {
            return self.whole_unions(pair);
        }
        // What counts as evaluated changes with the parts.
        let is_unevaluated = |constraint| matches!(constraint, Constraint::Unevaluated(..));
        if schemas.any(|schema| schema.constraints().any(is_unevaluated)) {
            pair = pair.without_proofs();
        }
        match local::compare(schemas) {
            Some(LocalChange::Values { message, proofs }) => {
                self.report(&pair, message, proofs.map(Claim::proven_if))
            }
            Some(LocalChange::EnumOrder) => self.note(
                &pair,
                Aspect::Order,
                "the values of `enum` are in another order",
            ),
            None => {}
        }
        let both_allow =
            |kind| schemas.all(|schema| schema.types().is_none_or(|types| types.contains(kind)));
        if both_allow(Types::OBJECT) {
            self.members(&pair);
        }
        if both_allow(Types::ARRAY) {
            self.items(&pair);
        }
        self.logic(&pair);
    }

    /// One side allows every value, or none.
    fn extremes(&mut self, pair: &Pair<'s>) {
        let schemas = pair.schemas;
        let words = schemas.map(|schema| match schema.form() {
            Form::Nothing => "not allowed",
            Form::Anything => "unconstrained",
            _ => "constrained",
        });
        if !words.are_equal() {
            let claims = Sides::from_fn(|side| {
                Claim::proven_if(
                    schemas[side].allows_nothing() || schemas[side.other()].allows_anything(),
                )
            });
            self.report(
                pair,
                format!("this was {}, and is now {}", words.old, words.new),
                claims,
            );
        }
    }

    /// For a reference, the target's annotations stand in for those that it lacks.
    fn annotations(&mut self, pair: &Pair<'s>) {
        let said_of = |name: &str| {
            pair.schemas.map(|schema| {
                let mut annotations = schema.annotations().chain(schema.resolved().annotations());
                annotations.find(|annotation| annotation.name == name)
            })
        };
        let names_document = |annotation: &Annotation| {
            matches!(
                annotation.keyword,
                Keyword::Schema | Keyword::Id | Keyword::LegacyId
            ) && annotation.value.as_str().is_some()
        };
        let written = pair
            .schemas
            .old
            .annotations()
            .chain(pair.schemas.new.annotations());
        let changed: BTreeSet<&str> = written
            .filter(|annotation| {
                !names_document(annotation) && !said_of(annotation.name).are_equal()
            })
            .map(|annotation| annotation.name)
            .collect();
        if !changed.is_empty() {
            let names = Vec::from_iter(changed).join("`, `");
            self.note(pair, Aspect::Annotation, format!("only `{names}` changed"));
        }
    }

    fn items(&mut self, pair: &Pair<'s>) {
        let positions = pair.schemas.map(|schema| schema.prefix_items().len());
        let positions = positions.old.max(positions.new);
        let item = |index, keys: &[&str]| {
            pair.part(
                keys,
                pair.schemas.map(|schema| schema.item(index)),
                Position::Item(index),
            )
        };
        for index in 0..positions {
            self.compare_later(item(index, &["prefixItems", &index.to_string()]));
        }
        self.compare_later(item(positions, &["items"]));
    }

    /// Reports a difference that makes no value valid or invalid.
    pub fn note(&mut self, pair: &Pair<'s>, aspect: Aspect, message: impl Into<String>) {
        self.differences
            .push(Difference::harmless(&pair.location, aspect, message));
    }

    /// Reports a difference in which values are valid.
    pub fn report(&mut self, pair: &Pair<'s>, message: impl Into<String>, claims: Sides<Claim>) {
        let difference = self.judge(pair, message.into(), claims, None);
        self.differences.push(difference);
    }

    /// Reports a difference in whether a property is declared or required.
    pub fn report_property(
        &mut self,
        pair: &Pair<'s>,
        name: &'s str,
        message: String,
        claims: Sides<Claim>,
    ) {
        let mut difference = self.judge(pair, message, claims, Some(name));
        push_step(&mut difference.location, "properties");
        push_step(&mut difference.location, name);
        if claims.any(|&claim| claim == Claim::Undeclared) {
            difference.message += "; only a value that has it without declaring it could break";
        }
        self.differences.push(difference);
    }

    fn judge(
        &self,
        pair: &Pair<'s>,
        message: String,
        claims: Sides<Claim>,
        property: Option<&'s str>,
    ) -> Difference {
        let direction = |side: Side| {
            let is_proven = claims[side] == Claim::Proven && pair.is_monotone;
            let is_searched = !is_proven
                && claims[side] != Claim::Undeclared
                && self.differences.len() < MAX_SEARCHES;
            let search = Search {
                samplers: self.samplers,
                side,
                schemas: pair.schemas,
                property,
                route: pair.route.as_deref(),
            };
            let example = is_searched.then(|| search.run()).flatten();
            let verdict = match example {
                Some(_) => Compatibility::Breaking,
                None if is_proven => Compatibility::Compatible,
                None => Compatibility::Unknown,
            };
            Direction { verdict, example }
        };
        Difference {
            location: pair.location.clone(),
            aspect: Aspect::Values,
            message,
            old_values: direction(Side::Old),
            old_readers: direction(Side::New),
        }
    }
}
