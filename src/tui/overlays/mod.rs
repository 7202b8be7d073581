//! What lies over the panes and takes the keys.

mod form;
mod picker;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Clear, Widget};

pub use form::Form;
pub use picker::{Choice, Picker};

use super::app::{App, Deed};
use super::text::{self, span};

pub enum Overlay {
    Form(Form),
    Picker(Picker),
    Confirm(Confirm),
    Viewer(Viewer),
}

pub struct Confirm {
    title: &'static str,
    question: String,
    yes: Deed,
}

/// A heading, which may be empty, and its text.
pub type Section = (&'static str, String);

/// A page of text.
pub struct Viewer {
    title: String,
    sections: Vec<Section>,
    /// The text wrapped, and the width that it was wrapped to.
    lines: (Vec<Span<'static>>, u16),
    pub top: usize,
    pub height: u16,
}

impl Viewer {
    pub fn text(&self) -> String {
        let text =
            |(heading, text): &Section| if heading.is_empty() { text.clone() } else { format!("{heading}\n{text}") };
        self.sections.iter().map(text).collect::<Vec<_>>().join("\n\n")
    }
}

impl App {
    pub fn ask(&mut self, form: Form) {
        self.overlay = Some(Overlay::Form(form));
    }

    pub fn confirm(&mut self, title: &'static str, question: String, yes: impl FnOnce(&mut App) + Send + 'static) {
        if self.is_typing() {
            // A letter that was meant for a prompt must not answer this.
            return self.complain(question.lines().next().unwrap_or_default());
        }
        self.overlay = Some(Overlay::Confirm(Confirm { title, question, yes: Box::new(yes) }));
    }

    pub fn view(&mut self, title: impl Into<String>, text: String) {
        self.view_sections(title, vec![("", text)]);
    }

    pub fn view_sections(&mut self, title: impl Into<String>, sections: Vec<Section>) {
        if !self.is_typing() {
            self.overlay = Some(Overlay::Viewer(Viewer {
                title: title.into(),
                sections,
                lines: (Vec::new(), 0),
                top: 0,
                height: 0,
            }));
        }
    }

    pub fn type_in_overlay(&mut self, key: KeyEvent) {
        match (self.overlay.take(), key.code) {
            (_, KeyCode::Esc) | (Some(Overlay::Confirm(_)), KeyCode::Char('n' | 'N')) => {}
            (Some(Overlay::Confirm(confirm)), KeyCode::Char('y' | 'Y')) => (confirm.yes)(self),
            (Some(Overlay::Form(form)), _) => form.press(self, key),
            (Some(Overlay::Picker(picker)), _) => picker.press(self, key),
            (other, _) => self.overlay = other,
        }
    }

    /// An empty box in the middle of `body`. Gives the area inside.
    fn draw_dialog(&mut self, buffer: &mut Buffer, body: Rect, title: &str, (width, height): (u16, u16)) -> Rect {
        let area = body.centered(Constraint::Length(width), Constraint::Length(height.saturating_add(2)));
        Clear.render(area, buffer);
        self.draw_box(buffer, area, true, vec![(span(title, Style::new().bold()), None)]).inner(Margin::new(1, 0))
    }

    fn draw_message(&mut self, buffer: &mut Buffer, body: Rect, title: &str, message: &str, answers: &str) {
        let width = body.width.min(72);
        let mut lines = text::wrap(message, usize::from(width) - 4);
        lines.truncate(usize::from(body.height).saturating_sub(4));
        let inner = self.draw_dialog(buffer, body, title, (width, lines.len() as u16 + 2));
        text::draw(buffer, inner, lines.len() + 1, span(answers, self.theme.accent.bold()));
        lines.into_iter().enumerate().for_each(|(row, line)| _ = text::draw(buffer, inner, row, line));
    }

    /// Gives the place of the caret, if something is being typed.
    pub fn draw_overlay(&mut self, buffer: &mut Buffer, body: Rect, footer: Rect) -> Option<Position> {
        let mut overlay = self.overlay.take()?;
        let mut caret = None;
        match &mut overlay {
            Overlay::Form(form) => caret = Some(form.draw(self, buffer, body, footer)),
            Overlay::Picker(picker) => caret = Some(picker.draw(self, buffer, body)),
            Overlay::Confirm(Confirm { title, question, .. }) => {
                self.draw_message(buffer, body, title, question, "y yes   n no")
            }
            Overlay::Viewer(viewer) => self.draw_viewer(buffer, body, viewer),
        }
        self.overlay = Some(overlay);
        caret
    }

    fn draw_viewer(&mut self, buffer: &mut Buffer, body: Rect, viewer: &mut Viewer) {
        let width = body.width.min(130);
        if viewer.lines.1 != width {
            let lines = viewer.sections.iter().flat_map(|(heading, text)| {
                let heading = (!heading.is_empty()).then(|| span(*heading, self.theme.accent.bold()));
                let body = text::wrap(text, usize::from(width) - 4).into_iter().map(Span::raw);
                [Span::default()].into_iter().chain(heading).chain(body)
            });
            viewer.lines = (lines.skip(1).collect(), width);
        }
        let lines = &viewer.lines.0;
        let inner = self.draw_dialog(buffer, body, &viewer.title, (width, lines.len().min(body.height.into()) as u16));
        (viewer.height, viewer.top) = (inner.height, viewer.top.min(lines.len().saturating_sub(inner.height.into())));
        for (row, line) in lines.iter().skip(viewer.top).take(inner.height.into()).enumerate() {
            text::draw(buffer, inner, row, line.clone());
        }
        if lines.len() > inner.height.into() {
            self.draw_corner(
                buffer,
                inner.outer(Margin::new(2, 1)),
                &format!("{}/{}", viewer.top + usize::from(inner.height), lines.len()),
            );
        }
    }

    /// It waits while the person is typing, so that no letter of theirs answers it.
    pub fn draw_question(&mut self, buffer: &mut Buffer, body: Rect) {
        let Some(question) = self.state.access.question().cloned() else { return };
        if self.is_typing() {
            text::draw(
                buffer,
                body,
                0,
                ratatui::text::Line::styled(
                    " The AI is asking for your approval. Finish typing to see it.",
                    self.theme.alarm,
                ),
            );
            return;
        }
        self.drawn_question = Some(question.clone());
        let reason =
            question.reason.map(|reason| format!("\n\nIts reason: {}", text::clean(&reason))).unwrap_or_default();
        let message = format!("The AI wants to {}.{reason}", text::clean(&question.request));
        self.draw_message(buffer, body, "Allow?", &message, "y allow   n deny");
    }
}

/// Draws a label and what has been typed after it. Gives the place of the caret.
fn draw_input(
    buffer: &mut Buffer,
    area: Rect,
    label: Span<'static>,
    input: &tui_input::Input,
    hint: Span<'static>,
) -> Position {
    let indent = (text::width(&label.content) as u16).min(area.width * 2 / 3);
    text::draw(buffer, Rect { width: indent, ..area }, 0, label);
    let field = Rect { x: area.x + indent, width: area.width - indent, height: 1, ..area };
    let scroll = input.visual_scroll(usize::from(field.width).saturating_sub(1));
    let typed = if input.value().is_empty() { hint } else { text::clean(input.value()).into_owned().into() };
    ratatui::widgets::Paragraph::new(typed).scroll((0, scroll as u16)).render(field, buffer);
    Position::new(field.x + input.visual_cursor().saturating_sub(scroll) as u16, field.y)
}

/// AltGr, which Windows reports as Ctrl+Alt, types a character.
fn edit(input: &mut tui_input::Input, key: KeyEvent) {
    use crossterm::event::KeyModifiers;
    use tui_input::backend::crossterm::EventHandler;
    let key = match key.modifiers {
        held if held.contains(KeyModifiers::CONTROL | KeyModifiers::ALT) => key.code.into(),
        // tui-input knows the keys for words as Meta, which terminals report as Alt.
        KeyModifiers::ALT => KeyEvent::new(key.code, KeyModifiers::META),
        _ => key,
    };
    input.handle_event(&crossterm::event::Event::Key(key));
}
