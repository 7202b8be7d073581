//! A stop as Markdown for a ticket. Whatever comes from the system stands in a code block, so that it stays text.

use std::sync::Arc;

use super::{Concern, Origin};
use crate::engine::export::NOT_READ;
use crate::engine::{
    At, Branch, Dump, Engine, Error, Kind, Node, Reason, Result, Shape, SourceUri, Stop, StopId, Values,
};

const LINES_AROUND: u32 = 8;
const MAX_FRAMES: usize = 30;
const MAX_VALUES: usize = 100;
const MAX_ORIGIN_LINES: usize = 120;
const MAX_LINE_CHARACTERS: usize = 260;
const MAX_VALUE_CHARACTERS: usize = 120;
/// A variable with one of these in its name is taken to hold a secret.
const SECRET_NAMES: [&str; 9] =
    ["PASSW", "PWD", "SECRET", "TOKEN", "APIKEY", "API_KEY", "AUTHORIZATION", "COOKIE", "CREDENTIAL"];
/// A shorter value would be found all over the text.
const MIN_SECRET_CHARACTERS: usize = 4;
const HIDDEN: &str = "(hidden)";

#[derive(Default)]
struct Ticket {
    text: String,
    /// These are hidden wherever they stand, such as in a literal or in a copy.
    secrets: Vec<String>,
}

impl Engine {
    /// With no stop, it is about a dump that could not be attached to.
    pub async fn ticket(&self, at: Option<At>, origin: Option<&Origin>) -> Result<String> {
        let state = self.snapshot();
        let mut ticket = Ticket::default();
        let mut facts = vec![format!("System   {} {}", state.system.name, state.system.client)];
        let Some(at) = at else {
            let none =
                || Error::new(Kind::NotStopped, "A handover is about a stop or a dump. Stop a run, or go back to one.");
            let dump = state.dump().ok_or_else(none)?;
            ticket.begin(&dump.error, facts.into_iter().chain(dump_facts(dump)));
            if let Some(place) = &dump.place
                && let Some(line) = self.line_of(place).await
            {
                ticket.section("Source", self.source_lines(None, &place.source, line).await);
            }
            return Ok(ticket.text);
        };
        let nodes = self.compute(at, &state.watches).await?.in_view(&state.watches);
        let values = self.open_deeply(at, nodes.iter().take(MAX_VALUES).cloned().collect(), 0).await?;
        let stop = self.stop(at.stop)?;
        ticket.note_secrets(&stop, origin);

        let frame = self.located(&stop.frames[at.frame]).await;
        let run = self.past(at.stop).ok().map(|past| past.run);
        if let Some(run) = run {
            facts.push(format!("Run      {}", self.recording(Some(run), |recording| recording.title.clone())?));
        }
        facts.push(format!("Place    {} in {}", frame.position(), frame.procedure));
        let detail = match &stop.reason {
            Reason::Watchpoint(change) if is_secret(&change.name) => Some(change.name.clone()),
            reason => reason.detail(),
        };
        facts.push(format!("Stopped  {} {}", stop.reason.name(), detail.unwrap_or_default()));
        facts.extend(self.dump_at(&stop).iter().flat_map(|dump| dump_facts(dump)));
        ticket.begin(&frame.position(), facts);
        if let Some(uri) = &frame.source
            && frame.line > 0
        {
            ticket.section("Source", self.source_lines(Some(at.stop), uri, frame.line).await);
        }
        ticket.section("Stack", stack_lines(&stop, at.frame));
        ticket.section("Values", value_lines(&values, nodes));
        if let Some(origin) = origin {
            let its_run = origin.stop.or(origin.read_at).and_then(|stop| self.past(stop).ok()).map(|past| past.run);
            let mut lines = Vec::new();
            ticket.add_origin(origin, 0, &mut lines);
            let heading = if its_run == run { "Origin" } else { "Origin, from another run" };
            ticket.section(heading, at_most(MAX_ORIGIN_LINES, lines));
        }
        Ok(ticket.text)
    }

    /// The dump that the stop's run has ended in. Only the latest run's is kept.
    fn dump_at(&self, stop: &Stop) -> Option<Arc<Dump>> {
        let held = self.read(|state| state.run_at(stop.id).ok().and_then(|run| run.dump.clone()));
        let has_dumped =
            |run| self.recording(Some(run), |kept| kept.stops.back().is_some_and(|last| last.reason == Reason::Dump));
        let is_latest =
            self.past(stop.id).is_ok_and(|past| self.is_latest_run(past.run) && has_dumped(past.run) == Ok(true));
        if held.is_none() && is_latest { self.read(|state| state.dump().cloned()) } else { held }
    }

