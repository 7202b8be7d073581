//! Arithmetic in ABAP's calculation types.

use std::num::NonZeroU64;
use std::rc::Rc;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

use super::{Kind, Type, Typed, Value, calendar};
use crate::sandbox::runtime::{Outcome, fault, unsupported};
use crate::sandbox::syntax::Operator;

/// A calculation takes the last of these that an operand or its target asks for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Calculation {
    Integer,
    Integer8,
    Packed,
    Float,
    Decfloat,
}

const MAX_EXPONENT: i64 = 6144;

impl Calculation {
    pub fn of(ty: &Type) -> Self {
        match ty.kind {
            Kind::Integer(8) => Self::Integer8,
            Kind::Packed { .. } | Kind::Characters(_) | Kind::Digits(_) | Kind::String => Self::Packed,
            Kind::Float => Self::Float,
            Kind::Decfloat(_) => Self::Decfloat,
            _ => Self::Integer,
        }
    }

    /// The type that `DATA( )` gives a result. ABAP's well-known trap: a packed one has no decimals.
    pub fn inline_type(self) -> Rc<Type> {
        match self {
            Self::Integer => Type::integer(),
            Self::Integer8 => Type::named("INT8", Kind::Integer(8)),
            Self::Packed => Type::anonymous(Kind::Packed { length: 8, decimals: 0 }),
            Self::Float => Type::named("F", Kind::Float),
            Self::Decfloat => Type::named("DECFLOAT34", Kind::Decfloat(34)),
        }
    }

    /// A packed result keeps all its decimals until it is assigned.
    pub fn result(self, value: Value) -> Typed {
        let ty = match (&value, self) {
            (Value::Decimal(number), Self::Packed) => {
                Type::anonymous(Kind::Packed { length: 16, decimals: number.fractional_digit_count().clamp(0, 14) })
            }
            _ => self.inline_type(),
        };
        Typed { ty, value }
    }

    pub fn operand(self, operand: &Typed) -> Outcome<Value> {
        Ok(match (self, &operand.value) {
            (Self::Integer | Self::Integer8, _) => Value::Integer(operand.whole_number()?),
            (Self::Float, _) => Value::Float(operand.float()?),
            (_, Value::Decimal(_)) => operand.value.clone(),
            _ => Value::decimal(operand.decimal(self == Self::Decfloat)?),
        })
    }

    /// Both values come from `operand`.
    pub fn apply(self, left: &Value, operator: Operator, right: &Value) -> Outcome<Value> {
        match (left, right) {
            (Value::Integer(left), Value::Integer(right)) => self.integer(on_integers(*left, operator, *right)?),
            (Value::Float(left), Value::Float(right)) => float(on_floats(*left, operator, *right)?),
            (Value::Decimal(left), Value::Decimal(right)) => self.decimal(self.on_decimals(left, operator, right)?),
            _ => unsupported("it needs numbers"),
        }
    }

    pub fn integer(self, number: i128) -> Outcome<Value> {
        let limit = if self == Self::Integer { i128::from(i32::MAX) } else { i128::from(i64::MAX) };
        if number > limit || number < -limit - 1 {
            Err(fault::INTEGER_OVERFLOW)
        } else {
            Ok(Value::Integer(number as i64))
        }
    }

    fn decimal(self, number: BigDecimal) -> Outcome<Value> {
        // A packed calculation that overflows its 31 digits is repeated with 63.
        let (digits, limit) = if self == Self::Packed { (63, 63) } else { (34, MAX_EXPONENT + 1) };
        match magnitude(&number) {
            size if size > limit => Err(fault::DECIMAL_OVERFLOW),
            size if size < -MAX_EXPONENT => Ok(Value::decimal(0.into())),
            _ => Ok(Value::decimal(with_digits(number, digits))),
        }
    }

