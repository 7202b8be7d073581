//! The decisions in an origin: those that let a statement run, and those that kept another from writing.

use indexmap::IndexMap;

use super::choices::{Choice, Outcome};
use super::places::{Holder, Overlap, Place};
use super::reads::{Inputs, Read};
use super::timeline::{Execution, Timeline};
use super::tree::{Builder, Question};
use super::{Concern, Origin};
use crate::abap::flow::{Action, DecisionKind, Form, Operand};
use crate::abap::path::{Path, Step};
use crate::abap::source::{BlockKind, Joined, Jump, Statement, StatementKind};
use crate::abap::token::{Token, spelled};
use crate::recording::{Expression, Values};

/// Of the decisions that kept a value from being written, the latest so many are shown.
const MAX_PREVENTING: usize = 4;
/// How many calls deep a statement that did not run is searched for a write.
const MAX_CALL_DEPTH: usize = 2;

/// A decision whose node is still to be made.
#[derive(Clone)]
pub struct Decision {
    pub at: Execution,
    way: Way,
    /// What it has to do with the node above it, unless it simply let that run.
    note: Option<String>,
}

#[derive(Clone, Copy)]
enum Way {
    Chosen(Outcome),
    /// A loop has begun the pass of this number.
    Pass(usize),
    /// A statement has taken rows out of a table.
    Removed,
}

/// The choices that one statement has made with one kind of outcome.
pub struct Repeated {
    pub latest: Choice,
    pub count: usize,
    /// The statement that they have kept from running.
    pub prevented: usize,
}

impl Decision {
    pub fn of(choice: &Choice) -> Self {
        Self { at: choice.at, way: Way::Chosen(choice.outcome), note: None }
    }

    pub fn removal(at: Execution, note: &str) -> Self {
        Self { at, way: Way::Removed, note: Some(note.into()) }
    }

    pub fn with_note(self, note: String) -> Self {
        Self { note: Some(note), ..self }
    }
}

impl<'a> Timeline<'a> {
    /// The last decision that could have kept this statement from running. It may be a caller's.
    pub fn deciding(&self, execution: &Execution) -> Option<Decision> {
        let mut at = *execution;
        loop {
            let pass = at.pass.map(|pass| &self.passes[pass]).filter(|pass| pass.head.call == at.call);
            let since = pass.map_or(0, |pass| pass.begun_after + 1);
            if let Some(choice) = self.last_guard(&at, since) {
                return Some(Decision::of(choice));
            }

            at = match pass {
                Some(pass) if self.is_deciding_loop(&pass.head) && pass.head.statement != at.statement => {
                    let head = Execution { stop: self.stop_of_test(&pass.head, pass.begun_after), ..pass.head };
                    return Some(Decision { at: head, way: Way::Pass(pass.number), note: None });
                }
                Some(pass) => pass.head,
                None => self.calls[at.call].site?.0,
            };
        }
    }

    /// Only a `WHILE` reads its operands anew for each pass.
    fn stop_of_test(&self, head: &Execution, before_pass: usize) -> usize {
        if self.statement(head).kind() == StatementKind::Open(BlockKind::While) { before_pass } else { head.stop }
    }

    /// The last choice of the same call, made at the stop `since` or later, that guards the statement.
    fn last_guard(&self, at: &Execution, since: usize) -> Option<&Choice> {
        let statement = self.statement(at);
        let own = &self.calls[at.call].choices;
        // An `ELSEIF` may be tested in the same step as its `IF`.
        let end = own.partition_point(|index| self.choices[*index].at.stop <= at.stop);

        let earlier = own[..end].iter().rev().map(|index| &self.choices[*index]);
        earlier.take_while(|choice| choice.at.stop >= since).find(|choice| match choice.outcome {
            Outcome::Raised { until } => self.is_in_handler(statement, until),
            Outcome::Held(_) | Outcome::Took(_) => self.statement(&choice.at).guards(statement),
            Outcome::Jumped | Outcome::LoopEnded { .. } => false,
        })
    }

    /// `first` is the `CATCH`, or the first statement after it.
    fn is_in_handler(&self, statement: Statement, first: usize) -> bool {
        let Some(block) = statement.blocks().find(|block| block.kind == BlockKind::Try && block.head < first) else {
            return false;
        };
        let handler_of = |index| block.branches.iter().rfind(|branch| **branch <= index);
        first < block.last
            && statement.index < block.last
            && handler_of(first).is_some_and(|own| handler_of(statement.index) == Some(own))
    }

