//! What a stop is made of: position, stack and variables from one round trip, and the reason for it.

use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexSet;

use super::debuggee::Held;
use super::globals::NEARBY_FOR_A_STEP;
use super::reading::{Reading, Wanted};
use super::values::{GLOBALS, LOCALS, ME, NEARBY, PARAMETERS, ROOT};
use super::{
    Breakpoint, Change, LogLine, Node, Place, Reason, Shape, Snapshot, Source, SourceUri, Step, Stop, Target, Values,
};
use crate::abap::outline::Procedure;
use crate::abap::value::readable;
use crate::abap::{statement, usage};
use crate::adt::batch::{Answers, Batch, Part};
use crate::adt::debuggee::{self, Arrival, Reached, StackEntry};
use crate::adt::{self, watchpoints};

pub const SYSTEM_FIELDS: [&str; 3] = ["SY-SUBRC", "SY-TABIX", "SY-INDEX"];
/// Beyond these, reading unasked would cost more than it saves.
const MAX_EAGER_STRUCTURES: usize = 8;
const MAX_EAGER_STRUCTURE_BYTES: u64 = 2_000;
const MAX_GUESSED_LINES: usize = 300;
const MAX_REMEMBERED_STRUCTURES: usize = 24;

pub struct Seen {
    pub stack: Vec<StackEntry>,
    values: Values,
}

/// The questions that make a `Seen`, once they are in a batch.
pub struct Look(Part<Vec<StackEntry>>, Reading);

#[derive(PartialEq)]
pub enum Verdict {
    Stop,
    /// Only breakpoints were hit that are not to stop now.
    GoOn,
    NoBreakpoint,
}

impl Look {
    pub fn take(self, answers: &mut Answers) -> adt::Result<Seen> {
        let (stack, mut values) = (answers.take(self.0), Values::default());
        // The position counts even if the values cannot be read: they are asked for again when they are shown.
        drop(self.1.add_to(&mut values, answers));
        Ok(Seen {
            stack: Some(stack?)
                .filter(|stack| !stack.is_empty())
                .ok_or_else(|| adt::Error::unreadable("the stack is empty"))?,
            values,
        })
    }
}

/// The ids to ask for as parents, so that small structures can be previewed.
fn small_structures(values: &Values) -> impl Iterator<Item = String> {
    let nodes = values.walk().into_iter().filter(|node| !node.path.contains('[') && !node.path.ends_with('*'));
    let ids = nodes.filter(|node| node.variable.length <= MAX_EAGER_STRUCTURE_BYTES).filter_map(
        |Node { variable, .. }| match variable.shape {
            // A field symbol that is not assigned yet may be a structure after the next step.
            Shape::Structure | Shape::Unknown => Some(vec![variable.id.clone()]),
            Shape::Reference => Some(vec![variable.id.clone(), format!("{}->*", variable.id)]),
            _ => None,
        },
    );
    ids.take(MAX_EAGER_STRUCTURES).flatten()
}

fn unread_structures(values: &Values) -> Wanted {
    let unread = small_structures(values).filter(|id| !values.children.contains_key(id.as_str()));
    Wanted { parents: unread.collect(), ..Wanted::default() }
}

/// The names that are followed by a component.
fn structures_in(source: &Source, procedure: &Procedure) -> IndexSet<String> {
    let lines = (procedure.first_line..=procedure.last_line).take(MAX_GUESSED_LINES);
    let names = lines.flat_map(|line| usage::names(source.line(line)));
    let structures =
        names.filter_map(|name| Some(name.split_once('-').filter(|(_, rest)| !rest.starts_with('>'))?.0.to_owned()));
    structures.filter(|name| !["SY", "FIELD"].contains(&name.as_str())).take(MAX_EAGER_STRUCTURES).collect()
}

impl Held {
    /// What is read in a frame without being asked for. SAP drops the ids that do not exist there.
    pub(super) fn usual(&self, frame: usize) -> Wanted {
        let mut wanted = self.engine.core.followed.lock().clone();
        let scopes = [ROOT, PARAMETERS, LOCALS, ME, GLOBALS].map(String::from);
        wanted.parents = scopes.into_iter().chain(self.lane.structures.iter().cloned()).chain(wanted.parents).collect();
        wanted.parents.shift_remove(NEARBY);
        // A step may return to any program on the stack.
        if self.lane.stack.iter().any(|entry| self.lane.many_globals.has(&entry.program)) {
            wanted.parents.shift_remove(GLOBALS);
        }
        if let Some(frame) = self.lane.earlier.last().and_then(|stop| stop.frames.get(frame)) {
            wanted.names.extend(self.globals_near(frame, NEARBY_FOR_A_STEP));
        }
        wanted.names.extend(SYSTEM_FIELDS.map(String::from));
        self.engine.read(|state| {
            wanted.names.extend(state.watches.iter().cloned());
            let logged = || state.breakpoints.iter().filter(|known| known.enabled).flat_map(Breakpoint::logged_names);
            wanted.names.extend(logged());
            wanted.parents.extend(logged());
        });
        wanted
    }

