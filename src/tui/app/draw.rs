//! Drawing a frame: each part is given its place, and the places are kept for the mouse.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};

use super::App;
use crate::tui::border::{self, Link, Title};
use crate::tui::chrome::{self, Footer};
use crate::tui::panes::PaneId;
use crate::tui::text;

const MIN_WIDTH: u16 = 40;
const MIN_HEIGHT: u16 = 10;
/// The height that is assumed for a screen or a pane that has not been drawn yet.
const UNDRAWN_HEIGHT: u16 = 10;

/// Where things were in the last frame.
#[derive(Default)]
pub(super) struct Drawn {
    screen: Rect,
    /// Each area is the one inside the pane's border.
    panes: Vec<(PaneId, Rect)>,
    links: Vec<(Link, Rect)>,
}

impl Drawn {
    pub fn height(&self) -> usize {
        self.screen.height.max(UNDRAWN_HEIGHT).into()
    }

    /// Gives the pane at a position of the screen, and the same position as counted from the pane's corner.
    pub fn pane_at(&self, position: Position) -> Option<(PaneId, Position)> {
        let (pane, area) = self.panes.iter().find(|(_, area)| area.contains(position))?;
        Some((*pane, Position::new(position.x - area.x, position.y - area.y)))
    }

    pub fn link_at(&self, position: Position) -> Option<Link> {
        self.links.iter().find(|(_, area)| area.contains(position)).map(|(link, _)| link.clone())
    }
}

impl App {
    /// How many rows the focused pane shows.
    pub fn focused_height(&self) -> u16 {
        let drawn = self.drawn.panes.iter().find(|(pane, _)| *pane == self.focused());
        drawn.map_or(UNDRAWN_HEIGHT, |(_, area)| area.height)
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let screen = frame.area();
        let buffer = frame.buffer_mut();
        self.drawn = Drawn { screen, ..Drawn::default() };
        if screen.width < MIN_WIDTH || screen.height < MIN_HEIGHT {
            text::draw(buffer, screen, 0, format!("abapdbg needs {MIN_WIDTH}×{MIN_HEIGHT}. q quits."));
            return;
        }
        let banner = chrome::banner(&self.cx);
        let [header, banner_area, body, footer] =
            Layout::vertical([Length(1), Length(banner.is_some().into()), Fill(1), Length(1)]).areas(screen);
        chrome::draw_header(&self.cx, buffer, header, self.parts.sharing.is_on());
        if let Some(banner) = banner {
            text::draw(buffer, banner_area, 0, banner);
        }
        let has_overlay = self.parts.overlays.is_open();
        let mut above_tabs = body;
        if let Some(grid) = self.parts.grids.shown_mut() {
            grid.draw(&self.cx, buffer, body, !has_overlay);
        } else {
            let stack_rows = self.parts.stack.length(&self.cx);
            for (pane, area) in self.parts.focus.places(body, self.cx.stop().is_some(), stack_rows) {
                self.draw_pane(buffer, pane, area);
                if pane.is_tab() && area != body {
                    above_tabs.height = area.y - body.y;
                }
            }
        }
        let selection = self.selection();
        let focus = self.focused();
        let Self { cx, parts, .. } = self;
        let line = parts.source.line_text();
        Footer { overlay: parts.overlays.shown(), grid: parts.grids.shown(), focus, selection, line }
            .draw(cx, buffer, footer);
        let caret = parts.overlays.draw(cx, buffer, body, footer);
        let progress = parts.inquiry.progress(cx);
        chrome::draw_toast(cx, buffer, if has_overlay { body } else { above_tabs }, progress);
        parts.approval.draw(cx, buffer, body, parts.overlays.is_typing());
        if let Some(caret) = caret {
            frame.set_cursor_position(caret);
        }
    }

    fn draw_pane(&mut self, buffer: &mut Buffer, id: PaneId, area: Rect) {
        let has_focus = self.focused() == id;
        let name = |pane| self.pane(pane).name(&self.cx);
        let titles = if id == PaneId::Source {
            self.parts.source.titles(&self.cx)
        } else if id.is_tab() {
            let title = |tab| Title::tab(&self.cx.theme, name(tab), tab == id).linked(Link::Pane(tab));
            self.tabs().into_iter().map(title).collect()
        } else {
            vec![Title::bold(name(id)).linked(Link::Pane(id))]
        };
        let inner = border::draw(&self.cx.theme, buffer, area, has_focus && !self.parts.overlays.is_open());
        self.drawn.links.extend(border::draw_titles(buffer, area, titles));
        self.drawn.panes.push((id, inner));
        if let Some(note) = self.update_pane(id, |pane, cx| pane.draw(cx, buffer, inner, has_focus)) {
            border::draw_corner(&self.cx.theme, buffer, area, &note);
        }
    }
}
