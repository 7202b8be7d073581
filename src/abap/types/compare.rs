//! How two values compare: in an expression, a filter, a diff and a sort.

use std::borrow::Cow;
use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::Sign;

use super::value::{nearest_float, number_in};
use super::{Computed, TextType, Type, Value, ValueError};
use crate::abap::expression::arithmetic::{self, Calculation, Number};
use crate::abap::expression::{Comparison, text};
use crate::abap::value::stored_form;

/// The day number of 31.12.9999.
const LAST_DAY: i64 = 3_652_060;

#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    /// As the program compares.
    Abap,
    /// As a person means it who looks for a row. Letter case does not count, a key may lack its zeros, and a number
    /// needs no quotes to stand for a date or a text.
    Lenient,
}

impl Rules {
    pub fn order(self, left: &Value, right: &Value) -> Computed<Ordering> {
        match self {
            Self::Abap => abap_order(left, right),
            Self::Lenient => lenient_order(left, right),
        }
    }

    /// Values of a type that has no known order can still be told apart.
    pub fn are_equal(self, left: &Value, right: &Value) -> Computed<bool> {
        match (self, left, right) {
            (Self::Abap, Value::Other { text: left, .. }, Value::Other { text: right, .. }) => Ok(left == right),
            _ => Ok(self.order(left, right)?.is_eq()),
        }
    }

    /// `CO`, `CA`, `CS` and `CP`.
    pub fn searches(self, left: &Value, comparison: Comparison, right: &Value) -> Computed<bool> {
        if comparison == Comparison::CoversPattern {
            return self.covers(left, right);
        }
        if comparison == Comparison::ContainsString {
            // The blanks that fill a text field are searched in, and not searched for.
            return Ok(match self {
                Self::Abap => contains_in_any_case(&left.padded()?, &right.as_text()?),
                Self::Lenient => contains_in_any_case(&shown(left), &shown(right)),
            });
        }

        let (all, wanted) = match self {
            Self::Abap => (left.padded()?, right.padded()?),
            Self::Lenient => (text::upper(&shown(left)), text::upper(&shown(right))),
        };
        let mut found = all.chars().map(|character| wanted.contains(character));
        Ok(if comparison == Comparison::ContainsOnly { found.all(|it| it) } else { found.any(|it| it) })
    }

    /// `CP`
    pub fn covers(self, value: &Value, pattern: &Value) -> Computed<bool> {
        if self == Self::Lenient {
            return Ok(text::covers(&shown(value), 0, &shown(pattern)).is_some());
        }
        let text = value.as_text()?;
        let filling = value.padded()?.len() - text.len();
        Ok(text::covers(&text, filling, &pattern.as_text()?).is_some())
    }
}

fn shown(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Text(_, text) | Value::Other { text, .. } => text.into(),
        _ => value.shown().into(),
    }
}

pub fn contains_in_any_case(all: &str, part: &str) -> bool {
    if part.is_empty() {
        return true;
    }
    if all.is_ascii() && part.is_ascii() {
        return all.as_bytes().windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()));
    }
    text::upper(all).contains(&text::upper(part))
}

fn abap_order(left: &Value, right: &Value) -> Computed<Ordering> {
    use TextType::{Date, Field, String, Time};
    use Value::{Bytes, Text};

    match (left, right) {
        (Text(Field(_) | String, left), Text(Field(_) | String, right)) => Ok(by_code_units(left, right)),
        (Text(Date, _), Text(Time, _)) | (Text(Time, _), Text(Date, _)) => {
            Err(ValueError::Invalid("A date cannot be compared with a time.".into()))
        }
        (Text(Date | Time, own), Text(_, other)) => {
            let stored = stored_form(&left.type_and_length().0, other);
            Ok(by_code_units(own, stored.map_err(|advice| ValueError::Fault(advice.into()))?.trim_end()))
        }
        // ABAP would compare the day number, which nobody means who writes 20261231.
        (Text(Date, _), Value::Number(_, Number::Integer(number))) if *number > LAST_DAY => {
            Err(ValueError::Invalid(format!("Put the date in quotes: '{number}'.")))
        }
        (Text(..) | Value::Number(..), Text(Date, _)) | (Text(..), Text(Time, _)) => {
            Ok(abap_order(right, left)?.reverse())
        }
        (Bytes { bytes: left, is_string: false }, Bytes { bytes: right, is_string: false }) => {
            let width = left.len().max(right.len());
            Ok(filled_with_zeros(left, width).cmp(filled_with_zeros(right, width)))
        }
        (Bytes { bytes: left, .. }, Bytes { bytes: right, .. }) => Ok(left.cmp(right)),
        (Bytes { .. }, Text(Field(_) | String, _)) | (Text(Field(_) | String, _), Bytes { .. }) => {
            Ok(by_code_units(&left.text(), &right.text()))
        }
        _ => {
            let calculation = left.calculation().max(right.calculation());
            Ok(left.as_number(calculation)?.order(&right.as_number(calculation)?))
        }
    }
}

