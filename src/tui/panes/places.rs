//! The places that the last search has found: usages, implementations or matches.

use ratatui::style::Style;
use ratatui::text::Line;

use super::breakpoints;
use super::list::{List, Row, Viewport};
use crate::engine::{Location, Locations, Target};
use crate::tui::context::{Context, Request};
use crate::tui::text::{self, span};

#[derive(Default)]
pub struct PlacesPane {
    viewport: Viewport,
    /// It is empty until something has been searched for.
    title: &'static str,
    heading: String,
    places: Vec<Location>,
    /// The width of the widest place's name.
    name_width: usize,
}

/// The object's name, with the line if that is known.
pub fn name_of(location: &Location) -> String {
    let object = location.place.as_ref().map_or(location.object.clone(), |place| place.source.title());
    location.line().map_or(object.clone(), |line| format!("{object}:{line}"))
}

impl PlacesPane {
    pub fn show(&mut self, title: &'static str, heading: String, found: Locations) {
        let heading = format!("{heading} {}", found.note.unwrap_or_default());
        let name_width = found.all.iter().map(|location| text::width(&name_of(location))).max().unwrap_or(0);
        *self = Self { viewport: Viewport::default(), title, heading, places: found.all, name_width };
        self.viewport.cursor.go_to(1);
    }

    pub fn has_list(&self) -> bool {
        !self.title.is_empty()
    }

    pub fn places(&self) -> &[Location] {
        &self.places
    }

    pub fn selected_place(&self, cx: &Context) -> Option<&Location> {
        match self.selected(cx)? {
            Row::Item(index) => self.places.get(index),
            Row::Note(_) => None,
        }
    }
}

impl List for PlacesPane {
    type Item = usize;

    fn title(&self, _: &Context) -> String {
        self.title.into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<usize>> {
        let heading = Row::Note(Line::styled(format!(" {}", self.heading), cx.theme.quiet));
        std::iter::once(heading).chain((0..self.places.len()).map(Row::Item)).collect()
    }

    fn line(&self, cx: &Context, index: &usize, width: usize) -> Line<'static> {
        let location = &self.places[*index];
        let theme = &cx.theme;
        let target = Target::before(location);
        let breakpoint = cx.state.breakpoints.iter().find(|known| Some(&known.target) == target.as_ref());

        let procedure = location.procedure.as_deref().unwrap_or_default().to_lowercase();
        let (remark, style) = match (location.writes, location.is_live) {
            (true, _) => ("writes ", theme.warning.bold()),
            (_, true) => ("live   ", theme.good.bold()),
            _ => ("       ", Style::new()),
        };
        let has_remarks = self.places.iter().any(|place| place.writes || place.is_live);

        Line::from(vec![
            breakpoint.map_or(" ".into(), |breakpoint| breakpoints::mark(theme, breakpoint)),
            span(format!(" {} ", text::pad(&name_of(location), self.name_width.min(width / 3), false)), theme.accent),
            span(format!("{} ", text::pad(&procedure, (width / 6).min(30), false)), theme.quiet),
            span(if has_remarks { remark } else { "" }, style),
            location.text.clone().into(),
        ])
    }

    fn enter_item(&mut self, cx: &Context, index: usize) {
        cx.request(Request::JumpTo(Box::new(self.places[index].clone())));
    }
}
