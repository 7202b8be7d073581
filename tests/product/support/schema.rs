//! Holds a value against the part of JSON Schema that the tools use. Unlike a validator, it wants every field declared.

use super::{Value, json};

/// What is wrong with the value, if anything.
pub fn mismatch(value: &Value, schema: &Value, root: &Value, path: &str) -> Option<String> {
    if let Some(reference) = schema["$ref"].as_str() {
        return mismatch(value, root.pointer(&reference[1..]).unwrap(), root, path);
    }
    let has_type = match schema["type"].as_str() {
        Some("string") => value.is_string(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        None if schema["type"] == json!(["string", "null"]) => value.is_string() || value.is_null(),
        _ => return Some(format!("{path} is not in the output schema")),
    };
    if !has_type || schema["enum"].as_array().is_some_and(|words| !words.contains(value)) {
        return Some(format!("{path} is {value}, and not {schema}"));
    }
    // The first choice is that of a success.
    let required = [&schema["required"], &schema["anyOf"][0]["required"]];
    let mut required = required.into_iter().filter_map(Value::as_array).flatten();
    if let Some(name) = required.find(|name| value.get(name.as_str().unwrap()).is_none()) {
        return Some(format!("{path} lacks {name}"));
    }
    match value {
        Value::Array(items) => items.iter().find_map(|item| mismatch(item, &schema["items"], root, path)),
        Value::Object(fields) => fields.iter().find_map(|(name, field)| {
            let declared = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
            mismatch(field, declared, root, &format!("{path}.{name}"))
        }),
        _ => None,
    }
}
