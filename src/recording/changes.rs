//! One variable through the stops of a recording.

use std::collections::HashMap;
use std::sync::Arc;

use super::{At, Change, Frame, GLOBALS, LOCALS, NEARBY, Node, PARAMETERS, Reason, Recording, Stop, StopId, Values};
use crate::abap::path::{ME, Path, Step};
use crate::adt::variables::Shape;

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
    fn of(name: &Path, frames: &'a [Arc<Frame>], values: &Values) -> Self {
        let root = name.root();
        let call = Self::Call { procedure: &frames[0].procedure, depth: frames.len() };
        if root != ME && is_in_scopes(values, [LOCALS, PARAMETERS], root) {
            return call;
        }

        let is_attribute = root == ME || values.find(&Path::new(ME).then(&Step::Member(root.into()))).is_some();
        match values.find(ME) {
            Some(me) if is_attribute => Self::Object(me.variable.value.clone()),
            _ if is_in_scopes(values, [NEARBY, GLOBALS], root) => Self::Program,
            _ => call,
        }
    }

    /// Whether the name means this variable in the procedure of `frame` too. `top` is where it was read.
    fn is_seen_from(&self, top: &Frame, frame: &Frame) -> bool {
        frame.program == top.program && (!matches!(self, Self::Call { .. }) || frame.procedure == top.procedure)
    }
}

fn is_in_scopes(values: &Values, scopes: [&str; 2], variable: &str) -> bool {
    scopes.iter().filter_map(|scope| values.members(scope)).flatten().any(|node| node.path == variable)
}

/// Goes through the stops, and notes each change of one variable.
#[derive(Default)]
struct Tracker<'a> {
    /// The variable or each of its components as it was last read, by its program, its owner and its path.
    last_seen: HashMap<(&'a str, Owner<'a>, Path), (Node, &'a Values, &'a Stop)>,
    /// What a watchpoint has last reported, by the path without `ME->`.
    last_reported: HashMap<Path, (&'a Change, &'a Stop)>,
    changes: Vec<SeenChange>,
}

impl<'a> Tracker<'a> {
    fn note_value(&mut self, stop: &'a Stop, values: &'a Values, owner: &Owner<'a>, node: Node) {
        let path = node.path.clone();
        let key = (stop.top().program.as_str(), owner.clone(), path.clone());
        let Some((old, old_values, last_read_at)) = self.last_seen.insert(key, (node.clone(), values, stop)) else {
            return;
        };

        // What a watchpoint has reported since the last reading is listed already, and is the old value now.
        let reported = self.last_reported.get(&path.without_me()).filter(|(_, at)| at.id > last_read_at.id);
        let (old, earlier) = match reported {
            Some((change, at)) if at.id != stop.id && change.value != values.text(&node) => (change.value.clone(), *at),
            None if values.differs(&node, old_values, &old) => (old_values.text(&old), last_read_at),
            _ => return,
        };

        let is_next_statement =
            stop.reason == Reason::Step && stop.is_single_step && stop.compared_with == Some(earlier.id);
        self.changes.push(SeenChange {
            stop: stop.id,
            change: Change { old, value: values.text(&node), name: path.into() },
            before: earlier.frames[0].clone(),
            is_exact: is_next_statement && stop.revision == 0,
        });
    }
}

/// The components that lead from `variable` to what a watchpoint watches. `None` if that is something else.
fn watched_part(watched: &Path, variable: &Path) -> Option<Vec<Step>> {
    let steps = watched.without_me().steps_from(&variable.without_me())?;
    matches!(steps.first(), None | Some(Step::Component(_))).then_some(steps)
}

impl Recording {
    /// With `within`, only the variable that the name means in that frame's procedure.
    pub fn changes_of(&self, name: &str, within: Option<&Frame>) -> Vec<SeenChange> {
        let name = Path::new(name);
        let mut tracker = Tracker::default();

        for (index, stop) in self.stops.iter().enumerate() {
            let read = stop.values.get(&0).and_then(|values| {
                Some((values, values.value_of(&name).ok()?, Owner::of(&name, &stop.frames, values)))
            });
            if let (Some((_, _, owner)), Some(frame)) = (&read, within)
                && !owner.is_seen_from(stop.top(), frame)
            {
                continue;
            }

            // A watchpoint tells of a change also where the name cannot be read.
            if let Reason::Watchpoint(change) = &stop.reason
                && let watched = Path::new(&*change.name)
                && let Some(steps) = watched_part(&watched, &name)
            {
                let renamed = Change { name: name.join(&steps).into(), ..change.clone() };
                tracker.changes.push(self.reported_change(index, renamed));
                tracker.last_reported.insert(watched.without_me(), (change, stop));
            }

            let Some((values, node, owner)) = read else { continue };
            let is_structure = node.variable.shape == Shape::Structure;
            for node in if is_structure { values.parts(&node).unwrap_or_default() } else { vec![node] } {
                tracker.note_value(stop, values, &owner, node);
            }
        }
        tracker.changes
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
    pub fn stop_before(&self, at: At, name: &str) -> Option<At> {
        let name = Path::new(name);
        let index = self.index_of(at.stop)?;
        let own = self.stops[index].frames.get(at.frame..)?;
        let owner = Owner::of(&name, own, self.stops[index].values.get(&at.frame)?);

        for stop in self.stops.range(..index).rev() {
            for (frame, values) in stop.values.iter().filter(|(_, values)| values.is_read()) {
                let Some(frames @ [top, callers @ ..]) = stop.frames.get(*frame..) else { continue };
                let is_same_call = top.procedure == own[0].procedure && callers == &own[1..];
                if top.program != own[0].program || (matches!(owner, Owner::Call { .. }) && !is_same_call) {
                    continue;
                }

                let is_read = values.value_of(&name).is_ok();
                let is_same = if is_read { Owner::of(&name, frames, values) == owner } else { is_same_call };
                if is_same {
                    return Some(At { stop: stop.id, frame: *frame });
                }
            }
        }
        None
    }
}
