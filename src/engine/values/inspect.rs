//! Reading variables on demand. Answers land in the stop, so that every front end sees them.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{At, Node, Values, Wanted};
use crate::abap::path::{Path, Step};
use crate::abap::types::Type;
use crate::abap::value::readable;
use crate::adt::{Query, variables};
use crate::engine::fallbacks::Feature;
use crate::engine::run::RunSession;
use crate::engine::{Engine, Error, Result, Shape, Stop, StopId, Variable};
use crate::recording::at_level;

const MAX_OPENED_AT_ONCE: usize = 60;

/// The variables that someone has open, and that every step therefore brings along.
#[derive(Default)]
pub struct Followed(Mutex<Wanted>);

impl Engine {
    /// Has the parts of these variables and scopes brought along by every step, in place of the earlier ones.
    pub fn follow(&self, variables: &[Arc<Variable>], scopes: &[String]) {
        *self.core.followed.0.lock() = Wanted::opening(variables, scopes);
    }

    pub(in crate::engine) fn followed(&self) -> Wanted {
        self.core.followed.0.lock().clone()
    }

    /// The frame's values, with the parts of `variables` and the members of `scopes`.
    pub async fn open(&self, at: At, variables: &[Arc<Variable>], scopes: &[String]) -> Result<Arc<Values>> {
        self.load(at, Wanted::opening(variables, scopes)).await
    }

    /// Opens `nodes` down to `depth`, and structures one level more, since their text is a preview of their parts.
    pub async fn open_deeply(&self, at: At, nodes: Vec<Node>, depth: u32) -> Result<Arc<Values>> {
        let mut values = self.open(at, &[], &[]).await?;
        for level in 0..=depth {
            let branches = values.branches(nodes.clone(), level);
            let mut closed = at_level(&branches, level);
            closed.retain(|node| node.can_open() && (level < depth || node.variable.shape == Shape::Structure));
            let variables: Vec<_> = closed.iter().take(MAX_OPENED_AT_ONCE).map(|node| node.variable.clone()).collect();
            values = self.open(at, &variables, &[]).await?;
        }
        Ok(values)
    }

    /// The frame's values, having asked for each of `names` that is not among them.
    pub async fn evaluate(&self, at: At, names: &[String]) -> Result<Arc<Values>> {
        let values = self.values_at(at)?.unwrap_or_default();
        let missing = names.iter().filter(|name| values.find(name).is_none());
        self.load(at, Wanted::names(missing.cloned())).await
    }

    /// Reads the rows of these selection tables, for `Values::ranges`.
    pub async fn read_ranges(&self, at: At, names: Vec<Path>) -> Result<Arc<Values>> {
        let bodies: Vec<String> = names.iter().map(|name| name.clone().then(&Step::Body).into()).collect();
        let values = self.evaluate(at, &bodies).await?;
        self.open_deeply(at, names.iter().filter_map(|name| values.find_table(name)).collect(), 1).await
    }

    pub fn is_past(&self, stop: StopId) -> bool {
        self.read(|state| state.run_at(stop).is_err())
    }

    /// A stop that a run stands at, or that has been kept.
    pub fn stop(&self, stop: StopId) -> Result<Arc<Stop>> {
        let present = self.read(|state| state.run_at(stop).map(|run| run.stop.clone()));
        present.or_else(|stale| self.past(stop).map(|past| past.stop).map_err(|_| stale))
    }

    /// `None` if the frame has not been read.
    pub(super) fn values_at(&self, at: At) -> Result<Option<Arc<Values>>> {
        let stop = self.stop(at.stop)?;
        if at.frame >= stop.frames.len() {
            let last = stop.frames.len() - 1;
            return Err(Error::invalid(format!("There is no frame {}: the stack has frames 0 to {last}.", at.frame)));
        }
        Ok(stop.values.get(&at.frame).filter(|values| values.is_read()).cloned())
    }

