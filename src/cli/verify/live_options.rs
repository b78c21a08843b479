//! The options of a live run, and the suite that they make.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use schemalect::conform::{Settings, Suite};
use schemalect::wire::Recording;
use schemalect::{Strictness, Wire};
use schemalect_project::Project;
use schemalect_project::recordings::Recorder;
use serde_json::Value;

use super::Verify;
use crate::cli::io;
use crate::cli::options::Tolerance;

#[derive(Args)]
#[command(next_help_heading = "With --live")]
#[group(requires = "live", args = ["probe", "record", "repeat", "min_rate", "baseline", "jobs", "temperature", "max_tokens", "example_calls", "extra_body", "headers", "allow", "deny"])]
pub struct LiveOptions {
    /// Measure what the endpoint enforces, and print a profile of where it differs
    #[arg(long, conflicts_with_all = ["paths", "mcp", "flows", "repeat", "min_rate", "baseline", "allow", "deny"])]
    pub probe: bool,
    /// Add the exchanges, without keys, to TARGET.jsonl in this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Run each case this many times, and give pass rates [default: 1]
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroUsize>,
    /// Fail a case only if a smaller share of its runs pass, such as 0.9 [default: 1]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_rate: Option<f64>,
    /// Fail only on what is worse than in this report of --format json
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    #[command(flatten)]
    tolerance: Tolerance,
    /// How many cases run at once [default: 4]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The sampling temperature [default: none is sent]
    #[arg(long, value_name = "NUMBER", value_parser = finite)]
    temperature: Option<f64>,
    /// The most tokens of a reply [default: 1024]
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU32>,
    /// Show two example calls before each prompt with tools, for a model too small to do without
    #[arg(long)]
    example_calls: bool,
    /// A JSON object to merge into each request; null removes a field
    #[arg(long, value_name = "JSON", value_parser = object)]
    extra_body: Option<Value>,
    /// A further header, as 'Name: value'; may be repeated
    #[arg(long = "header", value_name = "HEADER")]
    headers: Vec<String>,
}

fn finite(text: &str) -> Result<f64> {
    let number: f64 = text.parse()?;
    ensure!(number.is_finite(), "it is no finite number");
    Ok(number)
}

fn share(text: &str) -> Result<f64> {
    let share = finite(text)?;
    ensure!(
        share > 0.0 && share <= 1.0,
        "a share is above 0 and at most 1, such as 0.9"
    );
    Ok(share)
}

fn object(text: &str) -> Result<Value> {
    let value: Value = text.parse()?;
    ensure!(value.is_object(), "it is no JSON object");
    Ok(value)
}

impl LiveOptions {
    fn settings(&self, seed: Option<u64>) -> Settings {
        let mut settings = Settings::default();
        settings.repeat = self.repeat.unwrap_or(settings.repeat);
        settings.jobs = self.jobs.unwrap_or(settings.jobs);
        settings.min_rate = self.min_rate.unwrap_or(settings.min_rate);
        settings.max_tokens = self.max_tokens.map_or(settings.max_tokens, NonZeroU32::get);
        settings.allowed.clone_from(&self.tolerance.allow);
        settings.denied.clone_from(&self.tolerance.deny);
        settings.temperature = self.temperature;
        settings.seed = seed;
        settings.example_calls = self.example_calls;
        settings.extra = self.extra_body.clone().unwrap_or_default();
        settings
    }

    /// This is no parser of clap's, whose error would quote a value that may be a key.
    fn headers(&self) -> Result<Vec<(&str, &str)>> {
        let mut headers = Vec::new();
        for header in &self.headers {
            let Some((name, value)) = header.split_once(':') else {
                bail!("--header needs a name, a colon and a value");
            };
            headers.push((name.trim(), value.trim()));
        }
        Ok(headers)
    }

    pub fn save(&self, target: &str, exchanges: Vec<Recording>) -> Result<()> {
        if let Some(folder) = &self.record {
            let mut recorder = Recorder::open(folder, target)?;
            for exchange in exchanges {
                recorder.add(exchange)?;
            }
        }
        Ok(())
    }
}