    pub(super) fn ask_where(&self, batch: &mut Batch, wanted: Wanted) -> Look {
        Look(batch.add(debuggee::stack()), wanted.ask(batch))
    }

    pub(super) async fn look(&mut self) -> adt::Result<Seen> {
        let mut batch = Batch::default();
        let look = self.ask_where(&mut batch, self.usual(0));
        let mut answers = self.send_batch(batch).await;
        self.lane.bytes_per_stop = answers.bytes();
        self.take_look(look, &mut answers)
    }

    pub(super) fn take_look(&self, look: Look, answers: &mut Answers) -> adt::Result<Seen> {
        let mut seen = look.take(answers)?;
        // Unless the top frame is known to be selected, the values may be those of another.
        if self.lane.selected != Some(0) {
            seen.values = Values::default();
        }
        Ok(seen)
    }

    /// What has not been read yet is read before the step, so that a change in it can be seen.
    pub(super) async fn step_and_look(&mut self, step: &Step) -> (adt::Result<Arrival>, adt::Result<Seen>) {
        self.catch_up();
        // If this fails, the step still goes, and its values are read afterwards.
        let is_top_frame = self.switch_to(0).await.is_ok();
        let mut batch = Batch::default();
        // Without a batch, reading beforehand would cost round trips.
        let before = if is_top_frame && self.lane.has_batch { self.unread() } else { Wanted::default() };
        let before = before.ask(&mut batch);
        let moved = batch.add(debuggee::step(step));
        let mut wanted = self.usual(0);
        wanted.parents.extend(self.structures_ahead(step));
        let look = self.ask_where(&mut batch, wanted);
        let mut answers = self.send_batch(batch).await;
        self.lane.bytes_per_stop = answers.bytes();
        let outcome = (answers.take(moved), self.take_look(look, &mut answers));
        if let Some(values) = self.lane.earlier.last_mut().and_then(|stop| Arc::make_mut(stop).values.get_mut(&0)) {
            drop(before.add_to(Arc::make_mut(values), &mut answers));
        }
        self.lane.earlier.last().into_iter().for_each(|stop| self.engine.record(self.lane.run, stop));
        outcome
    }

    /// The small structures and the globals nearby that have not been read at the present stop.
    fn unread(&self) -> Wanted {
        let Some(stop) = self.lane.earlier.last() else { return Wanted::default() };
        let Some(values) = stop.values.get(&0) else { return Wanted::default() };
        let mut names = self.globals_near(stop.top(), NEARBY_FOR_A_STEP);
        names.retain(|name| values.answer_to(name).is_none());
        Wanted { names, ..unread_structures(values) }
    }

    /// Takes in what has been read at the present stop since it was made.
    pub(super) fn catch_up(&mut self) {
        if let (Some(now), Some(last)) = (self.stop(), self.lane.earlier.last_mut())
            && now.id == last.id
        {
            *last = now;
        }
    }

    /// A guess at the structures of the procedure that the move may end in.
    pub(super) fn structures_ahead(&self, step: &Step) -> Vec<String> {
        let around = |(uri, line): (&SourceUri, u32)| {
            let source = self.engine.cached_source(uri)?;
            Some(structures_in(&source, source.procedure_at(line)?))
        };
        let called = || {
            let top = self.lane.earlier.last()?.top();
            let source = self.engine.cached_source(top.source.as_ref()?)?;
            let names = usage::names(source.line(top.line));
            Some(structures_in(
                &source,
                names.iter().find_map(|name| source.procedure(None, name.rsplit('>').next()?))?,
            ))
        };
        let guess = match step {
            Step::Into => called(),
            Step::RunTo(uri) => Place::parse(uri).and_then(|place| around((&place.source, place.line()?))),
            Step::Continue => {
                let targets: Vec<_> = self
                    .engine
                    .read(|state| state.breakpoints.iter().rev().map(|known| known.target.clone()).collect());
                Some(targets.iter().filter_map(Target::place).filter_map(around).flatten().collect())
            }
            _ => None,
        };
        guess.into_iter().flatten().take(2 * MAX_EAGER_STRUCTURES).collect()
    }

