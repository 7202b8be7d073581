//! The source pane: which source is open, and where the cursor is in it.

mod course;
mod loading;
mod margin;
mod names;
mod remarks;
mod rows;
mod search;
mod trail;
mod view;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::{Pane, Selection};
use crate::engine::{Source, SourceUri, SourceVersion};
use crate::tui::context::{Context, Request};
use crate::tui::cursor::Cursor;
use loading::Highlighted;
pub use margin::{Emphasis, Margin, Mark};

#[derive(Default)]
pub struct SourcePane {
    uri: Option<SourceUri>,
    cursor: Cursor,
    /// How many columns are scrolled out to the left.
    left: usize,
    /// What each row of the last frame showed.
    drawn: Vec<rows::SourceRow>,
    placed: Option<names::NameCursor>,
    /// The next frame scrolls sideways, if the name under the cursor is out of view.
    must_reveal_name: bool,
    search: Option<search::Search>,
    /// Why the source could not be fetched.
    problem: Option<String>,
    look_up: Option<LookUp>,
    look_ups_begun: u64,
    /// The sources that were shown lately are kept, so that stepping between them draws at once.
    recent: IndexMap<SourceUri, Highlighted>,
    /// The source is fetched again when this no longer holds.
    last_fetch: Option<(SourceUri, SourceVersion)>,
    /// Whether that fetch has been answered.
    is_fetched: bool,
    /// The includes of each object, by the object's URI.
    includes: HashMap<String, Vec<SourceUri>>,
    /// Where the cursor was left in other sources.
    cursors: HashMap<SourceUri, Cursor>,
    course: course::ShownCourse,
    margin: Option<Margin>,
    /// The places that Esc goes back to.
    trail: Vec<trail::EarlierPlace>,
}

/// A name that is being resolved to a source.
struct LookUp {
    id: LookUpId,
    name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub struct LookUpId(u64);

impl SourcePane {
    pub fn uri(&self) -> Option<&SourceUri> {
        self.uri.as_ref()
    }

    pub fn source(&self) -> Option<&Arc<Source>> {
        self.highlighted().map(|highlighted| &highlighted.source)
    }

    fn highlighted(&self) -> Option<&Highlighted> {
        self.recent.get(self.uri.as_ref()?)
    }

    /// While the source is on its way, the cursor may be on any line.
    fn length(&self) -> usize {
        self.source().map_or(u32::MAX, |source| source.line_count()) as usize
    }

    pub fn line(&self) -> u32 {
        self.cursor.index(self.length()) as u32 + 1
    }

    pub fn line_text(&self) -> &str {
        self.source().map_or("", |source| source.line(self.line()))
    }

    pub fn is_on_query(&self) -> bool {
        let statement = self.source().and_then(|source| source.statement_at(self.line()));
        statement.is_some_and(|statement| statement.kind().is_query())
    }

    pub fn gutter_width(&self) -> u16 {
        self.margin_width() + view::gutter_width(self.source().map_or(1, |source| source.line_count()))
    }

    pub fn includes(&self) -> &[SourceUri] {
        self.uri.as_ref().and_then(|uri| self.includes.get(uri.object_uri())).map_or(&[], Vec::as_slice)
    }

    /// A fix may have made the test include.
    pub fn forget_includes(&mut self, uri: &SourceUri) {
        if self
            .includes
            .get(uri.object_uri())
            .is_some_and(|known| !known.iter().any(|include| include.include() == "testclasses"))
        {
            self.includes.remove(uri.object_uri());
            self.last_fetch = None;
        }
    }

    /// Gives the open source once its text and its includes are there, and no other is being looked up.
    pub fn ready(&self) -> Option<&SourceUri> {
        let uri = self.uri.as_ref()?;
        let is_ready =
            self.look_up.is_none() && self.source().is_some() && self.includes.contains_key(uri.object_uri());
        is_ready.then_some(uri)
    }

    /// Whether a source is there or on its way.
    pub fn expects_source(&self) -> bool {
        self.look_up.is_some() || (self.uri.is_some() && self.problem.is_none())
    }

    pub fn show(&mut self, uri: SourceUri, line: Option<u32>) {
        if self.uri.as_ref() != Some(&uri) {
            if let Some(old) = self.uri.take() {
                self.cursors.insert(old, self.cursor);
            }
            self.cursor = self.cursors.get(&uri).copied().unwrap_or_default();
            self.left = 0;
            self.placed = None;
            self.uri = Some(uri);
        }

        if let Some(line) = line {
            self.cursor.go_to(line.saturating_sub(1) as usize);
            self.placed = None;
        }
        if self.problem.take().is_some() {
            self.last_fetch = None;
        }
    }

    pub fn begin_look_up(&mut self, name: &str) -> LookUpId {
        self.look_ups_begun += 1;
        let id = LookUpId(self.look_ups_begun);
        self.look_up = Some(LookUp { id, name: name.to_uppercase() });
        id
    }

    /// Tells whether this look-up was still the wanted one.
    pub fn end_look_up(&mut self, id: LookUpId) -> bool {
        self.look_up.take_if(|look_up| look_up.id == id).is_some()
    }

    /// Tells whether there was a look-up.
    pub fn cancel_look_up(&mut self) -> bool {
        self.look_up.take().is_some()
    }
}

impl Pane for SourcePane {
    fn name(&self, _: &Context) -> String {
        self.uri.as_ref().map_or("Source".into(), SourceUri::title)
    }

    fn draw(&mut self, cx: &Context, buffer: &mut Buffer, area: Rect, _: bool) -> Option<String> {
        let Some(highlighted) = self.highlighted().cloned() else {
            self.drawn.clear();
            self.draw_placeholder(cx, buffer, area);
            return None;
        };
        self.fit_margin(cx, &highlighted.source);
        Some(self.draw_source(cx, buffer, area, &highlighted))
    }

    fn move_by(&mut self, _: &Context, rows: isize) {
        self.cursor.move_by(rows, self.length());
        self.placed = None;
    }

    fn move_sideways(&mut self, _: &Context, to_the_right: bool) {
        self.move_to_name(to_the_right);
    }

    fn click(&mut self, cx: &Context, position: Position, _: bool) {
        let Some(rows::SourceRow::Code(piece)) = self.drawn.get(usize::from(position.y)).cloned() else { return };
        self.cursor.go_to(piece.line as usize - 1);
        match position.x.checked_sub(self.gutter_width()) {
            Some(cell) => self.place_by_click(piece.byte_at(self.line_text(), cell.into())),
            None if piece.is_first() => cx.request(Request::ToggleBreakpoint),
            None => {}
        }
    }

    /// While the cursor is on no name in particular, a line with a value in it shows that value.
    fn enter(&mut self, cx: &Context) {
        match self.variable_on_line(cx) {
            Some(name) if self.placed_name().is_none() => cx.request(Request::Inspect(name)),
            _ => cx.request(Request::Definition),
        }
    }

    fn copy(&self, cx: &Context) {
        cx.request(Request::Copy(self.line_text().into()));
    }

    fn selection(&self, _: &Context) -> Option<Selection> {
        self.placed_name().map(|_| Selection::Name)
    }
}
