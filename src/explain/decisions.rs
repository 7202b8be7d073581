//! The decisions in an origin: those that let a statement run, and those that kept another from writing.

use indexmap::IndexMap;

use super::choices::{Choice, Outcome};
use super::places::{Holder, Overlap, Place};
use super::reads::Read;
use super::timeline::{Execution, Timeline};
use super::tree::Builder;
use crate::abap::flow::{Action, Form};
use crate::abap::path::{Path, Step};
use crate::abap::source::{BlockKind, Branch, Jump, Statement, StatementKind};
use crate::abap::token::spelled;
use crate::recording::Expression;

/// Of the decisions that kept a value from being written, the latest so many are shown.
const MAX_PREVENTING: usize = 4;
/// How many calls deep a statement that did not run is searched for a write.
const MAX_CALL_DEPTH: usize = 2;

/// A decision whose node is still to be made.
#[derive(Clone)]
pub struct Decision {
    pub at: Execution,
    pub way: Way,
    /// What it has to do with the node above it, unless it simply let that run.
    pub note: Option<String>,
    pub prevented_line: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Chosen(Outcome),
    /// A loop has begun the pass of this index.
    Pass(usize),
    /// A statement has moved or removed rows, or has not, as this says.
    OnRows(&'static str),
    /// Of the statement's decisions, the one of this index is a `WHEN` of a `COND`, and has held or not.
    Cond(usize, bool),
}

/// The choices that one statement has made with one kind of outcome.
pub struct Repeated {
    pub latest: Choice,
    pub count: usize,
    /// The statement that they have kept from running.
    pub prevented: usize,
}

impl Decision {
    fn new(at: Execution, way: Way) -> Self {
        Self { at, way, note: None, prevented_line: None }
    }

    pub fn of(choice: &Choice) -> Self {
        Self::new(choice.at, Way::Chosen(choice.outcome))
    }

    pub fn on_rows(at: Execution, outcome: &'static str) -> Self {
        Self::new(at, Way::OnRows(outcome))
    }

    /// A tree shows what has this key once.
    pub fn key(&self) -> (usize, usize, Option<usize>) {
        let part = if let Way::Cond(index, _) = self.way { Some(index) } else { None };
        (self.at.stop, self.at.statement, part)
    }

    pub fn with_note(self, note: String) -> Self {
        Self { note: Some(note), ..self }
    }

    /// `rest` ends the note's sentence.
    pub fn preventing(self, line: u32, rest: &str) -> Self {
        Self { prevented_line: Some(line), ..self.with_note(format!("It kept line {line} from running{rest}")) }
    }
}

impl<'a> Timeline<'a> {
    /// The last decision that could have kept this statement from running. It may be a caller's.
    pub fn deciding(&self, execution: &Execution) -> Option<Decision> {
        let mut at = *execution;
        loop {
            let pass = at.pass.map(|pass| &self.passes[pass]).filter(|pass| pass.head.call == at.call);
            let since = pass.map_or(0, |pass| pass.begun_after + 1);
            if let Some(choice) = self.last_guard(&at, since) {
                return Some(Decision::of(choice));
            }

            at = match pass {
                Some(pass) if self.is_deciding_loop(&pass.head) && pass.head.statement != at.statement => {
                    let head = Execution { stop: self.stop_of_test(&pass.head, pass.begun_after), ..pass.head };
                    return Some(Decision::new(head, Way::Pass(at.pass?)));
                }
                Some(pass) => pass.head,
                None => self.calls[at.call].site?.0,
            };
        }
    }

    /// The conditions that the statement's `COND`s have tested, as far as the recorded values tell.
    pub fn conds_of(&self, at: &Execution) -> Vec<Decision> {
        let statement = self.statement(at);
        let Some(values) = self.values(at.call, at.stop).filter(|_| !at.is_inside_line) else { return Vec::new() };

        let mut decisions = Vec::new();
        for conditions in statement.conds() {
            for (decision, tokens) in conditions {
                let holds = Expression::condition(&spelled(&tokens)).and_then(|condition| condition.holds(values).ok());
                let index = statement.flow().decisions.iter().position(|known| std::ptr::eq(known, decision));
                let Some((index, has_held)) = index.zip(holds) else { break };

                decisions.push(Decision::new(*at, Way::Cond(index, has_held)));
                if has_held {
                    break;
                }
            }
        }
        decisions
    }

