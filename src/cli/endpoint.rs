//! Options of the commands that talk to a provider.

use std::time::Duration;

use clap::Args;
use schemalect::client::Client;
use schemalect::{Profile, Wire};

use super::options::by_name;

#[derive(Args)]
pub struct Endpoint {
    /// Where to send requests, in place of the provider's own URL
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// A wire format other than the provider's first, as for a gateway
    #[arg(long, value_parser = by_name::<Wire>())]
    pub wire: Option<Wire>,
    /// The seconds allowed for one call [default: 600]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u64>,
}

impl Endpoint {
    pub fn client(&self, profile: Profile, model: &str) -> Client {
        let mut client = Client::new(profile, model);
        if let Some(seconds) = self.timeout {
            client = client.timeout(Duration::from_secs(seconds));
        }
        if let Some(url) = &self.base_url {
            client = client.base_url(url);
        }
        if let Some(wire) = self.wire {
            client = client.wire(wire);
        }
        client
    }
}

/// Runs a command's asynchronous part. Commands without one never start a runtime.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(work);
    // A read of standard input may still be waiting, and must not hold up the exit.
    runtime.shutdown_background();
    result
}
