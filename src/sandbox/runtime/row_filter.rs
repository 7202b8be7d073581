//! The `WHERE` of a statement on an internal table. SAP evaluates its right sides once, before the first row.

use super::data::{Place, Typed};
use super::scope::Env;
use super::{Machine, Outcome};
use crate::sandbox::syntax::{Comparison, Expr, Name};

pub struct RowFilter {
    /// Its right sides name helpers of `env`, which hold their values.
    condition: Expr,
    env: Env,
    helpers: usize,
}

impl RowFilter {
    fn keep(&mut self, value: Typed) -> Expr {
        self.helpers += 1;
        let name: Name = format!("%{}", self.helpers).into();
        self.env = self.env.with_helper(&name, Place::new(value));
        Expr::Name(name)
    }
}

impl Machine {
    pub(super) fn row_filter(&self, env: &Env, condition: &Expr) -> Outcome<RowFilter> {
        let mut filter = RowFilter { condition: Expr::CurrentRow, env: env.clone(), helpers: 0 };
        let mut condition = condition.clone();
        self.fix_operands(&mut filter, &mut condition)?;
        Ok(RowFilter { condition, ..filter })
    }

    fn fix_operands(&self, filter: &mut RowFilter, expr: &mut Expr) -> Outcome<()> {
        match expr {
            Expr::Compare(_, Comparison::In, range) => {
                **range = filter.keep(self.table_place(&filter.env, range)?.get()?)
            }
            Expr::Compare(_, _, inner) | Expr::Not(inner) => self.fix_operands(filter, inner)?,
            Expr::And(parts) | Expr::Or(parts) => {
                for part in parts {
                    self.fix_operands(filter, part)?;
                }
            }
            // A calculation stays one, since the left side counts in its calculation type.
            Expr::Equiv(left, right) | Expr::Arithmetic(left, _, right) => {
                self.fix_operands(filter, left)?;
                self.fix_operands(filter, right)?;
            }
            Expr::Call(call) if self.numeric_function(&filter.env, call).is_some() => {
                for argument in &mut call.arguments {
                    self.fix_operands(filter, &mut argument.value)?;
                }
            }
            Expr::Is(..) => {}
            operand => *operand = filter.keep(self.evaluate(&filter.env, operand, None)?),
        }
        Ok(())
    }

    pub(super) fn passes(&self, filter: &RowFilter, row: &Place) -> Outcome<bool> {
        self.holds(&filter.env.with_row(row.clone()), &filter.condition)
    }
}
