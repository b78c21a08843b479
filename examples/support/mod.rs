//! The provider that the examples talk to.

use schemalect::Profile;
use schemalect::client::Client;
use schemalect::mock::{Mock, Scenario, Server};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A client of the provider that `TARGET` and `MODEL` name, at `BASE_URL` if that is set. Without
/// them, a client of a mock that plays the scenario for as long as its server is kept.
pub async fn connect(scenario: impl Into<Scenario>) -> Result<(Client, Option<Server>)> {
    if let Ok(target) = std::env::var("TARGET")
        && let Ok(model) = std::env::var("MODEL")
    {
        let mut client = Client::new(Profile::load(&target)?, model);
        if let Ok(url) = std::env::var("BASE_URL") {
            client = client.base_url(url);
        }
        return Ok((client, None));
    }
    let profile = Profile::load("openai")?;
    let server = Mock::new(profile.clone()).play(scenario).start().await?;
    let client = Client::new(profile, "mock")
        .base_url(server.url())
        .api_key("mock");
    Ok((client, Some(server)))
}
