//! Going through the stops once, to learn which statement ran in which call and pass.

use std::rc::Rc;

use super::code::Code;
use super::leaps::Leap;
use super::places::object_number;
use super::timeline::{Call, CallId, Execution, Pass, Timeline};
use crate::abap::flow::Callee;
use crate::abap::names::without_interface;
use crate::abap::path::{ME, Path};
use crate::abap::source::Statement;
use crate::recording::{Frame, Reason, Recording, Stop};

/// A call that is on the stack.
struct Open<'a> {
    frame: &'a Frame,
    running: Execution,
    /// The pass that its caller is in.
    outer_pass: Option<usize>,
    /// The passes of its own loops, the innermost last.
    passes: Vec<usize>,
    /// Whether the run has been in a call since the statement began.
    has_been_away: bool,
}

struct Replay<'a> {
    timeline: Timeline<'a>,
    open: Vec<Open<'a>>,
    /// The index of the stop that is being read.
    now: usize,
}

/// Whether statements can be read for a frame.
fn is_followed(frame: &Frame) -> bool {
    !frame.is_system && frame.source.is_some() && frame.line > 0
}

/// The outermost is first.
fn followed_frames(stop: &Stop) -> Vec<&Frame> {
    stop.frames.iter().rev().map(|frame| &**frame).filter(|frame| is_followed(frame)).collect()
}

/// Whether the statement stands in the body or at the end of the loop whose head has this index.
fn is_in_loop(statement: Statement, head: usize) -> bool {
    statement.loops_around().any(|around| around == head)
}

impl<'a> Timeline<'a> {
    pub fn of(recording: &'a Recording, codes: &'a [Code<'a>]) -> Self {
        let timeline = Self {
            recording,
            codes,
            leaps: Vec::new(),
            idle_deletes: Vec::new(),
            unread: Default::default(),
            moments: Vec::with_capacity(recording.stops.len()),
            calls: Vec::new(),
            passes: Vec::new(),
            choices: Vec::new(),
            writes: Default::default(),
            entered: Default::default(),
            gaps: Vec::new(),
            stepped_over: Vec::new(),
            edits: Vec::new(),
            births: Default::default(),
            reorders: Default::default(),
        };
        let mut replay = Replay { timeline, open: Vec::new(), now: 0 };
        for (index, stop) in recording.stops.iter().enumerate() {
            replay.now = index;
            replay.timeline.moments.push(None);
            replay.read(stop);
        }
        replay.timeline
    }
}

impl<'a> Replay<'a> {
    /// Takes in the next stop. Where one step cannot have led to it, a gap is noted, and the calls are opened anew.
    fn read(&mut self, stop: &'a Stop) {
        if stop.revision > 0 {
            self.timeline.edits.push(self.now);
        }

        // A dump is reported as a run of its own, at the statement that the last step has begun.
        if stop.reason == Reason::Dump
            && let Some(top) = self.open.last().filter(|top| top.frame.source == stop.top().source)
            && self.timeline.statement(&top.running).covers(stop.top().line)
        {
            return self.note_moment();
        }

        if stop.is_leap && self.leap_to(stop).is_some() {
            return;
        }
        if self.now == 0 || !stop.is_single_step || stop.reason == Reason::Recovered {
            self.break_off();
        }
        if !is_followed(stop.top()) {
            if let Some(top) = self.open.last_mut() {
                top.has_been_away = true;
            }
            return;
        }

        let frames = followed_frames(stop);
        if !self.follow(stop, &frames) {
            self.break_off();
            self.follow(stop, &frames);
        }
    }

