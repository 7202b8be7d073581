//! A list that narrows as one types.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};
use tokio_util::task::AbortOnDropHandle;

use super::dialog;
use super::field::{Field, Shortcut};
use crate::tui::app::App;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::Callback;
use crate::tui::prompts::{self, Completion, Input, PromptHistory};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const HEIGHT: u16 = 14;

#[derive(Clone)]
pub struct Choice {
    label: String,
    detail: String,
    action: Arc<dyn Fn(&mut App) + Send + Sync>,
}

impl Choice {
    pub fn new(label: String, detail: String, action: impl Fn(&mut App) + Send + Sync + 'static) -> Self {
        Self { label, detail, action: Arc::new(action) }
    }

    pub fn select(&self, app: &mut App) {
        (self.action)(app);
    }
}

/// Lets choices that arrive late find the picker that they were fetched for, and no other.
#[derive(Clone, Copy, PartialEq)]
pub struct PickerId(u64);

/// Starts to look for more choices for the text.
type Search = fn(&mut App, PickerId, &str);
/// Takes a text that no choice stands for, and the choice that merely resembles it.
type Typed = fn(&mut App, &str, Option<Choice>);

pub struct Picker {
    id: PickerId,
    title: String,
    field: Field,
    choices: Vec<Choice>,
    /// The indexes of the choices that match, the best first.
    matches: Vec<usize>,
    cursor: Cursor,
    search: Option<Search>,
    typed: Option<Typed>,
    /// This task runs while more choices for the present text are on their way.
    searching: Option<AbortOnDropHandle<()>>,
}

