//! Following one cell through `SORT`, `DELETE` and access by key. Its row is known by what it holds.

use std::rc::Rc;

use super::decisions::Decision;
use super::many::by_place;
use super::places::Place;
use super::reads::{Read, Seen};
use super::timeline::{Timeline, Written};
use super::tree::{Builder, Question, Role};
use super::{Concern, Origin};
use crate::abap::flow::{Action, Form, Operand};
use crate::abap::path::{Row, Step};
use crate::abap::source::StatementKind;
use crate::abap::value::number;
use crate::adt::variables::Shape;

const MAX_COMPARED_WRITES: usize = 2_000;
/// Of the statements that have moved a row, the latest so many are shown.
const MAX_REORDERS: usize = 2;

/// A write that may have made the cell.
struct Match {
    index: usize,
    /// The cell as that write knew it.
    place: Place,
    /// How many cells of its row are known to be as they are now, less those that are known to be otherwise.
    likeness: isize,
}

impl Timeline<'_> {
    /// The value that is read, with its row as it is seen there, or else as it was where the value went on to.
    pub fn with_row(&self, seen: Option<Seen>, known: Option<Seen>, read: &Read) -> Option<Seen> {
        let Some(seen) = seen else { return known };
        let row = self.row_around(read, seen.is_elementary).or(known.map(|known| known.row));
        Some(Seen { row: row.unwrap_or_default(), ..seen })
    }

    fn row_around(&self, read: &Read, is_cell: bool) -> Option<Rc<[(String, String)]>> {
        let (values, name) = (self.values(read.by.call, read.by.stop)?, read.name());
        let row = if is_cell { name.up_to(name.steps().len().checked_sub(1)?) } else { name };
        let row = values.find(&row).map(|node| values.target(&node).unwrap_or(node))?;
        if row.variable.shape != Shape::Structure {
            return None;
        }

        let cells = values.parts(&row)?.into_iter().filter(|cell| cell.variable.shape == Shape::Elementary);
        Some(cells.map(|cell| (cell.variable.own_name().into(), cell.variable.value.clone())).collect())
    }

    fn value_written(&self, written: &Written, place: &Place) -> Option<Seen> {
        let seen = self.seen_after(written, place);
        if seen.is_some() || written.write.action != Action::Set {
            return seen;
        }
        self.value_given(&written.write.value, place.parts.get(written.place.parts.len()..)?, written)
    }

    /// The value that an operand has given to some parts of its target, where the recording or the text shows it.
    fn value_given(&self, operand: &Operand, parts: &[Step], written: &Written) -> Option<Seen> {
        let at = &written.execution;
        match (&operand.form, parts) {
            (Form::Literal(text), []) => Some(Seen::single(text.clone())),
            (Form::Copy(path), _) => self.seen(at.call, at.stop, &self.read(path, parts, at).name()),
            (Form::Components(components), [Step::Component(name), rest @ ..]) => {
                let (_, component) = components.iter().find(|(label, _)| *label == &**name)?;
                self.value_given(component, rest, written)
            }
            _ => None,
        }
    }

    /// How the row that a write has left compares with the one that is read. `None` if the cell itself differs.
    fn likeness(&self, written: &Written, place: &Place, now: &Seen) -> Option<isize> {
        let own = self.value_written(written, place).filter(|own| own.is_elementary && now.is_elementary);
        if own.as_ref().is_some_and(|own| !is_same_value(&own.text, &now.text)) {
            return None;
        }

        let mut row = place.clone();
        row.parts.pop_if(|last| now.is_elementary && !last.is_row());
        let mut likeness = isize::from(own.is_some());
        for (name, value) in now.row.iter() {
            if let Some(then) = self.cell_beside(written, &row, name) {
                likeness += if is_same_value(&then.text, value) { 1 } else { -1 };
            }
        }
        Some(likeness)
    }

    /// `COLLECT` adds up the numbers, and the other fields are the same in its work area and in the row.
    fn key_of_collected(&self, written: &Written, component: &[Step]) -> Option<Seen> {
        let at = &written.execution;
        let field = self.values(at.call, at.stop)?.find(&written.write.value.reads.first()?.join(component))?;
        field.variable.technical_type.is_text().then(|| Seen::single(field.variable.value.clone()))
    }

    /// A cell of the row after a write, which may have gone to the row or to another cell of it.
    fn cell_beside(&self, written: &Written, row: &Place, name: &str) -> Option<Seen> {
        let component = [Step::Component(name.into())];
        if self.statement(&written.execution).kind() == StatementKind::Collect {
            return self.key_of_collected(written, &component);
        }

        let Some(steps_into_row) = written.place.parts.len().checked_sub(row.parts.len()).filter(|steps| *steps > 0)
        else {
            return self.value_written(written, &row.clone().with(&component));
        };

        let at = &written.execution;
        let target = self.with_row_numbers(&written.write.target, at);
        let own_row = target.up_to(target.steps().len().checked_sub(steps_into_row)?);
        let cell = if own_row.is_root() && target.contains("->") {
            format!("{own_row}->{name}")
        } else {
            own_row.join(&component).into()
        };
        self.seen(at.call, at.done, &cell)
    }
}

