//! A single value with its ABAP type, and how it converts to another.

use bigdecimal::{BigDecimal, ToPrimitive, Zero};

use super::Type;
use crate::abap::expression::arithmetic::{self, Calculation, Fault, Number};
use crate::abap::expression::{calendar, text};

/// How much of a text an error quotes.
const QUOTED_CHARACTERS: usize = 40;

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
        technical_type: Type,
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

/// Why values cannot be converted or compared. Each holds a message for the user.
#[derive(Debug, Clone, PartialEq)]
pub enum ValueError {
    /// It fails with these values, as a division by zero does.
    Fault(String),
    /// It fails whatever the values are.
    Invalid(String),
}

pub type Computed<T> = Result<T, ValueError>;

impl From<Fault> for ValueError {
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
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// A number with its sign on either side. An empty text is none.
pub(super) fn number_in(text: &str) -> Option<BigDecimal> {
    if text.trim_matches(' ').is_empty() { None } else { arithmetic::parse(text, true) }
}

/// The number that a variable of this type holds, if the type is numeric and the text is such a number.
fn typed_number(technical_type: &Type, text: &str) -> Option<Value> {
    let (calculation, number) = match technical_type {
        Type::Integer1 | Type::Integer2 | Type::Integer => (Calculation::Integer, Number::Integer(text.parse().ok()?)),
        Type::Integer8 => (Calculation::Integer8, Number::Integer(text.parse().ok()?)),
        Type::Packed => (Calculation::Packed, Number::decimal(number_in(text)?)),
        Type::Decfloat16 | Type::Decfloat34 => (Calculation::Decfloat, Number::decimal(number_in(text)?)),
        Type::Float => (Calculation::Float, nearest_float(&number_in(text)?).ok()?),
        _ => return None,
    };
    Some(Value::Number(calculation, number))
}

pub(super) fn nearest_float(number: &BigDecimal) -> Result<Number, Fault> {
    arithmetic::float(number.to_scientific_notation().parse().unwrap_or(f64::INFINITY))
}

impl Value {
    pub fn integer(number: i64) -> Self {
        Self::Number(Calculation::Integer, Number::Integer(number))
    }

    pub fn count(count: usize) -> Self {
        Self::integer(count as i64)
    }

    pub fn string(text: impl Into<String>) -> Self {
        Self::Text(TextType::String, text.into())
    }

    /// A text field literal.
    pub fn field(text: &str) -> Self {
        Self::Text(TextType::Field(length(text).max(1)), text.trim_end_matches(' ').into())
    }

    /// The value that the debugger shows as `text`. `width` is the length of a text field.
    pub fn read(technical_type: &Type, width: usize, text: &str) -> Self {
        match technical_type.of_shown_value() {
            Type::Characters => Self::Text(TextType::Field(width), text.trim_end_matches(' ').into()),
            Type::String => Self::Text(TextType::String, text.into()),
            Type::Digits => Self::Text(TextType::Digits, text.into()),
            Type::Date => Self::Text(TextType::Date, text.into()),
            Type::Time => Self::Text(TextType::Time, text.into()),
            Type::Bytes => Self::Bytes { bytes: text::unhex(text), is_string: false },
            Type::ByteString => Self::Bytes { bytes: text::unhex(text), is_string: true },
            other => match typed_number(other, text) {
                Some(number) => number,
                None => Self::Other { technical_type: other.clone(), text: text.into() },
            },
        }
    }

    /// The type and the length that a variable with this value has.
    pub fn type_and_length(&self) -> (Type, usize) {
        match self {
            Self::Number(Calculation::Integer, _) => (Type::Integer, 4),
            Self::Number(Calculation::Integer8, _) => (Type::Integer8, 8),
            Self::Number(Calculation::Packed, _) => (Type::Packed, 16),
            Self::Number(Calculation::Float, _) => (Type::Float, 8),
            Self::Number(Calculation::Decfloat, _) => (Type::Decfloat34, 16),
            Self::Text(TextType::Field(width), _) => (Type::Characters, *width),
            Self::Text(TextType::String, text) => (Type::String, length(text)),
            Self::Text(TextType::Digits, text) => (Type::Digits, length(text)),
            Self::Text(TextType::Date, _) => (Type::Date, 8),
            Self::Text(TextType::Time, _) => (Type::Time, 6),
            Self::Bytes { bytes, is_string: true } => (Type::ByteString, bytes.len()),
            Self::Bytes { bytes, is_string: false } => (Type::Bytes, bytes.len()),
            Self::Truth(_) => (Type::Condition, 1),
            Self::Other { technical_type, text } => (technical_type.clone(), length(text)),
        }
    }

