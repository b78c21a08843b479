//! Extracts an event from a sentence, as a Rust type. Set `TARGET` and `MODEL` for a real provider.

mod support;

use schemalect::client::Output;
use schemalect::mock::Step;
use serde_json::json;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Event {
    title: String,
    #[schemars(extend("format" = "date"))]
    date: String,
    /// Where it is held, if the text says
    place: Option<String>,
    attendees: Vec<String>,
}

#[tokio::main]
async fn main() -> support::Result {
    let answer = json!({"title": "Design review", "date": "2027-03-05", "place": null, "attendees": ["Lin", "Omar"]});
    let (client, _mock) = support::connect([Step::value(answer)]).await?;

    let prompt = "Extract the event: Lin and Omar hold a design review on 5 March 2027.";
    let generated = client
        .generate_object(&Output::<Event>::of(), prompt)
        .await?;
    let Event {
        title,
        date,
        place,
        attendees,
    } = generated.value;
    println!("{title} on {date}, with {}", attendees.join(" and "));
    println!("Place: {}", place.as_deref().unwrap_or("not given"));
    println!(
        "Tokens: {} in, {} out",
        generated.usage.input, generated.usage.output
    );
    Ok(())
}
