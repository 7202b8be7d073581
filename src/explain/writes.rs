//! Notes in the timeline what a statement has written, once the run has gone on to the next stop.

use std::borrow::Cow;
use std::rc::Rc;

use super::places::object_number;
use super::timeline::{CallId, Execution, Failure, Timeline, Written};
use crate::abap::flow::{Action, Callee, Form, Operand, Passing, Write};
use crate::abap::path::{Row, Step};
use crate::abap::source::StatementKind;

/// From this `sy-subrc` on, a statement has found nothing.
const FIRST_FAILURE: u64 = 4;

impl<'a> Timeline<'a> {
    /// While the timeline is being made, the index of the stop that is being read.
    fn now(&self) -> usize {
        self.moments.len() - 1
    }

    /// The statement has run to its end.
    pub fn complete(&mut self, execution: Execution) {
        let execution = Execution { done: self.now(), ..execution };
        let statement = self.statement(&execution);
        for index in 0..statement.flow().calls.len() {
            self.complete_call(execution, index);
        }

        for write in statement.flow().own_writes() {
            // A loop that has begun a pass has found a row.
            let can_fail = write.can_fail && !statement.opens_loop();
            let failure = if can_fail { self.failure_from(FIRST_FAILURE, &execution) } else { None };
            self.note_write(execution, Cow::Borrowed(write), failure, None);
            self.note_birth(&execution, write);
        }
    }

    /// The statements that follow `first` in its line have run too. A step may run all parts of `CLEAR: a, b.`
    pub fn complete_line(&mut self, first: Execution) {
        let second = self.statement(&first).next_in_line();
        for statement in std::iter::successors(second, |last| last.next_in_line()) {
            self.complete(Execution { statement: statement.index, is_inside_line: true, ..first });
        }
    }

    /// The statement has ended in an exception, and so has written nothing.
    pub fn abort(&mut self, execution: Execution) {
        let execution = Execution { done: self.now(), ..execution };
        for write in self.flow(&execution).own_writes() {
            self.note_write(execution, Cow::Borrowed(write), Some(Failure::Exception), None);
        }
    }

    /// The `sy-subrc` after a statement, if it is at least `lowest`.
    fn failure_from(&self, lowest: u64, execution: &Execution) -> Option<Failure> {
        self.number(execution.call, execution.done, "SY-SUBRC").filter(|subrc| *subrc >= lowest).map(Failure::Code)
    }

    /// Notes what a call has handed back. What it has written by reference is noted already, if the trace was in it.
    fn complete_call(&mut self, execution: Execution, index: usize) {
        let call = &self.flow(&execution).calls[index];
        let callee = self.entered.get(&(execution.call, execution.calls_from, index)).copied();
        let was_entered_if_possible = self.recording.stops[execution.calls_from + 1].is_step_into;
        if callee.is_none() && !was_entered_if_possible && !call.may_be_built_in() {
            self.stepped_over.push(execution.done);
        }

        // After a classic exception, nothing is handed back by value.
        let has_exceptions = call.arguments.iter().any(|argument| argument.passing == Passing::Nothing);
        let failure = if has_exceptions { self.failure_from(1, &execution) } else { None };

        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(target) = argument.value.path().filter(|_| argument.passing.takes_value()) else { continue };
            let value = Operand::result_of(index);
            let mut write = Write { target: target.clone(), span: 0..0, action: Action::Set, value, can_fail: false };

            if argument.passing == Passing::Result {
                self.note_write(execution, Cow::Owned(write), failure, None);
            } else if let Some(callee) = callee {
                if let Some(name) = self.parameter_by_value(callee, position) {
                    write.value = Operand::default();
                    self.note_write(execution, Cow::Owned(write), failure, Some((callee, name)));
                }
            } else {
                write.value.form = Form::Computed;
                write.action = if argument.passing == Passing::InOut { Action::Update } else { Action::Set };
                self.note_write(execution, Cow::Owned(write), None, None);
            }
        }
    }

    fn note_write(
        &mut self,
        execution: Execution,
        write: Cow<'a, Write>,
        failure: Option<Failure>,
        handed_back: Option<(CallId, Rc<str>)>,
    ) {
        let place = match write.action {
            Action::Assign => self.own_place(write.target.root(), &execution),
            _ => self.place(&write.target, &execution),
        };
        let points_at = match &write.value.form {
            Form::ReferenceTo(path) if failure.is_none() => Some(self.place(path, &execution)),
            _ => None,
        };

        // A row that is added at an unknown number may have moved the others.
        let may_insert = matches!(self.statement(&execution).kind(), StatementKind::Insert | StatementKind::Collect);
        let has_number = matches!(place.parts.last(), Some(Step::Row(Row::Number(_))));
        if write.action == Action::Reorder || (may_insert && !has_number) {
            self.reorders.entry(place.root.clone()).or_default().push(execution.done);
        }

        let written = Written { execution, write, place, failure, handed_back, points_at };
        self.writes.entry(written.place.root.clone()).or_default().push(written);
    }

    /// An object with no constructor is first seen in the variable that it is created for.
    fn note_birth(&mut self, execution: &Execution, write: &Write) {
        if matches!(write.value.form, Form::Result)
            && self.flow(execution).calls[write.value.calls[0]].callee == Callee::Constructor
            && let Some(values) = self.values(execution.call, execution.done)
            && let Some(object) = values.find(&write.target).and_then(|node| object_number(&node.variable))
        {
            self.births.entry(object).or_insert(execution.stop);
        }
    }
}
