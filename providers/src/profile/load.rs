//! Loading a profile, built in or from a user's file, with the profiles that it extends.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use super::file::File;
use super::{Api, Layer, Profile, RequestFact, Resolved};

/// A profile that is compiled into the crate.
struct BuiltIn {
    name: &'static str,
    toml: &'static str,
}

macro_rules! built_in {
    ($($name:literal),* $(,)?) => {
        [$(BuiltIn {
            name: $name,
            toml: include_str!(concat!("../../profiles/", $name, ".toml")),
        }),*]
    };
}

const BUILT_IN: &[BuiltIn] = &built_in![
    "openai",
    "anthropic",
    "gemini",
    "gemini-openapi",
    "openai-compatible",
    "azure",
    "vertex",
    "bedrock",
    "xai",
    "groq",
    "deepseek",
    "mistral",
    "moonshot",
    "cerebras",
    "llamacpp",
    "ollama",
    "vllm",
    "sglang",
    "openrouter",
    "together",
    "fireworks"
];

/// The version of the profile format.
const FORMAT: u32 = 1;
/// A longer chain of `extends` is taken for a circle.
const MAX_EXTENDS: usize = 16;

/// Why a profile cannot be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// No built-in profile has the name.
    #[error(
        "unknown target `{0}`; give the path of a .toml profile, or one of: {known}",
        known = Profile::names().collect::<Vec<_>>().join(", ")
    )]
    Unknown(String),
    /// The file cannot be read.
    #[error("{}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
    /// The file is no valid profile.
    #[error("{origin}: {message}")]
    Invalid {
        /// The file or the name.
        origin: String,
        /// What is wrong, with its line where there is one.
        message: String,
    },
}

impl Profile {
    /// The names of the built-in profiles.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|profile| profile.name)
    }

    /// Every built-in profile.
    pub fn all() -> Vec<Profile> {
        Profile::names()
            .map(|name| Profile::built_in(name).expect("the built-in profiles are valid"))
            .collect()
    }

    /// A built-in profile by its name, or a user's by a path that ends in `.toml`.
    ///
    /// ```
    /// use schemalect_providers::Profile;
    ///
    /// let profile = Profile::load("anthropic")?;
    /// assert_eq!(profile.api().key_variable, "ANTHROPIC_API_KEY");
    /// assert!(Profile::load("nobody").is_err());
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn load(target: &str) -> Result<Profile, ProfileError> {
        load_from(target, Path::new(""), 0)
    }

    /// A built-in profile. No file is read.
    pub fn built_in(name: &str) -> Result<Profile, ProfileError> {
        static LOADED: [OnceLock<Profile>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
        let index = Profile::names()
            .position(|known| known == name)
            .ok_or_else(|| ProfileError::Unknown(name.to_owned()))?;
        if let Some(profile) = LOADED[index].get() {
            return Ok(profile.clone());
        }
        // A test below checks these files, which saves reading each of them twice.
        let profile = parse(BUILT_IN[index].toml, Path::new(name), 0)?;
        Ok(LOADED[index].get_or_init(|| profile).clone())
    }

    /// A profile from its TOML text.
    pub fn from_toml(text: &str) -> Result<Profile, ProfileError> {
        check_and_parse(text, Path::new("profile"), 0)
    }
}

/// The facts on requests that every profile starts with.
pub(super) fn layer_of_wires() -> &'static Layer {
    static FILE: LazyLock<Layer> = LazyLock::new(|| {
        toml::from_str(include_str!("../../profiles/wires/requests.toml"))
            .expect("the built-in facts are valid")
    });
    &FILE
}

/// A path starts at `folder`. `depth` counts the `extends` that led here.
fn load_from(target: &str, folder: &Path, depth: usize) -> Result<Profile, ProfileError> {
    if !target.ends_with(".toml") {
        return Profile::built_in(target);
    }
    let path = folder.join(target);
    match std::fs::read_to_string(&path) {
        Ok(text) => check_and_parse(&text, &path, depth),
        Err(cause) => Err(ProfileError::Unreadable { path, cause }),
    }
}

fn check_and_parse(text: &str, path: &Path, depth: usize) -> Result<Profile, ProfileError> {
    let file: File<Api> = toml::from_str(text).map_err(|error| invalid(path, error))?;
    if let Some(format) = file.format
        && format > FORMAT
    {
        return Err(invalid(
            path,
            format!("format {format} needs a newer Schemalect"),
        ));
    }
    if file.models.iter().any(|table| table.matching.is_empty()) {
        return Err(invalid(path, "each [[models]] table needs `matching`"));
    }
    let tables = || std::iter::once(&file).chain(&file.models);
    for name in tables().filter_map(|table| table.like.as_deref()) {
        if !Profile::names().any(|known| known == name) {
            return Err(invalid(
                path,
                format!("`like` names no built-in profile: `{name}`"),
            ));
        }
    }
    if let Some(fault) = tables()
        .flat_map(|table| &table.request)
        .find_map(RequestFact::fault)
    {
        return Err(invalid(path, fault));
    }
    if depth > MAX_EXTENDS {
        return Err(invalid(path, "`extends` goes round in a circle"));
    }
    parse(text, path, depth)
}

fn parse(text: &str, path: &Path, depth: usize) -> Result<Profile, ProfileError> {
    let file: Layer = toml::from_str(text).map_err(|error| invalid(path, error))?;
    let mut files = Vec::new();
    if let Some(parent) = &file.extends {
        let folder = path.parent().unwrap_or(Path::new(""));
        files.clone_from(&load_from(parent, folder, depth + 1)?.resolved.files);
    }
    let name = match &file.name {
        Some(name) => name.clone(),
        None => path.file_stem().unwrap_or_default().display().to_string(),
    };
    files.push(Arc::new(file));
    let profile = Resolved::of_files(name, files)
        .map(Resolved::into_profile)
        .map_err(|error| invalid(path, error))?;
    if profile.api().wires.is_empty() {
        return Err(invalid(
            path,
            "a profile needs `extends`, or `wires` in its [api] table",
        ));
    }
    Ok(profile)
}

fn invalid(path: &Path, message: impl ToString) -> ProfileError {
    ProfileError::Invalid {
        origin: path.display().to_string(),
        message: message.to_string().trim_end().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_profiles_pass_the_checks_of_a_users_file() {
        for BuiltIn { name, toml } in BUILT_IN {
            check_and_parse(toml, Path::new(name), 0).unwrap();
        }
    }
}
