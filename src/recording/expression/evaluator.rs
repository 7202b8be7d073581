//! Works an expression out from the values that have been read, and notes what else it needs. It sends nothing.
//!
//! Every operand is visited even after one has failed, so that one pass names all that must be read.

use std::sync::Arc;

use super::calculation::is_calculation;
use super::places::fixed_name;
use super::{Cells, NoValue, Operands, Outcome, functions};
use crate::abap::expression::arithmetic::Calculation;
use crate::abap::expression::{Embedded, Expr};
use crate::abap::types::{Rules, Value};
use crate::abap::value::constant;
use crate::adt::variables::{Shape, Variable};
use crate::recording::Values;

pub enum Found {
    Variable(Arc<Variable>),
    Value(Value),
}

pub struct Evaluation {
    pub result: Outcome<Found>,
    /// The first part that no values could make right, even one in a branch that was not taken.
    pub mistake: Option<NoValue>,
    /// All that it has looked at, and the rows that it may look at next.
    pub used: Operands,
    pub missing: Missing,
    pub looks_up_rows: bool,
}

/// What the result waits for.
#[derive(Clone, Default)]
pub struct Missing {
    pub operands: Operands,
    /// The values that SAP has cut, and that are needed whole.
    pub cut: Vec<Arc<Variable>>,
}

pub struct Evaluator<'a> {
    pub(super) values: &'a Values,
    /// In a filter, the names are those of this row's cells, and not of variables.
    pub(super) row: Option<&'a dyn Cells>,
    pub(super) used: Operands,
    pub(super) missing: Missing,
    pub(super) looks_up_rows: bool,
    pub(super) mistake: Option<NoValue>,
}

impl<'a> Evaluator<'a> {
    pub fn new(values: &'a Values) -> Self {
        Self {
            values,
            row: None,
            used: Operands::default(),
            missing: Missing::default(),
            looks_up_rows: false,
            mistake: None,
        }
    }

    pub fn run(mut self, tree: &Outcome<Expr>) -> Evaluation {
        let result = match tree {
            Ok(tree) => self.find(tree),
            Err(mistake) => self.noting(Err(mistake.clone())),
        };
        // A structure is shown by its components, so they are noted as needed.
        if let Ok(Found::Variable(variable)) = &result
            && variable.shape == Shape::Structure
        {
            drop(self.components(variable));
        }

        let Self { mistake, used, missing, looks_up_rows, .. } = self;
        Evaluation { result, mistake, used, missing, looks_up_rows }
    }

    pub(super) fn rules(&self) -> Rules {
        if self.row.is_some() { Rules::Lenient } else { Rules::Abap }
    }

    /// Keeps the first mistake, and passes the outcome on.
    pub(super) fn noting<T>(&mut self, outcome: Outcome<T>) -> Outcome<T> {
        if let Err(mistake @ NoValue::Invalid(_)) = &outcome {
            self.mistake.get_or_insert_with(|| mistake.clone());
        }
        outcome
    }

    /// Visits all of the items, and gives the first failure.
    pub(super) fn each<Item, T>(
        &mut self,
        items: impl IntoIterator<Item = Item>,
        mut visit: impl FnMut(&mut Self, Item) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let outcomes: Vec<_> = items.into_iter().map(|item| visit(self, item)).collect();
        outcomes.into_iter().collect()
    }

    /// Visits both sides, and gives the first failure.
    pub(super) fn both<Side, T>(
        &mut self,
        left: Side,
        right: Side,
        visit: fn(&mut Self, Side) -> Outcome<T>,
    ) -> Outcome<(T, T)> {
        let left = visit(self, left);
        let right = visit(self, right);
        Ok((left?, right?))
    }

