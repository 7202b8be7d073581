//! A grid that shows rows of the database. They are fetched once, and no run has a part in them.

use std::time::Duration;

use super::tasks::Work;
use super::{Grid, Grids};
use crate::engine::sql::Limit;
use crate::engine::{At, Result, Table};
use crate::tui::context::{Context, Request};
use crate::tui::text;

const USUAL_ROWS: u64 = 1_000;

/// A query as someone has typed it.
#[derive(Clone)]
pub struct Asked {
    pub text: String,
    /// Where its host variables are read.
    pub at: Option<At>,
    /// The line of the source's cursor at the time.
    pub line: u32,
}

impl Grids {
    /// The grid opens at once, and Esc in it gives up the wait.
    pub fn open_query(&mut self, cx: &Context, asked: Asked) {
        self.last_query = Some((asked.clone(), false));
        let mut grid = Grid { name: "SQL".into(), query: Some(asked.text.clone()), ..Grid::default() };
        let engine = cx.engine.clone();
        grid.start_task(cx, Work::Querying, 0, |reporter| async move {
            let mut answer = std::pin::pin!(engine.sql(&asked.text, Limit::Usually(USUAL_ROWS), asked.at));
            for seconds in 1.. {
                match tokio::time::timeout(Duration::from_secs(1), &mut answer).await {
                    Ok(table) => {
                        reporter.tell_grids(|grids, cx, place| grids.take_rows(cx, place, table));
                        break;
                    }
                    Err(_) => reporter.report(seconds, |_, _| {}),
                }
            }
            Ok(())
        });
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
        if let Some((_, has_worked)) = &mut self.last_query {
            *has_worked = true;
        }
        let remarks = table.query.as_ref().map(|query| query.remarks.join(" ")).unwrap_or_default();
        if !remarks.is_empty() {
            cx.complain(remarks);
        }
        self.stack[place].name = table.name.clone();
        self.stack[place].set_table(cx, table);
        // The new rows take the place of those of the query that they were asked from.
        if place > 0 && self.stack[place - 1].is_query() {
            self.stack.remove(place - 1);
        }
    }

    /// The last query, and whether it has given rows.
    pub fn last_query(&self) -> Option<&(Asked, bool)> {
        self.last_query.as_ref()
    }
}

impl Grid {
    pub fn is_query(&self) -> bool {
        self.query.is_some()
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
            |_| async move {
                let values = table.rows(vec![index], &columns).await?.into_iter().flat_map(|row| row.values);
                let mut cells = columns.iter().map(|column| &table.columns[*column]).zip(values);
                if columns.len() == 1
                    && let Some((column, value)) = cells.next()
                {
                    let kind = format!("{} ({})", column.name, column.technical_type);
                    let mut sections =
                        vec![("Value", crate::tui::indent::if_document(value.unwrap_or_default())), ("Column", kind)];
                    sections.extend(label.map(|label| ("Label", label)));
                    return Ok(sections);
                }
                let lines =
                    cells.map(|(column, value)| format!("{:<20}  {}\n", column.name, value.unwrap_or_default()));
                Ok(vec![("", lines.collect())])
            },
            |_: &mut Grids, cx, sections| {
                if let Some(sections) = cx.check(sections) {
                    cx.request(Request::View(title, sections));
                }
            },
        );
    }
}
