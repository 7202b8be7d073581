//! A tool's arguments: their schema, and reading them as models write them.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::blanks;
use super::tool::Effect;

pub fn schema<Arguments: JsonSchema>(effect: Effect) -> JsonObject {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<Arguments>().to_value();
    simplify(&mut schema);

    // Some clients want `properties` even if there are none.
    schema["properties"] = schema.get("properties").cloned().unwrap_or(json!({}));
    if !effect.only_reads() {
        schema["properties"]["reason"] = json!({"type": "string", "description": "Why; shown to the person"});
    }
    schema.as_object().cloned().unwrap_or_default()
}

/// The arguments with the types that the schema wants, and without the blanks that mean nothing.
pub fn as_meant(arguments: JsonObject, schema: &JsonObject) -> Value {
    let (mut arguments, schema) = (Value::Object(arguments), Value::Object(schema.clone()));
    coerce(&mut arguments, &schema);
    blanks::leave_out(&mut arguments, &schema);
    arguments
}

/// Leaves the plain subset of JSON Schema that every model's API takes. A missing argument needs no `null`.
fn simplify(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else { return };
    object.retain(|key, value| {
        let says_nothing =
            value.is_null() || (key == "minimum" && *value == 0) || (key == "default" && *value == false);
        !says_nothing && !matches!(key.as_str(), "title" | "format")
    });

    if let Some(Value::Array(types)) = object.get("type") {
        object.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(words)) = object.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }

    for (key, value) in object {
        match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                for property in properties.values_mut() {
                    simplify(property);
                }
            }
            ("anyOf", Value::Array(choices)) => {
                choices.retain(|choice| choice["type"] != "null");
                for choice in choices {
                    simplify(choice);
                }
            }
            ("items", items) => simplify(items),
            _ => {}
        }
    }
}

/// Models write `"29"` for 29, `null` for nothing, and one name where a list is due. Each has one meaning.
fn coerce(value: &mut Value, schema: &Value) {
    match (schema["type"].as_str(), &mut *value) {
        // A word of an enum may be in any letter case.
        (Some("string"), Value::String(text)) if schema["enum"].is_array() => {
            let mut words = schema["enum"].as_array().into_iter().flatten();
            let known = words.find(|word| word.as_str().is_some_and(|word| word.eq_ignore_ascii_case(text.trim())));
            *value = known.unwrap_or(value).clone();
        }
        (Some("string"), Value::Number(number)) => *value = number.to_string().into(),
        (Some("array"), Value::Array(items)) => {
            for item in items {
                coerce(item, &schema["items"]);
            }
        }
        (Some("object"), Value::Object(fields)) => {
            fields.retain(|_, field| !field.is_null());
            for (name, field) in fields {
                coerce(field, &schema["properties"][name]);
            }
        }
        // A number, a flag, a list or an object has come as text.
        (Some(wanted), Value::String(text)) if wanted != "string" && !text.is_empty() => {
            let parsed = serde_json::from_str::<Value>(text).ok().filter(|parsed| !parsed.is_string());
            if let Some(parsed) = parsed.or_else(|| (wanted == "array").then(|| json!([text]))) {
                *value = parsed;
                coerce(value, schema);
            }
        }
        (Some("array"), single) if single != "" => {
            *value = json!([single]);
            coerce(value, schema);
        }
        _ => {}
    }
}
