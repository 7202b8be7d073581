//! Why a line ran, or did not.

use super::choices::Choice;
use super::code::Code;
use super::decisions::Decision;
use super::timeline::{Execution, Timeline};
use super::tree::Builder;
use super::{Concern, NoOrigin, Origin};
use crate::abap::names::without_interface;
use crate::abap::source::Statement;
use crate::recording::{Reason, Source};

const MAX_DECISIONS: usize = 8;
/// How many callers up a procedure that never ran is followed.
const MAX_CALLERS: usize = 4;

pub fn reached(timeline: &Timeline, source: &Source, line: u32) -> Result<Origin, NoOrigin> {
    let Some(statement) = source.model().statement_at(line).filter(|statement| statement.is_executable()) else {
        return Err(NoOrigin::NoStatement(format!("{}:{line}", source.uri.title())));
    };

    let runs = timeline.executions_of(source, statement);
    let mut root = Origin {
        place: Some((source.uri.clone(), statement.first_line())),
        statement: Some(statement.text()),
        stop: runs.last().map(|last| timeline.recording.stops[last.stop].id),
        ran: Some(runs.len()),
        outcome: Some(how_often(runs.len(), timeline.is_whole())),
        ..Origin::default()
    };

    let decisions = match runs.last() {
        Some(last) => Vec::from_iter(timeline.deciding(last)),
        None => why_not(timeline, source, statement),
    };
    if !timeline.is_whole() {
        root.remark("The recording does not have every statement of the run.", Concern::Gap);
    } else if decisions.is_empty() {
        let note = if runs.is_empty() {
            "No recorded statement would have led to it."
        } else {
            "No decision stands before it."
        };
        root.remark(note, Concern::None);
    }
    Ok(Builder::new(timeline).of_decisions(root, decisions))
}

fn how_often(count: usize, is_whole: bool) -> String {
    let how = if is_whole { "ran" } else { "was seen to run" };
    match count {
        0 if is_whole => "did not run".into(),
        0 => "was not seen to run".into(),
        1 => format!("{how} once"),
        _ => format!("{how} {count} times"),
    }
}

/// The decisions that have passed over the statement, or else over the calls that lead to it.
fn why_not(timeline: &Timeline, source: &Source, statement: Statement) -> Vec<Decision> {
    let is_it = |choice: &Choice, passed: Statement| {
        timeline.code(choice.at.call).source.uri == source.uri && passed.index == statement.index
    };
    let mut found = timeline.preventing(timeline.choices.iter(), is_it);

    // A call is known only by its name, since the run has not made it.
    let mut procedures = Vec::from_iter(name_of_procedure(source, statement));
    for _ in 0..MAX_CALLERS {
        if !found.is_empty() || procedures.is_empty() {
            break;
        }
        found = timeline.preventing(timeline.choices.iter(), |_, passed| calls_any(passed, &procedures));
        procedures = callers_of(timeline.codes, &procedures);
    }
    found.iter().take(MAX_DECISIONS).map(|repeated| timeline.decision_from(repeated)).collect()
}

fn name_of_procedure(source: &Source, statement: Statement) -> Option<String> {
    Some(without_interface(&source.procedure_at(statement.first_line())?.name).into())
}

fn calls_any(statement: Statement, procedures: &[String]) -> bool {
    statement.flow().calls.iter().any(|call| procedures.contains(&call.name))
}

fn callers_of(codes: &[Code], procedures: &[String]) -> Vec<String> {
    let mut callers = Vec::new();
    for source in codes.iter().map(|code| code.source) {
        let calling =
            source.statements().filter(|statement| statement.is_executable() && calls_any(*statement, procedures));
        callers.extend(calling.filter_map(|statement| name_of_procedure(source, statement)));
    }
    callers
}

impl Timeline<'_> {
    /// Whether the recording is one trace from the start of its outermost call, which has gone into every call.
    pub fn is_whole(&self) -> bool {
        let has_start = self.recording.forgotten == 0 && self.calls.first().is_some_and(|first| first.is_whole);
        has_start && self.gaps.len() == 1 && self.stepped_over.is_empty() && self.leaps.is_empty() && self.has_end()
    }

    /// Whether it goes on to the end of that call, or to a dump.
    fn has_end(&self) -> bool {
        let Some(last) = self.moments.iter().flatten().next_back() else { return false };
        let statement = self.statement(last);
        let mut rest =
            (statement.index + 1..statement.end_of_procedure()).map(|index| self.code(last.call).statement(index));
        let is_last = statement.innermost_loop().is_none() && !rest.any(Statement::acts);

        let has_left = self.moments.last().is_some_and(Option::is_none);
        let has_dumped = self.recording.stops.back().is_some_and(|stop| stop.reason == Reason::Dump);
        has_dumped || has_left || (is_last && self.calls[last.call].site.is_none())
    }

    /// Each time that the run has stood before the statement.
    pub fn executions_of(&self, source: &Source, statement: Statement) -> Vec<Execution> {
        let begun = (0..self.moments.len()).filter_map(|stop| self.begun_at(stop));
        begun.filter(|at| at.statement == statement.index && self.code(at.call).source.uri == source.uri).collect()
    }
}
