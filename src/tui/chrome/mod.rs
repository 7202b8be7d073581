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

const MAX_TOAST_LINES: usize = 2;

/// The lines of a message on a screen of this width. `None` for a long one, which gets one line, and the rest on a key.
pub fn toast_lines(toast: &Toast, width: u16) -> Option<Vec<String>> {
    let (message, columns) = (toast.text.replace('\n', " "), usize::from(width) - 4);
    let lines = text::wrap(&text::cut(&message, columns * (MAX_TOAST_LINES + 1)), columns);
    (lines.len() <= MAX_TOAST_LINES).then_some(lines)
}

/// Draws the message, or else the progress of a look-up, over the foot of `area`, so that nothing else moves.
pub fn draw_toast(cx: &Context, buffer: &mut Buffer, area: Rect, progress: Option<String>) {
    let message = cx.toast();
    let progress = progress.map(|text| Toast { text, tone: Tone::Plain });
    let Some(toast) = message.as_ref().or(progress.as_ref()) else { return };

    let (mark, style) =
        if toast.tone == Tone::Warning { ('!', cx.theme.alarm.not_bold()) } else { ('·', cx.theme.selected) };
    let lines = toast_lines(toast, area.width).unwrap_or_else(|| {
        let hint = format!("  {} for the rest", cx.keymap.label("help"));
        let columns = usize::from(area.width).saturating_sub(4 + text::width(&hint));
        vec![text::cut(&toast.text.replace('\n', " "), columns) + &hint]
    });

    let height = lines.len() as u16;
    let place = Rect { y: area.bottom() - height, height, ..area };
    Clear.render(place, buffer);
    for (row, line) in lines.into_iter().enumerate() {
        let mark = if row == 0 { mark } else { ' ' };
        text::draw(buffer, place, row, Line::styled(format!(" {mark} {line}"), style));
    }
}
