//! Calls, and their arguments.

use super::operands::{entries, is_label};
use super::{Action, Argument, Call, Callee, Operand, Passing, Reader, Target};
use crate::abap::grammar::{Clause, Role, Rule};
use crate::abap::names::without_interface;
use crate::abap::token::{Kind, Token, end_of_run, opens_call, spelled};

/// These take a condition, in which `a = b` compares and names no parameter.
const LOGICAL_FUNCTIONS: [&str; 2] = ["XSDBOOL", "BOOLC"];

impl Reader {
    /// Gives the call's result.
    pub(super) fn add_call(
        &mut self,
        callee: Callee,
        name: &str,
        receiver: Operand,
        arguments: Vec<Argument>,
    ) -> Operand {
        let name = without_interface(name).to_uppercase();
        self.flow.calls.push(Call { callee, name, receiver, arguments });
        Operand::result_of(self.flow.calls.len() - 1)
    }

    /// Reads `a = 1 CHANGING b = c`, or one operand with no name.
    pub(super) fn arguments_in_brackets(&mut self, name: &Token, inside: &[Token]) -> Vec<Argument> {
        if inside.is_empty() {
            return Vec::new();
        }
        let is_named = (is_label(inside, 0) || is_label(inside, 1)) && !name.is_any(&LOGICAL_FUNCTIONS);
        if !is_named {
            return vec![self.argument(None, Passing::In, inside)];
        }

        let mut arguments = Vec::new();
        let clauses = Rule::named("#CALL").map(|rule| rule.clauses_after_head(inside)).unwrap_or_default();
        for clause in &clauses {
            if let Role::Arguments(passing) = clause.role {
                self.add_named_arguments(passing, clause.operands, &mut arguments);
            }
        }
        arguments
    }

    pub(super) fn add_named_arguments(&mut self, passing: Passing, tokens: &[Token], arguments: &mut Vec<Argument>) {
        for entry in entries(tokens) {
            let formal = entry.label.last().map(|name| name.text.to_uppercase());
            arguments.push(self.argument(formal, passing, entry.value));
        }
    }

    fn argument(&mut self, formal: Option<String>, passing: Passing, tokens: &[Token]) -> Argument {
        let value = if passing == Passing::Nothing {
            self.exception_message(tokens);
            Operand::default()
        } else if passing.takes_value() {
            self.receiving(tokens)
        } else {
            self.operand(tokens)
        };
        Argument { formal, passing, value, text: spelled(tokens) }
    }

    /// Notes that a call may write the variable that the tokens name, and gives that variable.
    fn receiving(&mut self, tokens: &[Token]) -> Operand {
        let (Some(target), _) = self.target(tokens) else { return Operand::default() };
        let Target { path, part, .. } = target.clone();
        self.write(target, Action::Receive, Operand::default());

        let variable = Operand::copy_of(path);
        if part.is_some() { variable.computed() } else { variable }
    }

    /// A remote call has `system_failure = 1 MESSAGE text`.
    fn exception_message(&mut self, tokens: &[Token]) {
        if let [_, keyword, text @ ..] = tokens
            && keyword.is("MESSAGE")
        {
            self.receiving(text);
        }
    }

    /// A statement that calls something by keywords, such as `CALL FUNCTION`, `PERFORM` or `CREATE OBJECT`.
    pub(super) fn call_statement(&mut self, callee: Callee, clauses: &[Clause]) {
        let called = clauses.iter().find(|clause| clause.role == Role::Called).map(|clause| clause.operands);
        // `CALL METHOD a->b( … )` is an ordinary call.
        if let Some(tokens) = called.filter(|tokens| (1..tokens.len()).any(|at| opens_call(tokens, at))) {
            let result = self.operand(tokens);
            return self.flow.input.absorb(&result);
        }

        let mut arguments = Vec::new();
        for clause in clauses {
            match clause.role {
                Role::Arguments(passing) if callee == Callee::Form => {
                    self.add_positional_arguments(passing, clause.operands, &mut arguments);
                }
                Role::Arguments(passing) => self.add_named_arguments(passing, clause.operands, &mut arguments),
                Role::Called if callee == Callee::Function => {
                    let name = self.operand(clause.operands);
                    self.flow.input.absorb(&name);
                }
                _ => {
                    let input = self.input_of(clause);
                    self.flow.input.absorb(&input);
                }
            }
        }
        // `RAISE EXCEPTION lx_error` makes no new object.
        let created = clauses.iter().find(|clause| clause.role == Role::Set);
        if called.is_none() && created.is_none() {
            return;
        }

        let called = called.unwrap_or_default();
        let name = if callee == Callee::Constructor { "CONSTRUCTOR" } else { name_of(callee, called) };
        let receiver = match called.iter().rposition(|token| token.text == "->") {
            Some(arrow) => self.operand(&called[..arrow]),
            None => Operand::default(),
        };
        let result = self.add_call(callee, name, receiver, arguments);
        self.flow.input.absorb(&result);

        if let Some(created) = created
            && let (Some(target), _) = self.target(created.operands)
        {
            self.write(target, Action::Set, result);
        }
    }

    fn add_positional_arguments(&mut self, passing: Passing, tokens: &[Token], arguments: &mut Vec<Argument>) {
        let mut at = 0;
        while at < tokens.len() {
            let end = end_of_run(tokens, at);
            arguments.push(self.argument(None, passing, &tokens[at..end]));
            at = end;
        }
    }
}

/// Empty where a variable holds the name.
fn name_of<'a>(callee: Callee, called: &[Token<'a>]) -> &'a str {
    // A form may be followed by its program, as in `PERFORM run(zreport)`.
    let name = if callee == Callee::Form { called.first() } else { called.last() };
    match name {
        Some(name) if matches!(name.kind, Kind::Text | Kind::String) => &name.text[1..name.text.len() - 1],
        Some(name) if name.kind == Kind::Word && callee != Callee::Function => name.text,
        _ => "",
    }
}
