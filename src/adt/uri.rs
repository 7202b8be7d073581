//! The URIs of sources, in one spelling whatever spelling they came in.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::call::{ROOT, encode};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Class,
    Interface,
    Program,
    Include,
    Function,
    FunctionGroup,
    Enhancement,
    Table,
    Structure,
    /// A CDS view.
    View,
    Behaviour,
    Service,
    /// Anything else whose URI says that it is a source.
    Other,
}

/// The kinds that are no ABAP but have a source, each with ADT's type and its collection.
const DICTIONARY: [(ObjectKind, &str, &str); 5] = [
    (ObjectKind::Table, "TABL/DT", "/ddic/tables"),
    (ObjectKind::Structure, "TABL/DS", "/ddic/structures"),
    (ObjectKind::View, "DDLS/DF", "/ddic/ddl/sources"),
    (ObjectKind::Behaviour, "BDEF/BDO", "/bo/behaviordefinitions"),
    (ObjectKind::Service, "SRVD/SRV", "/ddic/srvd/sources"),
];

impl ObjectKind {
    pub fn is_dictionary(self) -> bool {
        DICTIONARY.iter().any(|(kind, ..)| *kind == self)
    }

    pub(super) fn of_dictionary_type(adt_type: &str) -> Option<Self> {
        DICTIONARY.iter().find(|(_, known, _)| *known == adt_type).map(|(kind, ..)| *kind)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SourceUri {
    kind: ObjectKind,
    /// In upper case.
    name: String,
    object_uri: String,
    include: Include,
    /// What follows the object's URI, if that is neither `/source/main` nor a class's include.
    unusual_tail: Option<String>,
}

/// Behind an alias, so that serde does not try to borrow it from its input.
type Include = &'static str;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    Line(u32),
    /// `line` counts from the `METHOD` statement, which is 1.
    InMethod {
        class: Option<String>,
        method: String,
        line: u32,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub source: SourceUri,
    pub position: Option<Position>,
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The name of the object that any URI stands for, in upper case.
pub fn name_in(uri: &str) -> String {
    let path = uri.split(['#', '?']).next().unwrap_or_default();
    decode(path.trim_end_matches("/source/main").rsplit('/').next().unwrap_or_default()).trim().to_uppercase()
}

fn joined(segments: &[&str]) -> String {
    let mut path = String::new();
    for segment in segments {
        path.push('/');
        path += &encode(segment);
    }
    path.to_ascii_lowercase()
}

impl SourceUri {
    pub const INCLUDES: [&str; 5] = ["main", "definitions", "implementations", "macros", "testclasses"];

    /// Takes the URI of an object or of a source, with or without system, query and position.
    pub fn parse(uri: &str) -> Option<Self> {
        let path = uri.trim().split(['#', '?']).next()?.to_lowercase();
        let segments: Vec<String> =
            path.split_once(ROOT)?.1.trim_end_matches('/').split('/').skip(1).map(decode).collect();
        if segments.iter().any(|segment| segment.trim_matches('.').is_empty()) {
            return None;
        }

        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        let (object, tail) = match &segments[..] {
            ["oo", "classes", _, "includes", _] => segments.split_at(3),
            // An object may be called SOURCE itself.
            [_, _, "source"] | ["functions", "groups", _, _, "source"] => (&segments[..], &[][..]),
            _ => segments.split_at(segments.iter().rposition(|segment| *segment == "source").unwrap_or(segments.len())),
        };

        let kind = match object {
            ["oo", "classes", _] => ObjectKind::Class,
            ["oo", "interfaces", _] => ObjectKind::Interface,
            ["programs", "programs", _] => ObjectKind::Program,
            ["programs", "includes", _] | ["functions", "groups", _, "includes", _] => ObjectKind::Include,
            ["functions", "groups", _, "fmodules", _] => ObjectKind::Function,
            ["functions", "groups", _] => ObjectKind::FunctionGroup,
            ["enhancements", "enhoxhh", _] => ObjectKind::Enhancement,
            [collection @ .., _] if let Some(row) = DICTIONARY.iter().find(|row| row.2 == joined(collection)) => row.0,
            // Only what says that it is a source is tried, so that no URI can be used to read any resource.
            [_, _, ..] if !tail.is_empty() => ObjectKind::Other,
            _ => return None,
        };

        let (include, unusual_tail) = match tail {
            [] | ["source", "main"] => ("main", None),
            ["includes", include] => (Self::INCLUDES.into_iter().find(|known| known == include)?, None),
            _ => ("main", Some(joined(tail))),
        };
        let object_uri = format!("{ROOT}{}", joined(object));
        Some(Self { kind, name: object.last()?.to_uppercase(), object_uri, include, unusual_tail })
    }

    /// The source of a dictionary object.
    pub fn in_dictionary(kind: ObjectKind, name: &str) -> Option<Self> {
        let (.., collection) = DICTIONARY.iter().find(|(known, ..)| *known == kind)?;
        Self::parse(&format!("{ROOT}{collection}/{}", encode(name)))
    }

    /// From the names that SAP's kernel has for a program and an include of it. `function` is the module in that include.
    pub fn of_technical(program: &str, include: &str, function: Option<&str>) -> Option<Self> {
        let in_collection = |collection: &str, name: &str| Self::parse(&format!("{ROOT}{collection}/{}", encode(name)));
        if let Some((class, "CP")) = program.split_at_checked(30) {
            let part = match include.get(30..).unwrap_or_default() {
                "CCDEF" => "definitions",
                "CCIMP" => "implementations",
                "CCMAC" => "macros",
                "CCAU" => "testclasses",
                _ => "main",
            };
            return in_collection("/oo/classes", class.trim_end_matches('='))?.with_include(part);
        }

        // A function group's main program is named after it, behind any namespace.
        let (namespace, own) = program.split_at(program.rfind('/').map_or(0, |slash| slash + 1));
        let group =
            own.strip_prefix("SAPL").map(|name| format!("/functions/groups/{}", encode(&format!("{namespace}{name}"))));
        match (group, function) {
            (Some(group), Some(function)) => in_collection(&format!("{group}/fmodules"), function),
            (Some(group), None) => in_collection(&format!("{group}/includes"), include),
            (None, _) if include == program => in_collection("/programs/programs", program),
            (None, _) => in_collection("/programs/includes", include),
        }
    }

    pub fn kind(&self) -> ObjectKind {
        self.kind
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn object_uri(&self) -> &str {
        &self.object_uri
    }

    pub fn include(&self) -> &'static str {
        self.include
    }

    /// Also takes the names that Eclipse's tabs and abapGit's files give the includes.
    pub fn with_include(&self, name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let name = match name.as_str() {
            "locals" | "locals_imp" => "implementations",
            "types" | "locals_def" => "definitions",
            "tests" => "testclasses",
            name => name,
        };
        let include = Self::INCLUDES.into_iter().find(|known| *known == name)?;
        (include == "main" || self.kind == ObjectKind::Class).then(|| Self { include, ..self.clone() })
    }

    pub fn include_label(&self) -> &'static str {
        match self.include {
            "definitions" => "types",
            "implementations" => "locals",
            "testclasses" => "tests",
            other => other,
        }
    }

    pub fn title(&self) -> String {
        if self.include == "main" { self.name.clone() } else { format!("{} ({})", self.name, self.include_label()) }
    }

    pub fn at(&self, line: u32) -> String {
        format!("{self}#start={line}")
    }
}

impl std::fmt::Display for SourceUri {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.include, &self.unusual_tail) {
            (_, Some(tail)) => write!(out, "{}{tail}", self.object_uri),
            ("main", None) => write!(out, "{}/source/main", self.object_uri),
            (include, None) => write!(out, "{}/includes/{include}", self.object_uri),
        }
    }
}

