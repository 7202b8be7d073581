//! The `traffic` tool: the requests to SAP, and its answers.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::{PAGE_BYTES, from_offset, page, shorten};
use super::results::Cut;
use crate::engine::{self, Error, Gate, Kind, Result};
use crate::mcp::Context;

const USUAL_EXCHANGES: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// Default 20
    last: Option<usize>,
    id: Option<u64>,
    offset: Option<usize>,
}

/// The last exchanges, or one with its texts.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Traffic {
    /// The oldest is first
    exchanges: Option<Vec<Exchange>>,
    #[serde(flatten)]
    one: Option<Exchange>,
    request: Option<String>,
    response: Option<String>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Exchange {
    id: u64,
    /// Missing while there is no answer
    status: Option<u16>,
    ms: Option<u64>,
    method: String,
    path: String,
    meaning: String,
    /// How many equal exchanges it stands for
    count: Option<u32>,
}

impl Exchange {
    fn new(gate: &Gate, exchange: &engine::Exchange) -> Self {
        Self {
            id: exchange.id,
            status: exchange.status,
            ms: exchange.elapsed.map(|elapsed| elapsed.as_millis() as u64),
            method: exchange.method.to_string(),
            path: exchange.short_path().to_string(),
            meaning: gate.meaning(exchange),
            count: Some(exchange.count).filter(|count| *count > 1),
        }
    }
}

pub async fn traffic(context: Arc<Context>, Arguments { last, id, offset }: Arguments) -> Result<Traffic> {
    let exchanges = context.engine.traffic().exchanges();
    let gate = context.engine.gate();
    let Some(id) = id else {
        let first = exchanges.len().saturating_sub(last.unwrap_or(USUAL_EXCHANGES));
        return Ok(latest_that_fit(&gate, &exchanges[first..]));
    };

    let Some(exchange) = exchanges.iter().find(|exchange| exchange.id == id) else {
        return Err(Error::new(Kind::NotFound, format!("The log has no exchange {id}. Call traffic without an id.")));
    };
    let shown = gate.exchange(exchange);
    let (response, cut) = from_offset(&shown.response_text(), offset, "traffic with this id");
    Ok(Traffic {
        exchanges: None,
        one: Some(Exchange::new(&gate, exchange)),
        request: offset.is_none().then(|| shorten(&shown.request_text(), PAGE_BYTES / 4)),
        response: Some(response),
        cut,
    })
}

fn latest_that_fit(gate: &Gate, exchanges: &[Arc<engine::Exchange>]) -> Traffic {
    let mut listed = page(exchanges.iter().rev().map(|exchange| Exchange::new(gate, exchange)));
    listed.reverse();

    let is_cut = listed.len() < exchanges.len();
    let cut = Cut::saying(is_cut.then(|| "Older rows do not fit. Call traffic with an id for one of them.".into()));
    Traffic { exchanges: Some(listed), cut, ..Traffic::default() }
}