fn by_code_units(left: &str, right: &str) -> Ordering {
    left.encode_utf16().cmp(right.encode_utf16())
}

fn filled_with_zeros(bytes: &[u8], width: usize) -> impl Iterator<Item = u8> {
    bytes.iter().copied().chain(std::iter::repeat(0)).take(width)
}

/// The side with the more particular type decides how the other is read. Between two texts, the right is the one that
/// is looked for.
fn lenient_order(left: &Value, right: &Value) -> Computed<Ordering> {
    use TextType::{Date, Digits, Field, String, Time};
    use Value::{Bytes, Other, Text, Truth};

    match (left, right) {
        (Value::Number(..), Value::Number(..)) | (Truth(_), _) | (_, Truth(_)) => abap_order(left, right),
        (Text(Date | Time, _), Text(Date | Time, _)) | (Bytes { .. }, Bytes { .. }) => abap_order(left, right),
        (Text(Date | Time, _) | Bytes { .. }, _) => order_in_stored_form(left, right),
        (_, Text(Date | Time, _) | Bytes { .. }) => Ok(order_in_stored_form(right, left)?.reverse()),
        (Value::Number(_, number), Text(Field(_) | String, text)) => order_with_typed_number(left, number, text),
        (Text(Field(_) | String, cell), Text(Field(_) | String, wanted)) => Ok(order_of_texts(cell, wanted)),
        (Text(Digits | Field(_) | String, _) | Value::Number(..) | Other { .. }, _) => {
            let (left, right) = (shown(left), shown(right));
            Ok(match (number_in(&left), number_in(&right)) {
                (Some(left), Some(right)) => left.cmp(&right),
                _ => in_any_case(&left, &right),
            })
        }
    }
}

/// `own` is a date, a time or bytes.
fn order_in_stored_form(own: &Value, other: &Value) -> Computed<Ordering> {
    let (technical_type, width) = own.type_and_length();
    let typed = shown(other);
    let is_date_or_time = matches!(technical_type, Type::Date | Type::Time);

    let mut stored = match stored_form(&technical_type, &typed) {
        Ok(stored) => stored,
        Err(advice) => return Err(ValueError::Invalid(format!("`{typed}` cannot be compared here. {advice}"))),
    };
    if is_date_or_time && stored.trim_matches('0').is_empty() {
        stored = "0".repeat(width);
    }
    if is_date_or_time && (stored.len() != width || !is_digits(&stored)) {
        let example = if technical_type == Type::Date { "date such as 2026-12-31" } else { "time such as 13:05" };
        return Err(ValueError::Invalid(format!("`{typed}` is neither a column nor a {example}.")));
    }
    Ok((*shown(own)).cmp(&stored))
}

/// `number` is that of `own`.
fn order_with_typed_number(own: &Value, number: &Number, text: &str) -> Computed<Ordering> {
    let Some(typed) = number_in(text) else {
        let message = format!("The column holds numbers, and `{text}` is not one. Write it like -12.50.");
        return Err(ValueError::Invalid(message));
    };
    Ok(match number {
        Number::Float(_) => number.order(&nearest_float(&typed)?),
        Number::Decimal(number) => (**number).cmp(&typed),
        Number::Integer(_) => own.decimal(false)?.cmp(&typed),
    })
}

