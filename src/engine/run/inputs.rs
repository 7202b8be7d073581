//! Writing a report's inputs. ADT takes none, so the run is caught at its first statement after the selection screen.
//!
//! With its defaults a report may do just what an input was to prevent, as with a test mode. So it is not started unless
//! it will be caught, and it is ended there unless every value has arrived.

use std::sync::Arc;

use super::launches::ReportCall;
use super::reading::StopData;
use super::{Ending, Launch, RunSession, Step};
use crate::abap::value::stored_form;
use crate::adt::debuggee::{self, StopAnswer};
use crate::adt::{ErrorKind, variables};
use crate::engine::values::{Wanted, holds};
use crate::engine::{Engine, Error, Kind, Result, SourceUri, Values};

/// Breakpoints in `INITIALIZATION` or in the screen's events are passed so many times.
const MAX_EARLY_STOPS: usize = 200;

impl Engine {
    pub(super) async fn entry_of_report(&self, call: &ReportCall) -> Result<(SourceUri, u32)> {
        self.repository().report(&call.source).await?.entry().ok_or_else(|| {
            let name = call.source.name();
            Error::new(
                Kind::NotFound,
                format!("{name} has no statement after its selection screen, so it takes no inputs from here."),
            )
        })
    }

    pub(super) async fn require_caught_at(&self, (source, line): &(SourceUri, u32)) -> Result<()> {
        let is_for_us =
            self.read(|state| state.listener.is_on() && state.listener.identity().subject() == state.system.user);
        let cause = if !is_for_us {
            "your own runs are not being debugged".into()
        } else if !self.is_armed_at(source, *line).await {
            format!("SAP has not armed a breakpoint at {}:{line}", source.title())
        } else {
            return Ok(());
        };
        Err(Error::new(Kind::Refused, format!("Nothing was run. The inputs cannot be written, since {cause}.")))
    }
}

impl RunSession {
    /// Gives the stop to go on from, which for any other run is the one that is passed. `None` if the run is over.
    pub(super) async fn with_inputs(&mut self, answer: StopAnswer, data: StopData) -> Option<(StopAnswer, StopData)> {
        let Some((call, entry)) = self.awaited_inputs(&data) else { return Some((answer, data)) };
        let written = self.write_inputs(&call, &entry, answer, data).await;
        if self.is_over() {
            return None;
        }

        self.engine.change(|state| state.launch.set_awaited_line(None));
        let error = match written {
            Ok(stop) => return Some(stop),
            Err(error) => error,
        };

        let name = call.source.name();
        match self.http.call(debuggee::terminate()).await {
            Err(failure) if failure.kind != ErrorKind::Ended => {
                let message = format!("{name} may go on without its inputs. {error} It could not be ended: {failure}");
                self.end(Ending::Lost(message));
            }
            _ => {
                self.engine
                    .warn(format!("{name} was ended before its first statement, since it lacks its inputs. {error}"));
                self.end(Ending::Terminated);
            }
        }
        None
    }

    fn awaited_inputs(&self, data: &StopData) -> Option<(Arc<ReportCall>, (SourceUri, u32))> {
        self.engine.read(|state| {
            let Launch::Report(call) = state.launch.awaited()? else { return None };
            let is_that_run = self.hit.debuggee_user == state.system.user
                && !self.hit.is_post_mortem()
                && data.stack.iter().any(|entry| entry.program == call.source.name());
            Some((call.clone(), state.launch.awaited_line().filter(|_| is_that_run)?.clone()))
        })
    }

    async fn write_inputs(
        &mut self,
        call: &ReportCall,
        (source, line): &(SourceUri, u32),
        mut answer: StopAnswer,
        mut data: StopData,
    ) -> Result<(StopAnswer, StopData)> {
        let mut early_stops = 0;
        while !self.frame(&data.stack[0], true).await.is_at(source, *line) {
            if answer.is_non_exclusive || early_stops == MAX_EARLY_STOPS {
                return Err(Error::new(Kind::Refused, "It keeps stopping before that. Disable the breakpoints there."));
            }
            if early_stops == 0 {
                self.engine.warn("A run with inputs does not stop before its selection screen is done.");
            }

            early_stops += 1;
            let (moved, read) = self.step_and_read(&Step::Continue).await;
            (answer, data) = (self.check(moved)?, self.check(read)?);
        }

        self.stack = data.stack;
        self.write_values(&call.values).await?;
        let data = self.read_stop_patiently().await;
        Ok((answer, self.check(data)?))
    }

    async fn write_values(&mut self, inputs: &[(String, String)]) -> Result<()> {
        let names = Wanted::names(inputs.iter().map(|(name, _)| name.clone()));
        let (mut before, mut after) = (Values::default(), Values::default());
        self.fetch(0, names.clone(), &mut before).await?;

        let mut written = Vec::new();
        for (name, text) in inputs {
            let variable = before.require(name)?.variable;
            let value = stored_form(&variable.technical_type, text)
                .map_err(|advice| Error::invalid(format!("{name}: {advice}")))?;
            let outcome = self.in_frame(0, variables::write(&variable.id, &value)).await;
            outcome
                .map_err(|error| Error::new(error.kind, format!("SAP has not taken the value of {name}. {error}")))?;
            written.push((name, value));
        }

        self.fetch(0, names, &mut after).await?;
        for (name, value) in written {
            let stored = after.require(name)?.variable;
            if !holds(&stored, &value) {
                let (kind, stored) = (stored.type_text(), self.engine.gate().value(name, &stored.value));
                return Err(Error::invalid(format!("{name} is of type {kind}, and its value has become `{stored}`.")));
            }
        }
        Ok(())
    }
}
