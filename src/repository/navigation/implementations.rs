//! The classes that implement an interface or a method.

use std::sync::Arc;

use super::definition::Found;
use super::{Location, Locations, Mention, Subject, scope};
use crate::abap::names::without_interface;
use crate::abap::scope::Meaning;
use crate::abap::source::declarations::Kind as Declared;
use crate::abap::source::{DeclarationKeyword, StatementKind};
use crate::adt::{ObjectKind, Place, Position};
use crate::error::{Error, Kind, Result};
use crate::repository::{Progress, Repository, Source};

impl Repository<'_> {
    /// The class of the live object is first, if a run stands where the method is called.
    pub async fn implementations(self, subject: &Subject, progress: &Progress) -> Result<Locations> {
        self.with_fresh_answers(|| async {
            let mention = self.as_mention(subject).await?;
            let Some(declaration) = self.declaration_of(&mention).await? else {
                let message = format!("{subject} is not an interface, class or method, so nothing implements it.");
                return Err(Error::new(Kind::NotFound, message));
            };
            self.implementations_of(&declaration, Some(&mention), progress).await
        })
        .await
    }

    /// The name in the declaration of the class, interface or method that is meant.
    async fn declaration_of(self, mention: &Mention) -> Result<Option<Mention>> {
        let mut mention = mention.clone();
        // SAP may lead to a method's code, whose own head then leads to the declaration.
        for _ in 0..3 {
            let sources = self.whole_object(&mention.source).await?;
            let scope = scope(&sources);
            if let Meaning::Declared(id) = scope.meaning(0, mention.offset()) {
                let can_have_code =
                    matches!(scope.get(id).kind, Declared::Method | Declared::Interface | Declared::Class);
                return Ok(if can_have_code { Mention::at(&sources[id.unit], scope.get(id).offset) } else { None });
            }

            let location = match self.ask_for_definition(&mention).await? {
                Found::WithoutCode(declaration) => return Ok(Some(declaration)),
                Found::Place(location) => location,
                Found::Nothing => break,
            };
            let Some(next) = self.mention_at(&location).await? else { break };
            mention = next;
        }
        Ok(None)
    }

    /// `call` is where the method is called, if the question comes from there.
    pub(super) async fn implementations_of(
        self,
        declaration: &Mention,
        call: Option<&Mention>,
        progress: &Progress,
    ) -> Result<Locations> {
        let declarations = &declaration.source.declarations.all;
        let own = declarations.iter().find(|known| known.offset == declaration.offset());
        let Some(holder) = own.and_then(|method| method.owner).map(|owner| &declarations[owner]) else {
            return self.classes_below(declaration, progress).await;
        };
        let method = match holder.kind {
            Declared::Interface => format!("{}~{}", holder.name, declaration.word()),
            _ => declaration.word().to_owned(),
        };

        let mut found = Locations::default();
        for source in self.whole_object(&declaration.source).await? {
            found.all.extend(codes_in(&source, &method));
        }

        let is_global =
            holder.name == declaration.source.uri.name() || declaration.source.uri.kind() == ObjectKind::Include;
        if is_global {
            let elsewhere = self.codes_elsewhere(declaration, &method, progress).await?;
            found.all.extend(elsewhere.all);
            found.note = elsewhere.note;
        }

        if let Some(call) = call
            && let Some(class) = self.debugger.live_class(call).await
        {
            for location in &mut found.all {
                location.is_live = self.class_at(location) == class;
            }
            found.all.sort_by_key(|location| !location.is_live);
        }
        Ok(found)
    }

    /// SAP lists a global class's implementation among the method's users. Local classes it lists by their include.
    async fn codes_elsewhere(self, declaration: &Mention, method: &str, progress: &Progress) -> Result<Locations> {
        let mut places = Vec::new();
        for user in self.users_of(&self.uri_of(declaration).await).await? {
            let Some(place) = Place::parse(&user.uri) else { continue };
            let may_have_code = match &place.position {
                Some(Position::InMethod { method: name, .. }) => name == method,
                _ => !place.source.kind().is_dictionary() && place.source.kind() != ObjectKind::Interface,
            };
            let is_new = places.iter().all(|known: &Place| known.source != place.source);
            if may_have_code && is_new && place.source.object_uri() != declaration.source.uri.object_uri() {
                places.push(place);
            }
        }

        let sources = self.read_first_sources(&places, progress).await?;
        let mut found = Locations::default();
        let mut unread = 0;
        for place in places {
            match sources.get(&place.source) {
                Some(source) => found.all.extend(codes_in(source, method)),
                None if place.position.is_some() => found.all.push(Location::unread(place)),
                None => unread += 1,
            }
        }
        found.note = (unread > 0).then(|| format!("{unread} includes were not searched for local classes."));
        Ok(found)
    }

    /// The usages of an interface or a class that make a class implement it, or inherit from it.
    async fn classes_below(self, declaration: &Mention, progress: &Progress) -> Result<Locations> {
        let mut found = self.usages_of(declaration, progress).await?;
        found.all.retain(|location| {
            let source = location.place.as_ref().and_then(|place| self.cached_source(&place.source));
            let Some(mention) = source.and_then(|source| location.mention(&source)) else { return false };
            let Some(statement) = mention.statement() else { return false };
            let inherits = statement.superclass().is_some_and(|superclass| superclass.is(declaration.word()));
            inherits || statement.kind() == StatementKind::Declaration(DeclarationKeyword::Interfaces)
        });
        Ok(found)
    }

    fn class_at(self, location: &Location) -> String {
        let local = || {
            let source = self.cached_source(&location.place.as_ref()?.source)?;
            source.procedure_at(location.line()?)?.class.clone()
        };
        local().unwrap_or_else(|| location.object.clone())
    }
}

/// The heads of the methods of this name.
fn codes_in(source: &Arc<Source>, method: &str) -> Vec<Location> {
    let word = without_interface(method);
    let mut found = Vec::new();
    for procedure in source.procedures.iter().filter(|procedure| procedure.name == method) {
        let mut location = Location::of_word(source, procedure.first_line, word);
        if let Some(class) = procedure.class.as_deref().filter(|class| *class != source.uri.name()) {
            location.procedure = Some(format!("{class}=>{method}"));
        }
        found.push(location);
    }
    found
}
