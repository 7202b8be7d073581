//! Starting a run. Its request hangs for as long as the run is stopped, so nothing waits for it in line.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::error::typed;
use super::{Arming, Ending, Engine, Error, Kind, Listener, ObjectKind, Result, SourceUri, Target, Test, Wish};
use crate::abap::outline::program_entry;
use crate::adt::unit::Selection;
use crate::config::Level;

const LISTENER_PATIENCE: Duration = Duration::from_secs(15);
const MAX_ENTRIES: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub enum Launch {
    /// A class or a program.
    Object(SourceUri),
    /// `only` is the URI of one test.
    Tests {
        object: SourceUri,
        only: Option<String>,
        selection: Selection,
    },
    Http(String),
}

impl Launch {
    pub fn object(source: &SourceUri) -> Result<Self> {
        match source.kind() {
            ObjectKind::Class | ObjectKind::Program => Ok(Self::Object(source.clone())),
            _ => Err(Error::invalid(format!(
                "{} cannot be run by itself. Run a class or a program that uses it.",
                source.name()
            ))),
        }
    }

    pub fn tests(object: &SourceUri) -> Self {
        Self::Tests { object: object.clone(), only: None, selection: Selection::HARMLESS }
    }

    pub fn http(path: &str) -> Result<Self> {
        let path = typed("path", path, 4_000)?;
        if !path.starts_with('/') || path.starts_with("//") || path.contains('\\') {
            return Err(Error::invalid(
                "Give a path on this system, such as /sap/opu/odata/sap/ZSRV/Orders, and no host.",
            ));
        }
        if ["sap-password", "sap-user", "sap-alias"].iter().any(|name| parameter(&path, name).is_some()) {
            return Err(Error::invalid(
                "Leave user and password out: the call is made with your logon, and its path is shown.",
            ));
        }
        Ok(Self::Http(path))
    }
}

fn parameter(path: &str, name: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(path.split_once('?')?.1.as_bytes());
    pairs.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.into())
}

impl std::fmt::Display for Launch {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Object(source) => write!(out, "{}", source.name()),
            Self::Tests { object, only: None, .. } => write!(out, "the tests of {}", object.name()),
            Self::Tests { object, .. } => write!(out, "one test of {}", object.name()),
            Self::Http(path) => write!(out, "GET {path}"),
        }
    }
}

impl Engine {
    /// Listens, and starts the run. Returns when the run has ended; it goes on if the caller stops waiting.
    pub async fn launch(&self, launch: Launch) -> Result<()> {
        self.launch_with(launch, true).await
    }

    /// Without `listen`, the run stops only if something is listening already.
    pub async fn launch_with(&self, launch: Launch, listen: bool) -> Result<()> {
        self.require(Level::Drive, "start runs")?;
        let dumped = self.change(|state| {
            if let Launch::Http(path) = &launch
                && parameter(path, "sap-client").is_some_and(|client| client != state.system.client)
            {
                return Err(Error::invalid("The path names another client than this session's. Leave sap-client out."));
            }
            if state.holds_live_run() {
                return Err(Error::new(Kind::Busy, "A run is still held. Continue or release it first."));
            }
            if state.is_launched && !matches!(state.ending, Some(Ending::Lost(_))) {
                return Err(Error::new(Kind::Busy, "The last run has not ended yet. Wait for it, or release it."));
            }
            state.breakpoints.iter_mut().for_each(|breakpoint| breakpoint.hits = 0);
            state.earlier_dump = state.dump().map(|dump| dump.id.clone()).or(state.earlier_dump.take());
            (state.last_launch, state.is_launched, state.source_epoch) =
                (Some(launch.clone()), true, state.source_epoch + 1);
            (state.ending, state.output, state.tests, state.launch_epoch) = (None, None, None, state.source_epoch);
            state.lost_output = None;
            state.log.clear();
            state.runs.iter_mut().for_each(|run| run.is_moving = true);
            Ok(state.runs.iter().map(|run| run.id).collect())
        })?;
        self.did(format!("ran {launch}"));
        let wait = CancellationToken::new();
        std::mem::replace(&mut *self.core.launch_wait.lock(), wait.clone()).cancel();
        self.owned(move |engine| async move {
            let mut dump_mark = engine.mark_dumps();
            let outcome = match engine.prepare(&launch, dumped, listen).await {
                // A mark that comes after the start could be the run's own dump.
                Ok(()) => {
                    wait.run_until_cancelled(engine.trigger(&launch, dump_mark.try_recv().ok())).await.unwrap_or(Ok(()))
                }
                Err(error) => Err(error),
            };
            // A newer launch has its own token, and the state is then that one's.
            if *engine.core.launch_wait.lock() == wait {
                engine.change(|state| {
                    state.is_launched = false;
                    state.event += u64::from(state.runs.is_empty());
                });
                if !std::mem::take(&mut engine.core.arming.lock().await.entries).is_empty() {
                    drop(engine.sync_if_armed().await);
                }
            }
            outcome
        })
        .await
    }

