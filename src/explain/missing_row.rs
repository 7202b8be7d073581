//! Why a table has no row that fits a condition: a decision skipped it, a loop passed it over, or it was removed.

use super::choices::{Choice, Outcome};
use super::code::Storage;
use super::decisions::Decision;
use super::reads::Read;
use super::timeline::{Execution, Timeline, Written};
use super::tree::Builder;
use super::{Concern, NoOrigin, Origin};
use crate::abap::flow::{Action, Form, Operand};
use crate::abap::path::{Path, Step};
use crate::abap::source::{Statement, StatementKind};
use crate::abap::token::{Kind, is_attached, tokenize};
use crate::abap::value::quoted;
use crate::adt::variables::Shape;
use crate::recording::{Expression, Values, WHOLE_ROW};

const MAX_DECISIONS: usize = 8;

struct Search<'t, 'a> {
    timeline: &'t Timeline<'a>,
    table: Read,
    /// Its columns are named without a structure, as in `ID = 7`.
    condition: &'t str,
}

/// `by` is the moment at which the row is missed.
pub fn missing_row(timeline: &Timeline, table: &str, condition: &str, by: &Execution) -> Result<Origin, NoOrigin> {
    let path = Path::parse(table).ok_or_else(|| NoOrigin::NoPath(table.into()))?;
    if Expression::condition(condition).is_none() {
        return Err(NoOrigin::NoCondition(condition.into()));
    }

    let mut root = Origin {
        name: path.to_string(),
        // The name alone may be that of a header line.
        value: timeline
            .values(by.call, by.stop)
            .and_then(|values| values.find_table(&path))
            .map(|rows| rows.variable.text()),
        read_at: Some(timeline.recording.stops[by.stop].id),
        ..Origin::default()
    };

    let builder = Builder::new(timeline);
    let is_declared = !path.is_root() || timeline.variable(path.root(), by).storage != Storage::Unknown;
    if !is_declared && root.value.is_none() {
        return Err(NoOrigin::UnknownVariable(table.into()));
    }

    let table = timeline.read(&path.without_body().then(&Step::Body), &[], by);
    let decisions = why_no_row(&builder, table, condition);

    let has_gap = !timeline.stepped_over.is_empty() || !timeline.leaps.is_empty();
    if timeline.stretch_start(by.stop) > 0 || !timeline.calls[0].is_whole || has_gap {
        root.remark("The recording does not have every statement of the run.", Concern::Gap);
    } else if decisions.is_empty() {
        root.remark("No recorded decision has skipped such a row, and no statement has removed one.", Concern::None);
    }
    Ok(builder.of_decisions(root, decisions))
}

/// The statements that have removed such a row, and the decisions that have kept one from being added.
pub fn why_no_row(builder: &Builder, table: Read, condition: &str) -> Vec<Decision> {
    let search = Search { timeline: builder.timeline, table, condition };
    let (table, since) = search.filled_table(builder);
    let search = Search { table, ..search };

    let mut decisions = search.removals(since);
    decisions.extend(search.skips(since));
    decisions.truncate(MAX_DECISIONS);
    decisions
}

impl Search<'_, '_> {
    /// Follows copies, results and arguments back to the table whose rows were added, and gives the stop from which on.
    fn filled_table(&self, builder: &Builder) -> (Read, usize) {
        const MAX_COPIES: usize = 8;
        let mut table = self.table.clone();
        for _ in 0..MAX_COPIES {
            let (_, writes) = self.timeline.writes_before(&table.place.root, &table.by);
            let Some(last) = writes.iter().rfind(|written| builder.touches(written, &table)) else { break };
            let inputs = self.timeline.inputs_of(last, &table.place);
            let is_whole_copy = last.write.action == Action::Set && last.place.parts.len() <= table.place.parts.len();
            match inputs.reads.into_iter().find(|read| read.is_copied) {
                Some(source) if is_whole_copy => table = source,
                _ => break,
            }
        }

        let since = builder.last_set(&table);
        (table, since)
    }

    /// The statements that have taken rows out, unless it is known that the row was never in.
    fn removals(&self, since: usize) -> Vec<Decision> {
        let timeline = self.timeline;
        let writes = timeline.writes_between(&self.table.place.root, since, self.table.by.stop);
        let additions: Vec<(usize, Option<bool>)> = writes
            .iter()
            .filter(|written| written.write.action != Action::Reorder)
            .map(|written| (written.execution.done, self.fits(&written.write.value, &written.execution)))
            .collect();
        let was_empty_at_first =
            timeline.writes_between(&self.table.place.root, since.saturating_sub(1), since).is_empty();

        let mut decisions: Vec<Decision> = Vec::new();
        for removal in writes.iter().rev().filter(|written| self.is_removal(written)) {
            let earlier =
                || additions.iter().filter(|(done, _)| *done <= removal.execution.stop).map(|(_, fits)| *fits);
            let note = if earlier().any(|fits| fits == Some(true)) {
                "Such a row had been added before this removed rows."
            } else if was_empty_at_first && earlier().all(|fits| fits == Some(false)) {
                continue;
            } else {
                "The recording does not show whether such a row was among them."
            };

            if decisions.iter().all(|known| known.at.statement != removal.execution.statement) {
                decisions.push(Decision::on_rows(removal.execution, "removed rows").with_note(note.into()));
            }
        }
        decisions
    }

