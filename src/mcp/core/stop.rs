//! A stop as a client gets it: where the run stands and why, and the values that are news.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use super::fit::{shorten, size, within};
use super::results::{Cut, Location, Variable, include_of};
use super::state::Report;
use crate::abap::path::Path;
use crate::engine::{self, At, Gate, Reason, Result, Source, Stop, StopId, Values};
use crate::mcp::Context;

/// A result with the changes of a step, and one with all variables, aim at these sizes.
const STEP_BYTES: usize = 800;
const ENTRY_BYTES: usize = 1_700;
/// The fields of a State beside those of its stop.
const OTHER_BYTES: usize = 130;
/// This many are listed even if they pass the size.
const MIN_VARIABLES: usize = 15;
const MIN_CHANGES: usize = 1;

/// A statement can be thousands of lines long.
const MAX_MENTIONED: usize = 200;
const MAX_USED: usize = 4;
const MAX_WRITERS: usize = 20;
const VALUE_CHARACTERS: usize = 80;
const CHANGE_CHARACTERS: usize = 40;
const LINE_CHARACTERS: usize = 80;
const STATEMENT_CHARACTERS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    /// Only the changes, if the client has seen the stop before.
    WhatIsNew,
    AllVariables,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct StopReport {
    /// Names this stop. A move with an older one does nothing
    stop_id: u64,
    /// The id of the line breakpoint
    breakpoint: Option<u32>,
    detail: Option<String>,
    exception: Option<Exception>,
    /// At a watchpoint, the line that wrote
    changed_by_line: Option<u32>,
    location: Location,
    /// The line marked > has not run yet
    source: Option<String>,
    /// At a watchpoint, the statement that wrote
    changed_by: Option<String>,
    /// The same, where several branches can have
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed_by_one_of: Vec<Writer>,
    /// The unchanged values that the next statement mentions
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "HashMap<String, String>")]
    uses: IndexMap<String, String>,
    /// At the first stop in a procedure
    variables: Option<Vec<Variable>>,
    /// Since the stop before
    changed: Option<Vec<Change>>,
}

