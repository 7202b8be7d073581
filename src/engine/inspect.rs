//! Reading and writing variables on demand. Answers land in the stop, so that every front end sees them.

use std::sync::Arc;

use super::debuggee::Held;
use super::error::typed;
use super::fallbacks::Feature;
use super::reading::Wanted;
use super::{Change, Engine, Error, Kind, Node, Result, Shape, Stop, StopId, Values, Variable};
use crate::abap::value::{compares_as_number, is_numeric, literal, number_in, readable, stored_form};
use crate::adt::batch::Batch;
use crate::adt::{Call, variables};

const MAX_NAME_CHARACTERS: usize = 255;
const MAX_OPENED_AT_ONCE: usize = 60;
const MAX_VALUE_BYTES: usize = 64 << 10;

/// One frame of one stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct At {
    pub stop: StopId,
    pub frame: usize,
}

#[derive(Debug, Clone)]
pub struct Written {
    pub change: Change,
    /// Set if SAP has stored something other than what was asked for.
    pub warning: Option<String>,
}

/// A name as ABAP would take it: `lt_items[ 2 ]-id` is `LT_ITEMS[2]-ID`.
pub fn clean_name(name: &str) -> Result<String> {
    Ok(typed("variable name", name, MAX_NAME_CHARACTERS)?.to_uppercase().replace(' ', ""))
}

impl Engine {
    /// Has the parts of these variables and scopes brought along by every step, in place of the earlier ones.
    pub fn follow(&self, variables: &[Arc<Variable>], scopes: &[String]) {
        *self.core.followed.lock() = opened(variables, scopes);
    }

    /// The frame's values, with the parts of `variables` and the members of `scopes`.
    pub async fn open(&self, at: At, variables: &[Arc<Variable>], scopes: &[String]) -> Result<Arc<Values>> {
        self.load(at, opened(variables, scopes)).await
    }

    /// Opens `nodes` down to `depth`, and structures one level more, since their text is a preview of their parts.
    pub async fn open_deeply(&self, at: At, mut nodes: Vec<Node>, depth: u32) -> Result<Arc<Values>> {
        let mut values = self.open(at, &[], &[]).await?;
        for reached in 0..=depth {
            nodes.retain(|node| node.can_open() && (reached < depth || node.variable.shape == Shape::Structure));
            let variables: Vec<_> = nodes.iter().take(MAX_OPENED_AT_ONCE).map(|node| node.variable.clone()).collect();
            values = self.open(at, &variables, &[]).await?;
            nodes = nodes.iter().filter_map(|node| values.parts(node)).flatten().collect();
        }
        Ok(values)
    }

    /// The frame's values, having asked for each of `names` that is not among them.
    pub async fn evaluate(&self, at: At, names: &[String]) -> Result<Arc<Values>> {
        let values = self.values_at(at)?.unwrap_or_default();
        let missing = names.iter().filter(|name| values.find(name).is_none());
        self.load(at, Wanted { names: missing.cloned().collect(), ..Wanted::default() }).await
    }

    pub fn is_past(&self, stop: StopId) -> bool {
        self.read(|state| state.run_at(stop).is_err())
    }

    /// A stop that a run stands at, or that has been kept.
    pub fn stop(&self, stop: StopId) -> Result<Arc<Stop>> {
        self.read(|state| state.run_at(stop).map(|run| run.stop.clone()))
            .or_else(|stale| self.past(stop).map(|past| past.stop).map_err(|_| stale))
    }

    fn values_at(&self, at: At) -> Result<Option<Arc<Values>>> {
        self.stop(at.stop).and_then(|stop| {
            if at.frame >= stop.frames.len() {
                return Err(Error::invalid(format!(
                    "There is no frame {}: the stack has frames 0 to {}.",
                    at.frame,
                    stop.frames.len() - 1
                )));
            }
            Ok(stop.values.get(&at.frame).filter(|values| values.is_read()).cloned())
        })
    }

    /// Nothing more can be learnt of the past.
    async fn load(&self, at: At, mut wanted: Wanted) -> Result<Arc<Values>> {
        if self.is_past(at.stop) {
            return Ok(self.values_at(at)?.unwrap_or_default());
        }
        if let Some(values) = self.values_at(at)? {
            wanted.parents.retain(|id| !values.children.contains_key(id.as_str()) && !values.is_unknown(id));
            wanted.names.retain(|name| !values.named.contains_key(name.as_str()));
            if wanted.is_empty() {
                return Ok(values);
            }
        }
        self.owned(move |engine| async move { engine.hold(at.stop).await?.load(at, wanted).await }).await
    }

