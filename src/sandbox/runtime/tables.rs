//! The statements on internal tables.

use std::cmp::Ordering;

use super::data::{Key, Place, Table, Typed, Value, compare_alike, convert, text};
use super::scope::Env;
use super::search::{SearchResult, plain_field};
use super::{Machine, Outcome, fault, runtime_error, unsupported};
use crate::sandbox::syntax::*;

impl Machine {
    pub(super) fn table_statement(&self, env: &Env, op: &TableOp) -> Outcome<()> {
        match op {
            TableOp::Insert { rows, table, position, target } => self.insert(env, rows, table, position, target),
            TableOp::Collect { row, table, target } => self.collect(env, row.as_ref(), table, target),
            TableOp::Read { table, key, is_binary, target, fields } => {
                let SearchResult { row, number, subrc, .. } =
                    self.search(env, &self.table_place(env, table)?, key, *is_binary)?;
                if let Some(row) = row {
                    self.deliver_fields(env, table, row, target, fields)?;
                }
                self.set_system_field("TABIX", number)?;
                self.set_system_field("SUBRC", subrc)
            }
            TableOp::Modify { table, which, row, fields, target } => {
                self.modify(env, table, which, row.as_ref(), fields, target)
            }
            TableOp::Delete { table, which } => {
                let place = self.table_place(env, table)?;
                self.delete(&place, self.indexes(env, table, &place, which)?)
            }
            TableOp::DeleteDuplicates { table, fields } => {
                let table = self.table_place(env, table)?;
                let keys = self.sort_keys(env, &table, fields.iter())?;
                let repeated =
                    (1..keys.len()).filter(|index| !keys[*index].is_empty() && keys[*index] == keys[index - 1]);
                self.delete(&table, repeated.collect())
            }
            TableOp::Sort { table, order, by } => self.sort(env, &self.table_place(env, table)?, *order, by),
        }
    }

    /// Hands a row that was found to the target of `INTO`, `ASSIGNING` or `REFERENCE INTO`.
    pub(super) fn deliver(&self, env: &Env, table: &Expr, row: Place, target: &Target) -> Outcome<()> {
        match target {
            Target::Nothing => Ok(()),
            Target::HeaderLine => self.header_line(env, table)?.assign(row.get()?),
            Target::Into(work_area) => self.store(env, work_area, row.get()?),
            Target::Assigning(symbol) => env.bind(symbol, Some(row)),
            Target::Reference(reference) => self.store(env, reference, Typed::reference_to(row)),
        }
    }

    /// As `deliver`, but a work area gets only the components that `TRANSPORTING` names, if it names any.
    fn deliver_fields(&self, env: &Env, table: &Expr, row: Place, target: &Target, fields: &[Expr]) -> Outcome<()> {
        let work_area = match target {
            Target::Into(work_area) if !fields.is_empty() => self.destination(env, work_area, &row.ty)?,
            Target::HeaderLine if !fields.is_empty() => self.header_line(env, table)?,
            _ => return self.deliver(env, table, row, target),
        };
        self.transport(env, &row, &work_area, fields)
    }

    /// The row that a statement names, or else the header line.
    fn work_area(&self, env: &Env, row: Option<&Expr>, table: &Expr, place: &Place) -> Outcome<Typed> {
        match row {
            Some(row) => self.evaluate_as(env, row, &place.ty.row()?),
            None => convert(self.header_line(env, table)?.get()?, &place.ty.row()?),
        }
    }

