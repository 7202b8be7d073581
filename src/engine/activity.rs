//! The log of who did what.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Engine;

const MAX_ENTRIES: usize = 500;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Who {
    #[default]
    Person,
    Ai,
    /// The debugger or the system.
    Debugger,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Warning,
}

#[derive(Debug)]
pub struct Activity {
    pub id: u64,
    pub time: jiff::Timestamp,
    pub who: Who,
    pub tone: Tone,
    pub text: String,
    pub reason: Option<Arc<str>>,
}

impl Engine {
    /// Notes what this handle's actor has done.
    pub fn did(&self, text: impl Into<String>) {
        self.log(self.who(), Tone::Plain, text.into());
    }

    pub fn tell(&self, text: impl Into<String>) {
        self.log(Who::Debugger, Tone::Plain, text.into());
    }

    pub fn warn(&self, text: impl Into<String>) {
        self.log(Who::Debugger, Tone::Warning, text.into());
    }

    fn log(&self, who: Who, tone: Tone, text: String) {
        let reason = self.reason().filter(|_| who == Who::Ai);
        self.change(|state| {
            let id = state.activity.back().map_or(1, |last| last.id + 1);
            state.activity.push_back(Activity { id, time: jiff::Timestamp::now(), who, tone, text, reason }.into());
            if state.activity.len() > MAX_ENTRIES {
                state.activity.pop_front();
            }
        });
    }
}
