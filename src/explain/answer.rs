//! One node of an origin: the statement that last wrote a value.

use super::places::{Holder, Overlap};
use super::reads::{Inputs, Read, Seen};
use super::timeline::{Failure, Written, last_between};
use super::tree::{Builder, Question, Role};
use super::{Concern, Origin};
use crate::abap::flow::Action;
use crate::abap::path::{Path, Step};

impl Builder<'_, '_> {
    /// Gives the node, and the questions whose answers go below it.
    pub fn answer(&mut self, Question { read, known, role }: Question) -> (Origin, Vec<Question>) {
        let timeline = self.timeline;
        let (name, by) = (read.name(), read.by);
        let seen = if by.is_inside_line { None } else { timeline.seen(by.call, by.stop, &name) };
        let value = timeline.with_row(seen, known, &read);

        let mut node = Origin {
            name: name.into(),
            value: value.as_ref().map(|seen| seen.text.clone()),
            read_at: timeline.values(by.call, by.stop).map(|_| timeline.recording.stops[by.stop].id),
            ..Origin::default()
        };

        let questions = match role {
            Role::Contribution { index, remark } => {
                if let Some((note, concern)) = remark {
                    node.remark(note, concern);
                }
                self.written_by(&mut node, &read, index, value)
            }
            Role::Earlier | Role::Operand if read.place.root.holder == Holder::System => {
                self.system_field(&mut node, &read)
            }
            Role::Earlier => self.last_write(&mut node, &read, value, true),
            Role::Operand => {
                let mut questions = self.last_write(&mut node, &read, value, false);
                questions.extend(self.written_meanwhile(&mut node, &read));
                questions
            }
        };
        (node, questions)
    }

    /// `is_earlier` says that the question is about what a later write has added to, or has left as it was.
    fn last_write(&mut self, node: &mut Origin, read: &Read, value: Option<Seen>, is_earlier: bool) -> Vec<Question> {
        if let Some(questions) = self.failed_assignment(node, read) {
            return questions;
        }

        let (first, writes) = self.timeline.writes_before(&read.place.root, &read.by);
        let last = writes.iter().rposition(|written| self.touches(written, read));
        if let Some(doubt) = self.timeline.doubt_from_leap(read, last.map_or(0, |last| writes[last].execution.done)) {
            node.remark(doubt, Concern::Gap);
            return Vec::new();
        }
        let Some(last) = last else { return self.unwritten(node, read, value, is_earlier) };

        let written = &writes[last];
        if let Some(failure) = written.failure {
            self.failed(node, read, written, failure)
        } else if written.overlap(&read.place) == Some(Overlap::Perhaps) {
            self.some_row(node, read, value)
        } else {
            self.sure_write(node, read, first + last, value, is_earlier)
        }
    }

    /// The write at `index` is the last that the recording shows, and has gone to the place that is read.
    fn sure_write(
        &mut self,
        node: &mut Origin,
        read: &Read,
        index: usize,
        value: Option<Seen>,
        is_earlier: bool,
    ) -> Vec<Question> {
        let timeline = self.timeline;
        let written = &timeline.writes[&read.place.root][index];
        let is_whole = written.overlap(&read.place) == Some(Overlap::Whole);
        let after = if is_whole { timeline.seen_after(written, &read.place) } else { None };
        if !self.check_against_values(node, read, written, after.as_ref(), value.as_ref()) {
            return Vec::new();
        }
        self.note_edit(node, read, written.execution.stop);

        let is_built_up = !is_whole || written.write.action != Action::Set;
        if !is_built_up && !is_earlier {
            self.note_earlier_pass(node, read, written);
        } else if is_whole && !is_earlier {
            self.note_carried_sum(node, read, written);
        }

        // A component that `MOVE-CORRESPONDING` has set keeps nothing of its old value.
        let is_merged_component = written.write.action == Action::Merge && written.place != read.place;
        let is_new = !self.shown.contains(&(read.place.clone(), index));
        let mut questions = self.written_by(node, read, index, value.or(after));
        if is_built_up && is_new && !is_merged_component {
            if let Some(doubt) = timeline.doubt_from_leap(read, self.last_set(read)) {
                node.remark(doubt, Concern::Gap);
            }
            questions.extend(self.contributions(node, read, index));
        }
        questions
    }

