//! Arithmetic in ABAP's calculation types.

use std::cmp::Ordering;
use std::num::NonZeroU64;
use std::rc::Rc;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

use super::{Call, Expr, Operator};

const MAX_EXPONENT: i64 = 6144;

/// A calculation takes the last of these that an operand or its target asks for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Calculation {
    Integer,
    Integer8,
    Packed,
    Float,
    Decfloat,
}

/// A value in a calculation type.
#[derive(Clone, PartialEq, PartialOrd)]
pub enum Number {
    Integer(i64),
    Decimal(Rc<BigDecimal>),
    Float(f64),
}

/// Why a calculation has no result.
#[derive(Clone, Copy)]
pub enum Fault {
    IntegerZeroDivide,
    DecimalZeroDivide,
    FloatZeroDivide,
    IntegerOverflow,
    DecimalOverflow,
    FloatOverflow,
    OutOfDomain,
    Unsupported(&'static str),
}

type Outcome<T> = Result<T, Fault>;

impl Number {
    pub fn decimal(number: BigDecimal) -> Self {
        Self::Decimal(number.into())
    }

    /// Both are of one calculation type.
    pub fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

impl Calculation {
    /// Both numbers are of this calculation type.
    pub fn apply(self, left: &Number, operator: Operator, right: &Number) -> Outcome<Number> {
        match (left, right) {
            (Number::Integer(left), Number::Integer(right)) => self.integer(on_integers(*left, operator, *right)?),
            (Number::Float(left), Number::Float(right)) => float(on_floats(*left, operator, *right)?),
            (Number::Decimal(left), Number::Decimal(right)) => self.decimal(self.on_decimals(left, operator, right)?),
            _ => Err(Fault::Unsupported("it needs numbers")),
        }
    }

    pub fn integer(self, number: i128) -> Outcome<Number> {
        let limit = if self == Self::Integer { i128::from(i32::MAX) } else { i128::from(i64::MAX) };
        if number > limit || number < -limit - 1 {
            Err(Fault::IntegerOverflow)
        } else {
            Ok(Number::Integer(number as i64))
        }
    }

    fn decimal(self, number: BigDecimal) -> Outcome<Number> {
        // A packed calculation that overflows its 31 digits is repeated with 63.
        let (digits, limit) = if self == Self::Packed { (63, 63) } else { (34, MAX_EXPONENT + 1) };
        match magnitude(&number) {
            size if size > limit => Err(Fault::DecimalOverflow),
            size if size < -MAX_EXPONENT => Ok(Number::decimal(0.into())),
            _ => Ok(Number::decimal(with_digits(number, digits))),
        }
    }

