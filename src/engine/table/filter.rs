//! Which rows of a table someone is looking for. SAP's own filter kills the debug session, so rows are tested here.
//!
//! A filter is a text to search for, or a condition in the language of all expressions, compared by lenient rules.

mod spelling;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use super::{Column, Row, Table, column_named};
use crate::abap::types::{Type, Value, contains_in_any_case};
use crate::engine::values::{Cells, Expression};
use crate::engine::{Error, NoValue, Result, Shape, typed};

const MAX_CHARACTERS: usize = 1_000;

/// The default filter leaves every row.
#[derive(Clone, Default)]
pub struct Filter {
    /// A row has to pass all of them.
    tests: Vec<Test>,
}

#[derive(Clone)]
struct Test {
    /// The table's columns whose values it takes.
    columns: Vec<usize>,
    wanted: Wanted,
}

#[derive(Clone)]
enum Wanted {
    /// It may stand anywhere in any column.
    Text(String),
    /// With the columns that it names, in the order of the test's.
    Condition(Expression, Vec<Column>),
    /// The one column has just this value.
    Exactly(String),
}

impl Filter {
    /// Takes `AMOUNT < 0 AND ID CP 'A*'`, or a text to search for. What starts like a condition is never searched for.
    pub fn parse(text: &str, table: &Table) -> Result<Self> {
        Ok(Self { tests: vec![Test::parse(text, &table.columns, &table.name)?] })
    }

    /// Of the rows that it leaves, keeps those with just this value in the column.
    pub fn narrow_to(&mut self, column: usize, value: &str) {
        self.tests.push(Test { columns: vec![column], wanted: Wanted::Exactly(value.into()) });
    }

    /// The columns whose values `matches` takes, in that order.
    pub(super) fn columns(&self) -> Vec<usize> {
        self.tests.iter().flat_map(|test| test.columns.iter().copied()).collect()
    }

    /// Whether it leaves the row, for each of the rows. Their values for `columns` start at `first_value`.
    pub(super) fn matches(&self, rows: &[Row], mut first_value: usize) -> Result<Vec<bool>> {
        let mut verdicts = vec![true; rows.len()];
        for test in &self.tests {
            for (verdict, passes) in verdicts.iter_mut().zip(test.passes(rows, first_value)?) {
                *verdict &= passes;
            }
            first_value += test.columns.len();
        }
        Ok(verdicts)
    }
}

impl Test {
    /// `owner` is what errors call the table.
    fn parse(text: &str, columns: &[Column], owner: &str) -> Result<Self> {
        let text = typed("filter", text, MAX_CHARACTERS)?;
        // SAP does not tell the columns of an empty table, and nothing can be found in it anyway.
        if columns.is_empty() || !spelling::starts_like_condition(&text, columns) {
            let plain = (0..columns.len()).filter(|index| columns[*index].shape == Shape::Elementary);
            return Ok(Self { columns: plain.collect(), wanted: Wanted::Text(spelling::without_quotes(&text)) });
        }

        let Some(condition) = Expression::condition(&spelling::with_values_quoted(&text, columns)) else {
            return Err(Error::invalid(format!(
                "`{text}` is not a condition. Write it like AMOUNT < 0 AND CITY = 'New York', with blanks around + - * / \
                 and a value with blanks in quotes. To search for this text, put all of it in quotes."
            )));
        };
        let sample = SampleRow { columns, owner, named: RefCell::default() };
        if let Some(mistake) = condition.mistake_in(&sample) {
            return Err(mistake.into());
        }

        let named = sample.named.into_inner();
        let own_columns = named.iter().map(|index| columns[*index].clone()).collect();
        Ok(Self { columns: named, wanted: Wanted::Condition(condition, own_columns) })
    }

    /// A value that SAP has left out matches nothing.
    fn passes(&self, rows: &[Row], first_value: usize) -> Result<Vec<bool>> {
        let cells = rows.iter().map(|row| &row.values[first_value..first_value + self.columns.len()]);
        let (condition, columns) = match &self.wanted {
            Wanted::Text(text) => return Ok(cells.map(|cells| holds_text(cells, text)).collect()),
            Wanted::Exactly(value) => return Ok(cells.map(|cells| cells[0].as_ref() == Some(value)).collect()),
            Wanted::Condition(condition, columns) => (condition, columns),
        };

        let cells: Vec<_> = cells.map(|values| RowCells { columns, values }).collect();
        let mut verdicts = Vec::new();
        for (row, verdict) in rows.iter().zip(condition.holds_in(&cells)) {
            verdicts.push(match verdict {
                Ok(holds) => holds,
                Err(NoValue::Unread(_)) => false,
                Err(reason) => return Err(Error::invalid(format!("The filter fails in row {}. {reason}", row.index))),
            });
        }
        Ok(verdicts)
    }
}

fn holds_text(cells: &[Option<String>], text: &str) -> bool {
    cells.iter().flatten().any(|cell| contains_in_any_case(cell, text))
}

struct RowCells<'a> {
    columns: &'a [Column],
    values: &'a [Option<String>],
}

impl Cells for RowCells<'_> {
    fn cell(&self, name: &str) -> std::result::Result<Value, NoValue> {
        for (column, value) in self.columns.iter().zip(self.values) {
            if let Some(text) = value
                && (column.name == name || column.name.eq_ignore_ascii_case(name))
            {
                return Ok(column.value(text));
            }
        }
        Err(NoValue::Unread(name.into()))
    }

    fn is_sample(&self) -> bool {
        false
    }
}

/// A row of made-up values, which notes the columns that it is asked for.
struct SampleRow<'a> {
    columns: &'a [Column],
    owner: &'a str,
    named: RefCell<Vec<usize>>,
}

impl Cells for SampleRow<'_> {
    fn cell(&self, name: &str) -> std::result::Result<Value, NoValue> {
        let index = column_named(self.columns, name, self.owner).map_err(|error| NoValue::Invalid(error.message))?;
        let mut named = self.named.borrow_mut();
        if !named.contains(&index) {
            named.push(index);
        }

        // Zeros pass for a number, a date and bytes, so a text column can be compared with any of these.
        let column = &self.columns[index];
        Ok(column.value(if column.technical_type == Type::Time { "000000" } else { "00000000" }))
    }

    fn is_sample(&self) -> bool {
        true
    }
}
