//! The `WHERE` of a statement on an internal table. SAP evaluates its right sides once, before the first row.

use super::data::{Place, Typed};
use super::scope::Env;
use super::{Machine, Outcome};
use crate::sandbox::syntax::{Comparison, Expr, Name};

pub struct RowFilter {
    /// Its right sides name helpers of `env`, which hold their values.
    condition: Expr,
    env: Env,
}

/// The values of the right sides so far, as helpers.
struct Operands {
    env: Env,
    count: usize,
}

impl Operands {
    fn keep(&mut self, value: Typed) -> Expr {
        self.count += 1;
        let name: Name = format!("%{}", self.count).into();
        self.env = self.env.with_helper(&name, Place::new(value));
        Expr::Name(name)
    }
}

impl Machine {
    pub(super) fn row_filter(&self, env: &Env, condition: &Expr) -> Outcome<RowFilter> {
        let mut operands = Operands { env: env.clone(), count: 0 };
        let mut condition = condition.clone();
        self.keep_operands(&mut operands, &mut condition)?;
        Ok(RowFilter { condition, env: operands.env })
    }

    fn keep_operands(&self, operands: &mut Operands, expr: &mut Expr) -> Outcome<()> {
        match expr {
            Expr::Compare(_, Comparison::In, range) => {
                **range = operands.keep(self.table_place(&operands.env, range)?.get()?);
            }
            Expr::Compare(_, _, inner) | Expr::Not(inner) => self.keep_operands(operands, inner)?,
            Expr::And(parts) | Expr::Or(parts) => {
                for part in parts {
                    self.keep_operands(operands, part)?;
                }
            }
            // A calculation stays one, since the left side counts in its calculation type.
            Expr::Equiv(left, right) | Expr::Arithmetic(left, _, right) => {
                self.keep_operands(operands, left)?;
                self.keep_operands(operands, right)?;
            }
            Expr::Call(call) if self.numeric_function(&operands.env, call).is_some() => {
                for argument in &mut call.arguments {
                    self.keep_operands(operands, &mut argument.value)?;
                }
            }
            Expr::Is(..) => {}
            operand => *operand = operands.keep(self.evaluate(&operands.env, operand, None)?),
        }
        Ok(())
    }

    pub(super) fn passes(&self, filter: &RowFilter, row: &Place) -> Outcome<bool> {
        self.holds(&filter.env.with_row(row.clone()), &filter.condition)
    }
}
