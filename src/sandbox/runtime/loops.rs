//! Loops: counted ones, and those over rows, groups and a query's result.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::data::{Key, Kind, Place, Type, Typed, Value, compare_in_turn, convert};
use super::row_filter::RowFilter;
use super::scope::Env;
use super::{Frame, Machine, Outcome, unsupported};
use crate::sandbox::syntax::*;

/// Rows, each with its number for `sy-tabix`.
type Numbered = Vec<(usize, Place)>;

/// Where a loop stands in a table, and how it goes on.
pub struct Walk {
    pub table: Place,
    /// The rows of a secondary key or of a group. Without it, the walk follows the table as it changes.
    fixed: Option<Rc<Numbered>>,
    /// The index of the row that was visited last.
    at: Cell<i64>,
    step: i64,
    end: Option<i64>,
    filter: Option<RowFilter>,
    current: RefCell<Option<Place>>,
}

#[derive(Clone)]
pub struct Group {
    pub key: Typed,
    pub members: Rc<Numbered>,
    table: Place,
}

/// The groups that a procedure's loops are in, by the name that stands for each.
#[derive(Default)]
pub struct Groups(RefCell<NameMap<Group>>);

impl Groups {
    pub fn enter(&self, name: &Name, group: &Group) {
        self.0.borrow_mut().insert(name.clone(), group.clone());
    }
}

/// A loop that is running.
pub struct Loop {
    /// The index of its `EnterLoop`.
    head: usize,
    /// The system field that the loop counts in, and the value that it gets back afterwards.
    counter: Place,
    saved: Value,
    passes: Cell<usize>,
    state: State,
}

enum State {
    Counted(Option<i64>),
    Rows(Rc<Walk>),
    Groups(Vec<Group>),
    Selected(Vec<Typed>),
}

pub(super) fn repeat_at(frame: &Frame, head: usize) -> Option<&Repeat> {
    if let Op::EnterLoop(repeat, _) = &frame.procedure.code[head].op { Some(repeat) } else { None }
}

fn running(frame: &Frame, head: usize) -> Option<Rc<Loop>> {
    frame.loops.borrow().iter().rfind(|running| running.head == head).cloned()
}

fn group_name(expr: &Expr) -> Outcome<&Name> {
    match expr {
        Expr::Name(name) => Ok(name),
        Expr::Dereference(reference) => group_name(reference),
        _ => unsupported("a group needs a plain name"),
    }
}

/// The table of the plain `LOOP` at `head`, and the index of its current row.
pub(super) fn position(frame: &Frame, head: usize) -> Option<(Place, usize)> {
    let State::Rows(walk) = &running(frame, head)?.state else { return None };
    Some((walk.table.clone(), walk.at.get().try_into().ok()?))
}

/// The rows in the order of a secondary key. A hashed key gives them no number.
fn rows_by_key(table: &Place, key: &Key) -> Outcome<Numbered> {
    let mut numbered = Vec::new();
    for (rank, index) in super::search::order_by_key(&*table.table()?, key).into_iter().enumerate() {
        let number = if key.access == Access::Hashed { 0 } else { rank + 1 };
        if let Some(row) = table.row(index)? {
            numbered.push((number, row));
        }
    }
    Ok(numbered)
}

/// The type of a group's key if its parts have names.
fn key_structure(grouping: &Grouping, types: &[Rc<Type>]) -> Option<Rc<Type>> {
    let fields: Vec<_> =
        grouping.key.iter().zip(types).filter_map(|((name, _), ty)| Some((name.clone()?, ty.clone()))).collect();
    (!fields.is_empty()).then(|| Type::anonymous(Kind::Structure(fields)))
}

/// Fills in `GROUP SIZE` and `GROUP INDEX`, which are known only once all rows are grouped.
fn fill_size_and_index(key: &mut [Value], grouping: &Grouping, size: usize, index: usize) {
    for (value, (_, part)) in key.iter_mut().zip(&grouping.key) {
        match part {
            GroupPart::Size => *value = Value::Integer(size as i64),
            GroupPart::Index => *value = Value::Integer(index as i64 + 1),
            GroupPart::Value(_) => {}
        }
    }
}

impl Machine {
    pub(super) fn walk(&self, env: &Env, rows: &Rows) -> Outcome<Rc<Walk>> {
        let table = self.table_place(env, &rows.table)?;
        let key = table.ty.table()?.key(rows.key.as_ref())?;
        let fixed = if &*key.name == PRIMARY_KEY { None } else { Some(rows_by_key(&table, key)?.into()) };
        self.start_walk(env, table, fixed, rows)
    }

    pub(super) fn walk_members(&self, env: &Env, rows: &Rows) -> Outcome<Rc<Walk>> {
        let group = env.groups.0.borrow().get(group_name(&rows.table)?).cloned();
        let Some(Group { members, table, .. }) = group else { return unsupported("it names no group") };
        self.start_walk(env, table, Some(members), rows)
    }

