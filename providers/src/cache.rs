//! A bounded cache for what is costly to make again for each request.

use std::fmt;
use std::hash::Hash;
use std::sync::OnceLock;

use quick_cache::{OptionsBuilder, Weighter};

const MAX_TEXT_BYTES: u64 = 2 << 20;
const MAX_ENTRIES: u64 = 1024;

/// Keeps what was made from a text, such as a schema's, under some settings `S`.
pub struct Cache<S, T> {
    entries: OnceLock<quick_cache::sync::Cache<(S, String), T, TextWeight>>,
}

/// Weighs an entry by its text. The least weight is such that `MAX_ENTRIES` fill the cache.
#[derive(Clone)]
struct TextWeight;

impl<S, T> Weighter<(S, String), T> for TextWeight {
    fn weight(&self, (_, text): &(S, String), _: &T) -> u64 {
        (text.len() as u64).max(MAX_TEXT_BYTES / MAX_ENTRIES)
    }
}

impl<S: Clone + Eq + Hash, T: Clone> Cache<S, T> {
    /// What is kept for these settings and this text, or else what `make` gives.
    pub fn get_or_make<E>(
        &self,
        settings: S,
        text: &str,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let entries = self.entries.get_or_init(|| {
            // Shards would divide the capacity, and a large schema would then fit in none of them.
            let options = OptionsBuilder::new()
                .shards(1)
                .estimated_items_capacity(MAX_ENTRIES as usize)
                .weight_capacity(MAX_TEXT_BYTES)
                .build()
                .expect("both capacities are set");
            quick_cache::sync::Cache::with_options(
                options,
                TextWeight,
                Default::default(),
                Default::default(),
            )
        });
        entries.get_or_insert_with(&(settings, text.to_owned()), make)
    }
}

impl<S, T> Default for Cache<S, T> {
    fn default() -> Self {
        Cache {
            entries: OnceLock::new(),
        }
    }
}

impl<S, T> fmt::Debug for Cache<S, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cache").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_bounded_in_entries_and_in_bytes() {
        for (text_length, most) in [(4, 1024), (60_000, 34)] {
            let cache = Cache::default();
            for number in 0..2000 {
                let text = format!("{number:text_length$}");
                cache.get_or_make((), &text, || Ok::<_, ()>(())).unwrap();
            }
            assert_eq!(cache.entries.get().unwrap().len(), most);
        }
    }

    #[test]
    fn a_value_is_made_once_for_each_setting() {
        let cache = Cache::default();
        let get = |setting, value| cache.get_or_make(setting, "text", || Ok::<_, ()>(value));
        assert_eq!(
            [get('a', 1), get('a', 2), get('b', 3)],
            [Ok(1), Ok(1), Ok(3)]
        );
    }
}
