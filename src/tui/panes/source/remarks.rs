//! What stands beside a line of source: the trouble with its breakpoint, the values it uses, or the breakpoint's terms.

use std::collections::HashMap;

use indexmap::IndexSet;
use ratatui::text::Span;

use super::view::MAX_DRAWN_BYTES;
use crate::abap::usage;
use crate::engine::{Arming, Breakpoint, Source, Values, Who};
use crate::tui::context::Context;
use crate::tui::panes::breakpoints;
use crate::tui::text::{self, span};

const MIN_MESSAGE_WIDTH: usize = 14;
const MAX_VALUE_WIDTH: usize = 28;

/// It is made once for each frame that is drawn.
pub(super) struct Remarks<'a> {
    cx: &'a Context,
    source: &'a Source,
    /// The text of each value, by the name that the code uses for it.
    values: HashMap<String, String>,
    /// The line at which the shown frame stands, if that is in this source.
    frame_line: Option<u32>,
}

impl<'a> Remarks<'a> {
    pub fn new(cx: &'a Context, source: &'a Source) -> Self {
        let frame = cx.shown_frame().filter(|frame| frame.source.as_ref() == Some(&source.uri));
        let values = cx.values().map(|values| texts_by_name(values)).unwrap_or_default();
        Self { cx, source, values, frame_line: frame.map(|frame| frame.line) }
    }

    pub fn beside(&self, number: u32, width: usize) -> Span<'static> {
        let theme = &self.cx.theme;
        let breakpoint = self.cx.state.breakpoints.at(&self.source.uri, number);
        if let Some(breakpoint) = breakpoint
            && breakpoint.arming() != Arming::Disabled
            && let Some(message) = breakpoint.message()
        {
            return if width < MIN_MESSAGE_WIDTH { Span::default() } else { span(format!("← {message}"), theme.bad) };
        }
        if let Some(stop) = self.cx.stop()
            && stop.changed_at == Some(number)
            && stop.top().source.as_ref() == Some(&self.source.uri)
        {
            return span(format!("← changed {}", stop.reason.detail().unwrap_or_default()), theme.warning.bold());
        }
        let names = self.names_with_values(number);
        let remark = if names.is_empty() { breakpoint.map(terms) } else { self.values_text(number, &names, width) };
        match remark {
            Some(remark) if !remark.is_empty() => span(format!("« {remark}"), theme.quiet.italic()),
            _ => Span::default(),
        }
    }

    /// Whether the line is in the shown frame's procedure, and the frame has reached it.
    fn is_reached(&self, number: u32) -> bool {
        let Some(frame_line) = self.frame_line else { return false };
        let procedure = self.source.procedure_at(number);
        number <= frame_line
            && procedure == self.source.procedure_at(frame_line)
            && procedure.is_none_or(|procedure| number >= procedure.entry_line)
    }

    fn names_with_values(&self, number: u32) -> IndexSet<String> {
        let line = self.source.line(number);
        if !self.is_reached(number) || line.len() >= MAX_DRAWN_BYTES {
            return IndexSet::new();
        }
        usage::names(line).into_iter().filter(|name| self.values.contains_key(name)).collect()
    }

    /// Gives as many whole values as fit, since a number that is cut off would be a wrong one.
    fn values_text(&self, number: u32, names: &IndexSet<String>, width: usize) -> Option<String> {
        let value = |name: &String| text::cut(&self.values[name], MAX_VALUE_WIDTH);
        let fits = |text: &String| text::width(text) + 2 <= width;
        let named: Vec<_> = names.iter().map(|name| format!("{} = {}", name.to_lowercase(), value(name))).collect();
        if let Some(text) = (1..=named.len()).rev().map(|count| named[..count].join("  ")).find(fits) {
            return Some(text);
        }
        // A value with no name reads as what the line has assigned, so it stands only for that.
        let first = names.first()?;
        let has_run = self.frame_line.is_some_and(|frame_line| number < frame_line);
        if has_run && assigned_name(self.source.line(number)).as_ref() == Some(first) {
            return Some(value(first)).filter(fits);
        }
        None
    }
}

fn texts_by_name(values: &Values) -> HashMap<String, String> {
    let mut texts = HashMap::new();
    for node in values.walk() {
        let text = values.text(&node);
        if text == "{…}" {
            continue;
        }
        // The code may name an attribute without `ME->`, unless a local variable has the same name.
        if let Some(attribute) = node.path.strip_prefix("ME->") {
            texts.entry(attribute.to_owned()).or_insert_with(|| text.clone());
        }
        texts.insert(node.path, text);
    }
    texts
}

/// The name on the left of an assignment.
fn assigned_name(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let target = words.next()?;
    if words.next()?.ends_with('=') { usage::names(target).into_iter().next() } else { None }
}

fn terms(breakpoint: &Breakpoint) -> String {
    let author = if breakpoint.set_by == Who::Ai { " set by the AI" } else { "" };
    (breakpoints::terms(breakpoint) + author).trim().into()
}
