//! The log of who did what.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use time::UtcDateTime;

use super::Engine;

const MAX_ENTRIES: usize = 500;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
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
    pub time: UtcDateTime,
    pub who: Who,
    pub tone: Tone,
    pub text: String,
    pub reason: Option<Arc<str>>,
}

/// The oldest entry is first.
#[derive(Debug, Clone, Default)]
pub struct ActivityLog(VecDeque<Arc<Activity>>);

impl Deref for ActivityLog {
    type Target = VecDeque<Arc<Activity>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl ActivityLog {
    fn add(&mut self, who: Who, tone: Tone, text: String, reason: Option<Arc<str>>) {
        let id = self.0.back().map_or(1, |last| last.id + 1);
        self.0.push_back(Activity { id, time: UtcDateTime::now(), who, tone, text, reason }.into());
        if self.0.len() > MAX_ENTRIES {
            self.0.pop_front();
        }
    }
}

impl Engine {
    /// Notes what this handle's actor has done.
    pub fn did(&self, text: impl Into<String>) {
        self.log(self.who(), Tone::Plain, text.into());
    }

    pub fn tell(&self, text: impl Into<String>) {
        self.log(Who::Debugger, Tone::Plain, text.into());
    }

    /// The text may quote a value, so the log only says where in the code it comes from.
    #[track_caller]
    pub fn warn(&self, text: impl Into<String>) {
        tracing::warn!(at = %std::panic::Location::caller(), "a warning was shown");
        self.log(Who::Debugger, Tone::Warning, text.into());
    }

    fn log(&self, who: Who, tone: Tone, text: String) {
        let reason = if who == Who::Ai { self.reason() } else { None };
        self.change(|state| state.activity.add(who, tone, text, reason));
    }
}
