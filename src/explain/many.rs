//! Values that many writes have a part in: sums, structures and tables.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::places::{Overlap, Place};
use super::reads::Read;
use super::timeline::{Execution, Written};
use super::tree::{Builder, Question, Role};
use super::{Concern, Origin};
use crate::abap::flow::Action;
use crate::abap::path::Path;

/// Up to so many earlier writes are all shown.
const MAX_LISTED: usize = 4;
/// More writes are grouped by their way: the statements that have had a part in making them.
const MAX_WAYS: usize = 12;
/// A way stands out if only one write went it, and at least so many went one other.
const MIN_WRITES_OF_A_COMMON_WAY: usize = 7;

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
    pub fn before(&self, read: &Read, written: &Written) -> Question {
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
            let pass = newest.execution.pass.map(|pass| &self.timeline.passes[pass]);
            let remark = match (alike.len(), pass) {
                // The first pass differs in any case, since it finds what was there before the loop.
                (1, Some(pass)) if has_common_way && pass.number > 1 => {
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
pub fn by_place(read: &Read, place: Place) -> Read {
    Read { path: Path::new(&*place.root.name), parts: place.parts.clone(), place, ..read.clone() }
}
