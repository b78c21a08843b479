//! Splitting a formula into cases, each of which is a list of plain facts.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use super::formula::Term;
use super::{Formula, Found, Miss, Solver};
use crate::arena::with_stack;
use crate::json::Json;
use crate::types::Types;

/// What is assumed of a value of one type.
#[derive(Clone)]
struct Case<'s> {
    kind: Types,
    assumed: HashSet<Formula>,
    /// The assumptions that are made of no others.
    facts: Vec<Formula>,
    /// Of each list, at least one formula is false.
    choices: Vec<&'s [Formula]>,
}

impl<'s> Solver<'s> {
    pub(super) fn find_of_kind(&mut self, goal: Formula, kind: Types) -> Found<'s> {
        let case = Case {
            kind,
            assumed: HashSet::default(),
            facts: Vec::new(),
            choices: Vec::new(),
        };
        self.find_assuming(case, goal)
    }

    fn find_assuming(&mut self, mut case: Case<'s>, formula: Formula) -> Found<'s> {
        self.assume(&mut case, formula)?;
        if let Some(literals) = self.only_candidates(&case) {
            return self.pick(&case, literals);
        }
        let candidate = match case.kind {
            Types::STRING => self.build_string(&case.facts),
            Types::NUMBER => self.build_number(&case.facts),
            Types::ARRAY => self.build_array(&case.facts),
            _ => self.build_object(&case.facts),
        };
        let candidate = candidate.and_then(|value| self.unless_huge(value));
        if candidate == Err(Miss::Impossible) {
            return candidate;
        }
        let Some(options) = self.narrowest_unmet_choice(&case, candidate.ok())? else {
            return candidate;
        };
        self.first_of(options, |solver, option| {
            solver.spend(case.assumed.len() / 8)?;
            with_stack(|| solver.find_assuming(case.clone(), option))
        })
    }

    /// Takes a formula apart into facts and choices.
    fn assume(&mut self, case: &mut Case<'s>, formula: Formula) -> Result<(), Miss> {
        let mut pending = vec![formula];
        while let Some(formula) = pending.pop() {
            self.spend(1)?;
            match self.truth_in(case, formula) {
                Some(true) => continue,
                Some(false) => return Err(Miss::Impossible),
                None => _ = case.assumed.insert(formula),
            }
            match (self.term(formula), formula.is_negated) {
                (Term::All(parts), false) => pending.extend(parts.iter().rev()),
                (Term::All(parts), true) => match self.open_options(case, parts).as_deref() {
                    None => {}
                    Some([]) => return Err(Miss::Impossible),
                    Some(&[only]) => pending.push(only),
                    Some(_) => case.choices.push(parts),
                },
                (Term::Definition(schema), is_negated) => {
                    pending.push(self.meets(schema).negated_if(is_negated))
                }
                (Term::Among(literals), true) if Types::CONTAINERS.contains(case.kind) => {
                    let of_kind = literals
                        .iter()
                        .filter(|&&literal| Types::of(literal) == case.kind);
                    pending.extend(of_kind.map(|&literal| !self.spelt_out(literal)));
                }
                _ => case.facts.push(formula),
            }
        }
        Ok(())
    }

    /// What the case says of a formula without any search.
    fn truth_in(&self, case: &Case, formula: Formula) -> Option<bool> {
        let term = self.term(formula);
        let term_holds = match term.kind() {
            Some(kind) if kind != case.kind => false,
            _ if matches!(term, Term::Is(_) | Term::All([])) => true,
            _ if case.assumed.contains(&formula.plain()) => true,
            _ if case.assumed.contains(&!formula.plain()) => false,
            _ => return None,
        };
        Some(term_holds != formula.is_negated)
    }

    /// The ways that are left to make one of the parts false; `None` if one is false already.
    fn open_options(&self, case: &Case, parts: &[Formula]) -> Option<Vec<Formula>> {
        let mut options = Vec::new();
        for &part in parts {
            match self.truth_in(case, part) {
                Some(false) => return None,
                Some(true) => {}
                None => options.push(!part),
            }
        }
        Some(options)
    }

    fn narrowest_unmet_choice(
        &mut self,
        case: &Case<'s>,
        candidate: Option<Json<'s>>,
    ) -> Result<Option<Vec<Formula>>, Miss> {
        let mut narrowest: Option<Vec<Formula>> = None;
        for parts in &case.choices {
            self.spend(parts.len())?;
            if let Some(options) = self.open_options(case, parts)
                && narrowest
                    .as_ref()
                    .is_none_or(|best| options.len() < best.len())
                && candidate.is_none_or(|value| self.all_hold(parts, value) != Some(false))
            {
                narrowest = Some(options);
            }
        }
        Ok(narrowest)
    }

    /// All the values that the case could have, if it lists them.
    fn only_candidates(&self, case: &Case) -> Option<&'s [Json<'s>]> {
        let listed = |&fact: &Formula| match self.term(fact) {
            Term::Among(literals) if !fact.is_negated => Some(literals),
            _ => None,
        };
        match case.kind {
            Types::NULL => Some(&[Json::Null]),
            Types::BOOLEAN => Some(&[Json::Bool(true), Json::Bool(false)]),
            _ => case
                .facts
                .iter()
                .filter_map(listed)
                .min_by_key(|literals| literals.len()),
        }
    }

    fn pick(&mut self, case: &Case<'s>, literals: &'s [Json<'s>]) -> Found<'s> {
        let mut doubtful = Err(Miss::Impossible);
        let mut demands = case.facts.clone();
        // A value that is excluded as a whole is among the choices, part by part.
        demands.extend(
            case.choices
                .iter()
                .map(|&parts| !self.formula(Term::All(parts))),
        );
        for &literal in literals
            .iter()
            .filter(|&&literal| case.kind.contains(Types::of(literal)))
        {
            match self.all_hold(&demands, literal) {
                Some(true) => return Ok(literal),
                Some(false) => {}
                None => doubtful = doubtful.or(Ok(literal)),
            }
            self.spend(1)?;
        }
        doubtful
    }

    /// The sizes that the facts allow.
    pub(super) fn sizes(&self, facts: &[Formula]) -> Result<RangeInclusive<usize>, Miss> {
        let (mut least, mut most) = (0, usize::MAX);
        for &fact in facts {
            match (self.term(fact), fact.is_negated) {
                (Term::MinSize(_, size), false) => least = least.max(size),
                (Term::MinSize(_, size), true) => {
                    most = most.min(size.checked_sub(1).ok_or(Miss::Impossible)?)
                }
                _ => {}
            }
        }
        if least > most {
            return Err(Miss::Impossible);
        }
        Ok(least..=most)
    }
}
