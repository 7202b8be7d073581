//! One pass over a table that sorts it, adds up a column or counts a column's values. It never gives half a pass.

use std::cmp::Reverse;
use std::collections::HashMap;

use bigdecimal::BigDecimal;

use super::order::{Keys, Order};
use super::sum::Adder;
pub use super::sum::{Sum, UnitSum};
use super::{Column, Filter, FromRows, Row, Table};
use crate::engine::{Engine, Error, Kind, Result};

/// For the keys of a sort, the subtotals and the distinct values together.
const MAX_HELD_BYTES: usize = 48 << 20;
/// About what an entry of a map takes beside its text.
const BYTES_PER_ENTRY: usize = 80;
const BYTES_PER_SUBTOTAL: usize = 3 * BYTES_PER_ENTRY;
/// Reading a row by itself costs about as much as reading this many in a page.
const COST_OF_SINGLE_ROW: u64 = 10;

/// What is to be found out. Columns are given by name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Questions {
    pub order: Option<Order>,
    pub sum: Option<String>,
    pub distinct: Option<String>,
}

/// The rows that count.
pub enum Among {
    All,
    Matches(Filter),
    /// The indexes are in rising order.
    Indexes(Vec<u64>),
}

#[derive(Debug)]
pub struct Findings {
    /// How many rows have counted.
    pub rows: u64,
    /// The rows' indexes, in the order that was asked for.
    pub sorted: Vec<u64>,
    pub sum: Sum,
    /// Each value with its count, the most frequent first.
    pub distinct: Vec<(String, u64)>,
}

/// A survey reads a page at a time, so that the caller can show progress, give up, or go on later.
pub struct Survey {
    table: Table,
    among: Among,
    /// All rows up to this one have been looked at.
    done: u64,
    counted_rows: u64,
    keys: Option<Keys>,
    adding: Option<Adding>,
    counting: Option<Counting>,
}

struct Adding {
    column: usize,
    unit_columns: Vec<usize>,
    adder: Adder,
}

#[derive(Default)]
struct Counting {
    column: usize,
    counts: HashMap<String, u64>,
    held_bytes: usize,
}

impl Questions {
    /// Refuses a question about a column that the table lacks, or that cannot answer it.
    pub fn check(&self, table: &Table) -> Result<()> {
        Survey::new(table, self, Among::All).map(drop)
    }
}

impl Engine {
    /// For a sum, it asks the dictionary which columns hold currencies and units.
    pub async fn begin_survey(&self, table: &Table, questions: &Questions, among: Among) -> Result<Survey> {
        let mut survey = Survey::new(table, questions, among)?;
        if let Some(adding) = &mut survey.adding {
            adding.unit_columns = self.unit_columns(table, adding.column).await;
            adding.adder = Adder::new(table.column_names(&adding.unit_columns));
        }
        Ok(survey)
    }
}

impl Survey {
    pub(super) fn new(table: &Table, questions: &Questions, among: Among) -> Result<Self> {
        let mut survey =
            Self { table: table.clone(), among, done: 0, counted_rows: 0, keys: None, adding: None, counting: None };
        // SAP does not tell the columns of an empty internal table.
        if table.columns.is_empty() {
            return Ok(survey);
        }

        if let Some(order) = &questions.order {
            survey.keys = Some(Keys::new(order, table)?);
        }
        if let Some(name) = &questions.sum {
            let column = table.plain_column(name)?;
            let Column { name, technical_type, .. } = &table.columns[column];
            if !technical_type.compares_as_number() {
                return Err(Error::invalid(format!("{name} holds no numbers, so it has no sum.")));
            }
            survey.adding = Some(Adding { column, unit_columns: Vec::new(), adder: Adder::new(Vec::new()) });
        }
        if let Some(name) = &questions.distinct {
            survey.counting = Some(Counting { column: table.plain_column(name)?, ..Counting::default() });
        }
        Ok(survey)
    }

    /// How many of the table's rows it has looked at.
    pub fn done(&self) -> u64 {
        self.done
    }

    pub fn is_complete(&self) -> bool {
        self.done >= self.table.total()
    }

    pub async fn read_page(&mut self) -> Result<()> {
        let mut columns = self.own_columns();
        let start_of_filter = columns.len();
        if let Among::Matches(filter) = &self.among {
            columns.extend(filter.columns());
        }

        let last = (self.done + self.table.rows_per_page(columns.len())).min(self.table.total());
        let rows = self.table.rows(self.indexes_up_to(last), &columns).await?;
        let verdicts = match &self.among {
            Among::All => vec![true; rows.len()],
            Among::Matches(filter) => filter.matches(&rows, start_of_filter)?,
            Among::Indexes(indexes) => rows.iter().map(|row| indexes.binary_search(&row.index).is_ok()).collect(),
        };
        for (row, counts) in rows.into_iter().zip(verdicts) {
            if counts {
                self.add(row)?;
            }
        }

        if self.held_bytes() > MAX_HELD_BYTES {
            let message = "The values of these columns pass the limit of 48 MiB. Choose fewer or shorter columns.";
            return Err(Error::new(Kind::Refused, message));
        }
        self.done = last;
        Ok(())
    }

