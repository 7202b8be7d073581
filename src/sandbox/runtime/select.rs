//! `SELECT`: hands the database the run's host variables, and the run the result.

use std::rc::Rc;

use super::sql::Translator;
use super::{Env, Machine, Outcome, Place, Type, Typed, Work, unsupported};
use crate::sandbox::syntax::{Expr, Query, Select};

/// Whether the query is a plain `COUNT( * )`, which reports its result in the system fields.
fn is_plain_count(query: &Query) -> bool {
    query.only_counts() && query.group_by.is_empty()
}

/// Fills a work area by the columns' names, or else from left to right.
fn fill(target: &Place, row: &Typed, by_name: bool) -> Outcome<()> {
    let fields = target.ty.fields();
    if !by_name && row.ty.fields().len() > fields.len().max(1) {
        return unsupported("the target has fewer components than the query has columns");
    }

    for (index, ((name, _), value)) in row.ty.fields().iter().zip(row.fields()).enumerate() {
        if by_name {
            if target.ty.field(name).is_ok() {
                target.clone().field(name)?.assign(value)?;
            }
        } else if let Some((name, _)) = fields.get(index) {
            target.clone().field(name)?.assign(value)?;
        } else {
            target.assign(value)?;
        }
    }
    Ok(())
}

impl Machine {
    pub(super) fn query(&self, env: &Env, query: &Query) -> Outcome<Vec<Typed>> {
        let entries = match &query.for_all_entries {
            Some(Expr::Body(table)) => Some(&**table),
            table => table.as_ref(),
        };
        let hosts = |expr: &Expr, entry: Option<&Typed>| match (entry, entries, expr) {
            (None, ..) => self.evaluate(env, expr, None),
            (Some(entry), _, Expr::Field(_, name)) if &**name == "TABLE_LINE" => Ok(entry.clone()),
            (Some(entry), Some(Expr::Name(table)), _) => {
                self.evaluate(&env.with_helper(table, Place::new(entry.clone())), expr, None)
            }
            _ => unsupported("FOR ALL ENTRIES needs a table with a plain name"),
        };
        let table = || query.sources.first().map(|source| source.table.to_string()).unwrap_or_default();
        let kind = if query.is_single { "select single" } else { "select" };
        self.timed(|| Work::Query(table(), kind), || Translator::new(&hosts).run(query))
    }

    pub(super) fn selected_type(&self, env: &Env, query: &Query, column: Option<usize>) -> Outcome<Rc<Type>> {
        let hosts = |expr: &Expr, _: Option<&Typed>| Ok(self.type_of(env, expr)?.initial());
        let row = Translator::new(&hosts).row_type(query)?;
        match column.map(|column| row.fields().get(column)) {
            None => Ok(row),
            Some(Some((_, ty))) => Ok(ty.clone()),
            Some(None) => unsupported("it has more targets than columns"),
        }
    }

    pub(super) fn select(&self, env: &Env, select: &Select) -> Outcome<()> {
        let rows = self.query(env, &select.query)?;
        let mut count = rows.len();
        if let ([table], true) = (&select.targets[..], select.into_table) {
            self.fill_table(&self.table_place(env, table)?, select, &rows)?;
        } else if let Some(row) = rows.first() {
            self.deliver_selected(env, select, row)?;
            if is_plain_count(&select.query) {
                count = row.fields().map(|count| count.whole_number()).sum::<Outcome<i64>>()? as usize;
            }
        }

        self.set_system_field("DBCNT", count)?;
        self.set_subrc(count > 0)
    }

    fn fill_table(&self, table: &Place, select: &Select, rows: &[Typed]) -> Outcome<()> {
        if !select.is_appending {
            table.set(table.ty.initial().value)?;
        }

        let mut filled = Vec::new();
        for row in rows {
            let work_area = Place::new(table.ty.row()?.initial());
            fill(&work_area, row, select.is_corresponding)?;
            filled.push(work_area.get()?);
        }
        self.insert_all(table, filled)
    }

    pub(super) fn deliver_selected(&self, env: &Env, select: &Select, row: &Typed) -> Outcome<()> {
        match &select.targets[..] {
            [] if is_plain_count(&select.query) => Ok(()),
            [] => fill(&self.place(env, &Expr::Name(select.query.sources[0].table.clone()))?, row, true),
            [work_area] => fill(&self.destination(env, work_area, &row.ty)?, row, select.is_corresponding),
            targets if targets.len() != row.ty.fields().len() => unsupported("it needs a target for each column"),
            targets => {
                for (target, value) in targets.iter().zip(row.fields()) {
                    self.store(env, target, value)?;
                }
                Ok(())
            }
        }
    }
}
