//! A string of some length that matches some patterns and formats, and no others.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::automaton::{Language, Product};
use super::formula::Term;
use super::{Formula, Found, Miss, Solver, formats};
use crate::json::Json;

/// A longer string is not worth making.
const MAX_LENGTH: usize = 1 << 21;
const BYTES_PER_STEP: usize = 64;
/// Each is cut or repeated to fit. The last has none of the formats.
const WORDS: [&str; 4] = ["text", "other", "", "~( {\\"];
const GUESSES_PER_PATTERN: usize = 6;

/// Which patterns stand in for formats.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// Those that surely have the format.
    Example,
    /// Those that leave out no string which has it.
    Proof,
}

impl<'s> Solver<'s> {
    pub(super) fn build_string(&mut self, facts: &[Formula]) -> Found<'s> {
        let lengths = self.sizes(facts)?;
        if *lengths.start() <= MAX_LENGTH {
            for guess in self.guesses(facts, &lengths) {
                if let Some(found) = self.if_it_meets(facts, &guess)? {
                    return Ok(found);
                }
            }
        }
        let has_format = facts
            .iter()
            .any(|&fact| matches!(self.term(fact), Term::Format(_)));
        // The proof comes first, since a search for an example that does not exist takes all the work.
        match self.search_strings(facts, &lengths, Aim::Proof) {
            Err(Miss::Undecided) if has_format => self
                .search_strings(facts, &lengths, Aim::Example)
                .or(Err(Miss::Undecided)),
            decided => decided,
        }
    }

    /// Strings that read well, and are usually enough.
    fn guesses(&self, facts: &[Formula], lengths: &RangeInclusive<usize>) -> Vec<String> {
        let mut rng = Rng::with_seed(0);
        let mut guesses = Vec::new();
        let mut excluded = 0;
        for &fact in facts {
            let pattern = match (self.term(fact), fact.is_negated) {
                (Term::Pattern(pattern), false) => pattern,
                (Term::Format(format), false) => formats::some_of(format),
                (Term::Among(literals), _) => {
                    excluded += literals.len();
                    continue;
                }
                _ => continue,
            };
            let draw = |_| self.examples.matching(pattern, lengths.clone(), &mut rng);
            guesses.extend((0..GUESSES_PER_PATTERN).filter_map(draw));
        }
        for word in WORDS.into_iter().chain([&*format!("text{excluded}")]) {
            let length = word.len().clamp(*lengths.start(), *lengths.end());
            guesses.push(word.chars().cycle().take(length).collect());
        }
        guesses
    }

    fn if_it_meets(&mut self, facts: &[Formula], text: &str) -> Result<Option<Json<'s>>, Miss> {
        let string = Json::String(self.arena.alloc_str(text));
        let holds = self.all_hold(facts, string);
        self.spend(text.len() / BYTES_PER_STEP)?;
        Ok((holds != Some(false)).then_some(string))
    }

    fn search_strings(
        &mut self,
        facts: &[Formula],
        lengths: &RangeInclusive<usize>,
        aim: Aim,
    ) -> Found<'s> {
        let mut languages = Vec::new();
        for &fact in facts {
            // To leave a fact out can cost a proof, but cannot make a wrong one.
            let language = match (self.term(fact), fact.is_negated, aim) {
                (Term::Pattern(pattern), ..) => Language::of_pattern(pattern),
                (Term::Among(literals), ..) => {
                    Language::of_words(literals.iter().filter_map(|literal| literal.as_str()))
                }
                (Term::Format(format), false, Aim::Example) => {
                    Language::of_pattern(formats::some_of(format))
                }
                (Term::Format(format), false, Aim::Proof) => {
                    Language::of_pattern(formats::all_of(format))
                }
                _ => None,
            };
            languages.extend(language.map(|language| (language, !fact.is_negated)));
        }
        let mut product = Product::new(&languages, lengths.clone()).ok_or(Miss::Undecided)?;
        self.spend(product.build_cost)?;
        let mut miss = Miss::Impossible;
        while !product.is_exhausted() {
            self.spend(product.step_cost())?;
            if let Some(text) = product.step()? {
                if let Some(found) = self.if_it_meets(facts, &text)? {
                    return Ok(found);
                }
                // It stood for other strings too, and one of those might have done.
                miss = Miss::Undecided;
            }
        }
        Err(miss)
    }
}
