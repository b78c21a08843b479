//! The verdict on each edit: a proof, or a small value that shows it.
//!
//! "Ours" is the side whose values are in question, and "theirs" the side that should take them.

use foldhash::HashSet;
use serde_json::Value;

use super::edit::{Edit, Finding, Route, Setting};
use super::sides::{Side, Sides};
use super::{Aspect, Compatibility, Difference, Direction};
use crate::json::Json;
use crate::schema::{Schema, Subschema};
use crate::solve::{Formula, Found, Miss, Solver};

/// The solver's steps that each edit gets, however many others there are.
const WORK_PER_EDIT: usize = 2_000;
/// Until a break is found, each also gets this many for each byte of the schemas, so that no number
/// of other edits can hide one.
const WORK_PER_BYTE: usize = 2;
/// The further steps that all edits share in one direction, and how many of them one may take.
const SHARED_WORK: usize = 1_500_000;
const MOST_SHARED_WORK: usize = 300_000;

pub(super) fn judge<'s>(
    solver: &mut Solver<'s>,
    schemas: &'s Sides<Schema>,
    findings: Vec<Finding<'s>>,
) -> Vec<Difference> {
    let mut differences = Vec::new();
    let mut edits = Vec::new();
    for finding in findings {
        match finding {
            Finding::Harmless(difference) => differences.push(difference),
            Finding::Edit(edit) => {
                let mut difference =
                    Difference::harmless(&edit.pair.location, Aspect::Values, edit.message.clone());
                difference.advice = Some(edit.advice.clone());
                edits.push((differences.len(), edit));
                differences.push(difference);
            }
        }
    }
    for side in [Side::Old, Side::New] {
        let mut judge = Judge {
            solver,
            schemas,
            side,
            shared_work: SHARED_WORK,
            has_found_break: false,
        };
        for (index, edit) in &edits {
            *differences[*index].direction_mut(side) = judge.of_edit(edit);
        }
        if !judge.has_found_break {
            judge.settle_together(&mut differences);
        }
    }
    // Merging copies a part to several places, and a definition is compared once for each setting.
    let mut seen = HashSet::default();
    differences.retain(|found| {
        seen.insert((
            found.location.clone(),
            found.message.clone(),
            found.old_values.verdict,
            found.old_readers.verdict,
        ))
    });
    for difference in differences
        .iter_mut()
        .filter(|difference| difference.is_harmless())
    {
        difference.advice = None;
    }
    differences
}

struct Judge<'j, 's> {
    solver: &'j mut Solver<'s>,
    schemas: &'s Sides<Schema>,
    /// Our side.
    side: Side,
    shared_work: usize,
    has_found_break: bool,
}

