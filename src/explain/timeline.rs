//! A recording as calls, loop passes and writes. `replay.rs` and `writes.rs` fill it in, and
//! `places.rs` says what a name means in it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::choices::Choice;
use super::code::{Code, Procedure};
use super::content::Unread;
use super::leaps::Leap;
use super::places::{Place, Root};
use crate::abap::flow::{Flow, Write};
use crate::abap::source::Statement;
use crate::adt::SourceUri;
use crate::recording::{Recording, Values};

/// The index of a call in the timeline.
pub type CallId = usize;

/// Stops are named by their index in the recording throughout.
pub struct Timeline<'a> {
    pub recording: &'a Recording,
    pub codes: &'a [Code<'a>],
    /// For each stop, the statement that it is at. A stop in SAP's own code has none.
    pub moments: Vec<Option<Execution>>,
    pub calls: Vec<Call<'a>>,
    pub passes: Vec<Pass>,
    /// In the order in which they were made.
    pub choices: Vec<Choice>,
    /// In the order in which they took effect.
    pub writes: FxHashMap<Root, Vec<Written<'a>>>,
    /// By the caller, the stop at which its statement began, and the index of the call in that statement. One in a
    /// `FOR` or a `REDUCE` is made several times.
    pub entered: FxHashMap<(CallId, usize, usize), Vec<CallId>>,
    /// The stops before which the run went on unrecorded. The first stop is one.
    pub gaps: Vec<usize>,
    /// Where a trace has skipped passes of a loop. The calls around the loop go on, so these are no gaps.
    pub leaps: Vec<Leap>,
    /// The stops after a call that was stepped over.
    pub stepped_over: Vec<usize>,
    /// The stops at which a value was changed in the debugger.
    pub edits: Vec<usize>,
    /// For each variable, the stops after which rows in it may have other numbers.
    pub reorders: FxHashMap<Root, Vec<usize>>,
    /// For each object, the stop at which it was new.
    pub births: FxHashMap<Rc<str>, usize>,
    /// The `DELETE`s that have found no row, each with its table.
    pub idle_deletes: Vec<(Place, Execution)>,
    /// What a comparison has needed, and the recording has lacked.
    pub unread: RefCell<Vec<Unread>>,
}

pub struct Call<'a> {
    pub code: &'a Code<'a>,
    pub procedure: Rc<Procedure>,
    pub program: Rc<str>,
    /// The statement that has made the call, and the index of the call in it.
    pub site: Option<(Execution, usize)>,
    /// Whether the recording has it from its first statement on.
    pub is_whole: bool,
    pub object: Option<Rc<str>>,
    pub first_stop: usize,
    pub last_stop: usize,
    /// The indexes of its own choices.
    pub choices: Vec<usize>,
    /// The `CASE` whose branch is still to be chosen.
    pub open_case: Option<Execution>,
}

/// One run of one statement.
#[derive(Clone, Copy)]
pub struct Execution {
    pub call: CallId,
    pub statement: usize,
    /// Where the run stood when it began. For a loop's later passes, that is the end of the loop.
    pub stop: usize,
    /// The stop from which its calls were made.
    pub calls_from: usize,
    /// The first stop after it, if it has ended.
    pub done: usize,
    /// The innermost loop pass that it is in, also if that is a caller's.
    pub pass: Option<usize>,
    /// Whether other statements of its line have run since `stop`, so that the values there are not its own.
    pub is_inside_line: bool,
}

pub struct Pass {
    /// The head of the loop as it first ran. Its stop tells the runs of one loop apart.
    pub head: Execution,
    /// Counted from 1.
    pub number: usize,
    /// After a leap that nothing has counted, `number` is only the least that it can be.
    pub is_counted: bool,
    /// The last stop before it.
    pub begun_after: usize,
    pub row: Option<u64>,
}

pub struct Written<'a> {
    pub execution: Execution,
    pub write: Cow<'a, Write>,
    pub place: Place,
    /// Why the statement has written nothing, if that is so.
    pub failure: Option<Failure>,
    /// The call and the parameter whose value was handed back.
    pub handed_back: Option<(CallId, Rc<str>)>,
    /// For a field symbol or a reference.
    pub points_at: Option<Place>,
}

#[derive(Clone, Copy, Hash)]
pub enum Failure {
    /// With `sy-subrc`.
    Code(u64),
    Exception,
}

impl Pass {
    /// Whether the two are passes of one run of one loop.
    pub fn is_of_same_loop(&self, other: &Self) -> bool {
        (self.head.stop, self.head.statement) == (other.head.stop, other.head.statement)
    }
}

impl std::fmt::Display for Pass {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}{}", self.number, if self.is_counted { "" } else { "+" })
    }
}

