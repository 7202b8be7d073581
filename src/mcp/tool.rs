//! A tool's name, description, schema and function, declared together.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Context, blanks};
use crate::engine::{Asked, Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// It reads the repository, and nothing of a debugging session.
    Browses,
    Reads,
    /// It listens and waits, which can be begun again.
    Waits,
    Drives,
    /// Can change business data, or end a run.
    Destroys,
}

impl Effect {
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Browses | Self::Reads)
    }

    pub fn can_be_repeated(self) -> bool {
        self.only_reads() || self == Self::Waits
    }
}

type WrongArguments = serde_path_to_error::Error<serde_json::Error>;
type Call = BoxFuture<'static, Result<Value>>;
type Function = Box<dyn Fn(Arc<Context>, Value) -> std::result::Result<Call, WrongArguments> + Send + Sync>;

pub struct Tool {
    pub listing: rmcp::model::Tool,
    pub effect: Effect,
    /// How to get what a result that is too long leaves out, or how a failure's message starts.
    pub remark: &'static str,
    /// Its result is source that was asked for by name, which must stay exact so that it can be edited.
    gives_source: bool,
    function: Function,
}

impl Tool {
    pub fn new<A, F>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        function: fn(Arc<Context>, A) -> F,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        F: Future<Output = Result<Value>> + Send + 'static,
    {
        let function: Function = Box::new(move |context, arguments| {
            let arguments = serde_path_to_error::deserialize(arguments)?;
            Ok(Box::pin(function(context, arguments)))
        });
        Self::with_schema(name, effect, description, SchemaGenerator::into_root_schema_for::<A>, function)
    }

    /// This is apart from `new`, which is compiled again for each tool.
    fn with_schema(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        schema_of_arguments: fn(SchemaGenerator) -> Schema,
        function: Function,
    ) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = schema_of_arguments(settings.into_generator()).to_value();
        simplify(&mut schema);
        schema["properties"] = schema.get("properties").cloned().unwrap_or(json!({}));
        if !effect.only_reads() {
            schema["properties"]["reason"] = json!({"type": "string", "description": "Why; shown to the person"});
        }
        let hints = ToolAnnotations::new().read_only(effect.only_reads()).destructive(effect == Effect::Destroys);
        let listing =
            rmcp::model::Tool::new(name, description, schema.as_object().cloned().unwrap_or_default()).annotate(hints);
        Self { listing, effect, remark: "", gives_source: false, function }
    }

    pub fn remark(self, remark: &'static str) -> Self {
        Self { remark, ..self }
    }

    pub fn giving_source(self) -> Self {
        Self { gives_source: true, ..self }
    }

    /// Every result of either tool set passes the gate here.
    pub async fn call(&self, context: Arc<Context>, arguments: JsonObject) -> Result<Value> {
        let mut arguments = Value::Object(arguments);
        let schema = Value::Object((*self.listing.input_schema).clone());
        coerce(&mut arguments, &schema);
        blanks::leave_out(&mut arguments, &schema);
        let asked = asked_by_name(&arguments);

        let name = &self.listing.name;
        let call = (self.function)(context.clone(), arguments);
        let outcome = call.map_err(|error| Error::invalid(format!("Wrong arguments for {name}: {error}.")))?.await;
        let (ms, failure) = (context.started.elapsed().as_millis(), outcome.as_ref().err().map(|error| error.kind));
        tracing::info!(ms, ?failure, "tool {name}");

        let gate = context.engine.gate();
        let mut result = outcome.map_err(|error| Error { message: gate.text(&error.message), ..error })?;
        if !self.gives_source {
            gate.result(&mut result, &asked);
        }
        Ok(result)
    }
}

/// The variables and columns whose values a call asks for.
fn asked_by_name(arguments: &Value) -> Asked {
    let mut asked = Asked::default();
    for key in ["names", "parents", "columns"] {
        for name in arguments[key].as_array().into_iter().flatten() {
            asked.add(name.as_str().unwrap_or_default());
        }
    }

    let query = arguments["query"].as_str().unwrap_or_default();
    for word in query.split(|sign: char| !sign.is_alphanumeric() && sign != '_' && sign != '/') {
        asked.add(word);
    }
    asked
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
