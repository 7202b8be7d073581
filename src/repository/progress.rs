//! Work that takes many requests: a few at a time, with reports, and with a time at which to give up.

use std::sync::Arc;

use futures_util::StreamExt;
use tokio::time::Instant;

/// Each request holds one of the system's work processes.
const AT_A_TIME: usize = 4;

#[derive(Clone, Default)]
pub struct Progress {
    /// It is told how many jobs are done, and of how many.
    report: Option<Arc<dyn Fn(usize, usize) + Send + Sync>>,
    deadline: Option<Instant>,
}

impl Progress {
    pub fn reporting(report: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { report: Some(Arc::new(report)), deadline: None }
    }

    pub fn until(deadline: Instant) -> Self {
        Self { report: None, deadline: Some(deadline) }
    }

    /// Gives the outcomes in order. There are fewer than jobs if the time has run out.
    pub async fn run<Job: Future>(&self, jobs: Vec<Job>) -> Vec<Job::Output> {
        let total = jobs.len();
        let mut running = futures_util::stream::iter(jobs).buffered(AT_A_TIME);
        let mut outcomes = Vec::new();
        loop {
            let next = match self.deadline {
                Some(deadline) => tokio::time::timeout_at(deadline, running.next()).await.unwrap_or(None),
                None => running.next().await,
            };
            let Some(outcome) = next else { return outcomes };
            outcomes.push(outcome);
            if let Some(report) = &self.report {
                report(outcomes.len(), total);
            }
        }
    }
}
