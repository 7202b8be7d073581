//! What an operand reads and calls.

use super::{Callee, DecisionKind, Form, Operand, Reader, Target};
use crate::abap::keywords::{ASSIGNMENT_SIGNS, is_keyword};
use crate::abap::path::{Path, RESULT, Row, Step};
use crate::abap::token::{Kind, Token, closing_bracket, end_of_run, is_at, is_attached, opens_call, span_of};

const CONSTRUCTORS: [&str; 11] =
    ["VALUE", "NEW", "CONV", "EXACT", "CAST", "REF", "CORRESPONDING", "COND", "SWITCH", "REDUCE", "FILTER"];
/// The words that stand between two operands.
const OPERATOR_WORDS: &str = "AND OR EQUIV NOT BETWEEN IN LIKE ESCAPE EQ NE LT GT LE GE CO CN CA NA CS NS CP NP O Z M \
    BYTE-CO BYTE-CN BYTE-CA BYTE-NA BYTE-CS BYTE-NS DIV MOD BIT-AND BIT-OR BIT-XOR";
/// The options of a template's expression that take a value. The others take a keyword, as in `ALPHA = OUT`.
const OPTIONS_WITH_VALUES: [&str; 7] = ["WIDTH", "PAD", "DECIMALS", "EXPONENT", "CURRENCY", "TIMEZONE", "COUNTRY"];

/// One operand with all its selectors, such as `lt[ i ]-text+2(3)` or `a->b( c )->d`.
#[derive(Default)]
pub(super) struct Term {
    /// The variable that it names. After a call, the root is `#`.
    pub path: Option<Path>,
    /// Whether it means only some of that: a substring, or a component that is named at run time.
    pub is_partial: bool,
    /// Its value if it is no variable. Otherwise what finding the variable takes, such as an index.
    pub others: Operand,
    /// How many tokens it takes. It is at least 1.
    pub length: usize,
}

/// A part of a list such as `a = 1 b = 2`.
pub(super) struct Entry<'t, 'a> {
    /// Empty for what stands before the first label.
    pub label: &'t [Token<'a>],
    pub value: &'t [Token<'a>],
}

impl Term {
    fn of_value(value: Operand, length: usize) -> Self {
        Self { others: value, length, ..Self::default() }
    }

    fn of_variable(name: &Token, length: usize) -> Self {
        Self { path: Some(Path::new(name.text.to_uppercase())), length, ..Self::default() }
    }

    fn select(&mut self, step: &Step) {
        let path = self.path.take().unwrap_or_else(|| Path::new(RESULT));
        self.path = Some(path.then(step));
    }
}

impl Reader {
    /// Reads a calculation, or one operand.
    pub(super) fn operand(&mut self, tokens: &[Token]) -> Operand {
        self.expression(tokens, |_| false)
    }

    /// Reads operands and the operators between them. `is_skipped` says which operands are no variables, by the index
    /// of their first token.
    pub(super) fn expression(&mut self, tokens: &[Token], is_skipped: impl Fn(usize) -> bool) -> Operand {
        if let [sign, number] = tokens
            && sign.text == "-"
            && number.kind == Kind::Number
        {
            return literal(&format!("-{}", number.text));
        }

        let mut whole = Operand::default();
        let mut is_operand_due = true;
        let mut at = 0;

        while at < tokens.len() {
            if let Some(length) = operator_length(&tokens[at..], is_operand_due) {
                is_operand_due = !matches!(tokens[at].text, ")" | "]") && !tokens[at].is("IS");
                at += length;
                continue;
            }
            is_operand_due = false;
            if is_skipped(at) {
                at = end_of_run(tokens, at);
                continue;
            }

            let term = self.term(&tokens[at..]);
            let length = term.length;
            let value = self.value_of(term);
            if length == tokens.len() {
                return value;
            }
            whole.absorb(&value);
            at += length;
        }
        whole
    }

    /// Reads the words of a statement whose grammar is not known.
    pub(super) fn mentions(&mut self, tokens: &[Token]) -> Operand {
        self.expression(tokens, |at| is_lone_keyword(tokens, at)).computed()
    }

