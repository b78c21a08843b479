//! Schemas as formulas.

use super::formula::{Items, Term};
use super::{Formula, Solver};
use crate::arena::with_stack;
use crate::format::FORMATS;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::read::is_meta_schema;
use crate::schema::{Constraint, Form, Subschema, Union};
use crate::types::Types;

/// Annotations today, and assertions in draft 7.
pub(crate) const CONTENT: [Keyword; 2] = [Keyword::ContentEncoding, Keyword::ContentMediaType];

impl<'s> Solver<'s> {
    /// The value meets the schema.
    pub fn meets(&mut self, schema: Subschema<'s>) -> Formula {
        if let Form::Reference(_) = schema.form() {
            return self.formula(Term::Definition(schema.resolved()));
        }
        if let Some(&known) = self.formula_of_schema.get(&schema) {
            return known;
        }
        let formula = with_stack(|| {
            let mut parts = vec![
                self.meets_local_keywords(schema),
                self.meets_members(schema),
                self.meets_items(schema),
            ];
            for constraint in schema
                .constraints()
                .filter(|constraint| constraint.holds_schemas())
            {
                parts.push(self.meets_constraint(schema, constraint));
            }
            self.all(parts)
        });
        self.formula_of_schema.insert(schema, formula);
        formula
    }

    /// It meets the keywords that hold no other schema, `required` apart.
    pub fn meets_local_keywords(&mut self, schema: Subschema<'s>) -> Formula {
        let mut parts = Vec::new();
        parts.extend(schema.types().map(|types| self.has_one_of_types(types)));
        parts.extend(
            schema
                .literals()
                .map(|literals| self.formula(Term::Among(literals))),
        );
        for constraint in schema
            .constraints()
            .filter(|constraint| !constraint.holds_schemas())
        {
            parts.push(self.meets_constraint(schema, constraint));
        }
        for keyword in CONTENT {
            if let Some(value) = schema.annotation(keyword) {
                let content = self.unread(format!("{keyword} {value}"));
                parts.push(self.when(Types::STRING, content));
            }
        }
        self.all(parts)
    }

    fn has_one_of_types(&mut self, types: Types) -> Formula {
        let options = Vec::from_iter(types.each().map(|kind| match kind {
            Types::INTEGER => self.formula(Term::MultipleOf("1")),
            kind => self.is(kind),
        }));
        self.any(options)
    }

    /// It meets what `properties` and `required` say of the names that `count`.
    pub fn meets_properties(
        &mut self,
        object: Subschema<'s>,
        count: impl Fn(&str) -> bool,
    ) -> Formula {
        let mut parts = Vec::new();
        for property in object.properties().filter(|property| count(property.name)) {
            let value = self.meets(property.schema);
            parts.push(!self.has_member(property.name, !value));
        }
        let required = object.required().iter().filter(|name| count(name));
        parts.extend(required.map(|name| self.requires(name)));
        self.all(parts)
    }

    fn meets_members(&mut self, object: Subschema<'s>) -> Formula {
        let mut parts = vec![self.meets_properties(object, |_| true)];
        for (pattern, schema) in object.pattern_properties() {
            let key = self.matches(pattern);
            parts.push(self.members_meet(key, schema));
        }
        if let Some(schema) = object.additional_properties() {
            let key = self.is_additional_key(object);
            parts.push(self.members_meet(key, schema));
        }
        self.all(parts)
    }

    pub fn requires(&mut self, name: &'s str) -> Formula {
        let has_it = self.has_member(name, Formula::TRUE);
        self.when(Types::OBJECT, has_it)
    }

    /// Each member whose key meets `key` meets the schema.
    pub fn members_meet(&mut self, key: Formula, schema: Subschema<'s>) -> Formula {
        let value = self.meets(schema);
        !self.has_some_member(key, !value)
    }

    /// The string is a key that the object's `additionalProperties` would apply to.
    pub fn is_additional_key(&mut self, object: Subschema<'s>) -> Formula {
        let names = object
            .properties()
            .map(|property| Json::String(property.name));
        let mut claims = vec![self.among(names)];
        claims.extend(
            object
                .pattern_properties()
                .map(|(pattern, _)| self.matches(pattern)),
        );
        !self.any(claims)
    }

    /// The value is one that the object allows under a name, for which it may have `declared` a schema.
    pub fn fits_under(
        &mut self,
        object: Subschema<'s>,
        name: &str,
        declared: Option<Subschema<'s>>,
    ) -> Formula {
        let mut schemas = Vec::from_iter(declared);
        let matching = object
            .pattern_properties()
            .filter(|(pattern, _)| self.matcher.is_match(pattern, name));
        schemas.extend(matching.map(|(_, schema)| schema));
        if schemas.is_empty() {
            schemas.extend(object.additional_properties());
        }
        let parts = Vec::from_iter(schemas.into_iter().map(|schema| self.meets(schema)));
        self.all(parts)
    }

