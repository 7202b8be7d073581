//! Looking back, tracing, saving and comparing.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::{page, page_beside, shorten};
use super::{merged, present};

use crate::engine::{
    Error, Kind, LogLine, OutlineRow, Recording, Result, RunId, Start, Step, StopId, Trace, Until, clean_expression,
};
use crate::mcp::Context;

/// Leaves time for the steps that are on their way.
const TRACE_TIME: Duration = Duration::from_secs(40);
const EARLIER_RUN: &str = "The last run did not stop. This is of an earlier one.";
const LISTED_CHANGES: usize = 6;
const LISTED_LOG_LINES: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// Where this variable's value came from; * for all in the statement; a failed test's name runs it traced
    origin: Option<String>,
    /// With origin: run again, traced
    #[serde(default)]
    retrace: bool,
    /// List the changes of this variable
    variable: Option<String>,
    /// Show this earlier stop
    stop_id: Option<u64>,
    /// List from this stop_id on
    from: Option<u64>,
    /// List the log from this line, counted from 1
    log_from: Option<u64>,
    trace: Option<Steps>,
    /// Save the run to this new .abaprun file
    save: Option<String>,
    /// With save; default true
    values: Option<bool>,
    /// "previous", or a saved file: find where this run parts from that
    compare: Option<String>,
    /// Markdown for a ticket
    #[serde(default)]
    handover: bool,
}

/// Step automatically from the present stop
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Steps {
    steps: u32,
    /// Default over
    action: Option<Action>,
    /// Such as lv_total > 100
    until: Option<String>,
    /// Until this line
    line: Option<u32>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Action {
    Into,
    Over,
}

pub async fn history(
    context: Arc<Context>,
    History { origin, retrace, variable, stop_id, from, log_from, trace, save, values, compare, handover }: History,
) -> Result<Value> {
    let engine = &context.engine;
    let named = stop_id.map(|stop| engine.past(StopId(stop))).transpose()?;
    let mut run = named.or_else(|| engine.past(StopId(from?)).ok()).map(|past| past.run);
    let mut from = from;
    let mut result = json!({});
    if let Some(steps) = trace {
        let (start, traced) = take_steps(&context, steps).await?;
        run = Some(traced.run);
        from = Some(start.0 + 1);
        let summary = json!({"traced": traced.steps, "ended_because": traced.ending});
        result = merged(summary, context.settled(context.shortly()).await?);
    }
    if let Some(first) = log_from {
        if origin.is_some() || variable.is_some() || save.is_some() || compare.is_some() || handover {
            return Err(only_one());
        }
        return Ok(merged(log_page(&context, run, first, &result), result));
    }
    if handover {
        if variable.is_some() || save.is_some() || compare.is_some() || retrace {
            return Err(Error::invalid("A handover takes only stop_id and origin."));
        }
        return Ok(merged(result, ticket(&context, stop_id, origin).await?));
    }
    if let Some(name) = origin {
        if variable.is_some() || save.is_some() || compare.is_some() {
            return Err(only_one());
        }
        let search = super::origin::origin(&context, &name, stop_id, retrace);
        // Somebody else's trace is not this call's to end.
        let found = if engine.read(|state| state.runs.tracing().is_some()) {
            search.await
        } else {
            within_time(&context, search).await
        };
        return Ok(merged(result, found?));
    }
    if run.is_none() && (variable.is_some() || save.is_some()) && engine.last_run_has_no_stop() {
        result["note"] = EARLIER_RUN.into();
    }
    let found = match (variable, save, compare, stop_id) {
        (Some(name), None, None, _) => {
            changes(&engine.recording(run, Recording::clone)?, &clean_expression(&name)?, from)
        }
        (None, Some(file), None, _) => {
            let path = context.path(&file);
            if path.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("abaprun")) {
                return Err(Error::invalid(format!("`{file}` does not end in .abaprun. Name a file that does.")));
            }
            if path.exists() || path.is_symlink() {
                return Err(Error::invalid(format!("`{file}` exists, and is not overwritten. Name a new file.")));
            }
            let with_values = values != Some(false);
            let stops = engine.save_run(run, &path, with_values).await?;
            present(json!({"saved": stops, "warning": with_values.then_some("The file holds business data.")}))
        }
        (None, None, Some(other), _) => {
            let file = (other.trim() != "previous").then(|| context.path(&other));
            let comparison = engine.compare(run, file.as_deref())?;
            let found = match &comparison.divergence {
                Some(parting) => merged(json!({"difference": parting.difference}), context.past(parting.stop).await?),
                None => json!({"message": comparison.verdict()}),
            };
            let gaps = &comparison.not_compared;
            merged(found, present(json!({"not_compared": (!gaps.is_empty()).then_some(gaps)})))
        }
        (None, None, None, Some(stop)) => context.past(StopId(stop)).await?,
        (None, None, None, None) => stops(&context, run, from)?,
        _ => return Err(only_one()),
    };
    Ok(merged(result, found))
}

