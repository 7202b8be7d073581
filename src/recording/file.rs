//! A run as a file: one JSON object a line, each whole by itself. docs/formats.md describes the format.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Change, Children, Frame, LogLine, Named, Reason, SeenTable, StopId};
use crate::adt::SourceUri;
use crate::adt::variables::Variable;

pub const FORMAT: &str = "abapdbg-recording";
pub const VERSION: u32 = 1;
pub const NOT_SAVED: &str = "(not saved)";

#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Header {
    pub(super) format: String,
    pub(super) version: u32,
    pub system: String,
    pub client: String,
    pub user: String,
    pub(super) title: String,
    pub(super) saved: String,
    pub has_values: bool,
    pub(super) forgotten: usize,
}

/// Frames, variables and layouts are written once, and then named by their number, counted from 0 for each kind.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Source { uri: SourceUri, text: String },
    Frame(Arc<Frame>),
    Variable(Arc<Variable>),
    Layout { children: Arc<Children>, named: Arc<Named> },
    Stop(Box<SavedStop>),
    Log(Arc<LogLine>),
    End { output: Option<Arc<str>> },
}

#[derive(Serialize, Deserialize)]
pub struct SavedStop {
    pub id: StopId,
    pub reason: Reason,
    pub is_single_step: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_step_into: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_leap: bool,
    pub frames: Vec<usize>,
    /// By the index of the frame: its layout, and its variables.
    pub values: BTreeMap<usize, (usize, Vec<usize>)>,
    pub compared_with: Option<StopId>,
    pub changed: Vec<Change>,
    pub changed_at: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raised_at: Option<(SourceUri, u32)>,
    pub revision: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<Change>,
    /// A reader that does not know these passes over them, so they need no new version.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Arc<SeenTable>>,
}
