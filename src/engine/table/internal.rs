//! An internal table of a stopped run as a source of rows.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::cells::Cell;
use super::{Column, Row, RowSource, Table};
use crate::abap::path::Path;
use crate::engine::values::Wanted;
use crate::engine::{At, Engine, Error, Kind, Node, Result, Shape, Values, Variable};
use crate::recording::WHOLE_ROW;

/// The columns are taken from the fuller of this many rows, in case SAP's answer lacks a part of one.
const SAMPLE_ROWS: u64 = 2;

pub struct InternalTable {
    pub engine: Engine,
    pub at: At,
    /// The stop's revision when the table was opened.
    revision: u32,
    pub name: String,
    pub variable: Arc<Variable>,
    pub is_structured: bool,
    /// How many columns a row has.
    pub width: usize,
}

impl InternalTable {
    /// SAP's id for a component of a row, or with an empty path for the row.
    pub fn id_in_row(&self, index: u64, path: &str) -> String {
        let row = self.variable.row_id(index);
        if path.is_empty() || !self.is_structured { row } else { format!("{row}-{path}") }
    }
}

impl RowSource for InternalTable {
    fn total(&self) -> u64 {
        self.variable.rows
    }

    fn rows<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        Box::pin(self.read_rows(indexes, columns))
    }

    fn nested_tables<'a>(&'a self, cells: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(self.read_nested(cells.iter().map(|(index, column)| self.id_in_row(*index, &column.name)).collect()))
    }

    fn is_hashed(&self) -> bool {
        self.variable.is_hashed_table()
    }

    fn keep(&self, table: &Table, rows: &[Row], columns: &[usize]) {
        self.engine.record_rows(self.at.stop, table.as_seen(self.at.frame, self.revision), rows, columns);
    }
}

impl Engine {
    /// One round trip for the first rows, which tell the columns, and one more for each level of structures in a row.
    pub async fn table(&self, at: At, name: &str) -> Result<Table> {
        let name = Path::new(self.name_of(at, name).await?).without_body().as_str().to_owned();
        let revision = self.stop(at.stop)?.revision;
        let (variable, sample_ids, values) = self.first_rows(at, &name).await?;

        // Of two rows that are as full, the first is taken.
        let samples = sample_ids.iter().rev().filter_map(|id| values.find(id));
        let sample = samples.max_by_key(|row| values.parts(row).map_or(0, |cells| cells.len()));
        let is_structured = sample.as_ref().is_some_and(|row| row.variable.shape == Shape::Structure);
        let row_type = sample.as_ref().map(|row| row.variable.type_name.clone());
        let row_type = row_type.filter(|name| is_structured && !name.is_empty());
        let columns = match sample {
            Some(row) if is_structured => self.columns_of(at, components("", &row, &values)).await?,
            Some(row) => vec![Column::of_cell(Node { path: WHOLE_ROW.into(), ..row })],
            None => Vec::new(),
        };
        if columns.is_empty() && variable.rows > 0 {
            let message = format!("{name} has {} rows, but SAP's answer holds none of them.", variable.rows);
            return Err(Error::new(Kind::Refused, message));
        }

        let source = InternalTable {
            engine: self.clone(),
            at,
            revision,
            name: name.clone(),
            variable,
            is_structured,
            width: columns.len(),
        };
        Ok(Table { name, columns, is_structured, row_type, query: None, source: Arc::new(source) })
    }

    /// The table's variable, the ids of its first rows, and values that hold those rows.
    async fn first_rows(&self, at: At, name: &str) -> Result<(Arc<Variable>, Vec<String>, Values)> {
        let known = self.evaluate(at, &[]).await?.find_table(name).map(|node| node.variable);
        let mut ids = Vec::new();
        for index in 1..=SAMPLE_ROWS {
            ids.push(known.as_ref().map_or(format!("{name}[{index}]"), |table| table.row_id(index)));
        }

        let mut wanted = Wanted::parents(ids.clone());
        wanted.names.extend(ids.clone());
        if known.is_none() {
            wanted.names.extend([name.into(), format!("{name}[]")]);
        }
        let values = self.read_apart(at, wanted).await?;

        let Some(variable) = known.or_else(|| Some(values.find_table(name)?.variable)) else {
            let other = values.require(name)?.variable;
            return Err(Error::invalid(format!("{name} is not a table, but of type {}.", other.type_text())));
        };
        Ok((variable, ids, values))
    }

    /// Puts the components of each structure among `cells` in its place.
    async fn columns_of(&self, at: At, mut cells: Vec<Node>) -> Result<Vec<Column>> {
        loop {
            let structures = cells.iter().filter(|cell| cell.variable.shape == Shape::Structure);
            let wanted = Wanted::parents(structures.map(|cell| cell.variable.id.clone()));
            if wanted.is_empty() {
                return Ok(cells.into_iter().map(Column::of_cell).collect());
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
}

/// The components of `structure`, each with its column's name for a path.
fn components(prefix: &str, structure: &Node, values: &Values) -> Vec<Node> {
    let parts = values.parts(structure).unwrap_or_default().into_iter();
    parts.map(|part| Node { path: format!("{prefix}{}", part.variable.own_name()).as_str().into(), ..part }).collect()
}