    /// The columns that the questions are about, in the order in which `add` takes their values.
    fn own_columns(&self) -> Vec<usize> {
        let mut columns = self.keys.as_ref().map(|keys| keys.columns.clone()).unwrap_or_default();
        if let Some(adding) = &self.adding {
            columns.push(adding.column);
            columns.extend(&adding.unit_columns);
        }
        columns.extend(self.counting.as_ref().map(|counting| counting.column));
        columns
    }

    fn held_bytes(&self) -> usize {
        self.keys.as_ref().map_or(0, Keys::held_bytes)
            + self.adding.as_ref().map_or(0, |adding| adding.adder.subtotal_count() * BYTES_PER_SUBTOTAL)
            + self.counting.as_ref().map_or(0, |counting| counting.held_bytes)
    }

    /// The rows to ask for next.
    fn indexes_up_to(&self, last: u64) -> Vec<u64> {
        if let Among::Indexes(indexes) = &self.among {
            let start = indexes.partition_point(|index| *index <= self.done);
            let end = indexes.partition_point(|index| *index <= last);
            if (end - start) as u64 * COST_OF_SINGLE_ROW < last - self.done {
                return indexes[start..end].into();
            }
        }
        (self.done + 1..=last).collect()
    }

    fn add(&mut self, Row { index, values }: Row) -> Result<()> {
        self.counted_rows += 1;
        let mut key_count = 0;
        if let Some(keys) = &mut self.keys {
            keys.add(index, &values);
            key_count = keys.columns.len();
        }

        let mut cells = Cells { table: &self.table, index, values: values.into_iter().skip(key_count) };
        if let Some(Adding { column, unit_columns, adder }) = &mut self.adding {
            let amount = cells.next_amount(*column)?;
            adder.add(amount, unit_columns.iter().map(|column| cells.next(*column)).collect::<Result<_>>()?);
        }
        if let Some(counting) = &mut self.counting {
            counting.add(cells.next(counting.column)?);
        }
        Ok(())
    }

    /// Reads what is left, and reports `done` after each page.
    pub async fn finish(mut self, progress: impl Fn(u64)) -> Result<FromRows<Findings>> {
        while !self.is_complete() {
            self.read_page().await?;
            progress(self.done);
            // The rows of a query are in memory, and reading them never lets a cancelled task end.
            tokio::task::yield_now().await;
        }

        let findings = Findings {
            rows: self.counted_rows,
            sorted: self.keys.map(Keys::into_sorted).unwrap_or_default(),
            sum: self.adding.map_or(Sum::Plain("0".into()), |adding| adding.adder.finish()),
            distinct: self.counting.map(|counting| counting.by_frequency(&self.table)).unwrap_or_default(),
        };
        Ok(self.table.result(findings))
    }
}

/// The values of one row that are still to be taken.
struct Cells<'a, Values> {
    table: &'a Table,
    index: u64,
    values: Values,
}

impl<Values: Iterator<Item = Option<String>>> Cells<'_, Values> {
    fn next(&mut self, column: usize) -> Result<String> {
        self.values.next().flatten().ok_or_else(|| self.unusable(column))
    }

    fn next_amount(&mut self, column: usize) -> Result<BigDecimal> {
        let text = self.next(column)?;
        // The database's null comes as an empty text.
        if text.is_empty() {
            return Ok(BigDecimal::default());
        }
        self.table.columns[column].value(&text).plain_number().ok_or_else(|| self.unusable(column))
    }

    fn unusable(&self, column: usize) -> Error {
        let (name, index) = (&self.table.columns[column].name, self.index);
        Error::new(
            Kind::Refused,
            format!("SAP's answer has no usable {name} in row {index}, so the result would be wrong."),
        )
    }
}

impl Counting {
    fn add(&mut self, value: String) {
        if !self.counts.contains_key(&value) {
            self.held_bytes += value.len() + BYTES_PER_ENTRY;
        }
        *self.counts.entry(value).or_default() += 1;
    }

    fn by_frequency(self, table: &Table) -> Vec<(String, u64)> {
        let column = &table.columns[self.column];
        let mut values = Vec::from_iter(self.counts);
        // The first sort settles the order of values that differ only in letter case.
        values.sort_unstable();
        values.sort_by_cached_key(|(value, count)| (Reverse(*count), column.value(value).sort_key()));
        values
    }
}
