//! The `status` tool: the State, and all that is around it.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;
use tokio::time::timeout_at;

use super::breakpoints::{self, Breakpoint};
use super::fit::{size, within};
use super::results::is_default;
use super::state::State;
use super::stop::Listing;
use crate::config::Level;
use crate::engine::{Hint, Result, Snapshot};
use crate::mcp::Context;

const MAX_HINT_BYTES: usize = 6_000;
const HINT_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// Go on in a long list of breakpoints
    from: Option<usize>,
    /// List the last run's tests in full, from this one on
    tests_from: Option<usize>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Status {
    #[serde(flatten)]
    state: State,
    system: System,
    /// Whose runs stop
    listening_for: Option<String>,
    /// Your level
    allow: Level,
    /// The person has paused you
    #[serde(skip_serializing_if = "is_default")]
    paused: bool,
    /// For how many seconds the run has held its work process
    held_s: Option<u64>,
    cursor: Option<Cursor>,
    /// Why a run may not have stopped
    hints: Vec<String>,
    breakpoints: Vec<Breakpoint>,
    /// The `from` for more breakpoints
    next: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct System {
    name: String,
    url: String,
    client: String,
    user: String,
    /// It is the built-in stand-in, and no SAP system
    sandbox: bool,
    production: bool,
    /// Its certificate is not checked
    insecure: bool,
}

/// Where the person is looking
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Cursor {
    object: String,
    include: &'static str,
    uri: String,
    line: u32,
    text: Option<String>,
}

pub async fn status(context: Arc<Context>, Arguments { from, tests_from }: Arguments) -> Result<Status> {
    let wants_hints = tests_from.is_none() && context.engine.read(|state| state.runs.is_empty());
    let hints = if wants_hints { hints(&context).await } else { Vec::new() };

    let state = context.engine.snapshot();
    let mut status = Status {
        state: State::of(&context, &state, Listing::AllVariables, tests_from).await,
        system: System::of(&state),
        listening_for: state.listener.is_on().then(|| state.listener.identity().subject()),
        allow: context.engine.level(),
        paused: state.access.is_ai_paused(),
        held_s: state.run().map(|run| run.since.elapsed().as_secs()),
        cursor: if context.engine.has_screen() { Cursor::of(&context, &state) } else { None },
        hints,
        breakpoints: Vec::new(),
        next: None,
    };

    // The breakpoints get the room that is left.
    let page = breakpoints::page(&state, from.unwrap_or(0), size(&status));
    (status.breakpoints, status.next) = (page.breakpoints, page.next);
    status.state.report.cut.add(page.cut);
    Ok(status)
}

fn with_advice(hint: Hint) -> String {
    match hint.command {
        Some(command) => format!("{} {command}", hint.text),
        None if hint.unreached.is_some() => format!("{} Call history with `why` for the reason.", hint.text),
        None => hint.text,
    }
}

async fn hints(context: &Context) -> Vec<String> {
    match timeout_at(context.started + HINT_PATIENCE, context.engine.hints()).await {
        Ok(hints) => within(MAX_HINT_BYTES, 1, hints.into_iter().map(with_advice)),
        Err(_) => vec![format!("The system has not answered within {} s.", HINT_PATIENCE.as_secs())],
    }
}

impl System {
    fn of(state: &Snapshot) -> Self {
        let system = &state.system;
        Self {
            name: system.name.clone(),
            url: system.url.to_string(),
            client: system.client.clone(),
            user: system.user.clone(),
            sandbox: system.is_sandbox,
            production: system.is_production,
            insecure: system.is_insecure,
        }
    }
}

impl Cursor {
    fn of(context: &Context, state: &Snapshot) -> Option<Self> {
        let (uri, line) = state.sources.cursor()?;
        let code = context
            .engine
            .repository()
            .cached_source(uri)
            .map(|source| context.engine.gate().lines(&source, *line, *line));
        Some(Self {
            object: uri.name().into(),
            include: uri.include(),
            uri: uri.at(*line),
            line: *line,
            text: code.and_then(|lines| Some(lines.first()?.1.trim().to_owned())),
        })
    }
}
