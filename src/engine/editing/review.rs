//! What is known of a fix before anything is written: whose work it would touch, its errors, and its transport.

use futures_util::future::try_join_all;

use super::lines::first_marker;
use super::{DiffLine, Fix, Message, Severity, Transports};
use crate::abap::diff::{diff, plain};
use crate::adt::editing::TransportCheck;
use crate::adt::{self, ErrorKind, editing};
use crate::engine::{Engine, Error, Kind, ObjectKind, Place, Result, Source, SourceUri};

const MAX_NAMED_INFOS: usize = 3;

/// A source as the system has it. Where there is no inactive version, its two texts are the same.
pub(super) struct Stored {
    pub active: String,
    pub inactive: String,
    /// A class may lack its test include.
    pub exists: bool,
}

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
            let name = self.fix.source().name();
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
        self.require_editable(fix.source())?;
        let object = self.object_with_context(fix.source()).await;
        let texts: Vec<(&SourceUri, &str)> = fix.parts.iter().map(|part| (&part.source, part.after.as_str())).collect();

        let checking = async { Ok(self.core.control.call(editing::check(&object, &texts)).await) };
        let parts = fix.parts.clone();
        let comparing =
            self.with_files(move |_| Ok(parts.iter().map(|part| diff(&part.before, &part.after)).collect::<Vec<_>>()));
        let (checked, transport, diffs, stored) =
            tokio::try_join!(checking, self.check_transport(fix.source()), comparing, self.require_unchanged(fix))?;

        let creates_include = stored.iter().any(|stored| !stored.exists);
        let mut notes = Vec::from_iter(creates_include.then(|| "This creates the class's test include.".to_owned()));
        let mut messages = match checked {
            // No recording shows a check of an include that is not there yet.
            Err(_) if creates_include => {
                notes.push("SAP has not checked the new include, and will when it is activated.".into());
                let existing: Vec<_> =
                    texts.iter().zip(&stored).filter(|(_, stored)| stored.exists).map(|(text, _)| *text).collect();
                self.core.control.call(editing::check(&object, &existing)).await?
            }
            checked => checked?,
        };
        messages.sort_by_key(|message| message.severity);
        for message in &mut messages {
            fix.number_line(message);
        }

        let mut whole_diff = Vec::new();
        for (part, diff) in fix.parts.iter().zip(diffs) {
            messages.splice(0..0, marker_in(&part.source, &diff));
            whole_diff.extend((fix.parts.len() > 1).then(|| DiffLine::Title(part.source.title())));
            whole_diff.extend(diff);
        }

        let TransportCheck { recording: transports, is_foreign: is_modification, warnings } = transport;
        Ok(Review { fix: fix.clone(), messages, diff: whole_diff, transports, is_modification, warnings, notes })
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

    pub(super) async fn stored(&self, source: &SourceUri) -> Result<Stored> {
        let read = |version| self.core.control.call(editing::exact_source(source, version));
        let found = |answer: adt::Result<String>| match answer {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            answer => answer.map(Some),
        };

        let (active, inactive) = tokio::join!(read("active"), read("inactive"));
        if let Some(error) = active.as_ref().err().filter(|_| source.include() != "testclasses") {
            return Err(self.repository().explain_missing_source(source, error.clone().into()).await);
        }
        let (active, inactive) = (found(active)?, found(inactive)?);

        let exists = active.is_some() || inactive.is_some();
        let active = active.unwrap_or_default();
        Ok(Stored { inactive: inactive.unwrap_or_else(|| active.clone()), active, exists })
    }

    /// Takes sources of one object. Fails if any source of that has an inactive version that is not from here, since
    /// writing would replace it, and activating would take it along.
    pub(super) async fn untouched_sources(&self, sources: &[SourceUri]) -> Result<Vec<Stored>> {
        let others = async {
            let mut includes = if sources[0].kind() == ObjectKind::Class {
                self.repository().metadata(&sources[0]).await?.includes
            } else {
                Vec::new()
            };
            includes.retain(|include| !sources.contains(include));
            try_join_all(includes.iter().map(|include| self.without_foreign_draft(include, false))).await
        };
        let own = try_join_all(sources.iter().map(|source| self.without_foreign_draft(source, true)));
        Ok(tokio::try_join!(own, others)?.0)
    }

    /// The active text.
    pub(super) async fn untouched_source(&self, source: &SourceUri) -> Result<String> {
        Ok(self.untouched_sources(std::slice::from_ref(source)).await?.remove(0).active)
    }

    async fn without_foreign_draft(&self, source: &SourceUri, may_be_ours: bool) -> Result<Stored> {
        let stored = self.stored(source).await?;
        if plain(&stored.active) == plain(&stored.inactive) {
            return Ok(stored);
        }

        let own = source.clone();
        let last = self.with_files(move |files| files.last_fix_of(&own)).await?;
        let is_ours = last.is_some_and(|last| last.has_sent(&stored.inactive));
        let title = source.title();
        if is_ours && may_be_ours {
            return Ok(stored);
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

    /// Gives the sources of the fix's parts, in their order.
    pub(super) async fn require_unchanged(&self, fix: &Fix) -> Result<Vec<Stored>> {
        let stored = self.untouched_sources(&fix.sources()).await?;
        match fix.parts.iter().zip(&stored).find(|(part, stored)| plain(&stored.active) != plain(&part.before)) {
            Some((part, _)) => {
                let title = part.source.title();
                Err(Error::new(
                    Kind::Refused,
                    format!("{title} has changed on the system meanwhile, so nothing was written."),
                ))
            }
            None => Ok(stored),
        }
    }
}

/// A marker of a merge can pass for ABAP, as inside a long statement.
fn marker_in(source: &SourceUri, diff: &[DiffLine]) -> Option<Message> {
    let place = Place { source: source.clone(), position: Some(adt::Position::Line(first_marker(diff)? as u32)) };
    let text = "This is a marker of a merge. Keep the lines that you want, and delete all three markers.".into();
    Some(Message { severity: Severity::Error, place: Some(place), text })
}

impl Fix {
    /// SAP may count a line from the start of its method.
    pub(super) fn number_line(&self, message: &mut Message) {
        if let Some(place) = message.place.as_mut().filter(|place| place.line().is_none())
            && let Some(part) = self.parts.iter().find(|part| part.source == place.source)
        {
            let text = Source::new(part.source.clone(), part.after.clone());
            place.position =
                place.position.as_ref().and_then(|position| text.line_of(position)).map(adt::Position::Line);
        }
    }
}
