//! Activating a text that has been written, and finding out what has become of it.

use std::time::Duration;

use tokio::time::Instant;

use futures_util::future::{join_all, try_join_all};

use super::locked::is_same_code;
use super::review::Stored;
use super::{Fix, Part};
use crate::abap::diff::plain;
use crate::adt::editing::{self, Activation, Reference};
use crate::adt::{self, ErrorKind};
use crate::engine::retry::back_off;
use crate::engine::{Engine, Result};

/// On BTP, reads can lag about two seconds behind an activation.
const LAG_PATIENCE: Duration = Duration::from_secs(4);
/// An activation whose answer is lost may still be running.
const LOST_ANSWER_PATIENCE: Duration = Duration::from_secs(12);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// What has become of texts that have been written. Of several, the last in this order counts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// With each text as SAP gives it.
    Active(Vec<String>),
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
    pub(super) async fn activate(
        &self,
        fix: &Fix,
        object: String,
        stored: &[String],
    ) -> (Fate, adt::Result<Activation>) {
        let reads =
            fix.parts.iter().map(|part| self.core.control.call(editing::exact_source(&part.source, "inactive")));
        for ((part, stored), read) in fix.parts.iter().zip(stored).zip(join_all(reads).await) {
            match read {
                // A read that lags behind our write gives the text from before it.
                Ok(inactive) if is_same_code(&inactive, stored) || plain(&inactive) == plain(&part.before) => {}
                Ok(_) => return (Fate::Replaced, Ok(Activation::default())),
                Err(error) => return (Fate::Inactive, Err(error)),
            }
        }

        let activation = self.send_activation(fix, object).await;
        (self.await_fate(fix, stored, Word::of(&activation)).await, activation)
    }

    async fn send_activation(&self, fix: &Fix, object: String) -> adt::Result<Activation> {
        let own = Reference { uri: object, name: fix.source().name().into(), ..Reference::default() };
        let first = self.core.control.call(editing::activate(std::slice::from_ref(&own), true)).await?;
        if first.proposed.is_empty() {
            return Ok(first);
        }

        // SAP's list may have other objects of the user's, and those stay as they are.
        let mut parts = first.proposed;
        parts.retain(|part| part.is_part_of(fix.source()));
        if parts.is_empty() {
            parts.push(own);
        }
        self.core.control.call(editing::activate(&parts, false)).await
    }

    /// Reads the source, since SAP can say nothing of an activation, and does not say which text it has activated.
    async fn await_fate(&self, fix: &Fix, stored: &[String], word: Word) -> Fate {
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

    async fn read_fate(&self, fix: &Fix, written: &[String], word: Word) -> Result<Fate> {
        let reading = try_join_all(fix.parts.iter().map(|part| self.stored(&part.source)));
        let (now, listed) = tokio::join!(reading, self.core.control.call(editing::inactive_objects()));
        let is_listed = listed.is_ok_and(|listed| listed.iter().any(|object| object.is_part_of(fix.source())));
        let now = now?;

        let parts = fix.parts.iter().zip(written).zip(&now);
        let setback = parts
            .filter_map(|((part, written), now)| setback_of(part, written, now, !is_listed && word != Word::Failed))
            .max();
        Ok(setback.unwrap_or_else(|| Fate::Active(now.into_iter().map(|stored| stored.active).collect())))
    }
}

/// `None` if the text that was `written` is active. `seems_done` is what SAP has said of the activation.
fn setback_of(part: &Part, written: &str, Stored { active, inactive, .. }: &Stored, seems_done: bool) -> Option<Fate> {
    let is_still_old = plain(active) == plain(&part.before);

    // The texts tell by themselves, unless it is the old one that has been written back.
    let is_active = if plain(written) == plain(&part.before) {
        is_still_old && plain(inactive) == plain(written) && seems_done
    } else {
        !is_still_old && is_same_code(active, written)
    };

    if is_active {
        None
    } else if !is_still_old {
        Some(Fate::ReplacedAndActive)
    } else if is_same_code(inactive, written) || plain(inactive) == plain(&part.before) {
        Some(Fate::Inactive)
    } else {
        Some(Fate::Replaced)
    }
}
