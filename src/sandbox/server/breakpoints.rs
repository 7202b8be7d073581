//! Breakpoint sets: a user's external one, and the copy that each run takes of it.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use roxmltree::Node;

use super::Server;
use super::browse::identified;
use super::http::{Answer, Request, Response, invalid_data, not_found};
use super::listeners::Owner;
use super::xml::{Element, core_uri, element, named};
use crate::sandbox::repository::{Repository, plain};
use crate::sandbox::runtime::MessageKey;
use crate::sandbox::syntax::{Procedure, Spot};

const LIMIT: usize = 30;
const STATEMENTS: &str = "APPEND,ASSERT,ASSIGN,CALL FUNCTION,CASE,CATCH,CHECK,CLEAR,COLLECT,CONCATENATE,CONTINUE,DELETE,DO,\
                          EXIT,FIND,IF,INSERT,LOOP AT,MESSAGE,MODIFY,PERFORM,RAISE EXCEPTION,READ TABLE,REPLACE,RETURN,\
                          SELECT,SORT,SPLIT,TRY,WHILE,WRITE";

#[derive(Clone, Default)]
pub struct BreakpointSet {
    pub rows: Vec<Breakpoint>,
    pub system_debugging: bool,
    /// The IDE that has sent it last.
    pub ide: String,
}

#[derive(Clone)]
pub struct Breakpoint {
    pub id: String,
    pub trigger: Trigger,
    pub condition: Option<String>,
}

#[derive(Clone)]
pub enum Trigger {
    Line(Spot),
    Statement(String),
    Exception(String),
    Message(MessageKey),
}

pub fn is_same_line(a: &Spot, b: &Spot) -> bool {
    a.line == b.line && a.file.home == b.file.home && a.file.include == b.file.include
}

/// The statement that a source URI points into, and its index in its procedure.
pub fn locate(repository: &Repository, uri: &str) -> Option<(Arc<Procedure>, usize)> {
    let (path, fragment) = uri.split_once("#start=")?;
    let line: u32 = fragment.split([',', ';']).next()?.parse().ok()?;
    let file = repository.file(path.split('?').next()?)?;

    let is_comment = file
        .text
        .lines()
        .nth((line as usize).checked_sub(1)?)
        .is_none_or(|text| text.starts_with('*') || text.trim_start().starts_with('"'));
    if is_comment {
        return None;
    }

    let covers = |spot: &Spot| Arc::ptr_eq(&spot.file, file) && (spot.line..=spot.last_line).contains(&line);
    for program in repository.programs_with(file) {
        for procedure in program.all_procedures() {
            if let Some(index) =
                procedure.code.iter().position(|instruction| instruction.stoppable && covers(&instruction.spot))
            {
                return Some((procedure.clone(), index));
            }
        }
    }
    None
}

pub fn has_debugger_scope(request: &Request) -> bool {
    request.document().is_ok_and(|document| document.root_element().attribute("scope") == Some("debugger"))
}

