//! Discovery, search, the package tree, outlines and source.

use std::sync::Arc;

use wildmatch::WildMatch;

use super::http::{ADT, Answer, Request, Response, failure, not_found};
use super::xml::{Element, element};
use super::{Server, ddic};
use crate::sandbox::repository::{ALL_PACKAGES, Repository, SourceFile, package_uri, uri_name};
use crate::sandbox::syntax::{Procedure, Signature, Spot};
use crate::sandbox::{CLIENT, Release, dictionary};

const EVERYWHERE: &str = "debugger debugger/breakpoints debugger/breakpoints/statements debugger/breakpoints/messagetypes \
    debugger/listeners debugger/variables debugger/watchpoints oo/classrun programs/programrun abapunit/testruns \
    navigation/target abapsource/codecompletion/elementinfo repository/informationsystem/usageReferences \
    repository/informationsystem/usageSnippets ddic/elementinfo ddic/structures ddic/dataelements ddic/ddl/sources \
    messageclass checkruns activation activation/inactiveobjects cts/transportchecks";
const NOT_IN_750: &str = "debugger/stack debugger/batch datapreview/freestyle ddic/tables ddic/domains \
    bo/behaviordefinitions ddic/srvd/sources businessservices/bindings";

impl Server {
    pub(super) fn browse(&self, request: &Request, segments: &[&str]) -> Answer {
        let repository = self.repository();
        let object =
            |suffix| repository.object_at(request.path.trim_end_matches(suffix)).ok_or_else(|| missing(segments));

        match (request.method.as_str(), segments) {
            ("GET", ["discovery"] | ["core", "discovery"] | ["compatibility", "graph"]) => Ok(self.discovery()),
            ("GET", ["core", "http", "sessions"]) if !self.is_old() => Ok(Response::empty()),
            ("GET", ["core", "http", "systeminformation"]) if !self.is_old() => {
                let facts = serde_json::json!({"systemID": "SBX", "client": CLIENT, "userName": request.user, "language": "EN"});
                Ok(Response::new(200, "application/vnd.sap.adt.core.http.systeminformation.v1+json", facts.to_string()))
            }
            ("GET", ["repository", "informationsystem", "search"]) => {
                search(&repository, request, self.options.release)
            }
            ("POST", ["repository", "nodestructure"]) => {
                Ok(package(&repository, &request.optional("parent_name").to_uppercase(), self.options.release))
            }
            ("GET", [.., "source", "main"] | ["oo", "classes", _, "includes", _]) => {
                let file = repository.file(&request.path).ok_or_else(|| missing(segments))?;
                let file = self.inactive_version(request, file).unwrap_or_else(|| file.clone());
                Ok(Response::text(file.text.replace("\r\n", "\n").replace('\n', "\r\n")))
            }
            ("GET", [.., "objectstructure"]) => Ok(outline(&repository, object("/objectstructure")?)),
            ("GET", [.., "mainprograms"]) => {
                let include = object("/mainprograms")?;
                let users = repository.objects().filter(|main| includes(&repository, main, include));
                Ok(Response::xml(
                    element("adtcore:objectReferences").children(users.map(|main| Listed::of(main).reference())),
                ))
            }
            // This program comes with the OK code that makes a SAP GUI window stop at breakpoints.
            ("GET", ["programs", "programs", "rs_adtdbg_activate_by_okcode"]) if !self.is_old() => {
                Ok(Response::empty())
            }
            ("GET", ["oo" | "programs" | "functions", ..]) => {
                Ok(metadata(&repository, object("/")?, |file| self.inactive_version(request, file).is_some()))
            }
            _ => Err(not_found(&request.path)),
        }
    }

