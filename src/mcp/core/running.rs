//! Starting, awaiting, moving and releasing runs.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::{breakpoints, merged, present};
use crate::config::Level;
use crate::engine::{Error, Kind, Launch, Result, RunId, Step, StopId};
use crate::mcp::tool::Nothing;
use crate::mcp::{Context, MAX_WAIT};

const USUAL_WAIT_SECONDS: f64 = 20.0;

pub fn deadline(wait_s: Option<f64>) -> Instant {
    Instant::now() + Duration::from_secs_f64(wait_s.unwrap_or(USUAL_WAIT_SECONDS).clamp(0.0, MAX_WAIT.as_secs_f64()))
}

impl Context {
    pub(super) async fn settled(&self, deadline: Instant) -> Result<Value> {
        self.engine.await_settled(deadline).await;
        Ok(self.state().await)
    }
}

pub async fn status(context: Arc<Context>, _: Nothing) -> Result<Value> {
    let hints =
        if context.engine.read(|state| state.runs.is_empty()) { context.engine.hints().await } else { Vec::new() };
    let state = context.engine.snapshot();
    let system = &state.system;
    let cursor = state.sources.cursor().filter(|_| context.engine.has_screen()).map(|(source, line)| {
        let text = context.engine.cached_source(source).map(|text| text.line(*line).trim().to_owned());
        present(json!({"object": source.name(), "include": source.include(), "uri": source.at(*line), "line": line, "text": text}))
    });
    let more = json!({
        "system": {
            "name": system.name, "url": system.url, "client": system.client, "user": system.user,
            "sandbox": system.is_sandbox, "production": system.is_production, "insecure": system.is_insecure,
        },
        "listening_for": state.listener.is_on().then(|| state.listener.identity().subject()),
        "allow": context.engine.level(),
        "paused": state.access.is_ai_paused().then_some(true),
        "held_s": state.run().map(|run| run.since.elapsed().as_secs()),
        "cursor": cursor,
        "hints": hints.into_iter().map(|hint| hint.text).collect::<Vec<_>>(),
        "breakpoints": breakpoints::list(&state.breakpoints),
    });
    Ok(merged(context.describe(&state, true).await, present(more)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// A class that implements IF_OO_ADT_CLASSRUN
    class: Option<String>,
    program: Option<String>,
    /// The object whose ABAP Unit tests to run
    tests: Option<String>,
    /// With tests: run only this method, and set a breakpoint at its start
    test: Option<String>,
    /// A path to GET on the system, such as an OData call
    http: Option<String>,
    /// Default 20, at most 50
    wait_s: Option<f64>,
}

pub async fn run(context: Arc<Context>, Run { class, program, tests, test, http, wait_s }: Run) -> Result<Value> {
    let (engine, deadline) = (&context.engine, deadline(wait_s));
    engine.require(Level::Drive, "start runs")?;
    let launch = match (class, program, tests, http) {
        (.., None, _) if test.is_some() => {
            return Err(Error::invalid("`test` goes with `tests`, the name of the object."));
        }
        (Some(name), None, None, None) | (None, Some(name), None, None) => {
            Launch::object(&engine.resolve(&name, None).await?)?
        }
        (None, None, Some(name), None) => Launch::tests(&engine.resolve(&name, None).await?),
        (None, None, None, Some(path)) => Launch::http(&path)?,
        (None, None, None, None) => {
            let last = engine.read(|state| state.launch.last().cloned());
            last.ok_or_else(|| Error::invalid("Nothing has been run yet. Give one of class, program, tests or http."))?
        }
        _ => return Err(Error::invalid("Give only one of class, program, tests or http.")),
    };
    let running = async {
        match (&launch, test) {
            (Launch::Tests { object, .. }, Some(test)) => engine.debug_test(object, None, &test).await,
            _ => engine.launch(launch).await,
        }
    };
    engine.await_launch(running, deadline).await?;
    context.settled(deadline).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// Default 20, at most 50
    wait_s: Option<f64>,
    /// Wait for a stop later than this stop_id
    after_stop: Option<u64>,
    /// Switch to this one of other_runs
    run: Option<u32>,
    /// Catch this user's runs from now on
    user: Option<String>,
    /// Catch this terminal's runs from now on
    terminal_id: Option<String>,
}

pub async fn wait(context: Arc<Context>, Wait { wait_s, after_stop, run, user, terminal_id }: Wait) -> Result<Value> {
    let (engine, deadline) = (&context.engine, deadline(wait_s));
    run.map_or(Ok(()), |run| engine.show_run(RunId(run)))?;
    if user.is_some() || terminal_id.is_some() {
        engine.debug_as(user.as_deref(), terminal_id.as_deref()).await?;
    }
    let told = context.memory.lock().core.event;
    let state = engine.await_news(told, after_stop.map(StopId), deadline).await?;
    Ok(context.describe(&state, false).await)
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Into,
    Over,
    Out,
    Continue,
    RunTo,
    JumpTo,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    action: Action,
    /// From the last result. With an old one nothing moves
    stop_id: u64,
    /// For run_to and jump_to
    line: Option<u32>,
    /// For run_to, if the line is not in the present source
    object: Option<String>,
    include: Option<String>,
    wait_s: Option<f64>,
}

pub async fn step(
    context: Arc<Context>,
    Move { action, stop_id, line, object, include, wait_s }: Move,
) -> Result<Value> {
    let (engine, deadline, stop) = (&context.engine, deadline(wait_s), StopId(stop_id));
    let destination = async {
        let line = line
            .filter(|line| *line > 0)
            .ok_or_else(|| Error::invalid("run_to and jump_to need a `line`, counted from 1."))?;
        let here = engine.read(|state| state.run_at(stop).map(|run| run.stop.top().source.clone()))?;
        let object = object
            .or(here.map(String::from))
            .ok_or_else(|| Error::new(Kind::NotFound, "This frame has no source. Give `object`."))?;
        Ok::<_, Error>((engine.resolve(&object, include.as_deref()).await?, line))
    };
    let step = match action {
        Action::Into => Step::Into,
        Action::Over => Step::Over,
        Action::Out => Step::Out,
        Action::Continue => Step::Continue,
        Action::RunTo => destination.await.map(|(source, line)| Step::RunTo(source, line))?,
        Action::JumpTo => destination.await.map(|(source, line)| Step::JumpTo(source, line))?,
    };
    let moving = engine.begin_step(step, stop).await?;
    timeout_at(deadline, moving).await.unwrap_or(Ok(()))?;
    context.settled(deadline).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    /// Abort the run instead. Needs allow=change, or the person's yes
    #[serde(default)]
    terminate: bool,
    /// Keep this run, and release all others
    #[serde(default)]
    others: bool,
}

pub async fn release(context: Arc<Context>, Release { terminate, others }: Release) -> Result<Value> {
    let engine = &context.engine;
    let held = || engine.read(|state| state.require_stop().and_then(|stop| state.run_at(stop.id).cloned()));
    match (terminate, others) {
        (true, true) => return Err(Error::invalid("Give `terminate` or `others`, not both.")),
        (true, _) if held().is_ok_and(|run| !context.memory.lock().core.knows(run.stop.id)) => {
            return Err(Error::new(
                Kind::StaleStop,
                "The run has moved since your last result, so nothing was terminated.",
            ));
        }
        (true, _) => engine.terminate(held()?.stop.id).await?,
        (_, true) => engine.keep_only(held()?.id).await?,
        _ => timeout_at(deadline(None), engine.release()).await.unwrap_or(Ok(()))?,
    }
    context.settled(deadline(Some(4.0))).await
}
