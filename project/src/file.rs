//! Standard input, output and error.

use std::fmt::Display;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytes;
use schemalect::{Change, Repair, RepairKind};

use super::Outcome;

/// The largest file or line that is read.
const MAX_INPUT_BYTES: u64 = schemalect::MAX_REPLY_BYTES as u64;

static IS_OUTPUT_CLOSED: AtomicBool = AtomicBool::new(false);

/// Output whose reader may leave early, as `head` does. The command then goes on unheard, so that its
/// exit status still tells what it found.
struct Output<W>(W);

impl<W> Output<W> {
    fn unless_closed<T>(result: std::io::Result<T>, otherwise: T) -> std::io::Result<T> {
        match result {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => {
                IS_OUTPUT_CLOSED.store(true, Ordering::Relaxed);
                Ok(otherwise)
            }
            result => result,
        }
    }
}

impl<W: Write> Write for Output<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        Self::unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Self::unless_closed(self.0.flush(), ())
    }
}

fn stdout() -> impl Write {
    BufWriter::with_capacity(64 << 10, Output(std::io::stdout().lock()))
}

pub fn name_of(path: &Path) -> String {
    if path == "-" {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

/// Opens a file, or standard input for `-`, as UTF-8. A byte-order mark names another encoding.
pub fn open(path: &Path) -> Result<BufReader<impl Read + use<>>> {
    let file = || std::fs::File::open(path).with_context(|| name_of(path));
    let bytes: Box<dyn Read + Send> = match path == "-" {
        true => Box::new(std::io::stdin()),
        false if path.extension().is_some_and(|own| own == "gz") => {
            Box::new(flate2::read::MultiGzDecoder::new(file()?))
        }
        false => Box::new(file()?),
    };
    let text: DecodeReaderBytes<_, _> = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok(BufReader::with_capacity(64 << 10, text))
}

pub fn read(path: &Path) -> Result<String> {
    let mut text = String::new();
    open(path)?
        .take(MAX_INPUT_BYTES + 1)
        .read_to_string(&mut text)
        .with_context(|| name_of(path))?;
    ensure!(
        text.len() as u64 <= MAX_INPUT_BYTES,
        "{}: the input is past the limit of {MAX_INPUT_BYTES} bytes",
        name_of(path)
    );
    Ok(text)
}

/// Answers each line that is not blank with one line, which `answer` appends to its buffer.
pub fn map_lines(
    path: &Path,
    mut answer: impl FnMut(usize, &str, &mut String) -> Outcome,
) -> Result<Outcome> {
    let (mut input, mut out) = (open(path)?, stdout());
    let (mut line, mut reply, mut worst) = (String::new(), String::new(), Outcome::Success);
    for number in 1.. {
        // A program at the other end of a pipe may be waiting for the last answer.
        if input.buffer().is_empty() {
            out.flush()?;
        }
        line.clear();
        reply.clear();
        let place = || format!("{}:{number}", name_of(path));
        let length = input
            .by_ref()
            .take(MAX_INPUT_BYTES + 1)
            .read_line(&mut line)
            .with_context(place)?;
        ensure!(
            length as u64 <= MAX_INPUT_BYTES,
            "{}: the line is past the limit of {MAX_INPUT_BYTES} bytes",
            place()
        );
        if length == 0 {
            break;
        } else if path == "-" && IS_OUTPUT_CLOSED.load(Ordering::Relaxed) {
            // A pipe may never end, and what is left of it has not passed.
            ensure!(
                worst != Outcome::Success,
                "{}: the output was closed before this line was read",
                place()
            );
            break;
        } else if !line.trim_start().is_empty() {
            worst = worst.max(answer(number, &line, &mut reply));
            reply.push('\n');
            out.write_all(reply.as_bytes())?;
        }
    }
    out.flush()?;
    Ok(worst)
}

/// Writes a line of the result.
pub fn print(text: impl Display) -> std::io::Result<()> {
    let mut out = stdout();
    writeln!(out, "{text}").and_then(|()| out.flush())
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(print(serde_json::to_string_pretty(value)?)?)
}

/// Writes a line to standard error. Nothing can be done if that fails.
pub fn note(text: impl Display) {
    _ = writeln!(std::io::stderr(), "{}", inert(&text.to_string()));
}

/// Users' text with its control characters made visible, so that it cannot steer a terminal. A CI
/// system takes a line that starts with `::`, and `##[` anywhere, for a command; those get a backslash.
pub fn inert(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            out.push('\\');
        }
        for letter in line.chars() {
            if letter.is_control() && letter != '\n' {
                out.extend(letter.escape_default());
            } else {
                out.push(letter);
            }
        }
    }
    defused(&out)
}

fn defused(text: &str) -> String {
    text.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

/// Writes text with colours, which are left out unless it goes to a terminal.
pub fn print_styled(text: &str) -> std::io::Result<()> {
    writeln!(Output(anstream::stdout().lock()), "{}", defused(text))
}

pub(super) fn fail(error: &anyhow::Error) -> Outcome {
    note(format_args!("error: {error:#}"));
    Outcome::BadInput
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes a file whole or not at all, and makes its folder. A link stays, and its target is written.
pub fn replace_file(path: &Path, text: &str) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let target = if path.is_symlink() {
            path.canonicalize()?
        } else {
            path.to_owned()
        };
        let mut file = atomic_write_file::AtomicWriteFile::open(target)?;
        file.write_all(text.as_bytes())?;
        file.commit()
    };
    write().with_context(|| format!("{} cannot be written", path.display()))
}

/// Writes each value as compact JSON on a line of its own.
pub fn print_lines(values: impl IntoIterator<Item = impl serde::Serialize>) -> Result<()> {
    let mut out = stdout();
    for value in values {
        writeln!(out, "{}", serde_json::to_string(&value)?)?;
    }
    Ok(out.flush()?)
}

/// Notes what was repaired in a reply and what went unchecked, each on a line that starts with `prefix`.
pub fn note_reading(prefix: &str, repairs: &[Repair], unchecked: &[Change]) {
    for Repair {
        path,
        kind,
        from,
        to,
        ..
    } in repairs
    {
        match path.as_str() {
            "" => note(format_args!(
                "{prefix}repaired: {}: {from} [{kind}]",
                kind.summary()
            )),
            _ if *kind == RepairKind::NullAsAbsent => note(format_args!(
                "{prefix}repaired: {path}: {from} is left out [{kind}]"
            )),
            _ => note(format_args!(
                "{prefix}repaired: {path}: {from} became {to} [{kind}]"
            )),
        }
    }
    for Change {
        location,
        rule,
        message,
        ..
    } in unchecked
    {
        note(format_args!(
            "{prefix}unchecked: #{location}: {message} [{rule}]"
        ));
    }
}
