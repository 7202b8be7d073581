//! Running again with a trace, so that an origin has no gaps.

use std::sync::Arc;

use super::{Concern, Explanation, Start};
use crate::abap::path::{Path, Step as PathStep};
use crate::engine::run::{Plan, TracedLaunch};
use crate::engine::values::Wanted;
use crate::engine::{
    At, Engine, Error, Kind, Launch, Occasion, Recording, Result, Shape, SourceUri, Stop, StopId, clean_name,
};

impl TracedLaunch {
    /// `missed` is what the trace should have come to.
    pub(super) fn error_before(&self, missed: &str) -> Error {
        let cause = self.shortfall().map(|cause| format!(" {cause}")).unwrap_or_default();
        Error::new(Kind::NotFound, format!("The traced run has not come to {missed}.{cause}"))
    }
}

impl Engine {
    /// What was run last, if it can be traced from its start to its end.
    pub fn traceable_launch(&self) -> Result<Launch> {
        match self.read(|state| state.launch.last().cloned()) {
            Some(Launch::Measured(plain)) if matches!(*plain, Launch::Object(_) | Launch::Tests { .. }) => Ok(*plain),
            Some(launch @ (Launch::Object(_) | Launch::Report(_) | Launch::Tests { .. })) => Ok(launch),
            Some(launch) if launch.is_tests() => {
                Err(Error::new(Kind::NotFound, "No stop has been kept. Ask for the origin of a test, which traces it."))
            }
            _ => Err(Error::new(
                Kind::NotFound,
                "No stop has been kept. Run a class or a report, or stop a run and trace it.",
            )),
        }
    }

    /// Repeats the last launch with a trace from its start to its end, and answers from that.
    pub async fn origin_in_whole_run(&self, start: Start) -> Result<Explanation> {
        let launch = self.traceable_launch()?;
        let entries = self.entry_lines(&launch).await;
        self.trace_to_the_end(launch, entries, start).await
    }

    async fn trace_to_the_end(
        &self,
        launch: Launch,
        entries: Vec<(SourceUri, u32)>,
        start: Start,
    ) -> Result<Explanation> {
        let engine = self.permit_launch(&launch, Occasion::Repeat).await?;
        self.finish_runs().await?;
        let traced = engine.trace_launch(launch, entries, Plan::until(|_| false)).await?;

        let mut explanation = self.origin(At { stop: traced.last_stop, frame: 0 }, start).await?;
        if let Some(shortfall) = traced.shortfall() {
            explanation.tree.remark(shortfall, Concern::Gap);
        }
        Ok(explanation)
    }

    /// Repeats the last launch with a trace from its start, and gives the same origin at the same moment of that run.
    /// A run that is held goes on to its end first. The middle of a long loop is skipped, unless the run that is asked
    /// about has skipped one already.
    pub async fn origin_anew(&self, at: At, start: Start) -> Result<Explanation> {
        let earlier = self.past(at.stop)?;
        let launch = self.launch_behind(at.stop)?;
        if matches!(start, Start::Line(..)) {
            let entries = self.entries_towards(&launch, &earlier.stop).await?;
            return self.trace_to_the_end(launch, entries, start).await;
        }

        // A held run must not be let go for a launch that is then refused.
        let engine = self.permit_launch(&launch, Occasion::Repeat).await?;

        let name = if let Start::Value(name) = &start { Some(clean_name(name)?) } else { None };
        let moment = Moment { stop: earlier.stop, name };
        let entries = self.entries_towards(&launch, &moment.stop).await?;
        self.finish_runs().await?;

        let has_leapt = self.recording(Some(earlier.run), |kept| kept.stops.iter().any(|stop| stop.is_leap))?;
        let (goal, destination) = (moment.clone(), (!has_leapt).then(|| moment.stop.clone()));
        let steady_reads = moment.name.as_deref().map(row_around).unwrap_or_default();
        let plan = Plan { destination, steady_reads, ..Plan::until(move |stop| goal.is(stop)) };
        let traced = engine.trace_launch(launch, entries, plan).await?;

        // Only a run that has ended shows that the same values never came.
        let found = self.recording(Some(traced.run), |kept| moment.find_in(kept))?;
        let Some((stop, is_same)) = found.filter(|(_, is_same)| *is_same || traced.shortfall().is_none()) else {
            return Err(traced.error_before(&format!("that moment at {}", moment.stop.top().position())));
        };

        let mut explanation = self.origin(At { stop: stop.id, frame: at.frame }, start).await?;
        if !is_same {
            explanation.tree.remark("The traced run had other values here, so this is its last visit.", Concern::None);
        }
        Ok(explanation)
    }

