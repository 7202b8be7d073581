//! The box around a pane or a dialog, with its titles.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};

use super::arrangement::Region;
use super::panes::PaneId;
use super::text::{self, span};
use super::theme::Theme;
use crate::engine::SourceUri;

const CROSS: &str = " × ";
const CROSS_WIDTH: u16 = 3;
/// Stands for the tabs that have been scrolled out to the left.
const MORE_TABS: &str = "‹";

/// Where a click on a title leads.
#[derive(Clone)]
pub enum Link {
    Pane(PaneId),
    Include(SourceUri),
    HideOrShow(Region),
    CloseGrid,
}

pub struct Title {
    text: String,
    style: Style,
    link: Option<Link>,
    /// For one title of several, whether it is the chosen one.
    is_chosen: Option<bool>,
}

impl Title {
    pub fn styled(text: impl Into<String>, style: Style) -> Self {
        Self { text: text.into(), style, link: None, is_chosen: None }
    }

    pub fn bold(text: impl Into<String>) -> Self {
        Self::styled(text, Style::new().bold())
    }

    /// One title of several, of which the chosen one is marked.
    pub fn tab(theme: &Theme, name: String, is_chosen: bool) -> Self {
        let title = if is_chosen {
            Self::styled(format!("[{name}]"), theme.accent.bold())
        } else {
            Self::styled(name, theme.quiet)
        };
        Self { is_chosen: Some(is_chosen), ..title }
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
pub fn draw_titles(buffer: &mut Buffer, area: Rect, mut titles: Vec<Title>) -> Vec<(Link, Rect)> {
    let mut free = Rect { height: 1, ..area }.inner(Margin::new(1, 0));
    scroll_to_chosen(&mut titles, free.width.into());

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

/// Folds the first tabs into one mark, as many as it takes for the chosen one to end within `room`.
fn scroll_to_chosen(titles: &mut Vec<Title>, room: usize) {
    let Some(first) = titles.iter().position(|title| title.is_chosen.is_some()) else { return };
    while let Some(chosen) = titles.iter().position(|title| title.is_chosen == Some(true))
        && chosen > first
        && titles[..=chosen].iter().map(|title| text::width(&title.text) + 2).sum::<usize>() > room
    {
        if titles[first].text == MORE_TABS {
            if chosen == first + 1 {
                return;
            }
            titles.remove(first);
        }
        titles[first].text = MORE_TABS.into();
    }
}

/// Draws the cross that closes a pane, at the end of its upper border. Gives its place.
pub fn draw_cross(theme: &Theme, buffer: &mut Buffer, area: Rect) -> Rect {
    let place = Rect::new(area.right().saturating_sub(CROSS_WIDTH + 1), area.y, CROSS_WIDTH, 1);
    text::draw(buffer, place, 0, span(CROSS, theme.quiet))
}

/// The area whose titles leave room for the cross.
pub fn beside_cross(area: Rect) -> Rect {
    Rect { width: area.width.saturating_sub(CROSS_WIDTH), ..area }
}

/// Draws a note on the lower border of `area`, to the right. Its end is a position, and stays if it is cut.
pub fn draw_corner(theme: &Theme, buffer: &mut Buffer, area: Rect, note: &str) {
    let note = text::cut_start(note, area.width.saturating_sub(5).into());
    let width = (text::width(&note) as u16 + 2).min(area.width.saturating_sub(3));
    let place = Rect::new(area.right().saturating_sub(width + 2), area.bottom().saturating_sub(1), width, 1);
    text::draw(buffer, place, 0, span(format!(" {note} "), theme.quiet));
}
