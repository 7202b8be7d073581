//! One node of an origin: the statement that last wrote a value, or why none can be named.

use super::code::Storage;
use super::places::{Holder, Overlap};
use super::reads::{Inputs, Read, Seen};
use super::timeline::{Failure, Written, last_between};
use super::tree::{Builder, Question, Role};
use super::{Concern, Origin};
use crate::abap::flow::{Action, Passing};
use crate::abap::path::{ME, Path, Step};
use crate::abap::source::DeclarationKeyword;
use crate::abap::source::declarations::Section;

impl Builder<'_, '_> {
    pub fn answer(&mut self, Question { read, known, role }: Question) -> (Origin, Vec<Question>) {
        let timeline = self.timeline;
        let name = read.name();
        let seen = if read.by.is_inside_line { None } else { timeline.seen(read.by.call, read.by.stop, &name) };
        let read_at = timeline.values(read.by.call, read.by.stop).map(|_| timeline.recording.stops[read.by.stop].id);
        let value = seen.or(known);
        let mut node =
            Origin { name: name.into(), value: value.clone().map(|seen| seen.text), read_at, ..Origin::default() };
        let questions = match role {
            Role::Contribution { index, remark } => {
                if let Some((note, concern)) = remark {
                    node.remark(note, concern);
                }
                self.written_by(&mut node, &read, index, value)
            }
            _ if read.place.root.holder == Holder::System => self.system_field(&mut node, &read),
            Role::Earlier => self.last_write(&mut node, &read, value, true),
            Role::Operand => {
                let mut questions = self.last_write(&mut node, &read, value, false);
                questions.extend(self.written_meanwhile(&mut node, &read));
                questions
            }
        };
        (node, questions)
    }

    fn last_write(&mut self, node: &mut Origin, read: &Read, value: Option<Seen>, is_earlier: bool) -> Vec<Question> {
        let timeline = self.timeline;
        if let Some(questions) = self.failed_assignment(node, read) {
            return questions;
        }
        let (first, writes) = timeline.writes_before(&read.place.root, &read.by);
        let Some(last) = writes.iter().rposition(|written| self.touches(written, read)) else {
            return self.unwritten(node, read, value, is_earlier);
        };
        let written = &writes[last];
        let overlap = written.overlap(&read.place);
        if let Some(failure) = written.failure {
            return self.failed(node, read, written, failure);
        }
        if overlap == Some(Overlap::Perhaps) {
            return self.some_row(node, read, value);
        }
        let after = if overlap == Some(Overlap::Whole) { timeline.seen_after(written, &read.place) } else { None };
        let comparable =
            after.as_ref().zip(value.as_ref()).filter(|(after, now)| after.is_elementary && now.is_elementary);
        if let Some((after, _)) = comparable.filter(|(after, now)| after != now) {
            let place = timeline.code(written.execution.call).position(written.execution.statement);
            let note = format!("It was {} after {place}, and has changed where the recording cannot see.", after.text);
            node.remark(note, Concern::Gap);
            self.note_edit(node, read, written.execution.done);
            return Vec::new();
        }
        let is_shared = !matches!(read.place.root.holder, Holder::Call(_));
        let skipped = last_between(&timeline.stepped_over, written.execution.done, read.by.stop);
        if is_shared && comparable.is_none() && skipped.is_some() {
            node.remark("A call that was stepped over since may have written it again.", Concern::Gap);
        }
        self.note_edit(node, read, written.execution.stop);
        let is_built_up = overlap == Some(Overlap::Partly) || written.write.action != Action::Set;
        if !is_built_up && !is_earlier {
            self.note_earlier_pass(node, read, written);
        }
        let is_new = !self.shown.contains(&(read.place.clone(), first + last));
        let mut questions = self.written_by(node, read, first + last, value.or(after));
        if is_built_up && is_new && !(written.write.action == Action::Merge && written.place != read.place) {
            questions.extend(self.contributions(node, read, first + last));
        }
        questions
    }

