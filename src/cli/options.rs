//! Options that several commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use schemalect::conform::{Blame, Check};
use schemalect::{
    Assumptions, InputKind, Nulls, Options, Profile, ProfileError, SchemaUse, Strictness,
};
use schemalect_project::{ReadOptions, Selection, Settings};

/// Parses a library's enum by its variants' names, which `--help` and a wrong call then list.
pub fn by_name<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantArray + Into<&'static str> + Copy + Send + Sync,
{
    one_of(T::VARIANTS)
}

/// The same for some of its variants.
pub fn one_of<T>(variants: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Into<&'static str> + Copy + Send + Sync,
{
    let variants = move || variants.iter().copied();
    PossibleValuesParser::new(variants().map(Into::<&str>::into)).map(move |name| {
        variants()
            .find(|&variant| variant.into() == name)
            .expect("clap lets only the possible values through")
    })
}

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
        Ok(match &self.model {
            Some(model) => profile.for_model(model),
            None => profile,
        })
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
    fn chosen(&self) -> Option<Nulls> {
        self.nulls.map(|word| match word {
            NullsWord::Auto => Nulls::Auto,
            NullsWord::Merge => Nulls::Merge,
            NullsWord::Distinct => Nulls::Distinct,
        })
    }

    pub fn options(&self) -> Options {
        Options {
            nulls: self.chosen().unwrap_or(Nulls::Auto),
            ..Options::default()
        }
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
#[derive(Args)]
pub struct FileOptions {
    /// Settle whether an input is a `schema` or `tools`
    #[arg(long, value_name = "KIND", value_parser = by_name::<InputKind>())]
    input: Option<InputKind>,
    /// Let a $ref lead into this folder too, outside the project; may be repeated
    #[arg(long = "ref-dir", value_name = "DIR")]
    ref_dirs: Vec<PathBuf>,
    /// Of an OpenAPI document, take the operations with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Of an OpenAPI document, take the operation of this name; may be repeated
    #[arg(long = "operation", value_name = "NAME")]
    operations: Vec<String>,
}

impl FileOptions {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            kind: self.input,
            ref_dirs: self.ref_dirs.clone(),
            selection: Selection {
                tags: self.tags.clone(),
                operations: self.operations.clone(),
            },
            ..ReadOptions::default()
        }
    }
}

/// What a bare schema is for.
#[derive(Args)]
pub struct SchemaOptions {
    /// What a bare schema describes [default: output]
    #[arg(long = "for", value_name = "USE", value_parser = by_name::<SchemaUse>())]
    schema_use: Option<SchemaUse>,
    /// Take every tool and output for a strict one, whatever it says
    #[arg(long, conflicts_with = "no_strict")]
    strict: bool,
    /// Take tools and bare schemas for ones that the provider does not enforce
    #[arg(long)]
    no_strict: bool,
    #[command(flatten)]
    pub nulls: NullsChoice,
    #[command(flatten)]
    pub files: FileOptions,
}

impl SchemaOptions {
    pub fn settings(&self) -> Settings {
        Settings {
            schema_use: self.schema_use,
            strictness: if self.strict {
                Some(Strictness::Strict)
            } else {
                self.no_strict.then_some(Strictness::Plain)
            },
            nulls: self.nulls.chosen(),
            tags: self.files.tags.clone(),
            operations: self.files.operations.clone(),
            ..Settings::default()
        }
    }

    /// `--nulls`, `--input` and `--ref-dir`, as they were given.
    pub fn reading_options(&self) -> Vec<(&'static str, String)> {
        let nulls = self.nulls.nulls.and_then(|word| word.to_possible_value());
        let nulls = nulls.map(|word| ("--nulls", word.get_name().to_owned()));
        let input = self
            .files
            .input
            .map(|kind| ("--input", <&str>::from(kind).to_owned()));
        let folders = self
            .files
            .ref_dirs
            .iter()
            .map(|folder| ("--ref-dir", folder.display().to_string()));
        nulls.into_iter().chain(input).chain(folders).collect()
    }

    /// What a command assumes that rewrites schemas, and does not read `schemalect.toml`.
    pub fn assumptions(&self) -> Assumptions {
        self.settings().assumptions().preferring_strict()
    }
}

/// For people, or for scripts.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

/// Which findings of the conformance checks count.
#[derive(Args)]
pub struct Tolerance {
    /// Report this check's findings, but let them fail nothing; may be repeated
    #[arg(long, value_name = "CHECK", value_delimiter = ',', value_parser = by_name::<Check>(), hide_possible_values = true)]
    pub allow: Vec<Check>,
    /// Fail on these faults too, besides the endpoint's; may be repeated
    #[arg(long, value_name = "WHOSE", value_delimiter = ',', value_parser = by_name::<Blame>())]
    pub deny: Vec<Blame>,
}
