//! What stands beside a line of source: the trouble with its breakpoint, the values it uses, or the breakpoint's terms.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use indexmap::IndexSet;
use ratatui::text::Span;

use super::rows::MAX_DRAWN_BYTES;
use crate::abap::path::Path;
use crate::abap::source::StatementKind;
use crate::engine::{Arming, Breakpoint, Course, SYSTEM_FIELDS, Source, Values, Who};
use crate::tui::context::Context;
use crate::tui::panes::breakpoints;
use crate::tui::text::{self, span};

const MIN_MESSAGE_WIDTH: usize = 14;
const MAX_VALUE_WIDTH: usize = 28;
const MAX_CURRENT_VALUE_WIDTH: usize = 60;

/// It is made once for each frame that is drawn.
pub(super) struct Remarks<'a> {
    cx: &'a Context,
    source: &'a Source,
    /// The text of each value, by the name that the code uses for it.
    values: HashMap<String, String>,
    /// The line at which the shown frame stands, if that is in this source.
    frame_line: Option<u32>,
    /// The lines of the statement that it stands at.
    statement: Option<RangeInclusive<u32>>,
    course: Option<Course>,
}

impl<'a> Remarks<'a> {
    pub fn new(cx: &'a Context, source: &'a Source, course: Option<&Course>) -> Self {
        let frame = cx.shown_frame().filter(|frame| frame.source.as_ref() == Some(&source.uri));
        let frame_line = frame.map(|frame| frame.line).filter(|line| (1..=source.line_count()).contains(line));
        let statement = frame_line.map(|line| source.statement_lines(line));
        let values = cx.values().map(|values| texts_by_name(values, source, frame_line)).unwrap_or_default();
        Self {
            cx,
            source,
            values,
            frame_line,
            statement,
            course: course.filter(|course| course.source == source.uri).cloned(),
        }
    }

    /// Whether the run has passed the line over, in this call and this pass.
    pub fn is_skipped(&self, number: u32) -> bool {
        self.course.as_ref().is_some_and(|course| course.skipped.contains(&number)) && !self.is_in_statement(number)
    }

    pub fn statement(&self) -> Option<&RangeInclusive<u32>> {
        self.statement.as_ref()
    }

    pub fn is_in_statement(&self, number: u32) -> bool {
        self.statement().is_some_and(|statement| statement.contains(&number))
    }

    /// For a line of the current statement: its names if their values have no room beside it, and else none.
    pub fn names_without_room(&self, number: u32, width: usize) -> IndexSet<String> {
        let names = self.names_with_values(number);
        let has_room = self.notice(number, width).is_none() && self.whole_values(&names, width).is_some();
        if has_room { IndexSet::new() } else { names }
    }

    /// The values of these names, in as many rows as they take.
    pub fn value_rows(&self, names: &[String], width: usize) -> Vec<String> {
        let mut rows: Vec<String> = Vec::new();
        for name in names.iter().collect::<IndexSet<_>>() {
            let pair = self.pair(name, MAX_CURRENT_VALUE_WIDTH);
            match rows.last_mut() {
                Some(row) if text::width(row) + 2 + text::width(&pair) <= width => *row += &format!("  {pair}"),
                Some(_) => rows.push(format!("      {pair}")),
                None => rows.push(format!("    « {pair}")),
            }
        }
        rows
    }

    fn pair(&self, name: &str, value_width: usize) -> String {
        let value = if self.values[name].is_empty() { "''" } else { &self.values[name] };
        format!("{} = {}", name.to_lowercase(), text::cut(value, value_width))
    }

    fn whole_values(&self, names: &IndexSet<String>, width: usize) -> Option<String> {
        let pairs: Vec<_> = names.iter().map(|name| self.pair(name, MAX_CURRENT_VALUE_WIDTH)).collect();
        Some(pairs.join("  ")).filter(|text| fits(text, width))
    }

    pub fn beside(&self, number: u32, width: usize) -> Span<'static> {
        if let Some(notice) = self.notice(number, width) {
            return notice;
        }

        if let Some(passes) = self.course.as_ref().and_then(|course| course.loops.get(&number))
            && !self.is_in_statement(number)
        {
            return span(format!("↻ {passes}"), self.cx.theme.accent.italic());
        }

