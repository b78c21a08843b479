//! A reply that breaks a business rule goes back to the model, and one with a slip is repaired.
//! Set `TARGET` and `MODEL` for a real provider.

mod support;

use schemalect::FieldError;
use schemalect::client::Output;
use schemalect::mock::Step;

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Lead {
    company: String,
    seats: u32,
    plan: Plan,
}

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Plan {
    Team,
    Enterprise,
}

fn plan_fits(lead: &Lead) -> Vec<FieldError> {
    if lead.plan == Plan::Team && lead.seats > 100 {
        let message = "more than 100 seats need the enterprise plan";
        return vec![FieldError::new("/plan", message)];
    }
    Vec::new()
}

#[tokio::main]
async fn main() -> support::Result {
    let reply = |plan| {
        Step::text(format!(
            r#"{{"company": "Acme", "seats": 250, "plan": "{plan}"}}"#
        ))
    };
    let (client, _mock) = support::connect([reply("team"), reply("Enterprise")]).await?;

    let output = Output::<Lead>::of()
        .description("A sales lead")
        .rule(plan_fits);
    let generated = client
        .generate_object(
            &output,
            "We are Acme, and want the team plan for 250 people.",
        )
        .await?;
    for attempt in &generated.trace {
        println!("The model wrote {}", attempt.raw);
        for error in &attempt.errors {
            println!("  sent back: {error}");
        }
        for repair in &attempt.repairs {
            println!("  repaired: {}", repair.path);
        }
    }
    let Lead {
        company,
        seats,
        plan,
    } = generated.value;
    println!("{company}: {seats} seats on {plan:?}");
    Ok(())
}
