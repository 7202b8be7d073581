//! Keeping an attached run's own breakpoints, watchpoints and settings up to date.

use super::{RunSession, StopId};
use crate::adt::{checkup, debuggee, watchpoints};
use crate::engine::fallbacks::Feature;
use crate::engine::values::Wanted;
use crate::engine::{Arming, Breakpoint, Engine, Error, Result, Settings, Target, Values};

impl Engine {
    fn stops_of_live_runs(&self) -> Vec<StopId> {
        self.read(|state| state.runs.iter().filter(|run| run.dump.is_none()).map(|run| run.stop.id).collect())
    }

    /// A run that is moving is armed at its next stop.
    pub(in crate::engine) async fn arm_stopped_runs(&self) -> Result<()> {
        for stop in self.stops_of_live_runs() {
            if let Ok(mut session) = self.session_at(stop).await {
                session.arm().await?;
            }
        }
        Ok(())
    }

    /// Gives the settings that are then in force, if a run was there to tell.
    pub(in crate::engine) async fn configure_stopped_runs(&self, settings: Settings) -> Result<Option<Settings>> {
        let mut in_force = None;
        for stop in self.stops_of_live_runs() {
            if let Ok(mut session) = self.session_at(stop).await {
                let answer = session.http.call(debuggee::set_settings(settings)).await;
                in_force = Some(session.check(answer)?);
            }
        }
        Ok(in_force)
    }
}

impl RunSession {
    async fn arm(&mut self) -> Result<()> {
        if !self.engine.avoids(Feature::RunBreakpoints) {
            match self.engine.arm_run(&self.http, &mut self.breakpoints).await {
                // A status of 500 may be a passing fault, and is tried again.
                Err(refusal) if refusal.is_refusal() && !refusal.is_passing() => {
                    self.engine.avoid(Feature::RunBreakpoints, &refusal);
                    return Err(refusal.into());
                }
                armed => self.check(armed)?,
            }
        }
        self.arm_watchpoints().await;
        Ok(())
    }

    /// At a stop, so that the next move does not have to.
    pub(super) async fn arm_ahead(&mut self) {
        // The next move tries again, and reports a failure.
        drop(self.arm().await);
    }

    /// A run must not move past breakpoints that it has not been given.
    pub(super) async fn arm_for_move(&mut self) -> Result<()> {
        self.arm().await.map_err(|error| {
            let message = format!("The run was not moved, because its breakpoints could not be armed. {error}");
            Error { message, ..error }
        })
    }

    async fn arm_watchpoints(&mut self) {
        let is_own =
            |known: &&Breakpoint| known.is_on() && matches!(known.target, Target::Watch { run, .. } if run == self.run);
        let wanted: Vec<Breakpoint> =
            self.engine.read(|state| state.breakpoints.iter().filter(is_own).cloned().collect());
        let (pending, answered): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|known| known.arming() == Arming::Pending);
        let outdated: Vec<_> =
            self.watchpoints.extract_if(|id, _| answered.iter().all(|known| known.id != *id)).collect();
        for (_, sap_id) in outdated {
            // A watchpoint that stays makes a stop too many, which says what it is.
            drop(self.http.call(watchpoints::delete(&sap_id)).await);
        }
        for Breakpoint { id, target, condition, .. } in pending {
            let Target::Watch { variable, frame, .. } = target else { continue };
            let refusal = match self.create_watchpoint(&variable, frame, condition.as_deref()).await {
                Ok(sap_id) => {
                    self.watchpoints.insert(id, sap_id);
                    None
                }
                Err(error) => {
                    self.engine.warn(format!("There is no watchpoint on {variable}: {error}"));
                    Some(error.message)
                }
            };
            self.engine.change(|state| state.breakpoints.confirm_watchpoint(id, refusal));
        }
    }

    /// Gives SAP's id for it.
    async fn create_watchpoint(&mut self, variable: &str, frame: usize, condition: Option<&str>) -> Result<String> {
        // SAP watches a name that it does not know without a word, and never stops.
        let mut values = Values::default();
        self.fetch(frame, Wanted::names([variable.into()]), &mut values).await?;
        values.require(variable)?;
        match self.in_frame(frame, watchpoints::create(variable, condition)).await {
            Ok(watchpoint) => Ok(watchpoint.id),
            Err(error) => Err(self.engine.repository().name_missing(checkup::WATCHPOINTS, error).await),
        }
    }
}
