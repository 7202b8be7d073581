//! Finding objects, and methods in them.

use crate::adt::repository::Object;
use crate::adt::repository::{self, Metadata, Method};
use crate::adt::{ObjectKind, SourceUri};
use crate::error::{Error, Kind, Result, typed};
use crate::repository::Repository;

pub(super) const MAX_NAME_CHARACTERS: usize = 300;
/// A CDS view, its behaviour and its service often have one name. abapGit's endings tell them apart.
const ENDINGS: [(&str, ObjectKind); 4] = [
    ("TABL", ObjectKind::Table),
    ("DDLS", ObjectKind::View),
    ("BDEF", ObjectKind::Behaviour),
    ("SRVD", ObjectKind::Service),
];

/// A method as people name it: by itself, or as `CLASS=>METHOD`.
pub struct MethodName {
    pub class: Option<String>,
    pub method: String,
}

impl MethodName {
    pub fn parse(text: &str) -> Self {
        let text = text.trim().to_uppercase().replace("->", "=>");
        match text.split_once("=>") {
            Some((class, method)) => Self { class: Some(class.into()), method: method.into() },
            None => Self { class: None, method: text },
        }
    }
}

impl Repository<'_> {
    /// A text with no `*` finds the names that start with it.
    pub async fn search(self, text: &str, kind: Option<&str>, max: usize) -> Result<Vec<Object>> {
        let text = typed("search text", text, MAX_NAME_CHARACTERS)?.to_uppercase();
        let pattern = if text.contains('*') { text } else { format!("{text}*") };
        let kind = kind.map(|kind| kind.trim().to_uppercase());
        let kind = kind.as_deref().filter(|kind| !kind.is_empty()).map(|kind| match kind {
            "CLASS" => "CLAS",
            "INTERFACE" => "INTF",
            "PROGRAM" | "REPORT" => "PROG",
            "FUNCTION" | "FUNC" => "FUGR/FF",
            "PACKAGE" => "DEVC",
            "TABLE" => "TABL",
            "CDS" => "DDLS",
            kind => kind,
        });
        Ok(self.session.call(repository::search(&pattern, kind, max)).await?)
    }

    /// `object` is a name in any letter case, or an ADT URI.
    pub async fn resolve(self, object: &str, include: Option<&str>) -> Result<SourceUri> {
        let name = typed("object name", object, MAX_NAME_CHARACTERS)?.to_uppercase();
        let known = SourceUri::parse(&name).or_else(|| self.memory.names.lock().get(&name).cloned());
        let known = known.or_else(|| self.debugger.recorded_object(&name));
        let source = match known {
            Some(source) => source,
            None => self.find_by_name(name).await?,
        };

        let Some(include) = include.filter(|include| !include.trim().is_empty()) else { return Ok(source) };
        source.with_include(include).ok_or_else(|| {
            let known = if source.kind() == ObjectKind::Class { SourceUri::INCLUDES.join(", ") } else { "main".into() };
            Error::invalid(format!("{} has no include `{include}`. Choose from: {known}.", source.name()))
        })
    }

    /// Names repeat across types, and only some types have source.
    async fn find_by_name(self, name: String) -> Result<SourceUri> {
        if name.starts_with("/SAP/BC/") {
            return Err(Error::invalid(
                "That URI is not one of a source. Add /source/main, or give the object's name.",
            ));
        }

        if let Some((name, ending)) = name.rsplit_once('.')
            && let Some((_, kind)) = ENDINGS.into_iter().find(|(known, _)| *known == ending)
            && let Some(source) = SourceUri::in_dictionary(kind, name)
        {
            return Ok(source);
        }

        let found = self.session.call(repository::search(&name, None, 50)).await?;
        let exact = found.iter().filter(|object| object.name.eq_ignore_ascii_case(&name));
        if let Some(source) = exact.clone().filter_map(Object::source).min_by_key(|source| source.kind() as u8) {
            self.memory.names.lock().insert(name, source.clone());
            return Ok(source);
        }
        if let Some(object) = exact.into_iter().next() {
            return Err(Error::new(
                Kind::NotFound,
                format!("{name} is of type {}, which has no ABAP source.", object.kind),
            ));
        }

        let advice = self.advice_for_unknown(&name).await;
        Err(Error::new(Kind::NotFound, format!("There is no object {name} on this system. {advice}")))
    }

    /// Offers the objects whose names share the first two thirds of this one.
    async fn advice_for_unknown(self, name: &str) -> String {
        let start: String = name.chars().take(name.chars().count() * 2 / 3 + 1).collect();
        let mut similar = self.search(&start, None, 20).await.unwrap_or_default();
        similar.retain(|object| object.source().is_some());
        if similar.is_empty() {
            return "Check the name, or search with *.".into();
        }

        let names: Vec<&str> = similar.iter().take(3).map(|object| object.name.as_str()).collect();
        format!("Did you mean {}?", names.join(" or "))
    }

    /// All objects of exactly this name, whatever their type.
    pub async fn objects_named(self, name: &str) -> Result<Vec<Object>> {
        let mut found = self.look_up(repository::search(name, None, 50)).await?;
        found.retain(|object| object.name.eq_ignore_ascii_case(name));
        Ok(found)
    }

    pub async fn members(self, kind: &str, name: &str) -> Result<Vec<Object>> {
        Ok(self.session.call(repository::members(kind, name)).await?)
    }

    pub async fn metadata(self, source: &SourceUri) -> Result<Metadata> {
        let metadata = self.session.call(repository::metadata(source)).await?;
        self.memory.versions.note_package(source, &metadata.package);
        Ok(metadata)
    }

    pub async fn methods(self, class: &SourceUri) -> Result<Vec<Method>> {
        Ok(self.session.call(repository::methods(class)).await?)
    }
}
