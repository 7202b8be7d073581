//! The Server pane: every request to the system, and what its answer means.

use std::sync::Arc;

use ratatui::style::Style;
use ratatui::text::Line;

use super::Selection;
use super::list::{List, Row, Viewport};
use crate::engine::Exchange;
use crate::tui::context::{Context, Request};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MAX_MEANING_LINES: usize = 3;
/// The status, the time and the method take this many columns.
const LEADING_WIDTH: usize = 21;

pub struct ServerPane {
    viewport: Viewport,
}

pub struct Item {
    exchange: Arc<Exchange>,
    /// A row that has this shows only this line of the exchange's meaning.
    meaning_line: Option<String>,
}

impl Default for ServerPane {
    fn default() -> Self {
        Self { viewport: Viewport::following() }
    }
}

impl ServerPane {
    pub fn follow(&mut self) {
        self.viewport.cursor.follow();
    }
}

impl List for ServerPane {
    type Item = Item;
    const IS_LOG: bool = true;

    fn title(&self, _: &Context) -> String {
        "Server".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        let width = self.viewport.width();
        let mut rows = Vec::new();
        for exchange in cx.engine.traffic().exchanges() {
            rows.push(Row::Item(Item { exchange: exchange.clone(), meaning_line: None }));
            if !needs_own_lines(&exchange, width) {
                continue;
            }

            let mut meaning = exchange.meaning.clone();
            if meaning.starts_with("refused") {
                meaning = meaning.replacen(": ", ":\n", 1);
            }
            for line in text::wrap_within(&meaning, width.saturating_sub(5), MAX_MEANING_LINES) {
                rows.push(Row::Item(Item { exchange: exchange.clone(), meaning_line: Some(line) }));
            }
        }

        if rows.is_empty() { self.viewport.notes(cx, "Every request to the system is listed here.") } else { rows }
    }

    fn line(&self, Context { theme, .. }: &Context, item: &Item, width: usize) -> Line<'static> {
        let exchange = &item.exchange;
        if let Some(line) = &item.meaning_line {
            return span(format!("     {line}"), meaning_style(theme, exchange)).into();
        }

        let (status, time) = status_and_time(exchange);
        let path = text::cut_start(&exchange.short_path(), path_width(width));
        let meaning = if exchange.elapsed.is_none() {
            "waiting for the answer".into()
        } else if needs_own_lines(exchange, width) {
            String::new()
        } else if exchange.count == 1 {
            exchange.meaning.clone()
        } else {
            format!("{} (×{})", exchange.meaning, exchange.count)
        };

        Line::from(vec![
            span(format!(" {status}"), if exchange.failed { theme.bad.bold() } else { theme.good }),
            span(format!(" {time:>7}  {:<6} ", exchange.method), theme.quiet),
            span(text::pad(&path, path_width(width), false), theme.quiet),
            span(format!("  {meaning}"), meaning_style(theme, exchange)),
        ])
    }

    fn enter_item(&mut self, cx: &Context, Item { exchange, .. }: Item) {
        let shown = cx.engine.gate().exchange(&exchange);
        let sections = vec![("Request", shown.request_text()), ("Response", shown.response_text())];
        cx.request(Request::View(format!("{} {}", exchange.method, exchange.short_path()), sections));
    }

    fn selection_of(&self, _: Item) -> Selection {
        Selection::Exchange
    }

    fn copy_item(&self, cx: &Context, Item { exchange, .. }: Item) {
        let shown = cx.engine.gate().exchange(&exchange);
        cx.request(Request::Copy(format!("{}\n\n{}", shown.request_text(), shown.response_text())));
    }
}

/// It is the same for every row, so that the meanings line up.
fn path_width(width: usize) -> usize {
    (width / 4).clamp(20, 44).min(width * 2 / 5)
}

/// A breakpoint's URI and the reason for a failure are never cut off: they get lines of their own.
fn needs_own_lines(exchange: &Exchange, width: usize) -> bool {
    let is_unanswered = exchange.status.is_none() && exchange.elapsed.is_some();
    let matters = exchange.failed || is_unanswered || exchange.meaning.contains("/sap/");
    matters && LEADING_WIDTH + path_width(width) + 2 + text::width(&exchange.meaning) > width
}

fn meaning_style(theme: &Theme, exchange: &Exchange) -> Style {
    if exchange.failed || exchange.meaning.starts_with("refused") {
        theme.bad
    } else if exchange.meaning.starts_with("armed") {
        theme.good
    } else {
        Style::new()
    }
}

fn status_and_time(exchange: &Exchange) -> (String, String) {
    let Some(elapsed) = exchange.elapsed else { return (" … ".into(), String::new()) };
    let status = exchange.status.map_or(" – ".into(), |status| status.to_string());
    let time =
        if elapsed.as_secs() < 10 { format!("{} ms", elapsed.as_millis()) } else { format!("{} s", elapsed.as_secs()) };
    (status, time)
}