    /// For the decision of a `CASE`: each `WHEN` that has been tested and has values, the one that was taken first.
    pub fn whens_of(&self, at: &Execution, outcome: Outcome) -> Vec<Decision> {
        let (Outcome::Took(taken), Some(block)) = (outcome, self.statement(at).block()) else { return Vec::new() };
        let tested = block.branches.iter().filter(|branch| taken.is_none_or(|taken| **branch <= taken));

        let mut decisions = Vec::new();
        for when in tested.rev().map(|branch| self.code(at.call).statement(*branch)) {
            if when.kind() == StatementKind::Branch(Branch::When) && !when.flow().decisions.is_empty() {
                let way = Way::Chosen(Outcome::Held(taken == Some(when.index)));
                decisions.push(Decision::new(Execution { statement: when.index, ..*at }, way));
            }
        }
        decisions
    }

    /// Only a `WHILE` reads its operands anew for each pass.
    fn stop_of_test(&self, head: &Execution, before_pass: usize) -> usize {
        if self.statement(head).kind() == StatementKind::Open(BlockKind::While) { before_pass } else { head.stop }
    }

    /// The last choice of the same call, made at the stop `since` or later, that guards the statement.
    fn last_guard(&self, at: &Execution, since: usize) -> Option<&Choice> {
        let statement = self.statement(at);
        let own = &self.calls[at.call].choices;
        // An `ELSEIF` may be tested in the same step as its `IF`.
        let end = own.partition_point(|index| self.choices[*index].at.stop <= at.stop);

        let earlier = own[..end].iter().rev().map(|index| &self.choices[*index]);
        earlier.take_while(|choice| choice.at.stop >= since).find(|choice| match choice.outcome {
            Outcome::Raised { until } => self.is_in_handler(statement, until),
            Outcome::Held(_) | Outcome::Took(_) => self.statement(&choice.at).guards(statement),
            Outcome::Jumped | Outcome::LoopEnded { .. } => false,
        })
    }

    /// `first` is the `CATCH`, or the first statement after it.
    fn is_in_handler(&self, statement: Statement, first: usize) -> bool {
        let Some(block) = statement.blocks().find(|block| block.kind == BlockKind::Try && block.head < first) else {
            return false;
        };
        let handler_of = |index| block.branches.iter().rfind(|branch| **branch <= index);
        first < block.last
            && statement.index < block.last
            && handler_of(first).is_some_and(|own| handler_of(statement.index) == Some(own))
    }

    /// The choices that have passed over a statement which `is_meant`, by statement and outcome, the latest first.
    pub fn preventing<'c>(
        &self,
        choices: impl DoubleEndedIterator<Item = &'c Choice>,
        is_meant: impl Fn(&Choice, Statement<'a>) -> bool,
    ) -> Vec<Repeated> {
        let mut groups: IndexMap<_, Option<Repeated>, rustc_hash::FxBuildHasher> = IndexMap::default();
        for choice in choices.rev().filter(|choice| self.can_prevent(choice)) {
            let code = self.code(choice.at.call);
            let outcome = match choice.outcome {
                Outcome::LoopEnded { passes } => Outcome::LoopEnded { passes: passes.min(1) },
                other => other,
            };

            let group = groups.entry((std::ptr::from_ref(code), choice.at.statement, outcome)).or_insert_with(|| {
                let mut passed_over = self.passed_over(choice).into_iter().flatten();
                let prevented = passed_over.find(|index| is_meant(choice, code.statement(*index)))?;
                Some(Repeated { latest: *choice, count: 0, prevented })
            });
            if let Some(group) = group {
                group.count += 1;
            }
        }
        groups.into_values().flatten().collect()
    }

    /// That a loop has come to the end of its table explains nothing.
    fn can_prevent(&self, choice: &Choice) -> bool {
        !matches!(choice.outcome, Outcome::LoopEnded { passes: 1.. }) || self.is_deciding_loop(&choice.at)
    }

    /// Whether the statement would have written the place, had it run at this moment.
    pub fn would_write(&self, statement: Statement, at: &Execution, place: &Place) -> bool {
        let mut writes =
            statement.flow().writes.iter().filter(|write| !matches!(write.action, Action::Bind | Action::Assign));
        if writes.any(|write| may_overlap(&self.place(&write.target, at), place)) {
            return true;
        }

        if rows_taken_for_writing(statement).any(|row| may_overlap(&self.place(row, at), place)) {
            return true;
        }

        let is_local = matches!(place.root.holder, Holder::Call(_));
        let variable = Path::new(&*place.root.name).without_body();
        !is_local && self.calls_writer(statement, at, &variable, MAX_CALL_DEPTH)
    }