    fn meets_items(&mut self, array: Subschema<'s>) -> Formula {
        let positions = array
            .prefix_items()
            .enumerate()
            .map(|(index, schema)| (index..index + 1, schema));
        let rest = array
            .items()
            .map(|schema| (array.prefix_items().len()..usize::MAX, schema));
        let mut parts = Vec::new();
        for (indexes, schema) in positions.chain(rest) {
            let item = self.meets(schema);
            parts.push(!self.has_item(indexes, !item));
        }
        self.all(parts)
    }

    /// It meets one constraint of `holder`.
    pub fn meets_constraint(
        &mut self,
        holder: Subschema<'s>,
        constraint: Constraint<'s>,
    ) -> Formula {
        let formula = match constraint {
            Constraint::Bound(keyword, limit) => self.is_within(keyword, limit),
            Constraint::Pattern(pattern) => self.matches(pattern),
            Constraint::Format(format) if FORMATS.contains(&format) => {
                self.formula(Term::Format(format))
            }
            Constraint::Format(format) => return self.has_unchecked_format(format),
            Constraint::UniqueItems => self.formula(Term::UniqueItems),
            Constraint::Contains { schema, min, max } => {
                let meet = self.meets(schema);
                let mut has = |count| {
                    self.has_items(Items {
                        count,
                        start: 0,
                        end: usize::MAX,
                        meet,
                    })
                };
                let bounds = [
                    has(min),
                    max.map_or(Formula::TRUE, |max| !has(max.saturating_add(1))),
                ];
                self.all(bounds)
            }
            Constraint::PropertyNames(names) => {
                let key = self.meets(names);
                !self.has_some_member(!key, Formula::TRUE)
            }
            Constraint::DependentRequired(name, needed) => {
                let needed = Vec::from_iter(needed.iter().map(|name| self.requires(name)));
                let ways = [!self.has_member(name, Formula::TRUE), self.all(needed)];
                self.any(ways)
            }
            Constraint::DependentSchema(name, schema) => {
                let ways = [!self.has_member(name, Formula::TRUE), self.meets(schema)];
                self.any(ways)
            }
            Constraint::Not(schema) => !self.meets(schema),
            Constraint::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.meets(condition);
                let arms = [(!condition, then), (condition, otherwise)].map(|(is_skipped, arm)| {
                    let arm = arm.map_or(Formula::TRUE, |arm| self.meets(arm));
                    self.any([is_skipped, arm])
                });
                self.all(arms)
            }
            Constraint::Union(union) => self.meets_union(union),
            Constraint::Also(schema) => self.meets(schema),
            Constraint::Opaque(reference) if is_meta_schema(reference) => {
                self.unread(reference.to_owned())
            }
            // These depend on the schemas around them, so no two are known to mean the same.
            Constraint::Opaque(_) | Constraint::Unevaluated(..) => {
                self.unread(format!("{} {:?}", constraint.keyword(), holder.identity()))
            }
        };
        match constraint.keyword().constrains() {
            kind if kind.is_single() => self.when(kind, formula),
            _ => formula,
        }
    }

    pub fn meets_union(&mut self, union: Union<'s>) -> Formula {
        let branches = Vec::from_iter(union.branches().map(|branch| self.meets(branch)));
        if union.refuses_overlaps() {
            self.exactly_one(&branches)
        } else {
            self.any(branches)
        }
    }

    /// Our validator passes these formats, but the receiver's may not.
    fn has_unchecked_format(&mut self, format: &str) -> Formula {
        let (lowest, highest) = match format {
            "int32" => ("-2147483648", "2147483647"),
            "int64" => ("-9223372036854775808", "9223372036854775807"),
            "float" | "double" | "password" => return Formula::TRUE,
            _ => return self.unread(format!("format {format}")),
        };
        let bounds = [
            self.formula(Term::AtLeast(lowest)),
            self.formula(Term::AtMost(highest)),
        ];
        let is_within = self.all(bounds);
        self.when(Types::NUMBER, is_within)
    }

    fn is_within(&mut self, keyword: Keyword, limit: &'s str) -> Formula {
        let count = limit.parse::<f64>().unwrap_or_default() as usize;
        let kind = keyword.constrains();
        match keyword {
            Keyword::Minimum => self.formula(Term::AtLeast(limit)),
            Keyword::Maximum => self.formula(Term::AtMost(limit)),
            Keyword::ExclusiveMinimum => !self.formula(Term::AtMost(limit)),
            Keyword::ExclusiveMaximum => !self.formula(Term::AtLeast(limit)),
            Keyword::MultipleOf => self.formula(Term::MultipleOf(limit)),
            Keyword::MinLength | Keyword::MinItems | Keyword::MinProperties => {
                self.formula(Term::MinSize(kind, count))
            }
            _ => !self.formula(Term::MinSize(kind, count.saturating_add(1))),
        }
    }

    fn unread(&mut self, text: String) -> Formula {
        self.formula(Term::Unread(self.arena.alloc_str(&text)))
    }
}