async fn ticket(context: &Context, stop_id: Option<u64>, origin: Option<String>) -> Result<Value> {
    let engine = &context.engine;
    let at = context.at(stop_id, None);
    let origin = match origin {
        Some(name) if name.trim() == "*" => Some(engine.origin(at.clone()?, Start::Statement).await?),
        Some(name) => Some(engine.origin(at.clone()?, Start::Value(name)).await?),
        None => None,
    };
    Ok(json!({"text": engine.ticket(at.ok(), origin.as_ref()).await?, "warning": "The text holds business data."}))
}

fn only_one() -> Error {
    Error::invalid("Give only one of origin, variable, log_from, save and compare.")
}

async fn take_steps(
    context: &Context,
    Steps { steps, action, until, line }: Steps,
) -> Result<(StopId, crate::engine::Traced)> {
    let engine = &context.engine;
    engine.require(crate::config::Level::Drive, "trace")?;
    let stop = engine.read(|state| state.require_stop().cloned())?;
    if !context.memory.lock().core.knows(stop.id) {
        return Err(Error::new(Kind::StaleStop, "The run has moved since your last result, so nothing was done."));
    }
    let line = line.or(until.as_ref().and_then(|text| text.trim().parse().ok()));
    let until = line
        .zip(stop.top().source.clone())
        .map(|(line, source)| Until::Line(source, line))
        .or(until.map(Until::Condition));
    let tracing = engine.trace(
        Trace { steps, step: if action == Some(Action::Into) { Step::Into } else { Step::Over }, until },
        stop.id,
    );
    Ok((stop.id, within_time(context, tracing).await?))
}

/// Unlike one step, a trace must not go on when nobody waits for it.
async fn within_time<T>(context: &Context, tracing: impl Future<Output = Result<T>>) -> Result<T> {
    struct Cancel<'a>(&'a crate::engine::Engine);
    impl Drop for Cancel<'_> {
        fn drop(&mut self) {
            self.0.cancel_trace();
        }
    }
    let cancel = Cancel(&context.engine);
    let too_long = async {
        tokio::time::sleep_until(context.started + TRACE_TIME).await;
        drop(cancel);
        tokio::time::sleep_until(context.last_moment()).await;
    };
    tokio::select! {
        traced = tracing => traced,
        () = too_long => Err(Error::new(Kind::Busy, "A step of the trace is still running. Call wait.")),
    }
}

fn changes(recording: &Recording, name: &str, from: Option<u64>) -> Value {
    let mut turns = recording.changes_of(name, None);
    let was_reported = !turns.is_empty();
    turns.retain(|turn| Some(turn.stop.0) >= from);
    let listed = page(turns.iter().map(|turn| {
        let statement = turn
            .before
            .source
            .as_ref()
            .and_then(|uri| recording.source(uri))
            .map(|source| shorten(source.line(turn.before.line).trim(), 80));
        present(json!({
            "stop_id": turn.stop, "line": turn.before.line, "old": turn.change.old, "value": turn.change.value,
            "name": Some(&turn.change.name).filter(|part| *part != name),
            "object": turn.before.object(),
            "procedure": turn.before.procedure,
            "statement": statement,
            "or_later": (!turn.is_exact).then_some(true),
        }))
    }));
    let was_read =
        recording.stops.iter().any(|stop| stop.values.get(&0).is_some_and(|values| values.find(name).is_some()));
    present(json!({
        "cut": turns.get(listed.len()).map(|next| format!("Call history with from={} for the rest.", next.stop)),
        "changes": listed,
        "message": (!was_read && !was_reported).then(|| format!("{name} was not read at any stop. Watch it with variables, and step again.")),
    }))
}

