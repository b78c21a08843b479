//! `schemalect mock`.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use schemalect::Profile;
use schemalect::mock::{Fault, Scenario, Step};

use super::endpoint::block_on;
use super::input::Source;
use super::replay::read_recordings;
use super::{Outcome, io};

/// Serve a provider that refuses what the real one refuses, and answers by the request's schema
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect mock --target openai --port 8080")]
pub struct Mock {
    /// The provider: a built-in name, or the path of a .toml profile
    #[arg(long, short)]
    target: String,
    /// The port; 0 takes a free one. The URL is the first line printed
    #[arg(long, short, default_value = "0")]
    port: u16,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// Scripted steps in JSON, YAML or TOML, or recordings in a .jsonl file
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Answer with this fault once the scenario is over; a wrong name lists them
    #[arg(long)]
    fault: Option<Fault>,
    /// The seed of the values
    #[arg(long, default_value = "0")]
    seed: u64,
    /// The milliseconds between the chunks of a stream
    #[arg(long, value_name = "MS", default_value = "1")]
    pause: u64,
}

impl Mock {
    pub(super) fn run(self) -> Result<Outcome> {
        let mock = schemalect::mock::Mock::new(Profile::load(&self.target)?)
            .seed(self.seed)
            .pause(Duration::from_millis(self.pause));
        let mut scenario = self
            .scenario
            .as_deref()
            .map(read_scenario)
            .transpose()?
            .unwrap_or_default();
        scenario.otherwise.fault = self.fault.or(scenario.otherwise.fault);
        mock.play(scenario);
        block_on(async {
            let address = (self.host, self.port).into();
            let server = mock
                .start_on(address)
                .await
                .with_context(|| format!("cannot listen on {address}"))?;
            io::print(server.url())?;
            std::future::pending().await
        })
    }
}

fn read_scenario(path: &Path) -> Result<Scenario> {
    match path.extension().and_then(|own| own.to_str()) {
        Some("jsonl" | "gz") => {
            let steps = read_recordings(path)?.into_iter().map(|own| Step {
                response: Some(own.response),
                ..Step::default()
            });
            Ok(Scenario {
                steps: steps.collect(),
                ..Scenario::default()
            })
        }
        Some("toml") => toml::from_str(&io::read(path)?).with_context(|| io::name_of(path)),
        _ => serde_json::from_str(Source::read(path)?.json()).with_context(|| io::name_of(path)),
    }
}