    fn on_decimals(self, left: &BigDecimal, operator: Operator, right: &BigDecimal) -> Outcome<BigDecimal> {
        let scales = [left.fractional_digit_count(), right.fractional_digit_count()];
        let scale = scales[0].max(scales[1]);
        let at_scale = |number: &BigDecimal| number.with_scale(scale).into_bigint_and_scale().0;
        Ok(match operator {
            Operator::Add => BigDecimal::new(at_scale(left) + at_scale(right), scale),
            Operator::Subtract => BigDecimal::new(at_scale(left) - at_scale(right), scale),
            Operator::Multiply => {
                BigDecimal::new(&*left.as_bigint_and_scale().0 * &*right.as_bigint_and_scale().0, scales[0] + scales[1])
            }
            Operator::Power => return self.power(left, right),
            _ if right.is_zero() && left.is_zero() => BigDecimal::zero(),
            _ if right.is_zero() => return Err(fault::DECIMAL_ZERO_DIVIDE),
            Operator::Divide => divide(left, right, if self == Self::Packed { 31.max(left.digits()) } else { 34 }),
            Operator::Div | Operator::Mod => {
                let (left, right) = (at_scale(left), at_scale(right));
                let mut rest = &left % &right;
                if rest.is_negative() {
                    rest += right.abs();
                }
                if operator == Operator::Mod { BigDecimal::new(rest, scale) } else { ((left - rest) / right).into() }
            }
        })
    }

    fn power(self, base: &BigDecimal, exponent: &BigDecimal) -> Outcome<BigDecimal> {
        let (true, Some(times)) = (exponent.is_integer(), exponent.to_i32()) else {
            if exponent.double() == 1 {
                return square_root(base);
            }
            return unsupported("it has no decfloat34 powers with a fraction");
        };
        let (mut result, mut square, mut rest) = (BigDecimal::from(1), base.clone(), times.unsigned_abs());
        while rest > 0 {
            if magnitude(&square).abs() > MAX_EXPONENT {
                return Err(fault::DECIMAL_OVERFLOW);
            }
            if rest % 2 == 1 {
                result = with_digits(result * &square, 70);
            }
            square = with_digits(square.square(), 70);
            rest /= 2;
        }
        if times < 0 { self.on_decimals(&1.into(), Operator::Divide, &result) } else { Ok(result) }
    }
}

fn on_integers(left: i64, operator: Operator, right: i64) -> Outcome<i128> {
    let (left, right) = (i128::from(left), i128::from(right));
    Ok(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Power if right < 0 && left == 0 => return Err(fault::INTEGER_ZERO_DIVIDE),
        Operator::Power if right < 0 => (left as f64).powf(right as f64).round() as i128,
        Operator::Power => left.checked_pow(right.try_into().unwrap_or(u32::MAX)).ok_or(fault::INTEGER_OVERFLOW)?,
        _ if right == 0 && left == 0 => 0,
        _ if right == 0 => return Err(fault::INTEGER_ZERO_DIVIDE),
        // Each interim result is rounded, half away from zero.
        Operator::Divide => (2 * left.abs() + right.abs()) / (2 * right.abs()) * left.signum() * right.signum(),
        Operator::Div => left.div_euclid(right),
        Operator::Mod => left.rem_euclid(right),
    })
}

fn on_floats(left: f64, operator: Operator, right: f64) -> Outcome<f64> {
    Ok(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Power => left.powf(right),
        _ if right == 0.0 && left == 0.0 => 0.0,
        _ if right == 0.0 => return Err(fault::FLOAT_ZERO_DIVIDE),
        Operator::Divide => left / right,
        Operator::Div => left.div_euclid(right),
        Operator::Mod => left.rem_euclid(right),
    })
}

pub fn float(number: f64) -> Outcome<Value> {
    if number.is_nan() {
        return Err(fault::OUT_OF_DOMAIN);
    }
    // Adding zero turns a negative zero into the plain one.
    if number.is_finite() { Ok(Value::Float(number + 0.0)) } else { Err(fault::FLOAT_OVERFLOW) }
}

pub fn square_root(number: &BigDecimal) -> Outcome<BigDecimal> {
    let root = with_digits(number.sqrt().ok_or(fault::OUT_OF_DOMAIN)?, 34);
    Ok(without_trailing_zeros(&root, 0))
}

/// The number of digits before the point.
pub fn magnitude(number: &BigDecimal) -> i64 {
    if number.is_zero() { 0 } else { number.digits() as i64 - number.fractional_digit_count() }
}

/// Rounds half away from zero, or pads with zeros.
pub fn round(number: &BigDecimal, decimals: i64) -> BigDecimal {
    number.with_scale_round(decimals, RoundingMode::HalfUp)
}

