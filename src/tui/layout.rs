//! Which pane has the focus, and where each pane goes because of it.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Direction, Layout, Position, Rect};

use super::arrangement::{Arrangement, Extent};
use super::panes::PaneId;

/// From this width on, the source has at least `CODE_WIDTH` columns of code beside another pane. Below it, only a pane
/// that has the focus stands beside the source.
const WIDE: u16 = 110;
const CODE_WIDTH: u16 = 72;
/// The rows that the source and a strip of variables below it need together.
const STRIP_ROOM: u16 = 15;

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
}

/// What the places depend on, besides the focus and the person's arrangement.
pub struct Scene {
    pub body: Rect,
    pub has_source: bool,
    pub has_stop: bool,
    pub stack_rows: usize,
    /// The columns that the source's marks and line numbers take.
    pub gutter: u16,
    pub has_grid: bool,
    pub is_in_grid: bool,
}

#[derive(Default)]
pub struct Places {
    pub panes: Vec<(PaneId, Rect)>,
    pub grid: Option<Rect>,
    pub dividers: Vec<Divider>,
    /// The panes that would be in view if the person had not hidden them.
    pub hidden: Vec<PaneId>,
}

/// The border between a part that can be resized and the rest of `whole`.
#[derive(Clone, Copy)]
pub struct Divider {
    pub extent: Extent,
    whole: Rect,
    part: Rect,
}

impl Divider {
    fn length_of(&self, area: Rect) -> u16 {
        if self.extent.is_width() { area.width } else { area.height }
    }

    /// Each of the two neighbours has a border of its own, and either will do.
    pub fn is_at(&self, position: Position) -> bool {
        let (edge, at) = match self.extent {
            Extent::Objects => (self.part.right(), position.x),
            Extent::Side => (self.part.x, position.x),
            _ => (self.part.y, position.y),
        };
        self.whole.contains(position) && (at == edge || at + 1 == edge)
    }

    /// How many cells the part gains if the border is dragged so.
    pub fn gain(&self, from: Position, to: Position) -> i16 {
        match self.extent {
            Extent::Objects => to.x.wrapping_sub(from.x).cast_signed(),
            Extent::Side => from.x.wrapping_sub(to.x).cast_signed(),
            _ => from.y.wrapping_sub(to.y).cast_signed(),
        }
    }

    pub fn grow(&self, cells: i16, arrangement: &mut Arrangement) {
        let total = self.length_of(self.whole);
        let size = bounded(self.extent, self.length_of(self.part).saturating_add_signed(cells), total);
        arrangement.set_size(self.extent, size, total);
    }
}

/// Limits a size, so that both the part and its neighbour stay large enough to be of use.
fn bounded(extent: Extent, size: u16, total: u16) -> u16 {
    let (least, rest) = if extent.is_width() { (14, 20) } else { (3, 4) };
    size.min(total.saturating_sub(rest)).max(least).min(total)
}

impl Places {
    pub fn new(focus: &Focus, arrangement: &Arrangement, scene: &Scene) -> Self {
        let mut planner = Planner { focus, arrangement, scene, places: Self::default() };
        if focus.is_zoomed && scene.is_in_grid {
            planner.places.grid = Some(scene.body);
        } else if focus.is_zoomed {
            planner.places.panes.push((focus.pane, scene.body));
        } else {
            let top = planner.place_bottom();
            let source = planner.place_side(top);
            planner.places.panes.push((PaneId::Source, source));
        }
        planner.places
    }

    pub fn area_of(&self, pane: PaneId) -> Option<Rect> {
        self.panes.iter().find(|(known, _)| *known == pane).map(|(_, area)| *area)
    }
}

struct Planner<'a> {
    focus: &'a Focus,
    arrangement: &'a Arrangement,
    scene: &'a Scene,
    places: Places,
}

