//! Keeping an attached run's own breakpoints, watchpoints and settings up to date.

use super::{RunId, RunSession, StopId};
use crate::abap::expression::is_plain_abap;
use crate::abap::path::{Path, Step};
use crate::adt::{checkup, debuggee, watchpoints};
use crate::engine::fallbacks::Feature;
use crate::engine::values::{Expression, Wanted};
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
    /// Sends this run its own breakpoints and its watchpoints. A system that refuses the first is not asked again.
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
        let wanted = self.engine.read(|state| watchpoints_of(self.run, &state.breakpoints));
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
        let mut names = vec![variable.to_owned()];
        if let Some(condition) = condition {
            names.extend(variables_in(condition)?);
        }

        // SAP takes a name that it does not know, and a condition that it cannot evaluate, without a word.
        let mut values = Values::default();
        self.fetch(frame, Wanted::names(names.clone()), &mut values).await?;
        for name in &names {
            values.require(name)?;
        }

        match self.in_frame(frame, watchpoints::create(variable, condition)).await {
            Ok(watchpoint) => Ok(watchpoint.id),
            Err(error) => Err(self.engine.repository().name_missing(checkup::WATCHPOINTS, error).await),
        }
    }
}

/// Those that are switched on.
fn watchpoints_of(run: RunId, breakpoints: &[Breakpoint]) -> Vec<Breakpoint> {
    let mut found = Vec::new();
    for known in breakpoints {
        if known.is_on() && matches!(known.target, Target::Watch { run: own, .. } if own == run) {
            found.push(known.clone());
        }
    }
    found
}

/// The variables that must be there for SAP to evaluate a condition. Fails for a text that is none.
fn variables_in(condition: &str) -> Result<Vec<String>> {
    let Some(expression) = Expression::condition(condition).filter(|_| is_plain_abap(condition)) else {
        return Err(Error::invalid(format!(
            "`{condition}` is not an ABAP condition. SAP evaluates it, so write it as in a program: lv_total > '1.5'."
        )));
    };
    Ok(expression.names().iter().filter_map(|name| declared_part(&Path::new(name))).collect())
}

/// What exists of a path whatever the values are. A reference may be bound, a field symbol assigned and a class loaded later.
fn declared_part(path: &Path) -> Option<String> {
    if matches!(path.first_step(), Some(Step::Static(_))) {
        return None;
    }
    if path.starts_with('<') {
        return Some(path.root().into());
    }

    let components = path.steps().iter().take_while(|step| matches!(step, Step::Component(_))).count();
    Some(path.up_to(components).to_string())
}
