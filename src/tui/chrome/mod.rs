//! What stands around the panes: header, banner, footer and messages.

mod footer;
mod header;
mod position;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

pub use footer::Footer;
pub use header::{banner, draw_header};
pub use position::{draw_position, system_fields};

use super::context::{Context, Toast};
use super::text;
use crate::engine::Tone;

const MAX_TOAST_LINES: usize = 6;
const MAX_TOAST_WIDTH: usize = 4_000;

/// Draws the message, or else the progress of a look-up, over the foot of `area`, so that nothing else moves.
pub fn draw_toast(cx: &Context, buffer: &mut Buffer, area: Rect, progress: Option<String>) {
    let message = cx.toast();
    let progress = progress.map(|text| Toast { text, tone: Tone::Plain });
    let Some(toast) = message.as_ref().or(progress.as_ref()) else { return };

    let (mark, style) =
        if toast.tone == Tone::Warning { ('!', cx.theme.alarm.not_bold()) } else { ('·', cx.theme.selected) };
    let message = text::cut_middle(&toast.text.replace('\n', " "), MAX_TOAST_WIDTH);
    let lines = text::wrap_within(&message, usize::from(area.width) - 4, MAX_TOAST_LINES.min(area.height.into()));

    let height = lines.len() as u16;
    let place = Rect { y: area.bottom() - height, height, ..area };
    Clear.render(place, buffer);
    for (row, line) in lines.into_iter().enumerate() {
        let mark = if row == 0 { mark } else { ' ' };
        text::draw(buffer, place, row, Line::styled(format!(" {mark} {line}"), style));
    }
}
