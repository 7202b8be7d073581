//! Which piece of memory a name means at a moment, through field symbols, references and parameters.

use std::rc::Rc;

use super::code::{Parameter, Storage, Variable};
use super::timeline::{CallId, Execution, Timeline, Written, last_between};
use crate::abap::flow::{Action, Argument, Callee, Form, Passing};
use crate::abap::names::without_interface;
use crate::abap::path::{ME, Path, Row, Step};
use crate::abap::source::declarations::Section;
use crate::abap::source::{BlockKind, StatementKind};
use crate::adt::variables::{self, Shape};

/// References can be copied in a ring, through calls that the recording has only in part.
const MAX_HOPS: usize = 32;

/// One variable in the memory of the run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Root {
    pub holder: Holder,
    pub name: Rc<str>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Holder {
    Call(CallId),
    /// By SAP's number for it.
    Object(Rc<str>),
    Class(Rc<str>),
    Program(Rc<str>),
    System,
    /// What a field symbol or a reference points at, where the recording does not show that. The number is the stop
    /// from which it has pointed there.
    Unknown(usize),
}

/// A piece of memory. Many paths can lead to it, and one path means other places at other moments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub root: Root,
    /// Only components, and rows by their number or by the stop at which they were found.
    pub parts: Vec<Step>,
}

/// How a write touches a place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Overlap {
    /// It writes all of it.
    Whole,
    /// It writes a part of it.
    Partly,
    /// It writes or moves a row, which may or may not be this one.
    Perhaps,
}

impl Place {
    fn new(holder: Holder, name: &str) -> Self {
        // Through a reference to its interface, an attribute is named without that.
        Self { root: Root { holder, name: without_interface(name).into() }, parts: Vec::new() }
    }

    pub fn with(mut self, parts: &[Step]) -> Self {
        self.parts.extend_from_slice(parts);
        self
    }

    /// What this reference has pointed at since a stop, where the recording does not show that.
    fn unknown_target(&self, since: usize) -> Self {
        Self::new(Holder::Unknown(since), &self.path())
    }

    /// The path from its own variable.
    pub fn path(&self) -> Path {
        Path::new(&*self.root.name).join(&self.parts)
    }
}

impl Written<'_> {
    pub fn overlap(&self, place: &Place) -> Option<Overlap> {
        let mut is_sure = true;
        for (own, other) in self.place.parts.iter().zip(&place.parts) {
            match (own, other) {
                (Step::Row(Row::FoundAt(_)), Step::Row(_)) | (Step::Row(_), Step::Row(Row::FoundAt(_))) => {
                    is_sure &= own == other;
                }
                _ => {
                    if own != other {
                        return None;
                    }
                }
            }
        }
        if !is_sure {
            return Some(Overlap::Perhaps);
        }

        let is_reorder = self.write.action == Action::Reorder;
        let (own_depth, other_depth) = (self.place.parts.len(), place.parts.len());
        Some(if is_reorder && own_depth < other_depth {
            Overlap::Perhaps
        } else if is_reorder || own_depth > other_depth {
            Overlap::Partly
        } else {
            Overlap::Whole
        })
    }
}

/// The `{O:12` of `{O:12*\CLASS=ZCL_A}`. An initial reference has none.
pub fn object_number(variable: &variables::Variable) -> Option<Rc<str>> {
    if variable.shape != Shape::Object {
        return None;
    }
    let (number, _) = variable.value.split_once(['*', '!'])?;
    Some(number.into())
}

impl<'a> Timeline<'a> {
    pub fn variable(&self, word: &str, at: &Execution) -> Rc<Variable> {
        let call = &self.calls[at.call];
        call.code.variable(&call.procedure, word, self.values(at.call, at.stop))
    }

    /// The variable of this name itself, and not what it stands for.
    pub fn own_place(&self, word: &str, at: &Execution) -> Place {
        let call = &self.calls[at.call];
        if word == "SY" {
            return Place::new(Holder::System, word);
        }

        let holder = match &self.variable(word, at).storage {
            Storage::Local | Storage::Parameter => Holder::Call(at.call),
            Storage::Attribute => call.object.clone().map_or(Holder::Unknown(at.stop), Holder::Object),
            Storage::Static(class) => Holder::Class(class.as_str().into()),
            Storage::Global | Storage::Unknown => Holder::Program(call.program.clone()),
        };
        Place::new(holder, word)
    }

    /// The path as it meant something in this execution: with the numbers of its rows, and with `[]` only where a
    /// header line makes that necessary.
    pub fn with_row_numbers(&self, path: &Path, at: &Execution) -> Path {
        let mut numbered = path.up_to(0);
        for step in path.steps() {
            let step = match step {
                Step::Row(row) => {
                    let number = self.row_number(&numbered, &row, at).filter(|number| *number > 0);
                    Step::Row(number.map_or(Row::Unknown, Row::Number))
                }
                Step::Body if !numbered.is_root() || !self.variable(&numbered, at).has_header_line => continue,
                other => other,
            };
            numbered = numbered.then(&step);
        }
        numbered
    }

