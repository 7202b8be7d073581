//! Changing source.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::page;
use crate::adt::editing::Severity;
use crate::engine::{self, Applied, Engine, Error, Fix, FixState, Kind, Outcome, Replacing, Result, Review, SourceUri};
use crate::mcp::Context;

const UNANSWERED: &str =
    "The edit has not ended yet. Do not send it again: call read_source in a while, to see whether it is active.";
const HAS_ERRORS: &str = "The text has errors, so nothing was written. Lines are those of the text with your change.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    object: String,
    include: Option<String>,
    /// Must stand exactly once
    #[serde(default)]
    old: String,
    /// "" deletes `old`
    new: Option<String>,
    /// In place of old and new: several, activated together
    #[serde(default)]
    edits: Vec<Edit>,
    transport: Option<String>,
    /// Put back the text from before the last edit
    #[serde(default)]
    undo: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    include: Option<String>,
    /// "" fills an empty or missing include
    old: String,
    new: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Edited {
    /// Missing if that is not known
    activated: Option<bool>,
    /// From SAP's check and activation
    messages: Vec<Message>,
    /// The request that has recorded the change
    transport: Option<String>,
    note: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Message {
    severity: Severity,
    line: Option<u32>,
    text: String,
    /// Only if it is about another source
    uri: Option<String>,
}

pub async fn edit_source(context: Arc<Context>, arguments: Arguments) -> Result<Edited> {
    let engine = &context.engine;
    let source = engine.repository().resolve(&arguments.object, arguments.include.as_deref()).await?;
    let review = engine.review(arguments.fix(engine, &source).await?).await?;
    let mut of_check = review.messages.clone();
    if review.has_errors() {
        let messages = listed(&of_check, &source);
        return Ok(Edited { activated: Some(false), messages, transport: None, note: Some(HAS_ERRORS.into()) });
    }

    let applying =
        tokio::time::timeout_at(context.last_moment(), apply(engine, review, arguments.transport.as_deref()));
    let outcome = applying.await.map_err(|_| Error::new(Kind::Busy, UNANSWERED))??;

    of_check.retain(|message| !outcome.messages.contains(message));
    let activated = match outcome.state {
        FixState::Active => Some(true),
        FixState::NotActive(_) => Some(false),
        FixState::NotKnown(_) => None,
    };
    Ok(Edited {
        activated,
        messages: listed(&[outcome.messages, of_check].concat(), &source),
        transport: outcome.transport,
        note: next_step(engine, &outcome.state),
    })
}

impl Arguments {
    async fn fix(&self, engine: &Engine, source: &SourceUri) -> Result<Fix> {
        let has_own_change = !self.old.is_empty() || self.new.as_ref().is_some_and(|new| !new.is_empty());
        if [self.undo, has_own_change, !self.edits.is_empty()].iter().filter(|is_given| **is_given).count() > 1 {
            return Err(Error::invalid("Give `undo`, or `edits`, or `old` and `new`, and not both."));
        }
        if self.undo {
            return engine.fix_by_undoing(Some(source)).await;
        }

        let mut changes = Vec::new();
        for Edit { include, old, new } in &self.edits {
            let source =
                engine.repository().resolve(&self.object, include.as_deref().or(self.include.as_deref())).await?;
            changes.push(Replacing { source, old: old.clone(), new: new.clone() });
        }
        if changes.is_empty() {
            let missing = "`new` is missing, so nothing was changed. To delete `old`, give new: \"\".";
            let new = self.new.clone().ok_or_else(|| Error::invalid(missing))?;
            changes.push(Replacing { source: source.clone(), old: self.old.clone(), new });
        }
        engine.fix_by_replacing(changes).await
    }
}

/// The engine asks the person itself, also for the second time.
async fn apply(engine: &Engine, mut review: Review, transport: Option<&str>) -> Result<Outcome> {
    loop {
        match engine.apply(review, transport).await? {
            Applied::Written(outcome) => return Ok(outcome),
            Applied::AskAgain(again) => review = *again,
        }
    }
}

fn next_step(engine: &Engine, state: &FixState) -> Option<String> {
    match state {
        FixState::Active => {
            let has_run = engine.read(|state| state.launch.last().is_some());
            has_run.then(|| "Call run with no arguments to repeat the last run.".into())
        }
        FixState::NotActive(problem) => {
            Some(format!("{problem}. Edit the active text again, or call this with undo=true to put the old one back."))
        }
        FixState::NotKnown(problem) => Some(format!("{problem}. Do not send it again: call read_source in a while.")),
    }
}

fn listed(messages: &[engine::Message], edited: &SourceUri) -> Vec<Message> {
    page(messages.iter().map(|message| {
        let place = message.place.as_ref();
        Message {
            severity: message.severity,
            line: place.and_then(|place| place.line()),
            text: message.text.clone(),
            uri: place.filter(|place| place.source != *edited).map(|place| place.source.to_string()),
        }
    }))
}
