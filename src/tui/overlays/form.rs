//! A prompt in the footer, or a dialog of several fields.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};
use ratatui::widgets::{Clear, Widget};

use super::dialog;
use super::field::Field;
use crate::tui::actions::suggestions;
use crate::tui::app::App;
use crate::tui::border::{self, Title};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MAX_SUGGESTIONS: usize = 12;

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
        Self::one_line(Kind::CommandLine, ":".into(), submit)
    }

    fn one_line(kind: Kind, label: String, submit: impl Fn(&mut App, &str) + Send + 'static) -> Self {
        let submit: Submit = Box::new(move |app, typed| {
            submit(app, typed[0].trim());
            Ok(())
        });
        Self { kind, fields: vec![Field::new(label, String::new(), "")], active: 0, submit }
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
        let fields = fields.into_iter().map(|(label, text, hint)| Field::new(format!("{label:<11}"), text, hint));
        Self { kind: Kind::Dialog { title }, fields: fields.collect(), active: 0, submit: Box::new(submit) }
    }

    pub(super) fn paste(&mut self, text: &str) {
        self.fields[self.active].paste(text);
    }

    /// Opens the form again, unless the key has ended it.
    pub(super) fn press(mut self, app: &mut App, key: KeyEvent) {
        let count = self.fields.len();
        let field = &mut self.fields[self.active];
        let is_empty = field.text().is_empty();
        match (key.code, &self.kind) {
            (KeyCode::Enter, _) => match (self.submit)(app, &self.answers()) {
                Ok(()) => return,
                Err(problem) => app.cx().complain(problem),
            },
            (KeyCode::Backspace, Kind::CommandLine) if is_empty => return,
            (KeyCode::Tab, Kind::CommandLine) if !field.text().contains(' ') => {
                if let Some(action) = suggestions(field.text()).first() {
                    field.set_text(format!("{} ", action.name));
                }
            }
            (KeyCode::Tab | KeyCode::Right, Kind::Prompt { offer: Some(offer) }) if is_empty => {
                field.set_text(offer.clone());
            }
            (KeyCode::Tab | KeyCode::Down, _) => self.active = (self.active + 1) % count,
            (KeyCode::BackTab | KeyCode::Up, _) => self.active = (self.active + count - 1) % count,
            _ => field.press(key),
        }
        super::ask(app, self);
    }

    fn answers(&self) -> Vec<&str> {
        match &self.kind {
            Kind::Prompt { offer: Some(offer) } if self.fields[0].text().is_empty() => vec![offer],
            _ => self.fields.iter().map(Field::text).collect(),
        }
    }

    /// Gives the place of the caret.
    pub(super) fn draw(&self, theme: &Theme, buffer: &mut Buffer, body: Rect, footer: Rect) -> Position {
        let area = match &self.kind {
            Kind::Dialog { title } => {
                dialog::draw(theme, buffer, body, title, Size::new(body.width.min(76), self.fields.len() as u16))
            }
            Kind::CommandLine => {
                draw_suggestions(theme, buffer, body, self.fields[0].text());
                footer
            }
            Kind::Prompt { .. } => footer,
        };
        Clear.render(area, buffer);
        let mut caret = Position::default();
        for (index, (field, row)) in self.fields.iter().zip(area.rows()).enumerate() {
            let place = field.draw(theme, buffer, row, index == self.active);
            if index == self.active {
                caret = place;
            }
        }
        caret
    }
}

fn draw_suggestions(theme: &Theme, buffer: &mut Buffer, body: Rect, typed: &str) {
    let mut actions = suggestions(typed);
    actions.truncate(MAX_SUGGESTIONS.min(usize::from(body.height) / 2));
    if actions.is_empty() {
        return;
    }
    let height = actions.len() as u16 + 2;
    let area = Rect { y: body.bottom() - height, height, width: body.width.min(100), ..body };
    Clear.render(area, buffer);
    let inner = border::draw(theme, buffer, area, false);
    border::draw_titles(buffer, area, vec![Title::styled("Commands (Tab completes)", theme.quiet)]);
    for (row, action) in actions.into_iter().enumerate() {
        let usage = span(format!(" {:<24} ", action.usage()), theme.accent);
        text::draw(buffer, inner, row, vec![usage, action.help.into()]);
    }
}
