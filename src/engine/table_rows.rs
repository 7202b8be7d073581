//! The two ways to read rows: as pages, which no recording shows, and by their ids, which is recorded and slower.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::debuggee::Held;
use super::fallbacks::Feature;
use super::reading::Wanted;
use super::table::Column;
use super::{Error, Kind, Result, Row, Shape, Table, Values, Variable};
use crate::abap::value::readable;
use crate::adt::variables::{self, TableLine};

/// By id, each cell comes with all its metadata, at about ten times the size that it has in a page.
const CELLS_PER_REQUEST: usize = 2_000;
pub const IDS_PER_REQUEST: usize = 500;

impl Held {
    /// `indexes` must rise, and not be empty.
    pub(super) async fn rows(&mut self, table: &Table, indexes: &[u64], columns: &[usize]) -> Result<Vec<Row>> {
        let columns: Vec<&Column> = columns.iter().filter_map(|index| table.columns.get(*index)).collect();
        let is_stretch = indexes[indexes.len() - 1] - indexes[0] + 1 == indexes.len() as u64;
        let may_page = !self.engine.avoids(Feature::TablePages) && !self.lane.unpaged.contains(&table.variable.id);
        if !(is_stretch && may_page && columns.iter().all(|column| column.shape == Shape::Elementary)) {
            return self.rows_by_id(table, indexes, &columns).await;
        }
        self.select(table.at.frame).await?;
        let cause = match self.page(table, indexes, &columns).await {
            Ok(rows) => return Ok(rows),
            Err(error) if error.is_refusal() => error,
            Err(error) => return Err(error),
        };
        let rows = self.rows_by_id(table, indexes, &columns).await;
        if self.lane.is_over {
            // Asking for a page has cost the run, and must not cost the next one.
            self.engine.avoid(Feature::TablePages, cause);
        } else if rows.is_ok() {
            self.lane.unpaged.insert(table.variable.id.clone());
            self.engine.note_lack(Feature::TablePages, cause);
        }
        rows
    }

    async fn page(&mut self, table: &Table, indexes: &[u64], columns: &[&Column]) -> Result<Vec<Row>> {
        let mut paths = IndexSet::new();
        if table.is_structured {
            paths.extend(columns.iter().map(|column| column.name.as_str()));
        }
        let call = variables::table_lines(&table.variable.id, indexes[0], indexes.len() as u64, &Vec::from_iter(paths));
        let lines = self.in_frame(table.at.frame, call).await?;
        let rows = lines.iter().map(|line| row_of_page(line, table, columns)).collect::<Option<Vec<_>>>();
        let whole = rows.filter(|rows| rows.iter().map(|row| &row.index).eq(indexes));
        whole.ok_or_else(|| Error::new(Kind::Refused, "SAP's page lacks rows or cells."))
    }

    async fn rows_by_id(&mut self, table: &Table, indexes: &[u64], columns: &[&Column]) -> Result<Vec<Row>> {
        // The path of each structure that holds a wanted cell. The row's own is empty.
        let structures: IndexSet<&str> = columns.iter().map(|column| structure_of(&column.name)).collect();
        let rows_per_request = (CELLS_PER_REQUEST / table.columns.len()).min(IDS_PER_REQUEST / structures.len().max(1));
        let mut rows = Vec::new();
        let mut can_uncut = true;
        for some in indexes.chunks(rows_per_request.max(1)) {
            let mut wanted = Wanted::default();
            for index in some {
                if table.is_structured {
                    wanted.parents.extend(structures.iter().map(|path| table.id_in_row(*index, path)));
                } else {
                    wanted.names.insert(table.variable.row_id(*index));
                }
            }
            let mut values = Values::default();
            self.fetch(table.at.frame, wanted, &mut values).await?;
            for index in some {
                let cells = cells_by_column(table, *index, &structures, &values);
                let mut row = Row { index: *index, values: Vec::new() };
                for column in columns {
                    let Some(cell) = cells.get(&column.name) else {
                        row.values.push(None);
                        continue;
                    };
                    let mut text = if cell.shape == Shape::Elementary { cell.listed_value() } else { cell.text() };
                    if cell.is_cut && cell.shape == Shape::Elementary && can_uncut {
                        let whole = self.uncut(table.at.frame, cell).await?;
                        can_uncut = whole.is_some();
                        text = whole.unwrap_or(text);
                    }
                    row.values.push(Some(text));
                }
                rows.push(row);
            }
        }
        if let Some(row) = rows.iter().find(|row| row.values.contains(&None)) {
            self.engine.warn(format!("SAP's answer lacks values of {}, the first in row {}.", table.name, row.index));
        }
        Ok(rows)
    }
}

impl Table {
    /// SAP's id for a component of a row, or with an empty path for the row.
    pub(super) fn id_in_row(&self, index: u64, path: &str) -> String {
        let row = self.variable.row_id(index);
        if path.is_empty() || !self.is_structured { row } else { format!("{row}-{path}") }
    }
}

/// The path of the structure that a column is a component of.
fn structure_of(column: &str) -> &str {
    column.rsplit_once('-').map_or("", |(structure, _)| structure)
}

/// `None` if the line lacks a cell.
fn row_of_page(line: &TableLine, table: &Table, columns: &[&Column]) -> Option<Row> {
    let mut row = Row { index: line.index, values: Vec::new() };
    for column in columns {
        let cell = line.cells.iter().find(|cell| cell.path == column.name || !table.is_structured)?;
        row.values.push(Some(readable(&column.technical_type, &cell.value)));
    }
    Some(row)
}

fn cells_by_column<'a>(
    table: &Table,
    index: u64,
    structures: &IndexSet<&str>,
    values: &'a Values,
) -> HashMap<String, &'a Variable> {
    let mut cells = HashMap::new();
    if !table.is_structured {
        cells
            .extend(values.answer_to(&table.variable.row_id(index)).map(|row| (table.columns[0].name.clone(), &**row)));
        return cells;
    }
    for path in structures {
        for cell in values.children_of(&table.id_in_row(index, path)) {
            let separator = if path.is_empty() { "" } else { "-" };
            cells.insert(format!("{path}{separator}{}", cell.own_name()), &**cell);
        }
    }
    cells
}
