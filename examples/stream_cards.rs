//! Prints each card of a list as soon as it is written. Set `TARGET` and `MODEL` for a real
//! provider.

mod support;

use schemalect::client::Output;
use schemalect::mock::Step;
use serde_json::json;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Card {
    #[schemars(length(max = 80))]
    question: String,
    answer: String,
}

#[tokio::main]
async fn main() -> support::Result {
    // A scripted value is in wire shape, and OpenAI takes a list only inside an object.
    let cards = json!({"value": [
        {"question": "Which planet is the largest?", "answer": "Jupiter"},
        {"question": "Which planet is nearest the Sun?", "answer": "Mercury"},
        {"question": "Which planet is the hottest?", "answer": "Venus"},
    ]});
    let (client, _mock) = support::connect([Step::value(cards)]).await?;

    let mut cards = client
        .stream_array(
            &Output::<Card>::of(),
            "Write three flash cards on the planets.",
        )
        .await?;
    while let Some(Card { question, answer }) = cards.next().await? {
        println!("{question} {answer}");
    }
    Ok(())
}
