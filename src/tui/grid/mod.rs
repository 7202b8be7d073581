//! The table grid: its cursor, its columns and its search.

mod loading;
mod tasks;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ratatui::layout::{Position, Rect};

pub use loading::Grids;

use super::context::{Context, Request};
use super::cursor::Cursor;
use crate::engine::{At, Shape, Table};
use tasks::Task;

#[derive(Default)]
pub struct Grid {
    name: String,
    /// This is `None` while the table is being opened.
    table: Option<Arc<Table>>,
    /// The stop and the revision at which the table was last asked for.
    opened_at: Option<(At, u32)>,
    /// The generation tells answers for the present table and columns from earlier ones.
    generation: u64,
    /// The indexes of the table's columns that are shown, in their order.
    columns: Vec<usize>,
    widths: Vec<usize>,
    /// The cursor's place in `columns`.
    column: usize,
    first_column: usize,
    cursor: Cursor,
    /// The shown cells of the rows that have been fetched, by the table's index.
    rows: BTreeMap<u64, Vec<String>>,
    is_loading: bool,
    /// Where the cursor was when rows could not be fetched. They are asked for again once it has moved.
    failed_at: Option<usize>,
    search: Option<Search>,
    task: Option<Task>,
    /// Where the rows were last drawn.
    area: Rect,
}

struct Search {
    text: String,
    /// The indexes of the matching rows, in rising order.
    matches: Vec<u64>,
    /// Whether only the matches are shown.
    narrows: bool,
    scanned: u64,
}

fn fresh_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Grid {
    pub fn table(&self) -> Option<&Arc<Table>> {
        self.table.as_ref()
    }

    /// Whether a scan or an export is running.
    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    pub fn has_search(&self) -> bool {
        self.search.is_some()
    }

    pub fn height(&self) -> u16 {
        self.area.height
    }

    fn total(&self) -> u64 {
        self.table.as_ref().map_or(0, |table| table.total())
    }

    /// The rows that a filter has left, if there is a filter.
    fn narrowed(&self) -> Option<&[u64]> {
        self.search.as_ref().filter(|search| search.narrows).map(|search| &search.matches[..])
    }

    fn length(&self) -> usize {
        self.narrowed().map_or(self.total() as usize, <[u64]>::len)
    }

    /// The table's index of the row that is shown at `place`.
    fn index_at(&self, place: usize) -> Option<u64> {
        match self.narrowed() {
            Some(matches) => matches.get(place).copied(),
            None => (place < self.length()).then_some(place as u64 + 1),
        }
    }

    pub fn selected_row(&self) -> Option<u64> {
        self.index_at(self.cursor.index(self.length()))
    }

    /// The ABAP expression for the cell under the cursor.
    pub fn selected_cell(&self) -> Option<String> {
        Some(self.table.as_ref()?.cell(self.selected_row()?, *self.columns.get(self.column)?))
    }

    pub fn selected_text(&self) -> Option<&str> {
        Some(self.rows.get(&self.selected_row()?)?.get(self.column)?)
    }

    pub fn go_to(&mut self, row: u64) {
        let place = match self.narrowed() {
            Some(matches) => matches.partition_point(|index| *index < row),
            None => row.saturating_sub(1) as usize,
        };
        self.cursor.go_to(place);
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor.move_by(rows, self.length());
    }

    pub fn move_sideways(&mut self, to_the_right: bool) {
        let column = self.column.saturating_add_signed(if to_the_right { 1 } else { -1 });
        self.column = column.min(self.columns.len().saturating_sub(1));
    }

    pub fn click(&mut self, position: Position) {
        if self.area.contains(position) {
            self.cursor.go_to(self.cursor.top() + usize::from(position.y - self.area.y));
        }
    }

    /// Moves to the next match, and wraps around at either end. Tells whether there is a match.
    pub fn go_to_match(&mut self, forward: bool) -> bool {
        let Some(Search { matches, .. }) = &self.search else { return false };
        let here = self.selected_row().unwrap_or(0);
        let next = if forward {
            matches.iter().find(|index| **index > here).or(matches.first())
        } else {
            matches.iter().rfind(|index| **index < here).or(matches.last())
        };
        let Some(&row) = next else { return false };
        self.go_to(row);
        true
    }

    pub fn show_columns(&mut self, columns: Vec<usize>) {
        self.column = self.column.min(columns.len().saturating_sub(1));
        self.columns = columns;
        self.widths.clear();
        self.first_column = 0;
        self.rows.clear();
        self.generation = fresh_id();
        self.is_loading = false;
        self.failed_at = None;
    }

    /// The last column stays.
    pub fn hide_column(&mut self) {
        if self.columns.len() > 1 {
            let mut columns = self.columns.clone();
            columns.remove(self.column);
            self.show_columns(columns);
        }
    }

    /// A table in a cell opens in a grid of its own. Otherwise the row is shown, with what is nested in it.
    pub fn enter(&self, cx: &Context) {
        let (Some(table), Some(row), Some(cell)) = (&self.table, self.selected_row(), self.selected_cell()) else {
            return;
        };
        if table.columns[self.columns[self.column]].shape == Shape::Table {
            cx.request(Request::OpenTable(cell));
        } else {
            cx.request(Request::Inspect(format!("{}[{row}]", table.name)));
        }
    }
}