    /// As the debugger shows a variable.
    pub fn shown(&self) -> String {
        match self {
            Self::Number(_, Number::Float(number)) => arithmetic::scientific(*number, 16),
            _ => self.text(),
        }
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
    pub fn as_text(&self) -> Computed<String> {
        let shown = self.shown();
        match (self, shown.strip_prefix('-')) {
            (Self::Truth(_) | Self::Other { .. }, _) => Err(self.unfit("text")),
            (Self::Number(Calculation::Integer | Calculation::Integer8 | Calculation::Packed, _), Some(digits)) => {
                Ok(format!("{digits}-"))
            }
            _ => Ok(shown),
        }
    }

    /// With the blanks that fill a text field.
    pub(super) fn padded(&self) -> Computed<String> {
        let text = self.as_text()?;
        let Self::Text(TextType::Field(width), _) = self else { return Ok(text) };
        let filling = " ".repeat(width.saturating_sub(length(&text)));
        Ok(text + &filling)
    }

    fn unfit(&self, wanted: &str) -> ValueError {
        ValueError::Invalid(match self {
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

    /// The number that a person reads in it: 0.1 for the nearest value of type `f`, and 7 for the NUMC `0007`.
    /// Texts, dates and bytes have none.
    pub fn plain_number(&self) -> Option<BigDecimal> {
        match self {
            Self::Number(_, Number::Float(number)) => format!("{number:e}").parse().ok(),
            Self::Number(..) => self.decimal(true).ok(),
            Self::Text(TextType::Digits, text) => number_in(text),
            Self::Other { technical_type, text } if technical_type.may_be_numeric() => number_in(text),
            _ => None,
        }
    }

    /// The number that ABAP converts it to. Only the floating types take a text with an exponent.
    pub(super) fn decimal(&self, takes_exponent: bool) -> Computed<BigDecimal> {
        Ok(match self {
            Self::Number(_, Number::Integer(number)) => (*number).into(),
            Self::Number(_, Number::Decimal(number)) => BigDecimal::clone(number),
            Self::Number(_, Number::Float(number)) => {
                let exact = BigDecimal::try_from(*number).map_err(|_| Fault::FloatOverflow)?;
                arithmetic::without_trailing_zeros(&arithmetic::with_digits(exact, 17), 0)
            }
            Self::Text(TextType::Date, date) => calendar::day_number(date).unwrap_or(0).into(),
            Self::Text(TextType::Time, time) => calendar::seconds(time).into(),
            Self::Text(_, text) => arithmetic::parse(text, takes_exponent).ok_or_else(|| {
                ValueError::Fault(format!("`{}` is not a number.", text::slice(text, 0..QUOTED_CHARACTERS)))
            })?,
            Self::Bytes { bytes, .. } => bytes.iter().fold(0_i32, |number, byte| number << 8 | i32::from(*byte)).into(),
            Self::Truth(_) | Self::Other { .. } => return Err(self.unfit("number")),
        })
    }

    /// Rounded if need be.
    pub fn whole_number(&self) -> Computed<i64> {
        if let Self::Number(_, Number::Integer(number)) = self {
            return Ok(*number);
        }
        Ok(arithmetic::round(&self.decimal(false)?, 0).to_i64().ok_or(Fault::IntegerOverflow)?)
    }

    pub fn as_number(&self, calculation: Calculation) -> Computed<Number> {
        Ok(match (calculation, self) {
            (_, Self::Number(own, number)) if *own == calculation => number.clone(),
            (Calculation::Integer | Calculation::Integer8, _) => calculation.integer(self.whole_number()?.into())?,
            (Calculation::Float, _) => nearest_float(&self.decimal(true)?)?,
            _ => Number::decimal(self.decimal(calculation == Calculation::Decfloat)?),
        })
    }

    pub fn is_initial(&self) -> Computed<bool> {
        Ok(match self {
            Self::Number(..) => self.decimal(false)?.is_zero(),
            Self::Text(TextType::Field(_) | TextType::String, text) => text.is_empty(),
            Self::Text(_, digits) => !digits.is_empty() && digits.bytes().all(|digit| digit == b'0'),
            Self::Bytes { bytes, is_string: true } => bytes.is_empty(),
            Self::Bytes { bytes, .. } => bytes.iter().all(|byte| *byte == 0),
            Self::Truth(holds) => !holds,
            Self::Other { technical_type, .. } => {
                let message = format!("The initial value of type {technical_type} is not known here.");
                return Err(ValueError::Invalid(message));
            }
        })
    }

    /// `value+offset(count)`
    pub fn part(&self, offset: i64, count: Option<i64>) -> Computed<Self> {
        match self {
            Self::Bytes { bytes, is_string } => {
                Ok(Self::Bytes { bytes: section(bytes, offset, count)?.to_vec(), is_string: *is_string })
            }
            Self::Text(text_type, _) => {
                let units: Vec<u16> = self.padded()?.encode_utf16().collect();
                let part = String::from_utf16_lossy(section(&units, offset, count)?);
                Ok(match text_type {
                    TextType::String => Self::string(part),
                    TextType::Field(_) => Self::field(&part),
                    _ => Self::Text(TextType::Digits, part),
                })
            }
            _ => Err(ValueError::Invalid("Only texts, dates, times and bytes take an offset or a length.".into())),
        }
    }
}

fn section<T>(all: &[T], offset: i64, count: Option<i64>) -> Computed<&[T]> {
    let size = all.len();
    match text::section(size, offset, count) {
        Some(range) => Ok(&all[range]),
        None => {
            Err(ValueError::Fault(format!("The offset or the length lies outside the value, whose length is {size}.")))
        }
    }
}