    /// A variable as it is, whatever its shape, or else a computed value.
    pub(super) fn find(&mut self, expr: &Expr) -> Outcome<Found> {
        let found = if !expr.is_path() || matches!(expr, Expr::Part(..)) {
            self.compute(expr).map(Found::Value)
        } else if let Expr::Name(name) = expr
            && let Some(text) = constant(name)
        {
            Ok(Found::Value(Value::field(text)))
        } else if let Some(row) = self.row {
            cell(row, expr).map(Found::Value)
        } else {
            self.variable(expr).map(Found::Variable)
        };
        self.noting(found)
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Outcome<Value> {
        let found = self.find(expr)?;
        self.single(found)
    }

    /// Fails for what is not a single value.
    pub(super) fn single(&mut self, found: Found) -> Outcome<Value> {
        let variable = match found {
            Found::Value(value) => return Ok(value),
            Found::Variable(variable) => variable,
        };
        let name = &variable.name;
        let mistake = match variable.shape {
            Shape::Elementary if variable.is_cut => return self.uncut(&variable),
            Shape::Elementary => return Ok(variable.typed_value()),
            Shape::Unknown => return Err(unassigned(&variable)),
            Shape::Table => format!("{name} is a table. Name a row, or count them with lines( )."),
            Shape::Reference => format!("{name} is a reference. Its value is {name}->*."),
            Shape::Structure | Shape::Object => format!("{name} is not a single value. Name one of its parts."),
        };
        Err(NoValue::Invalid(mistake))
    }

    fn compute(&mut self, expr: &Expr) -> Outcome<Value> {
        match expr {
            Expr::Integer(number) => Ok(Value::integer((*number).into())),
            Expr::LongNumber(digits) => {
                Ok(Value::Number(Calculation::Packed, Value::string(&**digits).as_number(Calculation::Packed)?))
            }
            Expr::Text(text) => Ok(Value::field(text)),
            Expr::String(text) => Ok(Value::string(&**text)),
            Expr::Concat(parts) => Ok(Value::string(self.each(parts, Self::operand_of_concatenation)?.concat())),
            Expr::Template(parts) => Ok(Value::string(self.each(parts, Self::part_of_template)?.concat())),
            Expr::Constructor(constructor) => self.convert(constructor),
            _ => self.compute_operation(expr),
        }
    }

    fn compute_operation(&mut self, expr: &Expr) -> Outcome<Value> {
        if is_calculation(expr) {
            return self.calculate(expr, Calculation::Integer);
        }
        if let Some(call) = functions::call_in(expr) {
            return self.call(&call);
        }
        if let Expr::Part(whole, offset, length) = expr {
            let whole = self.value(whole);
            let (offset, length) = self.both(offset.as_deref(), length.as_deref(), Self::optional_number)?;
            return Ok(whole?.part(offset.unwrap_or(0), length)?);
        }
        if expr.is_condition() {
            return self.truth(expr).map(Value::Truth);
        }
        Err(unsupported("bit operators, LET and THROW"))
    }

    fn operand_of_concatenation(&mut self, operand: &Expr) -> Outcome<String> {
        Ok(self.value(operand)?.as_text()?)
    }

    fn part_of_template(&mut self, part: &Embedded) -> Outcome<String> {
        if !part.options.is_empty() {
            return self.noting(Err(unsupported("the options of a string template")));
        }
        Ok(self.value(&part.value)?.text())
    }

    fn optional_number(&mut self, expr: Option<&Expr>) -> Outcome<Option<i64>> {
        match expr {
            Some(expr) => Ok(Some(self.value(expr)?.whole_number()?)),
            None => Ok(None),
        }
    }
}

fn cell(row: &dyn Cells, path: &Expr) -> Outcome<Value> {
    if let Expr::Name(name) = path {
        return row.cell(name);
    }
    row.cell(&fixed_name(path).ok_or_else(|| unsupported("the rows of other tables in a filter"))?)
}

pub(super) fn unassigned(variable: &Variable) -> NoValue {
    NoValue::Fault(format!("{} has no value: {}.", variable.name, variable.text()))
}

pub(super) fn unsupported(what: &str) -> NoValue {
    NoValue::Invalid(format!("The debugger does not compute {what}."))
}
