//! The walk over two simplified schemas, side by side.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashSet;

use super::awareness::Awareness;
use super::edit::{Anchor, Edit, Finding, Pair, Position, Setting};
use super::local::{self, LocalChange};
use super::sides::{Side, Sides};
use super::{Aspect, Difference};
use crate::keyword::Keyword;
use crate::schema::{Annotation, Constraint, Form, Schema};
use crate::solve::{Formula, Solver};
use crate::types::Types;

const MAX_PAIRS: usize = 500_000;

pub(super) struct Walk<'w, 's> {
    pub solver: &'w mut Solver<'s>,
    schemas: &'s Sides<Schema>,
    /// Made when it is first needed.
    awareness: Sides<Option<Awareness<'s>>>,
    pending: VecDeque<Pair<'s>>,
    findings: Vec<Finding<'s>>,
}

pub(super) fn compare<'s>(solver: &mut Solver<'s>, schemas: &'s Sides<Schema>) -> Vec<Finding<'s>> {
    let roots = Pair::of_roots(schemas.as_ref().map(Schema::root));
    let mut walk = Walk {
        solver,
        schemas,
        awareness: Sides::from_fn(|_| None),
        pending: [roots.clone()].into(),
        findings: Vec::new(),
    };
    let mut definitions_compared = HashSet::default();
    let mut pairs_compared = 0;
    // Nearest first, so that a shared definition gets its smallest example.
    while let Some(pair) = walk.pending.pop_front() {
        pairs_compared += 1;
        if pairs_compared > MAX_PAIRS {
            let asks = walk.whole(&roots);
            walk.report(Edit::new(
                &roots,
                "the schemas are too large to compare further",
                "compare them in parts",
                asks,
            ));
            break;
        }
        // Only the root and definitions can be reached again, by a reference.
        let may_come_again =
            pairs_compared == 1 || pair.schemas.any(|schema| schema.resolved() != *schema);
        let mut pair = walk.follow_references(pair);
        if may_come_again {
            if !definitions_compared.insert((pair.schemas, pair.setting)) {
                continue;
            }
            pair.anchor = Anchor {
                schemas: pair.schemas,
                setting: pair.setting,
                steps_below: 0,
            };
        }
        walk.schemas(pair);
    }
    walk.findings
}

impl<'s> Walk<'_, 's> {
    pub fn compare_later(&mut self, pair: Pair<'s>) {
        self.pending.push_back(pair);
    }

    fn follow_references(&mut self, mut pair: Pair<'s>) -> Pair<'s> {
        let locate = |pair: &mut Pair| {
            if let Some(location) = pair.schemas.new.written_location() {
                pair.location = location;
            }
        };
        locate(&mut pair);
        let resolved = pair.schemas.map(|schema| schema.resolved());
        if resolved != pair.schemas {
            self.annotations(&pair);
            pair.schemas = resolved;
            locate(&mut pair);
        }
        pair
    }

    fn schemas(&mut self, mut pair: Pair<'s>) {
        let schemas = pair.schemas;
        if schemas.all(|schema| schema.allows_anything()) && local::has_same_content(schemas) {
            return self.annotations(&pair);
        }
        if schemas.any(|schema| schema.allows_nothing())
            || !schemas.map(|schema| schema.allows_anything()).are_equal()
        {
            return self.extremes(&pair);
        }
        self.annotations(&pair);
        if schemas.any(|schema| matches!(schema.form(), Form::Union(_))) {
            return self.whole_unions(pair);
        }
        let is_unevaluated = |constraint| matches!(constraint, Constraint::Unevaluated(..));
        if schemas.any(|schema| schema.constraints().any(is_unevaluated)) {
            pair.setting = Setting::Counted;
        }
        match local::compare(schemas) {
            Some(LocalChange::Values { message, advice }) => {
                let asks = schemas.map(|schema| self.solver.meets_local_keywords(schema));
                self.report(Edit::new(&pair, message, advice, asks));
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
        let words = pair.schemas.map(|schema| match schema.form() {
            Form::Nothing => "not allowed",
            Form::Anything => "unconstrained",
            _ => "constrained",
        });
        if !words.are_equal() {
            let message = format!("this was {}, and is now {}", words.old, words.new);
            let asks = self.whole(pair);
            self.report(Edit::new(
                pair,
                message,
                format!("keep it {}", words.old),
                asks,
            ));
        }
    }

    /// Whether anything on one side that can apply to the pair's value names the property.
    pub fn knows(&mut self, side: Side, pair: &Pair<'s>, name: &str) -> bool {
        let awareness = if side == Side::Old {
            &mut self.awareness.old
        } else {
            &mut self.awareness.new
        };
        awareness
            .get_or_insert_with(|| Awareness::of(&self.schemas[side]))
            .knows(pair.schemas[side], name)
    }

    /// All that each side asks.
    pub fn whole(&mut self, pair: &Pair<'s>) -> Sides<Formula> {
        pair.schemas.map(|schema| self.solver.meets(schema))
    }

    /// For a reference, the target's annotations stand in for those that it lacks.
    fn annotations(&mut self, pair: &Pair<'s>) {
        let said_of = |name: &str| {
            pair.schemas.map(|schema| {
                let mut annotations = schema.annotations().chain(schema.resolved().annotations());
                annotations
                    .find(|annotation| annotation.name == name)
                    .map(|annotation| annotation.value)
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
        for name in changed {
            let Sides { old, new } = said_of(name).map(|said| said?.to_value().ok());
            self.findings.push(Finding::Harmless(Difference::of_value(
                &pair.location,
                name,
                old,
                new,
            )));
        }
    }

    fn items(&mut self, pair: &Pair<'s>) {
        let positions = pair.schemas.map(|schema| schema.prefix_items().len());
        let positions = positions.old.max(positions.new);
        let items = |start, end, keys: &[&str]| {
            pair.part(
                keys,
                pair.schemas.map(|schema| schema.item(start)),
                Position::Item(start..end),
            )
        };
        for index in 0..positions {
            self.compare_later(items(
                index,
                index + 1,
                &["prefixItems", &index.to_string()],
            ));
        }
        self.compare_later(items(positions, usize::MAX, &["items"]));
    }

    /// Reports a difference that makes no value valid or invalid.
    pub fn note(&mut self, pair: &Pair<'s>, aspect: Aspect, message: impl Into<String>) {
        self.findings.push(Finding::Harmless(Difference::harmless(
            &pair.location,
            aspect,
            message,
        )));
    }

    pub fn report(&mut self, edit: Edit<'s>) {
        self.findings.push(Finding::Edit(edit));
    }
}