impl From<SourceUri> for String {
    fn from(uri: SourceUri) -> Self {
        uri.to_string()
    }
}

impl TryFrom<String> for SourceUri {
    type Error = String;

    fn try_from(uri: String) -> Result<Self, String> {
        Self::parse(&uri).ok_or_else(|| format!("{uri} is not the URI of a source"))
    }
}

/// The value of `name` in a fragment such as `type=CLAS/OM;name=RUN;start=2,10`.
fn parameter<'a>(fragment: &'a str, name: &str) -> Option<&'a str> {
    fragment.split(';').find_map(|part| part.strip_prefix(name)?.strip_prefix('='))
}

impl Place {
    pub fn parse(uri: &str) -> Option<Self> {
        let fragment = uri.trim().split_once('#').map_or("", |(_, fragment)| fragment);
        let line = parameter(fragment, "start").and_then(|start| start.split(',').next()?.parse().ok());
        let position = match parameter(fragment, "name").map(|name| decode(name).to_uppercase()) {
            Some(name) => {
                // A local class's method is named by two padded names, joined.
                let is_local = parameter(fragment, "type").is_some_and(|kind| decode(kind) == "CLAS/OLD");
                let (class, method) = match name.split_at_checked(30) {
                    Some((class, method)) if is_local => (Some(class.trim().to_owned()), method),
                    _ => (None, name.as_str()),
                };
                Some(Position::InMethod { class, method: method.trim().into(), line: line.unwrap_or(1) })
            }
            None => line.map(Position::Line),
        };
        Some(Self { source: SourceUri::parse(uri)?, position })
    }

