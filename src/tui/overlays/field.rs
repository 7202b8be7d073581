//! One line of text that is being typed, after a label.

use crossterm::event::{Event, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Paragraph, Widget};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

pub struct Field {
    label: String,
    input: Input,
    /// The hint is shown while nothing has been typed.
    hint: String,
}

impl Field {
    pub fn new(label: impl Into<String>, text: String, hint: &str) -> Self {
        Self { label: label.into(), input: text.into(), hint: hint.into() }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    pub fn set_text(&mut self, text: String) {
        self.input = text.into();
    }

    pub fn set_hint(&mut self, hint: &str) {
        self.hint = text::clean(hint).into();
    }

    pub fn press(&mut self, key: KeyEvent) {
        let key = match key.modifiers {
            // AltGr, which Windows reports as Ctrl+Alt, types a character.
            held if held.contains(KeyModifiers::CONTROL | KeyModifiers::ALT) => key.code.into(),
            // tui-input knows the keys for words as Meta, which terminals report as Alt.
            KeyModifiers::ALT => KeyEvent::new(key.code, KeyModifiers::META),
            _ => key,
        };
        self.input.handle_event(&Event::Key(key));
    }

    /// Inserts the text at the caret, with a blank for each control character.
    pub fn paste(&mut self, pasted: &str) {
        let caret = self.input.cursor();
        let mut text: String = self.text().chars().take(caret).collect();
        text.extend(pasted.chars().map(|character| if character.is_control() { ' ' } else { character }));
        text.extend(self.text().chars().skip(caret));
        self.input = Input::new(text).with_cursor(caret + pasted.chars().count());
    }

    /// Draws on the first row of `area`, and gives the place of the caret.
    pub fn draw(&self, theme: &Theme, buffer: &mut Buffer, area: Rect, is_active: bool) -> Position {
        let indent = text::width(&self.label).min(usize::from(area.width) * 2 / 3) as u16;
        let style = if is_active { theme.accent.bold() } else { Style::new() };
        text::draw(buffer, Rect { width: indent, ..area }, 0, span(&self.label, style));
        let place = Rect { x: area.x + indent, width: area.width - indent, height: 1, ..area };

        // Only the characters near the caret are measured, since the text may be very long.
        let room = usize::from(place.width).saturating_sub(1);
        let skipped = self.input.cursor().saturating_sub(4 * room);
        let near: String = self.text().chars().skip(skipped).take(8 * room + 8).collect();
        let near = Input::new(near).with_cursor(self.input.cursor() - skipped);
        let scroll = near.visual_scroll(room);
        let shown =
            if self.text().is_empty() { span(&self.hint, theme.quiet) } else { text::clean(near.value()).into() };
        Paragraph::new(shown).scroll((0, scroll as u16)).render(place, buffer);
        Position::new(place.x + near.visual_cursor().saturating_sub(scroll) as u16, place.y)
    }
}
