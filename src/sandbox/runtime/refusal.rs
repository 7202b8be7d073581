//! Tells why a run has ended short. A refusal lists all else that the object has and the sandbox cannot run.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Abort, Machine, OUTSIDE_SUBSET, functions, types};
use crate::sandbox::dictionary;
use crate::sandbox::repository::Repository;
use crate::sandbox::syntax::{Mention, Program, Role, Spot};

const MAX_LISTED: usize = 200;
const MAX_QUOTED_CHARACTERS: usize = 160;

impl Machine {
    pub fn reason(&self, abort: Abort) -> String {
        match abort {
            Abort::Refused(refused) => explain(&self.repository, &refused.0, &refused.1),
            Abort::Unsupported(text) => text,
            Abort::Error(_, text) => text.into(),
            Abort::Dumped(dump) => dump.text,
            Abort::System(class, _) => format!("The exception {class} was raised and not caught."),
            Abort::AssertionFailed => {
                format!("Assertion failed: {}", self.failures.borrow().last().map_or("", |failure| &failure.message))
            }
            Abort::Terminated | Abort::Raised(_) | Abort::Classic(_) => "Communication failure".into(),
        }
    }
}

pub fn quoted(spot: &Spot) -> String {
    let start = super::text::slice(&spot.text, 0..MAX_QUOTED_CHARACTERS);
    let rest = if start.len() < spot.text.len() { "…" } else { "" };
    format!("\"{start}{rest}\" in line {} of {}", spot.line, spot.file.title())
}

fn explain(repository: &Repository, met: &Spot, reason: &str) -> String {
    let mut others: Vec<(Spot, String)> = Vec::new();
    for program in repository.programs_with(&met.file) {
        others.extend(gaps(repository, &program));
    }
    others.sort_by_key(|(spot, _)| (spot.file.uri(), spot.line));
    others.dedup_by_key(|(spot, _)| (spot.uri(), spot.text.clone()));
    others.retain(|(spot, _)| spot.uri() != met.uri() || spot.text != met.text);

    let mut text = format!("The sandbox cannot run {}: {reason}.", quoted(met));
    if !others.is_empty() {
        text += "\nNor can it run:";
    }
    for (spot, reason) in others.iter().take(MAX_LISTED) {
        text += &format!("\n{}: {reason}.", quoted(spot));
    }
    if others.len() > MAX_LISTED {
        text += &format!("\n{} more statements.", others.len() - MAX_LISTED);
    }
    text
}

/// The statements that do not compile, and those with a name that nothing defines.
fn gaps(repository: &Repository, program: &Program) -> Vec<(Spot, String)> {
    let programs = repository.programs();
    let known = KnownNames::of(&programs);

    let mut gaps: Vec<_> = program.unsupported.iter().map(|spot| (spot.clone(), OUTSIDE_SUBSET.to_owned())).collect();
    for (mention, spot) in &program.mentions {
        let (name, is_known) = match mention {
            Mention::Type(name) => (name, known.has_type(name)),
            Mention::Method(name) => (name, known.has_method(name)),
            Mention::Function(name) => (name, repository.group_of(name).is_some()),
            Mention::DatabaseTable(name) => (name, dictionary::table(name).is_some()),
        };
        if !is_known {
            gaps.push((spot.clone(), format!("the sandbox does not know {name}")));
        }
    }
    gaps
}

/// The names of the types and methods that any program defines.
struct KnownNames<'a> {
    types: HashSet<&'a str>,
    methods: HashSet<&'a str>,
}

impl<'a> KnownNames<'a> {
    fn of(programs: &'a [Arc<Program>]) -> Self {
        let (mut types, mut methods) = (HashSet::new(), HashSet::new());
        for known in programs {
            types.extend(
                known
                    .all_declarations()
                    .filter(|declaration| declaration.role == Role::Type)
                    .map(|declaration| &*declaration.name),
            );
            for class in known.classes.values() {
                types.extend(class.aliases.keys().chain([&class.name]).map(|name| &**name));
                methods.extend(class.signatures.keys().chain(class.aliases.keys()).map(|name| &**name));
            }
        }
        Self { types, methods }
    }

    fn has_type(&self, name: &str) -> bool {
        let root = name.split(['-', '~']).next().unwrap_or_default();
        root == "OBJECT"
            || self.types.contains(root)
            || types::built_in(root).is_some()
            || dictionary::definition(root).is_some()
    }

    fn has_method(&self, name: &str) -> bool {
        self.methods.contains(name.rsplit('~').next().unwrap_or_default())
            || functions::is_built_in(name)
            || name == "CONSTRUCTOR"
    }
}
