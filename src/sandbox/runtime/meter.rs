//! Times calls, table statements and queries for a profile, and counts instructions for a coverage.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Frame, Machine};
use crate::sandbox::syntax::{Procedure, Spot};

/// What is timed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Work {
    /// With how SAP words it, and the program that is called.
    Call(String, String),
    /// With the table, and the kind of access.
    Query(String, &'static str),
    Table(&'static str),
}

/// One piece of work at one place, below one chain of callers.
pub struct Timed {
    pub work: Work,
    pub spot: Spot,
    pub count: u64,
    pub gross: Duration,
    /// Indexes of other rows.
    pub inner: Vec<usize>,
}

#[derive(Default)]
pub struct Timing {
    pub rows: Vec<Timed>,
    pub outermost: Vec<usize>,
    /// By the row around it, its source and line, and its work.
    known: HashMap<(Option<usize>, usize, u32, Work), usize>,
    current: Option<usize>,
}

/// For each instruction of a procedure: how often it has run, and how often it has jumped. By the procedure's address.
pub type Counts = HashMap<usize, Vec<(u64, u64)>>;

pub fn address(procedure: &Arc<Procedure>) -> usize {
    Arc::as_ptr(procedure).addr()
}

impl Timing {
    fn enter(&mut self, work: Work, spot: &Spot) -> usize {
        let key = (self.current, Arc::as_ptr(&spot.file).addr(), spot.line, work.clone());
        let index = *self.known.entry(key).or_insert(self.rows.len());
        if index == self.rows.len() {
            self.rows.push(Timed { work, spot: spot.clone(), count: 0, gross: Duration::ZERO, inner: Vec::new() });
            self.current.map_or(&mut self.outermost, |around| &mut self.rows[around].inner).push(index);
        }
        index
    }

    pub fn net(&self, row: &Timed) -> Duration {
        row.gross.saturating_sub(row.inner.iter().map(|index| self.rows[*index].gross).sum())
    }
}

impl Machine {
    /// Times `job` as work of the running statement.
    pub(super) fn timed<T>(&self, work: impl FnOnce() -> Work, job: impl FnOnce() -> T) -> T {
        let frame = if self.timing.borrow().is_some() { self.frames.borrow().last().cloned() } else { None };
        match frame {
            Some(frame) => self.timed_at(frame.spot(), 1, work, job),
            None => job(),
        }
    }

    /// The later passes of a loop add to its time, and not to its `count`.
    pub(super) fn timed_at<T>(
        &self,
        spot: &Spot,
        count: u64,
        work: impl FnOnce() -> Work,
        job: impl FnOnce() -> T,
    ) -> T {
        let entered = self.timing.borrow_mut().as_mut().filter(|_| !self.is_observed()).map(|timing| {
            let index = timing.enter(work(), spot);
            (index, timing.current.replace(index))
        });
        let Some((index, around)) = entered else { return job() };

        let start = Instant::now();
        let outcome = job();
        if let Some(timing) = &mut *self.timing.borrow_mut() {
            timing.rows[index].gross += start.elapsed();
            timing.rows[index].count += count;
            timing.current = around;
        }
        outcome
    }

    pub(super) fn count_instruction(&self, frame: &Frame, position: usize, has_jumped: bool) {
        if let Some(counts) = &mut *self.counts.borrow_mut() {
            let own =
                counts.entry(address(&frame.procedure)).or_insert_with(|| vec![(0, 0); frame.procedure.code.len()]);
            own[position] = (own[position].0 + 1, own[position].1 + u64::from(has_jumped));
        }
    }
}
