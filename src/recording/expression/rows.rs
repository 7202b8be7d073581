//! A condition on the rows of a table, whose names are columns.

use super::evaluator::Evaluator;
use super::{Expression, NoValue, Outcome};
use crate::abap::types::Value;
use crate::recording::Values;

/// One row of a table.
pub trait Cells {
    /// `column` is in upper case.
    fn cell(&self, column: &str) -> Result<Value, NoValue>;

    /// Whether the row is made up, to find a condition's columns and mistakes. No part of the condition is then skipped.
    fn is_sample(&self) -> bool;
}

impl Expression {
    /// The first part of a condition that could have no value in any row like this one.
    pub fn mistake_in(&self, sample: &dyn Cells) -> Option<NoValue> {
        let nothing = Values::default();
        Evaluator { row: Some(sample), ..Evaluator::new(&nothing) }.run(&self.tree).mistake
    }

    /// Whether the condition holds, for each of the rows.
    pub fn holds_in<Row: Cells>(&self, rows: &[Row]) -> Vec<Outcome<bool>> {
        let nothing = Values::default();
        let mut evaluator = Evaluator::new(&nothing);
        let mut verdicts = Vec::new();
        for row in rows {
            evaluator.row = Some(row);
            verdicts.push(self.tree.as_ref().map_err(NoValue::clone).and_then(|tree| evaluator.truth(tree)));
        }
        verdicts
    }
}
