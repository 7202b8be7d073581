//! Reading a stop: position, stack and variables, in the same round trip as the step.

use std::sync::Arc;

use super::globals::NEARBY_FOR_A_STEP;
use super::structures::unread_structures;
use super::{RunSession, Step, Stop};
use crate::adt::batch::{Answers, Batch, Part};
use crate::adt::debuggee::{self, StackEntry, StopAnswer};
use crate::adt::{self, ErrorKind};
use crate::engine::retry::{PATIENT_TRIES, back_off};
use crate::engine::values::{ROOT, Reading, Wanted};
use crate::engine::{GLOBALS, LOCALS, ME, NEARBY, PARAMETERS, Result, SYSTEM_FIELDS, Values};

/// A dumped run is not worth minutes of waiting: its dump tells most.
const POST_MORTEM_TRIES: usize = 3;
/// After so many tries the user is told that the run is out of reach.
const SILENT_TRIES: usize = 3;
/// Beyond so many nested calls, a return to an outer one is no longer compared with its last stop.
const MAX_COMPARED_CALLS: usize = 64;

/// What SAP says about where a run stands.
pub struct StopData {
    pub stack: Vec<StackEntry>,
    pub values: Values,
}

/// The requests for a `StopData`, once they are in a batch.
pub struct StopQuery {
    stack: Part<Vec<StackEntry>>,
    values: Reading,
}

impl StopQuery {
    pub fn add(batch: &mut Batch, wanted: Wanted) -> Self {
        Self { stack: batch.add(debuggee::stack()), values: wanted.ask(batch) }
    }
}

impl RunSession {
    /// What is read in a frame without being asked for. SAP drops the ids that do not exist there.
    pub fn default_reads(&self, frame: usize) -> Wanted {
        let mut wanted = Wanted::parents([ROOT, PARAMETERS, LOCALS, ME, GLOBALS].map(String::from));
        wanted.parents.extend(self.structures.ids());
        wanted.extend(self.engine.followed());
        wanted.parents.shift_remove(NEARBY);

        // A step may return to any program on the stack.
        if self.stack.iter().any(|entry| self.many_globals.has(&entry.program)) {
            wanted.parents.shift_remove(GLOBALS);
        }
        if let Some(frame) = self.earlier.back().and_then(|stop| stop.frames.get(frame)) {
            wanted.names.extend(self.globals_near(frame, NEARBY_FOR_A_STEP));
            wanted.operands.extend(self.secret_names.out_of_view(frame));
        }
        wanted.names.extend(SYSTEM_FIELDS.map(String::from));

        self.want_followed(frame, &mut wanted);
        wanted
    }

    /// Adds to `values`, and publishes nothing.
    pub async fn fetch(&mut self, frame: usize, wanted: Wanted, values: &mut Values) -> Result<()> {
        self.select(frame).await?;
        let mut batch = Batch::default();
        let reading = wanted.ask(&mut batch);
        let outcome = reading.add_to(values, &mut self.send_batch(batch).await);
        self.check(outcome)
    }

    pub(super) fn take_stop_data(&self, query: StopQuery, answers: &mut Answers) -> adt::Result<StopData> {
        let stack = answers.take(query.stack);
        let mut values = Values::default();
        // The position counts even if the values cannot be read: they are asked for again when they are shown.
        drop(query.values.add_to(&mut values, answers));

        // Unless the top frame is known to be selected, the values may be those of another.
        if self.selected != Some(0) {
            values = Values::default();
        }
        let stack = stack?;
        if stack.is_empty() {
            return Err(adt::Error::unreadable("the stack is empty"));
        }
        Ok(StopData { stack, values })
    }

    async fn read_stop(&mut self) -> adt::Result<StopData> {
        let mut batch = Batch::default();
        let mut wanted = self.default_reads(0);
        if self.earlier.is_empty() {
            wanted.parents.extend(self.structures_at_hit());
        }

        let query = StopQuery::add(&mut batch, wanted);
        let mut answers = self.send_batch(batch).await;
        self.bytes_per_stop = answers.bytes();
        self.take_stop_data(query, &mut answers)
    }

