//! The MCP servers that `schemalect.toml` names.

use std::collections::BTreeMap;

use percent_encoding::utf8_percent_encode;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::escape::ESCAPED_IN_URL;

/// A shorter value of a variable, such as `production`, may be a word of a schema too.
const MIN_SECRET_LENGTH: usize = 16;

/// One table `[mcp.NAME]`. In each text, `${NAME}` stands for a variable of the environment.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerSettings {
    /// The command line that starts it.
    pub command: Option<String>,
    /// Further arguments, each as it is.
    pub args: Vec<String>,
    /// Variables for the command.
    pub env: BTreeMap<String, String>,
    /// Its URL, in place of a command.
    pub url: Option<String>,
    /// Headers for the URL.
    pub headers: BTreeMap<String, String>,
    /// The seconds that it gets to start and to list its tools.
    pub timeout: Option<u64>,
}

/// The values that were put in for variables.
#[derive(Default)]
pub struct Secrets(BTreeMap<String, String>);

impl ServerSettings {
    /// The settings with each variable's value in its place. They then have a `url` or a `command`
    /// that is one word.
    pub fn filled_in(&self) -> Result<(ServerSettings, Secrets)> {
        let mut filled = self.clone();
        match (&self.command, &self.url) {
            (Some(line), None) if self.headers.is_empty() => {
                // It is split first, so that a value with a space stays one word.
                let mut words = shell_words::split(line).or(Err(Error::FaultyServer(
                    "a quote in `command` is not closed",
                )))?;
                filled.args = [words.split_off(words.len().min(1)), filled.args].concat();
                filled.command = words.pop();
            }
            (None, Some(_)) if self.env.is_empty() && self.args.is_empty() => {}
            _ => {
                return Err(Error::FaultyServer(
                    "give a `command` with its `args` and `env`, or a `url` with its `headers`",
                ));
            }
        }
        let mut secrets = Secrets::default();
        let lists = filled
            .command
            .iter_mut()
            .chain(&mut filled.url)
            .chain(&mut filled.args);
        for text in lists
            .chain(filled.env.values_mut())
            .chain(filled.headers.values_mut())
        {
            *text = secrets.fill(text)?;
        }
        Ok((filled, secrets))
    }
}

impl Secrets {
    fn fill(&mut self, mut text: &str) -> Result<String> {
        let mut filled = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            let (name, after) = rest
                .split_once('}')
                .ok_or(Error::FaultyServer("a `${` has no `}`"))?;
            // CI systems give an empty value for a secret that they withhold.
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            let value = value.ok_or_else(|| Error::UnsetVariable(name.to_owned()))?;
            filled.extend([before, &value]);
            self.0.insert(name.to_owned(), value);
            text = after;
        }
        Ok(filled + text)
    }

    /// JSON text with `${NAME}` for each long value, which a server may quote in a description or a default.
    pub fn hidden_in(&self, mut json: String) -> String {
        for (name, value) in self
            .0
            .iter()
            .filter(|(_, value)| value.len() >= MIN_SECRET_LENGTH)
        {
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            let in_url = utf8_percent_encode(value, ESCAPED_IN_URL).to_string();
            for form in [
                &quoted[1..quoted.len() - 1],
                &in_url,
                &in_url.replace("%2F", "/"),
            ] {
                json = json.replace(form, &format!("${{{name}}}"));
            }
        }
        json
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
