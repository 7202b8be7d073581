//! Reading an internal table by pages, at any size.

use std::collections::HashMap;
use std::sync::Arc;

use super::debuggee::Held;
use super::inspect::{clean_name, require};
use super::reading::Wanted;
use super::{At, Engine, Error, Filter, Kind, Node, Result, Shape, Values, Variable};
use crate::abap::value::readable;
use crate::adt::variables;

/// The name that ABAP gives the one column of a table with no structure.
const WHOLE_ROW: &str = "TABLE_LINE";
const CELLS_PER_PAGE: u64 = 20_000;
/// By id, each cell comes with all its metadata, at about ten times the size.
const CELLS_PER_PAGE_BY_ID: usize = 2_000;
const IDS_PER_REQUEST: usize = 500;

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub technical_type: String,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
pub struct Table {
    pub at: At,
    pub name: String,
    pub columns: Vec<Column>,
    /// Whether a row is a structure, and not a single value.
    pub is_structured: bool,
    variable: Arc<Variable>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// Counts from 1.
    pub index: u64,
    pub values: Vec<String>,
}

/// The rows of one stretch of a table that match a filter.
pub struct Matches {
    pub indexes: Vec<u64>,
    /// The row after the stretch, unless that was the table's last.
    pub next: Option<u64>,
}

impl Table {
    /// Columns with no table behind them, for a filter to be parsed against.
    pub(super) fn of(columns: Vec<Column>) -> Self {
        Self {
            at: At { stop: Default::default(), frame: 0 },
            name: String::new(),
            columns,
            is_structured: true,
            variable: Arc::default(),
        }
    }

    /// A hashed table has no row numbers while it is looped over.
    pub fn is_hashed(&self) -> bool {
        self.variable.value.contains("Hashed")
    }

    pub fn total(&self) -> u64 {
        self.variable.rows
    }

    pub fn all_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).collect()
    }

    pub fn column(&self, name: &str) -> Result<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
            Error::invalid(format!(
                "{} has no column {}. It has: {}.",
                self.name,
                name.trim().to_uppercase(),
                names.join(", ")
            ))
        })
    }

    /// The name of a cell as a variable.
    pub fn cell(&self, row: u64, column: usize) -> String {
        match self.columns.get(column).filter(|_| self.is_structured) {
            Some(column) => format!("{}[{row}]-{}", self.name, column.name),
            None => format!("{}[{row}]", self.name),
        }
    }

    pub fn rows_per_page(&self, columns: usize) -> u64 {
        (CELLS_PER_PAGE / columns.max(1) as u64).clamp(20, 10_000)
    }
}

impl Engine {
    /// One round trip, for the first row, which tells the columns.
    pub async fn table(&self, at: At, name: &str) -> Result<Table> {
        let name = clean_name(name)?.trim_end_matches("[]").to_owned();
        let known = self.evaluate(at, &[]).await?.find(&name).map(|node| node.variable);
        let first = known.as_ref().map_or(format!("{name}[1]"), |table| table.row_id(1));
        let names = [first.clone()].into_iter().chain(known.is_none().then(|| name.clone())).collect();
        let wanted = Wanted { names, parents: [first.clone()].into() };
        let values = self.owned(move |engine| async move {
            let mut values = Values::default();
            engine.hold(at.stop).await?.fetch(at.frame, wanted, &mut values).await.map(|()| values)
        });
        let values = values.await?;
        let variable = known.map_or_else(|| require(&values, &name).map(|node| node.variable), Ok)?;
        if variable.shape != Shape::Table {
            return Err(Error::invalid(format!("{name} is not a table, but of type {}.", variable.type_text())));
        }
        let column = |name: &str, cell: &Variable| Column {
            name: name.into(),
            technical_type: cell.technical_type.clone(),
            shape: cell.shape,
        };
        let row = values.find(&first);
        let is_structured = row.as_ref().is_some_and(|row| row.variable.shape == Shape::Structure);
        let columns = match row {
            Some(row) if is_structured => {
                values.parts(&row).unwrap_or_default().iter().map(|cell| column(cell.label(), &cell.variable)).collect()
            }
            Some(row) => vec![column(WHOLE_ROW, &row.variable)],
            None => Vec::new(),
        };
        Ok(Table { at, name, columns, is_structured, variable })
    }

    /// `indexes` must rise. Those past the end are left out.
    pub async fn rows(&self, table: &Table, mut indexes: Vec<u64>, columns: &[usize]) -> Result<Vec<Row>> {
        indexes.retain(|index| (1..=table.total()).contains(index));
        if indexes.is_empty() {
            return Ok(Vec::new());
        }
        let (table, columns) = (table.clone(), columns.to_vec());
        self.owned(
            move |engine| async move { engine.hold(table.at.stop).await?.rows(&table, &indexes, &columns).await },
        )
        .await
    }

