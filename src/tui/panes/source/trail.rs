//! The way back to the places before.

use super::SourcePane;
use super::names::Placed;
use crate::engine::SourceUri;
use crate::tui::cursor::Cursor;

const MAX_TRAIL: usize = 50;

pub(super) struct Footprint {
    uri: SourceUri,
    cursor: Cursor,
    placed: Option<Placed>,
    /// Whether it was left for a definition or a usage, since the run last stopped.
    is_jump: bool,
}

impl SourcePane {
    fn leave_footprint(&mut self, is_jump: bool) {
        if let Some(uri) = self.uri.clone() {
            self.trail.push(Footprint { uri, cursor: self.cursor, placed: self.placed, is_jump });
            self.trail.drain(..self.trail.len().saturating_sub(MAX_TRAIL));
        }
    }

    /// Shows a source, and keeps the way back to the one before.
    pub fn visit(&mut self, uri: SourceUri, line: Option<u32>) {
        if self.uri.as_ref() != Some(&uri) {
            self.leave_footprint(false);
        }
        self.show(uri, line);
    }

    /// Shows a name, and keeps the way back to this line, also within one source.
    pub fn jump(&mut self, uri: SourceUri, line: Option<u32>, column: Option<usize>) {
        if self.uri.as_ref() != Some(&uri) || line.is_some_and(|line| line != self.line()) {
            self.leave_footprint(true);
        }
        self.show(uri, line);
        self.left = 0;
        self.placed = line.zip(column).map(|(line, column)| Placed { line, column });
        self.must_reveal_name = true;
    }

    /// In the source that a run stands in, only a jump is undone: a repeated Esc must not lead away from the stop.
    pub fn go_back(&mut self, is_at_stop: bool) {
        if let Some(Footprint { uri, cursor, placed, .. }) = self.trail.pop_if(|last| last.is_jump || !is_at_stop) {
            self.show(uri, None);
            self.cursor = cursor;
            self.placed = placed;
            self.left = 0;
            self.must_reveal_name = true;
        }
    }

    /// The run has moved on, so the jumps before no longer lead back to its stop.
    pub fn outdate_jumps(&mut self) {
        for footprint in &mut self.trail {
            footprint.is_jump = false;
        }
    }
}