        let names = self.names_with_values(number);
        let remark = if names.is_empty() {
            self.cx.state.breakpoints.at(&self.source.uri, number).map(terms)
        } else if self.is_in_statement(number) {
            self.whole_values(&names, width)
        } else {
            self.values_text(number, &names, width)
        };
        match remark {
            Some(remark) if !remark.is_empty() => span(format!("« {remark}"), self.cx.theme.quiet.italic()),
            _ => Span::default(),
        }
    }

    /// What goes before any values: the trouble with the line's breakpoint, or the change that it has made.
    fn notice(&self, number: u32, width: usize) -> Option<Span<'static>> {
        let theme = &self.cx.theme;
        let breakpoint = self.cx.state.breakpoints.at(&self.source.uri, number);
        if let Some(breakpoint) = breakpoint
            && breakpoint.arming() != Arming::Disabled
            && let Some(message) = breakpoint.message()
        {
            return Some(if width < MIN_MESSAGE_WIDTH {
                Span::default()
            } else {
                span(format!("← {message}"), theme.bad)
            });
        }

        if let Some(stop) = self.cx.stop()
            && stop.changed_at == Some(number)
            && stop.top().source.as_ref() == Some(&self.source.uri)
        {
            return Some(span(format!("← changed {}", stop.reason.detail().unwrap_or_default()), theme.warning.bold()));
        }
        None
    }

    /// Whether the line is in the shown frame's procedure, and the frame has reached it.
    fn is_reached(&self, number: u32) -> bool {
        let Some(frame_line) = self.frame_line else { return false };
        let procedure = self.source.procedure_at(number);
        number <= frame_line
            && !self.is_skipped(number)
            && procedure == self.source.procedure_at(frame_line)
            && procedure.is_none_or(|procedure| number >= procedure.entry_line)
    }

    fn names_with_values(&self, number: u32) -> IndexSet<String> {
        let line = self.source.line(number);
        let is_current = self.is_in_statement(number);
        if !(is_current || self.is_reached(number)) || line.len() >= MAX_DRAWN_BYTES {
            return IndexSet::new();
        }

        let mut paths = self.source.paths_in(number);
        // Beside an earlier line, a system field would be taken for what it was then.
        paths.retain(|path| self.values.contains_key(path.as_str()) && (is_current || !path.is_system_field()));
        paths.into_iter().map(String::from).collect()
    }

    /// Gives as many whole values as fit, since a number that is cut off would be a wrong one.
    fn values_text(&self, number: u32, names: &IndexSet<String>, width: usize) -> Option<String> {
        let pairs: Vec<_> = names.iter().map(|name| self.pair(name, MAX_VALUE_WIDTH)).collect();
        for count in (1..=pairs.len()).rev() {
            let text = pairs[..count].join("  ");
            if fits(&text, width) {
                return Some(text);
            }
        }

        // A value with no name reads as what the line has assigned, so it stands only for that.
        let first = names.first()?;
        let has_run = self.frame_line.is_some_and(|frame_line| number < frame_line);
        if has_run && assigned_in(self.source, number).is_some_and(|target| *target == first.as_str()) {
            return Some(text::cut(&self.values[first], MAX_VALUE_WIDTH)).filter(|value| fits(value, width));
        }
        None
    }
}

/// Whether a remark fits into so many columns, with the `« ` before it.
fn fits(remark: &str, width: usize) -> bool {
    text::width(remark) + 2 <= width
}

fn texts_by_name(values: &Values, source: &Source, frame_line: Option<u32>) -> HashMap<String, String> {
    let mut texts = HashMap::new();
    for node in values.walk().into_iter().chain(SYSTEM_FIELDS.iter().filter_map(|name| values.find(name))) {
        let text = values.text(&node);
        if text == "{…}" {
            continue;
        }
        // The code may name an attribute without `ME->`, unless a local variable has the same name.
        let attribute = node.path.without_me();
        if attribute != node.path {
            texts.entry(attribute.into()).or_insert_with(|| text.clone());
        }
        texts.insert(node.path.into(), text);
    }

    // After `IN`, a name stands for the rows and not for its header line.
    let statement = frame_line.and_then(|line| source.statement_at(line));
    for name in statement.map(|statement| statement.ranges()).unwrap_or_default() {
        texts.remove(name.as_str());
        texts.extend(values.ranges(&name).map(|ranges| (name.into(), ranges)));
    }
    texts
}

/// The target of the assignment that starts in a line.
fn assigned_in(source: &Source, line: u32) -> Option<&Path> {
    let statement = source.statement_at(line)?;
    if statement.kind() != StatementKind::Assignment || statement.first_line() != line {
        return None;
    }
    Some(&statement.flow().own_writes().last()?.target)
}

fn terms(breakpoint: &Breakpoint) -> String {
    let author = if breakpoint.set_by == Who::Ai { " set by the AI" } else { "" };
    (breakpoints::terms(breakpoint) + author).trim().into()
}
