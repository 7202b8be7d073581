//! Breakpoints on many places at once, within SAP's limit.

use crate::engine::breakpoints::MAX_ARMED;
use crate::engine::{Arming, BreakpointSpec, Engine, Result, Target};

/// How a list of places has fared.
pub struct Fitted {
    pub armed: usize,
    not_armed: usize,
    left_out: usize,
}

impl Fitted {
    /// Says at which of the places a run will not stop.
    pub fn shortfall(&self) -> Option<String> {
        let mut reasons = Vec::new();
        if self.not_armed > 0 {
            reasons.push(format!("SAP has not armed {} more: the list of breakpoints says why.", self.not_armed));
        }
        if self.left_out > 0 {
            reasons.push(format!("{} places have none, since SAP arms at most {MAX_ARMED}.", self.left_out));
        }
        (!reasons.is_empty()).then(|| reasons.join(" "))
    }
}

impl Engine {
    /// The first targets get the room that the other breakpoints leave. One that is there keeps its condition.
    pub async fn set_as_many_as_fit(&self, targets: Vec<Target>) -> Result<Fitted> {
        let known: Vec<_> = self.read(|state| state.breakpoints.iter().cloned().collect());
        let in_use = known.iter().filter(|breakpoint| breakpoint.enabled && !breakpoint.target.is_watch()).count();
        let mut room = MAX_ARMED.saturating_sub(in_use);

        let mut specs: Vec<BreakpointSpec> = Vec::new();
        let mut left_out = Vec::new();
        for target in targets {
            if specs.iter().any(|spec| spec.target == target) || left_out.contains(&target) {
                continue;
            }
            let old = known.iter().find(|breakpoint| breakpoint.target == target);
            let needs_room = old.is_none_or(|old| !old.enabled);
            if needs_room && room == 0 {
                left_out.push(target);
                continue;
            }
            room -= usize::from(needs_room);
            specs.push(BreakpointSpec { enabled: true, ..old.map_or(target.into(), |old| old.spec()) });
        }

        let set = if specs.is_empty() { Vec::new() } else { self.set_breakpoints(specs).await? };
        let armed = set.iter().filter(|breakpoint| breakpoint.arming() == Arming::Armed).count();
        Ok(Fitted { armed, not_armed: set.len() - armed, left_out: left_out.len() })
    }
}
