//! A table of any size: its columns, and a source of rows that is read by pages.

mod cells;
pub mod export;
mod extent;
mod filter;
mod hosts;
mod internal;
mod kept;
mod nested;
pub mod order;
mod pages;
mod secrets;
mod seen;
pub mod sql;
mod sum;
pub mod summary;
mod texts;
mod units;

use crate::abap::types::{Type, Value};
use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub use crate::recording::{Column, Row, SeenTable};
use cells::Cell;
use extent::{Cause, FromRows, Shortfall};
pub use filter::Filter;
pub use kept::Tables;

use super::{Error, Result, Shape};

const CELLS_PER_PAGE: u64 = 20_000;
/// The rows of a query do not tell how long a text field is, so an offset finds blanks up to here.
const WIDTH_OF_UNKNOWN_FIELD: usize = 255;

impl Column {
    fn of_type(name: &str, technical_type: Type) -> Self {
        Self { name: name.into(), technical_type, type_name: String::new(), shape: Shape::Elementary, length: 0 }
    }

    /// The value of a cell. A table or a reference in it counts as the text that stands for it.
    fn value(&self, text: &str) -> Value {
        if self.shape != Shape::Elementary {
            return Value::Other { technical_type: self.technical_type.clone(), text: text.into() };
        }
        let width = if self.length == 0 { WIDTH_OF_UNKNOWN_FIELD } else { self.length as usize };
        Value::read(&self.technical_type, width, text)
    }

    /// The path of the structure that it is a component of. The row's own is empty.
    fn structure(&self) -> &str {
        self.name.rsplit_once('-').map_or("", |(structure, _)| structure)
    }
}

/// Where a table's rows come from.
trait RowSource: Send + Sync {
    fn total(&self) -> u64;

    /// `indexes` rise, and are all in the table.
    fn rows<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>>;

    /// The tables that stand in these cells, in the same order.
    fn nested_tables<'a>(&'a self, cells: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>>;

    /// A hashed table has no row numbers while it is looped over.
    fn is_hashed(&self) -> bool;

    /// Like `rows`, for a reader who sees which cells are lacking.
    fn rows_to_show<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        self.rows(indexes, columns)
    }

    /// Hears of the rows that have been shown.
    fn keep(&self, _table: &Table, _rows: &[Row], _columns: &[usize]) {}

    /// The first of the rows that it can give.
    fn first_indexes(&self, count: usize) -> Vec<u64> {
        (1..=self.total()).take(count).collect()
    }
}

#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    /// Whether a row is a structure, and not a single value.
    pub is_structured: bool,
    /// The name of a row's structure, which may be a local type. `None` for a query.
    pub row_type: Option<String>,
    /// `None` for an internal table.
    pub query: Option<sql::Query>,
    source: Arc<dyn RowSource>,
}

/// The rows of one stretch of a table that match a filter.
pub struct Matches {
    pub indexes: Vec<u64>,
    /// The row after the stretch, unless that was the table's last.
    pub next: Option<u64>,
}

/// The index of the column with this name. `owner` is what the error calls the table.
fn column_named(columns: &[Column], name: &str, owner: &str) -> Result<usize> {
    columns.iter().position(|column| column.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        Error::invalid(format!("{owner} has no column {}. It has: {}.", name.trim().to_uppercase(), names.join(", ")))
    })
}

impl Table {
    pub fn is_hashed(&self) -> bool {
        self.source.is_hashed()
    }

    pub fn total(&self) -> u64 {
        self.source.total()
    }

    /// `None` if the table holds all the rows that it stands for.
    pub fn shortfall(&self) -> Option<Shortfall> {
        self.query.as_ref()?.shortfall
    }

    /// Whether `Engine::with_all_rows` would bring more.
    pub fn can_fetch_more(&self) -> bool {
        self.shortfall().is_some_and(|shortfall| shortfall.cause == Cause::FirstLook)
    }

    /// Marks what has been worked out from this table's rows.
    fn result<T>(&self, result: T) -> FromRows<T> {
        FromRows::new(result, self.shortfall())
    }

    pub fn column_names(&self, columns: &[usize]) -> Vec<String> {
        self.chosen(columns).into_iter().map(|column| column.name.clone()).collect()
    }

