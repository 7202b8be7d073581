//! Keys, pasted text and the mouse, sent to whatever has the focus.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::App;
use crate::tui::actions::{self, Action, Scope};
use crate::tui::border::Link;
use crate::tui::panes::PaneId;
use crate::tui::{Exit, overlays};

const WHEEL_ROWS: isize = 3;
/// These actions still work over a page of text.
const IN_VIEWER: [&str; 9] = ["up", "down", "page_up", "page_down", "top", "bottom", "back", "copy", "quit"];

impl App {
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Paste(text) => self.paste(text),
            Event::Mouse(mouse) => self.point(mouse),
            _ => {}
        }
        self.run_ready();
    }

    /// Pasted text goes only into a prompt, and is never taken for keys that step or quit.
    fn paste(&mut self, text: String) {
        if self.parts.type_ahead.awaits_text() {
            self.parts.type_ahead.keep(Event::Paste(text));
        } else {
            overlays::paste(self, &text);
        }
    }

    fn press(&mut self, key: KeyEvent) {
        self.cx.clear_toast();
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            return self.close(Exit::Quit);
        }
        if key.code == KeyCode::Esc {
            self.parts.type_ahead.expect_commands();
        } else if self.parts.type_ahead.awaits_text() {
            return self.parts.type_ahead.keep(Event::Key(key));
        }
        let scope = match self.focused() {
            _ if self.parts.grids.is_open() => Scope::Grid,
            PaneId::Places => Scope::Places,
            PaneId::Origin => Scope::Origin,
            _ => Scope::Anywhere,
        };
        let action = self.cx.keymap.action(key, scope);
        let is_typing = self.parts.overlays.is_typing();
        // Esc and a quick next key arrive as one. In a prompt, Alt+B, F and D work on words.
        if let KeyCode::Char(letter) = key.code
            && key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT
            && action.is_none()
            && !(is_typing && "bfd".contains(letter))
        {
            self.press(KeyCode::Esc.into());
            return self.press(key.code.into());
        }
        if is_typing {
            return self.type_key(key);
        }
        if self.parts.approval.answer(&self.cx, key.code) {
            return;
        }
        if let Some(action) = action {
            self.run_action(action);
        }
    }

    fn type_key(&mut self, key: KeyEvent) {
        overlays::press(self, key);
        if self.parts.overlays.is_typing() {
            return;
        }
        let has_unseen_stop = std::mem::take(&mut self.has_unseen_stop);
        if has_unseen_stop && key.code == KeyCode::Esc {
            actions::show_frame(self, 0);
        }
    }

    fn run_action(&mut self, action: &Action) {
        if self.cx.state.access.question().is_some() && !matches!(action.name, "quit" | "pause_ai") {
            return;
        }
        if !IN_VIEWER.contains(&action.name) {
            let has_closed_viewer = self.parts.overlays.close();
            // The keys that open a page of text close it too, and then do nothing more.
            if has_closed_viewer && matches!(action.name, "enter" | "help" | "inspect" | "describe") {
                return;
            }
        }
        (action.run)(self, "");
    }

    fn point(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) {
        let position = Position::new(column, row);
        let is_covered = self.parts.overlays.is_open() || self.cx.state.access.question().is_some();
        let rows = match kind {
            MouseEventKind::ScrollDown => WHEEL_ROWS,
            MouseEventKind::ScrollUp => -WHEEL_ROWS,
            MouseEventKind::Down(MouseButton::Left) if !is_covered => return self.click(position),
            _ => return,
        };
        match self.drawn.pane_at(position) {
            Some((pane, _)) if !is_covered => actions::move_in(self, pane, rows),
            _ => actions::move_by(self, rows),
        }
    }

    fn click(&mut self, position: Position) {
        if let Some(link) = self.drawn.link_at(position) {
            match link {
                Link::Pane(pane) => self.focus_on(pane),
                Link::Include(uri) => self.parts.source.show(uri, None),
            }
        } else if let Some((id, inside)) = self.drawn.pane_at(position) {
            let had_focus = self.focused() == id;
            self.parts.focus.move_to(id);
            self.update_pane(id, |pane, cx| pane.click(cx, inside, had_focus));
        } else if let Some(grid) = self.parts.grids.shown_mut() {
            grid.click(position);
        }
    }
}