    fn insert(
        &self,
        env: &Env,
        rows: &NewRows,
        table: &Expr,
        position: &InsertPosition,
        target: &Target,
    ) -> Outcome<()> {
        let place = self.table_place(env, table)?;
        let values = match rows {
            NewRows::Initial => vec![place.ty.row()?.initial()],
            NewRows::One(row) => vec![self.work_area(env, row.as_ref(), table, &place)?],
            NewRows::Lines(rows) => self.selected_values(env, rows)?,
        };

        // The index of the first new row, if there is a place for it. An insertion by key is done at once.
        let count = place.row_count()?;
        let first = match position {
            InsertPosition::End => Some(count),
            InsertPosition::ByKey if matches!(rows, NewRows::Lines(_)) => {
                return self.insert_all(&place, values).and(self.set_subrc(true));
            }
            InsertPosition::ByKey => self.insert_by_key(&place, values[0].value.clone())?,
            InsertPosition::Index(None) => self.current_index(&place)?,
            InsertPosition::Index(Some(number)) => Some(self.valid_index(env, number)?).filter(|index| *index <= count),
        };

        if let Some(first) = first {
            if !matches!(position, InsertPosition::ByKey) {
                self.insert_from(&place, first, values, matches!(rows, NewRows::Lines(_)))?;
            }
            if !matches!(target, Target::Nothing)
                && let Some(row) = place.row(first)?
            {
                self.deliver(env, table, row, target)?;
            }
        }

        match position {
            InsertPosition::End => self.set_system_field("TABIX", place.row_count()?),
            _ => self.set_subrc(first.is_some()),
        }
    }

    /// Inserts rows one after another, from the index `first` on. `are_lines` stands for `LINES OF`.
    fn insert_from(&self, table: &Place, first: usize, values: Vec<Typed>, are_lines: bool) -> Outcome<()> {
        for (offset, value) in values.into_iter().enumerate() {
            let inserted = self.insert_at(table, first + offset, convert(value, &table.ty.row()?)?.value);
            if are_lines && fault::is_duplicate_key(&inserted) {
                return Err(fault::duplicate_among_rows());
            }
            inserted?;
        }
        Ok(())
    }

    fn valid_index(&self, env: &Env, number: &Expr) -> Outcome<usize> {
        usize::try_from(self.number(env, number)? - 1)
            .or_else(|_| runtime_error("TABLE_INVALID_INDEX", "A row number is less than 1."))
    }

    /// An insertion by index has to keep a sorted table's order.
    fn insert_at(&self, table: &Place, index: usize, value: Value) -> Outcome<()> {
        let key = table.ty.table()?.primary();
        match key.access {
            Access::Standard => {}
            Access::Hashed => return unsupported("a hashed table has no index"),
            Access::Sorted => check_sort_order(&*table.table()?, key, index, &value)?,
        }
        self.put(table, index, value)
    }

    /// Inserts a row unless a unique secondary key has it already, and keeps the running loops on their rows.
    fn put(&self, table: &Place, index: usize, value: Value) -> Outcome<()> {
        for key in table.ty.table()?.keys.iter().skip(1).filter(|key| key.is_unique) {
            if table.value()?.rows().iter().any(|row| key.order_of_rows(&row.value, &value).is_eq()) {
                return Err(fault::DUPLICATE_KEY);
            }
        }

        let is_last = table.change_table(|rows| rows.insert(index, value).map(|()| index + 1 == rows.rows().len()))?;
        if !is_last {
            self.shift_walks(table, index, 1);
        }
        Ok(())
    }

    /// Gives the row's index, or `None` if a unique primary key has such a row already.
    pub(super) fn insert_by_key(&self, table: &Place, value: Value) -> Outcome<Option<usize>> {
        let key = table.ty.table()?.primary();
        let found = if key.access == Access::Standard {
            Err(table.row_count()?)
        } else {
            table.table()?.find(key, &key.values(&value))
        };

        let index = match found {
            Ok(_) if key.is_unique => return Ok(None),
            Ok(index) | Err(index) => index,
        };
        self.put(table, index, value).map(|()| Some(index))
    }

    /// Inserts one of several rows that are moved at once. Gives `false` if any unique key has such a row already.
    pub(super) fn insert_unless_duplicate(&self, table: &Place, value: Value) -> Outcome<bool> {
        let inserted = self.insert_by_key(table, value);
        Ok(!fault::is_duplicate_key(&inserted) && inserted?.is_some())
    }

