//! A stop as Markdown for a ticket. Whatever comes from the system stands in a code block, so that it stays text.

use std::sync::Arc;

use super::{Concern, Origin, Past};
use crate::engine::export::NOT_READ;
use crate::engine::{
    At, Branch, Change, Dump, Engine, Error, Frame, Gate, Kind, Node, Reason, Result, Shape, SourceUri, Stop, StopId,
    Values,
};

const LINES_AROUND: u32 = 8;
const MAX_FRAMES: usize = 30;
const MAX_VALUES: usize = 100;
const MAX_ORIGIN_LINES: usize = 120;
const MAX_LINE_CHARACTERS: usize = 260;
const MAX_VALUE_CHARACTERS: usize = 120;

struct Ticket {
    text: String,
    gate: Gate,
}

impl Engine {
    /// With no stop, it is about a dump that could not be attached to. An origin is left out unless it is about this stop.
    pub async fn ticket(&self, at: Option<At>, origin: Option<&Origin>) -> Result<String> {
        let Some(at) = at else { return self.ticket_of_dump().await };

        // The values are read first, since that is how their secrets become known.
        let watches = self.read(|state| state.watches.to_vec());
        let nodes = self.compute(at, &watches).await?.in_view(&watches);
        let values = self.open_deeply(at, nodes.iter().take(MAX_VALUES).cloned().collect(), 0).await?;
        self.await_secrets().await;
        let stop = self.stop(at.stop)?;
        let frame = self.located(&stop.frames[at.frame]).await;
        let mut ticket = Ticket { text: String::new(), gate: self.gate() };

        ticket.begin(&frame.position(), self.facts_of(&stop, &frame, &ticket.gate)?);
        if let Some(uri) = &frame.source
            && frame.line > 0
        {
            ticket.section("Source", self.source_lines(&ticket.gate, Some(at.stop), uri, frame.line).await);
        }
        ticket.section("Stack", stack_lines(&stop, at.frame));
        let heading = if self.is_of_old_dump(at.stop) { "Values that SAP kept" } else { "Values" };
        ticket.section(heading, value_lines(&ticket.gate, &values, nodes));

        let written = self.lines_of_writes(&stop, &ticket.gate);
        if !written.is_empty() {
            ticket.section("Changed by hand in this run", at_most(MAX_VALUES, written));
        }

        if let Some(origin) = origin.filter(|origin| belongs_to(origin, &stop)) {
            let mut lines = Vec::new();
            ticket.add_origin(origin, 0, &mut lines);
            ticket.section(&self.heading_of(origin, &stop), at_most(MAX_ORIGIN_LINES, lines));
        }
        Ok(ticket.text)
    }

    async fn ticket_of_dump(&self) -> Result<String> {
        let Some(dump) = self.read(|state| state.dump().cloned()) else {
            let message = "A handover is about a stop or a dump. Stop a run, or go back to one.";
            return Err(Error::new(Kind::NotStopped, message));
        };

        let mut ticket = Ticket { text: String::new(), gate: self.gate() };
        ticket.begin(&dump.error, [vec![self.system_fact()], dump_facts(&dump)].concat());
        if let Some(place) = &dump.place
            && let Some(line) = self.repository().line_of(place).await
        {
            ticket.section("Source", self.source_lines(&ticket.gate, None, &place.source, line).await);
        }
        Ok(ticket.text)
    }

    fn system_fact(&self) -> String {
        self.read(|state| format!("System   {} {}", state.system.name, state.system.client))
    }

    fn facts_of(&self, stop: &Stop, frame: &Frame, gate: &Gate) -> Result<Vec<String>> {
        let mut facts = vec![self.system_fact()];
        if let Ok(past) = self.past(stop.id) {
            facts.push(format!("Run      {}", self.recording(Some(past.run), |recording| recording.title.clone())?));
        }
        facts.push(format!("Place    {} in {}", frame.position(), frame.procedure));

        let reason = match &stop.reason {
            Reason::Watchpoint(change) => Reason::Watchpoint(gate.change(change)),
            Reason::BrokenCondition(condition) => Reason::BrokenCondition(gate.code(condition)),
            other => other.clone(),
        };
        facts.push(format!("Stopped  {} {}", reason.name(), reason.detail().unwrap_or_default()));
        facts.extend(self.dump_at(stop).iter().flat_map(|dump| dump_facts(dump)));
        Ok(facts)
    }

