//! What the clauses of a statement read, and which of them decide something.

use super::operands::{entries, is_lone_keyword, is_operator_word};
use super::{Decision, DecisionKind, Operand, Reader};
use crate::abap::grammar::{Clause, Role};
use crate::abap::token::{Kind, Token, end_of_run, is_at, is_attached, span_of};

impl Reader {
    /// What a clause reads. One that names targets, a table or arguments gives nothing: its statement reads those.
    pub(super) fn input_of(&mut self, clause: &Clause) -> Operand {
        let tokens = clause.operands;
        let (kind, input) = match clause.role {
            Role::Condition => (DecisionKind::Condition, self.operand(tokens)),
            Role::Choice => (DecisionKind::Choice, self.operand(tokens)),
            Role::Count => (DecisionKind::Count, self.operand(tokens)),
            Role::Filter => (DecisionKind::Filter, self.filter(tokens)),
            Role::Sql => (DecisionKind::Filter, self.sql(tokens)),
            Role::Key => (DecisionKind::Key, self.key(tokens)),
            Role::Read if is_at(tokens, 0, "(") && is_at(tokens, 1, "SELECT") => {
                return self.variables_among_names(tokens);
            }
            Role::Read => return self.content(tokens),
            Role::Message => return self.message(tokens),
            Role::Name | Role::Cluster | Role::Called => return self.variables_among_names(tokens),
            Role::Flag => return self.mentions(tokens),
            _ => return Operand::default(),
        };

        // The `SET` of an `UPDATE` is written like a condition, and decides nothing.
        if !tokens.is_empty() && clause.words != "SET" {
            self.decide(kind, tokens, &input);
        }
        input.computed()
    }

    pub(super) fn decide(&mut self, kind: DecisionKind, tokens: &[Token], input: &Operand) {
        self.flow.decisions.push(Decision { kind, span: span_of(tokens), input: input.clone() });
    }

    /// `column = value …`, or in old code one value for the whole key.
    pub(super) fn key(&mut self, tokens: &[Token]) -> Operand {
        let mut whole = Operand::default();
        for entry in entries(tokens) {
            whole.absorb(&self.variables_among_names(entry.label));
            whole.absorb(&self.operand(entry.value));
        }
        whole
    }

    fn filter(&mut self, tokens: &[Token]) -> Operand {
        let is_column = columns_of(tokens);
        self.expression(tokens, |at| is_column[at])
    }

    fn sql(&mut self, tokens: &[Token]) -> Operand {
        if self.marks_host_variables {
            return self.variables_among_names(tokens);
        }

        // Without `@`, whatever is compared with a column may be a variable, unless it is plainly a column too.
        let is_column = columns_of(tokens);
        self.expression(tokens, |at| is_column[at] || tokens[at].text.contains('~') || is_lone_keyword(tokens, at))
    }

    /// Among names that are no variables, reads `@variable` and `(variable)`.
    pub(super) fn variables_among_names(&mut self, tokens: &[Token]) -> Operand {
        let mut whole = Operand::default();
        let mut at = 0;
        while at < tokens.len() {
            let is_after_name = is_attached(tokens, at) && tokens[at - 1].kind == Kind::Word;
            let is_dynamic = is_at(tokens, at, "(") && !is_after_name && is_at(tokens, at + 2, ")");
            if !((is_dynamic || is_at(tokens, at, "@")) && is_attached(tokens, at + 1)) {
                at += 1;
                continue;
            }

            let term = self.term(&tokens[at..]);
            at += term.length;
            whole.absorb(&self.value_of(term));
        }
        whole
    }

    fn message(&mut self, tokens: &[Token]) -> Operand {
        let is_number = match tokens.first().map(|first| first.text.as_bytes()) {
            Some([kind, digits @ ..]) => {
                b"AEISWX".contains(&kind.to_ascii_uppercase())
                    && digits.len() == 3
                    && digits.iter().all(u8::is_ascii_digit)
            }
            _ => false,
        };
        self.operand(if is_number { &tokens[end_of_run(tokens, 0)..] } else { tokens })
    }
}

/// For each token of a `WHERE`, whether it starts the left side of a comparison, which is a column.
fn columns_of(tokens: &[Token]) -> Vec<bool> {
    let mut is_column = vec![false; tokens.len()];
    let mut starts_comparison = true;
    let mut is_in_between = false;
    let mut at = 0;

    while let Some(token) = tokens.get(at) {
        // A parenthesis with no blank inside holds a variable with the condition's text.
        let is_grouping = token.text == "(" && !is_attached(tokens, at + 1);
        if starts_comparison && (is_grouping || token.is("NOT")) {
            at += 1;
            continue;
        }

        let end = if is_grouping { at + 1 } else { end_of_run(tokens, at) };
        let is_compared =
            tokens.get(end).is_some_and(|next| next.kind == Kind::Symbol || next.is("IS") || is_operator_word(next));
        is_column[at] = starts_comparison && token.kind == Kind::Word && is_compared;

        let is_joint = token.is_any(&["OR", "WHERE", ","]) || (token.is("AND") && !std::mem::take(&mut is_in_between));
        starts_comparison = is_joint;
        is_in_between |= token.is("BETWEEN");
        at = end;
    }
    is_column
}