    /// Any read, in a frame of a stopped run.
    pub async fn ask<T: Send + Sync + 'static>(&self, at: At, call: Call<T>) -> Result<T> {
        self.values_at(at)?;
        self.owned(move |engine| async move { engine.hold(at.stop).await?.in_frame(at.frame, call).await }).await
    }

    /// What is wanted, by itself: it does not join the stop's values.
    pub(super) async fn read_apart(&self, at: At, wanted: Wanted) -> Result<Values> {
        self.owned(move |engine| async move {
            let mut values = Values::default();
            engine.hold(at.stop).await?.fetch(at.frame, wanted, &mut values).await?;
            Ok(values)
        })
        .await
    }

    /// SAP cuts long values in lists. One whose rest cannot be had ends in `…`.
    pub async fn whole_value(&self, at: At, variable: &Variable) -> Result<String> {
        if !variable.is_cut || self.is_past(at.stop) {
            return Ok(variable.listed_value());
        }
        let cut = variable.clone();
        let whole = self.owned(move |engine| async move { engine.hold(at.stop).await?.uncut(at.frame, &cut).await });
        Ok(whole.await?.unwrap_or_else(|| variable.listed_value()))
    }

    /// `value` is read as a `literal`. Reads back what SAP has made of it.
    pub async fn write(&self, at: At, name: &str, value: &str) -> Result<Written> {
        self.require_change_possible("change values")?;
        let (name, value) = (clean_name(name)?, literal(value));
        if value.len() > MAX_VALUE_BYTES {
            return Err(Error::invalid(format!("The value passes the limit of {} KiB.", MAX_VALUE_BYTES >> 10)));
        }
        self.read(|state| state.run_at(at.stop).map(drop))?;
        let Node { variable, .. } = require(&*self.evaluate(at, std::slice::from_ref(&name)).await?, &name)?;
        let run = self.read(|state| state.run_at(at.stop).cloned())?;
        let obstacle = match variable.shape {
            _ if run.dump.is_some() => Some("the run has dumped"),
            _ if !run.may_change => Some("your user lacks the right to (S_DEVELOP, object type DEBUG, activity 02)"),
            _ if variable.is_read_only => Some("it is read-only here"),
            Shape::Elementary => None,
            _ => Some("it is no single value. Name one of its fields"),
        };
        if let Some(obstacle) = obstacle {
            return Err(Error::new(Kind::Refused, format!("{name} cannot be changed: {obstacle}.")));
        }
        let value = stored_form(&variable.technical_type, &value)
            .map_err(|advice| Error::invalid(format!("{name} cannot hold `{value}`. {advice}")))?;
        self.permit_change(format!("change {name} from {} to {value}", variable.value)).await?;
        self.owned(move |engine| async move { engine.hold(at.stop).await?.write(at, name, &variable, value).await })
            .await
    }
}

fn opened(variables: &[Arc<Variable>], scopes: &[String]) -> Wanted {
    let mut wanted = Wanted { parents: scopes.iter().cloned().collect(), ..Wanted::default() };
    variables.iter().for_each(|variable| wanted.open(variable));
    wanted
}

pub fn require(values: &Values, name: &str) -> Result<Node> {
    values.find(name).ok_or_else(|| {
        if !values.is_unknown(name) {
            return Error::new(Kind::NotFound, format!("{name} was not read at that stop. Watch it, and step again."));
        }
        Error::new(Kind::NotFound, format!("SAP knows no variable {name} in this frame. Check the name and the frame."))
    })
}

fn is_same_value(variable: &Variable, asked: &str) -> bool {
    let number = |text| number_in(&variable.technical_type, text);
    if compares_as_number(&variable.technical_type) && number(asked).is_some() {
        number(asked) == number(&variable.value)
    } else {
        variable.is_cut || variable.value.trim_end() == asked.trim_end()
    }
}

/// Whether `whole` can be the value that `variable` holds the start of.
fn completes(variable: &Variable, whole: &str) -> bool {
    // XML changes line ends and control characters, which plain text does not.
    let start = |text: &str| text.chars().filter(char::is_ascii_graphic).take(16).collect::<String>();
    let is_short = variable.technical_type == "CString" && (whole.encode_utf16().count() as u64) < variable.length;
    start(whole).starts_with(&start(&variable.value)) && !is_short
}

