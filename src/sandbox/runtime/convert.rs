//! ABAP's rules for converting, comparing and formatting values.

use std::cmp::Ordering;
use std::rc::Rc;

use jiff::civil::{Date, date};
use rust_decimal::{Decimal, RoundingStrategy};

use super::value::{Kind, Type, Typed, Value};
use super::{Abort, Outcome, unsupported};

/// Day 0 in Gregorian terms. SAP's calendar is Julian before 1582, which puts 01.01.0001 two days earlier.
const DAY_ZERO: Date = date(0, 12, 30);

pub fn round(number: Decimal, decimals: u32) -> Decimal {
    let mut rounded = number.round_dp_with_strategy(decimals, RoundingStrategy::MidpointAwayFromZero);
    rounded.rescale(decimals);
    if rounded.is_zero() { rounded.abs() } else { rounded }
}

pub fn convert(source: Typed, ty: &Rc<Type>) -> Outcome<Typed> {
    if ty.kind == Kind::Any {
        return Ok(source);
    }
    if Rc::ptr_eq(&source.ty, ty) && !ty.is_numeric() {
        return Ok(source);
    }
    let text = |text: &str| Value::Text(text.into());
    let value = match (&ty.kind, &source.value) {
        (Kind::Integer, _) => Value::Number(fit(&source, 0, |n| i32::try_from(n).is_ok())?),
        (Kind::Packed { length, decimals }, _) => {
            Value::Number(fit(&source, *decimals, |n| n.mantissa().abs() < 10_i128.pow(2 * *length as u32 - 1))?)
        }
        (Kind::String, Value::Number(number)) => text(&with_trailing_sign(*number)),
        (Kind::String, Value::Text(_)) => source.value,
        (Kind::Characters(length), Value::Number(number)) => {
            let signed = with_trailing_sign(*number);
            let shown = if signed.len() > *length { signed.trim_end() } else { &signed };
            match shown.len().checked_sub(*length) {
                Some(excess @ 1..) => text(&format!("*{}", &shown[excess + 1..])),
                _ => text(format!("{shown:>length$}").trim_end()),
            }
        }
        (Kind::Characters(length), Value::Text(old)) => {
            text(old.chars().take(*length).collect::<String>().trim_end_matches(' '))
        }
        (Kind::Digits(length), Value::Number(number)) => text(&digits(&round(*number, 0).to_string(), *length)),
        (Kind::Digits(length), Value::Text(old)) => text(&digits(old, *length)),
        (Kind::Date, Value::Number(days)) => text(&date_of(*days).unwrap_or_else(|| "00000000".into())),
        (Kind::Date, Value::Text(old)) if old.is_empty() => ty.initial().value,
        (Kind::Date, Value::Text(old)) => text(&format!("{old:8.8}")),
        (Kind::Structure(fields), Value::Parts(parts))
            if matches!(source.ty.kind, Kind::Structure(_)) && parts.len() == fields.len() =>
        {
            let converted = source.parts().zip(fields).map(|(part, (_, ty))| Ok(convert(part, ty)?.value));
            Value::Parts(Rc::new(converted.collect::<Outcome<_>>()?))
        }
        (Kind::Table(_), _) if source.ty.kind == ty.kind => source.value,
        (Kind::Table(row), _) if matches!(source.ty.kind, Kind::Table(_)) => {
            Value::Parts(Rc::new(source.parts().map(|part| Ok(convert(part, row)?.value)).collect::<Outcome<_>>()?))
        }
        (Kind::ObjectRef { .. }, Value::Object(_) | Value::Null) => source.value,
        (Kind::DataRef(_), Value::Reference(_) | Value::Null) => source.value,
        _ => return unsupported("the two types cannot be converted"),
    };
    Ok(Typed { ty: ty.clone(), value })
}

fn fit(source: &Typed, decimals: u32, fits: impl Fn(Decimal) -> bool) -> Outcome<Decimal> {
    Some(round(source.number()?, decimals)).filter(|n| fits(*n)).ok_or(Abort::System("CX_SY_CONVERSION_OVERFLOW"))
}

pub fn with_trailing_sign(number: Decimal) -> String {
    format!("{}{}", number.abs(), if number < Decimal::ZERO { '-' } else { ' ' })
}

fn digits(text: &str, length: usize) -> String {
    let all = format!("{:0>length$}", text.replace(|c: char| !c.is_ascii_digit(), ""));
    all[all.len() - length..].into()
}

fn date_of(days: Decimal) -> Option<String> {
    let span = jiff::Span::new().try_days(i64::try_from(round(days, 0)).ok().filter(|days| *days > 1)?).ok()?;
    Some(DAY_ZERO.checked_add(span).ok()?.strftime("%Y%m%d").to_string())
}

impl Typed {
    pub fn number(&self) -> Outcome<Decimal> {
        match &self.value {
            Value::Number(number) => Ok(*number),
            Value::Text(text) if self.ty.kind == Kind::Date => {
                let days = Date::strptime("%Y%m%d", &**text).map_or(0, |day| (day - DAY_ZERO).get_days());
                Ok(days.into())
            }
            Value::Text(text) => {
                let text = text.trim();
                let signed = text.strip_suffix('-').map_or(text.into(), |unsigned| format!("-{}", unsigned.trim_end()));
                let parsed = if text.is_empty() { Ok(Decimal::ZERO) } else { signed.parse() };
                parsed.map_err(|_| Abort::System("CX_SY_CONVERSION_NO_NUMBER"))
            }
            _ => unsupported("it needs a number"),
        }
    }

    /// A row number or a count; what is negative becomes 0.
    pub fn count(&self) -> Outcome<usize> {
        Ok(round(self.number()?, 0).try_into().unwrap_or(0))
    }

    /// As a string template shows it.
    pub fn text(&self) -> String {
        let joined = |separator| self.parts().map(|part| part.text()).collect::<Vec<_>>().join(separator);
        match &self.value {
            Value::Number(number) => number.to_string(),
            Value::Text(text) => text.to_string(),
            Value::Parts(_) if matches!(self.ty.kind, Kind::Table(_)) => joined("\n"),
            Value::Parts(_) => joined("  "),
            Value::Object(object) => object.label(),
            Value::Reference(_) | Value::Null => String::new(),
        }
    }

    /// As the debugger shows an elementary value: padded, with the sign behind.
    pub fn padded(&self) -> String {
        match (&self.ty.kind, &self.value) {
            (_, Value::Number(number)) => with_trailing_sign(*number),
            (Kind::Characters(length), Value::Text(text)) => format!("{text:length$}"),
            _ => self.text(),
        }
    }

    pub fn compare(&self, other: &Typed) -> Outcome<Ordering> {
        let is_digits = |typed: &Typed| matches!(typed.ty.kind, Kind::Digits(_));
        Ok(match (&self.value, &other.value) {
            (Value::Text(a), Value::Text(b)) if !is_digits(self) && !is_digits(other) => a.cmp(b),
            (Value::Text(_) | Value::Number(_), _) => self.number()?.cmp(&other.number()?),
            (Value::Parts(a), Value::Parts(b)) => {
                let mut order = a.len().cmp(&b.len());
                for (mine, theirs) in self.parts().zip(other.parts()) {
                    order = if order.is_eq() { mine.compare(&theirs)? } else { break };
                }
                order
            }
            (a, b) if a == b => Ordering::Equal,
            _ => Ordering::Less,
        })
    }
}