    /// A call in the reading statement may write the value before it is read, or after.
    fn written_meanwhile(&self, node: &mut Origin, read: &Read) -> Option<Question> {
        let root = &read.place.root;
        let (first, before) = self.timeline.writes_before(root, &read.by);
        let during = self.timeline.writes_between(root, read.by.stop, read.by.done);
        let is_by_callee = |written: &Written| written.execution.call > read.by.call && self.touches(written, read);
        if read.by.is_inside_line {
            return None;
        }
        let last = during.iter().rposition(is_by_callee)?;
        node.remark("A call in the statement that reads it writes it too, as shown below.", Concern::None);
        Some(self.contribution(read, first + before.len() + last, None))
    }

    /// `MOVE-CORRESPONDING` leaves alone what its source does not have.
    pub fn touches(&self, written: &Written, read: &Read) -> bool {
        if written.overlap(&read.place).is_none() {
            return false;
        }
        let component = read.place.parts.get(written.place.parts.len()..=written.place.parts.len());
        let (Action::Merge, Some(source), Some(component)) =
            (written.write.action, written.write.value.path(), component)
        else {
            return true;
        };
        let Some(values) = self.timeline.values(written.execution.call, written.execution.stop) else { return true };
        let parts = values.find(source).and_then(|node| values.parts(&node));
        parts.is_none_or(|parts| parts.iter().any(|part| *part.path == *source.join(component)))
    }

    /// Fills in the statement of a write, and gives what that was made from.
    pub fn written_by(&mut self, node: &mut Origin, read: &Read, index: usize, value: Option<Seen>) -> Vec<Question> {
        let timeline = self.timeline;
        let written = &timeline.writes[&read.place.root][index];
        let at = &written.execution;
        self.place_at(node, at);
        node.value = value.clone().map(|seen| seen.text);
        let code = timeline.code(at.call);
        let statement = timeline.statement(at);
        if code.shares_line_with_branch(statement) {
            node.statement = Some(code.source.line(statement.first_line()).trim().into());
            node.remark("This line has a branch, and a stop does not tell which of its statements ran.", Concern::None);
        }
        if statement.kind().is_query() {
            node.remark("It comes from the database.", Concern::None);
        }
        let inputs = timeline.inputs_of(written, &read.place);
        if !self.shown.insert((read.place.clone(), index)) && !inputs.reads.is_empty() {
            node.remark("What it was made from is elsewhere in this tree.", Concern::None);
            return Vec::new();
        }
        self.questions(node, inputs, at, value.as_ref())
    }

    fn failed(&mut self, node: &mut Origin, read: &Read, written: &Written, failure: Failure) -> Vec<Question> {
        let at = &written.execution;
        self.place_at(node, at);
        let keyword =
            node.statement.as_deref().unwrap_or_default().split(' ').next().unwrap_or_default().to_uppercase();
        let mut input = self.timeline.flow(at).input.clone();
        let what = match failure {
            Failure::Code(subrc) => format!("This {keyword} failed (sy-subrc = {subrc})"),
            Failure::Exception => {
                // A call that has raised has no result.
                input.calls.clear();
                "This statement ended in an exception that was caught".into()
            }
        };
        node.remark(format!("{what}, and left it as it was."), Concern::Suspicious);
        let mut inputs = Inputs::default();
        self.timeline.add_inputs(&input, &[], at, &mut inputs);
        let mut questions = self.questions(node, inputs, at, None);
        let earlier = if at.call == read.by.call {
            self.timeline.read(&read.path, &read.parts, at)
        } else {
            Read { path: Path::new(&*read.place.root.name), parts: read.place.parts.clone(), by: *at, ..read.clone() }
        };
        questions.push(Question { read: earlier, known: None, role: Role::Earlier });
        questions
    }

    /// A field symbol that could not be assigned goes on pointing at what it did.
    fn failed_assignment(&mut self, node: &mut Origin, read: &Read) -> Option<Vec<Question>> {
        let timeline = self.timeline;
        let symbol = Some(&read.path).filter(|path| path.is_field_symbol())?;
        let (_, writes) = timeline.writes_before(&timeline.own_place(symbol.root(), &read.by).root, &read.by);
        let last = writes.last()?;
        let (_, through) = timeline.writes_before(&read.place.root, &read.by);
        let is_written_since = through.iter().rfind(|written| self.touches(written, read));
        if is_written_since.is_some_and(|written| written.execution.done > last.execution.done) {
            return None;
        }
        Some(self.failed(node, read, last, last.failure?))
    }

