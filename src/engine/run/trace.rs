//! Stepping automatically, and keeping every stop.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::globals::NEARBY_FOR_A_TRACE;
use super::reading::StopQuery;
use super::skipping::Skip;
use super::{Reason, RunId, RunSession, Step, Stop, StopId};
use crate::adt::batch::Batch;
use crate::adt::{self, ErrorKind, debuggee};
use crate::config::Level;
use crate::engine::fallbacks::Feature;
use crate::engine::values::{Expression, Wanted};
use crate::engine::{At, Engine, Error, GLOBALS, NoValue, Result, SourceUri, typed};

pub const MAX_STEPS: u32 = 100_000;
const MAX_CONDITION_CHARACTERS: usize = 1_000;
/// A trace can be cancelled only between batches, so they start small.
const BATCH_SIZES: RangeInclusive<u32> = 4..=40;
/// A run that is repeated for a trace goes on to its end in any case, so steps past the goal do no harm.
const BATCH_SIZES_OF_A_REPEAT: RangeInclusive<u32> = 24..=200;
/// After so many steps it is first looked whether the run is in a long loop, and then after twice as many each time.
const STEPS_BEFORE_A_LEAP: u32 = 600;
/// While an answer is read, it takes several times its size.
const BATCH_BYTES: usize = 1 << 20;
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
    /// An expression that is true or false.
    Condition(String),
    Skipped(Skip),
    /// The trace may run some steps past its goal, since it goes on sending batches.
    Around(Box<Plan>),
}

/// How a run is traced that has been started for that.
pub struct Plan {
    pub is_goal: Arc<dyn Fn(&Stop) -> bool + Send + Sync>,
    /// The goal as an earlier run has shown it. With that, the trace may leap over the middle of a long loop.
    pub destination: Option<Arc<Stop>>,
    /// What is read besides the usual, by the number of the step that leads there.
    pub extra_reads: BTreeMap<u32, Wanted>,
    /// What is read with every step, since nobody knows which one reaches the goal.
    pub steady_reads: Wanted,
}

impl Plan {
    pub fn until(is_goal: impl Fn(&Stop) -> bool + Send + Sync + 'static) -> Self {
        Self {
            is_goal: Arc::new(is_goal),
            destination: None,
            extra_reads: BTreeMap::new(),
            steady_reads: Wanted::default(),
        }
    }
}

/// Why a trace has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum TraceEnd {
    Line,
    Goal,
    Condition,
    NoCondition,
    Breakpoint,
    /// The statement has ended, and has not made the call that was to be stepped into.
    NoCall,
    LostAnswer,
    Cancelled,
    RunEnded,
    OutOfSteps,
    AllSteps,
}

impl TraceEnd {
    pub fn text(self) -> &'static str {
        match self {
            Self::Line => "the line was reached",
            Self::Goal => "the goal was reached",
            Self::Condition => "the condition holds",
            Self::NoCondition => "the condition cannot be computed here (print it to see why)",
            Self::Breakpoint => "a breakpoint was reached",
            Self::NoCall => "the statement has ended with no stop in that call",
            Self::LostAnswer => "an answer was lost",
            Self::Cancelled => "it was cancelled",
            Self::RunEnded => "the run has ended",
            Self::OutOfSteps => "the steps ran out before the goal was reached",
            Self::AllSteps => "all steps were taken",
        }
    }
}

/// Refuses what is no condition, or could have no value at any stop.
fn parse_condition(text: &str) -> Result<Expression> {
    let text = typed("condition", text, MAX_CONDITION_CHARACTERS)?;
    if let Some(expression) = Expression::parse(&text) {
        expression.check()?;
    }
    Expression::condition(&text)
        .ok_or_else(|| Error::invalid(format!("`{text}` is not a condition. Write it like lv_total > 100.")))
}

pub struct Traced {
    pub run: RunId,
    pub steps: u32,
    pub ending: TraceEnd,
}

impl Engine {
    /// Breakpoints on the way count and log, but do not end it.
    pub async fn trace(&self, trace: Trace, stop: StopId) -> Result<Traced> {
        if !(1..=MAX_STEPS).contains(&trace.steps) {
            return Err(Error::invalid(format!("A trace takes from 1 to {MAX_STEPS} steps.")));
        }
        let condition = match &trace.until {
            Some(Until::Condition(text)) => Some(parse_condition(text)?),
            _ => None,
        };
        self.permit_move(&trace.step, stop).await?;
        if let Some(condition) = &condition {
            self.check_names(&condition.names(), stop).await?;
            self.check_types(condition, stop).await?;
        }

        let run = self.change(|state| {
            let run = state.begin_move(stop)?;
            state.runs.begin_trace(trace.steps);
            Result::Ok(run)
        })?;
        self.did(match &trace.until {
            Some(Until::Skipped(skip)) => skip.to_string(),
            _ => format!("traced up to {} steps", trace.steps),
        });

        self.owned(move |engine| async move {
            let outcome = async { engine.session_of(run).await?.trace(trace, condition).await }.await;
            engine.cancel_trace();
            // Later the sources may have been edited, and the stops would be read against other lines.
            engine.fetch_missing_sources(run).await;
            outcome
        })
        .await
    }

