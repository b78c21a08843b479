//! Bounds, patterns, formats and logic: kept where the dialect takes them, and deferred elsewhere.

use bumpalo::collections::Vec as ArenaVec;

use super::{Lowering, add_to_description};
use crate::change::Rule;
use crate::dialect::Treatment;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::sentences::describe;
use crate::shape::Shape;
use crate::tree::{Carry, Check, Id, Node};
use crate::types::Types;

impl<'a> Lowering<'a, '_> {
    /// Gives a wire node the checks that the dialect takes, and defers the rest.
    pub(super) fn keep_or_defer(&mut self, wire: &mut Node<'a>, checks: &[Check<'a>]) {
        if checks.is_empty() {
            return;
        }
        let types = wire.types.unwrap_or(Types::ALL);
        let mut kept = ArenaVec::<Check>::with_capacity_in(checks.len(), self.builder.arena);
        let mut deferred = Vec::new();
        for &check in checks.iter().filter(|check| check.binds().meets(types)) {
            // A schema has room for each keyword once, so a second `pattern` is deferred.
            let is_repeat = check.keyword() != Keyword::DependentRequired
                && kept
                    .iter()
                    .any(|earlier| earlier.keyword() == check.keyword());
            match self.wire_form(check, wire, checks) {
                Some(form) if !is_repeat => kept.push(form),
                _ => deferred.push(check),
            }
        }
        wire.checks = kept.into_bump_slice();
        self.defer(wire, &deferred);
    }

    /// Tells the model of checks that the provider would refuse or ignore. Decoding enforces them.
    ///
    /// ```text
    /// before: {"type": "integer", "minimum": 1}
    /// anthropic: {"type": "integer", "description": "At least 1."}
    /// ```
    pub(super) fn defer(&mut self, wire: &mut Node<'a>, checks: &[Check<'a>]) {
        let mut sentences = Vec::new();
        for &check in checks {
            let rule = if is_safe_integer_limit(check) {
                Rule::UntoldBound
            } else if let Some(sentence) = describe(&self.builder.tree, check) {
                sentences.push(sentence);
                Rule::DeferredKeyword
            } else {
                Rule::DroppedKeyword
            };
            self.builder.record(rule, wire.at, check.keyword().name());
        }
        add_to_description(self.builder, wire, &sentences.join(" "));
    }

    /// The check as the dialect takes it, or `None` if it has to be deferred.
    fn wire_form(
        &mut self,
        check: Check<'a>,
        wire: &Node<'a>,
        siblings: &[Check],
    ) -> Option<Check<'a>> {
        let dialect = self.dialect;
        let types = wire.types.unwrap_or(Types::ALL);
        let is_for_numbers = check.binds() == Types::NUMBER;
        let is_list_of_entries = matches!(wire.carry, Carry::Entries(_));
        let is_kept = match check {
            Check::Bound(Keyword::MinItems | Keyword::MaxItems, _) if is_list_of_entries => {
                self.takes_bound(check)
            }
            // The check is about the user's shape, and the provider would apply it to another.
            _ if !wire.stands_for_itself() => false,
            Check::Bound(Keyword::MinLength | Keyword::MaxLength, _) => {
                self.takes_bound(check) && self.takes_length_beside(siblings)
            }
            Check::Bound(_, limit) if is_for_numbers && involves_fractions(types, limit) => {
                self.takes_bound(check) && dialect.takes(Shape::FractionBound)
            }
            Check::Bound(keyword, limit) if types == Types::INTEGER && !self.takes_bound(check) => {
                return self.inclusive_bound(keyword, limit, wire, siblings);
            }
            Check::Bound(..) => self.takes_bound(check),
            Check::Pattern(pattern) if dialect.takes(Keyword::Pattern) => {
                return self.adapted_pattern(pattern, wire);
            }
            Check::Format(format) if is_for_numbers => {
                dialect.takes_word(Shape::NumberFormat, format)
            }
            Check::Format(format) => dialect.takes_word(Keyword::Format, format),
            Check::Unique | Check::DependentRequired(..) => dialect.takes(check.keyword()),
            Check::Pattern(_) | Check::Opaque(_) | Check::Unevaluated(..) => false,
            _ => self.keeps_logic(check),
        };
        is_kept.then_some(check)
    }

    /// Gemini has no exclusive bounds. For integers, "above 0" can be said as "at least 1".
    ///
    /// ```text
    /// before: {"type": "integer", "exclusiveMinimum": 0}
    /// gemini: {"type": "integer", "minimum": 1}
    /// ```
    fn inclusive_bound(
        &mut self,
        exclusive: Keyword,
        limit: &str,
        wire: &Node<'a>,
        siblings: &[Check],
    ) -> Option<Check<'a>> {
        // A limit such as `0.5` or `1e30` is simply deferred.
        let limit: i64 = limit.parse().ok()?;
        let (inclusive, limit) = match exclusive {
            Keyword::ExclusiveMinimum => (Keyword::Minimum, limit.checked_add(1)?),
            Keyword::ExclusiveMaximum => (Keyword::Maximum, limit.checked_sub(1)?),
            _ => return None,
        };
        if siblings
            .iter()
            .any(|sibling| sibling.keyword() == inclusive)
        {
            return None;
        }
        let bound = Check::Bound(inclusive, self.builder.text(&limit.to_string()));
        if !self.takes_bound(bound) {
            return None;
        }
        self.builder
            .record(Rule::Respelt, wire.at, exclusive.name());
        Some(bound)
    }

    /// Spells a pattern in the regex syntax that the provider knows, if that can be done.
    ///
    /// ```text
    /// before: {"type": "string", "pattern": "^\\d$"}
    /// llamacpp: {"type": "string", "pattern": "^[0-9]$"}
    /// ```
    fn adapted_pattern(&mut self, pattern: &'a str, wire: &Node<'a>) -> Option<Check<'a>> {
        let adapted = crate::pattern::adapt(pattern, self.dialect)?;
        if adapted == pattern {
            return Some(Check::Pattern(pattern));
        }
        self.builder
            .record(Rule::Respelt, wire.at, Keyword::Pattern.name());
        Some(Check::Pattern(self.builder.text(&adapted)))
    }

    /// Some providers cannot enforce a length together with a `pattern` or a `format`.
    fn takes_length_beside(&self, siblings: &[Check]) -> bool {
        let is_pattern = |check: &Check| matches!(check, Check::Pattern(_) | Check::Format(_));
        self.dialect.takes(Shape::LengthWithPattern) || !siblings.iter().any(is_pattern)
    }

    fn takes_bound(&self, check: Check) -> bool {
        let Check::Bound(keyword, limit) = check else {
            return false;
        };
        self.dialect.takes_bound(keyword, limit)
    }

    /// Whether a check that holds schemas, such as `not` or `if`, stays in the wire schema. It does
    /// only where the provider merely shows the schema to its model, and if nothing in the check
    /// needs lowering.
    pub(super) fn keeps_logic(&self, check: Check) -> bool {
        let takes_root_unions =
            self.dialect.takes(Shape::RootUnion) && self.dialect.takes(Shape::RootBranchNotObject);
        let is_barred_at_root =
            self.depth == 0 && check.binds() == Types::ALL && !takes_root_unions;
        self.dialect.treatment != Treatment::Enforced
            && !self.would_be_merged(check)
            && self.dialect.takes(check.keyword())
            && !is_barred_at_root
            && check.subschemas().all(|id| self.is_taken_as_written(id))
    }

    /// Whether normalizing the wire schema again would merge the check, and so change the output.
    fn would_be_merged(&self, check: Check) -> bool {
        let only_requires_names = |&branch: &Id| {
            let branch = &self.builder[branch];
            !branch.required.is_empty() && branch.parts().next().is_none()
        };
        match check {
            Check::Either { branches, .. } => !branches.iter().all(only_requires_names),
            Check::Also(_) => true,
            _ => false,
        }
    }

    /// Whether the dialect takes a schema, and all the schemas inside it, without any rewriting.
    fn is_taken_as_written(&self, id: Id) -> bool {
        let node = &self.builder[id];
        let dialect = self.dialect;
        let takes_check = |check: &Check| match *check {
            Check::Pattern(pattern) => crate::pattern::is_taken(pattern, dialect),
            Check::Opaque(_) => false,
            _ => dialect.takes(check.keyword()),
        };
        let is_array = node.types.is_some_and(|types| types.meets(Types::ARRAY));
        let is_untyped_enum = node.types.is_none() && node.literals.is_some();
        let mut names = node.members().iter().map(|property| property.name);
        let mut is_taken = !node.is_composite()
            && (!id.is_boolean() || dialect.takes(Shape::BooleanSchema))
            && node.prefix.is_empty()
            && (!is_array || node.items.is_some())
            && (!is_untyped_enum || dialect.takes(Shape::UntypedEnum))
            && (node.required.is_empty() || dialect.takes(Shape::UndeclaredRequired))
            && node.order.iter().all(|&keyword| dialect.takes(keyword))
            && node.checks.iter().all(takes_check)
            && names.all(|name| dialect.takes_property(name));
        node.for_each_child(|child| is_taken = is_taken && self.is_taken_as_written(child));
        is_taken
    }
}

/// Whether a bound is a fraction, or is on values that may be.
pub(crate) fn involves_fractions(types: Types, limit: &str) -> bool {
    types.contains(Types::NUMBER)
        || (types.meets(Types::INTEGER) && Types::of(Json::Number(limit)) != Types::INTEGER)
}

/// Zod gives these bounds to every integer. They tell a model nothing, so they get no sentence.
///
/// ```text
/// before: {"type": "integer", "maximum": 9007199254740991}
/// anthropic: {"type": "integer"}
/// ```
fn is_safe_integer_limit(check: Check) -> bool {
    matches!(
        check,
        Check::Bound(Keyword::Minimum, "-9007199254740991")
            | Check::Bound(Keyword::Maximum, "9007199254740991")
    )
}
