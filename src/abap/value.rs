//! Values as people read them: the sign in front, no padding, leading zeros kept.

use rust_decimal::Decimal;

/// SAP's technical types whose values are text, however much they look like numbers.
const TEXT_TYPES: [&str; 7] = ["C", "N", "D", "T", "X", "CString", "XString"];

/// `technical_type` is the debugger's: `I`, `P`, `CString`, `REF TO \TYPE=I` and so on.
pub fn readable(technical_type: &str, raw: &str) -> String {
    let technical_type = technical_type.rsplit("\\TYPE=").next().unwrap_or_default();
    match (technical_type, raw.trim()) {
        ("CString", _) => raw.into(),
        (_, trimmed) if is_numeric(technical_type) && is_unsigned(trimmed.trim_end_matches('-')) => {
            trimmed.strip_suffix('-').map_or(trimmed.into(), |unsigned| format!("-{unsigned}"))
        }
        _ => raw.trim_end_matches(' ').into(),
    }
}

/// The names of the numeric types vary, so an elementary type is numeric unless it is known to be text.
pub fn is_numeric(technical_type: &str) -> bool {
    !TEXT_TYPES.contains(&technical_type)
}

/// NUMC is text, but `7` and `0007` are the same value in it.
pub fn compares_as_number(technical_type: &str) -> bool {
    is_numeric(technical_type) || technical_type == "N"
}

fn is_unsigned(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// The reverse, for a value that is to be written: ABAP takes a sign on either side, and no quotes.
pub fn unquoted(text: &str) -> String {
    ['\'', '`']
        .into_iter()
        .find_map(|quote| {
            let inner = text.strip_prefix(quote)?.strip_suffix(quote)?;
            Some(inner.replace(&format!("{quote}{quote}"), &quote.to_string()))
        })
        .unwrap_or_else(|| text.into())
}

pub fn constant(word: &str) -> Option<&'static str> {
    match word.to_uppercase().as_str() {
        "ABAP_TRUE" => Some("X"),
        "ABAP_FALSE" | "SPACE" => Some(""),
        _ => None,
    }
}

/// A value as ABAP code would give it: in quotes or not, or as one of the usual constants.
pub fn literal(text: &str) -> String {
    constant(text).map_or_else(|| unquoted(text), Into::into)
}

/// Takes SAP's form of a number, and a person's.
pub fn number(text: &str) -> Option<Decimal> {
    let text = readable("P", text);
    text.parse().ok().or_else(|| Decimal::from_scientific(&text).ok())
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
            assert_eq!(readable(technical_type, raw), expected, "{technical_type} {raw:?}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_number_keeps_its_value_and_a_text_its_characters(cents: i64, text in "\\PC{0,12}") {
            let number = rust_decimal::Decimal::new(cents, 2);
            assert_eq!(readable("P", &format!("  {}{}", number.abs(), if cents < 0 { '-' } else { ' ' })), number.to_string());
            assert_eq!(readable("CString", &text), text);
            assert_eq!(unquoted(&format!("'{}'", text.replace('\'', "''"))), text);
        }
    }
}
