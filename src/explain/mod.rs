//! Where a value came from, as far as a recording shows it. This starts no run and fetches nothing.
//!
//! A stop holds values, and not who wrote them. So the statements between the stops are read from the source: one pass
//! over the recording notes each write with the piece of memory that it went to, and a question then goes back from
//! write to write. The recorded values check each answer. The same pass notes which way each decision went.

mod answer;
mod as_test;
mod assertion;
mod calls;
mod checks;
mod choices;
mod clues;
mod code;
mod content;
mod course;
mod decisions;
mod describing;
mod leaps;
mod many;
mod missing_row;
mod places;
mod reached;
mod reads;
mod replay;
mod rows;
mod signatures;
mod spectrum;
mod suspects;
mod system_fields;
#[cfg(test)]
mod tests;
mod timeline;
mod tree;
mod unwritten;
mod writes;

use std::collections::VecDeque;
use std::sync::Arc;

pub use as_test::{Repetition, Target, repetition};
pub use calls::{RecordedCall, calls};
pub use checks::{Check, checks_in};
pub use code::Parameter;
use code::Storage;
pub use content::Unread;
pub use course::{Course, course};
pub use leaps::{Waypoint, shortcut};
pub use signatures::{MissingSignature, missing_signatures};
use suspects::Case;
pub use suspects::Suspect;
use timeline::{Execution, Timeline, with_timeline};
use tree::Builder;

use crate::abap::flow::{Flow, Operand};
use crate::abap::path::{Path, Step};
use crate::adt::SourceUri;
use crate::recording::{At, Recording, Source, StopId};

/// The answer to a question about a recording.
#[derive(Clone, Default)]
pub struct Explanation {
    pub tree: Origin,
    /// Where to look first, best guess first.
    pub suspects: Vec<Suspect>,
    /// What a repeat of the run would have to read, for an assertion's values to be compared.
    pub unread: Vec<Unread>,
    /// How many other tests the suspects have been ranked with.
    pub compared_tests: usize,
    /// Whether the trace has leapt over the middle of a loop.
    pub has_skipped_passes: bool,
    case: Arc<Case>,
}

/// The index of a node among its parent's, for each level below the root.
pub type Trail = Vec<usize>;

/// A value, the statement that last wrote it, and the values which that read.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// It is empty if the node stands for a whole statement.
    pub name: String,
    /// `None` if it was not read.
    pub value: Option<String>,
    /// What an assertion has expected in its place.
    pub expected: Option<String>,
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
    /// For a decision, the line that it has kept from running.
    pub prevented_line: Option<u32>,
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
    /// Right code shows it too, so it is not marked. It counts in the ranking.
    Odd,
    /// The recording cannot tell. A trace of the whole run can.
    Gap,
    /// A fact that right code hardly ever shows.
    Suspicious,
}

/// What an origin starts from at a stop.
#[derive(Debug, Clone)]
pub enum Start {
    /// A variable or a part of one.
    Value(String),
    /// Every value in the statement.
    Statement,
    /// Where the value that an assertion has refused first differs from the expected one. At any other statement, a
    /// test has failed because the run came there.
    Failure,
    /// The value that an assertion has accepted.
    Success,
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
    #[error("{0} is not a variable at that stop, nor a test of the last run. Check the name.")]
    UnknownVariable(String),
    #[error("No statement that can run stands at {0}. Choose another line.")]
    NoStatement(String),
    #[error("`{0}` is not a condition. Write it like ID = 7 AND CITY = 'Ulm'.")]
    NoCondition(String),
    #[error(
        "The parameters of the procedure at {0} are not known, as in an event or a method of SAP's. Stop in one that it calls."
    )]
    NoCall(String),
}

impl Origin {
    /// This node and all below it, each parent before its children.
    pub fn walk(&self) -> Vec<&Self> {
        let mut all = vec![self];
        all.extend(self.children().flat_map(Self::walk));
        all
    }

