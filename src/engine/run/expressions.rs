//! The expressions that are read with each step: watches, the messages of logpoints, and the goal of a trace.

use std::sync::Arc;

use super::{RunSession, Stop};
use crate::engine::values::{Expression, Operands, Wanted};
use crate::engine::{Result, Values};

#[derive(Default)]
pub struct FollowedExpressions {
    /// What was used at the last stop, which may have been one that did not count.
    used: Operands,
    /// The condition of the trace that is under way.
    pub(super) goal: Option<Expression>,
    /// Set while the stops of a batch are gone through: the run has left them, so nothing more can be read there.
    pub(super) is_run_ahead: bool,
}

impl RunSession {
    /// The watches, and what enabled logpoints put between braces.
    fn followed_texts(&self) -> (Vec<String>, Vec<String>) {
        self.engine.read(|state| {
            let logpoints = state.breakpoints.iter().filter(|known| known.is_on());
            (state.watches.to_vec(), logpoints.flat_map(|known| known.logged()).collect())
        })
    }

    /// Asks for the names, and for the operands that the expressions have needed so far.
    pub(super) fn want_followed(&self, frame: usize, wanted: &mut Wanted) {
        let (watches, logged) = self.followed_texts();
        let last = self.earlier.back().and_then(|stop| stop.values.get(&frame)).cloned().unwrap_or_default();
        let mut expressions = Vec::from_iter(self.followed.goal.clone());
        for text in watches.iter().chain(&logged) {
            if let Some(expression) = Expression::parse(text) {
                expressions.push(expression);
                continue;
            }
            wanted.names.insert(text.clone());
            if logged.contains(text) {
                wanted.parents.insert(text.clone());
            }
        }
        for expression in expressions {
            wanted.operands.extend(expression.operands(&last));
        }
        if frame == 0 {
            wanted.operands.extend(self.followed.used.clone());
        }
    }

    /// Whether an expression may need a read of its own after each step.
    pub(super) fn follows_rows(&self) -> bool {
        let (watches, logged) = self.followed_texts();
        watches.iter().chain(&logged).filter_map(|text| Expression::parse(text)).any(|found| found.looks_up_rows())
    }

    /// Gives the watches their values in a frame that has been read anew.
    pub(in crate::engine) async fn compute_watches(&mut self, frame: usize, values: &mut Values) -> Result<()> {
        let watches = self.engine.read(|state| state.watches.expressions());
        let mut outcome = Ok(());
        if !self.followed.is_run_ahead {
            outcome = self.fetch_operands(&self.engine.clone(), frame, &watches, values).await;
        }
        for watch in &watches {
            values.keep_result(watch);
        }
        outcome
    }

    pub(super) async fn compute_at(&mut self, stop: &mut Stop) {
        self.followed.used = Operands::default();
        let mut expressions = self.engine.read(|state| state.watches.expressions());
        expressions.extend(self.followed.goal.clone());
        self.complete(&expressions, stop).await;
        if let Some(values) = stop.values.get_mut(&0).filter(|values| values.is_read()) {
            for watch in self.engine.read(|state| state.watches.expressions()) {
                Arc::make_mut(values).keep_result(&watch);
            }
        }
    }

    /// Reads what the step has not brought along, as when an index has jumped.
    pub(super) async fn complete(&mut self, expressions: &[Expression], stop: &mut Stop) {
        let Some(values) = stop.values.get_mut(&0).filter(|values| values.is_read()) else { return };
        if !self.followed.is_run_ahead && !expressions.is_empty() {
            // The stop counts without them, and they then say that they were not read.
            drop(self.fetch_operands(&self.engine.clone(), 0, expressions, Arc::make_mut(values)).await);
        }
        for expression in expressions {
            self.followed.used.extend(expression.operands(values));
        }
    }
}
