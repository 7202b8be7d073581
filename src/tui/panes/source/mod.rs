//! The source pane: which source is open, and where the cursor is in it.

mod loading;
mod remarks;
mod view;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::{Pane, Selection};
use crate::abap::usage;
use crate::engine::{Source, SourceUri, SourceVersion};
use crate::tui::context::{Context, Request};
use crate::tui::cursor::Cursor;
use loading::Highlighted;

const MAX_TRAIL: usize = 50;
const SIDEWAYS_STEP: isize = 8;

#[derive(Default)]
pub struct SourcePane {
    uri: Option<SourceUri>,
    cursor: Cursor,
    /// How many columns are scrolled out to the left.
    left: usize,
    /// The text that is searched for, in lower case.
    sought: Option<String>,
    /// Why the source could not be fetched.
    problem: Option<String>,
    look_up: Option<LookUp>,
    look_ups_begun: u64,
    /// The sources that were shown lately are kept, so that stepping between them draws at once.
    recent: IndexMap<SourceUri, Highlighted>,
    /// The source is fetched again when this no longer holds.
    last_fetch: Option<(SourceUri, SourceVersion)>,
    /// The includes of each object, by the object's URI.
    includes: HashMap<String, Vec<SourceUri>>,
    /// Where the cursor was left in other sources.
    cursors: HashMap<SourceUri, Cursor>,
    /// The sources that Esc goes back to.
    trail: Vec<SourceUri>,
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

    /// The first name on the cursor's line that is a variable of the shown frame.
    pub fn variable_on_line(&self, cx: &Context) -> Option<String> {
        let values = cx.values()?;
        usage::names(self.line_text()).into_iter().find(|name| values.find(name).is_some())
    }

    pub fn includes(&self) -> &[SourceUri] {
        self.uri.as_ref().and_then(|uri| self.includes.get(uri.object_uri())).map_or(&[], Vec::as_slice)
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
            self.uri = Some(uri);
        }
        if let Some(line) = line {
            self.cursor.go_to(line.saturating_sub(1) as usize);
        }
        if self.problem.take().is_some() {
            self.last_fetch = None;
        }
    }

    /// Shows a source, and keeps the way back to the one before.
    pub fn visit(&mut self, uri: SourceUri, line: Option<u32>) {
        if let Some(old) = &self.uri
            && *old != uri
        {
            self.trail.push(old.clone());
            self.trail.drain(..self.trail.len().saturating_sub(MAX_TRAIL));
        }
        self.show(uri, line);
    }

    pub fn go_back(&mut self) {
        if let Some(uri) = self.trail.pop() {
            self.show(uri, None);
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

    pub fn search_for(&mut self, text: &str) {
        self.sought = Some(text.to_lowercase());
    }

    pub fn has_search(&self) -> bool {
        self.sought.is_some()
    }

    /// Tells whether there was a search.
    pub fn end_search(&mut self) -> bool {
        self.sought.take().is_some()
    }

    /// Moves to the nearest line that has the sought text, and wraps around at either end.
    pub fn go_to_match(&mut self, cx: &Context, forward: bool, includes_cursor_line: bool) {
        let (Some(source), Some(sought)) = (self.source(), &self.sought) else { return };
        let count = source.line_count();
        let here = self.line() - 1;
        let nearest = u32::from(!includes_cursor_line);
        let mut indexes = (nearest..nearest + count)
            .map(|distance| (here + if forward { distance } else { count - distance }) % count);
        match indexes.find(|index| source.line(index + 1).to_lowercase().contains(sought)) {
            Some(index) => self.cursor.go_to(index as usize),
            None => cx.complain(format!("`{sought}` is not in this source.")),
        }
    }
}

impl Pane for SourcePane {
    fn name(&self, _: &Context) -> String {
        self.uri.as_ref().map_or("Source".into(), SourceUri::title)
    }

    fn draw(&mut self, cx: &Context, buffer: &mut Buffer, area: Rect, _: bool) -> Option<String> {
        let Some(highlighted) = self.highlighted().cloned() else {
            self.draw_placeholder(cx, buffer, area);
            return None;
        };
        Some(self.draw_source(cx, buffer, area, &highlighted))
    }

    fn move_by(&mut self, _: &Context, rows: isize) {
        self.cursor.move_by(rows, self.length());
    }

    fn move_sideways(&mut self, _: &Context, to_the_right: bool) {
        self.left = self.left.saturating_add_signed(if to_the_right { SIDEWAYS_STEP } else { -SIDEWAYS_STEP });
    }

    fn click(&mut self, cx: &Context, position: Position, _: bool) {
        let Some(source) = self.source() else { return };
        let index = self.cursor.top() + usize::from(position.y);
        if index >= source.line_count() as usize {
            return;
        }
        if position.x < view::gutter_width(source) {
            cx.request(Request::ToggleBreakpoint);
        }
        self.cursor.go_to(index);
    }

    fn enter(&mut self, cx: &Context) {
        if let Some(name) = self.variable_on_line(cx) {
            cx.request(Request::Inspect(name));
        }
    }

    fn copy(&self, cx: &Context) {
        cx.request(Request::Copy(self.line_text().into()));
    }

    fn selection(&self, _: &Context) -> Option<Selection> {
        None
    }
}
