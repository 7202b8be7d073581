//! The parts that the results of several tools share. Each tool's own result stands beside its function.
//!
//! The comments on these structs and their fields are also the descriptions in the tools' output schemas.

use schemars::JsonSchema;
use serde::Serialize;
use serde_with_macros::skip_serializing_none;

use super::fit::shorten;
use crate::engine::{self, Branch, Frame, Place, Shape, SourceUri, Values};
use crate::mcp::Context;

/// SAP lists this much of a value, and a longer one must be read by itself.
pub const LISTED_CHARACTERS: usize = 255;

/// What was left out, and the call that gives it
#[derive(Clone, Default, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Cut(String);

impl Cut {
    pub fn saying(sentence: Option<String>) -> Self {
        Self(sentence.unwrap_or_default())
    }

    /// A result can be cut in several places, and names each.
    pub fn add(&mut self, Self(sentence): Self) {
        if !self.0.is_empty() && !sentence.is_empty() {
            self.0.push(' ');
        }
        self.0 += &sentence;
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<String> for Cut {
    fn from(sentence: String) -> Self {
        Self(sentence)
    }
}

/// The name of a class's include. The main one goes without saying.
pub fn include_of(source: &SourceUri) -> Option<&'static str> {
    Some(source.include()).filter(|include| *include != "main")
}

/// `None` for an empty text.
pub fn filled(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Location {
    object: String,
    /// Missing for the main source. For a frame with no source, SAP's technical include
    include: Option<String>,
    uri: Option<String>,
    line: u32,
    procedure: Option<String>,
}

impl Location {
    pub fn of_frame(frame: &Frame) -> Self {
        let (object, procedure) = (frame.object().to_string(), Some(frame.procedure.clone()));
        let source = frame.source.as_ref();

        if let Some(technical) = &frame.technical {
            let (include, uri) = (Some(technical.include.clone()), source.map(ToString::to_string));
            return Self { object, include, uri, line: technical.line, procedure };
        }

        let (include, uri) = (source.and_then(include_of).map(String::from), source.map(|uri| uri.at(frame.line)));
        Self { object, include, uri, line: frame.line, procedure }
    }

    pub async fn of_place(context: &Context, place: Option<&Place>) -> Option<Self> {
        let place = place?;
        let line = context.engine.repository().line_of(place).await.unwrap_or(0);
        Some(Self {
            object: place.source.name().into(),
            include: include_of(&place.source).map(String::from),
            uri: Some(place.source.at(line)),
            line,
            procedure: None,
        })
    }
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Variable {
    name: String,
    r#type: String,
    /// The sign is in front, leading zeros are kept, and padding is dropped
    pub value: String,
    /// Of a table
    rows: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Variable>,
    /// Where this object stands above, if it contains itself
    cycle_to: Option<String>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    pub cut: Cut,
    pub hex: Option<String>,
}

impl Variable {
    pub fn new(values: &Values, branch: &Branch, max_characters: usize) -> Self {
        let Branch { node, parts, cycle_to, .. } = branch;
        let ellipsis = if node.variable.is_cut && max_characters >= LISTED_CHARACTERS { "…" } else { "" };
        Self {
            name: node.path.to_string(),
            r#type: node.variable.type_text().to_string(),
            value: shorten(&format!("{}{ellipsis}", values.text(node)), max_characters),
            rows: (node.variable.shape == Shape::Table).then_some(node.variable.rows),
            children: parts.iter().map(|part| Self::new(values, part, max_characters)).collect(),
            cycle_to: cycle_to.as_ref().map(ToString::to_string),
            cut: Cut::default(),
            hex: None,
        }
    }
}

/// A runtime error
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Dump {
    /// Give it to dumps for the whole text
    id: Option<String>,
    error: Option<String>,
    exception: Option<String>,
    text: Option<String>,
    program: Option<String>,
    user: Option<String>,
    time: Option<String>,
    location: Option<Location>,
    /// Of a Gateway error: give it to run as http
    path: Option<String>,
    /// How many equal ones are among those listed, if several
    pub count: Option<usize>,
    pub first_time: Option<String>,
}

impl Dump {
    pub async fn new(context: &Context, dump: &engine::Dump) -> Self {
        Self {
            id: filled(&dump.id),
            error: filled(&dump.error),
            exception: filled(&dump.exception),
            text: filled(&dump.text),
            program: filled(&dump.program),
            user: filled(&dump.user),
            time: filled(&dump.time),
            location: Location::of_place(context, dump.place.as_ref()).await,
            path: dump.path.clone(),
            count: None,
            first_time: None,
        }
    }
}

/// For `skip_serializing_if`: a flag that is not set, or a count of nothing, is left out.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
