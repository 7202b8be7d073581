//! The active source of objects, and knowing when it may have changed.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::Source;
use crate::adt::Position;
use crate::engine::{Engine, Error, Frame, Kind, Place, Result, RunId, Snapshot, SourceUri, StopId};

/// A search through a package must find its sources here again.
const MAX_CACHED_SOURCES: usize = 3_000;
/// These stay however large they are, since a stop needs the sources of its frames.
const MIN_CACHED_SOURCES: usize = 50;
const MAX_CACHED_BYTES: usize = 24 << 20;

/// What front ends see of sources.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    epoch: u64,
    cursor: Option<(SourceUri, u32)>,
}

/// Whoever shows a source asks for it again when this changes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SourceVersion {
    epoch: u64,
    run: Option<RunId>,
}

impl Sources {
    pub(in crate::engine) fn new(cursor: Option<(SourceUri, u32)>) -> Self {
        Self { epoch: 0, cursor }
    }

    /// Where the person is looking.
    pub fn cursor(&self) -> Option<&(SourceUri, u32)> {
        self.cursor.as_ref()
    }

    /// Rises when sources may have changed on the system.
    pub(in crate::engine) fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Has sources fetched again when they are next needed. Gives the new epoch.
    pub(in crate::engine) fn doubt(&mut self) -> u64 {
        self.epoch += 1;
        self.epoch
    }
}

impl Snapshot {
    /// For a past run, or else for the present. A run goes on in the source that it started with.
    pub fn source_version(&self, past_run: Option<RunId>) -> SourceVersion {
        SourceVersion { epoch: self.sources.epoch, run: past_run.or(self.run().map(|run| run.id)) }
    }
}

/// The cell holds a source for one epoch, and lets callers share one request.
#[derive(Clone, Default)]
struct Slot {
    epoch: u64,
    cell: Arc<OnceCell<Arc<Source>>>,
}

/// The source that was used last is last.
#[derive(Default)]
pub struct Cache(Mutex<IndexMap<SourceUri, Slot>>);

impl Cache {
    fn slot(&self, uri: &SourceUri, epoch: u64) -> Slot {
        let mut slots = self.0.lock();
        let known = slots.shift_remove(uri).filter(|slot| slot.epoch == epoch);
        let slot = known.unwrap_or(Slot { epoch, ..Slot::default() });
        slots.insert(uri.clone(), slot.clone());
        let bytes = |slot: &Slot| slot.cell.get().map_or(0, |source| source.text.len());
        let mut total: usize = slots.values().map(bytes).sum();
        while slots.len() > MAX_CACHED_SOURCES || (total > MAX_CACHED_BYTES && slots.len() > MIN_CACHED_SOURCES) {
            total -= slots.shift_remove_index(0).map_or(0, |(_, oldest)| bytes(&oldest).min(total));
        }
        slot
    }
}

impl Engine {
    pub async fn source(&self, uri: &SourceUri) -> Result<Arc<Source>> {
        if self.core.setup.is_replay
            && let Ok(Some(recorded)) = self.recording(None, |recording| recording.source(uri))
        {
            return Ok(recorded);
        }
        let slot = self.core.repository.cache.slot(uri, self.read(|state| state.sources.epoch));
        let source = slot.cell.get_or_try_init(|| self.read_source(uri.clone())).await?;
        self.record_source(source, slot.epoch);
        Ok(source.clone())
    }

    async fn read_source(&self, uri: SourceUri) -> Result<Arc<Source>> {
        let text = self.fetch_source(&uri).await.map_err(|error| match Error::from(error) {
            Error { kind: Kind::NotFound, .. } => Error::new(
                Kind::NotFound,
                format!("{} has no active source on this system. Check the name.", uri.title()),
            ),
            other => other,
        })?;
        self.core.repository.answers.note_source(&uri, &text);
        tokio::task::spawn_blocking(|| Source::new(uri, text).into()).await.map_err(|_| Error::closing())
    }

    /// As it is on the system now, unless a run is held, which goes on in the source that it started with.
    pub async fn current_source(&self, uri: &SourceUri) -> Result<Arc<Source>> {
        if self.read(|state| state.runs.is_empty()) {
            self.forget_sources();
        }
        self.source(uri).await
    }

    /// As it was at a stop, if it was kept with that.
    pub async fn source_at(&self, stop: Option<StopId>, uri: &SourceUri) -> Result<Arc<Source>> {
        if let Some(stop) = stop
            && let Ok(past) = self.past(stop)
            && let Ok(Some(kept)) = self.recording(Some(past.run), |recording| recording.source(uri))
        {
            return Ok(kept);
        }
        self.source(uri).await
    }

    /// As `source_at`, for showing it with its breakpoints: unless the stop is past, they move with their statements.
    pub async fn shown_source(&self, stop: Option<StopId>, uri: &SourceUri) -> Result<Arc<Source>> {
        let is_past = stop.is_some_and(|stop| self.read(|state| state.runs.iter().all(|run| run.stop.id != stop)));
        let source = self.source_at(stop, uri).await?;
        if !is_past {
            self.follow_source(&source);
        }
        Ok(source)
    }

    /// Whatever is at hand, without a request.
    pub fn cached_source(&self, uri: &SourceUri) -> Option<Arc<Source>> {
        self.core.repository.cache.0.lock().get(uri)?.cell.get().cloned()
    }

    /// Like `cached_source`, but never one from before it was last edited.
    pub(in crate::engine) fn source_of_epoch(&self, uri: &SourceUri, epoch: u64) -> Option<Arc<Source>> {
        self.core.repository.cache.0.lock().get(uri).filter(|slot| slot.epoch == epoch)?.cell.get().cloned()
    }

    /// Sources are fetched again when they are next needed.
    pub fn forget_sources(&self) {
        self.change(|state| state.sources.doubt());
    }

    /// Wakes nobody, since the cursor is only read on demand.
    pub fn set_cursor(&self, source: &SourceUri, line: u32) {
        self.core.state.send_if_modified(|state| {
            state.sources.cursor = Some((source.clone(), line));
            false
        });
    }

    /// The frame with its line worked out, if it can be.
    pub async fn located(&self, frame: &Frame) -> Frame {
        let Some(source) = frame.source.clone() else { return frame.clone() };
        let line = self.line_of(&Place { source, position: frame.unresolved.clone() }).await;
        line.map_or(frame.clone(), |line| Frame { line, unresolved: None, technical: None, ..frame.clone() })
    }

    pub async fn line_of(&self, place: &Place) -> Option<u32> {
        match place.position.as_ref()? {
            Position::Line(line) => Some(*line),
            position => self.source(&place.source).await.ok()?.line_of(position),
        }
    }
}
