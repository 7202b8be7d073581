//! State: the one answer of every tool that moves, with only what is news to the client.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::fit::{shorten, size, within};
use super::values::variable;
use super::{merged, present};
use crate::abap::predecessor::{Writer, writers};
use crate::abap::usage;
use crate::adt::unit;
use crate::engine::{At, Dump, Ending, Engine, Frame, Gate, Phase, Reason, RunId, Snapshot, Stop, StopId, Tone, Who};
use crate::mcp::Context;

const STEP_BYTES: usize = 800;
const ENTRY_BYTES: usize = 1_700;
/// This many are listed even if they pass the budget.
const MIN_VARIABLES: usize = 15;
const MIN_CHANGES: usize = 1;
const MAX_USED: usize = 4;
const VALUE_CHARACTERS: usize = 80;
const LINE_CHARACTERS: usize = 80;
const STATEMENT_CHARACTERS: usize = 200;
const MAX_WRITERS: usize = 20;
const MAX_REMEMBERED_STOPS: usize = 200;
const MAX_LOG_LINES: usize = 50;
const MAX_NEWS: usize = 5;

#[derive(Default)]
pub struct Told {
    stops: VecDeque<StopId>,
    pub event: u64,
    /// The run that the last State was about.
    pub run: Option<RunId>,
    activity: u64,
    log_count: u64,
    /// In a recording, the stop that was looked at last.
    pub looked_at: Option<StopId>,
    /// The search or look-up whose time ran out in the last call.
    pub unfinished_question: Option<String>,
}

impl Told {
    pub fn knows(&self, stop: StopId) -> bool {
        self.stops.contains(&stop)
    }

    /// What happened before the client came is no news, except to the one that the engine was started for.
    pub fn new(engine: &Engine, is_first: bool) -> Self {
        engine.read(|state| Self {
            event: state.runs.event(),
            activity: if is_first { 0 } else { state.activity.back().map_or(0, |last| last.id) },
            ..Self::default()
        })
    }
}

/// A frame with no known line in a source gives SAP's technical include, and the line in that.
pub fn location(frame: &Frame) -> Value {
    let mut include = frame.source.as_ref().map(|source| source.include()).filter(|include| *include != "main");
    let mut uri = frame.source.as_ref().map(|source| source.at(frame.line));
    let mut line = frame.line;
    if let Some(technical) = &frame.technical {
        include = Some(&technical.include);
        uri = frame.source.as_ref().map(ToString::to_string);
        line = technical.line;
    }
    present(
        json!({"object": frame.object(), "include": include, "uri": uri, "line": line, "procedure": frame.procedure}),
    )
}

impl Context {
    pub(super) async fn state(&self) -> Value {
        self.describe(&self.engine.snapshot(), false).await
    }

    /// `in_full` lists the variables even if the client has seen them.
    pub(super) async fn describe(&self, state: &Snapshot, in_full: bool) -> Value {
        let mut result = json!({"state": state.phase()});
        self.memory.lock().core.event = state.runs.event();
        self.memory.lock().core.run = state.run().map(|run| run.id);
        if let Some(stop) = state.stop() {
            result = merged(result, self.stop(stop, in_full).await);
        }
        let is_over = !state.launch.is_awaited() && (state.run().is_none() || state.phase() == Phase::Dumped);
        let message = match (state.phase(), state.runs.ending()) {
            (_, Some(Ending::Lost(reason))) if state.run().is_none() => Some(reason.clone()),
            (Phase::Finished, Some(Ending::GivenUp)) => {
                Some("The run was moving, and has been released without waiting for it. Its end is not known.".into())
            }
            (Phase::Finished, _) if state.launch.lost_output().is_some() => {
                state.launch.lost_output().map(|shared| &**shared).map(Into::into)
            }
            _ if state.system.is_replay => Some("This is a recording. Call history for its stops.".into()),
            (Phase::Running, _) => Some("It has not stopped or ended yet. Call wait.".into()),
            (Phase::Listening, _) => Some(format!(
                "No run of {} has stopped yet. Call wait, or status for hints.",
                state.listener.identity().subject()
            )),
            _ => None,
        };
        let waiting = state
            .runs
            .iter()
            .skip(1)
            .map(|run| json!({"run": run.id, "user": run.user, "at": run.stop.top().position()}));
        let new_lines = state
            .log
            .total()
            .saturating_sub(std::mem::replace(&mut self.memory.lock().core.log_count, state.log.total()))
            as usize;
        let log =
            state.log.iter().skip(state.log.len().saturating_sub(new_lines.min(MAX_LOG_LINES))).map(|line| &line.text);
        let tests = if is_over { state.launch.tests() } else { None };
        let more = json!({
            "reason": match state.runs.ending() {
                _ if state.run().is_some() => None,
                Some(Ending::Terminated) => Some("terminated"),
                Some(Ending::GivenUp) => Some("released"),
                _ => None,
            },
            "dump": match state.dump() { Some(dump) => self.dump(dump).await, None => Value::Null },
            "output": if is_over { state.launch.output() } else { None },
            "summary": tests.map(|tests| unit::summary(tests)),
        "since_fix": if is_over { state.launch.effect_of_fix() } else { None },
            "log": Some(log.collect::<Vec<_>>()).filter(|log| !log.is_empty()),
            "log_left_out": Some(new_lines.saturating_sub(MAX_LOG_LINES)).filter(|count| *count > 0),
            "other_runs": Some(waiting.collect::<Vec<_>>()).filter(|runs| !runs.is_empty()),
            "muted": state.breakpoints.is_muted().then_some(true),
            "message": message,
        });
        let result = merged(result, present(more));
        match tests {
            Some(tests) => merged(result, self.tests(tests, None).await),
            None => result,
        }
    }

