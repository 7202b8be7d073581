//! The mouse: scrolling, clicking, and dragging the borders between panes.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::App;
use crate::tui::actions;
use crate::tui::arrangement::Arrangement;
use crate::tui::border::Link;
use crate::tui::layout::Divider;

const WHEEL_ROWS: isize = 3;

/// A border that the mouse holds.
pub(super) struct Drag {
    divider: Divider,
    from: Position,
    has_moved: bool,
}

impl App {
    pub(super) fn point(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) {
        let position = Position::new(column, row);
        match kind {
            MouseEventKind::ScrollDown => self.turn_wheel(position, WHEEL_ROWS),
            MouseEventKind::ScrollUp => self.turn_wheel(position, -WHEEL_ROWS),
            MouseEventKind::Down(MouseButton::Left) if !self.are_panes_covered() => self.click(position),
            MouseEventKind::Drag(MouseButton::Left) => self.drag_to(position),
            MouseEventKind::Up(_) => self.end_drag(),
            _ => {}
        }
    }

    fn are_panes_covered(&self) -> bool {
        self.parts.overlays.is_open() || self.cx.state.access.question().is_some()
    }

    /// Scrolls what is under the mouse, or else what has the focus.
    fn turn_wheel(&mut self, position: Position, rows: isize) {
        if self.are_panes_covered() {
            actions::move_by(self, rows);
        } else if let Some((pane, _)) = self.drawn.pane_at(position) {
            actions::move_in(self, pane, rows);
        } else if self.drawn.has_grid_at(position)
            && let Some(grid) = self.parts.grids.shown_mut()
        {
            grid.move_by(rows);
        } else {
            actions::move_by(self, rows);
        }
    }

    fn click(&mut self, position: Position) {
        let divider = self.places().dividers.into_iter().find(|divider| divider.is_at(position));
        self.drag = divider.map(|divider| Drag { divider, from: position, has_moved: false });

        if let Some(link) = self.drawn.link_at(position) {
            match link {
                Link::Pane(pane) => self.focus_on(pane),
                Link::Include(uri) => self.parts.source.show(uri, None),
                Link::HideOrShow(region) => actions::toggle_region(self, region),
                Link::CloseGrid => _ = actions::close_grid(self),
            }
        } else if let Some((id, inside)) = self.drawn.pane_at(position) {
            let had_focus = self.has_focus(id);
            self.parts.focus.move_to(id);
            self.parts.grids.set_focus(false);
            self.update_pane(id, |pane, cx| pane.click(cx, inside, had_focus));
        } else if self.drawn.has_grid_at(position) {
            self.parts.grids.set_focus(true);
            if let Some(grid) = self.parts.grids.shown_mut() {
                grid.click(position);
            }
        }
    }

    fn drag_to(&mut self, position: Position) {
        if let Some(Drag { divider, from, has_moved }) = &mut self.drag {
            divider.grow(divider.gain(*from, position), &mut self.parts.arrangement);
            *has_moved = true;
        }
    }

    fn end_drag(&mut self) {
        if self.drag.take().is_some_and(|drag| drag.has_moved) {
            self.update(Arrangement::save);
        }
    }
}