    /// Whether the statement calls a procedure of its own source that writes an attribute or a global of this name.
    fn calls_writer(&self, statement: Statement, at: &Execution, variable: &Path, depth: usize) -> bool {
        let source = self.code(at.call).source;
        for procedure in statement.flow().calls.iter().filter_map(|call| source.procedure(None, &call.name)) {
            for inner in source.statements_in(procedure.first_line..=procedure.last_line) {
                if inner.flow().may_change(variable) || (depth > 1 && self.calls_writer(inner, at, variable, depth - 1))
                {
                    return true;
                }
            }
        }
        false
    }

    /// For a statement in a `TRY`: the decisions since its start that have kept an exception from being raised.
    pub fn why_nothing_raised(&self, at: &Execution) -> Vec<Decision> {
        let Some(block) = self.statement(at).blocks().find(|block| block.kind == BlockKind::Try) else {
            return Vec::new();
        };
        if block.branches.first().is_none_or(|handler| *handler < at.statement) {
            return Vec::new();
        }

        let mut earlier = self.moments[..at.stop].iter().rev().flatten();
        let before_try = earlier.find(|moment| moment.call == at.call && moment.statement <= block.head);
        let choices = self.choices_between(before_try.map_or(0, |moment| moment.stop), at.stop);
        let preventing = self.preventing(choices.iter(), |_, passed| raises(passed));
        preventing.iter().take(MAX_PREVENTING).map(|repeated| self.decision_from(repeated)).collect()
    }

    pub fn decision_from(&self, repeated: &Repeated) -> Decision {
        let Repeated { latest, count, prevented } = repeated;
        let line = self.code(latest.at.call).statement(*prevented).first_line();
        let has_made_passes = matches!(latest.outcome, Outcome::LoopEnded { passes: 1.. });
        let is_before_jump = *prevented < latest.at.statement;

        let again = if has_made_passes || is_before_jump { " again" } else { "" };
        let how_often = if *count > 1 { format!(" This is the last of {count} times.") } else { String::new() };
        Decision::of(latest).preventing(line, &format!("{again}.{how_often}"))
    }
}

/// What the statement points a field symbol at, if a later statement of its block writes through that.
fn rows_taken_for_writing<'a>(statement: Statement<'a>) -> impl Iterator<Item = &'a Path> {
    let end = statement.block().map_or(statement.index, |block| block.last);
    let later = std::iter::successors(statement.next(), |next| next.next()).take_while(move |next| next.index < end);

    statement.flow().writes.iter().filter_map(move |assigned| {
        let Form::ReferenceTo(target) = &assigned.value.form else { return None };
        let mut writes = later.clone().flat_map(|next| &next.flow().writes);
        let is_written =
            writes.any(|write| write.action != Action::Assign && write.target.root() == assigned.target.root());
        (assigned.action == Action::Assign && is_written).then_some(target)
    })
}

/// Whether it raises an exception, or calls a method that is named for doing so.
fn raises(statement: Statement) -> bool {
    statement.kind() == StatementKind::Jump(Jump::Raise)
        || statement.flow().calls.iter().any(|call| call.name.starts_with("RAISE"))
}

/// Which row a statement that did not run would have written is not known, so any row counts.
fn may_overlap(a: &Place, b: &Place) -> bool {
    let may_be_same = |(a, b): (&Step, &Step)| a == b || (a.is_row() && b.is_row());
    a.root == b.root && a.parts.iter().zip(&b.parts).all(may_be_same)
}

impl Builder<'_, '_> {
    /// The decisions that have kept the value from being written since it was last set as a whole.
    pub fn why_not_written(&self, read: &Read) -> Vec<Decision> {
        let timeline = self.timeline;
        if read.place.root.holder == Holder::System {
            return Vec::new();
        }

        let choices = timeline.choices_between(self.last_set(read), read.by.stop);
        let would_write =
            |choice: &Choice, statement: Statement| timeline.would_write(statement, &choice.at, &read.place);
        let preventing = timeline.preventing(choices.iter(), would_write);
        preventing.iter().take(MAX_PREVENTING).map(|repeated| timeline.decision_from(repeated)).collect()
    }

    /// The stop after which nothing has replaced the whole value.
    pub fn last_set(&self, read: &Read) -> usize {
        let timeline = self.timeline;
        let (_, writes) = timeline.writes_before(&read.place.root, &read.by);
        let last = writes.iter().rfind(|written| {
            written.failure.is_none()
                && written.write.action == Action::Set
                && written.overlap(&read.place) == Some(Overlap::Whole)
        });

        match (last, &read.place.root.holder) {
            (Some(written), _) => written.execution.done,
            (None, Holder::Call(call)) => timeline.calls[*call].first_stop,
            (None, _) => timeline.stretch_start(read.by.stop),
        }
    }
}
