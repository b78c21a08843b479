//! The cases with free text.

use schemalect_providers::wire::{Ending, Request};

use super::{dictating, saying};
use crate::conform::trial::{Stop, Trial};
use crate::conform::{Blame, Check, Finding};

/// It has what servers lose between pieces: spaces, a line break, escapes, and characters of two to
/// four bytes.
const FIXED_TEXT: &str = "Grüße,  \"café\" & C:\\new\n東京 <b> Привет 🙂 end";
/// One whole and one streamed, and both again if they differ.
pub(super) const FIXED_TEXT_CALLS: usize = 4;
/// The least that every wire takes.
const SMALL_LIMIT: u32 = 16;

/// A model may miscopy the text. A server is at fault if one way of asking gives it exactly, twice,
/// and the other gives the same wrong text twice.
pub(super) async fn fixed_text(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let first = whole_and_streamed(trial).await?;
    let is_exact = |text: &String| text.contains(FIXED_TEXT);
    let blame = match first.each_ref().map(is_exact) {
        [true, true] => return Ok(()),
        [false, false] if first[0] == first[1] => Blame::Model,
        [false, false] => Blame::Undecided,
        _ if whole_and_streamed(trial).await? == first => Blame::Endpoint,
        _ => Blame::Undecided,
    };
    let [whole, streamed] = first;
    let got = format!("{streamed:?} streamed, and {whole:?} whole");
    trial.add(Finding::new(Check::FixedText, format!("{FIXED_TEXT:?}"), got).blaming(blame));
    Ok(())
}

async fn whole_and_streamed(trial: &mut Trial<'_>) -> Result<[String; 2], Stop> {
    let request = saying(&dictating(FIXED_TEXT));
    trial.is_streamed = false;
    let whole = trial.answer(&request).await?.text;
    trial.is_streamed = true;
    Ok([whole, trial.answer(&request).await?.text])
}

pub(super) async fn token_limit(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let numbers: Vec<String> = (1..=60).map(|number| number.to_string()).collect();
    let request = Request {
        max_tokens: Some(SMALL_LIMIT),
        ..saying(&dictating(&numbers.join(", ")))
    };
    let reply = trial.reply(&request, Check::Status).await?;
    if reply.ending == Some(Ending::Truncated) || trial.has_failed(&[Check::TokenLimit]) {
        return Ok(());
    }
    // Each number is a token or more, whatever the usage says.
    let finding = Finding::new(
        Check::TokenLimit,
        "the finish reason for a cut",
        format!("{:?} after {:?}", reply.reason, reply.text),
    );
    trial.add(if reply.text.split(',').count() > SMALL_LIMIT as usize {
        finding
    } else {
        Finding {
            check: Check::Answered,
            ..finding.blaming(Blame::Model)
        }
    });
    Ok(())
}
