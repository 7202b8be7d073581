//! The `debugger*` tools that work on a caught run.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout_at;

use super::listening::yes;
use super::{launching, no_result, shapes, success};
use crate::adt::listener::Mode;
use crate::adt::{debuggee, variables};
use crate::engine::{At, Ending, Error, Kind, Place, Result, RunId, Settings, SourceUri, Step, StopId, typed};
use crate::mcp::Context;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attach {
    #[serde(rename = "debuggingMode")]
    _mode: Mode,
    debuggee_id: String,
    #[serde(rename = "user")]
    _user: String,
    #[serde(default, rename = "dynproDebugging")]
    _dynpro_debugging: bool,
}

pub async fn attach(context: Arc<Context>, Attach { debuggee_id, .. }: Attach) -> Result<Value> {
    let state = context.engine.snapshot();
    let run = state.runs.iter().find(|run| run.answers.debuggee_id == debuggee_id.trim());
    let run = run.ok_or_else(|| {
        Error::new(Kind::NotFound, "No such run is held. Use the DEBUGGEE_ID that debuggerListen returned.")
    })?;

    if state.run().is_some_and(|shown| shown.id != run.id) {
        context.engine.show_run(run.id)?;
    }
    context.note_position();
    success(shapes::arrival(&run.answers.attach.root()))
}

#[derive(Deserialize, JsonSchema)]
pub struct SaveSettings {
    settings: Switches,
}

#[derive(Deserialize, JsonSchema, Default)]
#[serde(rename_all = "camelCase", default)]
struct Switches {
    system_debugging: bool,
    create_exception_object: bool,
    #[serde(rename = "backgroundRFC")]
    background_rfc: bool,
    shared_object_debugging: bool,
    /// Default true
    show_data_aging: Option<bool>,
    update_debugging: bool,
}

pub async fn save_settings(context: Arc<Context>, SaveSettings { settings }: SaveSettings) -> Result<Value> {
    let wanted = Settings {
        system_debugging: settings.system_debugging,
        create_exception_object: settings.create_exception_object,
        background_rfc: settings.background_rfc,
        shared_object_debugging: settings.shared_object_debugging,
        show_data_aging: settings.show_data_aging.unwrap_or(true),
        update_debugging: settings.update_debugging,
    };
    let in_force = json!(context.engine.configure(wanted).await?);

    // The attributes of SAP's element are this tool's keys.
    let mut result = json!({});
    for (name, value) in in_force.as_object().into_iter().flatten() {
        result[name.trim_start_matches('@')] = value.clone();
    }
    success(result)
}

#[derive(Deserialize, JsonSchema)]
pub struct StackTrace {
    #[serde(default = "yes", rename = "semanticURIs")]
    semantic_uris: bool,
}

pub async fn stack(context: Arc<Context>, StackTrace { semantic_uris }: StackTrace) -> Result<Value> {
    let engine = &context.engine;
    context.note_position();
    let (entries, answer) = engine.ask(context.chosen_frame()?, debuggee::stack_with(semantic_uris).verbatim()).await?;
    let mut stack = shapes::stack(&answer.root());

    // In some frames SAP counts lines inside the method, which a caller would take for lines of the source.
    for (entry, frame) in entries.iter().zip(stack["stack"].as_array_mut().into_iter().flatten()) {
        let Some(place) = entry.place().filter(|place| place.line().is_some() || !entry.is_system) else { continue };
        let Some(line) = engine.repository().line_of(&place).await else { continue };
        frame["line"] = line.into();
        if place.line().is_none() {
            frame["uri"] = shapes::uri(&place.source.at(line));
        }
    }
    success(stack)
}

#[derive(Deserialize, JsonSchema)]
pub struct Variables {
    /// Variable ids, such as LV_TOTAL
    parents: Vec<String>,
}

fn ids(given: &[String]) -> Result<Vec<String>> {
    given.iter().map(|id| typed("variable id", id, 1_000)).collect()
}

pub async fn variables(context: Arc<Context>, Variables { parents }: Variables) -> Result<Value> {
    let (_, answer) = context.engine.ask(context.chosen_frame()?, variables::by_id(&ids(&parents)?).verbatim()).await?;
    success(shapes::variables(&answer.root()))
}

#[derive(Deserialize, JsonSchema)]
pub struct Children {
    /// Ids such as @LOCALS or LS_ITEM; default @ROOT
    parent: Option<Vec<String>>,
}

