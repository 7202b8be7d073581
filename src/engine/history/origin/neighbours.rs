//! Tracing the tests beside a failed one, since what they have run tells where to look first.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Explanation;
use crate::engine::run::Comparison;
use crate::engine::{Engine, Error, Launch, Occasion, Recording, Result, Stop, Test, Verdict};
use crate::explain::{Check, checks_in};

const MAX_PASSED: usize = 10;
const MAX_FAILED: usize = 4;
/// No further test is started after this time.
const TIME: Duration = Duration::from_secs(7);

impl Engine {
    /// The tests that a comparison would run, in their order. Each is one that may be repeated without asking.
    pub fn neighbours_of(&self, failed: &Test) -> Vec<Test> {
        let all = self.read(|state| state.launch.tests().cloned()).unwrap_or_default();
        let Some(own) = all.iter().position(|test| test == failed && test.verdict() == Verdict::Failed) else {
            return Vec::new();
        };

        let object_of = |test: &Test| test.start.as_ref().map(|start| start.source.object_uri().to_owned());
        let needs_no_yes = |test: &Test| {
            Launch::of_failed_test(test).is_ok_and(|launch| self.question_before(&launch, Occasion::Repeat).is_none())
        };
        let mut others: Vec<_> = all.iter().enumerate().filter(|(index, _)| *index != own).collect();
        others.retain(|(_, test)| object_of(test) == object_of(failed) && needs_no_yes(test));
        others.sort_by_key(|(index, test)| (test.class != failed.class, index.abs_diff(own)));

        // Passed and failed ones take turns, so that there are some of each when the time runs out.
        let with = |verdict| others.iter().map(|(_, test)| *test).filter(move |test| test.verdict() == verdict);
        let passed = with(Verdict::Passed).take(MAX_PASSED).enumerate();
        let failed = with(Verdict::Failed).take(MAX_FAILED).enumerate().map(|(turn, test)| (2 * turn + 1, test));
        let mut chosen: Vec<_> = passed.chain(failed).collect();
        chosen.sort_by_key(|(turn, _)| *turn);
        chosen.into_iter().map(|(_, test)| test.clone()).collect()
    }

    /// Ranks the suspects anew. A launch, a fix or `cancel_trace` ends it early, and the tests up to there count.
    pub async fn compare_with_neighbours(&self, failed: &Test, mut explanation: Explanation) -> Result<Explanation> {
        let neighbours = self.neighbours_of(failed);
        let sources = self.recording(None, |recording| recording.sources.clone())?;
        if neighbours.is_empty() {
            return Ok(explanation);
        }
        let Some(comparison) = self.begin_comparison(neighbours.len() as u32) else { return Ok(explanation) };

        self.owned(move |engine| async move {
            let start = Instant::now();
            let mut reading = Vec::new();
            for (index, test) in neighbours.iter().enumerate() {
                if start.elapsed() > TIME || !comparison.note_done(index as u32) {
                    break;
                }
                // The ranking stands without this test, and the next would meet the same fault.
                let Ok(stops) = engine.trace_neighbour(&comparison, test).await else { break };
                if !stops.is_empty() && engine.has_fared_alike(test) {
                    let mut recording = Recording::default();
                    recording.sources = sources.clone();
                    reading.push(tokio::spawn(engine.clone().checks_of(test.clone(), recording, stops)));
                }
            }

            let mut tests = Vec::new();
            for checks in reading {
                tests.extend(checks.await.ok().and_then(Result::ok));
            }
            engine.did(format!("ranked the suspects with {} of the other tests", tests.len()));
            explanation.compare_with(&tests);
            Ok(explanation)
        })
        .await
    }

    async fn trace_neighbour(&self, comparison: &Comparison, test: &Test) -> Result<Vec<Arc<Stop>>> {
        let Ok(code) = self.code_of_test(test).await else { return Ok(Vec::new()) };
        comparison.trace(Launch::of_failed_test(test)?, code.entries.clone(), code.plan()).await
    }

    /// `recording` has the failed test's sources, and no stop yet.
    async fn checks_of(self, test: Test, mut recording: Recording, stops: Vec<Arc<Stop>>) -> Result<Vec<Check>> {
        for stop in stops {
            if let Some(uri) = stop.top().source.as_ref().filter(|_| !stop.top().is_system)
                && !recording.sources.contains_key(uri)
            {
                recording.sources.insert(uri.clone(), self.repository().source(uri).await.ok());
            }
            recording.keep(stop);
        }

        let code = self.code_of_test(&test).await?;
        let failure = code.failing_stop(&recording, false);
        // A trace that has ended before the failure would pass for that of a test which has passed.
        if failure.is_none() && test.verdict() == Verdict::Failed {
            return Ok(Vec::new());
        }
        tokio::task::spawn_blocking(move || checks_in(&recording, failure)).await.map_err(|_| Error::closing())
    }
}
