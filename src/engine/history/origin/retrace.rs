//! Running again with a trace, so that an origin has no gaps.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Concern, Origin, Start};
use crate::engine::{
    At, Engine, Error, Kind, Launch, Occasion, Place, Recording, Result, RunId, Shape, SourceUri, Stop, StopId, Test,
    Verdict, clean_name,
};

impl Engine {
    /// Runs a test alone and traced, and gives the origin of what has failed, or else of what it has asserted last.
    pub async fn origin_of_test(&self, test: &Test) -> Result<Origin> {
        let failure = test.alerts.iter().find(|alert| !alert.is_tolerable).and_then(|alert| alert.place.clone());
        let Some(start) = test.start.as_ref().filter(|_| failure.is_some() || test.verdict() == Verdict::Passed) else {
            let message = "SAP does not say where this test has failed. Set a breakpoint in it, and trace from there.";
            return Err(Error::new(Kind::NotFound, message));
        };

        let launch = Launch::of_failed_test(test)?;
        let engine = self.permit_launch(&launch, Occasion::Repeat).await?;
        let run = self.past(engine.trace_test(launch, &start.source, test).await?)?.run;

        let stop = match failure {
            Some(failure) => self.stop_of_failure(run, test, &failure).await?,
            None => self.last_statement_of(run, test, &start.source).await?,
        };
        self.origin(At { stop, frame: 0 }, Start::Assertion).await
    }

    async fn stop_of_failure(&self, run: RunId, test: &Test, failure: &Place) -> Result<StopId> {
        let again = self.read(|state| state.launch.traced_tests());
        if again.iter().any(|again| again.uri == test.uri && again.verdict() == Verdict::Passed) {
            let message =
                format!("{} passes when it runs alone, so it depends on another test or on the time.", test.method);
            return Err(Error::new(Kind::NotFound, message));
        }

        let line = self.repository().line_of(failure).await.unwrap_or(0);
        let lines = self.repository().source(&failure.source).await?.statement_lines(line);
        self.last_stop_in(run, &failure.source, lines)?.ok_or_else(|| {
            let place = format!("{}:{line}", failure.source.title());
            Error::new(Kind::NotFound, format!("The trace has ended before it reached the failure at {place}."))
        })
    }

    async fn last_statement_of(&self, run: RunId, test: &Test, uri: &SourceUri) -> Result<StopId> {
        let source = self.repository().source(uri).await?;
        let body =
            source.procedure(Some(&test.class), &test.method).map(|method| method.entry_line..=method.last_line - 1);
        let stop = body.map(|lines| self.last_stop_in(run, uri, lines)).transpose()?.flatten();
        stop.ok_or_else(|| Error::new(Kind::NotFound, format!("{} has run no statement.", test.method)))
    }

    fn last_stop_in(&self, run: RunId, source: &SourceUri, lines: RangeInclusive<u32>) -> Result<Option<StopId>> {
        self.recording(Some(run), |recording| {
            let mut tops = recording.stops.iter().rev().map(|stop| (stop.id, stop.top()));
            tops.find(|(_, top)| top.source.as_ref() == Some(source) && lines.contains(&top.line)).map(|(id, _)| id)
        })
    }

    /// The class or report that was run last, which can be traced from its start to its end.
    pub fn traceable_launch(&self) -> Result<Launch> {
        match self.read(|state| state.launch.last().cloned()) {
            Some(launch @ Launch::Object(_)) => Ok(launch),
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
    pub async fn origin_in_whole_run(&self, start: Start) -> Result<Origin> {
        let launch = self.traceable_launch()?;
        let entries = self.entry_lines(&launch).await;
        self.trace_to_the_end(launch, entries, start).await
    }

    async fn trace_to_the_end(&self, launch: Launch, entries: Vec<(SourceUri, u32)>, start: Start) -> Result<Origin> {
        let engine = self.permit_launch(&launch, Occasion::Repeat).await?;
        self.finish_runs().await?;
        let stop = engine.trace_launch(launch, entries, Arc::new(|_| false)).await?;
        self.origin(At { stop, frame: 0 }, start).await
    }

    /// Repeats the last launch with a trace from its start, and gives the same origin at the same moment of that run.
    /// A run that is held goes on to its end first.
    pub async fn origin_anew(&self, at: At, start: Start) -> Result<Origin> {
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

        let goal = moment.clone();
        let last = engine.trace_launch(launch, entries, Arc::new(move |stop| goal.is(stop))).await?;
        let found = self.recording(Some(self.past(last)?.run), |kept| moment.find_in(kept))?;
        let Some((stop, is_same)) = found else {
            let message = format!("The traced run has not come to {}.", moment.stop.top().position());
            return Err(Error::new(Kind::NotFound, message));
        };

        let mut origin = self.origin(At { stop: stop.id, frame: at.frame }, start).await?;
        if !is_same {
            origin.remark("The traced run had other values here, so this is its last visit.", Concern::None);
        }
        Ok(origin)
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
        let (Launch::Http(_) | Launch::Tests { .. } | Launch::PackageTests { .. }, Some(frame)) = (launch, outermost)
        else {
            return Ok(self.entry_lines(launch).await);
        };
        let Some(uri) = &frame.source else { return Ok(Vec::new()) };
        let source = self.repository().source(uri).await?;
        Ok(source.procedure_at(frame.line).map(|procedure| source.entries_with_fixture(procedure)).unwrap_or_default())
    }

    async fn trace_test(&self, launch: Launch, uri: &SourceUri, test: &Test) -> Result<StopId> {
        let source = self.repository().current_source(uri).await?;
        let Some(method) = source.procedure(Some(&test.class), &test.method) else {
            let message = format!("{} no longer has the test {}. Run the tests again.", uri.title(), test.method);
            return Err(Error::new(Kind::NotFound, message));
        };
        let (place, end) = (uri.clone(), method.last_line);
        let is_over = move |stop: &Stop| stop.top().is_at(&place, end) || stop.top().procedure == "TEARDOWN";
        self.trace_launch(launch, source.entries_with_fixture(method), Arc::new(is_over)).await
    }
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
