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
}

pub async fn stack(context: Arc<Context>, Arguments { from, stop_id }: Arguments) -> Result<Stack> {
    let stop = context.engine.stop(context.at(stop_id, None)?.stop)?;
    let located = join_all(stop.frames.iter().map(|frame| context.engine.located(frame))).await;

    let mut frames = Vec::new();
    for (index, frame) in located.iter().enumerate().skip(from.unwrap_or(0)) {
        frames.push(Frame { index, location: Location::of_frame(frame), system: frame.is_system });
    }
    Ok(Stack { stop_id: stop.id.0, frames })
}