    /// The launch that would come to this stop again.
    pub fn launch_behind(&self, stop: StopId) -> Result<Launch> {
        let is_latest = self.is_latest_run(self.past(stop)?.run);
        match self.read(|state| state.launch.last().cloned()) {
            Some(launch) if is_latest => Ok(launch),
            _ => {
                let message = "This run was not the last one started from here, so it cannot be repeated. \
                               Stop it earlier, and trace from there with steps into calls.";
                Err(Error::new(Kind::Refused, message))
            }
        }
    }

    /// The lines at which the run that has led to this stop begins.
    async fn entries_towards(&self, launch: &Launch, stop: &Stop) -> Result<Vec<(SourceUri, u32)>> {
        let outermost = stop.frames.iter().rfind(|frame| !frame.is_system && frame.source.is_some());
        let (None, Some(frame)) = (launch.source(), outermost) else {
            return Ok(self.entry_lines(launch).await);
        };
        let Some(uri) = &frame.source else { return Ok(Vec::new()) };
        let source = self.repository().source(uri).await?;
        Ok(source.procedure_at(frame.line).map(|procedure| source.entries_with_fixture(procedure)).unwrap_or_default())
    }
}

/// A cell is no variable in view, and its row tells which writes have made it.
fn row_around(name: &str) -> Wanted {
    let path = Path::new(name);
    let Some(last_row) = path.steps().iter().rposition(PathStep::is_row) else { return Wanted::default() };
    let row = String::from(path.up_to(last_row + 1));

    let mut wanted = Wanted::names([row.clone()]);
    wanted.extend(Wanted::parents([row]));
    wanted
}

/// A moment of a run, by which the same one is known in another.
#[derive(Clone)]
struct Moment {
    stop: Arc<Stop>,
    name: Option<String>,
}

impl Moment {
    fn is_at(&self, stop: &Stop) -> bool {
        let places = |stop: &Stop| {
            let own = stop.frames.iter().filter(|frame| !frame.is_system);
            own.map(|frame| (frame.source.clone(), frame.line)).collect::<Vec<_>>()
        };
        stop.top().line == self.stop.top().line && places(stop) == places(&self.stop)
    }

    /// Objects are numbered anew in each run, so only elementary values are compared.
    fn is(&self, stop: &Stop) -> bool {
        let (true, Some(then), Some(now)) = (self.is_at(stop), self.stop.values.get(&0), stop.values.get(&0)) else {
            return false;
        };
        let mut names: Vec<String> = then.top_level().into_iter().map(|node| node.path.into()).collect();
        names.extend(["SY-INDEX", "SY-TABIX"].map(String::from).into_iter().chain(self.name.clone()));
        names.iter().all(|name| match (then.find(name), now.find(name)) {
            (Some(then), Some(now)) if then.variable.shape == Shape::Elementary => {
                then.variable.value == now.variable.value
            }
            _ => true,
        })
    }

    /// The stop, and whether its values are the same too.
    fn find_in(&self, recording: &Recording) -> Option<(Arc<Stop>, bool)> {
        let same = recording.stops.iter().find(|stop| self.is(stop)).map(|stop| (stop.clone(), true));
        same.or_else(|| Some((recording.stops.iter().rfind(|stop| self.is_at(stop))?.clone(), false)))
    }
}
