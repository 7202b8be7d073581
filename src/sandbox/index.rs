//! What a name in the repository's code stands for, and where else it stands for the same.

use std::sync::Arc;

use super::dictionary::{self, Entry};
use super::repository::{Repository, SourceFile};
use crate::abap::names::Name;
use crate::abap::scope::{Id, Meaning, Scope};
use crate::abap::source::declarations::Kind;
use crate::abap::token::Token;

pub const BEFORE_A_TYPE: [&str; 7] = ["TYPE", "OF", "TO", "NEW", "VALUE", "CONV", "CORRESPONDING"];

/// The sources that one source can see: itself, then the rest of its program, then the global classes and types.
pub struct View<'a> {
    repository: &'a Repository,
    pub files: Vec<Arc<SourceFile>>,
}

/// What a name in the code stands for.
pub enum Target {
    Declared(Id),
    /// A function module, a report or an include.
    Object(Arc<SourceFile>),
    /// With a field of it, if one is meant.
    Dictionary(&'static Entry, Option<String>),
}

#[derive(Clone)]
pub struct Usage {
    pub file: Arc<SourceFile>,
    pub offset: usize,
    pub length: usize,
}

impl<'a> View<'a> {
    pub fn of(repository: &'a Repository, file: &Arc<SourceFile>) -> Self {
        let program = repository.programs_with(file).into_iter().next();
        let is_own = |other: &SourceFile| match &program {
            Some(program) if other.kind == "PROG/I" => program.includes.iter().any(|name| **name == other.object),
            Some(program) => *program.name == *other.program_name(),
            None => false,
        };

        let mut files = vec![file.clone()];
        files.extend(repository.files().filter(|other| is_own(other) && other.uri() != file.uri()).cloned());
        let is_global = |other: &SourceFile| matches!(other.kind, "CLAS/OC" | "INTF/OI" | "TYPE/DG");
        files.extend(repository.objects().filter(|other| is_global(other) && !is_own(other)).cloned());
        Self { repository, files }
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { units: self.files.iter().map(|file| file.model()).collect() }
    }

    /// What the name at this byte of the first source stands for. `None` unless that is sure.
    pub fn target(&self, offset: usize) -> Option<Target> {
        let scope = self.scope();
        let meaning = scope.meaning(0, offset);
        if let Meaning::Declared(id) = meaning {
            return Some(Target::Declared(id));
        }

        let name = scope.units[0].name_at(offset)?;
        let tokens = scope.units[0].statement_around(offset)?.tokens();
        let before = tokens.iter().rfind(|token| token.end() <= name.span.start);
        if tokens[0].is("SELECT")
            && !is_one_of(before, &["@"])
            && let Some(target) = in_query(&tokens, &name, is_one_of(before, &["FROM", "JOIN"]))
        {
            return Some(target);
        }

        let Meaning::Foreign(words) = meaning else { return None };
        match &words[..] {
            [word] => self.foreign_target(word, before, &tokens),
            [table, field] => field_of(structure_named(table)?, field),
            _ => None,
        }
    }

    /// What a single word stands for that no source declares. The token before it tells where to look.
    fn foreign_target(&self, word: &str, before: Option<&Token>, statement: &[Token]) -> Option<Target> {
        if is_one_of(before, &["FUNCTION", "INCLUDE", "SUBMIT"]) {
            let kinds = if is_one_of(before, &["FUNCTION"]) { "FUGR/" } else { "PROG/" };
            let object = self.repository.objects().find(|file| file.object == word && file.kind.starts_with(kinds));
            return object.cloned().map(Target::Object);
        }

        let is_in_message = is_one_of(before, &["("]) && statement.iter().any(|token| token.is("MESSAGE"));
        if is_in_message || is_one_of(before, &["MESSAGE-ID"]) {
            return Some(Target::Dictionary(dictionary::entry(word, "MSAG/N")?, None));
        }

        let element = if is_one_of(before, &BEFORE_A_TYPE) { dictionary::entry(word, "DTEL/DE") } else { None };
        Some(Target::Dictionary(structure_named(word).or(element)?, None))
    }

    /// For a method that is redefined, the declaration that has its parameters.
    pub fn original(&self, id: Id) -> Id {
        let scope = self.scope();
        let is_inherited = scope.get(id).kind == Kind::Method && !scope.get(id).name.ends_with("CONSTRUCTOR");
        if is_inherited { scope.signature(id).unwrap_or(id) } else { id }
    }

