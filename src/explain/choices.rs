//! The choices that a run has made: which way each `IF`, `CASE`, `CHECK` and loop went, and each jump and exception.
//!
//! No condition is computed for this. The way shows in the statement at which the run stopped next.

use std::ops::Range;

use super::timeline::{Execution, Timeline};
use crate::abap::source::{BlockKind, Branch, Jump, Statement, StatementKind};

#[derive(Clone, Copy)]
pub struct Choice {
    /// The statement that has decided. Its `stop` is where it read its operands.
    pub at: Execution,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// Whether the condition of an `IF`, `ELSEIF` or `CHECK` has held.
    Held(bool),
    /// The `WHEN` of a `CASE` whose statements ran.
    Took(Option<usize>),
    LoopEnded {
        passes: usize,
    },
    /// A `RETURN`, `EXIT`, `CONTINUE` or `RAISE` ran.
    Jumped,
    /// The statement ended in an exception, and the run went on at the statement `until`.
    Raised {
        until: usize,
    },
}

impl Timeline<'_> {
    fn note_choice(&mut self, at: Execution, outcome: Outcome) {
        let at = Execution { done: self.now(), ..at };
        self.calls[at.call].choices.push(self.choices.len());
        self.choices.push(Choice { at, outcome });
    }

    fn last_choice_in(&self, at: &Execution) -> Option<&Choice> {
        Some(&self.choices[*self.calls[at.call].choices.last()?])
    }

    /// The run has gone from `before` to `next` in one call. `passes` is how many the innermost loop has made.
    pub fn note_way(&mut self, before: Execution, next: Statement, passes: usize) {
        let previous = self.statement(&before);
        // A stop names only a line, so it does not tell which statements of a line with several have run.
        if previous.next_in_line().is_some() || self.code(before.call).shares_line_with_branch(previous) {
            return;
        }

        match previous.kind() {
            StatementKind::Open(BlockKind::If) | StatementKind::Branch(Branch::ElseIf) => {
                self.note_branch(before, next);
            }
            StatementKind::Open(BlockKind::Case) | StatementKind::Branch(Branch::When) => self.note_case(before, next),
            StatementKind::Jump(Jump::Check) => self.note_check(before, next),
            StatementKind::Jump(_) => self.note_choice(before, Outcome::Jumped),
            StatementKind::Open(kind) | StatementKind::Close(kind) if kind.is_loop() => {
                self.note_end_of_loop(before, next, passes);
            }
            _ => {}
        }
    }

    /// The call has ended at `last`, with no stop at the end of its procedure.
    pub fn note_exit(&mut self, last: Execution, has_raised: bool) {
        let statement = self.statement(&last);
        match statement.kind() {
            StatementKind::Jump(Jump::Check) if !has_raised && self.has_effect(&last) => {
                self.note_choice(last, Outcome::Held(false));
            }
            StatementKind::Jump(Jump::Check) | StatementKind::Close(_) => {}
            StatementKind::Jump(_) => self.note_choice(last, Outcome::Jumped),
            _ if has_raised => self.note_exception(last, statement.end_of_procedure()),
            _ => {}
        }
    }

    pub fn note_exception(&mut self, at: Execution, until: usize) {
        self.note_choice(at, Outcome::Raised { until });
    }

    /// Some releases stop at each `ELSEIF` that they test, and others go straight to the branch that runs.
    fn note_branch(&mut self, before: Execution, next: Statement) {
        let first = self.statement(&before);
        let Some(block) = first.block() else { return };

        // A run may also stop at an `ELSEIF` as the end of the branch before it.
        let follows_false_test = self
            .last_choice_in(&before)
            .is_some_and(|last| last.outcome == Outcome::Held(false) && last.at.done == before.stop);
        if first.index != block.head && !follows_false_test {
            return;
        }

        let code = self.code(before.call);
        let later = block.branches.iter().filter(|branch| **branch > first.index).map(|branch| code.statement(*branch));
        for test in std::iter::once(first).chain(later).filter(|test| test.tests_a_branch()) {
            let own_branch = test.own_branch();
            let has_held = own_branch.contains(&next.index);
            // After an empty branch the run is at the end of the block, whatever the condition was.
            let is_empty = !own_branch.clone().any(|index| code.statement(index).is_executable());
            let is_unclear = is_empty && !(own_branch.end..block.last).contains(&next.index);
            if test.index == next.index || is_unclear {
                return;
            }

            self.note_choice(Execution { statement: test.index, ..before }, Outcome::Held(has_held));
            if has_held {
                return;
            }
        }
    }

    fn note_case(&mut self, before: Execution, next: Statement) {
        let previous = self.statement(&before);
        let Some(block) = previous.block() else { return };
        if previous.index == block.head {
            self.calls[before.call].open_case = Some(before);
        }

        // The run may stop at each `WHEN` that it tests.
        if block.branches.contains(&next.index) {
            return;
        }
        if let Some(case) = self.calls[before.call].open_case.take() {
            let is_inside = (block.head..block.last).contains(&next.index);
            let taken = block.branches.iter().rfind(|branch| is_inside && **branch < next.index);
            self.note_choice(case, Outcome::Took(taken.copied()));
        }
    }

    fn note_check(&mut self, before: Execution, next: Statement) {
        let check = self.statement(&before);
        let has_gone_on = check.passed_by_jump().contains(&next.index) && next.index > check.index;
        if has_gone_on || self.has_effect(&before) {
            self.note_choice(before, Outcome::Held(has_gone_on));
        }
    }

    /// After a `CHECK` that nothing follows, the run is in the same place whatever its condition was.
    fn has_effect(&self, check: &Execution) -> bool {
        let next =
            std::iter::successors(self.statement(check).next(), |next| next.next()).find(|next| next.is_executable());
        next.is_some_and(|next| next.acts() && self.statement(check).passed_by_jump().contains(&next.index))
    }

    fn note_end_of_loop(&mut self, before: Execution, next: Statement, passes: usize) {
        let Some(block) = self.statement(&before).block() else { return };
        if !(block.head..=block.last).contains(&next.index) {
            self.note_choice(Execution { statement: block.head, ..before }, Outcome::LoopEnded { passes });
        }
    }

    /// The statements that the choice has kept from running, or from running again.
    pub fn passed_over(&self, choice: &Choice) -> [Range<usize>; 2] {
        let statement = self.statement(&choice.at);
        let block = statement.block().map_or(0..0, |block| block.head + 1..block.last);
        let is_jump = matches!(statement.kind(), StatementKind::Jump(_));

        match choice.outcome {
            Outcome::Held(true) if is_jump => [0..0, 0..0],
            Outcome::Held(false) | Outcome::Jumped if is_jump => [statement.passed_by_jump(), 0..0],
            Outcome::Held(true) => [statement.own_branch().end..block.end, 0..0],
            Outcome::Held(false) | Outcome::Jumped => [statement.own_branch(), 0..0],
            Outcome::Took(Some(branch)) => {
                [block.start..branch, self.code(choice.at.call).statement(branch).own_branch().end..block.end]
            }
            Outcome::Took(None) | Outcome::LoopEnded { .. } => [block, 0..0],
            Outcome::Raised { until } => [statement.index + 1..until, 0..0],
        }
    }

    /// The choices that were made after one stop, up to and with another.
    pub fn choices_between(&self, from: usize, to: usize) -> &[Choice] {
        let first = self.choices.partition_point(|choice| choice.at.done <= from);
        &self.choices[first..self.choices.partition_point(|choice| choice.at.done <= to).max(first)]
    }

    /// Whether a loop's head says how often or for which rows it runs. One that only walks a table decides nothing.
    pub fn is_deciding_loop(&self, head: &Execution) -> bool {
        !self.flow(head).decisions.is_empty()
    }
}
