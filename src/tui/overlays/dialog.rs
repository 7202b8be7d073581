//! The box in the middle of the screen that overlays are drawn in.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Rect, Size};
use ratatui::widgets::{Clear, Widget};

use crate::tui::border::{self, Title};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

/// Draws an empty box. The width counts the border, and the height does not. Gives the area inside.
pub fn draw(theme: &Theme, buffer: &mut Buffer, body: Rect, title: &str, size: Size) -> Rect {
    let area = body.centered(Constraint::Length(size.width), Constraint::Length(size.height.saturating_add(2)));
    Clear.render(area, buffer);
    let inner = border::draw(theme, buffer, area, true);
    border::draw_titles(buffer, area, vec![Title::bold(title)]);
    inner.inner(Margin::new(1, 0))
}

/// Draws an empty box at the bottom, for a list that goes with a prompt. Gives the area inside.
pub fn draw_menu(theme: &Theme, buffer: &mut Buffer, body: Rect, title: &str, width: usize, rows: usize) -> Rect {
    const MAX_ROWS: usize = 12;
    let height = rows.min(MAX_ROWS).min(usize::from(body.height) / 2) as u16 + 2;
    let area = Rect { y: body.bottom() - height, height, width: width.min(body.width.into()) as u16, ..body };
    Clear.render(area, buffer);
    let inner = border::draw(theme, buffer, area, false);
    border::draw_titles(buffer, area, vec![Title::styled(title, theme.quiet)]);
    inner
}

pub fn draw_question(theme: &Theme, buffer: &mut Buffer, body: Rect, title: &str, question: &str, answers: &str) {
    let width = body.width.min(72);
    let mut lines = text::wrap(question, usize::from(width) - 4);
    lines.truncate(usize::from(body.height).saturating_sub(4));
    let inner = draw(theme, buffer, body, title, Size::new(width, lines.len() as u16 + 2));
    text::draw(buffer, inner, lines.len() + 1, span(answers, theme.accent.bold()));
    for (row, line) in lines.into_iter().enumerate() {
        text::draw(buffer, inner, row, line);
    }
}
