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
    pub at: String,
    pub text: String,
}

/// The last lines since the last launch.
#[derive(Debug, Clone, Default)]
pub struct Log {
    lines: VecDeque<Arc<LogLine>>,
    total: u64,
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

    pub(super) fn add(&mut self, line: Arc<LogLine>) {
        self.lines.push_back(line);
        self.total += 1;
        if self.lines.len() > MAX_LINES {
            self.lines.pop_front();
        }
    }

    pub(in crate::engine) fn clear(&mut self) {
        self.lines.clear();
    }

    pub(super) fn hand_over(&mut self, from: RunId, to: RunId) {
        for line in self.lines.iter_mut().filter(|line| line.run == from) {
            Arc::make_mut(line).run = to;
        }
    }
}

impl Engine {
    pub(in crate::engine) fn log_line(&self, line: LogLine) {
        self.change(|state| state.log.add(line.into()));
    }
}
