//! The question with which an AI asks the person for approval.

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{DiffView, dialog};
use crate::engine::Question;
use crate::tui::context::Context;
use crate::tui::text;

#[derive(Default)]
pub struct Approval {
    /// Only a question that has been on the screen can be allowed.
    drawn: Option<Question>,
    answered: Option<Question>,
    diff: DiffView,
}

impl Approval {
    /// Takes the key if it is meant as an answer, and tells whether it has.
    pub fn answer(&mut self, cx: &Context, key: KeyCode) -> bool {
        let Some(question) = cx.state.access.question() else { return self.refuse_late_answer(cx, key) };
        let is_allowed = match key {
            KeyCode::Char('y' | 'Y') if self.has_shown(question) => true,
            KeyCode::Char('n' | 'N') | KeyCode::Esc => false,
            _ => return question.diff.is_some() && self.diff.scroll(key),
        };
        self.answered.insert(question.clone()).answer(is_allowed);
        true
    }

    fn has_shown(&self, question: &Question) -> bool {
        self.drawn.as_ref() == Some(question) && (question.diff.is_none() || self.diff.has_shown_end())
    }

    /// An answer that comes too late must not be taken for a step.
    fn refuse_late_answer(&mut self, cx: &Context, key: KeyCode) -> bool {
        let gone = self.drawn.take();
        let is_late = gone.is_some() && gone != self.answered && matches!(key, KeyCode::Char('y' | 'Y' | 'n' | 'N'));
        if is_late {
            cx.say("The AI's request has expired, so this key did nothing.");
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

        if self.drawn.replace(question.clone()).as_ref() != Some(question) {
            self.diff = DiffView::default();
        }

        let mut message = format!("The AI wants to {}.", text::clean(&question.request));
        if let Some(reason) = &question.reason {
            message += &format!("\n\nIts reason: {}", text::clean(reason));
        }

        let (title, answers) = ("Allow?", "y allow   n deny");
        match &question.diff {
            Some(diff) => self.diff.draw(&cx.theme, buffer, body, [title, &message, answers], diff),
            None => dialog::draw_question(&cx.theme, buffer, body, title, &message, answers),
        }
    }
}
