//! Comparing two unions: which old branch became which new one. A poor match can cost a proof, but
//! can never make a wrong one.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;

use super::edit::{Edit, Pair, Setting};
use super::sides::{Side, Sides};
use super::walk::Walk;
use crate::schema::{Form, Subschema, Union};
use crate::solve::Formula;

pub(super) struct Branches<'s> {
    schemas: Vec<Subschema<'s>>,
    /// `None` for a schema that is no union, and so counts as its own only branch.
    union: Option<Union<'s>>,
}

impl<'s> Branches<'s> {
    pub fn of_union(union: Union<'s>) -> Self {
        Branches {
            schemas: union.branches().collect(),
            union: Some(union),
        }
    }

    fn of_schema(schema: Subschema<'s>) -> Self {
        match schema.form() {
            Form::Union(union) => Branches::of_union(union),
            _ => Branches {
                schemas: vec![schema],
                union: None,
            },
        }
    }

    fn is_one_of(&self) -> bool {
        self.union.is_some_and(Union::is_exclusive)
    }
}

impl<'s> Walk<'_, 's> {
    /// At least one side is a union and nothing else.
    pub(super) fn whole_unions(&mut self, pair: Pair<'s>) {
        let branches = pair.schemas.map(Branches::of_schema);
        self.branches(pair, branches);
    }

    pub(super) fn branches(&mut self, mut pair: Pair<'s>, branches: Sides<Branches<'s>>) {
        let refuses_overlaps = branches
            .as_ref()
            .map(|side| side.union.is_some_and(Union::refuses_overlaps));
        let are_unions = branches.all(|side| side.union.is_some());
        if are_unions
            && !refuses_overlaps.are_equal()
            && !branches.as_ref().map(Branches::is_one_of).are_equal()
        {
            // The branches are compared below, so here both keywords get the same ones.
            let exclusive = if refuses_overlaps.old {
                &branches.old
            } else {
                &branches.new
            };
            let options = Vec::from_iter(
                exclusive
                    .schemas
                    .iter()
                    .map(|&branch| self.solver.meets(branch)),
            );
            let asks = refuses_overlaps.map(|is_exclusive| {
                if is_exclusive {
                    self.solver.exactly_one(&options)
                } else {
                    self.solver.any(options.clone())
                }
            });
            self.report(Edit::new(
                &pair,
                "the union changed between `anyOf` and `oneOf`",
                "keep the old keyword",
                asks,
            ));
        }
        if refuses_overlaps.old || refuses_overlaps.new {
            pair = pair.mixed();
        }
        let keyword = if branches.new.is_one_of() {
            "oneOf"
        } else {
            "anyOf"
        };
        let mut unions = None;
        for indexes in matched(branches.as_ref().map(|side| &side.schemas[..])) {
            if let Some(indexes) = indexes.both() {
                let keys = [keyword, &indexes.new.to_string()];
                let keys = if branches.new.union.is_some() {
                    &keys[..]
                } else {
                    &[]
                };
                self.compare_later(pair.under(
                    keys,
                    Sides::from_fn(|side| branches[side].schemas[indexes[side]]),
                ));
                continue;
            }
            let (side, fate, advice) = match indexes.old {
                Some(_) => (Side::Old, "removed", "keep the branch"),
                None if refuses_overlaps.new => (
                    Side::New,
                    "added, and `oneOf` refuses what meets it and another",
                    "give each branch a tag, or use `anyOf`",
                ),
                None => (Side::New, "added", "leave the branch out"),
            };
            let index = indexes[side].expect("one side has the branch");
            let branch = branches[side].schemas[index];
            // Where more branches only allow more, another one may take this one's values.
            let elsewhere = match pair.setting {
                Setting::Monotone => {
                    unions.get_or_insert_with(|| self.unions(&branches))[side.other()]
                }
                Setting::Mixed | Setting::Counted => Formula::FALSE,
            };
            let meets_branch = self.solver.meets(branch);
            let with_branch = self.solver.any([meets_branch, elsewhere]);
            let asks = Sides::from_fn(|asked| {
                if asked == side {
                    with_branch
                } else {
                    elsewhere
                }
            });
            let message = format!(
                "branch {index} of the union{} was {fate}",
                hint(branch.resolved())
            );
            self.report(Edit::new(&pair, message, advice, asks));
        }
    }

    fn unions(&mut self, branches: &Sides<Branches<'s>>) -> Sides<Formula> {
        branches.as_ref().map(|side| match side.union {
            Some(union) => self.solver.meets_union(union),
            None => self.solver.meets(side.schemas[0]),
        })
    }
}

/// What a person knows a branch by, in brackets: its tags, or else its type.
fn hint(branch: Subschema) -> String {
    let only_type = || {
        Some(
            branch
                .types()
                .filter(|types| types.is_single())?
                .name()
                .to_owned(),
        )
    };
    tags(branch)
        .or_else(only_type)
        .map(|hint| format!(" ({hint})"))
        .unwrap_or_default()
}

fn tags(branch: Subschema) -> Option<String> {
    let tags =
        branch
            .properties()
            .filter_map(|property| match property.schema.resolved().literals()? {
                [tag] => Some(format!("{}: {tag}", property.name)),
                _ => None,
            });
    Some(Vec::from_iter(tags).join(", ")).filter(|tags| !tags.is_empty())
}

/// What two versions of a branch may have in common, from the surest sign to the last resort.
const LIKENESSES: [fn(Subschema) -> Option<String>; 5] = [
    |branch| Some(branch.to_value().to_string()),
    tags,
    |branch| {
        let names = BTreeSet::from_iter(branch.properties().map(|property| property.name));
        Some(format!("{:?}", (branch.types(), names, branch.literals())))
    },
    |branch| Some(format!("{:?}", branch.types())),
    |_| Some(String::new()),
];

/// The index of each old branch with that of its new one, and then the new ones that are left.
fn matched(branches: Sides<&[Subschema]>) -> Vec<Sides<Option<usize>>> {
    let mut pairs = Vec::from_iter((0..branches.old.len()).map(|index| Sides {
        old: Some(index),
        new: None,
    }));
    let mut unmatched = BTreeSet::from_iter(0..branches.new.len());
    for likeness in LIKENESSES {
        let mut alike: HashMap<String, VecDeque<usize>> = HashMap::default();
        for &index in &unmatched {
            if let Some(key) = likeness(branches.new[index].resolved()) {
                alike.entry(key).or_default().push_back(index);
            }
        }
        for (old, pair) in branches
            .old
            .iter()
            .zip(&mut pairs)
            .filter(|(_, pair)| pair.new.is_none())
        {
            // Branches with other tags are other branches, whatever their shape.
            let has_other_tags = |&index: &usize| {
                let tags = Sides {
                    old: *old,
                    new: branches.new[index],
                }
                .map(|branch| tags(branch.resolved()));
                branches.old.len() > 1 && tags.both().is_some_and(|tags| !tags.are_equal())
            };
            let Some(candidates) = likeness(old.resolved()).and_then(|key| alike.get_mut(&key))
            else {
                continue;
            };
            if let Some(index) = candidates.pop_front_if(|index| !has_other_tags(index)) {
                pair.new = Some(index);
                unmatched.remove(&index);
            }
        }
    }
    pairs.extend(unmatched.into_iter().map(|index| Sides {
        old: None,
        new: Some(index),
    }));
    pairs
}