    /// The dump that the stop's run has ended in. Of the runs that were stopped here, only the latest one's is kept.
    fn dump_at(&self, stop: &Stop) -> Option<Arc<Dump>> {
        if let Some(held) = self.read(|state| state.run_at(stop.id).ok()?.dump.clone()) {
            return Some(held);
        }

        let Past { run, old_dump, .. } = self.past(stop.id).ok()?;
        if old_dump.is_some() {
            return old_dump;
        }
        let last_reason = self.recording(Some(run), |kept| Some(kept.stops.back()?.reason.clone())).ok()?;
        if last_reason != Some(Reason::Dump) || !self.is_latest_run(run) {
            return None;
        }
        self.read(|state| state.dump().cloned())
    }

    /// What was changed by hand up to this stop, since the program would not have come here by itself.
    fn lines_of_writes(&self, stop: &Stop, gate: &Gate) -> Vec<String> {
        let Ok(past) = self.past(stop.id) else { return Vec::new() };
        let stops = self.recording(Some(past.run), |kept| kept.stops.clone()).unwrap_or_default();

        let mut lines = Vec::new();
        for earlier in stops.iter().take_while(|earlier| earlier.id <= stop.id) {
            for change in &earlier.written {
                let Change { name, old, value } = gate.change(change);
                lines.push(format!("{name}: {old} → {value}  at {}", earlier.top().position()));
            }
        }
        lines
    }

    /// The stop may be one on the way to the value that the origin explains.
    fn heading_of(&self, origin: &Origin, stop: &Stop) -> String {
        let asked_at = origin.read_at.or(origin.stop).filter(|asked_at| *asked_at != stop.id);
        match asked_at.and_then(|asked_at| self.stop(asked_at).ok()) {
            Some(other) => format!("Origin of a value at `{}`, to which this stop has led", other.top().position()),
            None => "Origin".into(),
        }
    }

    async fn source_lines(&self, gate: &Gate, stop: Option<StopId>, uri: &SourceUri, line: u32) -> Vec<String> {
        let Ok(source) = self.source_at(stop, uri).await else { return vec!["(The source could not be read.)".into()] };
        let first = line.saturating_sub(LINES_AROUND).max(1);
        let last = line.saturating_add(LINES_AROUND).min(source.line_count());
        let lines = gate.lines(&source, first, last).into_iter();
        lines.map(|(number, text)| format!("{} {number:>4}  {text}", mark(number == line))).collect()
    }
}

/// Whether the stop is in the tree, and its root has not been changed by hand since it was made.
fn belongs_to(origin: &Origin, stop: &Stop) -> bool {
    let is_in_tree = origin.walk().iter().any(|node| node.read_at == Some(stop.id) || node.stop == Some(stop.id));
    let last_write = stop.written.iter().rfind(|change| change.name == origin.name);
    is_in_tree && last_write.is_none_or(|change| origin.value.as_ref() == Some(&change.value))
}

fn mark(is_meant: bool) -> char {
    if is_meant { '>' } else { ' ' }
}

fn dump_facts(dump: &Dump) -> Vec<String> {
    let facts = [("Dump", &dump.error), ("Class", &dump.exception), ("Text", &dump.text), ("Time", &dump.time)];
    let known = facts.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label:<9}{text}"));
    known.chain(dump.exceptions.iter().map(|raised| format!("Raised   {}: {}", raised.class, raised.text))).collect()
}

fn at_most(count: usize, mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > count {
        let more = lines.split_off(count).len();
        lines.push(format!("… and {more} more lines"));
    }
    lines
}

