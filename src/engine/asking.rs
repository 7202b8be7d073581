//! Asking the person through an AI's own client, where there is no screen.

use tokio::sync::{mpsc, oneshot};

use super::{DiffLine, System};

/// A question in words. Dropping `answer` means that none has come.
pub struct Inquiry {
    pub text: String,
    pub answer: oneshot::Sender<bool>,
}

/// The way to the person behind one call.
#[derive(Clone)]
pub struct Asker {
    inquiries: mpsc::Sender<Inquiry>,
}

impl Asker {
    pub fn new() -> (Self, mpsc::Receiver<Inquiry>) {
        let (inquiries, receiver) = mpsc::channel(1);
        (Self { inquiries }, receiver)
    }

    /// `None` if the call has ended, or the client has failed to ask.
    pub async fn ask(&self, text: String) -> Option<bool> {
        let (answer, answered) = oneshot::channel();
        self.inquiries.send(Inquiry { text, answer }).await.ok()?;
        answered.await.ok()
    }
}

/// The AI's words stay on one line, so that they cannot pass for a part of the diff.
fn one_line(text: &str) -> String {
    text.replace(|sign: char| sign.is_control() || matches!(sign, '\u{2028}' | '\u{2029}'), " ")
}

pub(super) fn wording(system: &System, request: &str, reason: Option<&str>, diff: &[DiffLine]) -> String {
    let kind = if system.is_production { "the PRODUCTION system " } else { "" };
    let mut lines = vec![format!("On {kind}{}, the AI wants to {}.", system.name.to_uppercase(), one_line(request))];
    lines.extend(reason.map(|reason| format!("Its reason: {}", one_line(reason))));
    if !diff.is_empty() {
        lines.push(String::new());
    }
    lines.extend(diff.iter().map(|line| match line {
        DiffLine::Gap => "  …".into(),
        DiffLine::Title(title) => format!("In {title}:"),
        DiffLine::Same(number, text) => format!("  {number} {}", one_line(text)),
        DiffLine::Removed(number, text) => format!("- {number} {}", one_line(text)),
        DiffLine::Added(number, text) => format!("+ {number} {}", one_line(text)),
    }));
    lines.join("\n")
}
