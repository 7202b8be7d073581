//! Starting, awaiting, moving and releasing runs.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::{breakpoints, fit, merged, present};
use crate::config::Level;
use crate::engine::{Error, Kind, Launch, Occasion, Result, Risk, RunId, Step, StopId};

use crate::mcp::{Context, MAX_WAIT};

const USUAL_WAIT_SECONDS: f64 = 20.0;

/// A run that has been let go gets this long to end, so that its output is in the result.
const ENDING_PATIENCE: Duration = Duration::from_secs(4);
/// The system gets this long to answer what comes before a wait, even if the wait itself is shorter.
const MIN_PATIENCE: Duration = Duration::from_secs(5);
const MAX_HINT_BYTES: usize = 6_000;
const HINT_PATIENCE: Duration = Duration::from_secs(10);

impl Context {
    /// `wait_s` counts from the call.
    fn deadline(&self, wait_s: Option<f64>) -> Instant {
        self.started + Duration::from_secs_f64(wait_s.unwrap_or(USUAL_WAIT_SECONDS).clamp(0.0, MAX_WAIT.as_secs_f64()))
    }

    pub(super) fn shortly(&self) -> Instant {
        self.last_moment().min(Instant::now() + ENDING_PATIENCE)
    }

    /// Fails if the system has not answered by the deadline.
    async fn in_time<T>(&self, deadline: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
        let deadline = deadline.max(self.started + MIN_PATIENCE);
        timeout_at(deadline, work).await.unwrap_or_else(|_| {
            let seconds = deadline.duration_since(self.started).as_secs();
            let message = format!("The system has not answered within {seconds} s. Call again, with a longer wait_s.");
            Err(Error::new(Kind::Unreachable, message))
        })
    }

    /// In a shared session, a client releases only the run that its last result was about.
    fn require_seen_run(&self) -> Result<()> {
        let shown = self.engine.read(|state| state.run().map(|run| run.id));
        if self.is_shared && shown.is_some() && shown != self.memory.lock().core.run {
            let message = "This is not the run of your last result, and may be someone else's, so nothing was done.";
            return Err(Error::new(Kind::StaleStop, message));
        }
        Ok(())
    }

