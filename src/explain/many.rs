//! Values that many writes have a part in: sums, structures and tables.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::places::{Overlap, Place};
use super::reads::{Read, Seen};
use super::timeline::{Execution, Written};
use super::tree::{Builder, Question, Role};
use super::{Concern, Origin};
use crate::abap::flow::{Action, Form, Operand};
use crate::abap::path::{Path, Row, Step};
use crate::abap::source::StatementKind;
use crate::abap::value::number;

/// Up to so many earlier writes are all shown.
const MAX_LISTED: usize = 4;
/// More writes are grouped by their way: the statements that have had a part in making them.
const MAX_WAYS: usize = 12;
/// A way stands out if only one write went it, and at least so many went one other.
const MIN_WRITES_OF_A_COMMON_WAY: usize = 7;
const MAX_COMPARED_ROWS: usize = 2_000;

impl Builder<'_, '_> {
    /// What the value was before the write at `last`, which has kept some of it.
    pub fn contributions(&mut self, node: &mut Origin, read: &Read, last: usize) -> Vec<Question> {
        let timeline = self.timeline;
        let writes = &timeline.writes[&read.place.root];
        let (first, _) = timeline.writes_before(&read.place.root, &read.by);
        let (earlier, oldest) = surviving_writes(writes, first, last, &read.place);

        let is_sum = writes[last].overlap(&read.place) == Some(Overlap::Whole);
        if is_sum && earlier.len() <= MAX_LISTED {
            return vec![self.before(read, &writes[last])];
        }

        let mut questions = self.fold(node, read, &earlier, last);
        let is_initial = writes[first..oldest].iter().all(|written| !self.touches(written, read));
        // That a structure or a table was empty before its parts were written says nothing.
        let start = self.before(read, &writes[oldest]);
        if is_sum || !is_initial || self.is_worth_showing(&start) {
            questions.push(start);
        }
        questions
    }

    /// Whether there is more to say of a value that nothing has written than that it is initial.
    fn is_worth_showing(&mut self, question: &Question) -> bool {
        let (node, _) = self.answer(Question { read: question.read.clone(), known: None, role: Role::Earlier });
        node.concern == Concern::Gap || node.statement.is_some()
    }

    /// The value of `read` as this write has found it.
    fn before(&self, read: &Read, written: &Written) -> Question {
        let by = written.execution;
        let target = self.timeline.with_row_numbers(&written.write.target, &by);
        let read = if by.call == read.by.call && read.path.root() == target.root() {
            Read { by, ..read.clone() }
        } else if let Some(parts) = read.place.parts.get(written.place.parts.len()..) {
            Read { path: target, parts: parts.to_vec(), by, ..read.clone() }
        } else {
            Read { by, ..by_place(read, read.place.clone()) }
        };
        Question { read, known: None, role: Role::Earlier }
    }

    /// One question for each way in which the writes were made. `all` has the newest first, and `shown` is the write
    /// that the node itself stands for.
    fn fold(&mut self, node: &mut Origin, read: &Read, all: &[usize], shown: usize) -> Vec<Question> {
        let mut groups = self.group_by_way(read, all);
        let has_common_way = groups.iter().any(|alike| alike.len() >= MIN_WRITES_OF_A_COMMON_WAY);

        // The rarest ways are the ones to keep.
        if groups.len() > MAX_WAYS {
            groups.sort_by_key(Vec::len);
            let left_out: usize = groups.split_off(MAX_WAYS).iter().map(Vec::len).sum();
            groups.sort_by(|a, b| b.cmp(a));
            node.remark(format!("{left_out} more writes to it are left out."), Concern::None);
        }

        let mut questions = Vec::new();
        for alike in groups {
            let newest = &self.timeline.writes[&read.place.root][alike[0]];
            let pass = newest.execution.pass.map(|pass| self.timeline.passes[pass].number);
            let remark = match (alike.len(), pass) {
                // The first pass differs in any case, since it finds what was there before the loop.
                (1, Some(pass @ 2..)) if has_common_way => {
                    let note = format!("Of {} writes, only that of pass {pass} was made this way.", all.len());
                    Some((note, Concern::Suspicious))
                }
                (1, _) => None,
                (2, _) => Some(("1 earlier write was made in the same way.".into(), Concern::None)),
                (count, _) => Some((format!("{} earlier writes were made in the same way.", count - 1), Concern::None)),
            };

            if alike[0] != shown {
                questions.push(self.contribution(read, alike[0], remark));
            } else if let Some((note, concern)) = remark {
                node.remark(note, concern);
            }
        }
        questions
    }

    /// A few writes are not grouped.
    fn group_by_way(&mut self, read: &Read, all: &[usize]) -> Vec<Vec<usize>> {
        if all.len() <= MAX_LISTED {
            return all.iter().map(|index| vec![*index]).collect();
        }

        let timeline = self.timeline;
        let writes = &timeline.writes[&read.place.root];
        let mut groups: IndexMap<u64, Vec<usize>> = IndexMap::new();
        for (age, index) in all.iter().enumerate() {
            let written = &writes[*index];
            let pass_start = all.get(age + 1).map_or(written.execution.stop, |older| writes[*older].execution.done);
            let known = self.ways.entry((read.place.clone(), *index));
            let way = known.or_insert_with(|| timeline.way_of(written, &read.place, pass_start));
            groups.entry(*way).or_default().push(*index);
        }
        groups.into_values().collect()
    }

