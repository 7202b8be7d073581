//! The rows of a SELECT as a table. The query goes by the control lane, so it never sees a run's uncommitted changes.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::cells::Cell;
use super::{Column, Row, RowSource, Table};
use crate::abap::select::{Filled, HostRow, HostValue, Known, Origins, Prepared, Select};
use crate::abap::value::{constant, readable};
use crate::adt::{ErrorKind, preview};
use crate::config::Level;
use crate::engine::values::Wanted;
use crate::engine::{At, Engine, Error, Kind, Result, Shape, Variable};

const MAX_ROWS: u64 = 100_000;
/// For a ranges table and for FOR ALL ENTRIES, each row of which lengthens the statement.
const MAX_HOST_ROWS: u64 = 200;
const MAX_LOGGED_CHARACTERS: usize = 300;
/// Whoever asks can stop waiting sooner.
const DEADLINE: Duration = Duration::from_secs(600);

/// What is known about a table that has come from the database.
#[derive(Debug, Clone)]
pub struct Query {
    /// As it was sent.
    pub statement: String,
    /// How many rows match, of which the table may hold only the first. `None` if SAP has not counted them.
    pub matching: Option<u64>,
    pub remarks: Vec<String>,
    pub(super) origins: Origins,
}

/// How many rows to fetch.
#[derive(Debug, Clone, Copy)]
pub enum Limit {
    AtMost(u64),
    /// The statement may ask for more.
    Usually(u64),
}

impl Limit {
    fn with(self, own: Option<u64>) -> Result<u32> {
        let rows = match self {
            Self::AtMost(most) => own.unwrap_or(most).min(most),
            Self::Usually(usual) => own.unwrap_or(usual),
        };
        if rows > MAX_ROWS {
            return Err(Error::invalid("A query fetches at most 100,000 rows. Ask for fewer."));
        }
        Ok(rows as u32)
    }
}

impl RowSource for preview::Rows {
    fn total(&self) -> u64 {
        self.count() as u64
    }

    fn rows<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        let own = |wanted: &&Column| self.columns.iter().find(|column| column.name == wanted.name);
        let columns: Vec<_> = columns.iter().map(own).collect();
        let cell = |column: &preview::Column, index: u64| {
            Some(readable(&column.technical_type, column.value(index as usize - 1)?))
        };
        let row = |&index: &u64| Row { index, values: columns.iter().map(|column| cell((*column)?, index)).collect() };
        Box::pin(std::future::ready(Ok(indexes.iter().map(row).collect())))
    }

    fn nested_tables<'a>(&'a self, _: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(std::future::ready(Ok(Vec::new())))
    }

    fn is_hashed(&self) -> bool {
        false
    }
}

impl Table {
    /// Whether more rows match its query than it holds.
    pub fn is_partial(&self) -> bool {
        self.query.as_ref().is_some_and(|query| query.matching != Some(self.total()))
    }
}

impl Engine {
    /// `text` is one SELECT or the name of a table. Its host variables get their values `at` a stop.
    pub async fn sql(&self, text: &str, limit: Limit, at: Option<At>) -> Result<Table> {
        self.require(Level::Drive, "read the database")?;
        let mut select = Select::typed(text).map_err(Error::invalid)?;
        let Filled { gaps, remarks } = self.fill_hosts(&mut select, at).await?;
        if !gaps.is_empty() {
            let gaps = Vec::from_iter(gaps).join(" ");
            return Err(Error::invalid(format!("Nothing was sent. {gaps} Write values in their place.")));
        }
        let Prepared { statement, limit: own_limit, table, origins } = select.prepare().map_err(Error::invalid)?;
        let max_rows = limit.with(own_limit)?;
        let logged: String = statement.chars().take(MAX_LOGGED_CHARACTERS).collect();
        self.did(format!("queried {logged}{}", if logged.len() < statement.len() { "…" } else { "" }));
        let rows = self.fetch_rows(&statement, max_rows).await?;
        Ok(Table {
            name: table.unwrap_or("SQL".into()),
            columns: rows
                .columns
                .iter()
                .map(|column| Column::of_type(&column.name, &column.technical_type.to_string()))
                .collect(),
            is_structured: true,
            row_type: None,
            query: Some(Query { statement, matching: rows.total, remarks: Vec::from_iter(remarks), origins }),
            source: Arc::new(rows),
        })
    }

    /// A query whose answer is lost may still keep the database busy, so it is not sent again.
    async fn fetch_rows(&self, statement: &str, max_rows: u32) -> Result<preview::Rows> {
        let query = || preview::select(statement, max_rows).with_request(|request| request.deadline(Some(DEADLINE)));
        let control = &self.core.control;
        match control.call(query().with_request(|request| request.once())).await {
            // Nothing has run, and only a request that may be repeated renews the session.
            Err(error) if error.kind == ErrorKind::SessionLost => Ok(control.call(query()).await?),
            outcome => Ok(outcome?),
        }
    }

    /// With no stop, only ABAP's constants are filled in.
    pub async fn fill_hosts(&self, select: &mut Select, at: Option<At>) -> Result<Filled> {
        let Some(at) = at else {
            let absence = "has no value, since no run is stopped where it is in view".into();
            return Ok(select.fill(&Known { absence, ..Known::default() }));
        };
        let mut known = Known { absence: "is not known in this frame".into(), ..Known::default() };
        let mut needs = select.needs();
        needs.values.retain(|name| constant(name).is_none());
        if !needs.values.is_empty() {
            let values = self.read_apart(at, Wanted::names(needs.values.clone())).await?;
            for name in needs.values {
                if let Some(variable) = values.answer_to(&name) {
                    known.values.insert(name, host_value(variable));
                }
            }
        }
        for (name, columns) in needs.tables {
            let rows = match self.host_rows(at, &name, &Vec::from_iter(columns)).await {
                Err(error) if error.kind == Kind::NotFound => continue,
                Err(error) if error.kind == Kind::InvalidArguments => {
                    Err(format!("cannot be filled in: {}", error.message.trim_end_matches('.')))
                }
                rows => Ok(rows?),
            };
            known.tables.insert(name, rows);
        }
        Ok(select.fill(&known))
    }

    async fn host_rows(&self, at: At, name: &str, names: &[String]) -> Result<Vec<HostRow>> {
        let table = self.table(at, name).await?;
        let total = table.total();
        if total == 0 {
            return Ok(Vec::new());
        }
        if total > MAX_HOST_ROWS {
            return Err(Error::invalid(format!("it has {total} rows, and the limit is {MAX_HOST_ROWS}")));
        }
        let columns = names.iter().map(|name| table.plain_column(name)).collect::<Result<Vec<_>>>()?;
        let mut rows = Vec::new();
        for row in table.rows((1..=total).collect(), &columns).await? {
            let mut cells = HostRow::new();
            for ((name, column), text) in names.iter().zip(&columns).zip(row.values) {
                let text = text.ok_or_else(|| Error::invalid(format!("SAP's answer lacks row {}", row.index)))?;
                let technical_type = table.columns[*column].technical_type.clone();
                // A cell whose rest could not be had ends so.
                cells.insert(name.clone(), HostValue { technical_type, is_cut: text.ends_with('…'), text });
            }
            rows.push(cells);
        }
        Ok(rows)
    }
}

fn host_value(variable: &Variable) -> std::result::Result<HostValue, String> {
    let Variable { technical_type, value, is_cut, .. } = variable.clone();
    match variable.shape {
        Shape::Elementary => Ok(HostValue { technical_type, text: value, is_cut }),
        Shape::Unknown => Err("is not assigned".into()),
        _ => Err("is not a single value".into()),
    }
}
