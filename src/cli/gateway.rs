//! `schemalect gateway`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemalect::intercept::Interceptor;
use schemalect::{Options, Strictness};
use schemalect_project::escape::one_line;
use schemalect_project::recordings::Recorder;
use schemalect_relay::{gateway, stop_signal};

use super::endpoint::block_on;
use super::options::{NullsChoice, Repairs, Target};
use super::{Outcome, io};

/// Stand between an app and its provider: rewrite each request's schemas, and map the replies back
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect gateway --target openai --port 8080")]
pub struct Gateway {
    #[command(flatten)]
    target: Target,
    /// The base URL that the app had before [default: the provider's]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// The port; 0 takes a free one. The URL is the first line printed
    #[arg(long, short, default_value = "0")]
    port: u16,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// Have the provider enforce every schema that it can, whatever the request says
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    nulls: NullsChoice,
    #[command(flatten)]
    repairs: Repairs,
    /// Add the exchanges, without keys, to TARGET.jsonl in this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

impl Gateway {
    pub(super) fn run(self) -> Result<Outcome> {
        let gateway = self.gateway()?;
        block_on(async {
            let address = (self.host, self.port).into();
            let server = gateway
                .start(address)
                .with_context(|| format!("cannot listen on {address}"))?;
            io::print(server.url())?;
            stop_signal().await?;
            Ok(Outcome::Success)
        })
    }

    fn gateway(&self) -> Result<gateway::Gateway> {
        let profile = self.target.profile(Options {
            repairs: !self.repairs.no_repairs,
            ..self.nulls.options()
        })?;
        // The provider's variable is no default, since it is how an app is pointed at the gateway.
        let upstream = self.upstream.as_ref().unwrap_or(&profile.api().base_url);
        ensure!(
            !upstream.is_empty(),
            "`{}` has no default base URL; give --upstream",
            profile.name()
        );
        let strictness = if self.strict {
            Strictness::Strict
        } else {
            Strictness::AsWritten
        };
        let gateway =
            gateway::Gateway::new(Interceptor::new(profile.clone(), strictness), upstream)?
                .on_note(|note| io::note(one_line(&note)));
        let Some(folder) = &self.record else {
            return Ok(gateway);
        };
        let recorder = Mutex::new(Recorder::open(folder, profile.name())?);
        Ok(gateway.on_exchange(move |exchange| {
            let mut recorder = recorder.lock().unwrap_or_else(PoisonError::into_inner);
            if let Err(error) = recorder.add(exchange) {
                io::note(io::describe(&error));
            }
        }))
    }
}
