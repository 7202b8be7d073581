//! Draws the manual's pictures from the real screen.

use vt100::{Cell, Color};

use super::Screen;

const CELL: (usize, usize) = (9, 19);
const GROUND: &str = "#1c1c1c";
const SECONDS_OF_A_FRAME: usize = 4;

/// One screen, or several that are shown in turn.
#[derive(Default)]
pub struct Picture {
    frames: Vec<String>,
    /// In pixels, with room for the caption.
    size: (usize, usize),
}

impl Picture {
    pub fn add(&mut self, screen: &Screen, caption: &str) {
        let terminal = screen.terminal.lock();
        let mut frame = String::new();
        let rows = terminal.screen().size().0.get();
        for row in 0..rows {
            let cells: Vec<&Cell> = (0..).map_while(|column| terminal.screen().cell(row, column)).collect();
            self.size.0 = cells.len() * CELL.0;
            frame += &row_of(&cells, usize::from(row) * CELL.1);
        }

        self.size.1 = usize::from(rows) * CELL.1;
        if !caption.is_empty() {
            self.size.1 += 2 * CELL.1;
            let place = format!("x=\"{}\" y=\"{}\"", self.size.0 / 2, self.size.1 - 8);
            frame += &format!("<text {place} text-anchor=\"middle\" font-size=\"19\" fill=\"#fff\">{caption}</text>\n");
        }
        self.frames.push(frame);
    }

    /// `path` is within the project. Times differ from run to run, so the file is written only with `UPDATE_DOCS=1`.
    pub fn save(&self, path: &str) {
        let path = format!("{}/{path}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, self.svg()).unwrap();
        }
        assert_eq!(std::fs::read_to_string(&path).unwrap().matches("<g").count(), self.frames.len(), "{path}");
    }

    fn svg(&self) -> String {
        let (width, height, count) = (self.size.0 + 16, self.size.1 + 16, self.frames.len());
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"-8 -8 {width} {height}\" font-size=\"15\" \
             font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\">\n\
             <rect x=\"-8\" y=\"-8\" width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{GROUND}\"/>\n"
        );
        for (index, frame) in self.frames.iter().enumerate() {
            // What cannot animate shows the first frame.
            let visibility = |shown: usize| if shown == index { "visible" } else { "hidden" };
            svg += &format!("<g visibility=\"{}\">\n", visibility(0));
            if count > 1 {
                let values = (0..count).map(visibility).collect::<Vec<_>>().join(";");
                let timing = format!("dur=\"{}s\" repeatCount=\"indefinite\"", count * SECONDS_OF_A_FRAME);
                svg += &format!("<animate attributeName=\"visibility\" values=\"{values}\" {timing}/>\n");
            }
            svg += &format!("{frame}</g>\n");
        }
        svg + "</svg>\n"
    }
}

fn colour(colour: Color, usual: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    match colour {
        Color::Idx(index @ 232..) => format!("#{0:02x}{0:02x}{0:02x}", 8 + 10 * (index - 232)),
        Color::Idx(index @ 16..) => {
            let index = index - 16;
            format!("#{:02x}{:02x}{:02x}", level(index / 36), level(index / 6 % 6), level(index % 6))
        }
        _ => usual.into(),
    }
}

fn row_of(cells: &[&Cell], y: usize) -> String {
    let look = |cell: &Cell| (colour(cell.fgcolor(), "#dadada"), colour(cell.bgcolor(), GROUND), cell.bold());
    let cells: Vec<_> = cells.iter().enumerate().map(|(column, cell)| (column * CELL.0, *cell)).collect();

    let mut svg = String::new();
    for run in cells.chunk_by(|(_, a), (_, b)| look(a) == look(b)) {
        let (ink, ground, is_bold) = look(run[0].1);
        if ground != GROUND {
            let (x, width) = (run[0].0, run.len() * CELL.0);
            svg += &format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{}\" fill=\"{ground}\"/>", CELL.1);
        }

        // Each word has a place and a width of its own, so that no font can shift the columns.
        for word in run.split(|(_, cell)| cell.contents().trim().is_empty()).filter(|word| !word.is_empty()) {
            let text: String = word.iter().map(|(_, cell)| cell.contents()).collect();
            let place = format!("x=\"{}\" y=\"{}\" textLength=\"{}\"", word[0].0, y + 14, word.len() * CELL.0);
            let weight = if is_bold { " font-weight=\"bold\"" } else { "" };
            svg += &format!("<text {place} fill=\"{ink}\"{weight}>{}</text>", quick_xml::escape::escape(&text));
        }
    }
    svg + "\n"
}