/// SAP stores a customer's or a document's number with zeros in front, and people type it without.
fn order_of_texts(cell: &str, wanted: &str) -> Ordering {
    let (cell, wanted) = (cell.trim_end_matches(' '), wanted.trim_end_matches(' '));
    if !(is_digits(wanted) && !wanted.starts_with('0') && is_digits(cell)) {
        return in_any_case(cell, wanted);
    }
    let cell = cell.trim_start_matches('0');
    (cell.len(), cell).cmp(&(wanted.len(), wanted))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn in_any_case(left: &str, right: &str) -> Ordering {
    if left.is_ascii() && right.is_ascii() {
        return left
            .bytes()
            .map(|byte| byte.to_ascii_lowercase())
            .cmp(right.bytes().map(|byte| byte.to_ascii_lowercase()));
    }
    left.to_lowercase().cmp(&right.to_lowercase())
}

/// The first byte of a sort key.
const NEGATIVE: u8 = 1;
const ZERO: u8 = 2;
const POSITIVE: u8 = 3;
const TEXT: u8 = 4;

impl Value {
    /// A text that two values share just if they are the same value, as 1.5 and 1.50 are, whatever their types.
    pub fn identity(&self) -> String {
        match self.plain_number() {
            Some(number) => number.normalized().to_plain_string(),
            None => self.text(),
        }
    }

    /// Bytes that sort as the value does: numbers by their size, and all else as text in any letter case.
    ///
    /// No key is the start of another. So keys can be joined, and inverting their bytes reverses their order. None starts
    /// with 0 or 255.
    pub fn sort_key(&self) -> Vec<u8> {
        if let Some(number) = self.plain_number() {
            return sort_key_of_number(&number);
        }
        let mut key = vec![TEXT];
        // UTF-8 has no byte 255, so this leaves 0 free to end the text.
        key.extend(shown(self).to_lowercase().bytes().map(|byte| byte + 1));
        key.push(0);
        key
    }

    /// Whether a table key finds this component. ABAP first converts the key to the component's type.
    pub fn is_found_by(&self, key: &Self) -> Computed<bool> {
        match (self, key) {
            (Self::Text(TextType::Field(_), _), Self::Number(..)) => {
                Err(ValueError::Invalid(format!("The key is a text. Put it in quotes: '{}'.", key.text())))
            }
            (Self::Text(TextType::Field(width), own), _) => {
                Ok(own == text::slice(&key.as_text()?, 0..*width).trim_end_matches(' '))
            }
            (Self::Number(Calculation::Packed, Number::Decimal(own)), _) => {
                Ok(**own == arithmetic::round(&key.decimal(false)?, own.fractional_digit_count()))
            }
            (Self::Number(_, Number::Integer(own)), _) => Ok(*own == key.whole_number()?),
            _ => Rules::Abap.are_equal(self, key),
        }
    }
}

/// Whether two texts that the debugger shows stand for the same value of this type.
pub fn are_same(technical_type: &Type, one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| Value::read(technical_type, 0, text.trim_end()).identity());
    one == other
}

/// The sign, the place of the first digit, and the digits.
fn sort_key_of_number(number: &BigDecimal) -> Vec<u8> {
    let (units, scale) = number.as_bigint_and_scale();
    if units.sign() == Sign::NoSign {
        return vec![ZERO];
    }

    let digits = units.magnitude().to_string();
    let magnitude = (digits.len() as i64 - scale + i64::from(i32::MAX)) as u32;
    let mut key = vec![POSITIVE];
    key.extend(magnitude.to_be_bytes());
    key.extend(digits.trim_end_matches('0').bytes());
    key.push(0);

    if units.sign() == Sign::Minus {
        invert_sort_key(&mut key);
        key[0] = NEGATIVE;
    }
    key
}

pub fn invert_sort_key(key: &mut [u8]) {
    for byte in key {
        *byte = !*byte;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_key_without_its_zeros_compares_as_its_number(stored in 0..3_000_u32, typed in 1..3_000_u32) {
            let cell = Value::read(&Type::Characters, 10, &format!("{stored:010}"));
            for wanted in [Value::integer(typed.into()), Value::field(&typed.to_string()), Value::field(&format!("{typed:010}"))] {
                assert_eq!(Rules::Lenient.order(&cell, &wanted), Ok(stored.cmp(&typed)));
            }
        }

        #[test]
        fn a_filter_a_sort_and_a_diff_agree_on_numbers(cents in proptest::array::uniform2(-300..300_i64), kind in 0..3_usize) {
            let technical_type = &[Type::Packed, Type::Float, Type::Decfloat34][kind];
            let [one, other] = cents.map(|cents| Value::read(technical_type, 0, &BigDecimal::new(cents.into(), 2).to_plain_string()));
            let expected = cents[0].cmp(&cents[1]);
            assert_eq!(Rules::Abap.order(&one, &other), Ok(expected));
            assert_eq!(Rules::Lenient.order(&one, &Value::field(&other.identity())), Ok(expected));
            assert_eq!(one.sort_key().cmp(&other.sort_key()), expected);
            assert_eq!(one.identity() == other.identity(), expected.is_eq());
        }
    }
}