impl Planner<'_> {
    fn has_focus(&self, pane: PaneId) -> bool {
        self.focus.pane == pane && !self.scene.is_in_grid
    }

    /// Tells whether the pane gets a place, and notes it as hidden if not. A hidden pane is in view for as long as it
    /// has the focus.
    fn admits(&mut self, pane: PaneId) -> bool {
        let is_shown = self.has_focus(pane) || !self.arrangement.hides(pane);
        if !is_shown {
            self.places.hidden.push(pane);
        }
        is_shown
    }

    /// Gives the part, and the rest of `whole`. The part has the size that the person has chosen, or else `default`.
    fn split(&mut self, whole: Rect, extent: Extent, default: u16) -> (Rect, Rect) {
        let total = if extent.is_width() { whole.width } else { whole.height };
        let size = Length(bounded(extent, self.arrangement.size(extent, total).unwrap_or(default), total));

        let (part, rest) = match extent {
            Extent::Objects => {
                let [part, rest] = Layout::horizontal([size, Fill(1)]).areas(whole);
                (part, rest)
            }
            _ => {
                let direction = if extent.is_width() { Direction::Horizontal } else { Direction::Vertical };
                let [rest, part] = Layout::new(direction, [Fill(1), size]).areas(whole);
                (part, rest)
            }
        };

        self.places.dividers.push(Divider { extent, whole, part });
        (part, rest)
    }

    /// Places the grid or else the tabs. Gives what is left above.
    fn place_bottom(&mut self) -> Rect {
        let Scene { body, has_stop, has_grid, .. } = *self.scene;
        let tab = self.focus.tab;
        let half = body.height / 2;

        if has_grid && !self.has_focus(tab) {
            // With no run to watch, the rows matter more than the code.
            let (grid, top) = self.split(body, Extent::Grid, if has_stop { half } else { half + half / 2 });
            self.places.grid = Some(grid);
            return top;
        }

        if !self.admits(tab) {
            return body;
        }

        let (extent, default) = self.default_tabs_height();
        let (tabs, top) = self.split(body, extent, default.min(half));
        self.places.panes.push((tab, tabs));
        top
    }

    /// Which of the saved heights the tabs have now, and their height if none is saved. They grow with the focus.
    fn default_tabs_height(&self) -> (Extent, u16) {
        let Scene { body, has_stop, .. } = *self.scene;
        let tab = self.focus.tab;
        let half = body.height / 2;
        let extent = if has_stop { Extent::TabsAtStop } else { Extent::Tabs };

        if self.has_focus(tab) && matches!(tab, PaneId::Origin | PaneId::Measure) {
            (Extent::Origin, half)
        } else if self.has_focus(tab) {
            (extent, (half * 3 / 4).max(8))
        } else if tab == PaneId::Server && has_stop {
            (extent, (body.height / 6).clamp(4, 5))
        } else {
            (extent, (half / 2).max(6))
        }
    }

    /// Places the object tree, or at a stop the variables and the stack. Gives what is left for the source.
    fn place_side(&mut self, top: Rect) -> Rect {
        let Scene { has_source, has_stop, .. } = *self.scene;
        let is_narrow = top.width < WIDE;
        if self.has_focus(PaneId::Objects) || !(has_stop || (is_narrow && has_source)) {
            self.place_objects(top)
        } else if !has_stop {
            top
        } else if is_narrow {
            self.place_strip(top)
        } else {
            self.place_variables_and_stack(top)
        }
    }

    /// Places the variables and the stack below the source, which so keeps its whole width.
    fn place_strip(&mut self, top: Rect) -> Rect {
        let has_focus = self.has_focus(PaneId::Variables) || self.has_focus(PaneId::Stack);
        let shown = self.admitted_at_stop();
        if shown.is_empty() || (top.height < STRIP_ROOM && !has_focus) {
            return top;
        }

        let (strip, source) =
            self.split(top, Extent::Stack, if has_focus { top.height * 3 / 5 } else { top.height * 2 / 5 });
        let shares = shown.iter().map(|pane| Fill(if *pane == PaneId::Variables { 3 } else { 2 }));
        let areas = Layout::horizontal(shares).split(strip);
        self.places.panes.extend(shown.into_iter().zip(areas.iter().copied()));
        source
    }

    fn admitted_at_stop(&mut self) -> Vec<PaneId> {
        [PaneId::Variables, PaneId::Stack].into_iter().filter(|pane| self.admits(*pane)).collect()
    }

    fn place_objects(&mut self, top: Rect) -> Rect {
        if !self.admits(PaneId::Objects) {
            return top;
        }

        let default = (top.width / 6).clamp(22, 36) + if self.has_focus(PaneId::Objects) { 8 } else { 0 };
        let (objects, source) = self.split(top, Extent::Objects, self.sparing_code(default));
        self.places.panes.push((PaneId::Objects, objects));
        source
    }

    fn place_variables_and_stack(&mut self, top: Rect) -> Rect {
        let shown = self.admitted_at_stop();
        if shown.is_empty() {
            return top;
        }

        // The column grows more slowly than the terminal, so a wider terminal never gives the code less room.
        let width = (33 + top.width.saturating_sub(WIDE).min(120) / 3).min(top.width / 2);
        let (side, source) = self.split(top, Extent::Side, self.sparing_code(width));
        if let [only] = shown[..] {
            self.places.panes.push((only, side));
            return source;
        }

        let tallest = side.height / if self.has_focus(PaneId::Stack) { 2 } else { 3 };
        let height = (self.scene.stack_rows.min(100) as u16 + 2).max(side.height / 5).min(tallest);
        let (stack, variables) = self.split(side, Extent::Stack, height);
        self.places.panes.extend([(PaneId::Variables, variables), (PaneId::Stack, stack)]);
        source
    }

    /// Narrows a column beside the source, if a wide terminal would otherwise cut lines of the classic length.
    fn sparing_code(&self, width: u16) -> u16 {
        width.min(self.scene.body.width.max(WIDE) - (CODE_WIDTH + self.scene.gutter + 2))
    }
}
