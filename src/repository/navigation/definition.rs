//! Where a name is defined. For a method that is its code, and for its code the declaration.

use std::sync::Arc;

use super::{Location, Locations, Mention, Subject, scope};
use crate::abap::names::without_interface;
use crate::abap::scope::Meaning;
use crate::abap::source::declarations::Kind as Declared;
use crate::abap::source::{BlockKind, StatementKind};
use crate::adt::checkup::Feature;
use crate::adt::{self, Place, Position, navigation};
use crate::error::{Error, Kind, Result};
use crate::repository::{Progress, Repository, Source};

const NAVIGATION: Feature =
    Feature { path: "/navigation/target", name: "navigation", without: "open the object by its name" };

/// What the sources of an object say of a name.
#[expect(clippy::large_enum_variant, reason = "it is passed between two calls, and never kept")]
pub(super) enum Found {
    /// The place to go to.
    Place(Location),
    /// The declaration of a method whose code is in other classes, or in an include that is not at hand.
    WithoutCode(Mention),
    Nothing,
}

/// The name stands in the first of the sources.
pub(super) fn find_in(sources: &[Arc<Source>], mention: &Mention) -> Found {
    let scope = scope(sources);
    let declarations = &mention.source.declarations;
    // From the name in `METHOD name.`, the way leads to the declaration, and from anywhere else to the code.
    let heads_code = declarations.around(mention.offset()).is_some_and(|index| {
        declarations.all[index].kind == Declared::MethodCode
            && declarations.all[index].offset == mention.name.span.start
    });

    let own_code = if heads_code { None } else { scope.own_code(0, &mention.name) };
    let id = match (own_code, scope.meaning(0, mention.offset())) {
        (Some(code), _) => code,
        (None, Meaning::Declared(id)) if scope.get(id).kind == Declared::Method && !heads_code => {
            let declaration = Mention::at(&sources[id.unit], scope.get(id).offset);
            let Some(code) = scope.code_of(id) else { return declaration.map_or(Found::Nothing, Found::WithoutCode) };
            code
        }
        (None, Meaning::Declared(id)) => id,
        _ => return Found::Nothing,
    };

    // The cursor belongs on the method's own name, after that of its interface.
    let declaration = scope.get(id);
    let offset = declaration.offset + declaration.name.len() - without_interface(&declaration.name).len();
    Found::Place(Location::at(&sources[id.unit], offset))
}

