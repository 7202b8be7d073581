//! Everything that a front end shows: a read-only view, composed of the parts.

use std::sync::Arc;

use serde::Serialize;

use super::access::Access;
use super::activity::ActivityLog;
use super::breakpoints::Breakpoints;
use super::history::Log;
use super::listener::Listener;
use super::run::{Launches, Runs};
use super::sources::Sources;
use super::values::Watches;
use super::{Dump, Ending, Error, Kind, Result, Run, Stop, StopId};

#[derive(Debug, Clone, Default)]
pub struct System {
    pub name: String,
    pub url: String,
    pub client: String,
    pub user: String,
    pub is_sandbox: bool,
    pub is_production: bool,
    pub is_insecure: bool,
    /// Whether there is no system, but only a recording.
    pub is_replay: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Idle,
    Listening,
    Running,
    Stopped,
    Finished,
    Dumped,
    Lost,
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub system: System,
    pub access: Access,
    pub listener: Listener,
    pub breakpoints: Breakpoints,
    pub watches: Watches,
    pub runs: Runs,
    pub launch: Launches,
    pub measurements: super::measuring::Measurements,
    pub log: Log,
    pub sources: Sources,
    pub activity: ActivityLog,
}

/// What the log tells of the state. It holds no value.
#[derive(Debug, PartialEq)]
pub(super) struct Outline {
    phase: Phase,
    listener: &'static str,
    breakpoints: usize,
    runs: usize,
    stop: Option<StopId>,
    is_launch_awaited: bool,
}

impl Snapshot {
    pub(super) fn outline(&self) -> Outline {
        Outline {
            phase: self.phase(),
            listener: self.listener.status().name(),
            breakpoints: self.breakpoints.len(),
            runs: self.runs.len(),
            stop: self.stop().map(|stop| stop.id),
            is_launch_awaited: self.launch.is_awaited(),
        }
    }

    pub fn phase(&self) -> Phase {
        match (self.run(), self.runs.ending()) {
            (Some(run), _) if run.is_moving => Phase::Running,
            (Some(run), _) if run.dump.is_some() => Phase::Dumped,
            (Some(_), _) => Phase::Stopped,
            (None, Some(Ending::Lost(_))) => Phase::Lost,
            _ if self.launch.is_awaited() || self.runs.attaching() > 0 => Phase::Running,
            (None, Some(Ending::Dumped(_))) => Phase::Dumped,
            (None, Some(_)) => Phase::Finished,
            _ if self.listener.is_on() => Phase::Listening,
            _ => Phase::Idle,
        }
    }

    /// The run that is shown and moved.
    pub fn run(&self) -> Option<&Run> {
        self.runs.first()
    }

    /// The stop that can be inspected now.
    pub fn stop(&self) -> Option<&Arc<Stop>> {
        self.run().filter(|run| !run.is_moving).map(|run| &run.stop)
    }

    pub fn require_stop(&self) -> Result<&Arc<Stop>> {
        self.stop().ok_or_else(|| match self.phase() {
            Phase::Running => Error::new(Kind::NotStopped, "The run is moving. Wait for its next stop."),
            _ => Error::new(Kind::NotStopped, "No run is stopped. Set a breakpoint, and start or wait for a run."),
        })
    }

    /// The run that stands at this stop, or why none does.
    pub fn run_at(&self, stop: StopId) -> Result<&Run> {
        if let Some(run) = self.runs.iter().find(|run| run.stop.id == stop && !run.is_moving) {
            return Ok(run);
        }
        let message = match self.require_stop() {
            Err(nothing_stopped) if self.runs.last_stop_id() == 0 => return Err(nothing_stopped),
            Err(_) => format!("The run has left stop {stop}, so nothing was done."),
            Ok(now) => format!("The run is at stop {}, not {stop}, so nothing was done.", now.id),
        };
        Err(Error::new(Kind::StaleStop, message))
    }

    pub fn dump(&self) -> Option<&Arc<Dump>> {
        match (self.run(), self.runs.ending()) {
            (Some(run), _) => run.dump.as_ref(),
            (None, Some(Ending::Dumped(dump))) => Some(dump),
            _ => None,
        }
    }
}