    fn on_decimals(self, left: &BigDecimal, operator: Operator, right: &BigDecimal) -> Outcome<BigDecimal> {
        let scales = [left.fractional_digit_count(), right.fractional_digit_count()];
        let scale = scales[0].max(scales[1]);
        Ok(match operator {
            Operator::Add => BigDecimal::new(units_at(left, scale) + units_at(right, scale), scale),
            Operator::Subtract => BigDecimal::new(units_at(left, scale) - units_at(right, scale), scale),
            Operator::Multiply => {
                BigDecimal::new(&*left.as_bigint_and_scale().0 * &*right.as_bigint_and_scale().0, scales[0] + scales[1])
            }
            Operator::Power => return self.power(left, right),
            // In ABAP, zero divided by zero is zero.
            _ if right.is_zero() && left.is_zero() => BigDecimal::zero(),
            _ if right.is_zero() => return Err(Fault::DecimalZeroDivide),
            Operator::Divide => divide(left, right, if self == Self::Packed { 31.max(left.digits()) } else { 34 }),
            Operator::Div | Operator::Mod => {
                let (left, right) = (units_at(left, scale), units_at(right, scale));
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
            return Err(Fault::Unsupported("it has no decfloat34 powers with a fraction"));
        };

        // By repeated squaring, with twice the digits that the result keeps.
        let (mut result, mut square, mut rest) = (BigDecimal::from(1), base.clone(), times.unsigned_abs());
        while rest > 0 {
            if magnitude(&square).abs() > MAX_EXPONENT {
                return Err(Fault::DecimalOverflow);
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

/// The number as a count of its last decimal place, if it had `scale` decimals.
fn units_at(number: &BigDecimal, scale: i64) -> BigInt {
    number.with_scale(scale).into_bigint_and_scale().0
}

fn on_integers(left: i64, operator: Operator, right: i64) -> Outcome<i128> {
    let (left, right) = (i128::from(left), i128::from(right));
    Ok(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Power if right < 0 && left == 0 => return Err(Fault::IntegerZeroDivide),
        Operator::Power if right < 0 => (left as f64).powf(right as f64).round() as i128,
        Operator::Power => left.checked_pow(right.try_into().unwrap_or(u32::MAX)).ok_or(Fault::IntegerOverflow)?,
        _ if right == 0 && left == 0 => 0,
        _ if right == 0 => return Err(Fault::IntegerZeroDivide),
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
        _ if right == 0.0 => return Err(Fault::FloatZeroDivide),
        Operator::Divide => left / right,
        Operator::Div => left.div_euclid(right),
        Operator::Mod => left.rem_euclid(right),
    })
}

/// Fails for a result that type `f` cannot hold.
pub fn float(number: f64) -> Outcome<Number> {
    if number.is_nan() {
        return Err(Fault::OutOfDomain);
    }
    // Adding zero turns a negative zero into the plain one.
    if number.is_finite() { Ok(Number::Float(number + 0.0)) } else { Err(Fault::FloatOverflow) }
}

pub fn square_root(number: &BigDecimal) -> Outcome<BigDecimal> {
    let root = with_digits(number.sqrt().ok_or(Fault::OutOfDomain)?, 34);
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

/// Rounds to this many significant digits.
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

/// The quotient to this many significant digits.
pub fn divide(left: &BigDecimal, right: &BigDecimal, digits: u64) -> BigDecimal {
    let shift = (digits + 2 + right.digits()).saturating_sub(left.digits());
    let ((dividend, left_scale), (divisor, right_scale)) = (left.as_bigint_and_scale(), right.as_bigint_and_scale());
    let quotient = &*dividend * BigInt::from(10).pow(shift as u32) / &*divisor;
    let quotient = BigDecimal::new(quotient, left_scale - right_scale + shift as i64);
    without_trailing_zeros(&with_digits(quotient, digits), (left_scale - right_scale).max(0))
}

/// Reads a number whose sign may lead or trail. Only `f` and the decfloats take an exponent.
pub fn parse(text: &str, takes_exponent: bool) -> Option<BigDecimal> {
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

/// As SAP writes type `f`: `1.5000000000000000E+00`.
pub fn scientific(number: f64, decimals: usize) -> String {
    let text = format!("{number:.decimals$E}");
    let (mantissa, exponent) = text.split_once('E').unwrap_or((&text, "0"));
    format!("{mantissa}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// Plain, unless that would take more places than a decfloat has.
pub fn decfloat(number: &BigDecimal) -> String {
    if (-6..=34).contains(&magnitude(number)) {
        return number.to_plain_string();
    }
    let text = number.normalized().to_scientific_notation();
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{mantissa}E{:+}", exponent.parse::<i64>().unwrap_or(0))
}

/// Type `f` as a string template shows it.
pub fn plain_float(number: f64) -> String {
    // Beyond its 17 digits, a plain number would show zeros that the value does not have.
    if number.abs() >= 1e17 {
        let text = scientific(number, 16);
        let (mantissa, exponent) = text.split_once('E').unwrap_or_default();
        return format!("{}E{exponent}", mantissa.trim_end_matches('0').trim_end_matches('.'));
    }
    let exact = BigDecimal::try_from(number).unwrap_or_default();
    decfloat(&without_trailing_zeros(&with_digits(exact, 17), 0))
}

/// A built-in function that works like an operator: its arguments count among the calculation's operands.
pub type Numeric = fn(Calculation, &[Number]) -> Outcome<Number>;

const NUMERIC_FUNCTIONS: [(&str, Numeric); 9] = [
    ("ABS", |calculation, values| calculation.apply(&values[0], Operator::Multiply, &sign(&values[0]))),
    ("SIGN", |_, values| Ok(sign(&values[0]))),
    ("CEIL", |_, values| whole(&values[0], RoundingMode::Ceiling, f64::ceil)),
    ("FLOOR", |_, values| whole(&values[0], RoundingMode::Floor, f64::floor)),
    ("TRUNC", |_, values| whole(&values[0], RoundingMode::Down, f64::trunc)),
    ("FRAC", |calculation, values| {
        calculation.apply(&values[0], Operator::Subtract, &whole(&values[0], RoundingMode::Down, f64::trunc)?)
    }),
    ("IPOW", |calculation, values| calculation.apply(&values[0], Operator::Power, &values[values.len() - 1])),
    ("NMAX", |_, values| Ok(values.iter().max_by(|a, b| a.order(b)).unwrap_or(&values[0]).clone())),
    ("NMIN", |_, values| Ok(values.iter().min_by(|a, b| a.order(b)).unwrap_or(&values[0]).clone())),
];

fn sign(value: &Number) -> Number {
    match value {
        Number::Integer(number) => Number::Integer(number.signum()),
        Number::Decimal(number) => Number::decimal(number.signum()),
        Number::Float(number) if *number != 0.0 => Number::Float(number.signum()),
        _ => value.clone(),
    }
}

fn whole(value: &Number, mode: RoundingMode, on_float: fn(f64) -> f64) -> Outcome<Number> {
    match value {
        Number::Decimal(number) => Ok(Number::decimal(number.with_scale_round(0, mode))),
        Number::Float(number) => float(on_float(*number)),
        _ => Ok(value.clone()),
    }
}

pub fn numeric_function(name: &str) -> Option<Numeric> {
    NUMERIC_FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, function)| *function)
}

/// The arguments of a numeric function, with `base` before `exp`. `None` if it has other parameters.
pub fn numeric_arguments(call: &Call) -> Option<Vec<&Expr>> {
    let mut arguments: Vec<_> = call.arguments.iter().collect();
    arguments.sort_by_key(|argument| &argument.name);
    let names: Vec<&str> = arguments.iter().map(|argument| argument.name.as_deref().unwrap_or_default()).collect();
    let is_valid = match &*call.name {
        "IPOW" => names == ["BASE", "EXP"],
        "NMAX" | "NMIN" => names.len() > 1 && names.iter().all(|name| name.starts_with("VAL")),
        _ => names == [""],
    };
    is_valid.then(|| arguments.into_iter().map(|argument| &argument.value).collect())
}