    fn note_earlier_pass(&self, node: &mut Origin, read: &Read, written: &Written) {
        let timeline = self.timeline;
        // A value that is written after it is read is meant for the next pass.
        let is_carried = written.execution.call == read.by.call && written.execution.statement > read.by.statement;
        if is_carried || read.place.parts.iter().any(Step::is_row) {
            return;
        }
        let later = timeline.writes_between(&read.place.root, read.by.stop, usize::MAX);
        let next = later.iter().find(|next| self.touches(next, read)).and_then(|next| next.execution.pass);
        for now in timeline.passes_from(read.by.pass) {
            let mut earlier = timeline.passes_from(written.execution.pass);
            let same_loop =
                earlier.find(|then| (then.head.stop, then.head.statement) == (now.head.stop, now.head.statement));
            if let Some(then) = same_loop.filter(|then| then.number < now.number)
                && !timeline.passes_from(next).any(|pass| std::ptr::eq(pass, now))
            {
                let head = timeline.code(now.head.call).position(now.head.statement);
                let (then, now) = (then.number, now.number);
                let note = format!("Left over from pass {then} of the loop at {head}. Pass {now} did not write it.");
                return node.remark(note, Concern::Suspicious);
            }
        }
    }

    fn note_edit(&self, node: &mut Origin, read: &Read, since: usize) {
        if let Some(edit) = last_between(&self.timeline.edits, since, read.by.stop) {
            let stop = self.timeline.recording.stops[edit].id;
            node.remark(format!("At stop {stop} some value was changed in the debugger, perhaps this."), Concern::None);
        }
    }

    fn system_field(&self, node: &mut Origin, read: &Read) -> Vec<Question> {
        let timeline = self.timeline;
        let value = |stop: usize| Some(&timeline.recording.stops[stop].values.get(&0)?.answer_to(&node.name)?.value);
        let start = timeline.stretch_start(read.by.stop);
        let changed = (start..read.by.stop).rev().find(|stop| value(*stop) != value(read.by.stop));
        let before = changed.filter(|stop| value(*stop).is_some()).and_then(|stop| timeline.moments[stop]);
        match before {
            Some(before) if node.name == "SY-SUBRC" => {
                self.place_at(node, &before);
                node.remark("The system sets it, and it last changed here.", Concern::None);
            }
            _ => node.remark("The system sets it.", Concern::None),
        }
        Vec::new()
    }

    /// The stretch before the read has no write to it.
    fn unwritten(&mut self, node: &mut Origin, read: &Read, value: Option<Seen>, is_earlier: bool) -> Vec<Question> {
        let timeline = self.timeline;
        let root = &read.place.root;
        let start = timeline.stretch_start(read.by.stop);
        let declared = match (&root.holder, read.path.first_step()) {
            (_, Some(Step::Static(name))) => {
                timeline.code(read.by.call).static_member(read.path.root(), &name).map(Into::into)
            }
            (Holder::Call(call), _) => {
                let call = &timeline.calls[*call];
                Some(call.code.variable(&call.procedure, &root.name, None))
            }
            _ if read.path.root() != ME && read.path.steps().iter().any(|step| matches!(step, Step::Member(_))) => None,
            _ => Some(timeline.variable(Path::new(&*root.name).root(), &read.by)),
        };
        let keyword = declared.as_ref().and_then(|declared| declared.keyword);
        self.note_edit(node, read, start.saturating_sub(1));
        let born = match &root.holder {
            _ if keyword == Some(DeclarationKeyword::Constants) => {
                node.remark("It is a constant.", Concern::None);
                return Vec::new();
            }
            _ if keyword == Some(DeclarationKeyword::SelectionScreen) => {
                node.remark("It comes from the selection screen, or from before that.", Concern::None);
                return Vec::new();
            }
            Holder::Call(call) => {
                if let Some(questions) = self.passed(node, read, *call, value.as_ref()) {
                    return questions;
                }
                timeline.calls[*call].is_whole.then_some(read.by.stop)
            }
            Holder::Object(object) => timeline.births.get(object).copied().filter(|birth| *birth >= start),
            Holder::Program(program) if start == 0 && timeline.begins_report(program) => {
                if timeline.code(0).source.has_early_events() {
                    node.remark("It has not been written since START-OF-SELECTION.", Concern::None);
                    return Vec::new();
                }
                Some(0)
            }
            Holder::Unknown(since) if *since > start => {
                node.remark("The recording does not show what this points at.", Concern::None);
                return Vec::new();
            }
            _ => None,
        };
        match born.filter(|born| last_between(&timeline.stepped_over, *born, read.by.stop).is_none()) {
            Some(_) if declared.is_some_and(|declared| declared.has_start_value) => {
                node.remark("It has the value that it is declared with.", Concern::None);
            }
            Some(_) if !value.as_ref().is_some_and(Seen::is_initial) => node.remark(
                "No recorded statement writes it by name. A start value, an alias or a dynamic write would not show.",
                Concern::None,
            ),
            Some(_) if is_earlier => node.remark("It starts as initial.", Concern::None),
            Some(_) => node.remark("Never written.", Concern::Suspicious),
            None => node.remark(self.gap_before(read), Concern::Gap),
        }
        Vec::new()
    }