    /// Breaks at the start of a test. The breakpoint stays, so that a repeat stops there too.
    pub async fn debug_test(&self, object: &SourceUri, class: Option<&str>, method: &str) -> Result<()> {
        self.require(Level::Drive, "start runs")?;
        let method = method.trim().to_uppercase().replace("->", "=>");
        let (class, method) =
            method.split_once("=>").map_or((class, &*method), |(class, method)| (Some(class), method));
        let is_meant = |test: &&Test| {
            let is_here = test.start.as_ref().is_some_and(|start| start.source.object_uri() == object.object_uri());
            is_here && test.method == method && class.is_none_or(|class| class == test.class)
        };
        let known = self.read(|state| state.tests.as_ref()?.iter().find(is_meant).cloned());
        let start = known.as_ref().and_then(|test| Some(test.start.as_ref()?.source.clone()));
        let source = self.source(&start.or(object.with_include("testclasses")).unwrap_or(object.clone())).await?;
        let Some(procedure) = source.procedure(class, method) else {
            let names: Vec<_> = source.procedures.iter().map(|procedure| procedure.name.as_str()).collect();
            return Err(Error::new(
                Kind::NotFound,
                format!("{} has no test {method}. It has: {}.", object.name(), names.join(", ")),
            ));
        };
        self.wish_for(vec![Wish::from(Target::Line { source: source.uri.clone(), line: procedure.entry_line })])?;
        let by_name = procedure
            .class
            .as_ref()
            .map(|class| format!("{}#testclass={class};testmethod={}", object.object_uri(), procedure.name));
        self.launch(Launch::Tests {
            object: object.clone(),
            only: known.map(|test| test.uri).or(by_name),
            selection: Selection::HARMLESS,
        })
        .await
    }

    async fn prepare(&self, launch: &Launch, dumped: Vec<super::RunId>, listen: bool) -> Result<()> {
        self.release_runs(dumped).await?;
        self.change(|state| (state.ending, state.last_ended, state.has_launch_failed) = (None, None, false));
        let entries = self.entries(launch).await;
        {
            // Another IDE of the same user may have replaced the set since.
            let mut arming = self.core.arming.lock().await;
            arming.set.doubt();
            arming.entries = entries;
        }
        let logon = self.core.trigger.open();
        let engaged = async {
            if listen {
                self.engage(false).await?;
            }
            if !self.wait_until(LISTENER_PATIENCE, |state| !matches!(state.listener, Listener::Retrying(_))).await {
                return Err(Error::new(
                    Kind::Unreachable,
                    "The listener is still reconnecting, so the run would not stop. Try again soon.",
                ));
            }
            self.await_registration().await;
            Ok(())
        };
        let (logon, engaged): (_, Result<()>) = tokio::join!(logon, engaged);
        engaged.and(logon.map_err(Into::into))
    }

    /// Where the run begins, if it has to be caught there for the sake of statement breakpoints.
    async fn entries(&self, launch: &Launch) -> Vec<(SourceUri, u32)> {
        let waits = |known: &super::Breakpoint| {
            matches!(known.target, Target::Statement { .. }) && known.arming() != Arming::Disabled
        };
        let uri = match launch {
            _ if !self.read(|state| state.breakpoints.iter().any(waits)) => None,
            Launch::Object(source) => source.with_include("main"),
            Launch::Tests { object, .. } => object.with_include("testclasses"),
            Launch::Http(_) => None,
        };
        let Some(uri) = uri else { return Vec::new() };
        let Ok(source) = self.source(&uri).await else { return Vec::new() };
        let lines: Vec<u32> = match launch {
            Launch::Tests { .. } => {
                source.procedures.iter().take(MAX_ENTRIES).map(|method| method.entry_line).collect()
            }
            _ if uri.kind() == ObjectKind::Program => program_entry(&source.text).into_iter().collect(),
            _ => source.procedure(None, "IF_OO_ADT_CLASSRUN~MAIN").map(|main| main.entry_line).into_iter().collect(),
        };
        lines.into_iter().map(|line| (uri.clone(), line)).collect()
    }
}
