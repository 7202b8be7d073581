//! Setting and removing breakpoints.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{fit, merged, present};
use crate::config::Level;
use crate::engine::{
    Arming, At, Breakpoint, BreakpointId, BreakpointSpec, Engine, Error, Kind, Result, Settings, Snapshot, Target, Who,
};
use crate::mcp::Context;

const MAX_AT_ONCE: usize = 100;

/// As much of the whole list as fits beside `other`, and where it goes on.
pub fn page(state: &Snapshot, from: usize, other: &Value) -> Value {
    let rest = state.breakpoints.get(from..).unwrap_or_default();
    let shown = fit::page_beside(other, list(rest, state));
    if shown.len() == rest.len() {
        return json!({"breakpoints": shown});
    }
    let next = from + shown.len();
    let cut = format!("{} more breakpoints: call status with from={next}.", rest.len() - shown.len());
    json!({"breakpoints": shown, "next": next, "cut": cut})
}

/// SAP may hold a breakpoint while nobody listens, and no run stops at it then.
fn arming(breakpoint: &Breakpoint, state: &Snapshot) -> Arming {
    match breakpoint.arming() {
        Arming::Armed if !state.listener.is_on() && !state.runs.has_live_run() => Arming::Pending,
        arming => arming,
    }
}

fn list(breakpoints: &[Breakpoint], state: &Snapshot) -> Vec<Value> {
    let describe = |breakpoint: &Breakpoint| {
        let (field, target) = match breakpoint.target.place() {
            Some((source, line)) => ("uri", source.at(line)),
            None => ("target", breakpoint.target.to_string()),
        };
        present(json!({
            "id": breakpoint.id,
            field: target,
            "at": breakpoint.target.place().map(|_| breakpoint.target.subject()),
            "state": arming(breakpoint, state),
            "message": if breakpoint.arming() == Arming::Disabled { None } else { breakpoint.message() },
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
    breakpoints: Option<Vec<Item>>,
    /// true: all off; false: on again
    muted: Option<bool>,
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
    method: Option<String>,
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
    async fn spec(self, engine: &Engine) -> Result<BreakpointSpec> {
        let Self {
            object,
            line,
            method,
            include,
            condition,
            hit_count,
            log,
            exception,
            statement,
            message,
            watch,
            id,
            ..
        } = self;
        let target = match (object, exception, statement, message, watch, id) {
            (object, ..) if method.is_some() && (object.is_none() || line.is_some()) => {
                return Err(Error::invalid("`method` goes with `object`, in place of `line`."));
            }
            (Some(object), None, None, None, None, None) if let Some(method) = &method => {
                engine.method_target(&object, include.as_deref(), method).await?
            }
            (Some(object), None, None, None, None, None) => {
                let line = line.or_else(|| crate::engine::Place::parse(&object)?.line());
                let line = line.ok_or_else(|| {
                    Error::invalid(
                        "A breakpoint in an object needs a `line` or a `method`. Call read_source to find it.",
                    )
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
                    "Each breakpoint needs exactly one of: object (with line or method), exception, statement, message, watch, id.",
                ));
            }
        };
        Ok(BreakpointSpec { target, condition, hit_count, log, enabled: self.enabled != Some(false) })
    }
}

pub async fn set(context: Arc<Context>, arguments: Set) -> Result<Value> {
    let Set { breakpoints, muted, system_debugging, update_debugging } = arguments;
    if breakpoints.is_none() && muted.or(system_debugging).or(update_debugging).is_none() {
        return Err(Error::invalid("Give `breakpoints`, or `muted`."));
    }
    let breakpoints = breakpoints.unwrap_or_default();
    let engine = &context.engine;
    engine.require(Level::Drive, "set breakpoints")?;
    if breakpoints.len() > MAX_AT_ONCE {
        return Err(Error::invalid(format!("A call takes at most {MAX_AT_ONCE} breakpoints, and SAP arms 30.")));
    }
    let looking_up = async {
        let mut specs = Vec::new();
        for item in breakpoints {
            specs.push(item.spec(engine).await?.checked()?);
        }
        Result::Ok(specs)
    };
    let specs = engine.before_listening(looking_up).await?;
    let old = engine.read(|state| state.listener.settings());
    let system_debugging = system_debugging.unwrap_or(old.system_debugging);
    let update_debugging = update_debugging.unwrap_or(old.update_debugging);
    let settings = Settings { system_debugging, update_debugging, ..old };
    if settings != old {
        engine.configure(settings).await?;
    }
    if let Some(muted) = muted {
        engine.mute(muted).await?;
        if specs.is_empty() {
            let result = json!({"muted": muted});
            return Ok(merged(page(&engine.snapshot(), 0, &result), result));
        }
    }
    let breakpoints = engine.set_breakpoints(specs).await?;
    let state = engine.snapshot();
    {
        let own = &mut context.memory.lock().own_breakpoints;
        own.retain(|id| state.breakpoints.with_id(*id).is_some() && breakpoints.iter().all(|new| new.id != *id));
        own.extend(breakpoints.iter().map(|breakpoint| breakpoint.id));
    }
    let mut listed = list(&breakpoints, &state);
    for (described, breakpoint) in listed.iter_mut().zip(&breakpoints) {
        if let Some(line) = engine.nearest_line(breakpoint).await {
            described["nearest_line"] = line.into();
        }
    }
    Ok(present(json!({"breakpoints": listed, "muted": state.breakpoints.is_muted().then_some(true)})))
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
    let mut result = json!({});
    match ids {
        Some(ids) if !all => engine.remove_breakpoints(ids.into_iter().map(BreakpointId).collect()).await?,
        ids if all && ids.as_ref().is_none_or(Vec::is_empty) => result = remove_all(engine).await?,
        _ => return Err(Error::invalid("Give either `ids` or `all: true`.")),
    }
    Ok(merged(page(&engine.snapshot(), 0, &result), result))
}

/// At a screen the person is asked about their own, and the AI's go whatever the answer.
async fn remove_all(engine: &Engine) -> Result<Value> {
    let state = engine.snapshot();
    let is_guarded = |breakpoint: &&Breakpoint| engine.has_screen() && breakpoint.set_by == Who::Person;
    let (guarded, free): (Vec<_>, Vec<_>) = state.breakpoints.iter().partition(is_guarded);
    engine.remove_breakpoints(free.iter().map(|breakpoint| breakpoint.id).collect()).await?;
    if guarded.is_empty() {
        return Ok(json!({}));
    }
    match engine.remove_breakpoints(guarded.iter().map(|breakpoint| breakpoint.id).collect()).await {
        Ok(()) => Ok(json!({})),
        Err(error) if error.kind == Kind::NotAllowed => {
            Ok(json!({"message": "The person has not agreed to the removal of their own breakpoints, so those stay."}))
        }
        Err(error) => Err(error),
    }
}