    pub(super) fn value_of(&self, term: Term) -> Operand {
        let Some(path) = term.path else { return term.others };
        if path.root() == RESULT || self.helpers.contains(path.root()) {
            return term.others.computed();
        }

        let mut value = Operand::copy_of(path);
        value.absorb(&term.others);
        if term.is_partial { value.computed() } else { value }
    }

    /// Reads the variable that the tokens start with as one that is written. Also gives how many tokens it takes.
    pub(super) fn target(&mut self, tokens: &[Token]) -> (Option<Target>, usize) {
        if tokens.is_empty() {
            return (None, 0);
        }
        let Term { path, is_partial, others, length } = self.term(tokens);
        self.flow.input.absorb(&others);
        (path.map(|path| Target { path, span: span_of(&tokens[..length]), part: is_partial.then_some(others) }), length)
    }

    /// Reads the term that the tokens start with. They are not empty.
    pub(super) fn term(&mut self, tokens: &[Token]) -> Term {
        // `!` marks a name that looks like a keyword, and `@` a variable in SQL.
        let marks = usize::from(matches!(tokens[0].text, "!" | "@") && is_attached(tokens, 1));
        let tokens = &tokens[marks..];

        let mut term = self.start_of_term(tokens);
        while is_attached(tokens, term.length) && self.read_selector(&mut term, tokens) {}
        term.length = marks + term.length.min(tokens.len());
        term
    }

    fn start_of_term(&mut self, tokens: &[Token]) -> Term {
        let first = &tokens[0];
        match first.kind {
            Kind::Number => Term::of_value(literal(first.text), 1),
            // A text may be followed by the number of its text symbol.
            Kind::Text | Kind::String => {
                let length = if is_at(tokens, 1, "(") { end_of_run(tokens, 0) } else { 1 };
                Term::of_value(literal(&first.text[1..first.text.len() - 1]), length)
            }
            Kind::Template => Term::of_value(self.nested(|reader| reader.template(first)), 1),
            Kind::Word => self.start_with_word(tokens),
            // `(class)=>attribute` and `@( expression )`.
            Kind::Symbol if first.text == "(" => {
                let close = closing_bracket(tokens, 0);
                Term::of_value(self.nested(|reader| reader.operand(&tokens[1..close])).computed(), close + 1)
            }
            Kind::Symbol | Kind::Comment => Term::of_value(Operand::default(), 1),
        }
    }

    fn start_with_word(&mut self, tokens: &[Token]) -> Term {
        if let Some(name) = inline_declaration(tokens) {
            return Term::of_variable(name, 4);
        }
        if let Some(open) = constructor_bracket(tokens) {
            let close = closing_bracket(tokens, open);
            let mut made = self.nested(|reader| reader.constructor(&tokens[0], &tokens[open + 1..close]));
            // A cast's result is the reference itself, so `CAST a( b )->c` is `b->c`.
            let path = made.path().filter(|_| tokens[0].is("CAST")).cloned();
            if let Some(path) = &path {
                made.reads.shift_remove(path);
            }
            return Term { path, ..Term::of_value(made, close + 1) };
        }
        if opens_call(tokens, 1) {
            return self.call_in_term(Callee::Unqualified, Operand::default(), tokens, 0);
        }
        Term::of_variable(&tokens[0], 1)
    }

    /// Reads the call whose name is at `at`.
    fn call_in_term(&mut self, callee: Callee, receiver: Operand, tokens: &[Token], at: usize) -> Term {
        let close = closing_bracket(tokens, at + 1);
        let arguments = self.nested(|reader| reader.arguments_in_brackets(&tokens[at], &tokens[at + 2..close]));
        Term::of_value(self.add_call(callee, tokens[at].text, receiver, arguments), close + 1)
    }

