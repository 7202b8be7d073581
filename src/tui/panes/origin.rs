//! Where a value came from, as a tree. It opens on the way to what is suspicious.

use std::collections::HashSet;

use ratatui::style::Style;
use ratatui::text::Line;

use super::list::{Branch, List, Row, Viewport, row_to_fold};
use crate::engine::{At, Concern, Origin, Start};
use crate::tui::context::{Context, Request};
use crate::tui::text::{self, span};

/// Apart from the ways to concerns, so many levels are open at first.
const OPEN_LEVELS: usize = 2;
const MAX_VALUE_WIDTH: usize = 32;
const MIN_STATEMENT_WIDTH: usize = 20;
const MAX_LINE_WIDTH: usize = 160;

#[derive(Default)]
pub struct OriginPane {
    viewport: Viewport,
    root: Option<Origin>,
    /// What was asked, so that it can be asked again of a traced run. A failed test has been traced already.
    question: Option<(At, Start)>,
    open: HashSet<Trail>,
}

/// The index of a node among its parent's, for each level below the root.
type Trail = Vec<usize>;

pub struct Item {
    trail: Trail,
    branch: Branch,
    /// A line of the node's note, in place of the node itself.
    note: Option<String>,
}

impl OriginPane {
    pub fn show(&mut self, cx: &Context, root: Origin, question: Option<(At, Start)>) {
        self.open.clear();
        open_ways(&root, &mut Trail::new(), &mut self.open);
        self.root = Some(root);
        self.question = question;
        self.viewport.cursor.go_to(0);
        if !self.go_to_suspect(cx) {
            self.viewport.cursor.go_to(self.heading(cx).len());
        }
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn root(&self) -> Option<&Origin> {
        self.root.as_ref()
    }

    pub fn question(&self) -> Option<&(At, Start)> {
        self.question.as_ref()
    }

    pub fn selected_node(&self, cx: &Context) -> Option<&Origin> {
        match self.selected(cx)? {
            Row::Item(item) => self.node(&item.trail),
            Row::Note(_) => None,
        }
    }

    /// Goes to the next suspicious value, and after the last to the first. Tells whether there is one.
    pub fn go_to_suspect(&mut self, cx: &Context) -> bool {
        let rows = self.rows(cx);
        let here = self.viewport.cursor.index(rows.len());
        let is_suspect = |index: &usize| match &rows[*index] {
            Row::Item(Item { trail, note: None, .. }) => {
                self.node(trail).is_some_and(|node| node.concern == Concern::Suspicious)
            }
            _ => false,
        };
        let Some(next) = (here + 1..rows.len()).chain(0..rows.len().min(here + 1)).find(is_suspect) else {
            return false;
        };
        self.viewport.cursor.go_to(next);
        true
    }

    fn node(&self, trail: &[usize]) -> Option<&Origin> {
        trail.iter().try_fold(self.root.as_ref()?, |node, index| node.children().nth(*index))
    }

    fn heading(&self, cx: &Context) -> Vec<Row<Item>> {
        let all = self.root.as_ref().map(Origin::walk).unwrap_or_default();
        let count = |concern| all.iter().filter(|node| node.concern == concern).count() as u64;
        let mut heading = match count(Concern::Suspicious) {
            0 => "Each value stands with its statement, and each decision with its outcome.".into(),
            suspects => format!("{}, marked !.", text::counted(suspects, "suspicious value")),
        };
        if count(Concern::Gap) > 0 {
            heading += " The recording has gaps, marked ?.";
            if self.question.is_some() && !cx.state.system.is_replay {
                heading += &format!(" {} runs again with a trace.", cx.keymap.label("trace_again"));
            }
        }
        self.viewport.notes(cx, &heading)
    }

    fn add_items(&self, node: &Origin, trail: &mut Trail, items: &mut Vec<Item>) {
        let depth = trail.len();
        let is_open = node.children().next().map(|_| self.open.contains(trail));
        items.push(Item { trail: trail.clone(), branch: Branch { depth, is_open }, note: None });

        let part = node.deciding_part.as_ref().map(|part| format!("Settled by {part}."));
        let note = node.note.clone().filter(|_| !self.fits_in_line(node, depth));
        let remarks: Vec<String> = part.into_iter().chain(note).collect();
        if !remarks.is_empty() {
            for line in text::wrap(&remarks.join(" "), self.viewport.width().saturating_sub(depth + 6)) {
                items.push(Item { trail: trail.clone(), branch: Branch::leaf(depth + 1), note: Some(line) });
            }
        }
        if is_open != Some(true) {
            return;
        }
        for (index, child) in node.children().enumerate() {
            trail.push(index);
            self.add_items(child, trail, items);
            trail.pop();
        }
    }

    /// A note stands where the statement would, if there is none and it fits.
    fn fits_in_line(&self, node: &Origin, depth: usize) -> bool {
        let needed = depth + 6 + text::width(&named_value(node)) + node.note.as_deref().map_or(0, text::width);
        node.statement.is_none() && needed <= self.viewport.width()
    }

    fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        if let Some(root) = &self.root {
            self.add_items(root, &mut Trail::new(), &mut items);
        }
        items
    }
}

