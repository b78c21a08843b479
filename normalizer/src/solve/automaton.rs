//! Several regular expressions run side by side, on ever longer strings.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use foldhash::HashSet;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{
    Class, ClassUnicode, ClassUnicodeRange, Dot, Hir, HirKind, Look, Repetition,
};

use super::Miss;

const MAX_AUTOMATON_BYTES: usize = 4 << 20;
/// What building an automaton costs in steps of work, besides its size.
const BUILD_COST: usize = 500;
const FAILED_BUILD_COST: usize = 200_000;
/// Of characters that no expression tells apart, the one that comes first here is used.
const READABLE: [RangeInclusive<char>; 4] = ['a'..='z', '0'..='9', 'A'..='Z', ' '..='~'];

/// Sorted ranges of characters that an expression treats alike.
type CharSet = Vec<(char, char)>;

/// The strings that one expression matches as a whole.
pub(super) struct Language {
    expression: Hir,
    char_sets: BTreeSet<CharSet>,
}

impl Language {
    /// `None` if it is not regular, as with a lookahead.
    pub fn of_pattern(pattern: &str) -> Option<Self> {
        let expression =
            regex_syntax::parse(&jsonschema_regex::to_rust_regex(pattern).ok()?).ok()?;
        let anything = Hir::repetition(Repetition {
            min: 0,
            max: None,
            greedy: true,
            sub: Hir::dot(Dot::AnyChar).into(),
        });
        Language::new(Hir::concat(vec![anything.clone(), expression, anything]))
    }

    pub fn of_words<'w>(words: impl Iterator<Item = &'w str>) -> Option<Self> {
        Language::new(Hir::alternation(
            words.map(|word| Hir::literal(word.as_bytes())).collect(),
        ))
    }

    fn new(expression: Hir) -> Option<Self> {
        let mut char_sets = BTreeSet::new();
        collect_char_sets(&expression, &mut char_sets)?;
        Some(Language {
            expression,
            char_sets,
        })
    }
}

/// A language over a few letters, and whether the string has to be in it or outside it.
struct Machine {
    automaton: DFA,
    cache: Cache,
    is_wanted: bool,
}

impl Machine {
    /// `None` if it is too large, or looks for the ends of words beyond ASCII.
    fn new(language: &Language, is_wanted: bool, letters: &ClassUnicode) -> Option<Self> {
        let expression = Hir::concat(vec![
            within(&language.expression, letters),
            Hir::look(Look::End),
        ]);
        let config = thompson::Config::new()
            .which_captures(WhichCaptures::None)
            .nfa_size_limit(Some(MAX_AUTOMATON_BYTES));
        let states = thompson::Compiler::new()
            .configure(config)
            .build_from_hir(&expression)
            .ok()?;
        // Clearing the cache would void the states that the search holds, so that is made an error.
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(MAX_AUTOMATON_BYTES)
            .minimum_cache_clear_count(Some(0));
        let automaton = DFA::builder()
            .configure(config)
            .build_from_nfa(states)
            .ok()?;
        Some(Machine {
            cache: automaton.create_cache(),
            automaton,
            is_wanted,
        })
    }

    fn after(&mut self, mut state: LazyStateID, letter: char) -> Result<LazyStateID, Miss> {
        for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
            state = self
                .automaton
                .next_state(&mut self.cache, state, byte)
                .map_err(|_| Miss::Undecided)?;
        }
        Ok(state)
    }

    fn accepts(&mut self, state: LazyStateID) -> Result<bool, Miss> {
        let end = self.automaton.next_eoi_state(&mut self.cache, state);
        Ok(end.map_err(|_| Miss::Undecided)?.is_match())
    }
}

/// The expression with only these letters in its classes. Whole, `\p{L}{1,255}` would take megabytes.
fn within(expression: &Hir, letters: &ClassUnicode) -> Hir {
    let all_within = |parts: &[Hir]| parts.iter().map(|part| within(part, letters)).collect();
    match expression.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.intersect(letters);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(within(&repetition.sub, letters)))
        }
        HirKind::Capture(group) => within(&group.sub, letters),
        HirKind::Concat(parts) => Hir::concat(all_within(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all_within(parts)),
        _ => expression.clone(),
    }
}

fn collect_char_sets(expression: &Hir, sets: &mut BTreeSet<CharSet>) -> Option<()> {
    let alone = |letter| vec![(letter, letter)];
    match expression.kind() {
        HirKind::Literal(literal) => {
            sets.extend(str::from_utf8(&literal.0).ok()?.chars().map(alone))
        }
        HirKind::Class(class) => {
            let class = match class {
                Class::Unicode(class) => class.clone(),
                Class::Bytes(class) => class.to_unicode_class()?,
            };
            sets.insert(
                class
                    .iter()
                    .map(|range| (range.start(), range.end()))
                    .collect(),
            );
        }
        HirKind::Look(Look::Start | Look::End) => {}
        HirKind::Look(_) => sets.extend([
            alone('\n'),
            alone('\r'),
            vec![('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')],
        ]),
        other => other
            .subs()
            .iter()
            .try_for_each(|part| collect_char_sets(part, sets))?,
    }
    Some(())
}

