//! Setting and removing breakpoints.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with_macros::skip_serializing_none;

use super::fit::page_beside;
use super::results::{Cut, is_default};
use crate::config::Level;
use crate::engine::{
    self, Arming, At, BreakpointId, BreakpointSpec, Engine, Error, Kind, Place, Result, Settings, Snapshot, Target, Who,
};
use crate::mcp::Context;

const MAX_AT_ONCE: usize = 100;
const ONE_KIND: &str =
    "Each breakpoint needs exactly one of: object (with line or method), exception, statement, message, watch, id.";

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Breakpoints {
    pub breakpoints: Vec<Breakpoint>,
    /// The `from` with which status lists more
    pub next: Option<usize>,
    #[serde(skip_serializing_if = "Cut::is_empty")]
    pub cut: Cut,
    muted: Option<bool>,
    message: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Breakpoint {
    id: u32,
    /// Of a line
    uri: Option<String>,
    /// Of any other kind
    target: Option<String>,
    at: Option<String>,
    /// A run stops only at one that is armed
    state: Arming,
    /// Why it is refused, or what may be wrong with it
    message: Option<String>,
    condition: Option<String>,
    hit_count: Option<u32>,
    log: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    hits: u32,
    /// Only if it is the person's
    set_by: Option<Who>,
    /// For a line where no statement starts, judged from the source
    nearest_line: Option<u32>,
}

impl Breakpoint {
    fn new(breakpoint: &engine::Breakpoint, state: &Snapshot) -> Self {
        let place = breakpoint.target.place();
        let is_disabled = breakpoint.arming() == Arming::Disabled;
        Self {
            id: breakpoint.id.0,
            uri: place.map(|(source, line)| source.at(line)),
            target: place.is_none().then(|| breakpoint.target.to_string()),
            at: place.is_some().then(|| breakpoint.target.subject()),
            state: arming(breakpoint, state),
            message: if is_disabled { None } else { breakpoint.message().map(String::from) },
            condition: breakpoint.condition.clone(),
            hit_count: breakpoint.hit_count,
            log: breakpoint.log.clone(),
            hits: breakpoint.hits,
            set_by: (breakpoint.set_by == Who::Person).then_some(Who::Person),
            nearest_line: None,
        }
    }
}

/// SAP may hold a breakpoint while nobody listens, and no run stops at it then.
fn arming(breakpoint: &engine::Breakpoint, state: &Snapshot) -> Arming {
    match breakpoint.arming() {
        Arming::Armed if !state.listener.is_on() && !state.runs.has_live_run() => Arming::Pending,
        arming => arming,
    }
}

/// As much of the whole list as fits a result that has `used_bytes` already.
pub fn page(state: &Snapshot, from: usize, used_bytes: usize) -> Breakpoints {
    let rest = state.breakpoints.get(from..).unwrap_or_default();
    let breakpoints = page_beside(used_bytes, rest.iter().map(|breakpoint| Breakpoint::new(breakpoint, state)));

    let left_out = rest.len() - breakpoints.len();
    let next = (left_out > 0).then_some(from + breakpoints.len());
    let cut = Cut::saying(next.map(|next| format!("{left_out} more breakpoints: call status with from={next}.")));
    Breakpoints { breakpoints, next, cut, ..Breakpoints::default() }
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
        if self.method.is_some() && (self.object.is_none() || self.line.is_some()) {
            return Err(Error::invalid("`method` goes with `object`, in place of `line`."));
        }

        let enabled = self.enabled != Some(false);
        let target = match (&self.object, &self.exception, &self.statement, &self.message, &self.watch, self.id) {
            (Some(object), None, None, None, None, None) => self.target_in(object, engine).await?,
            (None, Some(class), None, None, None, None) => Target::exception(class)?,
            (None, None, Some(words), None, None, None) => Target::statement(words)?,
            (None, None, None, Some(message), None, None) => Target::message(message)?,
            (None, None, None, None, Some(variable), None) => {
                let stop = engine.read(|state| state.require_stop().map(|stop| stop.id))?;
                engine.watchpoint(At { stop, frame: 0 }, variable)?
            }
            (None, None, None, None, None, Some(id)) => return self.change_of(BreakpointId(id), enabled, engine),
            _ => return Err(Error::invalid(ONE_KIND)),
        };
        Ok(BreakpointSpec { target, condition: self.condition, hit_count: self.hit_count, log: self.log, enabled })
    }

    async fn target_in(&self, object: &str, engine: &Engine) -> Result<Target> {
        let include = self.include.as_deref();
        if let Some(method) = &self.method {
            return engine.method_target(object, include, method).await;
        }

        // A URI may end in its line.
        let Some(line) = self.line.or_else(|| Place::parse(object)?.line()) else {
            let message = "A breakpoint in an object needs a `line` or a `method`. Call read_source to find it.";
            return Err(Error::invalid(message));
        };
        Ok(Target::Line { source: engine.repository().resolve(object, include).await?, line })
    }

    /// A breakpoint that exists keeps whatever is not given.
    fn change_of(self, id: BreakpointId, enabled: bool, engine: &Engine) -> Result<BreakpointSpec> {
        let known = engine.read(|state| state.breakpoints.require(id).map(engine::Breakpoint::spec))?;
        Ok(BreakpointSpec {
            condition: self.condition.or(known.condition),
            hit_count: self.hit_count.or(known.hit_count),
            log: self.log.or(known.log),
            enabled,
            ..known
        })
    }
}

