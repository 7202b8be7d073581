//! The rows of a SELECT as a table. The query goes by the control lane, so it never sees a run's uncommitted changes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::cells::Cell;
pub use super::extent::{Cause, Shortfall};
use super::{Column, Row, RowSource, Table};
use crate::abap::select::{Prepared, Select};
use crate::abap::value::readable;
use crate::adt::{ErrorKind, preview};
use crate::config::Level;
use crate::engine::{At, Engine, Error, Result};

const MAX_ROWS: u64 = 100_000;
/// When the rest of a table is fetched, its answer is planned to stay well below the largest that is read.
const PLANNED_ANSWER_BYTES: u64 = 48 << 20;
/// Whoever asks can stop waiting sooner.
const DEADLINE: Duration = Duration::from_secs(600);

/// What is known about a table that has come from the database.
#[derive(Debug, Clone)]
pub struct Query {
    pub(super) prepared: Arc<Prepared>,
    pub(super) shortfall: Option<Shortfall>,
    /// How many rows of this width one answer can hold.
    rows_per_answer: u64,
}

impl Query {
    /// As it was sent.
    pub fn statement(&self) -> &str {
        &self.prepared.statement
    }

    /// Whole sentences on what the statement does not show.
    pub fn remarks(&self) -> &[String] {
        &self.prepared.remarks
    }
}

/// How many rows to fetch.
#[derive(Debug, Clone, Copy)]
pub enum Limit {
    AtMost(u64),
    /// The statement may ask for more.
    Usually(u64),
}

impl Limit {
    /// The number of rows for a statement with this limit of its own, and what a shortfall is then due to.
    fn with(self, own: Option<u64>) -> (u64, Cause) {
        match (self, own) {
            (Self::AtMost(most), _) => (own.unwrap_or(most).min(most), Cause::Asked),
            (Self::Usually(_), Some(own)) => (own, Cause::Asked),
            (Self::Usually(usual), None) => (usual, Cause::FirstLook),
        }
    }
}

/// SAP's answer, and those of its rows that are the result.
struct Answer {
    rows: preview::Rows,
    /// Places in `rows`, counted from 0.
    result: Vec<usize>,
    /// Whether no further row matches the statement.
    is_whole: bool,
}

impl Answer {
    /// `requested` is how many rows SAP was asked for.
    fn new(rows: preview::Rows, requested: u64, prepared: &Prepared) -> Self {
        let mut result = Vec::from_iter(0..rows.count());
        if prepared.removes_duplicates {
            let mut seen = HashSet::new();
            result.retain(|row| seen.insert(Vec::from_iter(rows.columns.iter().map(|column| column.value(*row)))));
        }
        result.drain(..result.len().min(prepared.offset as usize));

        // A system may have a limit of its own. A single row is no sign of one, since it may be an aggregate.
        let sent = rows.count() as u64;
        let is_capped = prepared.is_counted_by_sap && sent > 1 && rows.counted > Some(sent);
        Self { rows, result, is_whole: sent < requested && !is_capped }
    }

    /// How many rows the whole result has, if that is known.
    fn matching(&self, prepared: &Prepared) -> Option<u64> {
        if self.is_whole {
            return Some(self.result.len() as u64);
        }
        let is_plausible = self.rows.counted >= Some(self.rows.count() as u64);
        let counted = self.rows.counted.filter(|_| prepared.is_counted_by_sap && is_plausible)?;
        Some(counted.saturating_sub(prepared.offset))
    }

    fn rows_per_answer(&self) -> u64 {
        let bytes_per_row = self.rows.bytes / self.rows.count().max(1);
        (PLANNED_ANSWER_BYTES / bytes_per_row.max(1) as u64).min(MAX_ROWS)
    }

    /// A table of at most `wanted` rows. `cause` is why no more were wanted.
    fn into_table(mut self, prepared: Arc<Prepared>, wanted: u64, cause: Cause) -> Table {
        let matching = self.matching(&prepared);
        self.result.truncate(wanted as usize);
        let held = self.result.len() as u64;
        let cause = if held < wanted { Cause::Ceiling } else { cause };
        let shortfall = (matching != Some(held)).then_some(Shortfall { held, matching, cause });

        let shown = self.rows.columns.iter().skip(prepared.hidden_columns);
        Table {
            name: prepared.table.clone().unwrap_or("SQL".into()),
            columns: shown.map(|column| Column::of_type(&column.name, column.technical_type.clone())).collect(),
            is_structured: true,
            row_type: None,
            query: Some(Query { prepared, shortfall, rows_per_answer: self.rows_per_answer() }),
            source: Arc::new(self),
        }
    }

