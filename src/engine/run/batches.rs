//! Sending a run's requests in one round trip, or one by one on a system that takes no batches.

use super::RunSession;
use crate::adt::batch::{Answers, Batch};
use crate::adt::{self, ErrorKind};
use crate::engine::fallbacks::Feature;

impl RunSession {
    /// A batch that only reads is sent again, one by one, if it fails. One that holds a step never is.
    pub(super) async fn send_batch(&mut self, batch: Batch) -> Answers {
        let session = self.http.clone();
        if !self.has_batch || batch.len() < 2 {
            return batch.send_one_by_one(&session).await;
        }

        let answers = batch.send_at_once(&session).await;
        if batch.moves() > 0 {
            match &answers.refusal {
                Some(refusal) if batch.moves() == 1 => self.stop_batching(refusal),
                Some(refusal) => self.engine.avoid(Feature::LongBatches, refusal),
                None => {}
            }
            return answers;
        }

        // A system may also take the batch, and refuse what is in it.
        let refused_part =
            answers.first_failure().filter(|error| error.is_refusal() || error.kind == ErrorKind::NotAttached);
        let Some(refusal) = answers.refusal.clone().or(refused_part) else { return answers };

        let answers = batch.send_one_by_one(&session).await;
        if answers.first_failure().is_none() {
            self.stop_batching(&refusal);
        }
        answers
    }

    fn stop_batching(&mut self, refusal: &adt::Error) {
        self.has_batch = false;
        self.engine.avoid(Feature::Batches, refusal);
    }
}