    /// The name that SAP's cross reference has for it, such as `\TY:ZIF_A\ME:RUN`.
    pub fn full_name(&self, target: &Target) -> String {
        match target {
            Target::Declared(id) => self.declared_name(self.original(*id)),
            Target::Object(file) => file.full_name(),
            Target::Dictionary(entry, None) => entry.full_name(),
            Target::Dictionary(entry, Some(field)) => format!("\\TY:{}\\TY:{field}", entry.name),
        }
    }

    fn declared_name(&self, id: Id) -> String {
        let (scope, file) = (self.scope(), &self.files[id.unit]);
        let declaration = scope.get(id);
        let is_object = declaration.name == file.object;
        let tag = match declaration.kind {
            Kind::Class | Kind::ClassCode | Kind::Interface | Kind::Type => "TY",
            Kind::Method | Kind::MethodCode => "ME",
            Kind::Routine if is_object && file.group.is_some() => "FU",
            Kind::Routine => "FO",
            Kind::Event => "EV",
            Kind::Macro => "MA",
            Kind::Data | Kind::Parameter(_) => "DA",
        };

        let above = match scope.owner(id) {
            Some(owner) => self.declared_name(owner),
            None if is_object && !file.kind.starts_with("PROG/") => String::new(),
            None => format!("\\PR:{}", file.program()),
        };
        format!("{above}\\{tag}:{}", declaration.name)
    }
}

fn is_one_of(token: Option<&Token>, words: &[&str]) -> bool {
    token.is_some_and(|token| token.is_any(words))
}

fn structure_named(name: &str) -> Option<&'static Entry> {
    dictionary::with_fields(if name == "SY" { "SYST" } else { name })
}

fn field_of(holder: &'static Entry, name: &str) -> Option<Target> {
    holder.fields.iter().any(|field| field.name == name).then(|| Target::Dictionary(holder, Some(name.into())))
}

/// A table of a `SELECT`, or a column that only one of its tables has.
fn in_query(tokens: &[Token], name: &Name, is_table: bool) -> Option<Target> {
    let word = &name.last().word;
    if is_table {
        return Some(Target::Dictionary(dictionary::with_fields(word)?, None));
    }

    let mut columns = Vec::new();
    for (index, pair) in tokens.windows(2).enumerate().filter(|(_, pair)| pair[0].is("FROM") || pair[0].is("JOIN")) {
        let alias = match &tokens[index + 2..] {
            [keyword, alias, ..] if keyword.is("AS") => alias,
            _ => &pair[1],
        };
        let is_meant = match &name.parts[..] {
            [_] => true,
            [table, column] => column.is_of_interface && alias.is(&table.word),
            _ => false,
        };
        if is_meant {
            columns.extend(field_of(dictionary::with_fields(&pair[1].text.to_uppercase())?, word));
        }
    }

    if columns.len() == 1 { columns.pop() } else { None }
}

/// Every place that uses what has this full name. Its own declaration is none.
pub fn usages(repository: &Repository, full_name: &str) -> Vec<Usage> {
    let mut known = repository.usages.lock();
    known.entry(full_name.into()).or_insert_with(|| find_usages(repository, full_name)).clone()
}

fn find_usages(repository: &Repository, full_name: &str) -> Vec<Usage> {
    let word = full_name.rsplit([':', '~']).next().unwrap_or_default();
    let mut found = Vec::new();
    for file in repository.files().filter(|file| file.text.to_uppercase().contains(word)) {
        let view = View::of(repository, file);
        for span in spans_of_word(file, word) {
            let declared = file.model().declared_at(span.start);
            if declared.is_none_or(|index| view.declared_name(Id { unit: 0, index }) != full_name)
                && view.target(span.start).is_some_and(|target| view.full_name(&target) == full_name)
            {
                found.push(Usage { file: file.clone(), offset: span.start, length: span.len() });
            }
        }
    }
    found
}

/// Where the word is a part of a name, in the order of the source.
fn spans_of_word(file: &SourceFile, word: &str) -> Vec<std::ops::Range<usize>> {
    let parts = file.model().statements().flat_map(|statement| statement.names()).flat_map(|name| &name.parts);
    let mut spans: Vec<_> = parts.filter(|part| part.word == word).map(|part| part.span.clone()).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    spans
}