    /// At a past stop, only what was read then is there.
    async fn load(&self, at: At, mut wanted: Wanted) -> Result<Arc<Values>> {
        if self.is_past(at.stop) {
            return Ok(self.values_at(at)?.unwrap_or_default());
        }
        if let Some(values) = self.values_at(at)? {
            wanted.parents.retain(|id| values.child_ids(id).is_none() && !values.is_unknown(id));
            wanted.names.retain(|name| !values.was_asked_for(name));
            if wanted.is_empty() {
                return Ok(values);
            }
        }
        self.owned(
            move |engine| async move { engine.load_in(&mut *engine.session_at(at.stop).await?, at, wanted).await },
        )
        .await
    }

    async fn load_in(&self, session: &mut RunSession, at: At, mut wanted: Wanted) -> Result<Arc<Values>> {
        let known = self.values_at(at)?;
        let is_first_read = known.is_none();
        if is_first_read {
            wanted.extend(session.default_reads(at.frame));
        }

        let mut values = Arc::unwrap_or_clone(known.unwrap_or_default());
        let names = wanted.names.clone();
        session.fetch(at.frame, wanted, &mut values).await?;
        for name in names {
            // A name whose answer could not be told from another's is asked for by itself.
            if !values.was_asked_for(&name) {
                session.fetch(at.frame, Wanted::names([name]), &mut values).await?;
            }
        }
        if is_first_read {
            session.list_nearby_globals(&self.stop(at.stop)?.frames[at.frame], &mut values);
        }

        let values = Arc::new(values);
        session.change_stop(|stop| drop(stop.values.insert(at.frame, values.clone())));
        Ok(values)
    }

    /// Any read, in a frame of a stopped run.
    pub async fn ask<T: Send + Sync + 'static>(&self, at: At, query: Query<T>) -> Result<T> {
        self.values_at(at)?;
        self.owned(move |engine| async move { engine.session_at(at.stop).await?.in_frame(at.frame, query).await }).await
    }

    /// What is wanted, by itself: it does not join the stop's values.
    pub(in crate::engine) async fn read_apart(&self, at: At, wanted: Wanted) -> Result<Values> {
        self.owned(move |engine| async move {
            let mut values = Values::default();
            engine.session_at(at.stop).await?.fetch(at.frame, wanted, &mut values).await?;
            Ok(values)
        })
        .await
    }

    /// SAP cuts long values in lists. One whose rest cannot be had ends in `…`.
    pub async fn whole_value(&self, at: At, variable: &Variable) -> Result<String> {
        let whole = if variable.is_cut && !self.is_past(at.stop) { self.uncut(at, variable).await? } else { None };
        Ok(whole.unwrap_or_else(|| variable.listed_value()))
    }

    /// The whole of a value that SAP has cut. `None` if this system does not give it.
    pub(in crate::engine) async fn uncut(&self, at: At, variable: &Variable) -> Result<Option<String>> {
        let answer = self.ask(at, variables::whole_value(&variable.id)).await;
        match answer.map(|text| readable(&variable.technical_type, &text)) {
            Ok(whole) if completes(variable, &whole) => return Ok(Some(whole)),
            Ok(_) => self.note_lack(Feature::UncutValues, "SAP's answer is not the whole value."),
            Err(error) if error.is_refusal() => self.note_lack(Feature::UncutValues, error),
            Err(error) => return Err(error),
        }
        Ok(None)
    }
}

/// Whether `whole` can be the value that `variable` holds the start of.
pub(super) fn completes(variable: &Variable, whole: &str) -> bool {
    // XML changes line ends and control characters, which plain text does not.
    let start = |text: &str| text.chars().filter(char::is_ascii_graphic).take(16).collect::<String>();
    let is_short = variable.technical_type == Type::String && (whole.encode_utf16().count() as u64) < variable.length;
    start(whole).starts_with(&start(&variable.value)) && !is_short
}
