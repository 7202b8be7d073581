//! Skipping the middle of a long loop: where a trace can leap to, and what a recording with a leap no longer tells.
//!
//! SAP checks the condition of a breakpoint by itself, so a run reaches any pass in one request.

use super::places::Holder;
use super::reads::Read;
use super::timeline::{Execution, Pass, Timeline, with_timeline};
use crate::abap::flow::DecisionKind;
use crate::abap::path::Path;
use crate::abap::source::{Block, Statement};
use crate::abap::token::spelled;
use crate::abap::types::Type;
use crate::adt::SourceUri;
use crate::recording::{Recording, Stop, Values, clean_expression};

/// So many passes show how a loop counts.
const MIN_PASSES: usize = 3;
/// So many passes are recorded before the one that is asked about, or at the loop's end.
const LEAD_PASSES: i64 = 2;
/// A question about one pass needs few others, so a leap of so many steps is worth its gap.
const MIN_LEAP_TO_A_PASS: usize = 1_000;
/// What a loop has left may come from any of its passes. They are all recorded, up to so many steps.
const MAX_STEPS_FOR_ALL_PASSES: usize = 12_000;
/// SAP takes 255 characters for a condition.
const MAX_COMPARED_NUMBERS: usize = 4;

pub struct Leap {
    /// The stop at which it has landed.
    pub stop: usize,
    pub head: Execution,
}

/// A breakpoint at which a leap ends.
#[derive(Debug, PartialEq)]
pub struct Waypoint {
    pub source: SourceUri,
    pub line: u32,
    pub condition: Option<String>,
}

/// A number that rises with each pass of a loop.
struct Counter {
    name: String,
    now: i64,
    /// The most that it has risen in one pass.
    stride: i64,
}

/// A loop that the recording ends in.
struct OpenLoop<'t, 'a> {
    timeline: &'t Timeline<'a>,
    head: Statement<'a>,
    block: &'a Block,
    /// Those of this run of it, in order.
    passes: Vec<&'t Pass>,
}

/// For a trace that is on its way to `destination`: where to continue to, if that saves many steps.
pub fn shortcut(recording: &Recording, destination: &Stop) -> Option<Vec<Waypoint>> {
    with_timeline(recording, |timeline| {
        let last = (*timeline.moments.last()?)?;
        let open: Vec<&Pass> = timeline.passes_from(last.pass).collect();
        open.iter().rev().find_map(|pass| OpenLoop::of(timeline, pass)?.waypoints(destination))
    })
}

fn whole_number(values: &Values, name: &str) -> Option<i64> {
    values.value_of(name).ok()?.variable.value.trim().parse().ok()
}

/// The names of the numbers that can tell one pass from another.
fn numbers_in(values: &Values) -> Vec<String> {
    let variables = values.top_level().into_iter().filter(|node| {
        matches!(node.variable.technical_type, Type::Integer1 | Type::Integer2 | Type::Integer | Type::Integer8)
    });
    variables.map(|node| node.path.without_me().into()).collect()
}

impl<'t, 'a> OpenLoop<'t, 'a> {
    fn of(timeline: &'t Timeline<'a>, current: &Pass) -> Option<Self> {
        let since = timeline.leaps.last().map_or(0, |leap| leap.stop);
        let is_own = |pass: &&Pass| pass.is_of_same_loop(current) && pass.begun_after >= since;
        let passes: Vec<&Pass> = timeline.passes.iter().filter(is_own).collect();

        let head = timeline.statement(&current.head);
        (passes.len() >= MIN_PASSES).then_some(Self { timeline, head, block: head.block()?, passes })
    }

