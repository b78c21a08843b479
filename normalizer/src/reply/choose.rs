//! Choosing the answer among the JSON values of a text.

use super::answer::Expected;
use super::result::Layer;
use super::scan::Setting;
use super::surroundings::is_citation;
use crate::json::{Json, OffsetError};
use crate::lenient::Parsed;

/// Something in the text that is JSON, or looks like it.
pub(super) struct Candidate<'a> {
    pub setting: Setting,
    pub standing: Standing,
    pub reading: Result<Parsed<'a>, OffsetError>,
}

/// What a candidate counts for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// It could be the answer.
    Answer,
    /// It could be the answer, or a citation such as `[1, 2]`. It is not taken, and not overruled.
    Doubtful,
    /// It stands in a block of code. It is not taken, but an earlier answer in prose has to agree
    /// with it.
    InCode,
    /// It is about something else. If there is nothing better, it serves to say what is wrong.
    Aside,
}

/// Why a text gave no answer.
pub(crate) struct NotExtracted {
    pub layer: Layer,
    pub message: String,
}

impl NotExtracted {
    pub(super) fn malformed(error: OffsetError, text: &str) -> Self {
        NotExtracted {
            layer: Layer::Parse,
            message: error.in_text(text).to_string(),
        }
    }

    fn no_answer(message: &str) -> Self {
        NotExtracted {
            layer: Layer::Extract,
            message: message.to_owned(),
        }
    }
}

/// The one value that all the likely candidates agree on.
pub(super) fn choose<'a>(
    candidates: Vec<Candidate<'a>>,
    expected: &Expected,
    text: &str,
) -> Result<Parsed<'a>, NotExtracted> {
    let (mut rivals, asides): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .partition(|candidate| candidate.standing != Standing::Aside);
    drop_examples(&mut rivals);
    let has_fenced = rivals.iter().any(|rival| rival.setting == Setting::Fenced);
    let is_all_prose = rivals.iter().all(|rival| rival.setting == Setting::Prose);

    let mut answers = Vec::new();
    let mut in_code = Vec::new();
    let mut has_doubtful = false;
    for rival in rivals {
        let parsed = rival
            .reading
            .map_err(|error| NotExtracted::malformed(error, text))?;
        match rival.standing {
            Standing::Answer => answers.push(parsed),
            Standing::InCode if is_all_prose && !answers.is_empty() => in_code.push(parsed),
            Standing::Doubtful if !has_fenced => has_doubtful = true,
            _ => {}
        }
    }
    let Some(answer) = answers.pop() else {
        if has_doubtful {
            return Err(NotExtracted::no_answer(
                "a list of numbers within a sentence may be a citation, and is not taken",
            ));
        }
        return only_aside(asides, expected, text);
    };
    let mut others = answers.iter().chain(&in_code);
    if others.any(|other| other.value != answer.value)
        || (has_doubtful && is_citation(answer.value))
    {
        return Err(NotExtracted::no_answer(
            "the reply holds several different JSON values",
        ));
    }
    Ok(answer)
}

/// Drops what prose shows before the first fenced block: those are examples. A sound value that
/// opens the reply stays, and so does what follows the block, which may be a correction.
fn drop_examples(rivals: &mut Vec<Candidate>) {
    let is_fenced = |rival: &Candidate| rival.setting == Setting::Fenced;
    let Some(first_fenced) = rivals.iter().position(is_fenced) else {
        return;
    };
    let first = &rivals[0];
    let opens_reply = first.setting == Setting::Opening
        && first.standing == Standing::Answer
        && first.reading.is_ok();
    let first_example = if opens_reply { 1 } else { 0 };
    rivals.drain(first_example..first_fenced);
}

/// With no likely answer, the only JSON of a reply is taken, to be unwrapped or refused later.
fn only_aside<'a>(
    mut asides: Vec<Candidate<'a>>,
    expected: &Expected,
    text: &str,
) -> Result<Parsed<'a>, NotExtracted> {
    let Some(last) = asides.pop() else {
        return Err(NotExtracted::no_answer("the reply holds no JSON"));
    };
    let is_in_prose = last.setting == Setting::Prose;
    let is_offered = |value| {
        let has_members = matches!(value, Json::Object([_, ..]));
        asides.is_empty() && (has_members || (!is_in_prose && !is_citation(value)))
    };
    match last.reading {
        Ok(parsed) if is_offered(parsed.value) && !expected.could_be(parsed.value) => Ok(parsed),
        Err(error) if !is_in_prose => Err(NotExtracted::malformed(error, text)),
        _ => Err(NotExtracted::no_answer(
            "the reply holds no JSON of the kind that was asked for",
        )),
    }
}
