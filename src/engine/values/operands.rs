//! Reading what expressions lack, until they have a value or a reason why not.

use std::sync::Arc;

use super::Expression;
use crate::abap::value::readable;
use crate::adt::variables;
use crate::engine::fallbacks::Feature;
use crate::engine::run::RunSession;
use crate::engine::values::Wanted;
use crate::engine::values::inspect::completes;
use crate::engine::{At, Engine, Result, Values, Variable, clean_expression, clean_name};
use crate::recording::Missing;

/// Each row that depends on another value takes a round, and a search one for each stretch of rows.
const MAX_ROUNDS: usize = 16;

fn missing(expressions: &[Expression], values: &Values) -> Option<Missing> {
    let mut all = Missing::default();
    for expression in expressions {
        let own = expression.missing(values);
        all.operands.extend(own.operands);
        all.cut.extend(own.cut);
    }
    (!all.operands.is_empty() || !all.cut.is_empty()).then_some(all)
}

impl RunSession {
    /// Adds to `values` what the expressions lack. Where nothing is missing, nothing is sent.
    pub(in crate::engine) async fn fetch_operands(
        &mut self,
        engine: &Engine,
        frame: usize,
        expressions: &[Expression],
        values: &mut Values,
    ) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            let Some(Missing { operands, cut }) = missing(expressions, values) else { break };
            if !operands.is_empty() {
                self.fetch(frame, Wanted { operands, ..Wanted::default() }, values).await?;
            }
            for variable in cut {
                if values.uncut_operand(&variable.id).is_none() {
                    let whole = self.whole_operand(engine, frame, &variable).await?;
                    values.add_uncut_operand(&variable, whole);
                }
            }
        }
        Ok(())
    }

    /// `None` if this system does not give the rest of a value that it has cut.
    async fn whole_operand(&mut self, engine: &Engine, frame: usize, cut: &Variable) -> Result<Option<String>> {
        match self.in_frame(frame, variables::whole_value(&cut.id)).await {
            Ok(text) => Ok(Some(readable(&cut.technical_type, &text)).filter(|whole| completes(cut, whole))),
            Err(error) if error.is_refusal() => {
                engine.note_lack(Feature::UncutValues, error);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

impl Engine {
    /// The name under which SAP knows a variable: `lt[ id = 7 ]-amount` may be `LT[3]-AMOUNT`.
    pub(in crate::engine) async fn name_of(&self, at: At, typed: &str) -> Result<String> {
        let name = clean_name(typed)?;
        let Some(expression) = Expression::parse(&clean_expression(typed)?) else { return Ok(name) };
        if !expression.may_pick_variable() {
            return Ok(name);
        }
        let values = self.compute(at, &[expression.text().into()]).await?;
        expression.picked_id(&values)
    }

    /// The frame's values, with all that `Values::value_of` needs for these clean names and expressions.
    pub async fn compute(&self, at: At, texts: &[String]) -> Result<Arc<Values>> {
        let (mut names, mut expressions) = (Vec::new(), Vec::new());
        for text in texts {
            match Expression::parse(text) {
                Some(expression) => expressions.push(expression),
                None => names.push(text.clone()),
            }
        }

        let values = self.evaluate(at, &names).await?;
        expressions.retain(|expression| expression.is_still_to_compute(&values));
        if expressions.is_empty() || self.is_past(at.stop) {
            return Ok(values);
        }

        self.owned(move |engine| async move {
            let mut session = engine.session_at(at.stop).await?;
            let mut values = Arc::unwrap_or_clone(engine.values_at(at)?.unwrap_or_default());
            session.fetch_operands(&engine, at.frame, &expressions, &mut values).await?;
            for expression in &expressions {
                values.keep_result(expression);
            }
            let values = Arc::new(values);
            session.change_stop(|stop| drop(stop.values.insert(at.frame, values.clone())));
            Ok(values)
        })
        .await
    }
}