    /// A stop that has been kept, with its variables and what had changed.
    pub(super) async fn past(&self, stop: StopId) -> crate::engine::Result<Value> {
        let stop = self.engine.past(stop)?.stop;
        self.memory.lock().core.looked_at = Some(stop.id);
        Ok(merged(
            merged(json!({"past": self.engine.is_past(stop.id)}), self.stop(&stop, true).await),
            json!({"changed": stop.changed}),
        ))
    }

    async fn stop(&self, stop: &Stop, in_full: bool) -> Value {
        let top = stop.top();
        let source = match &top.source {
            Some(uri) => self.engine.source_at(Some(stop.id), uri).await.ok(),
            None => None,
        };
        let mut result = present(json!({
            "stop_id": stop.id,
            "reason": stop.reason.name(),
            "breakpoint": if let Reason::Breakpoint(id) = stop.reason { id } else { None },
            "detail": stop.reason.detail(),
            "exception": exception(stop),
            "changed_by_line": stop.changed_at,
            "location": location(top),
            "source": source.as_ref().map(|source| excerpt(&self.engine.gate(), source, top.line)),
        }));
        if let Some(source) = &source {
            result = merged(result, cause_of_change(stop, source));
        }
        let is_known = {
            let told = &mut self.memory.lock().core.stops;
            let is_known = stop.compared_with.is_some_and(|earlier| told.contains(&earlier));
            told.push_back(stop.id);
            if told.len() > MAX_REMEMBERED_STOPS {
                told.pop_front();
            }
            is_known
        };
        let values = match stop.values.get(&0).filter(|values| values.is_read()) {
            Some(values) => values.clone(),
            None => match self.engine.evaluate(At { stop: stop.id, frame: 0 }, &[]).await {
                Ok(values) => values,
                Err(error) => {
                    return merged(
                        result,
                        json!({"message": format!("The values could not be read: call variables. {error}")}),
                    );
                }
            },
        };
        let (field, items, budget, minimum): (_, Vec<_>, _, _) = if is_known && !in_full {
            let short = |text: &str| shorten(text, VALUE_CHARACTERS / 2);
            // A value that fails to change is as often the bug as one that does.
            let lines =
                source.iter().flat_map(|source| source.statement_at(top.line).map(|number| source.line(number)));
            let used = lines
                .flat_map(usage::names)
                .filter_map(|name| values.find(&name))
                .filter(|node| stop.change_of(&node.path).is_none());
            let used: serde_json::Map<_, _> =
                used.take(MAX_USED).map(|node| (node.path.clone(), short(&values.text(&node)).into())).collect();
            if !used.is_empty() {
                result["uses"] = used.into();
            }
            let changed = stop
                .changed
                .iter()
                .map(|change| json!({"name": change.name, "old": short(&change.old), "value": short(&change.value)}));
            ("changed", changed.collect(), STEP_BYTES, MIN_CHANGES)
        } else {
            let nodes = values.in_view(&self.engine.read(|state| state.watches.to_vec()));
            (
                "variables",
                values.branches(nodes, 0).iter().map(|branch| variable(&values, branch, VALUE_CHARACTERS)).collect(),
                ENTRY_BYTES,
                MIN_VARIABLES,
            )
        };
        let total = items.len();
        let kept = within(budget.saturating_sub(size(&result) + 110), minimum, items);
        let left_out = total - kept.len();
        result[field] = kept.into();
        if left_out > 0 {
            result["cut"] = format!("{left_out} more: call variables").into();
        }
        result
    }