    /// Goes on in an open call, at the start of a later pass of its loop or right after that loop. `None` if the stop is
    /// anywhere else.
    fn leap_to(&mut self, stop: &'a Stop) -> Option<()> {
        let frames = followed_frames(stop);
        let (code, statement) = self.locate(stop.top())?;
        if self.calls_kept(&frames) < frames.len() {
            return None;
        }
        self.open.truncate(frames.len());

        let top = self.open.last_mut()?;
        let passes = &self.timeline.passes;
        let mut left = None;
        while let Some(pass) = top.passes.pop_if(|pass| !is_in_loop(statement, passes[*pass].head.statement)) {
            left = Some(pass);
        }
        let starts_body = |pass: &usize| {
            code.statement(passes[*pass].head.statement).first_inside().map(|first| first.index)
                == Some(statement.index)
        };
        let resumed = top.passes.last().copied().filter(starts_body);
        let head = passes[resumed.or(left)?].head;

        let (call, pass) = (top.running.call, top.passes.last().copied().or(top.outer_pass));
        top.has_been_away = false;
        self.move_to(self.begin(call, statement.index, pass));
        self.timeline.leaps.push(Leap { stop: self.now, head });

        if let Some(earlier) = resumed {
            let pass = self.begin_pass(Execution { stop: self.now, ..head }, head.statement)?;
            self.timeline.count_after_leap(earlier, pass);
            self.move_to(self.begin(call, statement.index, Some(pass)));
        }
        Some(())
    }

    fn move_to(&mut self, running: Execution) {
        if let Some(top) = self.open.last_mut() {
            top.running = running;
        }
        self.note_moment();
    }

    /// Notes that the run has come here in a way that the recording does not show.
    fn break_off(&mut self) {
        self.open.clear();
        self.timeline.moments[self.now] = None;
        if self.timeline.gaps.last() != Some(&self.now) {
            self.timeline.gaps.push(self.now);
        }
    }

    fn note_moment(&mut self) {
        let Some(top) = self.open.last() else { return };
        self.timeline.moments[self.now] = Some(top.running);
        self.timeline.calls[top.running.call].last_stop = self.now;
    }

    /// Tells whether one step can have led from the open calls to these frames, the outermost of which is first.
    fn follow(&mut self, stop: &'a Stop, frames: &[&'a Frame]) -> bool {
        let is_after_gap = self.timeline.gaps.last() == Some(&self.now);
        let kept = self.calls_kept(frames);
        let top = frames[frames.len() - 1];
        let Some((code, statement)) = self.locate(top) else { return false };
        let is_caught = self.is_caught_at(statement);

        if kept < self.open.len() && !self.leave(kept, stop, is_caught) {
            return false;
        }
        if kept == frames.len() {
            self.go_on(statement, is_caught);
            return true;
        }

        let is_entry = self.is_entry(code, top) || (stop.reason == Reason::Step && !is_after_gap);
        let is_caller_unmoved = self
            .open
            .last()
            .is_none_or(|caller| self.timeline.statement(&caller.running).covers(frames[kept - 1].line));
        let is_one_call = frames.len() == kept + 1 && is_entry && is_caller_unmoved;
        if !is_after_gap && !is_one_call {
            return false;
        }

        for (depth, frame) in frames.iter().enumerate().skip(kept) {
            // A caller whose source is not at hand is left out, and its callee then has no known arguments.
            match self.locate(frame) {
                Some((code, statement)) => self.enter(frame, code, statement, is_entry && depth + 1 == frames.len()),
                None => self.open.clear(),
            }
        }
        self.note_moment();
        self.note_object();
        true
    }

    /// Whether an exception has led here. Some releases stop at the `CATCH`, and others at the statement after it.
    fn is_caught_at(&self, statement: Statement) -> bool {
        let handler_before = statement.previous().filter(|previous| previous.kind().handles_exception());
        let last = self.open.last().map(|top| top.running.statement);
        statement.kind().handles_exception() || handler_before.is_some_and(|handler| last != Some(handler.index))
    }

    fn locate(&self, frame: &Frame) -> Option<(&'a Code<'a>, Statement<'a>)> {
        let code = self.timeline.code_of(frame.source.as_ref()?)?;
        Some((code, code.source.statement_at(frame.line)?))
    }

    /// Whether nothing of the frame's procedure or report has run yet.
    fn is_entry(&self, code: &Code, frame: &Frame) -> bool {
        match code.source.procedure_at(frame.line) {
            Some(procedure) => frame.line <= procedure.entry_line,
            None => self.now == 0 && code.source.program_entry().is_some_and(|entry| frame.line <= entry),
        }
    }