    /// At a run's first stop, where no earlier step has told which structures there are.
    pub(super) async fn open_structures(&mut self, stop: &mut Stop) {
        let top = stop.frames[0].clone();
        let Some(values) = stop.values.get_mut(&0).map(Arc::make_mut) else { return };
        self.list_nearby_globals(&top, values);
        let mut batch = Batch::default();
        let reading = unread_structures(values).ask(&mut batch);
        drop(reading.add_to(values, &mut batch.send_one_by_one(&self.lane.session).await));
    }

    /// Gives the stop its id and its changes, and keeps it for the next one to be compared with.
    pub(super) fn remember(&mut self, mut stop: Stop) -> Arc<Stop> {
        stop.id = self.engine.change(Snapshot::next_stop_id);
        let previous = self.lane.earlier.last().cloned();
        // The calls are nested, so those before an open one are open too.
        while self.lane.earlier.pop_if(|earlier| !earlier.is_still_open_in(&stop)).is_some() {}
        let top = stop.frames[0].clone();
        let same_call = self.lane.earlier.pop_if(|earlier| earlier.frames.len() == stop.frames.len());
        if let Some(values) = stop.values.get_mut(&0).map(Arc::make_mut) {
            self.list_nearby_globals(&top, values);
            // With one of the two unread, "nothing has changed" would be a guess.
            let same_call = same_call
                .filter(|earlier| values.is_read() && earlier.values.get(&0).is_some_and(|before| before.is_read()));
            if let Some((id, before)) =
                same_call.as_ref().and_then(|earlier| Some((earlier.id, earlier.values.get(&0)?)))
            {
                values.share_with(before);
                (stop.compared_with, stop.changed) = (Some(id), values.changes_since(before));
            } else if let Some(before) = previous.as_ref().and_then(|previous| previous.values.get(&0)) {
                values.share_with(before);
            }
            let structures = small_structures(values).chain(std::mem::take(&mut self.lane.structures));
            self.lane.structures = structures.collect();
            self.lane.structures.truncate(MAX_REMEMBERED_STRUCTURES);
        }
        for (frame, earlier) in
            stop.frames.iter_mut().rev().zip(previous.iter().flat_map(|previous| previous.frames.iter().rev()))
        {
            if frame == earlier {
                *frame = earlier.clone();
            }
        }
        let stop = Arc::new(stop);
        self.engine.record(self.lane.run, &stop);
        self.lane.earlier.push(stop.clone());
        stop
    }

    pub(super) async fn judge(&mut self, arrival: Arrival, Seen { stack, values }: Seen) -> (Stop, Verdict) {
        let frames = join_all(stack.iter().enumerate().map(|(index, entry)| self.frame(entry, index == 0))).await;
        self.lane.stack = stack;
        let mut stop = Stop { frames, values: [(0, values.into())].into(), ..Stop::default() };
        self.lane.many_globals.note(&stop);
        let mut verdict = if arrival.breakpoints.is_empty() && arrival.watchpoints.is_empty() {
            Verdict::NoBreakpoint
        } else {
            Verdict::GoOn
        };
        let mut reasons: Vec<Reason> =
            arrival.breakpoints.iter().filter_map(|reached| self.count_hit(reached, &stop)).collect();
        reasons.extend(self.statement_at_entry(&stop).filter(|_| verdict == Verdict::GoOn));
        for hit in &arrival.watchpoints {
            reasons.extend(self.watchpoint_hit(hit, &mut stop).await);
        }
        if let Some(reason) = reasons.pop() {
            (stop.reason, verdict) = (reason, Verdict::Stop);
        }
        if let (Reason::Exception(class), Some(raised)) = (&mut stop.reason, arrival.exception) {
            *class = raised.class;
            if let Some(place) = raised.raised_at {
                stop.raised_at = self.engine.line_of(&place).await.map(|line| (place.source, line));
            }
        }
        if arrival.is_non_exclusive && !std::mem::replace(&mut self.lane.is_non_exclusive, true) {
            self.engine.warn("This run is debugged non-exclusively: EVERY STEP COMMITS THE DATABASE.");
        }
        self.lane.last_move = arrival.answer;
        (stop, verdict)
    }

