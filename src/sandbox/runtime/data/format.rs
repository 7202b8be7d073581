//! Values as text: in string templates, in lists and in the debugger.

use std::borrow::Cow;

use bigdecimal::{BigDecimal, Signed, Zero};

use super::number::{decfloat, scientific};
use super::{Kind, Typed, Value, number, text};
use crate::sandbox::runtime::{Outcome, fault, unsupported};

/// The currencies that do not have two decimals.
const CURRENCY_DECIMALS: [(i64, &str); 2] =
    [(0, "CLP HUF IDR ISK JPY KRW TWD VND"), (3, "BHD IQD JOD KWD LYD OMR TND")];

impl Typed {
    /// As a string template with no options shows it.
    pub fn text(&self) -> Cow<'_, str> {
        match (&self.value, &self.ty.kind) {
            (value, Kind::Enum(enumeration)) => {
                enumeration.members.iter().find(|(_, member)| member == value).map_or("", |(name, _)| name).into()
            }
            (Value::Text(text), _) => Cow::Borrowed(text),
            (Value::Integer(number), _) => number.to_string().into(),
            (Value::Decimal(number), Kind::Decfloat(_)) => decfloat(&number.normalized()).into(),
            (Value::Decimal(number), _) => number.to_plain_string().into(),
            (Value::Float(number), _) => number::plain_float(*number).into(),
            (Value::Bytes(bytes), _) => text::hex(bytes).into(),
            (Value::Structure(_), _) if self.ty.characters().is_some() => self.padded().trim_end().to_owned().into(),
            (Value::Structure(_), _) => joined(self.fields(), "  ").into(),
            (Value::Table(_), _) => joined(self.rows().into_iter().flatten(), "\n").into(),
            (Value::Object(object), _) => object.label().into(),
            (Value::Reference(_) | Value::Null, _) => "".into(),
        }
    }

    /// With a text field's trailing blanks, and with the sign or a blank behind an integer or a packed number.
    pub fn padded(&self) -> String {
        match (&self.value, &self.ty.kind) {
            (Value::Text(text), Kind::Characters(length)) => text::fitted(text, *length, " "),
            (_, Kind::Integer(_) | Kind::Packed { .. }) => {
                let text = self.text();
                text.strip_prefix('-').map_or_else(|| format!("{text} "), |digits| format!("{digits}-"))
            }
            (Value::Decimal(number), _) => decfloat(number),
            (Value::Float(number), _) => scientific(*number, 16),
            (Value::Structure(_), _) => self.fields().map(|field| field.padded()).collect(),
            _ => self.text().into_owned(),
        }
    }

    /// As `&&` and the string functions take it.
    pub fn as_operand(&self) -> Outcome<Cow<'_, str>> {
        match &self.value {
            Value::Text(_) | Value::Bytes(_) => Ok(self.text()),
            Value::Integer(_) | Value::Decimal(_) | Value::Float(_) => Ok(self.padded().trim_end().to_owned().into()),
            _ => {
                if self.ty.characters().is_some() {
                    Ok(self.text())
                } else {
                    unsupported("it needs a text")
                }
            }
        }
    }
}

fn joined(parts: impl Iterator<Item = Typed>, separator: &str) -> String {
    parts.map(|part| part.text().into_owned()).collect::<Vec<_>>().join(separator)
}

/// The options of a string template. `WRITE` is put in their terms too.
#[derive(Default)]
pub struct Format {
    pub width: usize,
    pub pad: Option<char>,
    pub decimals: Option<i64>,
    pub currency: Option<String>,
    /// The options that take a keyword, such as `("ALIGN", "RIGHT")`.
    pub keywords: Vec<(String, String)>,
}

impl Format {
    pub fn set(&mut self, option: &str, setting: &Typed) -> Outcome<()> {
        match option {
            "WIDTH" => self.width = setting.whole_number()?.try_into().unwrap_or(0),
            "PAD" => self.pad = setting.padded().chars().next(),
            "DECIMALS" => self.decimals = Some(setting.whole_number()?.clamp(-99, 99)),
            "CURRENCY" => self.currency = Some(setting.text().into()),
            _ => self.keywords.push((option.into(), setting.text().into())),
        }
        Value::check_length(self.width)
    }

    fn keyword(&self, option: &str) -> Option<&str> {
        self.keywords.iter().rfind(|(name, _)| name == option).map(|(_, keyword)| keyword.as_str())
    }

    pub fn apply(&self, value: &Typed) -> Outcome<String> {
        let mut shown = if value.ty.is_numeric() { self.number(value)? } else { value.as_operand()?.into_owned() };
        for (option, keyword) in &self.keywords {
            shown = self.apply_keyword(option, keyword, value, shown)?;
        }
        Ok(self.aligned(&shown))
    }

