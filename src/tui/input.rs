//! Keys and the mouse, sent to whatever has the focus.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::action::Scope;
use super::app::App;
use super::layout::Title;
use super::overlays::Overlay;
use super::panes::Pane;

const WHEEL_ROWS: isize = 3;
/// What still works over a page of text.
const IN_VIEWER: [&str; 9] = ["up", "down", "page_up", "page_down", "top", "bottom", "back", "copy", "quit"];

impl App {
    pub fn is_typing(&self) -> bool {
        matches!(self.overlay, Some(Overlay::Form(_) | Overlay::Picker(_) | Overlay::Confirm(_)))
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            // Pasted text is never taken for keys that step or quit.
            Event::Paste(text) if matches!(self.overlay, Some(Overlay::Form(_) | Overlay::Picker(_))) => {
                let characters = text.trim().chars().take(10_000).map(|c| if c.is_control() { ' ' } else { c });
                characters.for_each(|character| self.press(KeyCode::Char(character).into()));
            }
            Event::Mouse(mouse) => self.point(mouse),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyEvent) {
        self.toast = None;
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            self.exit = Some(super::Exit::Quit);
            return;
        }
        if self.keep_for_prompt(key) {
            return;
        }
        // Esc and a quick next key arrive as one. In a prompt, Alt+B, F and D work on words.
        if let (KeyCode::Char(letter), KeyModifiers::ALT) = (key.code, key.modifiers - KeyModifiers::SHIFT)
            && self.keymap.action(key, self.scope()).is_none()
            && !(self.is_typing() && "bfd".contains(letter))
        {
            self.press(KeyCode::Esc.into());
            return self.press(key.code.into());
        }
        if self.is_typing() {
            self.type_in_overlay(key);
            if !self.is_typing() && std::mem::take(&mut self.has_unseen_stop) && key.code == KeyCode::Esc {
                self.show_frame(0);
            }
            return;
        }
        let action = self.keymap.action(key, self.scope());
        let gone = self.drawn_question.take_if(|_| self.state.access.question().is_none());
        let has_lapsed = gone.is_some() && gone != self.answered_question;
        match (self.state.access.question(), key.code, action) {
            (Some(question), KeyCode::Char('y' | 'Y'), _) if self.drawn_question.as_ref() == Some(question) => {
                self.answered_question.insert(question.clone()).answer(true)
            }
            (Some(question), KeyCode::Char('n' | 'N') | KeyCode::Esc, _) => {
                self.answered_question.insert(question.clone()).answer(false)
            }
            // An answer that comes too late must not be taken for a step.
            (None, KeyCode::Char('y' | 'Y' | 'n' | 'N'), _) if has_lapsed => {
                self.say("The AI's request has lapsed, so this key did nothing.")
            }
            (Some(_), _, Some(action)) if !matches!(action.name, "quit" | "pause_ai") => {}
            (_, _, Some(action)) if self.overlay.is_some() && !IN_VIEWER.contains(&action.name) => {
                self.overlay = None;
                if !matches!(action.name, "enter" | "help" | "inspect") {
                    (action.run)(self, "");
                }
            }
            (_, _, Some(action)) => (action.run)(self, ""),
            (_, _, None) => {}
        }
    }

    fn scope(&self) -> Scope {
        if self.grids.is_empty() { Scope::Anywhere } else { Scope::Grid }
    }

    fn point(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) {
        let position = Position::new(column, row);
        let pane = self.areas.iter().find(|(_, area)| area.contains(position)).map(|(pane, area)| (*pane, *area));
        let title = self.titles.iter().find(|(area, _)| area.contains(position)).map(|(_, title)| title.clone());
        let is_covered = self.overlay.is_some() || self.state.access.question().is_some();
        match kind {
            MouseEventKind::ScrollDown | MouseEventKind::ScrollUp => {
                let rows = if kind == MouseEventKind::ScrollDown { WHEEL_ROWS } else { -WHEEL_ROWS };
                match pane.filter(|_| !is_covered) {
                    Some((pane, _)) => self.move_in(pane, rows),
                    None => self.move_by(rows),
                }
            }
            MouseEventKind::Down(MouseButton::Left) if !is_covered => match (title, pane) {
                (Some(Title::Tab(pane)), _) => self.focus_on(pane),
                (Some(Title::Include(uri)), _) => self.show(uri, None),
                (None, Some((pane, area))) => self.click(pane, usize::from(row - area.y), column - area.x),
                (None, None) => self.click_grid(position),
            },
            _ => {}
        }
    }

    fn click(&mut self, pane: Pane, row: usize, column: u16) {
        let was_focused = std::mem::replace(&mut self.focus, pane) == pane;
        if pane == Pane::Source {
            return self.click_source(row, column);
        }
        let length = self.rows(pane).len();
        let cursor = self.cursors.entry(pane).or_default();
        let (before, clicked) = (cursor.index(length), cursor.top() + row);
        if clicked < length {
            (cursor.at, cursor.follows) = (clicked, false);
            if matches!(pane, Pane::Objects | Pane::Stack) || (was_focused && before == clicked) {
                self.enter();
            }
        }
    }
}