impl Repository<'_> {
    /// One place, or at an interface's method one for each class that implements it.
    pub async fn definition(self, subject: &Subject, progress: &Progress) -> Result<Locations> {
        match subject {
            Subject::Named(name, near) => self.locate(name, near.as_ref()).await,
            Subject::Mention(mention) => self.with_fresh_answers(|| self.definition_of(mention, progress)).await,
        }
    }

    async fn definition_of(self, mention: &Mention, progress: &Progress) -> Result<Locations> {
        if mention.source.uri.kind().is_dictionary() {
            return self.locate_in_dictionary(mention).await;
        }

        let found = match self.find_in_object(mention).await? {
            Found::Nothing => self.ask_for_definition(mention).await?,
            found => found,
        };
        match found {
            Found::Place(location) => Ok(location.into()),
            Found::WithoutCode(declaration) => {
                let implementations = self.implementations_of(&declaration, Some(mention), progress).await;
                let reason = match implementations {
                    Ok(found) if !found.all.is_empty() => return Ok(found),
                    Ok(_) => "No class implements it.".into(),
                    Err(error) if error.is_refusal() => error.message,
                    Err(error) => return Err(error),
                };
                let all = vec![Location::at(&declaration.source, declaration.offset())];
                Ok(Locations { all, note: Some(format!("This is the declaration of {}. {reason}", mention.word())) })
            }
            Found::Nothing => {
                Err(Error::new(Kind::NotFound, format!("SAP finds no definition of {}.", mention.word())))
            }
        }
    }

    /// The other includes of a class are fetched only if the open one cannot tell.
    pub(super) async fn find_in_object(self, mention: &Mention) -> Result<Found> {
        match find_in(std::slice::from_ref(&mention.source), mention) {
            Found::Place(location) => Ok(Found::Place(location)),
            found if self.debugger.is_replay() => Ok(found),
            _ => Ok(find_in(&self.whole_object(&mention.source).await?, mention)),
        }
    }

    pub(super) async fn ask_for_definition(self, mention: &Mention) -> Result<Found> {
        let end = (mention.line(), mention.column(mention.name.last().span.end));
        let query = navigation::definition(&self.uri_of(mention).await, end, &mention.source.text);
        let uri = self.look_up_in(NAVIGATION, query).await.map_err(|error| match error.kind {
            Kind::Refused => {
                Error::new(Kind::NotFound, format!("{} has no definition to go to. {error}", mention.word()))
            }
            _ => error,
        })?;

        if uri.is_empty() {
            return Ok(Found::Nothing);
        }
        let Some(place) = Place::parse(&uri) else {
            return Ok(Found::Place(self.object_at(&uri).await));
        };

        let source = self.source(&place.source).await?;
        let Some(location) = located(&source, &place, mention.word()) else {
            return Ok(Found::Place(Location::of_source(place.source)));
        };

        // SAP names a method's declaration, from which the object's own sources lead to the code.
        let declaration = location.mention(&source).filter(|declaration| declaration.word() == mention.word());
        let is_from_code =
            mention.statement().is_some_and(|statement| statement.kind() == StatementKind::Open(BlockKind::Method));
        match declaration {
            Some(declaration)
                if location.procedure.is_none() && !is_from_code && !source.uri.kind().is_dictionary() =>
            {
                match self.find_in_object(&declaration).await? {
                    Found::Nothing => Ok(Found::Place(location)),
                    found => Ok(found),
                }
            }
            _ => Ok(Found::Place(location)),
        }
    }

    /// For a URI that names no source. Old releases give such a one for a table too.
    async fn object_at(self, uri: &str) -> Location {
        let name = adt::name_in(uri);
        match self.resolve(&name, None).await {
            Ok(source) if uri.contains("/vit/") && source.kind().is_dictionary() => Location::of_source(source),
            _ => Location::of_object(&name, uri),
        }
    }

    /// In a table or a view, a name is that of another object.
    async fn locate_in_dictionary(self, mention: &Mention) -> Result<Locations> {
        match self.objects_named(mention.word()).await?.iter().min_by_key(|object| object.source().is_none()) {
            Some(object) => match object.source() {
                Some(source) => Ok(Location::of_source(source).into()),
                None => Ok(Location::of_object(&object.name, &object.uri).into()),
            },
            None => Err(Error::new(Kind::NotFound, format!("{} is not the name of an object.", mention.word()))),
        }
    }
}

/// The line that SAP means. A member may be named without any line, and is then found among the declarations.
fn located(source: &Source, place: &Place, word: &str) -> Option<Location> {
    let position = place.position.as_ref()?;
    if let Some(line) = source.line_of(position).filter(|line| (1..=source.line_count()).contains(line)) {
        return Some(Location::of_word(source, line, word));
    }
    let Position::InMethod { method: name, .. } = position else { return None };
    let declaration = source.declarations.all.iter().find(|declaration| declaration.name == *name)?;
    Some(Location::at(source, declaration.offset))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adt::SourceUri;

    const CLASS: &str = "CLASS zcl_a DEFINITION.\nPUBLIC SECTION.\nMETHODS total.\nDATA mv_sum TYPE i.\nENDCLASS.\n\
                         CLASS zcl_a IMPLEMENTATION.\nMETHOD total.\nmv_sum = lo_other->sum.\ntotal( ).\nENDMETHOD.\nENDCLASS.";

    fn line_of_definition(line: u32, name: &str) -> Option<u32> {
        let uri = SourceUri::parse("/sap/bc/adt/oo/classes/zcl_a").unwrap();
        let source = Arc::new(Source::new(uri, CLASS.into()));
        let mention = Mention::in_line(&source, line, name).unwrap();
        match find_in(&[source], &mention) {
            Found::Place(location) => location.line(),
            _ => None,
        }
    }

    #[test]
    fn a_call_leads_to_the_code_and_the_code_to_the_declaration() {
        assert_eq!(line_of_definition(9, "total"), Some(7));
        assert_eq!(line_of_definition(7, "total"), Some(3));
        assert_eq!(line_of_definition(8, "mv_sum"), Some(4));
        assert_eq!(line_of_definition(8, "lo_other->sum"), None);
    }
}