    /// The question for one write, about the value that it has left.
    pub fn contribution(&self, read: &Read, index: usize, remark: Option<(String, Concern)>) -> Question {
        let written = &self.timeline.writes[&read.place.root][index];
        let at = written.execution;
        let parts = read.place.parts.get(written.place.parts.len()..).unwrap_or_default().to_vec();
        let path = self.timeline.with_row_numbers(&written.write.target, &at);
        let place = written.place.clone().with(&parts);
        let read =
            Read { path, parts, place, by: Execution { stop: at.done, is_inside_line: false, ..at }, is_copied: false };
        Question { read, known: None, role: Role::Contribution { index, remark } }
    }

    /// A part of a row whose number is not known, or has changed. Its value may tell which write made it.
    pub fn some_row(&mut self, node: &mut Origin, read: &Read, value: Option<Seen>) -> Vec<Question> {
        let row = read.place.parts.iter().rposition(Step::is_row).unwrap_or(0);
        if let Some((index, place)) = self.only_writer(read, row, value.as_ref()) {
            let written = &self.timeline.writes[&read.place.root][index];
            let read = Read { place, ..read.clone() };
            let mut questions = self.written_by(node, &read, index, value);
            if written.write.action == Action::Update {
                questions.push(self.before(&read, written));
            }
            return questions;
        }

        node.remark(
            "Rows were moved or found by key, so the recording cannot tell which write made this one.",
            Concern::None,
        );
        let table = Place { root: read.place.root.clone(), parts: read.place.parts[..row].to_vec() };
        vec![Question { read: by_place(read, table), known: None, role: Role::Earlier }]
    }

    /// The one write that can have put this value into a row, and the place as that write knew it.
    fn only_writer(&self, read: &Read, row: usize, value: Option<&Seen>) -> Option<(usize, Place)> {
        let (first, writes) = self.timeline.writes_before(&read.place.root, &read.by);
        let mut any_row = read.place.clone();
        *any_row.parts.get_mut(row)? = Step::Row(Row::FoundAt(usize::MAX));

        let mut found = None;
        for (index, written) in writes.iter().enumerate().rev().take(MAX_COMPARED_ROWS) {
            if written.failure.is_some()
                || written.write.action == Action::Reorder
                || written.overlap(&any_row).is_none()
            {
                continue;
            }

            let mut place = any_row.clone();
            // A write to the whole table ends the search. It may have made the row, unless it has emptied the table.
            let Some(own_row) = written.place.parts.get(row) else {
                let is_clear = self.timeline.statement(&written.execution).kind() == StatementKind::Clear;
                return match (found, written.write.action) {
                    (None, Action::Set) => Some((first + index, place)),
                    (found, Action::Set) if is_clear => found,
                    _ => None,
                };
            };

            place.parts[row] = own_row.clone();
            let wrote = self.value_written(written, &place).filter(|wrote| wrote.is_elementary)?;
            if is_same_value(&wrote.text, &value?.text) && found.replace((first + index, place)).is_some() {
                return None;
            }
        }
        if writes.len() > MAX_COMPARED_ROWS { None } else { found }
    }

    fn value_written(&self, written: &Written, place: &Place) -> Option<Seen> {
        let seen = self.timeline.seen_after(written, place);
        if seen.is_some() || written.write.action != Action::Set {
            return seen;
        }
        self.value_of(&written.write.value, place.parts.get(written.place.parts.len()..)?, written)
    }

    /// The value that an operand has given to some parts of its target, where the recording or the text shows it.
    fn value_of(&self, operand: &Operand, parts: &[Step], written: &Written) -> Option<Seen> {
        let at = &written.execution;
        match (&operand.form, parts) {
            (Form::Literal(text), []) => Some(Seen { text: text.clone(), is_elementary: true }),
            (Form::Copy(path), _) => self.timeline.seen(at.call, at.stop, &self.timeline.read(path, parts, at).name()),
            (Form::Components(components), [Step::Component(name), rest @ ..]) => {
                let (_, component) = components.iter().find(|(label, _)| *label == &**name)?;
                self.value_of(component, rest, written)
            }
            _ => None,
        }
    }
}

/// The indexes of the writes from `first` to `last` of which something is still in `place`, the newest first. Also
/// gives the index of the oldest write since the whole place was last replaced.
fn surviving_writes(writes: &[Written], first: usize, last: usize, place: &Place) -> (Vec<usize>, usize) {
    let mut surviving = Vec::new();
    let mut replaced = FxHashSet::default();
    let mut oldest = last;

    for index in (first..=last).rev().filter(|index| writes[*index].failure.is_none()) {
        let written = &writes[index];
        let Some(overlap) = written.overlap(place) else { continue };
        let replaces = written.write.action == Action::Set;
        if overlap == Overlap::Perhaps || (overlap == Overlap::Whole && replaces) {
            break;
        }

        oldest = index;
        if !replaced.contains(&written.place) {
            surviving.push(index);
        }
        if replaces {
            replaced.insert(&written.place);
        }
    }
    (surviving, oldest)
}

/// A read that is named by its variable, since the name in the statement is that of something else.
fn by_place(read: &Read, place: Place) -> Read {
    Read { path: Path::new(&*place.root.name), parts: place.parts.clone(), place, ..read.clone() }
}

/// A number is written in the form of its target's type.
fn is_same_value(a: &str, b: &str) -> bool {
    a.trim_end() == b.trim_end() || number(a).is_some_and(|a| Some(a) == number(b))
}
