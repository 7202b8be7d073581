//! A page of text that scrolls.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect, Size};
use ratatui::text::Span;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::dialog;
use crate::tui::border;
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

/// A heading, which may be empty, and its text.
pub type Section = (&'static str, String);

pub struct Viewer {
    title: String,
    sections: Vec<Section>,
    /// The sections, wrapped to `width`.
    lines: Vec<Span<'static>>,
    width: u16,
    height: u16,
    top: usize,
    /// Dropping this ends the jobs that would add to the page.
    open: DropGuard,
}

impl Viewer {
    pub(super) fn new(title: String, sections: Vec<Section>) -> Self {
        let open = CancellationToken::new().drop_guard();
        Self { title, sections, lines: Vec::new(), width: 0, height: 0, top: 0, open }
    }

    /// The token is cancelled when this page closes.
    pub fn closed(&self) -> CancellationToken {
        self.open.token().clone()
    }

    /// Replaces the text, and stays where it is scrolled to.
    pub fn revise(&mut self, sections: Vec<Section>) {
        self.sections = sections;
        self.width = 0;
    }

    pub fn text(&self) -> String {
        let whole =
            |(heading, text): &Section| if heading.is_empty() { text.clone() } else { format!("{heading}\n{text}") };
        self.sections.iter().map(whole).collect::<Vec<_>>().join("\n\n")
    }

    pub fn height(&self) -> u16 {
        self.height
    }

    pub fn scroll(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
    }

    fn wrap(&mut self, theme: &Theme, width: u16) {
        self.width = width;
        self.lines.clear();
        for (index, (heading, text)) in self.sections.iter().enumerate() {
            if index > 0 {
                self.lines.push(Span::default());
            }
            if !heading.is_empty() {
                self.lines.push(span(*heading, theme.accent.bold()));
            }
            self.lines.extend(text::wrap(text, usize::from(width) - 4).into_iter().map(Span::raw));
        }
    }

    pub(super) fn draw(&mut self, theme: &Theme, buffer: &mut Buffer, body: Rect) {
        let width = body.width.min(130);
        if self.width != width {
            self.wrap(theme, width);
        }
        let length = self.lines.len();
        let size = Size::new(width, length.min(body.height.into()) as u16);
        let inner = dialog::draw(theme, buffer, body, &self.title, size);
        let height = usize::from(inner.height);
        self.height = inner.height;
        self.top = self.top.min(length.saturating_sub(height));
        for (row, line) in self.lines.iter().skip(self.top).take(height).enumerate() {
            text::draw(buffer, inner, row, line.clone());
        }
        if length > height {
            let position = format!("{}/{length}", self.top + height);
            border::draw_corner(theme, buffer, inner.outer(Margin::new(2, 1)), &position);
        }
    }
}
