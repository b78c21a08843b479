//! Options that several commands share.

use clap::{Args, ValueEnum};
use schemalect::{Profile, ProfileError, Usage};

/// One provider.
#[derive(Args)]
pub struct Target {
    /// The provider: a built-in name, or the path of a .toml profile
    #[arg(long, short, value_name = "TARGET")]
    target: String,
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
    /// What a bare schema describes
    #[arg(long = "for", value_name = "USE", default_value = "output")]
    role: For,
    /// Use the dialect of tools that the provider does not enforce
    #[arg(long)]
    pub no_strict: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum For {
    Output,
    Tool,
}

impl Purpose {
    pub fn usage(&self) -> Usage {
        match self.role {
            _ if self.no_strict => Usage::PlainTool,
            For::Output => Usage::Output,
            For::Tool => Usage::Tool,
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
