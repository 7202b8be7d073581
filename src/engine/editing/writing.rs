//! Writing a fix that has been checked, with the yes that it needs, and saying how it has fared.

use futures_util::future::join_all;

use super::activating::Fate;
use super::locked::{UnderLock, Written, close};
use super::{Fix, Message, Review, Transports};
use crate::abap::diff::plain;
use crate::adt::{Lane, Session};
use crate::engine::{Engine, Error, Kind, Result, Who};

pub enum Applied {
    Written(Outcome),
    /// Only SAP's lock has shown that this is a modification. Nothing was written, and the person is to be asked again.
    AskAgain(Box<Review>),
}

/// How a fix that has been written has fared.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub state: FixState,
    pub messages: Vec<Message>,
    pub transport: Option<String>,
}

/// The texts say what state the object is in, and where the user's text is.
#[derive(Debug, Clone)]
pub enum FixState {
    Active,
    NotActive(String),
    NotKnown(String),
}

impl FixState {
    fn problem(&self) -> Option<&String> {
        match self {
            Self::Active => None,
            Self::NotActive(problem) | Self::NotKnown(problem) => Some(problem),
        }
    }
}

impl Review {
    /// The request that the fix goes into. `chosen` counts only where there is a choice.
    fn transport(&self, chosen: Option<&str>) -> Result<Option<String>> {
        let chosen = chosen.map(|number| number.trim().to_uppercase());
        let name = self.fix.source().name();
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
    pub async fn apply(&self, mut review: Review, transport: Option<&str>) -> Result<Applied> {
        let transport = self.permit_fix(&review, transport).await.map_err(|error| review.fix.keeping_text(error))?;
        let is_undo = review.fix.is_undo;
        for part in review.fix.parts.iter_mut().filter(|part| part.edit.is_none() && !is_undo) {
            let (own, author) = (part.clone(), self.who());
            let keeping = self.with_files(move |files| files.begin_edit(&own.source, author, &own.before, &own.after));
            part.edit = Some(keeping.await?);
        }

        self.owned(|engine| async move {
            let fix = review.fix.clone();
            let Ok(_turn) = engine.core.editing.turn.try_lock() else {
                return Err(
                    fix.keeping_text(Error::new(Kind::Busy, "Another fix is being written. Try again after it."))
                );
            };
            let applied = engine.write_and_activate(review, transport).await.map_err(|error| fix.keeping_text(error));

            // While the program closes, nobody else is left to say what has gone wrong.
            let problem = match &applied {
                Ok(Applied::Written(outcome)) => outcome.state.problem(),
                Ok(Applied::AskAgain(_)) => None,
                Err(error) => Some(&error.message),
            };
            let mut unfinished = engine.core.editing.unfinished.lock();
            match problem {
                Some(problem) if engine.core.closing.is_cancelled() => {
                    unfinished.insert(fix.source().clone(), problem.clone())
                }
                _ => unfinished.remove(fix.source()),
            };
            applied
        })
        .await
    }

    /// Gives the transport request that the fix goes into.
    async fn permit_fix(&self, review: &Review, transport: Option<&str>) -> Result<Option<String>> {
        self.require_editable(review.fix.source())?;
        if review.has_errors() {
            return Err(Error::invalid("The source has syntax errors, so it was not written."));
        }
        let transport = review.transport(transport)?;
        self.end_comparison().await;
        self.require_no_run()?;

        let mut request = format!("change and activate {}", review.fix.title());
        if let Some(number) = &transport {
            request += &format!(", in the transport request {number}");
        }
        for caution in review.cautions() {
            request += &format!(". {}", caution.trim_end_matches('.'));
        }
        self.permit_edit(request, &review.diff, review.is_delicate()).await?;

        // A run may have been caught while the person was thinking.
        self.require_no_run()?;
        Ok(transport)
    }

    fn require_no_run(&self) -> Result<()> {
        if self.read(|state| state.runs.has_live_run() || state.launch.is_awaited()) {
            return Err(Error::new(Kind::Busy, "A run has not ended yet, so nothing was written. Release it first."));
        }
        Ok(())
    }

    pub(super) fn note_unfinished(&self, fix: &Fix, state: &str) {
        let error = Error::new(Kind::Refused, format!("A fix was under way: {} {state}.", fix.source().name()));
        self.core.editing.unfinished.lock().insert(fix.source().clone(), fix.keeping_text(error).message);
    }

    async fn write_and_activate(&self, review: Review, transport: Option<String>) -> Result<Applied> {
        // Breakpoints can follow their statements only if they know them.
        for source in
            join_all(review.fix.parts.iter().map(|part| self.repository().source(&part.source))).await.iter().flatten()
        {
            self.follow_source(source);
        }

        let session = Session::new(&self.core.setup.connection, Lane::Stateful);
        let object = self.object_with_context(review.fix.source()).await;
        let applied = match self.write_locked(&session, &review, transport).await {
            Ok(UnderLock::Written(written)) => {
                Ok(Applied::Written(self.activate_written(&review.fix, object, written).await))
            }
            Ok(UnderLock::IsModification) => Ok(Applied::AskAgain(Review { is_modification: true, ..review }.into())),
            Err(error) => Err(error),
        };
        // The session holds no lock any more. If it cannot be closed, it times out on the server.
        drop(close(&session).await);
        applied
    }

    async fn activate_written(&self, fix: &Fix, object: String, Written { transport, stored }: Written) -> Outcome {
        self.note_unfinished(fix, "has been written, and may not have been activated");
        let results = self.read(|state| state.launch.results());
        let (fate, activation) = self.activate(fix, object, &stored).await;
        self.forget_sources();
        self.repository().forget_answers();

        let (mut messages, cause) = match activation {
            Ok(activation) => (activation.messages, String::new()),
            Err(error) => (Vec::new(), format!(" {}.", error.message.trim_end_matches('.'))),
        };
        for message in &mut messages {
            fix.number_line(message);
        }

        let title = fix.title();
        let with_file = |problem: String| fix.keeping_text(Error::new(Kind::Refused, problem)).message;
        let state = match fate {
            Fate::Active(texts) => {
                self.finish(fix, &texts).await;
                let changes: Vec<_> =
                    fix.parts.iter().map(|part| (part.source.clone(), part.changed_lines())).collect();
                self.change(|state| {
                    state.launch.compare_next_with(results);
                    state.measurements.note_fix(changes);
                });
                FixState::Active
            }
            Fate::Inactive => FixState::NotActive(with_file(format!(
                "{title} was written, and not activated. The old text is active and runs; the new one is its inactive version.{cause}"
            ))),
            Fate::Replaced => FixState::NotActive(with_file(format!(
                "{title} was written, but somebody else has saved another text since, so it was not activated. The old text is active and runs."
            ))),
            Fate::ReplacedAndActive => FixState::NotActive(with_file(format!(
                "{title} was written, but somebody else has saved another text since, and that text is active now. \
                 It may be unfinished: read it, and tell them."
            ))),
            Fate::Unknown(reason) => FixState::NotKnown(with_file(format!(
                "{title} was written, and it is not known whether it is active.{cause} {reason}"
            ))),
        };

        self.did(match state {
            FixState::Active if fix.is_undo => format!("undid the last fix of {title}"),
            FixState::Active => format!("changed and activated {title}"),
            FixState::NotActive(_) => format!("wrote {title}, which has not become active"),
            FixState::NotKnown(_) => format!("wrote {title}, which may or may not be active"),
        });
        Outcome { state, messages, transport }
    }

    /// The fix is active with these texts: its edits hold no more work, and the breakpoints move with their statements.
    async fn finish(&self, fix: &Fix, active: &[String]) {
        let (done, texts, author) = (fix.clone(), active.to_vec(), self.who());
        let tidying = self.with_files(move |files| {
            for (part, text) in done.parts.iter().zip(&texts) {
                match &part.edit {
                    Some(edit) if author == Who::Ai => edit.remove(),
                    // An editor that is still open may save more, which then counts from this text.
                    Some(edit) => edit.set_base(&plain(&part.after))?,
                    None => {}
                }
                files.note_active(&done, part, text)?;
            }
            Ok(())
        });
        if let Err(error) = tidying.await {
            self.warn(format!("This fix may not be undone later. {error}"));
        }

        let moving = async {
            for (part, text) in fix.parts.iter().zip(active) {
                self.follow_source(&*self.repository().keep_source(&part.source, text).await?);
            }
            self.sync_if_armed().await
        };
        if let Some(Err(error)) = self.core.closing.run_until_cancelled(moving).await {
            self.warn(format!("The breakpoints may not have followed the fix. {error}"));
        }
    }
}
