//! The built-in functions. They only read: a method is never called, since it could change the run.

use std::borrow::Cow;

use super::evaluator::{Evaluator, Found};
use super::places::Lookup;
use super::{NoValue, Outcome};
use crate::abap::expression::arithmetic::{self, Calculation, Number};
use crate::abap::expression::{Argument, Call, Expr, Receiver, text};
use crate::abap::types::{Type, Value, length};

/// These take one argument, and look at more than its value.
const INSPECTING: [&str; 7] = ["LINES", "LINE_EXISTS", "LINE_INDEX", "STRLEN", "XSTRLEN", "XSDBOOL", "BOOLC"];
const MAX_DECIMALS: i64 = 100;

/// A function's name, its parameters, and what it makes of their values. A sole argument with no name is `VAL`.
type Function = (&'static str, &'static [&'static str], fn(&[Value]) -> Outcome<Value>);

const FUNCTIONS: [Function; 19] = [
    ("NUMOFCHAR", &["VAL"], |values| Ok(Value::count(length(values[0].as_text()?.trim_end_matches(' '))))),
    ("TO_UPPER", &["VAL"], |values| Ok(Value::string(text::upper(&values[0].as_text()?)))),
    ("TO_LOWER", &["VAL"], |values| Ok(Value::string(text::lower(&values[0].as_text()?)))),
    ("REVERSE", &["VAL"], |values| Ok(Value::string(values[0].as_text()?.chars().rev().collect::<String>()))),
    ("CONDENSE", &["VAL"], |values| {
        let text = values[0].as_text()?;
        Ok(Value::string(text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")))
    }),
    ("SUBSTRING", &["VAL", "OFF"], |values| substring(&values[0], values[1].whole_number()?, None)),
    ("SUBSTRING", &["VAL", "LEN"], |values| substring(&values[0], 0, Some(values[1].whole_number()?))),
    ("SUBSTRING", &["VAL", "OFF", "LEN"], |values| {
        substring(&values[0], values[1].whole_number()?, Some(values[2].whole_number()?))
    }),
    ("SUBSTRING_BEFORE", &["VAL", "SUB"], |values| {
        searching(values, |all, part| Value::string(all.split_once(part).unwrap_or_default().0))
    }),
    ("SUBSTRING_AFTER", &["VAL", "SUB"], |values| {
        searching(values, |all, part| Value::string(all.split_once(part).unwrap_or_default().1))
    }),
    ("CONTAINS", &["VAL", "SUB"], |values| searching(values, |all, part| Value::Truth(all.contains(part)))),
    ("CONTAINS", &["VAL", "START"], |values| searching(values, |all, part| Value::Truth(all.starts_with(part)))),
    ("CONTAINS", &["VAL", "END"], |values| searching(values, |all, part| Value::Truth(all.ends_with(part)))),
    ("COUNT", &["VAL", "SUB"], |values| searching(values, |all, part| Value::count(all.matches(part).count()))),
    ("FIND", &["VAL", "SUB"], |values| {
        searching(values, |all, part| {
            let offset = all.find(part).map_or(-1, |byte| length(&all[..byte]) as i64);
            Value::integer(offset)
        })
    }),
    ("ROUND", &["VAL", "DEC"], |values| round(&values[0], values[1].whole_number()?)),
    ("SQRT", &["VAL"], |values| square_root(&values[0])),
    ("EXP", &["VAL"], |values| on_float(&values[0], f64::exp)),
    ("LOG", &["VAL"], |values| on_float(&values[0], f64::ln)),
];

fn substring(value: &Value, offset: i64, length: Option<i64>) -> Outcome<Value> {
    Ok(Value::string(value.as_text()?).part(offset, length)?)
}

fn searching(values: &[Value], search: fn(&str, &str) -> Value) -> Outcome<Value> {
    let part = values[1].as_text()?;
    if part.is_empty() {
        return Err(NoValue::Fault("The text to search for is empty. Write a blank as ` `.".into()));
    }
    Ok(search(&values[0].as_text()?, &part))
}

fn round(value: &Value, decimals: i64) -> Outcome<Value> {
    match value.as_number(Calculation::Decfloat)? {
        Number::Decimal(number) if (-MAX_DECIMALS..=MAX_DECIMALS).contains(&decimals) => {
            Ok(Value::Number(Calculation::Decfloat, Number::decimal(arithmetic::round(&number, decimals))))
        }
        _ => Err(NoValue::Fault(format!("round( ) takes at most {MAX_DECIMALS} decimals."))),
    }
}

fn square_root(value: &Value) -> Outcome<Value> {
    let Value::Number(Calculation::Decfloat, Number::Decimal(number)) = value else {
        return on_float(value, f64::sqrt);
    };
    Ok(Value::Number(Calculation::Decfloat, Number::decimal(arithmetic::square_root(number)?)))
}

fn on_float(value: &Value, function: fn(f64) -> f64) -> Outcome<Value> {
    match value.as_number(Calculation::Float)? {
        Number::Float(number) if value.calculation() != Calculation::Decfloat => {
            Ok(Value::Number(Calculation::Float, arithmetic::float(function(number))?))
        }
        _ => Err(NoValue::Invalid("This function is computed in type f only. Use CONV f( … ).".into())),
    }
}

fn is_built_in(name: &str) -> bool {
    INSPECTING.contains(&name)
        || FUNCTIONS.iter().any(|(known, ..)| *known == name)
        || arithmetic::numeric_function(name).is_some()
}

/// A call, also one without its blanks: to ABAP, `lines(itab)` is a variable with a length.
pub fn call_in(expr: &Expr) -> Option<Cow<'_, Call>> {
    match expr {
        Expr::Call(call) => Some(Cow::Borrowed(call)),
        Expr::Part(whole, None, Some(argument))
            if let Expr::Name(name) = &**whole
                && is_built_in(name) =>
        {
            let arguments = vec![Argument { name: None, value: Expr::clone(argument) }];
            Some(Cow::Owned(Call { arguments, ..Call::new(Receiver::Own, name.clone()) }))
        }
        _ => None,
    }
}

/// The call of a function that takes part in a calculation like an operator.
pub fn numeric(expr: &Expr) -> Option<(arithmetic::Numeric, Cow<'_, Call>)> {
    let call = call_in(expr).filter(|call| matches!(call.receiver, Receiver::Own))?;
    Some((arithmetic::numeric_function(&call.name)?, call))
}

pub fn is_predicate(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if matches!(&*call.name, "LINE_EXISTS" | "CONTAINS"))
}

pub fn other_parameters(call: &Call) -> NoValue {
    NoValue::Invalid(format!("The debugger does not compute {}( ) with these parameters.", call.name))
}

/// The call's arguments in the order of these parameters, if it has just those.
fn arguments_for<'a>(parameters: &[&str], call: &'a Call) -> Option<Vec<&'a Expr>> {
    let mut arguments = Vec::new();
    for parameter in parameters {
        let given = call.arguments.iter().find(|argument| argument.name.as_deref().unwrap_or("VAL") == *parameter)?;
        arguments.push(&given.value);
    }
    (arguments.len() == call.arguments.len()).then_some(arguments)
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Outcome<Value> {
        let name = &*call.name;
        if !matches!(call.receiver, Receiver::Own) || !is_built_in(name) {
            return Err(NoValue::Invalid(format!(
                "{name}( ) is not a function that the debugger computes, and it never calls a method. Step into the call."
            )));
        }
        if INSPECTING.contains(&name) {
            let [Argument { name: None, value }] = &call.arguments[..] else { return Err(other_parameters(call)) };
            return self.inspect(name, value);
        }

        for (known, parameters, function) in FUNCTIONS {
            if known == name
                && let Some(arguments) = arguments_for(parameters, call)
            {
                return function(&self.each(arguments, Self::value)?);
            }
        }
        Err(other_parameters(call))
    }

    fn inspect(&mut self, function: &str, argument: &Expr) -> Outcome<Value> {
        match (function, argument) {
            ("LINES", _) => Ok(Value::count(self.table(argument)?.rows as usize)),
            ("LINE_EXISTS", Expr::Row(table, row)) => Ok(Value::Truth(self.row(table, row)?.index.is_ok())),
            ("LINE_INDEX", Expr::Row(table, row)) => {
                let Lookup { table, index } = self.row(table, row)?;
                let index = match index {
                    // The rows of a hashed table have no numbers.
                    Ok(_) if table.is_hashed_table() => -1,
                    Ok(index) => index as i64,
                    Err(_) => 0,
                };
                Ok(Value::integer(index))
            }
            ("LINE_EXISTS" | "LINE_INDEX", _) => {
                Err(NoValue::Invalid(format!("{function}( ) takes a row, such as itab[ id = 7 ].")))
            }
            ("STRLEN" | "XSTRLEN", _) => self.length(function == "XSTRLEN", argument),
            _ => {
                let flag = if self.value(argument)?.is_initial()? { " " } else { "X" };
                Ok(if function == "BOOLC" { Value::string(flag) } else { Value::field(flag) })
            }
        }
    }

    fn length(&mut self, of_bytes: bool, argument: &Expr) -> Outcome<Value> {
        let found = self.find(argument)?;
        // SAP tells the length of a string that it has cut.
        if let Found::Variable(variable) = &found
            && variable.is_cut
            && variable.technical_type == Type::String
            && variable.length as usize > length(&variable.value)
            && !of_bytes
        {
            return Ok(Value::count(variable.length as usize));
        }

        match (self.single(found)?, of_bytes) {
            (Value::Bytes { bytes, .. }, true) => Ok(Value::count(bytes.len())),
            (Value::Text(_, text), false) => Ok(Value::count(length(&text))),
            _ => Err(NoValue::Invalid("strlen( ) takes a text, and xstrlen( ) bytes.".into())),
        }
    }
}
