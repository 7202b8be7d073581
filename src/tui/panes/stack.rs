//! The call stack, and the runs that wait.

use std::collections::HashSet;

use ratatui::style::Style;
use ratatui::text::Line;

use super::Selection;
use super::list::{List, Row, Viewport};
use crate::abap::names::without_interface;
use crate::engine::{Run, SourceUri, Stop};
use crate::tui::context::{Context, Request};
use crate::tui::text::{self, span};

/// Below this width, a changed line has only its mark.
const WIDTH_FOR_TRANSPORTS: usize = 50;

#[derive(Default)]
pub struct StackPane {
    viewport: Viewport,
    shows_framework: bool,
    /// The sources whose latest transport has been asked about.
    asked: HashSet<SourceUri>,
}

pub enum Item {
    /// The frame with this index.
    Frame(usize),
    /// So many frames of the framework, folded into one row.
    Folded(u64),
    Run(Box<Run>),
}

impl StackPane {
    /// Asks once for each source what its latest transport has changed, as soon as its text is there.
    pub fn load(&mut self, cx: &Context) {
        let mut frames = cx.stop().map(|stop| stop.frames.clone()).unwrap_or_default();
        let is_at_hand = |uri: &SourceUri| cx.engine.repository().cached_source(uri).is_some();
        frames
            .retain(|frame| frame.source.as_ref().is_some_and(|uri| is_at_hand(uri) && self.asked.insert(uri.clone())));

        if !frames.is_empty() {
            cx.spawn(|engine| async move { engine.learn_changes_in(&frames).await }, |_: &mut Self, _, ()| {});
        }
    }

    /// Whether the frame has a row of its own.
    pub fn lists(&self, cx: &Context, stop: &Stop, index: usize) -> bool {
        self.shows_framework || index == 0 || index == cx.frame || !stop.frames[index].is_system
    }

    pub fn length(&self, cx: &Context) -> usize {
        self.rows(cx).len()
    }

    pub fn go_to_top(&mut self) {
        self.viewport.cursor.go_to(0);
    }
}

impl List for StackPane {
    type Item = Item;
    const ENTERS_ON_CLICK: bool = true;

    fn title(&self, _: &Context) -> String {
        "Stack".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        let Some(stop) = cx.stop() else { return Vec::new() };
        let mut rows = Vec::new();
        for index in 0..stop.frames.len() {
            if self.lists(cx, stop, index) {
                rows.push(Row::Item(Item::Frame(index)));
            } else if let Some(Row::Item(Item::Folded(count))) = rows.last_mut() {
                *count += 1;
            } else {
                rows.push(Row::Item(Item::Folded(1)));
            }
        }

        rows.extend(cx.state.runs.iter().skip(1).map(|run| Row::Item(Item::Run(run.clone().into()))));
        rows
    }

    fn line(&self, cx: &Context, item: &Item, width: usize) -> Line<'static> {
        match item {
            Item::Frame(index) => frame_line(cx, *index, width),
            Item::Folded(count) => {
                Line::styled(format!("  … {}", text::counted(*count, "framework frame")), cx.theme.quiet)
            }
            Item::Run(run) => run_line(cx, run, width),
        }
    }

    fn enter_item(&mut self, cx: &Context, item: Item) {
        match item {
            Item::Frame(index) => cx.request(Request::ShowFrame(index)),
            Item::Folded(_) => self.shows_framework = true,
            Item::Run(run) => {
                cx.check(cx.engine.show_run(run.id));
            }
        }
    }

    fn fold(&mut self, _: &Context, open: bool) {
        self.shows_framework = open;
    }

    fn selection_of(&self, item: Item) -> Selection {
        if matches!(item, Item::Run(_)) { Selection::Run } else { Selection::Other }
    }
}

fn frame_line(cx: &Context, index: usize, width: usize) -> Line<'static> {
    let Some(frame) = cx.stop().and_then(|stop| stop.frames.get(index)) else { return Line::default() };
    let style = if index == cx.frame {
        Style::new().bold()
    } else if frame.is_system {
        cx.theme.quiet
    } else {
        Style::new()
    };

    let transport = frame.source.as_ref().and_then(|uri| cx.engine.repository().recent_transport(uri, frame.line));
    let change =
        transport.map(|number| if width < WIDTH_FOR_TRANSPORTS { " Δ".into() } else { format!(" Δ {number}") });
    let change = change.unwrap_or_default();
    let width = width.saturating_sub(text::width(&change));

    let position = frame.position();
    let fits = text::width(&frame.procedure) + text::width(&position) + 3 <= width;
    let procedure = if fits { &frame.procedure } else { without_interface(&frame.procedure) };

    // The procedure and the position share the room. The shorter stays whole, if it takes no more than half.
    let room = width.saturating_sub(3);
    let procedure = text::cut_middle(procedure, room.saturating_sub(text::width(&position)).max(room / 2));
    let position = cut_position(&position, room - text::width(&procedure));

    let mark = span(if index == cx.frame { "▶ " } else { "  " }, cx.theme.warning);
    vec![mark, span(format!("{procedure} "), style), span(position, cx.theme.quiet), span(change, cx.theme.warning)]
        .into()
}

/// Cuts the object's name, and keeps the line number.
fn cut_position(position: &str, columns: usize) -> String {
    let (object, line) = position.split_at(position.rfind(':').unwrap_or(position.len()));
    text::cut(object, columns.saturating_sub(line.len())) + line
}

fn run_line(cx: &Context, run: &Run, width: usize) -> Line<'static> {
    let state = if run.is_moving {
        "moving"
    } else if run.dump.is_some() {
        "dumped"
    } else {
        "waits"
    };

    let start = format!("◆ run {} {state} ", run.id.0);
    let position = cut_position(&run.stop.top().position(), width.saturating_sub(text::width(&start) + 1));
    Line::from(vec![
        span(start + &position, cx.theme.warning),
        span(format!(" {} {}", text::clock(run.since), run.user), cx.theme.quiet),
    ])
}