/// A timeline borrows what is known of the recording's sources, and so lives only for one piece of work.
pub fn with_timeline<T>(recording: &Recording, work: impl FnOnce(&Timeline) -> T) -> T {
    let sources = recording.sources_at_hand();
    let codes: Vec<Code> = sources.iter().map(|source| Code::new(source, &sources)).collect();
    work(&Timeline::of(recording, &codes))
}

impl<'a> Timeline<'a> {
    /// The statement that begins at this stop. After a call, a run may stop again in the statement that has made it.
    pub fn begun_at(&self, stop: usize) -> Option<Execution> {
        self.moments[stop].filter(|moment| moment.stop == stop)
    }

    pub fn code_of(&self, uri: &SourceUri) -> Option<&'a Code<'a>> {
        self.codes.iter().find(|code| code.source.uri == *uri)
    }

    pub fn code(&self, call: CallId) -> &'a Code<'a> {
        self.calls[call].code
    }

    pub fn statement(&self, execution: &Execution) -> Statement<'a> {
        self.code(execution.call).statement(execution.statement)
    }

    pub fn flow(&self, execution: &Execution) -> &'a Flow {
        self.statement(execution).flow()
    }

    /// The values of a call, if the stop is in it.
    pub fn values(&self, call: CallId, stop: usize) -> Option<&'a Values> {
        let is_in_call = self.moments.get(stop)?.is_some_and(|moment| moment.call == call);
        if !is_in_call {
            return None;
        }
        self.recording.stops[stop].values.get(&0).map(|values| &**values)
    }

    pub fn number(&self, call: CallId, stop: usize, name: &str) -> Option<u64> {
        let values = self.values(call, stop)?;
        let variable = values.answer_to(name).cloned().or_else(|| Some(values.find(name)?.variable))?;
        variable.value.trim().parse().ok()
    }

    /// Whether the recording starts at the first statement of this report.
    pub fn begins_report(&self, program: &str) -> bool {
        let (Some(first), Some(Some(moment))) = (self.calls.first(), self.moments.first()) else { return false };
        let is_event = first.code.source.procedure_at(self.statement(moment).first_line()).is_none();
        first.is_whole && is_event && *first.program == *program && self.recording.forgotten == 0
    }

    /// The statement that a frame of a stop is in.
    pub fn execution_in_frame(&self, stop: usize, frame: usize) -> Option<Execution> {
        let frames = &self.recording.stops[stop].frames;
        if frames.get(frame)?.is_system {
            return None;
        }

        let mut execution = self.moments[stop]?;
        for _ in frames[1..=frame].iter().filter(|caller| !caller.is_system) {
            execution = self.calls[execution.call].site?.0;
        }
        Some(execution)
    }

    /// The first stop of the unbroken stretch that holds this one.
    pub fn stretch_start(&self, stop: usize) -> usize {
        self.gaps[self.gaps.partition_point(|gap| *gap <= stop) - 1]
    }

    /// The writes to a variable in the stretch before this execution, the oldest first, and the index of the first.
    pub fn writes_before(&self, root: &Root, by: &Execution) -> (usize, &[Written<'a>]) {
        let all = self.writes.get(root).map_or(&[][..], Vec::as_slice);
        let start = self.stretch_start(by.stop);
        let first = all.partition_point(|written| written.execution.done <= start);
        let end = all.partition_point(|written| written.execution.done <= by.stop).max(first);
        if !by.is_inside_line {
            return (first, &all[first..end]);
        }

        // Several statements of one line may run between two stops.
        let later = all[end..].iter().map(|written| &written.execution);
        let earlier_in_line =
            later.take_while(|at| (at.call, at.stop) == (by.call, by.stop) && at.statement < by.statement);
        (first, &all[first..end + earlier_in_line.count()])
    }

    /// The writes to a variable that took effect after one stop, up to and with another.
    pub fn writes_between(&self, root: &Root, from: usize, to: usize) -> &[Written<'a>] {
        let all = self.writes.get(root).map_or(&[][..], Vec::as_slice);
        let first = all.partition_point(|written| written.execution.done <= from);
        &all[first..all.partition_point(|written| written.execution.done <= to).max(first)]
    }

    /// The pass, and those around it.
    pub fn passes_from(&self, pass: Option<usize>) -> impl Iterator<Item = &Pass> {
        std::iter::successors(pass.map(|pass| &self.passes[pass]), |inner| Some(&self.passes[inner.head.pass?]))
    }
}

/// The last of `stops` that lies after `from`, up to and with `to`.
pub fn last_between(stops: &[usize], from: usize, to: usize) -> Option<usize> {
    stops[..stops.partition_point(|stop| *stop <= to)].last().copied().filter(|stop| *stop > from)
}
