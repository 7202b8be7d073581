//! An internal table of any size: its columns, and its rows by pages.

use std::sync::Arc;

use super::inspect::{clean_name, require};
use super::reading::Wanted;
use super::{At, Engine, Error, Filter, Kind, Node, Result, Shape, Values, Variable};

/// The name that ABAP gives the one column of a table with no structure.
pub const WHOLE_ROW: &str = "TABLE_LINE";
const CELLS_PER_PAGE: u64 = 20_000;
/// The columns are taken from the fuller of this many rows, in case SAP's answer lacks a part of one.
const SAMPLE_ROWS: u64 = 2;

#[derive(Debug, Clone)]
pub struct Column {
    /// A component of a structure in the row is a column of its own, such as `PLACE-CITY`.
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
    pub(super) variable: Arc<Variable>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// Counts from 1.
    pub index: u64,
    /// `None` for one that SAP's answer lacks.
    pub values: Vec<Option<String>>,
}

/// The rows of one stretch of a table that match a filter.
pub struct Matches {
    pub indexes: Vec<u64>,
    /// The row after the stretch, unless that was the table's last.
    pub next: Option<u64>,
}

impl Column {
    fn of(name: String, cell: &Variable) -> Self {
        Self { name, technical_type: cell.technical_type.clone(), shape: cell.shape }
    }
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

    /// The columns of these names. The name of a structure stands for all of its columns.
    pub fn columns_named(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for name in names {
            let prefix = format!("{}-", name.as_ref().trim().to_uppercase());
            let mut parts = self.all_columns();
            parts.retain(|index| self.columns[*index].name.starts_with(&prefix));
            if parts.is_empty() {
                parts.push(self.column(name.as_ref())?);
            }
            found.extend(parts);
        }
        Ok(found)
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
    /// One round trip for the first rows, which tell the columns, and one more for each level of structures in a row.
    pub async fn table(&self, at: At, name: &str) -> Result<Table> {
        let name = clean_name(name)?.trim_end_matches("[]").to_owned();
        let known = self.evaluate(at, &[]).await?.find_table(&name).map(|node| node.variable);
        let row_id = |index| known.as_ref().map_or(format!("{name}[{index}]"), |table| table.row_id(index));
        let samples: Vec<String> = (1..=SAMPLE_ROWS).map(row_id).collect();
        let mut wanted =
            Wanted { names: samples.iter().cloned().collect(), parents: samples.iter().cloned().collect() };
        if known.is_none() {
            wanted.names.extend([name.clone(), format!("{name}[]")]);
        }
        let values = self.read_apart(at, wanted).await?;
        let Some(variable) = known.or_else(|| Some(values.find_table(&name)?.variable)) else {
            let other = require(&values, &name)?.variable;
            return Err(Error::invalid(format!("{name} is not a table, but of type {}.", other.type_text())));
        };
        let rows = samples.iter().rev().filter_map(|id| values.find(id));
        let row = rows.max_by_key(|row| values.parts(row).map_or(0, |cells| cells.len()));
        let is_structured = row.as_ref().is_some_and(|row| row.variable.shape == Shape::Structure);
        let columns = match row {
            Some(row) if is_structured => self.columns_of(at, components("", &row, &values)).await?,
            Some(row) => vec![Column::of(WHOLE_ROW.into(), &row.variable)],
            None => Vec::new(),
        };
        if columns.is_empty() && variable.rows > 0 {
            let message = format!("{name} has {} rows, but SAP's answer holds none of them.", variable.rows);
            return Err(Error::new(Kind::Refused, message));
        }
        Ok(Table { at, name, columns, is_structured, variable })
    }

    /// Puts the components of each structure among `cells` in its place.
    async fn columns_of(&self, at: At, mut cells: Vec<Node>) -> Result<Vec<Column>> {
        loop {
            let structures = cells.iter().filter(|cell| cell.variable.shape == Shape::Structure);
            let parents = structures.map(|cell| cell.variable.id.clone()).collect();
            let wanted = Wanted { parents, ..Wanted::default() };
            if wanted.is_empty() {
                return Ok(cells.into_iter().map(|cell| Column::of(cell.path, &cell.variable)).collect());
            }
            let values = self.read_apart(at, wanted).await?;
            let mut opened = Vec::new();
            for cell in cells {
                if cell.variable.shape == Shape::Structure {
                    opened.extend(components(&format!("{}-", cell.path), &cell, &values));
                } else {
                    opened.push(cell);
                }
            }
            cells = opened;
        }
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

/// The components of `structure`, each with its column's name for a path.
fn components(prefix: &str, structure: &Node, values: &Values) -> Vec<Node> {
    let parts = values.parts(structure).unwrap_or_default().into_iter();
    parts.map(|part| Node { path: format!("{prefix}{}", part.variable.own_name()), ..part }).collect()
}