    fn start_walk(&self, env: &Env, table: Place, fixed: Option<Rc<Numbered>>, rows: &Rows) -> Outcome<Rc<Walk>> {
        let number = |expr: &Option<Expr>| self.optional_number(env, expr.as_ref());
        let step = number(&rows.step)?.unwrap_or(1);
        let count = table.row_count()? as i64;
        let first = match step {
            0 => return unsupported("STEP cannot be 0"),
            1.. => number(&rows.from)?.unwrap_or(1).max(1),
            _ => number(&rows.from)?.unwrap_or(count).min(count),
        };
        let (at, end) = (Cell::new(first - 1 - step), number(&rows.to)?.map(|last| last - 1));

        // With no row to test, an operand that would fail is not evaluated.
        let filter = match &rows.filter {
            Some(condition) if count > 0 => Some(self.row_filter(env, condition)?),
            _ => None,
        };

        let walk = Rc::new(Walk { table, fixed, at, step, end, filter, current: RefCell::default() });
        let mut walks = self.walks.borrow_mut();
        // Walks that have ended are forgotten.
        while walks.pop_if(|earlier| earlier.strong_count() == 0).is_some() {}
        walks.push(Rc::downgrade(&walk));
        Ok(walk)
    }

    /// The next row that meets the condition, and its number.
    pub(super) fn advance(&self, walk: &Walk) -> Outcome<Option<(usize, Place)>> {
        let is_hashed = walk.table.ty.table()?.primary().access == Access::Hashed;
        loop {
            let next = walk.at.get() + walk.step;
            let is_past_end = walk.end.is_some_and(|end| (next - end) * walk.step.signum() > 0);
            let (Ok(index), false) = (usize::try_from(next), is_past_end) else { return Ok(None) };

            let found = match &walk.fixed {
                Some(rows) => rows.get(index).cloned(),
                None => walk.table.row(index)?.map(|row| (if is_hashed { 0 } else { index + 1 }, row)),
            };
            let Some((number, row)) = found else { return Ok(None) };
            walk.at.set(next);

            let is_deleted = walk.fixed.is_some() && row.value().is_err();
            if is_deleted {
                continue;
            }
            if let Some(filter) = &walk.filter
                && !self.passes(filter, &row)?
            {
                continue;
            }

            walk.current.replace(Some(row.clone()));
            return Ok(Some((number, row)));
        }
    }

    pub(super) fn selected_rows(&self, env: &Env, rows: &Rows) -> Outcome<(Place, Numbered)> {
        let (walk, mut selected) = (self.walk(env, rows)?, Vec::new());
        while let Some(row) = self.advance(&walk)? {
            selected.push(row);
        }
        Ok((walk.table.clone(), selected))
    }

    pub(super) fn selected_values(&self, env: &Env, rows: &Rows) -> Outcome<Vec<Typed>> {
        self.selected_rows(env, rows)?.1.iter().map(|(_, row)| row.get()).collect()
    }

    fn walks_over(&self, table: &Place) -> Vec<Rc<Walk>> {
        self.walks.borrow().iter().filter_map(std::rc::Weak::upgrade).filter(|walk| walk.table == *table).collect()
    }

    /// Keeps the running loops on their rows when one is inserted (`change` is 1) or deleted (-1).
    pub(super) fn shift_walks(&self, table: &Place, index: usize, change: i64) {
        for walk in self.walks_over(table) {
            let (index, at) = (index as i64, walk.at.get());
            if walk.fixed.is_none() && (index < at || index == at && (change > 0 || walk.step > 0)) {
                walk.at.set(at + change);
            }
        }
    }

    /// The row of the innermost loop over the table, unless it has been deleted.
    pub(super) fn current_index(&self, table: &Place) -> Outcome<Option<usize>> {
        let Some(row) = self.walks_over(table).pop().and_then(|walk| walk.current.borrow().clone()) else {
            return super::runtime_error(
                "TABLE_ILLEGAL_STATEMENT",
                "The statement names no row, and is in no LOOP over its table.",
            );
        };
        Ok(row.index_in(&*table.table()?))
    }

    /// `bind` makes a row visible to the expressions of the key.
    pub(super) fn group(
        &self,
        env: &Env,
        rows: &Rows,
        grouping: &Grouping,
        bind: &dyn Fn(&Place) -> Outcome<Env>,
    ) -> Outcome<Vec<Group>> {
        let (table, selected) = self.selected_rows(env, rows)?;
        let mut found: indexmap::IndexMap<Vec<u8>, (Vec<Value>, Numbered)> = indexmap::IndexMap::new();
        let mut types: Vec<Rc<Type>> = Vec::new();
        for (number, row) in selected {
            let env = bind(&row)?;
            let key = self.group_key(&env, grouping, &mut types)?;
            found.entry(Value::fingerprint(&key)).or_insert((key, Vec::new())).1.push((number, row));
        }

        let mut found: Vec<_> = found.into_values().collect();
        if let Some(is_descending) = grouping.is_descending {
            found.sort_by(|(left, _), (right, _)| {
                let order = compare_in_turn(left.iter().zip(right));
                if is_descending { order.reverse() } else { order }
            });
        }

        let structure = key_structure(grouping, &types);
        let mut groups = Vec::new();
        for (index, (mut key, members)) in found.into_iter().enumerate() {
            fill_size_and_index(&mut key, grouping, members.len(), index);
            let key = match &structure {
                Some(ty) => Typed { ty: ty.clone(), value: Value::structure(key) },
                None => Typed { ty: types[0].clone(), value: key.swap_remove(0) },
            };
            groups.push(Group { key, members: members.into(), table: table.clone() });
        }
        Ok(groups)
    }

