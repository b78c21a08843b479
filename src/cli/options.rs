//! Options that several commands share.

use clap::{Args, ValueEnum};
use schemalect::{InputKind, Profile, ProfileError, Usage};

/// One provider.
#[derive(Args)]
pub struct Target {
    /// The provider: a built-in name, or the path of a .toml profile
    #[arg(long, short, value_name = "TARGET")]
    pub target: String,
    /// Apply the profile's overrides for this model
    #[arg(long, short)]
    pub model: Option<String>,
}

impl Target {
    pub fn profile(&self) -> Result<Profile, ProfileError> {
        let profile = Profile::load(&self.target)?;
        Ok(self.model.as_ref().map_or(profile.clone(), |model| profile.for_model(model)))
    }
}

/// What a bare schema is for.
#[derive(Args)]
pub struct Purpose {
    /// What a bare schema describes [default: output]
    #[arg(long = "for", value_name = "USE")]
    role: Option<For>,
    /// Use the dialect of tools that the provider does not enforce
    #[arg(long)]
    no_strict: bool,
    /// Settle whether an input is a `schema` or `tools`
    #[arg(long, value_name = "KIND")]
    pub input: Option<InputKind>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum For {
    Output,
    Tool,
}

impl Purpose {
    pub fn usage(&self) -> Usage {
        self.usage_or(None, None)
    }

    /// The usage, with a project's settings where the command line is silent.
    pub fn usage_or(&self, role: Option<For>, strict: Option<bool>) -> Usage {
        match self.role.or(role) {
            _ if self.no_strict || strict == Some(false) => Usage::PlainTool,
            Some(For::Tool) => Usage::Tool,
            Some(For::Output) | None => Usage::Output,
        }
    }
}

/// For people, or for scripts.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}
