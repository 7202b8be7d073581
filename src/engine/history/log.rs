//! What logpoints have written.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::engine::{Engine, RunId};

const MAX_LINES: usize = 2_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogLine {
    #[serde(skip)]
    pub run: RunId,
    /// That of the run, which has no recording if it never stops.
    #[serde(skip)]
    pub title: String,
    pub at: String,
    pub text: String,
}

/// The last lines since the last launch.
#[derive(Debug, Clone, Default)]
pub struct Log {
    lines: VecDeque<Arc<LogLine>>,
    total: u64,
    /// How many lines since the last launch are no longer kept.
    forgotten: u64,
}

impl Deref for Log {
    type Target = VecDeque<Arc<LogLine>>;

    fn deref(&self) -> &Self::Target {
        &self.lines
    }
}

impl Log {
    /// How many lines have ever been written.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// Each line with its number since the last launch, from 1. A line keeps its number when older ones go.
    pub fn numbered(&self) -> impl Iterator<Item = (u64, &LogLine)> {
        (self.forgotten + 1..).zip(self.lines.iter().map(|line| &**line))
    }

    pub(super) fn add(&mut self, line: Arc<LogLine>) {
        self.lines.push_back(line);
        self.total += 1;
        if self.lines.len() > MAX_LINES {
            self.lines.pop_front();
            self.forgotten += 1;
        }
    }

    pub(in crate::engine) fn clear(&mut self) {
        self.lines.clear();
        self.forgotten = 0;
    }

    pub(super) fn hand_over(&mut self, from: RunId, to: RunId) {
        for line in self.lines.iter_mut().filter(|line| line.run == from) {
            Arc::make_mut(line).run = to;
        }
    }
}

impl Engine {
    /// Whether the stops that are kept are all from before the last run, as when that has met only logpoints.
    pub fn last_run_has_no_stop(&self) -> bool {
        let Some(kept) = self.recordings(|all| all.back().map(|latest| latest.run)) else { return false };
        let (is_held, logged) = self.read(|state| (state.run().is_some(), state.log.back().map(|line| line.run)));
        let is_unkept = |run: RunId| self.recordings(|all| all.iter().all(|known| known.run.0 < run.0));
        !is_held && (!self.is_latest_run(kept) || logged.is_some_and(is_unkept))
    }

    pub(in crate::engine) fn log_line(&self, line: LogLine) {
        self.change(|state| state.log.add(line.into()));
    }
}
