//! The `debugger*` tools.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::{no_result, shapes, success};
use crate::adt::breakpoints::{Options, Scope};
use crate::adt::listener::{self, Mode};
use crate::adt::{Identity, debuggee, variables};
use crate::engine::{
    At, BreakpointSpec, Error, Kind, Place, Replacement, Result, Run, RunId, Settings, Snapshot, Step, StopId, Target,
    typed,
};
use crate::mcp::Context;

/// What these tools keep between calls, as SAP would in the client's session.
#[derive(Default)]
pub struct Position {
    frame: Option<At>,
    /// The runs that `debuggerListen` has returned.
    announced: Vec<RunId>,
    /// Where the client believes the run to be. These tools name no stop, and a person may have stepped.
    seen: Option<StopId>,
}

impl Context {
    fn chosen_frame(&self) -> Result<At> {
        let stop = self.engine.read(|state| state.require_stop().map(|stop| stop.id))?;
        Ok(self.memory.lock().adt_api.frame.filter(|at| at.stop == stop).unwrap_or(At { stop, frame: 0 }))
    }

    /// In a shared session, the sessions and the other runs are not this client's to end.
    pub(super) async fn release_own_run(&self) -> Result<()> {
        let shown = self.engine.read(|state| state.run().map(|run| run.id));
        let is_own = shown.is_some_and(|run| self.memory.lock().adt_api.announced.contains(&run));
        if is_own { self.engine.release().await } else { Ok(()) }
    }

    fn note_position(&self) {
        self.memory.lock().adt_api.seen = self.engine.read(|state| state.stop().map(|stop| stop.id));
    }

    /// Like `chosen_frame`, but fails once if the run is not where the client left it.
    fn known_frame(&self) -> Result<At> {
        let at = self.chosen_frame()?;
        if self.memory.lock().adt_api.seen.replace(at.stop).is_none_or(|seen| seen == at.stop) {
            return Ok(at);
        }
        let position = self.engine.stop(at.stop)?.top().position();
        let message = format!(
            "The run has moved to {position} since your last look, so nothing was done. Call again if you still mean it."
        );
        Err(Error::new(Kind::StaleStop, message))
    }
}