    /// Rows with equal keys keep their order.
    pub(super) fn insert_all(&self, table: &Place, mut rows: Vec<Typed>) -> Outcome<()> {
        let ty = table.ty.table()?;
        if ty.primary().access == Access::Sorted && !ty.primary().is_unique {
            rows.reverse();
        }

        for row in rows {
            if !self.insert_unless_duplicate(table, convert(row, &ty.row)?.value)? {
                return Err(fault::duplicate_among_rows());
            }
        }
        Ok(())
    }

    fn collect(&self, env: &Env, row: Option<&Expr>, table: &Expr, target: &Target) -> Outcome<()> {
        let place = self.table_place(env, table)?;
        let (new, key) = (self.work_area(env, row, table, &place)?, place.ty.table()?.primary());

        let found = place.table()?.find(key, &key.values(&new.value));
        let (Ok(index) | Err(index)) = found;
        if found.is_err() {
            self.put(&place, index, new.value.clone())?;
        }
        let Some(row) = place.row(index)? else { return Ok(()) };

        // A row that was there already gets the new row's numbers added to its own.
        for leaf in new.ty.leaves() {
            if found.is_ok() && !key.fields.iter().any(|field| leaf.path.starts_with(&field.path)) {
                if !leaf.ty.is_numeric() {
                    return unsupported("COLLECT needs numbers outside the key");
                }
                let total = row.clone().key_field(&leaf);
                total.assign(total.get()?.plus(leaf.of(&new.value))?)?;
            }
        }

        self.set_system_field("TABIX", if key.access == Access::Hashed { 0 } else { index + 1 })?;
        self.deliver(env, table, row, target)
    }

    fn indexes(&self, env: &Env, table: &Expr, place: &Place, which: &WhichRows) -> Outcome<Vec<usize>> {
        let found = match which {
            WhichRows::Current => return Ok(self.current_index(place)?.into_iter().collect()),
            WhichRows::Many(rows) => {
                let (selected, table) = (self.selected_rows(env, rows)?.1, place.table()?);
                return Ok(selected.iter().filter_map(|(_, row)| row.index_in(&table)).collect());
            }
            WhichRows::One(RowKey { key, search: Search::Like(None) }) => {
                self.header_line(env, table)?;
                self.search(env, place, &RowKey { key: key.clone(), search: Search::Like(Some(table.clone())) }, false)?
            }
            WhichRows::One(RowKey { key, search: Search::Index(number) }) => {
                let number = Expr::Integer(self.valid_index(env, number)? as i32 + 1);
                self.search(env, place, &RowKey { key: key.clone(), search: Search::Index(number) }, false)?
            }
            WhichRows::One(key) => self.search(env, place, key, false)?,
        };
        Ok(found.row.map(|_| found.index).into_iter().collect())
    }

    fn modify(
        &self,
        env: &Env,
        table: &Expr,
        which: &WhichRows,
        row: Option<&Expr>,
        fields: &[Expr],
        target: &Target,
    ) -> Outcome<()> {
        let place = self.table_place(env, table)?;
        let new = Place::new(self.work_area(env, row, table, &place)?);
        let indexes = self.indexes(env, table, &place, which)?;

        for index in &indexes {
            let Some(row) = place.row(*index)? else { continue };
            self.transport(env, &new, &row, fields)?;
            self.deliver(env, table, row, target)?;
        }
        self.set_subrc(!indexes.is_empty())
    }

    /// Copies the components that `TRANSPORTING` names, or else the whole row.
    fn transport(&self, env: &Env, from: &Place, to: &Place, fields: &[Expr]) -> Outcome<()> {
        if fields.is_empty() {
            return to.assign(from.get()?);
        }
        let (from, to) = (env.with_row(from.clone()), env.with_row(to.clone()));
        for field in fields {
            self.place(&to, field)?.assign(self.evaluate(&from, field, None)?)?;
        }
        Ok(())
    }

