//! Traces that a client starts. Unlike one step, a trace must not go on when nobody waits for it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::Level;
use crate::engine::{Engine, Error, Kind, Result, Step, StopId, Trace, Traced, Until};
use crate::mcp::Context;

/// Leaves time for the steps that are on their way.
const TRACE_TIME: Duration = Duration::from_secs(40);

/// Step automatically from the present stop
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Steps {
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

/// Also gives the stop at which the trace began.
pub async fn take_steps(context: &Context, Steps { steps, action, until, line }: Steps) -> Result<(StopId, Traced)> {
    let engine = &context.engine;
    engine.require(Level::Drive, "trace")?;
    let stop = engine.read(|state| state.require_stop().cloned())?;
    if !context.memory.lock().core.knows(stop.id) {
        return Err(Error::new(Kind::StaleStop, "The run has moved since your last result, so nothing was done."));
    }

    // Models also write the line's number as `until`.
    let line = line.or_else(|| until.as_ref()?.trim().parse().ok());
    let until = match (line, stop.top().source.clone()) {
        (Some(line), Some(source)) => Some(Until::Line(source, line)),
        _ => until.map(Until::Condition),
    };
    let step = if action == Some(Action::Into) { Step::Into } else { Step::Over };

    let traced = within_time(context, engine.trace(Trace { steps, step, until }, stop.id)).await?;
    Ok((stop.id, traced))
}

struct CancelOnDrop<'a>(&'a Engine);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel_trace();
    }
}

/// Cancels the trace when its time is over, or when the client gives up the call.
pub async fn within_time<T>(context: &Context, tracing: impl Future<Output = Result<T>>) -> Result<T> {
    let cancel = CancelOnDrop(&context.engine);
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