/// The class that was raised, and where
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Exception {
    class: String,
    object: Option<String>,
    include: Option<&'static str>,
    line: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Writer {
    line: u32,
    statement: String,
}

#[derive(Serialize, JsonSchema)]
struct Change {
    name: String,
    old: String,
    value: String,
}

impl Report {
    pub async fn of_stop(context: &Context, stop: &Stop, listing: Listing) -> Self {
        let source = match &stop.top().source {
            Some(uri) => context.engine.source_at(Some(stop.id), uri).await.ok(),
            None => None,
        };
        let mut own = StopReport::without_values(&context.engine.gate(), stop, source.as_deref());

        let knows_stop_before = stop.compared_with.is_some_and(|before| context.memory.lock().core.knows(before));
        context.memory.lock().core.learn(stop.id);

        let mut report = Self::default();
        match values_at(context, stop).await {
            Ok(values) if knows_stop_before && listing == Listing::WhatIsNew => {
                report.cut = own.add_changes(stop, &values, source.as_deref());
            }
            Ok(values) => report.cut = own.add_variables(context, &values),
            Err(error) => report.message = Some(format!("The values could not be read: call variables. {error}")),
        }
        report.reason = Some(stop.reason.name());
        report.stop = Some(own);
        report
    }

    /// A stop that has been kept, with its variables and all that had changed.
    pub async fn of_kept_stop(context: &Context, id: StopId) -> Result<Self> {
        let stop = context.engine.past(id)?.stop;
        context.memory.lock().core.looked_at = Some(id);

        let mut report = Self::of_stop(context, &stop, Listing::AllVariables).await;
        if let Some(own) = &mut report.stop {
            own.changed = Some(stop.changed.iter().map(|change| Change::new(change, usize::MAX)).collect());
        }
        Ok(report)
    }
}

async fn values_at(context: &Context, stop: &Stop) -> Result<Arc<Values>> {
    match stop.values.get(&0).filter(|values| values.is_read()) {
        Some(values) => Ok(values.clone()),
        None => context.engine.evaluate(At { stop: stop.id, frame: 0 }, &[]).await,
    }
}

impl StopReport {
    fn without_values(gate: &Gate, stop: &Stop, source: Option<&Source>) -> Self {
        let mut report = Self {
            stop_id: stop.id.0,
            breakpoint: if let Reason::Breakpoint(Some(id)) = stop.reason { Some(id.0) } else { None },
            detail: stop.reason.detail(),
            exception: Exception::at(stop),
            changed_by_line: stop.changed_at,
            location: Location::of_frame(stop.top()),
            source: source.map(|source| excerpt(gate, source, stop.top().line)),
            changed_by: None,
            changed_by_one_of: Vec::new(),
            uses: IndexMap::new(),
            variables: None,
            changed: None,
        };
        if let (Reason::Watchpoint(change), Some(source)) = (&stop.reason, source) {
            report.add_writers(source, stop.top().line, &change.name);
        }
        report
    }

    fn add_writers(&mut self, source: &Source, line: u32, variable: &str) {
        let writers = source.last_writers(line, &Path::new(variable.to_uppercase()));
        if let [only] = writers[..] {
            self.changed_by = Some(shorten(&only.text(), STATEMENT_CHARACTERS));
            return;
        }

        for writer in writers.iter().take(MAX_WRITERS) {
            let statement = shorten(&writer.text(), LINE_CHARACTERS);
            self.changed_by_one_of.push(Writer { line: writer.first_line(), statement });
        }
    }

    fn add_changes(&mut self, stop: &Stop, values: &Values, source: Option<&Source>) -> Cut {
        // A value that fails to change is as often the bug as one that does.
        let mentioned = source.map(|source| mentioned_at(source, stop.top().line)).unwrap_or_default();
        let ranges = source.and_then(|source| Some(source.statement_at(stop.top().line)?.ranges())).unwrap_or_default();
        for node in mentioned.iter().filter_map(|path| values.find(path)) {
            let text = if ranges.contains(&node.path) { values.ranges(&node.path) } else { Some(values.text(&node)) };
            if let Some(text) = text
                && stop.change_of(&node.path).is_none()
                && self.uses.len() < MAX_USED
            {
                self.uses.insert(node.path.to_string(), shorten(&text, CHANGE_CHARACTERS));
            }
        }

        let changes = stop.changed.iter().map(|change| Change::new(change, CHANGE_CHARACTERS));
        let listed = within(self.room_within(STEP_BYTES), MIN_CHANGES, changes);
        let cut = cut_of(stop.changed.len() - listed.len());
        self.changed = Some(listed);
        cut
    }

    fn add_variables(&mut self, context: &Context, values: &Values) -> Cut {
        let watches = context.engine.read(|state| state.watches.to_vec());
        let branches = values.branches(values.in_view(&watches), 0);

        let variables = branches.iter().map(|branch| Variable::new(values, branch, VALUE_CHARACTERS));
        let listed = within(self.room_within(ENTRY_BYTES), MIN_VARIABLES, variables);
        let cut = cut_of(branches.len() - listed.len());
        self.variables = Some(listed);
        cut
    }

    fn room_within(&self, bytes: usize) -> usize {
        bytes.saturating_sub(size(self) + OTHER_BYTES)
    }
}

fn mentioned_at(source: &Source, line: u32) -> Vec<Path> {
    source.statement_lines(line).flat_map(|line| source.paths_in(line)).take(MAX_MENTIONED).collect()
}

fn cut_of(left_out: usize) -> Cut {
    Cut::saying((left_out > 0).then(|| format!("{left_out} more: call variables.")))
}

impl Change {
    fn new(change: &engine::Change, max_characters: usize) -> Self {
        Self {
            name: change.name.to_string(),
            old: shorten(&change.old, max_characters),
            value: shorten(&change.value, max_characters),
        }
    }
}

impl Exception {
    fn at(stop: &Stop) -> Option<Self> {
        let Reason::Exception(class) = &stop.reason else { return None };
        let place = stop.raised_at.as_ref();
        Some(Self {
            class: class.clone(),
            object: place.map(|(source, _)| source.name().into()),
            include: place.and_then(|(source, _)| include_of(source)),
            line: place.map(|(_, line)| *line),
        })
    }
}

/// The end of the statement before, and the start of the one that is next.
fn excerpt(gate: &Gate, source: &Source, line: u32) -> String {
    let start_of_previous = *source.statement_lines(line.saturating_sub(1).max(1)).start();
    let first = start_of_previous.max(line.saturating_sub(2));
    let end_of_next = *source.statement_lines(line).end();
    let last = end_of_next.clamp(line + 1, line + 2).min(source.line_count());

    let mut lines = Vec::new();
    for (number, text) in gate.lines(source, first, last) {
        let mark = if number == line { ">" } else { ":" };
        lines.push(format!("{number}{mark} {}", shorten(text.trim(), LINE_CHARACTERS)));
    }
    lines.join("\n")
}
