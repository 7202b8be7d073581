//! Whether a condition holds. Two single values are compared in `abap::types`.

use std::cmp::Ordering;
use std::sync::Arc;

use super::calculation::is_calculation;
use super::evaluator::{Evaluator, Found, unassigned, unsupported};
use super::{NoValue, Outcome, functions};
use crate::abap::expression::{Comparison, Expr, Predicate};
use crate::adt::variables::{Shape, Variable};

impl Evaluator<'_> {
    pub(super) fn truth(&mut self, expr: &Expr) -> Outcome<bool> {
        let truth = match expr {
            Expr::Not(inner) => self.truth(inner).map(|holds| !holds),
            Expr::And(parts) => self.joined(parts, false),
            Expr::Or(parts) => self.joined(parts, true),
            Expr::Equiv(left, right) => self.both(&**left, &**right, Self::truth).map(|(left, right)| left == right),
            Expr::Is(operand, predicate) => self.is(operand, predicate),
            Expr::Compare(left, comparison, right) => self.compare(left, *comparison, right),
            _ => self.predicate_function(expr),
        };
        self.noting(truth)
    }

    fn predicate_function(&mut self, expr: &Expr) -> Outcome<bool> {
        if !functions::is_predicate(expr) {
            return Err(NoValue::Invalid("A condition is needed here, not a value.".into()));
        }
        Ok(!self.value(expr)?.is_initial()?)
    }

    /// The first part whose truth is `deciding` decides the whole. As in ABAP, what follows it cannot fail the whole:
    /// `lo IS BOUND AND lo->a > 1`.
    fn joined(&mut self, parts: &[Expr], deciding: bool) -> Outcome<bool> {
        let mut result = Ok(!deciding);
        for part in parts {
            if result != Ok(deciding) {
                let truth = self.truth(part);
                result = result.and(truth);
            } else if self.row.is_none_or(|row| row.is_sample()) {
                // The part is visited for its mistakes and for what it uses, and the result waits for none of it.
                let missing = self.missing.clone();
                drop(self.truth(part));
                self.missing = missing;
            }
        }
        result
    }

    fn compare(&mut self, left: &Expr, comparison: Comparison, right: &Expr) -> Outcome<bool> {
        match comparison {
            Comparison::Order(passing) => self.is_in_order(left, passing, right),
            Comparison::In => {
                self.looks_up_rows = true;
                let (value, ranges) = (self.value(left), self.table(right));
                self.is_in(&value?, &*ranges?)
            }
            Comparison::Bits { .. } => Err(unsupported("bit operators")),
            _ => {
                let (left, right) = self.both(left, right, Self::value)?;
                Ok(self.rules().searches(&left, comparison, &right)?)
            }
        }
    }

    /// `passing` holds the orderings for which the comparison is true.
    fn is_in_order(&mut self, left: &Expr, passing: &[Ordering], right: &Expr) -> Outcome<bool> {
        if is_calculation(left) || is_calculation(right) {
            return Ok(passing.contains(&self.order_of_calculations(left, right)?));
        }

        let (left, right) = self.both(left, right, Self::find)?;
        match passing {
            [Ordering::Equal] => self.are_equal(left, right),
            [Ordering::Less, Ordering::Greater] => Ok(!self.are_equal(left, right)?),
            _ => {
                let (left, right) = self.both(left, right, Self::single)?;
                Ok(passing.contains(&self.rules().order(&left, &right)?))
            }
        }
    }

    fn are_equal(&mut self, left: Found, right: Found) -> Outcome<bool> {
        if let (Found::Variable(left), Found::Variable(right)) = (&left, &right) {
            match (left.shape, right.shape) {
                (Shape::Object, Shape::Object) => return Ok(identity(left)? == identity(right)?),
                (Shape::Structure, Shape::Structure) => return self.are_equal_structures(left, right),
                _ => {}
            }
        }
        let (left, right) = self.both(left, right, Self::single)?;
        Ok(self.rules().are_equal(&left, &right)?)
    }

    fn are_equal_structures(&mut self, left: &Variable, right: &Variable) -> Outcome<bool> {
        let (left, right) = self.both(left, right, Self::components)?;
        if left.len() != right.len() {
            return Err(NoValue::Invalid("The two structures have different components.".into()));
        }
        let pairs = left.into_iter().map(Found::Variable).zip(right.into_iter().map(Found::Variable));
        let verdicts = self.each(pairs, |evaluator, (left, right)| evaluator.are_equal(left, right))?;
        Ok(!verdicts.contains(&false))
    }

    fn is(&mut self, operand: &Expr, predicate: &Predicate) -> Outcome<bool> {
        if matches!(predicate, Predicate::Supplied | Predicate::InstanceOf(_)) {
            return Err(unsupported("IS SUPPLIED and IS INSTANCE OF"));
        }
        match (predicate, self.find(operand)?) {
            (Predicate::Initial, Found::Value(value)) => Ok(value.is_initial()?),
            (Predicate::Initial, Found::Variable(variable)) => self.is_initial(variable),
            (Predicate::Assigned, Found::Variable(variable)) if variable.shape != Shape::Unknown => Ok(true),
            (Predicate::Assigned, Found::Variable(variable)) if variable.value.is_empty() => Ok(false),
            (_, Found::Variable(variable)) if variable.shape == Shape::Unknown => Err(unassigned(&variable)),
            (_, Found::Variable(variable)) if matches!(variable.shape, Shape::Object | Shape::Reference) => {
                Ok(!self.is_initial(variable)?)
            }
            _ => Err(NoValue::Invalid("IS BOUND takes a reference variable, and IS ASSIGNED a field symbol.".into())),
        }
    }

    fn is_initial(&mut self, variable: Arc<Variable>) -> Outcome<bool> {
        match variable.shape {
            Shape::Table => Ok(variable.rows == 0),
            Shape::Object => Ok(identity(&variable)?.is_none()),
            Shape::Reference => Ok(variable.is_initial_reference()),
            Shape::Structure => {
                let components = self.components(&variable)?;
                Ok(!self.each(components, Self::is_initial)?.contains(&false))
            }
            // The start of a long value is enough to tell that it has one.
            Shape::Elementary if variable.is_cut && !variable.typed_value().is_initial()? => Ok(false),
            _ => Ok(self.single(Found::Variable(variable))?.is_initial()?),
        }
    }
}

/// Which object a reference points at. `None` if it is initial.
fn identity(reference: &Variable) -> Outcome<Option<&str>> {
    // A recording without values holds a placeholder here.
    if !reference.value.starts_with('{') {
        return Err(NoValue::Fault(format!("{} has no value: {}.", reference.name, reference.value)));
    }
    Ok((!reference.is_initial_reference()).then_some(&reference.value))
}