impl Verify {
    /// The suite for the one target. Ctrl-C cancels it.
    pub(super) fn suite(&self, project: &Project) -> Result<Suite> {
        let [profile] = project.profiles() else {
            bail!("--live needs exactly one --target")
        };
        ensure!(!profile.model().is_empty(), "--live needs --model");
        let mut client = self.endpoint.client(profile.clone(), profile.model());
        for (name, value) in self.options.headers()? {
            client = client.header(name, value);
        }
        let wire = client.spoken_wire();
        if self.seed.is_some()
            && matches!(
                wire,
                Wire::OpenaiResponses | Wire::AnthropicMessages | Wire::BedrockConverse
            )
        {
            io::note(format_args!("{wire} has no seed, so none is sent"));
        }
        let suite = Suite::new(client, self.options.settings(self.seed))?;
        if let Some(folder) = &self.options.record {
            // A file that cannot be written should not cost the calls.
            Recorder::open(folder, profile.name())?;
        }
        let cancel = suite.cancel.clone();
        tokio::spawn(async move {
            if tokio::signal::ctrl_c().await.is_ok() {
                cancel.cancel();
            }
        });
        Ok(suite)
    }

    /// The options with which a command sends and judges as this one does, quoted for a shell.
    /// What may be a secret is left to a variable.
    pub(super) fn same_options(&self, project: &Project, suite: &Suite) -> String {
        let options = &self.options;
        let mut line = "--live".to_owned();
        let mut add = |option: &str, value: Option<String>| {
            if let Some(value) = value {
                let sign = if value.starts_with('-') { "=" } else { " " };
                line += &format!(" {option}{sign}{}", shell_words::quote(&value));
            }
        };
        let url = self.endpoint.base_url.clone();
        let may_be_secret = |url: &String| url.contains(['@', '?']);
        add("--target", project.targets().first().cloned());
        add(
            "--model",
            project
                .profiles()
                .first()
                .map(|profile| profile.model().to_owned()),
        );
        add("--wire", self.endpoint.wire.map(|wire| wire.to_string()));
        add("--base-url", url.clone().filter(|url| !may_be_secret(url)));
        add(
            "--timeout",
            self.endpoint.timeout.map(|seconds| seconds.to_string()),
        );
        add("--seed", self.seed.map(|seed| seed.to_string()));
        add(
            "--temperature",
            options.temperature.map(|number| number.to_string()),
        );
        add(
            "--max-tokens",
            options.max_tokens.map(|tokens| tokens.to_string()),
        );
        let extra_body = options.extra_body.as_ref().map(Value::to_string);
        add(
            "--extra-body",
            extra_body
                .clone()
                .filter(|body| !suite.reveals_secret(body)),
        );
        add("--repeat", options.repeat.map(|times| times.to_string()));
        add(
            "--min-rate",
            options.min_rate.map(|share| share.to_string()),
        );
        for check in &options.tolerance.allow {
            add("--allow", Some(check.to_string()));
        }
        for blame in &options.tolerance.deny {
            add("--deny", Some(blame.to_string()));
        }
        for (option, value) in self.project.reading_options() {
            add(option, Some(value));
        }
        if options.example_calls {
            line += " --example-calls";
        }
        if project.assumptions().strictness == Strictness::Plain {
            line += " --no-strict";
        }
        if url.as_ref().is_some_and(may_be_secret) {
            line += " --base-url \"${BASE_URL:?}\"";
        }
        if extra_body.is_some_and(|body| suite.reveals_secret(&body)) {
            line += " --extra-body \"${EXTRA_BODY:?}\"";
        }
        for (name, _) in options.headers().unwrap_or_default() {
            let variable = name
                .to_uppercase()
                .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            line += &format!(
                " --header {}\"${{HEADER_{variable}:?}}\"",
                shell_words::quote(&format!("{name}: "))
            );
        }
        line
    }
}
