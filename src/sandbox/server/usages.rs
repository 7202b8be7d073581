//! The where-used list, and the lines of its rows.

use indexmap::{IndexMap, IndexSet};

use super::ddic;
use super::http::{Answer, Request, Response, not_found};
use super::navigation::{no_target, position};
use super::xml::{Element, element, named};
use crate::abap::source::declarations::Kind;
use crate::sandbox::index::{Target, Usage, View, usages};
use crate::sandbox::repository::{Repository, package_uri, uri_name};
use crate::sandbox::{Release, dictionary};

const DIRECT: &str = "usageInformation=gradeDirect,includeProductive";

/// A row of the list: a method or the definition of a global class, or else a whole source.
struct UsingCode {
    uri: String,
    name: String,
    identifier: String,
    /// For a method, the line of its `METHOD`.
    first_line: Option<usize>,
}

impl UsingCode {
    fn of(usage: &Usage, full_name: &str) -> Self {
        let (file, declarations) = (&usage.file, &usage.file.model().declarations);
        let around = declarations.around(usage.offset).map(|index| &declarations.all[index]);

        let (uri, name, ending, first_line) = if file.kind != "CLAS/OC" {
            (file.home.clone(), file.object.clone(), String::new(), None)
        } else if file.include != "main" {
            (file.uri(), file.title(), file.include_ending().into(), None)
        } else if let Some(method) = around.filter(|around| around.kind == Kind::MethodCode) {
            let (line, name) = (file.position(method.offset).0, method.name.replace('/', "%2f").replace('~', "%7e"));
            let uri = format!("{}#type=CLAS%2FOM;name={name}", file.uri());
            (uri, method.name.clone(), format!("CM{line:03X}"), Some(line))
        } else {
            let uri = format!("{}#type=CLAS%2FOSU;name={}", file.uri(), uri_name(&file.object).to_uppercase());
            (uri, "Public Section".into(), "CU".into(), None)
        };

        let include = if ending.is_empty() { file.object.clone() } else { format!("{:=<30}{ending}", file.object) };
        Self { uri, name, identifier: format!("ABAPFullName;{};{include};{full_name}", file.program()), first_line }
    }
}

fn row(uri: &str, parent: Option<&str>, facts: &str, (name, kind, package): (&str, Option<&str>, &str)) -> Element {
    let object = element("usageReferences:adtObject").with("adtcore:name", name).with_some("adtcore:type", kind);
    let row = element("usageReferences:referencedObject").with("uri", uri).with_some("parentUri", parent);
    row.with_fixed(facts).child(object.child(ddic::package_reference(package)))
}

pub fn references(repository: &Repository, request: &Request, release: Release) -> Answer {
    let uri = request.required("uri")?;
    let (full_name, entry) = subject(repository, uri, release)?;
    let (mut rows, mut packages, mut count) = (IndexMap::new(), IndexSet::new(), 0);

    for usage in usages(repository, &full_name) {
        let (file, user) = (&usage.file, UsingCode::of(&usage, &full_name));
        let package = package_uri(file.package);
        let (parent, kind) = if user.uri == file.home {
            (&package, Some(file.kind))
        } else {
            let object = (file.object.as_str(), Some(file.kind), file.package);
            rows.insert(
                file.home.clone(),
                row(&file.home, Some(&package), "isResult=false canHaveChildren=false", object),
            );
            (&file.home, None)
        };

        let facts = format!("isResult=false canHaveChildren=true {DIRECT}");
        let hit = row(&user.uri, Some(parent), &facts, (&user.name, kind, file.package));
        count += usize::from(rows.insert(user.uri, hit.field("objectIdentifier", user.identifier)).is_none());
        packages.insert(file.package);
    }

    // An object of the dictionary may also be used by others of the dictionary.
    for user in dictionary::entries().iter().filter(|user| entry.is_some_and(|entry| user.uses(entry))) {
        let (uri, facts) = (ddic::uri(user, release), format!("isResult=true canHaveChildren=false {DIRECT}"));
        let hit = row(&uri, Some(&package_uri(user.package())), &facts, (user.name, Some(user.kind), user.package()));
        rows.insert(uri, hit);
        packages.insert(user.package());
        count += 1;
    }

    let packages = packages
        .into_iter()
        .map(|name| row(&package_uri(name), None, "isResult=false canHaveChildren=true", (name, Some("DEVC/K"), name)));
    let root = element("usageReferences:usageReferenceResult")
        .with("numberOfResults", count)
        .with("resultDescription", format!("[SBX] Where-Used List: {full_name}"))
        .with("referencedObjectIdentifier", format!("ABAPFullName;{full_name}"))
        .child(element("usageReferences:referencedObjects").children(rows.into_values().chain(packages)));
    Ok(Response::typed("application/vnd.sap.adt.repository.usagereferences.result.v1+xml", root))
}

/// The full name of what a URI stands for and, if that is a whole object of the dictionary, its entry.
fn subject(
    repository: &Repository,
    uri: &str,
    release: Release,
) -> Result<(String, Option<&'static dictionary::Entry>), Response> {
    if uri.contains('#') {
        let (file, offset) = position(repository, uri, "")?;
        let view = View::of(repository, &file);
        let target = view.target(offset).ok_or_else(|| no_target("The sandbox cannot tell what stands here"))?;
        return Ok((
            view.full_name(&target),
            if let Target::Dictionary(entry, None) = target { Some(entry) } else { None },
        ));
    }

    let home = uri.trim_end_matches("/source/main");
    if let Some(entry) = ddic::entry_at(home, release) {
        return Ok((entry.full_name(), Some(entry)));
    }
    Ok((repository.object_at(home).ok_or_else(|| not_found(uri))?.full_name(), None))
}

pub fn snippets(repository: &Repository, request: &Request) -> Answer {
    let document = request.document()?;
    let mut found: IndexMap<&str, Vec<(UsingCode, Usage)>> = IndexMap::new();
    let mut objects = element("usageReferences:codeSnippetObjects");

    // SAP keeps no order here, so a client must match by the identifier.
    let identifiers: Vec<_> = named(document.root(), "objectIdentifier").filter_map(|node| node.text()).collect();
    for identifier in identifiers.into_iter().rev() {
        let Some(full_name) = identifier.split(';').nth(3).filter(|name| !name.ends_with(':') && name.contains(':'))
        else {
            continue;
        };

        let with_user = |usage| (UsingCode::of(&usage, full_name), usage);
        let all = found
            .entry(full_name)
            .or_insert_with(|| usages(repository, full_name).into_iter().map(with_user).collect());
        let lines =
            all.iter().filter(|(user, _)| user.identifier == identifier).map(|(user, usage)| snippet(user, usage));
        let object = element("usageReferences:codeSnippetObject").field("objectIdentifier", identifier);
        objects = objects.child(object.child(element("usageReferences:codeSnippets").children(lines)));
    }
    Ok(Response::xml(element("usageReferences:usageSnippetResult").child(objects)))
}

fn snippet(user: &UsingCode, usage: &Usage) -> Element {
    let (line, column) = usage.file.position(usage.offset);
    let uri = match user.first_line {
        Some(first) => format!("{};start={},{column}", user.uri, line - first + 1),
        None => usage.file.uri_at(usage.offset),
    };

    let text = usage.file.text.lines().nth(line - 1).unwrap_or_default();
    let snippet = element("usageReferences:codeSnippet").with("uri", uri);
    snippet
        .with("matches", format!("{column}-{}", column + usage.length))
        .field("content", text)
        .field("description", text.trim())
}
