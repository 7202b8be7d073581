//! Steps that skip: on to the next statement that is not SAP's, and into one chosen call of a statement.
//!
//! SAP has neither. So each is made of single steps, and the run never goes past the place that is wanted.

use std::ops::RangeInclusive;

use super::trace::TraceEnd;
use super::{Reason, Step, Stop, StopId, Trace, Until};
use crate::abap::names::without_interface;
use crate::abap::path::Path;
use crate::engine::{Engine, Error, Kind, Result};
use crate::repository::MethodName;

/// Each is a round trip.
const MAX_STEPS: u32 = 2_000;

pub enum Skip {
    ToOwnCode,
    IntoCall {
        name: String,
        /// How many frames there are at the calling statement, and its lines.
        depth: usize,
        lines: RangeInclusive<u32>,
    },
}

impl std::fmt::Display for Skip {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::ToOwnCode => write!(out, "step on to code that is not SAP's"),
            Self::IntoCall { name, .. } => write!(out, "step into {name}"),
        }
    }
}

impl Skip {
    pub(super) fn ending_at(&self, stop: &Stop) -> Option<TraceEnd> {
        let top = stop.top();
        let ending = match self {
            Self::ToOwnCode => (!top.is_saps()).then_some(TraceEnd::Goal),
            Self::IntoCall { name, depth, lines } => {
                let is_meant = without_interface(Path::new(&*top.procedure).last_name()) == name;
                let has_left =
                    stop.frames.len() < *depth || (stop.frames.len() == *depth && !lines.contains(&top.line));
                if is_meant && stop.frames.len() == depth + 1 {
                    Some(TraceEnd::Goal)
                } else {
                    has_left.then_some(TraceEnd::NoCall)
                }
            }
        };
        ending.or((stop.reason != Reason::Step).then_some(TraceEnd::Breakpoint))
    }

    /// A step over or out of another call may also run the call that is wanted, so that one is left by a step into.
    pub(super) fn step_from(&self, here: &Stop, engine: &Engine) -> Step {
        let Self::IntoCall { depth, .. } = self else { return Step::Into };
        let top = here.top();
        if here.frames.len() > depth + 1 {
            return Step::Out;
        }

        let source = top.source.as_ref().and_then(|uri| engine.repository().cached_source(uri));
        let stays_inside = source.as_ref().and_then(|source| source.statement_at(top.line)).is_some_and(|statement| {
            let is_last = statement.next().is_none_or(|next| next.kind().ends_procedure());
            !is_last && !statement.kind().ends_procedure() && !statement.kind().steers()
        });
        if here.frames.len() > *depth && stays_inside { Step::Over } else { Step::Into }
    }
}

impl Engine {
    /// Also stops in a customer's code that SAP's calls. Gives a remark if the run stands anywhere else.
    pub async fn step_to_own_code(&self, stop: StopId) -> Result<Option<String>> {
        self.skip(Skip::ToOwnCode, stop).await
    }

    /// `typed` names one of the calls in the statement at which the run stands.
    pub async fn step_into_call(&self, typed: &str, stop: StopId) -> Result<Option<String>> {
        let here = self.read(|state| state.run_at(stop).map(|run| run.stop.clone()))?;
        let Some(uri) = &here.top().source else {
            return Err(Error::new(Kind::NotFound, "This frame has no source, so its calls are not known."));
        };

        let source = self.source_at(Some(stop), uri).await?;
        let lines = source.statement_lines(here.top().line);
        let calls = source.statements_in(lines.clone()).flat_map(|statement| &statement.flow().calls);
        let names: Vec<&str> = calls.filter(|call| !call.name.is_empty()).map(|call| call.name.as_str()).collect();

        let name = without_interface(&MethodName::parse(typed).method).to_owned();
        if !names.contains(&name.as_str()) {
            let own =
                if names.is_empty() { "It makes no call".into() } else { format!("It calls {}", names.join(", ")) };
            return Err(Error::invalid(format!("This statement does not call {name}, so no step was taken. {own}.")));
        }
        self.skip(Skip::IntoCall { name, depth: here.frames.len(), lines }, stop).await
    }

    async fn skip(&self, skip: Skip, stop: StopId) -> Result<Option<String>> {
        let trace = Trace { steps: MAX_STEPS, step: Step::Into, until: Some(Until::Skipped(skip)) };
        let traced = self.trace(trace, stop).await?;
        Ok(match traced.ending {
            TraceEnd::Goal | TraceEnd::RunEnded | TraceEnd::Breakpoint => None,
            TraceEnd::OutOfSteps => {
                Some(format!("The limit of {MAX_STEPS} steps was met on the way. The run stands here."))
            }
            other => Some(format!("The run stands here, since {}.", other.text())),
        })
    }
}
