//! Standard output and standard error.

use std::fmt::Display;
use std::io::{BufRead, BufWriter, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use schemalect::{Change, Repair, RepairKind};
use schemalect_project::escape::{inert, without_inline_commands};
use schemalect_project::file::{self, MAX_INPUT_BYTES};

use super::Outcome;

const BUFFER_BYTES: usize = 64 << 10;

static IS_OUTPUT_CLOSED: AtomicBool = AtomicBool::new(false);

/// Output whose reader may leave early, as `head` does. The command then runs on without printing,
/// so that its exit status still tells what it found.
struct Output<W> {
    stream: W,
}

impl<W: Write> Write for Output<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        unless_closed(self.stream.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        unless_closed(self.stream.flush(), ())
    }
}

/// The result of a write, or `pretended` if the reader has left.
fn unless_closed<T>(result: std::io::Result<T>, pretended: T) -> std::io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            IS_OUTPUT_CLOSED.store(true, Ordering::Relaxed);
            Ok(pretended)
        }
        result => result,
    }
}

fn stdout() -> impl Write {
    let stream = std::io::stdout().lock();
    BufWriter::with_capacity(BUFFER_BYTES, Output { stream })
}

/// Writes a line of the result.
pub fn print(text: impl Display) -> std::io::Result<()> {
    let mut out = stdout();
    writeln!(out, "{text}")?;
    out.flush()
}

/// Writes text with colours, which are left out unless it goes to a terminal.
pub fn print_styled(text: &str) -> std::io::Result<()> {
    let stream = anstream::stdout().lock();
    writeln!(Output { stream }, "{}", without_inline_commands(text))
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(print(serde_json::to_string_pretty(value)?)?)
}

/// Writes each value as compact JSON on a line of its own.
pub fn print_lines(values: impl IntoIterator<Item = impl serde::Serialize>) -> Result<()> {
    let mut out = stdout();
    for value in values {
        writeln!(out, "{}", serde_json::to_string(&value)?)?;
    }
    Ok(out.flush()?)
}

/// Prints one line for each line of a file that is not blank, and gives the worst outcome.
///
/// `answer` gets the line's number, the line, and an empty buffer for the line to print.
pub fn map_lines(
    path: &Path,
    mut answer: impl FnMut(usize, &str, &mut String) -> Outcome,
) -> Result<Outcome> {
    map_batches(path, |lines| {
        let answer_one = |(number, line): &(usize, String)| {
            let mut reply = String::new();
            (answer(*number, line, &mut reply), reply)
        };
        lines.iter().map(answer_one).collect()
    })
}

/// Like [`map_lines`], on all cores. The order of the lines is kept.
pub fn map_lines_in_parallel(
    path: &Path,
    answer: impl Fn(&str, &mut String) -> Outcome + Sync,
) -> Result<Outcome> {
    map_batches(path, |lines| {
        let answer_one = |(_, line): &(usize, String)| {
            let mut reply = String::with_capacity(line.len());
            (answer(line, &mut reply), reply)
        };
        // One schema may take a thousand times as long as the next, so each is a job of its own.
        lines.par_iter().with_max_len(1).map(answer_one).collect()
    })
}

