//! The `dumps` tool: recent runtime errors, and the Gateway's errors.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::from_offset;
use super::results::{Cut, Dump, filled};
use crate::engine::{Error, Listed, OpenedDump, RecentDumps, Result};
use crate::mcp::Context;

const USUAL_DUMPS: usize = 10;
const MAX_DUMPS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// Default 10
    max: Option<usize>,
    id: Option<String>,
    offset: Option<usize>,
    /// List the errors of OData calls
    #[serde(default)]
    gateway: bool,
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Dumps {
    /// The latest is first. Equal ones are listed once
    dumps: Vec<Dump>,
    /// With `id`: give it to stack, variables, table and history, for what SAP kept
    stop_id: Option<u64>,
    /// With `id`: each was caused by the next
    #[serde(skip_serializing_if = "Vec::is_empty")]
    exceptions: Vec<Exception>,
    note: Option<String>,
    /// With `id`, that dump as SAP has written it
    text: Option<String>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Exception {
    class: String,
    text: Option<String>,
    /// Those that have a value
    attributes: BTreeMap<String, String>,
}

pub async fn dumps(context: Arc<Context>, Arguments { max, id, offset, gateway }: Arguments) -> Result<Dumps> {
    let Some(id) = id else { return recent(&context, max.unwrap_or(USUAL_DUMPS).max(1), gateway).await };

    // Opening it makes its secrets known, so the text is hidden only after that.
    let OpenedDump { dump, text, stop, remark } = context.engine.open_dump(&id).await?;
    let (text, cut) = from_offset(&context.engine.gate().dump_text(&text), offset, "dumps with this id");

    let mut exceptions = Vec::new();
    for raised in &dump.exceptions {
        let attributes = raised.attributes.iter().cloned().collect();
        exceptions.push(Exception { class: raised.class.clone(), text: filled(&raised.text), attributes });
    }
    let dumps = vec![Dump::new(&context, &dump).await];
    Ok(Dumps { dumps, stop_id: stop.map(|stop| stop.0), exceptions, note: remark, text: Some(text), cut })
}

async fn recent(context: &Context, max: usize, is_of_gateway: bool) -> Result<Dumps> {
    if max > MAX_DUMPS {
        let transaction = if is_of_gateway { "/IWFND/ERROR_LOG lists older errors" } else { "ST22 lists older dumps" };
        return Err(Error::invalid(format!("`max` is at most {MAX_DUMPS}. Transaction {transaction}.")));
    }

    let engine = &context.engine;
    let RecentDumps { groups, has_more } =
        if is_of_gateway { engine.gateway_errors(max).await? } else { engine.dumps(max).await? };
    let dumps = join_all(groups.iter().map(|group| of_group(context, group))).await;
    let more =
        has_more.then(|| format!("These are the latest {max}, and there are more. `max` is at most {MAX_DUMPS}."));
    Ok(Dumps { dumps, cut: Cut::saying(more), ..Dumps::default() })
}

async fn of_group(context: &Context, group: &Listed) -> Dump {
    let mut dump = Dump::new(context, &group.latest).await;
    if group.count > 1 {
        (dump.count, dump.first_time) = (Some(group.count), filled(&group.first_time));
    }
    dump
}
