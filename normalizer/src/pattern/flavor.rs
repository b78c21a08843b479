//! Patterns written for Python, or for JavaScript without the `u` flag, in the standard's syntax.

/// The letters whose escapes stay as written: those of the standard, and those of other engines.
/// JavaScript would read Perl's `\h` as `h`, and so refuse what the pattern's author allows.
const KEPT_ESCAPES: &str = "dDwWsSbBnrtfvckpPuUxzehHRXGKQEN";
/// The characters that need their backslash.
const SYNTAX: &str = r"\^$.*+?()[]{}|/";
/// The characters that UTF-16 spells with a surrogate pair.
const ASTRAL: &str = "\u{10000}-\u{10FFFF}";

/// Where an escape stands.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    InClass,
    OutsideClass,
}

/// Respells what only those two engines take. The result may still be invalid.
pub(super) fn respell(pattern: &str) -> String {
    let mut rest = pattern;
    let mut out = String::with_capacity(pattern.len());
    while !rest.is_empty() {
        if let Some(spelling) = whole_construct(&mut rest) {
            out.push_str(spelling);
        } else if let Some(name) = take_group(&mut rest, "(?P=") {
            out.extend([r"\k<", name, ">"]);
        } else if take_group(&mut rest, "(?#").is_some() {
            // A comment is left out.
        } else if let Some(counts) = quantifier(&mut rest) {
            let missing_minimum = if counts.starts_with(',') { "0" } else { "" };
            out.extend(["{", missing_minimum, counts, "}"]);
        } else {
            match take_char(&mut rest) {
                '[' => class(&mut rest, &mut out),
                '\\' => escape(&mut rest, Context::OutsideClass, &mut out),
                brace @ ('{' | '}' | ']') => out.extend(['\\', brace]),
                other => out.push(other),
            }
        }
    }
    out
}

/// Takes a group that starts with `opener`, and gives what is between that and `)`.
fn take_group<'p>(rest: &mut &'p str, opener: &str) -> Option<&'p str> {
    let (inside, after) = rest.strip_prefix(opener)?.split_once(')')?;
    *rest = after;
    Some(inside)
}

pub(super) fn take_char(rest: &mut &str) -> char {
    let mut letters = rest.chars();
    let first = letters.next().expect("the caller has seen a character");
    *rest = letters.as_str();
    first
}

/// Takes a construct that has a fixed spelling in the standard, and gives that spelling.
fn whole_construct(rest: &mut &str) -> Option<&'static str> {
    const CONSTRUCTS: [(&str, &str); 7] = [
        (r"\A", "^"),
        (r"\Z", "$"),
        ("(?P<", "(?<"),
        ("[^]", r"[\s\S]"),
        ("[]", r"[^\s\S]"),
        (r"[\uD800-\uDBFF][\uDC00-\uDFFF]", "[\u{10000}-\u{10FFFF}]"),
        (r"[\ud800-\udbff][\udc00-\udfff]", "[\u{10000}-\u{10FFFF}]"),
    ];
    let (written, spelling) = CONSTRUCTS
        .into_iter()
        .find(|(written, _)| rest.starts_with(written))?;
    // To Python, `[]a]` and `[^]a]` are classes that hold `]`.
    let after = &rest[written.len()..];
    let is_open_class = ["[]", "[^]"].contains(&written)
        && after
            .find(['[', ']'])
            .is_some_and(|at| after[at..].starts_with(']'));
    if is_open_class {
        return None;
    }
    *rest = after;
    Some(spelling)
}

/// Takes `{n}`, `{n,}`, `{n,m}` or Python's `{,m}`, and gives what is between the braces.
fn quantifier<'p>(rest: &mut &'p str) -> Option<&'p str> {
    let inside = rest.strip_prefix('{')?;
    let end = inside.find(|letter: char| !letter.is_ascii_digit() && letter != ',')?;
    let counts = &inside[..end];
    let after = inside[end..].strip_prefix('}')?;
    if counts.matches(',').count() > 1 || counts.trim_matches(',').is_empty() {
        return None;
    }
    *rest = after;
    Some(counts)
}

/// Respells what follows `[`, up to its `]`.
fn class(rest: &mut &str, out: &mut String) {
    out.push('[');
    if rest.starts_with('^') {
        out.push(take_char(rest));
    }
    let is_shorthand = |text: &str| {
        text.strip_prefix('\\')
            .is_some_and(|name| name.starts_with(['d', 'D', 'w', 'W', 's', 'S']))
    };
    let mut is_first = true;
    let mut follows_shorthand = false;
    while !rest.is_empty() {
        let starts_shorthand = is_shorthand(rest);
        if is_surrogate_range(rest) {
            out.push_str(ASTRAL);
            *rest = &rest[r"\uD800-\uDFFF".len()..];
        } else {
            match take_char(rest) {
                ']' if !is_first => return out.push(']'),
                '\\' => escape(rest, Context::InClass, out),
                // `[\w-.]` has no range in it.
                '-' if follows_shorthand || is_shorthand(rest) => out.push_str(r"\-"),
                bracket @ ('[' | ']') => out.extend(['\\', bracket]),
                other => out.push(other),
            }
        }
        is_first = false;
        follows_shorthand = starts_shorthand;
    }
}

/// The code unit of a `uXXXX` at the start of a text.
fn code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix('u')?.get(..4)?, 16).ok()
}

/// Whether a text starts with a range such as `\uD800-\uDFFF`.
fn is_surrogate_range(text: &str) -> bool {
    let is_surrogate = |text: Option<&str>| {
        text.and_then(code_unit)
            .is_some_and(|unit| (0xD800..=0xDFFF).contains(&unit))
    };
    is_surrogate(text.strip_prefix('\\'))
        && is_surrogate(text.get(6..).and_then(|end| end.strip_prefix("-\\")))
}

/// Respells what follows a backslash.
fn escape(rest: &mut &str, context: Context, out: &mut String) {
    if let Some(high) = code_unit(rest)
        && let Some(low) = rest
            .get(5..)
            .and_then(|next| code_unit(next.strip_prefix('\\')?))
        && let Some(Ok(letter @ '\u{10000}'..)) = char::decode_utf16([high, low]).next()
    {
        *rest = &rest[r"uD83D\uDE00".len()..];
        return out.push(letter);
    }
    let digits = rest
        .bytes()
        .take(3)
        .take_while(|byte| (b'0'..=b'7').contains(byte))
        .count();
    let is_octal = context == Context::InClass || rest.starts_with('0') || digits == 3;
    if is_octal && let Ok(code) = u8::from_str_radix(&rest[..digits], 8) {
        *rest = &rest[digits..];
        return out.push_str(&format!(r"\x{code:02X}"));
    }
    if rest.starts_with(['p', 'P', 'u', 'x']) && rest[1..].starts_with('{') {
        let (braced, after) = rest.split_at(rest.find('}').map_or(rest.len(), |end| end + 1));
        *rest = after;
        return out.extend(["\\", braced]);
    }
    if rest.is_empty() {
        return out.push('\\');
    }
    match take_char(rest) {
        'a' => out.push_str(r"\x07"),
        '-' if context == Context::InClass => out.push_str(r"\-"),
        kept if KEPT_ESCAPES.contains(kept) || SYNTAX.contains(kept) || kept.is_ascii_digit() => {
            out.extend(['\\', kept])
        }
        itself => out.push(itself),
    }
}