    /// The group key of one row. The first row's key settles the `types`, and later ones are converted to them.
    fn group_key(&self, env: &Env, grouping: &Grouping, types: &mut Vec<Rc<Type>>) -> Outcome<Vec<Value>> {
        let mut key = Vec::new();
        for (index, (_, part)) in grouping.key.iter().enumerate() {
            let value =
                if let GroupPart::Value(value) = part { self.evaluate(env, value, None)? } else { Typed::integer(0) };
            if index == types.len() {
                types.push(value.ty.clone());
            }
            key.push(convert(value, &types[index])?.value);
        }
        Ok(key)
    }

    pub(super) fn enter_loop(&self, frame: &Frame, head: usize, repeat: &Repeat) -> Outcome<()> {
        // The debugger may have jumped back to the head of a loop that still runs.
        self.leave_loops(frame, head)?;

        let env = &frame.env;
        let (counter, state) = match repeat {
            Repeat::Times(times) => ("INDEX", State::Counted(self.optional_number(env, times.as_ref())?)),
            Repeat::While(_) => ("INDEX", State::Counted(None)),
            Repeat::Rows(rows, _) => ("TABIX", State::Rows(self.walk(env, rows)?)),
            Repeat::Members(rows, _) => ("TABIX", State::Rows(self.walk_members(env, rows)?)),
            Repeat::Groups(rows, target, grouping, _) => {
                let bind = |row: &Place| self.deliver(env, &rows.table, row.clone(), target).map(|()| env.clone());
                ("TABIX", State::Groups(self.group(env, rows, grouping, &bind)?))
            }
            Repeat::Select(select) => ("DBCNT", State::Selected(self.query(env, &select.query)?)),
        };

        let counter = self.system_field(counter)?;
        let running = Loop { head, saved: counter.value()?, counter, passes: Cell::new(0), state };
        frame.loops.borrow_mut().push(running.into());
        Ok(())
    }

    /// Prepares the next pass, if there is one.
    pub(super) fn next_pass(&self, frame: &Frame, head: usize) -> Outcome<bool> {
        let (Some(running), Some(repeat)) = (running(frame, head), repeat_at(frame, head)) else { return Ok(false) };
        let (env, passes) = (&frame.env, running.passes.get());
        let count = |number: usize| running.counter.set(Value::Integer(number as i64));

        match (&running.state, repeat) {
            (State::Counted(times), _) => {
                count(passes + 1)?;
                let is_due = if let Repeat::While(condition) = repeat { self.holds(env, condition)? } else { true };
                if !is_due || times.is_some_and(|times| passes as i64 >= times) {
                    return Ok(false);
                }
            }
            (State::Rows(walk), Repeat::Rows(rows, target) | Repeat::Members(rows, target)) => {
                let Some((number, row)) = self.advance(walk)? else { return Ok(false) };
                self.deliver(env, &rows.table, row, target)?;
                count(number)?;
            }
            (State::Groups(groups), Repeat::Groups(rows, representative, _, key_target)) => {
                let Some(group) = groups.get(passes) else { return Ok(false) };
                let (number, row) = match key_target {
                    Some(_) => (passes + 1, Place::new(group.key.clone())),
                    None => group.members[0].clone(),
                };

                let target = key_target.as_ref().unwrap_or(representative);
                match target {
                    Target::Into(name) | Target::Reference(name) => env.groups.enter(group_name(name)?, group),
                    Target::Assigning(name) => env.groups.enter(name, group),
                    _ => {}
                }
                self.deliver(env, &rows.table, row, target)?;
                count(number)?;
            }
            (State::Selected(rows), Repeat::Select(select)) => {
                let Some(row) = rows.get(passes) else { return Ok(false) };
                self.deliver_selected(env, select, row)?;
                self.set_subrc(true)?;
                count(passes + 1)?;
            }
            _ => return Ok(false),
        }

        running.passes.set(passes + 1);
        Ok(true)
    }

    /// Ends the loops that start at or after an instruction.
    pub(super) fn leave_loops(&self, frame: &Frame, from: usize) -> Outcome<()> {
        while let Some(left) = frame.loops.borrow_mut().pop_if(|running| running.head >= from) {
            // After a `SELECT`, `sy-dbcnt` tells how many rows it has read. Other counters get their old values back.
            let is_selected = matches!(left.state, State::Selected(_));
            let counter = if is_selected { Value::Integer(left.passes.get() as i64) } else { left.saved.clone() };
            left.counter.set(counter)?;

            if !matches!(left.state, State::Counted(_)) {
                self.set_subrc(left.passes.get() > 0)?;
            }
        }
        Ok(())
    }
}