    pub fn all_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).collect()
    }

    /// The columns of these names. The name of a structure stands for all of its columns.
    pub fn columns_named(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for name in names {
            let prefix = format!("{}-", name.as_ref().trim().to_uppercase());
            let mut parts = self.all_columns();
            parts.retain(|index| self.columns[*index].name.starts_with(&prefix));
            if parts.is_empty() {
                parts.push(column_named(&self.columns, name.as_ref(), &self.name)?);
            }
            found.extend(parts);
        }
        Ok(found)
    }

    /// The column of this name, if its cells are single values.
    pub fn plain_column(&self, name: &str) -> Result<usize> {
        let index = column_named(&self.columns, name, &self.name)?;
        let Column { name, shape, .. } = &self.columns[index];
        if *shape != Shape::Elementary {
            return Err(Error::invalid(format!("{name} holds tables or references. Choose a column of plain values.")));
        }
        Ok(index)
    }

    /// The names under which the dictionary may know a column, the likeliest first.
    pub fn dictionary_names(&self, column: &Column) -> Vec<String> {
        if let Some(query) = &self.query {
            return query.prepared.origins.fields(&column.name);
        }
        let mut names = Vec::new();
        if column.shape == Shape::Elementary {
            names.push(column.type_name.clone());
            names.extend(self.row_type.as_ref().map(|row_type| format!("{row_type}-{}", column.name)));
        }
        names
    }

    /// The name of a cell as a variable.
    pub fn cell(&self, row: u64, column: usize) -> String {
        match self.columns.get(column) {
            Some(column) if self.is_structured => format!("{}[{row}]-{}", self.name, column.name),
            _ => format!("{}[{row}]", self.name),
        }
    }

    pub(in crate::engine) fn first_indexes(&self, count: usize) -> Vec<u64> {
        self.source.first_indexes(count)
    }

    pub(in crate::engine) fn rows_per_page(&self, columns: usize) -> u64 {
        (CELLS_PER_PAGE / columns.max(1) as u64).clamp(20, 10_000)
    }

    fn chosen(&self, columns: &[usize]) -> Vec<&Column> {
        columns.iter().filter_map(|index| self.columns.get(*index)).collect()
    }

    /// In the order of `indexes`. Those past the end are left out.
    pub async fn rows(&self, indexes: Vec<u64>, columns: &[usize]) -> Result<Vec<Row>> {
        self.read(indexes, columns, false).await
    }

    /// Like `rows`, and they are kept with the stop. At a past stop, the cells that were not seen there are lacking.
    pub async fn rows_to_show(&self, indexes: Vec<u64>, columns: &[usize]) -> Result<Vec<Row>> {
        let rows = self.read(indexes, columns, true).await?;
        self.source.keep(self, &rows, columns);
        Ok(rows)
    }

    async fn read(&self, mut indexes: Vec<u64>, columns: &[usize], is_shown: bool) -> Result<Vec<Row>> {
        let all = 1..=self.total();
        indexes.retain(|index| all.contains(index));
        if indexes.is_empty() {
            return Ok(Vec::new());
        }
        if indexes.is_sorted() {
            return self.read_rising(&indexes, columns, is_shown).await;
        }

        let places: HashMap<u64, usize> = indexes.iter().copied().zip(0..).collect();
        indexes.sort_unstable();
        let mut rows = self.read_rising(&indexes, columns, is_shown).await?;
        rows.sort_by_key(|row| places.get(&row.index));
        Ok(rows)
    }

    async fn read_rising(&self, indexes: &[u64], columns: &[usize], is_shown: bool) -> Result<Vec<Row>> {
        let columns = self.chosen(columns);
        if is_shown {
            self.source.rows_to_show(indexes, &columns).await
        } else {
            self.source.rows(indexes, &columns).await
        }
    }

    /// Looks through one page, so that the caller can show progress or give up between two.
    pub async fn scan(&self, filter: &Filter, first: u64) -> Result<Matches> {
        let columns = filter.columns();
        let end = first.saturating_add(self.rows_per_page(columns.len())).min(self.total() + 1);
        let rows = self.rows((first..end).collect(), &columns).await?;

        let mut indexes = Vec::new();
        for (row, is_match) in rows.iter().zip(filter.matches(&rows, 0)?) {
            if is_match {
                indexes.push(row.index);
            }
        }
        Ok(Matches { indexes, next: (end <= self.total()).then_some(end) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rows that no run stands behind: each holds its own number.
    struct Counting(u64);

    impl RowSource for Counting {
        fn total(&self) -> u64 {
            self.0
        }

        fn rows<'a>(&'a self, indexes: &'a [u64], _: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
            let row = |index: &u64| Row { index: *index, values: vec![Some(index.to_string())] };
            Box::pin(async move { Ok(indexes.iter().map(row).collect()) })
        }

        fn nested_tables<'a>(&'a self, _: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>> {
            Box::pin(async { Ok(Vec::new()) })
        }

        fn is_hashed(&self) -> bool {
            false
        }
    }

    fn counting(rows: u64) -> Table {
        let (columns, source) = (vec![Column::of_type("N", Type::Integer)], Arc::new(Counting(rows)));
        Table { name: "T".into(), columns, is_structured: true, row_type: None, query: None, source }
    }

    #[tokio::test]
    async fn a_survey_that_was_broken_off_goes_on_to_the_whole_sum() {
        use super::summary::{Among, Questions, Sum, Survey};
        let questions = Questions { sum: Some("n".into()), ..Questions::default() };
        let sparse = vec![1, 10_000, 10_001, 25_000];
        let dense = (2..=25_000).collect();
        for (among, sum) in
            [(Among::All, "312512500"), (Among::Indexes(sparse), "45002"), (Among::Indexes(dense), "312512499")]
        {
            let mut survey = Survey::new(&counting(25_000), &questions, among).unwrap();
            survey.read_page().await.unwrap();
            assert!(!survey.is_complete());
            assert_eq!(survey.finish(drop).await.unwrap().open().0.sum, Sum::Plain(sum.into()));
        }
    }

    #[tokio::test]
    async fn any_source_of_rows_is_filtered_by_pages() {
        let table = counting(10_002);
        let filter = Filter::parse("n > 9999", &table).unwrap();
        let first = table.scan(&filter, 1).await.unwrap();
        let second = table.scan(&filter, first.next.unwrap()).await.unwrap();
        assert_eq!((first.indexes, &second.indexes[..], second.next), (vec![10_000], &[10_001, 10_002][..], None));
    }
}