impl<'s> Judge<'_, 's> {
    fn of_edit(&mut self, edit: &Edit<'s>) -> Direction {
        let borrowed = self.shared_work.min(MOST_SHARED_WORK);
        self.solver.allow_work(self.own_work() + borrowed);
        let searched = self.search(edit);
        self.shared_work -= borrowed.saturating_sub(self.solver.work_left());
        match searched {
            Ok(example) if edit.unaware == Some(self.side) => {
                Direction::shown_by(Compatibility::Additive, example)
            }
            Ok(example) => {
                self.has_found_break = true;
                Direction::shown_by(Compatibility::Breaking, example)
            }
            Err(Miss::Impossible) => Compatibility::Compatible.into(),
            Err(Miss::Undecided) => Compatibility::Unknown.into(),
        }
    }

    fn own_work(&self) -> usize {
        let bytes = self.schemas.old.source_text().len() + self.schemas.new.source_text().len();
        WORK_PER_EDIT
            + if self.has_found_break {
                0
            } else {
                WORK_PER_BYTE * bytes
            }
    }

    /// Say `maximum` goes from 9 to 5 in `properties/size`. Then a `size` of 6 is lost, and `{"size": 6}`
    /// is the example. The search widens in three steps, of which the first two may end in a proof.
    fn search(&mut self, edit: &Edit<'s>) -> Result<Value, Miss> {
        let pair = &edit.pair;
        let (our_ask, their_ask) = (edit.asks[self.side], edit.asks[self.side.other()]);
        let ours = self.solver.meets(pair.schemas[self.side]);
        let is_lost = self.solver.all([ours, our_ask, !their_ask]);
        // What is true of the part in every value that this edit breaks.
        let is_affected = match pair.setting {
            Setting::Monotone => is_lost,
            Setting::Mixed => self.solver.exactly_one(&[our_ask, their_ask]),
            Setting::Counted => Formula::TRUE,
        };

        // 1. The part alone. This is cheap, and nearly always enough.
        if self.solver.find([is_affected]) == Err(Miss::Impossible) {
            return Err(Miss::Impossible);
        }
        if let Some(example) = self.example_around(edit, is_lost) {
            return Ok(example);
        }
        if let (Setting::Counted, Some(name)) = (pair.setting, edit.property) {
            let has_it = [ours, self.solver.has_member(name, Formula::TRUE)];
            let has_it = self.solver.all(has_it);
            if let Some(example) = self.example_around(edit, has_it) {
                return Ok(example);
            }
        }

        // 2. From its definition, where a neighbour may forbid the part or another branch take it.
        let below = pair.anchor.steps_below;
        let definition =
            self.find_between(pair.anchor.schemas, is_affected, pair.steps().take(below));
        if definition == Err(Miss::Impossible) && pair.anchor.setting == Setting::Monotone {
            return Err(Miss::Impossible);
        }
        if let Ok(example) = self.whole_value(definition, pair.steps().skip(below)) {
            return Ok(example);
        }

        // 3. From the root. That is only one use of the definition, so it proves nothing.
        let whole = self.find_between(self.roots(), is_affected, pair.steps());
        self.confirmed(whole)
    }

    /// An example that is built outwards from a part which meets the formula.
    fn example_around(&mut self, edit: &Edit<'s>, part: Formula) -> Option<Value> {
        let part = self.find_suiting(part, edit.pair.schemas, edit.property);
        self.whole_value(part, edit.pair.steps()).ok()
    }

    /// Edits that are undecided one by one may be settled by a look at the whole schemas.
    fn settle_together(&mut self, differences: &mut Vec<Difference>) {
        let side = self.side;
        let directions = differences
            .iter_mut()
            .map(|difference| difference.direction_mut(side));
        let (mut unknown, decided): (Vec<_>, Vec<_>) =
            directions.partition(|direction| direction.verdict == Compatibility::Unknown);
        // The value that shows an additive edit would be found again.
        if unknown.is_empty()
            || decided
                .iter()
                .any(|direction| direction.verdict == Compatibility::Additive)
        {
            return;
        }
        self.solver.allow_work(self.own_work() + MOST_SHARED_WORK);
        let found = self.find_between(self.roots(), Formula::TRUE, std::iter::empty());
        if found == Err(Miss::Impossible) {
            unknown
                .into_iter()
                .for_each(|direction| direction.verdict = Compatibility::Compatible);
        } else if let Ok(example) = self.confirmed(found).or_else(|_| self.refused_literal()) {
            let shown = Direction::shown_by(Compatibility::Breaking, example);
            if let [only] = &mut unknown[..] {
                **only = shown;
            } else {
                let mut together = Difference::harmless(
                    "",
                    Aspect::Values,
                    "the undecided changes, taken together",
                );
                *together.direction_mut(side) = shown;
                differences.push(together);
            }
        } else if self.takes_each_literal() {
            unknown
                .into_iter()
                .for_each(|direction| direction.verdict = Compatibility::Compatible);
        }
    }

    /// Where we list our values, the validators can decide what the solver leaves unread.
    fn refused_literal(&self) -> Result<Value, Miss> {
        let literals = self.roots()[self.side]
            .resolved()
            .literals()
            .unwrap_or_default();
        literals
            .iter()
            .find_map(|&literal| self.confirmed(Ok(literal)).ok())
            .ok_or(Miss::Undecided)
    }

    fn takes_each_literal(&self) -> bool {
        let theirs = &self.schemas[self.side.other()];
        let is_taken = |literal: &Json| {
            literal
                .to_value()
                .is_ok_and(|value| theirs.is_valid(&value))
        };
        self.roots()[self.side]
            .resolved()
            .literals()
            .is_some_and(|literals| literals.iter().all(is_taken))
    }

    fn roots(&self) -> Sides<Subschema<'s>> {
        self.schemas.as_ref().map(Schema::root)
    }

    /// A value of ours that they refuse, with a part at the end of the steps that meets `cause`.
    fn find_between<'r>(
        &mut self,
        schemas: Sides<Subschema<'s>>,
        cause: Formula,
        steps: impl Iterator<Item = &'r Route<'s>>,
    ) -> Found<'s>
    where
        's: 'r,
    {
        let has_cause = steps.fold(cause, |part, step| step.position.holds(self.solver, part));
        let meets = schemas.map(|schema| self.solver.meets(schema));
        self.solver
            .find([meets[self.side], has_cause, !meets[self.side.other()]])
    }

    /// Builds each value that holds the part, up to the root.
    fn whole_value<'r>(
        &mut self,
        mut found: Found<'s>,
        steps: impl Iterator<Item = &'r Route<'s>>,
    ) -> Result<Value, Miss>
    where
        's: 'r,
    {
        for step in steps {
            let part = self.solver.among([found.or(Err(Miss::Undecided))?]);
            let holder = [
                self.solver.meets(step.holders[self.side]),
                step.position.holds(self.solver, part),
            ];
            let goal = self.solver.all(holder);
            found = self.find_suiting(goal, step.holders, step.position.name());
        }
        self.confirmed(found)
    }

    /// If it can, the value has what they ask of its other properties, so that it fails for one cause.
    fn find_suiting(
        &mut self,
        goal: Formula,
        schemas: Sides<Subschema<'s>>,
        at_issue: Option<&str>,
    ) -> Found<'s> {
        let others = self
            .solver
            .meets_properties(schemas[self.side.other()], |name| Some(name) != at_issue);
        self.solver
            .find([goal, others])
            .or_else(|_| self.solver.find([goal]))
    }

    fn confirmed(&self, found: Found) -> Result<Value, Miss> {
        let value = found.ok().and_then(|value| value.to_value().ok());
        let (ours, theirs) = (&self.schemas[self.side], &self.schemas[self.side.other()]);
        // A schema with no validator refuses everything, which shows nothing.
        let separates = |value: &Value| {
            ours.is_valid(value) && theirs.validators().is_ok() && !theirs.is_valid(value)
        };
        value.filter(separates).ok_or(Miss::Undecided)
    }
}
