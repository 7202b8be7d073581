//! Finding objects and reading their source.

use serde::{Deserialize, Serialize};

use super::call::{ASX, Call, Query, ROOT, Request, encode};
use super::error::{Error, ErrorKind};
use super::uri::{ObjectKind, Place, SourceUri};
use super::xml::List;

const MAX_SOURCE_BYTES: usize = 16 << 20;
/// The types that SAP is known to serve as forms, and not as text.
const WITHOUT_SOURCE: [&str; 9] = ["DEVC", "DTEL", "DOMA", "MSAG", "SRVB", "TRAN", "TTYP", "ENQU", "SHLP"];

/// What discovery lists, as paths below `/sap/bc/adt`.
#[derive(Clone, Default)]
pub struct Features(Vec<String>);

impl Features {
    pub fn has(&self, path: &str) -> bool {
        self.0.iter().any(|href| href.strip_suffix(path).is_some_and(|start| start.ends_with(ROOT)))
    }
}

pub fn discover() -> Call<Features> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Node {
        #[serde(rename = "@href")]
        href: String,
        workspace: Vec<Node>,
        collection: Vec<Node>,
    }
    let call = Request::get("/discovery").accept("*/*").reading(|response| {
        let collections =
            response.xml::<Node>("service")?.workspace.into_iter().flat_map(|workspace| workspace.collection);
        Ok(Features(collections.map(|collection| collection.href).collect()))
    });
    call.explained(|features| format!("{} resources", features.0.len()))
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    #[serde(rename(deserialize = "@name"), alias = "OBJECT_NAME")]
    pub name: String,
    /// ADT's, such as `CLAS/OC`.
    #[serde(rename(deserialize = "@type", serialize = "type"), alias = "OBJECT_TYPE")]
    pub kind: String,
    #[serde(rename(deserialize = "@uri"), alias = "OBJECT_URI")]
    pub uri: String,
    #[serde(rename(deserialize = "@packageName"))]
    pub package: String,
    #[serde(rename(deserialize = "@description"), alias = "DESCRIPTION")]
    pub description: String,
}

impl Object {
    pub fn source(&self) -> Option<SourceUri> {
        // Old releases give a table the URI of a workbench screen, so its source follows from its type.
        if let Some(kind) = ObjectKind::of_dictionary_type(&self.kind) {
            return SourceUri::in_dictionary(kind, &self.name);
        }
        if let Some(known) = SourceUri::parse(&self.uri) {
            return Some(known);
        }

        // Any other type may have a source, in the usual place. SAP says so when it is asked.
        let is_screen = self.uri.contains("/vit/");
        let has_none = WITHOUT_SOURCE.iter().any(|kind| self.kind.starts_with(kind));
        if is_screen || has_none || self.uri.contains(['#', '?']) {
            return None;
        }
        SourceUri::parse(&format!("{}/source/main", self.uri))
    }

    pub fn is_package(&self) -> bool {
        self.kind == "DEVC/K"
    }
}

fn references(request: Request) -> Query<Vec<Object>> {
    let call = request.accept("application/*").reading(|response| {
        let mut objects = response.xml::<List<Object>>("objectReferences")?.items;
        // Old systems answer `NAME (KIND)`.
        for object in &mut objects {
            if let Some(end) = object.name.find(" (") {
                object.name.truncate(end);
            }
        }
        Ok(objects)
    });
    call.explained(|objects| format!("{} found", objects.len())).read_only()
}

pub fn search(pattern: &str, kind: Option<&str>, max: usize) -> Query<Vec<Object>> {
    let request = Request::get("/repository/informationsystem/search").query("operation", "quickSearch");
    let request = request.query("query", pattern).query("maxResults", max);
    references(request.optional("objectType", kind))
}

pub fn main_programs(include: &SourceUri) -> Query<Vec<Object>> {
    references(Request::get(&format!("{}/mainprograms", include.object_uri())))
}

pub fn line_in_context(include: &SourceUri, line: u32, program: &Object) -> String {
    format!("{include}?context={}#start={line}", encode(&program.uri))
}

pub fn line_in_workbench(include: &SourceUri, line: u32, program: &Object) -> String {
    let names = encode(&format!("{:40}{:40}", program.name, include.name()));
    format!("{ROOT}/vit/wb/object_type/progi%20%20/object_name/{names}#start={line}")
}

/// What is in a package (`DEVC/K`), a program (`PROG/P`) or a function group (`FUGR/F`).
pub fn members(kind: &str, name: &str) -> Query<Vec<Object>> {
    #[derive(Deserialize, Default)]
    struct Tree {
        #[serde(rename = "TREE_CONTENT", default)]
        content: List<Object>,
    }

    let request =
        Request::post("/repository/nodestructure").accept(ASX).query("parent_type", kind).query("parent_name", name);
    let call = request.query("withShortDescriptions", true).reading(|response| {
        // Rows with no name are folders, and rows with no type are error texts.
        let rows = response.data::<Tree>()?.content.items.into_iter();
        Ok(rows.filter(|row| !row.name.is_empty() && !row.kind.is_empty()).collect::<Vec<_>>())
    });
    let name = name.to_owned();
    call.explained(move |objects| format!("{} objects in {name}", objects.len())).read_only()
}

