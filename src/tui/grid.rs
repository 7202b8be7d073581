//! The table grid: which rows are in view, and the long jobs on a table.

use std::collections::BTreeMap;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ratatui::layout::Rect;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::task::AbortOnDropHandle;

use super::app::{App, Deed};
use super::cursor::Cursor;
use super::overlays::Form;
use super::panes::Item;
use super::text;
use crate::abap::usage;
use crate::engine::export::{Exporter, Format, NOT_READ, unwritable};
use crate::engine::{At, Engine, Error, Filter, Kind, Result, Shape, Table};

const MAX_CACHED_ROWS: usize = 2_000;
const MAX_COPIED_ROWS: usize = 2_000;
/// Rows fetched beyond the view, so that moving a little needs no request.
const READ_AHEAD: usize = 30;

pub struct Grid {
    pub name: String,
    /// `None` while it is being opened.
    pub table: Option<Arc<Table>>,
    /// The stop and the revision that the table was asked for at.
    asked: Option<(At, u32)>,
    /// Tells answers for the present table and columns from earlier ones.
    generation: u64,
    pub columns: Vec<usize>,
    pub widths: Vec<usize>,
    pub column: usize,
    pub first_column: usize,
    pub cursor: Cursor,
    pub rows: BTreeMap<u64, Vec<String>>,
    is_loading: bool,
    /// Where the cursor was when rows could not be fetched. They are asked for again once it has moved.
    failed_at: Option<usize>,
    pub search: Option<Search>,
    pub task: Option<Task>,
    pub area: Rect,
}

pub struct Search {
    pub text: String,
    /// Rising.
    pub matches: Vec<u64>,
    /// Whether only the matches are shown.
    pub narrows: bool,
    pub scanned: u64,
}

/// Dropping it cancels it.
pub struct Task {
    id: u64,
    pub verb: &'static str,
    pub done: u64,
    pub total: u64,
    _handle: AbortOnDropHandle<()>,
}

fn fresh_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// Lets a task change its grid, for as long as it has not been cancelled.
#[derive(Clone)]
struct Reporter(u64, UnboundedSender<Deed>);

impl Reporter {
    fn report(&self, done: u64, change: impl FnOnce(&mut Grid) + Send + 'static) {
        let id = self.0;
        drop(self.1.send(Box::new(move |app| {
            let Some(grid) = app.grids.iter_mut().find(|grid| grid.task.as_ref().is_some_and(|task| task.id == id))
            else {
                return;
            };
            grid.task.iter_mut().for_each(|task| task.done = done);
            change(grid);
        })));
    }
}

impl Grid {
    pub fn total(&self) -> u64 {
        self.table.as_ref().map_or(0, |table| table.total())
    }

    fn narrowed(&self) -> Option<&[u64]> {
        self.search.as_ref().filter(|search| search.narrows).map(|search| &search.matches[..])
    }

    pub fn length(&self) -> usize {
        self.narrowed().map_or(self.total() as usize, <[u64]>::len)
    }

    /// The table's index of the row that is shown at `place`.
    pub fn index_at(&self, place: usize) -> Option<u64> {
        self.narrowed()
            .map_or((place < self.length()).then_some(place as u64 + 1), |matches| matches.get(place).copied())
    }

    pub fn selected_row(&self) -> Option<u64> {
        self.index_at(self.cursor.index(self.length()))
    }

    pub fn selected_cell(&self) -> Option<String> {
        Some(self.table.as_ref()?.cell(self.selected_row()?, *self.columns.get(self.column)?))
    }

    pub fn go_to(&mut self, row: u64) {
        self.cursor.at = self
            .narrowed()
            .map_or(row.saturating_sub(1) as usize, |matches| matches.partition_point(|index| *index < row));
    }

    pub fn move_sideways(&mut self, to_the_right: bool) {
        self.column = self
            .column
            .saturating_add_signed(if to_the_right { 1 } else { -1 })
            .min(self.columns.len().saturating_sub(1));
    }

    /// Wraps around. Tells whether there is a match.
    pub fn next_match(&mut self, forward: bool) -> bool {
        let (here, matches) =
            (self.selected_row().unwrap_or(0), self.search.as_ref().map_or(&[][..], |search| &search.matches));
        let next = match forward {
            true => matches.iter().find(|index| **index > here).or(matches.first()),
            false => matches.iter().rfind(|index| **index < here).or(matches.last()),
        };
        next.copied().map(|row| self.go_to(row)).is_some()
    }

