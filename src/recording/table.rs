//! The rows of a table that were looked at. They are kept with their stop.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Node, Values, bytes_of_text};
use crate::abap::path::Path;
use crate::abap::types::Type;
use crate::adt::variables::{Shape, Variable};
use crate::secrets::Secrets;

/// The name that ABAP gives the one column of a table with no structure.
pub const WHOLE_ROW: &str = "TABLE_LINE";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    /// A component of a structure in the row is a column of its own, such as `PLACE-CITY`.
    pub name: String,
    pub technical_type: Type,
    /// As SAP reports it for a cell, such as a data element. Empty for an anonymous type, and in the rows of a query.
    pub type_name: String,
    pub shape: Shape,
    /// As SAP reports it for a cell. It is 0 in the rows of a query, and is not stored in a file.
    #[serde(skip)]
    pub length: u64,
}

impl Column {
    /// The cell has the column's name for its path.
    pub fn of_cell(cell: Node) -> Self {
        let Variable { technical_type, type_name, shape, length, .. } = Arc::unwrap_or_clone(cell.variable);
        Self { name: cell.path.into(), technical_type, type_name, shape, length }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// Counts from 1.
    pub index: u64,
    /// `None` for one that the source lacks.
    pub values: Vec<Option<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SeenTable {
    pub frame: usize,
    pub name: String,
    /// The stop's revision. Rows from before a write are out of date.
    pub revision: u32,
    pub total: u64,
    pub columns: Vec<Column>,
    pub is_structured: bool,
    pub row_type: Option<String>,
    /// By their numbers, each with a place for every column.
    pub rows: BTreeMap<u64, Vec<Option<String>>>,
}

impl SeenTable {
    /// The first rows, as far as they are among the values.
    pub fn in_tree(table: &Node, values: &Values) -> Self {
        let name = table.path.without_body().into();
        let mut seen = Self { name, total: table.variable.rows, ..Self::default() };
        for row in values.rows(table) {
            let (Ok(index), Some(cells)) = (row.label().trim_matches(['[', ']']).parse(), leaves(&row, values)) else {
                continue;
            };
            seen.is_structured = row.variable.shape == Shape::Structure;
            for cell in cells {
                let text = match cell.variable.shape {
                    Shape::Elementary => cell.variable.listed_value(),
                    _ => cell.variable.text(),
                };
                let path = cell.path.get(row.path.len() + 1..).unwrap_or(WHOLE_ROW).to_owned();
                let place = seen.columns.iter().position(|known| known.name == path).unwrap_or(seen.columns.len());
                if place == seen.columns.len() {
                    seen.columns.push(Column::of_cell(Node { path: Path::new(path), ..cell }));
                }
                seen.put(index, place, text);
            }
        }
        seen
    }

    fn put(&mut self, index: u64, column: usize, text: String) {
        let cells = self.rows.entry(index).or_default();
        cells.resize(cells.len().max(self.columns.len()), None);
        if let Some(cell) = cells.get_mut(column) {
            *cell = Some(text);
        }
    }

    /// Takes in rows that hold the cells of `columns`, until it has grown by `room` bytes.
    pub fn add(&mut self, rows: &[Row], columns: &[usize], mut room: usize) {
        for row in rows {
            if !self.rows.contains_key(&row.index) {
                let Some(left) = room.checked_sub(self.bytes_of_row(&row.values)) else { continue };
                room = left;
            }
            for (column, text) in columns.iter().zip(&row.values) {
                if let Some(text) = text {
                    self.put(row.index, *column, text.clone());
                }
            }
        }
    }

    /// Each cell that has been seen, by the number of its row and the name of its column.
    pub fn cells(&self) -> BTreeMap<(u64, &str), &str> {
        let mut seen = BTreeMap::new();
        for (index, cells) in &self.rows {
            for (column, cell) in self.columns.iter().zip(cells) {
                if let Some(text) = cell {
                    seen.insert((*index, column.name.as_str()), text.as_str());
                }
            }
        }
        seen
    }

    pub fn cell_count(&self) -> u64 {
        self.total * self.columns.len() as u64
    }

    pub fn without_secrets(&self, secrets: &Secrets) -> Self {
        let mut table = self.clone();
        for cells in table.rows.values_mut() {
            for (column, cell) in self.columns.iter().zip(cells) {
                if let Some(text) = cell {
                    *text = secrets.hide_in_value(&format!("{}-{}", self.name, column.name), text);
                }
            }
        }
        table
    }

    /// Roughly how much memory a row takes.
    fn bytes_of_row(&self, cells: &[Option<String>]) -> usize {
        60 + 40 * self.columns.len() + cells.iter().flatten().map(|text| bytes_of_text(text)).sum::<usize>()
    }

    /// Roughly how much memory it takes.
    pub fn bytes(&self) -> usize {
        200 * (1 + self.columns.len()) + self.rows.values().map(|cells| self.bytes_of_row(cells)).sum::<usize>()
    }

    pub fn row(&self, index: u64, columns: &[&Column]) -> Row {
        Row { index, values: columns.iter().map(|column| self.cell(index, &column.name).cloned()).collect() }
    }

    fn cell(&self, index: u64, column: &str) -> Option<&String> {
        let place = self.columns.iter().position(|known| known.name == column)?;
        self.rows.get(&index)?.get(place)?.as_ref()
    }
}

/// The single values, tables and references in a row. `None` if a structure in it has not been read.
fn leaves(node: &Node, values: &Values) -> Option<Vec<Node>> {
    if node.variable.shape != Shape::Structure {
        return Some(vec![node.clone()]);
    }
    let mut found = Vec::new();
    for part in values.parts(node)? {
        // In a damaged file, a structure may hold itself.
        if part.variable.id.len() > node.variable.id.len() {
            found.extend(leaves(&part, values)?);
        }
    }
    Some(found)
}
