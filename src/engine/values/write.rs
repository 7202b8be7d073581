//! Changing a variable, and reading back what SAP has made of the value.

use super::{At, Change, Values};
use crate::abap::types::{Value, are_same};
use crate::abap::value::{literal, stored_form};
use crate::adt::variables;
use crate::engine::run::RunSession;
use crate::engine::{Engine, Error, Kind, Result, Run, Shape, Stop, Variable};

const MAX_VALUE_BYTES: usize = 64 << 10;

#[derive(Debug, Clone)]
pub struct Written {
    pub change: Change,
    /// Set if SAP has stored something other than what was asked for.
    pub warning: Option<String>,
}

impl Engine {
    /// `value` is read as a `literal`.
    pub async fn write(&self, at: At, name: &str, value: &str) -> Result<Written> {
        self.require_change_possible("change values")?;
        let name = self.name_of(at, name).await?;
        let value = literal(value);
        if value.len() > MAX_VALUE_BYTES {
            return Err(Error::invalid(format!("The value passes the limit of {} KiB.", MAX_VALUE_BYTES >> 10)));
        }
        let run = self.read(|state| state.run_at(at.stop).cloned())?;
        let variable = self.evaluate(at, std::slice::from_ref(&name)).await?.require(&name)?.variable;
        if let Some(obstacle) = obstacle(&run, &variable) {
            return Err(Error::new(Kind::Refused, format!("{name} cannot be changed: {obstacle}.")));
        }
        let value = stored_form(&variable.technical_type, &value)
            .map_err(|advice| Error::invalid(format!("{name} cannot hold `{value}`. {advice}")))?;
        let old = self.gate().value(&name, &variable.value);
        self.permit_change(format!("change {name} from {old} to {value}")).await?;
        self.owned(move |engine| async move {
            let mut session = engine.session_at(at.stop).await?;
            let written = session.in_frame(at.frame, variables::write(&variable.id, &value)).await;
            // Even a write whose answer is lost may have happened.
            let stored = read_back(&mut session, at, &name).await;
            written.map_err(|error| explained(error, &name, &variable, &value))?;
            let stored = stored?;
            let gate = engine.gate();
            let (old, new) = (gate.value(&name, &variable.value), gate.value(&name, &stored.value));
            engine.did(format!("changed {name} from {old} to {new}"));
            let warning = (!holds(&stored, &value)).then(|| {
                let kind = stored.type_text();
                format!("SAP stored `{}`, which differs from `{value}`: {name} is of type {kind}.", stored.value)
            });

            let change = Change { name, old: variable.value.clone(), value: stored.value };
            session.change_stop(|stop| stop.written.push(change.clone()));
            Ok(Written { change, warning })
        })
        .await
    }
}

fn obstacle(run: &Run, variable: &Variable) -> Option<&'static str> {
    if run.dump.is_some() {
        Some("the run has dumped")
    } else if !run.may_change {
        Some("your user lacks the authorisation (S_DEVELOP, object type DEBUG, activity 02)")
    } else if variable.is_read_only {
        Some("it is read-only here")
    } else if variable.shape != Shape::Elementary {
        Some("it is not a single value. Name one of its fields")
    } else {
        None
    }
}

/// Reads the whole frame anew, since other names may stand for the same memory.
async fn read_back(session: &mut RunSession, at: At, name: &str) -> Result<Variable> {
    let mut wanted = session.default_reads(at.frame);
    wanted.names.insert(name.into());
    let mut fresh = Values::default();
    let read = session.fetch(at.frame, wanted, &mut fresh).await;
    if read.is_ok() {
        // The write counts without the watches, which are computed again when they are shown.
        drop(session.compute_watches(at.frame, &mut fresh).await);
    }
    if let Some(stop) = session.stop() {
        session.list_nearby_globals(&stop.frames[at.frame], &mut fresh);
    }
    let stored = fresh.require(name);
    session.change_stop(|stop| take_in_write(stop, at.frame, fresh));
    read?;
    Ok((*stored?.variable).clone())
}

/// The values of the other frames are dropped, since they may be out of date.
fn take_in_write(stop: &mut Stop, frame: usize, fresh: Values) {
    if let (0, Some(before)) = (frame, stop.values.get(&0)) {
        let changes = fresh.changes_since(before);
        stop.changed.retain(|earlier| changes.iter().all(|change| change.name != earlier.name));
        stop.changed.extend(changes);
    }
    stop.values = [(frame, fresh.into())].into();
    stop.revision += 1;
}

fn explained(error: Error, name: &str, variable: &Variable, value: &str) -> Error {
    if error.kind != Kind::Refused {
        return error;
    }
    let is_no_number = variable.technical_type.may_be_numeric()
        && Value::read(&variable.technical_type, 0, value).plain_number().is_none();
    let reason =
        if is_no_number { "Give a number in digits, with no separator but a decimal point." } else { &error.message };
    Error::new(Kind::Refused, format!("{name} ({}) does not take `{value}`. {reason}", variable.type_text()))
}

pub fn holds(variable: &Variable, asked: &str) -> bool {
    variable.is_cut || are_same(&variable.technical_type, &variable.value, asked)
}