/// As many whole log lines as fit beside `other`.
fn log_page(context: &Context, run: Option<RunId>, first: u64, other: &Value) -> Value {
    let state = context.engine.snapshot();
    let oldest = state.log.numbered().next().map_or(1, |(number, _)| number);
    let is_wanted = |(number, line): &(u64, &LogLine)| *number >= first && run.is_none_or(|run| line.run == run);
    let lines: Vec<_> = state.log.numbered().filter(is_wanted).collect();
    let log = page_beside(other, lines.iter().map(|(_, line)| format!("{} {}", line.at, line.text).into()));
    present(json!({
        "log_next": lines.get(log.len()).map(|(number, _)| number),
        "log": log,
        "message": (oldest > first.max(1)).then(|| format!("The lines before {oldest} are no longer kept.")),
    }))
}

fn stops(context: &Context, run: Option<RunId>, from: Option<u64>) -> Result<Value> {
    let state = context.engine.snapshot();
    let lines: Vec<_> = state.log.iter().filter(|line| run.is_none_or(|run| line.run == run)).collect();
    let log = lines[lines.len().saturating_sub(LISTED_LOG_LINES)..].iter();
    let log: Vec<_> = log.map(|line| format!("{} {}", line.at, shorten(&line.text, 100))).collect();
    let is_earlier = run.is_none() && context.engine.last_run_has_no_stop();
    let (title, recording) = match (context.engine.recording(run, Recording::clone), lines.last()) {
        (kept, Some(line)) if is_earlier || kept.is_err() => (line.title.clone(), Recording::default()),
        (kept, _) => kept.map(|recording| (recording.title.clone(), recording))?,
    };
    let first = recording.stops.partition_point(|stop| Some(stop.id.0) < from);
    let outline = recording.outline(first..recording.stops.len());
    let listed = page_beside(&json!(log), outline.iter().map(|stretch| describe(&recording, stretch)));
    let start = |stretch: &OutlineRow| match stretch {
        OutlineRow::Stop(index) => *index,
        OutlineRow::Loop { passes, .. } => passes[0],
    };
    Ok(present(json!({
        "run": title,
        "note": (is_earlier && !recording.stops.is_empty()).then_some(EARLIER_RUN),
        "total_stops": recording.stops.len(),
        "forgotten": Some(recording.forgotten).filter(|count| *count > 0),
        "cut": outline.get(listed.len()).map(|next| format!("Call history with from={} for the rest.", recording.stops[start(next)].id)),
        "stops": listed,
        "message": (lines.len() > log.len()).then_some("These are the last log lines. Call history with log_from=1 for all."),
        "log": Some(log).filter(|log| !log.is_empty()),
    })))
}

fn describe(recording: &Recording, stretch: &OutlineRow) -> Value {
    match stretch {
        OutlineRow::Stop(index) => {
            let stop = &recording.stops[*index];
            let changed = stop
                .changed
                .iter()
                .take(LISTED_CHANGES)
                .map(|change| (change.name.clone(), json!(shorten(&change.value, 40))));
            present(
                json!({"stop_id": stop.id, "at": stop.top().position(), "changed": Some(changed.collect::<serde_json::Map<_, _>>()).filter(|changed| !changed.is_empty())}),
            )
        }
        OutlineRow::Loop { first_number, passes, first_pass } => json!({
            "passes": passes.len(),
            "from_pass": first_number,
            "last_pass_from": passes.last().map(|index| recording.stops[*index].id),
            "first_pass": first_pass.iter().map(|stretch| describe(recording, stretch)).collect::<Vec<_>>(),
        }),
    }
}
