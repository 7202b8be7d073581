//! The Activity pane: what the person, an AI and the debugger have done.

use std::sync::Arc;

use ratatui::style::Style;
use ratatui::text::Line;

use super::list::{List, Row, Viewport};
use crate::clock;
use crate::engine::{Activity, Tone, Who};
use crate::tui::context::{Context, Request};
use crate::tui::text::span;

pub struct ActivityPane {
    viewport: Viewport,
}

impl Default for ActivityPane {
    fn default() -> Self {
        Self { viewport: Viewport::following() }
    }
}

impl List for ActivityPane {
    type Item = Arc<Activity>;
    const IS_LOG: bool = true;

    fn title(&self, _: &Context) -> String {
        "Activity".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Self::Item>> {
        if cx.state.activity.is_empty() {
            return self.viewport.notes(cx, "What you and an AI do is listed here.");
        }
        cx.state.activity.iter().cloned().map(Row::Item).collect()
    }

    fn line(&self, Context { theme, .. }: &Context, entry: &Self::Item, _: usize) -> Line<'static> {
        let time = clock::local(entry.time, clock::TIME_OF_DAY);
        let (who, style) = match (entry.who, entry.tone) {
            (_, Tone::Warning) => ("!", theme.bad),
            (Who::Person, _) => ("you", Style::new()),
            (Who::Ai, _) => ("AI", theme.accent),
            (Who::Debugger, _) => ("", theme.quiet),
        };
        let reason = entry.reason.as_ref().map(|reason| format!("  “{reason}”")).unwrap_or_default();
        Line::from(vec![
            span(format!(" {time} "), theme.quiet),
            span(format!("{who:<4}"), style.bold()),
            span(&entry.text, style),
            span(reason, theme.quiet.italic()),
        ])
    }

    fn enter_item(&mut self, cx: &Context, entry: Self::Item) {
        cx.request(Request::view(self.title(cx), self.text_of(cx, &entry)));
    }
}
