//! Control levels in a `LOOP`: `AT NEW` and its kin, and `SUM`.

use super::data::{KeyField, Place, TableRow, Value};
use super::loops::{position, repeat_at};
use super::{Frame, Machine, Outcome, unsupported};
use crate::sandbox::syntax::{ControlLevel, Op, Repeat, Rows, Target};

/// Where a `LOOP` stands.
struct LoopPass {
    table: Place,
    index: usize,
    work_area: Option<Place>,
}

impl LoopPass {
    /// The row's elementary parts: those up to the level's component, and those to its right.
    fn split(&self, level: &ControlLevel) -> Outcome<(Vec<KeyField>, Vec<KeyField>)> {
        let row = self.table.ty.row()?;
        let mut key = row.leaves();
        let length = match level {
            ControlLevel::First | ControlLevel::Last => 0,
            ControlLevel::New(name) | ControlLevel::EndOf(name) => {
                let field = KeyField::named(&row, name)?;
                key.iter().rposition(|leaf| leaf.path.starts_with(&field.path)).map_or(0, |last| last + 1)
            }
        };
        let rest = key.split_off(length);
        Ok((key, rest))
    }
}

fn have_same_key(key: &[KeyField], left: &Value, right: &Value) -> bool {
    key.iter().all(|field| field.of(left) == field.of(right))
}

impl Machine {
    fn pass_of(&self, frame: &Frame, head: usize) -> Outcome<LoopPass> {
        let Some(Repeat::Rows(Rows { table, key: None, from: None, to: None, step: None, filter: None }, target)) =
            repeat_at(frame, head)
        else {
            return unsupported("ABAP defines control levels only in a LOOP over all rows");
        };

        let work_area = match target {
            Target::Into(work_area) => Some(self.place(&frame.env, work_area)?),
            Target::HeaderLine => Some(self.header_line(&frame.env, table)?),
            _ => None,
        };
        let Some((table, index)) = position(frame, head) else { return unsupported("its LOOP is not running") };
        Ok(LoopPass { table, index, work_area })
    }

    /// Whether a control level starts or ends here. Inside it, the work area hides the components to its right.
    pub(super) fn enter_level(&self, frame: &Frame, head: usize, level: &ControlLevel) -> Outcome<bool> {
        let pass = self.pass_of(frame, head)?;
        let (table, (key, rest)) = (pass.table.table()?, pass.split(level)?);

        let is_start = matches!(level, ControlLevel::First | ControlLevel::New(_));
        let neighbour = if is_start { pass.index.checked_sub(1) } else { Some(pass.index + 1) };
        if let (Some(own), Some(neighbour)) =
            (table.rows().get(pass.index), neighbour.and_then(|index| table.rows().get(index)))
            && have_same_key(&key, &own.value, &neighbour.value)
        {
            return Ok(false);
        }

        let row_type = pass.table.ty.row()?;
        if let Some(work_area) = pass.work_area.filter(|work_area| work_area.ty == row_type) {
            for leaf in &rest {
                let stars = leaf.ty.characters().map(|length| Value::text(&"*".repeat(length)));
                work_area.clone().key_field(leaf).set(stars.unwrap_or(leaf.ty.initial().value))?;
            }
        }
        Ok(true)
    }

    /// Gives the work area back the components that `enter_level` has hidden.
    pub(super) fn leave_level(&self, frame: &Frame, head: usize) -> Outcome<()> {
        let LoopPass { table, index, work_area } = self.pass_of(frame, head)?;
        match (work_area, table.row(index)?) {
            (Some(work_area), Some(row)) => work_area.assign(row.get()?),
            _ => Ok(()),
        }
    }

    /// Adds up the numbers to the right of the level's component, over the level's rows.
    pub(super) fn sum(&self, frame: &Frame, head: usize, at: Option<usize>) -> Outcome<()> {
        let pass = self.pass_of(frame, head)?;
        let (table, row_type) = (pass.table.table()?, pass.table.ty.row()?);
        let (key, rest) = match at.map(|at| &frame.procedure.code[at].op) {
            Some(Op::At(level, ..)) => pass.split(level)?,
            _ => pass.split(&ControlLevel::First)?,
        };

        let work_area = pass.work_area.filter(|work_area| work_area.ty == row_type);
        let (Some(work_area), Some(own)) = (work_area, table.rows().get(pass.index)) else {
            return unsupported("SUM needs a work area of the row's type");
        };

        let (before, after) = table.rows().split_at(pass.index);
        let is_in_level = |row: &&TableRow| have_same_key(&key, &own.value, &row.value);
        let rows: Vec<_> =
            before.iter().rev().take_while(is_in_level).chain(after.iter().take_while(is_in_level)).collect();

        for leaf in rest.iter().filter(|leaf| leaf.ty.is_numeric()) {
            let mut total = leaf.ty.initial();
            for row in &rows {
                total = total.plus(leaf.of(&row.value))?;
            }
            work_area.clone().key_field(leaf).assign(total)?;
        }
        Ok(())
    }
}
