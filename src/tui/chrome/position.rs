//! Where the run stands, with `sy-subrc` and `sy-tabix`. These stay in view when the panes that show them are not.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::tui::context::Context;
use crate::tui::text::{self, span};

/// Gives `sy-subrc` and `sy-tabix`, which are the same in every frame. A return code other than 0 stands out.
pub fn system_fields(cx: &Context) -> Vec<Span<'static>> {
    let mut spans = Vec::new();
    let Some(values) = cx.stop().and_then(|stop| stop.values.get(&0)) else { return spans };
    for name in ["SY-SUBRC", "SY-TABIX"] {
        let Some(node) = values.find(name) else { continue };
        let value = values.text(&node);
        let style = if name == "SY-SUBRC" && value != "0" { cx.theme.warning.bold() } else { cx.theme.accent };
        spans.extend([span(format!(" {name} "), cx.theme.quiet), span(value, style)]);
    }
    spans
}

/// The line that stands in for the source or the variables while one of them is out of view.
pub fn draw_position(cx: &Context, buffer: &mut Buffer, area: Rect, with_fields: bool) {
    let Some(stop) = cx.stop() else { return };
    let fields = if with_fields { system_fields(cx) } else { Vec::new() };
    let room = usize::from(area.width).saturating_sub(fields.iter().map(Span::width).sum::<usize>() + 5);
    let position = text::cut_start(&stop.top().position(), room);
    let mut line = vec![span(" at ", cx.theme.quiet), span(position + " ", Style::new().bold())];
    line.extend(fields);
    text::draw(buffer, area, 0, line);
}
