//! `schemalect mock`.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use schemalect::Profile;
use schemalect::mock::{Fault, Scenario};
use schemalect_project::{read_data, recordings};

use super::endpoint::block_on;
use super::options::by_name;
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
    /// Let other machines script the mock and read its journal
    #[arg(long)]
    allow_remote_control: bool,
    /// Rules and steps in JSON, YAML or TOML, or recordings in a .jsonl file
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Answer with this fault once the scenario is over
    #[arg(long, value_parser = by_name::<Fault>())]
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
            .allow_remote_control(self.allow_remote_control)
            .pause(Duration::from_millis(self.pause));
        let mut scenario = match &self.scenario {
            Some(path) => read_scenario(path)?,
            None => Scenario::default(),
        };
        scenario.otherwise.fault = self.fault.or(scenario.otherwise.fault);
        mock.try_play(scenario)?;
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
    let extension = path.extension().and_then(|extension| extension.to_str());
    if !matches!(extension, Some("jsonl" | "gz")) {
        return Ok(read_data(path)?);
    }
    Ok(Scenario {
        recordings: recordings::read(path)?,
        ..Scenario::default()
    })
}
