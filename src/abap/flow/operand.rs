//! What an operand reads and calls. Unlike the expression parser, this takes any tokens, since real code has more forms
//! than any parser here knows.

use super::path::{Path, Row, Step};
use super::{Argument, Call, Passing, is_among};
use crate::abap::names::embedded;
use crate::abap::token::{Kind, Token, tokenize};

const CONSTRUCTORS: [&str; 11] =
    ["VALUE", "NEW", "CONV", "EXACT", "CAST", "REF", "CORRESPONDING", "COND", "SWITCH", "REDUCE", "FILTER"];
/// In the brackets of a constructor, these bind a name of their own.
const BINDING: [&str; 5] = ["FOR", "LET", "INIT", "NEXT", "INTO"];
/// Deeper brackets are skipped, so that no source can overflow the stack.
const MAX_DEPTH: usize = 24;

#[derive(Debug, Clone, Default)]
pub struct Operand {
    /// Every word that may be a variable, outside the arguments of calls. Only a scope can tell which are.
    pub reads: Vec<Path>,
    /// The indexes of the calls whose results it uses.
    pub calls: Vec<usize>,
    pub form: Form,
}

#[derive(Debug, Clone, Default)]
pub enum Form {
    #[default]
    Computed,
    /// The value of one variable, whose parts keep their names.
    Copy(Path),
    /// The result of its only call.
    Result,
    /// Without quotes.
    Literal(String),
    /// `VALUE #( a = … b = … )`, with nothing else in it.
    Components(Vec<(String, Operand)>),
    ReferenceTo(Path),
}

impl Operand {
    pub fn copy_of(path: Path) -> Self {
        Self { reads: vec![path.clone()], calls: Vec::new(), form: Form::Copy(path) }
    }

    pub fn result_of(call: usize) -> Self {
        Self { reads: Vec::new(), calls: vec![call], form: Form::Result }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Form::Copy(path) = &self.form { Some(path) } else { None }
    }

    /// Adds what `other` reads and calls, and keeps its own form.
    pub fn absorb(&mut self, other: &Self) {
        for path in &other.reads {
            if !self.reads.contains(path) {
                self.reads.push(path.clone());
            }
        }
        self.calls.extend(&other.calls);
    }
}

/// Reads the operands of one statement, and collects its calls.
#[derive(Default)]
pub(super) struct Reader {
    /// In the order in which they run.
    pub calls: Vec<Call>,
    depth: usize,
}

/// The index of the bracket that closes the one at `open`, or else the length.
pub(super) fn closer(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" if depth <= 1 => return index,
            ")" | "]" => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}

/// The indexes of the tokens that stand in no brackets.
pub(super) fn outermost(tokens: &[Token]) -> Vec<usize> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        found.push(at);
        at = if matches!(token.text, "(" | "[") { closer(tokens, at) + 1 } else { at + 1 };
    }
    found
}

/// The token at `index`, if no blank stands before it.
fn touching<'a>(tokens: &[Token<'a>], index: usize) -> Option<&'a str> {
    tokens.get(index).filter(|token| tokens[index - 1].end() == token.offset).map(|token| token.text)
}

fn squeezed(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        text += if index > 0 && touching(tokens, index).is_none() { " " } else { "" };
        text += token.text;
    }
    text
}

impl Reader {
    pub fn operand(&mut self, tokens: &[Token]) -> Operand {
        let mut whole = Operand::default();
        if self.depth == MAX_DEPTH {
            return whole;
        }
        self.depth += 1;
        let mut at = 0;
        while at < tokens.len() {
            let (term, length) = self.term(&tokens[at..]);
            whole.absorb(&term);
            if length >= tokens.len() {
                whole.form = term.form;
            }
            at += length;
        }
        self.depth -= 1;
        whole
    }

