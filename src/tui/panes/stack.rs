//! The call stack, and the runs that wait.

use ratatui::style::Style;
use ratatui::text::Line;

use super::Item;
use crate::engine::{Run, Stop};
use crate::tui::app::App;
use crate::tui::text::{self, span};

impl App {
    pub fn is_frame_listed(&self, stop: &Stop, index: usize) -> bool {
        self.shows_framework || index == 0 || index == self.frame || !stop.frames[index].is_system
    }

    pub(super) fn stack_rows(&self) -> Vec<Item> {
        let mut rows = Vec::new();
        for (stop, index) in
            self.stop().into_iter().flat_map(|stop| (0..stop.frames.len()).map(move |index| (stop, index)))
        {
            match rows.last_mut() {
                _ if self.is_frame_listed(stop, index) => rows.push(Item::Frame(index)),
                Some(Item::Folded(count)) => *count += 1,
                _ => rows.push(Item::Folded(1)),
            }
        }
        rows.extend(self.state.runs.iter().skip(1).cloned().map(Item::Run));
        rows
    }

    pub(super) fn frame_line(&self, index: usize, width: usize) -> Line<'static> {
        let Some(frame) = self.stop().and_then(|stop| stop.frames.get(index)) else { return Line::default() };
        let style = match () {
            () if index == self.frame => Style::new().bold(),
            () if frame.is_system => self.theme.quiet,
            () => Style::new(),
        };
        let position = frame.position();
        let fits = text::width(&frame.procedure) + text::width(&position) + 3 <= width;
        let procedure = if fits { &frame.procedure } else { frame.procedure.rsplit('~').next().unwrap_or_default() };
        let mark = span(if index == self.frame { "▶ " } else { "  " }, self.theme.warning);
        vec![mark, span(format!("{procedure} "), style), span(position, self.theme.quiet)].into()
    }

    pub(super) fn run_line(&self, run: &Run) -> Line<'static> {
        let state = if run.is_moving {
            "moving"
        } else if run.dump.is_some() {
            "dumped"
        } else {
            "waits"
        };

        let text = format!("◆ run {} {state} {}", run.id.0, run.stop.top().position());
        vec![
            span(text, self.theme.warning),
            span(format!(" {} {}", text::clock(run.since), run.user), self.theme.quiet),
        ]
        .into()
    }
}
