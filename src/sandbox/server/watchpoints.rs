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
                let name = request.required("variableName")?;
                let found = inspector
                    .find(name)
                    .and_then(|variable| variable.place)
                    .and_then(|place| Some((place.get().ok()?, place)));
                let (current, place) = found.ok_or_else(|| {
                    failure(400, "AdtFailed", format!("Cannot create watchpoint: Unknown variable {name}"), &[])
                })?;
                self.0.push(Watchpoint {
                    id: free_id,
                    name: name.into(),
                    condition,
                    place,
                    frame: frame.clone(),
                    old: current.clone(),
                    current,
                });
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

    /// Called before each statement, so a stop is on the one after the change.
    pub fn reached(&mut self, machine: &Machine) -> Option<Element> {
        let hits = self.0.iter_mut().filter_map(|watchpoint| {
            let now = watchpoint.place.get().ok().filter(|now| now.value != watchpoint.current.value)?;
            watchpoint.old = std::mem::replace(&mut watchpoint.current, now);
            let holds = Cursor::parse(&watchpoint.condition)
                .and_then(|condition| machine.holds(&watchpoint.frame.env, &condition).ok());
            holds.unwrap_or(true).then(|| watchpoint.tag())
        });
        Some(element("reachedWatchpoints").children(hits)).filter(|list| !list.is_empty())
    }
}

impl Watchpoint {
    fn tag(&self) -> Element {
        let tag = element("watchpoint").with("id", self.id).with("variableName", &self.name).with("expired", false);
        tag.field("currentValue", shown(&self.current))
    }
}
