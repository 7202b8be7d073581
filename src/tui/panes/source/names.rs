//! The cursor on names. Until it is moved, it is on the name that a key most likely means.

use super::SourcePane;
use crate::abap::names::{Name, name_at};
use crate::abap::path::Path;
use crate::engine::{Mention, clean_name};
use crate::tui::context::Context;

const SIDEWAYS_STEP: usize = 8;

/// Where the person has put the cursor. It holds for that line alone.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct NameCursor {
    pub line: u32,
    /// A byte of the line. The name ends with the part that holds it.
    pub column: usize,
}

impl SourcePane {
    fn names(&self) -> Vec<Name> {
        self.source().map(|source| source.names_in(self.line())).unwrap_or_default()
    }

    /// The name that the person has put the cursor on.
    pub fn placed_name(&self) -> Option<Mention> {
        let placed = self.placed.filter(|placed| placed.line == self.line())?;
        Mention::at(self.source()?, self.source()?.start_of(placed.line) + placed.column)
    }

    /// The name under the cursor. Left alone, that is the one that a search has found, or else the line's first.
    pub fn name_under_cursor(&self) -> Option<Mention> {
        self.placed_name().or_else(|| self.found_name()).or_else(|| self.first_name())
    }

    /// The name at the search's first match in the cursor's line.
    fn found_name(&self) -> Option<Mention> {
        let source = self.source()?;
        let in_line = self.search.as_ref()?.matches(self.line_text()).into_iter().next()?;
        Mention::at(source, source.start_of(self.line()) + in_line.start)
    }

    fn first_name(&self) -> Option<Mention> {
        Some(Mention { source: self.source()?.clone(), name: self.names().into_iter().next()? })
    }

    /// The variable that the person has put the cursor on, as the engine names it.
    pub fn placed_variable(&self) -> Option<String> {
        let mention = self.placed_name()?;
        clean_name(&mention.source.text[mention.name.variable()?.span]).ok()
    }

    /// Whatever on the cursor's line may be a variable.
    pub fn paths_on_line(&self) -> Vec<Path> {
        self.source().map(|source| source.paths_in(self.line())).unwrap_or_default()
    }

    /// The first name on the cursor's line that is a variable of the shown frame.
    pub fn variable_on_line(&self, cx: &Context) -> Option<String> {
        let values = cx.values()?;
        self.paths_on_line().into_iter().find(|path| values.find(path).is_some()).map(String::from)
    }

    /// Puts the cursor on a byte of its line, and has that drawn in view.
    pub(super) fn place_at(&mut self, column: usize) {
        self.placed = Some(NameCursor { line: self.line(), column });
        self.must_reveal_name = true;
    }

    fn place_on(&mut self, name: &Name) {
        let start = self.source().map_or(0, |source| source.start_of(self.line()));
        self.place_at(name.last().span.start - start);
    }

    /// Past the line's last name the text scrolls on, so that a long literal or comment can be read.
    pub(super) fn move_to_name(&mut self, to_the_right: bool) {
        let names = self.names();
        let here = self.name_under_cursor().map_or(0, |mention| mention.offset());
        let is_placed = self.placed_name().is_some();
        let next = if to_the_right {
            names.iter().find(|name| name.last().span.start > here)
        } else {
            names.iter().rfind(|name| name.last().span.start < here)
        };

        let next = if is_placed { next } else { next.or(names.first()) };
        match next {
            Some(name) => self.place_on(name),
            None if to_the_right => self.left = self.left.saturating_add(SIDEWAYS_STEP).min(self.line_text().len()),
            None => self.left = self.left.saturating_sub(SIDEWAYS_STEP),
        }
    }

    /// A click inside a path takes it up to the part that was clicked.
    pub(super) fn place_by_click(&mut self, column: usize) {
        let start = self.source().map_or(0, |source| source.start_of(self.line()));
        let names = self.names();
        let around = names.iter().find(|name| name.span.contains(&(start + column)));
        match name_at(&names, start + column).or(around.cloned()) {
            Some(name) => self.place_on(&name),
            None => self.placed = None,
        }
    }
}