    /// With a mistake in its types, such as `lines( )` of a number, the condition could never hold.
    async fn check_types(&self, condition: &Expression, stop: StopId) -> Result<()> {
        let text = condition.text();
        match self.compute(At { stop, frame: 0 }, &[text.into()]).await?.value_of(text) {
            Err(mistake @ NoValue::Invalid(_)) => Err(mistake.into()),
            _ => Ok(()),
        }
    }

    /// With a misspelt name, the trace would use up the run.
    async fn check_names(&self, names: &[String], stop: StopId) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let values = self.evaluate(At { stop, frame: 0 }, names).await?;
        let source = self.stop(stop)?.top().source.as_ref().and_then(|uri| self.repository().cached_source(uri));
        let text = source.map(|source| source.text.to_uppercase()).unwrap_or_default();
        match names.iter().find(|name| values.find(name).is_none() && !text.contains(name.as_str())) {
            Some(name) => Err(Error::invalid(format!(
                "{name} is neither in view nor in this source, so no step was taken. Check the name, or put a text in quotes."
            ))),
            None => Ok(()),
        }
    }

    /// The steps that are on their way still arrive. Tells whether there was a trace.
    pub fn cancel_trace(&self) -> bool {
        self.change(|state| state.runs.end_trace())
    }
}

impl Trace {
    /// Why it ends at this stop, if it does. `condition` is that of `until`, parsed.
    fn ending_at(&self, stop: &Stop, condition: Option<&Expression>) -> Option<TraceEnd> {
        if stop.reason == Reason::Recovered {
            return Some(TraceEnd::LostAnswer);
        }
        match self.until.as_ref()? {
            Until::Line(source, line) => stop.top().is_at(source, *line).then_some(TraceEnd::Line),
            Until::Around(plan) => (plan.is_goal)(stop).then_some(TraceEnd::Goal),
            Until::Skipped(skip) => skip.ending_at(stop),
            Until::Condition(_) => match condition?.holds(stop.values.get(&0)?) {
                Ok(true) => Some(TraceEnd::Condition),
                // It may hold here, and going on would pass that over.
                Err(NoValue::OutOfReach(_)) => Some(TraceEnd::NoCondition),
                Ok(false) | Err(_) => None,
            },
        }
    }

    fn plan(&self) -> Option<&Plan> {
        if let Some(Until::Around(plan)) = &self.until { Some(plan) } else { None }
    }

    fn batch_sizes(&self) -> RangeInclusive<u32> {
        match self.until {
            None => BATCH_SIZES,
            Some(Until::Around(_)) => BATCH_SIZES_OF_A_REPEAT,
            // No step may be sent past the goal.
            Some(_) => 1..=1,
        }
    }
}

/// How far a trace has got.
#[derive(Default)]
pub(super) struct Progress {
    steps: u32,
    last_stop: Option<Arc<Stop>>,
    /// The steps up to the last leap, and how many more are taken before the next is tried.
    next_leap: Option<(u32, u32)>,
}

impl RunSession {
    async fn trace(&mut self, trace: Trace, condition: Option<Expression>) -> Result<Traced> {
        let mut progress = Progress::default();
        self.followed.goal = condition;
        let ending = match self.arm_for_move().await {
            Ok(()) => self.trace_on(&trace, &mut progress).await,
            Err(error) => Err(error),
        };

        self.followed.goal = None;
        self.publish(progress.last_stop).await;
        Ok(Traced { run: self.run, steps: progress.steps, ending: ending? })
    }

    /// Gives the reason for which it has ended.
    pub(super) async fn trace_on(&mut self, trace: &Trace, progress: &mut Progress) -> Result<TraceEnd> {
        self.catch_up();
        let mut size = *trace.batch_sizes().start();
        while progress.steps < trace.steps && !self.is_over() {
            if !self.is_trace_wanted(progress.steps) {
                return Ok(TraceEnd::Cancelled);
            }

            let stops = match self.leap_if_due(trace, progress).await? {
                Some(landing) => vec![landing],
                None => {
                    let count = size.min(self.max_batch_steps()).min(trace.steps - progress.steps);
                    self.steps(trace, progress.steps + 1..=progress.steps + count).await?
                }
            };

            let mut ending = None;
            for stop in stops {
                progress.steps += 1;
                ending = ending.or(trace.ending_at(progress.last_stop.insert(stop), self.followed.goal.as_ref()));
            }
            if let Some(ending) = ending {
                return Ok(ending);
            }
            size = (size * 2).min(*trace.batch_sizes().end());
        }

        if self.is_over() {
            return Ok(TraceEnd::RunEnded);
        }
        Ok(if trace.until.is_some() { TraceEnd::OutOfSteps } else { TraceEnd::AllSteps })
    }