    /// Tells whether the write can be the last one, judged by the value `after` it and the value `now`.
    fn check_against_values(
        &self,
        node: &mut Origin,
        read: &Read,
        written: &Written,
        after: Option<&Seen>,
        now: Option<&Seen>,
    ) -> bool {
        let timeline = self.timeline;
        let at = &written.execution;

        let Some((after, now)) = after.zip(now).filter(|(after, now)| after.is_elementary && now.is_elementary) else {
            let is_local = matches!(read.place.root.holder, Holder::Call(_));
            if !is_local && last_between(&timeline.stepped_over, at.done, read.by.stop).is_some() {
                node.remark("A call that was stepped over since may have written it again.", Concern::Gap);
            }
            return true;
        };

        if after.text != now.text {
            let place = timeline.code(at.call).position(at.statement);
            let note = format!("It was {} after {place}, and has changed where the recording cannot see.", after.text);
            node.remark(note, Concern::Gap);
            self.note_edit(node, read, at.done);
        }
        after.text == now.text
    }

    /// A call in the reading statement may write the value before it is read, or after.
    fn written_meanwhile(&self, node: &mut Origin, read: &Read) -> Option<Question> {
        if read.by.is_inside_line {
            return None;
        }

        let root = &read.place.root;
        let during = self.timeline.writes_between(root, read.by.stop, read.by.done);
        let last = during.iter().rposition(|write| write.execution.call > read.by.call && self.touches(write, read))?;
        node.remark("A call in the statement that reads it writes it too, as shown below.", Concern::None);

        let (first, before) = self.timeline.writes_before(root, &read.by);
        Some(self.contribution(read, first + before.len() + last, None))
    }

    /// Whether a write may have changed what is read.
    pub fn touches(&self, written: &Written, read: &Read) -> bool {
        written.overlap(&read.place).is_some() && !self.is_left_out_of_merge(written, read)
    }

    /// Whether the recorded source of a `MOVE-CORRESPONDING` lacks the component that is read.
    fn is_left_out_of_merge(&self, written: &Written, read: &Read) -> bool {
        if written.write.action == Action::Merge
            && let Some(source) = written.write.value.path()
            && let Some(component) = read.place.parts.get(written.place.parts.len())
            && let Some(values) = self.timeline.values(written.execution.call, written.execution.stop)
            && let Some(parts) = values.find(source).and_then(|node| values.parts(&node))
        {
            let wanted = source.clone().then(component);
            return parts.iter().all(|part| part.path != wanted);
        }
        false
    }

    /// Fills in the statement of a write, and gives what that was made from.
    pub fn written_by(&mut self, node: &mut Origin, read: &Read, index: usize, value: Option<Seen>) -> Vec<Question> {
        let timeline = self.timeline;
        let written = &timeline.writes[&read.place.root][index];
        let at = &written.execution;
        self.place_at(node, at);
        node.value = value.as_ref().map(|seen| seen.text.clone());

        let (code, statement) = (timeline.code(at.call), timeline.statement(at));
        if code.shares_line_with_branch(statement) {
            node.statement = Some(code.source.line(statement.first_line()).trim().into());
            node.remark("This line has a branch, and a stop does not tell which of its statements ran.", Concern::None);
        }
        if statement.kind().is_query() {
            node.remark("It comes from the database.", Concern::None);
        }

        let mut inputs = timeline.inputs_of(written, &read.place);
        // A component that is filled or added to later was left out on purpose.
        let later = &timeline.writes[&read.place.root][index + 1..];
        if inputs.omitted.is_some()
            && later.iter().any(|next| next.place.parts.len() > written.place.parts.len() && self.touches(next, read))
        {
            inputs.omitted = None;
            node.remark("It starts as initial.", Concern::None);
        }

        let is_new = self.shown.insert((read.place.clone(), index));
        if !is_new && !inputs.reads.is_empty() {
            node.remark("What it was made from is elsewhere in this tree.", Concern::None);
            return Vec::new();
        }
        // What was copied into one component does not have the value of the whole.
        let is_of_a_part = written.place.parts.len() > read.place.parts.len();
        self.questions(node, inputs, at, value.as_ref().filter(|_| !is_of_a_part))
    }