/// One character for each way of being in some of the sets and out of the others.
fn alphabet(sets: &BTreeSet<&CharSet>) -> Vec<char> {
    let ranges = sets.iter().copied().flatten();
    let edges =
        ranges.flat_map(|&(first, last)| std::iter::once(first).chain((last..=char::MAX).nth(1)));
    let mut seen = HashSet::default();
    let is_new = |letter: &char| {
        let holds = |set: &&CharSet| {
            let at = set.partition_point(|(_, last)| last < letter);
            set.get(at).is_some_and(|(first, _)| first <= letter)
        };
        seen.insert(Vec::from_iter(sets.iter().map(holds)))
    };
    READABLE
        .into_iter()
        .flatten()
        .chain(edges)
        .chain(['\0'])
        .filter(is_new)
        .collect()
}

/// A string, as a shorter one and a character.
struct Prefix {
    shorter: usize,
    letter: char,
    length: usize,
    states: Vec<LazyStateID>,
}

/// Visits one string for each combination of states, the shortest first.
pub(super) struct Product {
    machines: Vec<Machine>,
    /// What it cost to build them, in steps of work.
    pub build_cost: usize,
    lengths: RangeInclusive<usize>,
    alphabet: Vec<char>,
    prefixes: Vec<Prefix>,
    visited: usize,
    /// With the length, as long as that is below the least one.
    seen: HashSet<(Vec<LazyStateID>, usize)>,
}

impl Product {
    /// Each language comes with whether the string has to be in it. One that has no machine is left out.
    pub fn new(languages: &[(Language, bool)], lengths: RangeInclusive<usize>) -> Option<Self> {
        let char_sets: BTreeSet<&CharSet> = languages
            .iter()
            .flat_map(|(language, _)| &language.char_sets)
            .collect();
        let alphabet = alphabet(&char_sets);
        let letters = ClassUnicode::new(
            alphabet
                .iter()
                .map(|&letter| ClassUnicodeRange::new(letter, letter)),
        );
        let mut machines = Vec::from_iter(
            languages
                .iter()
                .filter_map(|(language, is_wanted)| Machine::new(language, *is_wanted, &letters)),
        );
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let start = |machine: &mut Machine| {
            machine
                .automaton
                .start_state(&mut machine.cache, &anchored)
                .ok()
        };
        let states = machines.iter_mut().map(start).collect::<Option<_>>()?;
        let sizes = machines
            .iter()
            .map(|machine| machine.automaton.get_nfa().states().len());
        let size = sizes
            .chain(char_sets.iter().map(|set| set.len()))
            .sum::<usize>();
        Some(Product {
            build_cost: BUILD_COST * languages.len()
                + 4 * size
                + FAILED_BUILD_COST * (languages.len() - machines.len()),
            machines,
            alphabet,
            lengths,
            prefixes: vec![Prefix {
                shorter: 0,
                letter: '\0',
                length: 0,
                states,
            }],
            visited: 0,
            seen: HashSet::default(),
        })
    }

    pub fn is_exhausted(&self) -> bool {
        self.visited == self.prefixes.len()
    }

    pub fn step_cost(&self) -> usize {
        self.alphabet.len() * (1 + self.machines.len())
    }

    /// Visits the next string, and gives it if it is as wanted.
    pub fn step(&mut self) -> Result<Option<String>, Miss> {
        let index = self.visited;
        self.visited += 1;
        let states = std::mem::take(&mut self.prefixes[index].states);
        let length = self.prefixes[index].length;
        if length < *self.lengths.end() {
            self.extend(index, &states)?;
        }
        let mut is_as_wanted = self.lengths.contains(&length);
        for (machine, state) in self.machines.iter_mut().zip(states) {
            is_as_wanted = is_as_wanted && machine.accepts(state)? == machine.is_wanted;
        }
        Ok(is_as_wanted.then(|| self.text(index)))
    }

    fn extend(&mut self, shorter: usize, before: &[LazyStateID]) -> Result<(), Miss> {
        let length = self.prefixes[shorter].length + 1;
        for &letter in &self.alphabet {
            let mut states = Vec::with_capacity(before.len());
            let mut is_hopeless = false;
            for (machine, &state) in self.machines.iter_mut().zip(before) {
                let state = machine.after(state, letter)?;
                is_hopeless |= machine.is_wanted && state.is_dead();
                states.push(state);
            }
            if !is_hopeless
                && self
                    .seen
                    .insert((states.clone(), length.min(*self.lengths.start())))
            {
                self.prefixes.push(Prefix {
                    shorter,
                    letter,
                    length,
                    states,
                });
            }
        }
        Ok(())
    }

    fn text(&self, index: usize) -> String {
        let last = &self.prefixes[index];
        let backwards =
            std::iter::successors(Some(last), |prefix| Some(&self.prefixes[prefix.shorter]));
        let letters: Vec<char> = backwards
            .take(last.length)
            .map(|prefix| prefix.letter)
            .collect();
        letters.into_iter().rev().collect()
    }
}
