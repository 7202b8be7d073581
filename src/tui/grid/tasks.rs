//! The long jobs on a table, with their progress.

use tokio_util::task::AbortOnDropHandle;

use super::{Grid, Grids, fresh_id};
use crate::engine::{Kind, Result};
use crate::tui::context::Context;
use crate::tui::jobs::Mailbox;

/// A grid does one job of each kind at a time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Querying,
    FetchingRest,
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
            Work::FetchingRest => return format!("Fetching the other rows, {} s", self.done),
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

    pub fn progress(&self, done: u64) {
        self.report(done, |_, _| {});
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

    pub(super) fn is_doing(&self, work: Work) -> bool {
        self.tasks.iter().any(|task| task.work == work)
    }
}
