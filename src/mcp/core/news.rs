//! What a client has been told, and what it has missed.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use super::fit::shorten;
use crate::engine::{Engine, RunId, Snapshot, StopId, Tone, Who};
use crate::mcp::Context;

const MAX_REMEMBERED_STOPS: usize = 200;
const MAX_ENTRIES: usize = 5;
const ENTRY_CHARACTERS: usize = 300;

/// What one client knows from its earlier results, so that the next one need not repeat it.
#[derive(Default)]
pub struct ClientKnowledge {
    stops: VecDeque<StopId>,
    /// The number of the last stop or end of a run that it has heard of.
    pub event: u64,
    /// The run that its last State was about.
    pub run: Option<RunId>,
    /// The id of the last entry in Activity that it has heard of.
    activity: u64,
    /// How many lines the log had at its last State.
    pub log_count: u64,
    /// In a recording, the stop that it has looked at last.
    pub looked_at: Option<StopId>,
    /// The search or look-up whose time ran out in its last call.
    pub unfinished_question: Option<String>,
}

impl ClientKnowledge {
    /// What happened before the client came is no news, except to the one that the engine was started for.
    pub fn new(engine: &Engine, is_first: bool) -> Self {
        engine.read(|state| Self {
            event: state.runs.event(),
            activity: if is_first { 0 } else { last_activity(state) },
            ..Self::default()
        })
    }

    pub fn knows(&self, stop: StopId) -> bool {
        self.stops.contains(&stop)
    }

    pub fn learn(&mut self, stop: StopId) {
        self.stops.push_back(stop);
        if self.stops.len() > MAX_REMEMBERED_STOPS {
            self.stops.pop_front();
        }
    }
}

fn last_activity(state: &Snapshot) -> u64 {
    state.activity.back().map_or(0, |last| last.id)
}

/// Any result may have these.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct News {
    /// What the person has done since the last call
    notice: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl News {
    /// Each piece of news is given once.
    pub fn take(context: &Context) -> Self {
        let state = context.engine.snapshot();
        let seen = std::mem::replace(&mut context.memory.lock().core.activity, last_activity(&state));

        let (mut actions, mut warnings) = (Vec::new(), Vec::new());
        for entry in state.activity.iter().filter(|entry| entry.id > seen) {
            if entry.who == Who::Person {
                actions.push(shorten(&entry.text, ENTRY_CHARACTERS));
            }
            if entry.tone == Tone::Warning {
                warnings.push(shorten(&entry.text, ENTRY_CHARACTERS));
            }
        }

        Self { notice: notice(&state, latest(&actions)), warnings: latest(&warnings).into() }
    }
}

fn latest(entries: &[String]) -> &[String] {
    &entries[entries.len().saturating_sub(MAX_ENTRIES)..]
}

fn notice(state: &Snapshot, actions: &[String]) -> Option<String> {
    if actions.is_empty() {
        return None;
    }

    let mut notice = format!("The person has acted since your last call: {}.", actions.join("; "));
    if let Some(stop) = state.stop() {
        notice += &format!(" The run is at stop {}, {}.", stop.id, stop.top().position());
    }
    Some(notice)
}
