//! The box around a pane or a dialog, with its titles.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};

use super::panes::PaneId;
use super::text::{self, span};
use super::theme::Theme;
use crate::engine::SourceUri;

/// Where a click on a title leads.
#[derive(Clone)]
pub enum Link {
    Pane(PaneId),
    Include(SourceUri),
}

pub struct Title {
    text: String,
    style: Style,
    link: Option<Link>,
}

impl Title {
    pub fn styled(text: impl Into<String>, style: Style) -> Self {
        Self { text: text.into(), style, link: None }
    }

    pub fn bold(text: impl Into<String>) -> Self {
        Self::styled(text, Style::new().bold())
    }

    /// One title of several, of which the chosen one is marked.
    pub fn tab(theme: &Theme, name: String, is_chosen: bool) -> Self {
        if is_chosen { Self::styled(format!("[{name}]"), theme.accent.bold()) } else { Self::styled(name, theme.quiet) }
    }

    pub fn linked(self, link: Link) -> Self {
        Self { link: Some(link), ..self }
    }
}

/// Draws a border, which is heavy if it has the focus. Gives the area inside.
pub fn draw(theme: &Theme, buffer: &mut Buffer, area: Rect, has_focus: bool) -> Rect {
    let (kind, style) = if has_focus { (BorderType::Thick, theme.accent) } else { (BorderType::Rounded, theme.quiet) };
    let block = Block::bordered().border_type(kind).border_style(style);
    let inner = block.inner(area);
    block.render(area, buffer);
    inner
}

/// Draws titles on the upper border of `area`. Gives the links among them, with their places.
pub fn draw_titles(buffer: &mut Buffer, area: Rect, titles: Vec<Title>) -> Vec<(Link, Rect)> {
    let mut free = Rect { height: 1, ..area }.inner(Margin::new(1, 0));
    let mut links = Vec::new();
    for title in titles {
        let width = (text::width(&title.text) + 2).min(free.width.into()) as u16;
        let place = Rect { width, ..free };
        buffer.set_style(place, Style::reset());
        text::draw(buffer, place, 0, span(format!(" {} ", title.text), title.style));
        if let Some(link) = title.link {
            links.push((link, place));
        }
        free.x += width;
        free.width -= width;
    }
    links
}

/// Draws a note on the lower border of `area`, to the right.
pub fn draw_corner(theme: &Theme, buffer: &mut Buffer, area: Rect, note: &str) {
    let width = (text::width(note) as u16 + 2).min(area.width.saturating_sub(3));
    let place = Rect::new(area.right().saturating_sub(width + 2), area.bottom().saturating_sub(1), width, 1);
    text::draw(buffer, place, 0, span(format!(" {note} "), theme.quiet));
}
