//! Finds one row of an internal table.

use std::rc::Rc;

use super::data::{Key, KeyField, Place, Table, Type, Value, compare_alike, convert};
use super::scope::Env;
use super::{Machine, Outcome, unsupported};
use crate::sandbox::syntax::{Access, Expr, PRIMARY_KEY, RowKey, Search};

pub struct Found {
    pub row: Option<Place>,
    /// The row's index, counted from 0.
    pub index: usize,
    /// What `sy-tabix` gets. After a binary search that fails, it is where the row would belong.
    pub number: usize,
    pub subrc: usize,
}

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
    pub(super) fn search(&self, env: &Env, table: &Place, row_key: &RowKey, is_binary: bool) -> Outcome<Found> {
        let ty = table.ty.table()?;
        let key = ty.key(row_key.key.as_ref())?;
        // `Err` holds where a binary search has ended.
        let outcome: Result<usize, Option<usize>> = match &row_key.search {
            // The debugger numbers the rows of every table.
            Search::Index(_) if key.access == Access::Hashed && !self.is_observed() => {
                return unsupported("a hashed table has no index");
            }
            Search::Index(number) => {
                let index = usize::try_from(self.number(env, number)? - 1).ok();
                let count = table.row_count()?;
                match index.filter(|index| *index < count) {
                    Some(index) if &*key.name != PRIMARY_KEY => Ok(order_by_key(&*table.table()?, key)[index]),
                    index => index.ok_or(None),
                }
            }
            Search::Like(None) => return unsupported("it needs a work area"),
            Search::Like(Some(row)) => {
                let values = key.values(&self.evaluate_as(env, row, &ty.row)?.value);
                find_by_fields(&*table.table()?, key, &key.fields, &values, false)
            }
            Search::Components(pairs) => {
                let fields: Option<Vec<KeyField>> = pairs.iter().map(|(path, _)| plain_field(&ty.row, path)).collect();
                match fields {
                    Some(fields) => {
                        let values = fields
                            .iter()
                            .zip(pairs)
                            .map(|(field, (_, value))| Ok(self.evaluate_as(env, value, &field.ty)?.value));
                        let values = values.collect::<Outcome<Vec<_>>>()?;
                        find_by_fields(&*table.table()?, key, &fields, &values, is_binary)
                    }
                    None => self.find_by_paths(env, table, pairs)?.ok_or(None),
                }
            }
        };
        Ok(match outcome {
            Ok(index) => {
                let number = match key.access {
                    Access::Hashed => 0,
                    _ if &*key.name == PRIMARY_KEY => index + 1,
                    _ => rank(&*table.table()?, key, index) + 1,
                };
                Found { row: table.row(index)?, index, number, subrc: 0 }
            }
            Err(Some(index)) => {
                Found { row: None, index, number: index + 1, subrc: if index < table.row_count()? { 4 } else { 8 } }
            }
            Err(None) => Found { row: None, index: 0, number: 0, subrc: 4 },
        })
    }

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

fn find_by_fields(
    table: &Table,
    key: &Key,
    fields: &[KeyField],
    values: &[Value],
    is_binary: bool,
) -> Result<usize, Option<usize>> {
    if fields.is_empty() {
        return Err(None);
    }
    let value_of = |field: &KeyField| Some(values[fields.iter().position(|given| given.path == field.path)?].clone());
    let leading: Vec<Value> = key.fields.iter().map_while(value_of).collect();
    let uses_key = &*key.name == PRIMARY_KEY && leading.len() == fields.len();
    match key.access {
        Access::Sorted if uses_key => table.find(key, &leading).map_err(Some),
        Access::Hashed if uses_key && leading.len() == key.fields.len() => table.find(key, &leading).map_err(|_| None),
        _ if is_binary => {
            table.find(&Key { access: Access::Sorted, fields: fields.to_vec(), ..key.clone() }, values).map_err(Some)
        }
        _ => {
            let matches = |row: &Value| {
                fields.iter().zip(values).all(|(field, value)| compare_alike(field.of(row), value).is_eq())
            };
            table.rows().iter().position(|row| matches(&row.value)).ok_or(None)
        }
    }
}