    fn gap_before(&self, read: &Read) -> String {
        let timeline = self.timeline;
        let start = timeline.stretch_start(read.by.stop);
        let is_shared = !matches!(read.place.root.holder, Holder::Call(_));
        let position = |stop: usize| timeline.recording.stops[stop].top().position();
        let stepped_over = if is_shared { last_between(&timeline.stepped_over, start, read.by.stop) } else { None };
        match stepped_over {
            Some(after) => {
                format!("No recorded statement wrote it, but a call before {} was stepped over.", position(after))
            }
            None if start > 0 => {
                format!("The run came to {} with no trace, and nothing since wrote it.", position(start))
            }
            None if timeline.recording.forgotten > 0 => {
                "It is older than the stops that the history still holds.".into()
            }
            None => "It is older than the recording.".into(),
        }
    }

    /// `None` if the variable is no parameter that takes a value.
    fn passed(&mut self, node: &mut Origin, read: &Read, call: usize, value: Option<&Seen>) -> Option<Vec<Question>> {
        let timeline = self.timeline;
        let name = &read.place.root.name;
        let callee = &timeline.calls[call];
        let parameter = timeline.parameters(call).iter().find(|parameter| parameter.name == *name);
        let is_parameter = callee.code.variable(&callee.procedure, name, None).storage == Storage::Parameter;
        if !is_parameter
            || !callee.is_whole
            || parameter.is_some_and(|known| matches!(known.section, Section::Returning | Section::Exporting))
        {
            return None;
        }
        match (timeline.argument(call, name), callee.site) {
            (Some((_, argument)), _) if argument.passing == Passing::Out => return None,
            (Some((site, argument)), _) => {
                self.place_at(node, &site);
                let mut inputs = Inputs::default();
                timeline.add_inputs(&argument.value, &read.place.parts, &site, &mut inputs);
                // What is passed by reference shows each later write to it.
                for actual in inputs.reads.iter_mut().filter(|actual| actual.is_copied) {
                    let since = timeline.writes_between(&actual.place.root, site.stop, read.by.stop);
                    if parameter.is_some_and(|known| !known.additions.is_by_value)
                        && since.iter().any(|w| self.touches(w, actual))
                    {
                        actual.by.stop = read.by.stop;
                    }
                }
                return Some(self.questions(node, inputs, &site, value));
            }
            (None, Some((site, _))) if parameter.is_some() => {
                self.place_at(node, &site);
                node.remark("The call does not pass it, so it has its default.", Concern::None);
            }
            (None, Some(_)) => node.remark("It is a parameter whose declaration was not found.", Concern::None),
            (None, None) => node.remark("It is passed by a caller that the recording does not show.", Concern::None),
        }
        Some(Vec::new())
    }
}