/// Opens folders of the tree that `members` asks for.
pub fn in_folders(request: Request, folders: &[u32]) -> Request {
    #[derive(Serialize)]
    struct Keys {
        #[serde(rename = "TV_NODEKEY")]
        keys: Vec<String>,
    }
    let keys = Keys { keys: folders.iter().map(|folder| format!("{folder:06}")).collect() };
    if folders.is_empty() {
        request
    } else {
        request.body(&format!("{ASX}; charset=UTF-8; dataname=null"), super::xml::write_data(keys))
    }
}

/// Any object's description, of a kind with source or not.
pub fn description(object_uri: &str, version: Option<&str>) -> Query<()> {
    Request::get(object_uri)
        .accept("application/*")
        .optional("version", version)
        .reading(|response| response.text().map(drop))
        .read_only()
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Metadata {
    pub package: String,
    /// A class's, in the order of `SourceUri::INCLUDES`.
    pub includes: Vec<SourceUri>,
    /// Whether a draft is waiting to be activated. Only active code runs.
    pub has_draft: bool,
    /// For a function module, whether it can be called from outside.
    pub is_remote_enabled: bool,
}

pub fn metadata(object: &SourceUri) -> Query<Metadata> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Node {
        #[serde(rename = "@name")]
        name: String,
        #[serde(rename = "@version")]
        version: String,
        #[serde(rename = "@processingType")]
        processing_type: String,
        #[serde(rename = "@includeType")]
        include_type: String,
        #[serde(rename = "packageRef")]
        package: Vec<Node>,
        /// A function module has its group here, and no package of its own.
        #[serde(rename = "containerRef")]
        container: Vec<Node>,
        #[serde(rename = "@packageName")]
        package_name: String,
        include: Vec<Node>,
    }

    let object = object.clone();
    let call = Request::get(object.object_uri()).accept("application/*").reading(move |response| {
        let root: Node = response.xml("")?;
        let present = SourceUri::INCLUDES
            .into_iter()
            .filter(|name| root.include.iter().any(|include| include.include_type == *name));
        let of_container = root.container.first().map(|container| container.package_name.clone());
        Ok(Metadata {
            includes: present.filter_map(|name| object.with_include(name)).collect(),
            has_draft: root.version == "inactive",
            is_remote_enabled: root.processing_type == "rfc",
            package: root.package.first().map(|package| package.name.clone()).or(of_container).unwrap_or_default(),
        })
    });
    call.explained(|metadata| format!("in package {}", metadata.package)).read_only()
}

#[derive(Debug, Clone, PartialEq)]
pub struct Method {
    pub name: String,
    pub implementation: Place,
}

pub fn methods(class: &SourceUri) -> Query<Vec<Method>> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Node {
        #[serde(rename = "@name")]
        name: String,
        #[serde(rename = "@type")]
        kind: String,
        #[serde(rename = "@rel")]
        relation: String,
        #[serde(rename = "@href")]
        href: String,
        link: Vec<Node>,
        #[serde(rename = "objectStructureElement")]
        children: Vec<Node>,
    }

    let path = format!("{}/objectstructure", class.object_uri());
    let base = url::Url::parse(&format!("adt://system{path}")).ok();
    let request =
        Request::get(&path).accept("application/*").query("version", "active").query("withShortDescriptions", true);
    let call = request.reading(move |response| {
        let members = response.xml::<Node>("objectStructureElement")?.children.into_iter();
        let methods = members.filter(|member| member.kind == "CLAS/OM").filter_map(|method| {
            let link = method.link.iter().find(|link| link.relation.ends_with("/implementationBlock"))?;
            Some(Method {
                implementation: Place::parse(base.as_ref()?.join(&link.href).ok()?.as_str())?,
                name: method.name,
            })
        });
        Ok(methods.collect::<Vec<_>>())
    });
    call.explained(|methods| format!("{} methods", methods.len())).read_only()
}

/// The active version: without asking for it, SAP serves a draft, whose lines are not the ones that run.
pub fn source(uri: &SourceUri) -> Query<String> {
    source_in(uri, "active")
}

pub fn source_in_context(include: &SourceUri, program: &Object) -> Query<String> {
    source(include).with_request(|request| request.query("context", &program.uri))
}

pub fn source_in(uri: &SourceUri, version: &str) -> Query<String> {
    let call = Request::get(&uri.to_string()).accept("text/plain").query("version", version).reading(|response| {
        if response.body.len() > MAX_SOURCE_BYTES {
            return Err(Error::new(
                ErrorKind::Refused,
                format!("The source passes the limit of {} MiB.", MAX_SOURCE_BYTES >> 20),
            ));
        }
        Ok(response.text()?.replace("\r\n", "\n"))
    });
    call.explained(|text| format!("{} lines", text.lines().count())).read_only()
}
