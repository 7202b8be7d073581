//! Finds one row of an internal table.

use std::rc::Rc;

use super::data::{Key, KeyField, Place, Table, Type, Value, compare_alike, convert};
use super::scope::Env;
use super::{Machine, Outcome, Work, unsupported};
use crate::sandbox::syntax::{Access, Expr, PRIMARY_KEY, RowKey, Search};

pub struct SearchResult {
    pub row: Option<Place>,
    /// The row's index, counted from 0.
    pub index: usize,
    /// What `sy-tabix` gets. After a binary search that fails, it is where the row would belong.
    pub number: usize,
    pub subrc: usize,
}

/// The index of the row that was found. Otherwise, where a binary search has ended, or `None` after any other search.
type RowIndex = Result<usize, Option<usize>>;

/// The indexes of the rows, in the order of a secondary key.
pub fn order_by_key(table: &Table, key: &Key) -> Vec<usize> {
    let rows = table.rows();
    let mut order: Vec<usize> = (0..rows.len()).collect();
    if key.access == Access::Sorted {
        order.sort_by(|left, right| key.order_of_rows(&rows[*left].value, &rows[*right].value));
    }
    order
}

/// A component of the row itself. `None` for a path with an offset, or one through a reference.
pub fn plain_field(row: &Rc<Type>, path: &Expr) -> Option<KeyField> {
    match path {
        Expr::CurrentRow => Some(KeyField { path: Vec::new(), ty: row.clone() }),
        Expr::Field(structure, name) => {
            let mut field = plain_field(row, structure)?;
            let (index, ty) = field.ty.field(name).ok()?;
            field.path.push(index);
            Some(KeyField { ty, ..field })
        }
        _ => None,
    }
}

impl Machine {
    pub(super) fn search(&self, env: &Env, table: &Place, row_key: &RowKey, is_binary: bool) -> Outcome<SearchResult> {
        self.timed(|| Work::Table("Read Table"), || self.find_row(env, table, row_key, is_binary))
    }

    fn find_row(&self, env: &Env, table: &Place, row_key: &RowKey, is_binary: bool) -> Outcome<SearchResult> {
        let ty = table.ty.table()?;
        let key = ty.key(row_key.key.as_ref())?;

        let outcome = match &row_key.search {
            // The debugger numbers the rows of every table.
            Search::Index(_) if key.access == Access::Hashed && !self.is_observed() => {
                return unsupported("a hashed table has no index");
            }
            Search::Index(number) => self.find_by_number(env, table, key, number)?,
            Search::Like(None) => return unsupported("it needs a work area"),
            Search::Like(Some(row)) => {
                let values = key.values(&self.evaluate_as(env, row, &ty.row)?.value);
                find_by_fields(&*table.table()?, key, &key.fields, &values, false)
            }
            Search::Components(pairs) => self.find_by_components(env, table, key, pairs, is_binary)?,
        };

        Ok(match outcome {
            Ok(index) => {
                let number = if key.access == Access::Hashed {
                    0
                } else if &*key.name == PRIMARY_KEY {
                    index + 1
                } else {
                    rank(&*table.table()?, key, index) + 1
                };
                SearchResult { row: table.row(index)?, index, number, subrc: 0 }
            }
            Err(Some(index)) => {
                let subrc = if index < table.row_count()? { 4 } else { 8 };
                SearchResult { row: None, index, number: index + 1, subrc }
            }
            Err(None) => SearchResult { row: None, index: 0, number: 0, subrc: 4 },
        })
    }

    fn find_by_number(&self, env: &Env, table: &Place, key: &Key, number: &Expr) -> Outcome<RowIndex> {
        let index = usize::try_from(self.number(env, number)? - 1).ok();
        let count = table.row_count()?;
        Ok(match index.filter(|index| *index < count) {
            Some(index) if &*key.name != PRIMARY_KEY => Ok(order_by_key(&*table.table()?, key)[index]),
            index => index.ok_or(None),
        })
    }

    /// `pairs` holds the path and the wanted value of each component.
    fn find_by_components(
        &self,
        env: &Env,
        table: &Place,
        key: &Key,
        pairs: &[(Expr, Expr)],
        is_binary: bool,
    ) -> Outcome<RowIndex> {
        let ty = table.ty.table()?;
        let fields: Option<Vec<KeyField>> = pairs.iter().map(|(path, _)| plain_field(&ty.row, path)).collect();
        let Some(fields) = fields else { return Ok(self.find_by_paths(env, table, pairs)?.ok_or(None)) };

        let mut values = Vec::with_capacity(fields.len());
        for (field, (_, value)) in fields.iter().zip(pairs) {
            values.push(self.evaluate_as(env, value, &field.ty)?.value);
        }
        Ok(find_by_fields(&*table.table()?, key, &fields, &values, is_binary))
    }

    /// The slow search, for paths that have to be evaluated on each row.
    fn find_by_paths(&self, env: &Env, table: &Place, pairs: &[(Expr, Expr)]) -> Outcome<Option<usize>> {
        let wanted = pairs.iter().map(|(_, value)| self.evaluate(env, value, None)).collect::<Outcome<Vec<_>>>()?;

        let mut index = 0;
        while let Some(row) = table.row(index)? {
            let (env, mut is_equal) = (env.with_row(row), true);
            for ((path, _), wanted) in pairs.iter().zip(&wanted) {
                let own = self.evaluate(&env, path, None)?;
                is_equal &= own.value == convert(wanted.clone(), &own.ty)?.value;
            }
            if is_equal {
                return Ok(Some(index));
            }
            index += 1;
        }
        Ok(None)
    }
}

/// How many rows come before this one in the order of a secondary key.
fn rank(table: &Table, key: &Key, index: usize) -> usize {
    let own = &table.rows()[index].value;
    let rows = table.rows().iter().enumerate();
    rows.filter(|(other, row)| key.order_of_rows(&row.value, own).then(other.cmp(&index)).is_lt()).count()
}

fn find_by_fields(table: &Table, key: &Key, fields: &[KeyField], values: &[Value], is_binary: bool) -> RowIndex {
    if fields.is_empty() {
        return Err(None);
    }

    // The table's own order helps only if the given fields are the first ones of its primary key.
    let value_of = |field: &KeyField| Some(values[fields.iter().position(|given| given.path == field.path)?].clone());
    let leading: Vec<Value> = key.fields.iter().map_while(value_of).collect();
    let uses_key = &*key.name == PRIMARY_KEY && leading.len() == fields.len();
    if uses_key && key.access == Access::Sorted {
        return table.find(key, &leading).map_err(Some);
    }
    if uses_key && key.access == Access::Hashed && leading.len() == key.fields.len() {
        return table.find(key, &leading).map_err(|_| None);
    }

    if is_binary {
        let assumed_order = Key { access: Access::Sorted, fields: fields.to_vec(), ..key.clone() };
        return table.find(&assumed_order, values).map_err(Some);
    }

    let matches =
        |row: &Value| fields.iter().zip(values).all(|(field, value)| compare_alike(field.of(row), value).is_eq());
    table.rows().iter().position(|row| matches(&row.value)).ok_or(None)
}
