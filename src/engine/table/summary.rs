//! One pass over a table that sorts it, adds up a column or counts a column's values. It gives whole results only.

use std::cmp::Reverse;
use std::collections::HashMap;

use bigdecimal::BigDecimal;

use super::order::{Keys, Order, key_of};
use super::{Column, Filter, Row, Table};
use crate::abap::value::number_in;
use crate::engine::{Error, Kind, Result};

/// For the keys of a sort and the distinct values together.
const MAX_HELD_BYTES: usize = 48 << 20;
/// About what an entry of a hash map takes beside its text.
const BYTES_PER_ENTRY: usize = 80;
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
    /// They rise.
    Indexes(Vec<u64>),
}

#[derive(Debug, Default)]
pub struct Findings {
    /// How many rows have counted.
    pub rows: u64,
    /// The rows' indexes, in the order that was asked for.
    pub sorted: Vec<u64>,
    pub sum: String,
    /// Each value with its count, the most frequent first.
    pub distinct: Vec<(String, u64)>,
}

/// It reads a page at a time, so that the caller can show progress, give up, or go on later.
pub struct Survey {
    table: Table,
    among: Among,
    /// All rows up to this one have been looked at.
    done: u64,
    rows: u64,
    keys: Option<Keys>,
    sum: Option<(usize, BigDecimal)>,
    distinct: Option<(usize, HashMap<String, u64>)>,
    distinct_bytes: usize,
}

impl Survey {
    pub fn new(table: &Table, questions: &Questions, among: Among) -> Result<Self> {
        let table = table.clone();
        let mut survey =
            Self { table, among, done: 0, rows: 0, keys: None, sum: None, distinct: None, distinct_bytes: 0 };
        let table = &survey.table;
        // SAP does not tell the columns of an empty internal table.
        if table.columns.is_empty() {
            return Ok(survey);
        }
        if let Some(order) = &questions.order {
            survey.keys = Some(Keys::new(order, table)?);
        }
        if let Some(name) = &questions.sum {
            let index = table.plain_column(name)?;
            let Column { name, technical_type, .. } = &table.columns[index];
            if !technical_type.compares_as_number() {
                return Err(Error::invalid(format!("{name} holds no numbers, so it has no sum.")));
            }
            survey.sum = Some((index, BigDecimal::default()));
        }
        if let Some(name) = &questions.distinct {
            survey.distinct = Some((table.plain_column(name)?, HashMap::new()));
        }
        Ok(survey)
    }

    /// How many of the table's rows lie behind it.
    pub fn done(&self) -> u64 {
        self.done
    }

    pub fn is_complete(&self) -> bool {
        self.done >= self.table.total()
    }

    pub async fn read_page(&mut self) -> Result<()> {
        // A row's values come in this order, and `add` takes them so.
        let mut columns = self.keys.as_ref().map(|keys| keys.columns.clone()).unwrap_or_default();
        columns.extend(self.sum.as_ref().map(|(column, _)| column));
        columns.extend(self.distinct.as_ref().map(|(column, _)| column));
        let own = columns.len();
        if let Among::Matches(filter) = &self.among {
            columns.extend(filter.columns(&self.table.columns));
        }
        let last = (self.done + self.table.rows_per_page(columns.len())).min(self.table.total());
        for row in self.table.rows(self.indexes_up_to(last), &columns).await? {
            let counts = match &self.among {
                Among::All => true,
                Among::Matches(filter) => filter.matches(&row.values[own..]),
                Among::Indexes(indexes) => indexes.binary_search(&row.index).is_ok(),
            };
            if counts {
                self.add(row)?;
            }
        }
        if self.keys.as_ref().map_or(0, Keys::held_bytes) + self.distinct_bytes > MAX_HELD_BYTES {
            let message = "The values of these columns pass the limit of 48 MiB. Choose fewer or shorter columns.";
            return Err(Error::new(Kind::Refused, message));
        }
        self.done = last;
        Ok(())
    }

    /// The rows to ask for next.
    fn indexes_up_to(&self, last: u64) -> Vec<u64> {
        if let Among::Indexes(indexes) = &self.among {
            let up_to = |last: u64| indexes.partition_point(|index| *index <= last);
            let wanted = &indexes[up_to(self.done)..up_to(last)];
            if wanted.len() as u64 * COST_OF_SINGLE_ROW < last - self.done {
                return wanted.into();
            }
        }
        (self.done + 1..=last).collect()
    }

    fn add(&mut self, Row { index, values }: Row) -> Result<()> {
        self.rows += 1;
        if let Some(keys) = &mut self.keys {
            keys.add(index, &values);
        }
        let mut values = values.into_iter().skip(self.keys.as_ref().map_or(0, |keys| keys.columns.len()));
        let unusable = |column: usize| {
            let name = &self.table.columns[column].name;
            let message = format!("SAP's answer has no usable {name} in row {index}, so the result would be wrong.");
            Error::new(Kind::Refused, message)
        };
        if let Some((column, sum)) = &mut self.sum {
            let value = values.next().flatten().ok_or_else(|| unusable(*column))?;
            // The database's null comes as an empty text.
            if !value.is_empty() {
                let technical_type = &self.table.columns[*column].technical_type;
                *sum += number_in(technical_type, &value).ok_or_else(|| unusable(*column))?;
            }
        }
        if let Some((column, counts)) = &mut self.distinct {
            let value = values.next().flatten().ok_or_else(|| unusable(*column))?;
            if !counts.contains_key(&value) {
                self.distinct_bytes += value.len() + BYTES_PER_ENTRY;
            }
            *counts.entry(value).or_default() += 1;
        }
        Ok(())
    }

    /// Reads what is left, and reports `done` after each page.
    pub async fn finish(mut self, progress: impl Fn(u64)) -> Result<Findings> {
        while !self.is_complete() {
            self.read_page().await?;
            progress(self.done);
            // The rows of a query are in memory, and reading them never lets a cancelled task end.
            tokio::task::yield_now().await;
        }
        let mut distinct = Vec::new();
        if let Some((column, counts)) = self.distinct {
            let technical_type = &self.table.columns[column].technical_type;
            distinct.extend(counts);
            distinct.sort_unstable();
            distinct.sort_by_cached_key(|(value, count)| (Reverse(*count), key_of(technical_type, value)));
        }
        Ok(Findings {
            rows: self.rows,
            sorted: self.keys.map(Keys::into_sorted).unwrap_or_default(),
            sum: self.sum.map(|(_, sum)| sum).unwrap_or_default().to_plain_string(),
            distinct,
        })
    }
}
