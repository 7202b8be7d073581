//! Activating a text that has been written, and finding out what has become of it.

use std::time::Duration;

use tokio::time::Instant;

use super::Fix;
use super::lines::plain;
use super::locked::is_same_code;
use crate::adt::editing::{self, Activation, Reference};
use crate::adt::{self, ErrorKind};
use crate::engine::retry::back_off;
use crate::engine::{Engine, Result};

/// On BTP, reads can lag about two seconds behind an activation.
const LAG_PATIENCE: Duration = Duration::from_secs(4);
/// An activation whose answer is lost may still be running.
const LOST_ANSWER_PATIENCE: Duration = Duration::from_secs(12);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// What has become of a text that has been written.
pub enum Fate {
    /// With the text as SAP gives it.
    Active(String),
    Inactive,
    /// Somebody else has saved another text, which is the inactive version now.
    Replaced,
    /// Somebody else's text is active.
    ReplacedAndActive,
    /// With the cause.
    Unknown(String),
}

/// What SAP's answer to an activation says by itself.
#[derive(Clone, Copy, PartialEq)]
enum Word {
    Done,
    Failed,
    /// An empty answer is success on old releases, and on others it can mean that nothing was done.
    Silent,
    Lost,
}

impl Word {
    fn of(activation: &adt::Result<Activation>) -> Self {
        match activation {
            Ok(done) if done.has_errors() => Self::Failed,
            Ok(done) if done.is_executed => Self::Done,
            Ok(_) => Self::Silent,
            Err(error) if error.is_passing() && error.kind != ErrorKind::Unreachable => Self::Lost,
            Err(_) => Self::Failed,
        }
    }

    /// For how long the source is read again while it is still the old one.
    fn patience(self) -> Duration {
        match self {
            Self::Done => LAG_PATIENCE,
            Self::Lost => LOST_ANSWER_PATIENCE,
            Self::Failed | Self::Silent => Duration::ZERO,
        }
    }
}

impl Engine {
    /// SAP activates no object that is locked, so a colleague can save between our unlock and this. One read is all that
    /// lies between them. `object` is the URI to activate.
    pub(super) async fn activate(&self, fix: &Fix, object: String, stored: &str) -> (Fate, adt::Result<Activation>) {
        match self.core.control.call(editing::exact_source(&fix.source, "inactive")).await {
            // A read that lags behind our write gives the text from before it.
            Ok(inactive) if is_same_code(&inactive, stored) || plain(&inactive) == plain(&fix.before) => {}
            Ok(_) => return (Fate::Replaced, Ok(Activation::default())),
            Err(error) => return (Fate::Inactive, Err(error)),
        }

        let activation = self.send_activation(fix, object).await;
        (self.await_fate(fix, stored, Word::of(&activation)).await, activation)
    }

    async fn send_activation(&self, fix: &Fix, object: String) -> adt::Result<Activation> {
        let own = Reference { uri: object, name: fix.source.name().into(), ..Reference::default() };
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

    /// Reads the source, since SAP can say nothing of an activation, and does not say which text it has activated.
    async fn await_fate(&self, fix: &Fix, stored: &str, word: Word) -> Fate {
        let deadline = Instant::now() + word.patience();
        let mut pauses = back_off();
        let last_look = loop {
            let look = self.read_fate(fix, stored, word).await;
            let is_final = !matches!(look, Ok(Fate::Inactive) | Err(_));
            if is_final || Instant::now() >= deadline || self.core.closing.is_cancelled() {
                break look;
            }
            tokio::time::sleep(pauses.next().unwrap_or_default().min(LONGEST_PAUSE)).await;
        };

        match (last_look, word) {
            (Ok(Fate::Inactive) | Err(_), Word::Done) => Fate::Active(stored.into()),
            (Ok(Fate::Inactive), Word::Lost) => {
                Fate::Unknown("SAP still serves the old text, but the activation may yet end.".into())
            }
            (Ok(fate), _) => fate,
            (Err(error), _) => Fate::Unknown(error.message),
        }
    }

    async fn read_fate(&self, fix: &Fix, stored: &str, word: Word) -> Result<Fate> {
        let (versions, listed) =
            tokio::join!(self.versions(&fix.source), self.core.control.call(editing::inactive_objects()));
        let (active, inactive) = versions?;
        let is_still_old = plain(&active) == plain(&fix.before);

        // The texts tell by themselves, unless it is the old one that has been written back.
        let is_active = if plain(stored) == plain(&fix.before) {
            let is_listed = listed.is_ok_and(|listed| listed.iter().any(|object| object.is_part_of(&fix.source)));
            is_still_old && plain(&inactive) == plain(stored) && !is_listed && word != Word::Failed
        } else {
            !is_still_old && is_same_code(&active, stored)
        };

        Ok(if is_active {
            Fate::Active(active)
        } else if !is_still_old {
            Fate::ReplacedAndActive
        } else if is_same_code(&inactive, stored) || plain(&inactive) == plain(&fix.before) {
            Fate::Inactive
        } else {
            Fate::Replaced
        })
    }
}
