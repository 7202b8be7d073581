//! The long jobs on a table, with their progress. Copying and exporting are here too.

use std::io::BufWriter;
use std::path::PathBuf;

use tokio_util::task::AbortOnDropHandle;

use super::{Grid, Grids, fresh_id};
use crate::config::PrivateFile;
use crate::engine::export::{Exporter, Format, unwritable};
use crate::engine::{Kind, Result};
use crate::tui::context::{Context, Request};
use crate::tui::jobs::Mailbox;
use crate::tui::text;

const MAX_COPIED_ROWS: usize = 2_000;

/// A grid does one job of each kind at a time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Querying,
    Scanning,
    Sorting,
    Adding,
    Counting,
    Exporting,
}

/// A job that shows its progress. Dropping the task cancels the job.
pub(super) struct Task {
    id: u64,
    pub work: Work,
    /// Rows, or for a query seconds.
    pub done: u64,
    pub total: u64,
    _handle: AbortOnDropHandle<()>,
}

impl Task {
    pub fn progress(&self) -> String {
        let verb = match self.work {
            Work::Querying => return format!("Waiting for the database, {} s", self.done),
            Work::Scanning => "Scanning",
            Work::Sorting => "Sorting",
            Work::Adding => "Adding up",
            Work::Counting => "Counting",
            Work::Exporting => "Exporting",
        };
        format!("{verb} {}%", self.done * 100 / self.total.max(1))
    }
}

/// Lets a task change its grid, for as long as the task has not been cancelled.
#[derive(Clone)]
pub(super) struct Reporter {
    task: u64,
    mailbox: Mailbox,
}

impl Reporter {
    /// `change` is given the place of the task's grid in the stack.
    pub fn tell_grids(&self, change: impl FnOnce(&mut Grids, &Context, usize) + Send + 'static) {
        let id = self.task;
        self.mailbox.send(move |grids: &mut Grids, cx| {
            if let Some(place) = grids.stack.iter().position(|grid| grid.tasks.iter().any(|task| task.id == id)) {
                change(grids, cx, place);
            }
        });
    }

    pub fn report(&self, done: u64, change: impl FnOnce(&mut Grid, &Context) + Send + 'static) {
        let id = self.task;
        self.tell_grids(move |grids, cx, place| {
            let grid = &mut grids.stack[place];
            if let Some(task) = grid.tasks.iter_mut().find(|task| task.id == id) {
                task.done = done;
            }
            change(grid, cx);
        });
    }
}

/// Speaks up if an export is dropped half-way, as by a step.
struct UnfinishedExport(Option<Mailbox>);

impl UnfinishedExport {
    fn finish(mut self) {
        self.0 = None;
    }
}

impl Drop for UnfinishedExport {
    fn drop(&mut self) {
        if let Some(mailbox) = &self.0 {
            mailbox.send(|_: &mut Grids, cx| cx.complain("The export was cancelled, and no file was written."));
        }
    }
}

impl Grid {
    /// The job takes the place of an earlier one of its kind.
    pub(super) fn start_task<Job: Future<Output = Result<()>> + Send + 'static>(
        &mut self,
        cx: &Context,
        work: Work,
        total: u64,
        job: impl FnOnce(Reporter) -> Job,
    ) {
        let id = fresh_id();
        let reporter = Reporter { task: id, mailbox: cx.mailbox() };
        let job = job(reporter.clone());
        let handle = tokio::spawn(async move {
            let outcome = job.await;
            reporter.report(total, move |grid, cx| {
                grid.tasks.retain(|task| task.id != id);
                // After a stale stop, the table is read anew and sorted again.
                if work == Work::Sorting && outcome.as_ref().is_err_and(|error| error.kind != Kind::StaleStop) {
                    grid.sort = None;
                }
                cx.check(outcome);
            });
        });
        self.tasks.retain(|task| task.work != work);
        self.tasks.push(Task { id, work, done: 0, total, _handle: AbortOnDropHandle::new(handle) });
    }

    /// Whether rows are still being sorted into the view or added to it.
    fn is_being_arranged(&self) -> bool {
        self.tasks
            .iter()
            .any(|task| task.work == Work::Sorting || (task.work == Work::Scanning && self.filter().is_some()))
    }

    /// The table's indexes of the rows that are shown. With no filter and no order, this takes no memory for each row.
    fn shown_indexes(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        match &self.arranged {
            Some(indexes) => Box::new(indexes.clone().into_iter()),
            None => Box::new(1..=self.total()),
        }
    }

    pub fn copy_rows(&self, cx: &Context, format: Format) {
        let Some(table) = self.table.clone() else { return };
        if self.is_being_arranged() {
            return cx.complain("Wait until the rows are filtered and sorted, or cancel that.");
        }
        if self.length() > MAX_COPIED_ROWS {
            return cx
                .complain(format!("At most {MAX_COPIED_ROWS} rows can be copied. Filter them, or export to a file."));
        }
        let indexes = self.shown_indexes();
        let columns = self.columns.clone();
        cx.spawn(
            |_| async move {
                let exporter = Exporter::new(Vec::new(), format, &table, &columns).map_err(unwritable)?;
                table.export(indexes, exporter, |_| {}).await
            },
            |_: &mut Grids, cx, bytes| {
                if let Some(bytes) = cx.check(bytes) {
                    cx.request(Request::Copy(String::from_utf8_lossy(&bytes).into()));
                }
            },
        );
    }

    /// The file appears whole or not at all.
    pub fn export(&mut self, cx: &Context, path: PathBuf, format: Format) {
        let Some(table) = self.table.clone() else { return };
        let indexes = self.shown_indexes();
        let columns = self.columns.clone();
        let count = self.length() as u64;
        let unfinished = UnfinishedExport(Some(cx.mailbox()));
        self.start_task(cx, Work::Exporting, count, |reporter| async move {
            let file = BufWriter::new(PrivateFile::create(&path).map_err(unwritable)?);
            let exporter = Exporter::new(file, format, &table, &columns).map_err(unwritable)?;
            let file = table.export(indexes, exporter, |done| reporter.report(done, |_, _| {})).await?;
            let file = file.into_inner().map_err(|failure| unwritable(failure.into_error()))?;
            file.commit().map_err(unwritable)?;
            unfinished.finish();
            let saved = format!("Saved {} to {}.", text::counted(count, "row"), path.display());
            reporter.mailbox.send(|_: &mut Grids, cx| cx.say(saved));
            Ok(())
        });
    }
}
