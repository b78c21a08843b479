//! A number within bounds, on some steps and off others. The arithmetic is exact.

use foldhash::HashSet;
use num_bigint::BigInt;
use num_integer::Integer;

use super::formula::Term;
use super::{Formula, Found, Miss, Solver};
use crate::json::{Decimal, Json};

/// How many decimal places a number may need beyond those of the facts. With any at all, there is
/// one between two bounds that is on no forbidden step.
const SPARE_PLACES: u32 = 3;
/// How many multiples of a step are tried in each direction, besides the excluded ones.
const TRIES: usize = 200;
/// What one try costs, in steps of work.
const TRY_COST: usize = 3;

/// `None` if a number is too large or too small to compute with.
pub(super) fn is_multiple(number: &str, step: &str) -> Option<bool> {
    if let (Ok(number), Ok(step @ 1..)) = (number.parse::<i64>(), step.parse::<i64>()) {
        return Some(number % step == 0);
    }
    let (number, step) = (Decimal::of(number), Decimal::of(step));
    let places = number.places()?.max(step.places()?);
    Some(number.shifted(places).is_multiple_of(&step.shifted(places)))
}

/// The facts, with each number shifted by `places` so that it is whole.
#[derive(Default)]
struct Demands {
    places: u32,
    lowest: Option<BigInt>,
    highest: Option<BigInt>,
    step: Option<BigInt>,
    forbidden_steps: Vec<BigInt>,
    excluded: HashSet<BigInt>,
}

impl<'s> Solver<'s> {
    pub(super) fn build_number(&mut self, facts: &[Formula]) -> Found<'s> {
        let demands = self.demands_on_number(facts).ok_or(Miss::Undecided)?;
        self.spend(demands.excluded.len())?;
        let number = self.first_of(demands.steps(), |solver, step| {
            solver.multiple_of(&step, &demands)
        })?;
        Ok(Json::Number(
            self.arena.alloc_str(&text_of(&number, demands.places)),
        ))
    }

    fn demands_on_number(&self, facts: &[Formula]) -> Option<Demands> {
        let mut mentions = Vec::new();
        for &fact in facts {
            match self.term(fact) {
                Term::AtLeast(number) | Term::AtMost(number) | Term::MultipleOf(number) => {
                    mentions.push((fact, Decimal::of(number)))
                }
                Term::Among(literals) => {
                    mentions.extend(literals.iter().filter_map(|literal| match literal {
                        Json::Number(number) => Some((fact, Decimal::of(number))),
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
        let mut demands = Demands {
            places: SPARE_PLACES,
            ..Demands::default()
        };
        for (_, number) in &mentions {
            demands.places = demands.places.max(number.places()? + SPARE_PLACES);
        }
        for (fact, number) in mentions {
            demands.add(
                self.term(fact),
                fact.is_negated,
                number.shifted(demands.places),
            );
        }
        Some(demands)
    }

    /// The allowed multiple that is nearest to the step itself, upwards if there is one.
    fn multiple_of(&mut self, step: &BigInt, demands: &Demands) -> Result<BigInt, Miss> {
        if demands.forbids_step(step) {
            return Err(Miss::Impossible);
        }
        let mut start = step.clone();
        if let Some(lowest) = &demands.lowest {
            start = start.max(lowest.next_multiple_of(step));
        }
        if let Some(highest) = &demands.highest {
            start = start.min(highest.prev_multiple_of(step));
        }
        self.first_of([step.clone(), -step], |solver, stride| {
            let mut number = start.clone();
            for _ in 0..TRIES + demands.excluded.len() {
                solver.spend(TRY_COST)?;
                if !demands.is_within_bounds(&number) {
                    return Err(Miss::Impossible);
                }
                if !demands.forbids_step(&number) && !demands.excluded.contains(&number) {
                    return Ok(number);
                }
                number += &stride;
            }
            Err(Miss::Undecided)
        })
    }
}

impl Demands {
    fn add(&mut self, term: Term, is_negated: bool, number: BigInt) {
        let lesser = |bound: Option<BigInt>, other: BigInt| bound.into_iter().chain([other]).min();
        match (term, is_negated) {
            (Term::AtLeast(_), false) => self.lowest = self.lowest.take().max(Some(number)),
            (Term::AtMost(_), true) => self.lowest = self.lowest.take().max(Some(number + 1)),
            (Term::AtMost(_), false) => self.highest = lesser(self.highest.take(), number),
            (Term::AtLeast(_), true) => self.highest = lesser(self.highest.take(), number - 1),
            (Term::MultipleOf(_), false) => {
                self.step = Some(self.step.as_ref().unwrap_or(&number).lcm(&number))
            }
            (Term::MultipleOf(_), true) => self.forbidden_steps.push(number),
            _ => _ = self.excluded.insert(number),
        }
    }

    /// The steps to look along: the one that is asked for, or else 1, 0.5, 0.1, 0.05 and so on.
    fn steps(&self) -> Vec<BigInt> {
        if let Some(step) = &self.step {
            return vec![step.clone()];
        }
        let ten = BigInt::from(10);
        let finer = (0..self.places)
            .rev()
            .flat_map(|power| [ten.pow(power) * 5, ten.pow(power)]);
        std::iter::once(ten.pow(self.places)).chain(finer).collect()
    }

    fn forbids_step(&self, number: &BigInt) -> bool {
        self.forbidden_steps
            .iter()
            .any(|step| number.is_multiple_of(step))
    }

    fn is_within_bounds(&self, number: &BigInt) -> bool {
        self.lowest.as_ref().is_none_or(|lowest| lowest <= number)
            && self
                .highest
                .as_ref()
                .is_none_or(|highest| number <= highest)
    }
}

fn text_of(shifted: &BigInt, places: u32) -> String {
    let places = places as usize;
    let digits = format!(
        "{:0>width$}",
        shifted.magnitude().to_string(),
        width = places + 1
    );
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let sign = if *shifted < BigInt::ZERO { "-" } else { "" };
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    }
}
