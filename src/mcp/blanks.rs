//! Some models fill every optional argument with `""`, `0`, `false` or `[]`. Such a blank counts as left out.
//!
//! A few blanks have a meaning, such as `depth: 0` or `enabled: false`. They keep it unless the call is padded, which
//! shows in a blank that can mean nothing, such as `stop_id: 0`.

use serde_json::{Map, Value};

/// Beside `false`, these arguments have a blank that someone may mean.
const MAY_BE_MEANT: [&str; 11] = [
    "depth",
    "frame",
    "from",
    "tests_from",
    "log_from",
    "offset",
    "condition",
    "hit_count",
    "log",
    "ids",
    "terminal_id",
];

pub fn leave_out(arguments: &mut Value, schema: &Value) {
    if is_padded(arguments, schema) {
        remove_blanks(arguments, schema);
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(|item| item == ""),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// Whether `name` is an optional argument that holds a blank, and one that is not always meant.
fn is_spare(name: &str, fields: &Map<String, Value>, schema: &Value) -> bool {
    let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
    let value = &fields[name];
    let is_always_meant = match name {
        "wait_s" => value.is_number(),
        // Leaving it out would write business data to a file.
        "values" => value.is_boolean(),
        // It deletes the old text.
        "new" => value.is_string() && fields.get("old").is_some_and(|old| !is_blank(old)),
        "enabled" => value.is_boolean() && fields.get("id").is_some_and(|id| !is_blank(id)),
        _ => false,
    };

    let is_known = schema["properties"].get(name).is_some();
    is_known && !is_required && !is_always_meant && (is_blank(value) || is_filler(value, &schema["properties"][name]))
}

/// Whether `value` is a padded object whose required fields are blank too, such as a trace of 0 steps.
fn is_filler(value: &Value, schema: &Value) -> bool {
    let (Some(fields), Some(required)) = (value.as_object(), schema["required"].as_array()) else { return false };
    let given: Vec<&Value> = required.iter().filter_map(|name| fields.get(name.as_str()?)).collect();
    let has_empty_text = given.iter().any(|field| *field == "");
    given.into_iter().all(is_blank) && (has_empty_text || is_padded(value, schema))
}

fn is_padded(value: &Value, schema: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| is_padded(item, &schema["items"])),
        Value::Object(fields) => fields.iter().any(|(name, field)| {
            let own_schema = &schema["properties"][name];
            let is_of_wrong_type = field == "" && own_schema["type"] != "string";
            let may_be_meant = field.is_boolean() || (MAY_BE_MEANT.contains(&name.as_str()) && !is_of_wrong_type);
            (is_spare(name, fields, schema) && !may_be_meant) || is_padded(field, own_schema)
        }),
        _ => false,
    }
}

fn remove_blanks(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                remove_blanks(item, &schema["items"]);
            }
        }
        Value::Object(fields) => {
            let spare: Vec<String> = fields.keys().filter(|name| is_spare(name, fields, schema)).cloned().collect();
            fields.retain(|name, _| !spare.contains(name));
            for (name, field) in fields {
                remove_blanks(field, &schema["properties"][name]);
            }
        }
        _ => {}
    }
}