    /// The choices that have passed over a statement which `is_meant`, by statement and outcome, the latest first.
    pub fn preventing<'c>(
        &self,
        choices: impl DoubleEndedIterator<Item = &'c Choice>,
        is_meant: impl Fn(&Choice, Statement<'a>) -> bool,
    ) -> Vec<Repeated> {
        let mut groups: IndexMap<_, Option<Repeated>, rustc_hash::FxBuildHasher> = IndexMap::default();
        for choice in choices.rev().filter(|choice| self.can_prevent(choice)) {
            let code = self.code(choice.at.call);
            let outcome = match choice.outcome {
                Outcome::LoopEnded { passes } => Outcome::LoopEnded { passes: passes.min(1) },
                other => other,
            };

            let group = groups.entry((std::ptr::from_ref(code), choice.at.statement, outcome)).or_insert_with(|| {
                let mut passed_over = self.passed_over(choice).into_iter().flatten();
                let prevented = passed_over.find(|index| is_meant(choice, code.statement(*index)))?;
                Some(Repeated { latest: *choice, count: 0, prevented })
            });
            if let Some(group) = group {
                group.count += 1;
            }
        }
        groups.into_values().flatten().collect()
    }

    /// That a loop has come to the end of its table explains nothing.
    fn can_prevent(&self, choice: &Choice) -> bool {
        !matches!(choice.outcome, Outcome::LoopEnded { passes: 1.. }) || self.is_deciding_loop(&choice.at)
    }

    /// Whether the statement would have written the place, had it run at this moment.
    pub fn would_write(&self, statement: Statement, at: &Execution, place: &Place) -> bool {
        let mut writes =
            statement.flow().writes.iter().filter(|write| !matches!(write.action, Action::Bind | Action::Assign));
        if writes.any(|write| may_overlap(&self.place(&write.target, at), place)) {
            return true;
        }

        if rows_taken_for_writing(statement).any(|row| may_overlap(&self.place(row, at), place)) {
            return true;
        }

        let is_local = matches!(place.root.holder, Holder::Call(_));
        let variable = Path::new(&*place.root.name).without_body();
        !is_local && self.calls_writer(statement, at, &variable, MAX_CALL_DEPTH)
    }

    /// Whether the statement calls a procedure of its own source that writes an attribute or a global of this name.
    fn calls_writer(&self, statement: Statement, at: &Execution, variable: &Path, depth: usize) -> bool {
        let source = self.code(at.call).source;
        for procedure in statement.flow().calls.iter().filter_map(|call| source.procedure(None, &call.name)) {
            for inner in source.statements_in(procedure.first_line..=procedure.last_line) {
                if inner.flow().may_change(variable) || (depth > 1 && self.calls_writer(inner, at, variable, depth - 1))
                {
                    return true;
                }
            }
        }
        false
    }

    /// For a statement in a `TRY`: the decisions since its start that have kept an exception from being raised.
    pub fn why_nothing_raised(&self, at: &Execution) -> Vec<Decision> {
        let Some(block) = self.statement(at).blocks().find(|block| block.kind == BlockKind::Try) else {
            return Vec::new();
        };
        if block.branches.first().is_none_or(|handler| *handler < at.statement) {
            return Vec::new();
        }

        let mut earlier = self.moments[..at.stop].iter().rev().flatten();
        let before_try = earlier.find(|moment| moment.call == at.call && moment.statement <= block.head);
        let choices = self.choices_between(before_try.map_or(0, |moment| moment.stop), at.stop);
        let preventing = self.preventing(choices.iter(), |_, passed| raises(passed));
        preventing.iter().take(MAX_PREVENTING).map(|repeated| self.decision_from(repeated)).collect()
    }

    pub fn decision_from(&self, repeated: &Repeated) -> Decision {
        let Repeated { latest, count, prevented } = repeated;
        let line = self.code(latest.at.call).statement(*prevented).first_line();
        let has_made_passes = matches!(latest.outcome, Outcome::LoopEnded { passes: 1.. });
        let is_before_jump = *prevented < latest.at.statement;

        let again = if has_made_passes || is_before_jump { " again" } else { "" };
        let how_often = if *count > 1 { format!(" This is the last of {count} times.") } else { String::new() };
        Decision::of(latest).with_note(format!("It kept line {line} from running{again}.{how_often}"))
    }
}