fn map_batches(
    path: &Path,
    mut answer: impl FnMut(&[(usize, String)]) -> Vec<(Outcome, String)>,
) -> Result<Outcome> {
    const BATCH_BYTES: usize = 4 << 20;
    const BATCH_LINES: usize = 1_000;
    let mut input = file::open(path)?;
    let mut out = stdout();
    let mut worst = Outcome::Success;
    let (mut batch, mut batch_bytes) = (Vec::new(), 0);
    for number in 1.. {
        let place = || format!("{}:{number}", file::name_of(path));
        let mut line = String::new();
        let read = read_line(&mut input, &mut line);
        let is_at_end = read.is_err() || line.is_empty();
        if !is_at_end && file::is_stdin(path) && IS_OUTPUT_CLOSED.load(Ordering::Relaxed) {
            // A pipe may never end, so stop here. Lines that nobody read must not count as passed.
            ensure!(
                worst != Outcome::Success,
                "{}: the output was closed before this line was read",
                place()
            );
            break;
        }
        if !is_at_end && !line.trim_start().is_empty() {
            batch_bytes += line.len();
            // With its line break, a cut value would be reported as ending in a second line.
            line.truncate(line.trim_end_matches(['\r', '\n']).len());
            batch.push((number, line));
        }
        let is_full = batch_bytes >= BATCH_BYTES || batch.len() >= BATCH_LINES;
        // With nothing more to read, a program at the other end of a pipe may be waiting for the answers.
        if is_at_end || is_full || input.buffer().is_empty() {
            for (outcome, reply) in answer(&batch) {
                worst = worst.worse(outcome);
                writeln!(out, "{reply}")?;
            }
            out.flush()?;
            (batch, batch_bytes) = (Vec::new(), 0);
        }
        read.with_context(place)?;
        if is_at_end {
            break;
        }
    }
    Ok(worst)
}

/// Reads the next line into an empty `line`, which stays so at the end of the input.
fn read_line(input: &mut impl BufRead, line: &mut String) -> Result<()> {
    let length = input.take(MAX_INPUT_BYTES + 1).read_line(line)?;
    ensure!(
        length as u64 <= MAX_INPUT_BYTES,
        "the line is past the limit of {MAX_INPUT_BYTES} bytes"
    );
    Ok(())
}

/// Writes a line to standard error. Nothing can be done if that fails.
pub fn note(text: impl Display) {
    _ = writeln!(std::io::stderr(), "{}", inert(&text.to_string()));
}

/// An error's message, followed by those of its sources.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let messages: Vec<String> = anyhow::Chain::new(error).map(ToString::to_string).collect();
    messages.join(": ")
}

pub fn describe_all(failures: &[schemalect_project::Error]) -> Vec<String> {
    failures.iter().map(|failure| describe(failure)).collect()
}

/// Notes an error, and gives the outcome that goes with it.
pub(super) fn fail(error: &(dyn std::error::Error + 'static)) -> Outcome {
    note(format_args!("error: {}", describe(error)));
    Outcome::BadInput
}

/// Notes each error. Without any, the outcome is success.
pub(super) fn note_failures(failures: &[schemalect_project::Error]) -> Outcome {
    let mut outcome = Outcome::Success;
    for failure in failures {
        outcome = fail(failure);
    }
    outcome
}

pub fn note_passed_over(paths: &[std::path::PathBuf]) {
    for path in paths {
        note(format_args!(
            "note: {} holds no schema, and is passed over",
            path.display()
        ));
    }
}

/// Notes what was repaired in a reply and what went unchecked. Each line starts with `prefix`.
pub fn note_reading(prefix: &str, repairs: &[Repair], unchecked: &[Change]) {
    for repair in repairs {
        let Repair {
            path,
            kind,
            from,
            to,
            ..
        } = repair;
        let what = if path.is_empty() {
            format!("{}: {from}", kind.summary())
        } else if *kind == RepairKind::NullAsAbsent {
            format!("{path}: {from} is left out")
        } else {
            format!("{path}: {from} became {to}")
        };
        note(format_args!("{prefix}repaired: {what} [{kind}]"));
    }
    for change in unchecked {
        note(format_args!(
            "{prefix}unchecked: #{}: {} [{}]",
            change.location, change.message, change.rule
        ));
    }
}

/// `1 tool`, or `2 tools`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A fact's evidence with its date, as in "the guide (2026-08)" or "the guide (undated)".
pub fn dated(evidence: &str, date: &str) -> String {
    let date = if date.is_empty() { "undated" } else { date };
    format!("{evidence} ({date})")
}
