//! Comparing the constraints that hold schemas, such as `not`, `if` and `contains`.

use super::edit::{Edit, Pair, Position};
use super::sides::Sides;
use super::unions::Branches;
use super::walk::Walk;
use crate::keyword::Keyword;
use crate::schema::{Constraint, Subschema};
use crate::solve::Formula;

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

impl<'s> Walk<'_, 's> {
    pub(super) fn logic(&mut self, pair: &Pair<'s>) {
        let constraints = pair
            .schemas
            .old
            .constraints()
            .chain(pair.schemas.new.constraints());
        let mut keywords = Vec::from_iter(
            constraints
                .filter(|constraint| constraint.holds_schemas())
                .map(Constraint::keyword),
        );
        keywords.sort_by_key(|keyword| keyword.row());
        keywords.dedup();
        for keyword in keywords {
            let constraints = pair.schemas.map(|schema| spelt_with(schema, keyword));
            let names = constraints
                .as_ref()
                .map(|all| Vec::from_iter(all.iter().copied().map(depends_on)));
            if !names.are_equal() {
                let has_it = constraints.as_ref().map(|all| !all.is_empty());
                self.report_keyword(
                    pair,
                    keyword,
                    has_it,
                    constraints.as_ref().map(Vec::as_slice),
                );
                continue;
            }
            for (index, (old, new)) in constraints.old.into_iter().zip(constraints.new).enumerate()
            {
                self.constraint(pair, index, Sides { old, new });
            }
        }
    }

    fn report_keyword(
        &mut self,
        pair: &Pair<'s>,
        keyword: Keyword,
        has_it: Sides<bool>,
        constraints: Sides<&[Constraint<'s>]>,
    ) {
        let (fate, advice) = match (has_it.old, has_it.new) {
            (false, _) => ("was added", format!("leave `{keyword}` out")),
            (_, false) => ("was removed", format!("keep `{keyword}`")),
            _ => ("changed", format!("keep the old `{keyword}`")),
        };
        let asks = Sides::from_fn(|side| {
            let meets = |&constraint| self.solver.meets_constraint(pair.schemas[side], constraint);
            let parts = Vec::from_iter(constraints[side].iter().map(meets));
            self.solver.all(parts)
        });
        self.report(Edit::new(pair, format!("`{keyword}` {fate}"), advice, asks));
    }

    /// Two constraints of one keyword, each at this index among those of its schema.
    fn constraint(&mut self, pair: &Pair<'s>, index: usize, constraints: Sides<Constraint<'s>>) {
        use Constraint::*;
        let keyword = constraints.new.keyword();
        let whole = constraints.as_ref().map(std::slice::from_ref);
        let under = |keys: &[&str], old, new| pair.under(keys, Sides { old, new });
        let part = |position, old, new| pair.part(&[keyword.name()], Sides { old, new }, position);
        let any_item = Position::Item(0..usize::MAX);
        match (constraints.old, constraints.new) {
            (Union(old), Union(new)) => {
                self.branches(pair.clone(), Sides { old, new }.map(Branches::of_union))
            }
            (Also(old), Also(new)) => {
                self.compare_later(under(&[keyword.name(), &index.to_string()], old, new))
            }
            (DependentSchema(name, old), DependentSchema(_, new)) => {
                self.compare_later(under(&[keyword.name(), name], old, new))
            }
            (PropertyNames(old), PropertyNames(new)) => {
                self.compare_later(part(Position::Key, old, new))
            }
            (Not(old), Not(new)) => self.compare_later(under(&[keyword.name()], old, new).mixed()),
            (Unevaluated(Keyword::UnevaluatedItems, old), Unevaluated(_, new)) => {
                self.compare_later(part(any_item, old, new))
            }
            (Unevaluated(_, old), Unevaluated(_, new)) => {
                self.compare_later(part(Position::UnderKey(Formula::TRUE), old, new))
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
                let items = part(any_item, old, new);
                self.compare_later(if max.or(new_max).is_some() {
                    items.mixed()
                } else {
                    items
                });
                for (keyword, counts) in [
                    (Keyword::MinContains, [Some(min), Some(new_min)]),
                    (Keyword::MaxContains, [max, new_max]),
                ] {
                    if let [old, new] = counts
                        && old != new
                    {
                        self.report_keyword(
                            pair,
                            keyword,
                            Sides { old, new }.map(|count| count.is_some()),
                            whole,
                        );
                    }
                }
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
                self.compare_later(under(&[keyword.name()], old, new).mixed());
                for (keyword, old, new) in [
                    (Keyword::Then, then, new_then),
                    (Keyword::Else, otherwise, new_otherwise),
                ] {
                    match (old, new) {
                        (Some(old), Some(new)) => {
                            self.compare_later(under(&[keyword.name()], old, new))
                        }
                        (None, None) => {}
                        _ => self.report_keyword(
                            pair,
                            keyword,
                            Sides { old, new }.map(|arm| arm.is_some()),
                            whole,
                        ),
                    }
                }
            }
            _ => self.report_keyword(pair, keyword, Sides::from_fn(|_| true), whole),
        }
    }
}