    /// How many of the open calls are still those of these frames.
    fn calls_kept(&self, frames: &[&Frame]) -> usize {
        let mut kept = 0;
        for (open, frame) in self.open.iter().zip(frames) {
            let statement = self.timeline.statement(&open.running);
            let is_same = open.frame.procedure == frame.procedure && open.frame.source == frame.source;
            // After its end, the same procedure is another call of it.
            if !is_same || statement.kind().ends_procedure() {
                break;
            }
            kept += 1;
            if !statement.covers(frame.line) {
                break;
            }
        }
        kept
    }

    /// Ends the calls above `kept`. Tells whether their ends are in the recording.
    fn leave(&mut self, kept: usize, stop: &Stop, is_caught: bool) -> bool {
        let Some(top) = self.open.last() else { return true };
        let running = top.running;
        let statement = self.timeline.statement(&running);

        let last_in_line = std::iter::successors(Some(statement), |last| last.next_in_line()).last();
        let is_before_end = last_in_line.and_then(Statement::next).is_some_and(|next| next.kind().ends_procedure());
        let is_in_event = self.timeline.code(running.call).source.procedure_at(statement.first_line()).is_none();
        let may_have_left = statement.kind().ends_procedure() || statement.kind().may_leave_procedure();

        if (is_before_end || is_in_event) && !is_caught {
            self.timeline.complete(running);
            self.timeline.complete_line(running);
        } else if !(is_caught || stop.is_step_into || may_have_left) {
            return false;
        }

        self.timeline.note_exit(running, is_caught);
        self.open.truncate(kept);
        true
    }

    fn enter(&mut self, frame: &'a Frame, code: &'a Code<'a>, statement: Statement, is_whole: bool) {
        let call = self.timeline.calls.len();
        let site = self.open.last().and_then(|caller| self.site(caller.running, frame));
        if let Some((caller, index)) = site {
            self.timeline.entered.entry((caller.call, caller.calls_from, index)).or_default().push(call);
        }

        let outer_pass = self.open.last_mut().and_then(|caller| {
            caller.has_been_away = true;
            caller.running.pass
        });

        let (procedure, program) = (code.procedure(statement), Rc::from(&*frame.program));
        self.timeline.calls.push(Call {
            code,
            procedure,
            program,
            site,
            is_whole,
            object: None,
            first_stop: self.now,
            last_stop: self.now,
            choices: Vec::new(),
            open_case: None,
        });
        let running = self.begin(call, statement.index, outer_pass);
        self.open.push(Open { frame, running, outer_pass, passes: Vec::new(), has_been_away: false });
    }

    fn begin(&self, call: CallId, statement: usize, pass: Option<usize>) -> Execution {
        Execution { call, statement, stop: self.now, calls_from: self.now, done: self.now, pass, is_inside_line: false }
    }

    /// Which of a statement's calls has led to this frame. One in an iteration is made several times.
    fn site(&self, caller: Execution, frame: &Frame) -> Option<(Execution, usize)> {
        let procedure = Path::new(&*frame.procedure);
        let name = without_interface(procedure.last_name());
        let calls = &self.timeline.flow(&caller).calls;
        let aliases = self.timeline.codes.iter().flat_map(|code| &code.source.declarations.aliases);
        let is_meant =
            |called: &str| called == name || aliases.clone().any(|alias| alias.name == called && alias.member == name);
        let mut named =
            (0..calls.len()).filter(|index| is_meant(&calls[*index].name) || calls[*index].callee == Callee::Event);

        let entered = &self.timeline.entered;
        let not_yet_made = named.clone().find(|index| !entered.contains_key(&(caller.call, caller.calls_from, *index)));
        Some((caller, not_yet_made.or(named.next_back())?))
    }

    /// Learns whose method the top call is, as soon as a stop has read `ME`.
    fn note_object(&mut self) {
        let Some(top) = self.open.last() else { return };
        let values = self.timeline.values(top.running.call, self.now);
        let call = &mut self.timeline.calls[top.running.call];
        if call.object.is_some() {
            return;
        }

        call.object = values.and_then(|values| object_number(values.answer_to(ME)?));
        if let Some(object) = call.object.clone().filter(|_| call.is_whole && top.frame.procedure == "CONSTRUCTOR") {
            self.timeline.births.entry(object).or_insert(self.now);
        }
    }