    fn discovery(&self) -> Response {
        let newer = if self.is_old() { "" } else { NOT_IN_750 };
        let paths = EVERYWHERE.split_whitespace().chain(newer.split_whitespace());
        let collections = paths.map(|path| {
            let category = element("atom:category").with("term", path.replace('/', "-")).with("scheme", "sandbox");
            element("app:collection").with("href", format!("{ADT}/{path}")).field("atom:title", path).child(category)
        });
        let workspace = element("app:workspace").field("atom:title", "Sandbox").children(collections);
        Response::typed("application/atomsvc+xml", element("app:service").child(workspace))
    }
}

fn missing(segments: &[&str]) -> Response {
    let name = crate::sandbox::repository::plain(segments.get(2).unwrap_or(&"")).to_uppercase();
    failure(404, "ExceptionResourceNotFound", format!("{name} does not exist"), &[])
}

fn includes(repository: &Repository, main: &SourceFile, include: &Arc<SourceFile>) -> bool {
    repository.programs_with(include).iter().any(|program| *program.name == main.object)
}

pub fn identified(tag: Element, uri: &str, file: &SourceFile) -> Element {
    tag.with("adtcore:uri", uri).with("adtcore:type", file.kind).with("adtcore:name", &file.object)
}

/// An object of any type, as lists show it.
struct Listed<'a> {
    name: &'a str,
    kind: &'a str,
    uri: String,
    package: &'a str,
    description: &'a str,
}

impl<'a> Listed<'a> {
    fn of(file: &'a SourceFile) -> Self {
        let (kind, package, description) = (file.kind, file.package, file.description());
        Self { name: &file.object, kind, uri: file.home.clone(), package, description }
    }

    fn all(repository: &'a Repository, release: Release) -> impl Iterator<Item = Self> {
        let entries = dictionary::entries().iter().map(move |entry| {
            let uri = ddic::uri(entry, release);
            Self { name: entry.name, kind: entry.kind, uri, package: entry.package(), description: entry.label }
        });
        repository.objects().map(|file| Self::of(file)).chain(entries)
    }

    fn reference(self) -> Element {
        let tag = element("adtcore:objectReference").with("adtcore:uri", self.uri).with("adtcore:type", self.kind);
        let tag = tag.with("adtcore:name", self.name).with("adtcore:packageName", self.package);
        tag.with_some("adtcore:description", (self.kind != "DEVC/K").then_some(self.description))
    }
}

fn search(repository: &Repository, request: &Request, release: Release) -> Answer {
    let pattern = WildMatch::new_case_insensitive(request.required("query")?);
    let kind = request.optional("objectType");
    // A bare `FUGR` finds groups only.
    let fits = |found: &str| found.starts_with(kind) && !(kind == "FUGR" && found == "FUGR/FF");

    let packages = ALL_PACKAGES.into_iter();
    let packages =
        packages.map(|name| Listed { name, kind: "DEVC/K", uri: package_uri(name), package: name, description: "" });
    let found = Listed::all(repository, release)
        .chain(packages)
        .filter(|object| pattern.matches(object.name) && fits(object.kind));
    let found = found.take(request.optional("maxResults").parse().unwrap_or(100));

    Ok(Response::xml(element("adtcore:objectReferences").children(found.map(Listed::reference))))
}

/// A package's tree: a folder for each type of object, and then the objects.
fn package(repository: &Repository, name: &str, release: Release) -> Response {
    let members: Vec<_> = Listed::all(repository, release).filter(|object| object.package == name).collect();
    let kinds: indexmap::IndexSet<_> = members.iter().map(|member| member.kind).collect();

    let folders = kinds.iter().map(|kind| tree_node(name, kind, None));
    let rows = folders.chain(members.iter().map(|member| tree_node(name, member.kind, Some(member))));
    let parts = vec![element("TREE_CONTENT").children(rows), element("CATEGORIES"), element("OBJECT_TYPES")];
    Response::data("RepositoryObjectTreeContent", parts)
}

