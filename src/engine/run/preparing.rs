//! What must be so before a run starts. All of it is sent together, so it takes one round trip unless source has changed.

use std::time::Duration;

use super::launch::Stops;
use super::{Launch, RunId};
use crate::engine::{
    Engine, Error, Kind, ListenerStatus, ObjectKind, Result, Risk, Snapshot, Source, SourceUri, Target,
};

const LISTENER_PATIENCE: Duration = Duration::from_secs(15);
const MAX_ENTRY_LINES: usize = 10;

/// The sources that tell where a launch stops apart from the breakpoints.
struct EntrySources {
    /// Of the test that it debugs.
    test: Option<SourceUri>,
    /// Where it begins. Statement breakpoints are armed only in a run that has been caught.
    start: Option<SourceUri>,
    /// Where a report gets its inputs.
    inputs_at: Option<(SourceUri, u32)>,
}

fn start_source(launch: &Launch) -> Option<SourceUri> {
    match launch {
        Launch::Object(source) => source.with_include("main"),
        Launch::Tests { object, .. } => object.with_include("testclasses"),
        Launch::Report(_)
        | Launch::Function(_)
        | Launch::PackageTests { .. }
        | Launch::Http(_)
        | Launch::Measured(_) => None,
    }
}

fn entry_lines_in(source: &Source, launch: &Launch) -> Vec<(SourceUri, u32)> {
    let lines: Vec<u32> = match launch {
        Launch::Tests { .. } => {
            source.procedures.iter().take(MAX_ENTRY_LINES).map(|method| method.entry_line).collect()
        }
        _ if source.uri.kind() == ObjectKind::Program => Vec::from_iter(source.program_entry()),
        _ => Vec::from_iter(source.procedure(None, "IF_OO_ADT_CLASSRUN~MAIN").map(|main| main.entry_line)),
    };
    lines.into_iter().map(|line| (source.uri.clone(), line)).collect()
}

/// Where the test that the launch debugs begins. One that has been removed has no start.
fn test_start_in(source: &Source, launch: &Launch) -> Option<(SourceUri, u32)> {
    let Launch::Tests { debugged: Some(test), .. } = launch else { return None };
    Some((source.uri.clone(), source.procedure(test.class.as_deref(), &test.name)?.entry_line))
}

/// Without the right to debug, a run is still of use for its results. One that was meant to stop is not started, since
/// it would do what the breakpoint was to prevent. Harmless tests do nothing of that kind.
fn is_worth_running_unseen(launch: &Launch, stops: &Stops, may_stop: bool) -> bool {
    let is_harmless_suite =
        launch.risk() == Some(Risk::Harmless) && !matches!(launch, Launch::Tests { debugged: Some(_), .. });
    stops.traced_from().is_none() && (!may_stop || is_harmless_suite)
}

impl Engine {
    pub(super) async fn prepare(&self, launch: &Launch, dumped: Vec<RunId>, listen: bool, stops: &Stops) -> Result<()> {
        self.release_runs(dumped).await?;
        // The end of those runs is not this launch's.
        self.change(|state| state.runs.begin_launch());

        let mut sources = self.entry_sources(launch, listen, stops);
        if let Launch::Report(call) = launch {
            sources.inputs_at = Some(self.entry_of_report(call).await?);
        }
        // The sources of the last run are a guess, by which the set can be sent before the new ones are here.
        let has_entries = self.set_entries(launch, stops, &sources).await;
        let may_stop = self.read(|state| {
            (listen || state.listener.is_on()) && (has_entries || state.breakpoints.iter().any(|known| known.is_on()))
        });

        self.core.user_set.mark_stale().await;
        let arm = async {
            self.arm_launch(launch, listen, stops, &sources).await?;
            match self.await_listener(listen).await {
                Err(refusal)
                    if refusal.kind == Kind::NotAuthorized && is_worth_running_unseen(launch, stops, may_stop) =>
                {
                    self.warn(format!("Nothing can stop in this run, since SAP does not let you listen. {refusal}"));
                    Ok(())
                }
                outcome => outcome,
            }
        };
        let open_spare = async {
            if may_stop {
                self.open_spare().await;
            }
        };

        let (armed, logon, ()) = tokio::join!(arm, self.core.launcher.session.open(), open_spare);
        armed?;
        if let Some(entry) = &sources.inputs_at {
            self.require_caught_at(entry).await?;
        }
        Ok(logon?)
    }

