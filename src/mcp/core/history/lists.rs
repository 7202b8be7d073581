//! The lists that `history` gives: a run's stops, the changes of a variable, and the log.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use super::{EARLIER_RUN, History};
use crate::engine::{Gate, LogLine, OutlineRow, RecordedCall, Recording, Result, RunId, SeenChange};
use crate::mcp::Context;
use crate::mcp::core::fit::{page_beside, shorten, size};
use crate::mcp::core::results::is_default;

const LISTED_CHANGES: usize = 6;
const LISTED_LOG_LINES: usize = 100;
const VALUE_CHARACTERS: usize = 40;
const STATEMENT_CHARACTERS: usize = 80;
const LOG_CHARACTERS: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct Outline {
    /// The run's title
    run: String,
    total_stops: usize,
    /// How many older stops are no longer kept
    #[serde(skip_serializing_if = "is_default")]
    forgotten: usize,
    stops: Vec<Stretch>,
}

/// One stop, or the passes of a loop that take the same path
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
struct Stretch {
    stop_id: Option<u64>,
    at: Option<String>,
    /// The first few new values
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "HashMap<String, String>")]
    changed: IndexMap<String, String>,
    passes: Option<usize>,
    /// The number of the first of them
    from_pass: Option<usize>,
    /// The stop_id at which the last of them begins
    last_pass_from: Option<u64>,
    first_pass: Option<Vec<Stretch>>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct VariableChange {
    /// The first stop with the new value
    stop_id: u64,
    line: u32,
    old: String,
    value: String,
    /// If only a part of the variable has changed
    name: Option<String>,
    object: String,
    procedure: String,
    statement: Option<String>,
    /// More than this statement ran between the two stops
    #[serde(skip_serializing_if = "is_default")]
    or_later: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Call {
    /// Its first stop
    stop_id: u64,
    procedure: String,
    /// How many of its callers are not SAP's
    depth: usize,
    #[schemars(with = "HashMap<String, String>")]
    arguments: IndexMap<String, String>,
    result: Option<String>,
}

impl Call {
    fn new(gate: &Gate, call: &RecordedCall) -> Self {
        let shown = |(name, value): &(String, String)| shorten(&gate.value(name, value), VALUE_CHARACTERS);
        Self {
            stop_id: call.stop.0,
            procedure: call.procedure.clone(),
            depth: call.depth,
            arguments: call.arguments.iter().map(|argument| (argument.0.clone(), shown(argument))).collect(),
            result: call.result.as_ref().map(shown),
        }
    }
}

impl History {
    pub(super) async fn add_calls(
        &mut self,
        context: &Context,
        run: Option<RunId>,
        name: &str,
        from: Option<u64>,
    ) -> Result<()> {
        let mut calls = context.engine.recorded_calls(run, Some(name.trim()).filter(|name| *name != "*")).await?;
        if calls.is_empty() {
            self.add_message("The recording has no such call from its start. Trace with action into.".into());
        }
        calls.retain(|call| Some(call.stop.0) >= from);

        let gate = context.engine.gate();
        let listed = page_beside(size(self), calls.iter().map(|call| Call::new(&gate, call)));
        self.next = calls.get(listed.len()).map(|next| next.stop.0);
        self.calls = Some(listed);
        Ok(())
    }

    /// `from` is the id of the first stop.
    pub(super) fn add_stops(&mut self, context: &Context, run: Option<RunId>, from: Option<u64>) -> Result<()> {
        let state = context.engine.snapshot();
        let log: Vec<&LogLine> =
            state.log.iter().map(Arc::as_ref).filter(|line| run.is_none_or(|run| line.run == run)).collect();
        let is_earlier = run.is_none() && context.engine.last_run_has_no_stop();

        // A run that has only logged has no recording, and is known by its log.
        let (title, recording) = match (context.engine.recording(run, Recording::clone), log.last()) {
            (kept, Some(line)) if is_earlier || kept.is_err() => (line.title.to_string(), Recording::default()),
            (kept, _) => kept.map(|recording| (recording.title.to_string(), recording))?,
        };
        if is_earlier && !recording.stops.is_empty() {
            self.note = Some(EARLIER_RUN);
        }
        self.add_last_log_lines(&log);

        let first = recording.stops.partition_point(|stop| Some(stop.id.0) < from);
        let rows = recording.outline(first..recording.stops.len());
        let stops = page_beside(size(self), rows.iter().map(|row| Stretch::new(&recording, row)));
        if let Some(next) = rows.get(stops.len()) {
            self.cut_before(recording.stops[first_stop_of(next)].id.0);
        }

        let (total_stops, forgotten) = (recording.stops.len(), recording.forgotten);
        self.outline = Some(Outline { run: title, total_stops, forgotten, stops });
        Ok(())
    }

    /// After a trace the State has the new lines already.
    fn add_last_log_lines(&mut self, log: &[&LogLine]) {
        if log.is_empty() || self.report.log.is_some() {
            return;
        }

        let last = &log[log.len().saturating_sub(LISTED_LOG_LINES)..];
        let lines = last.iter().map(|line| format!("{} {}", line.at, shorten(&line.text, LOG_CHARACTERS)));
        self.report.log = Some(lines.collect());
        if last.len() < log.len() {
            self.add_message("These are the last log lines. Call history with log_from=1 for all.".into());
        }
    }

    /// As many whole lines as fit. `first` counts from 1.
    pub(super) fn add_log_page(&mut self, context: &Context, run: Option<RunId>, first: u64) {
        let state = context.engine.snapshot();
        let oldest = state.log.numbered().next().map_or(1, |(number, _)| number);
        if oldest > first.max(1) {
            self.add_message(format!("The lines before {oldest} are no longer kept."));
        }

        let mut lines: Vec<(u64, &LogLine)> = state.log.numbered().collect();
        lines.retain(|(number, line)| *number >= first && run.is_none_or(|run| line.run == run));

        self.report.log = None;
        let shown = page_beside(size(self), lines.iter().map(|(_, line)| format!("{} {}", line.at, line.text)));
        self.log_next = lines.get(shown.len()).map(|(number, _)| *number);
        self.report.log = Some(shown);
    }

    pub(super) fn add_changes(&mut self, recording: &Recording, name: &str, from: Option<u64>) {
        let mut turns = recording.changes_of(name, None);
        let was_read =
            recording.stops.iter().any(|stop| stop.values.get(&0).is_some_and(|values| values.find(name).is_some()));
        if turns.is_empty() && !was_read {
            self.add_message(format!("{name} was not read at any stop. Watch it with variables, and step again."));
        }

        turns.retain(|turn| Some(turn.stop.0) >= from);
        let changes = page_beside(size(self), turns.iter().map(|turn| VariableChange::new(recording, name, turn)));
        if let Some(next) = turns.get(changes.len()) {
            self.cut_before(next.stop.0);
        }
        self.changes = Some(changes);
    }

    fn cut_before(&mut self, stop_id: u64) {
        self.report.cut.add(format!("Call history with from={stop_id} for the rest.").into());
    }
}

/// Its index in the recording.
fn first_stop_of(row: &OutlineRow) -> usize {
    match row {
        OutlineRow::Stop(index) => *index,
        OutlineRow::Loop { passes, .. } => passes[0],
    }
}

impl Stretch {
    fn new(recording: &Recording, row: &OutlineRow) -> Self {
        match row {
            OutlineRow::Stop(index) => {
                let stop = &recording.stops[*index];
                let mut changed = IndexMap::new();
                for change in stop.changed.iter().take(LISTED_CHANGES) {
                    changed.insert(change.name.to_string(), shorten(&change.value, VALUE_CHARACTERS));
                }
                Self { stop_id: Some(stop.id.0), at: Some(stop.top().position()), changed, ..Self::default() }
            }
            OutlineRow::Loop { first_number, passes, first_pass } => Self {
                passes: Some(passes.len()),
                from_pass: Some(*first_number),
                last_pass_from: passes.last().map(|index| recording.stops[*index].id.0),
                first_pass: Some(first_pass.iter().map(|row| Self::new(recording, row)).collect()),
                ..Self::default()
            },
        }
    }
}

impl VariableChange {
    fn new(recording: &Recording, variable: &str, turn: &SeenChange) -> Self {
        let source = turn.before.source.as_ref().and_then(|uri| recording.source(uri));
        Self {
            stop_id: turn.stop.0,
            line: turn.before.line,
            old: turn.change.old.clone(),
            value: turn.change.value.clone(),
            name: Some(turn.change.name.to_string()).filter(|part| part != variable),
            object: turn.before.object().to_string(),
            procedure: turn.before.procedure.clone(),
            statement: source.map(|source| shorten(source.line(turn.before.line).trim(), STATEMENT_CHARACTERS)),
            or_later: !turn.is_exact,
        }
    }
}