    /// Reads the selector that is attached to the term, and tells whether there was one.
    fn read_selector(&mut self, term: &mut Term, tokens: &[Token]) -> bool {
        let at = term.length;
        let next = tokens.get(at + 1).filter(|_| is_attached(tokens, at + 1));
        let name = next.filter(|next| next.kind == Kind::Word);

        match (tokens[at].text, name) {
            ("->", Some(_)) if opens_call(tokens, at + 2) => {
                let receiver = self.value_of(std::mem::take(term));
                *term = self.call_in_term(Callee::Method, receiver, tokens, at + 1);
            }
            ("=>", Some(_)) if opens_call(tokens, at + 2) => {
                *term = self.call_in_term(Callee::Method, Operand::default(), tokens, at + 1);
            }
            (sign @ ("->" | "=>" | "-"), Some(name)) => {
                for step in Path::new(format!("{sign}{}", name.text.to_uppercase())).steps() {
                    term.select(&step);
                }
                term.length += 2;
            }
            ("->*", _) => {
                term.select(&Step::Target);
                term.length += 1;
            }
            ("[", _) => {
                let close = closing_bracket(tokens, at);
                self.read_row_selector(term, &tokens[at + 1..close]);
                term.length = close + 1;
            }
            ("->" | "=>" | "-" | "+" | "(", _) if next.is_some() => self.read_partial_access(term, tokens),
            _ => return false,
        }
        true
    }

    /// An offset, a length, or a component that is named at run time.
    fn read_partial_access(&mut self, term: &mut Term, tokens: &[Token]) {
        let at = term.length;
        match tokens[at].text {
            "->" => term.select(&Step::Target),
            // What stands before it is a class, and no variable.
            "=>" => term.path = None,
            _ => {}
        }

        let start = if tokens[at].text == "(" { at } else { at + 1 };
        let end = if tokens[start].text == "(" { closing_bracket(tokens, start) + 1 } else { start + 1 };
        let inner = self.nested(|reader| reader.operand(&tokens[start..end.min(tokens.len())]));
        term.others.absorb(&inner);
        term.others.form = Form::Computed;
        term.is_partial = true;
        term.length = end;
    }

    /// `inside` stands between the square brackets.
    fn read_row_selector(&mut self, term: &mut Term, inside: &[Token]) {
        if inside.is_empty() {
            return term.select(&Step::Body);
        }

        let inside = if is_at(inside, 0, "TABLE") && is_at(inside, 1, "KEY") { &inside[1..] } else { inside };
        // In `KEY name INDEX 1`, the number is not that of the table's own order.
        let names_key = is_at(inside, 0, "KEY") && inside.len() > 3 && !is_at(inside, 1, "=");
        let mut rest = if names_key { &inside[end_of_run(inside, 1)..] } else { inside };
        if names_key && rest.first().is_some_and(|word| word.is_any(&["COMPONENTS", "INDEX"])) {
            rest = &rest[1..];
        }

        let is_by_key = is_label(rest, 0);
        let selector = self.nested(|reader| if is_by_key { reader.key(rest) } else { reader.operand(rest) });
        if is_by_key {
            self.decide(DecisionKind::Key, rest, &selector);
        }
        term.select(&Step::Row(if names_key { Row::Unknown } else { row_by_index(&selector) }));
        term.others.absorb(&selector);
    }

    fn template(&mut self, template: &Token) -> Operand {
        let mut whole = Operand::default();
        for code in template.embedded_code() {
            for Entry { label, value } in entries(&code) {
                let takes_keyword = label.first().is_some_and(|option| !option.is_any(&OPTIONS_WITH_VALUES));
                if !takes_keyword || is_at(value, 0, "(") {
                    whole.absorb(&self.operand(value));
                }
            }
        }
        whole
    }
}

fn literal(text: &str) -> Operand {
    Operand { form: Form::Literal(text.into()), ..Operand::default() }
}

pub(super) fn row_by_index(index: &Operand) -> Row {
    match &index.form {
        Form::Literal(number) => number.parse().map_or(Row::Unknown, Row::Number),
        Form::Copy(path) => Row::Variable(path.clone()),
        _ => Row::Unknown,
    }
}