/// What the statement points a field symbol at, if a later statement of its block writes through that.
fn rows_taken_for_writing<'a>(statement: Statement<'a>) -> impl Iterator<Item = &'a Path> {
    let end = statement.block().map_or(statement.index, |block| block.last);
    let later = std::iter::successors(statement.next(), |next| next.next()).take_while(move |next| next.index < end);

    statement.flow().writes.iter().filter_map(move |assigned| {
        let Form::ReferenceTo(target) = &assigned.value.form else { return None };
        let mut writes = later.clone().flat_map(|next| &next.flow().writes);
        let is_written =
            writes.any(|write| write.action != Action::Assign && write.target.root() == assigned.target.root());
        (assigned.action == Action::Assign && is_written).then_some(target)
    })
}

/// Whether it raises an exception, or calls a method that is named for doing so.
fn raises(statement: Statement) -> bool {
    statement.kind() == StatementKind::Jump(Jump::Raise)
        || statement.flow().calls.iter().any(|call| call.name.starts_with("RAISE"))
}

/// Which row a statement that did not run would have written is not known, so any row counts.
fn may_overlap(a: &Place, b: &Place) -> bool {
    let may_be_same = |(a, b): (&Step, &Step)| a == b || (a.is_row() && b.is_row());
    a.root == b.root && a.parts.iter().zip(&b.parts).all(may_be_same)
}

impl Builder<'_, '_> {
    /// The decisions that have kept the value from being written since it was last set as a whole.
    pub fn why_not_written(&self, read: &Read) -> Vec<Decision> {
        let timeline = self.timeline;
        if read.place.root.holder == Holder::System {
            return Vec::new();
        }

        let choices = timeline.choices_between(self.last_set(read), read.by.stop);
        let would_write =
            |choice: &Choice, statement: Statement| timeline.would_write(statement, &choice.at, &read.place);
        let preventing = timeline.preventing(choices.iter(), would_write);
        preventing.iter().take(MAX_PREVENTING).map(|repeated| timeline.decision_from(repeated)).collect()
    }

    /// The stop after which nothing has replaced the whole value.
    pub fn last_set(&self, read: &Read) -> usize {
        let timeline = self.timeline;
        let (_, writes) = timeline.writes_before(&read.place.root, &read.by);
        let last = writes.iter().rfind(|written| {
            written.failure.is_none()
                && written.write.action == Action::Set
                && written.overlap(&read.place) == Some(Overlap::Whole)
        });

        match (last, &read.place.root.holder) {
            (Some(written), _) => written.execution.done,
            (None, Holder::Call(call)) => timeline.calls[*call].first_stop,
            (None, _) => timeline.stretch_start(read.by.stop),
        }
    }

    /// Gives the decision's node, and the questions about its operands.
    pub fn describe_decision(&self, decision: &Decision) -> (Origin, Vec<Question>) {
        let (timeline, at) = (self.timeline, &decision.at);
        let mut node = Origin { outcome: Some(self.outcome_of(decision)), ..Origin::default() };
        self.place_at(&mut node, at);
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
            Way::Pass(number) => format!("began pass {number}"),
            Way::Removed => "removed rows".into(),
            Way::Chosen(Outcome::Held(has_held)) => has_held.to_string(),
            Way::Chosen(Outcome::Took(Some(branch))) => format!("took line {}", code.statement(branch).first_line()),
            Way::Chosen(Outcome::Took(None)) => "ran no branch".into(),
            Way::Chosen(Outcome::LoopEnded { passes: 0 }) => "made no pass".into(),
            Way::Chosen(Outcome::LoopEnded { passes }) => format!("ended after pass {passes}"),
            Way::Chosen(Outcome::Jumped) => "ran".into(),
            Way::Chosen(Outcome::Raised { .. }) => "raised an exception".into(),
        }
    }

    /// Of a condition with several parts, the one that has settled it, if the recorded values show that.
    fn deciding_part(&self, decision: &Decision) -> Option<Vec<Token<'_>>> {
        let at = &decision.at;
        let statement = self.timeline.statement(at);
        let has_held = match decision.way {
            Way::Chosen(Outcome::Held(has_held)) => has_held,
            Way::Chosen(Outcome::LoopEnded { .. }) => false,
            Way::Pass(_) => true,
            Way::Chosen(_) | Way::Removed => return None,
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