    async fn source_lines(&self, stop: Option<StopId>, uri: &SourceUri, line: u32) -> Vec<String> {
        let Ok(source) = self.source_at(stop, uri).await else { return vec!["(The source could not be read.)".into()] };
        let numbers =
            line.saturating_sub(LINES_AROUND).max(1)..=line.saturating_add(LINES_AROUND).min(source.line_count());
        numbers.map(|number| format!("{} {number:>4}  {}", mark(number == line), source.line(number))).collect()
    }
}

fn mark(is_meant: bool) -> char {
    if is_meant { '>' } else { ' ' }
}

fn is_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    SECRET_NAMES.iter().any(|word| name.contains(word))
}

fn dump_facts(dump: &Dump) -> Vec<String> {
    let facts = [("Dump", &dump.error), ("Class", &dump.exception), ("Text", &dump.text), ("Time", &dump.time)];
    facts.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label:<9}{text}")).collect()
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

/// A structure is listed by its components, since its preview is cut.
fn value_lines(values: &Values, nodes: Vec<Node>) -> Vec<String> {
    fn add(branch: &Branch, lines: &mut Vec<String>) {
        let Node { path, variable } = &branch.node;
        if variable.shape == Shape::Structure && !branch.parts.is_empty() {
            for part in &branch.parts {
                add(part, lines);
            }
        } else if is_secret(path) && !variable.value.is_empty() {
            lines.push(format!("{path} = {HIDDEN}"));
        } else {
            lines.push(format!("{path} = {}{}", variable.text(), if variable.is_cut { "…" } else { "" }));
        }
    }
    if !values.is_read() {
        return vec!["(The values of this frame were not read at this stop.)".into()];
    }
    let mut lines = Vec::new();
    for branch in values.branches(nodes, 3) {
        add(&branch, &mut lines);
    }
    at_most(MAX_VALUES, lines)
}

impl Ticket {
    fn note_secrets(&mut self, stop: &Stop, origin: Option<&Origin>) {
        for node in stop.values.values().flat_map(|values| values.walk()) {
            if is_secret(&node.path) && node.variable.shape == Shape::Elementary {
                self.secrets.push(node.variable.value.clone());
            }
        }
        let nodes = origin.into_iter().flat_map(Origin::walk).filter(|node| is_secret(&node.name));
        self.secrets.extend(nodes.filter_map(|node| node.value.clone()));
        self.secrets.retain(|secret| secret.chars().count() >= MIN_SECRET_CHARACTERS && secret != super::NOT_SAVED);
        // One may hold another.
        self.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    /// One line with no secret and no control character.
    fn clean(&self, text: &str, max_characters: usize) -> String {
        let mut text = text.to_owned();
        for secret in &self.secrets {
            text = text.replace(secret, HIDDEN);
        }
        let plain = |character: char| match character {
            '\t' | '\n' | '\r' => ' ',
            _ if character.is_control() => char::REPLACEMENT_CHARACTER,
            _ => character,
        };
        let mut characters = text.trim_end().chars().map(plain);
        let shown: String = characters.by_ref().take(max_characters).collect();
        if characters.next().is_some() { shown + "…" } else { shown }
    }

    fn begin(&mut self, title: &str, facts: impl IntoIterator<Item = String>) {
        let title = self.clean(title, MAX_VALUE_CHARACTERS).replace('`', "'");
        self.text =
            format!("# Handover: `{title}`\n\nThis holds business data and source. Check it before you share it.\n");
        self.block(facts.into_iter().collect());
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
        let value = match node.value.as_deref() {
            _ if is_secret(&node.name) => HIDDEN,
            // A preview may end in the middle of a secret.
            Some(preview) if preview.starts_with(['{', '→']) && !self.secrets.is_empty() => "{…}",
            value => value.unwrap_or(NOT_READ),
        };
        let mut line = indent.clone();
        if !node.name.is_empty() {
            line += &format!("{} = {}  ", node.name, self.clean(value, MAX_VALUE_CHARACTERS));
        }
        if let Some((source, number)) = &node.place {
            line += &format!("← {}:{number}  {}", source.title(), node.statement.as_deref().unwrap_or_default());
        }
        lines.push(line);
        if let Some(note) = &node.note {
            let label = match node.concern {
                Concern::Suspicious => "Suspicious",
                Concern::Gap => "Gap",
                Concern::None => "Note",
            };
            lines.push(format!("{indent}  {label}: {note}"));
        }
        for from in &node.from {
            self.add_origin(from, depth + 1, lines);
        }
    }
}
