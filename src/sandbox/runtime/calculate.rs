//! Evaluates arithmetic. All operands and the target settle one calculation type before anything is worked out.

use std::cmp::Ordering;
use std::rc::Rc;

use super::data::number::{self, Calculation, Number, Numeric};
use super::data::{Type, Typed, convert};
use super::scope::Env;
use super::{Machine, Outcome, fault, unsupported};
use crate::sandbox::syntax::{Call, Expr, Operator, Receiver};

pub fn is_numeric_function(name: &str) -> bool {
    number::numeric_function(name).is_some()
}

fn arguments(call: &Call) -> Outcome<Vec<&Expr>> {
    number::numeric_arguments(call).map_or_else(|| unsupported(format!("{} has other parameters", call.name)), Ok)
}

/// `abs( amount )` and its kin keep the type of a plain argument.
pub fn type_of_sole_operand(expr: &Expr, operands: &[Rc<Type>]) -> Option<Rc<Type>> {
    match (expr, operands) {
        (Expr::Call(_), [only]) if only.is_numeric() => Some(only.clone()),
        _ => None,
    }
}

impl Machine {
    pub(super) fn numeric_function(&self, env: &Env, call: &Call) -> Option<Numeric> {
        let function = number::numeric_function(&call.name)?;
        (matches!(call.receiver, Receiver::Own) && !self.has_own_method(env, &call.name)).then_some(function)
    }

    pub(super) fn is_calculation(&self, env: &Env, expr: &Expr) -> bool {
        match expr {
            Expr::Arithmetic(..) => true,
            Expr::Call(call) => self.numeric_function(env, call).is_some(),
            _ => false,
        }
    }

    /// Visits the operands from left to right, and gives the calculation type that the operators demand.
    pub(super) fn visit_operands(
        &self,
        env: &Env,
        expr: &Expr,
        visit: &mut dyn FnMut(&Expr) -> Outcome<()>,
    ) -> Outcome<Calculation> {
        let mut least = Calculation::Integer;
        match expr {
            Expr::Arithmetic(left, operator, right) => {
                least = self.visit_operands(env, left, visit)?.max(self.visit_operands(env, right, visit)?);
                if *operator == Operator::Power {
                    least = Calculation::Float;
                }
            }
            Expr::Call(call) if self.numeric_function(env, call).is_some() => {
                for argument in arguments(call)? {
                    least = least.max(self.visit_operands(env, argument, visit)?);
                }
            }
            _ => visit(expr)?,
        }
        Ok(least)
    }

    /// Evaluates the operands into `operands`, and gives the calculation type that they and the operators demand.
    fn gather(&self, env: &Env, expr: &Expr, operands: &mut Vec<Typed>) -> Outcome<Calculation> {
        let mut calculation = Calculation::Integer;
        let least = self.visit_operands(env, expr, &mut |operand| {
            let operand = self.evaluate(env, operand, None)?;
            calculation = calculation.max(Calculation::of(&operand.ty));
            operands.push(operand);
            Ok(())
        })?;
        Ok(calculation.max(least))
    }

    /// Calculates the expression, taking the operands that `gather` has evaluated in the same order.
    fn work_out(
        &self,
        env: &Env,
        expr: &Expr,
        calculation: Calculation,
        operands: &mut std::slice::Iter<Typed>,
    ) -> Outcome<Number> {
        match expr {
            Expr::Arithmetic(left, operator, right) => {
                let left = self.work_out(env, left, calculation, operands)?;
                let right = self.work_out(env, right, calculation, operands)?;
                calculation.apply(&left, *operator, &right).map_err(fault::of)
            }
            Expr::Call(call) if let Some(function) = self.numeric_function(env, call) => {
                let values =
                    arguments(call)?.into_iter().map(|argument| self.work_out(env, argument, calculation, operands));
                function(calculation, &values.collect::<Outcome<Vec<_>>>()?).map_err(fault::of)
            }
            _ => {
                operands.next().map_or_else(|| unsupported("it needs a number"), |operand| calculation.operand(operand))
            }
        }
    }

    pub(super) fn calculate(&self, env: &Env, expr: &Expr, target: Option<&Rc<Type>>) -> Outcome<Typed> {
        let mut operands = Vec::with_capacity(4);
        let own = self.gather(env, expr, &mut operands)?;

        let sole_type =
            if let [only] = &operands[..] { type_of_sole_operand(expr, std::slice::from_ref(&only.ty)) } else { None };
        let calculation = match target {
            Some(target) if sole_type.is_none() => own.max(Calculation::of(target)),
            _ => own,
        };

        let result = calculation.result(self.work_out(env, expr, calculation, &mut operands.iter())?);
        match sole_type {
            Some(ty) => convert(result, &ty),
            None => Ok(result),
        }
    }

    /// Where either side calculates, the operands of both sides settle the calculation type.
    pub(super) fn compare(&self, env: &Env, left: &Expr, right: &Expr) -> Outcome<Ordering> {
        if !self.is_calculation(env, left) && !self.is_calculation(env, right) {
            let left = self.evaluate(env, left, None)?;
            return left.compare(&self.evaluate(env, right, None)?);
        }

        let mut operands = Vec::with_capacity(4);
        let calculation = self.gather(env, left, &mut operands)?.max(self.gather(env, right, &mut operands)?);

        let mut operands = operands.iter();
        let left = self.work_out(env, left, calculation, &mut operands)?;
        Ok(left.order(&self.work_out(env, right, calculation, &mut operands)?))
    }
}
