//! The `debugger*` tools that catch a run: the listener and the breakpoints.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

use super::position::Listening;
use super::{no_result, shapes, success};
use crate::adt::Identity;
use crate::adt::breakpoints::{Options, Scope};
use crate::adt::listener::{self, Mode};
use crate::engine::{BreakpointSpec, Error, Kind, Place, Replacement, Result, Run, Snapshot, Target, typed};
use crate::mcp::Context;

pub(super) fn yes() -> bool {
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
    let _under_way = Listening::begin(&context);
    engine.adopt(ids.with(&user)?).await?;

    let listening = match engine.listen(false).await {
        Err(error) if error.kind == Kind::Conflict && !check_conflict => engine.listen(true).await,
        other => other,
    };
    if let Err(error) = listening {
        return or_conflict(Err(error));
    }

    let patience = context.last_moment().duration_since(Instant::now());
    engine.wait_until(patience, |state| unannounced_run(&context, state).is_some() || !state.listener.is_on()).await;

    let state = engine.snapshot();
    match (unannounced_run(&context, &state), state.listener.failure()) {
        (Some(run), _) => announce(&context, &state, run),
        (None, Some(failure)) => or_conflict(Err(failure.clone())),
        (None, None) => no_result(),
    }
}

/// A held run that `debuggerListen` has not returned to this client yet.
fn unannounced_run<'a>(context: &Context, state: &'a Snapshot) -> Option<&'a Run> {
    state.runs.iter().find(|run| !context.memory.lock().adt_api.announced.contains(&run.id))
}

fn announce(context: &Context, state: &Snapshot, run: &Run) -> Result<Value> {
    context.note_position();

    let announced = &mut context.memory.lock().adt_api.announced;
    announced.retain(|id| state.runs.iter().any(|held| held.id == *id));
    announced.push(run.id);
    success(shapes::debuggee(&run.answers.hit.root(), &run.answers.debuggee_id))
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

impl Item {
    /// With the client id under which it is sent. One that has none of its own takes that of the call.
    fn spec(self, id_of_call: &str) -> Result<(BreakpointSpec, String)> {
        let (uri, client_id, condition) = match self {
            Self::Uri(uri) => (uri, None, None),
            Self::Known { client_id, uri, condition } => {
                let (source, line) = (uri["uri"].as_str().unwrap_or_default(), &uri["range"]["start"]["line"]);
                (format!("{source}#start={line}"), client_id, condition)
            }
        };

        let line =
            Place::parse(&uri).and_then(|place| Some(Target::Line { line: place.line()?, source: place.source }));
        let Some(target) = line else {
            let example = "/sap/bc/adt/oo/classes/zcl_a/source/main#start=29";
            return Err(Error::invalid(format!("`{uri}` is no line of a source. Write it like {example}.")));
        };
        let client_id = typed("clientId", client_id.as_deref().unwrap_or(id_of_call), 255)?;
        Ok((BreakpointSpec { condition, ..target.into() }, client_id))
    }
}

pub async fn set_breakpoints(context: Arc<Context>, arguments: SetBreakpoints) -> Result<Value> {
    let SetBreakpoints { ids, client_id, breakpoints, user, scope, system_debugging, deactivated, only_within } =
        arguments;
    let specs = breakpoints.into_iter().map(|item| item.spec(&client_id)).collect::<Result<Vec<_>>>()?;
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
