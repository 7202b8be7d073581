//! What a run of tests has covered: by method, and by statement where SAP gives that.

use quick_xml::escape::escape;
use serde::Deserialize;

use super::call::{Query, Request};
use super::uri::Place;
use super::xml::{CORE_NAMESPACE, List};

const NAMESPACE: &str = "http://www.sap.com/adt/cov";
/// Links are followed only below this.
const HOME: &str = "/sap/bc/adt/runtime/traces/coverage/";

#[derive(Debug, Clone)]
pub struct Method {
    pub name: String,
    pub place: Place,
    pub statements: u64,
    pub executed: u64,
}

#[derive(Debug, Default)]
pub struct Methods {
    pub all: Vec<Method>,
    /// Where the statements are asked for, and the links that name them there.
    pub bulk: Option<String>,
    pub statement_links: Vec<String>,
    /// Where more methods are.
    pub next: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub place: Place,
    pub has_run: bool,
    /// The outcome that a condition in it has never had, though it has had the other.
    pub never: Option<bool>,
    /// Its source has changed since.
    pub is_outdated: bool,
}

/// One type reads every element, and leaves empty what each lacks.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    #[serde(rename = "@executed")]
    executed: String,
    object_reference: Attributes,
    link: Vec<Attributes>,
    coverages: List<Attributes>,
    nodes: List<Node>,
    statements_response: Vec<Node>,
    statement: Vec<Node>,
    branch: Vec<Attributes>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Attributes {
    #[serde(rename = "@uri", alias = "@href")]
    uri: String,
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@type")]
    kind: String,
    #[serde(rename = "@rel")]
    relation: String,
    #[serde(rename = "@outdated")]
    outdated: String,
    #[serde(rename = "@total")]
    total: u64,
    #[serde(rename = "@executed")]
    executed: u64,
    #[serde(rename = "@executedTrue")]
    when_true: String,
    #[serde(rename = "@executedFalse")]
    when_false: String,
}

pub fn is_of_coverage(uri: &str) -> bool {
    uri.starts_with(HOME) && !uri.contains("..")
}

/// A count can read `>= 3`.
fn is_above_zero(count: &str) -> bool {
    count.contains(|digit| ('1'..='9').contains(&digit))
}

impl Methods {
    /// Each level repeats the sums of those below it, so only the leaves count.
    fn add(&mut self, node: Node) {
        for link in node.link.into_iter().filter(|link| is_of_coverage(&link.uri)) {
            match link.relation.rsplit('/').next() {
                Some("bulkstatements") => self.bulk = Some(link.uri),
                Some("statements") => self.statement_links.push(link.uri),
                Some("next") => self.next.push(link.uri),
                _ => {}
            }
        }

        let counts = node.coverages.items.iter().find(|counts| counts.kind == "statement" && counts.total > 0);
        let is_leaf = node.nodes.items.is_empty();
        if let Some((counts, place)) = counts.zip(Place::parse(&node.object_reference.uri)).filter(|_| is_leaf) {
            let name = node.object_reference.name;
            self.all.push(Method { name, place, statements: counts.total, executed: counts.executed });
        }
        for below in node.nodes.items {
            self.add(below);
        }
    }
}

fn methods_from(request: Request) -> Query<Methods> {
    let call = request.reading(|response| {
        let mut methods = Methods::default();
        methods.add(response.xml("")?);
        Ok(methods)
    });
    call.explained(|methods| format!("the coverage of {} methods", methods.all.len())).read_only()
}

/// `scope` is the URI of an object or a package. What has not run at all is left out.
pub fn methods(measurement: &str, scope: &str) -> Query<Methods> {
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><cov:query xmlns:cov="{NAMESPACE}" xmlns:adtcore="{CORE_NAMESPACE}"><adtcore:objectSets><objectSet kind="inclusive"><adtcore:objectReferences><adtcore:objectReference adtcore:uri="{}"/></adtcore:objectReferences></objectSet></adtcore:objectSets></cov:query>"#,
        escape(scope)
    );
    methods_from(Request::post(measurement).accept("application/*").body("application/*", body))
}

pub fn more_methods(link: &str) -> Query<Methods> {
    methods_from(Request::get(link).accept("application/vnd.sap.adt.coverage.measurements.v1+xml"))
}

pub fn statements(bulk: &str, links: &[String]) -> Query<Vec<Statement>> {
    let wanted: String = links.iter().map(|link| format!(r#"<statementsRequest get="{}"/>"#, escape(link))).collect();
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><cov:statementsBulkRequest xmlns:cov="{NAMESPACE}">{wanted}</cov:statementsBulkRequest>"#
    );

    let call = Request::post(bulk).body("application/xml", body).reading(|response| {
        let mut all = Vec::new();
        for method in response.xml::<Node>("statementsBulkResponse")?.statements_response {
            let is_outdated = method.link.iter().any(|link| link.outdated == "true");
            all.extend(method.statement.iter().filter_map(|statement| statement_of(statement, is_outdated)));
        }
        Ok(all)
    });
    call.explained(|all| format!("the coverage of {} statements", all.len())).read_only()
}

fn statement_of(node: &Node, is_outdated: bool) -> Option<Statement> {
    let mut ways =
        node.branch.iter().map(|branch| (is_above_zero(&branch.when_true), is_above_zero(&branch.when_false)));
    let never = ways.find(|(was_true, was_false)| was_true != was_false).map(|(was_true, _)| !was_true);
    Some(Statement {
        place: Place::parse(&node.object_reference.uri)?,
        has_run: is_above_zero(&node.executed),
        never,
        is_outdated,
    })
}
