//! Draws the README's picture from the real screen.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, unused_imports)]
#[path = "product/support/mod.rs"]
mod support;

use support::*;
use vt100::{Cell, Color};

const SIZE: (u16, u16) = (132, 34);
const CELL: (usize, usize) = (9, 19);
const GROUND: &str = "#1c1c1c";

fn colour(colour: Color, usual: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    match colour {
        Color::Idx(index @ 232..) => format!("#{0:02x}{0:02x}{0:02x}", 8 + 10 * (index - 232)),
        Color::Idx(index @ 16..) => format!(
            "#{:02x}{:02x}{:02x}",
            level((index - 16) / 36),
            level((index - 16) / 6 % 6),
            level((index - 16) % 6)
        ),
        _ => usual.into(),
    }
}

fn main() {
    let user = User::new();
    let config = user.write("config.toml", "[ui]\ntheme = \"dark\"");
    let mut screen = Screen::open(&user, &["--config", &config, "--mcp-listen", "0"], SIZE);
    screen.stop_in("ycl_demo01", 29);
    for line in [30, 31, 32, 33] {
        screen.press("n").stands_at(line);
    }
    screen.see("step over, at YCL_DEMO01:33");

    let (width, height) = (usize::from(SIZE.0) * CELL.0, usize::from(SIZE.1) * CELL.1);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"-8 -8 {0} {1}\" font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" \
         font-size=\"15\">\n<rect x=\"-8\" y=\"-8\" width=\"{0}\" height=\"{1}\" rx=\"8\" fill=\"{GROUND}\"/>\n",
        width + 16,
        height + 16
    );
    let terminal = screen.terminal.lock();
    let look = |cell: &Cell| (colour(cell.fgcolor(), "#dadada"), colour(cell.bgcolor(), GROUND), cell.bold());
    for row in 0..SIZE.1 {
        let cells: Vec<_> = (0..SIZE.0)
            .map(|column| (usize::from(column) * CELL.0, terminal.screen().cell(row, column).unwrap()))
            .collect();
        for run in cells.chunk_by(|(_, a), (_, b)| look(a) == look(b)) {
            let ((ink, ground, is_bold), y) = (look(run[0].1), usize::from(row) * CELL.1);
            if ground != GROUND {
                svg += &format!(
                    "<rect x=\"{}\" y=\"{y}\" width=\"{}\" height=\"{}\" fill=\"{ground}\"/>\n",
                    run[0].0,
                    run.len() * CELL.0,
                    CELL.1
                );
            }
            // Each word has a place and a width of its own, so that no font can shift the columns.
            for word in run.split(|(_, cell)| cell.contents().trim().is_empty()).filter(|word| !word.is_empty()) {
                let text: String = word.iter().map(|(_, cell)| cell.contents()).collect();
                let weight = if is_bold { " font-weight=\"bold\"" } else { "" };
                svg += &format!(
                    "<text x=\"{}\" y=\"{}\" textLength=\"{}\" fill=\"{ink}\"{weight}>{}</text>\n",
                    word[0].0,
                    y + 14,
                    word.len() * CELL.0,
                    quick_xml::escape::escape(&text)
                );
            }
        }
    }
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/screen.svg"), svg + "</svg>\n").unwrap();
}
