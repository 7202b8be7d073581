//! What a breakpoint is.

use serde::{Deserialize, Serialize};

use crate::abap::source::Anchor;
use crate::adt::breakpoints::Row;
use crate::engine::values::Expression;
use crate::engine::{Error, Location, Result, RunId, SourceUri, Values, Who, clean_expression, typed};
use crate::recording::BreakpointId;

const MAX_LINE: u32 = 10_000_000;
const MAX_CONDITION_CHARACTERS: usize = 255;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Target {
    Line {
        source: SourceUri,
        line: u32,
    },
    Exception {
        class: String,
    },
    Statement {
        statement: String,
    },
    Message {
        class: String,
        number: String,
        severity: String,
    },
    /// A watchpoint. It lives as long as its run.
    #[serde(skip)]
    Watch {
        variable: String,
        run: RunId,
        frame: usize,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Arming {
    #[default]
    Pending,
    Armed,
    Refused,
    Disabled,
    Muted,
}

/// A breakpoint that someone asks for.
#[derive(Debug, Clone, PartialEq)]
pub struct BreakpointSpec {
    pub target: Target,
    pub condition: Option<String>,
    pub hit_count: Option<u32>,
    pub log: Option<String>,
    pub enabled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Breakpoint {
    #[serde(default)]
    pub id: BreakpointId,
    #[serde(flatten)]
    pub target: Target,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// It stops from this hit on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hit_count: Option<u32>,
    /// With a message, it logs and does not stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    pub enabled: bool,
    pub set_by: Who,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) anchor: Option<Anchor>,
    #[serde(skip)]
    pub hits: u32,
    /// Whether it was switched on when the last run was started here.
    #[serde(skip)]
    pub(in crate::engine) has_met_last_run: bool,
    /// SAP's last answer for it, while that holds.
    #[serde(skip)]
    pub(super) answer: Option<Row>,
    /// Something the user should know, such as a condition that SAP cannot evaluate.
    #[serde(skip)]
    pub note: Option<String>,
    /// Its statement is gone from the source, so arming its line would stop somewhere else.
    #[serde(skip)]
    pub(super) is_adrift: bool,
    /// The list sets this on all of its breakpoints at once.
    #[serde(skip)]
    pub(super) is_muted: bool,
    /// Chosen by a caller of the adt-api tools.
    #[serde(skip)]
    pub(super) client_id: Option<String>,
}

fn name(what: &str, text: &str, max_characters: usize) -> Result<String> {
    Ok(typed(what, text, max_characters)?.to_uppercase())
}

impl Target {
    /// The line that stops a run before the statement at a place that was found.
    pub fn before(location: &Location) -> Option<Self> {
        let (source, line) = location.stop_place()?;
        Some(Self::Line { source, line })
    }

    pub fn exception(class: &str) -> Result<Self> {
        Ok(Self::Exception { class: name("exception class", class, 30)? })
    }

    pub fn statement(words: &str) -> Result<Self> {
        let words = words.trim().trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Self::Statement { statement: name("statement", &words, 60)? })
    }

    /// Takes `ZDEMO 001 E`, or `e001(zdemo)` as in a MESSAGE statement.
    pub fn message(text: &str) -> Result<Self> {
        let text = name("message", text, 60)?;
        let words: Vec<&str> = text.split([' ', ',', ':', '(', ')']).filter(|word| !word.is_empty()).collect();
        let is_severity = |word: &str| word.len() == 1 && "AEISWX".contains(word);
        let parts = match words[..] {
            [first, class] => first.split_at_checked(1).map(|(severity, number)| (class, number, severity)),
            [class, number, severity] if is_severity(severity) => Some((class, number, severity)),
            [severity, class, number] => Some((class, number, severity)),
            _ => None,
        };
        match parts.map(|(class, number, severity)| (class, number.parse::<u16>(), severity)) {
            Some((class, Ok(number @ ..1000), severity)) if is_severity(severity) => {
                Ok(Self::Message { class: class.into(), number: format!("{number:03}"), severity: severity.into() })
            }
            _ => {
                Err(Error::invalid("SAP needs a message's class, number and type: write ZDEMO 001 E, or E001(ZDEMO)."))
            }
        }
    }

    pub fn is_watch(&self) -> bool {
        matches!(self, Self::Watch { .. })
    }

    pub fn place(&self) -> Option<(&SourceUri, u32)> {
        if let Self::Line { source, line } = self { Some((source, *line)) } else { None }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Line { .. } => "line",
            Self::Exception { .. } => "exception",
            Self::Statement { .. } => "statement",
            Self::Message { .. } => "message",
            Self::Watch { .. } => "watch",
        }
    }

    pub fn subject(&self) -> String {
        match self {
            Self::Line { source, line } => format!("{}:{line}", source.title()),
            Self::Exception { class: name }
            | Self::Statement { statement: name }
            | Self::Watch { variable: name, .. } => name.clone(),
            Self::Message { class, number, severity } => format!("{severity}{number}({class})"),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Line { .. } => write!(out, "{}", self.subject()),
            _ => write!(out, "{} {}", self.kind(), self.subject()),
        }
    }
}

impl From<Target> for BreakpointSpec {
    fn from(target: Target) -> Self {
        Self { target, condition: None, hit_count: None, log: None, enabled: true }
    }
}

