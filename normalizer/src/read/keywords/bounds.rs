//! Limits on numbers and sizes, and the `format` and `pattern` of strings.

use super::{OpenNode, Reading};
use crate::change::Rule;
use crate::draft::Draft;
use crate::json::{Decimal, Json};
use crate::keyword::Keyword;
use crate::pattern::usable_form;
use crate::place::Place;
use crate::read::{Reader, mend};
use crate::tree::Check;
use crate::types::Types;

impl<'a> Reader<'a, '_> {
    pub(super) fn bound(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Reading {
        let is_exclusive = matches!(
            keyword,
            Keyword::ExclusiveMinimum | Keyword::ExclusiveMaximum
        );
        // In draft 4 these are flags on `minimum` and `maximum`, and are read with them.
        if is_exclusive && matches!(value, Json::Bool(_)) {
            self.note_old_spelling(open, keyword, Draft::V6);
            return Reading::Understood;
        }
        let limit = match mend::number(self.builder.arena, value) {
            Some(limit) if is_possible_limit(keyword, limit) => limit,
            _ => return Reading::Senseless,
        };
        if let Json::String(_) = value {
            self.note_misspelt(open, keyword);
        }
        if is_exclusive && self.draft == Draft::V4 {
            self.builder
                .record(Rule::WrongDraft, open.node.at, keyword.name());
        }
        let is_set = |flag: Keyword| open.get(flag) == Some(Json::Bool(true));
        let meant = match keyword {
            Keyword::Minimum if is_set(Keyword::ExclusiveMinimum) => Keyword::ExclusiveMinimum,
            Keyword::Maximum if is_set(Keyword::ExclusiveMaximum) => Keyword::ExclusiveMaximum,
            _ => keyword,
        };
        open.checks.push(Check::Bound(meant, limit));
        Reading::Understood
    }

    /// Reads `format` or `pattern`.
    pub(super) fn string_check(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Reading {
        let Json::String(text) = value else {
            return Reading::Senseless;
        };
        if keyword == Keyword::Format {
            open.checks.push(Check::Format(text));
        } else if let Some(pattern) = self.usable_pattern(text, open.node.at) {
            open.checks.push(Check::Pattern(pattern));
        } else {
            return Reading::Senseless;
        }
        Reading::Understood
    }

    /// A pattern as the validator takes it. `None` if no engine does.
    pub(super) fn usable_pattern(&mut self, written: &'a str, at: Place<'a>) -> Option<&'a str> {
        let usable = usable_form(written)?;
        if usable == written {
            return Some(written);
        }
        self.builder.record(Rule::PatternFlavor, at, written);
        Some(self.builder.text(&usable))
    }
}

/// A count has to be a whole number, zero or more, and `multipleOf` has to be above zero.
fn is_possible_limit(keyword: Keyword, limit: &str) -> bool {
    if keyword == Keyword::MultipleOf {
        return Decimal::of(limit).is_positive();
    }
    let is_count = keyword.constrains() != Types::NUMBER;
    !is_count || (!limit.starts_with('-') && Types::of(Json::Number(limit)) == Types::INTEGER)
}
