//! Writing a fix that has been checked, activating it, and finding out what state the object is in.

use super::files::LastFix;
use super::lines::plain;
use super::locked::{Written, is_same_code};
use super::{Fix, Message, Review, Severity, Transports};
use crate::adt;
use crate::adt::editing::{self, Activation, Reference};
use crate::engine::retry::back_off;
use crate::engine::{Engine, Error, Kind, Result, Who};

/// An activation whose answer is lost may still be running. These tries take about three seconds.
const LOOKS_AFTER_LOST_ANSWER: usize = 7;

/// How a fix that has been written has fared.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub messages: Vec<Message>,
    pub transport: Option<String>,
    /// If it is not known to be active: what state the object is in, and where the text is.
    pub problem: Option<String>,
}

/// What has become of a text that has been written.
enum State {
    /// With the text as SAP gives it.
    Active(String),
    Inactive,
    Replaced,
}

impl Review {
    /// The request that the fix goes into. `chosen` counts only where there is a choice.
    fn transport(&self, chosen: Option<&str>) -> Result<Option<String>> {
        let chosen = chosen.map(|number| number.trim().to_uppercase());
        let name = self.fix.source.name();
        let message = match (&self.transports, chosen) {
            (Transports::Local, _) => return Ok(None),
            (Transports::Held(holder), Some(chosen)) if chosen != holder.number => {
                format!("{name} is held by the transport request {}, so it cannot go into {chosen}.", holder.number)
            }
            (Transports::Held(holder), _) => return Ok(Some(holder.number.clone())),
            (Transports::Choose(open), Some(chosen)) if open.iter().any(|known| known.number == chosen) => {
                return Ok(Some(chosen));
            }
            (Transports::Choose(open), _) if open.is_empty() => {
                format!("{name} needs a transport request, and you have no open one. Create one in SE09 or Eclipse.")
            }
            (Transports::Choose(open), _) => {
                let listed: Vec<_> = open.iter().map(|known| format!("{} ({})", known.number, known.text)).collect();
                format!("{name} needs a transport request. The user must choose one of: {}.", listed.join(", "))
            }
        };
        Err(Error::invalid(format!("{message} Nothing was written.")))
    }
}

impl Engine {
    /// Fails if the text has not been written, or if that is not known. It goes on if the caller stops waiting.
    pub async fn apply(&self, review: Review, transport: Option<&str>) -> Result<Outcome> {
        let transport = self.permit_fix(&review, transport).await.map_err(|error| review.fix.keeping_text(error))?;
        let mut fix = review.fix;
        if self.who() == Who::Ai && !fix.is_undo {
            let (source, text) = (fix.source.clone(), fix.after.clone());
            fix.file = Some(self.with_files(move |files| files.keep_ai_text(&source, &text)).await?);
        }
        self.owned(|engine| async move {
            let Ok(_turn) = engine.core.editing.turn.try_lock() else {
                return Err(
                    fix.keeping_text(Error::new(Kind::Busy, "Another fix is being written. Try again after it."))
                );
            };
            let outcome = engine.write_and_activate(&fix, transport).await.map_err(|error| fix.keeping_text(error));
            let mut unfinished = engine.core.editing.unfinished.lock();
            // While the program closes, nobody else is left to say what has gone wrong.
            match outcome.as_ref().map_or_else(|error| Some(&error.message), |outcome| outcome.problem.as_ref()) {
                Some(problem) if engine.core.closing.is_cancelled() => unfinished.insert(fix.source, problem.clone()),
                _ => unfinished.remove(&fix.source),
            };
            outcome
        })
        .await
    }

    async fn permit_fix(&self, review: &Review, transport: Option<&str>) -> Result<Option<String>> {
        let source = &review.fix.source;
        self.require_editable(source)?;
        if review.has_errors() {
            return Err(Error::invalid("The source has syntax errors, so it was not written."));
        }
        let transport = review.transport(transport)?;
        let require_no_run = || {
            if self.read(|state| state.runs.has_live_run() || state.launch.is_awaited()) {
                return Err(Error::new(
                    Kind::Busy,
                    "A run has not ended yet, so nothing was written. Release it first.",
                ));
            }
            Ok(())
        };
        require_no_run()?;
        let request =
            transport.as_ref().map(|number| format!(", in the transport request {number}")).unwrap_or_default();
        self.permit_edit(format!("change and activate {}{request}", source.title()), &review.diff).await?;
        require_no_run()?;
        Ok(transport)
    }

    pub(super) fn note_unfinished(&self, fix: &Fix, state: &str) {
        let error = Error::new(Kind::Refused, format!("A fix was under way: {} {state}.", fix.source.name()));
        self.core.editing.unfinished.lock().insert(fix.source.clone(), fix.keeping_text(error).message);
    }

