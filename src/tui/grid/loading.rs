//! The grids that are open, and keeping the shown one filled with the rows in view.

use super::tasks::Work;
use super::{Grid, LastQuery, fresh_id};
use crate::engine::export::NOT_READ;
use crate::engine::{Kind, Result, Row, Table};
use crate::tui::context::Context;
use crate::tui::text;

const MAX_CACHED_ROWS: usize = 2_000;
/// So many rows are fetched beyond the view, so that moving a little needs no request.
const READ_AHEAD: usize = 30;

#[derive(Default)]
pub struct Grids {
    /// The last grid is shown. The ones before it hold the cells that it was opened from.
    pub(super) stack: Vec<Grid>,
    pub(super) last_query: Option<LastQuery>,
    /// The grid stays in view while the keys go to a pane above it.
    is_left: bool,
}

impl Grids {
    pub fn is_open(&self) -> bool {
        !self.stack.is_empty()
    }

    pub fn has_focus(&self) -> bool {
        self.is_open() && !self.is_left
    }

    pub fn set_focus(&mut self, has_focus: bool) {
        self.is_left = !has_focus;
    }

    /// The grid, if the keys go to it.
    pub fn focused(&self) -> Option<&Grid> {
        if self.is_left { None } else { self.shown() }
    }

    pub fn focused_mut(&mut self) -> Option<&mut Grid> {
        if self.is_left { None } else { self.stack.last_mut() }
    }

    pub fn shown(&self) -> Option<&Grid> {
        self.stack.last()
    }

    pub fn shown_mut(&mut self) -> Option<&mut Grid> {
        self.stack.last_mut()
    }

    pub fn open(&mut self, name: String) {
        self.push(Grid { name, ..Grid::default() });
    }

    /// A grid that is opened from a pane takes the place of those that were left open.
    pub(super) fn push(&mut self, grid: Grid) {
        if std::mem::take(&mut self.is_left) {
            self.stack.clear();
        }
        self.stack.push(grid);
    }

    pub fn close_all(&mut self) {
        self.stack.clear();
    }

    /// Cancels the tasks, or else drops the search, or else closes the grid. Tells whether it had the focus.
    pub fn back(&mut self, cx: &Context) -> bool {
        let Some(grid) = self.focused_mut() else { return false };
        match grid.tasks.pop() {
            Some(task) if task.work == Work::Querying => {
                self.stack.pop();
                cx.say("Stopped waiting for the query. The database may still be working on it.");
            }
            Some(task) if task.work == Work::FetchingRest => {
                grid.waiting.clear();
                grid.has_declined_rest = true;
                cx.say("Stopped waiting. Filters, sorts and sums now work on the rows that are here.");
            }
            Some(task) => {
                grid.tasks.clear();
                grid.sort.take_if(|sort| sort.indexes.is_none());
                cx.say(format!("Cancelled after {} of {} rows.", text::count(task.done), text::count(task.total)));
            }
            None if grid.has_search() => grid.keeping_row(|grid| grid.search = None),
            None => drop(self.stack.pop()),
        }
        true
    }

    /// Opens the table anew after each step or write, and fetches the rows that a screen of this height can show.
    pub fn load(&mut self, cx: &Context, height: usize) {
        // An internal table ends with its run, and the rows of the database stay.
        if cx.stop().is_none() {
            self.stack.retain(Grid::is_query);
        }
        let Some(grid) = self.stack.last_mut() else { return };
        grid.load_label(cx);
        if grid.is_query() {
            return grid.load_rows(cx, height);
        }

        let is_past = cx.past.is_some();
        let at = if is_past { cx.shown_at() } else { cx.at().ok() };
        let (Some(at), Some(stop)) = (at, cx.stop()) else { return };
        if grid.opened_at == Some((at, stop.revision)) {
            return grid.load_rows(cx, height);
        }

        let name = grid.name.clone();
        let generation = fresh_id();
        grid.opened_at = Some((at, stop.revision));
        grid.generation = generation;
        grid.is_loading = true;
        grid.tasks.clear();

        cx.spawn(
            |engine| async move { if is_past { engine.seen_table(at, &name).await } else { engine.table(at, &name).await } },
            move |grids: &mut Self, cx, table| grids.take_table(cx, generation, table, height),
        );
    }