    fn delete(&self, table: &Place, mut indexes: Vec<usize>) -> Outcome<()> {
        indexes.sort_unstable();
        table.change_table(|table| {
            let rows = table.rearrange();
            if let [only] = indexes[..] {
                rows.remove(only);
                return Ok(());
            }

            let mut index = 0;
            rows.retain(|_| {
                let is_kept = indexes.binary_search(&index).is_err();
                index += 1;
                is_kept
            });
            Ok(())
        })?;

        for index in indexes.iter().rev() {
            self.shift_walks(table, *index, -1);
        }
        self.set_subrc(!indexes.is_empty())
    }

    /// For each row, the values of these components, or of the primary key if none is named.
    fn sort_keys<'a>(
        &self,
        env: &Env,
        table: &Place,
        paths: impl ExactSizeIterator<Item = &'a Expr>,
    ) -> Outcome<Vec<Vec<Value>>> {
        let (ty, rows) = (table.ty.table()?, table.table()?);
        if paths.len() == 0 {
            return Ok(rows.rows().iter().map(|row| ty.primary().values(&row.value)).collect());
        }

        let mut keys = vec![Vec::new(); rows.rows().len()];
        for path in paths {
            let field = plain_field(&ty.row, path);
            for (key, row) in keys.iter_mut().zip(rows.rows()) {
                key.push(match &field {
                    Some(field) => field.of(&row.value).clone(),
                    None => {
                        let row = Place::new(Typed { ty: ty.row.clone(), value: row.value.clone() });
                        self.evaluate(&env.with_row(row), path, None)?.value
                    }
                });
            }
        }
        Ok(keys)
    }

    fn sort(&self, env: &Env, table: &Place, default: SortOrder, by: &[(Expr, SortOrder)]) -> Outcome<()> {
        if table.ty.table()?.primary().access == Access::Sorted {
            return unsupported("a sorted table cannot be sorted");
        }
        let keys = self.sort_keys(env, table, by.iter().map(|(path, _)| path))?;

        table.change_table(|table| {
            let mut keyed: Vec<_> = keys.iter().zip(table.rearrange().drain(..)).collect();
            keyed.sort_by(|(left, _), (right, _)| compare_sort_keys(left, right, default, by));
            table.rearrange().extend(keyed.into_iter().map(|(_, row)| row));
            Ok(())
        })
    }
}

/// Fails unless a sorted table stays in order with `value` at `index`.
fn check_sort_order(table: &Table, key: &Key, index: usize, value: &Value) -> Outcome<()> {
    let before = index.checked_sub(1).map(|index| key.order_of_rows(&table.rows()[index].value, value));
    let after = table.rows().get(index).map(|row| key.order_of_rows(value, &row.value));

    if [before, after].contains(&Some(Ordering::Greater)) {
        return runtime_error("ITAB_ILLEGAL_SORT_ORDER", "The row does not fit the sorted table at this place.");
    }
    if key.is_unique && [before, after].contains(&Some(Ordering::Equal)) {
        return runtime_error("ITAB_DUPLICATE_KEY_IDX_OP", "A row with the same key exists already.");
    }
    Ok(())
}

/// Compares the keys of two rows. A component that `by` does not cover sorts in the `default` order.
fn compare_sort_keys(left: &[Value], right: &[Value], default: SortOrder, by: &[(Expr, SortOrder)]) -> Ordering {
    for (index, (left, right)) in left.iter().zip(right).enumerate() {
        let SortOrder { is_descending, as_text } = by.get(index).map_or(default, |(_, order)| *order);
        let order = match (left, right) {
            (Value::Text(left), Value::Text(right)) if as_text => text::collate(left, right),
            _ => compare_alike(left, right),
        };
        if order.is_ne() {
            return if is_descending { order.reverse() } else { order };
        }
    }
    Ordering::Equal
}
