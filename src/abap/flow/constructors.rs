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

            if label.is_empty() {
                // Rows may follow a lone name, and use it.
                let (name, rows) = untyped.split_at(untyped.len().min(1));
                self.add_helper(name, Operand::default());
                whole.absorb(&self.content(rows));
            } else {
                let given = self.content(untyped);
                whole.absorb(&given);
                self.add_helper(label, given);
            }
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
        self.write(Target { path, span: span_of(name), part: None }, Action::Bind, value);
    }

    /// Reads operands, components (`a = 1`) and rows in parentheses, in any mixture.
    pub(super) fn content(&mut self, tokens: &[Token]) -> Operand {
        let mut content = Content::default();
        for Entry { label, value } in entries(tokens) {
            // A parenthesis right after a label starts a calculation.
            let (own, rows) = value.split_at(first_row(value, usize::from(!label.is_empty())));
            if !label.is_empty() {
                content.add_component(Path::new(spelled(label).to_uppercase()), self.operand(own));
            } else if !own.is_empty() {
                content.add_other(self.operand(own));
            }
            self.add_rows_in_parentheses(rows, &mut content);
        }
        content.into_operand()
    }

    fn add_rows_in_parentheses(&mut self, mut tokens: &[Token], content: &mut Content) {
        while is_at(tokens, 0, "(") {
            let close = closing_bracket(tokens, 0);
            let row = self.nested(|reader| reader.by_grammar("#VALUE", &tokens[1..close]));
            // `LINES OF` adds any number of rows.
            if is_at(tokens, 1, "LINES") && is_at(tokens, 2, "OF") {
                content.add_other(row);
            } else {
                content.add_row(row);
            }
            tokens = tokens.get(close + 1..).unwrap_or_default();
        }

        // What looked like a row was the start of a calculation, as in `( a + b ) MOD 2`.
        if let Some(next) = tokens.first() {
            let rest = &tokens[usize::from(is_operator_word(next))..];
            content.add_other(self.operand(rest).computed());
        }
    }
}

/// What stands between the parentheses of a constructor, or after one of its keywords.
#[derive(Default)]
struct Content {
    /// What all parts read and call, in the order of the text.
    whole: Operand,
    components: Vec<(Path, Operand)>,
    rows: Vec<Operand>,
    others: Vec<Operand>,
}

impl Content {
    fn add_component(&mut self, name: Path, value: Operand) {
        self.whole.absorb(&value);
        self.components.push((name, value));
    }

    fn add_row(&mut self, row: Operand) {
        self.whole.absorb(&row);
        self.rows.push(row);
    }

    fn add_other(&mut self, operand: Operand) {
        self.whole.absorb(&operand);
        self.others.push(operand);
    }

    /// The parts are kept only if all are of one sort.
    fn into_operand(mut self) -> Operand {
        let form = match (self.components.len(), self.rows.len(), self.others.len()) {
            (1.., 0, 0) => Form::Components(self.components),
            (0, 1.., 0) => Form::Rows(self.rows),
            (0, 0, 1) => self.others.remove(0).form,
            _ => Form::Computed,
        };
        Operand { form, ..self.whole }
    }
}

/// The index of the first parenthesis from `from` on that opens a row of a table, or else the number of tokens.
fn first_row(tokens: &[Token], from: usize) -> usize {
    let mut at = 0;
    while at < tokens.len() {
        // With no blank inside, parentheses hold a name that is known only at run time.
        let is_bracket = tokens[at].text == "(" && !is_attached(tokens, at + 1);
        if is_bracket && at >= from && !ends_with_operator(&tokens[..at]) {
            return at;
        }
        at = end_of_run(tokens, at);
    }
    tokens.len()
}

fn ends_with_operator(tokens: &[Token]) -> bool {
    match tokens {
        [] => false,
        [.., last] if last.kind == Kind::Symbol => !matches!(last.text, ")" | "]" | "->*"),
        // A first word is an operand, also if it is called `lt`.
        [only] => only.is("NOT"),
        [.., last] => is_operator_word(last),
    }
}
