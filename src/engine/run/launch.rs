//! Starting a run. Its request hangs for as long as the run is stopped, so nothing waits for it in line.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::launches::{LaunchState, TestMethod};
use super::{Ending, Launch, RunId};
use crate::abap::outline::program_entry;
use crate::adt::unit::Selection;
use crate::adt::{self, Connection, Lane, Session};
use crate::config::Level;
use crate::engine::repository::MethodName;
use crate::engine::{
    Engine, Error, Kind, ListenerStatus, Object, ObjectKind, Result, Snapshot, SourceUri, Target, Test,
};

const LISTENER_PATIENCE: Duration = Duration::from_secs(15);
const MAX_ENTRY_LINES: usize = 10;

/// Where a launch is to stop.
pub(super) enum Stops {
    AtBreakpoints,
    /// The breakpoints are muted until it has ended.
    Nowhere,
    /// Also at these lines, to be traced from there.
    TracedFrom(Vec<(SourceUri, u32)>),
}

pub struct Launcher {
    pub(super) session: Session,
    /// Cancelling it gives up the wait for the run that was started last.
    pub(super) wait: Mutex<CancellationToken>,
}

impl Launcher {
    pub fn new(connection: &Arc<Connection>) -> Self {
        Self { session: Session::new(connection, Lane::Stateless), wait: Mutex::default() }
    }

    pub async fn close(&self) -> adt::Result<()> {
        self.session.close().await
    }
}

impl Snapshot {
    /// Gives the launch's number, and the dumped runs that have to make way.
    fn begin_launch(&mut self, launch: &Launch, stops: &Stops) -> Result<(u64, Vec<RunId>)> {
        launch.require_confirmation()?;
        if launch.client().is_some_and(|client| client != self.system.client) {
            return Err(Error::invalid("The path names another client than this session's. Leave sap-client out."));
        }
        if self.runs.has_live_run() {
            return Err(Error::new(Kind::Busy, "A run is still held. Continue or release it first."));
        }
        if self.launch.is_awaited() && !matches!(self.runs.ending(), Some(Ending::Lost(_))) {
            return Err(Error::new(Kind::Busy, "The last run has not ended yet. Wait for it, or release it."));
        }
        let shown_dump = self.dump().map(|dump| dump.id.clone());
        let number = self.launch.begin(launch.clone(), self.sources.doubt(), shown_dump);
        if matches!(stops, Stops::TracedFrom(_)) {
            self.launch.mark_traced();
        }
        self.breakpoints.mute_for_launch(matches!(stops, Stops::Nowhere));
        self.breakpoints.reset_hits();
        self.log.clear();
        self.runs.begin_launch();
        let dumped: Vec<RunId> = self.runs.iter().map(|run| run.id).collect();
        for run in &dumped {
            self.runs.begin_move(*run);
        }
        Ok((number, dumped))
    }

    /// Tells whether that launch is still the last one.
    fn end_launch(&mut self, number: u64, outcome: LaunchState, ending: Option<Ending>) -> bool {
        let is_last = self.launch.end(number, outcome);
        if is_last {
            self.runs.end_launch(ending);
        }
        is_last
    }
}

impl Engine {
    /// Listens, and starts the run. Returns when the run has ended; it goes on if the caller stops waiting.
    pub async fn launch(&self, launch: Launch) -> Result<()> {
        self.launch_with(launch, true).await
    }

    /// Without `listen`, the run stops only if something is listening already.
    pub async fn launch_with(&self, launch: Launch, listen: bool) -> Result<()> {
        self.begin_launch(launch, listen, Stops::AtBreakpoints)?.await
    }

    /// Like `launch`, with the breakpoints muted until the run has ended. A dump is still caught.
    pub async fn launch_without_stops(&self, launch: Launch) -> Result<()> {
        self.begin_launch(launch, true, Stops::Nowhere)?.await
    }

    /// Returns at once, with the wait for the run's end.
    pub(super) fn begin_launch(
        &self,
        launch: Launch,
        listen: bool,
        stops: Stops,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.require(Level::Drive, "start runs")?;
        let (number, dumped) = self.change(|state| state.begin_launch(&launch, &stops))?;
        self.did(format!("ran {launch}"));
        let wait = CancellationToken::new();
        std::mem::replace(&mut *self.core.launcher.wait.lock(), wait.clone()).cancel();
        Ok(self.owned(move |engine| async move {
            let answered = async {
                let mut dump_mark = engine.mark_dumps();
                engine.prepare(&launch, dumped, listen, stops).await?;
                // A mark that comes after the start could be the run's own dump.
                let trigger = engine.trigger(&launch, dump_mark.try_recv().ok());
                wait.run_until_cancelled(trigger).await.transpose()
            };
            let answer = answered.await;
            let (outcome, ending) = answer.clone().ok().flatten().unzip();
            let (is_last, is_unmuted) = engine.change(|state| {
                let is_last = state.end_launch(number, outcome.unwrap_or_default(), ending);
                (is_last, is_last && state.breakpoints.mute_for_launch(false))
            });
            if is_last && (engine.core.user_set.set_entry_lines(Vec::new()).await || is_unmuted) {
                // An entry line that stays armed is passed like any breakpoint that has been removed, and a breakpoint
                // that is not armed again shows as pending.
                drop(engine.sync_if_armed().await);
            }
            answer.map(drop)
        }))
    }

