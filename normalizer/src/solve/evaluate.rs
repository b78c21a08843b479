//! Whether a given value meets a formula.

use super::formula::{Items, MemberRule, Term};
use super::{Formula, Solver, number};
use crate::arena::with_stack;
use crate::json::{Decimal, Json};
use crate::types::Types;

/// A longer list of literals gets a hash set.
const SHORT_LIST: usize = 16;

impl<'s> Solver<'s> {
    /// `None` if that depends on an unread keyword, or the work has run out.
    pub fn holds(&mut self, formula: Formula, value: Json<'s>) -> Option<bool> {
        self.spend(1).ok()?;
        let term_holds = self.term_holds(formula.plain(), value)?;
        Some(term_holds != formula.is_negated)
    }

    pub(super) fn all_hold(&mut self, formulas: &[Formula], value: Json<'s>) -> Option<bool> {
        let fails = |&formula: &Formula| self.holds(formula, value).map(|holds| !holds);
        at_least(1, formulas.iter().map(fails)).map(|one_fails| !one_fails)
    }

    fn term_holds(&mut self, formula: Formula, value: Json<'s>) -> Option<bool> {
        let term = self.term(formula);
        if term
            .kind()
            .is_some_and(|kind| !kind.contains(Types::of(value)))
        {
            return Some(false);
        }
        Some(match (term, value) {
            (Term::All(parts), _) => with_stack(|| self.all_hold(parts, value))?,
            // Without the memory, definitions that share parts would take exponential time.
            (Term::Definition(schema), _) => {
                match self.verdicts.get(&(formula, value.identity())) {
                    Some(&known) => known,
                    None => {
                        let body = self.meets(schema);
                        let holds = self.holds(body, value)?;
                        self.verdicts.insert((formula, value.identity()), holds);
                        holds
                    }
                }
            }
            (Term::Among(literals), _) if literals.len() <= SHORT_LIST => literals.contains(&value),
            (Term::Among(literals), _) => {
                let set = self.literal_sets.entry(formula);
                set.or_insert_with(|| literals.iter().copied().collect())
                    .contains(&value)
            }
            (Term::Is(_), _) => true,
            (Term::AtLeast(limit), Json::Number(number)) => Decimal::compare(number, limit).is_ge(),
            (Term::AtMost(limit), Json::Number(number)) => Decimal::compare(number, limit).is_le(),
            (Term::MultipleOf(step), Json::Number(number)) => number::is_multiple(number, step)?,
            (Term::MinSize(_, size), Json::String(text)) => text.chars().count() >= size,
            (Term::MinSize(_, size), _) => value.items().len() + value.members().len() >= size,
            (Term::Pattern(pattern), Json::String(text)) => {
                self.matcher.try_match(pattern, text)?
            }
            (Term::Format(format), Json::String(text)) => crate::format::holds(format, text),
            (
                Term::Items(Items {
                    count,
                    start,
                    end,
                    meet,
                }),
                _,
            ) => {
                let items = value.items().iter().take(end).skip(start);
                at_least(count, items.map(|&item| self.holds(meet, item)))?
            }
            (Term::UniqueItems, Json::Array(items)) => {
                foldhash::HashSet::from_iter(items).len() == items.len()
            }
            (Term::Member(name, meet), _) => match value.get(name) {
                Some(member) => self.holds(meet, member)?,
                None => false,
            },
            (Term::SomeMember(rule), _) => at_least(
                1,
                value
                    .members()
                    .iter()
                    .map(|&(key, member)| self.member_meets(rule, key, member)),
            )?,
            _ => return None,
        })
    }

    pub(super) fn member_meets(
        &mut self,
        rule: MemberRule,
        key: &'s str,
        value: Json<'s>,
    ) -> Option<bool> {
        match self.holds(rule.key, Json::String(key)) {
            Some(true) => self.holds(rule.value, value),
            Some(false) => Some(false),
            None => self.holds(rule.value, value).filter(|holds| !holds),
        }
    }
}

/// Whether so many of the answers are yes; `None` if that depends on the unknown ones.
fn at_least(count: usize, answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let (mut sure, mut unknown) = (0, 0);
    for answer in answers {
        sure += usize::from(answer == Some(true));
        unknown += usize::from(answer.is_none());
        if sure >= count {
            return Some(true);
        }
    }
    (sure + unknown < count).then_some(false)
}
