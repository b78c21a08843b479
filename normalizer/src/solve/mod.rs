//! Finds a value that meets a formula over schemas, or proves that there is none.
//!
//! The search takes one JSON type at a time. It builds a value for the plain facts that it has, and
//! splits into cases only on a choice (`anyOf`, `not`, `if`) which that value fails. Members and
//! items are searches of their own.
//!
//! [`Miss::Impossible`] is a proof. A value is only a candidate, since some keywords are left
//! unread, so the caller confirms it with a validator.

mod array;
mod automaton;
mod cases;
mod evaluate;
mod formats;
mod formula;
mod number;
mod object;
mod string;
mod translate;

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

pub(crate) use formula::Formula;
pub(crate) use translate::CONTENT;

use crate::arena::with_stack;
use crate::json::{Identity, Json};
use crate::pattern::{Examples, Matcher};
use crate::schema::Subschema;
use crate::types::Types;
use formula::Term;

/// The deepest value that is built.
const MAX_DEPTH: usize = 100;
/// The most parts that it has.
const MAX_PARTS: usize = 60_000;

/// Why a search has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    /// It is proven that there is none.
    Impossible,
    /// The work ran out, or the formula is beyond this solver.
    Undecided,
}

impl Miss {
    /// The miss of a search that had two ways to go.
    fn or(self, other: Miss) -> Miss {
        if self == Miss::Impossible {
            other
        } else {
            self
        }
    }
}

pub(crate) type Found<'s> = Result<Json<'s>, Miss>;

/// Holds formulas, and what has been learnt of them.
pub(crate) struct Solver<'s> {
    arena: &'s Bump,
    terms: Vec<Term<'s>>,
    /// Equal terms are one formula, so a part that two schemas have in common cancels at once.
    formula_of_term: HashMap<Term<'s>, Formula>,
    formula_of_schema: HashMap<Subschema<'s>, Formula>,
    literal_sets: HashMap<Formula, HashSet<Json<'s>>>,
    verdicts: HashMap<(Formula, Identity), bool>,
    part_counts: HashMap<Identity, usize>,
    matcher: Matcher,
    examples: Examples,
    answers: HashMap<Formula, Found<'s>>,
    /// The searches that are under way, and whether an inner one has counted on each to fail.
    under_way: HashMap<Formula, bool>,
    /// The misses so far, in order, so that those which rest on a wrong guess can be taken back.
    misses: Vec<Formula>,
    work_left: usize,
}

impl<'s> Solver<'s> {
    pub fn new(arena: &'s Bump) -> Self {
        Solver {
            arena,
            terms: vec![Term::All(&[])],
            formula_of_term: HashMap::default(),
            formula_of_schema: HashMap::default(),
            literal_sets: HashMap::default(),
            verdicts: HashMap::default(),
            part_counts: HashMap::default(),
            matcher: Matcher::default(),
            examples: Examples::default(),
            answers: HashMap::default(),
            under_way: HashMap::default(),
            misses: Vec::new(),
            work_left: 0,
        }
    }

    /// Sets how many steps the next searches may take together. Ten million take about a second.
    pub fn allow_work(&mut self, steps: usize) {
        self.work_left = steps;
    }

    pub fn work_left(&self) -> usize {
        self.work_left
    }

    fn spend(&mut self, steps: usize) -> Result<(), Miss> {
        self.work_left = self.work_left.saturating_sub(steps.max(1));
        if self.work_left == 0 {
            return Err(Miss::Undecided);
        }
        Ok(())
    }

    /// A small value that meets all of the formulas.
    pub fn find(&mut self, formulas: impl IntoIterator<Item = Formula>) -> Found<'s> {
        let goal = self.all(formulas);
        if let Some(&answer) = self.answers.get(&goal) {
            return answer;
        }
        // If a value met the goal only by holding another that does, the inner one would be smaller.
        // So the inner search may guess that there is none. If the outer one then proves that, the guess
        // was right. If not, each miss since may rest on it, and is forgotten.
        if let Some(is_counted_on) = self.under_way.get_mut(&goal) {
            *is_counted_on = true;
            return Err(Miss::Impossible);
        }
        if self.under_way.len() > MAX_DEPTH {
            return Err(Miss::Undecided);
        }
        let earlier_misses = self.misses.len();
        self.under_way.insert(goal, false);
        let answer = with_stack(|| {
            self.first_of(Types::ALL.each(), |solver, kind| {
                solver.find_of_kind(goal, kind)
            })
        });
        let was_counted_on = self.under_way.remove(&goal) == Some(true);
        if was_counted_on && answer != Err(Miss::Impossible) {
            for unfounded in self.misses.drain(earlier_misses..) {
                self.answers.remove(&unfounded);
            }
        }
        if self.work_left > 0 {
            self.answers.insert(goal, answer);
            self.misses.extend(answer.is_err().then_some(goal));
        }
        answer
    }

    /// What the first option that works gives.
    fn first_of<Choice, T>(
        &mut self,
        options: impl IntoIterator<Item = Choice>,
        mut attempt: impl FnMut(&mut Self, Choice) -> Result<T, Miss>,
    ) -> Result<T, Miss> {
        let mut miss = Miss::Impossible;
        for option in options {
            self.spend(1)?;
            match attempt(self, option) {
                Ok(found) => return Ok(found),
                Err(other) => miss = miss.or(other),
            }
        }
        Err(miss)
    }

    /// What each part gives. One that is impossible settles it, even after one that is undecided.
    fn each_of<Part, T>(
        &mut self,
        parts: impl IntoIterator<Item = Part>,
        mut attempt: impl FnMut(&mut Self, Part) -> Result<T, Miss>,
    ) -> Result<Vec<T>, Miss> {
        let mut found = Ok(Vec::new());
        for part in parts {
            self.spend(1)?;
            match (attempt(self, part), &mut found) {
                (Ok(value), Ok(values)) => values.push(value),
                (Ok(_), Err(_)) => {}
                (Err(Miss::Undecided), _) => found = Err(Miss::Undecided),
                (Err(Miss::Impossible), _) => return Err(Miss::Impossible),
            }
        }
        found
    }

    /// Parts are shared, so a cheap search can find a value that is too large to look at.
    fn unless_huge(&mut self, value: Json<'s>) -> Found<'s> {
        if self.part_count(value) > MAX_PARTS {
            Err(Miss::Undecided)
        } else {
            Ok(value)
        }
    }

    fn part_count(&mut self, value: Json<'s>) -> usize {
        if !matches!(value, Json::Array(_) | Json::Object(_)) {
            return 1;
        }
        if let Some(&count) = self.part_counts.get(&value.identity()) {
            return count;
        }
        let parts = value
            .items()
            .iter()
            .chain(value.members().iter().map(|(_, member)| member));
        let count = 1 + parts.map(|&part| self.part_count(part)).sum::<usize>();
        self.part_counts.insert(value.identity(), count);
        count
    }
}
