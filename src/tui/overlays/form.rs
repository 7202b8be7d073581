//! A prompt in the footer, or a dialog of several fields.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};
use ratatui::widgets::{Clear, Widget};

use super::dialog;
use super::field::{Field, Shortcut};
use crate::tui::actions::suggestions;
use crate::tui::app::App;
use crate::tui::prompts::{self, Input, PromptHistory};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MIN_LABEL_WIDTH: usize = 11;

/// Takes the text of each field. A failure keeps the form open, with what has been typed.
type Submit = Box<dyn Fn(&mut App, &[&str]) -> Result<(), String> + Send>;

enum Kind {
    /// An empty answer stands for the offer.
    Prompt {
        offer: Option<String>,
    },
    CommandLine,
    Dialog {
        title: String,
        /// Whether Enter starts a run, where it otherwise saves.
        runs: bool,
        note: Option<&'static str>,
    },
}

pub struct Form {
    kind: Kind,
    fields: Vec<Field>,
    active: usize,
    submit: Submit,
}

impl Form {
    pub fn prompt(label: impl Into<String>, submit: impl Fn(&mut App, &str) + Send + 'static) -> Self {
        Self::one_line(Kind::Prompt { offer: None }, format!(" {} ", label.into()), submit)
    }

    pub fn command_line(submit: fn(&mut App, &str)) -> Self {
        Self::one_line(Kind::CommandLine, ":".into(), submit).taking(Input::Command)
    }

    fn one_line(kind: Kind, label: String, submit: impl Fn(&mut App, &str) + Send + 'static) -> Self {
        let submit: Submit = Box::new(move |app, typed| {
            submit(app, typed[0].trim());
            Ok(())
        });
        Self { kind, fields: vec![Field::new(label, String::new(), "")], active: 0, submit }
    }

    /// Says what a prompt takes, which gives it completion and a history that may be saved.
    pub fn taking(self, input: Input) -> Self {
        self.taking_each(&[input])
    }

    pub fn taking_each(mut self, inputs: &[Input]) -> Self {
        for (field, input) in self.fields.iter_mut().zip(inputs) {
            field.set_input(*input);
        }
        self
    }

    pub(super) fn field(&mut self) -> &mut Field {
        &mut self.fields[self.active]
    }

    /// Gives a prompt an answer that Enter accepts and Tab fills in.
    pub fn offering(mut self, offer: Option<String>) -> Self {
        self.set_offer(offer);
        self
    }

    /// What has been typed stays.
    pub fn set_offer(&mut self, offer: Option<String>) {
        self.fields[0].set_hint(offer.as_deref().unwrap_or_default());
        self.kind = Kind::Prompt { offer };
    }

    /// Each field is given by its label, its text and its hint.
    pub fn dialog(
        title: String,
        fields: Vec<(&str, String, &str)>,
        submit: impl Fn(&mut App, &[&str]) -> Result<(), String> + Send + 'static,
    ) -> Self {
        let width = fields.iter().map(|(label, ..)| text::width(label) + 2).fold(MIN_LABEL_WIDTH, usize::max);
        let fields = fields.into_iter().map(|(label, text, hint)| Field::new(format!("{label:<width$}"), text, hint));
        let kind = Kind::Dialog { title, runs: false, note: None };
        Self { kind, fields: fields.collect(), active: 0, submit: Box::new(submit) }
    }

    /// For a dialog whose Enter starts a run. `remark` stands below its fields.
    pub fn that_runs(mut self, remark: Option<&'static str>) -> Self {
        if let Kind::Dialog { runs, note, .. } = &mut self.kind {
            (*runs, *note) = (true, remark);
        }
        self
    }

    pub fn runs(&self) -> bool {
        matches!(self.kind, Kind::Dialog { runs: true, .. })
    }

    pub(super) fn paste(&mut self, text: &str) {
        self.fields[self.active].paste(text);
    }

