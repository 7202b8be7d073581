//! The part of a fix that holds SAP's lock. It has a session of its own, so that closing that gives the lock back even
//! when no answer about it has arrived.

use std::time::Duration;

use super::last_fix::LastFix;
use super::{Fix, Part, Review};
use crate::abap::diff::plain;
use crate::abap::token::Tokens;
use crate::adt::editing::{self, Lock};
use crate::adt::{self, ErrorKind, Session};
use crate::engine::retry::patiently;
use crate::engine::{Engine, Error, Kind, Result};

/// When the program ends, a request under the lock gets this long. The rest of its time is for giving the lock back.
const CLOSING_PATIENCE: Duration = Duration::from_millis(1500);
const TRIES: usize = 6;
const CLOSED_EARLY: &str = "The debugger has closed before SAP answered, so an inactive version may have been written.";
const NO_STATEFUL_SESSIONS: &str =
    "Below release 7.51, and behind a proxy that drops cookies, SAP keeps no lock from one request to the next.";

pub struct Written {
    pub transport: Option<String>,
    /// The text of each part as SAP has stored it. It may lay out a class anew.
    pub stored: Vec<String>,
}

/// How far a fix has got under the lock.
pub enum UnderLock {
    Written(Written),
    /// The lock shows it to be a modification, which its review did not. Nothing was written.
    IsModification,
}

impl Engine {
    /// Makes the fix the inactive version, and gives the lock back. The caller closes the session.
    pub(super) async fn write_locked(
        &self,
        session: &Session,
        review: &Review,
        transport: Option<String>,
    ) -> Result<UnderLock> {
        let fix = &review.fix;
        let mut lock = None;
        let writing = async {
            session.open().await.map_err(not_written)?;
            self.note_unfinished(fix, "may still be locked (SM12 shows it), and may have an inactive version");
            let held = lock.insert(session.call(editing::lock(fix.source())).await.map_err(not_written)?);
            if held.is_modification && !review.is_modification {
                return Ok(UnderLock::IsModification);
            }
            self.write_under(session, held, fix, transport).await.map(UnderLock::Written)
        };

        let closing = async {
            self.core.closing.cancelled().await;
            tokio::time::sleep(CLOSING_PATIENCE).await;
        };
        let outcome = tokio::select! {
            outcome = writing => outcome,
            () = closing => Err(Error::new(Kind::Refused, CLOSED_EARLY)),
        };

        match self.give_lock_back(session, fix, lock).await {
            Ok(()) => outcome,
            Err(error) => {
                let state = match outcome {
                    Ok(UnderLock::Written(_)) => "The text has been written, and not activated.".into(),
                    Ok(UnderLock::IsModification) => "Nothing was written.".into(),
                    Err(first) => first.message,
                };
                let name = fix.source().name();
                let message =
                    format!("{state} {name} may stay locked until SAP ends the session; SM12 shows it. {error}");
                Err(Error::new(Kind::Unreachable, message))
            }
        }
    }

    /// Closing the session gives back a lock whose handle has not arrived, or is not taken.
    async fn give_lock_back(&self, session: &Session, fix: &Fix, lock: Option<Lock>) -> adt::Result<()> {
        if let Some(lock) = lock {
            let unlock = self.core.closing.run_until_cancelled(session.call(editing::unlock(fix.source(), &lock)));
            if matches!(unlock.await, Some(Ok(()))) {
                return Ok(());
            }
        }
        close(session).await
    }