impl Held {
    /// The whole of a value that SAP has cut. `None` if this system does not give it.
    pub(super) async fn uncut(&mut self, frame: usize, variable: &Variable) -> Result<Option<String>> {
        if self.engine.avoids(Feature::UncutValues) {
            return Ok(None);
        }
        self.select(frame).await?;
        let answer = self.in_frame(frame, variables::whole_value(&variable.id)).await;
        match answer.map(|text| readable(&variable.technical_type, &text)) {
            Ok(whole) if completes(variable, &whole) => return Ok(Some(whole)),
            Ok(_) => self.engine.note_lack(Feature::UncutValues, "SAP's answer is not the whole value."),
            Err(error) if error.is_refusal() => self.engine.note_lack(Feature::UncutValues, error),
            Err(error) => return Err(error),
        }
        Ok(None)
    }

    /// Adds to `values`, and publishes nothing.
    pub(super) async fn fetch(&mut self, frame: usize, wanted: Wanted, values: &mut Values) -> Result<()> {
        self.select(frame).await?;
        let mut batch = Batch::default();
        let reading = wanted.ask(&mut batch);
        let outcome = reading.add_to(values, &mut self.send_batch(batch).await);
        self.check(outcome).await
    }

    async fn load(&mut self, at: At, mut wanted: Wanted) -> Result<Arc<Values>> {
        let known = self.engine.values_at(at)?;
        if known.is_none() {
            let usual = self.usual(at.frame);
            wanted.parents.extend(usual.parents);
            wanted.names.extend(usual.names);
        }
        let is_first_read = known.is_none();
        let mut values = known.unwrap_or_default();
        let names = wanted.names.clone();
        self.fetch(at.frame, wanted, Arc::make_mut(&mut values)).await?;
        let ambiguous: Vec<_> = names.into_iter().filter(|name| !values.named.contains_key(name.as_str())).collect();
        for name in ambiguous {
            self.fetch(at.frame, Wanted { names: [name].into(), ..Wanted::default() }, Arc::make_mut(&mut values))
                .await?;
        }
        if is_first_read {
            self.list_nearby_globals(&self.engine.stop(at.stop)?.frames[at.frame], Arc::make_mut(&mut values));
        }
        self.engine.change(|state| {
            state.run_mut(self.lane.run).map(|run| Arc::make_mut(&mut run.stop).values.insert(at.frame, values.clone()))
        });
        self.record_present();
        Ok(values)
    }

    fn record_present(&self) {
        self.stop().into_iter().for_each(|stop| self.engine.record(self.lane.run, &stop));
    }

    pub(super) async fn look_up(&mut self, at: At, name: &str) -> Result<Node> {
        let mut values = Values::default();
        self.fetch(at.frame, Wanted { names: [name.into()].into(), ..Wanted::default() }, &mut values).await?;
        require(&values, name)
    }

    async fn write(&mut self, at: At, name: String, variable: &Variable, value: String) -> Result<Written> {
        let written = self.in_frame(at.frame, variables::write(&variable.id, &value)).await;
        // Even a write whose answer is lost may have happened, and other names may stand for the same memory.
        let mut wanted = self.usual(at.frame);
        wanted.names.insert(name.clone());
        let mut fresh = Values::default();
        let read_back = self.fetch(at.frame, wanted, &mut fresh).await;
        if let Some(stop) = self.stop() {
            self.list_nearby_globals(&stop.frames[at.frame], &mut fresh);
        }
        let stored = require(&fresh, &name);
        self.engine.change(|state| {
            let stop = Arc::make_mut(&mut state.run_mut(self.lane.run)?.stop);
            let changes = stop
                .values
                .get(&0)
                .filter(|_| at.frame == 0)
                .map(|before| fresh.changes_since(before))
                .unwrap_or_default();
            stop.changed.retain(|earlier| changes.iter().all(|change| change.name != earlier.name));
            stop.changed.extend(changes);
            (stop.values, stop.revision) = ([(at.frame, fresh.into())].into(), stop.revision + 1);
            Some(())
        });
        self.record_present();
        written.map_err(|error| {
            let is_no_number =
                is_numeric(&variable.technical_type) && number_in(&variable.technical_type, &value).is_none();
            let reason = match error.kind {
                Kind::Refused if is_no_number => "Give a number, such as -12.50.",
                Kind::Refused => &error.message,
                _ => return error,
            };
            Error::new(Kind::Refused, format!("{name} ({}) does not take `{value}`. {reason}", variable.type_text()))
        })?;
        let stored = read_back.and(stored)?.variable;
        self.engine.did(format!("changed {name} from {} to {}", variable.value, stored.value));
        let warning = (!is_same_value(&stored, &value)).then(|| {
            format!(
                "SAP stored `{}`, which differs from `{value}`: {name} is of type {}.",
                stored.value,
                stored.type_text()
            )
        });
        Ok(Written { change: Change { name, old: variable.value.clone(), value: stored.value.clone() }, warning })
    }
}
