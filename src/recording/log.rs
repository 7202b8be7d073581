//! What logpoints have written.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::RunId;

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

    pub fn add(&mut self, line: Arc<LogLine>) {
        self.lines.push_back(line);
        self.total += 1;
        if self.lines.len() > MAX_LINES {
            self.lines.pop_front();
            self.forgotten += 1;
        }
    }

    pub fn clear(&mut self) {
        self.lines.clear();
        self.forgotten = 0;
    }

    pub fn hand_over(&mut self, from: RunId, to: RunId) {
        for line in self.lines.iter_mut().filter(|line| line.run == from) {
            Arc::make_mut(line).run = to;
        }
    }
}