impl BreakpointSpec {
    pub fn checked(self) -> Result<Self> {
        let optional = |what, text: Option<String>| {
            text.filter(|text| !text.trim().is_empty())
                .map(|text| typed(what, &text, MAX_CONDITION_CHARACTERS))
                .transpose()
        };
        let (condition, log) = (optional("condition", self.condition)?, optional("log message", self.log)?);
        if condition.is_some() && !matches!(self.target, Target::Line { .. } | Target::Watch { .. }) {
            return Err(Error::invalid(format!(
                "SAP takes a condition on lines and watchpoints only, not on {}.",
                self.target
            )));
        }
        if self.target.place().is_some_and(|(_, line)| !(1..=MAX_LINE).contains(&line)) {
            return Err(Error::invalid(format!("Lines count from 1 to {MAX_LINE}.")));
        }
        Ok(Self { condition, log, hit_count: self.hit_count.filter(|count| *count > 1), ..self })
    }

    /// `None` for a watchpoint, which is not part of a breakpoint set.
    pub(in crate::engine) fn row(self, client_id: String) -> Option<Row> {
        let row = Row { kind: self.target.kind().into(), client_id, condition: self.condition, ..Row::default() };
        Some(match self.target {
            Target::Line { source, line } => Row { uri: Some(source.at(line)), ..row },
            Target::Exception { class } => Row { exception_class: Some(class), ..row },
            Target::Statement { statement } => Row { statement: Some(statement), ..row },
            Target::Message { class, number, severity } => {
                Row { message_id: Some(class), message_number: Some(number), message_type: Some(severity), ..row }
            }
            Target::Watch { .. } => return None,
        })
    }
}

impl Breakpoint {
    pub(super) fn new(id: BreakpointId, spec: BreakpointSpec, set_by: Who) -> Self {
        Self {
            id,
            target: spec.target,
            condition: spec.condition,
            hit_count: spec.hit_count,
            log: spec.log,
            enabled: spec.enabled,
            set_by,
            anchor: None,
            hits: 0,
            has_met_last_run: false,
            answer: None,
            note: None,
            is_adrift: false,
            is_muted: false,
            client_id: None,
        }
    }

    pub fn spec(&self) -> BreakpointSpec {
        let Self { target, condition, hit_count, log, enabled, .. } = self.clone();
        BreakpointSpec { target, condition, hit_count, log, enabled }
    }

    pub fn arming(&self) -> Arming {
        match &self.answer {
            _ if !self.enabled => Arming::Disabled,
            _ if self.is_adrift => Arming::Refused,
            _ if self.is_muted => Arming::Muted,
            None => Arming::Pending,
            Some(row) if row.refusal().is_some() => Arming::Refused,
            Some(_) => Arming::Armed,
        }
    }

    /// SAP's refusal, or our note.
    pub fn message(&self) -> Option<&str> {
        if let Some(refusal) = self.answer.as_ref().and_then(Row::refusal) {
            return Some(refusal);
        }
        if self.note.is_none() && matches!(self.target, Target::Statement { .. }) && self.arming() == Arming::Pending {
            return Some("armed once a run is caught: earlier it would stop the debugger's own requests");
        }
        self.note.as_deref()
    }

    /// Whether it is enabled, and not muted.
    pub(in crate::engine) fn is_on(&self) -> bool {
        self.enabled && !self.is_muted
    }

    pub(in crate::engine) fn is_wanted(&self) -> bool {
        self.enabled && !self.is_adrift
    }

    pub(in crate::engine) fn sap_id(&self) -> Option<&str> {
        self.answer.as_ref()?.id.as_deref()
    }

    pub(super) fn row(&self) -> Option<Row> {
        self.spec().row(self.client_id.clone().unwrap_or_else(|| format!("abapdbg-{}", self.id.0)))
    }

    /// The row as SAP has answered it, or else as it will be sent.
    pub(in crate::engine) fn answered_row(&self) -> Option<Row> {
        self.answer.clone().or_else(|| self.row())
    }

    /// Its log message, with a value for each name or expression between braces.
    pub(in crate::engine) fn log_text(&self, values: &Values) -> Option<String> {
        let mut pieces = self.log.as_ref()?.split('{');
        let mut text = pieces.next()?.to_owned();
        for piece in pieces {
            match piece.split_once('}') {
                Some((name, rest)) => {
                    text += &logged_value(name, values);
                    text += rest;
                }
                None => text += &format!("{{{piece}"),
            }
        }
        Some(text)
    }

    /// The names and expressions between braces in its log message.
    pub(in crate::engine) fn logged(&self) -> impl Iterator<Item = String> {
        let openings = self.log.iter().flat_map(|log| log.split('{').skip(1));
        openings.filter_map(|rest| clean_expression(rest.split_once('}')?.0).ok())
    }
}

/// What has no value stays as it was typed, with a question mark. An expression also says why.
fn logged_value(typed: &str, values: &Values) -> String {
    let text = clean_expression(typed).unwrap_or_default();
    match values.value_of(&text) {
        Ok(node) => values.text(&node),
        Err(reason) if Expression::parse(&text).is_some_and(|expression| expression.is_well_formed()) => {
            format!("{{{typed}? {reason}}}")
        }
        Err(_) => format!("{{{typed}?}}"),
    }
}
