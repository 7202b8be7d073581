//! The table grid: its cursor, its columns and the order of its rows.

mod export;
mod labels;
mod loading;
mod query;
mod search;
mod surveys;
mod tasks;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ratatui::layout::{Position, Rect};

pub use loading::Grids;
pub use query::{LastQuery, TypedQuery};

use super::context::{Context, Request};
use super::cursor::Cursor;
use crate::engine::{At, Column, Shape, Table};
use labels::Labels;
use query::PendingAction;
use search::Search;
use surveys::Sort;
use tasks::Task;

#[derive(Default)]
pub struct Grid {
    name: String,
    /// For rows of the database, the query as it was typed.
    query: Option<String>,
    /// This is `None` while the table is being opened.
    table: Option<Arc<Table>>,
    /// Why the table cannot be read at this stop, though it could at an earlier one.
    absence: Option<String>,
    /// The stop and the revision at which the table was last asked for.
    opened_at: Option<(At, u32)>,
    /// The generation tells answers for the present table and columns from earlier ones.
    generation: u64,
    /// The indexes of the table's columns that are shown, in their order.
    columns: Vec<usize>,
    /// The names by which the user has chosen them. An export hides no secret in these.
    named_columns: Vec<String>,
    widths: Vec<usize>,
    /// The cursor's place in `columns`.
    column: usize,
    /// So many of `columns` stay in view, and the others scroll from `first_column` on.
    frozen: usize,
    first_column: usize,
    cursor: Cursor,
    /// The shown cells of the rows that have been fetched, by the table's index.
    rows: BTreeMap<u64, Vec<String>>,
    is_loading: bool,
    /// Where the cursor was when rows could not be fetched. They are asked for again once it has moved.
    failed_at: Option<usize>,
    search: Option<Search>,
    sort: Option<Sort>,
    /// The table's indexes as the filter and the order leave them. `None` if there is neither.
    arranged: Option<Vec<u64>>,
    tasks: Vec<Task>,
    /// What is to be done once the rest of a query's rows has been fetched.
    waiting: Vec<PendingAction>,
    /// Whether fetching that rest has failed or was cancelled. The grid then works on the rows that it has, and says so.
    has_declined_rest: bool,
    labels: Labels,
    /// Where the rows were last drawn.
    area: Rect,
}

fn fresh_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Grid {
    pub fn table(&self) -> Option<&Arc<Table>> {
        if self.absence.is_some() { None } else { self.table.as_ref() }
    }

    pub fn absence(&self) -> Option<&str> {
        self.absence.as_deref()
    }

    /// Whether a job such as a scan or an export is running.
    pub fn is_busy(&self) -> bool {
        !self.tasks.is_empty()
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

    /// Works out which rows are shown, and in which order. Call it after each change of the matches or the order.
    fn arrange(&mut self) {
        let sorted = self.sort.as_ref().and_then(|sort| sort.indexes.as_ref());
        self.arranged = match (sorted, self.filter()) {
            (Some(sorted), Some(_)) => Some(sorted.iter().copied().filter(|index| self.is_match(*index)).collect()),
            (Some(sorted), None) => Some(sorted.clone()),
            (None, filter) => filter.map(|filter| filter.matches.clone()),
        };
    }

    /// Changes the filter or the order, and leaves the cursor on its row.
    fn keeping_row(&mut self, change: impl FnOnce(&mut Self)) {
        let row = self.selected_row();
        change(self);
        self.arrange();
        self.go_to(row.unwrap_or(1));
    }

    fn length(&self) -> usize {
        self.arranged.as_ref().map_or(self.total() as usize, Vec::len)
    }

    /// The table's index of the row that is shown at `place`.
    fn index_at(&self, place: usize) -> Option<u64> {
        match &self.arranged {
            Some(indexes) => indexes.get(place).copied(),
            None => (place < self.length()).then_some(place as u64 + 1),
        }
    }

    pub fn selected_row(&self) -> Option<u64> {
        self.index_at(self.cursor.index(self.length()))
    }

    pub fn selected_column(&self) -> Option<&Column> {
        self.table.as_ref()?.columns.get(*self.columns.get(self.column)?)
    }

    /// The ABAP expression for the cell under the cursor. A row of the database has none.
    pub fn selected_cell(&self) -> Option<String> {
        if self.is_query() {
            return None;
        }
        Some(self.table.as_ref()?.cell(self.selected_row()?, *self.columns.get(self.column)?))
    }

    pub fn selected_text(&self) -> Option<&str> {
        Some(self.rows.get(&self.selected_row()?)?.get(self.column)?)
    }

    /// Goes to the row of this index. If that is not shown, to the one with the next higher index.
    pub fn go_to(&mut self, row: u64) {
        let place = match &self.arranged {
            Some(indexes) => {
                let later = (0..indexes.len()).filter(|place| indexes[*place] >= row);
                later.min_by_key(|place| indexes[*place]).unwrap_or(indexes.len())
            }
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

    pub fn choose_columns(&mut self, cx: &Context, names: Vec<String>) {
        let Some(table) = &self.table else { return };
        let columns = if names == ["*"] { Ok(table.all_columns()) } else { table.columns_named(&names) };
        if let Some(columns) = cx.check(columns) {
            self.named_columns = names;
            self.show_columns(columns);
        }
    }

    fn show_columns(&mut self, columns: Vec<usize>) {
        self.column = self.column.min(columns.len().saturating_sub(1));
        self.frozen = self.frozen.min(columns.len());
        self.columns = columns;
        self.widths.clear();
        self.first_column = 0;
        self.rows.clear();
        self.generation = fresh_id();
        self.is_loading = false;
        self.failed_at = None;
    }

    /// Hides the cursor's column, unless it is the only one.
    pub fn hide_column(&mut self) {
        if self.columns.len() > 1 {
            let mut columns = self.columns.clone();
            columns.remove(self.column);
            if self.column < self.frozen {
                self.frozen -= 1;
            }
            self.show_columns(columns);
        }
    }

    /// Keeps the columns up to this one in view, or no longer if they are kept already. With no name, it is the cursor's.
    pub fn freeze(&mut self, cx: &Context, name: &str) {
        let Some(table) = &self.table else { return };
        let mut last = Some(self.column);
        if !name.is_empty() {
            let Some(named) = cx.check(table.columns_named(&[name])) else { return };
            last = self.columns.iter().rposition(|column| named.contains(column));
        }

        match last {
            Some(last) => self.frozen = if self.frozen == last + 1 { 0 } else { last + 1 },
            None => cx.complain(format!("{} is hidden. Show it first.", name.to_uppercase())),
        }
    }

    /// A table in a cell opens in a grid of its own. Otherwise the row is shown, with what is nested in it.
    pub fn enter(&self, cx: &Context) {
        let Some(table) = &self.table else { return };
        if self.is_query() {
            return self.view_cells(cx, table.all_columns());
        }

        let (Some(row), Some(cell)) = (self.selected_row(), self.selected_cell()) else { return };
        if table.columns[self.columns[self.column]].shape == Shape::Table {
            cx.request(Request::OpenTable(cell));
        } else {
            cx.request(Request::Inspect(format!("{}[{row}]", table.name)));
        }
    }
}
