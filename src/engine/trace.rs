//! Stepping automatically, and keeping every stop.

use std::sync::Arc;

use super::debuggee::Held;
use super::fallbacks::Feature;
use super::globals::NEARBY_FOR_A_TRACE;
use super::values::GLOBALS;
use super::{At, Engine, Error, Filter, Reason, Result, RunId, SourceUri, Step, Stop, StopId};
use crate::abap::usage;
use crate::adt::batch::Batch;
use crate::adt::{self, ErrorKind, debuggee};
use crate::config::Level;

const MAX_STEPS: u32 = 100_000;
/// A trace can be cancelled only between batches, so they start small.
const BATCH_SIZES: std::ops::RangeInclusive<u32> = 4..=40;
const BATCH_BYTES: usize = 4 << 20;
/// In a program with many globals, a batch must stay within the lines whose globals it reads.
const MAX_STEPS_AMONG_MANY_GLOBALS: u32 = 16;

pub struct Trace {
    pub steps: u32,
    /// `Into` or `Over`.
    pub step: Step,
    pub until: Option<Until>,
}

pub enum Until {
    Line(SourceUri, u32),
    /// In the words of a table filter, with variables for columns.
    Condition(String),
}

pub struct Traced {
    pub run: RunId,
    pub steps: u32,
    pub ending: &'static str,
}

impl Engine {
    /// Breakpoints on the way count and log, but do not end it.
    pub async fn trace(&self, trace: Trace, stop: StopId) -> Result<Traced> {
        if !(1..=MAX_STEPS).contains(&trace.steps) {
            return Err(Error::invalid(format!("A trace takes from 1 to {MAX_STEPS} steps.")));
        }
        let names = if let Some(Until::Condition(text)) = &trace.until { Filter::names_in(text)? } else { Vec::new() };
        self.permit_move(&trace.step, stop).await?;
        self.check_names(&names, stop).await?;
        let run = self.change(|state| state.begin_move(stop).inspect(|_| state.tracing = Some((0, trace.steps))))?;
        self.did(format!("traced up to {} steps", trace.steps));
        self.owned(move |engine| async move {
            let outcome = async { engine.hold_run(run).await?.trace(trace, names).await }.await;
            engine.cancel_trace();
            outcome
        })
        .await
    }

    /// With a misspelt name, the trace would use up the run.
    async fn check_names(&self, names: &[String], stop: StopId) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let values = self.evaluate(At { stop, frame: 0 }, names).await?;
        let source = self.stop(stop)?.top().source.as_ref().and_then(|uri| self.cached_source(uri));
        let text =
            source.iter().flat_map(|source| source.text.lines()).flat_map(usage::names).collect::<Vec<_>>().join(" ");
        match names.iter().find(|name| values.find(name).is_none() && !text.contains(name.as_str())) {
            Some(name) => Err(Error::invalid(format!(
                "{name} is neither in view nor in this source, so no step was taken. Check the name, or put a text in quotes."
            ))),
            None => Ok(()),
        }
    }

    /// The steps that are on their way still arrive. Tells whether there was a trace.
    pub fn cancel_trace(&self) -> bool {
        self.change(|state| state.tracing.take().is_some())
    }
}

impl Held {
    async fn trace(&mut self, trace: Trace, names: Vec<String>) -> Result<Traced> {
        drop(self.arm().await);
        self.catch_up();
        let (mut steps, mut last, mut size) = (0, None, *BATCH_SIZES.start());
        let ending = loop {
            if self.lane.is_over {
                break Ok("the run has ended");
            }
            if steps == trace.steps {
                break Ok(if trace.until.is_some() {
                    "the steps ran out before the goal was reached"
                } else {
                    "all steps were taken"
                });
            }
            if self.is_wanted_back()
                || self.engine.require_level(Level::Drive, "trace").is_err()
                || self.engine.change(|state| state.tracing.as_mut().map(|(done, _)| *done = steps)).is_none()
            {
                break Ok("it was cancelled");
            }
            let count =
                if trace.until.is_some() { 1 } else { size.min(self.max_batch_steps()).min(trace.steps - steps) };
            let stops = match self.steps(&trace.step, count, &names).await {
                Ok(stops) => stops,
                Err(error) => break Err(error),
            };
            (steps, size) = (steps + stops.len() as u32, (size * 2).min(*BATCH_SIZES.end()));
            last = stops.last().cloned().or(last);
            match (&last, &trace.until) {
                (Some(stop), _) if stop.reason == Reason::Recovered => break Ok("an answer was lost"),
                (Some(stop), Some(Until::Line(source, line))) if stop.top().is_at(source, *line) => {
                    break Ok("the line was reached");
                }
                (Some(stop), Some(Until::Condition(text))) => {
                    match stop.values.get(&0).map_or(Ok(false), |values| Filter::holds(text, values)) {
                        Ok(false) => {}
                        outcome => break outcome.map(|_| "the condition holds"),
                    }
                }
                _ => {}
            }
        };
        self.publish(last).await;
        Ok(Traced { run: self.lane.run, steps, ending: ending? })
    }

    /// How many steps may be sent without looking at any.
    fn max_batch_steps(&self) -> u32 {
        if !self.lane.has_batch || !self.lane.watchpoints.is_empty() || self.engine.avoids(Feature::LongBatches) {
            return 1;
        }
        let by_bytes = (BATCH_BYTES / self.lane.bytes_per_stop.max(1)).max(1) as u32;
        if self.lane.many_globals.is_empty() { by_bytes } else { by_bytes.min(MAX_STEPS_AMONG_MANY_GLOBALS) }
    }

    /// Several steps in one round trip, each followed by its reads. Fails only if the run has not moved.
    async fn steps(&mut self, step: &Step, count: u32, names: &[String]) -> Result<Vec<Arc<Stop>>> {
        let (mut batch, mut wanted) = (Batch::default(), self.usual(0));
        wanted.names.extend(names.iter().cloned());
        wanted.parents.extend(self.structures_ahead(step));
        if let Some(stop) = self.lane.earlier.last().filter(|_| !self.lane.many_globals.is_empty()) {
            wanted.parents.shift_remove(GLOBALS);
            wanted.names.extend(self.globals_near(stop.top(), NEARBY_FOR_A_TRACE));
        }
        self.select(0).await?;
        let parts: Vec<_> =
            (0..count).map(|_| (batch.add(debuggee::step(step)), self.ask_where(&mut batch, wanted.clone()))).collect();
        let mut answers = self.send_batch(batch).await;
        self.lane.bytes_per_stop = answers.bytes() / count as usize;
        let mut stops = Vec::new();
        for (moved, look) in parts {
            let (moved, seen) = (answers.take(moved), self.take_look(look, &mut answers));
            let failure = moved.as_ref().err().or(seen.as_ref().err()).filter(|error| {
                count > 1 && ![ErrorKind::Ended, ErrorKind::Unreachable, ErrorKind::GivenUp].contains(&error.kind)
            });
            // The steps after a failed one have run too, so only a fresh look tells where the run is.
            let (moved, seen) =
                match failure.map(|error| adt::Error::new(ErrorKind::Interrupted, error.message.clone())) {
                    Some(lost) => (Err(lost.clone()), Err(lost)),
                    None => (moved, seen),
                };
            let Some((stop, _)) = self.settle(moved, seen).await? else { break };
            stops.push(self.remember(Stop { is_single_step: true, ..stop }));
            if stops.last().is_some_and(|stop| stop.reason == Reason::Recovered) {
                break;
            }
        }
        Ok(stops)
    }
}
