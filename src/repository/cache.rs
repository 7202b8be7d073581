//! The active source of objects, and the one rule of its freshness.
//!
//! Each new question of the user's reads its sources anew, and shares them among its own parts. A held run keeps the
//! sources that it stands in.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::Source;
use crate::adt::{ObjectKind, Place, Position, SourceUri};
use crate::error::{Error, Kind, Result};
use crate::repository::Repository;

/// A search through a package must find its sources here again.
const MAX_CACHED_SOURCES: usize = 3_000;
/// These stay however large they are, since a stop needs the sources of its frames.
const MIN_CACHED_SOURCES: usize = 50;
/// This counts text. With its model, a source takes between five and six times as much.
const MAX_CACHED_BYTES: usize = 24 << 20;

/// The cell lets callers share one request.
#[derive(Clone, Default)]
struct Slot {
    epoch: u64,
    /// The number of the question for which it was read.
    question: u64,
    cell: Arc<OnceCell<Arc<Source>>>,
    /// What was read before. If the text is the same again, it need not be parsed again.
    earlier: Option<Arc<Source>>,
}

impl Slot {
    fn at_hand(&self) -> Option<&Arc<Source>> {
        self.cell.get().or(self.earlier.as_ref())
    }

    fn bytes(&self) -> usize {
        self.at_hand().map_or(0, |source| source.text.len())
    }
}

#[derive(Default)]
pub struct Cache(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    /// The source that was used last is last.
    by_uri: IndexMap<SourceUri, Slot>,
    question: u64,
}

impl Cache {
    fn slot(&self, uri: &SourceUri, epoch: u64) -> Slot {
        let Slots { by_uri, question } = &mut *self.0.lock();
        let slot = match by_uri.shift_remove(uri) {
            Some(known) if known.epoch == epoch && known.question == *question => known,
            known => {
                let earlier = known.and_then(|known| known.at_hand().cloned());
                Slot { epoch, question: *question, cell: Arc::default(), earlier }
            }
        };
        by_uri.insert(uri.clone(), slot.clone());

        let mut total: usize = by_uri.values().map(Slot::bytes).sum();
        while by_uri.len() > MAX_CACHED_SOURCES || (total > MAX_CACHED_BYTES && by_uri.len() > MIN_CACHED_SOURCES) {
            total -= by_uri.shift_remove_index(0).map_or(0, |(_, oldest)| oldest.bytes().min(total));
        }
        slot
    }

    /// Every source but those that `stay` is read again when it is next needed.
    fn begin_question(&self, stay: &[SourceUri]) {
        let Slots { by_uri, question } = &mut *self.0.lock();
        *question += 1;
        for uri in stay {
            if let Some(slot) = by_uri.get_mut(uri) {
                slot.question = *question;
            }
        }
    }
}

impl Repository<'_> {
    /// Call it for each new question about source. `shown` is the source on the screen, if the question is about a
    /// name in the text as the person sees it.
    pub fn begin_question(self, shown: Option<&SourceUri>) {
        let mut stay = self.debugger.sources_of_held_runs();
        stay.extend(shown.cloned());
        self.memory.cache.begin_question(&stay);
        self.memory.answers.forget_lists();
    }

    pub async fn source(self, uri: &SourceUri) -> Result<Arc<Source>> {
        if self.debugger.is_replay()
            && let Some(recorded) = self.debugger.recorded_source(uri)
        {
            return Ok(recorded);
        }

        // Boxed, since much awaits this, and the requests' state would fill a debug build's stack.
        let reading = Box::pin(async {
            match self.fetch_source(uri).await {
                Ok(text) => Ok(text),
                Err(error) => Err(self.explain_missing_source(uri, error.into()).await),
            }
        });
        self.fill_slot(uri, reading).await
    }

    /// Takes a text that is known to be active, although a read may still lag behind it.
    pub async fn keep_source(self, uri: &SourceUri, text: &str) -> Result<Arc<Source>> {
        self.fill_slot(uri, async { Ok(text.replace("\r\n", "\n")) }).await
    }

    /// `reading` is awaited only if the source is not at hand for this question.
    async fn fill_slot(self, uri: &SourceUri, reading: impl Future<Output = Result<String>>) -> Result<Arc<Source>> {
        let slot = self.memory.cache.slot(uri, self.debugger.source_epoch());
        let filling = async { self.parse_source(uri, reading.await?, slot.earlier.as_ref()).await };
        let source = slot.cell.get_or_try_init(|| filling).await?;
        self.debugger.note_source(source, slot.epoch);
        Ok(source.clone())
    }

    async fn parse_source(self, uri: &SourceUri, text: String, earlier: Option<&Arc<Source>>) -> Result<Arc<Source>> {
        self.memory.answers.note_source(uri, &text);
        if let Some(earlier) = earlier {
            if earlier.text == text {
                return Ok(earlier.clone());
            }
            self.debugger.note_changed_source();
        }

        let uri = uri.clone();
        tokio::task::spawn_blocking(|| Source::new(uri, text).into()).await.map_err(|_| Error::closing())
    }

    /// Says what is missing, if SAP has not found a source: the object, or only this part of it.
    pub async fn explain_missing_source(self, uri: &SourceUri, error: Error) -> Error {
        if error.kind != Kind::NotFound {
            return error;
        }

        let name = uri.name();
        let message = if uri.include() != "main" && self.metadata(uri).await.is_ok() {
            let include = if uri.include() == "testclasses" { "test" } else { uri.include() };
            format!("{name} has no {include} include. Eclipse creates one when you write in that tab.")
        } else if uri.kind() == ObjectKind::Other {
            format!("SAP serves no source for {name}.")
        } else {
            format!("{name} has no active source on this system. Check the name.")
        };
        Error::new(Kind::NotFound, message)
    }

    /// For a question that is about this one source.
    pub async fn current_source(self, uri: &SourceUri) -> Result<Arc<Source>> {
        self.begin_question(None);
        self.source(uri).await
    }

    /// Whatever is at hand, without a request.
    pub fn cached_source(self, uri: &SourceUri) -> Option<Arc<Source>> {
        self.memory.cache.0.lock().by_uri.get(uri)?.at_hand().cloned()
    }

    /// Like `cached_source`, but never one from before it was last edited.
    pub fn source_of_epoch(self, uri: &SourceUri, epoch: u64) -> Option<Arc<Source>> {
        self.memory.cache.0.lock().by_uri.get(uri).filter(|slot| slot.epoch == epoch)?.cell.get().cloned()
    }

    pub async fn line_of(self, place: &Place) -> Option<u32> {
        match place.position.as_ref()? {
            Position::Line(line) => Some(*line),
            position => self.source(&place.source).await.ok()?.line_of(position),
        }
    }
}