impl BreakpointSet {
    /// Deletes one breakpoint, or replaces those in the request's scope by the ones that it sends.
    pub fn change(&mut self, repository: &Repository, request: &Request) -> Answer {
        if request.method == "DELETE" {
            let id = percent_decode_str(request.path.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy();
            self.rows.retain(|row| row.id != id);
            return Ok(Response::empty());
        }

        let document = request.document()?;
        let root = document.root_element();
        let mut sent = Vec::new();
        for node in named(root, "breakpoint") {
            sent.push((node, read_breakpoint(repository, node)?));
        }

        self.clear_scope(root);
        self.system_debugging = root.attribute("systemDebugging") == Some("true");
        self.ide = root.attribute("ideId").unwrap_or_default().into();

        let (mut refused, mut accepted) = (Vec::new(), Vec::new());
        for (node, outcome) in sent {
            let row = element("breakpoint")
                .with_some("kind", node.attribute("kind"))
                .with_some("clientId", node.attribute("clientId"));
            let row = row.with_some("nonAbapFlavour", (node.attribute("kind") == Some("line")).then_some(""));
            match outcome {
                Ok(_) if self.rows.len() >= LIMIT => {
                    refused.push(row.with("errorMessage", "Maximum number of breakpoints (30) reached"));
                }
                Ok(breakpoint) => {
                    accepted.push(breakpoint.echo(row));
                    self.rows.retain(|other| other.id != breakpoint.id);
                    self.rows.push(breakpoint);
                }
                Err(reason) => refused.push(row.with("errorMessage", reason)),
            }
        }
        Ok(Response::xml(element("dbg:breakpoints").children(refused).children(accepted)))
    }

    /// Removes what a request replaces: the line breakpoints of the objects in a partial `syncScope`, or else all.
    fn clear_scope(&mut self, root: Node) {
        let Some(scope) = named(root, "syncScope").next().filter(|scope| scope.attribute("mode") == Some("partial"))
        else {
            self.rows.clear();
            return;
        };

        let objects: Vec<String> = named(scope, "objectReference").filter_map(core_uri).map(plain).collect();
        self.rows.retain(|row| !matches!(&row.trigger, Trigger::Line(spot) if is_in_any(spot, &objects)));
    }
}

fn is_in_any(spot: &Spot, objects: &[String]) -> bool {
    objects.iter().any(|uri| format!("{uri}/").starts_with(&format!("{}/", plain(&spot.file.home))))
}

/// The outer failure refuses the request, the inner one only this row.
fn read_breakpoint(repository: &Repository, node: Node) -> Result<Result<Breakpoint, String>, Response> {
    let expected = |name: &str| invalid_data(format!("Attribute '{name}' expected"));
    let attribute = |name: &'static str| node.attribute(name).map(str::to_uppercase).ok_or_else(|| expected(name));

    let mut condition = None;
    let (id, trigger) = match node.attribute("kind").ok_or_else(|| expected("kind"))? {
        "line" => {
            let Some((procedure, index)) = locate(repository, core_uri(node).ok_or_else(|| expected("uri"))?) else {
                return Ok(Err("Cannot create a breakpoint at this position".into()));
            };

            let spot = procedure.code[index].spot.clone();
            let (include, line) = spot.file.technical_position(&procedure, spot.line);
            condition = node.attribute("condition").filter(|text| !text.is_empty()).map(str::to_owned);
            (
                format!("0.SOURCETYPE=ABAP.MAIN_PROGRAM={}.INCLUDE={include}.LINE_NR={line}", spot.file.program()),
                Trigger::Line(spot),
            )
        }
        "statement" => {
            let words = attribute("statement")?;
            (format!("1.STATEMENT={words}"), Trigger::Statement(words))
        }
        "exception" => {
            let class = attribute("exceptionClass")?;
            (format!("5.EXCEPTION_CLASS={class}"), Trigger::Exception(class))
        }
        "message" => {
            let key = MessageKey { id: attribute("msgId")?, number: attribute("msgNo")?, kind: attribute("msgTy")? };
            (format!("12.MSGID={}.MSGNO={}.MSGTY={}", key.id, key.number, key.kind), Trigger::Message(key))
        }
        other => return Ok(Err(format!("Invalid breakpoint kind  {other}"))),
    };

    Ok(Ok(Breakpoint { id: format!("KIND={id}"), trigger, condition }))
}

impl Breakpoint {
    fn echo(&self, row: Element) -> Element {
        let row = row.with("id", &self.id).with_some("condition", self.condition.as_ref());
        match &self.trigger {
            Trigger::Line(spot) => identified(row, &spot.uri(), &spot.file),
            Trigger::Statement(words) => row.with("statement", words),
            Trigger::Exception(class) => row.with("exceptionClass", class),
            Trigger::Message(key) => row.with("msgId", &key.id).with("msgNo", &key.number).with("msgTy", &key.kind),
        }
    }
}

impl Server {
    pub(super) fn external_breakpoints(&self, request: &Request) -> Answer {
        let owner = if request.method == "DELETE" {
            Owner::named(|name| request.query.get(name).cloned())
        } else {
            let document = request.document()?;
            Owner::named(|name| document.root_element().attribute(name).map(str::to_owned))
        };

        let repository = self.repository();
        self.shared().breakpoints.entry(owner).or_default().change(&repository, request)
    }
}

pub fn legal_values(list: &str) -> Answer {
    let names: Vec<&str> = match list {
        "statements" => STATEMENTS.split(',').collect(),
        "messagetypes" => vec!["A", "E", "I", "S", "W", "X"],
        _ => return Err(not_found(list)),
    };

    let root = element("nameditem:namedItemList")
        .field("nameditem:totalItemCount", names.len())
        .children(names.into_iter().map(named_item));
    Ok(Response::typed("application/vnd.sap.adt.nameditems.v1+xml", root))
}

fn named_item(name: &str) -> Element {
    element("nameditem:namedItem").field("nameditem:name", name).fixed_fields("nameditem:description nameditem:data")
}
