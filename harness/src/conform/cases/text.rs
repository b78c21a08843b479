//! The cases with free text.

use schemalect_providers::wire::{Ending, Request};

use super::{dictating, saying};
use crate::conform::trial::{Stop, Trial};
use crate::conform::{Blame, Check, Finding};

/// It has what servers lose between pieces: spaces, a line break, escapes, and characters of two to
/// four bytes.
const FIXED_TEXT: &str = "Grüße,  \"café\" & C:\\new\n東京 <b> Привет 🙂 end";
/// How often the two ways of asking have to differ in the same way, before chance is ruled out.
const ROUNDS: usize = 4;
pub(super) const FIXED_TEXT_CALLS: usize = 2 * ROUNDS;
/// The least that every wire takes.
const SMALL_LIMIT: u32 = 16;

/// A model may miscopy the text. A server is at fault if one way of asking always gives it exactly,
/// and the other always gives the same wrong text.
pub(super) async fn fixed_text(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let first = whole_and_streamed(trial).await?;
    let blame = match first.each_ref().map(|text| text == FIXED_TEXT) {
        [true, true] => return Ok(()),
        [false, false] if first[0] == first[1] => Blame::Model,
        [false, false] => Blame::Undecided,
        [true, false] | [false, true] => blame_for_difference(trial, &first).await?,
    };
    let [whole, streamed] = first;
    let got = format!("{streamed:?} streamed, and {whole:?} whole");
    trial.add(Finding::new(Check::FixedText, format!("{FIXED_TEXT:?}"), got).blaming(blame));
    Ok(())
}

async fn blame_for_difference(trial: &mut Trial<'_>, first: &[String; 2]) -> Result<Blame, Stop> {
    for _ in 1..ROUNDS {
        if whole_and_streamed(trial).await? != *first {
            return Ok(Blame::Undecided);
        }
    }
    Ok(Blame::Endpoint)
}

async fn whole_and_streamed(trial: &mut Trial<'_>) -> Result<[String; 2], Stop> {
    let request = Request {
        system: Some("You copy texts faithfully.".to_owned()),
        ..saying(&dictating(FIXED_TEXT))
    };
    let mut texts = [String::new(), String::new()];
    for (text, is_streamed) in texts.iter_mut().zip([false, true]) {
        trial.is_streamed = is_streamed;
        let written = trial.answer(&request).await?.text;
        // Models copy the tags too.
        let untagged = written.replace("<repeat>", "").replace("</repeat>", "");
        untagged.trim().clone_into(text);
    }
    Ok(texts)
}

pub(super) async fn token_limit(trial: &mut Trial<'_>) -> Result<(), Stop> {
    let numbers: Vec<String> = (1..=60).map(|number| number.to_string()).collect();
    let request = Request {
        max_tokens: Some(SMALL_LIMIT),
        ..saying(&dictating(&numbers.join(", ")))
    };
    if trial.suite.token_limit_of(&trial.outgoing(&request)) != Some(SMALL_LIMIT.into()) {
        return Err(Stop::NotOffered);
    }
    let reply = trial.reply(&request, Check::Status).await?;
    if trial.has_failed(&[Check::TokenLimit]) {
        return Ok(());
    }
    let got = format!("{:?} after {:?}", reply.reason, reply.text);
    // No token holds more than two numbers, whatever the usage says.
    if reply.text.split(',').count() > 2 * SMALL_LIMIT as usize {
        trial.add(Finding::new(
            Check::TokenLimit,
            format!("at most {SMALL_LIMIT} tokens"),
            got,
        ));
    } else if reply.ending != Some(Ending::Truncated) {
        trial.add(Finding::new(Check::Answered, "a text that is cut", got).blaming(Blame::Model));
    }
    Ok(())
}
