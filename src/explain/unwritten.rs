//! The node of a value that no recorded statement has written: a constant, an argument, a start value, or a gap.

use std::rc::Rc;

use super::code::{Storage, Variable};
use super::places::Holder;
use super::reads::{Inputs, Read, Seen};
use super::timeline::{CallId, last_between};
use super::tree::{Builder, Question};
use super::{Concern, Origin};
use crate::abap::flow::{Form, Passing};
use crate::abap::path::{ME, Path, Step};
use crate::abap::source::declarations::Section;
use crate::abap::source::{DeclarationKeyword, Statement};

impl Builder<'_, '_> {
    /// The unbroken stretch of stops before the read has no write to the value.
    pub fn unwritten(
        &mut self,
        node: &mut Origin,
        read: &Read,
        value: Option<Seen>,
        is_earlier: bool,
    ) -> Vec<Question> {
        let timeline = self.timeline;
        let declared = self.declaration_of(read);
        self.note_edit(node, read, timeline.stretch_start(read.by.stop).saturating_sub(1));

        if let Some(declared) =
            declared.as_deref().filter(|declared| declared.keyword == Some(DeclarationKeyword::Constants))
        {
            self.place_at_declaration(node, read, declared);
        }
        if let Some(note) = self.outside_origin(read, declared.as_deref()) {
            node.remark(note, Concern::None);
            return Vec::new();
        }
        if let Holder::Call(call) = read.place.root.holder
            && let Some(questions) = self.passed(node, read, call, value.as_ref())
        {
            return questions;
        }

        if !self.is_whole_life_recorded(read) {
            node.remark(self.gap_before(read), Concern::Gap);
        } else if let Some(declared) = declared.as_deref().filter(|declared| declared.has_start_value) {
            self.place_at_declaration(node, read, declared);
            node.remark("It has the value that it is declared with.", Concern::None);
        } else if !value.as_ref().is_some_and(Seen::is_initial) {
            let note =
                "No recorded statement writes it by name. A start value, an alias or a dynamic write would not show.";
            node.remark(note, Concern::None);
        } else if is_earlier {
            node.remark("It starts as initial.", Concern::None);
        } else if self.has_writer(read) {
            node.remark("Nothing has written it in this run.", Concern::Odd);
        } else {
            node.remark("Never written.", Concern::Suspicious);
        }
        Vec::new()
    }

    /// Whether any statement at hand could write it. An empty result, or a flag that stays off, is often right.
    fn has_writer(&self, read: &Read) -> bool {
        let timeline = self.timeline;
        let name = &read.place.root.name;
        let variable = Path::new(&**name).without_body().join(&read.place.parts);
        let writes_it = |statement: Statement| {
            let flow = statement.flow();
            let mut targets = flow.writes.iter().map(|write| write.target.behind_last_reference());
            let mut pointed_at = flow.writes.iter().filter(|write| matches!(write.value.form, Form::ReferenceTo(_)));
            flow.may_change(&variable)
                || targets.any(|target| target == variable)
                || pointed_at.any(|write| write.value.reads.iter().any(|target| target.root() == variable.root()))
        };

        if let Holder::Call(call) = read.place.root.holder {
            let source = timeline.code(call).source;
            let procedure = source.procedure_at(timeline.recording.stops[timeline.calls[call].first_stop].top().line);
            return procedure.is_none_or(|own| source.statements_in(own.first_line..=own.last_line).any(writes_it));
        }
        timeline.codes.iter().any(|code| code.source.statements().any(writes_it))
    }

    /// Of a structure, the statement is that of the component which is read.
    fn place_at_declaration(&self, node: &mut Origin, read: &Read, declared: &Variable) {
        let Some((uri, mut index)) = declared.declaration.clone() else { return };
        let Some(code) = self.timeline.code_of(&uri) else { return };

        let declarations = &code.source.declarations;
        for part in &read.place.parts {
            let Step::Component(name) = part else { break };
            index = declarations
                .members(Some(index))
                .find(|member| declarations.all[*member].name == **name)
                .unwrap_or(index);
        }
        let statement = code.statement(declarations.all[index].statement);
        node.place = Some((uri, statement.first_line()));
        node.statement = Some(statement.text());
    }

    /// `None` for the attribute of another object, whose class is not known.
    fn declaration_of(&self, read: &Read) -> Option<Rc<Variable>> {
        let timeline = self.timeline;
        let root = &read.place.root;
        if let Some(Step::Static(name)) = read.path.first_step() {
            return timeline.code(read.by.call).static_member(read.path.root(), &name).map(Rc::new);
        }
        if let Holder::Call(call) = root.holder {
            let call = &timeline.calls[call];
            return Some(call.code.variable(&call.procedure, &root.name, None));
        }

        let is_of_other_object =
            read.path.root() != ME && read.path.steps().iter().any(|step| matches!(step, Step::Member(_)));
        (!is_of_other_object).then(|| timeline.variable(Path::new(&*root.name).root(), &read.by))
    }

