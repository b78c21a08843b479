//! Options that several commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use schemalect::{InputKind, Nulls, Options, Profile, ProfileError, Purpose};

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
    pub fn profile(&self, options: Options) -> Result<Profile, ProfileError> {
        let profile = Profile::load(&self.target)?.with_options(options);
        Ok(self
            .model
            .as_ref()
            .map_or(profile.clone(), |model| profile.for_model(model)))
    }
}

/// What `null` means to an optional property.
#[derive(Args)]
pub struct NullsChoice {
    /// Whether null and absence are one for an optional property [default: auto]
    #[arg(long, value_name = "HOW")]
    nulls: Option<NullsWord>,
}

#[derive(Clone, Copy, ValueEnum)]
enum NullsWord {
    Auto,
    Merge,
    Distinct,
}

impl NullsChoice {
    /// The options, with `otherwise` where the command line is silent.
    pub fn options_or(&self, otherwise: Nulls) -> Options {
        let nulls = match self.nulls {
            None => otherwise,
            Some(NullsWord::Auto) => Nulls::Auto,
            Some(NullsWord::Merge) => Nulls::Merge,
            Some(NullsWord::Distinct) => Nulls::Distinct,
        };
        Options {
            nulls,
            ..Options::default()
        }
    }

    pub fn options(&self) -> Options {
        self.options_or(Nulls::Auto)
    }
}

/// Whether faulty replies are repaired.
#[derive(Args)]
pub struct Repairs {
    /// Repair nothing: a faulty reply is an error
    #[arg(long, alias = "no-repair")]
    pub no_repairs: bool,
}

/// How files are read.
#[derive(Args, Clone)]
pub struct Reading {
    /// Settle whether an input is a `schema` or `tools`
    #[arg(long, value_name = "KIND")]
    pub input: Option<InputKind>,
    /// Let a $ref lead into this folder too, outside the project; may be repeated
    #[arg(long = "ref-dir", value_name = "DIR")]
    pub ref_dirs: Vec<PathBuf>,
}

/// What a bare schema is for.
#[derive(Args)]
pub struct SchemaOptions {
    /// What a bare schema describes [default: output]
    #[arg(long = "for", value_name = "USE")]
    role: Option<For>,
    /// Use the dialect of tools that the provider does not enforce
    #[arg(long)]
    no_strict: bool,
    #[command(flatten)]
    pub nulls: NullsChoice,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum For {
    Output,
    Tool,
}

impl SchemaOptions {
    pub fn purpose(&self) -> Purpose {
        self.purpose_or(None, None)
    }

    /// The purpose, with a project's settings where the command line is silent.
    pub fn purpose_or(&self, role: Option<For>, strict: Option<bool>) -> Purpose {
        match self.role.or(role) {
            _ if self.no_strict || strict == Some(false) => Purpose::PlainTool,
            Some(For::Tool) => Purpose::Tool,
            Some(For::Output) | None => Purpose::Output,
        }
    }
}

/// For people, or for scripts.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum TextOrJson {
    #[default]
    Text,
    Json,
}
