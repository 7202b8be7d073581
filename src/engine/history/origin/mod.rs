//! Gets a recording ready for an explanation: reads the value, fetches the sources, and if need be runs again.

mod neighbours;
mod retrace;
mod sources;
mod unit_test;

use crate::engine::{At, Engine, Error, Kind, Recording, Result, RunId, clean_name};
use crate::explain::{self, NoOrigin};
pub use crate::explain::{Concern, Course, Explanation, Origin, RecordedCall, Start, Suspect, Trail};
use crate::repository::MethodName;

impl Engine {
    pub async fn origin(&self, at: At, mut start: Start) -> Result<Explanation> {
        if let Start::Value(name) = &mut start {
            *name = clean_name(name)?;
            // What is read at the present stop is kept with it.
            if !self.is_past(at.stop) {
                self.evaluate(at, std::slice::from_ref(name)).await?.require(name)?;
            }
        }

        let run = self.past(at.stop)?.run;
        self.complete_sources(run).await;
        let recording = self.recording(Some(run), Recording::clone)?;

        let search = tokio::task::spawn_blocking(move || explain::explain(&recording, at, &start));
        Ok(search.await.map_err(|_| Error::closing())??)
    }

    /// What has run in the call of a frame. It sends nothing, and goes through the whole recording, so it blocks.
    pub fn course(&self, at: At) -> Option<Course> {
        explain::course(&self.recording(Some(self.past(at.stop).ok()?.run), Recording::clone).ok()?, at)
    }

    /// With no `run`, it is the last one. `procedure` may have its class or interface before it.
    pub async fn recorded_calls(&self, run: Option<RunId>, procedure: Option<&str>) -> Result<Vec<RecordedCall>> {
        let run = self.recording(run, |recording| recording.run)?;
        self.complete_sources(run).await;
        let recording = self.recording(Some(run), Recording::clone)?;

        let name = procedure.map(|typed| MethodName::parse(typed).method);
        let search = tokio::task::spawn_blocking(move || explain::calls(&recording, name.as_deref()));
        search.await.map_err(|_| Error::closing())
    }
}

impl From<NoOrigin> for Error {
    fn from(reason: NoOrigin) -> Self {
        let is_mistyped = matches!(reason, NoOrigin::NoPath(_) | NoOrigin::NoStatement(_) | NoOrigin::NoCondition(_));
        let kind = if is_mistyped { Kind::InvalidArguments } else { Kind::NotFound };
        Self::new(kind, reason.to_string())
    }
}
