//! Drawing a frame: each part is given its place, and the places are kept for the mouse.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};

use super::App;
use crate::tui::arrangement::Region;
use crate::tui::border::{self, Link, Title};
use crate::tui::chrome::{self, Footer};
use crate::tui::layout::{Places, Scene};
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
    body: Rect,
    grid: Option<Rect>,
    /// Each area is the one inside the pane's border.
    panes: Vec<(PaneId, Rect)>,
    links: Vec<(Link, Rect)>,
}

impl Drawn {
    pub fn height(&self) -> usize {
        self.screen.height.max(UNDRAWN_HEIGHT).into()
    }

    pub fn width(&self) -> u16 {
        self.screen.width.max(MIN_WIDTH)
    }

    /// Gives the pane at a position of the screen, and the same position as counted from the pane's corner.
    pub fn pane_at(&self, position: Position) -> Option<(PaneId, Position)> {
        let (pane, area) = self.panes.iter().find(|(_, area)| area.contains(position))?;
        Some((*pane, Position::new(position.x - area.x, position.y - area.y)))
    }

    pub fn has_grid_at(&self, position: Position) -> bool {
        self.grid.is_some_and(|grid| grid.contains(position))
    }

    pub fn link_at(&self, position: Position) -> Option<Link> {
        self.links.iter().rfind(|(_, area)| area.contains(position)).map(|(link, _)| link.clone())
    }
}

impl App {
    /// How many rows the focused pane shows.
    pub fn focused_height(&self) -> u16 {
        let drawn = self.drawn.panes.iter().find(|(pane, _)| *pane == self.focused());
        drawn.map_or(UNDRAWN_HEIGHT, |(_, area)| area.height)
    }

    /// Whether the keys go to this pane, and not to another or to the grid.
    pub fn has_focus(&self, pane: PaneId) -> bool {
        self.focused() == pane && !self.parts.grids.has_focus()
    }

    /// Where the panes belong now, on a screen of the size that was last drawn.
    pub fn places(&self) -> Places {
        let parts = &self.parts;
        let scene = Scene {
            body: self.drawn.body,
            has_source: parts.source.expects_source(),
            has_stop: self.cx.stop().is_some(),
            stack_rows: parts.stack.length(&self.cx),
            gutter: parts.source.gutter_width(),
            has_grid: parts.grids.is_open(),
            is_in_grid: parts.grids.has_focus(),
        };
        Places::new(&parts.focus, &parts.arrangement, &scene)
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let screen = frame.area();
        let buffer = frame.buffer_mut();
        self.drawn = Drawn { screen, ..Drawn::default() };
        if screen.width < MIN_WIDTH || screen.height < MIN_HEIGHT {
            text::draw(buffer, screen, 0, format!("abapdbg needs {MIN_WIDTH}×{MIN_HEIGHT}. Ctrl+C quits."));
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
        let above_tabs = self.draw_body(buffer, body);
        self.footer().draw(&self.cx, buffer, footer);

        let Self { cx, parts, .. } = self;
        let caret = parts.overlays.draw(cx, buffer, body, footer);
        let progress = parts.inquiry.progress(cx);
        chrome::draw_toast(cx, buffer, if has_overlay { body } else { above_tabs }, progress);
        parts.approval.draw(cx, buffer, body, parts.overlays.is_typing());
        if let Some(caret) = caret {
            frame.set_cursor_position(caret);
        }
    }

    /// Draws the panes and the grid. Gives the area at whose bottom a message may be shown.
    fn draw_body(&mut self, buffer: &mut Buffer, body: Rect) -> Rect {
        self.drawn.body = body;
        let mut places = self.places();
        let has_variables = places.area_of(PaneId::Variables).is_some();
        let has_source = places.area_of(PaneId::Source).is_some();

        // If the source or the variables are out of view, a line above the panes says where the run stands.
        if self.cx.stop().is_some() && !(has_variables && has_source) {
            let [line, rest] = Layout::vertical([Length(1), Fill(1)]).areas(body);
            chrome::draw_position(&self.cx, buffer, line, !has_variables);
            self.drawn.body = rest;
            places = self.places();
        }

        for (pane, area) in &places.panes {
            self.draw_pane(buffer, *pane, *area);
        }

        let has_keys = self.parts.grids.has_focus() && !self.parts.overlays.is_open();
        if let (Some(area), Some(grid)) = (places.grid, self.parts.grids.shown_mut()) {
            grid.draw(&self.cx, buffer, area, has_keys);
            self.drawn.grid = Some(area);
            self.drawn.links.push((Link::CloseGrid, border::draw_cross(&self.cx.theme, buffer, area)));
        }

        let Some(source) = places.area_of(PaneId::Source) else { return body };
        self.draw_links_to_hidden(buffer, source, &places.hidden);

        // Above a grid the source has no lines to spare.
        if places.grid.is_some() { body } else { Rect { height: source.bottom() - body.y, ..body } }
    }

    /// Names the hidden panes on the source's lower border, where a click shows them again.
    fn draw_links_to_hidden(&mut self, buffer: &mut Buffer, source: Rect, hidden: &[PaneId]) {
        let mut titles = Vec::new();
        for region in hidden.iter().copied().filter_map(Region::of) {
            let title = Title::styled(format!("+{}", region.name()), self.cx.theme.quiet);
            titles.push(title.linked(Link::HideOrShow(region)));
        }

        let lower_border = Rect { y: source.bottom() - 1, ..source };
        self.drawn.links.extend(border::draw_titles(buffer, lower_border, titles));
    }

    fn footer(&self) -> Footer<'_> {
        Footer {
            overlay: self.parts.overlays.shown(),
            grid: self.parts.grids.focused(),
            focus: self.focused(),
            selection: self.selection(),
            is_on_query: self.parts.source.is_on_query(),
        }
    }

    /// The titles on a pane's upper border. A tab shows the names of all tabs.
    fn titles_of(&self, id: PaneId) -> Vec<Title> {
        if id == PaneId::Source {
            return self.parts.source.titles(&self.cx);
        }
        if !id.is_tab() {
            return vec![Title::bold(self.pane(id).name(&self.cx)).linked(Link::Pane(id))];
        }

        let mut titles = Vec::new();
        for tab in self.tabs() {
            let name = self.pane(tab).name(&self.cx);
            titles.push(Title::tab(&self.cx.theme, name, tab == id).linked(Link::Pane(tab)));
        }
        titles
    }

    fn draw_pane(&mut self, buffer: &mut Buffer, id: PaneId, area: Rect) {
        let has_focus = self.has_focus(id);
        let titles = self.titles_of(id);

        let inner = border::draw(&self.cx.theme, buffer, area, has_focus && !self.parts.overlays.is_open());
        let mut title_area = area;
        if let Some(region) = Region::of(id) {
            self.drawn.links.push((Link::HideOrShow(region), border::draw_cross(&self.cx.theme, buffer, area)));
            title_area = border::beside_cross(area);
        }
        self.drawn.links.extend(border::draw_titles(buffer, title_area, titles));
        self.drawn.panes.push((id, inner));

        if let Some(note) = self.update_pane(id, |pane, cx| pane.draw(cx, buffer, inner, has_focus)) {
            border::draw_corner(&self.cx.theme, buffer, area, &note);
        }
    }
}