    fn source(&self) -> &'a SourceUri {
        &self.timeline.code(self.passes[0].head.call).source.uri
    }

    fn statement(&self, index: usize) -> Statement<'a> {
        self.timeline.code(self.passes[0].head.call).statement(index)
    }

    fn values_at_start(&self, pass: &Pass) -> Option<&'a Values> {
        self.timeline.values(pass.head.call, pass.begun_after + 1)
    }

    fn steps_per_pass(&self) -> usize {
        (self.timeline.moments.len() - self.passes[0].begun_after).div_ceil(self.passes.len())
    }

    fn waypoints(&self, destination: &Stop) -> Option<Vec<Waypoint>> {
        let lines = self.head.first_line()..=self.statement(self.block.last).last_line();
        let mut frames = destination.frames.iter();
        let depth =
            frames.position(|frame| frame.source.as_ref() == Some(self.source()) && lines.contains(&frame.line));

        let landing = match depth {
            Some(depth) => Some(self.landing_before_pass(destination, depth == 0)?),
            None => self.landing_before_end()?,
        };
        let mut waypoints = Vec::from_iter(landing);

        // These two stop the run if the loop ends sooner than it was thought to.
        let after = std::iter::successors(self.statement(self.block.last).next(), |next| next.next());
        let after = after.take(self.head.end_of_procedure().saturating_sub(self.block.last));
        let mut after = after.filter(|next| next.acts() || next.kind().ends_procedure());
        waypoints.extend(after.next().map(|next| self.waypoint(next, None)));

        let top = destination.top();
        let source = top.source.clone().filter(|_| !top.is_system)?;
        if waypoints.iter().all(|known| (&known.source, known.line) != (&source, top.line)) {
            let condition = destination.values.get(&0).and_then(|values| self.condition_of(values, depth.is_some()));
            waypoints.push(Waypoint { source, line: top.line, condition });
        }
        Some(waypoints)
    }

    fn waypoint(&self, statement: Statement, condition: Option<String>) -> Waypoint {
        Waypoint { source: self.source().clone(), line: statement.first_line(), condition }
    }

    /// What holds when the numbers are as they were at the destination.
    fn condition_of(&self, values: &Values, is_in_loop: bool) -> Option<String> {
        let own_counter = self.block.kind.counter().filter(|_| is_in_loop).map(String::from);
        let names = own_counter.into_iter().chain(numbers_in(values));
        let parts = names.filter_map(|name| Some(format!("{name} = {}", whole_number(values, &name)?)));

        let parts: Vec<String> = parts.take(MAX_COMPARED_NUMBERS).collect();
        (!parts.is_empty()).then(|| parts.join(" AND "))
    }

    fn counter(&self, name: &str) -> Option<Counter> {
        let readings = self.passes.iter().map(|pass| whole_number(self.values_at_start(pass)?, name));
        let readings: Vec<i64> = readings.collect::<Option<_>>()?;
        let rises = readings.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));

        let stride = rises.clone().max()?;
        (rises.min()? > 0).then(|| Counter { name: name.into(), now: readings[readings.len() - 1], stride })
    }

    /// Gives the start of the pass in which the counter is a little short of `target`, and the steps up to there.
    fn landing(&self, counter: &Counter, target: i64) -> Option<(Waypoint, usize)> {
        let short_of_it = target.checked_sub(counter.stride.checked_mul(LEAD_PASSES)?)?;
        let passes = usize::try_from(short_of_it.checked_sub(counter.now)? / counter.stride).ok()?;
        let condition = format!("{} >= {short_of_it}", counter.name);
        Some((self.waypoint(self.head.first_inside()?, Some(condition)), passes.saturating_mul(self.steps_per_pass())))
    }

    /// The loop's own variables can be compared only if the destination stands in its procedure.
    fn landing_before_pass(&self, destination: &Stop, is_in_own_procedure: bool) -> Option<Waypoint> {
        let values = destination.values.get(&0)?;
        let top = destination.top();
        let there = self.timeline.code_of(top.source.as_ref()?).and_then(|code| code.source.statement_at(top.line));
        let inner_loop = there.and_then(Statement::innermost_loop).filter(|inner| !std::ptr::eq(*inner, self.block));

        // An inner loop of the same kind sets the same field of `SY`.
        let own =
            self.block.kind.counter().filter(|own| inner_loop.is_none_or(|inner| inner.kind.counter() != Some(own)));
        let variables = if is_in_own_procedure { numbers_in(values) } else { Vec::new() };

        own.map(String::from).into_iter().chain(variables).find_map(|name| {
            let (waypoint, steps) = self.landing(&self.counter(&name)?, whole_number(values, &name)?)?;
            (steps >= MIN_LEAP_TO_A_PASS).then_some(waypoint)
        })
    }

    /// `None` if all passes are to be recorded. The inner one is `None` if it is not known which is the last.
    fn landing_before_end(&self) -> Option<Option<Waypoint>> {
        let counter = self.block.kind.counter().and_then(|name| self.counter(name));
        let landing = counter.zip(self.last_count()).and_then(|(counter, last)| self.landing(&counter, last));

        let (waypoint, steps_ahead) = landing.map_or((None, 0), |(waypoint, steps)| (Some(waypoint), steps));
        let steps_so_far = self.timeline.moments.len() - self.passes[0].begun_after;
        (steps_so_far.saturating_add(steps_ahead) > MAX_STEPS_FOR_ALL_PASSES).then_some(waypoint)
    }

    /// The number of a table's rows, or the count of a `DO`.
    fn last_count(&self) -> Option<i64> {
        let (flow, values) = (self.head.flow(), self.values_at_start(self.passes[0])?);
        if let Some(table) = &flow.table {
            return values.find_table(table)?.variable.rows.try_into().ok();
        }

        flow.decisions.first().filter(|decision| decision.kind == DecisionKind::Count)?;
        whole_number(values, &clean_expression(&format!("( {} ) + 0", spelled(&self.head.condition()?))).ok()?)
    }
}