    /// The term that the tokens start with, and how many it takes.
    pub fn term(&mut self, tokens: &[Token]) -> (Operand, usize) {
        let literal = |text: &str| (Operand { form: Form::Literal(text.into()), ..Operand::default() }, 1);
        let first = &tokens[0];
        match (first.kind, tokens) {
            (Kind::Number, _) => literal(first.text),
            (Kind::Text | Kind::String, _) => literal(&first.text[1..first.text.len() - 1]),
            (Kind::Template, _) => {
                let mut template = Operand::default();
                for (_, code) in embedded(first.text) {
                    template.absorb(&self.operand(&tokenize(code)));
                }
                (template, 1)
            }
            (Kind::Word, [_, open, name, close, ..])
                if is_among(first, &["DATA", "FINAL", "FIELD-SYMBOL"]) && open.text == "(" && close.text == ")" =>
            {
                (Operand::copy_of(Path::of(name.text)), 4)
            }
            (Kind::Word, [_, _, ..]) if is_among(first, &CONSTRUCTORS) && type_length(&tokens[1..]).is_some() => {
                let open = 1 + type_length(&tokens[1..]).unwrap_or(0);
                let close = closer(tokens, open);
                let made = self.constructor(first, &tokens[open + 1..close]);
                self.chain(made, tokens, close + 1)
            }
            (Kind::Word, _) if opens_call(tokens, 1) => {
                let (call, end) = self.call(first.text, Operand::default(), tokens, 1);
                self.chain(call, tokens, end)
            }
            (Kind::Word, _) => self.chain(Operand::copy_of(Path::of(first.text)), tokens, 1),
            _ => (Operand::default(), 1),
        }
    }

    /// Follows the selectors that touch what has been read up to `at`.
    fn chain(&mut self, mut head: Operand, tokens: &[Token], mut at: usize) -> (Operand, usize) {
        while let Some(sign) = touching(tokens, at) {
            let name = tokens.get(at + 1).filter(|name| name.kind == Kind::Word);
            match (sign, name) {
                ("->" | "=>", Some(name)) if opens_call(tokens, at + 2) => {
                    let receiver = if sign == "->" { head } else { Operand::default() };
                    (head, at) = self.call(name.text, receiver, tokens, at + 2);
                }
                ("->" | "=>" | "-", Some(name)) => {
                    let Path { root, steps } = Path::of(name.text);
                    let first = match sign {
                        "->" => Step::Member(root),
                        "=>" => Step::Static(root),
                        _ => Step::Component(root),
                    };
                    for step in [first].into_iter().chain(steps) {
                        select(&mut head, step);
                    }
                    at += 2;
                }
                ("->*", _) => {
                    select(&mut head, Step::Target);
                    at += 1;
                }
                ("[", _) => {
                    let close = closer(tokens, at);
                    if close == at + 1 {
                        select(&mut head, Step::Body);
                    } else {
                        let key = self.operand(&tokens[at + 1..close]);
                        select(&mut head, Step::Row(row_of(&key)));
                        head.absorb(&key);
                    }
                    at = close + 1;
                }
                _ => break,
            }
        }
        (head, at.min(tokens.len()))
    }

    /// `open` is the index of the parenthesis. Gives the call's result, and the index after it.
    fn call(&mut self, name: &str, receiver: Operand, tokens: &[Token], open: usize) -> (Operand, usize) {
        let close = closer(tokens, open);
        let arguments = self.arguments(&tokens[open + 1..close]);
        (self.add_call(name, receiver, arguments), close + 1)
    }

    pub fn add_call(&mut self, name: &str, receiver: Operand, arguments: Vec<Argument>) -> Operand {
        let name = name.rsplit('~').next().unwrap_or(name).to_uppercase();
        self.calls.push(Call { name, receiver, arguments });
        Operand::result_of(self.calls.len() - 1)
    }

