//! The node of a decision: which way it went, and the operands that have settled that.

use super::choices::Outcome;
use super::decisions::{Decision, Way};
use super::reads::Inputs;
use super::timeline::Execution;
use super::tree::{Builder, Question};
use super::{Concern, Origin};
use crate::abap::flow::{DecisionKind, Operand};
use crate::abap::source::Joined;
use crate::abap::token::{Token, spelled, tokenize};
use crate::recording::{Expression, Values};

impl Builder<'_, '_> {
    /// Gives the decision's node, and the questions about its operands.
    pub fn describe_decision(&self, decision: &Decision) -> (Origin, Vec<Question>) {
        let (timeline, at) = (self.timeline, &decision.at);
        let mut node = Origin { outcome: Some(self.outcome_of(decision)), ..Origin::default() };
        self.place_at(&mut node, at);
        if let Way::Cond(index, _) = decision.way {
            self.place_at_cond(&mut node, at, index);
        }
        node.prevented_line = decision.prevented_line;
        if let Some(note) = &decision.note {
            node.remark(note, Concern::None);
        }

        let mut inputs = Inputs::default();
        for operand in self.operands_of(decision) {
            timeline.add_inputs(&operand, &[], at, &mut inputs);
        }
        if let Some(part) = self.deciding_part(decision) {
            let words: Vec<String> = part.iter().map(|token| token.text.to_uppercase()).collect();
            let is_named = |name: &str| words.iter().any(|word| word.contains(name));
            inputs.reads.retain(|read| {
                read.by.call != at.call || (is_named(read.path.root()) && is_named(read.path.last_name()))
            });
            node.deciding_part = Some(spelled(&part));
        }

        let questions = self.questions(&mut node, inputs, at, None);
        (node, questions)
    }

    fn operands_of(&self, decision: &Decision) -> Vec<Operand> {
        let flow = self.timeline.flow(&decision.at);
        if matches!(decision.way, Way::Chosen(Outcome::Raised { .. })) {
            // A call that has raised has no result.
            let mut input = super::all_values(flow);
            input.calls.clear();
            return vec![input];
        }

        if let Way::Cond(index, _) = decision.way {
            return vec![flow.decisions[index].input.clone().computed()];
        }

        let mut operands: Vec<_> = flow.decisions.iter().map(|own| own.input.clone().computed()).collect();
        // A loop with no pass may have had an empty table.
        if matches!(decision.way, Way::Chosen(Outcome::LoopEnded { passes: 0 })) {
            operands.extend(flow.table.clone().map(Operand::copy_of));
        }
        operands
    }

    fn outcome_of(&self, decision: &Decision) -> String {
        let code = self.timeline.code(decision.at.call);
        match decision.way {
            Way::Pass(pass) => format!("began pass {}", self.timeline.passes[pass]),
            Way::OnRows(outcome) => outcome.into(),
            Way::Chosen(Outcome::Held(has_held)) | Way::Cond(_, has_held) => has_held.to_string(),
            Way::Chosen(Outcome::Took(Some(branch))) => format!("took line {}", code.statement(branch).first_line()),
            Way::Chosen(Outcome::Took(None)) => "ran no branch".into(),
            Way::Chosen(Outcome::LoopEnded { passes: 0 }) => "made no pass".into(),
            Way::Chosen(Outcome::LoopEnded { .. }) if self.has_uncounted_passes(&decision.at) => "ended".into(),
            Way::Chosen(Outcome::LoopEnded { passes }) => format!("ended after pass {passes}"),
            Way::Chosen(Outcome::Jumped) => "ran".into(),
            Way::Chosen(Outcome::Raised { .. }) => "raised an exception".into(),
        }
    }

    fn has_uncounted_passes(&self, head: &Execution) -> bool {
        let mut passes = self.timeline.passes_from(head.pass).take(1);
        passes.any(|pass| pass.head.statement == head.statement && !pass.is_counted)
    }

    /// A `WHEN` of a `COND` has a line and a text of its own.
    fn place_at_cond(&self, node: &mut Origin, at: &Execution, index: usize) {
        let source = self.timeline.code(at.call).source;
        let span = self.timeline.flow(at).decisions[index].span.clone();
        node.place = Some((source.uri.clone(), source.line_at(span.start)));
        node.statement = Some(format!("WHEN {}", spelled(&tokenize(&source.text[span]))));
    }

    /// Of a condition with several parts, the one that has settled it, if the recorded values show that.
    fn deciding_part(&self, decision: &Decision) -> Option<Vec<Token<'_>>> {
        let at = &decision.at;
        let statement = self.timeline.statement(at);
        let has_held = match decision.way {
            Way::Chosen(Outcome::Held(has_held)) => has_held,
            Way::Chosen(Outcome::LoopEnded { .. }) => false,
            Way::Pass(_) => true,
            Way::Chosen(_) | Way::OnRows(_) | Way::Cond(..) => return None,
        };
        if statement.flow().decisions.first()?.kind != DecisionKind::Condition {
            return None;
        }
        settling_part(&statement.condition()?, has_held, self.timeline.values(at.call, at.stop)?)
    }
}

/// The first true part settles an `OR` that holds, and the first false part an `AND` that does not. Otherwise all count.
fn settling_part<'t>(condition: &[Token<'t>], has_held: bool, values: &Values) -> Option<Vec<Token<'t>>> {
    let ((Joined::Or(parts), true) | (Joined::And(parts), false)) = (Joined::of(condition), has_held) else {
        return None;
    };

    let last = parts.len() - 1;
    for (index, part) in parts.into_iter().enumerate() {
        // If no other part has settled it, the last one must have. An earlier one that cannot be computed may have.
        let settles = index == last || Expression::condition(&spelled(&part))?.holds(values).ok()? == has_held;
        if settles {
            return Some(settling_part(&part, has_held, values).unwrap_or(part));
        }
    }
    None
}