pub async fn set(context: Arc<Context>, arguments: Set) -> Result<Breakpoints> {
    let Set { breakpoints, muted, system_debugging, update_debugging } = arguments;
    if breakpoints.is_none() && muted.or(system_debugging).or(update_debugging).is_none() {
        return Err(Error::invalid("Give `breakpoints`, or `muted`."));
    }

    let engine = &context.engine;
    engine.require(Level::Drive, "set breakpoints")?;
    let specs = engine.before_listening(look_up(engine, breakpoints.unwrap_or_default())).await?;
    configure(engine, system_debugging, update_debugging).await?;

    if let Some(muted) = muted {
        engine.mute(muted).await?;
        if specs.is_empty() {
            return Ok(Breakpoints { muted: Some(muted), ..page(&engine.snapshot(), 0, 0) });
        }
    }

    let added = engine.set_breakpoints(specs).await?;
    let state = engine.snapshot();
    remember_as_own(&context, &state, &added);

    let mut breakpoints = Vec::new();
    for breakpoint in &added {
        let nearest_line = engine.nearest_line(breakpoint).await;
        breakpoints.push(Breakpoint { nearest_line, ..Breakpoint::new(breakpoint, &state) });
    }
    Ok(Breakpoints { breakpoints, muted: state.breakpoints.is_muted().then_some(true), ..Breakpoints::default() })
}

async fn look_up(engine: &Engine, items: Vec<Item>) -> Result<Vec<BreakpointSpec>> {
    if items.len() > MAX_AT_ONCE {
        return Err(Error::invalid(format!("A call takes at most {MAX_AT_ONCE} breakpoints, and SAP arms 30.")));
    }

    let mut specs = Vec::new();
    for item in items {
        specs.push(item.spec(engine).await?.checked()?);
    }
    Ok(specs)
}

async fn configure(engine: &Engine, system_debugging: Option<bool>, update_debugging: Option<bool>) -> Result<()> {
    let old = engine.read(|state| state.listener.settings());
    let new = Settings {
        system_debugging: system_debugging.unwrap_or(old.system_debugging),
        update_debugging: update_debugging.unwrap_or(old.update_debugging),
        ..old
    };
    if new != old {
        engine.configure(new).await?;
    }
    Ok(())
}

/// An `adt-api` client that shares the session leaves these in place when it replaces the whole set.
fn remember_as_own(context: &Context, state: &Snapshot, added: &[engine::Breakpoint]) {
    let own = &mut context.memory.lock().own_breakpoints;
    own.retain(|id| state.breakpoints.with_id(*id).is_some() && added.iter().all(|new| new.id != *id));
    own.extend(added.iter().map(|breakpoint| breakpoint.id));
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remove {
    ids: Option<Vec<u32>>,
    #[serde(default)]
    all: bool,
}

pub async fn remove(context: Arc<Context>, Remove { ids, all }: Remove) -> Result<Breakpoints> {
    let engine = &context.engine;
    let mut message = None;
    match ids {
        Some(ids) if !all => engine.remove_breakpoints(ids.into_iter().map(BreakpointId).collect()).await?,
        ids if all && ids.as_ref().is_none_or(Vec::is_empty) => message = remove_all(engine).await?,
        _ => return Err(Error::invalid("Give either `ids` or `all: true`.")),
    }
    Ok(Breakpoints { message, ..page(&engine.snapshot(), 0, 0) })
}

/// At a screen the person is asked about their own, and the AI's go whatever the answer. Says so if some stay.
async fn remove_all(engine: &Engine) -> Result<Option<String>> {
    let (mut persons, mut others) = (Vec::new(), Vec::new());
    for breakpoint in engine.snapshot().breakpoints.iter() {
        if engine.has_screen() && breakpoint.set_by == Who::Person {
            persons.push(breakpoint.id);
        } else {
            others.push(breakpoint.id);
        }
    }

    engine.remove_breakpoints(others).await?;
    if persons.is_empty() {
        return Ok(None);
    }

    match engine.remove_breakpoints(persons).await {
        Ok(()) => Ok(None),
        Err(error) if error.kind == Kind::NotAllowed => {
            Ok(Some("The person has not agreed to the removal of their own breakpoints, so those stay.".into()))
        }
        Err(error) => Err(error),
    }
}
