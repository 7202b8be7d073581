//! SAP's answers to look-ups, which can take it ten seconds. They are kept until a source is seen to have changed.

use std::any::Any;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::adt::checkup::Feature;
use crate::adt::{Query, SourceUri};
use crate::error::{Error, Kind, Result};
use crate::repository::Repository;

const MAX_ANSWERS: usize = 2_000;
/// The dictionary can change without any source being seen to, so no answer is kept for good.
const MAX_AGE: Duration = Duration::from_secs(600);

const LISTS: [&str; 2] = ["/usageReferences", "/nodestructure"];

#[derive(Default)]
pub struct Answers(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// The oldest is first.
    answers: IndexMap<Question, (Instant, Arc<dyn Any + Send + Sync>)>,
    /// The hash of each source's text when it was last fetched.
    sources: HashMap<SourceUri, u64>,
    /// Rises whenever the answers are dropped.
    generation: u64,
}

/// A request's target, and the hash of its body.
type Question = (String, u64);

impl Answers {
    pub(super) fn note_source(&self, uri: &SourceUri, text: &str) {
        let hash = FxBuildHasher.hash_one(text);
        let has_changed = self.0.lock().sources.insert(uri.clone(), hash).is_some_and(|old| old != hash);
        if has_changed {
            self.forget();
        }
    }

    fn forget(&self) {
        let mut kept = self.0.lock();
        kept.answers.clear();
        kept.generation += 1;
    }

    /// A list can grow by an object whose source is never read here, so it holds only for the question that asked for it.
    pub(super) fn forget_lists(&self) {
        self.0.lock().answers.retain(|(target, _), _| !LISTS.iter().any(|list| target.contains(list)));
    }

    fn generation(&self) -> u64 {
        self.0.lock().generation
    }

    fn get<T: Clone + 'static>(&self, question: &Question) -> Option<T> {
        let kept = self.0.lock();
        let (_, answer) = kept.answers.get(question).filter(|(since, _)| since.elapsed() < MAX_AGE)?;
        answer.downcast_ref().cloned()
    }

    /// An answer to a question from before a change is not kept.
    fn keep(&self, question: Question, answer: Arc<dyn Any + Send + Sync>, generation: u64) {
        let mut kept = self.0.lock();
        if kept.generation == generation {
            kept.answers.insert(question, (Instant::now(), answer));
        }
        if kept.answers.len() > MAX_ANSWERS {
            kept.answers.shift_remove_index(0);
        }
    }
}

impl Repository<'_> {
    /// Sends a query on the control lane, unless its answer is at hand.
    pub(super) async fn look_up<T: Clone + Send + Sync + 'static>(self, query: Query<T>) -> Result<T> {
        let answers = &self.memory.answers;
        let question = (query.request.target.clone(), FxBuildHasher.hash_one(&query.request.body));
        if let Some(answer) = answers.get(&question) {
            return Ok(answer);
        }
        let generation = answers.generation();
        let answer = self.session.call(query).await?;
        answers.keep(question, Arc::new(answer.clone()), generation);
        Ok(answer)
    }

    /// As `look_up`, for a question about something that exists: "not found" can only mean the resource.
    pub(super) async fn look_up_in<T: Clone + Send + Sync + 'static>(
        self,
        resource: Feature,
        query: Query<T>,
    ) -> Result<T> {
        self.look_up(query).await.map_err(|error| match error.kind {
            Kind::NotFound => Error::new(
                Kind::NotFound,
                format!("This system has no {} ({} gives 404): {}.", resource.name, resource.path, resource.without),
            ),
            _ => error,
        })
    }

    /// Does the work again if it has shown that a source has changed, since a kept answer may have misled it.
    pub(super) async fn with_fresh_answers<T, Work: Future<Output = T>>(self, work: impl Fn() -> Work) -> T {
        let generation = self.memory.answers.generation();
        let outcome = work().await;
        if self.memory.answers.generation() == generation { outcome } else { work().await }
    }

    pub fn forget_answers(self) {
        self.memory.answers.forget();
    }
}
