//! The question with which an AI asks the person for approval.

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::dialog;
use crate::engine::Question;
use crate::tui::context::Context;
use crate::tui::text;

#[derive(Default)]
pub struct Approval {
    /// Only a question that has been on the screen can be allowed.
    drawn: Option<Question>,
    answered: Option<Question>,
}

impl Approval {
    /// Takes the key if it is meant as an answer, and tells whether it has.
    pub fn answer(&mut self, cx: &Context, key: KeyCode) -> bool {
        let Some(question) = cx.state.access.question() else { return self.refuse_late_answer(cx, key) };
        let is_allowed = match key {
            KeyCode::Char('y' | 'Y') if self.drawn.as_ref() == Some(question) => true,
            KeyCode::Char('n' | 'N') | KeyCode::Esc => false,
            _ => return false,
        };
        self.answered.insert(question.clone()).answer(is_allowed);
        true
    }

    /// An answer that comes too late must not be taken for a step.
    fn refuse_late_answer(&mut self, cx: &Context, key: KeyCode) -> bool {
        let gone = self.drawn.take();
        let is_late = gone.is_some() && gone != self.answered && matches!(key, KeyCode::Char('y' | 'Y' | 'n' | 'N'));
        if is_late {
            cx.say("The AI's request has lapsed, so this key did nothing.");
        }
        is_late
    }

    /// The question waits while the person is typing, so that no letter of theirs answers it.
    pub fn draw(&mut self, cx: &Context, buffer: &mut Buffer, body: Rect, is_typing: bool) {
        let Some(question) = cx.state.access.question() else { return };
        if is_typing {
            let notice = " The AI is asking for your approval. Finish typing to see it.";
            text::draw(buffer, body, 0, Line::styled(notice, cx.theme.alarm));
            return;
        }
        self.drawn = Some(question.clone());
        let mut message = format!("The AI wants to {}.", text::clean(&question.request));
        if let Some(reason) = &question.reason {
            message += &format!("\n\nIts reason: {}", text::clean(reason));
        }
        dialog::draw_question(&cx.theme, buffer, body, "Allow?", &message, "y allow   n deny");
    }
}
