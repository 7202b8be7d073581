//! The column before the line numbers, which says one thing of each line: who changed it, its time, or its coverage.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::text::Span;

use super::SourcePane;
use crate::engine::{Source, SourceUri};
use crate::tui::context::Context;
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MAX_WIDTH: usize = 18;

pub struct Margin {
    /// The command that has opened it.
    name: &'static str,
    width: usize,
    sources: HashMap<SourceUri, Marked>,
}

struct Marked {
    /// The marks hold for this text. Where it was not given, it is the first that they fit and are shown beside.
    source: Option<Arc<Source>>,
    by_line: HashMap<u32, Mark>,
}

pub struct Mark {
    pub text: String,
    pub emphasis: Emphasis,
    /// It is shown while the cursor is on the line.
    pub detail: String,
}

#[derive(Clone, Copy)]
pub enum Emphasis {
    Quiet,
    Strong,
    Good,
    Bad,
}

impl Margin {
    pub fn new(name: &'static str) -> Self {
        Self { name, width: 0, sources: HashMap::new() }
    }

    pub fn with(mut self, uri: SourceUri, source: Option<Arc<Source>>, marks: Vec<(u32, Mark)>) -> Self {
        let widths = marks.iter().map(|(_, mark)| text::width(&mark.text));
        self.width = widths.fold(self.width, usize::max).min(MAX_WIDTH);
        self.sources.insert(uri, Marked { source, by_line: marks.into_iter().collect() });
        self
    }
}

impl SourcePane {
    pub fn show_margin(&mut self, margin: Margin) {
        self.margin = Some(margin);
    }

    /// Tells whether that one was shown beside the open source.
    pub fn close_margin_of(&mut self, name: &str) -> bool {
        let is_shown = self.marks().is_some();
        self.margin.take_if(|margin| margin.name == name).is_some() && is_shown
    }

    /// `None` unless the margin has marks for the open source as it is now.
    pub(super) fn marks(&self) -> Option<&HashMap<u32, Mark>> {
        let source = self.source()?;
        let marked = self.margin.as_ref()?.sources.get(&source.uri)?;
        marked
            .source
            .as_ref()
            .is_some_and(|own| Arc::ptr_eq(own, source) || own.text == source.text)
            .then_some(&marked.by_line)
    }

    /// Call it before the open source is drawn.
    pub(super) fn fit_margin(&mut self, cx: &Context, source: &Arc<Source>) {
        let Some(marked) = self.margin.as_mut().and_then(|margin| margin.sources.get_mut(&source.uri)) else { return };
        let is_current =
            self.is_fetched && !cx.state.measurements.is_outdated_for(&source.uri) && !marked.by_line.is_empty();
        if marked.source.is_none()
            && is_current
            && marked.by_line.keys().all(|line| source.statement_at(*line).is_some())
        {
            marked.source = Some(source.clone());
        }
    }

    /// Tells whether there was one.
    pub fn close_margin(&mut self) -> bool {
        self.margin.take().is_some()
    }

    pub(super) fn margin_width(&self) -> u16 {
        self.margin.as_ref().filter(|_| self.marks().is_some()).map_or(0, |margin| margin.width as u16 + 1)
    }

    pub(super) fn margin_cell(&self, theme: &Theme, line: u32) -> Span<'static> {
        let width = usize::from(self.margin_width());
        let Some(mark) = self.marks().and_then(|marks| marks.get(&line)) else { return " ".repeat(width).into() };
        let style = match mark.emphasis {
            Emphasis::Quiet => theme.quiet,
            Emphasis::Strong => theme.warning,
            Emphasis::Good => theme.good,
            Emphasis::Bad => theme.bad.bold(),
        };
        span(text::pad(&mark.text, width - 1, true) + " ", style)
    }

    /// For the border: more about the cursor's line, or that the marks no longer hold.
    pub(super) fn margin_note(&self) -> Option<String> {
        let margin =
            self.margin.as_ref().filter(|margin| self.uri().is_some_and(|uri| margin.sources.contains_key(uri)))?;
        match self.marks() {
            Some(marks) => marks.get(&self.line()).map(|mark| mark.detail.trim().to_owned()),
            None => self.is_fetched.then(|| format!("the {} is outdated", margin.name)),
        }
    }
}
