//! Keys, pasted text and the mouse, sent to whatever has the focus.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::App;
use crate::tui::actions::{self, Action, Scope};
use crate::tui::panes::PaneId;
use crate::tui::{Exit, chrome, overlays};

/// These actions still work over a page of text.
const IN_VIEWER: &[&str] = &[
    "up",
    "down",
    "page_up",
    "page_down",
    "top",
    "bottom",
    "back",
    "copy",
    "quit",
    "find",
    "find_next",
    "find_previous",
    "hex",
];

impl App {
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) => self.press(key),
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
        let toast = self.cx.take_toast();
        let count = self.count.take();
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            return self.close(Exit::Quit);
        }

        if key.code == KeyCode::Esc {
            self.parts.type_ahead.expect_commands();
        } else if self.parts.type_ahead.awaits_text() {
            return self.parts.type_ahead.keep(Event::Key(key));
        }

        let scope = self.scope_of(key);
        let action = self.cx.keymap.action(key, scope);
        let is_typing = self.parts.overlays.is_typing();

        // A terminal reports Esc and a quick next key as Alt with that key. In a prompt, Alt+B, F and D work on words.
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

        let Some(action) = action else { return self.count_on(count, key.code) };
        if let Some(count) = count
            && actions::move_counted(self, action.name, count)
        {
            return;
        }
        if let Some(toast) = toast.filter(|toast| chrome::toast_lines(toast, self.drawn.width()).is_none())
            && action.name == "help"
        {
            return overlays::view(self, "The whole message", vec![("", toast.text)]);
        }

        let is_letter = matches!(key.code, KeyCode::Char(_)) && (key.modifiers - KeyModifiers::SHIFT).is_empty();
        if scope == Scope::Grid && is_letter && action.moves_run() {
            return actions::explain_letter_in_grid(self);
        }
        self.run_action(action);
    }

    /// Digits before a key that moves are its count, as in `29G`.
    fn count_on(&mut self, count: Option<u32>, key: KeyCode) {
        if let Some(digit) = key.as_char().and_then(|key| key.to_digit(10))
            && !self.parts.overlays.is_open()
        {
            let count = count.unwrap_or(0).saturating_mul(10).saturating_add(digit);
            self.count = Some(count);
            self.cx.say(format!("{count}  ({} goes there)", self.cx.keymap.label("bottom")));
        }
    }

    /// Where the key is looked up first.
    fn scope_of(&self, key: KeyEvent) -> Scope {
        if self.is_page_key(key) {
            return Scope::Page;
        }
        if self.parts.grids.has_focus() {
            return Scope::Grid;
        }
        match self.focused() {
            PaneId::Places => Scope::Places,
            PaneId::Origin => Scope::Origin,
            _ => Scope::Anywhere,
        }
    }

    /// Whether the key works on a page of text that is open. Any other key closes the page, and goes to the pane below.
    fn is_page_key(&self, key: KeyEvent) -> bool {
        let action = self.cx.keymap.action(key, Scope::Page);
        self.parts.overlays.is_open() && action.is_some_and(|action| IN_VIEWER.contains(&action.name))
    }

    fn type_key(&mut self, key: KeyEvent) {
        overlays::press(self, key);
        if self.parts.overlays.is_typing() {
            return;
        }

        // A stop that came during the typing is shown once the prompt is cancelled.
        let has_unseen_stop = std::mem::take(&mut self.has_unseen_stop);
        if has_unseen_stop && key.code == KeyCode::Esc {
            actions::show_frame(self, 0);
        }
    }

    fn run_action(&mut self, action: &Action) {
        // While the AI waits for an answer, the person can only give it, quit, or pause the AI.
        if self.cx.state.access.question().is_some() && !matches!(action.name, "quit" | "pause_ai") {
            return;
        }

        // As in a pager, the key for quitting first closes what lies on top.
        if action.name == "quit" && (self.parts.overlays.close() || actions::close_grid(self)) {
            return;
        }

        if matches!(action.name, "help" | "find") && actions::turn_to_all_keys(self) && action.name == "help" {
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
}