    pub(super) async fn read_stop_patiently(&mut self) -> adt::Result<StopData> {
        let max_tries = if self.hit.is_post_mortem() { POST_MORTEM_TRIES } else { PATIENT_TRIES };
        for (tries, pause) in back_off().take(max_tries).enumerate() {
            let error = match self.read_stop().await {
                Err(error) if error.is_passing() && (error.kind != ErrorKind::SessionLost || tries == 0) => error,
                outcome => return outcome,
            };

            if tries == SILENT_TRIES {
                self.engine.warn(format!("Trying to reach the run again. {error}"));
            }
            if self.engine.core.closing.run_until_cancelled(self.http.pause(pause)).await.is_none() {
                return Err(error);
            }
        }
        self.read_stop().await
    }

    /// What has not been read yet is read before the step, so that a change in it can be seen.
    pub(super) async fn step_and_read(&mut self, step: &Step) -> (adt::Result<StopAnswer>, adt::Result<StopData>) {
        self.catch_up();
        // If this fails, the step still goes, and its values are read afterwards.
        let is_top_frame = self.switch_to(0).await.is_ok();

        let mut batch = Batch::default();
        // Without a batch, reading beforehand would cost round trips.
        let unread = if is_top_frame && self.has_batch { self.unread() } else { Wanted::default() };
        let has_unread = !unread.is_empty();
        let before = unread.ask(&mut batch);
        let moved = batch.add(debuggee::step(&self.engine.move_for(step).await));
        let mut wanted = self.default_reads(0);
        wanted.parents.extend(self.structures_ahead(step));
        let query = StopQuery::add(&mut batch, wanted);

        let mut answers = self.send_batch(batch).await;
        self.bytes_per_stop = answers.bytes();
        let outcome = (answers.take(moved), self.take_stop_data(query, &mut answers));

        if has_unread && let Some(left) = self.earlier.back_mut() {
            if let Some(values) = Arc::make_mut(left).values.get_mut(&0) {
                // What cannot be read is not compared.
                drop(before.add_to(Arc::make_mut(values), &mut answers));
            }
            self.engine.record(self.run, left);
        }
        outcome
    }

    /// The small structures and the globals nearby that have not been read at the present stop.
    fn unread(&self) -> Wanted {
        let Some(stop) = self.earlier.back() else { return Wanted::default() };
        let Some(values) = stop.values.get(&0) else { return Wanted::default() };
        let mut names = self.globals_near(stop.top(), NEARBY_FOR_A_STEP);
        names.retain(|name| values.answer_to(name).is_none());
        Wanted { names, ..unread_structures(values) }
    }

    /// Takes in what has been read at the present stop since it was made.
    pub(super) fn catch_up(&mut self) {
        if let (Some(now), Some(last)) = (self.stop(), self.earlier.back_mut())
            && now.id == last.id
        {
            *last = now;
        }
    }

    /// Gives the stop its id and its changes, and keeps it for the next one to be compared with.
    pub(super) fn remember(&mut self, mut stop: Stop) -> Arc<Stop> {
        stop.id = self.engine.change(|state| state.runs.next_stop_id());
        let previous = self.earlier.back().cloned();
        // The calls are nested, so those before an open one are open too.
        while self.earlier.pop_back_if(|earlier| !earlier.is_still_open_in(&stop)).is_some() {}
        let same_call = self.earlier.pop_back_if(|earlier| earlier.frames.len() == stop.frames.len());

        if let Some(values) = stop.values.get_mut(&0).map(Arc::make_mut) {
            self.list_nearby_globals(&stop.frames[0], values);
            self.structures.note(values);
        }
        if let Some(earlier) = &same_call {
            stop.compare_with(earlier);
        }
        if let Some(earlier) = same_call.or(previous) {
            stop.share_with(&earlier);
        }

        let stop = Arc::new(stop);
        match &mut self.unshown_stops {
            Some(stops) => stops.push(stop.clone()),
            None => self.engine.record(self.run, &stop),
        }
        self.earlier.push_back(stop.clone());
        if self.earlier.len() > MAX_COMPARED_CALLS {
            self.earlier.pop_front();
        }
        stop
    }
}
