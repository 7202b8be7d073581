//! Source as the session sees it: when it may have changed, how it was at a stop, and what the repository is told.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{At, Engine, Frame, Place, Recording, Result, RunId, Shape, Snapshot, SourceUri, StopId, clean_name};
use crate::config::Level;
use crate::repository::{Debugger, Mention, Repository, Source};

/// What front ends see of sources.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    epoch: u64,
    /// How often a source has been seen to have changed.
    changes: u64,
    cursor: Option<(SourceUri, u32)>,
}

/// Whoever shows a source asks for it again when this changes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SourceVersion {
    epoch: u64,
    changes: u64,
    run: Option<RunId>,
}

impl Sources {
    pub(super) fn new(cursor: Option<(SourceUri, u32)>) -> Self {
        Self { epoch: 0, changes: 0, cursor }
    }

    /// Where the person is looking.
    pub fn cursor(&self) -> Option<&(SourceUri, u32)> {
        self.cursor.as_ref()
    }

    /// Rises when sources may have changed on the system.
    pub(super) fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Has sources fetched again when they are next needed. Gives the new epoch.
    pub(super) fn mark_stale(&mut self) -> u64 {
        self.epoch += 1;
        self.epoch
    }
}

impl Snapshot {
    /// For a past run, or else for the present. A run goes on in the source that it started with.
    pub fn source_version(&self, past_run: Option<RunId>) -> SourceVersion {
        SourceVersion {
            epoch: self.sources.epoch,
            changes: self.sources.changes,
            run: past_run.or(self.run().map(|run| run.id)),
        }
    }
}

impl Engine {
    pub fn repository(&self) -> Repository<'_> {
        Repository::new(&self.core.control, &self.core.repository, self)
    }

    /// As it was at a stop, if it was kept with that.
    pub async fn source_at(&self, stop: Option<StopId>, uri: &SourceUri) -> Result<Arc<Source>> {
        if let Some(stop) = stop
            && let Ok(past) = self.past(stop)
            && let Ok(Some(kept)) = self.recording(Some(past.run), |recording| recording.source(uri))
        {
            return Ok(kept);
        }
        self.repository().source(uri).await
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

    /// Sources are fetched again when they are next needed.
    pub fn forget_sources(&self) {
        self.change(|state| state.sources.mark_stale());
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
        let line = self.repository().line_of(&Place { source, position: frame.unresolved.clone() }).await;
        line.map_or(frame.clone(), |line| Frame { line, unresolved: None, technical: None, ..frame.clone() })
    }

    /// The class of the object that is called, if a frame of the stopped run is in that procedure.
    async fn class_of_receiver(&self, call: &Mention) -> Option<String> {
        let stop = self.read(|state| state.stop().cloned())?;
        let source = &call.source;
        let frame = stop.frames.iter().position(|frame| {
            frame.source.as_ref() == Some(&source.uri)
                && source.procedure_at(frame.line) == source.procedure_at(call.line())
        })?;

        // After another call, the object is a result that no variable holds.
        let is_chained = call.name.parts.iter().rev().skip(1).any(|part| part.is_call);
        if is_chained || !call.name.last().is_call {
            return None;
        }
        let receiver = call.name.variable()?;
        let name = clean_name(&source.text[receiver.span]).ok()?;

        // The order is a courtesy, so a variable that cannot be read leaves it as it is.
        let values = self.evaluate(At { stop: stop.id, frame }, std::slice::from_ref(&name)).await.ok()?;
        let object = values.find(&name).filter(|node| node.variable.shape == Shape::Object)?.variable;
        Some(object.value.rsplit_once('=')?.1.trim_end_matches('}').to_uppercase())
    }
}

impl Debugger for Engine {
    fn source_epoch(&self) -> u64 {
        self.read(|state| state.sources.epoch)
    }

    fn is_replay(&self) -> bool {
        self.core.setup.is_replay
    }

    fn recorded_source(&self, uri: &SourceUri) -> Option<Arc<Source>> {
        self.recording(None, |recording| recording.source(uri)).ok()?
    }

    fn recorded_object(&self, name: &str) -> Option<SourceUri> {
        self.recording(None, |recording| recording.object_named(name)).ok()?
    }

    fn sources_of_held_runs(&self) -> Vec<SourceUri> {
        let mut uris = Vec::new();
        for run in self.read(|state| state.runs.iter().map(|run| run.id).collect::<Vec<_>>()) {
            uris.extend(self.recording(Some(run), Recording::source_uris).unwrap_or_default());
        }
        uris
    }

    fn running_programs(&self) -> Vec<String> {
        self.read(|state| {
            let frames = state.run().into_iter().flat_map(|run| &run.stop.frames);
            frames.map(|frame| frame.program.clone()).chain(state.launch.last().map(ToString::to_string)).collect()
        })
    }

    fn live_class<'a>(&'a self, call: &'a Mention) -> BoxFuture<'a, Option<String>> {
        Box::pin(self.class_of_receiver(call))
    }

    fn permit_reading(&self, table: &str) -> Result<()> {
        self.require(Level::Drive, &format!("read the table {table}"))
    }

    fn note_source(&self, source: &Arc<Source>, epoch: u64) {
        self.record_source(source, epoch);
    }

    fn note_changed_source(&self) {
        self.change(|state| state.sources.changes += 1);
    }
}
