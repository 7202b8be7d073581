//! The panes. All but the source are lists of items, of which only those in view are turned into text.

mod breakpoints;
pub mod history;
mod logs;
pub mod objects;
mod results;
pub mod source;
mod source_view;
mod stack;
pub mod variables;

use std::ops::Range;
use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::app::App;
use super::text;
use crate::engine::{Activity, Breakpoint, Dump, Exchange, Place, Run, Test};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pane {
    Objects,
    Source,
    Variables,
    Stack,
    Server,
    Breakpoints,
    Output,
    Activity,
    Dumps,
    History,
}

impl Pane {
    pub const TABS: [Self; 6] =
        [Self::Server, Self::Breakpoints, Self::Output, Self::Activity, Self::Dumps, Self::History];

    pub fn is_tab(self) -> bool {
        Self::TABS.contains(&self)
    }
}

#[derive(Clone)]
pub enum Item {
    Note(Line<'static>),
    Object(objects::Row),
    Variable(variables::Row),
    Frame(usize),
    /// So many frames of the framework.
    Folded(usize),
    Run(Run),
    /// With a text, a further line of its meaning.
    Exchange(Arc<Exchange>, Option<String>),
    Breakpoint(Box<Breakpoint>, breakpoints::Part),
    /// One line of the output.
    Output(Range<usize>),
    Test(Test),
    Failure(String, Option<Place>),
    Activity(Arc<Activity>),
    Dump(Dump),
    Log(Arc<crate::engine::LogLine>),
    Past(history::Row),
}

impl App {
    pub fn pane_name(&self, pane: Pane) -> String {
        match pane {
            Pane::Breakpoints if !self.state.breakpoints.is_empty() => {
                format!("Breakpoints {}", self.state.breakpoints.len())
            }
            Pane::Variables if self.past.is_some() && self.frame == 0 => "Variables, as they were".into(),
            Pane::Variables if self.frame > 0 => {
                format!(
                    "Variables of {}",
                    self.stop().and_then(|stop| stop.frames.get(self.frame)).map_or("", |frame| &frame.procedure)
                )
            }
            _ => format!("{pane:?}"),
        }
    }

    fn width_of(&self, pane: Pane) -> usize {
        self.areas.get(&pane).map_or(78, |area| area.width.into())
    }

    /// A remark in place of rows.
    fn notes(&self, pane: Pane, remark: &str) -> Vec<Item> {
        let lines = text::wrap(remark, self.width_of(pane).saturating_sub(2)).into_iter();
        lines.map(|line| Item::Note(Line::styled(format!(" {line}"), self.theme.quiet))).collect()
    }

    pub fn rows(&self, pane: Pane) -> Vec<Item> {
        match pane {
            Pane::Source => Vec::new(),
            Pane::Objects => self.object_rows(),
            Pane::Variables => self.variable_rows(),
            Pane::Stack => self.stack_rows(),
            Pane::Server => self.server_rows(),
            Pane::Breakpoints => self.breakpoint_rows(),
            Pane::Output => self.output_rows(),
            Pane::Activity => self.activity_rows(),
            Pane::Dumps => self.dump_rows(),
            Pane::History => self.history_rows(),
        }
    }

    pub fn line(&self, item: &Item, width: usize) -> Line<'static> {
        match item {
            Item::Note(line) => line.clone(),
            Item::Object(row) => self.object_line(row),
            Item::Variable(row) => self.variable_line(row, width),
            Item::Frame(index) => self.frame_line(*index, width),
            Item::Folded(count) => {
                Line::styled(format!("  … {}", text::counted(*count as u64, "framework frame")), self.theme.quiet)
            }
            Item::Run(run) => self.run_line(run),
            Item::Exchange(exchange, more) => self.exchange_line(exchange, more.as_deref(), width),
            Item::Breakpoint(breakpoint, part) => self.breakpoint_line(breakpoint, part),
            Item::Output(range) => format!(
                " {}",
                self.state
                    .launch
                    .output()
                    .map(|shared| &**shared)
                    .and_then(|output| output.get(range.clone()))
                    .unwrap_or_default()
            )
            .into(),
            Item::Test(test) => self.test_line(test),
            Item::Failure(text, _) => Line::raw(format!("       {text}")),
            Item::Activity(entry) => self.activity_line(entry),
            Item::Dump(dump) => self.dump_line(dump),
            Item::Log(line) => {
                vec![text::span(format!(" {}  ", line.at), self.theme.quiet), line.text.clone().into()].into()
            }
            Item::Past(row) => self.past_line(row),
        }
    }