    fn is_removal(&self, written: &Written) -> bool {
        self.timeline.statement(&written.execution).kind() == StatementKind::Delete
            && written.place.parts.starts_with(&self.table.place.parts)
    }

    /// The decisions that have kept a row from being added, but for those whose row is known to be another.
    fn skips(&self, since: usize) -> Vec<Decision> {
        let timeline = self.timeline;
        let choices = timeline.choices_between(since, self.table.by.stop);
        let adds_row = |choice: &Choice, statement: Statement| {
            statement.kind() != StatementKind::Delete && timeline.would_write(statement, &choice.at, &self.table.place)
        };

        let (mut sure, mut unsure) = (Vec::new(), Vec::new());
        for repeated in timeline.preventing(choices.iter(), adds_row) {
            let latest = repeated.latest;
            let is_alike = |choice: &&Choice| {
                let is_same_code = std::ptr::eq(timeline.code(choice.at.call), timeline.code(latest.at.call));
                is_same_code && (choice.at.statement, choice.outcome) == (latest.at.statement, latest.outcome)
            };
            let verdicts: Vec<_> =
                choices.iter().rev().filter(is_alike).map(|choice| (choice, self.fits_pass(choice))).collect();

            let line = timeline.code(latest.at.call).statement(repeated.prevented).first_line();
            if let Some((choice, _)) = verdicts.iter().find(|(_, fits)| *fits == Some(true)) {
                sure.push(Decision::of(choice).preventing(line, " for such a row."));
            } else if let Some((choice, _)) = verdicts.iter().find(|(_, fits)| fits.is_none()) {
                unsure.push(Decision::of(choice).preventing(line, " for rows that the recording does not show."));
            }
        }
        if sure.is_empty() { unsure } else { sure }
    }

    /// Whether the row of the loop pass in which the choice was made fits. `None` if that is not known.
    fn fits_pass(&self, choice: &Choice) -> Option<bool> {
        let timeline = self.timeline;
        // What ends a loop is about the rows that never had a pass.
        let statement = timeline.statement(&choice.at);
        let ends_loop = statement.passed_by_jump().contains(&statement.index);
        if ends_loop || matches!(choice.outcome, Outcome::LoopEnded { .. }) {
            return None;
        }

        timeline.passes_from(choice.at.pass).find_map(|pass| {
            let work_area = &timeline.flow(&pass.head).own_writes().next()?.target;
            self.fits_variable(work_area, timeline.values(pass.head.call, pass.begun_after + 1)?)
        })
    }

    /// Whether the row that a statement has added fits.
    fn fits(&self, row: &Operand, at: &Execution) -> Option<bool> {
        let values = self.timeline.values(at.call, at.stop)?;
        match &row.form {
            Form::Copy(path) => self.fits_variable(path, values),
            Form::Components(components) => self.holds(values, |column| {
                let (_, value) = components.iter().find(|(label, _)| label.as_str() == column)?;
                match &value.form {
                    Form::Copy(path) => Some(path.to_string()),
                    Form::Literal(text) => Some(quoted(text)),
                    _ => None,
                }
            }),
            _ => None,
        }
    }

    fn fits_variable(&self, row: &Path, values: &Values) -> Option<bool> {
        let is_single_value = values.find(row).is_some_and(|node| node.variable.shape == Shape::Elementary);
        self.holds(values, |column| {
            if column == WHOLE_ROW && is_single_value {
                return Some(row.to_string());
            }
            let component = row.clone().then(&Step::Component(column.into()));
            values.find(&component).map(|_| component.to_string())
        })
    }

    /// Computes the condition, with `operand` in place of each column. `None` if it names none that `operand` knows.
    fn holds(&self, values: &Values, operand: impl Fn(&str) -> Option<String>) -> Option<bool> {
        let tokens = tokenize(self.condition);
        let (mut text, mut copied) = (String::new(), 0);
        for (index, token) in tokens.iter().enumerate() {
            if token.kind == Kind::Word
                && !is_attached(&tokens, index)
                && let Some(operand) = operand(&token.text.to_uppercase())
            {
                text += &self.condition[copied..token.offset];
                text += &operand;
                copied = token.end();
            }
        }

        if copied == 0 {
            return None;
        }
        Expression::condition(&(text + &self.condition[copied..]))?.holds(values).ok()
    }
}