    /// The statement should have written the value, and has not. Asks for its inputs, and for the value before it.
    fn failed(&mut self, node: &mut Origin, read: &Read, written: &Written, failure: Failure) -> Vec<Question> {
        let timeline = self.timeline;
        let at = &written.execution;
        self.place_at(node, at);

        let mut input = timeline.flow(at).input.clone();
        let what = match failure {
            Failure::Code(subrc) => {
                let keyword = timeline.statement(at).tokens()[0].text.to_uppercase();
                format!("This {keyword} failed (sy-subrc = {subrc})")
            }
            Failure::Exception => {
                // A call that has raised has no result.
                input.calls.clear();
                "This statement ended in an exception that was caught".into()
            }
        };
        // Code that looks at `sy-subrc` next has reckoned with the failure.
        let next = timeline.moments[at.done].filter(|next| next.call == at.call && matches!(failure, Failure::Code(_)));
        let is_checked =
            next.is_some_and(|next| timeline.flow(&next).variables().any(|path| path.as_str() == "SY-SUBRC"));
        node.remark(
            format!("{what}, and left its target as it was."),
            if is_checked { Concern::None } else { Concern::Suspicious },
        );

        let mut inputs = Inputs::default();
        timeline.add_inputs(&input, &[], at, &mut inputs);
        let mut questions = self.questions(node, inputs, at, None);

        // In another call, the name that was read may mean something else.
        let earlier = if at.call == read.by.call {
            timeline.read(&read.path, &read.parts, at)
        } else {
            Read { path: Path::new(&*read.place.root.name), parts: read.place.parts.clone(), by: *at, ..read.clone() }
        };
        questions.push(Question { read: earlier, known: None, role: Role::Earlier });
        questions
    }

    /// A field symbol that could not be assigned goes on pointing at what it did.
    fn failed_assignment(&mut self, node: &mut Origin, read: &Read) -> Option<Vec<Question>> {
        if !read.path.is_field_symbol() {
            return None;
        }

        let timeline = self.timeline;
        let symbol = timeline.own_place(read.path.root(), &read.by);
        let assignment = timeline.writes_before(&symbol.root, &read.by).1.last()?;
        let failure = assignment.failure?;

        let (_, writes) = timeline.writes_before(&read.place.root, &read.by);
        let last_write = writes.iter().rfind(|written| self.touches(written, read));
        if last_write.is_some_and(|written| written.execution.done > assignment.execution.done) {
            return None;
        }
        Some(self.failed(node, read, assignment, failure))
    }

    /// Points out a value that an earlier pass of a loop has written, and that the reading pass never writes.
    fn note_earlier_pass(&self, node: &mut Origin, read: &Read, written: &Written) {
        let timeline = self.timeline;
        // A value that is written after it is read is meant for the next pass.
        let is_carried = written.execution.call == read.by.call && written.execution.statement > read.by.statement;
        if is_carried || read.place.parts.iter().any(Step::is_row) {
            return;
        }

        let later = timeline.writes_between(&read.place.root, read.by.stop, usize::MAX);
        let pass_of_next_write =
            later.iter().find(|next| self.touches(next, read)).and_then(|next| next.execution.pass);

        for now in timeline.passes_from(read.by.pass) {
            let then = timeline.passes_from(written.execution.pass).find(|then| then.is_of_same_loop(now));
            let writes_it_later = timeline.passes_from(pass_of_next_write).any(|pass| std::ptr::eq(pass, now));
            if let Some(then) = then.filter(|then| then.number < now.number && !writes_it_later) {
                let head = timeline.code(now.head.call).position(now.head.statement);
                let note = format!("Left over from pass {then} of the loop at {head}. Pass {now} did not write it.");
                return node.remark(note, Concern::Suspicious);
            }
        }
    }

    /// Points out a sum over an inner loop that an outer loop reads in each pass, and never starts anew.
    fn note_carried_sum(&self, node: &mut Origin, read: &Read, last: &Written) {
        let timeline = self.timeline;
        let Some(now) = timeline.passes_from(read.by.pass).next() else { return };
        let mut around_write = timeline.passes_from(last.execution.pass).skip(1);
        if !around_write.any(|pass| std::ptr::eq(pass, now)) || !read.place.parts.iter().all(|part| !part.is_row()) {
            return;
        }

        let before_pass = timeline.writes_between(&read.place.root, self.last_set(read), now.begun_after);
        let carried = before_pass.iter().rfind(|earlier| earlier.execution.statement == last.execution.statement);
        if carried
            .is_some_and(|earlier| timeline.passes_from(earlier.execution.pass).any(|pass| pass.is_of_same_loop(now)))
        {
            let head = timeline.code(now.head.call).position(now.head.statement);
            let note = format!("Carried over from the pass before: pass {now} of the loop at {head} did not clear it.");
            node.remark(note, Concern::Suspicious);
        }
    }

    /// Says so if some value was changed by hand after the stop `since`.
    pub fn note_edit(&self, node: &mut Origin, read: &Read, since: usize) {
        if let Some(edit) = last_between(&self.timeline.edits, since, read.by.stop) {
            let stop = self.timeline.recording.stops[edit].id;
            node.remark(format!("At stop {stop} some value was changed in the debugger, perhaps this."), Concern::None);
        }
    }
}