    async fn write_and_activate(&self, fix: &Fix, transport: Option<String>) -> Result<Outcome> {
        // Breakpoints can follow their statements only if they know them.
        if let Ok(source) = self.source(&fix.source).await {
            self.follow_source(&source);
        }
        let results = self.read(|state| state.launch.results());
        let Written { transport, stored } = self.write_locked(fix, transport).await?;
        self.note_unfinished(fix, "has been written, and may not have been activated");
        let activation = self.activate(fix).await;
        let state = self.verify(fix, &stored, &activation).await;
        self.forget_sources();
        self.forget_answers();
        let title = fix.source.title();
        let mut messages = activation.as_ref().map_or(Vec::new(), |done| done.messages.clone());
        for message in &mut messages {
            fix.number_line(message);
        }
        let cause =
            activation.err().map(|error| format!(" {}.", error.message.trim_end_matches('.'))).unwrap_or_default();
        let problem = match state {
            Ok(State::Active(text)) => {
                self.finish(fix, &text).await;
                self.change(|state| state.launch.compare_next_with(results));
                self.did(format!(
                    "{} {title}",
                    if fix.is_undo { "undid the last fix of" } else { "changed and activated" }
                ));
                return Ok(Outcome { messages, transport, problem: None });
            }
            Ok(State::Inactive) => format!(
                "{title} was written, and not activated. The old text is active and runs; the new one is its inactive version.{cause}"
            ),
            Ok(State::Replaced) => format!("{title} was written, but somebody else has saved another text since."),
            Err(error) => format!("{title} was written, and it is not known whether it is active.{cause} {error}"),
        };
        self.did(format!("wrote {title}, which was not activated"));
        let problem = Some(fix.keeping_text(Error::new(Kind::Refused, problem)).message);
        Ok(Outcome { messages, transport, problem })
    }

    async fn activate(&self, fix: &Fix) -> adt::Result<Activation> {
        let uri = self.object_with_context(&fix.source).await;
        let own = Reference { uri, name: fix.source.name().into(), ..Reference::default() };
        let first = self.core.control.call(editing::activate(std::slice::from_ref(&own), true)).await?;
        if first.proposed.is_empty() {
            return Ok(first);
        }
        // SAP's list may have other objects of the user's, and those stay as they are.
        let mut parts = first.proposed;
        parts.retain(|part| part.is_part_of(&fix.source));
        if parts.is_empty() {
            parts.push(own);
        }
        self.core.control.call(editing::activate(&parts, false)).await
    }

    /// Reads the source, since SAP can say nothing of an activation that it has not made.
    async fn verify(&self, fix: &Fix, stored: &str, activation: &adt::Result<Activation>) -> Result<State> {
        let is_answer_lost = activation.as_ref().is_err_and(adt::Error::is_passing);
        let has_errors =
            activation.as_ref().is_ok_and(|done| done.messages.iter().any(|said| said.severity == Severity::Error));
        let mut pauses = back_off().take(if is_answer_lost { LOOKS_AFTER_LOST_ANSWER } else { 0 });
        loop {
            let (versions, listed) =
                tokio::join!(self.versions(&fix.source), self.core.control.call(editing::inactive_objects()));
            let (active, inactive) = versions?;
            // The texts tell by themselves, unless the old one has been put back.
            let is_listed = listed.is_ok_and(|listed| listed.iter().any(|object| object.is_part_of(&fix.source)));
            let is_active = if plain(stored) == plain(&fix.before) {
                plain(&active) == plain(stored) && plain(&inactive) == plain(stored) && !is_listed && !has_errors
            } else {
                plain(&active) != plain(&fix.before) && is_same_code(&active, stored)
            };
            match pauses.next() {
                _ if is_active => return Ok(State::Active(active)),
                _ if !is_same_code(&inactive, stored) => return Ok(State::Replaced),
                Some(pause) if !self.core.closing.is_cancelled() => tokio::time::sleep(pause).await,
                _ => return Ok(State::Inactive),
            }
        }
    }

    /// The fix is active: its file can go, and the breakpoints move with their statements.
    async fn finish(&self, fix: &Fix, active: &str) {
        let (done, after) = (fix.clone(), active.to_owned());
        let tidy = self.with_files(move |files| {
            if done.is_undo {
                files.forget_last_fix(&done.source);
            } else {
                let (source, before) = (done.source.clone(), done.before.clone());
                files.save_last_fix(&LastFix { source, before, after, pending: Vec::new() })?;
            }
            // An editor that is still open may have saved more since.
            let is_written = |file: &&std::path::PathBuf| {
                **file != files.draft(&done.source)
                    || files.read_draft(&done.source).is_ok_and(|text| plain(&text) == plain(&done.after))
            };
            if let Some(file) = done.file.as_ref().filter(is_written) {
                files.remove(&done.source, file);
            }
            Ok(())
        });
        if let Err(error) = tidy.await {
            self.warn(format!("This fix may not be undone later. {error}"));
        }
        let moved = async {
            self.follow_source(&*self.source(&fix.source).await?);
            self.sync_if_armed().await
        };
        if let Some(Err(error)) = self.core.closing.run_until_cancelled(moved).await {
            self.warn(format!("The breakpoints may not have followed the fix. {error}"));
        }
    }
}
