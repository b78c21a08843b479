//! Token counts, which each provider splits in its own way.

use serde_json::Value;

use super::TokenUsage;

impl TokenUsage {
    /// Takes the `usage` of Chat or Responses, whose counts have these keys.
    ///
    /// OpenAI's two counts include cache and reasoning tokens. Some who copy it, such as xAI, leave
    /// tokens out of both, and the total shows how many.
    pub(super) fn read_openai(&mut self, usage: &Value, input_key: &str, output_key: &str) {
        self.input = usage[input_key].as_u64().unwrap_or(self.input);
        let Some(output) = usage[output_key].as_u64() else {
            return;
        };
        let detail = |key: &str, name: &str| usage[format!("{key}_details")][name].as_u64();
        let reasoning = detail(output_key, "reasoning_tokens").unwrap_or(0);
        let left_out = match usage["total_tokens"].as_u64() {
            Some(total) => total.saturating_sub(self.input).saturating_sub(output),
            None if reasoning > output => reasoning,
            None => 0,
        };
        let input_details = ["cached_tokens", "audio_tokens"].map(|name| detail(input_key, name));
        self.output = output;
        if left_out != reasoning && input_details.contains(&Some(left_out)) {
            self.input = self.input.saturating_add(left_out);
        } else {
            self.output = output.saturating_add(left_out);
        }
    }
}

/// Counts that add up to one figure. A stream may repeat any of them, and the last is right.
#[derive(Default)]
pub(super) struct Tally {
    counts: Vec<u64>,
}

impl Tally {
    /// Takes the counts that `usage` has under `keys`, and gives the sum of all so far.
    pub fn update(&mut self, usage: &Value, keys: &[&str]) -> u64 {
        self.counts.resize(keys.len(), 0);
        for (count, key) in self.counts.iter_mut().zip(keys) {
            *count = usage[key].as_u64().unwrap_or(*count);
        }
        self.counts.iter().copied().fold(0, u64::saturating_add)
    }
}
