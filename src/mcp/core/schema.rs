//! A tool's output schema, derived from the struct of its result.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::news::News;

/// The official client holds a failure against the schema too, so the schema has the fields of both.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct AnyResult<Success> {
    /// The kind of failure
    error: Option<String>,
    /// What happened, and what to do next
    message: Option<String>,
    /// What was left out, and the call that gives it
    cut: Option<String>,
    #[serde(flatten)]
    success: Success,
    #[serde(flatten)]
    news: News,
}

pub fn of_result<Success: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().for_serialize().with(|settings| settings.meta_schema = None);
    finish(settings.into_generator().into_root_schema_for::<AnyResult<Success>>().to_value())
}

fn finish(mut schema: Value) -> JsonObject {
    let own_fields = [json!("error"), json!("message"), json!("cut")];
    if let Some(required) = schema["required"].as_array_mut() {
        required.retain(|name| !own_fields.contains(name));
    }
    simplify(&mut schema);

    let Value::Object(mut schema) = schema else { return JsonObject::new() };
    schema.shift_remove("description");
    if let Some(required) = schema.shift_remove("required").filter(|required| *required != json!([])) {
        schema.insert("anyOf".into(), json!([{"required": required}, {"required": ["error", "message"]}]));
    }
    schema
}

/// Leaves the plain subset of JSON Schema that every client reads.
fn simplify(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else { return };
    object.retain(|key, _| !matches!(key.as_str(), "title" | "format" | "minimum" | "maximum"));
    join_words(object);

    let required = object.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (name, property) in object.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if !required.contains(&name.as_str().into()) {
            remove_null(property);
        }
        simplify(property);
    }

    for (key, part) in object {
        match (key.as_str(), part) {
            ("$defs", Value::Object(definitions)) => {
                for definition in definitions.values_mut() {
                    simplify(definition);
                }
            }
            ("items" | "additionalProperties", part) => simplify(part),
            _ => {}
        }
    }
}

/// An optional field is left out, and is never null.
fn remove_null(property: &mut Value) {
    let Some(property) = property.as_object_mut() else { return };
    if let Some(Value::Array(types)) = property.get("type") {
        property.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(choices)) = property.shift_remove("anyOf") {
        property.extend(choices[0].as_object().cloned().unwrap_or_default());
    }
}

/// An enum whose variants have comments is derived as a choice between single words.
fn join_words(schema: &mut JsonObject) {
    let Some(Value::Array(choices)) = schema.shift_remove("oneOf") else { return };
    let mut words = Vec::new();
    for choice in &choices {
        words.extend(choice.get("const").cloned());
        words.extend(choice["enum"].as_array().cloned().unwrap_or_default());
    }
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), words.into());
}
