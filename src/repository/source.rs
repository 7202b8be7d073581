//! One source of an object, with its model.

use std::ops::Deref;

use crate::abap::source::{Procedure, SourceModel};
use crate::adt::{Position, SourceUri};

/// A source is its model, so `source.text`, `source.line(3)` and `source.statement_at(3)` are the model's.
#[derive(Debug)]
pub struct Source {
    pub uri: SourceUri,
    model: SourceModel,
}

impl Deref for Source {
    type Target = SourceModel;

    fn deref(&self) -> &SourceModel {
        &self.model
    }
}

impl Source {
    /// Parses the text, so it is not for the screen's thread.
    pub fn new(uri: SourceUri, text: String) -> Self {
        Self { uri, model: SourceModel::parse(text) }
    }

    pub fn model(&self) -> &SourceModel {
        &self.model
    }

    /// Where a run of this procedure can begin: at its first statement, or in the fixture of its test class.
    pub fn entries_with_fixture(&self, procedure: &Procedure) -> Vec<(SourceUri, u32)> {
        let in_same_class = self.procedures.iter().filter(|other| other.class == procedure.class);
        let fixtures = in_same_class.filter(|other| matches!(other.name.as_str(), "SETUP" | "CLASS_SETUP"));
        fixtures.chain([procedure]).map(|first| (self.uri.clone(), first.entry_line)).collect()
    }

    /// SAP may count a line from the start of its method.
    pub fn line_of(&self, position: &Position) -> Option<u32> {
        match position {
            Position::Line(line) => Some(*line),
            Position::InMethod { class, method, line } => {
                let method = self.procedure(class.as_deref(), method)?;
                Some(method.first_line.saturating_add(line.saturating_sub(1)))
            }
        }
    }
}
