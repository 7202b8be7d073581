//! The rows of a table that were looked at. They are kept with their stop, and are its table once the run has left it.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::cells::Cell;
use super::internal::{WHOLE_ROW, column};
use super::{Column, Row, RowSource, Table};
use crate::abap::path::Path;
use crate::engine::values::bytes_of_text;
use crate::engine::{At, Engine, Error, Kind, LOCALS, Node, PARAMETERS, Result, Shape, Values, clean_name};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SeenTable {
    pub frame: usize,
    pub name: String,
    /// The stop's revision. Rows from before a write are out of date.
    pub revision: u32,
    pub total: u64,
    columns: Vec<Column>,
    is_structured: bool,
    row_type: Option<String>,
    /// By their numbers, each with a place for every column.
    rows: BTreeMap<u64, Vec<Option<String>>>,
}

impl SeenTable {
    /// With no rows yet.
    pub(super) fn of(table: &Table, frame: usize, revision: u32) -> Self {
        let Table { name, columns, is_structured, row_type, .. } = table.clone();
        Self { frame, name, revision, total: table.total(), columns, is_structured, row_type, rows: BTreeMap::new() }
    }

    /// The first rows, as far as the tree of variables holds them.
    fn in_tree(table: &Node, values: &Values) -> Self {
        let name = table.path.without_body().into();
        let mut seen = Self { name, total: table.variable.rows, ..Self::default() };
        for row in values.parts(table).unwrap_or_default() {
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
                    seen.columns.push(column(Node { path: Path::new(path), ..cell }));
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

    pub fn without_secrets(&self, gate: &crate::engine::Gate) -> Self {
        let mut table = self.clone();
        for cells in table.rows.values_mut() {
            for (column, cell) in self.columns.iter().zip(cells) {
                if let Some(text) = cell {
                    *text = gate.value(&format!("{}-{}", self.name, column.name), text);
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

    fn row(&self, index: u64, columns: &[&Column]) -> Row {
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

impl RowSource for SeenTable {
    fn total(&self) -> u64 {
        self.total
    }

    /// A sum, a filter or an export of some rows would pass for one of all.
    fn rows<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        let rows: Vec<_> = indexes.iter().map(|index| self.row(*index, columns)).collect();
        let outcome = match rows.iter().find(|row| row.values.contains(&None)) {
            Some(Row { index, .. }) => Err(not_read(&format!("Row {index} of {} was", self.name))),
            None => Ok(rows),
        };
        Box::pin(async { outcome })
    }

    fn rows_to_show<'a>(&'a self, indexes: &'a [u64], columns: &'a [&'a Column]) -> BoxFuture<'a, Result<Vec<Row>>> {
        Box::pin(async { Ok(indexes.iter().map(|index| self.row(*index, columns)).collect()) })
    }

    fn nested_tables<'a>(&'a self, cells: &'a [(u64, &'a Column)]) -> BoxFuture<'a, Result<Vec<Cell>>> {
        Box::pin(async { Ok(vec![Cell::Missing; cells.len()]) })
    }

    fn is_hashed(&self) -> bool {
        false
    }

    fn first_indexes(&self, count: usize) -> Vec<u64> {
        self.rows.keys().copied().take(count).collect()
    }
}

/// An attribute goes by its name with and without `ME->`, unless a local variable hides it.
fn shortest_name<'a>(name: &'a str, values: &Values) -> &'a str {
    let Some(attribute) = name.strip_prefix("ME->") else { return name };
    let mut locals = [LOCALS, PARAMETERS].into_iter().filter_map(|scope| values.members(scope)).flatten();
    if locals.any(|local| local.path == attribute || local.has_part(attribute)) { name } else { attribute }
}

fn not_read(subject: &str) -> Error {
    let advice = "Only rows that are looked at while the run stands there are kept";
    Error::new(Kind::NotFound, format!("{subject} not read at that stop. {advice}."))
}

impl Engine {
    /// A table as far as it was seen at a stop. It sends nothing.
    pub async fn seen_table(&self, at: At, typed: &str) -> Result<Table> {
        let name = self.name_of(at, typed).await.or_else(|_| clean_name(typed))?;
        let body = Path::new(name).without_body();
        let name = body.as_str();
        let values = self.evaluate(at, &[]).await?;
        let wanted = shortest_name(name, &values);
        let kept = self.tables_seen_at(at)?.into_iter().find(|table| shortest_name(&table.name, &values) == wanted);

        let seen = match (kept, values.find_table(name), values.find(name)) {
            (Some(kept), ..) => kept,
            (None, Some(table), _) => Arc::new(SeenTable::in_tree(&table, &values)),
            (None, None, Some(other)) if other.variable.shape != Shape::Unknown => {
                return Err(Error::invalid(format!(
                    "{name} is not a table, but of type {}.",
                    other.variable.type_text()
                )));
            }
            (None, None, _) => return Err(not_read(&format!("{name} was"))),
        };
        if seen.total > 0 && seen.columns.is_empty() {
            return Err(not_read(&format!("The rows of {name} were")));
        }

        let (columns, is_structured, row_type) = (seen.columns.clone(), seen.is_structured, seen.row_type.clone());
        Ok(Table { name: name.into(), columns, is_structured, row_type, query: None, source: seen })
    }

    /// From the run if it stands at that stop, and else from the history.
    pub async fn table_at(&self, at: At, name: &str) -> Result<Table> {
        if self.is_past(at.stop) { self.seen_table(at, name).await } else { self.table(at, name).await }
    }
}
