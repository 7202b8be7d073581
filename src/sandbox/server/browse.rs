//! Discovery, search, the package tree, outlines and source.

use std::sync::Arc;

use wildmatch::WildMatch;

use super::Server;
use super::http::{ADT, Answer, Request, Response, failure, not_found};
use super::xml::{Element, element};
use crate::sandbox::repository::{RECORDED_PACKAGE, Repository, SYSTEM_PACKAGE, SourceFile, uri_name};
use crate::sandbox::syntax::Spot;
use crate::sandbox::{CLIENT, PACKAGES};

const EVERYWHERE: &str = "debugger debugger/breakpoints debugger/breakpoints/statements debugger/breakpoints/messagetypes \
    debugger/listeners debugger/variables debugger/watchpoints oo/classrun programs/programrun abapunit/testruns";
const NOT_IN_750: &str = "debugger/stack debugger/batch datapreview/freestyle";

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
            ("GET", ["repository", "informationsystem", "search"]) => search(&repository, request),
            ("POST", ["repository", "nodestructure"]) => {
                Ok(package(&repository, &request.optional("parent_name").to_uppercase()))
            }
            ("GET", [.., "source", "main"] | ["oo", "classes", _, "includes", _]) => {
                let file = repository.file(&request.path).ok_or_else(|| missing(segments))?;
                Ok(Response::text(file.text.replace("\r\n", "\n").replace('\n', "\r\n")))
            }
            ("GET", [.., "objectstructure"]) => Ok(structure(&repository, object("/objectstructure")?)),
            ("GET", [.., "mainprograms"]) => {
                let include = object("/mainprograms")?;
                let users = repository.objects().filter(|main| includes(&repository, main, include));
                Ok(Response::xml(element("adtcore:objectReferences").children(users.map(|main| reference(main)))))
            }
            ("GET", ["oo" | "programs" | "functions", ..]) => Ok(metadata(&repository, object("/")?)),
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

fn reference(file: &SourceFile) -> Element {
    let tag = identified(element("adtcore:objectReference"), &file.home, file);
    tag.with("adtcore:packageName", file.package).with("adtcore:description", file.description())
}

fn search(repository: &Repository, request: &Request) -> Answer {
    let pattern = WildMatch::new_case_insensitive(request.required("query")?);
    let kind = request.optional("objectType");
    // A bare `FUGR` finds groups only.
    let fits = |found: &str| found.starts_with(kind) && !(kind == "FUGR" && found == "FUGR/FF");
    let objects = repository
        .objects()
        .filter(|file| pattern.matches(&file.object) && fits(file.kind))
        .map(|file| reference(file));
    let packages = PACKAGES
        .into_iter()
        .chain([RECORDED_PACKAGE, SYSTEM_PACKAGE])
        .filter(|name| pattern.matches(name) && fits("DEVC/K"))
        .map(|name| {
            let tag =
                element("adtcore:objectReference").with("adtcore:uri", format!("{ADT}/packages/{}", uri_name(name)));
            tag.with("adtcore:type", "DEVC/K").with("adtcore:name", name).with("adtcore:packageName", name)
        });
    let found = objects.chain(packages).take(request.optional("maxResults").parse().unwrap_or(100));
    Ok(Response::xml(element("adtcore:objectReferences").children(found)))
}

fn package(repository: &Repository, name: &str) -> Response {
    let row = |kind: &str, file: Option<&Arc<SourceFile>>| {
        let (object, uri, description) =
            file.map_or(("", "", ""), |file| (&file.object, &file.home, file.description()));
        let row = element("SEU_ADT_REPOSITORY_OBJ_NODE").field("OBJECT_TYPE", kind).field("OBJECT_NAME", object);
        let row = row.field("TECH_NAME", if file.is_some() { object } else { name }).field("OBJECT_URI", uri);
        row.fixed_fields("OBJECT_VIT_URI EXPANDABLE=X NODE_ID").field("DESCRIPTION", description)
    };
    let files: Vec<_> = repository.objects().filter(|file| file.package == name).collect();
    let kinds: indexmap::IndexSet<_> = files.iter().map(|file| file.kind).collect();
    let rows = kinds.iter().map(|kind| row(kind, None)).chain(files.iter().map(|file| row(file.kind, Some(file))));
    let parts = vec![element("TREE_CONTENT").children(rows), element("CATEGORIES"), element("OBJECT_TYPES")];
    Response::data("RepositoryObjectTreeContent", parts)
}

fn metadata(repository: &Repository, main: &SourceFile) -> Response {
    let described = |tag: Element, file: &SourceFile| {
        let link = element("atom:link")
            .with("href", file.relative_uri())
            .with("rel", "http://www.sap.com/adt/relations/source");
        let tag = tag.with("abapsource:sourceUri", file.relative_uri()).with("adtcore:version", "active");
        tag.child(link.with("type", "text/plain"))
    };
    let is_class = main.kind == "CLAS/OC";
    let root = if is_class { element("class:abapClass") } else { described(element("abapsource:object"), main) };
    let root = root
        .with("adtcore:name", &main.object)
        .with("adtcore:type", main.kind)
        .with("adtcore:description", main.description());
    let includes = repository.files().filter(|file| is_class && file.home == main.home).map(|file| {
        described(
            element("class:include")
                .with("class:includeType", file.include)
                .with_fixed("adtcore:name= adtcore:type=CLAS/I"),
            file,
        )
    });
    let root = root.child(element("adtcore:packageRef").with("adtcore:name", main.package)).children(includes);
    if is_class { Response::typed("application/vnd.sap.adt.oo.classes.v3+xml", root) } else { Response::xml(root) }
}

fn structure(repository: &Repository, main: &SourceFile) -> Response {
    let node = |name: &str, kind: &str| {
        element("abapsource:objectStructureElement").with("adtcore:name", name).with("adtcore:type", kind)
    };
    let block = |relation: &str, spot: &Spot, last_line: u32| {
        let href = format!(
            "./../{}/{}#start={},2;end={last_line},11",
            uri_name(&main.object),
            spot.file.relative_uri(),
            spot.line
        );
        element("atom:link")
            .with("rel", format!("http://www.sap.com/adt/relations/source/{relation}"))
            .with("href", href)
    };
    let program = repository.program(&main.object);
    let class = program.as_ref().and_then(|program| program.classes.get(main.object.as_str()));
    let methods = class
        .iter()
        .flat_map(|class| class.methods.values().map(|method| (method, class.signatures.get(&method.name))));
    let methods = methods.map(|(method, signature)| {
        let level = if signature.is_some_and(|signature| signature.is_static) { "static" } else { "instance" };
        let tag = node(&method.name, "CLAS/OM")
            .with("level", level)
            .with("visibility", signature.map_or("public", |known| known.visibility));
        let end = method.code.last().map_or(method.spot.line, |last| last.spot.line);
        let definition = signature.map(|known| block("definitionBlock", &known.spot, known.spot.last_line));
        tag.children(definition).child(block("implementationBlock", &method.spot, end))
    });
    let root = node(&main.object, main.kind)
        .with("xml:base", format!("{}/objectstructure", main.home))
        .with("visibility", "public");
    Response::xml(root.children(methods))
}
