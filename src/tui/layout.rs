//! Which pane has the focus, and where each pane goes because of it.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::panes::PaneId;

/// Below this width there is room for one side column only.
const WIDE: u16 = 110;
/// From this width on, the variables and the stack keep their column even while no run is stopped.
const VERY_WIDE: u16 = 140;

pub struct Focus {
    pane: PaneId,
    /// The tab that is shown at the bottom. If a tab has the focus, it is this one.
    tab: PaneId,
    is_zoomed: bool,
}

impl Default for Focus {
    fn default() -> Self {
        Self { pane: PaneId::Source, tab: PaneId::Server, is_zoomed: false }
    }
}

impl Focus {
    pub fn pane(&self) -> PaneId {
        self.pane
    }

    pub fn tab(&self) -> PaneId {
        self.tab
    }

    pub fn move_to(&mut self, pane: PaneId) {
        self.pane = pane;
        if pane.is_tab() {
            self.tab = pane;
        }
    }

    /// The tab takes the focus only from the tab that it replaces.
    pub fn show_tab(&mut self, tab: PaneId) {
        self.tab = tab;
        if self.pane.is_tab() {
            self.pane = tab;
        }
    }

    pub fn toggle_zoom(&mut self) {
        self.is_zoomed = !self.is_zoomed;
    }

    /// Tells whether a pane was zoomed.
    pub fn end_zoom(&mut self) -> bool {
        std::mem::take(&mut self.is_zoomed)
    }

    /// Gives the panes that are in view, each with its area.
    pub fn places(&self, body: Rect, has_stop: bool, stack_rows: usize) -> Vec<(PaneId, Rect)> {
        if self.is_zoomed {
            return vec![(self.pane, body)];
        }
        let share = match self.pane {
            PaneId::Origin => 3,
            pane if pane.is_tab() => 2,
            _ => 1,
        };
        let tabs_height = (body.height * (1 + share) / 8).max(4 + 2 * share).min(body.height / 2);
        let [top, tabs] = Layout::vertical([Fill(1), Length(tabs_height)]).areas(body);

        let (objects_width, side_width) = self.side_widths(body.width, has_stop);
        let [objects, source, side] =
            Layout::horizontal([Length(objects_width), Fill(1), Length(side_width)]).areas(top);

        let tallest = side.height / if self.pane == PaneId::Stack { 2 } else { 3 };
        let stack_height = (stack_rows.min(100) as u16 + 2).max(side.height / 5).min(tallest.max(3));
        let [variables, stack] = Layout::vertical([Fill(1), Length(stack_height)]).areas(side);
        let places = [
            (PaneId::Objects, objects),
            (PaneId::Source, source),
            (PaneId::Variables, variables),
            (PaneId::Stack, stack),
            (self.tab, tabs),
        ];
        places.into_iter().filter(|(_, area)| !area.is_empty()).collect()
    }

    /// Gives the widths of the columns to the left and to the right of the source.
    fn side_widths(&self, width: u16, has_stop: bool) -> (u16, u16) {
        let is_in_objects = self.pane == PaneId::Objects;
        let left = (width / 6).clamp(22, 36) + if is_in_objects { 8 } else { 0 };
        let right = (width * 3 / 10).clamp(33, 70).min(width / 2);
        if width >= VERY_WIDE || (width >= WIDE && has_stop) {
            (left, right)
        } else if is_in_objects || !has_stop {
            (left, 0)
        } else {
            (0, right)
        }
    }
}
