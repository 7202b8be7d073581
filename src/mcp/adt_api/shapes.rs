//! SAP's answers in the JSON shapes of the npm client abap-adt-api.

use serde_json::{Map, Value, json};

use crate::adt::Element;
use crate::adt::breakpoints::Row;
use crate::clock;

/// `true` and `12` lose their quotes, unless digits would be lost.
fn coerced(text: &str) -> Value {
    if let Ok(flag) = text.parse::<bool>() {
        return flag.into();
    }

    // JavaScript's numbers have 53 bits.
    if let Ok(number) = text.parse::<i64>()
        && number.unsigned_abs() < 1 << 53
    {
        return number.into();
    }
    match text.parse::<f64>() {
        Ok(decimal) if text.contains('.') && text.len() < 16 => decimal.into(),
        _ => text.into(),
    }
}

/// The attributes, with the prefixes of their namespaces.
fn prefixed(element: &Element) -> Value {
    element.attributes.iter().map(|(name, value)| (name.clone(), coerced(value))).collect()
}

/// The attributes, without those prefixes.
pub fn attributes(element: &Element) -> Value {
    let plain = |name: &str| name.rsplit(':').next().unwrap_or_default().to_owned();
    element.attributes.iter().map(|(name, value)| (plain(name), coerced(value))).collect()
}

/// A list with the shape of each element at `path`.
fn each(parent: &Element, path: &str, shape: impl Fn(&Element) -> Value) -> Value {
    parent.at(path).into_iter().map(shape).collect()
}

/// The children of a row of ABAP data. Only those for which `is_typed` holds are coerced.
fn fields(row: &Element, is_typed: impl Fn(&str) -> bool) -> Value {
    let value =
        |field: &Element| if is_typed(&field.name) { coerced(field.text.trim()) } else { field.text.as_str().into() };
    row.children.iter().map(|field| (field.name.clone(), value(field))).collect()
}

pub fn uri(text: &str) -> Value {
    let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));

    let mut in_fragment = parameters(&fragment.replace(';', "&"));
    let start = in_fragment.shift_remove("start");
    let end = in_fragment.shift_remove("end");
    let range = json!({"start": point(start.as_ref()), "end": point(end.as_ref().or(start.as_ref()))});
    json!({"uri": path, "query": parameters(query), "hashparms": in_fragment, "range": range})
}

fn parameters(query: &str) -> Map<String, Value> {
    form_urlencoded::parse(query.as_bytes()).map(|(name, value)| (name.into(), value.into())).collect()
}

/// From a text such as `29,4`. What is missing is 0.
fn point(text: Option<&Value>) -> Value {
    let text = text.and_then(Value::as_str).unwrap_or_default();
    let mut numbers = text.split(',').map(|number| number.parse::<u64>().unwrap_or(0));
    json!({"line": numbers.next().unwrap_or(0), "column": numbers.next().unwrap_or(0)})
}

pub fn breakpoint(row: &Row, client_id: &str) -> Value {
    let mut shape = json!({"kind": row.kind, "clientId": client_id, "nonAbapFlavour": row.flavour});
    if let Some(refusal) = row.refusal() {
        shape["errorMessage"] = refusal.into();
        return shape;
    }

    shape["id"] = row.id.as_deref().unwrap_or_default().into();
    shape["uri"] = uri(row.uri.as_deref().unwrap_or_default());
    shape["type"] = row.object_type.as_str().into();
    shape["name"] = row.object_name.as_str().into();
    if let Some(condition) = &row.condition {
        shape["condition"] = condition.as_str().into();
    }
    shape
}

pub fn debuggee(answer: &Element, id: &str) -> Value {
    let is_typed = |name: &str| {
        ["CLIENT", "LINE_CURR", "SYSNR", "TSTMP", "DUMPMODNO", "DUMP_MODNO"].contains(&name)
            || name.starts_with("IS_")
            || name.starts_with("CAN_")
    };

    let mut rows = answer.at("values/DATA/STPDA_DEBUGGEE").into_iter().map(|row| fields(row, is_typed));
    let mut shape = rows.find(|row| row["DEBUGGEE_ID"] == id).unwrap_or(json!({}));
    shape["URI"] = uri(shape["URI"].as_str().unwrap_or_default());
    shape
}

