//! The keywords that describe the items of an array.

use super::{OpenNode, Reading};
use crate::draft::Draft;
use crate::error::SchemaError;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::read::{Reader, mend};
use crate::tree::Check;

impl<'a> Reader<'a, '_> {
    pub(super) fn array(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<Reading, SchemaError> {
        if matches!(value, Json::Null | Json::Array([])) {
            return Ok(Reading::Senseless);
        }
        match keyword {
            Keyword::PrefixItems => open.node.prefix = self.schemas_under(open, keyword, value)?,
            Keyword::Items if matches!(value, Json::Array(_)) => {
                self.note_old_spelling(open, keyword, Draft::V2020);
                open.node.prefix = self.schemas_under(open, keyword, value)?;
            }
            Keyword::AdditionalItems if !has_list_under_items(open) => {
                return Ok(self.leave_out(open, keyword.name()));
            }
            Keyword::Items | Keyword::AdditionalItems => {
                open.node.items = Some(self.schema_under(open, keyword, value)?);
            }
            Keyword::UnevaluatedItems => {
                let schema = self.schema_under(open, keyword, value)?;
                open.checks.push(Check::Unevaluated(keyword, schema));
            }
            Keyword::Contains => {
                let count = |keyword| mend::number(self.builder.arena, open.get(keyword)?);
                let min = count(Keyword::MinContains);
                let max = count(Keyword::MaxContains);
                let schema = self.schema_under(open, keyword, value)?;
                open.checks.push(Check::Contains { schema, min, max });
            }
            _ if open.get(Keyword::Contains).is_none() => {
                return Ok(self.leave_out(open, keyword.name()));
            }
            // `minContains` and `maxContains` are read with their `contains`.
            _ => {}
        }
        Ok(Reading::Understood)
    }

    pub(super) fn unique_items(&mut self, open: &mut OpenNode<'a>, value: Json<'a>) -> Reading {
        match mend::flag(value) {
            Some(true) => {
                open.checks.push(Check::Unique);
                Reading::Understood
            }
            Some(false) => self.leave_out(open, Keyword::UniqueItems.name()),
            None => Reading::Senseless,
        }
    }
}

fn has_list_under_items(open: &OpenNode) -> bool {
    matches!(open.get(Keyword::Items), Some(Json::Array([_, ..])))
}
