//! The SOAP service, which calls remote-enabled function modules.

use std::sync::Arc;

use quick_xml::escape::escape;
use roxmltree::Node;

use super::Server;
use super::http::{Answer, Request, Response};
use super::runs::OnDump;
use crate::sandbox::repository::{Repository, SYSTEM_PACKAGE};
use crate::sandbox::runtime::{Abort, Kind, Outcome, Place, Typed};
use crate::sandbox::syntax::Role;

pub const PATH: &str = "/sap/bc/soap/rfc";
const FUNCTIONS: &str = "urn:sap-com:document:sap:rfc:functions";

/// A source does not tell, so any module counts that could be: one with parameters, all of which are passed by value.
pub fn is_remote_enabled(repository: &Repository, name: &str) -> bool {
    let program = repository.group_of(name).and_then(|group| repository.program(group));
    program.as_ref().and_then(|program| program.procedures.get(name)).is_some_and(|function| {
        let formals = &function.parameters.formals;
        let is_by_value = formals.iter().all(|formal| formal.by_value || formal.role == Role::Tables);
        is_by_value && !formals.is_empty() && function.spot.file.package != SYSTEM_PACKAGE
    })
}

fn envelope(status: u16, content: &str) -> Response {
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><SOAP-ENV:Envelope xmlns:SOAP-ENV="http://schemas.xmlsoap.org/soap/envelope/"><SOAP-ENV:Body>{content}</SOAP-ENV:Body></SOAP-ENV:Envelope>"#
    );
    Response::new(status, "text/xml; charset=utf-8", body)
}

fn fault(reason: &str) -> Response {
    let reason = escape(reason);
    envelope(
        500,
        &format!(
            "<SOAP-ENV:Fault><faultcode>SOAP-ENV:Client</faultcode><faultstring>{reason}</faultstring></SOAP-ENV:Fault>"
        ),
    )
}

fn call_in<'a, 'input>(document: &'a roxmltree::Document<'input>) -> Option<Node<'a, 'input>> {
    document.descendants().find(|node| node.tag_name().namespace() == Some(FUNCTIONS))
}

fn fill(place: Place, node: Node) -> Outcome<()> {
    let parts = node.children().filter(Node::is_element);
    match &place.ty.kind {
        Kind::Structure(_) => {
            parts.into_iter().try_for_each(|part| fill(place.clone().field(part.tag_name().name())?, part))
        }
        Kind::Table(_) => {
            let mut rows = Vec::new();
            for item in parts {
                let row = Place::new(place.ty.row()?.initial());
                fill(row.clone(), item)?;
                rows.push(row.value()?);
            }
            place.assign(Typed::table(&place.ty, rows)?)
        }
        _ => place.assign(Typed::string(node.text().unwrap_or_default())),
    }
}

fn as_xml(name: &str, value: &Typed) -> String {
    let content = match (&value.ty.kind, value.rows()) {
        (Kind::Table(_), Ok(rows)) => rows.map(|row| as_xml("item", &row)).collect(),
        (Kind::Structure(fields), _) => {
            fields.iter().zip(value.fields()).map(|((name, _), field)| as_xml(name, &field)).collect()
        }
        _ => escape(value.text()).into_owned(),
    };
    format!("<{name}>{content}</{name}>")
}

impl Server {
    pub(super) async fn call_function(self: &Arc<Self>, request: &Request) -> Answer {
        let document = request.document().map_err(|_| fault("Malformed SOAP request"))?;
        let name = call_in(&document).map(|call| call.tag_name().name().to_owned()).unwrap_or_default();
        if !is_remote_enabled(&self.repository(), &name) {
            return Err(fault("Function not found or not remote-enabled"));
        }

        let body = request.body.clone();
        let request = Request { objects: vec![name.clone()], ..request.clone() };
        self.launch(&request, OnDump::Fail, move |machine| {
            let Ok(document) = roxmltree::Document::parse(&body) else { return Ok(fault("Malformed SOAP request")) };
            let given = |name: &str| call_in(&document)?.children().find(|argument| argument.tag_name().name() == name);
            let outcome = machine.call_remotely(&name, |name, place| {
                given(name).map_or(Ok(false), |node| fill(place, node).map(|()| true))
            });

            Ok(match outcome {
                Ok(results) => {
                    let results: String = results.iter().map(|(name, value)| as_xml(name, value)).collect();
                    envelope(
                        200,
                        &format!(r#"<rfc:{name}.Response xmlns:rfc="{FUNCTIONS}">{results}</rfc:{name}.Response>"#),
                    )
                }
                Err(Abort::Classic(exception)) => fault(&exception),
                Err(Abort::System(..)) => fault("An argument does not fit its parameter"),
                Err(abort) => return Err(abort),
            })
        })
        .await
    }
}
