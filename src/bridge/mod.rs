//! What the Python and Node packages call.
//!
//! JSON text goes in and comes out, so no number is rounded.

mod error;
mod schema;
mod target;

use schemalect_providers::{Document, Profile};
use serde::Serialize;
use serde::de::{DeserializeOwned, value};

pub use error::BridgeError;
pub use schema::{EncodeOptions, Reply, Schema, Stream};
pub use target::{CompiledTools, Target, TargetOptions};

use error::ErrorKind;

/// The result of any call.
pub type Result<T> = std::result::Result<T, BridgeError>;

/// The list of findings for a schema, tools or a request. `input` is `schema` or `tools`.
pub fn check(
    document: &str,
    targets: &[String],
    purpose: &str,
    model: Option<&str>,
    input: Option<&str>,
) -> Result<String> {
    if targets.is_empty() {
        return Err(BridgeError::new(
            ErrorKind::Option,
            "name at least one target",
        ));
    }
    let profiles = targets
        .iter()
        .map(|target| load_profile(target, model))
        .collect::<Result<Vec<_>>>()?;
    let kind = input.map(|kind| parse_option("input", kind)).transpose()?;
    let document = Document::parse(document, kind)?;
    let purpose = parse_option("use", purpose)?;
    let findings = schemalect_providers::check::check(&document, &profiles, purpose);
    Ok(json_text(&findings))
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