    fn row_number(&self, table: &Path, row: &Row, at: &Execution) -> Option<u64> {
        let sets_index = matches!(
            self.statement(at).kind(),
            StatementKind::Open(BlockKind::Loop) | StatementKind::ReadTable | StatementKind::Append
        );
        match row {
            Row::Number(number) => Some(*number),
            Row::Variable(_) if at.is_inside_line => None,
            Row::Variable(index) => self.number(at.call, at.stop, index),
            Row::Current | Row::Last if sets_index => self.number(at.call, at.done, "SY-TABIX"),
            Row::Collected => self.collected_row(table, at),
            Row::Current => at.pass.and_then(|pass| self.passes[pass].row),
            Row::Last | Row::Unknown | Row::FoundAt(_) => None,
        }
    }

    /// `None` if a COLLECT may have put its row before others, which then have new numbers.
    fn collected_row(&self, table: &str, at: &Execution) -> Option<u64> {
        let rows = |stop| Some(self.values(at.call, stop)?.find_table(table)?.variable.rows);
        let (before, after, row) = (rows(at.stop)?, rows(at.done)?, self.number(at.call, at.done, "SY-TABIX")?);
        (before == after || row == after).then_some(row)
    }

    pub fn place(&self, path: &Path, at: &Execution) -> Place {
        self.place_within(path, at, MAX_HOPS)
    }

    /// `hops` says how many more references and parameters may be followed.
    fn place_within(&self, path: &Path, at: &Execution, hops: usize) -> Place {
        let numbered = path.has_row().then(|| self.with_row_numbers(path, at));
        let path = numbered.as_ref().unwrap_or(path);
        let steps = path.steps();

        let (mut place, steps_taken) = match steps.first() {
            Some(Step::Static(name)) => (self.static_place(path.root(), name, at), 1),
            Some(Step::Member(name)) if path.root() == ME => {
                let object = self.calls[at.call].object.clone();
                (Place::new(object.map_or(Holder::Unknown(at.stop), Holder::Object), name), 1)
            }
            Some(Step::Body | Step::Row(_)) if self.variable(path.root(), at).has_header_line => {
                let header = self.root_place(path, at, hops).root;
                (Place::new(header.holder, &Path::new(&*header.name).then(&Step::Body)), 0)
            }
            _ => (self.root_place(path, at, hops), 0),
        };

        for (index, step) in steps.into_iter().enumerate().skip(steps_taken) {
            match step {
                Step::Component(name) | Step::Static(name) => place.parts.push(Step::Component(name)),
                Step::Row(Row::Number(_)) => place.parts.push(step),
                Step::Row(_) => place.parts.push(Step::Row(Row::FoundAt(at.stop))),
                Step::Body => {}
                Step::Target => place = self.target(&place, at, hops),
                Step::Member(name) => {
                    let reference = self.values(at.call, at.stop).and_then(|values| values.find(&path.up_to(index)));
                    place = match reference.and_then(|node| object_number(&node.variable)) {
                        Some(object) => Place::new(Holder::Object(object), &name),
                        None => self.target(&place, at, hops).with(&[Step::Component(name)]),
                    };
                }
            }
        }
        place
    }

    fn static_place(&self, class: &str, name: &str, at: &Execution) -> Place {
        // A subclass shares the attribute with the class that declares it.
        match self.code(at.call).static_member(class, name).map(|member| member.storage) {
            Some(Storage::Static(declaring)) => Place::new(Holder::Class(declaring.into()), name),
            _ => Place::new(Holder::Class(class.into()), name),
        }
    }

    /// What the root of a path stands for: a field symbol for its target, and a parameter by reference for its argument.
    fn root_place(&self, path: &Path, at: &Execution, hops: usize) -> Place {
        let own = self.own_place(path.root(), at);
        if path.is_field_symbol() {
            let (_, writes) = self.writes_before(&own.root, at);
            return match writes.iter().rfind(|assigned| assigned.failure.is_none()) {
                Some(Written { points_at: Some(target), execution, .. }) => self.as_of_now(target, execution, at),
                last => Place::new(Holder::Unknown(last.map_or(0, |last| last.execution.done)), path.root()),
            };
        }

        if own.root.holder == Holder::Call(at.call)
            && let Some((site, argument)) = self.argument(at.call, path.root())
            && let Some(actual) = argument.value.path()
            && self.is_by_reference(at.call, path.root(), argument)
            && hops > 0
        {
            return self.place_within(actual, &site, hops - 1);
        }
        own
    }

    /// What points at a row stays with that row when its number changes.
    fn as_of_now(&self, target: &Place, then: &Execution, now: &Execution) -> Place {
        let mut target = target.clone();
        let reorders = self.reorders.get(&target.root).map_or(&[][..], Vec::as_slice);
        if last_between(reorders, then.done, now.stop).is_some() {
            for part in target.parts.iter_mut().filter(|part| part.is_row()) {
                *part = Step::Row(Row::FoundAt(then.stop));
            }
        }
        target
    }

