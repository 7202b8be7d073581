//! The Server pane and the Activity pane.

use ratatui::style::Style;
use ratatui::text::Line;

use super::{Item, Pane};
use crate::engine::{Activity, Exchange, Tone, Who};
use crate::tui::app::App;
use crate::tui::text::{self, span};

const MAX_MEANING_LINES: usize = 3;
const STATUS_AND_TIME: usize = 21;

fn path_width(exchange: &Exchange, width: usize) -> usize {
    text::width(&exchange.short_path()).max(20).min(width * 2 / 5)
}

/// A breakpoint's URI and the reason for a failure are never cut off: they get lines of their own.
fn needs_own_lines(exchange: &Exchange, width: usize) -> bool {
    let matters = exchange.failed
        || exchange.meaning.contains("/sap/")
        || (exchange.status.is_none() && exchange.elapsed.is_some());
    matters && STATUS_AND_TIME + path_width(exchange, width) + 2 + text::width(&exchange.meaning) > width
}

impl App {
    pub(super) fn server_rows(&self) -> Vec<Item> {
        let (width, mut rows) = (self.width_of(Pane::Server), Vec::new());
        for exchange in self.engine.traffic().exchanges() {
            rows.push(Item::Exchange(exchange.clone(), None));
            if needs_own_lines(&exchange, width) {
                let lines = text::wrap(
                    &exchange.meaning.replacen(": ", ":\n", exchange.meaning.starts_with("refused").into()),
                    width.saturating_sub(5),
                )
                .into_iter()
                .take(MAX_MEANING_LINES);
                rows.extend(lines.map(|line| Item::Exchange(exchange.clone(), Some(line))));
            }
        }
        if rows.is_empty() { self.notes(Pane::Server, "Every request to the system is listed here.") } else { rows }
    }

    pub(super) fn exchange_line(&self, exchange: &Exchange, more: Option<&str>, width: usize) -> Line<'static> {
        let theme = &self.theme;
        let meaning_style = match &exchange.meaning {
            meaning if exchange.failed || meaning.starts_with("refused") => theme.bad,
            meaning if meaning.starts_with("armed") => theme.good,
            _ => Style::new(),
        };
        if let Some(more) = more {
            return span(format!("     {more}"), meaning_style).into();
        }
        let (status, time) = match (exchange.status, exchange.elapsed.map(|elapsed| elapsed.as_millis())) {
            (_, None) => (" … ".into(), String::new()),
            (status, Some(ms)) => (
                status.map_or(" – ".into(), |status| status.to_string()),
                if ms < 10_000 { format!("{ms} ms") } else { format!("{} s", ms / 1000) },
            ),
        };
        let meaning = match exchange.count {
            _ if exchange.elapsed.is_none() => "waiting for the answer".into(),
            _ if needs_own_lines(exchange, width) => String::new(),
            1 => exchange.meaning.clone(),
            count => format!("{} (×{count})", exchange.meaning),
        };
        let spans = vec![
            span(format!(" {status}"), if exchange.failed { theme.bad.bold() } else { theme.good }),
            span(format!(" {time:>7}  {:<6} ", exchange.method), theme.quiet),
            span(text::pad(&exchange.short_path(), path_width(exchange, width), false), theme.quiet),
            span(format!("  {meaning}"), meaning_style),
        ];
        spans.into()
    }

    pub(super) fn activity_rows(&self) -> Vec<Item> {
        if self.state.activity.is_empty() {
            return self.notes(Pane::Activity, "What you and an AI do is listed here.");
        }
        self.state.activity.iter().cloned().map(Item::Activity).collect()
    }

    pub(super) fn activity_line(&self, entry: &Activity) -> Line<'static> {
        let time = entry.time.to_zoned_datetime(jiff::tz::TimeZone::system());
        let (who, style) = match (entry.who, entry.tone) {
            (_, Tone::Warning) => ("!", self.theme.bad),
            (Who::Person, _) => ("you", Style::new()),
            (Who::Ai, _) => ("AI", self.theme.accent),
            (Who::Debugger, _) => ("", self.theme.quiet),
        };
        let reason = entry.reason.as_ref().map(|reason| format!("  “{reason}”")).unwrap_or_default();
        let spans = vec![
            span(time.strftime(" %H:%M:%S ").to_string(), self.theme.quiet),
            span(format!("{who:<4}"), style.bold()),
            span(&entry.text, style),
            span(reason, self.theme.quiet.italic()),
        ];
        spans.into()
    }
}
