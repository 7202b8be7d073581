//! What a write was made from.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashSet, FxHasher};

use super::code::Storage;
use super::places::{Holder, Overlap, Place, Root};
use super::timeline::{CallId, Execution, Timeline, Written};
use crate::abap::flow::{Callee, Form, Operand};
use crate::abap::path::{ME, Path, Row, Step};
use crate::adt::variables::Shape;

/// A pass is told from others by no more writes than these.
const MAX_WRITES_OF_A_WAY: usize = 200;
/// How far back a pass looks for a write that is not its own. This keeps the time for all passes linear.
const MAX_WRITES_SKIPPED: usize = 16;
const MAX_OTHER_CALLS: usize = 3;

/// A value as a statement reads it.
#[derive(Clone)]
pub struct Read {
    /// As the statement names it, with the numbers of its rows.
    pub path: Path,
    /// The parts of it that matter, where the statement takes more.
    pub parts: Vec<Step>,
    pub place: Place,
    /// Its `stop` is the moment of reading.
    pub by: Execution,
    /// Whether its value is that of what was written from it.
    pub is_copied: bool,
}

#[derive(Default)]
pub struct Inputs<'a> {
    pub reads: Vec<Read>,
    /// The calls whose work is not in the recording.
    pub unrecorded: Vec<&'a str>,
    /// The component that a `VALUE` has left out.
    pub omitted: Option<String>,
}

/// A value as it was read at a stop.
#[derive(Clone)]
pub struct Seen {
    pub text: String,
    pub is_elementary: bool,
    /// The single values of the row or structure that it was seen in or is, by their names. They tell rows apart.
    pub row: Rc<[(String, String)]>,
}

impl Seen {
    pub fn single(text: String) -> Self {
        Self { text, is_elementary: true, row: Rc::default() }
    }

    pub fn is_initial(&self) -> bool {
        let empties = ["[0 rows]", "(initial)", "{initial}", "(not assigned)"];
        let rest = empties.iter().fold(self.text.clone(), |rest, empty| rest.replace(empty, ""));
        rest.replace("E+", "").chars().all(|letter| "0.,{} ".contains(letter))
    }
}

impl Read {
    pub fn name(&self) -> Path {
        self.path.join(&self.parts)
    }
}

impl<'a> Timeline<'a> {
    pub fn read(&self, path: &Path, parts: &[Step], by: &Execution) -> Read {
        let place = self.place(path, by).with(parts);
        Read { path: self.with_row_numbers(path, by), parts: parts.to_vec(), place, by: *by, is_copied: false }
    }

    /// For an operand that is one variable, or the result of one recorded call.
    pub fn read_of_operand(&self, operand: &Operand, by: &Execution) -> Option<Read> {
        match &operand.form {
            Form::Copy(path) => Some(self.read(path, &[], by)),
            Form::Result => {
                self.result(by, operand.calls[0]).map(|(callee, name)| self.read_at_end(callee, &name, &[]))
            }
            _ => None,
        }
    }

    pub fn seen(&self, call: CallId, stop: usize, name: &str) -> Option<Seen> {
        let values = self.values(call, stop)?;
        let node = values.find(name)?;
        Some(Seen { is_elementary: node.variable.shape == Shape::Elementary, ..Seen::single(values.text(&node)) })
    }

    /// What a write has left in the parts of its target that `place` is in.
    pub fn seen_after(&self, written: &Written, place: &Place) -> Option<Seen> {
        let at = &written.execution;
        let parts = place.parts.get(written.place.parts.len()..).unwrap_or_default();
        self.seen(at.call, at.done, &self.with_row_numbers(&written.write.target, at).join(parts))
    }

