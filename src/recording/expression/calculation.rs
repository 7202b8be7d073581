//! Arithmetic. ABAP settles one calculation type from all operands, and only then calculates.

use std::cmp::Ordering;

use super::evaluator::{Evaluator, unsupported};
use super::{Outcome, functions};
use crate::abap::expression::arithmetic::{self, Calculation, Number};
use crate::abap::expression::{Constructor, Expr, Form, Operator, Typing, calendar, text};
use crate::abap::types::{Computed, TextType, Value};

/// The arithmetic of an expression, with the values of its operands in place.
enum Term {
    Operand(Value),
    Operation(Box<Term>, Operator, Box<Term>),
    Function(arithmetic::Numeric, Vec<Term>),
}

impl Term {
    fn calculation(&self) -> Calculation {
        match self {
            Self::Operand(value) => value.calculation(),
            Self::Operation(left, operator, right) => {
                let least = if *operator == Operator::Power { Calculation::Float } else { Calculation::Integer };
                least.max(left.calculation()).max(right.calculation())
            }
            Self::Function(_, terms) => terms.iter().map(Self::calculation).max().unwrap_or(Calculation::Integer),
        }
    }

    fn work_out(&self, calculation: Calculation) -> Computed<Number> {
        Ok(match self {
            Self::Operand(value) => value.as_number(calculation)?,
            Self::Operation(left, operator, right) => {
                calculation.apply(&left.work_out(calculation)?, *operator, &right.work_out(calculation)?)?
            }
            Self::Function(function, terms) => {
                let numbers = terms.iter().map(|term| term.work_out(calculation));
                function(calculation, &numbers.collect::<Computed<Vec<_>>>()?)?
            }
        })
    }
}

pub fn is_calculation(expr: &Expr) -> bool {
    match expr {
        Expr::Arithmetic(..) => true,
        Expr::Call(_) | Expr::Part(..) => functions::numeric(expr).is_some(),
        _ => false,
    }
}

impl Evaluator<'_> {
    /// `target` is the calculation type of what receives the result. A lone operand stays as it is.
    pub(super) fn calculate(&mut self, expr: &Expr, target: Calculation) -> Outcome<Value> {
        match self.term(expr)? {
            Term::Operand(value) => Ok(value),
            term => {
                let calculation = term.calculation().max(target);
                Ok(Value::Number(calculation, term.work_out(calculation)?))
            }
        }
    }

    /// Where either side of a comparison calculates, the operands of both sides settle the calculation type.
    pub(super) fn order_of_calculations(&mut self, left: &Expr, right: &Expr) -> Outcome<Ordering> {
        let (left, right) = self.both(left, right, Self::term)?;
        let calculation = left.calculation().max(right.calculation());
        Ok(left.work_out(calculation)?.order(&right.work_out(calculation)?))
    }

    fn term(&mut self, expr: &Expr) -> Outcome<Term> {
        if let Expr::Arithmetic(left, operator, right) = expr {
            let (left, right) = self.both(&**left, &**right, Self::term)?;
            return Ok(Term::Operation(left.into(), *operator, right.into()));
        }

        let Some((function, call)) = functions::numeric(expr) else { return self.value(expr).map(Term::Operand) };
        let arguments = arithmetic::numeric_arguments(&call).ok_or_else(|| functions::other_parameters(&call));
        let arguments = self.noting(arguments)?;
        Ok(Term::Function(function, self.each(arguments, Self::term)?))
    }

    /// `CONV` is the way to choose a calculation type, and to see a day number as a date.
    pub(super) fn convert(&mut self, constructor: &Constructor) -> Outcome<Value> {
        let (Some(Typing::Named { name, .. }), Form::Conv(source), []) =
            (&constructor.spec, &constructor.form, &constructor.lets[..])
        else {
            return Err(unsupported("constructors other than CONV with a type"));
        };
        let calculation = match &**name {
            "I" | "D" | "T" => Calculation::Integer,
            "INT8" => Calculation::Integer8,
            "F" => Calculation::Float,
            "DECFLOAT34" => Calculation::Decfloat,
            _ => return Err(unsupported("CONV to types other than i, int8, f, decfloat34, d and t")),
        };

        let value = self.calculate(source, calculation)?;
        Ok(match (&**name, &value) {
            ("D", Value::Text(_, text)) => Value::Text(TextType::Date, text::fitted(text, 8, " ")),
            ("T", Value::Text(_, text)) => Value::Text(TextType::Time, text::fitted(text, 6, "0")),
            ("D", _) => Value::Text(TextType::Date, calendar::date_of(value.whole_number()?)),
            ("T", _) => Value::Text(TextType::Time, calendar::time_of(value.whole_number()?)),
            _ => Value::Number(calculation, value.as_number(calculation)?),
        })
    }
}