    /// What to say of a value that comes from somewhere that no trace would show.
    fn outside_origin(&self, read: &Read, declared: Option<&Variable>) -> Option<&'static str> {
        let timeline = self.timeline;
        let start = timeline.stretch_start(read.by.stop);

        match (declared.and_then(|declared| declared.keyword), &read.place.root.holder) {
            (Some(DeclarationKeyword::Constants), _) => Some("It is a constant."),
            (Some(DeclarationKeyword::SelectionScreen), _) => {
                Some("It comes from the selection screen, or from before that.")
            }
            (_, Holder::Program(program)) if start == 0 && timeline.begins_report(program) => timeline
                .code(0)
                .source
                .has_early_events()
                .then_some("It has not been written since START-OF-SELECTION."),
            (_, Holder::Unknown(since)) if *since > start => Some("The recording does not show what this points at."),
            _ => None,
        }
    }

    /// Whether the recording has every statement that could have written the variable since it came to be.
    fn is_whole_life_recorded(&self, read: &Read) -> bool {
        let timeline = self.timeline;
        let start = timeline.stretch_start(read.by.stop);

        let birth = match &read.place.root.holder {
            // No call that was stepped over can reach a local variable.
            Holder::Call(call) => return timeline.calls[*call].is_whole,
            Holder::Object(object) => timeline.births.get(object).copied().filter(|birth| *birth >= start),
            Holder::Program(program) if start == 0 && timeline.begins_report(program) => Some(0),
            _ => None,
        };
        birth.is_some_and(|birth| last_between(&timeline.stepped_over, birth, read.by.stop).is_none())
    }

    /// Says where the recording may have missed a write.
    fn gap_before(&self, read: &Read) -> String {
        let timeline = self.timeline;
        let stops = &timeline.recording.stops;
        let start = timeline.stretch_start(read.by.stop);

        let is_local = matches!(read.place.root.holder, Holder::Call(_));
        if !is_local && let Some(after) = last_between(&timeline.stepped_over, start, read.by.stop) {
            let position = stops[after].top().position();
            format!("No recorded statement wrote it, but a call before {position} was stepped over.")
        } else if start > 0 {
            format!("The run came to {} with no trace, and nothing since wrote it.", stops[start].top().position())
        } else if timeline.recording.forgotten > 0 {
            "It is older than the stops that the history still holds.".into()
        } else {
            "It is older than the recording.".into()
        }
    }

    /// Follows a parameter to what the caller has passed. `None` if the variable is no parameter that takes a value.
    fn passed(&mut self, node: &mut Origin, read: &Read, call: CallId, value: Option<&Seen>) -> Option<Vec<Question>> {
        let timeline = self.timeline;
        let name = &read.place.root.name;
        let callee = &timeline.calls[call];
        let parameter = timeline.parameters(call).iter().find(|parameter| *parameter.name == **name);

        let is_parameter = callee.code.variable(&callee.procedure, name, None).storage == Storage::Parameter;
        let is_output = parameter.is_some_and(|known| matches!(known.section, Section::Returning | Section::Exporting));
        if !is_parameter || is_output || !callee.is_whole {
            return None;
        }

        let Some((site, argument)) = timeline.argument(call, name) else {
            self.describe_missing_argument(node, call, parameter.is_some());
            return Some(Vec::new());
        };
        if argument.passing == Passing::Out {
            return None;
        }

        self.place_at(node, &site);
        let mut inputs = Inputs::default();
        timeline.add_inputs(&argument.value, &read.place.parts, &site, &mut inputs);

        // What is passed by reference shows each later write to it.
        let is_by_reference = parameter.is_some_and(|known| !known.additions.is_by_value);
        for actual in inputs.reads.iter_mut().filter(|actual| is_by_reference && actual.is_copied) {
            let since = timeline.writes_between(&actual.place.root, site.stop, read.by.stop);
            if since.iter().any(|written| self.touches(written, actual)) {
                actual.by.stop = read.by.stop;
            }
        }
        Some(self.questions(node, inputs, &site, value))
    }

    fn describe_missing_argument(&self, node: &mut Origin, call: CallId, is_declared: bool) {
        match self.timeline.calls[call].site {
            Some((site, _)) if is_declared => {
                self.place_at(node, &site);
                node.remark("The call does not pass it, so it has its default.", Concern::None);
            }
            Some(_) => node.remark("It is a parameter whose declaration was not found.", Concern::None),
            None => node.remark("It is passed by a caller that the recording does not show.", Concern::None),
        }
    }
}
