//! A tool's name, description, schema and function, declared together.

use std::sync::Arc;

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Context, arguments};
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
type JsonCall = BoxFuture<'static, Result<Value>>;
type Function = Box<dyn Fn(Arc<Context>, Value) -> std::result::Result<JsonCall, WrongArguments> + Send + Sync>;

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
    pub fn new<Arguments, Success, Call>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        function: fn(Arc<Context>, Arguments) -> Call,
    ) -> Self
    where
        Arguments: DeserializeOwned + JsonSchema + 'static,
        Success: Serialize + 'static,
        Call: Future<Output = Result<Success>> + Send + 'static,
    {
        let function: Function = Box::new(move |context, arguments| {
            let arguments = serde_path_to_error::deserialize(arguments)?;
            Ok(Box::pin(function(context, arguments).map_ok(as_json)))
        });

        let hints = ToolAnnotations::new().read_only(effect.only_reads()).destructive(effect == Effect::Destroys);
        let listing = rmcp::model::Tool::new(name, description, arguments::schema::<Arguments>(effect)).annotate(hints);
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
        let arguments = arguments::as_meant(arguments, &self.listing.input_schema);
        let asked = asked_by_name(&arguments);

        // Some tools hide secrets in parts of their results by themselves.
        context.engine.await_secrets().await;
        let name = &self.listing.name;
        let call = (self.function)(context.clone(), arguments);
        let outcome = call.map_err(|error| Error::invalid(format!("Wrong arguments for {name}: {error}.")))?.await;
        let (ms, failure) = (context.started.elapsed().as_millis(), outcome.as_ref().err().map(|error| error.kind));
        tracing::info!(ms, ?failure, "tool {name}");

        context.engine.await_secrets().await;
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

pub fn as_json(result: impl Serialize) -> Value {
    serde_json::to_value(result).expect("a result is plain data, whose maps have texts as keys")
}