    /// Sends the breakpoints while the sources are read, and then corrects them by those sources.
    async fn arm_launch(&self, launch: &Launch, listen: bool, stops: &Stops, sources: &EntrySources) -> Result<()> {
        let send_ahead = async { if listen { self.send_set_ahead().await } else { Ok(()) } };
        let relocate = async {
            // A listener that starts reads the sources meanwhile.
            if listen && self.read(|state| state.listener.is_on()) {
                self.relocate_breakpoints().await;
            }
        };
        let (sent, read, ()) = tokio::join!(send_ahead, self.read_entry_sources(sources), relocate);
        read.and(sent)?;

        self.set_entries(launch, stops, sources).await;
        Ok(())
    }

    fn entry_sources(&self, launch: &Launch, listen: bool, stops: &Stops) -> EntrySources {
        let has_statement_breakpoint = self.read(|state| {
            state.breakpoints.iter().any(|known| known.is_on() && matches!(known.target, Target::Statement { .. }))
        });
        let test = match (launch, stops) {
            (Launch::Tests { debugged: Some(test), .. }, Stops::AtBreakpoints) if listen => Some(test.source.clone()),
            _ => None,
        };
        let needs_start = has_statement_breakpoint && stops.traced_from().is_none();
        EntrySources { test, start: if needs_start { start_source(launch) } else { None }, inputs_at: None }
    }

    async fn read_entry_sources(&self, sources: &EntrySources) -> Result<()> {
        if let Some(test) = &sources.test {
            self.repository().source(test).await?;
        }
        if let Some(start) = &sources.start {
            // Without it the run is only not caught at its start.
            drop(self.repository().source(start).await);
        }
        Ok(())
    }

    /// Makes the launch stop at its entry, going by the cached sources. Tells whether it has one.
    async fn set_entries(&self, launch: &Launch, stops: &Stops, sources: &EntrySources) -> bool {
        let test = sources.test.as_ref().and_then(|uri| self.repository().cached_source(uri));
        let start = sources.start.as_ref().and_then(|uri| self.repository().cached_source(uri));

        let awaited = test.and_then(|source| test_start_in(&source, launch)).or(sources.inputs_at.clone());
        let mut entries = match stops.traced_from() {
            Some(entries) => entries.clone(),
            None => start.map(|source| entry_lines_in(&source, launch)).unwrap_or_default(),
        };
        entries.extend(awaited.clone());
        let has_entries = !entries.is_empty();

        self.change(|state| state.launch.set_awaited_line(awaited));
        self.core.user_set.set_entry_lines(entries).await;
        has_entries
    }

    async fn await_listener(&self, start_it: bool) -> Result<()> {
        if start_it {
            self.arm_and_listen(false).await?;
        }
        let is_connected = |state: &Snapshot| !matches!(state.listener.status(), ListenerStatus::Retrying(_));
        if !self.wait_until(LISTENER_PATIENCE, is_connected).await {
            let message = "The listener is still reconnecting, so the run would not stop. Try again soon.";
            return Err(Error::new(Kind::Unreachable, message));
        }

        self.await_registration().await;
        Ok(())
    }

    /// Where the run begins, as far as that is known.
    pub(in crate::engine) async fn entry_lines(&self, launch: &Launch) -> Vec<(SourceUri, u32)> {
        if let Launch::Report(call) = launch {
            return Vec::from_iter(self.entry_of_report(call).await);
        }
        let Some(uri) = start_source(launch) else { return Vec::new() };
        self.repository().source(&uri).await.map(|source| entry_lines_in(&source, launch)).unwrap_or_default()
    }
}