fn stack_lines(stop: &Stop, shown: usize) -> Vec<String> {
    let frames = stop.frames.iter().enumerate().filter(|(index, frame)| !frame.is_system || *index <= shown);
    let lines =
        frames.map(|(index, frame)| format!("{} {}  {}", mark(index == shown), frame.position(), frame.procedure));
    at_most(MAX_FRAMES, lines.collect())
}

fn value_lines(gate: &Gate, values: &Values, nodes: Vec<Node>) -> Vec<String> {
    if !values.is_read() {
        return vec!["(The values of this frame were not read at this stop.)".into()];
    }

    let mut lines = Vec::new();
    for branch in values.branches(nodes, 3) {
        add_value(gate, &branch, &mut lines);
    }
    at_most(MAX_VALUES, lines)
}

/// A structure is listed by its components, since its preview is cut.
fn add_value(gate: &Gate, branch: &Branch, lines: &mut Vec<String>) {
    let Node { path, variable } = &branch.node;
    if variable.shape == Shape::Structure && !branch.parts.is_empty() {
        for part in &branch.parts {
            add_value(gate, part, lines);
        }
        return;
    }

    let text = format!("{}{}", variable.text(), if variable.is_cut { "…" } else { "" });
    lines.push(format!("{} = {}", gate.code(path), gate.value(path, &text)));
}

impl Ticket {
    /// One line with no secret and no control character.
    fn clean(&self, text: &str, max_characters: usize) -> String {
        let text = self.gate.text(text);
        let plain = |character: char| match character {
            '\t' | '\n' | '\r' => ' ',
            _ if character.is_control() => char::REPLACEMENT_CHARACTER,
            _ => character,
        };
        let mut characters = text.trim_end().chars().map(plain);
        let shown: String = characters.by_ref().take(max_characters).collect();
        if characters.next().is_some() { shown + "…" } else { shown }
    }

    fn begin(&mut self, title: &str, facts: Vec<String>) {
        let title = self.clean(title, MAX_VALUE_CHARACTERS).replace('`', "'");
        self.text =
            format!("# Handover: `{title}`\n\nThis holds business data and source. Check it before you share it.\n");
        self.block(facts);
    }

    fn section(&mut self, heading: &str, lines: Vec<String>) {
        self.text += &format!("\n## {heading}\n");
        self.block(lines);
    }

    /// The fence is longer than any run of backticks inside.
    fn block(&mut self, lines: Vec<String>) {
        let body = lines.iter().map(|line| self.clean(line, MAX_LINE_CHARACTERS)).collect::<Vec<_>>().join("\n");
        let longest = body.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.text += &format!("\n{fence}\n{body}\n{fence}\n");
    }

    fn add_origin(&self, node: &Origin, depth: usize, lines: &mut Vec<String>) {
        let indent = "  ".repeat(depth);
        let value = node.value.as_ref().map_or(NOT_READ.into(), |value| self.gate.value(&node.name, value));
        let mut line = indent.clone();
        if !node.name.is_empty() {
            line += &format!("{} = {}  ", self.gate.code(&node.name), self.clean(&value, MAX_VALUE_CHARACTERS));
        }
        if let Some(expected) = &node.expected {
            line +=
                &format!("(expected {})  ", self.clean(&self.gate.value(&node.name, expected), MAX_VALUE_CHARACTERS));
        }
        if let Some((source, number)) = &node.place {
            let statement = self.gate.shortened_code(node.statement.as_deref().unwrap_or_default());
            line += &format!("← {}:{number}  {statement}", source.title());
        }
        if let Some(outcome) = &node.outcome {
            line += &format!("  ({outcome})");
        }
        lines.push(line);

        if let Some(note) = &node.note {
            let label = match node.concern {
                Concern::Suspicious => "Suspicious",
                Concern::Gap => "Gap",
                Concern::None | Concern::Odd => "Note",
            };
            lines.push(format!("{indent}  {label}: {note}"));
        }
        for child in node.children() {
            self.add_origin(child, depth + 1, lines);
        }
    }
}
