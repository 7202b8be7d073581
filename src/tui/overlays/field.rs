//! One line of text that is being typed, after a label, with its place in the history and its completions.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Paragraph, Widget};
use tokio_util::sync::{CancellationToken, DropGuard};
use tui_input::Input as Editor;
use tui_input::backend::crossterm::EventHandler;

use super::dialog;
use crate::tui::prompts::{Completion, Input, PromptHistory};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

pub struct Field {
    label: String,
    editor: Editor,
    /// The hint is shown while nothing has been typed.
    hint: String,
    input: Input,
    assistance: Assistance,
}

/// Why the text is not just what has been typed. Any other change of the text ends it.
enum Assistance {
    None,
    /// The text is the line so many `steps` back among those that start with the `draft`.
    Recalled {
        draft: String,
        steps: usize,
    },
    /// Dropping the guard ends the search for completions.
    Awaited {
        _search: DropGuard,
    },
    Completed {
        completion: Completion,
        chosen: usize,
    },
}

/// The keys that help in every field, also where Up and Tab have other jobs.
pub enum Shortcut {
    Earlier,
    Later,
    Complete,
}

impl Shortcut {
    pub fn of(key: KeyEvent) -> Option<Self> {
        match (key.code, key.modifiers) {
            (KeyCode::Char('p'), KeyModifiers::CONTROL) => Some(Self::Earlier),
            (KeyCode::Char('n'), KeyModifiers::CONTROL) => Some(Self::Later),
            (KeyCode::Char(' '), KeyModifiers::CONTROL) => Some(Self::Complete),
            _ => None,
        }
    }
}

impl Field {
    pub fn new(label: impl Into<String>, text: String, hint: &str) -> Self {
        Self {
            label: label.into(),
            editor: text.into(),
            hint: hint.into(),
            input: Input::Text,
            assistance: Assistance::None,
        }
    }

    pub fn text(&self) -> &str {
        self.editor.value()
    }

    pub fn before_caret(&self) -> &str {
        let end = self.text().char_indices().nth(self.editor.cursor());
        end.map_or(self.text(), |(end, _)| &self.text()[..end])
    }

    pub fn set_text(&mut self, text: String) {
        self.editor = text.into();
        self.assistance = Assistance::None;
    }

    pub fn input(&self) -> Input {
        self.input
    }

    pub fn set_input(&mut self, input: Input) {
        self.input = input;
    }

    pub fn is_recalled(&self) -> bool {
        matches!(self.assistance, Assistance::Recalled { .. })
    }

    /// Shows an earlier or a later line of those that start with what has been typed. After the latest one, the typed
    /// text comes back.
    pub fn recall(&mut self, history: &PromptHistory, earlier: bool) {
        let (draft, steps) = match &self.assistance {
            Assistance::Recalled { draft, steps } => (draft.clone(), *steps),
            _ => (self.text().to_owned(), 0),
        };

        let start = draft.to_lowercase();
        let fits = |line: &&String| **line != draft && line.to_lowercase().starts_with(&start);
        let lines: Vec<_> = history.lines(self.input).iter().rev().filter(fits).collect();

        let steps = if earlier { steps + 1 } else { steps.saturating_sub(1) }.min(lines.len());
        if steps == 0 {
            return self.set_text(draft);
        }
        self.set_text(lines[steps - 1].clone());
        self.assistance = Assistance::Recalled { draft, steps };
    }

    /// The token is cancelled when the text changes, the caret moves or the prompt closes.
    pub fn await_completion(&mut self) -> CancellationToken {
        let token = CancellationToken::new();
        self.assistance = Assistance::Awaited { _search: token.clone().drop_guard() };
        token
    }

    /// Puts in the first candidate. If there are more, they are listed.
    pub fn take_completion(&mut self, completion: Completion) {
        self.assistance = Assistance::None;
        if let Some(first) = completion.candidates.first() {
            self.replace_word(completion.start, first);
        }
        if completion.candidates.len() > 1 {
            self.assistance = Assistance::Completed { completion, chosen: 0 };
        }
    }

    pub fn has_candidates(&self) -> bool {
        matches!(self.assistance, Assistance::Completed { .. })
    }

    /// Puts in the next or the previous one of the listed candidates.
    pub fn choose_candidate(&mut self, forward: bool) {
        let Assistance::Completed { completion, chosen } = &mut self.assistance else { return };
        let count = completion.candidates.len();
        *chosen = (*chosen + if forward { 1 } else { count - 1 }) % count;
        let (start, word) = (completion.start, completion.candidates[*chosen].clone());
        self.replace_word(start, &word);
    }

    pub fn end_assistance(&mut self) {
        self.assistance = Assistance::None;
    }

    /// Replaces the text from this byte up to the caret.
    fn replace_word(&mut self, start: usize, word: &str) {
        let before = self.before_caret();
        let head = format!("{}{word}", &before[..start]);
        let caret = head.chars().count();
        self.editor = Editor::new(head + &self.text()[before.len()..]).with_cursor(caret);
    }

    /// Lists the candidates at the bottom of `body`.
    pub fn draw_candidates(&self, theme: &Theme, buffer: &mut Buffer, body: Rect) {
        let Assistance::Completed { completion: Completion { candidates, .. }, chosen } = &self.assistance else {
            return;
        };

        let title = format!("{} of {}", chosen + 1, candidates.len());
        let widest = candidates.iter().map(|candidate| text::width(candidate)).max().unwrap_or(0);
        let inner = dialog::draw_menu(theme, buffer, body, &title, widest.max(title.len() + 4) + 4, candidates.len());

        let height = usize::from(inner.height).max(1);
        let page_start = chosen / height * height;
        for (row, index) in (page_start..candidates.len()).take(height).enumerate() {
            let drawn = text::draw(buffer, inner, row, format!(" {}", candidates[index]));
            if index == *chosen {
                buffer.set_style(drawn, theme.selected);
            }
        }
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
        self.editor.handle_event(&Event::Key(key));
        self.end_assistance();
    }

    /// Inserts the text at the caret, with a blank for each control character.
    pub fn paste(&mut self, pasted: &str) {
        self.replace_word(self.before_caret().len(), &pasted.replace(char::is_control, " "));
        self.end_assistance();
    }

    /// Draws on the first row of `area`, and gives the place of the caret.
    pub fn draw(&self, theme: &Theme, buffer: &mut Buffer, area: Rect, is_active: bool) -> Position {
        let indent = text::width(&self.label).min(usize::from(area.width) * 2 / 3) as u16;
        let style = if is_active { theme.accent.bold() } else { Style::new() };
        text::draw(buffer, Rect { width: indent, ..area }, 0, span(&self.label, style));
        let place = Rect { x: area.x + indent, width: area.width - indent, height: 1, ..area };

        // Only the characters near the caret are measured, since the text may be very long.
        let room = usize::from(place.width).saturating_sub(1);
        let skipped = self.editor.cursor().saturating_sub(4 * room);
        let near: String = self.text().chars().skip(skipped).take(8 * room + 8).collect();
        let near = Editor::new(near).with_cursor(self.editor.cursor() - skipped);
        let scroll = near.visual_scroll(room);

        let shown =
            if self.text().is_empty() { span(&self.hint, theme.quiet) } else { text::clean(near.value()).into() };
        Paragraph::new(shown).scroll((0, scroll as u16)).render(place, buffer);
        Position::new(place.x + near.visual_cursor().saturating_sub(scroll) as u16, place.y)
    }
}