pub(super) fn is_operator_word(token: &Token) -> bool {
    token.kind == Kind::Word && OPERATOR_WORDS.split(' ').any(|word| token.is(word))
}

/// How many tokens make the operator, the bracket or the predicate that they start with. `None` for an operand.
fn operator_length(tokens: &[Token], is_operand_due: bool) -> Option<usize> {
    let first = &tokens[0];
    if first.kind == Kind::Symbol {
        let starts_term = matches!(first.text, "!" | "@" | "(") && is_attached(tokens, 1);
        return (!starts_term).then_some(1);
    }
    // `GROUP SIZE` and `GROUP INDEX` are values that no variable holds.
    if first.is("GROUP") && tokens.get(1).is_some_and(|next| next.is_any(&["SIZE", "INDEX"])) {
        return Some(2);
    }
    if is_operand_due {
        return (first.is_any(&["NOT", "BIT-NOT"]) && tokens.len() > 1).then_some(1);
    }

    if first.is("IS") {
        let predicate = 1 + usize::from(is_at(tokens, 1, "NOT"));
        return Some(if is_at(tokens, predicate, "INSTANCE") {
            end_of_run(tokens, predicate + 2)
        } else {
            predicate + 1
        });
    }
    // As in `a NOT BETWEEN b AND c`.
    if first.is("NOT") && tokens.get(1).is_some_and(is_operator_word) {
        return Some(2);
    }
    // The last word of a list is an operand, also if it is called `gt`.
    (tokens.len() > 1 && is_operator_word(first) && !is_attached(tokens, 1)).then_some(1)
}

/// Whether the token is a word of the language that has no selector or call attached.
pub(super) fn is_lone_keyword(tokens: &[Token], at: usize) -> bool {
    let has_selector = is_attached(tokens, at + 1) && tokens[at + 1].text != ",";
    !has_selector && is_keyword(&tokens[at].text.to_ascii_uppercase()) && constructor_bracket(&tokens[at..]).is_none()
}

/// The name in `DATA(name)`, `FINAL(name)` or `FIELD-SYMBOL(<name>)`.
fn inline_declaration<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t Token<'a>> {
    let [keyword, open, name, close, ..] = tokens else { return None };
    let has_form = open.text == "(" && close.text == ")" && name.kind == Kind::Word && is_attached(tokens, 2);
    (has_form && keyword.is_any(&["DATA", "FINAL", "FIELD-SYMBOL"])).then_some(name)
}

/// The index of the parenthesis, if the tokens start like `VALUE #(` or `NEW zcl_a=>ty_b(`.
fn constructor_bracket(tokens: &[Token]) -> Option<usize> {
    let [keyword, type_name, next, ..] = tokens else { return None };
    let open = if next.text == "=>" { 4 } else { 2 };
    let is_type = type_name.kind == Kind::Word || type_name.text == "#";
    (is_type && opens_call(tokens, open) && keyword.is_any(&CONSTRUCTORS)).then_some(open)
}

/// Whether an assignment's sign follows the run of tokens at `at`.
pub(super) fn is_label(tokens: &[Token], at: usize) -> bool {
    let may_name = tokens.get(at).is_some_and(|first| first.kind == Kind::Word || is_attached(tokens, at + 1));
    may_name && tokens.get(end_of_run(tokens, at)).is_some_and(|sign| ASSIGNMENT_SIGNS.contains(&sign.text))
}

/// Cuts `a = 1 b = 2` at its labels.
pub(super) fn entries<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Entry<'t, 'a>> {
    let mut found = Vec::new();
    let mut label = &tokens[..0];
    let mut start = 0;
    let mut at = 0;

    while at < tokens.len() {
        let end = end_of_run(tokens, at);
        if !is_label(tokens, at) {
            at = end;
            continue;
        }
        if at > 0 {
            found.push(Entry { label, value: &tokens[start..at] });
        }
        label = &tokens[at..end];
        start = end + 1;
        at = start;
    }

    if !tokens.is_empty() {
        found.push(Entry { label, value: &tokens[start..] });
    }
    found
}
