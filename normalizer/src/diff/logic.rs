//! Comparing the constraints that hold schemas, such as `not`, `if` and `contains`.

use super::sides::Sides;
use super::unions::Branches;
use super::walk::{Claim, Pair, Walk};
use crate::keyword::{Holds, Keyword};
use crate::schema::{Constraint, Subschema};

fn holds_schemas(keyword: Keyword) -> bool {
    matches!(
        keyword.holds(),
        Holds::Schema | Holds::SchemaList | Holds::SchemaTable
    )
}

/// The constraints under one keyword. Those of `dependentSchemas` are in the order of their names.
fn spelt_with(schema: Subschema, keyword: Keyword) -> Vec<Constraint> {
    let mut constraints: Vec<_> = schema
        .constraints()
        .filter(|constraint| constraint.keyword() == keyword)
        .collect();
    constraints.sort_by_key(|&constraint| depends_on(constraint));
    constraints
}

fn depends_on(constraint: Constraint<'_>) -> Option<&str> {
    match constraint {
        Constraint::DependentSchema(name, _) => Some(name),
        _ => None,
    }
}

impl<'s> Walk<'s> {
    pub(super) fn logic(&mut self, pair: &Pair<'s>) {
        let constraints = pair
            .schemas
            .old
            .constraints()
            .chain(pair.schemas.new.constraints());
        let mut keywords: Vec<Keyword> = constraints
            .map(Constraint::keyword)
            .filter(|&keyword| holds_schemas(keyword))
            .collect();
        keywords.sort_by_key(|keyword| keyword.row());
        keywords.dedup();
        for keyword in keywords {
            let constraints = pair.schemas.map(|schema| spelt_with(schema, keyword));
            let names = constraints
                .as_ref()
                .map(|all| all.iter().copied().map(depends_on).collect::<Vec<_>>());
            if !names.are_equal() {
                self.report_keyword(pair, keyword, constraints.map(|all| !all.is_empty()));
                continue;
            }
            for (index, (old, new)) in constraints.old.into_iter().zip(constraints.new).enumerate()
            {
                self.constraint(pair, index, old, new);
            }
        }
    }

    /// One more constraint can only narrow a schema, and one fewer only widen it.
    fn report_keyword(&mut self, pair: &Pair<'s>, keyword: Keyword, has_it: Sides<bool>) {
        let claims = Sides::from_fn(|side| Claim::proven_if(!has_it[side.other()]));
        self.report(pair, format!("`{keyword}` changed"), claims);
    }

    /// Two constraints of one keyword, each at this index among those of its schema.
    fn constraint(
        &mut self,
        pair: &Pair<'s>,
        index: usize,
        old: Constraint<'s>,
        new: Constraint<'s>,
    ) {
        use Constraint::*;
        let keyword = new.keyword();
        let under = |old, new| pair.under(&[keyword.name()], Sides { old, new });
        match (old, new) {
            (Union(old), Union(new)) => {
                self.branches(pair.clone(), Sides { old, new }.map(Branches::of_union))
            }
            (Also(old), Also(new)) => self.compare_later(
                pair.under(&[keyword.name(), &index.to_string()], Sides { old, new }),
            ),
            (DependentSchema(name, old), DependentSchema(_, new)) => {
                self.compare_later(pair.under(&[keyword.name(), name], Sides { old, new }))
            }
            (PropertyNames(old), PropertyNames(new)) => self.compare_later(under(old, new)),
            (Not(old), Not(new)) | (Unevaluated(_, old), Unevaluated(_, new)) => {
                self.compare_later(under(old, new).without_proofs())
            }
            (
                Contains {
                    schema: old,
                    min,
                    max,
                },
                Contains {
                    schema: new,
                    min: new_min,
                    max: new_max,
                },
            ) => {
                self.compare_later(under(old, new).without_proofs());
                self.count(
                    pair,
                    Keyword::MinContains,
                    Sides {
                        old: Some(min),
                        new: Some(new_min),
                    },
                );
                self.count(
                    pair,
                    Keyword::MaxContains,
                    Sides {
                        old: max,
                        new: new_max,
                    },
                );
            }
            (
                If {
                    condition: old,
                    then,
                    otherwise,
                },
                If {
                    condition: new,
                    then: new_then,
                    otherwise: new_otherwise,
                },
            ) => {
                self.compare_later(under(old, new).without_proofs());
                self.arm(
                    pair,
                    Keyword::Then,
                    Sides {
                        old: then,
                        new: new_then,
                    },
                );
                self.arm(
                    pair,
                    Keyword::Else,
                    Sides {
                        old: otherwise,
                        new: new_otherwise,
                    },
                );
            }
            _ => self.report(pair, format!("`{keyword}` changed"), Claim::BOTH_DOUBTED),
        }
    }

    fn count(&mut self, pair: &Pair<'s>, keyword: Keyword, counts: Sides<Option<usize>>) {
        if !counts.are_equal() {
            let Sides { old, new } =
                counts.map(|count| count.map_or("none".to_owned(), |count| count.to_string()));
            self.report(
                pair,
                format!("`{keyword}` went from {old} to {new}"),
                Claim::BOTH_DOUBTED,
            );
        }
    }

    fn arm(&mut self, pair: &Pair<'s>, keyword: Keyword, arms: Sides<Option<Subschema<'s>>>) {
        if let Some(schemas) = arms.both() {
            self.compare_later(pair.under(&[keyword.name()], schemas));
        } else if arms.any(Option::is_some) {
            self.report_keyword(pair, keyword, arms.map(|arm| arm.is_some()));
        }
    }
}
