//! What an AI may do. Enforced here, so that no front end can forget it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::{Engine, Error, Kind, Result, RunId, SourceUri, Who};
use crate::config::Level;

/// Under the 50 s that no tool call may pass.
const ANSWER_PATIENCE: Duration = Duration::from_secs(45);
const MAX_REASON_CHARACTERS: usize = 200;

#[derive(Clone)]
pub enum Actor {
    Person,
    /// `ceiling` is a client's own limit, which can only lower the debugger's.
    Ai {
        ceiling: Level,
        reason: Option<Arc<str>>,
    },
}

/// Something that an AI wants to do, and that waits for the person's yes or no.
#[derive(Debug, Clone)]
pub struct Question {
    pub wish: String,
    pub reason: Option<Arc<str>>,
    answers: mpsc::Sender<bool>,
}

impl PartialEq for Question {
    fn eq(&self, other: &Self) -> bool {
        self.answers.same_channel(&other.answers)
    }
}

impl Question {
    pub fn answer(&self, is_allowed: bool) {
        _ = self.answers.try_send(is_allowed);
    }
}

/// Takes the question off the screen, also when the AI stops waiting.
struct Asking<'a>(&'a Engine);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.question = None);
    }
}

fn not_allowed(message: String) -> Error {
    Error::new(Kind::NotAllowed, message)
}

impl Engine {
    /// The handle for one call of an AI.
    pub fn as_ai(&self, ceiling: Option<Level>, reason: Option<&str>) -> Self {
        self.note_ai_call();
        let reason = reason.map(|reason| reason.trim().chars().take(MAX_REASON_CHARACTERS).collect::<String>());
        let reason = reason.filter(|reason| !reason.is_empty()).map(Arc::from);
        Self { core: self.core.clone(), actor: Actor::Ai { ceiling: ceiling.unwrap_or(Level::Change), reason } }
    }

    pub fn note_ai_call(&self) {
        *self.core.last_ai_call.lock() = Instant::now();
    }

    pub fn has_screen(&self) -> bool {
        self.core.setup.has_screen
    }

    pub(super) fn who(&self) -> Who {
        if matches!(self.actor, Actor::Person) { Who::Person } else { Who::Ai }
    }

    pub(super) fn reason(&self) -> Option<Arc<str>> {
        if let Actor::Ai { reason, .. } = &self.actor { reason.clone() } else { None }
    }

    pub fn level(&self) -> Level {
        match self.actor {
            Actor::Person => Level::Change,
            Actor::Ai { ceiling, .. } => ceiling.min(self.read(|state| state.level)),
        }
    }

    /// For what needs a system.
    pub fn require(&self, needed: Level, what: &str) -> Result<()> {
        if self.read(|state| state.is_replay) {
            return Err(not_allowed(format!("This is a recording, with no system behind it, so nobody can {what}.")));
        }
        self.require_level(needed, what)
    }

    pub(super) fn require_level(&self, needed: Level, what: &str) -> Result<()> {
        if self.who() == Who::Ai && self.read(|state| state.is_ai_paused) {
            return Err(not_allowed(format!(
                "The person has paused the AI, so it cannot {what} now. Reading still works. Ask them to resume it."
            )));
        }
        if self.level() >= needed {
            return Ok(());
        }
        let (level, needed) = (self.level().name(), needed.name());
        let advice = match self.read(|state| state.system.is_production) {
            true => format!("This is a production system: only allow = \"{needed}\" in its profile permits that"),
            false => format!("The person can permit that by starting abapdbg with --allow {needed}"),
        };
        Err(not_allowed(format!("At level {level} an AI cannot {what}. {advice}.")))
    }

    /// Fails unless the level allows changes or there is a person to ask.
    pub(super) fn require_change_possible(&self, what: &str) -> Result<()> {
        let can_ask = self.has_screen() && self.level() == Level::Drive;
        self.require(if can_ask { Level::Drive } else { Level::Change }, what)
    }

    pub(super) async fn permit_change(&self, wish: String) -> Result<()> {
        if self.who() == Who::Ai {
            self.require_change_possible(&wish)?;
        }
        if self.level() == Level::Change { Ok(()) } else { self.ask_person(wish).await }
    }

    /// Where each step commits the database, no level is enough: a person must agree, once for the run.
    pub(super) async fn permit_commits(&self, run: RunId) -> Result<()> {
        if self.who() == Who::Person || self.read(|state| state.commits_agreed == Some(run)) {
            return Ok(());
        }
        if !self.has_screen() {
            return Err(not_allowed(
                "This run is debugged non-exclusively, so every step commits the database, and only a person can agree to that. \
                 Release the run, or ask them to open abapdbg --mcp."
                    .into(),
            ));
        }
        self.ask_person("step in this run, although every step commits the database".into()).await?;
        self.change(|state| state.commits_agreed = Some(run));
        Ok(())
    }

    async fn ask_person(&self, wish: String) -> Result<()> {
        let (answers, mut answer) = mpsc::channel(1);
        let question = Question { wish: wish.clone(), reason: self.reason(), answers };
        self.change(|state| match state.question {
            Some(_) => {
                Err(Error::new(Kind::Busy, "The person has yet to answer another request. Wait for that answer first."))
            }
            None => {
                state.question = Some(question);
                Ok(())
            }
        })?;
        let _asking = Asking(self);
        let answer = tokio::time::timeout(ANSWER_PATIENCE, answer.recv()).await.ok().flatten();
        let person = Self { actor: Actor::Person, core: self.core.clone() };
        answer.into_iter().for_each(|is_allowed| {
            person.did(format!("{} the AI's wish to {wish}", if is_allowed { "allowed" } else { "denied" }))
        });
        match answer {
            Some(true) => Ok(()),
            Some(false) => Err(not_allowed(format!("The person denied the request to {wish}. Nothing was done."))),
            None => Err(not_allowed(format!(
                "The person did not answer the request to {wish}. Nothing was done; ask them first."
            ))),
        }
    }

    pub fn pause_ai(&self, is_paused: bool) {
        self.change(|state| {
            state.is_ai_paused = is_paused;
            state.question.iter().for_each(|question| question.answer(false));
        });
        self.did(if is_paused { "paused the AI" } else { "resumed the AI" });
    }

    pub fn set_level(&self, level: Level) {
        self.change(|state| state.level = level);
        self.did(format!("set the AI's level to {}", level.name()));
    }

    /// Wakes nobody: it is only read on demand.
    pub fn set_cursor(&self, source: &SourceUri, line: u32) {
        self.core.state.send_if_modified(|state| {
            state.cursor = Some((source.clone(), line));
            false
        });
    }
}