    /// The tests of an object, or else of the package of that name.
    pub async fn tests_named(&self, name: &str) -> Result<Launch> {
        let unknown = match self.resolve(name, None).await {
            Err(error) if error.kind == Kind::NotFound => error,
            resolved => return Ok(Launch::tests(&resolved?)),
        };
        let package = self.objects_named(name.trim()).await?.into_iter().find(Object::is_package).ok_or(unknown)?;
        Ok(Launch::PackageTests { name: package.name, uri: package.uri })
    }

    /// Releases the run that is held, and waits for its end. Runs that wait beside it may be somebody else's.
    pub async fn make_way_for_restart(&self) -> Result<()> {
        match self.read(|state| state.runs.iter().filter(|run| run.dump.is_none()).count()) {
            0 => Ok(()),
            1 => self.finish_runs().await,
            count => {
                let message = format!("{count} runs are held, so nothing was done. Release the others first.");
                Err(Error::new(Kind::Busy, message))
            }
        }
    }

    /// The run goes on, but its answer is no longer awaited.
    pub(in crate::engine) fn give_up_launch(&self) {
        self.core.launcher.wait.lock().cancel();
    }

    /// Runs one test, and stops at its start. A repeat of this launch stops there too, and no other run does.
    pub async fn debug_test(&self, object: &SourceUri, class: Option<&str>, method: &str) -> Result<()> {
        self.launch(self.find_test(object, class, method).await?).await
    }

    /// The launch that `debug_test` starts.
    pub async fn find_test(&self, object: &SourceUri, class: Option<&str>, method: &str) -> Result<Launch> {
        let typed = MethodName::parse(method);
        let (class, method) = (typed.class.as_deref().or(class), typed.method.as_str());
        let is_meant = |test: &&Test| {
            let is_here = test.start.as_ref().is_some_and(|start| start.source.object_uri() == object.object_uri());
            is_here && test.method == method && class.is_none_or(|class| class == test.class)
        };
        let known = self.read(|state| state.launch.tests()?.iter().find(is_meant).cloned());
        let start = known.as_ref().and_then(|test| Some(test.start.as_ref()?.source.clone()));
        let source = self.source(&start.or(object.with_include("testclasses")).unwrap_or(object.clone())).await?;
        let Some(procedure) = source.procedure(class, method) else {
            let names: Vec<_> = source.procedures.iter().map(|procedure| procedure.name.as_str()).collect();
            let message = format!("{} has no test {method}. It has: {}.", object.name(), names.join(", "));
            return Err(Error::new(Kind::NotFound, message));
        };
        let by_name = |class| format!("{}#testclass={class};testmethod={}", object.object_uri(), procedure.name);
        let only = known.map(|test| test.uri).or(procedure.class.as_ref().map(by_name));
        let test =
            TestMethod { source: source.uri.clone(), class: procedure.class.clone(), name: procedure.name.clone() };
        let debugged = Some(test.into());
        Ok(Launch::Tests { object: object.clone(), only, selection: Selection::HARMLESS, debugged })
    }

    /// Where the test that the launch debugs begins now. One that has been removed has no start.
    async fn test_start(&self, launch: &Launch) -> Result<Option<(SourceUri, u32)>> {
        let Launch::Tests { debugged: Some(test), .. } = launch else { return Ok(None) };
        let source = self.source(&test.source).await?;
        Ok(source.procedure(test.class.as_deref(), &test.name).map(|test| (source.uri.clone(), test.entry_line)))
    }

    async fn prepare(&self, launch: &Launch, dumped: Vec<RunId>, listen: bool, stops: Stops) -> Result<()> {
        self.release_runs(dumped).await?;
        // The end of those runs is not this launch's.
        self.change(|state| state.runs.begin_launch());
        let has_statement_breakpoint = self.read(|state| {
            state.breakpoints.iter().any(|known| known.is_on() && matches!(known.target, Target::Statement { .. }))
        });
        let test_start =
            if matches!(stops, Stops::AtBreakpoints) && listen { self.test_start(launch).await? } else { None };
        self.change(|state| state.launch.set_test_start(test_start.clone()));
        let mut entries = match stops {
            Stops::TracedFrom(entries) => entries,
            // Statement breakpoints are armed only in a run that has been caught.
            _ if has_statement_breakpoint => self.entry_lines(launch).await,
            _ => Vec::new(),
        };
        entries.extend(test_start);
        self.core.user_set.set_entry_lines(entries).await;
        self.core.user_set.doubt().await;
        let (logon, listening) = tokio::join!(self.core.launcher.session.open(), self.await_listener(listen));
        listening?;
        logon?;
        if self.core.closing.is_cancelled() { Err(Error::closing()) } else { Ok(()) }
    }

    async fn await_listener(&self, start_it: bool) -> Result<()> {
        if start_it {
            self.engage(false).await?;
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
        let uri = match launch {
            Launch::Object(source) => source.with_include("main"),
            Launch::Tests { object, .. } => object.with_include("testclasses"),
            Launch::PackageTests { .. } | Launch::Http(_) => None,
        };
        let Some(uri) = uri else { return Vec::new() };
        let Ok(source) = self.source(&uri).await else { return Vec::new() };
        let lines: Vec<u32> = match launch {
            Launch::Tests { .. } => {
                source.procedures.iter().take(MAX_ENTRY_LINES).map(|method| method.entry_line).collect()
            }
            _ if uri.kind() == ObjectKind::Program => Vec::from_iter(program_entry(&source.text)),
            _ => Vec::from_iter(source.procedure(None, "IF_OO_ADT_CLASSRUN~MAIN").map(|main| main.entry_line)),
        };
        lines.into_iter().map(|line| (uri.clone(), line)).collect()
    }
}
