//! Finding a method or a form by its name, in whichever include of an object.

use std::ops::RangeInclusive;
use std::sync::Arc;

use indexmap::IndexSet;

use super::search::MAX_NAME_CHARACTERS;
use super::{MethodName, Source};
use crate::abap::names::without_interface;
use crate::abap::source::declarations::{Declaration, Kind as Declared};
use crate::adt::{ObjectKind, SourceUri};
use crate::error::{Error, Kind, Result, typed};
use crate::repository::Repository;

const MAX_LISTED_METHODS: usize = 100;

#[derive(Clone)]
pub struct FoundMethod {
    pub source: Arc<Source>,
    pub class: Option<String>,
    pub name: String,
    pub lines: RangeInclusive<u32>,
    /// `None` if these lines only declare it.
    pub entry_line: Option<u32>,
}

impl FoundMethod {
    /// Whether it is the object's own, and not that of a local class.
    fn is_global(&self) -> bool {
        self.class.as_deref().is_none_or(|class| class == self.source.uri.name())
    }

    fn is_called(&self, MethodName { class, method }: &MethodName) -> bool {
        let has_name = self.name == *method || without_interface(&self.name) == method;
        has_name && (class.is_none() || self.class == *class)
    }

    /// The lowest goes first: code before a declaration, the object's own before a local class's, and a whole name
    /// before its part after `~`.
    fn rank(&self, sought: &MethodName) -> impl Ord {
        (self.entry_line.is_none(), !self.is_global(), self.name != sought.method)
    }

    fn offer(&self) -> String {
        let class = self.class.as_ref().map(|class| format!("{class}=>")).unwrap_or_default();
        format!("{class}{} ({}, line {})", self.name, self.source.uri.include(), self.lines.start())
    }
}

/// What the source implements, and then what it declares.
fn methods_in(source: &Arc<Source>) -> impl Iterator<Item = FoundMethod> {
    let implemented = source.procedures.iter().map(|procedure| FoundMethod {
        source: source.clone(),
        class: procedure.class.clone(),
        name: procedure.name.clone(),
        lines: procedure.first_line..=procedure.last_line,
        entry_line: Some(procedure.entry_line),
    });
    let declarations = source.declarations.all.iter().filter(|declaration| declaration.kind == Declared::Method);
    implemented.chain(declarations.map(|declaration| declared_method(source, declaration)))
}

/// Its lines start with the ABAP Doc comment above it.
fn declared_method(source: &Arc<Source>, declaration: &Declaration) -> FoundMethod {
    let statement = source.statement(declaration.statement);
    let lines_above = (1..statement.first_line()).rev();
    let documentation = lines_above.take_while(|line| source.line(*line).trim_start().starts_with("\"!"));

    FoundMethod {
        source: source.clone(),
        class: declaration.owner.map(|class| source.declarations.all[class].name.clone()),
        name: declaration.name.clone(),
        lines: documentation.last().unwrap_or(statement.first_line())..=statement.last_line(),
        entry_line: None,
    }
}

/// The methods that fit the name best. Several may fit equally well.
fn best<'a>(all: &'a [FoundMethod], sought: &MethodName) -> Vec<&'a FoundMethod> {
    let mut found: Vec<_> = all.iter().filter(|known| known.is_called(sought)).collect();
    let first_rank = found.iter().map(|known| known.rank(sought)).min();
    found.retain(|known| Some(known.rank(sought)) == first_rank);
    found
}

impl Repository<'_> {
    /// All includes of a class, and none for another object or if SAP does not tell.
    pub async fn includes_of(self, uri: &SourceUri) -> Vec<SourceUri> {
        if uri.kind() == ObjectKind::Class { self.metadata(uri).await.unwrap_or_default().includes } else { Vec::new() }
    }

    /// `name` may be `CLASS=>METHOD`. Where it fits several equally well, the error offers them all.
    pub async fn find_method(self, object: &str, include: Option<&str>, name: &str) -> Result<FoundMethod> {
        let name = MethodName::parse(&typed("method name", name, MAX_NAME_CHARACTERS)?);
        let uri = self.resolve(object, include).await?;

        let mut all: Vec<_> = methods_in(&self.current_source(&uri).await?).collect();
        let is_certain = best(&all, &name).first().is_some_and(|found| found.is_global() && found.entry_line.is_some());
        if include.is_none() && !is_certain {
            for other in self.includes_of(&uri).await.iter().filter(|other| **other != uri) {
                all.extend(methods_in(&self.current_source(other).await?));
            }
        }

        let method = &name.method;
        match &best(&all, &name)[..] {
            [only] => Ok((*only).clone()),
            [] => {
                Err(Error::new(Kind::NotFound, format!("There is no method {method} there. {}", listed(&all, &name))))
            }
            several => {
                let offers: Vec<_> = several.iter().take(MAX_LISTED_METHODS).map(|found| found.offer()).collect();
                Err(Error::invalid(format!("Several methods are called {method}. Name one of: {}.", offers.join(", "))))
            }
        }
    }
}

/// Names have their class if the one that was looked for had.
fn listed(all: &[FoundMethod], sought: &MethodName) -> String {
    let name = |known: &FoundMethod| match (&sought.class, &known.class) {
        (Some(_), Some(class)) => format!("{class}=>{}", known.name),
        _ => known.name.clone(),
    };
    let names: IndexSet<_> = all.iter().map(name).collect();
    if names.is_empty() {
        return "It has no methods or forms.".into();
    }

    let end = if names.len() > MAX_LISTED_METHODS { "…" } else { "." };
    format!("It has: {}{end}", Vec::from_iter(names.into_iter().take(MAX_LISTED_METHODS)).join(", "))
}