    /// What the data reference in `place` points at.
    fn target(&self, place: &Place, by: &Execution, hops: usize) -> Place {
        let (_, writes) = self.writes_before(&place.root, by);
        let last = writes.iter().rfind(|written| written.failure.is_none() && written.overlap(place).is_some());

        // The reference was pointed somewhere, or has got its value from an assignment or an argument.
        let (value, at, known_parts) = match (last, &place.root.holder) {
            (Some(Written { points_at: Some(target), execution, .. }), _) => {
                return self.as_of_now(target, execution, by);
            }
            (Some(last), _) if last.overlap(place) == Some(Overlap::Whole) => {
                (&last.write.value, last.execution, last.place.parts.len())
            }
            (None, Holder::Call(call)) => match self.argument(*call, &place.root.name) {
                Some((site, argument)) => (&argument.value, site, 0),
                None => return place.unknown_target(0),
            },
            _ => return place.unknown_target(last.map_or(0, |last| last.execution.done)),
        };
        if hops == 0 {
            return place.unknown_target(at.done);
        }

        let rest = &place.parts[known_parts..];
        match &value.form {
            Form::ReferenceTo(path) => self.place_within(path, &at, hops - 1),
            Form::Copy(path) => self.target(&self.place_within(path, &at, hops - 1).with(rest), &at, hops - 1),
            Form::Result => match self.result(&at, value.calls[0]) {
                Some((callee, name)) => {
                    let result = Place::new(Holder::Call(callee), &name).with(rest);
                    self.target(&result, &Execution { stop: self.end_of(callee), ..at }, hops - 1)
                }
                None => place.unknown_target(at.done),
            },
            _ => place.unknown_target(at.done),
        }
    }

    /// A stop from which all that a call has written can be seen.
    pub fn end_of(&self, call: CallId) -> usize {
        let last = self.calls[call].last_stop;
        let is_at_end = self.moments[last].is_some_and(|moment| self.flow(&moment).own_writes().next().is_none());
        if is_at_end || self.gaps.contains(&(last + 1)) { last } else { (last + 1).min(self.moments.len() - 1) }
    }

    /// The call that a statement has made, and the name of its result.
    pub fn result(&self, at: &Execution, index: usize) -> Option<(CallId, Rc<str>)> {
        let callee = *self.entered.get(&(at.call, at.calls_from, index))?.last()?;
        let returned = self.parameters(callee).iter().find(|parameter| parameter.section == Section::Returning)?;
        Some((callee, (*returned.name).into()))
    }

    pub fn parameters(&self, call: CallId) -> &[Parameter] {
        self.calls[call].procedure.parameters.as_deref().unwrap_or_default()
    }

    /// The parameter that the argument at this position is for.
    fn parameter_at(&self, call: CallId, position: usize) -> Option<&Parameter> {
        let (site, index) = self.calls[call].site?;
        let parameters = self.parameters(call);
        if let Some(name) = &self.flow(&site).calls[index].arguments[position].formal {
            return parameters.iter().find(|parameter| *parameter.name == **name);
        }
        if self.flow(&site).calls[index].callee == Callee::Form {
            return parameters.get(position);
        }

        let mut importing = parameters.iter().filter(|parameter| parameter.section == Section::Importing);
        if importing.clone().count() == 1 {
            return importing.next();
        }
        importing.find(|parameter| !parameter.additions.is_optional || parameter.additions.is_preferred)
    }

    pub fn parameter_by_value(&self, call: CallId, position: usize) -> Option<Rc<str>> {
        self.parameter_at(call, position)
            .filter(|parameter| parameter.additions.is_by_value)
            .map(|found| (*found.name).into())
    }

    /// The statement that has made a call, and what it has given for a parameter.
    pub fn argument(&self, call: CallId, name: &str) -> Option<(Execution, &'a Argument)> {
        let (site, index) = self.calls[call].site?;
        for (position, argument) in self.flow(&site).calls[index].arguments.iter().enumerate() {
            let is_meant = match &argument.formal {
                Some(formal) => formal == name,
                None => self.parameter_at(call, position).is_some_and(|parameter| *parameter.name == *name),
            };
            if is_meant && !matches!(argument.passing, Passing::Result | Passing::Nothing) {
                return Some((site, argument));
            }
        }
        None
    }

    /// A method cannot write what it imports by reference, so that counts as a copy, and the call shows in the tree.
    fn is_by_reference(&self, call: CallId, name: &str, argument: &Argument) -> bool {
        match self.parameters(call).iter().find(|parameter| *parameter.name == *name) {
            Some(parameter) => !parameter.additions.is_by_value && parameter.section != Section::Importing,
            None => argument.passing != Passing::In,
        }
    }
}
