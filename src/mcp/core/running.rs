//! Starting, awaiting, moving and releasing runs.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};

use super::history::within_time;
use super::state::State;
use super::stop::Listing;
use crate::abap::input::{Input, is_name};
use crate::config::Level;
use crate::engine::{
    Beginning, BrowserStart, Error, Inputs, Kind, Launch, Occasion, Result, Risk, RunId, Snapshot, SourceUri, Step,
    StopId,
};
use crate::mcp::{Context, MAX_WAIT};

const USUAL_WAIT_SECONDS: f64 = 20.0;
/// A run that has been let go gets this long to end, so that its output is in the result.
const ENDING_PATIENCE: Duration = Duration::from_secs(4);
/// The system gets this long to answer what comes before a wait, even if the wait itself is shorter.
const MIN_PATIENCE: Duration = Duration::from_secs(5);
/// A wait ends by itself at its deadline. Only starting to listen can take longer.
const WAIT_MARGIN: Duration = Duration::from_millis(300);

impl Context {
    /// `wait_s` counts from the call.
    fn deadline(&self, wait_s: Option<f64>) -> Instant {
        self.started + Duration::from_secs_f64(wait_s.unwrap_or(USUAL_WAIT_SECONDS).clamp(0.0, MAX_WAIT.as_secs_f64()))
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

    /// The State once the run has stopped or ended, or else at the deadline.
    async fn settled_state(&self, deadline: Instant) -> State {
        self.engine.await_settled(deadline).await;
        State::now(self).await
    }

    /// The same, for a run that is probably about to end.
    pub(super) async fn state_in_a_moment(&self) -> State {
        self.settled_state(self.last_moment().min(Instant::now() + ENDING_PATIENCE)).await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// A class that implements IF_OO_ADT_CLASSRUN
    class: Option<String>,
    program: Option<String>,
    /// Remote-enabled. Needs allow=change, or the person's yes
    function: Option<String>,
    transaction: Option<String>,
    /// For program, function or transaction: {name: value}. A select-option takes LOW..HIGH
    inputs: Option<Map<String, Value>>,
    /// An object or a package
    tests: Option<String>,
    /// With tests: run only this method, and stop at its start
    test: Option<String>,
    /// With tests: also run those up to this risk level. Needs allow=change, or the person's yes
    risk: Option<Risk>,
    /// A path to GET on the system, such as an OData call
    http: Option<String>,
    /// With class, program or http: find where the time goes
    #[serde(default)]
    profile: bool,
    /// With tests: find what they miss
    #[serde(default)]
    coverage: bool,
    /// Release the held run first
    #[serde(default)]
    restart: bool,
    /// Mute the breakpoints for this run
    #[serde(default)]
    no_stops: bool,
    /// Default 20, at most 50
    wait_s: Option<f64>,
}

pub async fn run(context: Arc<Context>, arguments: Run) -> Result<State> {
    let deadline = context.deadline(arguments.wait_s);
    context.engine.require(Level::Drive, "start runs")?;

    let launch = match context.in_time(deadline, arguments.beginning(&context)).await? {
        Beginning::Launch(launch) => launch,
        Beginning::InBrowser(_) if arguments.profile => {
            return Err(Error::invalid("The person has to start this run. Call profiles with `request` for it."));
        }
        Beginning::InBrowser(start) => return context.in_time(deadline, listen_for(&context, start)).await,
    };
    let launch = arguments.with_choice_of_tests(&context, launch).await?;
    let launch = arguments.with_measurement(launch)?;
    let engine = context.engine.permit_launch(&launch, Occasion::Asked).await?;

    if arguments.restart {
        context.require_seen_run()?;
        engine.make_way_for_restart().await?;
    }

    if arguments.no_stops {
        engine.await_launch(engine.launch_without_stops(launch), deadline).await?;
    } else {
        engine.await_launch(engine.launch(launch), deadline).await?;
    }
    Ok(context.settled_state(deadline).await)
}

async fn listen_for(context: &Context, start: BrowserStart) -> Result<State> {
    context.engine.listen_for(&start).await?;

    let mut state = State::now(context).await;
    let message = format!("Nothing has started. Ask the person to open open_url, and call wait. {}", start.advice);
    (state.report.message, state.report.open_url) = (Some(message.trim().into()), Some(start.url));
    Ok(state)
}

fn inputs_of(fields: &Map<String, Value>) -> Result<Inputs> {
    fields.iter().map(|(name, value)| Ok((name.trim().to_uppercase(), input_of(value)?))).collect()
}

fn input_of(value: &Value) -> Result<Input> {
    Ok(match value {
        Value::String(text) => Input::Text(text.clone()),
        Value::Number(number) => Input::Text(number.to_string()),
        Value::Bool(true) => Input::Text("X".into()),
        Value::Bool(false) | Value::Null => Input::Text(String::new()),
        Value::Array(rows) => Input::Rows(rows.iter().map(input_of).collect::<Result<_>>()?),
        Value::Object(fields) => match fields.keys().find(|name| !is_name(name)) {
            Some(name) => return Err(Error::invalid(format!("`{name}` is not the name of a component."))),
            None => Input::Fields(inputs_of(fields)?),
        },
    })
}

impl Run {
    async fn beginning(&self, context: &Context) -> Result<Beginning> {
        const CHOICE: &str = "one of class, program, function, transaction, tests or http";
        let targets = [&self.class, &self.program, &self.function, &self.transaction, &self.tests, &self.http];
        if targets.iter().filter(|target| target.is_some()).count() > 1 {
            return Err(Error::invalid(format!("Give only {CHOICE}.")));
        }
        if self.test.is_some() && self.tests.is_none() {
            return Err(Error::invalid("`test` goes with `tests`, the name of the object."));
        }

        let engine = &context.engine;
        let inputs = self.inputs.as_ref().map(inputs_of).transpose()?.unwrap_or_default();
        if let Some(code) = &self.transaction {
            return engine.beginning(&engine.transaction(code)?, inputs).await;
        }
        if let Some(name) = self.class.as_ref().or(self.program.as_ref()).or(self.function.as_ref()) {
            let uri = engine.repository().resolve(name, None).await?;
            // A report's fields are read only if they are needed.
            if inputs.is_empty() && self.function.is_none() {
                return Launch::object(&uri).map(Beginning::Launch);
            }
            return engine.beginning(&engine.runnable(&uri).await?, inputs).await;
        }
        if !inputs.is_empty() {
            return Err(Error::invalid("`inputs` goes with program, function or transaction."));
        }

        let launch = match (&self.tests, &self.http) {
            (Some(name), _) => engine.tests_named(name).await,
            (_, Some(path)) => Launch::http(path),
            _ => engine
                .read(|state| state.launch.last().cloned())
                .ok_or_else(|| Error::invalid(format!("Nothing has been run yet. Give {CHOICE}."))),
        };
        launch.map(Beginning::Launch)
    }

    fn with_measurement(&self, launch: Launch) -> Result<Launch> {
        if (self.profile && launch.is_tests()) || (self.coverage && !launch.is_tests()) {
            return Err(Error::invalid("`coverage` goes with tests, and `profile` with class, program or http."));
        }
        if self.profile || self.coverage { launch.measured() } else { Ok(launch) }
    }

    /// Applies `test` and `risk`.
    async fn with_choice_of_tests(&self, context: &Context, launch: Launch) -> Result<Launch> {
        let launch = match (&launch, &self.test) {
            (_, None) => launch,
            (Launch::Tests { object, .. }, Some(test)) => context.engine.find_test(object, None, test).await?,
            (_, Some(_)) => {
                return Err(Error::invalid("With `test`, `tests` names the test's object, and no package."));
            }
        };

        match self.risk {
            Some(risk) if risk > Risk::Harmless && !launch.is_tests() => {
                Err(Error::invalid("`risk` goes with `tests`."))
            }
            Some(risk) => Ok(launch.up_to(risk)),
            None => Ok(launch),
        }
    }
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

pub async fn wait(context: Arc<Context>, arguments: Wait) -> Result<State> {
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
        return Ok(State::now(&context).await);
    }
    if take_over && !engine.read(|state| state.listener.is_on()) {
        engine.listen(true).await?;
    }

    let last_event = context.memory.lock().core.event;
    let news = engine.await_news(last_event, after_stop.map(StopId), deadline);
    let state = context.in_time(deadline + WAIT_MARGIN, news).await?;
    Ok(State::of(&context, &state, Listing::WhatIsNew, None).await)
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
    Own,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// own goes on to the next statement that is not SAP's
    action: Action,
    /// With into: this one of the statement's calls
    method: Option<String>,
    /// From the last result. With an old one nothing moves
    stop_id: u64,
    /// For run_to and jump_to
    line: Option<u32>,
    /// For run_to, if the line is not in the present source
    object: Option<String>,
    include: Option<String>,
    wait_s: Option<f64>,
}

pub async fn step(context: Arc<Context>, arguments: Move) -> Result<State> {
    let deadline = context.deadline(arguments.wait_s);
    let (engine, stop) = (&context.engine, StopId(arguments.stop_id));
    let step = match arguments.action {
        Action::Into => match &arguments.method {
            Some(method) => return skip(&context, engine.step_into_call(method, stop)).await,
            None => Step::Into,
        },
        _ if arguments.method.is_some() => return Err(Error::invalid("`method` goes with the action into.")),
        Action::Own => return skip(&context, engine.step_to_own_code(stop)).await,
        Action::Over => Step::Over,
        Action::Out => Step::Out,
        Action::Continue => Step::Continue,
        Action::RunTo => arguments.destination(&context).await.map(|(source, line)| Step::RunTo(source, line))?,
        Action::JumpTo => arguments.destination(&context).await.map(|(source, line)| Step::JumpTo(source, line))?,
    };

    // A move that takes longer goes on, and the State says so.
    let moving = engine.begin_step(step, stop).await?;
    timeout_at(deadline, moving).await.unwrap_or(Ok(()))?;
    Ok(context.settled_state(deadline).await)
}

/// A move of many steps is cancelled when nobody waits for it any more.
async fn skip(context: &Context, skipping: impl Future<Output = Result<Option<String>>>) -> Result<State> {
    let remark = within_time(context, skipping).await?;
    let mut state = context.state_in_a_moment().await;
    state.report.message = remark.or(state.report.message);
    Ok(state)
}

impl Move {
    async fn destination(&self, context: &Context) -> Result<(SourceUri, u32)> {
        let Some(line @ 1..) = self.line else {
            return Err(Error::invalid("run_to and jump_to need a `line`, counted from 1."));
        };

        let stop = StopId(self.stop_id);
        let here = context.engine.read(|state| state.run_at(stop).map(|run| run.stop.top().source.clone()))?;
        let Some(object) = self.object.clone().or(here.map(String::from)) else {
            return Err(Error::new(Kind::NotFound, "This frame has no source. Give `object`."));
        };
        Ok((context.engine.repository().resolve(&object, self.include.as_deref()).await?, line))
    }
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

pub async fn release(context: Arc<Context>, arguments: Release) -> Result<State> {
    let engine = &context.engine;
    if arguments.terminate && arguments.others {
        return Err(Error::invalid("Give `terminate` or `others`, not both."));
    }
    engine.require(Level::Drive, "release the run")?;

    let state = engine.snapshot();
    arguments.require_meant_run(&context, &state)?;

    if arguments.terminate {
        engine.terminate(state.require_stop()?.id).await?;
    } else if arguments.others {
        engine.keep_only(state.run_at(state.require_stop()?.id)?.id).await?;
    } else {
        // A release that takes longer goes on, and the State says so.
        timeout_at(context.deadline(None), engine.release()).await.unwrap_or(Ok(()))?;
    }
    Ok(context.state_in_a_moment().await)
}

impl Release {
    /// Fails if the run that would be released is not the one that the client has in mind.
    fn require_meant_run(&self, context: &Context, state: &Snapshot) -> Result<()> {
        if let Some(stop) = self.stop_id {
            let is_shown = Some(state.run_at(StopId(stop))?.id) == state.run().map(|run| run.id);
            let message = "That stop is of one of other_runs, so nothing was done. Switch to it with wait.";
            return if is_shown { Ok(()) } else { Err(Error::new(Kind::StaleStop, message)) };
        }

        context.require_seen_run()?;
        let has_moved = state.require_stop().is_ok_and(|stop| !context.memory.lock().core.knows(stop.id));
        if self.terminate && has_moved {
            let message = "The run has moved since your last result, so nothing was terminated.";
            return Err(Error::new(Kind::StaleStop, message));
        }
        Ok(())
    }
}