    /// What the part of a write that lands in `place` was made from.
    pub fn inputs_of(&self, written: &Written, place: &Place) -> Inputs<'a> {
        let parts = place.parts.get(written.place.parts.len()..).unwrap_or_default();
        let mut inputs = Inputs::default();
        match &written.handed_back {
            Some((callee, name)) => inputs.reads.push(self.read_at_end(*callee, name, parts)),
            None => self.add_inputs(&written.write.value, parts, &written.execution, &mut inputs),
        }
        inputs
    }

    /// With `parts`, only what lands in those, as far as that can be told.
    pub fn add_inputs(&self, value: &Operand, parts: &[Step], by: &Execution, inputs: &mut Inputs<'a>) {
        if let (Form::Components(components), [Step::Component(name), rest @ ..]) = (&value.form, parts) {
            match components.iter().find(|(label, _)| label.root() == &**name) {
                Some((_, component)) => self.add_inputs(component, rest, by, inputs),
                None => inputs.omitted = Some(name.to_string()),
            }
            return;
        }

        if let (Form::Rows(rows), [Step::Row(Row::Number(number)), rest @ ..]) = (&value.form, parts)
            && let Some(row) = rows.get((*number as usize).wrapping_sub(1))
        {
            return self.add_inputs(row, rest, by, inputs);
        }

        for path in &value.reads {
            let is_copied = value.path() == Some(path);
            let read = Read { is_copied, ..self.read(path, if is_copied { parts } else { &[] }, by) };
            if self.is_variable(&read) && inputs.reads.iter().all(|known| known.place != read.place) {
                inputs.reads.push(read);
            }
        }

        for index in &value.calls {
            let Some((callee, name)) = self.result(by, *index) else {
                self.add_inputs_of_call(*index, by, inputs);
                continue;
            };
            let is_copied = matches!(value.form, Form::Result);
            let read = self.read_at_end(callee, &name, if is_copied { parts } else { &[] });
            inputs.reads.push(Read { is_copied, ..read });

            for earlier in self.calls_that_went_otherwise(by, *index) {
                inputs.reads.push(Read { is_copied: false, ..self.read_at_end(earlier, &name, &[]) });
            }
        }
    }

    /// Of a call that an iteration has made several times, one for each way other than that of the last.
    fn calls_that_went_otherwise(&self, by: &Execution, index: usize) -> Vec<CallId> {
        let made = &self.entered[&(by.call, by.calls_from, index)];
        if made.len() == 1 {
            return Vec::new();
        }

        let mut ways = FxHashSet::default();
        let is_new_way = |callee: &CallId| {
            let choices = self.calls[*callee].choices.iter().map(|choice| &self.choices[*choice]);
            ways.insert(choices.map(|choice| (choice.at.statement, choice.outcome)).collect::<Vec<_>>())
        };
        made.iter().copied().rev().filter(is_new_way).skip(1).take(MAX_OTHER_CALLS).collect()
    }

    /// The recording does not show how this call has made its result, so its arguments stand for that.
    fn add_inputs_of_call(&self, index: usize, by: &Execution, inputs: &mut Inputs<'a>) {
        let call = &self.flow(by).calls[index];
        let is_entered = self.entered.contains_key(&(by.call, by.calls_from, index));
        let hides_nothing =
            call.may_be_built_in() || call.callee == Callee::Constructor || (is_entered && call.callee == Callee::Form);
        if !hides_nothing {
            inputs.unrecorded.push(if call.name.is_empty() { "a dynamic call" } else { &call.name });
        }

        let given = call.arguments.iter().filter(|argument| argument.passing.gives_value());
        for operand in given.map(|argument| &argument.value).chain([&call.receiver]) {
            self.add_inputs(&operand.clone().computed(), &[], by, inputs);
        }
    }

    /// A parameter as its procedure has left it.
    pub fn read_at_end(&self, callee: CallId, name: &str, parts: &[Step]) -> Read {
        let stop = self.end_of(callee);
        let last = self.moments[self.calls[callee].last_stop].filter(|last| last.call == callee);
        let by = Execution {
            call: callee,
            statement: 0,
            stop,
            calls_from: stop,
            done: stop,
            pass: None,
            is_inside_line: false,
        };
        let place = Place { root: Root { holder: Holder::Call(callee), name: name.into() }, parts: parts.to_vec() };
        let by = last.map_or(by, |last| Execution { stop, ..last });
        Read { path: Path::new(name), parts: parts.to_vec(), place, by, is_copied: true }
    }

    /// What stands in the place of a variable may also be a column, or a word of a macro.
    fn is_variable(&self, Read { path, by, place, .. }: &Read) -> bool {
        if path.root() == ME {
            return !path.is_root();
        }
        matches!(path.first_step(), Some(Step::Static(_)))
            || place.root.holder == Holder::System
            || self.variable(path.root(), by).storage != Storage::Unknown
            || self.writes.contains_key(&place.root)
    }

    /// Tells apart the ways in which passes have made a value: by the statements that have had a part in it after `since`.
    pub fn way_of(&self, written: &Written, place: &Place, since: usize) -> u64 {
        let mut way = FxHasher::default();
        let mut seen = FxHashSet::default();
        let mut unread = self.inputs_of(written, place).reads;
        self.position(&written.execution).hash(&mut way);

        while let Some(read) = unread.pop()
            && seen.len() < MAX_WRITES_OF_A_WAY
        {
            let (_, writes) = self.writes_before(&read.place.root, &read.by);
            let mut latest = writes.iter().rev().take(MAX_WRITES_SKIPPED);
            let Some(earlier) = latest.find(|earlier| earlier.overlap(&read.place).is_some()) else {
                if let Some((site, reads)) = self.passed_since(&read, since) {
                    self.position(&site).hash(&mut way);
                    unread.extend(reads);
                }
                continue;
            };

            // Rows are written long before they are read, and so are found only in the last passes.
            let is_of_this_pass = earlier.execution.done > since;
            if !is_of_this_pass && read.place.parts.iter().any(Step::is_row) {
                continue;
            }

            (self.position(&earlier.execution), earlier.failure).hash(&mut way);
            let is_sure = earlier.overlap(&read.place) != Some(Overlap::Perhaps);
            if is_of_this_pass && is_sure && seen.insert((std::ptr::from_ref(earlier), read.place.clone())) {
                unread.extend(self.inputs_of(earlier, &read.place).reads);
            }
        }
        way.finish()
    }

    /// For a parameter, the call that has passed it at the stop `since` or later, and what its argument reads.
    fn passed_since(&self, read: &Read, since: usize) -> Option<(Execution, Vec<Read>)> {
        let Holder::Call(call) = read.place.root.holder else { return None };
        let (site, argument) = self.argument(call, &read.place.root.name).filter(|(site, _)| site.stop >= since)?;

        let mut inputs = Inputs::default();
        self.add_inputs(&argument.value, &read.place.parts, &site, &mut inputs);
        Some((site, inputs.reads))
    }

    pub fn position(&self, execution: &Execution) -> (&'a str, u32) {
        (self.code(execution.call).source.uri.name(), self.statement(execution).first_line())
    }
}
