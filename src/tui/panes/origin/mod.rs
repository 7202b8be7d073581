//! An explanation: its suspects, and below them its tree, which opens on the way to the suspect that was chosen.

mod lines;

use std::collections::HashSet;

use ratatui::text::Line;

use super::list::{Branch, List, Row, Viewport, row_to_fold};
use crate::engine::{At, Concern, Explanation, Origin, SourceUri, Start, Suspect, Trail};
use crate::tui::context::{Context, Request};
use crate::tui::text;

/// A tree with no suspect has so many levels open at first.
const OPEN_LEVELS: usize = 2;

#[derive(Default)]
pub struct OriginPane {
    viewport: Viewport,
    explanation: Option<Explanation>,
    /// Rises with each explanation, so that a late ranking is not taken for that of a newer one.
    generation: u64,
    /// What was asked, if asking it again of a traced run would close its gaps.
    question: Option<(At, Start)>,
    open: HashSet<Trail>,
    /// The index of the suspect whose reason is shown.
    chosen: usize,
}

pub enum Item {
    /// By its index.
    Suspect(usize),
    /// A line of that suspect's reason.
    Reason(usize, String),
    Node(Trail, Branch),
    /// A line of that node's note.
    Note(Trail, String),
}

impl OriginPane {
    pub fn show(&mut self, cx: &Context, explanation: Explanation, question: Option<(At, Start)>) {
        self.explanation = Some(explanation);
        self.question = question;
        self.generation += 1;
        self.choose(cx, 0);
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Tells whether the cursor is now on another statement. It is only if it was still on the first suspect.
    pub fn take_ranking(&mut self, cx: &Context, generation: u64, ranked: Explanation) -> bool {
        if generation != self.generation || self.explanation.is_none() {
            return false;
        }

        let (selected, place) = (self.selected(cx), self.selected_place(cx));
        self.explanation = Some(ranked);
        if matches!(selected, Some(Row::Item(Item::Suspect(0)))) {
            self.choose(cx, 0);
            return self.selected_place(cx) != place;
        }

        let same = self.suspects().iter().position(|suspect| Some((suspect.source.clone(), suspect.line)) == place);
        match (selected, same) {
            (Some(Row::Item(Item::Node(trail, _) | Item::Note(trail, _))), _) => {
                self.go_to(cx, |item| matches!(item, Item::Node(own, _) if *own == trail));
            }
            (_, same) => self.choose(cx, same.unwrap_or(0)),
        }
        self.selected_place(cx) != place
    }

    pub fn clear(&mut self) {
        *self = Self { generation: self.generation + 1, ..Self::default() };
    }

    pub fn root(&self) -> Option<&Origin> {
        Some(&self.explanation.as_ref()?.tree)
    }

    fn suspects(&self) -> &[Suspect] {
        self.explanation.as_ref().map_or(&[], |explanation| &explanation.suspects)
    }

    pub fn question(&self) -> Option<&(At, Start)> {
        self.question.as_ref()
    }

    /// For a suspect, its node, if it is in the tree.
    pub fn selected_node(&self, cx: &Context) -> Option<&Origin> {
        let Row::Item(item) = self.selected(cx)? else { return None };
        match item {
            Item::Node(trail, _) | Item::Note(trail, _) => self.node(&trail),
            Item::Suspect(index) | Item::Reason(index, _) => self.node(self.suspects()[index].trail.as_ref()?),
        }
    }

    pub fn selected_place(&self, cx: &Context) -> Option<(SourceUri, u32)> {
        if let Row::Item(Item::Suspect(index) | Item::Reason(index, _)) = self.selected(cx)? {
            let suspect = &self.suspects()[index];
            return Some((suspect.source.clone(), suspect.line));
        }
        self.selected_node(cx)?.place.clone()
    }

    /// After the last comes the first. Tells whether there is any.
    pub fn go_to_next_suspect(&mut self, cx: &Context) -> bool {
        let count = self.suspects().len();
        if count > 0 {
            self.choose(cx, (self.chosen + 1) % count);
        }
        count > 0
    }

    /// Puts the cursor on a suspect, and folds all of the tree but the way there. With no suspect it goes to the root.
    fn choose(&mut self, cx: &Context, index: usize) {
        self.chosen = index;
        let way = self.suspects().get(index).map(|suspect| suspect.trail.clone().unwrap_or_default());

        let mut open = HashSet::new();
        for (trail, node) in self.root().map(Origin::by_level).unwrap_or_default() {
            // A jump says little without the condition that led to it.
            let is_bare_decision = node.outcome.is_some() && node.from.is_empty();
            let is_wanted = way.as_ref().map_or(trail.len() < OPEN_LEVELS, |way| way.starts_with(&trail));
            if is_wanted || is_bare_decision {
                open.insert(trail);
            }
        }
        self.open = open;

        self.viewport.cursor.scroll_to(0);
        self.go_to(cx, |item| matches!(item, Item::Suspect(own) if *own == index) || matches!(item, Item::Node(..)));
    }

    fn go_to(&mut self, cx: &Context, is_wanted: impl Fn(&Item) -> bool) {
        let found = self.rows(cx).iter().position(|row| matches!(row, Row::Item(item) if is_wanted(item)));
        self.viewport.cursor.go_to(found.unwrap_or(0));
    }

    fn node(&self, trail: &[usize]) -> Option<&Origin> {
        self.root()?.node_at(trail)
    }

    fn suspect_rows(&self, cx: &Context) -> Vec<Row<Item>> {
        let Some(explanation) = self.explanation.as_ref().filter(|explanation| !explanation.suspects.is_empty()) else {
            return Vec::new();
        };

        let mut rows = vec![Row::Note(lines::heading(cx, explanation, self.viewport.width()))];
        for (index, suspect) in explanation.suspects.iter().enumerate() {
            rows.push(Row::Item(Item::Suspect(index)));
            if index == self.chosen {
                let lines = text::wrap(&suspect.reason, self.viewport.width().saturating_sub(6)).into_iter();
                rows.extend(lines.map(|line| Row::Item(Item::Reason(index, line))));
            }
        }
        rows
    }

    fn heading_of_tree(&self, cx: &Context) -> Vec<Row<Item>> {
        let mut heading = String::from("Each value stands with its statement, and each decision with its outcome.");
        if self.root().is_some_and(|root| root.walk().iter().any(|node| node.concern == Concern::Gap)) {
            heading += " The recording has gaps, marked ?.";
            if self.question.is_some() && !cx.state.system.is_replay {
                heading += &format!(" {} runs again with a trace.", cx.keymap.label("trace_again"));
            }
        }
        self.viewport.notes(cx, &heading)
    }

    fn add_nodes(&self, node: &Origin, trail: &mut Trail, rows: &mut Vec<Row<Item>>) {
        let depth = trail.len();
        let is_open = node.children().next().map(|_| self.open.contains(trail));
        rows.push(Row::Item(Item::Node(trail.clone(), Branch { depth, is_open })));

        let width = self.viewport.width();
        let expected = node.expected.as_ref().map(|expected| format!("Expected {}.", lines::shown(expected)));
        let part = node.deciding_part.as_ref().map(|part| format!("Settled by {part}."));
        let note = node.note.clone().filter(|_| !lines::has_room_for_note(node, depth, width));
        let remarks: Vec<String> = expected.into_iter().chain(part).chain(note).collect();
        if !remarks.is_empty() {
            let lines = text::wrap(&remarks.join(" "), width.saturating_sub(depth + 6)).into_iter();
            rows.extend(lines.map(|line| Row::Item(Item::Note(trail.clone(), line))));
        }

        if is_open == Some(true) {
            for (index, child) in node.children().enumerate() {
                trail.push(index);
                self.add_nodes(child, trail, rows);
                trail.pop();
            }
        }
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
        let mut rows = self.suspect_rows(cx);
        rows.extend(self.heading_of_tree(cx));
        if let Some(root) = self.root() {
            self.add_nodes(root, &mut Trail::new(), &mut rows);
        }
        rows
    }

    fn line(&self, cx: &Context, item: &Item, width: usize) -> Line<'static> {
        let theme = &cx.theme;
        match item {
            Item::Suspect(index) => lines::of_suspect(cx, &self.suspects()[*index], index + 1, width),
            Item::Reason(index, reason) => lines::of_reason(theme, &self.suspects()[*index], reason),
            Item::Note(trail, note) => {
                self.node(trail).map(|node| lines::of_note(theme, node, trail.len(), note)).unwrap_or_default()
            }
            Item::Node(trail, branch) => {
                let rank = self.suspects().iter().position(|suspect| suspect.trail.as_ref() == Some(trail));
                let line = self
                    .node(trail)
                    .map(|node| lines::of_node(theme, node, *branch, rank.map(|index| index + 1), width));
                line.unwrap_or_default()
            }
        }
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        let (stop, place) = match item {
            Item::Suspect(index) | Item::Reason(index, _) => {
                self.choose(cx, index);
                let suspect = &self.suspects()[index];
                (suspect.stop, Some((suspect.source.clone(), suspect.line)))
            }
            Item::Node(trail, _) | Item::Note(trail, _) => {
                let Some(node) = self.node(&trail) else { return };
                (if node.place.is_some() { node.stop } else { node.stop.or(node.read_at) }, node.place.clone())
            }
        };

        // A `WHEN` or an `ELSEIF` may have no stop of its own.
        let shown = stop.and_then(|stop| cx.engine.past(stop).ok());
        cx.request(match (stop, place) {
            (Some(stop), Some((source, line))) if shown.is_some_and(|past| !past.stop.top().is_at(&source, line)) => {
                Request::ShowStopAt(stop, source, line)
            }
            (Some(stop), _) => Request::ShowStop(stop),
            (None, Some((source, line))) => Request::Visit(source, line),
            (None, None) => return,
        });
    }

    fn fold(&mut self, cx: &Context, open: bool) {
        let rows = self.rows(cx);
        let branch = |row: &Row<Item>| match row {
            Row::Item(Item::Node(_, branch)) => *branch,
            Row::Item(Item::Note(trail, _)) => Branch::leaf(trail.len() + 1),
            _ => Branch::leaf(0),
        };
        if let Some(Row::Item(Item::Node(trail, _))) = row_to_fold(&rows, branch, &mut self.viewport.cursor, open)
            && !self.open.remove(trail)
        {
            self.open.insert(trail.clone());
        }
    }
}
