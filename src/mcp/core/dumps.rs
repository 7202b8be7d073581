//! The `dumps` tool: recent runtime errors.

use std::sync::Arc;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::from_offset;
use super::results::{Cut, Dump};
use crate::engine::{Error, RecentDumps, Result};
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
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Dumps {
    /// The latest is first
    dumps: Vec<Dump>,
    /// With `id`, that dump as SAP has written it
    text: Option<String>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    cut: Cut,
}

pub async fn dumps(context: Arc<Context>, Arguments { max, id, offset }: Arguments) -> Result<Dumps> {
    let Some(id) = id else { return recent(&context, max.unwrap_or(USUAL_DUMPS).max(1)).await };

    let (dump, text) = context.engine.dump(&id).await?;
    let (text, cut) = from_offset(&context.engine.gate().dump_text(&text), offset, "dumps with this id");
    Ok(Dumps { dumps: vec![Dump::new(&context, &dump).await], text: Some(text), cut })
}

async fn recent(context: &Context, max: usize) -> Result<Dumps> {
    if max > MAX_DUMPS {
        return Err(Error::invalid(format!("`max` is at most {MAX_DUMPS}. Transaction ST22 lists older dumps.")));
    }

    let RecentDumps { dumps, has_more } = context.engine.dumps(max).await?;
    let dumps = join_all(dumps.iter().map(|dump| Dump::new(context, dump))).await;
    let more =
        has_more.then(|| format!("These are the latest {max}, and there are more. `max` is at most {MAX_DUMPS}."));
    Ok(Dumps { dumps, text: None, cut: Cut::saying(more) })
}
