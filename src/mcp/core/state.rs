//! State: the one answer of every tool that moves, with only what is news to the client.

use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use super::measuring::{Coverage, Profile};
use super::results::{Cut, Dump, is_default};
use super::stop::{Listing, StopReport};
use super::suite::{self, TestResult};
use crate::adt::unit;
use crate::engine::{Ending, Measurement, Phase, Snapshot};
use crate::mcp::Context;

const MAX_LOG_LINES: usize = 50;

#[derive(Serialize, JsonSchema)]
pub struct State {
    pub state: Phase,
    #[serde(flatten)]
    pub report: Report,
}

/// Where a run stands, or what it has left. `history` gives this of the past too.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Report {
    /// Why the run has stopped. Of one that has ended: terminated, or released while it moved
    pub reason: Option<&'static str>,
    #[serde(flatten)]
    pub stop: Option<StopReport>,
    dump: Option<Dump>,
    output: Option<String>,
    /// How many tests have failed, passed and been skipped
    summary: Option<String>,
    /// How the first run after an edit differs from the one before it
    since_fix: Option<String>,
    profile: Option<Profile>,
    coverage: Option<Coverage>,
    /// What logpoints have written
    pub log: Option<Vec<String>>,
    /// How many new lines are not in log
    #[serde(skip_serializing_if = "is_default")]
    log_left_out: usize,
    /// Further runs that are stopped and wait
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_runs: Vec<OtherRun>,
    /// The breakpoints are muted
    #[serde(skip_serializing_if = "is_default")]
    muted: bool,
    pub message: Option<String>,
    /// The person starts the run by opening this in a browser
    pub open_url: Option<String>,
    /// Failures are first
    pub tests: Option<Vec<TestResult>>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    pub cut: Cut,
}

#[derive(Serialize, JsonSchema)]
struct OtherRun {
    /// Give it to wait to switch
    run: u32,
    user: String,
    at: String,
}

impl State {
    pub async fn now(context: &Context) -> Self {
        Self::of(context, &context.engine.snapshot(), Listing::WhatIsNew, None).await
    }

    /// With `tests_from`, the tests are a page in full that starts there.
    pub async fn of(context: &Context, state: &Snapshot, listing: Listing, tests_from: Option<usize>) -> Self {
        context.memory.lock().core.event = state.runs.event();
        context.memory.lock().core.run = state.run().map(|run| run.id);

        let mut report = match state.stop() {
            Some(stop) => Report::of_stop(context, stop, listing).await,
            None => Report { reason: reason_of_end(state), ..Report::default() },
        };
        report.message = report.message.or_else(|| advice(state));
        report.muted = state.breakpoints.is_muted();
        report.add_new_log_lines(context, state);

        for run in state.runs.iter().skip(1) {
            report.other_runs.push(OtherRun { run: run.id.0, user: run.user.clone(), at: run.stop.top().position() });
        }
        if let Some(dump) = state.dump() {
            report.dump = Some(Dump::new(context, dump).await);
        }

        let is_over = !state.launch.is_awaited() && (state.run().is_none() || state.phase() == Phase::Dumped);
        if is_over {
            report.add_outcome(context, state, tests_from).await;
        }
        Self { state: state.phase(), report }
    }
}

impl Report {
    fn add_new_log_lines(&mut self, context: &Context, state: &Snapshot) {
        let known = std::mem::replace(&mut context.memory.lock().core.log_count, state.log.total());
        let new_lines = state.log.total().saturating_sub(known) as usize;

        let first = state.log.len().saturating_sub(new_lines.min(MAX_LOG_LINES));
        let lines: Vec<String> = state.log.iter().skip(first).map(|line| line.text.to_string()).collect();
        self.log = (!lines.is_empty()).then_some(lines);
        self.log_left_out = new_lines.saturating_sub(MAX_LOG_LINES);
    }

    async fn add_outcome(&mut self, context: &Context, state: &Snapshot, tests_from: Option<usize>) {
        self.output = state.launch.output().map(ToString::to_string);
        self.since_fix = state.launch.effect_of_fix().map(ToString::to_string);
        match state.measurements.of_last_launch() {
            Some(Ok(Measurement::Profile(profile))) => self.profile = Some(Profile::of(profile)),
            Some(Ok(Measurement::Coverage(coverage))) => self.coverage = Some(Coverage::of(coverage)),
            Some(Err(error)) => self.message = Some(error.message.clone()),
            None => {}
        }

        if let Some(tests) = state.launch.tests() {
            let (listed, cut) = suite::list(context, tests, tests_from).await;
            self.summary = Some(unit::summary(tests));
            self.tests = Some(listed);
            self.cut.add(cut);
        }
    }
}

fn reason_of_end(state: &Snapshot) -> Option<&'static str> {
    match state.runs.ending() {
        Some(Ending::Terminated) if state.run().is_none() => Some("terminated"),
        Some(Ending::GivenUp) if state.run().is_none() => Some("released"),
        _ => None,
    }
}

/// What the client should know or do where there is neither a stop nor a result.
fn advice(state: &Snapshot) -> Option<String> {
    match (state.phase(), state.runs.ending(), state.launch.lost_output()) {
        (_, Some(Ending::Lost(reason)), _) if state.run().is_none() => return Some(reason.clone()),
        (Phase::Finished, Some(Ending::GivenUp), _) => {
            return Some(
                "The run was moving, and has been released without waiting for it. Its end is not known.".into(),
            );
        }
        (Phase::Finished, _, Some(reason)) => return Some(reason.to_string()),
        _ => {}
    }
    if state.system.is_replay {
        return Some("This is a recording. Call history for its stops.".into());
    }

    match state.phase() {
        Phase::Running => Some("It has not stopped or ended yet. Call wait.".into()),
        Phase::Listening => {
            let subject = state.listener.identity().subject();
            Some(format!("No run of {subject} has stopped yet. Call wait, or status for hints."))
        }
        _ => None,
    }
}