    fn selected_index(&self, rows: &[Item]) -> usize {
        self.cursors.get(&self.focus).copied().unwrap_or_default().index(rows.len())
    }

    pub fn selected(&self) -> Option<Item> {
        let rows = self.grids.is_empty().then(|| self.rows(self.focus))?;
        rows.get(self.selected_index(&rows)).cloned()
    }

    pub fn enter(&mut self) {
        match self.selected() {
            _ if !self.grids.is_empty() => self.open_cell(),
            Some(Item::Object(row)) => self.enter_object(&row),
            Some(Item::Variable(row)) => self.enter_variable(&row),
            Some(Item::Frame(index)) => self.show_frame(index),
            Some(Item::Folded(_)) => self.shows_framework = true,
            Some(Item::Run(run)) => self.engine.show_run(run.id).unwrap_or_else(|error| self.fail(error)),
            Some(Item::Exchange(exchange, _)) => {
                let sections = vec![("Request", exchange.request_text()), ("Response", exchange.response_text())];
                self.view_sections(format!("{} {}", exchange.method, exchange.short_path()), sections);
            }
            Some(Item::Breakpoint(breakpoint, _)) => match breakpoint.target.place() {
                Some((source, line)) => self.visit(source.clone(), Some(line)),
                None => self.edit_breakpoint(),
            },
            Some(Item::Output(_)) => {
                self.view("Output", self.state.launch.output().map(|shared| &**shared).unwrap_or_default().into())
            }
            Some(Item::Test(test)) => self.debug_test(test),
            Some(Item::Failure(_, Some(place))) => self.visit_place(place, false),
            Some(item @ (Item::Failure(..) | Item::Activity(_) | Item::Log(_))) => {
                self.view(self.pane_name(self.focus), self.line(&item, 0).to_string().trim().into())
            }
            Some(Item::Dump(dump)) => match dump.place {
                Some(place) => self.visit_place(place, true),
                None => self.view_dump(dump.id),
            },
            Some(Item::Past(row)) => self.enter_past(&row),
            Some(Item::Note(_)) => {}
            None => self.name_on_line(|_| true).into_iter().for_each(|name| self.inspect(&name)),
        }
    }

    /// Folding what is folded already goes to its parent.
    pub fn fold(&mut self, open: bool) {
        let rows = self.rows(self.focus);
        let index = self.selected_index(&rows);
        let depth = |item: &Item| match item {
            Item::Object(row) => row.depth,
            Item::Variable(row) => row.depth,
            _ => 0,
        };
        match rows.get(index) {
            Some(Item::Object(row)) if row.is_open == Some(!open) => self.toggle_object(row),
            Some(Item::Variable(row)) if row.is_open == Some(!open) => self.variables.toggle(row),
            Some(item) if !open => {
                let parent = rows[..index].iter().rposition(|above| depth(above) < depth(item));
                self.cursors.entry(self.focus).or_default().at = parent.unwrap_or(index);
            }
            _ => {}
        }
    }

    /// Gives the position for the border, if not all rows are in view.
    pub fn draw_list(&mut self, buffer: &mut Buffer, pane: Pane, area: Rect) -> Option<String> {
        let rows = self.rows(pane);
        let cursor = self.cursors.entry(pane).or_default();
        let (view, at) = (cursor.view(rows.len(), area.height.into(), 1), cursor.index(rows.len()));
        for (row, index) in view.clone().enumerate() {
            let drawn = text::draw(buffer, area, row, self.line(&rows[index], area.width.into()));
            if index == at && self.focus == pane && (rows.len() > view.len() || !matches!(rows[index], Item::Note(_))) {
                buffer.set_style(drawn, self.theme.selected);
            }
        }
        (view.len() < rows.len()).then(|| format!("{}/{}", at + 1, rows.len()))
    }
}

/// The mark before a row of a tree.
fn twig(depth: usize, is_open: Option<bool>) -> String {
    format!("{:1$}{2} ", "", depth, is_open.map_or(' ', |is_open| if is_open { '▾' } else { '▸' }))
}