pub fn with_digits(number: BigDecimal, digits: u64) -> BigDecimal {
    match NonZeroU64::new(digits) {
        Some(digits) if number.digits() > digits.get() => number.with_precision_round(digits, RoundingMode::HalfUp),
        _ => number,
    }
}

pub fn without_trailing_zeros(number: &BigDecimal, least_decimals: i64) -> BigDecimal {
    let short = number.normalized();
    short.with_scale(short.fractional_digit_count().max(least_decimals))
}

pub fn divide(left: &BigDecimal, right: &BigDecimal, digits: u64) -> BigDecimal {
    let shift = (digits + 2 + right.digits()).saturating_sub(left.digits());
    let ((dividend, left_scale), (divisor, right_scale)) = (left.as_bigint_and_scale(), right.as_bigint_and_scale());
    let quotient = &*dividend * BigInt::from(10).pow(shift as u32) / &*divisor;
    let quotient = BigDecimal::new(quotient, left_scale - right_scale + shift as i64);
    without_trailing_zeros(&with_digits(quotient, digits), (left_scale - right_scale).max(0))
}

/// Reads a number whose sign may lead or trail. Only `f` and the decfloats take an exponent.
fn parse(text: &str, takes_exponent: bool) -> Option<BigDecimal> {
    let text = text.trim_matches(' ');
    if text.is_empty() {
        return Some(BigDecimal::zero());
    }
    let unsigned = text.strip_prefix(['-', '+']).or(text.strip_suffix(['-', '+'])).unwrap_or(text).trim_matches(' ');
    let (digits, exponent) = match unsigned.split_once(['E', 'e']) {
        Some((digits, exponent)) if takes_exponent => (digits, i64::from(exponent.parse::<i16>().ok()?)),
        _ => (unsigned, 0),
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let all = [whole, fraction].concat();
    if all.is_empty() || all.len() > MAX_EXPONENT as usize || !all.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mantissa = all.parse::<u64>().map(BigInt::from).or_else(|_| all.parse()).ok()?;
    let is_negative = text.starts_with('-') || text.ends_with('-');
    Some(BigDecimal::new(if is_negative { -mantissa } else { mantissa }, fraction.len() as i64 - exponent))
}

impl Typed {
    /// The value as an integer, rounded if need be.
    pub fn whole_number(&self) -> Outcome<i64> {
        match (&self.value, &self.ty.kind) {
            (Value::Integer(number), _) => Ok(*number),
            (Value::Text(date), Kind::Date) => Ok(calendar::day_number(date).unwrap_or(0)),
            (Value::Text(time), Kind::Time) => Ok(calendar::seconds(time)),
            (Value::Bytes(bytes), _) => {
                Ok(bytes.iter().fold(0_i32, |number, byte| number << 8 | i32::from(*byte)).into())
            }
            _ => round(&self.decimal(false)?, 0).to_i64().ok_or(fault::CONVERSION_OVERFLOW),
        }
    }

    /// A decfloat reads an exponent in a text, and takes 17 digits of a float.
    pub fn decimal(&self, for_decfloat: bool) -> Outcome<BigDecimal> {
        match (&self.value, &self.ty.kind) {
            (Value::Decimal(number), _) => Ok(BigDecimal::clone(number)),
            (Value::Integer(_) | Value::Bytes(_), _) | (_, Kind::Date | Kind::Time) => Ok(self.whole_number()?.into()),
            (Value::Float(number), _) => {
                let exact = BigDecimal::try_from(*number).map_err(|_| fault::CONVERSION_OVERFLOW)?;
                Ok(if for_decfloat { without_trailing_zeros(&with_digits(exact, 17), 0) } else { exact })
            }
            (Value::Text(text), _) => parse(text, for_decfloat).ok_or(fault::NO_NUMBER),
            _ => unsupported("it needs a number"),
        }
    }

    pub fn float(&self) -> Outcome<f64> {
        match &self.value {
            Value::Float(number) => Ok(*number),
            Value::Integer(number) => Ok(*number as f64),
            _ => {
                let number = self.decimal(true)?.to_scientific_notation().parse().ok();
                number.filter(|number: &f64| number.is_finite()).ok_or(fault::CONVERSION_OVERFLOW)
            }
        }
    }
}
