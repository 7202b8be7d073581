//! The rows of a profile and of a coverage, and their text.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Item, MeasurePane};
use crate::engine::{Coverage, Hot, Profile, SourceUri, duration};
use crate::tui::context::Context;
use crate::tui::panes::list::{Branch, Row};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const BAR_WIDTH: usize = 8;
/// The margin has the lines that take less.
const MIN_LISTED_SHARE: f64 = 0.01;
const MAX_LISTED_LINES: usize = 30;
const OUTDATED: &str = "A fix has changed the code since, so this is outdated.";

impl MeasurePane {
    fn headings(&self, cx: &Context, summary: String, news: Option<&String>, gaps: &[String]) -> Vec<Row<Item>> {
        let outdated = cx.state.measurements.is_outdated().then_some(OUTDATED);
        let warnings = gaps.iter().map(String::as_str).chain(outdated).map(|text| (text, cx.theme.warning));
        let news = news.map(|text| (text.as_str(), cx.theme.accent.bold()));

        let mut rows = Vec::new();
        for (text, style) in [(summary.as_str(), Style::new().bold())].into_iter().chain(news).chain(warnings) {
            let lines = text::wrap(text, self.viewport.width().saturating_sub(2));
            rows.extend(lines.into_iter().map(|line| Row::Note(Line::styled(format!(" {line}"), style))));
        }
        rows
    }

    pub(super) fn rows_of_profile(&self, cx: &Context, profile: &Profile) -> Vec<Row<Item>> {
        let mut rows = self.headings(cx, profile.summary(), profile.comparison.as_ref(), &profile.gaps);
        let matters = |(index, hot): &(usize, &Hot)| {
            hot.cause.is_some() || (*index < MAX_LISTED_LINES && profile.share_of(hot.net) >= MIN_LISTED_SHARE)
        };
        for (index, hot) in profile.own.iter().enumerate().filter(matters) {
            rows.push(Row::Item(Item::Own(index)));
            let cause = hot.cause.iter().flat_map(|cause| text::wrap(cause, self.viewport.width().saturating_sub(4)));
            rows.extend(cause.map(|line| Row::Note(Line::styled(format!("   {line}"), cx.theme.warning))));
        }
        if !rows.iter().any(|row| matches!(row, Row::Item(_))) {
            rows.extend(self.viewport.notes(cx, "No line of your own code takes 1% of the time."));
        }

        rows.extend((!profile.database.is_empty()).then_some(Row::Item(Item::Database)));
        rows.extend((!profile.framework.is_empty()).then_some(Row::Item(Item::Framework)));
        if self.shows_framework {
            rows.extend((0..profile.framework.len()).map(|index| Row::Item(Item::OfFramework(index))));
        }

        rows.push(Row::Item(Item::Tree));
        match self.tree.as_ref().filter(|_| self.shows_tree) {
            Some(Ok(tree)) => {
                rows.extend(tree.rows.iter().map(|(index, branch)| Row::Item(Item::Call(*index, *branch))));
            }
            Some(Err(problem)) => rows.extend(self.viewport.notes(cx, problem)),
            None if self.shows_tree => rows.extend(self.viewport.notes(cx, "Loading…")),
            None => {}
        }
        rows
    }

    pub(super) fn line_of_profile(&self, theme: &Theme, profile: &Profile, item: Item, width: usize) -> Line<'static> {
        let heading = |is_open, text: String| Line::from(format!(" {}{text}", Branch { depth: 0, is_open }.mark()));
        let figures = |time, count: u64| {
            let count = format!(" {:>7} {:>8} ", duration(time), format!("{}×", text::count(count)));
            vec![bar(theme.warning, profile.share_of(time)), count.into()]
        };
        let of_hot = |hot: &Hot| {
            let place = position(hot.place.as_ref()).unwrap_or(hot.object.clone());
            let place = span(text::cut_start(&place, width / 3) + "  ", theme.accent);
            Line::from([figures(hot.net, hot.count), vec![place, hot.text.clone().into()]].concat())
        };

        match (item, &self.tree) {
            (Item::Own(index), _) => of_hot(&profile.own[index]),
            (Item::OfFramework(index), _) => of_hot(&profile.framework[index]).style(theme.quiet),
            (Item::Database, _) => heading(
                None,
                format!("Database accesses at {}, in the grid", text::counted(profile.database.len() as u64, "place")),
            ),
            (Item::Framework, _) => heading(Some(self.shows_framework), "SAP's own code".into()),
            (Item::Call(index, branch), Some(Ok(tree))) => {
                let call = tree.calls.row(index);
                let place =
                    span(format!("  {}", position(tree.calls.place(index).as_ref()).unwrap_or_default()), theme.quiet);
                Line::from(
                    [
                        figures(call.gross, call.count),
                        vec![format!("{}{}", branch.mark(), call.description).into(), place],
                    ]
                    .concat(),
                )
            }
            _ => heading(Some(self.shows_tree), "Call tree".into()),
        }
    }

    pub(super) fn rows_of_coverage(&self, cx: &Context, coverage: &Coverage) -> Vec<Row<Item>> {
        let mut rows = self.headings(cx, coverage.summary(), coverage.since_fix.as_ref(), &coverage.gaps);
        let partial = coverage.methods.partition_point(|method| method.executed < method.statements);
        rows.extend((0..partial).map(|index| Row::Item(Item::Method(index))));
        for (index, source) in coverage.sources.values().enumerate() {
            rows.extend(source.one_way().map(|(line, never)| Row::Item(Item::OneWay(index, line, never))));
        }

        if !coverage.unmeasured.is_empty() {
            let names = coverage.unmeasured.join(", ");
            rows.extend(self.viewport.notes(cx, &format!("Not measured, since no test has run them: {names}.")));
        }
        rows.extend((partial..coverage.methods.len()).map(|index| Row::Item(Item::Method(index))));
        rows
    }
}

pub(super) fn line_of_coverage(theme: &Theme, coverage: &Coverage, item: Item) -> Line<'static> {
    match item {
        Item::Method(index) => {
            let method = &coverage.methods[index];
            let counts = format!(" {:>9} ", format!("{}/{}", method.executed, method.statements));
            let bar = bar(theme.good, method.executed as f64 / method.statements as f64);
            vec![
                bar,
                counts.into(),
                method.name.clone().into(),
                span(format!("  {}", method.place.source.title()), theme.quiet),
            ]
            .into()
        }
        Item::OneWay(index, line, never) => {
            let title = coverage.sources.get_index(index).map(|(source, _)| source.title()).unwrap_or_default();
            vec![span(format!(" ◐ never {never:<5}  "), theme.warning), span(format!("{title}:{line}"), theme.accent)]
                .into()
        }
        _ => Line::default(),
    }
}

fn position(place: Option<&(SourceUri, u32)>) -> Option<String> {
    place.map(|(source, line)| format!("{}:{line}", source.title()))
}

fn bar(style: Style, share: f64) -> Span<'static> {
    let filled = ((share * BAR_WIDTH as f64).round() as usize).min(BAR_WIDTH);
    span(format!(" {}{}", "█".repeat(filled), "·".repeat(BAR_WIDTH - filled)), style)
}