    /// Opens the form again, unless the key has ended it.
    pub(super) fn press(mut self, app: &mut App, key: KeyEvent) {
        let count = self.fields.len();
        let is_dialog = matches!(self.kind, Kind::Dialog { .. });
        let field = &mut self.fields[self.active];
        let is_empty = field.text().is_empty();

        // In a dialog, Up, Down and Tab move between the fields.
        let shortcut = match key.code {
            KeyCode::Up if !is_dialog => Some(Shortcut::Earlier),
            KeyCode::Down if !is_dialog => Some(Shortcut::Later),
            KeyCode::Tab if !is_dialog => Some(Shortcut::Complete),
            _ => Shortcut::of(key),
        };

        match (key.code, shortcut, &self.kind) {
            (KeyCode::Enter, ..) => match self.submit(app) {
                Ok(()) => return,
                Err(problem) => app.cx().complain(problem),
            },
            (KeyCode::Backspace, _, Kind::CommandLine) if is_empty => return,
            (KeyCode::Tab | KeyCode::Right, _, Kind::Prompt { offer: Some(offer) }) if is_empty => {
                field.set_text(offer.clone());
            }
            (KeyCode::Tab | KeyCode::Down, ..) | (_, Some(Shortcut::Complete), _) if field.has_candidates() => {
                field.choose_candidate(true);
            }
            (KeyCode::BackTab | KeyCode::Up, ..) if field.has_candidates() => field.choose_candidate(false),
            (_, Some(Shortcut::Earlier), _) => field.recall(app.get(), true),
            (_, Some(Shortcut::Later), _) => field.recall(app.get(), false),
            (_, Some(Shortcut::Complete), _) => {
                super::ask(app, self);
                return prompts::complete(app);
            }
            (KeyCode::Tab | KeyCode::Down, ..) => self.activate((self.active + 1) % count),
            (KeyCode::BackTab | KeyCode::Up, ..) => self.activate((self.active + count - 1) % count),
            _ => field.press(key),
        }
        super::ask(app, self);
    }

    fn activate(&mut self, index: usize) {
        self.field().end_assistance();
        self.active = index;
    }

    /// An offer that is merely accepted was not typed, so it stays out of the history.
    fn submit(&self, app: &mut App) -> Result<(), String> {
        for field in &self.fields {
            app.update(|history: &mut PromptHistory, cx| history.record(cx, field.input(), field.text()));
        }
        (self.submit)(app, &self.answers())
    }

    fn answers(&self) -> Vec<&str> {
        match &self.kind {
            Kind::Prompt { offer: Some(offer) } if self.fields[0].text().is_empty() => vec![offer],
            _ => self.fields.iter().map(Field::text).collect(),
        }
    }

    /// Whether the commands are listed with their help, and not the field's candidates.
    fn lists_commands(&self) -> bool {
        matches!(self.kind, Kind::CommandLine) && !self.fields[0].has_candidates()
    }

    /// Gives the place of the caret.
    pub(super) fn draw(&self, theme: &Theme, buffer: &mut Buffer, body: Rect, footer: Rect) -> Position {
        let area = match &self.kind {
            Kind::Dialog { title, note, .. } => self.draw_dialog(theme, buffer, body, title, *note),
            Kind::CommandLine if self.lists_commands() => {
                draw_suggestions(theme, buffer, body, self.fields[0].text());
                footer
            }
            Kind::CommandLine | Kind::Prompt { .. } => footer,
        };
        if !self.lists_commands() {
            self.fields[self.active].draw_candidates(theme, buffer, body);
        }

        Clear.render(area, buffer);
        let mut caret = Position::default();
        let first = (self.active + 1).saturating_sub(area.height.into());
        for ((index, field), row) in self.fields.iter().enumerate().skip(first).zip(area.rows()) {
            let place = field.draw(theme, buffer, row, index == self.active);
            if index == self.active {
                caret = place;
            }
        }
        caret
    }

    /// Gives the area for the fields, which scroll if they are more than fit.
    fn draw_dialog(&self, theme: &Theme, buffer: &mut Buffer, body: Rect, title: &str, note: Option<&str>) -> Rect {
        let width = body.width.min(76);
        let mut lines = note.map(|note| text::wrap(note, usize::from(width) - 4)).unwrap_or_default();
        let room = usize::from(body.height).saturating_sub(lines.len() + 4).max(1);
        if self.fields.len() > room {
            lines.insert(0, format!("Field {} of {}", self.active + 1, self.fields.len()));
        } else if !lines.is_empty() {
            lines.insert(0, String::new());
        }

        let rows = self.fields.len().min(room);
        let inner = dialog::draw(theme, buffer, body, title, Size::new(width, (rows + lines.len()) as u16));
        for (row, line) in lines.into_iter().enumerate() {
            text::draw(buffer, inner, rows + row, span(line, theme.quiet));
        }
        Rect { height: inner.height.min(rows as u16), ..inner }
    }
}

fn draw_suggestions(theme: &Theme, buffer: &mut Buffer, body: Rect, typed: &str) {
    let actions = suggestions(typed);
    if actions.is_empty() {
        return;
    }
    let inner = dialog::draw_menu(theme, buffer, body, "Commands (Tab completes, Up recalls)", 100, actions.len());
    for (row, action) in actions.into_iter().enumerate() {
        let usage = span(format!(" {:<24} ", action.usage()), theme.accent);
        text::draw(buffer, inner, row, vec![usage, action.help.into()]);
    }
}
