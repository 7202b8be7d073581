//! Where a name is used.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Location, Locations, Mention, Subject, scope};
use crate::abap::scope::{Id, Meaning, Scope};
use crate::abap::source::declarations::Kind as Declared;
use crate::abap::source::{BlockKind, StatementKind};
use crate::adt::checkup::Feature;
use crate::adt::navigation::{self, User};
use crate::adt::{self, ObjectKind, Place, Position, SourceUri};
use crate::error::Result;
use crate::repository::{Progress, Repository, Source};

const WHERE_USED: Feature = Feature {
    path: "/repository/informationsystem/usageReferences",
    name: "where-used lists",
    without: "search the sources of a package for the name",
};
/// Users in further sources are listed by their names, without their lines.
const MAX_READ_SOURCES: usize = 100;
const SNIPPETS_AT_ONCE: usize = 50;

impl Repository<'_> {
    pub async fn usages(self, subject: &Subject, progress: &Progress) -> Result<Locations> {
        self.with_fresh_answers(|| async {
            let (name, near) = match subject {
                Subject::Mention(mention) if mention.source.uri.kind().is_dictionary() => (mention.word(), None),
                Subject::Mention(mention) => return self.usages_of(mention, progress).await,
                Subject::Named(name, near) => (name.as_str(), near.as_ref()),
            };

            let location = self.locate_any(name, near).await?;
            if location.line().is_some()
                && let Some(mention) = self.mention_at(&location).await?
            {
                return self.usages_of(&mention, progress).await;
            }

            let uri = location.place.as_ref().map_or(&*location.uri, |place| place.source.object_uri());
            self.ask_for_usages(uri, &location.object, progress).await
        })
        .await
    }

    pub(super) async fn usages_of(self, mention: &Mention, progress: &Progress) -> Result<Locations> {
        let sources = std::slice::from_ref(&mention.source);
        let scope = scope(sources);
        if let Meaning::Declared(id) = scope.meaning(0, mention.offset())
            && let Some(procedure) = procedure_of(&scope, id)
        {
            return Ok(Locations { all: local_usages(&mention.source, &scope, id, procedure), note: None });
        }
        self.ask_for_usages(&self.uri_of(mention).await, mention.word(), progress).await
    }

    /// The customer's code is first, since that is what they can change.
    pub(super) async fn users_of(self, uri: &str) -> Result<Vec<User>> {
        let mut users = self.look_up_in(WHERE_USED, navigation::users(uri)).await?;
        let asked = SourceUri::parse(uri);
        users.sort_by_cached_key(|user| match SourceUri::parse(&user.uri) {
            Some(source) if asked.as_ref().is_some_and(|asked| asked.object_uri() == source.object_uri()) => 0,
            Some(source) if source.name().starts_with(['Z', 'Y']) => 1,
            Some(source) if source.name().starts_with('/') => 2,
            Some(_) => 3,
            None => 4,
        });
        Ok(users)
    }

    /// The sources of the first places. One that SAP refuses is left out.
    pub(super) async fn read_first_sources(
        self,
        places: &[Place],
        progress: &Progress,
    ) -> Result<HashMap<SourceUri, Arc<Source>>> {
        let uris: IndexSet<&SourceUri> = places.iter().map(|place| &place.source).collect();
        let jobs: Vec<_> = uris.into_iter().take(MAX_READ_SOURCES).map(|uri| self.source(uri)).collect();
        let mut sources = HashMap::new();
        for outcome in progress.run(jobs).await {
            match outcome {
                Ok(source) => drop(sources.insert(source.uri.clone(), source)),
                Err(error) if error.is_refusal() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(sources)
    }

    async fn ask_for_usages(self, uri: &str, word: &str, progress: &Progress) -> Result<Locations> {
        let users = self.users_of(uri).await?;
        let places: Vec<_> = users.iter().filter_map(|user| Place::parse(&user.uri)).collect();
        let mut sources = self.read_first_sources(&places, progress).await?;

        let is_read = |user: &&User| SourceUri::parse(&user.uri).is_some_and(|uri| sources.contains_key(&uri));
        let identifiers: Vec<_> = users.iter().filter(is_read).filter_map(|user| user.identifier.clone()).collect();
        let snippets = self.snippets(&identifiers).await?;

        // A line may stand in another source than its user names, such as an include of a program.
        let mut further: Vec<_> = snippets.values().flatten().cloned().collect();
        further.retain(|line| !sources.contains_key(&line.source));
        sources.extend(self.read_first_sources(&further, progress).await?);

        let mut all = Vec::new();
        let (mut unread, mut by_name) = (0, 0);
        for user in &users {
            let Some(place) = Place::parse(&user.uri) else {
                all.push(Location::of_object(&adt::name_in(&user.uri), &user.uri));
                continue;
            };
            let Some(source) = sources.get(&place.source) else {
                unread += 1;
                all.push(Location::unread(place));
                continue;
            };

            let lines = user.identifier.as_ref().and_then(|identifier| snippets.get(identifier));
            let mut found = exact_usages(lines.map_or(&[], Vec::as_slice), &sources, word);
            if found.is_empty() {
                found = usages_by_name(source, &place, word);
                by_name += found.len();
            }
            all.extend(if found.is_empty() { vec![Location::unread(place)] } else { found });
        }
        Ok(Locations { all: in_order(all), note: note(unread, by_name) })
    }

    /// The lines of each user. If SAP refuses to say, there are none.
    async fn snippets(self, identifiers: &[String]) -> Result<HashMap<String, Vec<Place>>> {
        let mut snippets = HashMap::new();
        for some in identifiers.chunks(SNIPPETS_AT_ONCE) {
            let answer = match self.look_up(navigation::snippets(some)).await {
                Err(error) if error.is_refusal() => break,
                answer => answer?,
            };
            for (identifier, uris) in answer {
                snippets.insert(identifier, uris.iter().filter_map(|uri| Place::parse(uri)).collect());
            }
        }
        Ok(snippets)
    }
}

/// The procedure outside which a declaration cannot be named.
fn procedure_of(scope: &Scope, id: Id) -> Option<Id> {
    let owner = scope.owner(id)?;
    // The callers of a function module name its parameters.
    let head = scope.units[owner.unit].statement(scope.get(owner).statement);
    let is_interface =
        matches!(scope.get(id).kind, Declared::Parameter(_)) && head.kind() == StatementKind::Open(BlockKind::Function);
    (matches!(scope.get(owner).kind, Declared::MethodCode | Declared::Routine) && !is_interface).then_some(owner)
}

fn local_usages(source: &Source, scope: &Scope, id: Id, procedure: Id) -> Vec<Location> {
    let word = &scope.get(id).name;
    let extent = &scope.get(procedure).extent;
    let mut found = Vec::new();
    for line in source.line_at(extent.start)..=source.line_at(extent.end) {
        let names = source.names_in(line);
        let mut parts = names.iter().flat_map(|name| &name.parts);
        if parts.any(|part| part.word == *word && scope.meaning(0, part.span.start) == Meaning::Declared(id)) {
            found.push(Location::of_word(source, line, word));
        }
    }
    found
}

fn exact_usages(lines: &[Place], sources: &HashMap<SourceUri, Arc<Source>>, word: &str) -> Vec<Location> {
    let mut found = Vec::new();
    for place in lines {
        if let (Some(source), Some(position)) = (sources.get(&place.source), &place.position)
            && let Some(line) = source.line_of(position).filter(|line| (1..=source.line_count()).contains(line))
        {
            found.push(Location::of_word(source, line, word));
        }
    }
    found
}

/// The lines of a method or a source that have the name, whatever it means there.
fn usages_by_name(source: &Source, place: &Place, word: &str) -> Vec<Location> {
    let procedure = match &place.position {
        Some(Position::InMethod { class, method, .. }) => source.procedure(class.as_deref(), method),
        _ => None,
    };

    // A section of a class is named like a method, and lies before them all.
    let is_section = procedure.is_none() && place.position.is_some() && source.uri.kind() == ObjectKind::Class;
    let lines = procedure.map_or(1..=source.line_count(), |procedure| procedure.first_line..=procedure.last_line);

    let has_word = |line: &u32| {
        (!is_section || source.procedure_at(*line).is_none())
            && source.names_in(*line).iter().flat_map(|name| &name.parts).any(|part| part.word == word)
    };
    lines.filter(has_word).map(|line| Location::of_word(source, line, word)).collect()
}

/// Keeps the order of the sources, sorts the lines of each, and lists a line once.
fn in_order(mut all: Vec<Location>) -> Vec<Location> {
    let uris: IndexSet<String> = all.iter().map(|location| location.uri.clone()).collect();
    all.sort_by_key(|location| (uris.get_index_of(&location.uri), location.line()));
    all.dedup_by(|a, b| a.uri == b.uri && a.line() == b.line() && a.procedure == b.procedure);
    all
}

fn note(unread: usize, by_name: usize) -> Option<String> {
    let mut notes = Vec::new();
    if unread > 0 {
        notes.push(format!("Places without their lines, since their source was not read: {unread}."));
    }
    if by_name > 0 {
        notes.push(format!("Places found by the name alone, since SAP gave no line: {by_name}."));
    }
    (!notes.is_empty()).then(|| notes.join(" "))
}
