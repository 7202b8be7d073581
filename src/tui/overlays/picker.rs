//! A list that narrows as one types.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use tokio_util::task::AbortOnDropHandle;
use tui_input::Input;

use super::{Overlay, draw_input, edit};
use crate::tui::app::App;
use crate::tui::cursor::Cursor;
use crate::tui::text::{self, span};

const HEIGHT: u16 = 14;

#[derive(Clone)]
pub struct Choice {
    label: String,
    detail: String,
    pub take: Arc<dyn Fn(&mut App) + Send + Sync>,
}

/// Gets the text, and the choice that merely resembles it.
type Typed = fn(&mut App, &str, Option<Choice>);

pub struct Picker {
    pub title: String,
    input: Input,
    choices: Vec<Choice>,
    /// Indexes of choices, the best first.
    matches: Vec<usize>,
    cursor: Cursor,
    on_typing: Option<fn(&mut App, &str)>,
    /// Takes a text that no choice stands for.
    typed: Option<Typed>,
    /// Runs while more choices for the present text are on their way.
    pub search: Option<AbortOnDropHandle<()>>,
}

impl Choice {
    pub fn new(label: String, detail: String, take: impl Fn(&mut App) + Send + Sync + 'static) -> Self {
        Self { label, detail, take: Arc::new(take) }
    }
}

impl Picker {
    pub fn new(title: impl Into<String>, choices: Vec<Choice>) -> Self {
        let matches = (0..choices.len()).collect();
        Self {
            title: title.into(),
            input: Input::default(),
            choices,
            matches,
            cursor: Cursor::default(),
            on_typing: None,
            typed: None,
            search: None,
        }
    }

    pub fn on_typing(self, on_typing: fn(&mut App, &str)) -> Self {
        Self { on_typing: Some(on_typing), ..self }
    }

    pub fn or_typed(self, typed: Typed) -> Self {
        Self { typed: Some(typed), ..self }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    /// Replaces the choices with those found for `text`, and keeps a choice that the cursor was moved to.
    pub fn offer(&mut self, choices: Vec<Choice>, text: &str) {
        let chosen = self.selected().filter(|_| self.cursor.at > 0).map(|choice| choice.label.clone());
        self.choices = choices;
        self.narrow();
        self.cursor.at =
            self.matches.iter().position(|index| Some(&self.choices[*index].label) == chosen.as_ref()).unwrap_or(0);
        if self.text().trim() == text {
            self.search = None;
        }
    }

    fn selected(&self) -> Option<&Choice> {
        self.matches.get(self.cursor.at).map(|index| &self.choices[*index])
    }

    fn narrow(&mut self) {
        let text = self.text().trim().replace('*', " ");
        let pattern = Pattern::new(&text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let (mut matcher, mut scratch) = (Matcher::default(), Vec::new());
        let scores = self.choices.iter().enumerate().filter_map(|(index, Choice { label, .. })| {
            let score = pattern.score(Utf32Str::new(label, &mut scratch), &mut matcher)?;
            Some((
                !label.eq_ignore_ascii_case(&text),
                std::cmp::Reverse(score),
                if text.is_empty() { 0 } else { label.len() },
                index,
            ))
        });
        let mut scores: Vec<_> = scores.collect();
        scores.sort();
        self.matches = scores.into_iter().map(|(.., index)| index).collect();
        self.cursor = Cursor::default();
    }

    pub(super) fn press(mut self, app: &mut App, key: KeyEvent) {
        let before = self.text().to_owned();
        match key.code {
            KeyCode::Enter => return self.take(app),
            KeyCode::Down | KeyCode::Tab => self.cursor.move_by(1, self.matches.len()),
            KeyCode::Up | KeyCode::BackTab => self.cursor.move_by(-1, self.matches.len()),
            KeyCode::PageDown => self.cursor.move_by(HEIGHT as isize, self.matches.len()),
            KeyCode::PageUp => self.cursor.move_by(-(HEIGHT as isize), self.matches.len()),
            _ => edit(&mut self.input, key),
        }
        let (text, on_typing) = (self.text().to_owned(), self.on_typing);
        if text != before {
            self.narrow();
        }
        app.overlay = Some(Overlay::Picker(self));
        on_typing.filter(|_| text != before).into_iter().for_each(|on_typing| on_typing(app, &text));
    }

    /// A name that was typed faster than the search must not open something that merely resembles it.
    fn take(self, app: &mut App) {
        let text = self.text().trim();
        let is_settled =
            |choice: &&Choice| self.search.is_none() || self.cursor.at > 0 || choice.label.eq_ignore_ascii_case(text);
        match (self.selected().filter(is_settled), self.typed) {
            (Some(choice), _) => (choice.take)(app),
            (None, Some(typed)) if !text.is_empty() => typed(app, text, self.selected().cloned()),
            _ => app.say("Nothing matches."),
        }
    }

    pub(super) fn draw(&mut self, app: &mut App, buffer: &mut Buffer, body: Rect) -> Position {
        let height = if self.typed.is_some() { HEIGHT } else { self.choices.len().clamp(1, HEIGHT.into()) as u16 };
        let inner = app.draw_dialog(buffer, body, &self.title, (body.width.min(84), height + 1));
        let list = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };
        let labels =
            self.matches.iter().map(|index| text::width(&self.choices[*index].label)).max().unwrap_or(0).min(48);
        for (row, place) in self.cursor.view(self.matches.len(), list.height.into(), 1).enumerate() {
            let Choice { label, detail, .. } = &self.choices[self.matches[place]];
            let drawn = text::draw(
                buffer,
                list,
                row,
                vec![text::pad(label, labels + 2, false).into(), span(detail, app.theme.quiet)],
            );
            if place == self.cursor.at {
                buffer.set_style(drawn, app.theme.selected);
            }
        }
        if self.matches.is_empty() {
            let note = if self.search.is_some() {
                "Searching…"
            } else if self.text().is_empty() {
                ""
            } else {
                "Nothing matches."
            };
            text::draw(buffer, list, 0, span(note, app.theme.quiet));
        }
        draw_input(
            buffer,
            inner,
            span("> ", app.theme.accent.bold()),
            &self.input,
            span("type to search", app.theme.quiet),
        )
    }
}