    fn show_columns(&mut self, columns: Vec<usize>) {
        self.column = self.column.min(columns.len().saturating_sub(1));
        (self.columns, self.widths, self.first_column) = (columns, Vec::new(), 0);
        (self.rows, self.generation, self.is_loading, self.failed_at) = (BTreeMap::new(), fresh_id(), false, None);
    }

    fn shown_indexes(&self) -> Vec<u64> {
        self.narrowed().map_or_else(|| (1..=self.total()).collect(), Into::into)
    }
}

impl App {
    pub fn open_table(&mut self, name: &str) {
        if self.require_at().is_none() {
            return;
        }
        let selected = if let Some(Item::Variable(row)) = self.selected() {
            row.node().map(|node| node.path.clone())
        } else {
            None
        };
        let Some(name) = (!name.is_empty()).then(|| name.to_uppercase()).or(selected) else {
            return self.ask(Form::line("Table", App::open_table).offering(self.nearest_table()));
        };
        self.grids.push(Grid {
            name,
            table: None,
            asked: None,
            generation: 0,
            columns: Vec::new(),
            widths: Vec::new(),
            column: 0,
            first_column: 0,
            cursor: Cursor::default(),
            rows: BTreeMap::new(),
            is_loading: false,
            failed_at: None,
            search: None,
            task: None,
            area: Rect::default(),
        });
    }

    /// The first table on the cursor's line, or else the first in view.
    fn nearest_table(&self) -> Option<String> {
        let values = self.values()?;
        let line = self.editor.source().map_or("", |source| source.line(self.editor.line()));
        let on_line = usage::names(line).into_iter().find(|name| values.find_table(name).is_some());
        on_line.or_else(|| Some(values.walk().into_iter().find(|node| node.variable.shape == Shape::Table)?.path))
    }

    /// Opens the table anew after each step or write, and fetches the rows in view.
    pub fn load_grid(&mut self) {
        let (Ok(at), Some(revision)) = (self.at(), self.stop().map(|stop| stop.revision)) else { return };
        let height = crossterm::terminal::size().map_or(50, |(_, rows)| rows.into());
        let Some(grid) = self.grids.last_mut() else { return };
        if grid.asked.replace((at, revision)) != Some((at, revision)) {
            (grid.generation, grid.is_loading, grid.task) = (fresh_id(), true, None);
            let (name, generation) = (grid.name.clone(), grid.generation);
            return self.spawn(
                |engine| async move { engine.table(at, &name).await },
                move |app, table| app.take_table(generation, table),
            );
        }
        let Some(table) = grid.table.clone().filter(|_| !grid.is_loading) else { return };
        let place = grid.cursor.index(grid.length());
        let missing = |reach: usize| {
            let indexes = (place.saturating_sub(reach)..place + reach).filter_map(|place| grid.index_at(place));
            indexes.filter(|index| !grid.rows.contains_key(index)).collect::<Vec<_>>()
        };
        if grid.failed_at == Some(place) || missing(height).is_empty() {
            return;
        }
        let mut indexes = missing(height + READ_AHEAD);
        if let (None, Some(first), Some(last)) = (grid.narrowed(), indexes.first(), indexes.last()) {
            indexes = (*first..=*last).collect();
        }
        let (columns, generation) = (grid.columns.clone(), grid.generation);
        grid.is_loading = true;
        self.spawn(
            |_| async move { table.rows(indexes, &columns).await },
            move |app, rows| {
                let Some(grid) = app.grids.iter_mut().find(|grid| grid.generation == generation) else { return };
                (grid.is_loading, grid.failed_at) = (false, rows.is_err().then_some(place));
                if grid.rows.len() > MAX_CACHED_ROWS {
                    grid.rows.clear();
                }
                match rows {
                    Ok(rows) => grid.rows.extend(rows.into_iter().map(|row| {
                        (row.index, row.values.into_iter().map(|value| value.unwrap_or(NOT_READ.into())).collect())
                    })),
                    Err(error) => app.fail(error),
                }
            },
        );
    }

