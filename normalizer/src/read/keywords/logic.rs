//! The keywords that apply other schemas to the same value: `$ref`, `allOf`, `if` and their like.

use super::{OpenNode, Reading};
use crate::error::{SchemaError, SchemaErrorKind};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::read::{Reader, is_meta_schema};
use crate::tree::{Check, Id, Node};

impl<'a> Reader<'a, '_> {
    pub(super) fn reference(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<Reading, SchemaError> {
        let Json::String(reference) = value else {
            return Ok(Reading::Senseless);
        };
        if keyword != Keyword::Ref && self.resolver.is_truly_dynamic(reference) {
            open.checks.push(Check::Opaque(reference));
            return Ok(Reading::Understood);
        }
        let target = self.resolver.resolve(reference, open.scope);
        match target.map(|target| self.enqueue(target)) {
            Some(id) if open.node.reference.is_none() => open.node.reference = Some(id),
            // A node has room for one reference, and `$dynamicRef` may stand beside `$ref`.
            Some(id) => {
                let second = Node::pointing_to(open.node.at, id);
                open.all_of.push(self.builder.add(second));
            }
            None if is_meta_schema(reference) => open.checks.push(Check::Opaque(reference)),
            None if self.forgives_dangling => return Ok(Reading::Senseless),
            None => {
                let kind = SchemaErrorKind::DanglingReference {
                    reference: reference.to_owned(),
                };
                return Err(kind.at(open.node.at.pointer()));
            }
        }
        Ok(Reading::Understood)
    }

    /// Reads `allOf`, `anyOf` or `oneOf`.
    pub(super) fn combination(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<Reading, SchemaError> {
        let schemas = self.schemas_under(open, keyword, value)?;
        if schemas.is_empty() {
            return Ok(Reading::Senseless);
        }
        let exclusive = keyword == Keyword::OneOf;
        if keyword == Keyword::AllOf {
            open.all_of.extend(schemas);
        } else if open.node.union.is_empty() {
            open.node.union = schemas;
            open.node.exclusive = exclusive;
        } else {
            // A node has room for one union, and `oneOf` may stand beside `anyOf`.
            let second = Node {
                exclusive,
                ..Node::any_of(open.node.at, schemas)
            };
            open.all_of.push(self.builder.add(second));
        }
        Ok(Reading::Understood)
    }

    /// Reads `not`, `if`, `then` or `else`.
    pub(super) fn condition(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<Reading, SchemaError> {
        if !value.could_be_schema() {
            return Ok(Reading::Senseless);
        }
        match keyword {
            Keyword::Not => {
                let excluded = self.schema_under(open, keyword, value)?;
                // `{"not": {}}` is how generators spell `false`.
                if self.builder[excluded].is_any() {
                    open.all_of.push(Id::NEVER);
                } else {
                    open.checks.push(Check::Not(excluded));
                }
            }
            Keyword::If => {
                let check = Check::If {
                    condition: self.schema_under(open, keyword, value)?,
                    then: self.arm(open, Keyword::Then)?,
                    otherwise: self.arm(open, Keyword::Else)?,
                };
                open.checks.push(check);
            }
            _ if open.get(Keyword::If).is_none() => return Ok(self.leave_out(open, keyword.name())),
            // `then` and `else` are read with their `if`.
            _ => {}
        }
        Ok(Reading::Understood)
    }

    /// Reads the `then` or `else` beside an `if`.
    fn arm(&mut self, open: &OpenNode<'a>, keyword: Keyword) -> Result<Option<Id>, SchemaError> {
        match open.get(keyword) {
            Some(arm) if arm.could_be_schema() => self.schema_under(open, keyword, arm).map(Some),
            _ => Ok(None),
        }
    }
}
