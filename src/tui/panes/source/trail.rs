//! The way back to the places before.

use super::SourcePane;
use super::names::NameCursor;
use crate::engine::SourceUri;
use crate::tui::cursor::Cursor;

const MAX_TRAIL: usize = 50;

/// A place that the cursor has left.
pub(super) struct EarlierPlace {
    uri: SourceUri,
    cursor: Cursor,
    placed: Option<NameCursor>,
    /// Whether it was left for a definition or a usage, since the run last stopped.
    is_jump: bool,
}

impl SourcePane {
    fn remember_place(&mut self, is_jump: bool) {
        if let Some(uri) = self.uri.clone() {
            self.trail.push(EarlierPlace { uri, cursor: self.cursor, placed: self.placed, is_jump });
            self.trail.drain(..self.trail.len().saturating_sub(MAX_TRAIL));
        }
    }

    /// Shows a source, and keeps the way back to the one before.
    pub fn visit(&mut self, uri: SourceUri, line: Option<u32>) {
        if self.uri.as_ref() != Some(&uri) {
            self.remember_place(false);
        }
        self.show(uri, line);
    }

    /// Shows a name, and keeps the way back to this line, also within one source.
    pub fn jump(&mut self, uri: SourceUri, line: Option<u32>, column: Option<usize>) {
        if self.uri.as_ref() != Some(&uri) || line.is_some_and(|line| line != self.line()) {
            self.remember_place(true);
        }
        self.show(uri, line);
        self.left = 0;
        self.placed = line.zip(column).map(|(line, column)| NameCursor { line, column });
        self.must_reveal_name = true;
    }

    /// In the source that a run stands in, only a jump is undone: a repeated Esc must not lead away from the stop.
    pub fn go_back(&mut self, is_at_stop: bool) {
        if let Some(EarlierPlace { uri, cursor, placed, .. }) = self.trail.pop_if(|last| last.is_jump || !is_at_stop) {
            self.show(uri, None);
            self.cursor = cursor;
            self.placed = placed;
            self.left = 0;
            self.must_reveal_name = true;
        }
    }

    /// The run has moved on, so the jumps before no longer lead back to its stop.
    pub fn outdate_jumps(&mut self) {
        for place in &mut self.trail {
            place.is_jump = false;
        }
    }
}