    /// The run is at a statement of the call that is on top.
    fn go_on(&mut self, mut statement: Statement<'a>, is_caught: bool) {
        let Some(top) = self.open.last_mut() else { return };
        let before = top.running;
        let previous = self.timeline.statement(&before);
        let is_back = std::mem::take(&mut top.has_been_away);

        let is_same_line = statement.first_line() == previous.first_line();
        if is_same_line {
            match previous.next_in_line() {
                Some(next) => statement = next,
                // The statement goes on with what its call has returned.
                None if is_back => return self.note_moment(),
                None => {}
            }
        }
        self.note_moment();
        self.note_object();

        if is_caught {
            self.timeline.abort(before);
            self.timeline.note_exception(before, statement.index);
        } else {
            if !previous.opens_loop() {
                self.timeline.complete(before);
            }
            if !previous.opens_loop() && !is_same_line {
                self.timeline.complete_line(before);
            }
            self.timeline.note_way(before, statement, self.passes_made(previous));
        }

        let pass = self.pass_of(before, statement);
        self.move_to(self.begin(before.call, statement.index, pass));
    }

    /// How many passes the loop has made whose head or end this statement is.
    fn passes_made(&self, edge: Statement) -> usize {
        let current = self.open.last().and_then(|top| top.passes.last()).map(|pass| &self.timeline.passes[*pass]);
        let head = edge.block().map(|block| block.head);
        current.filter(|pass| Some(pass.head.statement) == head).map_or(0, |pass| pass.number)
    }

    /// Ends the loops that the run has left, and begins a pass if it has entered one or gone back.
    fn pass_of(&mut self, before: Execution, statement: Statement) -> Option<usize> {
        let previous = self.timeline.statement(&before);
        let passes = &self.timeline.passes;
        let top = self.open.last_mut()?;

        // Some releases stop at a loop's head again before each pass. The pass goes on until the run leaves the head.
        let is_back_at_head = is_in_loop(previous, statement.index);
        while let Some(pass) = top.passes.last() {
            let head = passes[*pass].head.statement;
            if is_in_loop(statement, head) || (is_back_at_head && head == statement.index) {
                break;
            }
            top.passes.pop();
        }

        let is_waiting_at_head =
            is_back_at_head && top.passes.last().is_some_and(|pass| passes[*pass].head.statement == statement.index);
        let head = if is_in_loop(statement, previous.index) {
            Some(previous.index)
        } else if statement.index <= previous.index && !is_waiting_at_head {
            previous.loops_around().find(|head| is_in_loop(statement, *head))
        } else {
            None
        };

        match head {
            Some(head) => self.begin_pass(before, head),
            None => top.passes.last().copied().or(top.outer_pass),
        }
    }

    /// Begins the first or the next pass of the loop whose head is the statement `head`.
    fn begin_pass(&mut self, before: Execution, head: usize) -> Option<usize> {
        let passes = &self.timeline.passes;
        let top = self.open.last_mut()?;
        while top.passes.pop_if(|inner| passes[*inner].head.statement > head).is_some() {}

        let earlier = top.passes.pop_if(|last| passes[*last].head.statement == head).map(|last| &passes[last]);
        let first_head = Execution { statement: head, pass: top.passes.last().copied().or(top.outer_pass), ..before };
        let head = earlier.map_or(first_head, |earlier| earlier.head);
        let (number, is_counted) = earlier.map_or((1, true), |earlier| (earlier.number + 1, earlier.is_counted));
        let pass = passes.len();
        top.passes.push(pass);

        let row = self.timeline.number(before.call, self.now, "SY-TABIX");
        self.timeline.passes.push(Pass { head, number, is_counted, begun_after: self.now - 1, row });
        self.timeline.complete(Execution { stop: before.stop, pass: Some(pass), ..head });
        Some(pass)
    }
}
