//! What is known of a fix before anything is written: whose work it would touch, its errors, and its transport.

use futures_util::future::try_join_all;

use super::lines::{diff, plain};
use super::{DiffLine, Fix, Message, Severity, Transports};
use crate::adt::{self, ErrorKind, editing};
use crate::engine::{Engine, Error, Kind, ObjectKind, Result, Source, SourceUri};

/// A fix that SAP has checked.
#[derive(Debug, Clone)]
pub struct Review {
    pub fix: Fix,
    /// The worst is first. Lines are those of the new text.
    pub messages: Vec<Message>,
    pub diff: Vec<DiffLine>,
    pub transports: Transports,
}

impl Review {
    pub fn has_errors(&self) -> bool {
        self.messages.iter().any(|message| message.severity == Severity::Error)
    }
}

impl Engine {
    pub async fn review(&self, fix: Fix) -> Result<Review> {
        let checking = async {
            self.require_editable(&fix.source)?;
            let check = editing::check(&self.object_with_context(&fix.source).await, &fix.source, &fix.after);
            let messages = async { Ok(self.core.control.call(check).await?) };
            let transports = async {
                let package = self.metadata(&fix.source).await?.package;
                Result::Ok(self.core.control.call(editing::transport_check(&fix.source, &package)).await?)
            };
            let (messages, transports, ()) = tokio::try_join!(messages, transports, self.require_unchanged(&fix))?;
            let (before, after) = (fix.before.clone(), fix.after.clone());
            Ok((messages, transports, self.with_files(move |_| Ok(diff(&before, &after))).await?))
        };
        let (mut messages, transports, diff) = checking.await.map_err(|error| fix.keeping_text(error))?;
        messages.sort_by_key(|message| message.severity);
        for message in &mut messages {
            fix.number_line(message);
        }
        Ok(Review { fix, messages, diff, transports })
    }

    /// An include can be checked and activated only as a part of a program.
    pub(super) async fn object_with_context(&self, source: &SourceUri) -> String {
        let program = if source.kind() == ObjectKind::Include { self.main_program(source).await } else { None };
        let context = program.map(|program| format!("?context={}", adt::encode(&program.uri)));
        format!("{}{}", source.object_uri(), context.unwrap_or_default())
    }

    /// The active text and the inactive one. Where there is no inactive version, they are the same.
    pub(super) async fn versions(&self, source: &SourceUri) -> Result<(String, String)> {
        let read = |version| self.core.control.call(editing::exact_source(source, version));
        match tokio::join!(read("active"), read("inactive")) {
            (Ok(active), Err(error)) if error.kind == ErrorKind::NotFound => Ok((active.clone(), active)),
            (active, inactive) => Ok((active?, inactive?)),
        }
    }

    /// The active text. Fails if any source of the object has an inactive version that is not from here, since
    /// writing would replace it, and activating would take it along.
    pub(super) async fn untouched_source(&self, source: &SourceUri) -> Result<String> {
        let others = async {
            let mut includes =
                if source.kind() == ObjectKind::Class { self.metadata(source).await?.includes } else { Vec::new() };
            includes.retain(|include| include != source);
            try_join_all(includes.iter().map(|include| self.without_foreign_draft(include, false))).await
        };
        Ok(tokio::try_join!(self.without_foreign_draft(source, true), others)?.0)
    }

    async fn without_foreign_draft(&self, source: &SourceUri, may_be_ours: bool) -> Result<String> {
        let (active, inactive) = self.versions(source).await?;
        if plain(&active) == plain(&inactive) {
            return Ok(active);
        }
        let own = source.clone();
        let last = self.with_files(move |files| files.last_fix_of(&own)).await?;
        let is_ours = last.is_some_and(|last| last.has_sent(&inactive));
        let title = source.title();
        if is_ours && may_be_ours {
            return Ok(active);
        }
        let message = if is_ours {
            format!("An earlier fix of {title} is not active yet, and would be activated too. Finish or undo it first.")
        } else {
            format!(
                "{title} has an inactive version that differs from the active one, so somebody is working on it. \
                 Nothing was written. Have it activated or discarded first."
            )
        };
        Err(Error::new(Kind::Refused, message))
    }

    pub(super) async fn require_unchanged(&self, fix: &Fix) -> Result<()> {
        if plain(&self.untouched_source(&fix.source).await?) == plain(&fix.before) {
            return Ok(());
        }
        let title = fix.source.title();
        Err(Error::new(Kind::Refused, format!("{title} has changed on the system meanwhile, so nothing was written.")))
    }
}

impl Fix {
    /// SAP may count a line from the start of its method.
    pub(super) fn number_line(&self, message: &mut Message) {
        if let Some(place) =
            message.place.as_mut().filter(|place| place.source == self.source && place.line().is_none())
        {
            let text = Source::new(self.source.clone(), self.after.clone());
            place.position =
                place.position.as_ref().and_then(|position| text.line_of(position)).map(adt::Position::Line);
        }
    }
}