    /// This node and all below it, the nearest first.
    pub fn by_level(&self) -> Vec<(Trail, &Self)> {
        let mut all = Vec::new();
        let mut unvisited = VecDeque::from([(Trail::new(), self)]);
        while let Some((trail, node)) = unvisited.pop_front() {
            for (index, child) in node.children().enumerate() {
                unvisited.push_back(([&trail[..], &[index]].concat(), child));
            }
            all.push((trail, node));
        }
        all
    }

    pub fn node_at(&self, trail: &[usize]) -> Option<&Self> {
        trail.iter().try_fold(self, |node, index| node.children().nth(*index))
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

impl Explanation {
    /// Ranks the suspects anew, with what other tests have shown.
    pub fn compare_with(&mut self, tests: &[Vec<Check>]) {
        self.suspects = self.case.rank(&tests.iter().flatten().collect::<Vec<_>>());
        self.compared_tests = tests.len();
    }
}

/// Goes through the whole recording, so it is not for the screen's thread.
pub fn explain(recording: &Recording, at: At, start: &Start) -> Result<Explanation, NoOrigin> {
    let stop = recording.index_of(at.stop).ok_or(NoOrigin::Forgotten(at.stop))?;

    with_timeline(recording, |timeline| {
        let tree = tree_from(timeline, stop, at.frame, start)?;
        let mut unread = timeline.unread.take();
        if !unread.is_empty() {
            unread.extend(content::unread_in(timeline, &tree));
        }

        let case = match start {
            Start::Value(_) | Start::Statement => Case::of_value(timeline, &tree, stop),
            Start::Failure => Case::of_failure(timeline, &tree, stop),
            Start::Success | Start::Line(..) | Start::MissingRow { .. } => Case::default(),
        };
        Ok(Explanation {
            suspects: case.rank(&[]),
            tree,
            unread,
            compared_tests: 0,
            has_skipped_passes: !timeline.leaps.is_empty(),
            case: case.into(),
        })
    })
}

fn tree_from(timeline: &Timeline, stop: usize, frame: usize, start: &Start) -> Result<Origin, NoOrigin> {
    if let Start::Line(source, line) = start {
        return reached::reached(timeline, source, *line);
    }

    let Some(by) = timeline.execution_in_frame(stop, frame) else {
        let frame = timeline.recording.stops[stop].frames.get(frame);
        return Err(NoOrigin::NoSource(frame.map(|frame| frame.position()).unwrap_or_default()));
    };
    match start {
        Start::Value(name) => origin_of_variable(timeline, name, frame, &Execution { stop, ..by }),
        Start::MissingRow { table, condition } => {
            missing_row::missing_row(timeline, table, condition, &Execution { stop, ..by })
        }
        Start::Failure | Start::Success => Ok(assertion::origin(timeline, &by, matches!(start, Start::Failure))),
        Start::Statement | Start::Line(..) => Ok(Builder::new(timeline).of_statement(&by)),
    }
}

/// `by` is the statement that the frame stands in, with the stop at which the question is asked.
fn origin_of_variable(timeline: &Timeline, name: &str, frame: usize, by: &Execution) -> Result<Origin, NoOrigin> {
    let path = Path::parse(name).ok_or_else(|| NoOrigin::NoPath(name.into()))?;
    let mut origin = Builder::new(timeline).of_value(timeline.read(&path, &[], by), None, Vec::new());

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

/// What a statement reads, with the arguments of its own call, which has no result yet.
fn all_values(flow: &Flow) -> Operand {
    let mut all = flow.input.clone().computed();
    for argument in flow.calls.last().iter().flat_map(|call| &call.arguments) {
        all.absorb(&argument.value);
    }

    // To write `lt[ 2 ]-a`, it has to find that row.
    for target in flow.own_writes().map(|write| &write.target) {
        all.reads.extend(target.steps().iter().position(Step::is_row).map(|row| target.up_to(row)));
    }
    all
}
