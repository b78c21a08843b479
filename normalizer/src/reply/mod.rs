//! Reading a model's reply: finding its JSON, and repairing or explaining an invalid value.

mod answer;
mod choose;
mod explain;
mod extract;
mod inspect;
mod markers;
mod messages;
mod repairer;
mod result;
mod scan;
mod surroundings;

pub(crate) use answer::Expected;
pub(crate) use choose::NotExtracted;
pub(crate) use explain::{Explainer, MAX_ERRORS, exhaustive_cost};
pub(crate) use extract::{Extracted, extract};
pub(crate) use inspect::Inspector;
pub(crate) use repairer::repair;
pub use result::{DecodeError, Decoded, Layer, MAX_REPLY_BYTES};
pub(crate) use scan::{Landmark, Scanner, Setting, Text};
