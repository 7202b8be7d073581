//! Which statements a branch or a jump lets run, and which it passes over. Statements are named by their indexes.

use std::ops::Range;

use super::{Block, BlockKind, Branch, Jump, Statement, StatementKind};
use crate::abap::token::{Token, closing_bracket};

/// A condition, cut at the joints that bind weakest.
pub enum Joined<'a> {
    Or(Vec<Vec<Token<'a>>>),
    And(Vec<Vec<Token<'a>>>),
    Single,
}

impl<'a> Statement<'a> {
    /// Whether it is an `IF` or an `ELSEIF`.
    pub fn tests_a_branch(self) -> bool {
        matches!(self.kind(), StatementKind::Open(BlockKind::If) | StatementKind::Branch(Branch::ElseIf))
    }

    /// For the head or a branch of a block: the statements from it up to the next branch or the block's end.
    pub fn own_branch(self) -> Range<usize> {
        let Some(block) = self.block() else { return 0..0 };
        let next = block.branches.iter().find(|branch| **branch > self.index);
        self.index + 1..*next.unwrap_or(&block.last)
    }

    /// The innermost loop in whose body or at whose end it stands.
    pub fn innermost_loop(self) -> Option<&'a Block> {
        self.model.statement(self.loops_around().next()?).block()
    }

    /// The statement that ends its procedure, or the first one after its event block.
    pub fn end_of_procedure(self) -> usize {
        match self.blocks().find(|block| block.kind.is_procedure() || block.kind == BlockKind::Event) {
            Some(block) if block.kind == BlockKind::Event => block.last + 1,
            Some(block) => block.last,
            None => self
                .model
                .statements_from(self.index)
                .find(|next| next.starts_a_unit())
                .map_or(self.model.records.len(), |next| next.index),
        }
    }

    fn starts_a_unit(self) -> bool {
        match self.kind() {
            StatementKind::Open(kind) => kind.is_procedure() || kind == BlockKind::ClassImplementation,
            kind => matches!(kind, StatementKind::Event(_)),
        }
    }

    /// For a jump: what does not run if it is taken. One that ends a loop also keeps its further passes from running.
    pub fn passed_by_jump(self) -> Range<usize> {
        let StatementKind::Jump(jump) = self.kind() else { return 0..0 };
        match (jump, self.innermost_loop()) {
            (Jump::Check | Jump::Continue, Some(block)) => self.index + 1..block.last,
            (Jump::Exit, Some(block)) => block.head + 1..block.last,
            _ => self.loops_around().last().unwrap_or(self.index) + 1..self.end_of_procedure(),
        }
    }

    /// Whether it can keep `later` from running in the same pass: as the head of a fork around that, as a `CHECK`, or
    /// as the head of a fork that holds a jump over it.
    pub fn guards(self, later: Statement) -> bool {
        if later.index <= self.index {
            return false;
        }
        if matches!(self.kind(), StatementKind::Jump(_)) {
            return self.passed_by_jump().contains(&later.index);
        }

        let Some(block) = self.block().filter(|block| block.kind.is_fork()) else { return false };
        if later.index < block.last {
            return true;
        }
        let mut inside = (self.index + 1..block.last).map(|index| self.model.statement(index));
        inside.any(|statement| statement.passed_by_jump().contains(&later.index))
    }

    /// Whether a run does more here than pass the edge of a block.
    pub fn acts(self) -> bool {
        let is_edge =
            matches!(self.kind(), StatementKind::Close(_) | StatementKind::Branch(Branch::Else | Branch::When));
        self.is_executable() && !is_edge
    }

    /// The tokens of its first condition, if it has one.
    pub fn condition(self) -> Option<Vec<Token<'a>>> {
        let span = &self.flow().decisions.first()?.span;
        let mut tokens = self.tokens();
        tokens.retain(|token| span.contains(&token.offset));
        Some(tokens)
    }
}

impl<'a> Joined<'a> {
    pub fn of(condition: &[Token<'a>]) -> Self {
        let is_bracketed = condition.first().is_some_and(|first| first.is("("))
            && closing_bracket(condition, 0) + 1 == condition.len();
        if is_bracketed && condition.len() > 2 {
            return Self::of(&condition[1..condition.len() - 1]);
        }
        if split_at(condition, "EQUIV").len() > 1 {
            return Self::Single;
        }

        match (split_at(condition, "OR"), split_at(condition, "AND")) {
            (parts, _) if parts.len() > 1 => Self::Or(parts),
            (_, parts) if parts.len() > 1 => Self::And(parts),
            _ => Self::Single,
        }
    }
}

/// The `AND` of a `BETWEEN` is no joint, and nor is a word in brackets.
fn split_at<'a>(tokens: &[Token<'a>], joint: &str) -> Vec<Vec<Token<'a>>> {
    let mut parts = Vec::new();
    let (mut start, mut at, mut is_in_between) = (0, 0, false);
    while let Some(token) = tokens.get(at) {
        if matches!(token.text, "(" | "[") {
            at = closing_bracket(tokens, at);
        } else if token.is("BETWEEN") || (is_in_between && token.is("AND")) {
            is_in_between = !is_in_between;
        } else if token.is(joint) {
            parts.push(tokens[start..at].to_vec());
            start = at + 1;
        }
        at += 1;
    }
    parts.push(tokens[start.min(tokens.len())..].to_vec());
    parts
}
