//! Notes in the timeline what a statement has written, once the run has gone on to the next stop.

use std::borrow::Cow;
use std::rc::Rc;

use super::places::{Holder, object_number};
use super::timeline::{CallId, Execution, Failure, Timeline, Written};
use crate::abap::flow::{Action, Call, Callee, Form, Operand, Passing, Write};
use crate::abap::path::{Path, Row, Step};
use crate::abap::source::StatementKind;

/// From this `sy-subrc` on, a statement has found nothing.
const FIRST_FAILURE: u64 = 4;

impl<'a> Timeline<'a> {
    /// While the timeline is being made, the index of the stop that is being read.
    pub fn now(&self) -> usize {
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
            let can_fail = write.can_fail && !statement.opens_loop() && !self.has_changed(&write.target, &execution);
            let failure = if can_fail { self.failure_from(FIRST_FAILURE, &execution) } else { None };
            // A `DELETE` that finds no row has simply had nothing to do.
            if failure.is_none() || write.action != Action::Reorder {
                self.note_write(execution, Cow::Borrowed(write), failure, None);
                self.note_birth(&execution, write);
            } else {
                self.idle_deletes.push((self.place(&write.target, &execution), execution));
            }
        }
        self.note_unexplained_changes(execution);
    }

    /// A recorded change counts before `sy-subrc`, which is also 4 after a count of 0.
    fn has_changed(&self, target: &Path, at: &Execution) -> bool {
        let (before, after) = (self.seen(at.call, at.stop, target), self.seen(at.call, at.done, target));
        before.zip(after).is_some_and(|(before, after)| before.is_elementary && before.text != after.text)
    }

    /// A statement across which a variable has changed is its writer, if it names the variable, is a macro, or writes
    /// through a field symbol whose target is not known.
    fn note_unexplained_changes(&mut self, at: Execution) {
        let (statement, stop) = (self.statement(&at), &self.recording.stops[at.done]);
        let is_alone = statement.next_in_line().is_none() && !at.is_inside_line;
        let is_one_step = stop.compared_with == Some(self.recording.stops[at.stop].id) && at.done == at.stop + 1;
        let is_edited = self.recording.stops[at.stop].revision > 0;
        if !is_alone || !is_one_step || is_edited || self.values(at.call, at.done).is_none() {
            return;
        }

        let flow = statement.flow();
        for change in &stop.changed {
            let changed = Path::new(change.name.as_str());
            if changed.is_system_field()
                || flow.writes.iter().any(|write| write.target.without_me().root() == changed.without_me().root())
            {
                continue;
            }

            // What has changed may also be a watch's expression.
            let Some(target) = Path::parse(&change.name) else { continue };
            let place = self.place(&target, &at);
            if !self.writes_between(&place.root, at.stop, at.done).is_empty() {
                continue;
            }

            let through_symbol = flow.own_writes().find(|write| {
                write.action != Action::Assign
                    && matches!(self.place(&write.target, &at).root.holder, Holder::Unknown(_))
            });
            let is_named = statement.kind() != StatementKind::Call
                && statement.tokens().iter().any(|token| token.is(target.root()));
            let is_macro = statement.kind() == StatementKind::Unknown;
            let mut value = match through_symbol {
                Some(write) => write.value.clone(),
                None if (is_named || is_macro) && flow.calls.iter().all(Call::may_be_built_in) => {
                    flow.input.clone().computed()
                }
                None => continue,
            };
            value.reads.retain(|read| read.root() != target.root());
            // A macro may have added to what was there.
            let action = if is_macro && !is_named { Action::Update } else { Action::Set };
            let write = Write { target, span: 0..0, action, value, can_fail: false };
            self.note_write(at, Cow::Owned(write), None, None);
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
        let callee =
            self.entered.get(&(execution.call, execution.calls_from, index)).and_then(|made| made.last().copied());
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
