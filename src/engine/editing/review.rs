//! What is known of a fix before anything is written: whose work it would touch, its errors, and its transport.

use futures_util::future::try_join_all;

use super::lines::{diff, first_marker, plain};
use super::{DiffLine, Fix, Message, Severity, Transports};
use crate::adt::editing::TransportCheck;
use crate::adt::{self, ErrorKind, editing};
use crate::engine::{Engine, Error, Kind, ObjectKind, Place, Result, Source, SourceUri};

const MAX_NAMED_INFOS: usize = 3;

/// A fix that SAP has checked.
#[derive(Debug, Clone)]
pub struct Review {
    pub fix: Fix,
    /// The worst is first. Lines are those of the new text.
    pub messages: Vec<Message>,
    pub diff: Vec<DiffLine>,
    pub transports: Transports,
    /// Whether the object is SAP's or a partner's, and not the customer's own.
    pub is_modification: bool,
    /// What SAP's transport check warns of.
    pub warnings: Vec<String>,
    /// What else the person should know before they say yes.
    pub notes: Vec<String>,
}

impl Review {
    /// Whether no level is enough, and the person must say yes.
    pub(super) fn is_delicate(&self) -> bool {
        self.is_modification || !self.warnings.is_empty()
    }

    /// The sentences that belong in any question about this fix.
    pub fn cautions(&self) -> Vec<String> {
        let mut cautions = Vec::new();
        if self.is_modification {
            let name = self.fix.source.name();
            cautions.push(format!(
                "This is a modification: {name} is SAP's or a partner's code, and an upgrade may overwrite it."
            ));
        }
        cautions.extend(self.warnings.iter().map(|warning| format!("SAP warns: {warning}")));
        cautions.extend(self.notes.iter().cloned());

        let infos = self.messages.iter().filter(|message| message.severity == Severity::Info);
        cautions.extend(infos.take(MAX_NAMED_INFOS).map(|info| info.text.clone()));
        cautions
    }

    pub fn has_errors(&self) -> bool {
        self.messages.iter().any(|message| message.severity == Severity::Error)
    }
}

impl Engine {
    pub async fn review(&self, fix: Fix) -> Result<Review> {
        self.check_fix(&fix).await.map_err(|error| fix.keeping_text(error))
    }

    async fn check_fix(&self, fix: &Fix) -> Result<Review> {
        self.require_editable(&fix.source)?;
        let check = editing::check(&self.object_with_context(&fix.source).await, &fix.source, &fix.after);
        let checking = async { Ok(self.core.control.call(check).await?) };
        let (before, after) = (fix.before.clone(), fix.after.clone());
        let comparing = self.with_files(move |_| Ok(diff(&before, &after)));
        let (mut messages, transport, diff, ()) =
            tokio::try_join!(checking, self.check_transport(&fix.source), comparing, self.require_unchanged(fix))?;

        messages.sort_by_key(|message| message.severity);
        for message in &mut messages {
            fix.number_line(message);
        }
        // A marker can pass for ABAP, as inside a long statement.
        if let Some(line) = first_marker(&diff) {
            let place = Place { source: fix.source.clone(), position: Some(adt::Position::Line(line as u32)) };
            let text =
                "This is a marker of a merge. Keep the lines that you want, and delete all three markers.".into();
            messages.insert(0, Message { severity: Severity::Error, place: Some(place), text });
        }

        let TransportCheck { recording: transports, is_foreign: is_modification, warnings } = transport;
        Ok(Review { fix: fix.clone(), messages, diff, transports, is_modification, warnings, notes: Vec::new() })
    }

    async fn check_transport(&self, source: &SourceUri) -> Result<TransportCheck> {
        let package = self.repository().metadata(source).await?.package;
        Ok(self.core.control.call(editing::transport_check(source, &package)).await?)
    }

    /// An include can be checked and activated only as a part of a program.
    pub(super) async fn object_with_context(&self, source: &SourceUri) -> String {
        let program =
            if source.kind() == ObjectKind::Include { self.repository().main_program(source).await } else { None };
        let context = program.map(|program| format!("?context={}", adt::encode(&program.uri)));
        format!("{}{}", source.object_uri(), context.unwrap_or_default())
    }

    /// The active text and the inactive one. Where there is no inactive version, they are the same.
    pub(super) async fn versions(&self, source: &SourceUri) -> Result<(String, String)> {
        let read = |version| self.core.control.call(editing::exact_source(source, version));
        match tokio::join!(read("active"), read("inactive")) {
            (Ok(active), Err(error)) if error.kind == ErrorKind::NotFound => Ok((active.clone(), active)),
            (Err(error), _) => Err(self.repository().explain_missing_source(source, error.into()).await),
            (Ok(active), inactive) => Ok((active, inactive?)),
        }
    }

    /// The active text. Fails if any source of the object has an inactive version that is not from here, since
    /// writing would replace it, and activating would take it along.
    pub(super) async fn untouched_source(&self, source: &SourceUri) -> Result<String> {
        let others = async {
            let mut includes = if source.kind() == ObjectKind::Class {
                self.repository().metadata(source).await?.includes
            } else {
                Vec::new()
            };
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
