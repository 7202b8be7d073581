//! A single value with its ABAP type: how it converts, and how two compare.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, ToPrimitive, Zero};

use super::{NoValue, Outcome};
use crate::abap::expression::arithmetic::{self, Calculation, Fault, Number};
use crate::abap::expression::{calendar, text};
use crate::abap::types::Type;
use crate::abap::value::stored_form;
use crate::engine::Variable;

/// The day number of 31.12.9999.
const LAST_DAY: i64 = 3_652_060;

#[derive(Clone)]
pub enum Value {
    Number(Calculation, Number),
    Text(TextType, String),
    Bytes {
        bytes: Vec<u8>,
        is_string: bool,
    },
    Truth(bool),
    /// Of a type whose rules are not known here, such as an enumeration.
    Other {
        technical_type: String,
        text: String,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum TextType {
    /// Type `c` with its length. The text is kept without the blanks that fill it.
    Field(usize),
    String,
    Digits,
    Date,
    Time,
}

impl From<Fault> for NoValue {
    fn from(fault: Fault) -> Self {
        Self::Fault(match fault {
            Fault::IntegerZeroDivide | Fault::DecimalZeroDivide | Fault::FloatZeroDivide => {
                "It divides by zero.".into()
            }
            Fault::IntegerOverflow => "The result is too large for its integer type. Use CONV decfloat34( … ).".into(),
            Fault::DecimalOverflow | Fault::FloatOverflow => "The result is too large for its type.".into(),
            Fault::OutOfDomain => "The function is not defined for this number.".into(),
            Fault::Unsupported(reason) => format!("The debugger cannot compute this: {reason}."),
        })
    }
}

/// ABAP counts in UTF-16.
pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn calculation_of(technical_type: &str) -> Option<Calculation> {
    Some(match technical_type.to_uppercase().as_str() {
        "I" | "B" | "S" | "INT1" | "INT2" => Calculation::Integer,
        "INT8" | "8" => Calculation::Integer8,
        "P" => Calculation::Packed,
        "F" => Calculation::Float,
        "DECFLOAT16" | "DECFLOAT34" => Calculation::Decfloat,
        _ => return None,
    })
}

impl Value {
    pub fn integer(number: usize) -> Self {
        Self::Number(Calculation::Integer, Number::Integer(number as i64))
    }

    pub fn string(text: impl Into<String>) -> Self {
        Self::Text(TextType::String, text.into())
    }

    pub fn field(text: &str) -> Self {
        Self::Text(TextType::Field(length(text).max(1)), text.trim_end_matches(' ').into())
    }

    /// The value of an elementary variable.
    pub fn of(variable: &Variable) -> Self {
        let text = variable.value.clone();
        let technical_type = &*variable.technical_type.of_shown_value().to_string();
        match technical_type {
            "C" => Self::Text(TextType::Field(variable.length as usize), text),
            "CString" => Self::Text(TextType::String, text),
            "N" => Self::Text(TextType::Digits, text),
            "D" => Self::Text(TextType::Date, text),
            "T" => Self::Text(TextType::Time, text),
            "X" | "XString" => Self::Bytes { bytes: text::unhex(&text), is_string: technical_type == "XString" },
            _ => {
                if !text.is_empty()
                    && let Some(calculation) = calculation_of(technical_type)
                    && let Ok(number) = Self::string(&text).as_number(calculation)
                {
                    Self::Number(calculation, number)
                } else {
                    Self::Other { technical_type: technical_type.into(), text }
                }
            }
        }
    }

    pub fn into_variable(self) -> Variable {
        let (technical_type, length) = match &self {
            Self::Number(Calculation::Integer, _) => ("I", 4),
            Self::Number(Calculation::Integer8, _) => ("INT8", 8),
            Self::Number(Calculation::Packed, _) => ("P", 16),
            Self::Number(Calculation::Float, _) => ("F", 8),
            Self::Number(Calculation::Decfloat, _) => ("DECFLOAT34", 16),
            Self::Text(TextType::Field(length), _) => ("C", *length),
            Self::Text(TextType::String, text) => ("CString", length(text)),
            Self::Text(TextType::Digits, text) => ("N", length(text)),
            Self::Text(TextType::Date, _) => ("D", 8),
            Self::Text(TextType::Time, _) => ("T", 6),
            Self::Bytes { bytes, is_string } => (if *is_string { "XString" } else { "X" }, bytes.len()),
            Self::Truth(_) => ("condition", 1),
            Self::Other { technical_type, text } => (technical_type.as_str(), length(text)),
        };
        let value = match &self {
            Self::Number(_, Number::Float(number)) => arithmetic::scientific(*number, 16),
            _ => self.text(),
        };
        let technical_type = Type::named(technical_type);
        Variable { technical_type, length: length as u64, value, is_read_only: true, ..Variable::default() }
    }

    /// As a string template shows it.
    pub fn text(&self) -> String {
        match self {
            Self::Number(_, Number::Integer(number)) => number.to_string(),
            Self::Number(Calculation::Decfloat, Number::Decimal(number)) => arithmetic::decfloat(&number.normalized()),
            Self::Number(_, Number::Decimal(number)) => number.to_plain_string(),
            Self::Number(_, Number::Float(number)) => arithmetic::plain_float(*number),
            Self::Text(_, text) | Self::Other { text, .. } => text.clone(),
            Self::Bytes { bytes, .. } => text::hex(bytes),
            Self::Truth(holds) => holds.to_string(),
        }
    }

    /// As `&&` and the string functions take it: a number has its sign behind it.
    pub fn as_text(&self) -> Outcome<String> {
        let text = self.text();
        match self {
            Self::Number(_, Number::Float(number)) => Ok(arithmetic::scientific(*number, 16)),
            Self::Number(Calculation::Decfloat, _) | Self::Text(..) | Self::Bytes { .. } => Ok(text),
            Self::Number(..) => Ok(text.strip_prefix('-').map_or(text.clone(), |digits| format!("{digits}-"))),
            Self::Truth(_) | Self::Other { .. } => Err(self.unfit("text")),
        }
    }

    /// With the blanks that fill a text field.
    pub fn padded(&self) -> Outcome<String> {
        let text = self.as_text()?;
        let Self::Text(TextType::Field(width), _) = self else { return Ok(text) };
        let filling = " ".repeat(width.saturating_sub(length(&text)));
        Ok(text + &filling)
    }

    fn unfit(&self, wanted: &str) -> NoValue {
        NoValue::Invalid(match self {
            Self::Other { technical_type, .. } => {
                format!("A value of type {technical_type} cannot be used as a {wanted}.")
            }
            _ => format!("A condition cannot be used as a {wanted}."),
        })
    }

    /// The calculation type that it asks for as an operand.
    pub fn calculation(&self) -> Calculation {
        match self {
            Self::Number(calculation, _) => *calculation,
            Self::Text(TextType::Field(_) | TextType::String | TextType::Digits, _) => Calculation::Packed,
            _ => Calculation::Integer,
        }
    }

    fn decimal(&self, takes_exponent: bool) -> Outcome<BigDecimal> {
        Ok(match self {
            Self::Number(_, Number::Integer(number)) => (*number).into(),
            Self::Number(_, Number::Decimal(number)) => BigDecimal::clone(number),
            Self::Number(_, Number::Float(number)) => {
                let exact = BigDecimal::try_from(*number).map_err(|_| Fault::FloatOverflow)?;
                arithmetic::without_trailing_zeros(&arithmetic::with_digits(exact, 17), 0)
            }
            Self::Text(TextType::Date, date) => calendar::day_number(date).unwrap_or(0).into(),
            Self::Text(TextType::Time, time) => calendar::seconds(time).into(),
            Self::Text(_, text) => arithmetic::parse(text, takes_exponent)
                .ok_or_else(|| NoValue::Fault(format!("`{}` is not a number.", text::slice(text, 0..40))))?,
            Self::Bytes { bytes, .. } => bytes.iter().fold(0_i32, |number, byte| number << 8 | i32::from(*byte)).into(),
            Self::Truth(_) | Self::Other { .. } => return Err(self.unfit("number")),
        })
    }

    /// Rounded if need be.
    pub fn whole_number(&self) -> Outcome<i64> {
        Ok(arithmetic::round(&self.decimal(false)?, 0).to_i64().ok_or(Fault::IntegerOverflow)?)
    }

    pub fn as_number(&self, calculation: Calculation) -> Outcome<Number> {
        Ok(match (calculation, self) {
            (Calculation::Integer | Calculation::Integer8, _) => calculation.integer(self.whole_number()?.into())?,
            (Calculation::Float, Self::Number(_, Number::Float(number))) => Number::Float(*number),
            (Calculation::Float, _) => {
                arithmetic::float(self.decimal(true)?.to_scientific_notation().parse().unwrap_or(f64::INFINITY))?
            }
            _ => Number::decimal(self.decimal(calculation == Calculation::Decfloat)?),
        })
    }

    pub fn is_initial(&self) -> Outcome<bool> {
        Ok(match self {
            Self::Number(..) => self.decimal(false)?.is_zero(),
            Self::Text(TextType::Field(_) | TextType::String, text) => text.is_empty(),
            Self::Text(_, digits) => !digits.is_empty() && digits.bytes().all(|digit| digit == b'0'),
            Self::Bytes { bytes, is_string: true } => bytes.is_empty(),
            Self::Bytes { bytes, .. } => bytes.iter().all(|byte| *byte == 0),
            Self::Truth(holds) => !holds,
            Self::Other { technical_type, .. } => {
                return Err(NoValue::Invalid(format!("The initial value of type {technical_type} is not known here.")));
            }
        })
    }

    /// `value+offset(length)`
    pub fn part(&self, offset: i64, count: Option<i64>) -> Outcome<Self> {
        let section = |size: usize| {
            let outside =
                || NoValue::Fault(format!("The offset or the length lies outside the value, whose length is {size}."));
            text::section(size, offset, count).ok_or_else(outside)
        };
        match self {
            Self::Bytes { bytes, is_string } => {
                Ok(Self::Bytes { bytes: bytes[section(bytes.len())?].to_vec(), is_string: *is_string })
            }
            Self::Text(text_type, _) => {
                let units: Vec<u16> = self.padded()?.encode_utf16().collect();
                let part = String::from_utf16_lossy(&units[section(units.len())?]);
                Ok(match text_type {
                    TextType::String => Self::string(part),
                    TextType::Field(_) => Self::field(&part),
                    _ => Self::Text(TextType::Digits, part),
                })
            }
            _ => Err(NoValue::Invalid("Only texts, dates, times and bytes take an offset or a length.".into())),
        }
    }

    pub fn compare(&self, other: &Self) -> Outcome<Ordering> {
        use TextType::*;
        let in_order = |left: &str, right: &str| left.encode_utf16().cmp(right.encode_utf16());
        Ok(match (self, other) {
            (Self::Text(Field(_) | String, left), Self::Text(Field(_) | String, right)) => in_order(left, right),
            (Self::Text(Date, _), Self::Text(Time, _)) => {
                return Err(NoValue::Invalid("A date cannot be compared with a time.".into()));
            }
            (Self::Text(own @ (Date | Time), left), Self::Text(_, right))
                if !matches!(other, Self::Text(Date, _)) || *own == Date =>
            {
                let stored = stored_form(if *own == Date { &Type::Date } else { &Type::Time }, right);
                in_order(left, stored.map_err(|advice| NoValue::Fault(advice.into()))?.trim_end())
            }
            // ABAP would compare the day number, which nobody means who writes 20261231.
            (Self::Text(Date, _), Self::Number(_, Number::Integer(number))) if *number > LAST_DAY => {
                return Err(NoValue::Invalid(format!("Put the date in quotes: '{number}'.")));
            }
            (Self::Text(..) | Self::Number(..), Self::Text(Date, _)) | (Self::Text(..), Self::Text(Time, _)) => {
                other.compare(self)?.reverse()
            }
            (Self::Bytes { bytes: left, is_string: false }, Self::Bytes { bytes: right, is_string: false }) => {
                let filled = |bytes: &[u8]| [bytes, &vec![0; left.len().max(right.len()) - bytes.len()]].concat();
                filled(left).cmp(&filled(right))
            }
            (Self::Bytes { bytes: left, .. }, Self::Bytes { bytes: right, .. }) => left.cmp(right),
            (Self::Bytes { .. }, Self::Text(Field(_) | String, _))
            | (Self::Text(Field(_) | String, _), Self::Bytes { .. }) => in_order(&self.text(), &other.text()),
            _ => {
                let calculation = self.calculation().max(other.calculation());
                self.as_number(calculation)?.order(&other.as_number(calculation)?)
            }
        })
    }

    /// Values of a type that has no known order can still be told apart.
    pub fn equals(&self, other: &Self) -> Outcome<bool> {
        match (self, other) {
            (Self::Other { text: left, .. }, Self::Other { text: right, .. }) => Ok(left == right),
            _ => Ok(self.compare(other)?.is_eq()),
        }
    }

    /// `CP`
    pub fn covers(&self, pattern: &Self) -> Outcome<bool> {
        let text = self.as_text()?;
        let filling = self.padded()?.len() - text.len();
        Ok(text::covers(&text, filling, &pattern.as_text()?).is_some())
    }

    /// Whether a table key finds this component. ABAP first converts the key to the component's type.
    pub fn is_found_by(&self, key: &Self) -> Outcome<bool> {
        match (self, key) {
            (Self::Text(TextType::Field(_), _), Self::Number(..)) => {
                Err(NoValue::Invalid(format!("The key is a text. Put it in quotes: '{}'.", key.text())))
            }
            (Self::Text(TextType::Field(width), own), _) => {
                Ok(own == text::slice(&key.as_text()?, 0..*width).trim_end_matches(' '))
            }
            (Self::Number(Calculation::Packed, Number::Decimal(own)), _) => {
                Ok(**own == arithmetic::round(&key.decimal(false)?, own.fractional_digit_count()))
            }
            (Self::Number(_, Number::Integer(own)), _) => Ok(*own == key.whole_number()?),
            _ => self.equals(key),
        }
    }
}
