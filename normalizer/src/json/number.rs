//! Numbers by their exact decimal value, whatever their size or spelling.

use std::cmp::Ordering;

use num_bigint::BigInt;
use serde_json::Number;

/// A double holds any number of this many digits.
const EXACT_DIGITS: usize = f64::DIGITS as usize;
/// No arithmetic is done further than this from the decimal point. Every double is within it.
const MAX_PLACES: i64 = 400;

/// The value `0.DIGITS` times ten to the `exponent`, with no zero at either end of the digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Decimal {
    sign: i8,
    exponent: i64,
    digits: Vec<u8>,
}

impl Decimal {
    /// Reads the text of a valid JSON number.
    pub fn of(text: &str) -> Self {
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let power_if_too_long = if power.starts_with('-') {
            i32::MIN
        } else {
            i32::MAX
        };
        let power = power.parse().unwrap_or(power_if_too_long);
        let unsigned = mantissa.trim_start_matches('-');
        let whole_digits = unsigned.find('.').unwrap_or(unsigned.len());
        let all_digits = || unsigned.bytes().filter(|&byte| byte != b'.');
        let leading_zeros = all_digits().take_while(|&byte| byte == b'0').count();
        let mut digits: Vec<u8> = all_digits().skip(leading_zeros).collect();
        while digits.pop_if(|digit| *digit == b'0').is_some() {}
        if digits.is_empty() {
            return Decimal {
                sign: 0,
                exponent: 0,
                digits,
            };
        }
        let sign = if mantissa.starts_with('-') { -1 } else { 1 };
        Decimal {
            sign,
            exponent: i64::from(power) + whole_digits as i64 - leading_zeros as i64,
            digits,
        }
    }

    pub fn is_integer(&self) -> bool {
        self.exponent >= self.digits.len() as i64
    }

    /// How many decimal places it has; `None` if it is too large or too fine to compute with.
    pub fn places(&self) -> Option<u32> {
        let places = (self.digits.len() as i64 - self.exponent).max(0);
        (self.exponent.max(places) <= MAX_PLACES).then_some(places as u32)
    }

    /// The number times ten to a power, which is at least its own [places](Self::places).
    pub fn shifted(&self, power: u32) -> BigInt {
        let zeros = i64::from(power) + self.exponent - self.digits.len() as i64;
        let digits = BigInt::parse_bytes(&self.digits, 10).unwrap_or_default();
        digits * self.sign * BigInt::from(10).pow(zeros as u32)
    }

    pub fn is_positive(&self) -> bool {
        self.sign > 0
    }

    /// Compares two numbers' texts by value.
    pub fn compare(left: &str, right: &str) -> Ordering {
        if let (Ok(left), Ok(right)) = (left.parse::<i64>(), right.parse::<i64>()) {
            return left.cmp(&right);
        }
        let left = Decimal::of(left);
        let right = Decimal::of(right);
        let by_size = (left.exponent, &left.digits).cmp(&(right.exponent, &right.digits));
        let within_sign = if left.sign < 0 {
            by_size.reverse()
        } else {
            by_size
        };
        left.sign.cmp(&right.sign).then(within_sign)
    }
}

/// A bound as the whole amount that a fact compares with its limit.
pub(crate) fn amount(number: &str) -> u64 {
    number
        .parse::<f64>()
        .map_or(0, |amount| amount.abs() as u64)
}

/// The number that `text` spells, or `None` if `serde_json` could hold only a rounded one.
pub fn exact_number(text: &str) -> Option<Number> {
    if let Ok(integer) = text.parse::<i64>() {
        return Some(integer.into());
    }
    let number: Number = text.parse().ok()?;
    let is_short = text.len() <= EXACT_DIGITS && !text.contains(['e', 'E']);
    let is_kept = || {
        // A long integer must not turn into a double, even one of the same value.
        let is_long_integer = !text.contains(['.', 'e', 'E']) && number.is_f64();
        !is_long_integer && Decimal::of(&number.to_string()) == Decimal::of(text)
    };
    if is_short || is_kept() {
        Some(number)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_by_value() {
        let ascending = [
            "-1e3",
            "-2.5",
            "-0.01",
            "0",
            "1e-9",
            "0.5",
            "1",
            "9007199254740993.5",
            "1e40",
        ];
        for pair in ascending.windows(2) {
            assert_eq!(
                Decimal::compare(pair[0], pair[1]),
                Ordering::Less,
                "{pair:?}"
            );
        }
        for (left, right) in [
            ("1", "1.0"),
            ("-0", "0.00"),
            ("1200", "1.2E3"),
            ("0.05", "5e-2"),
        ] {
            assert_eq!(Decimal::of(left), Decimal::of(right));
        }
    }

    #[test]
    fn never_rounds() {
        for text in [
            "123456789012345678901234567890",
            "0.12345678901234567890123",
            "1e-999",
        ] {
            let kept = exact_number(text).map(|number| Decimal::of(&number.to_string()));
            assert!(kept.is_none_or(|kept| kept == Decimal::of(text)), "{text}");
        }
        assert_eq!(exact_number("18446744073709551615"), Some(u64::MAX.into()));
    }
}
