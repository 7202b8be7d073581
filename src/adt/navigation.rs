//! Asking SAP about a name in a source: where it is defined, what it is, and where it is used.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::call::{Query, Request, Response, encode};
use super::error::Result;
use super::repository::Object;
use super::uri::SourceUri;
use super::xml::{self, List};

const USAGE_NAMESPACE: &str = "http://www.sap.com/adt/ris/usageReferences";

/// The URI of a name. Columns count from 0, in UTF-16 units. An include is named with its main program.
pub fn name_uri(source: &SourceUri, program: Option<&Object>, line: u32, column: usize) -> String {
    let context = program.map(|program| format!("?context={}", encode(&program.uri))).unwrap_or_default();
    format!("{source}{context}#start={line},{column}")
}

/// Gives the URI of the declaration. `name_uri` is where the name starts, and `end` its line and last column.
pub fn definition(name_uri: &str, (line, column): (u32, usize), text: &str) -> Query<String> {
    let request = Request::post("/navigation/target").query("uri", format!("{name_uri};end={line},{column}"));
    let request = request.query("filter", "definition").accept("application/*").body("text/plain", text.into());
    let call = request.reading(|response| Ok(response.xml::<Object>("objectReference")?.uri));
    call.explained(|uri| format!("defined at {uri}")).read_only()
}

/// What SAP says of a method, a type, a variable or a dictionary object.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ElementInfo {
    #[serde(rename = "@name")]
    pub name: String,
    /// ADT's, such as `INTF/IO`.
    #[serde(rename = "@type")]
    pub kind: String,
    properties: List<Text>,
    documentation: Vec<Text>,
    /// Parameters or components.
    #[serde(rename = "elementInfo")]
    pub parts: Vec<ElementInfo>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Text {
    #[serde(rename = "@key", alias = "@rel")]
    key: String,
    #[serde(rename = "$text")]
    text: String,
}

impl ElementInfo {
    /// Empty if there is none.
    pub fn property(&self, key: &str) -> &str {
        self.properties.items.iter().find(|entry| entry.key == key).map_or("", |entry| entry.text.trim())
    }

    pub fn short_text(&self) -> &str {
        let plain = self.documentation.iter().find(|text| matches!(&*text.key, "shorttext" | ""));
        plain.map_or("", |text| text.text.trim())
    }

    /// Where SAP knows nothing, it sends no body, or an element with no name.
    pub(super) fn read(response: &Response) -> Result<Option<Self>> {
        if response.body.trim().is_empty() {
            return Ok(None);
        }
        Ok(Some(response.xml::<Self>("elementInfo")?).filter(|info| !info.name.is_empty()))
    }

    pub(super) fn explain(info: &Option<Self>) -> String {
        info.as_ref().map_or("nothing is known of it".into(), |info| format!("{} {}", info.kind, info.name))
    }
}

pub fn element_info(name_uri: &str, text: &str) -> Query<Option<ElementInfo>> {
    let request = Request::post("/abapsource/codecompletion/elementinfo").query("uri", name_uri);
    let call = request.accept("application/*").body("text/plain", text.into()).reading(ElementInfo::read);
    call.explained(ElementInfo::explain).read_only()
}

/// A method, an include or an object in which something is used.
#[derive(Debug, Clone, PartialEq)]
pub struct User {
    pub uri: String,
    pub name: String,
    /// What `snippets` takes. A user that has no source has none.
    pub identifier: Option<String>,
}

/// `uri` is that of an object, or of a name.
pub fn users(uri: &str) -> Query<Vec<User>> {
    #[derive(Serialize)]
    struct Question {
        #[serde(rename = "@xmlns:usagereferences")]
        namespace: &'static str,
        #[serde(rename = "usagereferences:affectedObjects")]
        affected: (),
    }
    #[derive(Deserialize)]
    struct Answer {
        #[serde(rename = "referencedObjects", default)]
        rows: List<Row>,
    }
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Row {
        #[serde(rename = "@uri")]
        uri: String,
        #[serde(rename = "@isResult")]
        is_result: bool,
        #[serde(rename = "adtObject")]
        object: Object,
        #[serde(rename = "objectIdentifier")]
        identifier: Option<String>,
    }

    let body =
        xml::write("usagereferences:usageReferenceRequest", &Question { namespace: USAGE_NAMESPACE, affected: () });
    let request = Request::post("/repository/informationsystem/usageReferences").query("uri", uri);
    let call = request.accept("application/*").body("application/*", body).reading(|response| {
        let mut users = Vec::new();
        for row in response.xml::<Answer>("usageReferenceResult")?.rows.items {
            // The other rows are the packages and objects above a user. `isResult` alone would miss most users.
            if row.identifier.is_some() || row.is_result {
                users.push(User { uri: row.uri, name: row.object.name, identifier: row.identifier });
            }
        }
        Ok(users)
    });
    call.explained(|users| format!("used in {} places", users.len())).read_only()
}

/// Gives the URIs of the lines in each user, by its identifier.
pub fn snippets(identifiers: &[String]) -> Query<HashMap<String, Vec<String>>> {
    #[derive(Serialize)]
    struct Question<'a> {
        #[serde(rename = "@xmlns:usagereferences")]
        namespace: &'static str,
        #[serde(rename = "usagereferences:objectIdentifiers")]
        identifiers: Identifiers<'a>,
        #[serde(rename = "usagereferences:affectedObjects")]
        affected: (),
    }
    #[derive(Serialize)]
    struct Identifiers<'a> {
        #[serde(rename = "usagereferences:objectIdentifier")]
        all: Vec<Identifier<'a>>,
    }
    #[derive(Serialize)]
    struct Identifier<'a> {
        #[serde(rename = "@optional")]
        is_optional: bool,
        #[serde(rename = "$text")]
        text: &'a str,
    }
    #[derive(Deserialize)]
    struct Answer {
        #[serde(rename = "codeSnippetObjects", default)]
        users: List<Lines>,
    }
    #[derive(Deserialize)]
    struct Lines {
        #[serde(rename = "objectIdentifier")]
        identifier: String,
        #[serde(rename = "codeSnippets", default)]
        lines: List<Object>,
    }

    let all = identifiers.iter().map(|text| Identifier { is_optional: false, text }).collect();
    let question = Question { namespace: USAGE_NAMESPACE, identifiers: Identifiers { all }, affected: () };
    let body = xml::write("usagereferences:usageSnippetRequest", &question);
    let request = Request::post("/repository/informationsystem/usageSnippets").accept("application/*");
    let call = request.body("application/*", body).reading(|response| {
        let mut found: HashMap<String, Vec<String>> = HashMap::new();
        for user in response.xml::<Answer>("usageSnippetResult")?.users.items {
            found.entry(user.identifier).or_default().extend(user.lines.items.into_iter().map(|line| line.uri));
        }
        Ok(found)
    });
    call.explained(|found| format!("{} lines", found.values().map(Vec::len).sum::<usize>())).read_only()
}
