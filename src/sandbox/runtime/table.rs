//! Internal tables and loops.

use std::rc::Rc;

use super::evaluate::reference_to;
use super::scope::Env;
use super::value::{Place, Typed, Value, not_assigned};
use super::{Abort, Frame, Machine, Outcome, convert, unsupported};
use crate::sandbox::syntax::{Expr, Op, Repeat, RowKey, Target};

const MAX_ROWS: usize = 2_000_000;

pub struct Loop {
    /// The pass or row that was last entered.
    current: usize,
    last: usize,
    table: Option<Place>,
    entered: bool,
    /// `sy-index` or `sy-tabix` from before the loop.
    outer_counter: Typed,
}

fn counter_of(repeat: &Repeat) -> &'static str {
    if matches!(repeat, Repeat::Rows { .. }) { "TABIX" } else { "INDEX" }
}

impl Machine {
    pub(super) fn append(&self, table: &Place, row: Option<Typed>) -> Outcome<Place> {
        let (ty, count) = (table.ty.row()?, table.row_count()?);
        if count >= MAX_ROWS {
            return Err(Abort::Error("TSV_TNEW_PAGE_ALLOC_FAILED".into(), format!("A table passed {MAX_ROWS} rows.")));
        }
        let row = row.map_or_else(|| Ok(ty.initial()), |row| convert(row, &ty))?;
        table.change(|rows| {
            if let Value::Parts(rows) = rows {
                Rc::make_mut(rows).push(row.value);
            }
        })?;
        table.row(count + 1)?.ok_or_else(not_assigned)
    }

    pub(super) fn find_row(&self, env: &Env, table: &Place, key: &RowKey) -> Outcome<Option<(usize, Place)>> {
        match key {
            RowKey::Index(index) => {
                let number = self.evaluate(env, index, None)?.count()?;
                Ok(table.row(number)?.map(|row| (number, row)))
            }
            RowKey::Matching(filter) => self.next_row(env, table, 1..=usize::MAX, Some(filter)),
        }
    }

    fn next_row(
        &self,
        env: &Env,
        table: &Place,
        numbers: std::ops::RangeInclusive<usize>,
        filter: Option<&Expr>,
    ) -> Outcome<Option<(usize, Place)>> {
        for number in numbers {
            let Some(row) = table.row(number)? else { break };
            if filter.map_or(Ok(true), |filter| self.holds(&Env { row: Some(row.clone()), ..env.clone() }, filter))? {
                return Ok(Some((number, row)));
            }
        }
        Ok(None)
    }

    pub(super) fn deliver(&self, env: &Env, (number, row): (usize, Place), target: &Target) -> Outcome<()> {
        match target {
            Target::Nothing => {}
            Target::Into(into) => self.place(env, into)?.assign(row.get()?)?,
            Target::Reference(into) => self.place(env, into)?.assign(reference_to(row))?,
            Target::Assigning(name) => {
                let scope = if env.locals.variable(name).is_some() { &env.locals } else { &env.pool.globals };
                let Some(mut symbol) = scope.variable(name) else { return unsupported(format!("{name} is unknown")) };
                symbol.place = Some(row);
                scope.insert(name, symbol);
            }
        }
        self.set_system_field("TABIX", number)
    }

    pub(super) fn enter_loop(&self, frame: &Frame, head: usize, repeat: &Repeat) -> Outcome<()> {
        let count = |expr: &Option<Expr>, default| {
            expr.as_ref().map_or(Ok(default), |n| self.evaluate(&frame.env, n, None)?.count())
        };
        let (current, last, table) = match repeat {
            Repeat::Times(times) => (0, count(times, usize::MAX)?, None),
            Repeat::While(_) => (0, usize::MAX, None),
            Repeat::Rows { table, from, to, .. } => {
                (count(from, 1)?.saturating_sub(1), count(to, usize::MAX)?, Some(self.place(&frame.env, table)?))
            }
        };
        let outer_counter = self.system_field(counter_of(repeat))?.get()?;
        frame.loops.borrow_mut().insert(head, Loop { current, last, table, entered: false, outer_counter });
        Ok(())
    }

    /// Starts the next pass, if there is one. A loop that a jump led into has none.
    pub(super) fn next_pass(&self, frame: &Frame, head: usize) -> Outcome<bool> {
        let Op::EnterLoop(repeat, _) = &frame.procedure.code[head].op else { return Ok(false) };
        let state = frame.loops.borrow().get(&head).map(|state| (state.current + 1, state.last, state.table.clone()));
        let Some((next, last, table)) = state else { return Ok(false) };
        let entered = match (repeat, table) {
            (Repeat::Rows { target, filter, .. }, Some(table)) => {
                let found = self.next_row(&frame.env, &table, next..=last, filter.as_ref())?;
                found
                    .map(|row| (row.0, self.deliver(&frame.env, row, target)))
                    .map(|(n, done)| done.map(|()| n))
                    .transpose()?
            }
            _ if next > last => None,
            _ => {
                self.set_system_field("INDEX", next)?;
                let goes_on =
                    if let Repeat::While(condition) = repeat { self.holds(&frame.env, condition)? } else { true };
                goes_on.then_some(next)
            }
        };
        if let Some((state, number)) = frame.loops.borrow_mut().get_mut(&head).zip(entered) {
            (state.current, state.entered) = (number, true);
        }
        Ok(entered.is_some())
    }

    pub(super) fn leave_loop(&self, frame: &Frame, head: usize) -> Outcome<()> {
        let state = frame.loops.borrow_mut().remove(&head);
        let (Op::EnterLoop(repeat, _), Some(state)) = (&frame.procedure.code[head].op, state) else { return Ok(()) };
        if state.table.is_some() {
            self.set_system_field("SUBRC", if state.entered { 0 } else { 4 })?;
        }
        self.system_field(counter_of(repeat))?.assign(state.outer_counter)
    }

    /// For `RETURN` and exceptions, which leave loops without passing their end.
    pub(super) fn abandon_loops(&self, frame: &Frame, from: usize) -> Outcome<()> {
        let mut heads: Vec<usize> = frame.loops.borrow().keys().copied().filter(|head| *head >= from).collect();
        heads.sort_unstable();
        heads.into_iter().rev().try_for_each(|head| self.leave_loop(frame, head))
    }
}