pub async fn children(context: Arc<Context>, Children { parent }: Children) -> Result<Value> {
    let parents = ids(&parent.unwrap_or(vec!["@DATAAGING".into(), "@ROOT".into()]))?;
    let (_, answer) = context.engine.ask(context.chosen_frame()?, variables::children(&parents).verbatim()).await?;
    success(shapes::children(&answer.root()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum StepType {
    StepInto,
    StepOver,
    StepReturn,
    StepContinue,
    StepRunToLine,
    StepJumpToLine,
    TerminateDebuggee,
}

#[derive(Deserialize, JsonSchema)]
pub struct Move {
    steptype: StepType,
    /// For the two steps to a line: a source URI with #start=LINE
    url: Option<String>,
}

pub async fn step(context: Arc<Context>, Move { steptype, url }: Move) -> Result<Value> {
    let engine = &context.engine;
    let stop = context.known_frame()?.stop;
    let run = engine.read(|state| state.run_at(stop).map(|run| run.id))?;
    let step = match steptype {
        StepType::StepInto => Some(Step::Into),
        StepType::StepOver => Some(Step::Over),
        StepType::StepReturn => Some(Step::Out),
        StepType::StepContinue => Some(Step::Continue),
        StepType::StepRunToLine => Some(destination(url).map(|(source, line)| Step::RunTo(source, line))?),
        StepType::StepJumpToLine => Some(destination(url).map(|(source, line)| Step::JumpTo(source, line))?),
        StepType::TerminateDebuggee => None,
    };

    let moved = match step {
        Some(step) => timeout_at(context.last_moment(), engine.step(step, stop)).await,
        None => timeout_at(context.last_moment(), engine.terminate(stop)).await,
    };
    moved.unwrap_or_else(|_| {
        Err(Error::new(Kind::Busy, "The run has not stopped within 50 s. The step goes on; do not send it again."))
    })?;
    outcome_of_move(&context, run, stop).await
}

fn destination(url: Option<String>) -> Result<(SourceUri, u32)> {
    if let Some(place) = url.as_deref().and_then(Place::parse)
        && let Some(line) = place.line()
    {
        return Ok((place.source, line));
    }
    Err(Error::invalid("This step needs a `url`: a source URI with #start=LINE."))
}

/// `stop` is the one that the run has left.
async fn outcome_of_move(context: &Context, run: RunId, stop: StopId) -> Result<Value> {
    let state = context.engine.snapshot();
    let held = state.runs.iter().find(|held| held.id == run);
    // After the end of this run, another may take its place unseen.
    context.memory.lock().adt_api.seen = Some(held.map_or(stop, |held| held.stop.id));

    match (held, state.runs.ending()) {
        (Some(run), _) => success(shapes::arrival(&run.answers.last_move.root())),
        (None, Some(Ending::Lost(reason))) => Err(Error::new(Kind::Lost, reason)),
        (None, _) => {
            let mut ended = json!({"debuggeeEnded": true, "isSteppingPossible": false, "isTerminationPossible": false, "actions": []});
            launching::add_results(context, &mut ended).await;
            success(ended)
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GoToStack {
    /// A frame's stackUri or stackPosition
    url_or_position: String,
}

pub async fn go_to_stack(context: Arc<Context>, GoToStack { url_or_position }: GoToStack) -> Result<Value> {
    let engine = &context.engine;
    let at = context.chosen_frame()?;

    let position = url_or_position.trim().rsplit('/').next().and_then(|number| number.parse().ok());
    let entries = engine.ask(at, debuggee::stack()).await?;
    let frame = entries.iter().position(|entry| entry.stack_uri == url_or_position.trim());
    let frame = frame.or_else(|| entries.iter().position(|entry| Some(entry.position) == position));
    let frame = frame.ok_or_else(|| {
        Error::invalid(format!(
            "Invalid stack URL: {url_or_position}. Use a stackUri or stackPosition from debuggerStackTrace."
        ))
    })?;

    engine.evaluate(At { frame, ..at }, &[]).await?;
    context.memory.lock().adt_api.frame = Some(At { frame, ..at });
    no_result()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetValue {
    variable_name: String,
    value: String,
}

pub async fn set_value(context: Arc<Context>, SetValue { variable_name, value }: SetValue) -> Result<Value> {
    let written = context.engine.write(context.known_frame()?, &variable_name, &value).await?;
    let mut result = success(written.change.value)?;
    if let Some(warning) = written.warning {
        result["warning"] = warning.into();
    }
    Ok(result)
}
