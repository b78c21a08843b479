//! What the Python and Node packages call.
//!
//! JSON goes in and comes out as text, or with its numbers as text, so none is rounded.

mod error;
#[cfg(feature = "client")]
mod intercept;
#[cfg(feature = "cli")]
mod mock;
mod schema;
mod target;

use schemalect_providers::{Assumptions, Document, Profile, Purpose, Strictness};
use serde::Serialize;
use serde::de::{DeserializeOwned, value};

pub use error::BridgeError;
#[cfg(feature = "client")]
pub use intercept::{InterceptOptions, Intercepted, Interceptor, ReplyEnd, ReplyMapper, WayBack};
#[cfg(feature = "cli")]
pub use mock::RunningMock;
pub use schema::{Answer, EncodeOptions, Reply, Schema, Stream};
pub use target::{CompiledTools, Target, TargetOptions};

use error::ErrorKind;

/// The result of any call.
pub type Result<T> = std::result::Result<T, BridgeError>;

/// The options of [`check`], as Python and JavaScript pass them.
#[derive(Clone, Copy, Debug)]
pub struct CheckOptions<'a> {
    /// What a bare schema is for: `output`, `plain-output`, `tool` or `plain-tool`.
    pub purpose: &'a str,
    /// The model to narrow the profiles to.
    pub model: Option<&'a str>,
    /// `schema` or `tools`.
    pub input: Option<&'a str>,
    /// The wire that a request is on.
    pub wire: Option<&'a str>,
    /// Whether all is taken as strict, or no tool is. Without this, each is as written.
    pub strict: Option<bool>,
}

/// The list of findings for a schema, tools or a request.
pub fn check(document: &str, targets: &[String], options: CheckOptions) -> Result<String> {
    if targets.is_empty() {
        return Err(BridgeError::new(
            ErrorKind::Option,
            "name at least one target",
        ));
    }
    let profiles = targets
        .iter()
        .map(|target| load_profile(target, options.model))
        .collect::<Result<Vec<_>>>()?;
    let kind = options
        .input
        .map(|kind| parse_option("input", kind))
        .transpose()?;
    let wire = options
        .wire
        .map(|wire| parse_option("wire", wire))
        .transpose()?;
    let document = Document::parse_on(document, kind, wire)?;
    let of_purpose = Assumptions::from(parse_option::<Purpose>("use", options.purpose)?);
    let assumptions = match options.strict {
        Some(true) => of_purpose.with(Strictness::Strict),
        Some(false) => of_purpose.with(Strictness::Plain),
        None => of_purpose,
    };
    let findings = schemalect_providers::check::check(&document, &profiles, assumptions);
    Ok(json_text(&findings))
}

/// The report of what a change breaks, unless it breaks nothing.
#[cfg(feature = "project")]
pub fn breaks(old: &str, new: &str, targets: &[String]) -> Result<Option<String>> {
    Ok(schemalect_project::testing::breaks(
        old,
        new,
        &Vec::from_iter(targets.iter().map(String::as_str)),
    )?)
}

/// The report of how a document differs from the snapshot in a file, unless it does not.
#[cfg(feature = "project")]
pub fn snapshot_mismatch(file: &str, document: &str, targets: &[String]) -> Result<Option<String>> {
    let targets = Vec::from_iter(targets.iter().map(String::as_str));
    Ok(schemalect_project::testing::mismatch(
        file.as_ref(),
        document,
        &targets,
    )?)
}

/// Runs the command with the arguments that follow its name, and gives its exit status.
#[cfg(feature = "cli")]
pub fn run(arguments: impl IntoIterator<Item = impl Into<std::ffi::OsString>>) -> u8 {
    let arguments = arguments.into_iter().map(Into::into);
    crate::cli::run(std::iter::once("schemalect".into()).chain(arguments))
}

fn load_profile(target: &str, model: Option<&str>) -> Result<Profile> {
    let profile = Profile::load(target)?;
    Ok(match model {
        Some(model) => profile.for_model(model),
        None => profile,
    })
}

/// The variant that `word` names. The error has the option's `name`, and lists the right words.
fn parse_option<T: DeserializeOwned>(name: &str, word: &str) -> Result<T> {
    T::deserialize(value::StrDeserializer::<value::Error>::new(word))
        .map_err(|error| BridgeError::new(ErrorKind::Option, format!("`{name}`: {error}")))
}

fn json_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}
