//! What an AI may do. Enforced here, so that no front end can forget it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::asking::wording;
use super::{Asker, BreakpointId, DiffLine, Engine, Error, Kind, Result, RunId, Setup, Who};
use crate::config::Level;

/// Under the 50 s that no tool call may pass.
const ANSWER_PATIENCE: Duration = Duration::from_secs(45);
const MAX_REASON_CHARACTERS: usize = 200;

#[derive(Clone)]
pub enum Actor {
    Person,
    Ai {
        /// The client's own limit, which can only lower the debugger's.
        ceiling: Level,
        /// The highest level that the client's own profile permits, if that marks the system as production.
        production_ceiling: Option<Level>,
        reason: Option<Arc<str>>,
        asker: Option<Asker>,
    },
}

/// Something that an AI wants to do, and that waits for the person's yes or no.
#[derive(Debug, Clone)]
pub struct Question {
    /// What the AI wants to do, such as "terminate the run".
    pub request: String,
    pub reason: Option<Arc<str>>,
    /// The change, if it is one to source.
    pub diff: Option<Arc<[DiffLine]>>,
    answers: mpsc::Sender<bool>,
}

impl PartialEq for Question {
    fn eq(&self, other: &Self) -> bool {
        self.answers.same_channel(&other.answers)
    }
}

impl Question {
    pub fn answer(&self, is_allowed: bool) {
        // Only the first answer counts, and the AI may have stopped waiting.
        _ = self.answers.try_send(is_allowed);
    }
}

/// Whether an AI can reach a debugger that has a screen.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum BridgeStatus {
    #[default]
    NotStarted,
    On,
    SwitchedOff,
}

#[derive(Debug, Clone, Default)]
pub struct Access {
    bridge: BridgeStatus,
    /// As it was chosen, before the ceiling.
    level: Level,
    /// On a production system, the highest level that its profile permits. If ours does not mark the system, it is
    /// the lowest of those that do.
    production_ceiling: Option<Level>,
    is_ai_paused: bool,
    question: Option<Question>,
    /// The run in which the person has agreed to steps that commit the database.
    commits_agreed: Option<RunId>,
}

impl Access {
    pub(super) fn new(setup: &Setup) -> Self {
        Self { level: setup.level, production_ceiling: setup.profile.production_ceiling(), ..Self::default() }
    }

    /// What an AI may do, unless its client has a limit of its own.
    pub fn level(&self) -> Level {
        self.level.min(self.production_ceiling.unwrap_or(Level::Edit))
    }

    pub fn chosen_level(&self) -> Level {
        self.level
    }

    pub(super) fn production_ceiling(&self) -> Option<Level> {
        self.production_ceiling
    }

    pub fn bridge(&self) -> BridgeStatus {
        self.bridge
    }

    pub fn is_ai_paused(&self) -> bool {
        self.is_ai_paused
    }

    pub fn question(&self) -> Option<&Question> {
        self.question.as_ref()
    }

    fn ask(&mut self, question: Question) -> Result<()> {
        if self.question.is_some() {
            let message = "The person has yet to answer another request. Wait for that answer first.";
            return Err(Error::new(Kind::Busy, message));
        }
        self.question = Some(question);
        Ok(())
    }

    fn pause_ai(&mut self, is_paused: bool) {
        self.is_ai_paused = is_paused;
        if let Some(question) = &self.question {
            question.answer(false);
        }
    }
}

/// When an AI has last called a tool.
pub struct IdleClock(Mutex<Instant>);

impl IdleClock {
    pub fn new() -> Self {
        Self(Instant::now().into())
    }
}

/// Takes the question off the screen, also when the AI stops waiting.
struct Asking<'a>(&'a Engine);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.access.question = None);
    }
}

fn not_allowed(message: String) -> Error {
    Error::new(Kind::NotAllowed, message)
}

impl Engine {
    /// The handle for one call of an AI.
    pub fn as_ai(
        &self,
        ceiling: Level,
        production_ceiling: Option<Level>,
        reason: Option<&str>,
        asker: Option<Asker>,
    ) -> Self {
        self.note_ai_call();
        let reason = reason.map(|reason| reason.trim().chars().take(MAX_REASON_CHARACTERS).collect::<String>());
        let reason = reason.filter(|reason| !reason.is_empty()).map(Arc::from);
        let actor = Actor::Ai { ceiling, production_ceiling, reason, asker };
        Self { core: self.core.clone(), actor, may_launch: false }
    }

