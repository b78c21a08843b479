//! An MCP message as it is read: one line of JSON.

use std::ops::Range;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::RelayError;

/// JSON-RPC's error code.
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// The next line with its newline, or `None` at the end.
pub(crate) async fn read_line(
    pipe: impl AsyncBufRead + Unpin,
) -> Result<Option<Vec<u8>>, RelayError> {
    let mut line = Vec::new();
    let mut limited = pipe.take(MAX_MESSAGE_BYTES);
    match limited.read_until(b'\n', &mut line).await? as u64 {
        0 => Ok(None),
        MAX_MESSAGE_BYTES.. => Err(RelayError::MessageTooLong {
            limit: MAX_MESSAGE_BYTES,
        }),
        _ => Ok(Some(line)),
    }
}

/// JSON text with U+FFFD for each lone surrogate, such as `\ud83d`. A JavaScript server writes one
/// where it cuts a description inside an emoji, and that should not cost the whole list.
pub(crate) fn without_lone_surrogates(line: &[u8]) -> String {
    const HIGH: Range<u16> = 0xd800..0xdc00;
    const LOW: Range<u16> = 0xdc00..0xe000;
    const ESCAPE_LENGTH: usize = r"\u0000".len();

    let text = String::from_utf8_lossy(line);
    let mut mended = String::new();
    let mut rest = &*text;
    while let Some(backslash) = rest.find('\\') {
        mended += &rest[..backslash];
        rest = &rest[backslash..];
        let next_unit = rest.get(ESCAPE_LENGTH..).and_then(escaped_unit);
        let sound_length = match (escaped_unit(rest), next_unit) {
            (Some(unit), Some(next)) if HIGH.contains(&unit) && LOW.contains(&next) => {
                2 * ESCAPE_LENGTH
            }
            (Some(unit), _) if HIGH.contains(&unit) || LOW.contains(&unit) => {
                mended.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[ESCAPE_LENGTH..];
                continue;
            }
            (Some(_), _) => ESCAPE_LENGTH,
            // A short escape, such as `\n` or `\\`.
            (None, _) => rest.ceil_char_boundary(2),
        };
        mended += &rest[..sound_length];
        rest = &rest[sound_length..];
    }
    mended + rest
}

/// The UTF-16 unit of the `\uXXXX` that the text starts with.
fn escaped_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix(r"\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok()
}
