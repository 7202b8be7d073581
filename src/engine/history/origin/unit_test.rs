//! Explaining a unit test: it is run alone with a trace, and once more if its assertion needs values that were not read.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Explanation, Start};
use crate::engine::run::{Plan, TracedLaunch};
use crate::engine::values::Wanted;
use crate::engine::{
    At, Engine, Error, Frame, Kind, Launch, Occasion, Recording, Result, SourceUri, Stop, StopId, Test, Verdict,
};
use crate::explain::Unread;

/// A longer trace is not repeated for the sake of some rows.
const MAX_STOPS_OF_A_SECOND_LOOK: usize = 3_000;

/// Where a test stands in its source.
pub(super) struct TestCode {
    source: SourceUri,
    /// The lines at which its run can begin.
    pub entries: Vec<(SourceUri, u32)>,
    /// From its first statement to its end.
    lines: RangeInclusive<u32>,
    /// The statement at which SAP says that it has failed.
    failure: Option<(SourceUri, RangeInclusive<u32>)>,
}

impl TestCode {
    pub fn plan(&self) -> Plan {
        let (source, end) = (self.source.clone(), *self.lines.end());
        Plan::until(move |stop| stop.top().is_at(&source, end) || stop.top().procedure == "TEARDOWN")
    }

    fn destination(&self) -> Arc<Stop> {
        let (source, line) = match &self.failure {
            Some((source, lines)) => (source.clone(), *lines.start()),
            None => (self.source.clone(), *self.lines.end()),
        };
        let frame = Frame { source: Some(source), line, ..Frame::default() };
        Stop { frames: vec![frame.into()], ..Stop::default() }.into()
    }

    /// `has_ended` says that the trace has followed the test to its end.
    pub fn failing_stop(&self, recording: &Recording, has_ended: bool) -> Option<StopId> {
        let (source, lines) = self.failure.as_ref()?;
        let in_test = || recording.stops.iter().take_while(|stop| stop.top().procedure != "TEARDOWN");
        let is_there =
            |stop: &&Arc<Stop>| stop.top().source.as_ref() == Some(source) && lines.contains(&stop.top().line);

        // A failure in code where no run stops is taken to be in the last statement that has.
        let last_own = in_test().filter(|stop| !stop.top().is_system && has_ended).last();
        let there = in_test().filter(is_there).last().or(recording.stops.iter().rfind(is_there));
        there.or(last_own).map(|stop| stop.id)
    }

    fn last_statement(&self, recording: &Recording) -> Option<StopId> {
        let body = *self.lines.start()..*self.lines.end();
        let is_in_body =
            |stop: &&Arc<Stop>| stop.top().source.as_ref() == Some(&self.source) && body.contains(&stop.top().line);
        recording.stops.iter().rfind(is_in_body).map(|stop| stop.id)
    }
}

impl Engine {
    /// Gives the origin of what has failed, or else of what the test has asserted last.
    pub async fn origin_of_test(&self, test: &Test) -> Result<Explanation> {
        let launch = Launch::of_failed_test(test)?;
        let engine = self.permit_launch(&launch, Occasion::Repeat).await?;
        self.repository().begin_question(None);
        let code = self.code_of_test(test).await?;

        let plan = Plan { destination: Some(code.destination()), ..code.plan() };
        let first = engine.trace_launch(launch.clone(), code.entries.clone(), plan).await?;
        let explanation = self.explain_traced_test(test, &code, &first).await?;

        // One yes is for one run.
        let may_repeat = self.question_before(&launch, Occasion::Repeat).is_none() && first.shortfall().is_none();
        let is_short = |kept: &Recording| {
            kept.stops.len() <= MAX_STOPS_OF_A_SECOND_LOOK && kept.stops.iter().all(|stop| !stop.is_leap)
        };
        if explanation.unread.is_empty() || !may_repeat || !self.recording(Some(first.run), is_short)? {
            return Ok(explanation);
        }

        let plan = Plan { extra_reads: reads_by_step(&explanation.unread), ..code.plan() };
        let second = engine.trace_launch(launch, code.entries.clone(), plan).await?;
        self.core.history.forget_run(first.run);
        self.explain_traced_test(test, &code, &second).await
    }

    pub(super) async fn code_of_test(&self, test: &Test) -> Result<TestCode> {
        let place = test.alerts.iter().find(|alert| !alert.is_tolerable).and_then(|alert| alert.place.as_ref());
        let Some(start) = test.start.as_ref().filter(|_| place.is_some() || test.verdict() == Verdict::Passed) else {
            let message = "SAP does not say where this test has failed. Set a breakpoint in it, and trace from there.";
            return Err(Error::new(Kind::NotFound, message));
        };

        let source = self.repository().source(&start.source).await?;
        // A test that is inherited stands in another class.
        let method = source.procedure(Some(&test.class), &test.method).or(source.procedure(None, &test.method));
        let Some(method) = method else {
            let message =
                format!("{} no longer has the test {}. Run the tests again.", source.uri.title(), test.method);
            return Err(Error::new(Kind::NotFound, message));
        };

        let mut failure = None;
        if let Some(place) = place {
            let line = self.repository().line_of(place).await.unwrap_or(0);
            failure =
                Some((place.source.clone(), self.repository().source(&place.source).await?.statement_lines(line)));
        }
        let (entries, lines) = (source.entries_with_fixture(method), method.entry_line..=method.last_line);
        Ok(TestCode { source: source.uri.clone(), entries, lines, failure })
    }

    /// Whether the test that was run last and alone has fared as it did among the others.
    pub(super) fn has_fared_alike(&self, test: &Test) -> bool {
        let again = self.read(|state| state.launch.traced_tests());
        again.iter().all(|again| again.uri != test.uri || again.verdict() == test.verdict())
    }

    async fn explain_traced_test(&self, test: &Test, code: &TestCode, traced: &TracedLaunch) -> Result<Explanation> {
        let Some((source, lines)) = &code.failure else {
            let stop = self.recording(Some(traced.run), |kept| code.last_statement(kept))?;
            let stop = stop.ok_or_else(|| traced.error_before(&format!("a statement of {}", test.method)))?;
            return self.origin(At { stop, frame: 0 }, Start::Success).await;
        };

        if !self.has_fared_alike(test) {
            let message =
                format!("{} passes when it runs alone, so it depends on another test or on the time.", test.method);
            return Err(Error::new(Kind::NotFound, message));
        }
        let has_ended = traced.shortfall().is_none();
        let stop = self.recording(Some(traced.run), |kept| code.failing_stop(kept, has_ended).filter(|_| has_ended))?;
        let stop =
            stop.ok_or_else(|| traced.error_before(&format!("the failure at {}:{}", source.title(), lines.start())))?;
        self.origin(At { stop, frame: 0 }, Start::Failure).await
    }
}

/// A test takes the same steps each time, so the index of a stop is the number of the step that leads there.
fn reads_by_step(unread: &[Unread]) -> BTreeMap<u32, Wanted> {
    let mut reads: BTreeMap<u32, Wanted> = BTreeMap::new();
    for Unread { stop, names, parents } in unread {
        let wanted = reads.entry(*stop as u32).or_default();
        wanted.names.extend(names.iter().cloned());
        wanted.parents.extend(parents.iter().cloned());
    }
    reads
}
