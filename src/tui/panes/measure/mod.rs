//! The latest profile or coverage.

mod margins;
mod rows;
mod tree;

use ratatui::text::Line;

pub use margins::margin_of;

use super::Selection;
use super::list::{Branch, List, Row, Viewport};
use crate::engine::{Measurement, SourceUri};
use crate::tui::context::{Context, Request};
use tree::ShownTree;

#[derive(Default)]
pub struct MeasurePane {
    viewport: Viewport,
    shown: Option<Measurement>,
    /// How many measurements there had been when the pane last looked.
    seen: u64,
    shows_framework: bool,
    shows_tree: bool,
    /// It is fetched when it is first unfolded.
    tree: Option<Result<ShownTree, String>>,
}

/// The numbers are indexes into the measurement's lists.
#[derive(Clone, Copy, PartialEq)]
pub enum Item {
    Own(usize),
    Database,
    Framework,
    OfFramework(usize),
    Tree,
    Call(usize, Branch),
    Method(usize),
    /// A condition that has gone one way: the index of its source, its line, and the outcome that it has never had.
    OneWay(usize, u32, bool),
}

impl MeasurePane {
    /// Gives the place of the first row.
    pub fn show(&mut self, cx: &Context, measurement: Measurement) -> Option<(SourceUri, u32)> {
        *self = Self {
            shown: Some(measurement),
            viewport: std::mem::take(&mut self.viewport),
            seen: self.seen,
            ..Self::default()
        };
        let first = self.rows(cx).iter().position(|row| matches!(row, Row::Item(_)));
        self.viewport.cursor = Default::default();
        self.viewport.cursor.go_to(first.unwrap_or(0));
        self.selected_place(cx)
    }

    /// Tells whether there is one that it has not seen.
    pub fn take_news(&mut self, count: u64) -> bool {
        std::mem::replace(&mut self.seen, count) != count
    }

    pub fn has_measurement(&self) -> bool {
        self.shown.is_some()
    }

    fn selected_place(&self, cx: &Context) -> Option<(SourceUri, u32)> {
        if let Row::Item(item) = self.selected(cx)? { self.place_of(item) } else { None }
    }

    fn place_of(&self, item: Item) -> Option<(SourceUri, u32)> {
        match (self.shown.as_ref()?, item) {
            (Measurement::Profile(profile), Item::Own(index)) => profile.own[index].place.clone(),
            (Measurement::Profile(profile), Item::OfFramework(index)) => profile.framework[index].place.clone(),
            (_, Item::Call(index, _)) => self.tree.as_ref()?.as_ref().ok()?.calls.place(index),
            (Measurement::Coverage(coverage), Item::Method(index)) => {
                let place = &coverage.methods[index].place;
                Some((place.source.clone(), place.line()?))
            }
            (Measurement::Coverage(coverage), Item::OneWay(index, line, _)) => {
                Some((coverage.sources.get_index(index)?.0.clone(), line))
            }
            _ => None,
        }
    }

    fn set_open(&mut self, cx: &Context, item: Item, is_open: bool) {
        match (item, &mut self.tree) {
            (Item::Framework, _) => self.shows_framework = is_open,
            (Item::Tree, _) => self.show_tree(cx, is_open),
            (Item::Call(index, _), Some(Ok(tree))) => tree.set_open(index, is_open),
            _ => {}
        }
    }

    fn show_tree(&mut self, cx: &Context, is_open: bool) {
        let Some(Measurement::Profile(profile)) = self.shown.clone() else { return };
        let was_open = std::mem::replace(&mut self.shows_tree, is_open);
        if was_open || !is_open || matches!(self.tree, Some(Ok(_))) {
            return;
        }

        self.tree = None;
        let id = profile.listing.id.clone();
        cx.spawn(
            |engine| async move { engine.call_tree(&profile).await },
            move |pane: &mut Self, _, tree| {
                if matches!(&pane.shown, Some(Measurement::Profile(shown)) if shown.listing.id == id) {
                    pane.tree = Some(tree.map(ShownTree::new).map_err(|error| error.message));
                }
            },
        );
    }
}

impl List for MeasurePane {
    type Item = Item;

    fn title(&self, _: &Context) -> String {
        if matches!(self.shown, Some(Measurement::Coverage(_))) { "Coverage" } else { "Profile" }.into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        match &self.shown {
            Some(Measurement::Profile(profile)) => self.rows_of_profile(cx, profile),
            Some(Measurement::Coverage(coverage)) => self.rows_of_coverage(cx, coverage),
            None => Vec::new(),
        }
    }

    fn line(&self, cx: &Context, item: &Item, width: usize) -> Line<'static> {
        match &self.shown {
            Some(Measurement::Profile(profile)) => self.line_of_profile(&cx.theme, profile, *item, width),
            Some(Measurement::Coverage(coverage)) => rows::line_of_coverage(&cx.theme, coverage, *item),
            None => Line::default(),
        }
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        match (item, &self.shown, self.place_of(item)) {
            (Item::Database, Some(Measurement::Profile(profile)), _) => {
                cx.request(Request::ShowRows(profile.database_table().into(), profile.summary()));
            }
            (Item::Framework, ..) => self.set_open(cx, item, !self.shows_framework),
            (Item::Tree, ..) => self.set_open(cx, item, !self.shows_tree),
            (_, _, Some((source, line))) => cx.request(Request::Visit(source, line)),
            _ => cx.say("SAP does not say in which line this is."),
        }
    }

    fn fold(&mut self, cx: &Context, open: bool) {
        if let Some(Row::Item(item)) = self.selected(cx) {
            self.set_open(cx, item, open);
        }
    }

    fn selection_of(&self, item: Item) -> Selection {
        self.place_of(item).map_or(Selection::Other, |(source, line)| Selection::Line(source, line))
    }
}
