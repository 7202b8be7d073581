//! Which statements a branch or a jump lets run, and which it passes over. Statements are named by their indexes.

use std::ops::Range;

use super::{Block, BlockKind, Branch, Jump, Statement, StatementKind};
use crate::abap::flow::{Decision, DecisionKind};
use crate::abap::token::{Token, closing_bracket, spelled};

const ORDER_SIGNS: [&str; 8] = ["<", "<=", ">", ">=", "LT", "LE", "GT", "GE"];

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
        Some(self.tokens_of(self.flow().decisions.first()?))
    }

    fn tokens_of(self, decision: &Decision) -> Vec<Token<'a>> {
        let mut tokens = self.tokens();
        tokens.retain(|token| decision.span.contains(&token.offset));
        tokens
    }

    /// The conditions of each `COND` in it, in the order in which they are tested. One that stands in a branch of
    /// another is left out, since it may not be computed at all.
    pub fn conds(self) -> Vec<Vec<(&'a Decision, Vec<Token<'a>>)>> {
        let decisions = &self.flow().decisions;
        if decisions.iter().all(|decision| decision.kind != DecisionKind::Condition) {
            return Vec::new();
        }

        let tokens = self.tokens();
        let mut conds = Vec::new();
        let mut at = 0;
        while at < tokens.len() {
            let Some(open) = (at + 2..tokens.len()).find(|open| tokens[at].is("COND") && tokens[*open].is("(")) else {
                at += 1;
                continue;
            };

            let close = closing_bracket(&tokens, open).min(tokens.len());
            let mut conditions = Vec::new();
            at = open + 1;
            while at + 1 < close {
                if tokens[at].is("WHEN") {
                    let own = decisions.iter().find(|decision| decision.span.start == tokens[at + 1].offset);
                    conditions.extend(own.map(|decision| (decision, self.tokens_of(decision))));
                }
                at = if tokens[at].is("(") { closing_bracket(&tokens, at) + 1 } else { at + 1 };
            }
            conds.push(conditions);
        }
        conds
    }

    /// Each comparison by size in its conditions, as the test whether the two sides are equal.
    pub fn borderline_tests(self) -> Vec<String> {
        let conditions = self.flow().decisions.iter().filter(|decision| decision.kind == DecisionKind::Condition);
        let mut parts: Vec<Vec<Token>> = conditions.map(|decision| self.tokens_of(decision)).collect();

        let mut tests = Vec::new();
        while let Some(part) = parts.pop() {
            match Joined::of(&part) {
                Joined::Or(inner) | Joined::And(inner) => parts.extend(inner),
                Joined::Single => {
                    let part = without_brackets(&part);
                    if let Some(sign) = part.iter().position(|token| token.is_any(&ORDER_SIGNS)) {
                        tests.push(format!("{} = {}", spelled(&part[..sign]), spelled(&part[sign + 1..])));
                    }
                }
            }
        }
        tests
    }

    /// For the head of a block: the first statement inside at which a run can stop.
    pub fn first_inside(self) -> Option<Self> {
        self.model.statements_from(self.index + 1).find(|inside| inside.is_executable())
    }
}

fn without_brackets<'t, 'a>(mut condition: &'t [Token<'a>]) -> &'t [Token<'a>] {
    while condition.len() > 2 && condition[0].is("(") && closing_bracket(condition, 0) + 1 == condition.len() {
        condition = &condition[1..condition.len() - 1];
    }
    condition
}

impl<'a> Joined<'a> {
    pub fn of(condition: &[Token<'a>]) -> Self {
        let condition = without_brackets(condition);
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
