//! An object has each key once, but a merged node may have two `pattern`s. The first is written in
//! place, and the second overflows into `allOf`.

use crate::tree::Check;

/// Whether the check at an index has to go under `allOf`.
pub(super) fn overflows(checks: &[Check], index: usize) -> bool {
    let check = checks[index];
    let clashes = |earlier: &Check| match (*earlier, check) {
        // These are rows of one table, which clash only over the same property.
        (Check::DependentRequired(earlier_name, _), Check::DependentRequired(name, _))
        | (Check::DependentSchema(earlier_name, _), Check::DependentSchema(name, _)) => {
            earlier_name == name
        }
        _ => earlier.keyword() == check.keyword(),
    };
    matches!(check, Check::Also(_)) || checks[..index].iter().any(clashes)
}

pub(crate) fn needs_all_of(checks: &[Check]) -> bool {
    overflowing(checks).next().is_some()
}

/// The checks that go under `allOf`.
pub(super) fn overflowing<'a>(checks: &'a [Check<'a>]) -> impl Iterator<Item = &'a Check<'a>> {
    (0..checks.len())
        .filter(|&index| overflows(checks, index))
        .map(|index| &checks[index])
}

/// The checks that are written in the node's object itself.
pub(super) fn in_place<'a>(checks: &'a [Check<'a>]) -> impl Iterator<Item = Check<'a>> {
    (0..checks.len())
        .filter(|&index| !overflows(checks, index))
        .map(|index| checks[index])
}
