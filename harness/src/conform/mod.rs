//! Conformance: whether a real endpoint keeps the promises of its wire and its profile.
//!
//! A [`Suite`] sends [`Case`]s once each, with no retry and no repair. [`inspect`] runs the named
//! [`Check`]s on each exchange, and on recordings too. A [`Run`] is the report. [`probe`] measures
//! what the endpoint enforces.
//!
//! ```
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use schemalect_harness::conform::{Case, Settings, Suite, Verdict};
//! use schemalect_harness::mock::Mock;
//! use schemalect_providers::Profile;
//! use schemalect_providers::client::Client;
//!
//! let profile = Profile::built_in("openai")?;
//! let server = Mock::new(profile.clone()).start().await?;
//! let client = Client::new(profile, "any").base_url(server.url()).api_key("any");
//! let suite = Suite::new(client, Settings::default())?;
//! let run = suite.run(&Case::of_the_wire(), || {}).await?;
//! assert_eq!(run.verdict(), Verdict::Passed);
//! # Ok(()) }
//! ```

mod baseline;
mod cases;
mod check;
mod inspect;
pub mod probe;
mod run;
mod suite;
mod trial;

pub use baseline::{Baseline, BaselineError};
pub use cases::Case;
pub use check::{Blame, Check, Finding};
pub use inspect::{Inspection, inspect};
pub use run::{CaseResult, Cause, Run, Status, Verdict};
pub use suite::{Settings, Suite};
pub use trial::Exchange;
