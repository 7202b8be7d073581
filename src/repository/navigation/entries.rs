//! The ways in which people name code: an object, a member, a local class, a transaction, or an OData path.

use std::sync::Arc;

use super::definition::{Found, find_in};
use super::{Location, Locations, Mention, Subject, odata, scope};
use crate::abap::names::without_interface;
use crate::abap::scope::Id;
use crate::abap::source::declarations::Kind as Declared;
use crate::adt::SourceUri;
use crate::adt::preview::{self, Rows};
use crate::error::{Error, Kind, Result, typed};
use crate::repository::search::MAX_NAME_CHARACTERS;
use crate::repository::{Repository, Source};

const MAX_TRANSACTION_CHARACTERS: usize = 20;
const MAX_LISTED_MEMBERS: usize = 30;
const MAX_ROWS: u32 = 1_000;

impl Repository<'_> {
    /// `near` is the open source, whose local classes can be named.
    pub async fn locate(self, text: &str, near: Option<&SourceUri>) -> Result<Locations> {
        if let Some(path) = odata::Path::parse(text) {
            return self.locate_service(&path?).await;
        }
        let text = typed("object name", text, MAX_NAME_CHARACTERS)?.to_uppercase().replace("->", "=>");
        let words: Vec<&str> = text.trim_end_matches(['(', ')', ' ']).split("=>").map(str::trim).collect();

        // People type a transaction as SAP GUI's command field takes it.
        if let Some(code) = text.strip_prefix("/N").filter(|code| code.starts_with('/') || !code.contains('/')) {
            return self.locate_transaction(code).await?.ok_or_else(|| no_transaction(code));
        }

        let not_found = match self.resolve(words[0], None).await {
            Ok(uri) if words.len() == 1 => return Ok(Location::of_source(uri).into()),
            Ok(uri) => return Ok(self.locate_member(&uri, &words[1..]).await?.into()),
            Err(error) if error.kind == Kind::NotFound => error,
            Err(error) => return Err(error),
        };

        if let Some(near) = near {
            let sources = self.whole_object(&self.source(near).await?).await?;
            if scope(&sources).global(words[0], &[Declared::Class, Declared::Interface]).is_some() {
                return Ok(self.locate_member(near, &words).await?.into());
            }
        }

        if words.len() > 1 || text.chars().count() > MAX_TRANSACTION_CHARACTERS {
            return Err(not_found);
        }
        match self.locate_transaction(&text).await {
            Ok(found) => found.ok_or(not_found),
            // Why SAP's tables cannot be read matters only if the name is that of a transaction.
            Err(error) if error.kind == Kind::NotFound => Err(error),
            Err(error) => {
                let is_transaction = self.objects_named(&text).await?.iter().any(|object| object.kind == "TRAN/T");
                Err(if is_transaction { error } else { not_found })
            }
        }
    }

    /// As `locate`, but an object with no source is found too.
    pub(super) async fn locate_any(self, text: &str, near: Option<&SourceUri>) -> Result<Location> {
        let not_found = match self.locate(text, near).await {
            Ok(found) => return Ok(found.all.into_iter().next().unwrap_or_default()),
            Err(error) if error.kind == Kind::NotFound && !text.contains("=>") => error,
            Err(error) => return Err(error),
        };

        let objects = self.objects_named(&text.trim().to_uppercase()).await?;
        let object = objects.iter().min_by_key(|object| object.kind != "DTEL/DE").ok_or(not_found)?;
        Ok(Location::of_object(&object.name, &object.uri))
    }

    /// The name at a place. For a whole class or interface, that is its name in its definition.
    pub(in crate::repository) async fn mention_at(self, location: &Location) -> Result<Option<Mention>> {
        let Some(place) = &location.place else { return Ok(None) };
        let source = self.source(&place.source).await?;
        if location.line().is_some() {
            return Ok(location.mention(&source));
        }
        let own = source.declarations.all.iter().find(|declaration| declaration.name == location.object);
        Ok(own.and_then(|declaration| Mention::at(&source, declaration.offset)))
    }

    pub(in crate::repository) async fn as_mention(self, subject: &Subject) -> Result<Mention> {
        let (name, near) = match subject {
            Subject::Mention(mention) => return Ok(mention.clone()),
            Subject::Named(name, near) => (name, near),
        };
        let mention = self.mention_at(&self.locate_any(name, near.as_ref()).await?).await?;
        mention
            .ok_or_else(|| Error::new(Kind::NotFound, format!("{subject} is not a class, interface or member of one.")))
    }

    /// `words` lead from the object inwards: a method, an attribute, a type, a form, or a local class and its member.
    async fn locate_member(self, uri: &SourceUri, words: &[&str]) -> Result<Location> {
        let sources = self.whole_object(&self.source(uri).await?).await?;
        let scope = scope(&sources);
        let own_class = scope.global(uri.name(), &[Declared::Class, Declared::Interface]);
        let mut candidates: Vec<Id> = own_class.into_iter().flat_map(|class| scope.members(class)).collect();
        candidates.extend(scope.globals().filter(|id| scope.get(*id).kind != Declared::ClassCode));

        let mut found = None;
        let mut class = None;
        for word in words {
            let Some(id) = candidates.iter().copied().find(|id| scope.get(*id).name == *word) else {
                let names = candidates.iter().map(|id| scope.get(*id).name.as_str());
                return code_named(&sources, class, word).ok_or_else(|| no_member(uri, word, names.collect()));
            };
            candidates = scope.members(id).collect();
            class = Some(*word);
            found = Mention::at(&sources[id.unit], scope.get(id).offset).map(|mention| (mention, id.unit));
        }

        let (mention, unit) = found.ok_or_else(|| no_member(uri, words[0], Vec::new()))?;
        let mut sources = sources.clone();
        sources.swap(0, unit);
        match find_in(&sources, &mention) {
            Found::Place(location) => Ok(location),
            _ => Ok(Location::at(&mention.source, mention.offset())),
        }
    }

    /// The search finds a transaction on most releases, and SAP's table where that may be read.
    pub async fn is_transaction(self, code: &str) -> bool {
        let is_found = self
            .objects_named(code.trim())
            .await
            .is_ok_and(|found| found.iter().any(|object| object.kind.starts_with("TRAN")));
        is_found || self.program_of_transaction(&code.to_uppercase()).await.is_ok_and(|program| program.is_some())
    }

    /// `None` if SAP has no such transaction, and empty if that starts no program by itself.
    async fn program_of_transaction(self, code: &str) -> Result<Option<String>> {
        let query = format!("SELECT pgmna FROM tstc WHERE tcode = {}", preview::literal(code.trim())?);
        let rows = self.system_table("TSTC", &query).await?;
        Ok((rows.count() > 0).then(|| rows.cell(0, "PGMNA").into()))
    }

    /// `None` if SAP has no such transaction.
    async fn locate_transaction(self, code: &str) -> Result<Option<Locations>> {
        let Some(program) = &self.program_of_transaction(code).await? else { return Ok(None) };
        if program.is_empty() {
            let message = format!(
                "SAP's table TSTC names no program for the transaction {code}. It may be a parameter or an \
                 object-oriented transaction: SE93 shows what it calls."
            );
            return Err(Error::new(Kind::NotFound, message));
        }

        // A function group's main program is named after it, behind any namespace.
        let (namespace, own) = program.split_at(program.rfind('/').map_or(0, |slash| slash + 1));
        let name = own.strip_prefix("SAPL").map_or(program.into(), |group| format!("{namespace}{group}"));
        let all = vec![Location::of_source(self.resolve(&name, None).await?)];
        Ok(Some(Locations { all, note: Some(format!("The transaction {code} starts {program}.")) }))
    }

    /// Reads one of SAP's own tables. To an AI they are the database like any other.
    pub(in crate::repository) async fn system_table(self, table: &str, query: &str) -> Result<Arc<Rows>> {
        self.debugger.permit_reading(table)?;
        self.look_up(preview::select(query, MAX_ROWS).shared()).await.map_err(|error| {
            if !error.is_refusal() {
                return error;
            }
            Error::new(Kind::Refused, format!("SAP's table {table} cannot be read here. {error}"))
        })
    }
}

/// The code of a method that its class does not declare, such as an interface's.
fn code_named(sources: &[Arc<Source>], class: Option<&str>, method: &str) -> Option<Location> {
    sources.iter().find_map(|source| {
        let procedure = source.procedure(class, method)?;
        Some(Location::of_word(source, procedure.first_line, without_interface(method)))
    })
}

fn no_member(uri: &SourceUri, word: &str, mut known: Vec<&str>) -> Error {
    known.retain(|name| *name != uri.name());
    let more = if known.len() > MAX_LISTED_MEMBERS { "…" } else { "." };
    known.truncate(MAX_LISTED_MEMBERS);
    let listed = if known.is_empty() { String::new() } else { format!(" It has: {}{more}", known.join(", ")) };
    Error::new(Kind::NotFound, format!("{} does not declare {word}.{listed}", uri.name()))
}

fn no_transaction(code: &str) -> Error {
    Error::new(Kind::NotFound, format!("SAP's table TSTC has no transaction {}. Check the code.", code.trim()))
}