    fn take_table(&mut self, cx: &Context, generation: u64, table: Result<Table>, height: usize) {
        let Some(place) = self.stack.iter().position(|grid| grid.generation == generation) else { return };
        match table {
            Ok(table) => {
                self.stack[place].set_table(cx, table);
                // A table from the history comes at once, and no later event need follow that would ask for its rows.
                self.stack[place].load_rows(cx, height);
            }
            // The table is opened again at the stop that the run has moved to.
            Err(error) if error.kind == Kind::StaleStop => {}
            // A step into a call hides the table only until the run is back.
            Err(error) if self.stack[place].table.is_some() => {
                let grid = &mut self.stack[place];
                grid.rows.clear();
                grid.absence = Some(error.message);
            }
            Err(error) => {
                self.stack.remove(place);
                cx.fail(error);
            }
        }
    }
}

impl Grid {
    pub(super) fn set_table(&mut self, cx: &Context, table: Table) {
        let is_alike = self.table.as_ref().is_some_and(|old| old.columns.len() == table.columns.len());
        self.show_columns(if is_alike { self.columns.clone() } else { table.all_columns() });

        // The matches and the order were those of the table as it was, so both are found again.
        let row = self.selected_row();
        let (search, sort) = (self.search.take(), self.sort.take());
        self.tasks.clear();
        self.table = Some(table.into());
        self.absence = None;
        self.arrange();
        if let Some(row) = row {
            self.go_to(row);
        }

        match sort {
            Some(sort) if row.is_some() => self.sort_again(cx, sort.order),
            Some(sort) => self.sort(cx, sort.order),
            None => {}
        }
        if let Some(search) = search {
            self.search_for(cx, search.wanted);
        }
    }

    /// The indexes of the rows within `reach` of the cursor that have not been fetched.
    fn missing_rows(&self, reach: usize) -> Vec<u64> {
        let place = self.cursor.index(self.length());
        let indexes = (place.saturating_sub(reach)..place + reach).filter_map(|place| self.index_at(place));
        indexes.filter(|index| !self.rows.contains_key(index)).collect()
    }

    fn load_rows(&mut self, cx: &Context, height: usize) {
        let Some(table) = self.table.clone() else { return };
        let place = self.cursor.index(self.length());
        if self.is_loading || self.failed_at == Some(place) || self.missing_rows(height).is_empty() {
            return;
        }

        let mut indexes = self.missing_rows(height + READ_AHEAD);
        // Rows with no gap between them come in one request.
        if let (None, Some(first), Some(last)) = (&self.arranged, indexes.first(), indexes.last()) {
            indexes = (*first..=*last).collect();
        }

        let columns = self.columns.clone();
        let generation = self.generation;
        self.is_loading = true;
        cx.spawn(
            |_| async move { table.rows_to_show(indexes, &columns).await },
            move |grids: &mut Grids, cx, rows| {
                if let Some(grid) = grids.stack.iter_mut().find(|grid| grid.generation == generation) {
                    grid.keep_rows(cx.check(rows), place);
                }
            },
        );
    }

    /// `place` is where the cursor was when the rows were asked for.
    fn keep_rows(&mut self, rows: Option<Vec<Row>>, place: usize) {
        self.is_loading = false;
        let Some(rows) = rows else {
            self.failed_at = Some(place);
            return;
        };

        self.failed_at = None;
        if self.rows.len() > MAX_CACHED_ROWS {
            self.rows.clear();
        }
        for row in rows {
            let cells = row.values.into_iter().map(|value| value.unwrap_or(NOT_READ.into()));
            self.rows.insert(row.index, cells.collect());
        }
    }
}
