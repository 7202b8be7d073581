//! The sandbox's values as operands and results of a calculation.

use std::rc::Rc;

use bigdecimal::{BigDecimal, ToPrimitive};

use super::{Kind, Type, Typed, Value, calendar};
pub use crate::abap::expression::arithmetic::*;
use crate::sandbox::runtime::{Outcome, fault, unsupported};
use crate::sandbox::syntax::Operator;

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(number) => Self::Integer(number),
            Number::Decimal(number) => Self::Decimal(number),
            Number::Float(number) => Self::Float(number),
        }
    }
}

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
    pub fn result(self, value: impl Into<Value>) -> Typed {
        let value = value.into();
        let ty = match (&value, self) {
            (Value::Decimal(number), Self::Packed) => {
                Type::anonymous(Kind::Packed { length: 16, decimals: number.fractional_digit_count().clamp(0, 14) })
            }
            _ => self.inline_type(),
        };
        Typed { ty, value }
    }

    pub fn operand(self, operand: &Typed) -> Outcome<Number> {
        Ok(match (self, &operand.value) {
            (Self::Integer | Self::Integer8, _) => Number::Integer(operand.whole_number()?),
            (Self::Float, _) => Number::Float(operand.float()?),
            (_, Value::Decimal(number)) => Number::Decimal(number.clone()),
            _ => Number::decimal(operand.decimal(self == Self::Decfloat)?),
        })
    }
}

impl Typed {
    /// The sum with a value of the same type.
    pub fn plus(&self, value: &Value) -> Outcome<Typed> {
        let calculation = Calculation::of(&self.ty);
        let addend = calculation.operand(&Typed { ty: self.ty.clone(), value: value.clone() })?;
        let sum = calculation.apply(&calculation.operand(self)?, Operator::Add, &addend).map_err(fault::of)?;
        Ok(calculation.result(sum))
    }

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