pub fn listener_error(exception: &Element) -> Value {
    let id = |name| exception.at(name).first().map_or("", |element| element.attribute("id"));
    let text = |name| {
        exception.at(name).first().map(|element| json!({"text": element.text, "lang": element.attribute("lang")}))
    };

    let mut shape = json!({"namespace": id("namespace"), "type": id("type"), "message": text("message"), "localizedMessage": text("localizedMessage")});
    for entry in exception.at("properties/entry") {
        shape[entry.attribute("key")] = coerced(&entry.text);
    }
    shape
}

/// Of an attach or a step.
pub fn arrival(answer: &Element) -> Value {
    let mut shape = if answer.attributes.is_empty() { json!({}) } else { attributes(answer) };
    shape["actions"] = each(answer, "actions/action", attributes);
    shape["reachedBreakpoints"] = each(answer, "reachedBreakpoints/breakpoint", attributes);
    for settings in answer.at("settings") {
        shape["settings"] = attributes(settings);
    }
    shape
}

pub fn stack(answer: &Element) -> Value {
    let mut shape = attributes(answer);
    shape["stack"] = each(answer, "stackEntry", |entry| {
        let mut frame = attributes(entry);
        frame["uri"] = uri(entry.attribute("uri"));
        frame
    });
    shape
}

fn variable(row: &Element) -> Value {
    fields(row, |name| ["LENGTH", "TABLE_LINES", "INHERITANCE_LEVEL"].contains(&name))
}

pub fn variables(answer: &Element) -> Value {
    each(answer, "values/DATA/STPDA_ADT_VARIABLE", variable)
}

pub fn children(answer: &Element) -> Value {
    json!({
        "hierarchies": each(answer, "values/DATA/HIERARCHIES/STPDA_ADT_VARIABLE_HIERARCHY", |link| fields(link, |_| false)),
        "variables": each(answer, "values/DATA/VARIABLES/STPDA_ADT_VARIABLE", variable),
    })
}

pub fn hits(answer: &Element) -> Value {
    each(answer, "objectReference", |hit| {
        hit.attributes.iter().map(|(name, value)| (name.clone(), value.as_str())).collect()
    })
}

/// The attributes and links, with `createdAt` and `changedAt` in milliseconds.
fn with_links(element: &Element) -> Value {
    let mut shape = prefixed(element);
    for (name, value) in shape.as_object_mut().into_iter().flatten() {
        if name.ends_with("edAt")
            && let Some(time) = value.as_str().and_then(clock::parse)
        {
            *value = (time.unix_timestamp() * 1000 + i64::from(time.millisecond())).into();
        }
    }
    shape["links"] = each(element, "link", prefixed);
    shape
}

pub fn structure(answer: &Element, url: &str) -> Value {
    let mut metadata = with_links(answer);
    let links = metadata.as_object_mut().and_then(|fields| fields.shift_remove("links"));
    let mut shape = json!({"objectUrl": url, "metaData": metadata, "links": links});
    if !answer.at("include").is_empty() {
        shape["includes"] = each(answer, "include", with_links);
    }
    shape
}

pub fn nodes(answer: &Element) -> Value {
    let rows = |table: &str| -> Value {
        let tables = answer.at(&format!("values/DATA/{table}"));
        tables.into_iter().flat_map(|table| &table.children).map(|row| fields(row, |name| name == "NODE_ID")).collect()
    };
    json!({"nodes": rows("TREE_CONTENT"), "categories": rows("CATEGORIES"), "objectTypes": rows("OBJECT_TYPES")})
}

pub fn component(element: &Element) -> Value {
    let mut shape = with_links(element);
    shape["components"] = each(element, "objectStructureElement", component);
    shape
}

fn details(parent: &Element) -> Vec<String> {
    parent
        .at("details/detail")
        .into_iter()
        .flat_map(|detail| [vec![detail.attribute("text").into()], details(detail)].concat())
        .collect()
}

fn with_alerts(element: &Element) -> Value {
    let mut shape = prefixed(element);
    shape["alerts"] = each(element, "alerts/alert", |alert| {
        let mut shape = prefixed(alert);
        shape["title"] = alert.at("title").first().map_or("", |title| &title.text).into();
        shape["details"] = details(alert).into();
        shape["stack"] = each(alert, "stack/stackEntry", prefixed);
        shape
    });
    shape
}

pub fn test_classes(answer: &Element) -> Value {
    each(answer, "program/testClasses/testClass", |class| {
        let mut shape = with_alerts(class);
        shape["testmethods"] = each(class, "testMethods/testMethod", with_alerts);
        shape
    })
}
