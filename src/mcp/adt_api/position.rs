//! Where an `adt-api` client stands, since its tools name no run, stop or frame.

use crate::engine::{At, Error, Kind, Result, RunId, StopId};
use crate::mcp::Context;

/// What these tools keep between calls, as SAP would in the client's session.
#[derive(Default)]
pub struct Position {
    pub(super) frame: Option<At>,
    /// The runs that `debuggerListen` has returned.
    pub(super) announced: Vec<RunId>,
    /// Where the client believes the run to be. These tools name no stop, and a person may have stepped.
    pub(super) seen: Option<StopId>,
    /// How many of the client's calls of `debuggerListen` are under way.
    pub(super) listens: usize,
}

/// Counts a call of `debuggerListen` for as long as it lives.
pub(super) struct Listening<'a>(&'a Context);

impl<'a> Listening<'a> {
    pub(super) fn begin(context: &'a Context) -> Self {
        context.memory.lock().adt_api.listens += 1;
        Self(context)
    }
}

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        self.0.memory.lock().adt_api.listens -= 1;
    }
}

impl Context {
    pub(super) fn chosen_frame(&self) -> Result<At> {
        let stop = self.engine.read(|state| state.require_stop().map(|stop| stop.id))?;
        Ok(self.memory.lock().adt_api.frame.filter(|at| at.stop == stop).unwrap_or(At { stop, frame: 0 }))
    }

    /// In a shared session, the sessions and the other runs are not this client's to end.
    pub(super) async fn release_own_run(&self) -> Result<()> {
        let shown = self.engine.read(|state| state.run().map(|run| run.id));
        let is_own = shown.is_some_and(|run| self.memory.lock().adt_api.announced.contains(&run));
        if is_own { self.engine.release().await } else { Ok(()) }
    }

    pub(super) fn note_position(&self) {
        self.memory.lock().adt_api.seen = self.engine.read(|state| state.stop().map(|stop| stop.id));
    }

    /// Like `chosen_frame`, but fails once if the run is not where the client left it.
    pub(super) fn known_frame(&self) -> Result<At> {
        let at = self.chosen_frame()?;
        if self.memory.lock().adt_api.seen.replace(at.stop).is_none_or(|seen| seen == at.stop) {
            return Ok(at);
        }
        let position = self.engine.stop(at.stop)?.top().position();
        let message = format!(
            "The run has moved to {position} since your last look, so nothing was done. Call again if you still mean it."
        );
        Err(Error::new(Kind::StaleStop, message))
    }
}