    pub(super) async fn settled(&self, deadline: Instant) -> Result<Value> {
        self.engine.await_settled(deadline).await;
        Ok(self.state().await)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Go on in a long list of breakpoints
    from: Option<usize>,
    /// List the last run's tests in full, from this one on
    tests_from: Option<usize>,
}

pub async fn status(context: Arc<Context>, Status { from, tests_from }: Status) -> Result<Value> {
    let mut hints = Vec::new();
    if tests_from.is_none() && context.engine.read(|state| state.runs.is_empty()) {
        hints = match timeout_at(context.started + HINT_PATIENCE, context.engine.hints()).await {
            Ok(found) => found.into_iter().map(|hint| hint.text).collect(),
            Err(_) => vec![format!("The system has not answered within {} s.", HINT_PATIENCE.as_secs())],
        };
    }
    let hints = fit::within(MAX_HINT_BYTES, 1, hints.into_iter().map(Value::from));
    let state = context.engine.snapshot();
    let system = &state.system;
    let cursor = state.sources.cursor().map(|(source, line)| {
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
        "cursor": if context.engine.has_screen() { cursor } else { None },
        "hints": hints,
    });
    let mut result = merged(context.describe(&state, true).await, present(more));
    if let (Some(from), Some(tests)) = (tests_from, state.launch.tests()) {
        result["cut"] = Value::Null;
        result = merged(context.tests(tests, Some(from)).await, present(result));
    }
    let page = breakpoints::page(&state, from.unwrap_or(0), &result);
    Ok(merged(result, page))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// A class that implements IF_OO_ADT_CLASSRUN
    class: Option<String>,
    program: Option<String>,
    /// An object or a package
    tests: Option<String>,
    /// With tests: run only this method, and stop at its start
    test: Option<String>,
    /// With tests: also run those up to this risk level. Needs allow=change, or the person's yes
    risk: Option<Risk>,
    /// A path to GET on the system, such as an OData call
    http: Option<String>,
    /// Release the held run first
    #[serde(default)]
    restart: bool,
    /// Mute the breakpoints for this run
    #[serde(default)]
    no_stops: bool,
    /// Default 20, at most 50
    wait_s: Option<f64>,
}

pub async fn run(context: Arc<Context>, arguments: Run) -> Result<Value> {
    let Run { class, program, tests, test, risk, http, restart, no_stops, wait_s } = arguments;
    let engine = &context.engine;
    let deadline = context.deadline(wait_s);
    engine.require(Level::Drive, "start runs")?;
    let launch = match (class, program, tests, http) {
        (.., None, _) if test.is_some() => {
            return Err(Error::invalid("`test` goes with `tests`, the name of the object."));
        }
        (Some(name), None, None, None) | (None, Some(name), None, None) => {
            Launch::object(&context.in_time(deadline, engine.resolve(&name, None)).await?)?
        }
        (None, None, Some(name), None) => context.in_time(deadline, engine.tests_named(&name)).await?,
        (None, None, None, Some(path)) => Launch::http(&path)?,
        (None, None, None, None) => {
            let last = engine.read(|state| state.launch.last().cloned());
            last.ok_or_else(|| Error::invalid("Nothing has been run yet. Give one of class, program, tests or http."))?
        }
        _ => return Err(Error::invalid("Give only one of class, program, tests or http.")),
    };
    let launch = match (&launch, test) {
        (Launch::Tests { object, .. }, Some(test)) => engine.find_test(object, None, &test).await?,
        (_, Some(_)) => return Err(Error::invalid("With `test`, `tests` names the test's object, and no package.")),
        (_, None) => launch,
    };
    let launch = match risk {
        Some(risk) if risk > Risk::Harmless && !launch.is_tests() => {
            return Err(Error::invalid("`risk` goes with `tests`."));
        }
        Some(risk) => launch.up_to(risk),
        None => launch,
    };
    let engine = &engine.permit_launch(&launch, Occasion::Asked).await?;
    if restart {
        context.require_seen_run()?;
        engine.make_way_for_restart().await?;
    }
    let running =
        async { if no_stops { engine.launch_without_stops(launch).await } else { engine.launch(launch).await } };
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
    /// After a conflict: displace the other debugger. Needs allow=change, or the person's yes
    #[serde(default)]
    take_over: bool,
    /// Disarm all breakpoints, and return at once
    #[serde(default)]
    stop_listening: bool,
}

pub async fn wait(context: Arc<Context>, arguments: Wait) -> Result<Value> {
    let Wait { wait_s, after_stop, run, user, terminal_id, take_over, stop_listening } = arguments;
    let engine = &context.engine;
    let deadline = context.deadline(wait_s);
    if take_over && stop_listening {
        return Err(Error::invalid("Give `take_over` or `stop_listening`, not both."));
    }
    if let Some(run) = run {
        engine.show_run(RunId(run))?;
    }
    if user.is_some() || terminal_id.is_some() {
        match engine.debug_as(user.as_deref(), terminal_id.as_deref()).await {
            Err(error) if error.kind == Kind::Conflict && take_over => {}
            outcome => outcome?,
        }
    }
    if stop_listening {
        engine.stop_listening().await?;
        return Ok(context.state().await);
    }
    if take_over && !engine.read(|state| state.listener.is_on()) {
        engine.listen(true).await?;
    }
    let told = context.memory.lock().core.event;
    let news = engine.await_news(told, after_stop.map(StopId), deadline);
    // The wait ends by itself at the deadline. Only starting to listen can take longer.
    let state = context.in_time(deadline + Duration::from_millis(300), news).await?;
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
    let engine = &context.engine;
    let deadline = context.deadline(wait_s);
    let stop = StopId(stop_id);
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
    /// With an old one nothing is released
    stop_id: Option<u64>,
}

pub async fn release(context: Arc<Context>, Release { terminate, others, stop_id }: Release) -> Result<Value> {
    let engine = &context.engine;
    if terminate && others {
        return Err(Error::invalid("Give `terminate` or `others`, not both."));
    }
    engine.require(Level::Drive, "release the run")?;
    let state = engine.snapshot();
    let stale = |message: &str| Err(Error::new(Kind::StaleStop, message));
    let held = || state.require_stop().and_then(|stop| state.run_at(stop.id));
    let shown = state.run().map(|run| run.id);
    if let Some(stop) = stop_id {
        if Some(state.run_at(StopId(stop))?.id) != shown {
            return stale("That stop is of one of other_runs, so nothing was done. Switch to it with wait.");
        }
    } else {
        context.require_seen_run()?;
        if terminate && held().is_ok_and(|run| !context.memory.lock().core.knows(run.stop.id)) {
            return stale("The run has moved since your last result, so nothing was terminated.");
        }
    }
    if terminate {
        engine.terminate(held()?.stop.id).await?;
    } else if others {
        engine.keep_only(held()?.id).await?;
    } else {
        // A release that takes longer goes on, and the State says so.
        timeout_at(context.deadline(None), engine.release()).await.unwrap_or(Ok(()))?;
    }
    context.settled(context.shortly()).await
}
