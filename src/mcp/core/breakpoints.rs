//! Setting and removing breakpoints.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::present;
use crate::config::Level;
use crate::engine::{
    Arming, At, Breakpoint, BreakpointId, BreakpointSpec, Engine, Error, Result, Settings, Target, Who,
};
use crate::mcp::Context;

const MAX_AT_ONCE: usize = 100;

pub fn list(breakpoints: &[Breakpoint]) -> Vec<Value> {
    let describe = |breakpoint: &Breakpoint| {
        let (field, target) = match breakpoint.target.place() {
            Some((source, line)) => ("uri", source.at(line)),
            None => ("target", breakpoint.target.to_string()),
        };
        present(json!({
            "id": breakpoint.id,
            field: target,
            "at": breakpoint.target.place().map(|_| breakpoint.target.subject()),
            "state": breakpoint.arming(),
            "message": breakpoint.message().filter(|_| breakpoint.arming() != Arming::Disabled),
            "condition": breakpoint.condition,
            "hit_count": breakpoint.hit_count,
            "log": breakpoint.log,
            "hits": Some(breakpoint.hits).filter(|hits| *hits > 0),
            "set_by": (breakpoint.set_by == Who::Person).then_some(Who::Person),
        }))
    };
    breakpoints.iter().map(describe).collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Set {
    breakpoints: Vec<Item>,
    /// Also stop in SAP's system programs
    system_debugging: Option<bool>,
    /// Also debug update tasks
    update_debugging: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Item {
    object: Option<String>,
    line: Option<u32>,
    /// As in read_source
    include: Option<String>,
    /// ABAP, such as lv_total > 100
    condition: Option<String>,
    /// Stop from this hit on
    hit_count: Option<u32>,
    /// Log this and go on, such as total={lv_total}
    log: Option<String>,
    /// An exception class
    exception: Option<String>,
    /// Such as CALL FUNCTION
    statement: Option<String>,
    /// Such as E001(ZFI)
    message: Option<String>,
    /// A watchpoint: stop after this variable changes. Needs a stopped run
    watch: Option<String>,
    id: Option<u32>,
    enabled: Option<bool>,
}

impl Item {
    async fn wish(self, engine: &Engine) -> Result<BreakpointSpec> {
        let Self { object, line, include, condition, hit_count, log, exception, statement, message, watch, id, .. } =
            self;
        let target = match (object, exception, statement, message, watch, id) {
            (Some(object), None, None, None, None, None) => {
                let line = line.or_else(|| crate::engine::Place::parse(&object)?.line());
                let line = line.ok_or_else(|| {
                    Error::invalid("A breakpoint in an object needs a `line`. Call read_source to find it.")
                })?;
                Target::Line { source: engine.resolve(&object, include.as_deref()).await?, line }
            }
            (None, Some(class), None, None, None, None) => Target::exception(&class)?,
            (None, None, Some(words), None, None, None) => Target::statement(&words)?,
            (None, None, None, Some(text), None, None) => Target::message(&text)?,
            (None, None, None, None, Some(name), None) => engine.watchpoint(
                At { stop: engine.read(|state| state.require_stop().map(|stop| stop.id))?, frame: 0 },
                &name,
            )?,
            (None, None, None, None, None, Some(id)) => {
                let known = engine.read(|state| state.breakpoints.require(BreakpointId(id)).map(Breakpoint::spec))?;
                return Ok(BreakpointSpec {
                    condition: condition.or(known.condition),
                    hit_count: hit_count.or(known.hit_count),
                    log: log.or(known.log),
                    enabled: self.enabled != Some(false),
                    ..known
                });
            }
            _ => {
                return Err(Error::invalid(
                    "Each breakpoint needs exactly one of: object (with line), exception, statement, message, watch, id.",
                ));
            }
        };
        Ok(BreakpointSpec { target, condition, hit_count, log, enabled: self.enabled != Some(false) })
    }
}

pub async fn set(context: Arc<Context>, Set { breakpoints, system_debugging, update_debugging }: Set) -> Result<Value> {
    let engine = &context.engine;
    engine.require(Level::Drive, "set breakpoints")?;
    if breakpoints.len() > MAX_AT_ONCE {
        return Err(Error::invalid(format!("A call takes at most {MAX_AT_ONCE} breakpoints, and SAP arms 30.")));
    }
    let mut wishes = Vec::new();
    for item in breakpoints {
        wishes.push(item.wish(engine).await?);
    }
    let old = engine.read(|state| state.listener.settings());
    let (system_debugging, update_debugging) =
        (system_debugging.unwrap_or(old.system_debugging), update_debugging.unwrap_or(old.update_debugging));
    let settings = Settings { system_debugging, update_debugging, ..old };
    if settings != old {
        engine.configure(settings).await?;
    }
    Ok(json!({"breakpoints": list(&engine.set_breakpoints(wishes).await?)}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remove {
    ids: Option<Vec<u32>>,
    #[serde(default)]
    all: bool,
}

pub async fn remove(context: Arc<Context>, Remove { ids, all }: Remove) -> Result<Value> {
    let engine = &context.engine;
    let ids = match (ids, all) {
        (Some(ids), false) => ids.into_iter().map(BreakpointId).collect(),
        (ids, true) if ids.as_ref().is_none_or(Vec::is_empty) => {
            engine.read(|state| state.breakpoints.iter().map(|known| known.id).collect())
        }
        _ => return Err(Error::invalid("Give either `ids` or `all: true`.")),
    };
    engine.remove_breakpoints(ids).await?;
    Ok(json!({"breakpoints": engine.read(|state| list(&state.breakpoints))}))
}
