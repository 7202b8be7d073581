//! The calls in a recording, with their arguments and results.

use super::timeline::{CallId, Timeline, with_timeline};
use crate::abap::names::without_interface;
use crate::abap::source::declarations::Section;
use crate::recording::{Recording, StopId};

pub struct RecordedCall {
    /// Its first stop.
    pub stop: StopId,
    pub procedure: String,
    /// How many of its callers are not SAP's.
    pub depth: usize,
    /// Each parameter that takes a value, with the value at the first stop. One that was not read is left out.
    pub arguments: Vec<(String, String)>,
    /// `None` unless it returns a value, and the recording has that at its end.
    pub result: Option<(String, String)>,
}

/// The calls that the recording has from their first statement on, in order. `name` chooses those of one procedure.
pub fn calls(recording: &Recording, name: Option<&str>) -> Vec<RecordedCall> {
    with_timeline(recording, |timeline| calls_in(timeline, name))
}

fn calls_in(timeline: &Timeline, name: Option<&str>) -> Vec<RecordedCall> {
    let mut calls = Vec::new();
    for (id, call) in timeline.calls.iter().enumerate().filter(|(_, call)| call.is_whole) {
        let first = &timeline.recording.stops[call.first_stop];
        let procedure = &first.top().procedure;
        if name.is_none_or(|name| name == procedure || name == without_interface(procedure)) {
            calls.push(RecordedCall {
                stop: first.id,
                procedure: procedure.clone(),
                depth: first.frames[1..].iter().filter(|caller| !caller.is_system).count(),
                arguments: timeline.arguments_of(id),
                result: timeline.result_of(id),
            });
        }
    }
    calls
}

impl Timeline<'_> {
    fn arguments_of(&self, call: CallId) -> Vec<(String, String)> {
        let mut arguments = Vec::new();
        for parameter in self.parameters(call) {
            let takes_value = !matches!(parameter.section, Section::Exporting | Section::Returning);
            if takes_value && let Some(seen) = self.seen(call, self.calls[call].first_stop, &parameter.name) {
                arguments.push((parameter.name.to_string(), seen.text));
            }
        }
        arguments
    }

    fn result_of(&self, call: CallId) -> Option<(String, String)> {
        let parameter = self.parameters(call).iter().find(|parameter| parameter.section == Section::Returning)?;
        let last_stop = self.calls[call].last_stop;
        let last = self.statement(&self.moments[last_stop]?);

        let is_at_end = last.kind().ends_procedure();
        is_at_end.then(|| Some((parameter.name.to_string(), self.seen(call, last_stop, &parameter.name)?.text)))?
    }
}