    fn cell(&self, index: u64, column: Option<&preview::Column>) -> Option<String> {
        let column = column?;
        Some(readable(&column.technical_type, column.value(self.result[index as usize - 1])?))
    }
}

impl RowSource for Answer {
    fn total(&self) -> u64 {
        self.result.len() as u64
    }

    fn rows<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        let own_columns: Vec<_> = columns.iter().map(|wanted| self.rows.column(&wanted.name)).collect();
        let mut rows = Vec::new();
        for &index in indexes {
            rows.push(Row { index, values: own_columns.iter().map(|column| self.cell(index, *column)).collect() });
        }
        Box::pin(std::future::ready(Ok(rows)))
    }

    fn nested_tables<'a>(&'a self, _: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(std::future::ready(Ok(Vec::new())))
    }

    fn is_hashed(&self) -> bool {
        false
    }
}

impl Engine {
    /// `text` is one SELECT or the name of a table. Its host variables get their values `at` a stop.
    pub async fn sql(&self, text: &str, limit: Limit, at: Option<At>) -> Result<Table> {
        self.require(Level::Drive, "read the database")?;
        let select = Select::typed(text).map_err(Error::invalid)?;
        let prepared = select.prepare(&self.read_hosts(&select, at).await?).map_err(Error::invalid)?;

        let (wanted, cause) = limit.with(prepared.limit);
        if wanted.saturating_add(prepared.offset) > MAX_ROWS {
            return Err(Error::invalid(
                "A query fetches at most 100,000 rows, with those of its OFFSET. Ask for fewer.",
            ));
        }
        self.fetch_table(prepared.into(), wanted, cause).await
    }

    /// The table's query once more, for as many rows as one answer can hold. A table that lacks none is given as it is.
    pub async fn with_all_rows(&self, table: &Table) -> Result<Table> {
        let Some(query) = table.query.as_ref().filter(|_| table.can_fetch_more()) else { return Ok(table.clone()) };
        self.require(Level::Drive, "read the database")?;
        let wanted = query.rows_per_answer.saturating_sub(query.prepared.offset).max(table.total());
        self.fetch_table(query.prepared.clone(), wanted, Cause::Ceiling).await
    }

    async fn fetch_table(&self, prepared: Arc<Prepared>, wanted: u64, cause: Cause) -> Result<Table> {
        // The statement may hold values, and those who read this line need not be allowed to query.
        self.did(format!("queried {}", prepared.origins.tables().join(", ")));

        // One row more than is wanted tells whether there are more, whatever SAP counts.
        let requested = prepared.offset + wanted + 1;
        let mut answer = self.fetch_answer(&prepared, requested).await?;

        // A limit counts the rows that are left once the equal ones are gone.
        let lacks_rows = !answer.is_whole && (answer.result.len() as u64) < wanted;
        if prepared.removes_duplicates && lacks_rows && answer.rows_per_answer() > requested {
            answer = self.fetch_answer(&prepared, answer.rows_per_answer()).await?;
        }
        Ok(answer.into_table(prepared, wanted, cause))
    }

    /// A query whose answer is lost may still keep the database busy, so it is not sent again.
    async fn fetch_answer(&self, prepared: &Prepared, requested: u64) -> Result<Answer> {
        let control = &self.core.control;
        let first_try = request_for(prepared, requested).with_request(|request| request.once());
        let rows = match control.call(first_try).await {
            // Nothing has run, and only a request that may be repeated renews the session.
            Err(error) if error.kind == ErrorKind::SessionLost => {
                control.call(request_for(prepared, requested)).await?
            }
            outcome => outcome?,
        };
        Ok(Answer::new(rows, requested, prepared))
    }
}

fn request_for(prepared: &Prepared, rows: u64) -> crate::adt::Query<preview::Rows> {
    preview::select(&prepared.statement, rows as u32).with_request(|request| request.deadline(Some(DEADLINE)))
}
