//! A page of text that scrolls, and can be searched.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect, Size};
use ratatui::text::Span;
use ratatui::widgets::{Clear, Widget};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::dialog;
use super::field::Field;
use crate::tui::border;
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

/// A heading, which may be empty, and its text.
pub type Section = (&'static str, String);

pub struct Viewer {
    title: String,
    sections: Vec<Section>,
    /// For a value, the same page with nothing indented or decoded, and with the bytes.
    hex_sections: Option<Vec<Section>>,
    shows_hex: bool,
    /// The shown sections, wrapped to `width`. Setting `width` to 0 has them wrapped anew at the next draw.
    lines: Vec<Span<'static>>,
    width: u16,
    height: u16,
    top: usize,
    /// The field is there while the search is being typed.
    field: Option<Field>,
    /// In lower case.
    search: String,
    /// The line of the match that was last gone to.
    found: Option<usize>,
    /// Whether a search leaves only the matching rows.
    narrows: bool,
    /// What the person needs elsewhere to start a run. It is copied in place of the page, and a stop closes the page.
    pub(super) run_starter: Option<String>,
    /// Dropping this ends the jobs that would add to the page.
    open: DropGuard,
}

impl Viewer {
    pub(super) fn new(title: String, sections: Vec<Section>) -> Self {
        Self {
            title,
            sections,
            hex_sections: None,
            shows_hex: false,
            lines: Vec::new(),
            width: 0,
            height: 0,
            top: 0,
            field: None,
            search: String::new(),
            found: None,
            narrows: false,
            run_starter: None,
            open: CancellationToken::new().drop_guard(),
        }
    }

    /// The token is cancelled when this page closes.
    pub fn closed(&self) -> CancellationToken {
        self.open.token().clone()
    }

    /// Replaces the text, and stays where it is scrolled to.
    pub fn revise(&mut self, sections: Vec<Section>, hex_sections: Option<Vec<Section>>) {
        self.sections = sections;
        self.hex_sections = hex_sections;
        self.width = 0;
    }

    /// Tells whether the page has a form with hex.
    pub fn toggle_hex(&mut self) -> bool {
        if self.hex_sections.is_some() {
            self.shows_hex = !self.shows_hex;
            self.width = 0;
            self.top = 0;
        }
        self.hex_sections.is_some()
    }

    fn shown_sections(&self) -> &[Section] {
        match &self.hex_sections {
            Some(sections) if self.shows_hex => sections,
            _ => &self.sections,
        }
    }

    pub fn awaits_stop(&self) -> bool {
        self.run_starter.is_some()
    }

    /// What is copied.
    pub fn text(&self) -> String {
        if let Some(starter) = &self.run_starter {
            return starter.clone();
        }
        let mut texts = Vec::new();
        for (heading, text) in self.shown_sections() {
            texts.push(if heading.is_empty() { text.clone() } else { format!("{heading}\n{text}") });
        }
        texts.join("\n\n")
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn height(&self) -> u16 {
        self.height
    }

    pub fn scroll(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
    }

    /// The actions that the footer names, each with its words.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let mut hints = vec![("down", "scroll"), ("find", "search")];
        if self.found.is_some() {
            hints.push(("find_next", "next match"));
        }
        if self.hex_sections.is_some() {
            hints.push(("hex", if self.shows_hex { "hide hex" } else { "hex" }));
        }
        hints.extend([("copy", "copy"), ("back", if self.search.is_empty() { "close" } else { "end the search" })]);
        hints
    }

    /// Makes a search leave only the rows that match.
    pub fn narrow_by_search(&mut self) {
        self.narrows = true;
    }

    pub fn begin_search(&mut self) {
        self.field = Some(Field::new(" Search ", String::new(), ""));
        self.follow_field();
    }

    /// Tells whether there was a search.
    pub fn end_search(&mut self) -> bool {
        let had_search = !self.search.is_empty();
        self.field = None;
        self.follow_field();
        had_search
    }

    pub(super) fn is_typing(&self) -> bool {
        self.field.is_some()
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some(field) = &mut self.field {
            field.paste(text);
            self.follow_field();
        }
    }

    /// Takes a key while the search is being typed.
    pub(super) fn press(&mut self, key: KeyEvent) {
        match (key.code, &mut self.field) {
            (KeyCode::Esc, _) => drop(self.end_search()),
            (KeyCode::Enter, _) | (_, None) => self.field = None,
            (KeyCode::Down, _) => self.scroll(1),
            (KeyCode::Up, _) => self.scroll(-1),
            (_, Some(field)) => {
                field.press(key);
                self.follow_field();
            }
        }
    }

    fn follow_field(&mut self) {
        self.search = self.field.as_ref().map(|field| field.text().trim().to_lowercase()).unwrap_or_default();
        self.found = None;
        if self.narrows {
            self.width = 0;
            self.top = 0;
        } else {
            self.go_to_match(true);
        }
    }

    fn is_match(&self, line: usize) -> bool {
        let is_marked = !self.search.is_empty() && !self.narrows;
        is_marked && self.lines[line].content.to_lowercase().contains(&self.search)
    }

    /// Wraps around at either end.
    pub fn go_to_match(&mut self, forward: bool) {
        let length = self.lines.len();
        let start = self.found.map_or(self.top, |line| line + usize::from(forward));
        let mut lines = (0..length).map(|distance| (start % length + distance) % length);
        let is_match = |line: &usize| self.is_match(*line);
        self.found = if forward { lines.find(is_match) } else { lines.rfind(is_match) };

        if let Some(line) = self.found
            && !(self.top..self.top + usize::from(self.height)).contains(&line)
        {
            self.top = line.saturating_sub(usize::from(self.height) / 2);
        }
    }

    /// The rows that hold each word of the search, in themselves or in their heading.
    fn narrowed(&self) -> Option<Vec<Section>> {
        if !self.narrows || self.search.is_empty() {
            return None;
        }

        let mut sections = Vec::new();
        for (heading, text) in &self.sections {
            let has_words = |row: &&str| {
                let row = format!("{heading} {row}").to_lowercase();
                self.search.split_whitespace().all(|word| row.contains(word))
            };
            let rows: Vec<_> = text.lines().filter(has_words).collect();
            if !rows.is_empty() {
                sections.push((*heading, rows.join("\n")));
            }
        }

        if sections.is_empty() {
            sections.push(("", "Nothing matches.".into()));
        }
        Some(sections)
    }

    fn wrap(&mut self, theme: &Theme, width: u16) {
        let narrowed = self.narrowed();
        let mut lines = Vec::new();
        for (heading, text) in narrowed.as_deref().unwrap_or(self.shown_sections()) {
            if !lines.is_empty() {
                lines.push(Span::default());
            }
            if !heading.is_empty() {
                lines.push(span(*heading, theme.accent.bold()));
            }
            lines.extend(text::wrap(text, usize::from(width) - 4).into_iter().map(Span::raw));
        }

        self.lines = lines;
        self.width = width;
    }

    /// Gives the place of the caret, while the search is being typed.
    pub(super) fn draw(&mut self, theme: &Theme, buffer: &mut Buffer, body: Rect, footer: Rect) -> Option<Position> {
        let width = body.width.min(130);
        let is_stale = self.width != width;
        if is_stale {
            self.wrap(theme, width);
        }

        let length = self.lines.len();
        let size = Size::new(width, length.min(body.height.into()) as u16);
        let inner = dialog::draw(theme, buffer, body, &self.title, size);
        let height = usize::from(inner.height);
        self.height = inner.height;
        if is_stale {
            self.found = None;
            self.go_to_match(true);
        }

        self.top = self.top.min(length.saturating_sub(height));
        for (row, line) in (self.top..length).take(height).enumerate() {
            let drawn = text::draw(buffer, inner, row, self.lines[line].clone());
            if self.is_match(line) {
                buffer.set_style(drawn, if self.found == Some(line) { theme.selected } else { theme.warning });
            }
        }

        let border = inner.outer(Margin::new(2, 1));
        if !self.search.is_empty() && !self.narrows && self.found.is_none() {
            border::draw_corner(theme, buffer, border, "no match");
        } else if length > height {
            border::draw_corner(theme, buffer, border, &format!("{}/{length}", self.top + height));
        }

        let field = self.field.as_ref()?;
        Clear.render(footer, buffer);
        Some(field.draw(theme, buffer, footer, true))
    }
}