    async fn write_under(&self, session: &Session, lock: &Lock, fix: &Fix, chosen: Option<String>) -> Result<Written> {
        let sources = self.require_unchanged(fix).await?;
        let transport = lock.transport.clone().or(chosen);
        if transport.is_none() && !lock.is_local {
            let message = "SAP records changes to this object, and has named no transport request. Nothing was written, \
                           since SAP would create one. Put the object into a request in SE09 or Eclipse first.";
            return Err(Error::new(Kind::Refused, message));
        }
        if self.core.closing.is_cancelled() {
            return Err(Error::new(Kind::Refused, "The debugger is closing, so nothing was written."));
        }

        if let Some((part, _)) = fix.parts.iter().zip(&sources).find(|(_, source)| !source.exists) {
            session
                .call(editing::create_include(&part.source, lock, transport.as_deref()))
                .await
                .map_err(not_written)?;
        }

        let mut stored = Vec::new();
        for part in &fix.parts {
            match self.write_part(session, lock, fix, part, transport.as_deref()).await {
                Ok(text) => stored.push(text),
                Err(error) if stored.is_empty() => return Err(error),
                Err(error) => {
                    let (written, failed) = (fix.source().title(), part.source.title());
                    let state = format!("Nothing was activated, and {written} has an inactive version from this fix.");
                    return Err(Error {
                        message: format!("{state} Repeat the fix, or undo it. For {failed}: {error}"),
                        ..error
                    });
                }
            }
        }
        Ok(Written { transport, stored })
    }

    /// Gives the text as SAP has stored it.
    async fn write_part(
        &self,
        session: &Session,
        lock: &Lock,
        fix: &Fix,
        part: &Part,
        transport: Option<&str>,
    ) -> Result<String> {
        // The way back is saved first, since the write may arrive although its answer does not.
        let earlier = self.remember_sent(fix, part, &part.after).await?;
        let sent = session.call(editing::write(&part.source, &part.after, lock, transport)).await;
        // SAP takes one request of a session at a time, so this read comes after a write that is still running.
        let read = patiently(TRIES, || session.call(editing::exact_source(&part.source, "inactive"))).await;

        let is_refused = sent.as_ref().is_err_and(|failure| !failure.answer.text().is_empty());
        let is_ours = |text: &str| {
            let is_new =
                plain(text) != plain(&part.before) && !earlier.as_ref().is_some_and(|last| last.has_sent(text));
            plain(text) == plain(&part.after) || (is_new && is_same_code(text, &part.after))
        };
        let stored = match (sent, read) {
            (Ok(()), Ok(text)) if plain(&text) != plain(&part.before) => text,
            (Ok(()), _) => part.after.clone(),
            (Err(_), Ok(text)) if !is_refused && is_ours(&text) => text,
            (Err(_), Err(error)) if !is_refused => {
                let state = "It is not known whether the text has been written, and it was not sent again.";
                return Err(Error::new(Kind::Unreachable, format!("{state} {error}")));
            }
            (Err(failure), _) => {
                self.restore_memory(part, earlier).await;
                let advice = if failure.status == Some(423) { NO_STATEFUL_SESSIONS } else { "" };
                let error = not_written(failure);
                return Err(Error { message: format!("{} {advice}", error.message).trim().into(), ..error });
            }
        };

        if plain(&stored) != plain(&part.after) {
            // Without this, SAP's layout would count as somebody else's work, which only stops a later fix.
            drop(self.remember_sent(fix, part, &stored).await);
        }
        Ok(stored)
    }

    /// Notes a text that is sent, beside what undoing needs. Gives what was saved before.
    async fn remember_sent(&self, fix: &Fix, part: &Part, text: &str) -> Result<Option<LastFix>> {
        let (fix, part, text) = (fix.clone(), part.clone(), text.to_owned());
        self.with_files(move |files| files.note_sent(&fix, &part, &text)).await
    }

    async fn restore_memory(&self, part: &Part, earlier: Option<LastFix>) {
        let source = part.source.clone();
        if let Err(error) = self.with_files(move |files| files.set_last_fix(&source, earlier)).await {
            self.warn(format!("The fix before this one can no longer be undone. {error}"));
        }
    }
}

pub(super) async fn close(session: &Session) -> adt::Result<()> {
    patiently(TRIES, || session.close()).await
}

/// Whether they differ only in their layout.
pub(super) fn is_same_code(a: &str, b: &str) -> bool {
    Tokens::new(a).map(|token| token.text.trim_end()).eq(Tokens::new(b).map(|token| token.text.trim_end()))
}

fn not_written(error: adt::Error) -> Error {
    let is_lost = error.kind == ErrorKind::SessionLost;
    let error = Error::from(error);
    let message = format!("Nothing was written. {}.", error.message.trim_end_matches('.'));
    // A lost session here says nothing of any run.
    Error { kind: if is_lost { Kind::Unreachable } else { error.kind }, message, ..error }
}
