//! Definitions that nothing uses. Generators copy a whole API's definitions into every tool, and
//! their findings would bury the others, though one step fixes them all.

use std::borrow::Cow;
use std::iter::successors;

use foldhash::{HashMap, HashSet};

use super::{Finding, Linter, Site, Subject};
use crate::dialect::{Fact, Verdict};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::pointer_steps;
use crate::read::Target;
use crate::shape::Shape;
use crate::subschemas::children;

/// More unused definitions than this share one finding.
const MAX_REPORTED_SINGLY: usize = 3;

/// Where the references of a schema lead, as JSON Pointers.
struct Definitions {
    /// The definitions that no reference leads into.
    unused: Vec<String>,
    /// The targets of the references, and the values around them.
    entered: HashSet<String>,
}

impl<'a, 'd> Linter<'a, 'd> {
    /// Replaces the findings inside unused definitions by the gravest of each, or of all.
    /// `from_unused` has those that such definitions cause elsewhere, by adding to a count.
    pub(super) fn fold_unused(&mut self, root: &Site<'a>, from_unused: Vec<Finding<'d>>) {
        let may_be_in_definition = |finding: &Finding| {
            finding.location.contains("/$defs") || finding.location.contains("/definitions")
        };
        if from_unused.is_empty() && !self.findings.iter().any(may_be_in_definition) {
            return;
        }
        let Definitions { unused, entered } = self.definitions(root);
        // A keyword that holds only unused definitions goes with the first of them.
        let mut positions: HashMap<&str, usize> = HashMap::default();
        for (position, definition) in unused.iter().enumerate() {
            for pointer in enclosing(definition).take(2) {
                if !entered.contains(pointer) {
                    positions.entry(pointer).or_insert(position);
                }
            }
        }
        let mut inside: Vec<Vec<Finding>> = vec![Vec::new(); unused.len()];
        for finding in std::mem::take(&mut self.findings) {
            let position = enclosing(&finding.location).find_map(|pointer| positions.get(pointer));
            match position {
                Some(&position) => inside[position].push(finding),
                None => self.findings.push(finding),
            }
        }
        inside
            .first_mut()
            .unwrap_or(&mut self.findings)
            .extend(from_unused);

        if unused.len() > MAX_REPORTED_SINGLY {
            let container = enclosing(&unused[0]).nth(1).unwrap_or_default();
            let subject = Subject::UnusedDefinitions(unused.len());
            self.report_gravest(inside.into_iter().flatten(), container, subject);
            return;
        }
        for (pointer, findings) in unused.iter().zip(inside) {
            let name = pointer_steps(pointer).last().unwrap_or_default();
            let subject = Subject::UnusedDefinition(name.to_string());
            self.report_gravest(findings.into_iter(), pointer, subject);
        }
    }

    /// The finding keeps the node and the word of its cause, which a provider's refusal quotes.
    fn report_gravest(
        &mut self,
        findings: impl DoubleEndedIterator<Item = Finding<'d>>,
        location: &str,
        subject: Subject,
    ) {
        // Where no value goes, a keyword that is ignored leaves nothing unenforced.
        let matters = |finding: &Finding| {
            !matches!(finding.fact.verdict, Verdict::Ignored | Verdict::TooTight)
        };
        let gravity = |finding: &Finding| finding.fact.verdict.gravity();
        // It is reversed so that the first of equals is the one found.
        let Some(cause) = findings.rev().filter(matters).max_by_key(gravity) else {
            return;
        };
        // A fact about this rule says how far the provider looks into such definitions at all.
        let fact = match self.dialect.facts(Shape::UnusedDefinition).next() {
            Some(fact) if fact.verdict.is_safe() => return,
            Some(milder) if milder.verdict.gravity() < gravity(&cause) => milder,
            _ => &cause.fact,
        };
        let evidence = format!("#{} has {}; {}", cause.node, cause.message(), fact.evidence);
        self.findings.push(Finding {
            rule: Shape::UnusedDefinition.into(),
            fact: Cow::Owned(Fact {
                evidence,
                ..fact.clone()
            }),
            location: location.to_owned(),
            subject,
            ..cause
        });
    }

    /// Follows every chain of references from the root.
    fn definitions(&mut self, root: &Site<'a>) -> Definitions {
        let mut declared = Vec::new();
        let mut entered = HashSet::default();
        let mut visited = HashSet::default();
        let mut pending = vec![Target {
            json: self.arena.alloc(root.json),
            at: root.at,
            scope: root.scope,
        }];
        while let Some(schema) = pending.pop() {
            if !visited.insert(schema.identity()) {
                continue;
            }
            let scope = self.resolver.enter(*schema.json, schema.at, schema.scope);
            for child in children(*schema.json) {
                let at = child.place(self.arena, schema.at);
                if child.keyword.holds_definitions() {
                    declared.push(at.pointer());
                } else {
                    let json = child.json;
                    pending.push(Target { json, at, scope });
                }
            }
            for keyword in [Keyword::Ref, Keyword::DynamicRef, Keyword::RecursiveRef] {
                if let Some(Json::String(reference)) = schema.json.get(keyword.name())
                    && let Some(target) = self.resolver.resolve(reference, scope)
                {
                    entered.extend(enclosing(&target.at.pointer()).map(str::to_owned));
                    pending.push(target);
                }
            }
        }
        declared.retain(|pointer| !entered.contains(pointer));
        Definitions {
            unused: declared,
            entered,
        }
    }
}

/// A JSON Pointer, and then those of the values around it, innermost first.
fn enclosing(pointer: &str) -> impl Iterator<Item = &str> {
    successors(Some(pointer), |inner| Some(inner.rsplit_once('/')?.0))
}