    /// Gives a reason if the hit is to stop the run. Hits are counted here, because SAP ignores `skipCount`.
    fn count_hit(&self, reached: &Reached, stop: &Stop) -> Option<Reason> {
        let found = self.engine.change(|state| {
            let by_id = |known: &Breakpoint| known.answer.as_ref().and_then(|row| row.id.as_ref()) == Some(&reached.id);
            let by_line = |known: &Breakpoint| {
                reached.id.starts_with("KIND=0.")
                    && known.target.place().is_some_and(|(source, line)| stop.top().is_at(source, line))
            };
            let place = state.breakpoints.iter().position(by_id).or_else(|| state.breakpoints.iter().position(by_line));
            let Some(breakpoint) = place.map(|place| &mut state.breakpoints[place]).filter(|known| known.enabled)
            else {
                return Err(state.known_ids.contains(&reached.id));
            };
            breakpoint.hits += 1;
            if reached.has_broken_condition() {
                breakpoint.note = Some("SAP cannot evaluate its condition, so it stops every time".into());
            }
            Ok(breakpoint.clone())
        });
        match found {
            Ok(breakpoint) if reached.has_broken_condition() => {
                Some(Reason::BrokenCondition(breakpoint.condition.unwrap_or_default()))
            }
            Ok(breakpoint) => self.is_due(&breakpoint, stop).then(|| match &breakpoint.target {
                Target::Exception { .. } => Reason::Exception(breakpoint.target.subject()),
                Target::Statement { .. } => Reason::Statement(breakpoint.target.subject()),
                Target::Message { .. } => Reason::Message(breakpoint.target.subject()),
                Target::Line { .. } | Target::Watch { .. } => Reason::Breakpoint(Some(breakpoint.id)),
            }),
            Err(was_ours) => (!was_ours).then_some(Reason::Breakpoint(None)),
        }
    }

    /// A logpoint writes its line here, and is never due.
    fn is_due(&self, breakpoint: &Breakpoint, stop: &Stop) -> bool {
        let has_enough_hits = breakpoint.hits >= breakpoint.hit_count.unwrap_or(0);
        let value = |name: &str| stop.values.get(&0).and_then(|values| Some(values.text(&values.find(name)?)));
        let line = breakpoint.log_text(value).filter(|_| has_enough_hits).map(|text| LogLine {
            run: self.lane.run,
            at: stop.top().position(),
            text,
        });
        line.into_iter().for_each(|line| self.engine.log_line(line));
        has_enough_hits && breakpoint.log.is_none()
    }

    /// Statement breakpoints are armed only after the first stop, so SAP cannot report one on that very line.
    fn statement_at_entry(&self, stop: &Stop) -> Option<Reason> {
        let source =
            self.engine.cached_source(stop.top().source.as_ref().filter(|_| self.lane.set.options.is_none())?)?;
        let line = format!("{} ", source.line(stop.top().line).trim().to_uppercase().replace(['.', ':'], " "));
        self.engine.read(|state| {
            state.breakpoints.iter().filter(|known| known.enabled && known.hit_count.is_none()).find_map(|known| {
                match &known.target {
                    Target::Statement { statement } if line.starts_with(&format!("{statement} ")) => {
                        Some(Reason::Statement(statement.clone()))
                    }
                    _ => None,
                }
            })
        })
    }

    /// A hit carries only the new value, so the old one takes a request of its own.
    async fn watchpoint_hit(&mut self, hit: &watchpoints::Watchpoint, stop: &mut Stop) -> Option<Reason> {
        let id = self.lane.watchpoints.iter().find(|(_, sap_id)| **sap_id == hit.id).map(|(id, _)| *id);
        let breakpoint = self.engine.change(|state| {
            let breakpoint = state.breakpoint_mut(id?)?;
            breakpoint.hits += 1;
            breakpoint.note = hit.is_expired.then(|| "its variable no longer exists".into());
            Some(breakpoint.clone())
        });
        if breakpoint.is_some_and(|breakpoint| !self.is_due(&breakpoint, stop)) {
            return None;
        }
        let listed = self.lane.session.call(watchpoints::list()).await.unwrap_or_default();
        let old = listed.iter().find(|known| known.id == hit.id).map_or("?", |known| &known.old_value);
        let variable = stop.values.get(&0).and_then(|values| values.find(&hit.variable));
        let technical_type = variable.as_ref().map_or("", |node| &node.variable.technical_type);
        let source = match &stop.top().source {
            Some(uri) => self.engine.source(uri).await.ok(),
            None => None,
        };
        stop.changed_at = source.and_then(|source| statement::before(&source.text, stop.top().line));
        Some(Reason::Watchpoint(Change {
            name: hit.variable.clone(),
            old: readable(technical_type, old),
            value: readable(technical_type, &hit.current_value),
        }))
    }
}
