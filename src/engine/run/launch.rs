//! Starting a run. Its request hangs for as long as the run is stopped, so nothing waits for it in line.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::launches::{LaunchState, TestMethod};
use super::spare::Spare;
use super::unshown::UnshownRuns;
use super::{Ending, Launch, Occasion, RunId};
use crate::adt::unit::{Risk, Selection};
use crate::adt::{self, Connection, Lane, Session};
use crate::config::Level;
use crate::engine::{Engine, Error, Kind, Object, Result, Snapshot, SourceUri, Test};
use crate::repository::MethodName;

/// How much longer than the other preparations a launch waits for the id of the newest dump.
const MARK_PATIENCE: Duration = Duration::from_millis(10);

/// Where a launch is to stop.
pub(super) enum Stops {
    AtBreakpoints,
    /// The breakpoints are muted until it has ended.
    Nowhere,
    /// Also at these lines, to be traced from there.
    TracedFrom(Vec<(SourceUri, u32)>),
    /// The same for a run that is not shown. All that is known of the last run stays as it is.
    Unshown(Vec<(SourceUri, u32)>),
}

impl Stops {
    /// The lines from which the run is traced, if it is.
    pub(super) fn traced_from(&self) -> Option<&Vec<(SourceUri, u32)>> {
        match self {
            Self::TracedFrom(entries) | Self::Unshown(entries) => Some(entries),
            Self::AtBreakpoints | Self::Nowhere => None,
        }
    }
}

pub struct Launcher {
    pub(super) session: Session,
    pub(super) spare: Spare,
    pub(super) unshown: UnshownRuns,
    /// Cancelling it gives up the wait for the run that was started last.
    pub(super) wait: Mutex<CancellationToken>,
}

impl Launcher {
    pub fn new(connection: &Arc<Connection>) -> Self {
        Self {
            session: Session::new(connection, Lane::Stateless),
            spare: Spare::default(),
            unshown: UnshownRuns::default(),
            wait: Mutex::default(),
        }
    }

    pub async fn close(&self) -> adt::Result<()> {
        self.session.close().await
    }
}

impl Snapshot {
    /// Gives the launch's number, and the dumped runs that have to make way.
    fn begin_launch(&mut self, launch: &Launch, stops: &Stops) -> Result<(u64, Vec<RunId>)> {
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
        let earlier = self.launch.results();
        let is_shown = !matches!(stops, Stops::Unshown(_));
        let epoch = if is_shown { self.sources.mark_stale() } else { self.launch.epoch() };
        let number = self.launch.begin(launch.clone(), epoch, shown_dump);
        if stops.traced_from().is_some() {
            let is_aside = earlier.launch.as_ref().is_some_and(|asked_for| asked_for != launch);
            self.launch.mark_traced(is_aside.then_some(earlier));
        }

        self.breakpoints.mute_for_launch(matches!(stops, Stops::Nowhere));
        if is_shown {
            self.breakpoints.reset_hits();
            self.log.clear();
            self.measurements.begin_launch();
        }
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
        self.permit_launch(&launch, Occasion::Asked).await?.begin_launch(launch, listen, Stops::AtBreakpoints)?.await
    }

    /// Like `launch`, with the breakpoints muted until the run has ended. A dump is still caught.
    pub async fn launch_without_stops(&self, launch: Launch) -> Result<()> {
        self.permit_launch(&launch, Occasion::Asked).await?.begin_launch(launch, true, Stops::Nowhere)?.await
    }

    /// For a handle from `permit_launch`. Returns at once, with the wait for the run's end.
    pub(super) fn begin_launch(
        &self,
        launch: Launch,
        listen: bool,
        stops: Stops,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.require(Level::Drive, "start runs")?;
        // A stop would spoil a measurement, so the breakpoints of a listener that is on are taken away meanwhile.
        let (listen, stops) = match launch {
            Launch::Measured(_) => (self.read(|state| state.listener.is_on()), Stops::Nowhere),
            _ => (listen, stops),
        };
        let (number, dumped) = self.change(|state| state.begin_launch(&launch, &stops))?;
        if !matches!(stops, Stops::Unshown(_)) {
            self.did(format!("ran {launch}"));
        }

        let wait = CancellationToken::new();
        std::mem::replace(&mut *self.core.launcher.wait.lock(), wait.clone()).cancel();

        Ok(self.owned(move |engine| async move {
            let answer = engine.prepare_and_trigger(&launch, dumped, listen, &stops, &wait).await;
            engine.finish_launch(number, answer.clone().ok().flatten()).await;
            answer.map(drop)
        }))
    }

