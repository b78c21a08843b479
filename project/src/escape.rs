//! Text from users' files, made safe to show in a report.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

/// All but the characters that mean nothing in a URL.
pub(crate) const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Makes control characters other than the newline visible, and hides commands to CI systems.
///
/// ```
/// use schemalect_project::escape::inert;
///
/// assert_eq!(inert("\u{1b}[31mred"), r"\u{1b}[31mred");
/// assert_eq!(inert("::error::a command to GitHub"), r"\::error::a command to GitHub");
/// ```
pub fn inert(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            escaped.push('\\');
        }
        for letter in line.chars() {
            if letter.is_control() && letter != '\n' {
                escaped.extend(letter.escape_default());
            } else {
                escaped.push(letter);
            }
        }
    }
    without_inline_commands(&escaped)
}

/// As [`inert`], with each newline written as `\n`.
pub fn one_line(text: &str) -> String {
    inert(text).replace('\n', "\\n")
}

/// Breaks up `##[` and `##vso[`, which CI systems take for a command anywhere in a line.
pub fn without_inline_commands(text: &str) -> String {
    text.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}
