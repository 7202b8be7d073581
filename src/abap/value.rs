//! Values as people read them: the sign in front, no padding, leading zeros kept.

use bigdecimal::BigDecimal;

use super::types::{Type, Value};

/// `raw` is a value as SAP writes it.
pub fn readable(technical_type: &Type, raw: &str) -> String {
    let technical_type = technical_type.of_shown_value();
    if *technical_type == Type::String {
        return raw.into();
    }

    let trimmed = raw.trim();
    if technical_type.is_text() || !is_unsigned(trimmed.trim_end_matches('-')) {
        return raw.trim_end_matches(' ').into();
    }
    match trimmed.strip_suffix('-') {
        Some(unsigned) => format!("-{unsigned}"),
        None => trimmed.into(),
    }
}

fn is_unsigned(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// The content of a literal. Any other text stays as it is.
pub fn unquoted(text: &str) -> String {
    for quote in ["'", "`"] {
        if let Some(inner) = text.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)) {
            return inner.replace(&quote.repeat(2), quote);
        }
    }
    text.into()
}

/// The value of one of the constants that every program knows.
pub fn constant(word: &str) -> Option<&'static str> {
    let constants = [("ABAP_TRUE", "X"), ("ABAP_FALSE", ""), ("SPACE", "")];
    constants.into_iter().find(|(name, _)| word.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// A value as ABAP code would give it: in quotes or not, or as one of the usual constants.
pub fn literal(text: &str) -> String {
    constant(text).map_or_else(|| unquoted(text), Into::into)
}

/// A text as a literal that gives it.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The number in a text of no known type, with its sign on either side.
pub fn number(text: &str) -> Option<BigDecimal> {
    Value::read(&Type::Unnamed, 0, text).plain_number()
}

/// A date, a time or bytes as people type them, in the form that ABAP stores. The error says how to write one.
pub fn stored_form(technical_type: &Type, text: &str) -> Result<String, &'static str> {
    let trimmed = text.trim();
    let has_separator = trimmed.contains(['-', '.', '/', ':']);
    match technical_type {
        Type::Date if has_separator => date(trimmed).ok_or("Write a date as 20261231, 2026-12-31 or 31.12.2026."),
        Type::Time if has_separator => time(trimmed).ok_or("Write a time as 130500, 13:05:00 or 13:05."),
        Type::Bytes | Type::ByteString => bytes(trimmed).ok_or("Write bytes in hex, such as 0AFF."),
        _ => Ok(text.into()),
    }
}

/// Whether the part of a date or a time is made of digits, and of a length in this range.
fn has_digits(part: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
}

/// A date with slashes is not taken, since 01/02/2026 has two meanings.
fn date(text: &str) -> Option<String> {
    let mut parts: Vec<&str> = text.split('-').collect();
    if parts.len() == 1 {
        parts = text.rsplit('.').collect();
    }
    let [year, month, day] = parts[..] else { return None };
    let is_date = has_digits(year, 4..=4) && has_digits(month, 1..=2) && has_digits(day, 1..=2);
    is_date.then(|| format!("{year}{month:0>2}{day:0>2}"))
}

fn time(text: &str) -> Option<String> {
    let (hour, minute, second) = match text.split(':').collect::<Vec<_>>()[..] {
        [hour, minute] => (hour, minute, "00"),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let is_time = has_digits(hour, 1..=2) && has_digits(minute, 2..=2) && has_digits(second, 2..=2);
    is_time.then(|| format!("{hour:0>2}{minute}{second}"))
}

/// ABAP would stop reading at the first small letter or blank, and fill the rest with zeros.
fn bytes(text: &str) -> Option<String> {
    let digits = text.strip_prefix("0x").unwrap_or(text).replace(' ', "").to_ascii_uppercase();
    digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_have_their_sign_moved() {
        let cases = [
            ("P", "123.45-", "-123.45"),
            ("I", "0 ", "0"),
            ("REF TO \\TYPE=I", "42-", "-42"),
            ("C", "12-  ", "12-"),
            ("C", "  a ", "  a"),
            ("N", "0012", "0012"),
            ("CString", "12- ", "12- "),
            ("F", "-1.5000000000000000E-01", "-1.5000000000000000E-01"),
        ];
        for (technical_type, raw, expected) in cases {
            assert_eq!(readable(&Type::named(technical_type), raw), expected, "{technical_type} {raw:?}");
        }
    }

    #[test]
    fn dates_times_and_bytes_are_taken_as_people_type_them() {
        let cases = [
            ("D", "2024-02-29", Some("20240229")),
            ("D", " 1.2.2024 ", Some("20240201")),
            ("D", "20240229", Some("20240229")),
            ("D", "01/02/2024", None),
            ("D", "29-02-2024", None),
            ("T", "9:05", Some("090500")),
            ("T", "13:05:59", Some("130559")),
            ("T", "13.05", None),
            ("X", "0xca fe", Some("CAFE")),
            ("XString", "coffee", None),
            ("C", " 2024-02-29", Some(" 2024-02-29")),
        ];
        for (technical_type, typed, expected) in cases {
            assert_eq!(
                stored_form(&Type::named(technical_type), typed).ok().as_deref(),
                expected,
                "{technical_type} {typed}"
            );
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_number_keeps_its_value_and_a_text_its_characters(cents: i64, text in "\\PC{0,12}") {
            let number = BigDecimal::new(cents.into(), 2);
            assert_eq!(readable(&Type::Packed, &format!("  {}{}", number.abs().to_plain_string(), if cents < 0 { '-' } else { ' ' })), number.to_plain_string());
            assert_eq!(readable(&Type::String, &text), text);
            assert_eq!(unquoted(&format!("'{}'", text.replace('\'', "''"))), text);
        }
    }
}
