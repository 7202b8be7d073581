//! One variable through the stops of a recording.

use std::collections::HashMap;
use std::sync::Arc;

use super::Recording;
use crate::engine::{
    At, Change, Engine, Error, Frame, GLOBALS, Kind, LOCALS, ME, NEARBY, Node, PARAMETERS, Reason, Result, Shape, Stop,
    StopId, Values,
};

/// One change of a variable, as seen between two stops.
pub struct SeenChange {
    /// Where the new value was first seen.
    pub stop: StopId,
    pub change: Change,
    /// Where the old value was last seen. If `is_exact`, this statement made the change.
    pub before: Arc<Frame>,
    pub is_exact: bool,
}

/// The same name means another variable in each object, and at each depth of a recursion.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Owner<'a> {
    Call { procedure: &'a str, depth: usize },
    Object(String),
    Program,
}

impl<'a> Owner<'a> {
    fn of(name: &str, frames: &'a [Arc<Frame>], values: &Values) -> Self {
        let root = name.split(['-', '[']).next().unwrap_or(name);
        let is_in = |scope| values.members(scope).is_some_and(|members| members.iter().any(|node| node.path == root));
        let call = Self::Call { procedure: &frames[0].procedure, depth: frames.len() };
        if root != ME && (is_in(LOCALS) || is_in(PARAMETERS)) {
            return call;
        }
        match values.find(ME) {
            Some(me) if root == ME || values.find(&format!("{ME}->{root}")).is_some() => {
                Self::Object(me.variable.value.clone())
            }
            _ if is_in(NEARBY) || is_in(GLOBALS) => Self::Program,
            _ => call,
        }
    }
}

fn without_me(name: &str) -> &str {
    name.strip_prefix("ME->").unwrap_or(name)
}

impl Recording {
    /// With `within`, only the variable that the name means in that frame's procedure.
    pub fn changes_of(&self, name: &str, within: Option<&Frame>) -> Vec<SeenChange> {
        let mut last_seen: HashMap<(&str, Owner, String), (Node, &Values, &Stop)> = HashMap::new();
        let mut last_reported: HashMap<&str, (&Change, &Stop)> = HashMap::new();
        let mut changes = Vec::new();
        for (index, stop) in self.stops.iter().enumerate() {
            let top = stop.top();
            let read = stop.values.get(&0).and_then(|values| Some((values, values.value_of(name).ok()?)));
            let read = read.map(|(values, node)| (values, node, Owner::of(name, &stop.frames, values)));
            if let (Some((_, _, owner)), Some(frame)) = (&read, within)
                && (frame.program != top.program
                    || (matches!(owner, Owner::Call { .. }) && frame.procedure != top.procedure))
            {
                continue;
            }
            // A watchpoint tells of a change also where the name cannot be read.
            if let Reason::Watchpoint(change) = &stop.reason
                && let Some(rest) = without_me(&change.name).strip_prefix(without_me(name))
                && (rest.is_empty() || (rest.starts_with('-') && !rest.starts_with("->")))
            {
                changes.push(self.reported_change(index, Change { name: format!("{name}{rest}"), ..change.clone() }));
                last_reported.insert(without_me(&change.name), (change, stop));
            }
            let Some((values, node, owner)) = read else { continue };
            let is_structure = node.variable.shape == Shape::Structure;
            for node in if is_structure { values.parts(&node).unwrap_or_default() } else { vec![node] } {
                let key = (top.program.as_str(), owner.clone(), node.path.clone());
                let Some((old, old_values, earlier)) = last_seen.insert(key, (node.clone(), values, stop)) else {
                    continue;
                };
                let reported = last_reported.get(without_me(&node.path)).filter(|(_, at)| at.id > earlier.id);
                let (old, earlier) = match reported {
                    Some((change, at)) if at.id == stop.id || change.value == values.text(&node) => continue,
                    Some((change, at)) => (change.value.clone(), *at),
                    None if values.differs(&node, old_values, &old) => (old_values.text(&old), earlier),
                    None => continue,
                };
                let is_next_statement =
                    stop.reason == Reason::Step && stop.is_single_step && stop.compared_with == Some(earlier.id);
                changes.push(SeenChange {
                    stop: stop.id,
                    change: Change { old, value: values.text(&node), name: node.path },
                    before: earlier.frames[0].clone(),
                    is_exact: is_next_statement && stop.revision == 0,
                });
            }
        }
        changes
    }

    /// Where the statement before a watchpoint's stop is not certain, the stop before is the last that is known.
    fn reported_change(&self, index: usize, change: Change) -> SeenChange {
        let stop = &self.stops[index];
        let before = match stop.changed_at {
            Some(line) => Frame { line, ..stop.top().clone() }.into(),
            None => self.stops[index.saturating_sub(1)].frames[0].clone(),
        };
        SeenChange { stop: stop.id, change, before, is_exact: stop.changed_at.is_some() }
    }

    /// The latest earlier stop at which the name means the same variable, with the frame that it does so in.
    fn stop_before(&self, at: At, name: &str) -> Option<At> {
        let index = self.index_of(at.stop)?;
        let own = self.stops[index].frames.get(at.frame..)?;
        let owner = Owner::of(name, own, self.stops[index].values.get(&at.frame)?);
        for stop in self.stops.range(..index).rev() {
            for (frame, values) in &stop.values {
                let Some(frames @ [top, callers @ ..]) = stop.frames.get(*frame..) else { continue };
                let is_same_call = top.procedure == own[0].procedure && callers == &own[1..];
                let may_be_same = is_same_call || !matches!(owner, Owner::Call { .. });
                if top.program == own[0].program && may_be_same && values.is_read() {
                    let is_read = values.value_of(name).is_ok();
                    let is_same = if is_read { Owner::of(name, frames, values) == owner } else { is_same_call };
                    if is_same {
                        return Some(At { stop: stop.id, frame: *frame });
                    }
                }
            }
        }
        None
    }
}

impl Engine {
    pub(in crate::engine) fn stop_before(&self, at: At, name: &str) -> Result<At> {
        let recording = self.recording(Some(self.past(at.stop)?.run), Recording::clone)?;
        recording.stop_before(at, name).ok_or_else(|| {
            let message = format!("No earlier stop has this {name}. Step first, or name a second variable.");
            Error::new(Kind::NotFound, message)
        })
    }
}