    /// Reads `a = 1 CHANGING b = c`, or one operand with no name.
    pub fn arguments(&mut self, tokens: &[Token]) -> Vec<Argument> {
        let is_label = |at: usize| tokens[at].kind == Kind::Word && tokens.get(at + 1).is_some_and(|t| t.text == "=");
        let is_section = |at: usize| Passing::after(&tokens[at]).is_some() && at + 1 < tokens.len() && is_label(at + 1);
        let mut starts = outermost(tokens);
        starts.retain(|at| is_label(*at) || is_section(*at));
        if starts.first() != Some(&0) {
            return Vec::from_iter((!tokens.is_empty()).then(|| self.argument(None, Passing::In, tokens)));
        }
        let mut passing = Passing::In;
        let mut arguments = Vec::new();
        for (index, start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).copied().unwrap_or(tokens.len());
            if is_label(*start) {
                let value = tokens.get(start + 2..end).unwrap_or_default();
                arguments.push(self.argument(Some(tokens[*start].text), passing, value));
            } else {
                passing = Passing::after(&tokens[*start]).unwrap_or(passing);
            }
        }
        arguments
    }

    pub fn argument(&mut self, formal: Option<&str>, passing: Passing, tokens: &[Token]) -> Argument {
        Argument { formal: formal.map(str::to_uppercase), passing, value: self.operand(tokens), text: squeezed(tokens) }
    }

    fn constructor(&mut self, keyword: &Token, inside: &[Token]) -> Operand {
        if keyword.is("NEW") {
            let arguments = self.arguments(inside);
            return self.add_call("CONSTRUCTOR", Operand::default(), arguments);
        }
        let top = outermost(inside);
        let has_rows = top.iter().any(|at| *at > 0 && inside[*at].text == "(" && is_row(inside, *at));
        let is_bound = top.iter().any(|at| is_among(&inside[*at], &BINDING) || inside[*at].is("BASE"));
        if keyword.is("VALUE") && inside.get(1).is_some_and(|sign| sign.text == "=") && !has_rows && !is_bound {
            let mut structure = Operand::default();
            let mut components = Vec::new();
            for argument in self.arguments(inside) {
                structure.absorb(&argument.value);
                components.push((argument.formal.unwrap_or_default(), argument.value));
            }
            return Operand { form: Form::Components(components), ..structure };
        }
        let inside = match inside {
            [expression @ .., last] if last.is("OPTIONAL") => expression,
            _ => inside,
        };
        let mut made = self.operand(inside);
        made.reads.retain(|path| !is_own_name(inside, &path.root, keyword.is("VALUE")));
        made.form = match made.form {
            Form::Copy(path) if keyword.is("REF") => Form::ReferenceTo(path),
            form if is_among(keyword, &["VALUE", "CONV", "EXACT", "CAST", "CORRESPONDING"]) => form,
            _ => Form::Computed,
        };
        made
    }
}

/// Whether the parenthesis opens a row of a table, and not a part of a calculation or the arguments of a call.
fn is_row(tokens: &[Token], open: usize) -> bool {
    let before = &tokens[open - 1];
    touching(tokens, open).is_none() && (before.kind != Kind::Symbol || matches!(before.text, ")" | "]"))
}

/// Whether a constructor binds this name itself, or if it has `labels`, only names a component by it.
fn is_own_name(inside: &[Token], name: &str, labels: bool) -> bool {
    let mut places = (0..inside.len())
        .filter(|at| inside[*at].text.split('-').next().is_some_and(|root| root.eq_ignore_ascii_case(name)));
    let is_bound = places.clone().any(|at| at > 0 && is_among(&inside[at - 1], &BINDING));
    let is_label = |at: usize| inside.get(at + 1).is_some_and(|sign| sign.text == "=");
    is_bound || (labels && places.clone().next().is_some() && places.all(is_label))
}

/// How many tokens name a constructor's type, such as `#` or `zcl_a=>ty_b`, if a parenthesis touches them.
fn type_length(tokens: &[Token]) -> Option<usize> {
    let length = if tokens.get(1)?.text == "=>" { 3 } else { 1 };
    let is_type = tokens[0].kind == Kind::Word || tokens[0].text == "#";
    (is_type && length < tokens.len() && touching(tokens, length) == Some("(")).then_some(length)
}

/// A length, as in `text(3)`, has no blank after its parenthesis.
fn opens_call(tokens: &[Token], index: usize) -> bool {
    touching(tokens, index) == Some("(") && touching(tokens, index + 1).is_none()
}

/// Narrows an operand to one of its parts.
fn select(head: &mut Operand, step: Step) {
    let Form::Copy(path) = &mut head.form else {
        head.form = Form::Computed;
        return;
    };
    path.steps.push(step);
    head.reads[0] = path.clone();
}

pub(super) fn row_of(index: &Operand) -> Row {
    match &index.form {
        Form::Literal(number) => number.parse().map_or(Row::Unknown, Row::Number),
        Form::Copy(path) => Row::Variable(path.clone().into()),
        _ => Row::Unknown,
    }
}
