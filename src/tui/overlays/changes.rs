//! A question about a change to source, with its diff.

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect, Size};
use ratatui::style::Style;
use ratatui::text::Span;

use super::dialog;
use crate::engine::DiffLine;
use crate::tui::border;
use crate::tui::jobs::Callback;
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MAX_WIDTH: u16 = 130;
const GUTTER: usize = 7;

/// A fix that waits for the person's yes.
pub struct Proposal {
    pub title: String,
    pub question: String,
    pub diff: Vec<DiffLine>,
    pub view: DiffView,
    pub yes: Callback,
    pub no: Callback,
    pub edit_again: Option<Callback>,
}

/// Where a diff is scrolled to.
#[derive(Default)]
pub struct DiffView {
    top: usize,
    /// It is 0 until the diff has been drawn.
    height: usize,
    has_shown_end: bool,
}

impl DiffView {
    /// A change can be agreed to only once all of its diff has been on the screen.
    pub fn has_shown_end(&self) -> bool {
        self.has_shown_end
    }

    /// Tells whether the key was one that scrolls.
    pub fn scroll(&mut self, key: KeyCode) -> bool {
        self.top = match key {
            KeyCode::Down | KeyCode::Char('j') => self.top + 1,
            KeyCode::Up | KeyCode::Char('k') => self.top.saturating_sub(1),
            KeyCode::PageDown | KeyCode::Char(' ') => self.top + self.height,
            KeyCode::PageUp => self.top.saturating_sub(self.height),
            KeyCode::End | KeyCode::Char('G') => usize::MAX / 2,
            _ => return false,
        };
        true
    }

    /// `texts` are the title, the question and the answers.
    pub fn draw(&mut self, theme: &Theme, buffer: &mut Buffer, body: Rect, texts: [&str; 3], diff: &[DiffLine]) {
        let [title, question, answers] = texts;
        let width = body.width.min(MAX_WIDTH);
        let mut lines: Vec<_> = text::wrap(question, usize::from(width) - 4).into_iter().map(Span::raw).collect();
        lines.push(Span::default());
        for line in diff {
            lines.extend(rows(theme, line, usize::from(width) - 4 - GUTTER));
        }

        let size = Size::new(width, (lines.len() + 2).min(body.height.into()) as u16);
        let inner = dialog::draw(theme, buffer, body, title, size);
        self.height = usize::from(inner.height).saturating_sub(2).max(1);
        self.top = self.top.min(lines.len().saturating_sub(self.height));
        self.has_shown_end |= self.top + self.height >= lines.len();

        for (row, line) in lines.iter().skip(self.top).take(self.height).enumerate() {
            text::draw(buffer, inner, row, line.clone());
        }

        let answers = if self.has_shown_end { answers } else { "↓ or Space for the rest; y works at the end   n no" };
        text::draw(buffer, inner, self.height + 1, span(answers, theme.accent.bold()));
        if lines.len() > self.height {
            let position = format!("{}/{}", self.top + self.height, lines.len());
            border::draw_corner(theme, buffer, inner.outer(Margin::new(2, 1)), &position);
        }
    }
}

/// A long line is wrapped, since what is cut off could be anything.
fn rows(theme: &Theme, line: &DiffLine, width: usize) -> Vec<Span<'static>> {
    let (number, sign, code, style) = match line {
        DiffLine::Gap => return vec![span("     ⋮", theme.quiet)],
        DiffLine::Title(title) => return vec![span(title.clone(), theme.accent.bold())],
        DiffLine::Same(number, code) => (number, ' ', code, Style::new()),
        DiffLine::Removed(number, code) => (number, '-', code, theme.bad),
        DiffLine::Added(number, code) => (number, '+', code, theme.good.bold()),
    };

    let mut pieces = text::wrap(code, width).into_iter();
    let first = span(format!("{number:>4} {sign} {}", pieces.next().unwrap_or_default()), style);
    let mut rows = vec![first];
    for piece in pieces {
        rows.push(span(format!("     {sign} {piece}"), style));
    }
    rows
}