fn open_ways(node: &Origin, trail: &mut Trail, open: &mut HashSet<Trail>) {
    // A jump says little without the condition that led to it.
    let is_bare_decision = node.outcome.is_some() && node.from.is_empty();
    if trail.len() < OPEN_LEVELS || is_bare_decision || node.worst_concern() == Concern::Suspicious {
        open.insert(trail.clone());
    }
    for (index, child) in node.children().enumerate() {
        trail.push(index);
        open_ways(child, trail, open);
        trail.pop();
    }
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

impl List for OriginPane {
    type Item = Item;

    fn title(&self, _: &Context) -> String {
        "Origin".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        let mut rows = self.heading(cx);
        rows.extend(self.items().into_iter().map(Row::Item));
        rows
    }

    fn line(&self, cx: &Context, item: &Item, width: usize) -> Line<'static> {
        let Some(node) = self.node(&item.trail) else { return Line::default() };
        let theme = &cx.theme;
        // A folded node answers for what is below it.
        let concern = if item.branch.is_open == Some(false) { node.worst_concern() } else { node.concern };
        let (mark, style) = match concern {
            Concern::Suspicious => ("!", theme.bad.bold()),
            Concern::Gap => ("?", theme.warning),
            Concern::None => (" ", theme.quiet),
        };
        let note_style = if node.concern == Concern::None { theme.quiet } else { style };
        if let Some(note) = &item.note {
            return vec![span(format!("  {}", item.branch.mark()), Style::new()), span(note, note_style)].into();
        }
        let mut line = Line::from(vec![
            span(mark, style),
            item.branch.mark().into(),
            span(named_value(node), Style::new().bold()),
        ]);
        match (&node.place, &node.statement, &node.note) {
            (Some((source, number)), Some(statement), _) => {
                line.push_span(span(joint(node), theme.quiet));
                // The places line up at the right edge, and a long statement gives way to them.
                let place = format!(" {}:{number} ", source.title());
                let excess = (line.width() + MIN_STATEMENT_WIDTH + text::width(&place)).saturating_sub(width);
                // A long name gives way too, and keeps the value at its end.
                let named = &mut line.spans[2];
                let kept = named.width().saturating_sub(excess).max(MIN_STATEMENT_WIDTH);
                named.content = text::cut_middle(&named.content, kept).into();
                let room = width.min(MAX_LINE_WIDTH).saturating_sub(line.width() + text::width(&place));
                line.push_span(text::pad(statement, room.max(MIN_STATEMENT_WIDTH), false));
                line.push_span(span(place, theme.accent));
            }
            (_, _, Some(note)) if self.fits_in_line(node, item.branch.depth) => {
                line.push_span(span(format!("  {note}"), note_style));
            }
            _ => {}
        }
        line
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        let Some(node) = self.node(&item.trail) else { return };
        let stop = if node.place.is_some() { node.stop } else { node.stop.or(node.read_at) };
        if let Some(stop) = stop {
            cx.request(Request::ShowStop(stop));
        } else if let Some((source, line)) = node.place.clone() {
            cx.request(Request::Visit(source, line));
        }
    }

    fn fold(&mut self, cx: &Context, open: bool) {
        let rows = self.rows(cx);
        let branch = |row: &Row<Item>| if let Row::Item(item) = row { item.branch } else { Branch::leaf(0) };
        if let Some(Row::Item(item)) = row_to_fold(&rows, branch, &mut self.viewport.cursor, open)
            && !self.open.remove(&item.trail)
        {
            self.open.insert(item.trail.clone());
        }
    }
}