impl Timeline<'_> {
    /// Gives a pass that a leap has landed in its number, if the loop's counter has told that of the `earlier` one.
    pub fn count_after_leap(&mut self, earlier: usize, landed: usize) {
        let head = self.statement(&self.passes[landed].head);
        let counter = head.block().and_then(|block| block.kind.counter());
        let reading = |pass: &Pass| self.number(pass.head.call, pass.begun_after + 1, counter?);

        let passes_rows_over = head.flow().decisions.iter().any(|decision| decision.kind == DecisionKind::Filter);
        let has_counted =
            !passes_rows_over && reading(&self.passes[earlier]) == Some(self.passes[earlier].number as u64);
        match reading(&self.passes[landed]).filter(|_| has_counted) {
            Some(number) => self.passes[landed].number = number as usize,
            None => self.passes[landed].is_counted = false,
        }
    }

    /// Says so if passes that were skipped after the stop `since` may have written what is read.
    pub fn doubt_from_leap(&self, read: &Read, since: usize) -> Option<String> {
        let mut leaps = self.leaps.iter().filter(|leap| (since + 1..=read.by.stop).contains(&leap.stop));
        let leap = leaps.rfind(|leap| self.loop_may_write(&leap.head, read))?;
        let head = self.code(leap.head.call).position(leap.head.statement);
        Some(format!("The trace has skipped passes of the loop at {head}, which may have written it."))
    }

    fn loop_may_write(&self, head: &Execution, read: &Read) -> bool {
        let holder = &read.place.root.holder;
        // A call that began later is out of the loop's reach.
        if matches!(holder, Holder::Call(call) if *call > head.call) {
            return false;
        }

        let code = self.code(head.call);
        let block = code.statement(head.statement).block().map_or(0..0, |block| block.head..block.last);
        let variable = Path::new(&*read.place.root.name);
        block.map(|index| code.statement(index)).any(|statement| {
            let calls_any = statement.flow().calls.iter().any(|call| !call.may_be_built_in());
            let is_within_reach = !matches!(holder, Holder::Call(_)) && calls_any;
            is_within_reach || statement.flow().may_change(&variable) || self.would_write(statement, head, &read.place)
        })
    }
}
