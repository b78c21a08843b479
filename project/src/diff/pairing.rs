//! Which old tool became which new one.

use std::collections::{HashMap, VecDeque};

use schemalect_providers::Subject;

/// Signs that a tool of another name is the same one, from the surest on. Each counts only where it
/// fits one tool on each side.
const SIGNS: [fn(&Subject) -> Option<String>; 4] = [
    |tool| {
        Some(format!(
            "{}{}",
            tool.spec.description.as_ref()?,
            tool.spec.schema
        ))
    },
    |tool| {
        Some(
            tool.spec
                .name
                .to_lowercase()
                .replace(|letter: char| !letter.is_alphanumeric(), ""),
        )
    },
    |tool| {
        tool.spec
            .description
            .clone()
            .filter(|text| !text.is_empty())
    },
    // Any two tools without arguments have the same schema.
    |tool| Some(tool.spec.schema.clone()).filter(|schema| schema.contains(r#""properties":{""#)),
];

/// For each new subject, the index of its old version.
pub(super) fn pair(old: &[Subject], new: &[Subject]) -> Vec<Option<usize>> {
    let mut by_name: HashMap<_, VecDeque<usize>> = HashMap::new();
    for (index, subject) in old.iter().enumerate() {
        by_name
            .entry((subject.namespace(), subject.tool_name()))
            .or_default()
            .push_back(index);
    }
    let mut pairs = Vec::from_iter(new.iter().map(|subject| {
        by_name
            .get_mut(&(subject.namespace(), subject.tool_name()))?
            .pop_front()
    }));
    let mut unpaired = Vec::from_iter(by_name.into_values().flatten());
    for sign in SIGNS {
        let mut alike: HashMap<String, [Vec<usize>; 2]> = HashMap::new();
        let added = Vec::from_iter((0..new.len()).filter(|&index| pairs[index].is_none()));
        for (side, (subjects, indexes)) in [(old, &unpaired), (new, &added)].into_iter().enumerate()
        {
            for &index in indexes.iter().filter(|&&index| subjects[index].is_tool()) {
                if let Some(key) = sign(&subjects[index]) {
                    alike.entry(key).or_default()[side].push(index);
                }
            }
        }
        for [olds, news] in alike.into_values() {
            if let ([old], [new]) = (&olds[..], &news[..]) {
                pairs[*new] = Some(*old);
                unpaired.retain(|index| index != old);
            }
        }
    }
    pairs
}