    fn take_table(&mut self, generation: u64, table: Result<Table>) {
        let Some(place) = self.grids.iter().position(|grid| grid.generation == generation) else { return };
        let table = match table {
            Ok(table) => table,
            Err(Error { kind: Kind::StaleStop, .. }) => return,
            Err(error) => {
                self.grids.truncate(place);
                return self.fail(error);
            }
        };
        let grid = &mut self.grids[place];
        let is_alike = grid.table.as_ref().is_some_and(|old| old.columns.len() == table.columns.len());
        grid.show_columns(if is_alike { grid.columns.clone() } else { table.all_columns() });
        grid.table = Some(table.into());
        // The matches were those of the table as it was.
        if let Some(Search { text, narrows, .. }) = grid.search.take() {
            self.scan_grid(&text, narrows);
        }
    }

    /// Cancels the task, or else drops the search, or else closes the grid. Tells whether there was a grid.
    pub fn leave_grid(&mut self) -> bool {
        let Some(grid) = self.grids.last_mut() else { return false };
        let row = grid.selected_row();
        match grid.task.take() {
            Some(task) => {
                self.say(format!("Cancelled after {} of {} rows.", text::count(task.done), text::count(task.total)))
            }
            None if grid.search.take().is_some() => grid.go_to(row.unwrap_or(1)),
            None => drop(self.grids.pop()),
        }
        true
    }

    fn open_grid(&mut self) -> Option<(&mut Grid, Arc<Table>)> {
        if self.grids.last().is_none_or(|grid| grid.table.is_none()) {
            self.say(format!("No table is open yet. Press Enter on one, or {}.", self.keymap.label("table")));
        }
        self.grids.last_mut().and_then(|grid| grid.table.clone().map(|table| (grid, table)))
    }