    /// Looks through one page, so that the caller can show progress or give up between two.
    pub async fn scan(&self, table: &Table, filter: &Filter, first: u64) -> Result<Matches> {
        let columns = filter.columns(table);
        let end = first.saturating_add(table.rows_per_page(columns.len())).min(table.total() + 1);
        let rows = self.rows(table, (first..end).collect(), &columns).await?;
        let indexes = rows.into_iter().filter(|row| filter.matches(&row.values)).map(|row| row.index).collect();
        Ok(Matches { indexes, next: (end <= table.total()).then_some(end) })
    }
}

impl Held {
    async fn rows(&mut self, table: &Table, indexes: &[u64], columns: &[usize]) -> Result<Vec<Row>> {
        let columns: Vec<&Column> = columns.iter().filter_map(|index| table.columns.get(*index)).collect();
        let is_stretch = indexes[indexes.len() - 1] - indexes[0] + 1 == indexes.len() as u64;
        if is_stretch && self.lane.has_table_pages && columns.iter().all(|column| column.shape == Shape::Elementary) {
            match self.page(table, indexes, &columns).await {
                Ok(Some(rows)) => return Ok(rows),
                Ok(None) | Err(Error { kind: Kind::Refused | Kind::NotFound, .. }) => self.lane.has_table_pages = false,
                Err(error) => return Err(error),
            }
        }
        let mut rows = Vec::new();
        for some in indexes.chunks((CELLS_PER_PAGE_BY_ID / table.columns.len().max(1)).clamp(1, IDS_PER_REQUEST)) {
            rows.extend(self.rows_by_id(table, some, &columns).await?);
        }
        Ok(rows)
    }

    /// `None` if the answer lacks a row or a cell.
    async fn page(&mut self, table: &Table, indexes: &[u64], columns: &[&Column]) -> Result<Option<Vec<Row>>> {
        let mut paths: Vec<&str> =
            columns.iter().filter(|_| table.is_structured).map(|column| column.name.as_str()).collect();
        paths.dedup();
        let call =
            variables::table_lines(table.variable.id.trim_end_matches("[]"), indexes[0], indexes.len() as u64, &paths);
        let lines = self.in_frame(table.at.frame, call).await?;
        let rows = lines.iter().map(|line| {
            let value = |column: &&Column| {
                let cell = line.cells.iter().find(|cell| cell.path == column.name || !table.is_structured)?;
                Some(readable(&column.technical_type, &cell.value))
            };
            Some(Row { index: line.index, values: columns.iter().map(value).collect::<Option<_>>()? })
        });
        Ok(rows.collect::<Option<Vec<_>>>().filter(|rows| rows.iter().map(|row| &row.index).eq(indexes)))
    }

    async fn rows_by_id(&mut self, table: &Table, indexes: &[u64], columns: &[&Column]) -> Result<Vec<Row>> {
        let ids = indexes.iter().map(|index| table.variable.row_id(*index)).collect();
        let wanted = if table.is_structured {
            Wanted { parents: ids, ..Wanted::default() }
        } else {
            Wanted { names: ids, ..Wanted::default() }
        };
        let mut values = Values::default();
        self.fetch(table.at.frame, wanted, &mut values).await?;
        let mut rows = Vec::new();
        for index in indexes {
            let id = table.variable.row_id(*index);
            let cells: HashMap<String, Arc<Variable>> = if table.is_structured {
                let row = Node {
                    path: id.clone(),
                    variable: Variable { id, shape: Shape::Structure, ..Variable::default() }.into(),
                };
                values
                    .parts(&row)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|cell| (cell.label().into(), cell.variable))
                    .collect()
            } else {
                values.find(&id).map(|row| (WHOLE_ROW.into(), row.variable)).into_iter().collect()
            };
            let mut row = Row { index: *index, values: Vec::new() };
            for column in columns {
                let missing = || {
                    Error::new(
                        Kind::Refused,
                        format!("SAP's answer lacks {} in row {index} of {}.", column.name, table.name),
                    )
                };
                row.values.push(match cells.get(&column.name).ok_or_else(missing)? {
                    cell if cell.is_cut => self.in_frame(table.at.frame, variables::whole_value(&cell.id)).await?,
                    cell => cell.text(),
                });
            }
            rows.push(row);
        }
        Ok(rows)
    }
}
