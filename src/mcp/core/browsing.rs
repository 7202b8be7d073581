//! Reading source, traffic and dumps, which needs no stopped run.

use std::sync::Arc;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fit::{PAGE_BYTES, from_offset, page, shorten};
use super::{merged, present};
use crate::engine::{Error, Exchange, Kind, RecentDumps, Result, SourceUri};
use crate::mcp::Context;

const USUAL_DUMPS: usize = 10;
const MAX_DUMPS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadSource {
    /// A name, or an ADT URI
    object: String,
    /// Of a class: main, definitions, implementations (local classes), macros, testclasses
    include: Option<String>,
    /// Only this method or form, in whichever include
    method: Option<String>,
    from: Option<u32>,
    to: Option<u32>,
}

pub async fn read_source(
    context: Arc<Context>,
    ReadSource { object, include, method, from, to }: ReadSource,
) -> Result<Value> {
    let engine = &context.engine;
    engine.begin_question(None);
    let uri = engine.resolve(&object, include.as_deref()).await?;
    let wanted = async {
        match method {
            Some(method) => {
                let found = engine.find_method(&object, include.as_deref(), &method).await?;
                Ok((found.source, *found.lines.start(), *found.lines.end()))
            }
            None => engine.source(&uri).await.map(|source| (source.clone(), 1, source.line_count())),
        }
    };
    let (wanted, includes) = tokio::join!(wanted, engine.includes_of(&uri));
    let (source, first, last) = wanted?;
    let first = from.unwrap_or(first).max(1);
    let last = to.unwrap_or(last).min(source.line_count());
    if first > last {
        return Err(Error::invalid(format!(
            "No line lies between `from` and `to`: the source has {} lines.",
            source.line_count()
        )));
    }
    let lines = page((first..=last).map(|number| format!("{number}: {}", source.line(number).trim_end()).into()));
    let next = Some(first + lines.len() as u32).filter(|next| *next <= last);
    Ok(present(json!({
        "uri": source.uri,
        "include": Some(source.uri.include()).filter(|include| *include != "main"),
        "total_lines": source.line_count(),
        "text": lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
        "includes": Some(includes.iter().map(SourceUri::include).collect::<Vec<_>>()).filter(|names| names.len() > 1),
        "next": next,
        "cut": next.map(|next| format!("Call read_source with from={next} for the rest.")),
    })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Traffic {
    /// Default 20
    last: Option<usize>,
    id: Option<u64>,
    offset: Option<usize>,
}

pub async fn traffic(context: Arc<Context>, Traffic { last, id, offset }: Traffic) -> Result<Value> {
    let exchanges = context.engine.traffic().exchanges();
    let gate = context.engine.gate();
    let row = |exchange: &Arc<Exchange>| {
        present(json!({
            "id": exchange.id,
            "status": exchange.status,
            "ms": exchange.elapsed.map(|elapsed| elapsed.as_millis() as u64),
            "method": exchange.method,
            "path": exchange.short_path(),
            "meaning": gate.meaning(exchange),
            "count": Some(exchange.count).filter(|count| *count > 1),
        }))
    };
    let Some(id) = id else {
        let mut rows = page(exchanges.iter().rev().take(last.unwrap_or(20)).map(row));
        let cut = (rows.len() < last.unwrap_or(20).min(exchanges.len()))
            .then_some("Older rows do not fit. Call traffic with an id for one of them.");
        rows.reverse();
        return Ok(present(json!({"exchanges": rows, "cut": cut})));
    };
    let exchange = exchanges.iter().find(|exchange| exchange.id == id);
    let exchange = exchange.ok_or_else(|| {
        Error::new(Kind::NotFound, format!("The log has no exchange {id}. Call traffic without an id."))
    })?;
    let shown = gate.exchange(exchange);
    let (response, cut) = from_offset(&shown.response_text(), offset, "traffic with this id");
    let request = offset.is_none().then(|| shorten(&shown.request_text(), PAGE_BYTES / 4));
    Ok(merged(merged(row(exchange), present(json!({"request": request, "response": response}))), cut))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dumps {
    /// Default 10
    max: Option<usize>,
    id: Option<String>,
    offset: Option<usize>,
}

pub async fn dumps(context: Arc<Context>, Dumps { max, id, offset }: Dumps) -> Result<Value> {
    let Some(id) = id else {
        let max = max.unwrap_or(USUAL_DUMPS).max(1);
        if max > MAX_DUMPS {
            return Err(Error::invalid(format!("`max` is at most {MAX_DUMPS}. Transaction ST22 lists older dumps.")));
        }
        let RecentDumps { dumps, has_more } = context.engine.dumps(max).await?;
        let listed = join_all(dumps.iter().map(|dump| context.dump(dump))).await;
        let cut =
            has_more.then(|| format!("These are the latest {max}, and there are more. `max` is at most {MAX_DUMPS}."));
        return Ok(present(json!({"dumps": listed, "cut": cut})));
    };
    let (dump, text) = context.engine.dump(&id).await?;
    let (text, cut) = from_offset(&context.engine.gate().dump_text(&text), offset, "dumps with this id");
    Ok(merged(json!({"dumps": [context.dump(&dump).await], "text": text}), cut))
}
