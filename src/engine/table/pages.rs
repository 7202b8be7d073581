//! The two ways to read an internal table's rows: as pages, which no recording shows, and by their ids, which is slower.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::internal::InternalTable;
use super::{Column, Row};
use crate::abap::value::readable;
use crate::adt::variables::{self, TableLine};
use crate::engine::fallbacks::Feature;
use crate::engine::values::Wanted;
use crate::engine::{Error, Kind, Result, Shape, Values, Variable};

/// By id, each cell comes with all its metadata, at about ten times the size that it has in a page.
const CELLS_PER_REQUEST: usize = 2_000;
pub const IDS_PER_REQUEST: usize = 500;

impl InternalTable {
    pub async fn read_rows(&self, indexes: &[u64], columns: &[&Column]) -> Result<Vec<Row>> {
        let unpaged = &self.engine.core.tables.unpaged;
        let is_stretch = indexes.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        let may_page = !self.engine.avoids(Feature::TablePages) && !unpaged.lock().contains(&self.variable.id);
        if !(is_stretch && may_page && columns.iter().all(|column| column.shape == Shape::Elementary)) {
            return self.rows_by_id(indexes, columns).await;
        }

        let cause = match self.page(indexes, columns).await {
            Err(error) if error.is_refusal() => error,
            outcome => return outcome,
        };
        let rows = self.rows_by_id(indexes, columns).await;
        match &rows {
            Ok(_) => {
                unpaged.lock().insert(self.variable.id.clone());
                self.engine.note_lack(Feature::TablePages, cause);
            }
            // Asking for a page has cost the run, and must not cost the next one.
            Err(error) if error.kind == Kind::Lost => self.engine.avoid(Feature::TablePages, cause),
            // Pages are not to blame if the recorded way fails too.
            Err(_) => {}
        }
        rows
    }

    async fn page(&self, indexes: &[u64], columns: &[&Column]) -> Result<Vec<Row>> {
        let mut paths = IndexSet::new();
        if self.is_structured {
            paths.extend(columns.iter().map(|column| column.name.as_str()));
        }
        let query = variables::table_lines(&self.variable.id, indexes[0], indexes.len() as u64, &Vec::from_iter(paths));
        let lines = self.engine.ask(self.at, query).await?;

        let rows = lines.iter().map(|line| self.row_of_page(line, columns)).collect::<Option<Vec<_>>>();
        let whole = rows.filter(|rows| rows.iter().map(|row| &row.index).eq(indexes));
        whole.ok_or_else(|| Error::new(Kind::Refused, "SAP's page lacks rows or cells."))
    }

    /// `None` if the line lacks a cell.
    fn row_of_page(&self, line: &TableLine, columns: &[&Column]) -> Option<Row> {
        let mut row = Row { index: line.index, values: Vec::new() };
        for column in columns {
            let cell = line.cells.iter().find(|cell| cell.path == column.name.as_str() || !self.is_structured)?;
            row.values.push(Some(readable(&column.technical_type, &cell.value)));
        }
        Some(row)
    }

    async fn rows_by_id(&self, indexes: &[u64], columns: &[&Column]) -> Result<Vec<Row>> {
        // These are the paths of the structures that hold a wanted cell. The row's own is empty.
        let structures: IndexSet<&str> = columns.iter().map(|column| column.structure()).collect();
        let rows_per_request = (CELLS_PER_REQUEST / self.width).min(IDS_PER_REQUEST / structures.len().max(1));

        let mut rows = Vec::new();
        let mut can_uncut = true;
        for some in indexes.chunks(rows_per_request.max(1)) {
            let ids = some.iter().flat_map(|index| structures.iter().map(|path| self.id_in_row(*index, path)));
            let wanted = if self.is_structured { Wanted::parents(ids) } else { Wanted::names(ids) };
            let values = self.engine.read_apart(self.at, wanted).await?;
            for index in some {
                let cells = self.cells_by_column(*index, &structures, &values);
                let mut row = Row { index: *index, values: Vec::new() };
                for column in columns {
                    let text = match cells.get(if self.is_structured { column.name.as_str() } else { "" }) {
                        Some(cell) => Some(self.text_of(cell, &mut can_uncut).await?),
                        None => None,
                    };
                    row.values.push(text);
                }
                rows.push(row);
            }
        }

        if let Some(row) = rows.iter().find(|row| row.values.contains(&None)) {
            self.engine.warn(format!("SAP's answer lacks values of {}, the first in row {}.", self.name, row.index));
        }
        Ok(rows)
    }

    /// Once one value could not be had whole, the others are not asked for.
    async fn text_of(&self, cell: &Variable, can_uncut: &mut bool) -> Result<String> {
        if cell.shape != Shape::Elementary {
            return Ok(cell.text());
        }
        if cell.is_cut && *can_uncut {
            match self.engine.uncut(self.at, cell).await? {
                Some(whole) => return Ok(whole),
                None => *can_uncut = false,
            }
        }
        Ok(cell.listed_value())
    }

    /// A row that is no structure is its own one cell, with no name.
    fn cells_by_column<'a>(
        &self,
        index: u64,
        structures: &IndexSet<&str>,
        values: &'a Values,
    ) -> HashMap<String, &'a Variable> {
        let mut cells = HashMap::new();
        if !self.is_structured {
            cells.extend(values.answer_to(&self.variable.row_id(index)).map(|row| (String::new(), &**row)));
            return cells;
        }
        for path in structures {
            let separator = if path.is_empty() { "" } else { "-" };
            for cell in values.children_of(&self.id_in_row(index, path)) {
                cells.insert(format!("{path}{separator}{}", cell.own_name()), &**cell);
            }
        }
        cells
    }
}