impl Builder<'_, '_> {
    /// A part of a row whose number is not known, or has changed.
    pub fn some_row(&mut self, node: &mut Origin, read: &Read, value: Option<Seen>) -> Vec<Question> {
        let row = read.place.parts.iter().rposition(Step::is_row).unwrap_or(0);
        let matches = value.as_ref().map(|value| self.best_matches(read, row, value)).unwrap_or_default();
        let timeline = self.timeline;
        let writes = &timeline.writes[&read.place.root];

        let statement_of = |found: &Match| timeline.position(&writes[found.index].execution);
        let is_one_statement = matches.iter().all(|found| statement_of(found) == statement_of(&matches[0]));
        // Of several additions to rows, nothing may speak for the latest.
        let is_guess = |found: &Match| found.likeness <= 0 && writes[found.index].write.action == Action::Update;
        let Some(latest) = matches.first().filter(|first| is_one_statement && !(matches.len() > 1 && is_guess(first)))
        else {
            let note = "Rows were moved or found by key, so the recording cannot tell which write made this one.";
            node.remark(note, Concern::None);
            let table = Place { root: read.place.root.clone(), parts: read.place.parts[..row].to_vec() };
            return vec![Question { read: by_place(read, table), known: None, role: Role::Earlier }];
        };

        let written = &writes[latest.index];
        if matches.len() > 1 && written.write.action == Action::Set {
            let note = format!("{} runs of this statement may have made this row. This is the last.", matches.len());
            node.remark(note, Concern::None);
        }

        let read = Read { place: latest.place.clone(), ..read.clone() };
        let mut questions = self.written_by(node, &read, latest.index, value);
        if written.write.action == Action::Update {
            questions.push(self.before(&read, written));
        }
        questions
    }

    /// The writes that are most likely to have put this value into its row, the latest first.
    fn best_matches(&self, read: &Read, row: usize, value: &Seen) -> Vec<Match> {
        let timeline = self.timeline;
        let (first, writes) = timeline.writes_before(&read.place.root, &read.by);
        let mut any_row = read.place.clone();
        let Some(step) = any_row.parts.get_mut(row).filter(|_| writes.len() <= MAX_COMPARED_WRITES) else {
            return Vec::new();
        };
        *step = Step::Row(Row::FoundAt(usize::MAX));

        let mut matches = Vec::new();
        for (index, written) in (first..).zip(writes).collect::<Vec<_>>().into_iter().rev() {
            if written.failure.is_some()
                || written.write.action == Action::Reorder
                || written.overlap(&any_row).is_none()
            {
                continue;
            }

            let mut place = any_row.clone();
            let Some(own_row) = written.place.parts.get(row) else {
                // A write to the whole table may have made any row, unless it has emptied the table.
                if timeline.statement(&written.execution).kind() != StatementKind::Clear {
                    matches.push(Match { index, place, likeness: 0 });
                }
                if written.write.action == Action::Set {
                    break;
                }
                continue;
            };

            place.parts[row] = own_row.clone();
            matches.extend(timeline.likeness(written, &place, value).map(|likeness| Match { index, place, likeness }));
        }

        let best = matches.iter().map(|found| found.likeness).max();
        matches.retain(|found| Some(found.likeness) == best);
        matches
    }

    /// The statements that have brought this row to its number, and the `DELETE`s that have let a row or a table be.
    pub fn reorders_of(&self, read: &Read) -> Vec<Decision> {
        let timeline = self.timeline;
        let since = self.last_set(read);
        let is_its_table = |table: &Place| table.root == read.place.root && read.place.parts.starts_with(&table.parts);

        let mut decisions = Vec::new();
        for written in timeline.writes_between(&read.place.root, since, read.by.stop).iter().rev() {
            let is_below_table = read.place.parts.len() > written.place.parts.len();
            if written.write.action == Action::Reorder && is_its_table(&written.place) && is_below_table {
                let is_sort = timeline.statement(&written.execution).kind() == StatementKind::Sort;
                decisions.push(Decision::on_rows(
                    written.execution,
                    if is_sort { "sorted the rows" } else { "removed rows" },
                ));
            }
        }
        decisions.truncate(MAX_REORDERS);

        let is_cell = read.place.parts.iter().any(Step::is_row) && !read.place.parts.last().is_some_and(Step::is_row);
        let mut idle = timeline.idle_deletes.iter().filter(|(table, _)| is_its_table(table) && !is_cell);
        if let Some((_, at)) = idle.rfind(|(_, at)| (since + 1..=read.by.stop).contains(&at.done)) {
            decisions.push(Decision::on_rows(*at, "removed no row"));
        }
        decisions
    }
}

/// A number is written in the form of its target's type.
pub fn is_same_value(a: &str, b: &str) -> bool {
    a.trim_end() == b.trim_end() || number(a).is_some_and(|a| Some(a) == number(b))
}
