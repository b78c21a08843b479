//! A bounded cache for what is costly to make again for each request.

use quick_cache::{OptionsBuilder, Weighter};

const MAX_KEY_BYTES: u64 = 2 << 20;
const MAX_ENTRIES: u64 = 256;

pub(super) type Cache<T> = quick_cache::sync::Cache<String, T, KeyWeight>;

/// Weighs an entry by its key. The least weight is such that `MAX_ENTRIES` fill the cache.
#[derive(Clone)]
pub(super) struct KeyWeight;

impl<T> Weighter<String, T> for KeyWeight {
    fn weight(&self, key: &String, _: &T) -> u64 {
        (key.len() as u64).max(MAX_KEY_BYTES / MAX_ENTRIES)
    }
}

pub(super) fn bounded<T: Clone>() -> Cache<T> {
    // Shards would divide the capacity, and a large schema would then fit in none of them.
    let options = OptionsBuilder::new()
        .shards(1)
        .estimated_items_capacity(MAX_ENTRIES as usize)
        .weight_capacity(MAX_KEY_BYTES)
        .build()
        .expect("both capacities are set");
    Cache::with_options(options, KeyWeight, Default::default(), Default::default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_bounded_in_entries_and_in_bytes() {
        for (key_length, most) in [(4, 256), (60_000, 34)] {
            let cache = bounded();
            for number in 0..1000 {
                cache.insert(format!("{number:key_length$}"), ());
            }
            assert_eq!(cache.len(), most);
        }
    }
}
