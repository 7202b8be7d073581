//! A grid that shows rows of the database. No run has a part in them.
//!
//! Only the first rows are fetched at once. The rest is fetched when something is asked about all of them.

use std::time::Duration;

use super::tasks::{Reporter, Work};
use super::{Grid, Grids};
use crate::engine::sql::Limit;
use crate::engine::{At, Column, Result, Table};
use crate::tui::context::{Context, Request};
use crate::tui::overlays::Section;
use crate::tui::{indent, text};

const DEFAULT_ROWS: u64 = 1_000;

/// A query as someone has typed it.
#[derive(Clone)]
pub struct TypedQuery {
    pub text: String,
    /// Where its host variables are read.
    pub at: Option<At>,
    /// The line of the source's cursor at the time.
    pub line: u32,
}

pub struct LastQuery {
    pub asked: TypedQuery,
    pub has_given_rows: bool,
}

/// What is done with a grid once it has all of its rows.
pub(super) type PendingAction = Box<dyn FnOnce(&mut Grid, &Context) + Send>;

/// Reports each second that the database takes.
async fn counting_seconds<T>(reporter: &Reporter, answer: impl Future<Output = T>) -> T {
    let mut answer = std::pin::pin!(answer);
    let mut seconds = 0;
    loop {
        if let Ok(answer) = tokio::time::timeout(Duration::from_secs(1), &mut answer).await {
            return answer;
        }
        seconds += 1;
        reporter.progress(seconds);
    }
}

impl Grids {
    /// The grid opens at once, and Esc in it gives up the wait.
    pub fn open_query(&mut self, cx: &Context, asked: TypedQuery) {
        self.last_query = Some(LastQuery { asked: asked.clone(), has_given_rows: false });
        let mut grid = Grid { name: "SQL".into(), query: Some(asked.text.clone()), ..Grid::default() };
        let engine = cx.engine.clone();
        grid.start_task(cx, Work::Querying, 0, |reporter| async move {
            let answer = engine.sql(&asked.text, Limit::Usually(DEFAULT_ROWS), asked.at);
            let table = counting_seconds(&reporter, answer).await;
            reporter.tell_grids(|grids, cx, place| grids.take_rows(cx, place, table));
            Ok(())
        });
        self.push(grid);
    }

    /// `caption` stands where the statement of a query would.
    pub fn open_rows(&mut self, cx: &Context, table: Table, caption: String) {
        let mut grid = Grid { name: table.name.clone(), query: Some(caption), ..Grid::default() };
        grid.set_table(cx, table);
        self.push(grid);
    }

    fn take_rows(&mut self, cx: &Context, place: usize, table: Result<Table>) {
        let table = match table {
            Ok(table) => table,
            Err(error) => {
                self.stack.remove(place);
                // Even a stale stop is reported, since the user must know that there are no rows to wait for.
                return cx.complain(error.message);
            }
        };
        if let Some(last) = &mut self.last_query {
            last.has_given_rows = true;
        }
        if let Some(query) = table.query.as_ref().filter(|query| !query.remarks().is_empty()) {
            cx.complain(query.remarks().join(" "));
        }

        self.stack[place].name = table.name.clone();
        self.stack[place].set_table(cx, table);
        // The new rows take the place of those of the query that they were asked from.
        if place > 0 && self.stack[place - 1].is_query() {
            self.stack.remove(place - 1);
        }
    }

    pub fn last_query(&self) -> Option<&LastQuery> {
        self.last_query.as_ref()
    }
}

impl Grid {
    pub fn is_query(&self) -> bool {
        self.query.is_some()
    }

    /// Acts once the grid has all the rows that it can get, which for an internal table is at once.
    pub(super) fn with_all_rows(&mut self, cx: &Context, act: impl FnOnce(&mut Grid, &Context) + Send + 'static) {
        let Some(table) = self.table.clone().filter(|table| table.can_fetch_more() && !self.has_declined_rest) else {
            return act(self, cx);
        };

        self.waiting.push(Box::new(act));
        if self.is_doing(Work::FetchingRest) {
            return;
        }

        let engine = cx.engine.clone();
        self.start_task(cx, Work::FetchingRest, 0, |reporter| async move {
            let all = counting_seconds(&reporter, engine.with_all_rows(&table)).await;
            reporter.report(0, |grid, cx| grid.take_all_rows(cx, all));
            Ok(())
        });
    }

    fn take_all_rows(&mut self, cx: &Context, all: Result<Table>) {
        match all {
            Ok(table) => self.set_table(cx, table),
            Err(error) => {
                self.has_declined_rest = true;
                cx.complain(format!("The other rows could not be fetched. {error}"));
            }
        }
        for act in std::mem::take(&mut self.waiting) {
            act(self, cx);
        }
    }

    pub fn view_cell(&self, cx: &Context) {
        self.view_cells(cx, Vec::from_iter(self.columns.get(self.column).copied()));
    }

    /// Shows these cells of the selected row in full. They are no variables, so nothing is asked of a run.
    pub(super) fn view_cells(&self, cx: &Context, columns: Vec<usize>) {
        let (Some(table), Some(index)) = (self.table.clone(), self.selected_row()) else { return };
        let title = format!("{}, row {}", table.name, text::count(index));
        let label = self.label();
        cx.spawn(
            |_| async move { sections_of_cells(&table, index, &columns, label).await },
            |_: &mut Grids, cx, sections| {
                if let Some(sections) = cx.check(sections) {
                    cx.request(Request::View(title, sections));
                }
            },
        );
    }
}

async fn sections_of_cells(
    table: &Table,
    index: u64,
    columns: &[usize],
    label: Option<String>,
) -> Result<Vec<Section>> {
    let rows = table.rows(vec![index], columns).await?;
    let mut values: Vec<String> = rows.into_iter().flat_map(|row| row.values).map(Option::unwrap_or_default).collect();

    if let [column] = columns {
        let Column { name, technical_type, .. } = &table.columns[*column];
        let value = indent::if_document(values.pop().unwrap_or_default());
        let mut sections = vec![("Value", value), ("Column", format!("{name} ({technical_type})"))];
        sections.extend(label.map(|label| ("Label", label)));
        return Ok(sections);
    }

    let mut lines = String::new();
    for (name, value) in table.column_names(columns).into_iter().zip(values) {
        lines += &format!("{name:<20}  {value}\n");
    }
    Ok(vec![("", lines)])
}