    /// For a line that counts inside one of SAP's includes. Only the main source of a class is made of several.
    pub fn in_include(source: SourceUri, procedure: &str, line: u32) -> Self {
        let position = if source.kind() == ObjectKind::Class && source.include() == "main" {
            Position::InMethod { class: None, method: procedure.into(), line }
        } else {
            Position::Line(line)
        };
        Self { source, position: Some(position) }
    }

    pub fn line(&self) -> Option<u32> {
        if let Some(Position::Line(line)) = self.position { Some(line) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_namespace_is_one_source() {
        let clean = "/sap/bc/adt/oo/classes/%2fdemo%2fcl_order/source/main";
        for spelling in [
            clean,
            "/sap/bc/adt/oo/classes/%2Fdemo%2Fcl_order",
            " /SAP/BC/ADT/OO/CLASSES/%2FDEMO%2FCL_ORDER/ ",
            "adt://DEV/sap/bc/adt/oo/classes/%2fdemo%2fcl_order/source/main?version=active#start=3,0",
        ] {
            let uri = SourceUri::parse(spelling).unwrap();
            assert_eq!((uri.to_string().as_str(), uri.name()), (clean, "/DEMO/CL_ORDER"));
        }
    }

    #[test]
    fn a_source_of_an_unknown_kind_is_taken_as_given() {
        for (uri, name) in [("ddic/ddl/sources/zi_a/source/main", "ZI_A"), ("new/kinds/z_b/source/part2", "Z_B")] {
            let source = SourceUri::parse(&format!("{ROOT}/{uri}#start=3")).unwrap();
            assert_eq!((source.to_string(), source.name()), (format!("{ROOT}/{uri}"), name));
        }
        assert_eq!(SourceUri::parse(&format!("{ROOT}/programs/programs/source")).unwrap().name(), "SOURCE");
        assert_eq!(SourceUri::parse(&format!("{ROOT}/core/http/reentranceticket")), None);
    }

    #[test]
    fn a_name_cannot_leave_its_collection() {
        assert_eq!(SourceUri::parse("/sap/bc/adt/oo/classes/%2e%2e/source/main"), None);
        let odd = SourceUri::parse("/sap/bc/adt/oo/classes/a%3fb%20c").unwrap();
        assert_eq!(odd.object_uri(), "/sap/bc/adt/oo/classes/a%3fb%20c");
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_name_and_line_survive_their_uri(name in "[A-Z/$<>%#? ;][A-Z0-9_/$%#?&=;.]{0,20}", line in 1u32..) {
            let uri = SourceUri::parse(&format!("{ROOT}/oo/classes/{}", encode(&name))).unwrap();
            let place = Place::parse(&uri.at(line)).unwrap();
            assert_eq!((place.source.name(), place.line()), (name.as_str(), Some(line)));
        }

        #[test]
        fn whatever_is_read_stays_below_adt(tail in "(oo/classes/|functions/groups/|[./%#;=2eEf]|name=|\\PC){0,12}") {
            if let Some(place) = Place::parse(&format!("{ROOT}/{tail}")) {
                let url = url::Url::parse(&format!("http://host{}", place.source)).unwrap();
                assert_eq!(url.path(), place.source.to_string());
            }
        }
    }
}
