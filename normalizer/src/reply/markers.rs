//! The marks that models put around their reasoning and before their answer.

/// How a family of models marks its reasoning. Letter case does not count.
pub(super) struct Reasoning {
    pub opener: &'static str,
    /// The first ends reasoning even without the opener, which some chat templates hold.
    pub closers: &'static [&'static str],
}

pub(super) const REASONING: &[Reasoning] = &[
    Reasoning {
        opener: "<think>",
        closers: &["</think>"],
    },
    Reasoning {
        opener: "<thinking>",
        closers: &["</thinking>"],
    },
    // With attributes.
    Reasoning {
        opener: "<think ",
        closers: &["</think>"],
    },
    Reasoning {
        opener: "<thinking ",
        closers: &["</thinking>"],
    },
    Reasoning {
        opener: "<reasoning>",
        closers: &["</reasoning>"],
    },
    Reasoning {
        opener: "<thought>",
        closers: &["</thought>"],
    },
    Reasoning {
        opener: "<analysis>",
        closers: &["</analysis>"],
    },
    Reasoning {
        opener: "<scratchpad>",
        closers: &["</scratchpad>"],
    },
    Reasoning {
        opener: "<seed:think>",
        closers: &["</seed:think>"],
    },
    Reasoning {
        opener: "[THINK]",
        closers: &["[/THINK]"],
    },
    Reasoning {
        opener: "◁think▷",
        closers: &["◁/think▷"],
    },
    Reasoning {
        opener: "<|begin_of_thought|>",
        closers: &["<|end_of_thought|>"],
    },
    Reasoning {
        opener: "<|start_thinking|>",
        closers: &["<|end_thinking|>"],
    },
    Reasoning {
        opener: "<|channel>thought",
        closers: &["<channel|>"],
    },
    Reasoning {
        opener: "<|channel|>analysis",
        closers: &["<|channel|>final", "<|end|>"],
    },
];

/// gpt-oss's channels from a server that strips special tokens:
/// `analysisWe need…assistantfinal{…}`.
pub(super) const BARE_CHANNELS: Reasoning = Reasoning {
    opener: "analysis",
    closers: &["assistantfinal", "assistantcommentary"],
};

/// Marks that stand right before an answer, and are no prose.
pub(super) const ANSWER_MARKS: [&str; 4] =
    ["<|start|>assistant", "<|message|>", "<answer>", "\u{feff}"];

/// The marks that end reasoning even where nothing opened it.
pub(super) fn lone_closers() -> impl Iterator<Item = &'static str> {
    REASONING
        .iter()
        .chain([&BARE_CHANNELS])
        .map(|reasoning| reasoning.closers[0])
}
