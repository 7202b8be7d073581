//! Watchpoints of one run.

use std::rc::Rc;

use super::http::{Answer, Request, Response, failure};
use super::values::shown;
use super::variables::Inspector;
use super::xml::{Element, element};
use crate::sandbox::runtime::{Frame, Machine, Place, Typed};
use crate::sandbox::syntax::Cursor;

#[derive(Default)]
pub struct Watchpoints(Vec<Watchpoint>);

struct Watchpoint {
    id: usize,
    name: String,
    condition: String,
    place: Place,
    frame: Rc<Frame>,
    old: Typed,
    current: Typed,
}

impl Watchpoints {
    pub fn answer(&mut self, request: &Request, id: Option<&str>, inspector: &Inspector, frame: &Rc<Frame>) -> Answer {
        let free_id = (1..).find(|id| self.0.iter().all(|known| known.id != *id)).unwrap_or_default();
        let condition = request.optional("condition").to_owned();
        let unknown = || failure(404, "AdtFailed", "Cannot retrieve watchpoint data: Watchpoint not found", &[]);
        let index =
            id.map(|id| self.0.iter().position(|known| known.id.to_string() == id).ok_or_else(unknown)).transpose()?;

        let listed = match (request.method.as_str(), index) {
            ("POST", _) => {
                self.add(free_id, request.required("variableName")?, condition, inspector, frame)?;
                &self.0[self.0.len() - 1..]
            }
            ("DELETE", Some(index)) => {
                self.0.remove(index);
                return Ok(Response::empty());
            }
            ("PUT", Some(index)) => {
                (self.0[index].id, self.0[index].condition) = (free_id, condition);
                &self.0[index..=index]
            }
            (_, Some(index)) => &self.0[index..=index],
            (_, None) => &self.0,
        };

        let rows = listed.iter().map(|watchpoint| {
            let tag = watchpoint
                .tag()
                .with_fixed("kind=local active=true")
                .with("procedure", &watchpoint.frame.procedure.name);
            tag.field("condition", &watchpoint.condition).field("oldValue", shown(&watchpoint.old))
        });
        Ok(Response::xml(element("dbg:watchpoints").children(rows)))
    }

    fn add(
        &mut self,
        id: usize,
        name: &str,
        condition: String,
        inspector: &Inspector,
        frame: &Rc<Frame>,
    ) -> Result<(), Response> {
        let unknown = || failure(400, "AdtFailed", format!("Cannot create watchpoint: Unknown variable {name}"), &[]);
        let place = inspector.find(name).and_then(|variable| variable.place).ok_or_else(unknown)?;
        let current = place.get().map_err(|_| unknown())?;

        let old = current.clone();
        self.0.push(Watchpoint { id, name: name.into(), condition, place, frame: frame.clone(), old, current });
        Ok(())
    }

    /// Called before each statement, so a stop is on the one after the change.
    pub fn reached(&mut self, machine: &Machine) -> Option<Element> {
        let mut hits = element("reachedWatchpoints");
        for watchpoint in &mut self.0 {
            if watchpoint.take_new_value() && watchpoint.condition_holds(machine) {
                hits = hits.child(watchpoint.tag());
            }
        }
        if hits.is_empty() { None } else { Some(hits) }
    }
}

impl Watchpoint {
    /// Reads the variable again, and tells whether it has changed.
    fn take_new_value(&mut self) -> bool {
        let Ok(now) = self.place.get() else { return false };
        if now.value == self.current.value {
            return false;
        }
        self.old = std::mem::replace(&mut self.current, now);
        true
    }

    /// A condition that is empty, or cannot be worked out, counts as true.
    fn condition_holds(&self, machine: &Machine) -> bool {
        let Some(condition) = Cursor::parse(&self.condition) else { return true };
        machine.holds(&self.frame.env, &condition).unwrap_or(true)
    }

    fn tag(&self) -> Element {
        let tag = element("watchpoint").with("id", self.id).with("variableName", &self.name).with("expired", false);
        tag.field("currentValue", shown(&self.current))
    }
}