fn yes() -> bool {
    true
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ids {
    debugging_mode: Mode,
    terminal_id: String,
    ide_id: String,
}

impl Ids {
    fn with(self, user: &str) -> Result<Identity> {
        let id = |what, text: &str| if text.trim().is_empty() { Ok(String::new()) } else { typed(what, text, 255) };
        Ok(Identity {
            mode: self.debugging_mode,
            user: typed("user", user, 40)?.to_uppercase(),
            terminal_id: id("terminalId", &self.terminal_id)?,
            ide_id: id("ideId", &self.ide_id)?,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listeners {
    #[serde(flatten)]
    ids: Ids,
    user: String,
    #[serde(default = "yes")]
    check_conflict: bool,
}

/// A conflict is an answer to these tools' question, and no failure.
fn or_conflict(outcome: Result<Value>) -> Result<Value> {
    match outcome {
        Err(error) if error.kind == Kind::Conflict => success(shapes::listener_error(&error.answer.root())),
        other => other,
    }
}

pub async fn listeners(context: Arc<Context>, Listeners { ids, user, check_conflict }: Listeners) -> Result<Value> {
    let engine = &context.engine;
    let identity = ids.with(&user)?;
    let checked = if check_conflict {
        engine.browse(listener::check_conflict(&identity)).await
    } else {
        engine.browse(listener::is_registered(&identity)).await.map(drop)
    };
    or_conflict(checked.and_then(|()| no_result()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listen {
    #[serde(flatten)]
    listeners: Listeners,
    /// Accepted for compatibility: a listener that has been displaced always says so
    #[serde(default = "yes", rename = "isNotifiedOnConflict")]
    _is_notified_on_conflict: bool,
}

pub async fn listen(
    context: Arc<Context>,
    Listen { listeners: Listeners { ids, user, check_conflict }, .. }: Listen,
) -> Result<Value> {
    let engine = &context.engine;
    engine.adopt(ids.with(&user)?).await?;
    let listening = match engine.listen(false).await {
        Err(error) if error.kind == Kind::Conflict && !check_conflict => engine.listen(true).await,
        other => other,
    };
    let unannounced = |state: &Snapshot| -> Option<Run> {
        state.runs.iter().find(|run| !context.memory.lock().adt_api.announced.contains(&run.id)).cloned()
    };
    if listening.is_ok() {
        engine
            .wait_until(context.last_moment().duration_since(Instant::now()), |state| {
                unannounced(state).is_some() || !state.listener.is_on()
            })
            .await;
    }
    let state = engine.snapshot();
    or_conflict(listening.and_then(|()| match (unannounced(&state), state.listener.failure()) {
        (Some(run), _) => {
            context.note_position();
            let announced = &mut context.memory.lock().adt_api.announced;
            announced.retain(|id| state.runs.iter().any(|held| held.id == *id));
            announced.push(run.id);
            success(shapes::debuggee(&run.answers.hit.root(), &run.answers.debuggee_id))
        }
        (None, Some(failure)) => Err(failure.clone()),
        (None, None) => no_result(),
    }))
}

#[derive(Deserialize, JsonSchema)]
pub struct DeleteListener {
    #[serde(flatten)]
    ids: Ids,
    user: String,
}

pub async fn delete_listener(context: Arc<Context>, DeleteListener { ids, user }: DeleteListener) -> Result<Value> {
    context.engine.adopt(ids.with(&user)?).await?;
    context.engine.delete_listener().await.and_then(|()| no_result())
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetBreakpoints {
    #[serde(flatten)]
    ids: Ids,
    client_id: String,
    /// Each is a source URI with #start=LINE, or a breakpoint that this tool has returned
    breakpoints: Vec<Item>,
    user: String,
    scope: Option<Scope>,
    #[serde(default)]
    system_debugging: bool,
    #[serde(default)]
    deactivated: bool,
    /// Replace only the breakpoints of this object
    #[serde(rename = "syncScupeUrl")]
    only_within: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a source URI with #start=LINE, or an object with uri.uri and uri.range.start.line"
)]
enum Item {
    Uri(String),
    Known {
        #[serde(rename = "clientId")]
        client_id: Option<String>,
        #[schemars(with = "serde_json::Map<String, Value>")]
        uri: Value,
        condition: Option<String>,
    },
}

pub async fn set_breakpoints(context: Arc<Context>, arguments: SetBreakpoints) -> Result<Value> {
    let SetBreakpoints { ids, client_id, breakpoints, user, scope, system_debugging, deactivated, only_within } =
        arguments;
    let wish = |item: Item| {
        let (uri, own_id, condition) = match item {
            Item::Uri(uri) => (uri, None, None),
            Item::Known { client_id, uri, condition } => (
                format!("{}#start={}", uri["uri"].as_str().unwrap_or_default(), uri["range"]["start"]["line"]),
                client_id,
                condition,
            ),
        };
        let target =
            Place::parse(&uri).and_then(|place| Some(Target::Line { line: place.line()?, source: place.source }));
        let malformed = || {
            Error::invalid(format!(
                "`{uri}` is no line of a source. Write it like /sap/bc/adt/oo/classes/zcl_a/source/main#start=29."
            ))
        };
        Ok((
            BreakpointSpec { condition, ..target.ok_or_else(malformed)?.into() },
            typed("clientId", &own_id.unwrap_or(client_id.clone()), 255)?,
        ))
    };
    let specs = breakpoints.into_iter().map(wish).collect::<Result<Vec<_>>>()?;
    let client_ids: Vec<String> = specs.iter().map(|(_, id)| id.clone()).collect();
    let only_within = only_within.filter(|uri| !uri.trim().is_empty());
    let options = Options {
        scope: scope.unwrap_or_default(),
        identity: ids.with(&user)?,
        system_debugging,
        deactivated,
        only_within,
    };
    let rows = context
        .engine
        .replace_breakpoints(Replacement { options, specs, spared: context.breakpoints_of_others.clone() })
        .await?;
    success(rows.iter().zip(&client_ids).map(|(row, id)| shapes::breakpoint(row, id)).collect::<Vec<_>>())
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteBreakpoint {
    breakpoint: WithId,
    #[serde(flatten)]
    ids: Ids,
    request_user: String,
    scope: Option<Scope>,
}

#[derive(Deserialize, JsonSchema)]
struct WithId {
    id: String,
}

pub async fn delete_breakpoint(
    context: Arc<Context>,
    DeleteBreakpoint { breakpoint, ids, request_user, scope }: DeleteBreakpoint,
) -> Result<Value> {
    let options =
        Options { scope: scope.unwrap_or_default(), identity: ids.with(&request_user)?, ..Options::default() };
    context.engine.delete_breakpoint(options, &breakpoint.id).await.and_then(|()| no_result())
}

// The engine has attached already, since SAP does not wait for a model.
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
    let Switches {
        system_debugging,
        create_exception_object,
        background_rfc,
        shared_object_debugging,
        show_data_aging,
        update_debugging,
    } = settings;
    let show_data_aging = show_data_aging.unwrap_or(true);
    let wanted = Settings {
        system_debugging,
        create_exception_object,
        background_rfc,
        shared_object_debugging,
        show_data_aging,
        update_debugging,
    };
    // The attributes of SAP's element are this tool's keys.
    let in_force = json!(context.engine.configure(wanted).await?);
    success(
        in_force
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.trim_start_matches('@'), value.clone()))
            .collect::<Value>(),
    )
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
        let Some(place) = entry.place().filter(|place| place.line().is_none() && !entry.is_system) else { continue };
        if let Some(line) = engine.line_of(&place).await {
            frame["line"] = line.into();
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
    let destination = || {
        let uri = url.as_deref().and_then(Place::parse).and_then(|place| Some((place.line()?, place.source)));
        uri.ok_or_else(|| Error::invalid("This step needs a `url`: a source URI with #start=LINE."))
    };
    let step = match steptype {
        StepType::StepInto => Some(Step::Into),
        StepType::StepOver => Some(Step::Over),
        StepType::StepReturn => Some(Step::Out),
        StepType::StepContinue => Some(Step::Continue),
        StepType::StepRunToLine => Some(destination().map(|(line, source)| Step::RunTo(source, line))?),
        StepType::StepJumpToLine => Some(destination().map(|(line, source)| Step::JumpTo(source, line))?),
        StepType::TerminateDebuggee => None,
    };
    let moved = match step {
        Some(step) => timeout_at(context.last_moment(), engine.step(step, stop)).await,
        None => timeout_at(context.last_moment(), engine.terminate(stop)).await,
    };
    moved.unwrap_or_else(|_| {
        Err(Error::new(Kind::Busy, "The run has not stopped within 50 s. The step goes on; do not send it again."))
    })?;
    let state = engine.snapshot();
    let held = state.runs.iter().find(|held| held.id == run);
    // After the end of this run, another may take its place unseen.
    context.memory.lock().adt_api.seen = Some(held.map_or(stop, |held| held.stop.id));
    match (held, state.runs.ending()) {
        (Some(run), _) => success(shapes::arrival(&run.answers.last_move.root())),
        (None, Some(crate::engine::Ending::Lost(reason))) => Err(Error::new(Kind::Lost, reason)),
        (None, _) => success(
            json!({"debuggeeEnded": true, "isSteppingPossible": false, "isTerminationPossible": false, "actions": []}),
        ),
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
