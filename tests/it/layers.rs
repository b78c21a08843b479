//! The normalizer's modules form layers: none depends on one that depends on it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use walkdir::WalkDir;

/// Each top-level module, with those that its code names by `crate::`.
fn dependencies(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let mut modules: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for entry in WalkDir::new(source).into_iter().map(Result::unwrap) {
        if !entry.file_type().is_file() || entry.path() == source.join("lib.rs") {
            continue;
        }
        let top = entry.path().strip_prefix(source).unwrap().iter().next();
        let module = top.unwrap().to_str().unwrap().trim_end_matches(".rs");
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let code = text.lines().filter(|line| !line.trim().starts_with("//"));
        let paths = code.flat_map(|line| line.split("crate::").skip(1));
        let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let used = paths.filter_map(|path| path.split(is_separator).next());
        let others = used.filter(|&used| used != module).map(str::to_owned);
        modules.entry(module.to_owned()).or_default().extend(others);
    }
    modules
}

#[test]
fn the_normalizers_modules_have_no_cycle() {
    let mut left = dependencies(&Path::new(env!("CARGO_MANIFEST_DIR")).join("normalizer/src"));
    assert!(left["lower"].contains("tree"));
    let mut placed = BTreeSet::new();
    while let Some((lowest, _)) = left.iter().find(|(_, used)| used.is_subset(&placed)) {
        let lowest = lowest.clone();
        left.remove(&lowest);
        placed.insert(lowest);
    }
    assert!(
        left.is_empty(),
        "these are in or above a cycle, or name an item by the crate's root: {left:#?}"
    );
}
