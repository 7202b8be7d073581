//! The text of an explanation's rows.

use ratatui::style::Style;
use ratatui::text::Line;

use crate::engine::{Concern, Explanation, Origin, SourceUri, Suspect};
use crate::tui::context::Context;
use crate::tui::panes::list::Branch;
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MAX_VALUE_WIDTH: usize = 32;
const MIN_STATEMENT_WIDTH: usize = 20;
const MAX_LINE_WIDTH: usize = 160;
/// Below this width a place gives its line and its include, and leaves out the object's name.
const WIDTH_FOR_WHOLE_PLACES: usize = 100;

pub fn shown(value: &str) -> String {
    if value.trim().is_empty() { "(empty)".into() } else { text::cut(value, MAX_VALUE_WIDTH) }
}

/// What has gone wrong, and what the ranking rests on.
pub fn heading(cx: &Context, explanation: &Explanation, width: usize) -> Line<'static> {
    let root = &explanation.tree;
    let guess = match explanation.compared_tests {
        0 => "Best guesses:".into(),
        count => format!("Best guesses, with {}:", text::counted(count as u64, "other test")),
    };

    let mut line = Line::default();
    if let Some(expected) = &root.expected {
        let got = root.value.as_ref().map(|value| format!(", got {}", shown(value))).unwrap_or_default();
        let symptom = format!(" Expected {}{got}.", shown(expected));
        line.push_span(span(text::cut(&symptom, width.saturating_sub(text::width(&guess) + 1)), Style::new().bold()));
    }
    line.push_span(span(format!(" {guess}"), cx.theme.quiet));
    line
}

pub fn of_suspect(cx: &Context, suspect: &Suspect, rank: usize, width: usize) -> Line<'static> {
    let theme = &cx.theme;
    let mark = span(if suspect.is_fact { "!" } else { " " }, theme.bad.bold());
    let mut line = Line::from(vec![mark, span(format!("{rank} "), theme.accent.bold())]);
    if let Some(transport) = cx.engine.repository().recent_transport(&suspect.source, suspect.line) {
        line.push_span(span(format!("Δ {transport} "), theme.warning));
    }
    end_with_statement(theme, &mut line, &suspect.statement, &place(&suspect.source, suspect.line, width), width);
    line
}

pub fn of_reason(theme: &Theme, suspect: &Suspect, reason: &str) -> Line<'static> {
    span(format!("     {reason}"), if suspect.is_fact { theme.bad } else { theme.quiet }).into()
}

fn mark_of(theme: &Theme, concern: Concern) -> (&'static str, Style) {
    match concern {
        Concern::Suspicious => ("!", theme.bad.bold()),
        Concern::Gap => ("?", theme.warning),
        Concern::None | Concern::Odd => (" ", theme.quiet),
    }
}

pub fn of_note(theme: &Theme, node: &Origin, depth: usize, note: &str) -> Line<'static> {
    span(format!("  {}{note}", Branch::leaf(depth + 1).mark()), mark_of(theme, node.concern).1).into()
}

/// `rank` is that of the suspect which the node stands for.
pub fn of_node(theme: &Theme, node: &Origin, branch: Branch, rank: Option<usize>, width: usize) -> Line<'static> {
    // A folded node answers for what is below it.
    let concern = if branch.is_open == Some(false) { node.worst_concern() } else { node.concern };
    let mark = match (mark_of(theme, concern), rank) {
        ((" ", _), Some(rank)) => span(rank.to_string(), theme.accent.bold()),
        ((mark, style), _) => span(mark, style),
    };
    let mut line = Line::from(vec![mark, branch.mark().into(), span(named_value(node), Style::new().bold())]);

    if let (Some((source, number)), Some(statement)) = (&node.place, &node.statement) {
        line.push_span(span(joint(node), theme.quiet));
        let place = place(source, *number, width);

        // A long name gives way to the statement, and keeps the value at its end.
        let excess = (line.width() + MIN_STATEMENT_WIDTH + text::width(&place)).saturating_sub(width);
        let named = &mut line.spans[2];
        let kept = named.width().saturating_sub(excess).max(MIN_STATEMENT_WIDTH);
        named.content = text::cut_middle(&named.content, kept).into();
        end_with_statement(theme, &mut line, statement, &place, width);
    } else if let Some(note) = node.note.as_ref().filter(|_| has_room_for_note(node, branch.depth, width)) {
        line.push_span(span(format!("  {note}"), mark_of(theme, node.concern).1));
    }
    line
}

/// A note stands where the statement would, if there is none and it fits.
pub fn has_room_for_note(node: &Origin, depth: usize, width: usize) -> bool {
    let needed = depth + 6 + text::width(&named_value(node)) + node.note.as_deref().map_or(0, text::width);
    node.statement.is_none() && needed <= width
}

fn place(source: &SourceUri, line: u32, width: usize) -> String {
    match source.include() {
        _ if width >= WIDTH_FOR_WHOLE_PLACES => format!(" {}:{line} ", source.title()),
        "main" => format!(" :{line} "),
        _ => format!(" {}:{line} ", source.include_label()),
    }
}

/// The places line up at the right edge, and a long statement gives way to them.
fn end_with_statement(theme: &Theme, line: &mut Line<'static>, statement: &str, place: &str, width: usize) {
    let room = width.min(MAX_LINE_WIDTH).saturating_sub(line.width() + text::width(place));
    line.push_span(text::pad(statement, room.max(MIN_STATEMENT_WIDTH), false));
    line.push_span(span(place, theme.accent));
}

/// A decision has its outcome in place of a value.
fn named_value(node: &Origin) -> String {
    if let Some(outcome) = &node.outcome {
        return outcome.clone();
    }
    match node.value.as_deref() {
        Some("") => format!("{} is empty", node.name),
        Some(value) => format!("{} = {}", node.name, text::cut(value, MAX_VALUE_WIDTH)),
        None => node.name.clone(),
    }
}

/// What stands between a node's value and its statement.
fn joint(node: &Origin) -> &'static str {
    match (&node.outcome, node.name.is_empty()) {
        (Some(_), _) => ": ",
        (None, true) => "",
        (None, false) => " ← ",
    }
}
