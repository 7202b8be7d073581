//! The `stack` tool.

use std::sync::Arc;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::Location;
use crate::engine::Result;
use crate::mcp::Context;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    from: Option<usize>,
    /// An earlier stop
    stop_id: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Stack {
    stop_id: u64,
    /// The innermost is first
    frames: Vec<Frame>,
}

#[derive(Serialize, JsonSchema)]
struct Frame {
    /// Other tools take it as `frame`
    index: usize,
    #[serde(flatten)]
    location: Location,
    /// It is in a system program of SAP's
    system: bool,
    /// The source's latest transport request, if that changed this statement
    #[serde(skip_serializing_if = "Option::is_none")]
    changed_in: Option<String>,
}

pub async fn stack(context: Arc<Context>, Arguments { from, stop_id }: Arguments) -> Result<Stack> {
    let stop = context.engine.stop(context.at(stop_id, None)?.stop)?;
    let located = join_all(stop.frames.iter().map(|frame| context.engine.located(frame))).await;
    context.engine.learn_changes_in(&stop.frames).await;

    let mut frames = Vec::new();
    for (index, frame) in located.iter().enumerate().skip(from.unwrap_or(0)) {
        let changed_in =
            frame.source.as_ref().and_then(|uri| context.engine.repository().recent_transport(uri, frame.line));
        frames.push(Frame { index, location: Location::of_frame(frame), system: frame.is_system, changed_in });
    }
    Ok(Stack { stop_id: stop.id.0, frames })
}
