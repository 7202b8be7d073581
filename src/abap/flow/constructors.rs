//! The inside of `VALUE`, `COND`, `REDUCE` and the other constructor expressions.

use super::operands::{Entry, entries, is_label, is_operator_word};
use super::{Action, Argument, Callee, Form, Operand, Passing, Reader, Target};
use crate::abap::grammar::{Clause, Role, Rule};
use crate::abap::path::Path;
use crate::abap::token::{Kind, Token, closing_bracket, end_of_run, is_at, is_attached, span_of, spelled};

impl Reader {
    /// `inside` stands between the parentheses.
    pub(super) fn constructor(&mut self, keyword: &Token, inside: &[Token]) -> Operand {
        let keyword = keyword.text.to_ascii_uppercase();
        let grammar = match keyword.as_str() {
            "NEW" => return self.new_object(inside),
            "COND" => "#COND",
            "SWITCH" => "#SWITCH",
            "CORRESPONDING" => "#CORRESPONDING",
            "FILTER" => "#FILTER",
            _ => "#VALUE",
        };

        let mut made = self.by_grammar(grammar, inside);
        made.form = match (keyword.as_str(), made.form) {
            ("REF", Form::Copy(path)) => Form::ReferenceTo(path),
            ("VALUE" | "CONV" | "EXACT" | "CAST" | "CORRESPONDING", form) => form,
            _ => Form::Computed,
        };
        made
    }

    /// `NEW` makes an object from arguments, or a data object from what `VALUE` takes.
    fn new_object(&mut self, inside: &[Token]) -> Operand {
        let mut arguments = Vec::new();
        if is_label(inside, 0) {
            self.add_named_arguments(Passing::In, inside, &mut arguments);
        } else if !inside.is_empty() {
            let value = self.by_grammar("#VALUE", inside);
            arguments.push(Argument { formal: None, passing: Passing::In, value, text: spelled(inside) });
        }
        self.add_call(Callee::Constructor, "CONSTRUCTOR", Operand::default(), arguments)
    }

    fn by_grammar(&mut self, name: &str, inside: &[Token]) -> Operand {
        let clauses = Rule::named(name).map(|rule| rule.clauses_after_head(inside)).unwrap_or_default();
        // `OPTIONAL` only says what happens if a row is missing, so the value keeps its form.
        if let [only] | [only, Clause { words: "OPTIONAL", .. }] = &clauses[..] {
            return self.input_of(only);
        }

        let outer_helpers = self.helpers.len();
        let mut whole = Operand::default();
        for clause in &clauses {
            // The rows of a table follow the last addition, with no word before them.
            let has_rows = name == "#VALUE" && matches!(clause.role, Role::Condition | Role::Filter | Role::Name);
            let (own, rows) =
                clause.operands.split_at(if has_rows { first_row(clause.operands, 1) } else { clause.operands.len() });

            if clause.role == Role::Bind {
                whole.absorb(&self.bind(own));
            } else {
                whole.absorb(&self.input_of(&Clause { operands: own, ..*clause }));
            }
            whole.absorb(&self.content(rows));
        }
        self.helpers.truncate(outer_helpers);
        whole
    }

    /// Reads `a = 1 b = 2`, `a TYPE t` or a lone name, and notes the helper variables. Gives what they are made from.
    fn bind(&mut self, tokens: &[Token]) -> Operand {
        let mut whole = Operand::default();
        for Entry { label, value } in entries(tokens) {
            // Each `name TYPE type` in the value ends it, and starts a helper that has no value.
            let mut typed = Vec::new();
            let mut at = 0;
            while at < value.len() {
                if is_at(value, at + 1, "TYPE") {
                    typed.push(at);
                }
                at = end_of_run(value, at);
            }
            let untyped = &value[..typed.first().copied().unwrap_or(value.len())];

            let (name, given) =
                if label.is_empty() { untyped.split_at(untyped.len().min(1)) } else { (label, untyped) };
            let given = self.content(given);
            whole.absorb(&given);
            self.add_helper(name, given);
            for at in typed {
                self.add_helper(&value[at..=at], Operand::default());
            }
        }
        whole
    }

    fn add_helper(&mut self, name: &[Token], value: Operand) {
        let Some(first) = name.first().filter(|first| first.kind == Kind::Word) else { return };
        let path = Path::new(first.text.to_uppercase());
        self.helpers.insert(path.root().into());
        self.write(Target { path, span: span_of(name), is_partial: false }, Action::Bind, value);
    }

    /// Reads operands, components (`a = 1`) and rows in parentheses, in any mixture.
    pub(super) fn content(&mut self, tokens: &[Token]) -> Operand {
        let mut whole = Operand::default();
        let mut unnamed = Vec::new();
        let mut components = Vec::new();
        let mut rows = Vec::new();

        for Entry { label, value } in entries(tokens) {
            let (own, after) = value.split_at(first_row(value, usize::from(!label.is_empty())));
            if !own.is_empty() {
                let operand = self.operand(own);
                whole.absorb(&operand);
                match label.first() {
                    Some(_) => components.push((Path::new(spelled(label).to_uppercase()), operand)),
                    None => unnamed.push(operand),
                }
            }

            let mut at = 0;
            while is_at(after, at, "(") {
                let close = closing_bracket(after, at);
                let row = self.nested(|reader| reader.by_grammar("#VALUE", &after[at + 1..close]));
                whole.absorb(&row);
                // `LINES OF` adds any number of rows.
                if is_at(after, at + 1, "LINES") && is_at(after, at + 2, "OF") { &mut unnamed } else { &mut rows }
                    .push(row);
                at = close + 1;
            }
            // What looked like a row was the start of a calculation, as in `( a + b ) * 2`.
            if at < after.len() {
                let rest = self.operand(&after[at..]).computed();
                whole.absorb(&rest);
                unnamed.push(rest);
            }
        }

        whole.form = match (unnamed.len(), components.len(), rows.len()) {
            (1, 0, 0) => unnamed.remove(0).form,
            (0, 1.., 0) => Form::Components(components),
            (0, 0, 1..) => Form::Rows(rows),
            _ => Form::Computed,
        };
        whole
    }
}

/// The index of the first parenthesis from `from` on that opens a row of a table, or else the number of tokens.
fn first_row(tokens: &[Token], from: usize) -> usize {
    let mut at = 0;
    while at < tokens.len() {
        let is_after_operator = at > 0 && {
            let before = &tokens[at - 1];
            (before.kind == Kind::Symbol && !matches!(before.text, ")" | "]" | "->*"))
                || (at > 1 && is_operator_word(before))
        };
        let is_negated = at == 1 && tokens[0].is("NOT");
        // With no blank inside, parentheses hold a name that is known only at run time.
        if at >= from && tokens[at].text == "(" && !is_attached(tokens, at + 1) && !is_after_operator && !is_negated {
            return at;
        }
        at = end_of_run(tokens, at);
    }
    tokens.len()
}