    fn start_task<Job: Future<Output = Result<Deed>> + Send + 'static>(
        &mut self,
        verb: &'static str,
        total: u64,
        job: impl FnOnce(Engine, Reporter) -> Job,
    ) {
        let reporter = Reporter(fresh_id(), self.deeds.clone());
        let (id, job) = (reporter.0, job(self.engine.clone(), reporter.clone()));
        let handle = tokio::spawn(async move {
            let outcome = job.await;
            reporter.report(total, |grid| grid.task = None);
            drop(reporter.1.send(outcome.unwrap_or_else(|error| Box::new(|app| app.fail(error)))));
        });
        self.grids.last_mut().into_iter().zip([handle]).for_each(|(grid, handle)| {
            grid.task = Some(Task { id, verb, done: 0, total, _handle: AbortOnDropHandle::new(handle) });
        });
    }

    pub fn scan_grid(&mut self, typed: &str, narrows: bool) {
        if typed.is_empty() {
            let prompt =
                if narrows { "Filter, such as AMOUNT < 0, or a text" } else { "Find, such as AMOUNT < 0, or a text" };
            return self.ask(Form::line(prompt, move |app, text| {
                if !text.is_empty() {
                    app.scan_grid(text, narrows)
                }
            }));
        }
        // A search that is typed ahead of the table starts when the table is there.
        let search = Search { text: typed.into(), matches: Vec::new(), narrows, scanned: 0 };
        if let Some(grid) = self.grids.last_mut().filter(|grid| grid.table.is_none()) {
            grid.search = Some(search);
            return;
        }
        let Some((grid, table)) = self.open_grid() else { return };
        let filter = match Filter::parse(typed, &table) {
            Ok(filter) => filter,
            Err(error) => return self.fail(error),
        };
        grid.search = Some(search);
        self.start_task("Scanning", table.total(), |_, reporter| async move {
            let mut next = Some(1);
            while let Some(first) = next {
                let page = table.scan(&filter, first).await?;
                next = page.next;
                let scanned = next.map_or(table.total(), |next| next - 1);
                reporter.report(scanned, move |grid| {
                    let Some(search) = &mut grid.search else { return };
                    let first = page.indexes.first().copied().filter(|_| search.matches.is_empty());
                    search.matches.extend(page.indexes);
                    search.scanned = scanned;
                    first.into_iter().for_each(|row| grid.go_to(row));
                });
            }
            Ok(Box::new(|_: &mut App| {}) as Deed)
        });
    }

    pub fn choose_columns(&mut self, names: &str) {
        let Some((grid, table)) = self.open_grid() else { return };
        let names: Vec<_> = names.split([' ', ',']).filter(|name| !name.is_empty()).collect();
        match table.columns_named(&names) {
            _ if names == ["*"] => grid.show_columns(table.all_columns()),
            _ if names.is_empty() => {
                self.ask(Form::line("Columns, in order; * for all", App::choose_columns).offering(Some("*".into())))
            }
            Ok(columns) => grid.show_columns(columns),
            Err(error) => self.fail(error),
        }
    }

    pub fn hide_column(&mut self) {
        let Some((grid, _)) = self.open_grid().filter(|(grid, _)| grid.columns.len() > 1) else { return };
        let mut columns = grid.columns.clone();
        columns.remove(grid.column);
        grid.show_columns(columns);
    }

    /// A table in a cell opens in a grid of its own; otherwise the row is shown with what is nested in it.
    pub fn open_cell(&mut self) {
        let Some((grid, table)) = self.open_grid() else { return };
        let (Some(row), Some(cell)) = (grid.selected_row(), grid.selected_cell()) else { return };
        match table.columns[grid.columns[grid.column]].shape {
            Shape::Table => self.open_table(&cell),
            _ => self.inspect(&format!("{}[{row}]", table.name)),
        }
    }

    /// With no format, the cell.
    pub fn copy_grid(&mut self, format: &str) {
        let Some((grid, table)) = self.open_grid() else { return };
        let cell = grid.selected_row().and_then(|row| grid.rows.get(&row)?.get(grid.column)).cloned();
        let (indexes, columns) = (grid.shown_indexes(), grid.columns.clone());
        match Format::named(format) {
            None if format.is_empty() => self.put_on_clipboard(&cell.unwrap_or_default()),
            None => self.complain("Write :copy csv, :copy json or :copy abap."),
            Some(_) if indexes.len() > MAX_COPIED_ROWS => self
                .complain(format!("At most {MAX_COPIED_ROWS} rows can be copied. Filter them, or export to a file.")),
            Some(format) => self.job(
                |_| async move {
                    table
                        .export(indexes, Exporter::new(Vec::new(), format, &table, &columns).map_err(unwritable)?, drop)
                        .await
                },
                |app, bytes| app.put_on_clipboard(&String::from_utf8_lossy(&bytes)),
            ),
        }
    }

    pub fn export_grid(&mut self, file: &str) {
        let Some((grid, table)) = self.open_grid() else { return };
        if grid.task.is_some() {
            return self.complain("Wait for the scan to end, or cancel it.");
        }
        if file.is_empty() {
            let name = table.name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
            return self.ask(
                Form::line("Export to (.csv, .json, .abap)", App::export_grid)
                    .offering(Some(format!("{}.csv", name.trim_matches('_')))),
            );
        }
        let path = crate::config::typed_path(file);
        match path.extension().and_then(|ending| Format::named(ending.to_str()?)) {
            Some(format) => self.save_as(path, move |app, path| app.export_to(path, format)),
            None => self.complain("The file's name must end in .csv, .json or .abap, which chooses the format."),
        }
    }

    /// Asks before a file is overwritten.
    pub fn save_as(&mut self, path: PathBuf, save: impl FnOnce(&mut App, PathBuf) + Send + 'static) {
        if path.exists() {
            self.confirm("Overwrite", format!("{} exists. Overwrite it?", path.display()), |app| save(app, path))
        } else {
            save(self, path)
        }
    }

    /// The file appears whole or not at all.
    fn export_to(&mut self, path: PathBuf, format: Format) {
        let Some((grid, table)) = self.open_grid() else { return };
        let (indexes, columns) = (grid.shown_indexes(), grid.columns.clone());
        self.start_task("Exporting", indexes.len() as u64, |_, reporter| async move {
            let mut unfinished = Unfinished(Some(reporter.1.clone()));
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            let file = BufWriter::new(tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?);
            let exporter = Exporter::new(file, format, &table, &columns).map_err(unwritable)?;
            let count = indexes.len() as u64;
            let (file, _) = table.export(indexes, exporter, |done| reporter.report(done, |_| {})).await?.into_parts();
            file.persist(&path).map_err(|failure| unwritable(failure.error))?;
            unfinished.0.take();
            Ok(Box::new(move |app: &mut App| {
                app.say(format!("Saved {} to {}.", text::counted(count, "row"), path.display()))
            }) as Deed)
        });
    }
}

/// Speaks up if an export is dropped half-way, as by a step.
struct Unfinished(Option<UnboundedSender<Deed>>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let complain = |app: &mut App| app.complain("The export was cancelled, and no file was written.");
        self.0.iter().for_each(|deeds| drop(deeds.send(Box::new(complain))));
    }
}