    /// Another process's profile marks this system as production. That holds for everyone here, until the engine ends.
    pub fn mark_as_production(&self, ceiling: Level) {
        let is_known = self.read(|state| state.access.production_ceiling.is_some_and(|known| known <= ceiling));
        if is_known || self.core.setup.profile.is_production {
            return;
        }

        self.change(|state| {
            state.system.is_production = true;
            state.access.production_ceiling = Some(ceiling);
        });
        self.warn("Another profile that is in use marks this system as production, so its guard holds here too.");
    }

    pub fn note_ai_call(&self) {
        *self.core.idle.0.lock() = Instant::now();
    }

    /// How much longer a run is held for an AI that does nothing. `None` while a person looks after it.
    pub(super) fn idle_time_left(&self) -> Option<Duration> {
        let idle = self.core.idle.0.lock().elapsed();
        if self.has_screen() { None } else { Some(self.core.setup.idle_release.saturating_sub(idle)) }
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
            Actor::Person => Level::Edit,
            Actor::Ai { ceiling, .. } => ceiling.min(self.read(|state| state.access.level)).min(self.highest_level()),
        }
    }

    /// The highest level that production permits this AI. A screen's ceiling holds for every client that joins it.
    fn highest_level(&self) -> Level {
        let of_system = self.read(|state| state.access.production_ceiling).unwrap_or(Level::Edit);
        match self.actor {
            Actor::Ai { production_ceiling: Some(own), .. } if self.has_screen() => own.min(of_system),
            Actor::Ai { production_ceiling: Some(own), .. } => own,
            _ => of_system,
        }
    }

    /// For what needs a system.
    pub fn require(&self, needed: Level, what: &str) -> Result<()> {
        if self.read(|state| state.system.is_replay) {
            return Err(not_allowed(format!("This is a recording, with no system behind it, so nobody can {what}.")));
        }
        self.require_level(needed, what)
    }

    pub(super) fn require_level(&self, needed: Level, what: &str) -> Result<()> {
        if self.who() == Who::Ai && self.read(|state| state.access.is_ai_paused) {
            return Err(not_allowed(format!(
                "The person has paused the AI, so it cannot {what} now. It can still read source and values. Ask them to resume it."
            )));
        }

        if self.level() >= needed {
            return Ok(());
        }

        let (level, needed) = (self.level().name(), needed.name());
        let advice = if self.read(|state| state.system.is_production) {
            format!("This is a production system: only allow = \"{needed}\" in its profile permits that")
        } else {
            format!("The person can permit that by starting abapdbg with --allow {needed}")
        };
        Err(not_allowed(format!("At level {level} an AI cannot {what}. {advice}.")))
    }

    fn asker(&self) -> Option<&Asker> {
        if let Actor::Ai { asker, .. } = &self.actor { asker.as_ref() } else { None }
    }

    /// Whether there is a person whose yes can stand in for this level.
    pub(super) fn can_ask_for(&self, needed: Level) -> bool {
        let is_reachable = self.has_screen() || (self.asker().is_some() && self.highest_level() >= needed);
        is_reachable && self.level() >= Level::Drive
    }

    /// Fails unless the level allows changes or there is a person to ask.
    pub(super) fn require_change_possible(&self, what: &str) -> Result<()> {
        let can_ask = self.can_ask_for(Level::Change);
        self.require(if can_ask { Level::Drive } else { Level::Change }, what)
    }

    pub(super) async fn permit_change(&self, request: String) -> Result<()> {
        if self.who() == Who::Ai {
            self.require_change_possible(&request)?;
        }
        if self.level() >= Level::Change { Ok(()) } else { self.ask_person(request).await }
    }

    /// Below level `edit`, the person must say yes to the diff, and at every level to a delicate one.
    pub(super) async fn permit_edit(&self, request: String, diff: &[DiffLine], is_delicate: bool) -> Result<()> {
        if self.who() == Who::Person || (self.level() == Level::Edit && !is_delicate) {
            return Ok(());
        }
        if !self.can_ask_for(Level::Edit) {
            return Err(not_allowed(format!(
                "Only a person can agree to the request to {request}. Nothing was written. Ask them to open abapdbg --mcp."
            )));
        }
        self.ask_person_about(request, Some(diff.into())).await
    }

    /// Where each step commits the database, no level is enough: a person must agree, once for the run.
    pub(super) async fn permit_commits(&self, run: RunId) -> Result<()> {
        if self.who() == Who::Person || self.read(|state| state.access.commits_agreed == Some(run)) {
            return Ok(());
        }
        if !self.can_ask_for(Level::Change) {
            return Err(not_allowed(
                "This run is debugged non-exclusively, so every step commits the database, and only a person can agree to that. \
                 Release the run, or ask them to open abapdbg --mcp."
                    .into(),
            ));
        }

        self.ask_person("step in this run, although every step commits the database".into()).await?;
        self.change(|state| state.access.commits_agreed = Some(run));
        Ok(())
    }

    /// On a production system no level is enough for an AI: a person must agree.
    pub(super) async fn permit_on_production(&self, request: String) -> Result<()> {
        if self.who() == Who::Person || !self.read(|state| state.system.is_production) {
            return Ok(());
        }
        if !self.has_screen() && self.asker().is_none() {
            let message = format!("On a production system, only a person can agree to the request to {request}.");
            return Err(not_allowed(format!("{message} Ask them to open abapdbg --mcp.")));
        }
        self.ask_person(request).await
    }

    async fn ask_person(&self, request: String) -> Result<()> {
        self.ask_person_about(request, None).await
    }

    async fn ask_person_about(&self, request: String, diff: Option<Arc<[DiffLine]>>) -> Result<()> {
        let answering = async {
            if !self.has_screen()
                && let Some(asker) = self.asker()
            {
                let diff = diff.unwrap_or_default();
                let text = self.read(|state| wording(&state.system, &request, self.reason().as_deref(), &diff));
                let answer = asker.ask(text).await;
                // A screen that has opened meanwhile may have paused the AI.
                return self.require_level(Level::Drive, &request).map(|()| answer);
            }

            let (answers, mut answer) = mpsc::channel(1);
            let question = Question { request: request.clone(), reason: self.reason(), diff, answers };
            self.change(|state| state.access.ask(question))?;
            let _asking = Asking(self);
            Ok(answer.recv().await)
        };
        let Some(is_allowed) = tokio::time::timeout(ANSWER_PATIENCE, answering).await.unwrap_or(Ok(None))? else {
            let message =
                format!("The person did not answer the request to {request}. Nothing was done; ask them first.");
            return Err(not_allowed(message));
        };

        let person = Self { actor: Actor::Person, ..self.clone() };
        person.did(format!("{} the AI's request to {request}", if is_allowed { "allowed" } else { "denied" }));
        if !is_allowed {
            return Err(not_allowed(format!("The person denied the request to {request}. Nothing was done.")));
        }
        Ok(())
    }

    /// What the person at the screen has set up goes only with their yes, whatever the level.
    pub(super) async fn permit_removal(&self, ids: &[BreakpointId]) -> Result<()> {
        const MAX_NAMED: usize = 3;
        let targets: Vec<String> = self.read(|state| {
            let named = state.breakpoints.iter().filter(|breakpoint| ids.contains(&breakpoint.id));
            named.filter(|named| named.set_by == Who::Person).map(|named| named.target.to_string()).collect()
        });
        if self.who() == Who::Person || !self.has_screen() || targets.is_empty() {
            return Ok(());
        }

        let request = match targets.len() {
            1 => format!("remove the person's breakpoint at {}", targets[0]),
            ..=MAX_NAMED => format!("remove the person's breakpoints at {}", targets.join(", ")),
            count => format!("remove {count} of the person's breakpoints"),
        };
        self.ask_person(request).await
    }

    pub fn set_bridge(&self, status: BridgeStatus) {
        self.change(|state| state.access.bridge = status);
    }

    pub fn pause_ai(&self, is_paused: bool) {
        self.change(|state| state.access.pause_ai(is_paused));
        self.did(if is_paused { "paused the AI" } else { "resumed the AI" });
    }

    pub fn set_level(&self, level: Level) {
        let in_force = self.change(|state| {
            state.access.level = level;
            state.access.level()
        });
        self.did(format!("set the AI's level to {}", in_force.name()));
        if in_force < level {
            self.warn(format!(
                "This is a production system: only allow = \"{}\" in its profile permits more.",
                level.name()
            ));
        }
    }
}
