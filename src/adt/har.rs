//! The traffic log as an HTTP Archive for a bug report. Secrets are masked already; here business data is taken out.

use quick_xml::events::{BytesStart, BytesText, Event};
use quick_xml::{Reader, Writer};
use serde_json::{Value, json};

use super::call::ROOT;
use super::traffic::{Exchange, Message, Shown};
use crate::clock;

const LEFT_OUT: &str = "[left out]";
const BATCH_DELIMITER: &str = "\r\n--batch_";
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
    let target = if with_values { &exchange.target } else { target_without_values(&exchange.target) };
    let mut request = head(&exchange.request);
    request["method"] = json!(exchange.method);
    request["url"] = json!(format!("{origin}{target}"));
    request["queryString"] = json!([]);
    if exchange.request.size > 0 {
        request["postData"] = content(&exchange.request, &exchange.target, with_values);
    }

    let mut response = head(&exchange.response);
    response["status"] = json!(exchange.status.unwrap_or(0));
    response["statusText"] = json!("");
    response["redirectURL"] = json!("");
    response["content"] = content(&exchange.response, &exchange.target, with_values);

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

/// The fields that a request and a response have in common.
fn head(message: &Message) -> Value {
    let headers: Vec<_> = message.headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    json!({"httpVersion": "HTTP/1.1", "cookies": [], "headers": headers, "headersSize": -1, "bodySize": message.size})
}

fn content(message: &Message, target: &str, with_values: bool) -> Value {
    let resource = target.split_once(ROOT).map_or("", |(_, resource)| resource);
    let is_kept = KEPT.iter().any(|start| resource.starts_with(start)) && !resource.contains("VariableValue");
    let text = if with_values || message.body.is_empty() {
        message.body.to_string()
    } else if is_kept {
        without_values(&message.body, resource.contains("discovery"))
    } else {
        LEFT_OUT.into()
    };

    let media_type = message.headers.iter().find(|(name, _)| name == "content-type").map_or("", |(_, value)| value);
    json!({"size": message.size, "mimeType": media_type, "text": text})
}

/// A watchpoint's query holds its condition, and an OData call has keys in its path and filters in its query.
fn target_without_values(target: &str) -> &str {
    let end = if target.contains(ROOT) { target.find("&condition=") } else { target.find(['?', '(', '%']) };
    &target[..end.unwrap_or(target.len())]
}

/// For one XML document, or a batch of them. What cannot be read as either is left out whole.
fn without_values(body: &str, keeps_links: bool) -> String {
    if !body.starts_with("--") {
        return part_without_values(body, keeps_links);
    }
    let mut parts = Vec::new();
    for part in body.split(BATCH_DELIMITER) {
        let has_only_headers = !part.contains('<');
        parts.push(if has_only_headers { part.into() } else { part_without_values(part, keeps_links) });
    }
    parts.join(BATCH_DELIMITER)
}

fn part_without_values(part: &str, keeps_links: bool) -> String {
    let Some(start) = part.find("<?xml") else { return LEFT_OUT.into() };
    let (headers, document) = part.split_at(start);
    format!("{headers}{}", redacted(document, keeps_links).unwrap_or(LEFT_OUT.into()))
}

fn without_value_attributes(tag: &BytesStart, keeps_links: bool) -> BytesStart<'static> {
    let mut clean = tag.to_owned();
    clean.clear_attributes();
    for attribute in tag.attributes().flatten() {
        let name = attribute.key.local_name();
        if !VALUE_ATTRIBUTES.contains(&name.as_ref()) || (keeps_links && name.as_ref() == "href") {
            clean.push_attribute(attribute);
        }
    }
    clean.into_owned()
}

fn redacted(document: &str, keeps_links: bool) -> Option<String> {
    let (mut reader, mut writer) = (Reader::from_str(document), Writer::new(Vec::new()));

    loop {
        let event = match reader.read_event().ok()? {
            Event::Eof => return String::from_utf8(writer.into_inner()).ok(),
            Event::Start(tag) if VALUE_ELEMENTS.contains(&tag.local_name().as_ref()) => {
                reader.read_to_end(tag.name()).ok()?;
                writer.create_element(tag.name().as_ref()).write_text_content(BytesText::new(LEFT_OUT)).ok()?;
                continue;
            }
            Event::Start(tag) => Event::Start(without_value_attributes(&tag, keeps_links)),
            Event::Empty(tag) => Event::Empty(without_value_attributes(&tag, keeps_links)),
            other => other,
        };
        writer.write_event(event).ok()?;
    }
}
