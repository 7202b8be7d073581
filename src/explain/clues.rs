//! What one run shows of a statement by itself, with no other run to compare it with.

use super::rows::is_same_value;
use super::suspects::Nodes;
use super::timeline::{Execution, Timeline};
use super::{Origin, Storage};
use crate::abap::flow::Action;
use crate::abap::source::Statement;
use crate::abap::token::{Kind, Token, is_attached};
use crate::abap::value::{constant, unquoted};

const OPERATORS: &str = "+ - * / ** && < <= > >= <> += -= *= /= &&= DIV MOD AND OR NOT EQ NE LT LE GT GE CO CN CA NA CS NS CP \
    NP IN IS BETWEEN BIT-AND BIT-OR BIT-XOR WHERE WHEN DESCENDING ASCENDING";

/// The two values of a failed assertion.
pub struct Symptom {
    actual: String,
    expected: String,
}

pub enum Clue {
    /// It spells out a text that is in the actual value, and not in the expected one.
    StrayLiteral(String),
    /// It writes a local variable that nothing reads.
    UnusedResult(String),
    /// The value was made from what it wrote, with no decision in between.
    MadeTheValue,
    /// Its outcome has kept another statement from writing something in the tree.
    Prevented,
    /// How many operators, literals and variables it has, each of which could be wrong.
    Size(usize),
    /// How many stops lie between its last run and the symptom.
    Distance(usize),
}

/// All that is known of one statement in the run that is explained.
pub struct Evidence<'e> {
    pub timeline: &'e Timeline<'e>,
    pub tree: &'e Origin,
    pub symptom: Option<&'e Symptom>,
    /// Where the symptom has shown.
    pub stop: usize,
    pub statement: Statement<'e>,
    /// The latest first. A declaration has none.
    pub runs: &'e [Execution],
    pub nodes: Nodes<'e>,
}

impl Symptom {
    pub fn of(root: &Origin) -> Option<Self> {
        let expected = root.expected.clone().map(|text| if text == "(initial)" { String::new() } else { text })?;
        Some(Self { actual: root.value.clone()?, expected })
    }

    fn is_explained_by(&self, literal: &str) -> bool {
        // A zero or a flag stands in too many places to tell anything.
        let is_whole = !matches!(literal.trim(), "0" | "1" | "X") && is_same_value(literal, &self.actual);
        let is_part =
            literal.parse::<f64>().is_err() && self.actual.contains(literal) && !self.expected.contains(literal);
        !literal.trim().is_empty() && (is_whole || is_part)
    }
}

impl Clue {
    pub fn weight(&self) -> f64 {
        match self {
            Self::StrayLiteral(_) => 0.6,
            Self::UnusedResult(_) => 0.8,
            Self::MadeTheValue => 0.8,
            Self::Prevented => 0.9,
            Self::Size(parts) => 1.1 * (1.0 + *parts as f64).ln(),
            Self::Distance(stops) => 1.0 / (1.0 + *stops as f64 / 10.0),
        }
    }

    /// `None` for a clue that is true of many statements.
    pub fn telling_reason(&self) -> Option<String> {
        match self {
            Self::StrayLiteral(text) => Some(format!("Its \"{text}\" is in the actual value, and was not expected.")),
            Self::UnusedResult(name) => Some(format!("It writes {name}, which no other statement reads.")),
            _ => None,
        }
    }
}

impl Evidence<'_> {
    pub fn clues(&self) -> Vec<Clue> {
        let mut clues = vec![Clue::Size(size(self.statement))];
        if let Some(symptom) = self.symptom {
            let stray = literals(self.statement).into_iter().find(|literal| symptom.is_explained_by(literal));
            clues.extend(stray.map(Clue::StrayLiteral));
        }
        if let Some(last) = self.runs.first() {
            clues.push(Clue::Distance(self.stop - last.stop));
            clues.extend(self.unused_result(last).map(Clue::UnusedResult));
        }

        clues.extend(self.has_made_the_value().then_some(Clue::MadeTheValue));
        clues.extend(self.preventing_node().map(|_| Clue::Prevented));
        clues
    }

    /// What it has to do with the symptom, for a statement against which nothing else speaks.
    pub fn role(&self) -> String {
        if let Some(line) = self.preventing_node().and_then(|node| node.prevented_line) {
            return format!("It kept line {line} from running.");
        }

        let role = match self.nodes.first() {
            _ if self.has_made_the_value() => "The value was made from it.",
            Some((_, node)) if node.outcome.is_some() => "It decided what ran on the way to the value.",
            Some(_) => "A decision on the way to the value rests on it.",
            None => "It ran before, though the recording shows no link to the value.",
        };
        role.into()
    }

    fn has_made_the_value(&self) -> bool {
        let is_value = |trail: &[usize]| self.tree.node_at(trail).is_some_and(|node| node.outcome.is_none());
        self.nodes.iter().any(|(trail, _)| (0..=trail.len()).all(|length| is_value(&trail[..length])))
    }

    fn preventing_node(&self) -> Option<&Origin> {
        self.nodes.iter().map(|(_, node)| *node).find(|node| node.prevented_line.is_some())
    }

    fn unused_result(&self, at: &Execution) -> Option<String> {
        let written = self.statement.flow().writes.iter().find(|write| write.action != Action::Bind)?.target.root();
        if self.timeline.variable(written, at).storage != Storage::Local || written.starts_with('<') {
            return None;
        }

        let source = self.timeline.code(at.call).source;
        let procedure = source.procedure_at(self.statement.first_line());
        let mut around = source.statements_in(procedure.map_or(0..=u32::MAX, |own| own.first_line..=own.last_line));
        let is_read = around.any(|other| other.index != self.statement.index && reads(other, written));
        (!is_read).then(|| written.into())
    }
}

/// The values that a statement spells out. Each piece of a template's text is one.
fn literals(statement: Statement) -> Vec<String> {
    let mut found = Vec::new();
    for token in statement.tokens() {
        match token.kind {
            Kind::Number => found.push(token.text.into()),
            Kind::Text | Kind::String => found.push(unquoted(token.text)),
            Kind::Template => found.extend(token.text.trim_matches('|').split(['{', '}']).step_by(2).map(String::from)),
            Kind::Word => found.extend(constant(&token.text.to_uppercase()).map(String::from)),
            Kind::Symbol | Kind::Comment => {}
        }
    }
    found
}

fn size(statement: Statement) -> usize {
    let tokens = statement.tokens();
    let embedded: Vec<Token> = tokens.iter().flat_map(Token::embedded_code).flatten().collect();
    let is_operator = |(index, token): &(usize, &Token)| {
        let is_selector = token.text == "-" && is_attached(&tokens, *index);
        !is_selector && OPERATORS.split_whitespace().any(|operator| token.is(operator))
    };

    let operators = tokens.iter().chain(&embedded).enumerate().filter(is_operator).count();
    let literals = literals(statement).iter().filter(|text| !text.is_empty()).count();
    operators + literals + statement.flow().variables().count()
}

fn reads(statement: Statement, name: &str) -> bool {
    let flow = statement.flow();
    let arguments = flow
        .calls
        .iter()
        .flat_map(|call| call.arguments.iter().map(|argument| &argument.value).chain([&call.receiver]));
    statement.is_executable()
        && arguments.chain([&flow.input]).flat_map(|operand| &operand.reads).any(|path| path.root() == name)
}
