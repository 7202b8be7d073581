//! Where each pane goes, and its border.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Block, BorderType, Widget};

use super::app::App;
use super::panes::Pane;
use super::text::{self, span};
use crate::engine::SourceUri;

/// Below this there is room for one side column only.
const WIDE: u16 = 110;
const SMALLEST: (u16, u16) = (40, 10);

/// A title that can be clicked.
#[derive(Clone)]
pub enum Title {
    Tab(Pane),
    Include(SourceUri),
}

impl App {
    pub fn draw(&mut self, frame: &mut Frame) {
        let (screen, buffer) = (frame.area(), frame.buffer_mut());
        self.areas.clear();
        self.titles.clear();
        if screen.width < SMALLEST.0 || screen.height < SMALLEST.1 {
            text::draw(buffer, screen, 0, format!("abapdbg needs {}×{}. q quits.", SMALLEST.0, SMALLEST.1));
            return;
        }
        let banner = self.banner();
        let [header, banner_area, body, footer] =
            Layout::vertical([Length(1), Length(banner.is_some().into()), Fill(1), Length(1)]).areas(screen);
        self.draw_header(buffer, header);
        banner.into_iter().for_each(|line| _ = text::draw(buffer, banner_area, 0, line));
        let mut above_tabs = body;
        if self.grids.is_empty() {
            for (pane, area) in self.places(body) {
                self.draw_pane(buffer, pane, area);
                above_tabs.height = if pane.is_tab() && area != body { area.y - body.y } else { above_tabs.height };
            }
        } else {
            self.draw_grid(buffer, body);
        }
        self.draw_footer(buffer, footer);
        let caret = self.draw_overlay(buffer, body, footer);
        self.draw_toast(buffer, if self.overlay.is_some() { body } else { above_tabs });
        self.draw_question(buffer, body);
        caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
    }

    fn places(&self, body: Rect) -> Vec<(Pane, Rect)> {
        if self.is_zoomed {
            return vec![(self.focus, body)];
        }
        let share = if self.focus.is_tab() { 2 } else { 1 };
        let tabs_height = (body.height * (1 + share) / 8).max(4 + 2 * share).min(body.height / 2);
        let [top, tabs] = Layout::vertical([Fill(1), Length(tabs_height)]).areas(body);
        let is_wide = body.width >= WIDE;
        let shows_objects = is_wide || self.focus == Pane::Objects || self.stop().is_none();
        let shows_stop = if is_wide { self.stop().is_some() || body.width >= 140 } else { !shows_objects };
        let objects_width = if shows_objects {
            (body.width / 6).clamp(22, 36) + if self.focus == Pane::Objects { 8 } else { 0 }
        } else {
            0
        };
        let stop_width = if shows_stop { (body.width * 3 / 10).clamp(33, 70).min(body.width / 2) } else { 0 };
        let [objects, source, side] =
            Layout::horizontal([Length(objects_width), Fill(1), Length(stop_width)]).areas(top);
        let most = side.height / if self.focus == Pane::Stack { 2 } else { 3 };
        let stack_height = (self.rows(Pane::Stack).len().min(100) as u16 + 2).max(side.height / 5).min(most.max(3));
        let [variables, stack] = Layout::vertical([Fill(1), Length(stack_height)]).areas(side);
        let places = [
            (Pane::Objects, objects),
            (Pane::Source, source),
            (Pane::Variables, variables),
            (Pane::Stack, stack),
            (self.tab, tabs),
        ];
        places.into_iter().filter(|(_, area)| !area.is_empty()).collect()
    }

    /// The pane with the focus has the heavy border. Gives the area inside.
    pub fn draw_box(
        &mut self,
        buffer: &mut Buffer,
        area: Rect,
        has_focus: bool,
        titles: Vec<(Span<'static>, Option<Title>)>,
    ) -> Rect {
        let (kind, style) =
            if has_focus { (BorderType::Thick, self.theme.accent) } else { (BorderType::Rounded, self.theme.quiet) };
        let block = Block::bordered().border_type(kind).border_style(style);
        let inner = block.inner(area);
        block.render(area, buffer);
        let mut free = Rect { y: area.y, height: 1, ..inner };
        for (title, target) in titles {
            let place = Rect { width: (text::width(&title.content) as u16 + 2).min(free.width), ..free };
            buffer.set_style(place, Style::reset());
            text::draw(buffer, place, 0, span(format!(" {} ", title.content), title.style));
            self.titles.extend(target.map(|target| (place, target)));
            (free.x, free.width) = (free.x + place.width, free.width - place.width);
        }
        inner
    }

    /// On the lower border, to the right.
    pub fn draw_corner(&self, buffer: &mut Buffer, area: Rect, note: &str) {
        let width = (text::width(note) as u16 + 2).min(area.width.saturating_sub(3));
        let place = Rect::new(area.right().saturating_sub(width + 2), area.bottom().saturating_sub(1), width, 1);
        text::draw(buffer, place, 0, span(format!(" {note} "), self.theme.quiet));
    }

    /// One of several, of which the chosen one is marked.
    pub fn tab_title(&self, name: String, is_chosen: bool) -> Span<'static> {
        if is_chosen { span(format!("[{name}]"), self.theme.accent.bold()) } else { span(name, self.theme.quiet) }
    }

    fn draw_pane(&mut self, buffer: &mut Buffer, pane: Pane, area: Rect) {
        let titles = match pane {
            Pane::Source => self.source_titles(),
            _ if pane.is_tab() => {
                Pane::TABS.map(|tab| (self.tab_title(self.pane_name(tab), tab == pane), Some(Title::Tab(tab)))).into()
            }
            _ => vec![(span(self.pane_name(pane), Style::new().bold()), Some(Title::Tab(pane)))],
        };
        let inner = self.draw_box(buffer, area, self.focus == pane && self.overlay.is_none(), titles);
        self.areas.insert(pane, inner);
        let corner =
            if pane == Pane::Source { self.draw_source(buffer, inner) } else { self.draw_list(buffer, pane, inner) };
        corner.into_iter().for_each(|note| self.draw_corner(buffer, area, &note));
    }
}