    /// Changes `shown`, the text of `value` so far, by one option.
    fn apply_keyword(&self, option: &str, keyword: &str, value: &Typed, shown: String) -> Outcome<String> {
        let part = |range| text::slice(&value.text(), range).to_owned();
        Ok(match (option, keyword) {
            ("CASE", "UPPER") => text::upper(&shown),
            ("CASE", "LOWER") => text::lower(&shown),
            ("ALPHA", "IN") => {
                alpha_in(&shown, if self.width > 0 { self.width } else { text::length(&value.padded()) })
            }
            ("ALPHA", "OUT") => alpha_out(&value.padded()),
            ("DATE", "ISO") => [part(0..4), part(4..6), part(6..8)].join("-"),
            ("DATE", "USER" | "ENVIRONMENT") => [part(6..8), part(4..6), part(0..4)].join("."),
            ("TIME", "ISO" | "USER" | "ENVIRONMENT") => [part(0..2), part(2..4), part(4..6)].join(":"),
            ("TIMESTAMP", "ISO" | "SPACE") => {
                let (date, time) = ([part(0..4), part(4..6), part(6..8)], [part(8..10), part(10..12), part(12..22)]);
                let (separator, point) = if keyword == "ISO" { ("T", ",") } else { (" ", ".") };
                date.join("-") + separator + &time.join(":").replace('.', point)
            }
            ("ZERO", "NO") if value.ty.is_numeric() && value.is_initial() => String::new(),
            ("CASE" | "ALPHA" | "DATE" | "TIME" | "NUMBER", "RAW")
            | ("ZERO", "YES" | "NO")
            | ("STYLE", "SIMPLE")
            | ("NUMBER", "USER" | "ENVIRONMENT")
            | ("ALIGN", "LEFT" | "RIGHT" | "CENTER")
            | ("SIGN", _) => shown,
            _ => return unsupported(format!("it has no {option} = {keyword}")),
        })
    }

    /// Pads the text to the width.
    fn aligned(&self, shown: &str) -> String {
        let missing = self.width.saturating_sub(text::length(shown));
        let before = match self.keyword("ALIGN") {
            Some("RIGHT") => missing,
            Some("CENTER") => missing / 2,
            _ => 0,
        };
        let pad = self.pad.unwrap_or(' ').to_string();
        pad.repeat(before) + shown + &pad.repeat(missing - before)
    }

    fn number(&self, value: &Typed) -> Outcome<String> {
        let mut number = value.decimal(true)?;
        let mut decimals = self.decimals;
        if let Some(currency) = &self.currency {
            let listed = CURRENCY_DECIMALS.iter().find(|(_, codes)| codes.split(' ').any(|code| code == currency));
            let places = listed.map_or(2, |(places, _)| *places);
            // The currency, and not the type, says where the point of an integer or a packed amount is.
            if matches!(value.ty.kind, Kind::Integer(_) | Kind::Packed { .. }) {
                number = BigDecimal::new(number.into_bigint_and_scale().0, places);
            }
            decimals = decimals.or(Some(places));
        }

        let mut digits = value.text().trim_start_matches('-').to_owned();
        if let Some(decimals) = decimals {
            number = number::round(&number, decimals);
            digits = number.abs().to_plain_string();
        }
        if matches!(self.keyword("NUMBER"), Some("USER" | "ENVIRONMENT")) {
            digits = grouped(&digits);
        }

        let sign = |otherwise| if number.is_negative() && !number.is_zero() { "-" } else { otherwise };
        Ok(match self.keyword("SIGN").unwrap_or("LEFT") {
            "LEFT" => sign("").to_owned() + &digits,
            "LEFTPLUS" => sign("+").to_owned() + &digits,
            "LEFTSPACE" => sign(" ").to_owned() + &digits,
            "RIGHT" => digits + sign(""),
            "RIGHTPLUS" => digits + sign("+"),
            "RIGHTSPACE" => digits + sign(" "),
            _ => return Err(fault::INVALID_FORMAT),
        })
    }
}

/// The sandbox's users write `1,234,567.89`.
fn grouped(digits: &str) -> String {
    let mut grouped = digits.to_owned();
    let mut at = digits.find(['.', 'E']).unwrap_or(digits.len());
    while at > 3 {
        at -= 3;
        grouped.insert(at, ',');
    }
    grouped
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn alpha_in(text: &str, width: usize) -> String {
    if !is_digits(text.trim()) {
        return text.into();
    }
    let digits = text.trim().trim_start_matches('0');
    "0".repeat(width.saturating_sub(digits.len())) + digits
}

/// The result is as long as the field, so blanks follow the digits.
fn alpha_out(text: &str) -> String {
    if is_digits(text.trim()) {
        text::fitted(text.trim().trim_start_matches('0'), text.len(), " ")
    } else {
        text.into()
    }
}
