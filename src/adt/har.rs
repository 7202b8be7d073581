//! The traffic log as an HTTP Archive for a bug report. Secrets are masked already; here business data is taken out.

use quick_xml::events::{BytesStart, BytesText, Event};
use quick_xml::{Reader, Writer};
use serde_json::{Value, json};

use super::call::ROOT;
use super::traffic::{Exchange, Message, Shown};
use crate::clock;

const LEFT_OUT: &str = "[left out]";
/// Only the XML of these resources is kept at all. Sources, outputs, test results and dumps are not among them.
const KEPT: [&str; 4] = ["/debugger", "/discovery", "/core/discovery", "/repository/"];
const VALUE_ELEMENTS: [&str; 6] = ["VALUE", "HEX_VALUE", "value", "oldValue", "currentValue", "condition"];
const VALUE_ATTRIBUTES: [&str; 4] = ["condition", "unresolvableCondition", "text", "href"];

pub fn archive(exchanges: &[Shown], system_url: &str, with_values: bool) -> Vec<u8> {
    let origin = url::Url::parse(system_url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    let entries: Vec<_> = exchanges.iter().map(|exchange| entry(&exchange.0, &origin, with_values)).collect();
    let log = json!({"version": "1.2", "creator": {"name": "abapdbg", "version": env!("CARGO_PKG_VERSION")}, "entries": entries});
    format!("{:#}\n", json!({"log": log})).into()
}

fn entry(exchange: &Exchange, origin: &str, with_values: bool) -> Value {
    let resource = exchange.target.split_once(ROOT).map(|(_, resource)| resource);
    let is_kept = resource.is_some_and(|resource| {
        KEPT.iter().any(|start| resource.starts_with(start)) && !resource.contains("VariableValue")
    });
    let target = if with_values { &exchange.target } else { target_without_values(&exchange.target) };
    let content = |message: &Message| {
        let text = if with_values || message.body.is_empty() {
            message.body.to_string()
        } else if is_kept {
            without_values(&message.body, resource.is_some_and(|resource| resource.contains("discovery")))
        } else {
            LEFT_OUT.into()
        };
        let media_type = message.headers.iter().find(|(name, _)| name == "content-type").map_or("", |(_, value)| value);
        json!({"size": message.size, "mimeType": media_type, "text": text})
    };
    let common = |message: &Message| {
        let headers: Vec<_> =
            message.headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        json!({"httpVersion": "HTTP/1.1", "cookies": [], "headers": headers, "headersSize": -1, "bodySize": message.size})
    };
    let (mut request, mut response) = (common(&exchange.request), common(&exchange.response));
    (request["method"], request["url"], request["queryString"]) =
        (json!(exchange.method), json!(format!("{origin}{target}")), json!([]));
    if exchange.request.size > 0 {
        request["postData"] = content(&exchange.request);
    }
    (response["status"], response["statusText"], response["redirectURL"]) =
        (json!(exchange.status.unwrap_or(0)), json!(""), json!(""));
    response["content"] = content(&exchange.response);
    let time = exchange.elapsed.map_or(0.0, |elapsed| elapsed.as_secs_f64() * 1000.0);
    json!({
        "startedDateTime": clock::utc(exchange.started, clock::RFC_3339_MILLISECONDS),
        "time": time,
        "request": request,
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": time, "receive": 0},
        // The message of a run that failed can quote a value.
        "comment": if with_values || !exchange.failed || exchange.status.is_none() { &exchange.meaning } else { "" },
    })
}

/// A watchpoint's query holds its condition, and an OData call has keys in its path and filters in its query.
fn target_without_values(target: &str) -> &str {
    let end = if target.contains(ROOT) { target.find("&condition=") } else { target.find(['?', '(', '%']) };
    &target[..end.unwrap_or(target.len())]
}

/// For one XML document, or a batch of them. What cannot be read as either is left out whole.
fn without_values(body: &str, keeps_links: bool) -> String {
    let part = |part: &str| match part.split_once("<?xml") {
        Some((head, document)) => {
            format!("{head}{}", redacted(&format!("<?xml{document}"), keeps_links).unwrap_or(LEFT_OUT.into()))
        }
        None if body.starts_with("--") && !part.contains('<') => part.into(),
        None => LEFT_OUT.into(),
    };
    if body.starts_with("--") {
        body.split("\r\n--batch_").map(part).collect::<Vec<_>>().join("\r\n--batch_")
    } else {
        part(body)
    }
}

fn redacted(document: &str, keeps_links: bool) -> Option<String> {
    let (mut reader, mut writer) = (Reader::from_str(document), Writer::new(Vec::new()));
    let masked = |tag: &BytesStart| {
        let mut clean = tag.to_owned();
        let is_harmless = |name: &str| !VALUE_ATTRIBUTES.contains(&name) || (keeps_links && name == "href");
        clean.clear_attributes().extend_attributes(
            tag.attributes().flatten().filter(|attribute| is_harmless(attribute.key.local_name().as_ref())),
        );
        clean.into_owned()
    };
    loop {
        let event = match reader.read_event().ok()? {
            Event::Eof => return String::from_utf8(writer.into_inner()).ok(),
            Event::Start(tag) if VALUE_ELEMENTS.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).ok()?;
                writer.create_element(tag.name().as_ref()).write_text_content(BytesText::new(LEFT_OUT)).ok()?;
                continue;
            }
            Event::Start(tag) => Event::Start(masked(&tag)),
            Event::Empty(tag) => Event::Empty(masked(&tag)),
            other => other,
        };
        writer.write_event(event).ok()?;
    }
}