    /// `None` if the wait for the answer was given up.
    async fn prepare_and_trigger(
        &self,
        launch: &Launch,
        dumped: Vec<RunId>,
        listen: bool,
        stops: &Stops,
        wait: &CancellationToken,
    ) -> Result<Option<(LaunchState, Ending)>> {
        let dump_mark = self.mark_dumps();
        self.prepare(launch, dumped, listen, stops).await?;

        // A mark that comes after the start could be the run's own dump.
        let dump_mark = tokio::time::timeout(MARK_PATIENCE, dump_mark).await.ok().and_then(|mark| mark.ok());
        if self.core.closing.is_cancelled() {
            return Err(Error::closing());
        }

        wait.run_until_cancelled(self.trigger(launch, dump_mark)).await.transpose()
    }

    async fn finish_launch(&self, number: u64, answer: Option<(LaunchState, Ending)>) {
        let (outcome, ending) = answer.unzip();
        let (is_last, is_unmuted) = self.change(|state| {
            let is_last = state.end_launch(number, outcome.unwrap_or_default(), ending);
            (is_last, is_last && state.breakpoints.mute_for_launch(false))
        });
        if !is_last {
            return;
        }

        self.close_spare();
        if self.core.user_set.set_entry_lines(Vec::new()).await || is_unmuted {
            // An entry line that stays armed is passed like any breakpoint that has been removed, and a breakpoint
            // that is not armed again shows as pending.
            drop(self.sync_if_armed().await);
        }
    }

    /// The tests of an object, or else of the package of that name.
    pub async fn tests_named(&self, name: &str) -> Result<Launch> {
        let unknown = match self.repository().resolve(name, None).await {
            Err(error) if error.kind == Kind::NotFound => error,
            resolved => return Ok(Launch::tests(&resolved?)),
        };
        let package =
            self.repository().objects_named(name.trim()).await?.into_iter().find(Object::is_package).ok_or(unknown)?;
        Ok(Launch::PackageTests { name: package.name, uri: package.uri, selection: Selection::up_to(Risk::Harmless) })
    }

    /// Releases the run that is held, and waits for its end. Runs that wait beside it may be somebody else's.
    pub async fn make_way_for_restart(&self) -> Result<()> {
        match self.read(|state| state.runs.iter().filter(|run| run.dump.is_none()).count()) {
            // A suite that stands at a dump has more tests to run.
            0 if !self.read(|state| state.launch.is_awaited() && !state.runs.is_empty()) => Ok(()),
            0 | 1 => self.finish_runs().await,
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

    /// A launch that runs one test, and stops at its start. A repeat of it stops there too, and no other run does.
    pub async fn find_test(&self, object: &SourceUri, class: Option<&str>, method: &str) -> Result<Launch> {
        let typed = MethodName::parse(method);
        let (class, method) = (typed.class.as_deref().or(class), typed.method.as_str());
        let is_meant = |test: &&Test| {
            let is_here = test.start.as_ref().is_some_and(|start| start.source.object_uri() == object.object_uri());
            is_here && test.method == method && class.is_none_or(|class| class == test.class)
        };

        let known = self.read(|state| state.launch.tests()?.iter().find(is_meant).cloned());
        let start = known.as_ref().and_then(|test| Some(test.start.as_ref()?.source.clone()));
        let source =
            self.repository().source(&start.or(object.with_include("testclasses")).unwrap_or(object.clone())).await?;
        let Some(procedure) = source.procedure(class, method) else {
            let names: Vec<_> = source.procedures.iter().map(|procedure| procedure.name.as_str()).collect();
            let message = format!("{} has no test {method}. It has: {}.", object.name(), names.join(", "));
            return Err(Error::new(Kind::NotFound, message));
        };

        let holder = self.holder_of_tests(object).await;
        let by_name = |class| format!("{}#testclass={class};testmethod={}", holder.object_uri(), procedure.name);
        let known_uri = known.as_ref().map(|test| test.uri.clone()).filter(|uri| !uri.is_empty());
        let only = known_uri.or(procedure.class.as_ref().map(by_name));

        let class = source.test_classes().into_iter().find(|class| Some(&class.name) == procedure.class.as_ref());
        let risk = known.map(|test| test.risk).or(class.map(|class| class.risk)).unwrap_or_default();
        let test =
            TestMethod { source: source.uri.clone(), class: procedure.class.clone(), name: procedure.name.clone() };
        let debugged = Some(test.into());
        Ok(Launch::Tests { object: object.clone(), only, selection: Selection::up_to(risk), debugged })
    }
}
