//! Bounds, patterns, formats and logic: kept where the dialect takes them, and deferred elsewhere.

use super::Lowering;
use crate::change::Rule;
use crate::dialect::Treatment;
use crate::json::amount;
use crate::keyword::Keyword;
use crate::sentences::describe;
use crate::shape::Shape;
use crate::tree::{Carry, Check, Id, Node, Presence, TreeBuilder};
use crate::types::Types;

/// Adds a line to a node's description.
pub(crate) fn tell<'a>(builder: &TreeBuilder<'a>, node: &mut Node<'a>, line: &str) {
    match node.description {
        _ if line.is_empty() => {}
        None | Some("") => node.description = Some(builder.text(line)),
        Some(own) => node.description = Some(builder.text(&[own, line].join("\n"))),
    }
}

impl<'a> Lowering<'a, '_> {
    /// Gives a wire node the checks that the dialect takes, and defers the rest.
    pub(super) fn keep_or_defer(&mut self, wire: &mut Node<'a>, checks: &[Check<'a>]) {
        if checks.is_empty() {
            return;
        }
        let types = wire.types.unwrap_or(Types::ALL);
        let (mut kept, mut deferred) = (Vec::<Check>::new(), Vec::new());
        for &check in checks.iter().filter(|check| check.binds().meets(types)) {
            let is_repeat = check.keyword() != Keyword::DependentRequired
                && kept
                    .iter()
                    .any(|earlier| earlier.keyword() == check.keyword());
            match self.kept_form(check, wire, checks).filter(|_| !is_repeat) {
                Some(form) => kept.push(form),
                None => deferred.push(check),
            }
        }
        wire.checks = self.builder.slice(&kept);
        self.defer(wire, &deferred);
    }

    pub(super) fn defer(&mut self, wire: &mut Node<'a>, checks: &[Check<'a>]) {
        let mut sentences = Vec::new();
        for &check in checks {
            if is_safe_integer_limit(check) {
                self.builder
                    .record(Rule::UntoldBound, wire.at, check.keyword().name());
                continue;
            }
            let sentence = describe(&self.builder.tree, check);
            let rule = if sentence.is_some() {
                Rule::DeferredKeyword
            } else {
                Rule::DroppedKeyword
            };
            self.builder.record(rule, wire.at, check.keyword().name());
            sentences.extend(sentence);
        }
        tell(self.builder, wire, &sentences.join(" "));
    }

    fn kept_form(
        &mut self,
        check: Check<'a>,
        wire: &Node<'a>,
        siblings: &[Check],
    ) -> Option<Check<'a>> {
        let dialect = self.dialect;
        let types = wire.types.unwrap_or(Types::ALL);
        let is_as_written = wire.carry == Carry::Itself
            && wire
                .members()
                .iter()
                .all(|own| own.presence == Presence::Plain && own.name == own.original);
        let is_kept = match check {
            Check::Bound(Keyword::MinItems | Keyword::MaxItems, _)
                if matches!(wire.carry, Carry::Entries(_)) =>
            {
                self.takes_bound(check)
            }
            _ if !is_as_written => false,
            Check::Bound(Keyword::MinLength | Keyword::MaxLength, _) => {
                let has_pattern = || {
                    siblings
                        .iter()
                        .any(|own| matches!(own, Check::Pattern(_) | Check::Format(_)))
                };
                self.takes_bound(check)
                    && (dialect.takes(Shape::LengthWithPattern) || !has_pattern())
            }
            Check::Bound(..) if check.binds() == Types::NUMBER && types.contains(Types::NUMBER) => {
                self.takes_bound(check) && dialect.takes(Shape::FractionBound)
            }
            Check::Bound(keyword, limit) if types == Types::INTEGER && !self.takes_bound(check) => {
                let inclusive = inclusive_bound(keyword, limit)
                    .filter(|own| siblings.iter().all(|s| s.keyword() != own.0))?;
                let form = Check::Bound(inclusive.0, self.builder.text(&inclusive.1.to_string()));
                return self
                    .takes_bound(form)
                    .then(|| self.respelt(wire, keyword, form));
            }
            Check::Bound(..) => self.takes_bound(check),
            Check::Pattern(pattern) if dialect.takes(Keyword::Pattern) => {
                let adapted = crate::pattern::adapt(pattern, dialect)?;
                let is_same = adapted == pattern;
                return Some(if is_same {
                    check
                } else {
                    self.respelt(
                        wire,
                        Keyword::Pattern,
                        Check::Pattern(self.builder.text(&adapted)),
                    )
                });
            }
            Check::Format(format) if check.binds() == Types::NUMBER => {
                dialect.takes_word(Shape::NumberFormat, format)
            }
            Check::Format(format) => dialect.takes_word(Keyword::Format, format),
            Check::Unique | Check::DependentRequired(..) => dialect.takes(check.keyword()),
            Check::Pattern(_) | Check::Opaque(_) | Check::Unevaluated(..) => false,
            _ => self.keeps_logic(check),
        };
        is_kept.then_some(check)
    }

    fn respelt(&mut self, wire: &Node<'a>, keyword: Keyword, form: Check<'a>) -> Check<'a> {
        self.builder.record(Rule::Respelt, wire.at, keyword.name());
        form
    }

    fn takes_bound(&self, check: Check) -> bool {
        let Check::Bound(keyword, limit) = check else {
            return false;
        };
        self.dialect.takes(keyword) || self.dialect.objection(keyword, "", amount(limit)).is_none()
    }

    /// A rule that holds schemas stays only as advice, and only if nothing in it needs lowering.
    pub(super) fn keeps_logic(&self, check: Check) -> bool {
        let is_barred_at_root =
            self.depth == 0 && check.binds() == Types::ALL && !self.dialect.takes(Shape::RootUnion);
        // These would be merged when the output is read again.
        let is_unmerged = match check {
            Check::Either { branches, .. } => branches.iter().any(|&id| {
                self.builder[id].required.is_empty() || self.builder[id].parts().next().is_some()
            }),
            other => matches!(other, Check::Also(_)),
        };
        self.dialect.treatment != Treatment::Enforced
            && !is_unmerged
            && self.dialect.takes(check.keyword())
            && !is_barred_at_root
            && check.subschemas().all(|id| self.is_plain(id))
    }

    fn is_plain(&self, id: Id) -> bool {
        let (node, dialect) = (&self.builder[id], self.dialect);
        let is_plain_check = |check: &Check| match *check {
            Check::Pattern(pattern) => crate::pattern::is_taken(pattern, dialect),
            check => !matches!(check, Check::Opaque(_)) && dialect.takes(check.keyword()),
        };

        let mut is_plain = !node.is_composite()
            && (!id.is_boolean() || dialect.takes(Shape::BooleanSchema))
            && node.prefix.is_empty()
            && (node.items.is_some() || node.types.is_none_or(|types| !types.meets(Types::ARRAY)))
            && (node.types.is_some()
                || node.literals.is_none()
                || dialect.takes(Shape::UntypedEnum))
            && (node.required.is_empty() || dialect.takes(Shape::UndeclaredRequired))
            && node.order.iter().all(|&keyword| dialect.takes(keyword))
            && node.checks.iter().all(is_plain_check)
            && node
                .members()
                .iter()
                .all(|own| dialect.takes_property(own.name));
        node.for_each_child(|child| is_plain = is_plain && self.is_plain(child));
        is_plain
    }
}

/// For integers, "above 0" is "at least 1".
fn inclusive_bound(keyword: Keyword, limit: &str) -> Option<(Keyword, i64)> {
    let limit: i64 = limit.parse().ok()?;
    match keyword {
        Keyword::ExclusiveMinimum => Some((Keyword::Minimum, limit.checked_add(1)?)),
        Keyword::ExclusiveMaximum => Some((Keyword::Maximum, limit.checked_sub(1)?)),
        _ => None,
    }
}

/// Zod gives these bounds to every integer. They tell a model nothing.
fn is_safe_integer_limit(check: Check) -> bool {
    matches!(
        check,
        Check::Bound(Keyword::Minimum, "-9007199254740991")
            | Check::Bound(Keyword::Maximum, "9007199254740991")
    )
}
