//! What has been entered at each prompt. All of it is kept for the session, and the names in it across starts.

use super::{Input, privacy};
use crate::engine::EnteredLines;
use crate::tui::context::Context;

/// A longer line is only kept for the session.
const MAX_SAVED_BYTES: usize = 1_000;

#[derive(Default)]
pub struct PromptHistory {
    lines: EnteredLines,
}

impl PromptHistory {
    pub fn load(&mut self, cx: &Context) {
        cx.spawn_local(
            |engine| engine.saved_prompts(),
            |history: &mut Self, _, saved| {
                let entered_meanwhile = std::mem::replace(&mut history.lines, saved);
                history.lines.append(entered_meanwhile);
            },
        );
    }

    /// The oldest comes first.
    pub fn lines(&self, input: Input) -> &[String] {
        self.lines.of(input.list())
    }

    pub fn record(&mut self, cx: &Context, input: Input, line: &str) {
        let line = line.trim();
        if line.is_empty() {
            return;
        }

        self.lines.push(input.list(), line.into());
        if line.len() <= MAX_SAVED_BYTES
            && let Some(line) = privacy::for_disk(input, line)
        {
            cx.engine.save_prompt(input.list(), line);
        }
    }
}
