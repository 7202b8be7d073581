//! The long jobs on a table: scanning, copying and exporting.

use std::io::BufWriter;
use std::path::PathBuf;

use tokio_util::task::AbortOnDropHandle;

use super::{Grid, Grids, Search, fresh_id};
use crate::config::PrivateFile;
use crate::engine::export::{Exporter, Format, unwritable};
use crate::engine::{Filter, Result};
use crate::tui::context::{Context, Request};
use crate::tui::jobs::Mailbox;
use crate::tui::text;

const MAX_COPIED_ROWS: usize = 2_000;

/// A job that shows its progress. Dropping the task cancels the job.
pub(super) struct Task {
    id: u64,
    pub verb: &'static str,
    pub done: u64,
    pub total: u64,
    _handle: AbortOnDropHandle<()>,
}

/// Lets a task change its grid, for as long as the task has not been cancelled.
#[derive(Clone)]
struct Reporter {
    task: u64,
    mailbox: Mailbox,
}

impl Reporter {
    fn report(&self, done: u64, change: impl FnOnce(&mut Grid) + Send + 'static) {
        let id = self.task;
        self.mailbox.send(move |grids: &mut Grids, _| {
            let Some(grid) = grids.find(|grid| grid.task.as_ref().is_some_and(|task| task.id == id)) else { return };
            if let Some(task) = &mut grid.task {
                task.done = done;
            }
            change(grid);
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
    /// The job may give a message for the user.
    fn start_task<Job: Future<Output = Result<Option<String>>> + Send + 'static>(
        &mut self,
        cx: &Context,
        verb: &'static str,
        total: u64,
        job: impl FnOnce(Reporter) -> Job,
    ) {
        let id = fresh_id();
        let reporter = Reporter { task: id, mailbox: cx.mailbox() };
        let job = job(reporter.clone());
        let handle = tokio::spawn(async move {
            let outcome = job.await;
            reporter.report(total, |grid| grid.task = None);
            reporter.mailbox.send(|_: &mut Grids, cx| {
                if let Some(Some(message)) = cx.check(outcome) {
                    cx.say(message);
                }
            });
        });
        self.task = Some(Task { id, verb, done: 0, total, _handle: AbortOnDropHandle::new(handle) });
    }

    /// Searches all rows. If `narrows` is set, only the matches are shown.
    pub fn scan(&mut self, cx: &Context, typed: &str, narrows: bool) {
        let search = Search { text: typed.into(), matches: Vec::new(), narrows, scanned: 0 };
        let Some(table) = self.table.clone() else {
            // A search that is typed ahead of the table starts when the table is there.
            self.search = Some(search);
            return;
        };
        let Some(filter) = cx.check(Filter::parse(typed, &table)) else { return };
        self.search = Some(search);
        self.start_task(cx, "Scanning", table.total(), |reporter| async move {
            let mut next = Some(1);
            while let Some(first) = next {
                let page = table.scan(&filter, first).await?;
                next = page.next;
                let scanned = next.map_or(table.total(), |next| next - 1);
                reporter.report(scanned, move |grid| grid.add_matches(&page.indexes, scanned));
            }
            Ok(None)
        });
    }

    /// The cursor goes to the first match that is found.
    fn add_matches(&mut self, indexes: &[u64], scanned: u64) {
        let Some(search) = &mut self.search else { return };
        let had_none = search.matches.is_empty();
        search.matches.extend(indexes);
        search.scanned = scanned;
        if had_none && let Some(first) = indexes.first() {
            self.go_to(*first);
        }
    }

    /// The table's indexes of the rows that are shown. With no filter, this takes no memory for each row.
    fn shown_indexes(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        match self.narrowed() {
            Some(matches) => Box::new(Vec::from(matches).into_iter()),
            None => Box::new(1..=self.total()),
        }
    }

    pub fn copy_rows(&self, cx: &Context, format: Format) {
        let Some(table) = self.table.clone() else { return };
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
        self.start_task(cx, "Exporting", count, |reporter| async move {
            let file = BufWriter::new(PrivateFile::create(&path).map_err(unwritable)?);
            let exporter = Exporter::new(file, format, &table, &columns).map_err(unwritable)?;
            let file = table.export(indexes, exporter, move |done| reporter.report(done, |_| {})).await?;
            let file = file.into_inner().map_err(|failure| unwritable(failure.into_error()))?;
            file.commit().map_err(unwritable)?;
            unfinished.finish();
            Ok(Some(format!("Saved {} to {}.", text::counted(count, "row"), path.display())))
        });
    }
}