    pub(super) async fn place(&self, place: Option<&crate::engine::Place>) -> Value {
        let Some(place) = place else { return Value::Null };
        let line = self.engine.line_of(place).await.unwrap_or(0);
        let mut found = location(&Frame { source: Some(place.source.clone()), line, ..Frame::default() });
        if let Some(fields) = found.as_object_mut() {
            fields.shift_remove("procedure");
        }
        found
    }

    pub(super) async fn dump(&self, dump: &Dump) -> Value {
        let Dump { id, error, exception, text, program, user, time, place, .. } = dump;
        let mut result = json!({"id": id, "error": error, "exception": exception, "text": text, "program": program, "user": user, "time": time});
        if let Some(fields) = result.as_object_mut() {
            fields.retain(|_, value| *value != "");
        }
        merged(result, present(json!({"location": self.place(place.as_ref()).await})))
    }

    /// What the person has done and the debugger has warned of since the client's last result.
    pub(super) fn news(&self) -> Value {
        let mut result = json!({});
        let state = self.engine.snapshot();
        let seen =
            std::mem::replace(&mut self.memory.lock().core.activity, state.activity.back().map_or(0, |last| last.id));
        let latest = |wanted: &dyn Fn(Who, Tone) -> bool| {
            let news = state.activity.iter().filter(|entry| entry.id > seen && wanted(entry.who, entry.tone));
            let news: Vec<_> = news.map(|entry| shorten(&entry.text, 300)).collect();
            Some(news[news.len().saturating_sub(MAX_NEWS)..].to_vec()).filter(|news| !news.is_empty())
        };
        if let Some(actions) = latest(&|who, _| who == Who::Person) {
            let now = state.stop().map(|stop| format!(" The run is at stop {}, {}.", stop.id, stop.top().position()));
            result["notice"] = format!(
                "The person has acted since your last call: {}.{}",
                actions.join("; "),
                now.unwrap_or_default()
            )
            .into();
        }
        if let Some(warnings) = latest(&|_, tone| tone == Tone::Warning) {
            result["warnings"] = warnings.into();
        }
        result
    }
}

fn exception(stop: &Stop) -> Value {
    let Reason::Exception(class) = &stop.reason else { return Value::Null };
    let Some((source, line)) = &stop.raised_at else { return json!({"class": class}) };
    let include = Some(source.include()).filter(|include| *include != "main");
    present(json!({"class": class, "object": source.name(), "include": include, "line": line}))
}

/// At a watchpoint, the statement that has written, or those that can have.
fn cause_of_change(stop: &Stop, source: &crate::engine::Source) -> Value {
    let Reason::Watchpoint(change) = &stop.reason else { return Value::Null };
    match &writers(&source.text, stop.top().line, &change.name)[..] {
        [] => Value::Null,
        [only] => json!({"changed_by": shorten(&only.text, STATEMENT_CHARACTERS)}),
        several => {
            let describe =
                |writer: &Writer| json!({"line": writer.line, "statement": shorten(&writer.text, LINE_CHARACTERS)});
            json!({"changed_by_one_of": several.iter().take(MAX_WRITERS).map(describe).collect::<Vec<_>>()})
        }
    }
}

/// The statement that is next, after the one before it.
fn excerpt(gate: &Gate, source: &crate::engine::Source, line: u32) -> String {
    let first = *source.statement_at(line.saturating_sub(1).max(1)).start();
    let last = *source.statement_at(line).end();
    let (first, last) = (first.max(line.saturating_sub(2)), last.clamp(line + 1, line + 2).min(source.line_count()));

    let mut lines = Vec::new();
    for (number, text) in gate.lines(source, first, last) {
        let mark = if number == line { ">" } else { ":" };
        lines.push(format!("{number}{mark} {}", shorten(text.trim(), LINE_CHARACTERS)));
    }
    lines.join("\n")
}
