//! Where a value came from, as far as a recording shows it. This starts no run and fetches nothing.
//!
//! A stop holds values, and not who wrote them. So the statements between the stops are read from the source: one pass
//! over the recording notes each write with the piece of memory that it went to, and a question then goes back from
//! write to write. The recorded values check each answer. The same pass notes which way each decision went.

mod answer;
mod calls;
mod choices;
mod code;
mod decisions;
mod many;
mod missing_row;
mod places;
mod reached;
mod reads;
mod replay;
mod signatures;
#[cfg(test)]
mod tests;
mod timeline;
mod tree;
mod unwritten;
mod writes;

use std::sync::Arc;

pub use calls::{RecordedCall, calls};
use code::{Code, Storage};
pub use signatures::{MissingSignature, missing_signatures};
use timeline::{Execution, Timeline};
use tree::Builder;

use crate::abap::flow::{Argument, Flow, Operand};
use crate::abap::path::Path;
use crate::adt::SourceUri;
use crate::recording::{At, Recording, Source, StopId};

/// A value, the statement that last wrote it, and the values which that read.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// It is empty if the node stands for a whole statement.
    pub name: String,
    /// `None` if it was not read.
    pub value: Option<String>,
    /// Where `name` has this value.
    pub read_at: Option<StopId>,
    /// Where the statement was about to run.
    pub stop: Option<StopId>,
    pub place: Option<(SourceUri, u32)>,
    pub statement: Option<String>,
    pub from: Vec<Origin>,
    /// The decisions that let the statement run, or kept another from writing the value.
    pub because: Vec<Origin>,
    /// For a decision, which way it went. For a line, whether it ran.
    pub outcome: Option<String>,
    /// Of a condition with several parts, the one that has settled it.
    pub deciding_part: Option<String>,
    /// For a line, how often the recording has it.
    pub ran: Option<usize>,
    pub note: Option<String>,
    pub concern: Concern,
}

/// In the order in which they need attention.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    #[default]
    None,
    /// The recording cannot tell. A trace of the whole run can.
    Gap,
    Suspicious,
}

/// What an origin starts from at a stop.
#[derive(Debug, Clone)]
pub enum Start {
    /// A variable or a part of one.
    Value(String),
    /// Every value in the statement.
    Statement,
    /// What the statement gives an assertion as `act`, or else every value in it.
    Assertion,
    /// Why this line ran in the stop's run, or did not.
    Line(Arc<Source>, u32),
    /// Why no row of the table fits the condition.
    MissingRow { table: String, condition: String },
}

/// Why a question has no answer.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NoOrigin {
    #[error("Stop {0} is no longer in the history.")]
    Forgotten(StopId),
    #[error("An origin is read from the source, and {0} is SAP's code or has none.")]
    NoSource(String),
    #[error("{0} is not a variable. Name one, or a part of one, such as ls_a-b.")]
    NoPath(String),
    #[error("{0} is not a variable at that stop. Check the name.")]
    UnknownVariable(String),
    #[error("No statement that can run stands at {0}. Choose another line.")]
    NoStatement(String),
    #[error("`{0}` is not a condition. Write it like ID = 7 AND CITY = 'Ulm'.")]
    NoCondition(String),
}

impl Origin {
    /// This node and all below it, each parent before its children.
    pub fn walk(&self) -> Vec<&Self> {
        let mut all = vec![self];
        all.extend(self.children().flat_map(Self::walk));
        all
    }

    /// Its inputs, and then its decisions.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.from.iter().chain(&self.because)
    }

    /// The worst of its own and of those below it.
    pub fn worst_concern(&self) -> Concern {
        self.children().map(Self::worst_concern).fold(self.concern, Concern::max)
    }
}

/// Goes through the whole recording, so it is not for the screen's thread.
pub fn origin(recording: &Recording, at: At, start: &Start) -> Result<Origin, NoOrigin> {
    let stop = recording.index_of(at.stop).ok_or(NoOrigin::Forgotten(at.stop))?;
    let sources = recording.sources_at_hand();
    let codes: Vec<Code> = sources.iter().map(|source| Code::new(source, &sources)).collect();
    let timeline = Timeline::of(recording, &codes);

    if let Start::Line(source, line) = start {
        return reached::reached(&timeline, &codes, source, *line);
    }

    let Some(by) = timeline.execution_in_frame(stop, at.frame) else {
        let frame = recording.stops[stop].frames.get(at.frame);
        return Err(NoOrigin::NoSource(frame.map(|frame| frame.position()).unwrap_or_default()));
    };
    let flow = timeline.flow(&by);

    match (start, asserted(flow)) {
        (Start::Value(name), _) => origin_of_variable(&timeline, name, at.frame, &Execution { stop, ..by }),
        (Start::MissingRow { table, condition }, _) => {
            missing_row::missing_row(&timeline, table, condition, &Execution { stop, ..by })
        }
        (Start::Assertion, Some(argument)) => Ok(origin_of_argument(&timeline, argument, &by)),
        _ => Ok(Builder::new(&timeline).of_operand(String::new(), &all_values(flow), &by)),
    }
}

/// `by` is the statement that the frame stands in, with the stop at which the question is asked.
fn origin_of_variable(timeline: &Timeline, name: &str, frame: usize, by: &Execution) -> Result<Origin, NoOrigin> {
    let path = Path::parse(name).ok_or_else(|| NoOrigin::NoPath(name.into()))?;
    let mut origin = Builder::new(timeline).of_value(timeline.read(&path, &[], by));

    // The timeline knows only the values of the top frame.
    if let Some(values) = timeline.recording.stops[by.stop].values.get(&frame)
        && let Some(node) = values.find(name)
    {
        origin.value = Some(values.text(&node));
    }

    let is_undeclared = path.is_root() && timeline.variable(path.root(), by).storage == Storage::Unknown;
    if is_undeclared && origin.value.is_none() && origin.statement.is_none() {
        return Err(NoOrigin::UnknownVariable(name.into()));
    }
    Ok(origin)
}

fn origin_of_argument(timeline: &Timeline, argument: &Argument, by: &Execution) -> Origin {
    let builder = Builder::new(timeline);
    match argument.value.path() {
        Some(path) => builder.of_value(timeline.read(path, &[], by)),
        None => builder.of_operand(argument.text.clone(), &argument.value, by),
    }
}

/// The argument that the statement's assertion gets as `act`, or with no name.
fn asserted(flow: &Flow) -> Option<&Argument> {
    let mut arguments = flow.calls.last().filter(|call| call.name.starts_with("ASSERT"))?.arguments.iter();
    arguments.find(|argument| argument.formal.as_deref().is_none_or(|formal| formal == "ACT"))
}

/// What a statement reads, with the arguments of its own call, which has no result yet.
fn all_values(flow: &Flow) -> Operand {
    let mut all = flow.input.clone().computed();
    for argument in flow.calls.last().iter().flat_map(|call| &call.arguments) {
        all.absorb(&argument.value);
    }
    all
}