    /// Also tells the front ends how far it has got.
    fn is_trace_wanted(&self, steps: u32) -> bool {
        let is_wanted = match self.unshown_stops {
            Some(_) => self.engine.read(|state| state.runs.comparing().is_some()),
            None => self.engine.change(|state| state.runs.note_traced(steps)),
        };
        is_wanted && !self.is_release_requested() && self.engine.require_level(Level::Drive, "trace").is_ok()
    }

    /// Gives the stop at which the run has landed, if it has leapt.
    async fn leap_if_due(&mut self, trace: &Trace, progress: &mut Progress) -> Result<Option<Arc<Stop>>> {
        let (since, due_after) = progress.next_leap.unwrap_or((0, STEPS_BEFORE_A_LEAP));
        let destination = trace.plan().and_then(|plan| plan.destination.clone());
        let Some(destination) = destination.filter(|_| progress.steps >= since + due_after) else { return Ok(None) };

        let landing = self.leap_towards(destination).await?;
        progress.next_leap =
            Some(if landing.is_some() { (progress.steps, STEPS_BEFORE_A_LEAP) } else { (since, 2 * due_after) });
        Ok(landing)
    }

    /// How many steps may be sent without looking at any.
    fn max_batch_steps(&self) -> u32 {
        if !self.has_batch
            || !self.watchpoints.is_empty()
            || self.engine.avoids(Feature::LongBatches)
            || self.follows_rows()
        {
            return 1;
        }
        let by_bytes = (BATCH_BYTES / self.bytes_per_stop.max(1)).max(1) as u32;
        if self.many_globals.is_empty() { by_bytes } else { by_bytes.min(MAX_STEPS_AMONG_MANY_GLOBALS) }
    }

    /// Several steps in one round trip, each followed by its reads. Fails only if the run has not moved.
    async fn steps(&mut self, trace: &Trace, numbers: RangeInclusive<u32>) -> Result<Vec<Arc<Stop>>> {
        let count = numbers.end() + 1 - numbers.start();
        let step = &match (&trace.until, self.earlier.back()) {
            (Some(Until::Skipped(skip)), Some(here)) => skip.step_from(here, &self.engine),
            _ => trace.step.clone(),
        };

        let mut wanted = self.default_reads(0);
        wanted.parents.extend(self.structures_ahead(step));
        if *step == Step::Into && count > 1 {
            wanted.parents.extend(self.structures_of_object());
        }
        if !self.many_globals.is_empty()
            && let Some(stop) = self.earlier.back()
        {
            wanted.parents.shift_remove(GLOBALS);
            wanted.names.extend(self.globals_near(stop.top(), NEARBY_FOR_A_TRACE));
        }

        self.select(0).await?;
        let one_move = self.engine.move_for(step).await;
        let mut batch = Batch::default();
        let mut parts = Vec::new();
        for number in numbers {
            let mut wanted = wanted.clone();
            if let Some(plan) = trace.plan() {
                wanted.extend(plan.steady_reads.clone());
                wanted.extend(plan.extra_reads.get(&number).cloned().unwrap_or_default());
            }
            parts.push((batch.add(debuggee::step(&one_move)), StopQuery::add(&mut batch, wanted)));
        }

        let mut answers = self.send_batch(batch).await;
        self.bytes_per_stop = answers.bytes() / count as usize;

        let mut stops = Vec::new();
        for (moved, query) in parts {
            let mut answer = answers.take(moved);
            let mut data = self.take_stop_data(query, &mut answers);
            // The steps after a failed one have run too, so only a fresh read tells where the run is.
            if let Some(error) = answer.as_ref().err().or(data.as_ref().err())
                && count > 1
                && !matches!(error.kind, ErrorKind::Ended | ErrorKind::Unreachable | ErrorKind::GivenUp)
            {
                let lost = adt::Error::new(ErrorKind::Interrupted, error.message.clone());
                answer = Err(lost.clone());
                data = Err(lost);
            }

            self.followed.is_run_ahead = count > 1;
            let settled = self.settle(answer, data).await;
            self.followed.is_run_ahead = false;
            let Some((stop, _)) = settled? else { break };
            let is_recovered = stop.reason == Reason::Recovered;
            stops.push(self.remember(Stop { is_single_step: true, is_step_into: *step == Step::Into, ..stop }));
            if is_recovered {
                break;
            }
        }
        Ok(stops)
    }
}
