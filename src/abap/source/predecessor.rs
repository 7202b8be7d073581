//! Which statement has run just before a stop, and has changed a variable there.

use std::ops::Range;

use super::{Block, Branch, SourceModel, Statement, StatementKind};
use crate::abap::path::Path;

impl SourceModel {
    /// The statements that can have changed the variable just before a stop on `line`. There are several only where
    /// ways join, such as after an `ENDIF`.
    pub fn last_writers(&self, line: u32, variable: &Path) -> Vec<Statement<'_>> {
        let Some(here) = self.statements_in(line..=u32::MAX).next() else { return Vec::new() };
        let mut earlier = std::iter::successors(here.previous(), |statement| statement.previous());
        let Some(previous) = earlier.find(|statement| !is_passed_over(*statement)) else { return Vec::new() };

        let Some(ways) = joining_ways(previous, here) else {
            let is_jumped_to = matches!(previous.kind(), StatementKind::Branch(Branch::Else | Branch::When));
            let is_known = previous.is_executable() && !is_jumped_to && !previous.kind().ends_procedure();
            return if is_known { vec![previous] } else { Vec::new() };
        };

        // If none of them names the variable, it was written through a field symbol, a reference or a call.
        let candidates = ways.map(|index| self.statement(index)).filter(|statement| ends_a_way(*statement));
        let (naming, others): (Vec<_>, Vec<_>) =
            candidates.partition(|statement| statement.flow().may_change(variable));
        if naming.is_empty() { others } else { naming }
    }
}

fn is_passed_over(statement: Statement) -> bool {
    matches!(statement.kind(), StatementKind::Declaration(_) | StatementKind::Directive) || statement.is_in_macro()
}

fn has_ways(block: &&Block) -> bool {
    block.kind.is_fork() || block.kind.is_loop()
}

/// The statements of the block from which several ways lead to `here`, if there is one.
fn joining_ways(previous: Statement, here: Statement) -> Option<Range<usize>> {
    let ending_here = here.closed_block().filter(|block| block.kind.is_fork());
    let just_ended = previous.closed_block().filter(has_ways);
    let repeating = previous.opened_block().filter(|block| block.kind.is_loop());

    let block = ending_here.or(just_ended).or(repeating)?;
    Some(block.head..block.last)
}

/// Whether it is the last statement of a branch or of a loop's body, or the head of a loop, which sets the work area.
fn ends_a_way(statement: Statement) -> bool {
    let is_plain =
        !matches!(statement.kind(), StatementKind::Open(_) | StatementKind::Branch(_) | StatementKind::Close(_));
    let mut later = std::iter::successors(statement.next(), |next| next.next());

    if !is_plain || !statement.is_executable() {
        return statement.opens_loop();
    }
    let next = later.find(|next| !is_passed_over(*next));
    next.is_some_and(|next| matches!(next.kind(), StatementKind::Branch(_) | StatementKind::Close(_)))
}
