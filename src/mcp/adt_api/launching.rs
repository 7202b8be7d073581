//! The tools that start a run, and its results.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::browsing::source_uri;
use super::{shapes, success};
use crate::adt::unit::Selection;
use crate::engine::{Ending, Error, Kind, Launch, Result, Snapshot};
use crate::mcp::Context;

/// The answer to a run's request comes a moment after the end of its last step.
const OUTPUT_PATIENCE: Duration = Duration::from_secs(4);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunClass {
    class_name: String,
}

pub async fn run_class(context: Arc<Context>, RunClass { class_name }: RunClass) -> Result<Value> {
    let launch = Launch::object(&context.engine.repository().resolve(&class_name, None).await?)?;
    run(&context, launch).await
}

#[derive(Deserialize, JsonSchema)]
pub struct RunTests {
    url: String,
    /// Default: harmless and short
    flags: Option<Selection>,
}

pub async fn run_tests(context: Arc<Context>, RunTests { url, flags }: RunTests) -> Result<Value> {
    let selection = flags.unwrap_or(Selection { harmless: true, short: true, ..Selection::default() });
    let launch = Launch::Tests {
        object: source_uri(&url)?,
        only: url.contains('#').then(|| url.trim().into()),
        selection,
        debugged: None,
    };
    run(&context, launch).await
}

/// As in the original, a run stops only if something listens: an open screen, or `debuggerListen`.
async fn run(context: &Context, launch: Launch) -> Result<Value> {
    let engine = &context.engine;
    let is_listening_beside = context.memory.lock().adt_api.listens > 0;
    let last_event = engine.read(|state| state.runs.event());

    tokio::select! {
        biased;
        outcome = engine.launch_with(launch, engine.has_screen()) => {
            outcome?;
            return success(results(&engine.snapshot())?);
        }
        () = await_unattended_stop(context, last_event), if !is_listening_beside => {}
        () = tokio::time::sleep_until(context.last_moment()) => {}
    }

    let state = engine.snapshot();
    let (Some(run), Some(stop)) = (state.run(), state.stop()) else {
        return Err(Error::new(Kind::Busy, "After 50 s the run is still running. It goes on; do not start it again."));
    };

    let message = format!(
        "The run is stopped at {}. Go on with debuggerStep: the step that ends the run has its output.",
        stop.top().position()
    );
    let debuggee = shapes::debuggee(&run.answers.hit.root(), &run.answers.debuggee_id);
    Ok(json!({"status": "success", "stopped": true, "message": message, "debuggee": debuggee}))
}

/// Never returns if the client gets the stop from `debuggerListen`. It can then work on the stop in other calls, and
/// gets the output from the call that has started the run.
async fn await_unattended_stop(context: &Context, last_event: u64) {
    let mut states = context.engine.subscribe();
    drop(
        states
            .wait_for(|state| state.runs.event() > last_event && state.stop().is_some() && state.dump().is_none())
            .await,
    );

    let run = context.engine.read(|state| state.run().map(|run| run.id));
    let is_attended = {
        let position = &context.memory.lock().adt_api;
        position.listens > 0 || run.is_some_and(|run| position.announced.contains(&run))
    };
    if is_attended {
        std::future::pending::<()>().await;
    }
}

/// The output or the test classes of the launch that has ended.
fn results(state: &Snapshot) -> Result<Value> {
    if state.launch.tests().is_some() {
        return Ok(shapes::test_classes(&state.launch.tests_answer().root()));
    }

    if let Some(dump) = state.dump() {
        return Err(Error::new(Kind::Refused, format!("The run dumped with {}.", dump.error)));
    }
    if state.runs.ending() == Some(&Ending::Terminated) {
        return Err(Error::new(Kind::Refused, "The run was terminated."));
    }
    if let Some(cause) = state.launch.lost_output() {
        return Err(Error::new(Kind::Unreachable, &**cause));
    }
    Ok(state.launch.output().map_or("", |output| output).into())
}

/// Adds to the answer of a run's last step what the run has left, if it was started from here.
pub(super) async fn add_results(context: &Context, ended: &mut Value) {
    let engine = &context.engine;
    // In a run of tests, the next test may stop as a run of its own.
    engine.wait_until(OUTPUT_PATIENCE, |state| !state.launch.is_awaited() || state.run().is_some()).await;

    let state = engine.snapshot();
    match results(&state) {
        Ok(tests) if state.launch.tests().is_some() => ended["testClasses"] = tests,
        Ok(output) if state.launch.output().is_some() => ended["output"] = output,
        Ok(_) => {}
        Err(error) => ended["message"] = error.message.into(),
    }
}
