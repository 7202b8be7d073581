//! A prompt in the footer, or a dialog of several fields.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Clear, Widget};
use tui_input::Input;

use super::{draw_input, edit};
use crate::tui::app::App;
use crate::tui::commands::suggestions;
use crate::tui::text::{self, span};

const MAX_SUGGESTIONS: usize = 12;

/// A failure keeps the form open, with what has been typed.
type Submit = Box<dyn Fn(&mut App, &[String]) -> Result<(), String> + Send>;

struct Field {
    label: String,
    input: Input,
    hint: String,
}

pub struct Form {
    /// A form with no title is a prompt.
    title: Option<String>,
    fields: Vec<Field>,
    active: usize,
    /// Stands for an empty answer.
    offer: Option<String>,
    is_command_line: bool,
    submit: Submit,
}

impl Form {
    pub fn line(label: impl Into<String>, submit: impl Fn(&mut App, &str) + Send + 'static) -> Self {
        let fields = vec![Field { label: format!(" {} ", label.into()), input: Input::default(), hint: String::new() }];
        let submit: Submit = Box::new(move |app, typed| {
            submit(app, typed[0].trim());
            Ok(())
        });
        Self { title: None, fields, active: 0, offer: None, is_command_line: false, submit }
    }

    pub fn command_line(submit: fn(&mut App, &str)) -> Self {
        let mut form = Self { is_command_line: true, ..Self::line("", submit) };
        form.fields[0].label = ":".into();
        form
    }

    pub fn offering(mut self, offer: Option<String>) -> Self {
        self.fields[0].hint = offer.as_deref().map(|offer| text::clean(offer).into()).unwrap_or_default();
        Self { offer, ..self }
    }

    /// Each field has a label, a text and a hint.
    pub fn fields(
        title: String,
        fields: Vec<(&str, String, &str)>,
        submit: impl Fn(&mut App, &[String]) -> Result<(), String> + Send + 'static,
    ) -> Self {
        let fields = fields.into_iter().map(|(label, text, hint)| Field {
            label: format!("{label:<11}"),
            input: text.into(),
            hint: hint.into(),
        });
        Self {
            title: Some(title),
            fields: fields.collect(),
            active: 0,
            offer: None,
            is_command_line: false,
            submit: Box::new(submit),
        }
    }

    pub(super) fn press(mut self, app: &mut App, key: KeyEvent) {
        let count = self.fields.len();
        let input = &mut self.fields[self.active].input;
        match key.code {
            KeyCode::Enter => {
                let typed = self.fields.iter().map(|field| field.input.value());
                let typed: Vec<String> = typed
                    .map(|text| self.offer.as_deref().filter(|_| text.is_empty()).unwrap_or(text).into())
                    .collect();
                match (self.submit)(app, &typed) {
                    Ok(()) => return,
                    Err(problem) => app.complain(problem),
                }
            }
            KeyCode::Backspace if self.is_command_line && input.value().is_empty() => return,
            KeyCode::Tab if self.is_command_line && !input.value().contains(' ') => {
                suggestions(input.value())
                    .first()
                    .into_iter()
                    .for_each(|action| *input = format!("{} ", action.name).into());
            }
            KeyCode::Tab | KeyCode::Right if input.value().is_empty() && self.offer.is_some() => {
                *input = self.offer.clone().unwrap_or_default().into()
            }
            KeyCode::Tab | KeyCode::Down => self.active = (self.active + 1) % count,
            KeyCode::BackTab | KeyCode::Up => self.active = (self.active + count - 1) % count,
            _ => edit(input, key),
        }
        app.ask(self);
    }

    pub(super) fn draw(&self, app: &mut App, buffer: &mut Buffer, body: Rect, footer: Rect) -> Position {
        let area = match &self.title {
            Some(title) => app.draw_dialog(buffer, body, title, (body.width.min(76), self.fields.len() as u16)),
            None => footer,
        };
        Clear.render(area, buffer);
        if self.is_command_line {
            self.draw_suggestions(app, buffer, body);
        }
        let carets = self.fields.iter().zip(area.rows()).enumerate().map(|(index, (field, row))| {
            let style = if index == self.active { app.theme.accent.bold() } else { Style::new() };
            draw_input(buffer, row, span(&field.label, style), &field.input, span(&field.hint, app.theme.quiet))
        });
        carets.collect::<Vec<_>>().get(self.active).copied().unwrap_or_default()
    }

    fn draw_suggestions(&self, app: &mut App, buffer: &mut Buffer, body: Rect) {
        let mut actions = suggestions(self.fields[0].input.value());
        actions.truncate(MAX_SUGGESTIONS.min(usize::from(body.height) / 2));
        if actions.is_empty() {
            return;
        }
        let height = actions.len() as u16 + 2;
        let area = Rect { y: body.bottom() - height, height, width: body.width.min(100), ..body };
        Clear.render(area, buffer);
        let inner = app.draw_box(buffer, area, false, vec![(span("Commands (Tab completes)", app.theme.quiet), None)]);
        for (row, action) in actions.into_iter().enumerate() {
            text::draw(
                buffer,
                inner,
                row,
                vec![span(format!(" {:<24} ", action.usage()), app.theme.accent), action.help.into()],
            );
        }
    }
}
