//! Calling a remote-enabled function module through SAP's SOAP service. It rests on live reports, and on no recording.

use quick_xml::escape::escape;

use super::call::{Call, Request, Response};
use super::error::{Error, ErrorKind, Result};
use super::verbatim::{Element, Verbatim};
use crate::abap::input::Input;

pub const SERVICE: &str = "/sap/bc/soap/rfc";
const NAMESPACE: &str = "urn:sap-com:document:sap:rfc:functions";
const ROW: &str = "item";
/// XML has no slash in a name. This is how SAP spells one in serialised ABAP data.
const SLASH: &str = "_-";

#[derive(Debug, PartialEq)]
pub enum Returned {
    /// As a tree, with a line for each value.
    Results(String),
    /// The module's exception, or SAP's reason for not calling it.
    Fault(String),
}

/// The names are ABAP's. A table that the module only fills has to be among the arguments, or it does not come back.
pub fn call(function: &str, arguments: &[(String, Input)]) -> Call<Returned> {
    let name = function.replace('/', SLASH);
    let body = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><env:Envelope xmlns:env="http://schemas.xmlsoap.org/soap/envelope/"><env:Body><rfc:{name} xmlns:rfc="{NAMESPACE}">{}</rfc:{name}></env:Body></env:Envelope>"#,
        fields_as_xml(arguments)
    );

    let request = Request::post(SERVICE).accept("text/xml").header("SOAPAction", "\"\"");
    let request = Request { takes_any_answer: true, ..request.body("text/xml; charset=utf-8", body) };
    request.once().deadline(None).reading(read_answer).explained(|returned| match returned {
        Returned::Results(_) => "ran".into(),
        Returned::Fault(_) => "ended with a fault".into(),
    })
}

fn fields_as_xml(fields: &[(String, Input)]) -> String {
    fields.iter().map(|(name, value)| as_xml(&name.replace('/', SLASH), value)).collect()
}

fn as_xml(name: &str, value: &Input) -> String {
    let content = match value {
        Input::Text(text) => escape(text).into(),
        Input::Fields(fields) => fields_as_xml(fields),
        Input::Rows(rows) => rows.iter().map(|row| as_xml(ROW, row)).collect(),
    };
    format!("<{name}>{content}</{name}>")
}

fn read_answer(response: &Response) -> Result<Returned> {
    let root = Verbatim::from(&*response.body).root();
    let content = root.at("Body").first().and_then(|body| body.children.first());

    match (content, Error::in_answer(response)) {
        (Some(fault), _) if fault.name == "Fault" => {
            let mut text = fault.at("faultstring").first().map_or("", |reason| reason.text.trim()).to_owned() + "\n";
            for detail in fault.at("detail").into_iter().flat_map(|detail| &detail.children) {
                add_parts(detail, 1, &mut text);
            }
            Ok(Returned::Fault(text))
        }
        (Some(results), None) if results.name.ends_with(".Response") => {
            let mut text = String::new();
            add_parts(results, 0, &mut text);
            Ok(Returned::Results(text))
        }
        (_, Some(refusal)) if matches!(refusal.status, Some(403 | 404)) => {
            let message = format!(
                "SAP's SOAP service has refused the call. Have {SERVICE} switched on in SICF, or start the module in SE37. {refusal}"
            );
            Err(Error { kind: ErrorKind::Refused, message, ..refusal })
        }
        (_, Some(error)) => Err(error),
        (_, None) => Err(Error::unreadable("it is no SOAP answer")),
    }
}

fn add_parts(parent: &Element, depth: usize, text: &mut String) {
    let indent = "  ".repeat(depth);
    for (index, part) in parent.children.iter().enumerate() {
        let name = if part.name == ROW { format!("[{}]", index + 1) } else { part.name.replace(SLASH, "/") };
        *text += &match part.children.first() {
            None => format!("{indent}{name} = {}\n", part.text),
            Some(first) if first.name == ROW => format!("{indent}{name}  [{} rows]\n", part.children.len()),
            Some(_) => format!("{indent}{name}\n"),
        };
        add_parts(part, depth + 1, text);
    }
}