/// With no member, the node is the folder for this type of object.
fn tree_node(package: &str, kind: &str, member: Option<&Listed>) -> Element {
    let (object, uri, description) =
        member.map_or(("", "", ""), |member| (member.name, &member.uri, member.description));
    element("SEU_ADT_REPOSITORY_OBJ_NODE")
        .field("OBJECT_TYPE", kind)
        .field("OBJECT_NAME", object)
        .field("TECH_NAME", if member.is_some() { object } else { package })
        .field("OBJECT_URI", uri)
        .fixed_fields("OBJECT_VIT_URI EXPANDABLE=X NODE_ID")
        .field("DESCRIPTION", description)
}

fn metadata(repository: &Repository, main: &SourceFile, is_inactive: impl Fn(&SourceFile) -> bool) -> Response {
    let is_class = main.kind == "CLAS/OC";
    let root = if is_class {
        element("class:abapClass")
    } else {
        with_source(element("abapsource:object"), main, is_inactive(main))
    };
    let root = root
        .with("adtcore:name", &main.object)
        .with("adtcore:type", main.kind)
        .with("adtcore:description", main.description());
    let is_remote = main.group.is_some() && super::soap::is_remote_enabled(repository, &main.object);
    let root = root.with_some("processingType", is_remote.then_some("rfc"));

    let includes = repository.files().filter(|file| is_class && file.home == main.home).map(|file| {
        let include = element("class:include")
            .with("class:includeType", file.include)
            .with_fixed("adtcore:name= adtcore:type=CLAS/I");
        with_source(include, file, is_inactive(file))
    });
    let home = match &main.group {
        Some(group) => {
            element("adtcore:containerRef").with("adtcore:name", group).with("adtcore:packageName", main.package)
        }
        None => element("adtcore:packageRef").with("adtcore:name", main.package),
    };

    let root = root.child(home).children(includes);
    if is_class { Response::typed("application/vnd.sap.adt.oo.classes.v3+xml", root) } else { Response::xml(root) }
}

/// Adds where a source is, and which version of it the user gets.
fn with_source(tag: Element, file: &SourceFile, is_inactive: bool) -> Element {
    let link =
        element("atom:link").with("href", file.relative_uri()).with("rel", "http://www.sap.com/adt/relations/source");
    tag.with("abapsource:sourceUri", file.relative_uri())
        .with("adtcore:version", if is_inactive { "inactive" } else { "active" })
        .child(link.with("type", "text/plain"))
}

/// The object, with the methods of its global class.
fn outline(repository: &Repository, main: &SourceFile) -> Response {
    let mut root = outline_node(&main.object, main.kind)
        .with("xml:base", format!("{}/objectstructure", main.home))
        .with("visibility", "public");

    if let Some(program) = repository.program(&main.object)
        && let Some(class) = program.classes.get(main.object.as_str())
    {
        for method in class.methods.values() {
            root = root.child(method_node(main, method, class.signatures.get(&method.name)));
        }
    }
    Response::xml(root)
}

fn outline_node(name: &str, kind: &str) -> Element {
    element("abapsource:objectStructureElement").with("adtcore:name", name).with("adtcore:type", kind)
}

fn method_node(main: &SourceFile, method: &Procedure, signature: Option<&Signature>) -> Element {
    let level = if signature.is_some_and(|signature| signature.is_static) { "static" } else { "instance" };
    let tag = outline_node(&method.name, "CLAS/OM")
        .with("level", level)
        .with("visibility", signature.map_or("public", |known| known.visibility));

    let end = method.code.last().map_or(method.spot.line, |last| last.spot.line);
    let definition = signature.map(|known| block_link(main, "definitionBlock", &known.spot, known.spot.last_line));
    tag.children(definition).child(block_link(main, "implementationBlock", &method.spot, end))
}

fn block_link(main: &SourceFile, relation: &str, spot: &Spot, last_line: u32) -> Element {
    let href = format!(
        "./../{}/{}#start={},2;end={last_line},11",
        uri_name(&main.object),
        spot.file.relative_uri(),
        spot.line
    );
    element("atom:link").with("rel", format!("http://www.sap.com/adt/relations/source/{relation}")).with("href", href)
}
