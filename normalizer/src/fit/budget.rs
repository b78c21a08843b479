//! Anthropic and Bedrock limit how many properties are optional, and how many are unions. A
//! property past such a budget becomes a list of at most one item, which is neither.

use crate::dialect::Dialect;
use crate::limits::{Budgeted, uses};
use crate::lower::property_as_list;
use crate::shape::Shape;
use crate::tree::{Id, Tree, TreeBuilder};

const BUDGETS: [Shape; 4] = [
    Shape::OptionalCount,
    Shape::UnionCount,
    Shape::OptionalsPerObject,
    Shape::UnionsPerObject,
];

/// Spends the budgets on the properties nearest the root, and turns the others into lists.
pub(super) fn list_properties_past_budget(builder: &mut TreeBuilder, root: Id, dialect: &Dialect) {
    if BUDGETS.into_iter().all(|budget| dialect.takes(budget)) {
        return;
    }
    // A list holds a copy of its item, so the inner ones are made first.
    for (id, positions) in past_budget(&builder.tree, root, dialect).into_iter().rev() {
        let mut node = builder[id];
        let mut properties = node.members().to_vec();
        for position in positions {
            properties[position] = property_as_list(builder, dialect, properties[position]);
        }
        builder.set_properties(&mut node, &properties);
        builder[id] = node;
    }
}

/// Each object that has properties past a budget, with their positions.
fn past_budget(tree: &Tree, root: Id, dialect: &Dialect) -> Vec<(Id, Vec<usize>)> {
    let per_object = Budgeted {
        optionals: dialect.limit(Shape::OptionalsPerObject),
        unions: dialect.limit(Shape::UnionsPerObject),
    };
    let mut left_in_all = Budgeted {
        optionals: dialect.limit(Shape::OptionalCount),
        unions: dialect.limit(Shape::UnionCount),
    };
    // A definition is charged to the overall budget once for each place that uses it.
    let uses = uses(tree, root);
    let mut objects = Vec::new();
    for id in tree.reachable(&[root]) {
        let mut left_here = per_object;
        let mut positions = Vec::new();
        for (position, property) in tree[id].members().iter().enumerate() {
            let overall_cost = Budgeted::of_property(tree, property, uses[id.index()].max(1));
            let in_all = left_in_all.minus(overall_cost);
            let here = left_here.minus(Budgeted::of_property(tree, property, 1));
            if let (Some(in_all), Some(here)) = (in_all, here) {
                left_in_all = in_all;
                left_here = here;
            } else {
                positions.push(position);
            }
        }
        if !positions.is_empty() {
            objects.push((id, positions));
        }
    }
    objects
}
