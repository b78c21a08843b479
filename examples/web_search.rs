//! A tool with nullable, bounded options. Arguments out of bounds go back to the model, and never
//! reach the handler. Set `TARGET` and `MODEL` for a real provider.

mod support;

use std::convert::Infallible;

use schemalect::client::{CancellationToken, Tools, tool};
use schemalect::mock::Step;
use serde_json::json;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Search {
    #[schemars(length(min = 1, max = 200))]
    query: String,
    /// How many results to give; three if null
    #[schemars(range(min = 1, max = 10))]
    limit: Option<u8>,
    /// The one site to search, if any
    site: Option<String>,
}

/// Stands in for a search engine.
async fn search(
    Search { query, limit, site }: Search,
    _: CancellationToken,
) -> Result<Vec<String>, Infallible> {
    let site = site.as_deref().unwrap_or("example.com");
    Ok((1..=limit.unwrap_or(3))
        .map(|rank| format!("https://{site}/{rank}: all about {query}"))
        .collect())
}

#[tokio::main]
async fn main() -> support::Result {
    let call = |limit| {
        Step::default().call(
            "web_search",
            json!({"query": "tides", "limit": limit, "site": null}),
        )
    };
    let (client, _mock) =
        support::connect([call(50), call(2), Step::text("I found two pages on tides.")]).await?;

    let tools = Tools::new([tool("web_search", "Searches the web", search)]).max_steps(5);
    let finished = client.run_tools(&tools, "Find two pages on tides.").await?;
    for step in &finished.steps {
        match &step.result {
            Ok(result) => println!("{} gave {result}", step.tool),
            Err(error) => println!("{} did not run. {error}", step.tool),
        }
    }
    println!("{}", finished.text);
    Ok(())
}