impl Picker {
    pub fn new(title: impl Into<String>, choices: Vec<Choice>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: PickerId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            title: title.into(),
            field: Field::new("> ", String::new(), "type to search"),
            matches: (0..choices.len()).collect(),
            choices,
            cursor: Cursor::default(),
            search: None,
            typed: None,
            searching: None,
        }
    }

    pub fn with_search(self, search: Search) -> Self {
        Self { search: Some(search), ..self }
    }

    pub fn or_typed(self, typed: Typed) -> Self {
        Self { typed: Some(typed), ..self }
    }

    /// Says what is chosen here, which gives it completion and a history that may be saved.
    pub fn taking(mut self, input: Input) -> Self {
        self.field.set_input(input);
        self
    }

    pub(super) fn field(&mut self) -> &mut Field {
        &mut self.field
    }

    /// Gives the search that is due for the new text.
    pub(super) fn take_completion(&mut self, completion: Completion) -> Option<Callback> {
        self.field.take_completion(completion);
        self.follow_text()
    }

    pub fn id(&self) -> PickerId {
        self.id
    }

    /// The search ends when the text changes or the picker closes.
    pub fn await_choices(&mut self, search: impl Future<Output = ()> + Send + 'static) {
        self.searching = Some(AbortOnDropHandle::new(tokio::spawn(search)));
    }

    /// Replaces the choices with those found for `text`, and keeps a choice that the cursor was moved to.
    pub fn offer(&mut self, choices: Vec<Choice>, text: &str) {
        let chosen = if self.has_moved() { self.selected().map(|choice| choice.label.clone()) } else { None };
        self.choices = choices;
        self.narrow();

        if let Some(label) = chosen
            && let Some(place) = self.matches.iter().position(|index| self.choices[*index].label == label)
        {
            self.cursor.go_to(place);
        }

        if self.text() == text {
            self.searching = None;
        }
    }

    fn text(&self) -> &str {
        self.field.text().trim()
    }

    fn place(&self) -> usize {
        self.cursor.index(self.matches.len())
    }

    fn has_moved(&self) -> bool {
        self.place() > 0
    }

    /// Whether Up leaves the list for the history. A text that has been typed is not given up for that.
    fn is_above_list(&self) -> bool {
        self.field.input() != Input::Text && !self.has_moved() && (self.text().is_empty() || self.field.is_recalled())
    }

    fn selected(&self) -> Option<&Choice> {
        self.matches.get(self.place()).map(|index| &self.choices[*index])
    }

    /// Ranks the choices that match the text: an exact match first, then by score, then the shorter label.
    fn narrow(&mut self) {
        let text = self.text().replace('*', " ");
        let pattern = Pattern::new(&text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let mut matcher = Matcher::default();
        let mut scratch = Vec::new();

        let mut ranked = Vec::new();
        for (index, Choice { label, .. }) in self.choices.iter().enumerate() {
            if let Some(score) = pattern.score(Utf32Str::new(label, &mut scratch), &mut matcher) {
                let is_exact = label.eq_ignore_ascii_case(&text);
                let length = if text.is_empty() { 0 } else { label.len() };
                ranked.push((Reverse(is_exact), Reverse(score), length, index));
            }
        }

        ranked.sort();
        self.matches = ranked.into_iter().map(|(.., index)| index).collect();
        self.cursor = Cursor::default();
    }

    /// Narrows the list to a changed text. Gives the search that is due for it.
    fn follow_text(&mut self) -> Option<Callback> {
        self.narrow();
        self.searching = None;

        let search = self.search?;
        let id = self.id;
        let text = self.text().to_owned();
        if text.is_empty() { None } else { Some(Box::new(move |app| search(app, id, &text))) }
    }

    /// Gives the search that is due for the new text.
    pub(super) fn paste(&mut self, text: &str) -> Option<Callback> {
        self.field.paste(text);
        self.follow_text()
    }

    /// Opens the picker again, unless the key has ended it.
    pub(super) fn press(mut self, app: &mut App, key: KeyEvent) {
        let before = self.field.text().to_owned();
        let length = self.matches.len();

        // Up and Tab move in the list. Where they cannot, they do what they do in any prompt.
        let shortcut = match key.code {
            KeyCode::Up if self.is_above_list() => Some(Shortcut::Earlier),
            KeyCode::Tab if length == 0 || self.field.has_candidates() => Some(Shortcut::Complete),
            _ => Shortcut::of(key),
        };

        match (key.code, shortcut) {
            (KeyCode::Enter, _) => return self.submit(app),
            (_, Some(Shortcut::Earlier)) => self.field.recall(app.get(), true),
            (_, Some(Shortcut::Later)) => self.field.recall(app.get(), false),
            (_, Some(Shortcut::Complete)) if self.field.has_candidates() => self.field.choose_candidate(true),
            (_, Some(Shortcut::Complete)) => {
                super::pick(app, self);
                return prompts::complete(app);
            }
            (KeyCode::BackTab, _) if self.field.has_candidates() => self.field.choose_candidate(false),
            (KeyCode::Down | KeyCode::Tab, _) => self.cursor.move_by(1, length),
            (KeyCode::Up | KeyCode::BackTab, _) => self.cursor.move_by(-1, length),
            (KeyCode::PageDown, _) => self.cursor.move_by(HEIGHT as isize, length),
            (KeyCode::PageUp, _) => self.cursor.move_by(-(HEIGHT as isize), length),
            _ => self.field.press(key),
        }

        let search = if self.field.text() == before { None } else { self.follow_text() };
        super::pick(app, self);
        if let Some(search) = search {
            search(app);
        }
    }

    /// A name that was typed faster than the search must not open something that merely resembles it.
    fn submit(self, app: &mut App) {
        let text = self.text();
        if let Some(choice) = self.selected()
            && (self.searching.is_none() || self.has_moved() || choice.label.eq_ignore_ascii_case(text))
        {
            // A picker that only narrows a fixed list recalls what was typed, and not what that led to.
            self.record(app, if self.typed.is_some() { &choice.label } else { text });
            return choice.select(app);
        }

        self.record(app, text);
        match self.typed {
            Some(typed) if !text.is_empty() => typed(app, text, self.selected().cloned()),
            _ => app.cx().say("Nothing matches."),
        }
    }

    fn record(&self, app: &mut App, line: &str) {
        app.update(|history: &mut PromptHistory, cx| history.record(cx, self.field.input(), line));
    }

    /// Gives the place of the caret.
    pub(super) fn draw(&mut self, theme: &Theme, buffer: &mut Buffer, body: Rect) -> Position {
        let height = if self.typed.is_some() { HEIGHT } else { self.choices.len().clamp(1, HEIGHT.into()) as u16 };
        let inner = dialog::draw(theme, buffer, body, &self.title, Size::new(body.width.min(84), height + 1));
        let list = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };

        let widths = self.matches.iter().map(|index| text::width(&self.choices[*index].label));
        let label_width = widths.max().unwrap_or(0).min(48) + 2;
        for (row, place) in self.cursor.view(self.matches.len(), list.height.into(), 1).enumerate() {
            let Choice { label, detail, .. } = &self.choices[self.matches[place]];
            // A label is cut only to leave room for its detail.
            let columns = if detail.is_empty() { list.width.into() } else { label_width };
            let line = vec![text::pad(label, columns, false).into(), span(detail, theme.quiet)];
            let drawn = text::draw(buffer, list, row, line);
            if place == self.place() {
                buffer.set_style(drawn, theme.selected);
            }
        }

        if self.matches.is_empty() && !self.field.text().is_empty() {
            let note = match (&self.searching, self.typed) {
                (Some(_), _) => "Searching…",
                (None, Some(_)) => "Nothing matches. Enter tries what you typed.",
                (None, None) => "Nothing matches.",
            };
            text::draw(buffer, list, 0, span(note, theme.quiet));
        }

        self.field.draw_candidates(theme, buffer, body);
        self.field.draw(theme, buffer, inner, true)
    }
}
