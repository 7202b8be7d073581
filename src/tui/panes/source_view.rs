//! Drawing the source: gutter, colours, and values beside the lines. Only the lines in view are touched.

use std::collections::HashMap;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::source::Coloured;
use crate::abap::usage;
use crate::engine::{Arming, Breakpoint, Source, Who};
use crate::tui::app::App;
use crate::tui::layout::Title;
use crate::tui::text::{self, span};

const MARKS_WIDTH: u16 = 2;
const MIN_NOTE_WIDTH: usize = 14;
const MAX_DRAWN_BYTES: usize = 4_000;

fn number_width(source: &Source) -> u16 {
    (source.line_count().ilog10() as u16 + 1).max(3) + 1
}

impl App {
    pub fn source_titles(&self) -> Vec<(Span<'static>, Option<Title>)> {
        let bold = Style::new().bold();
        let (uri, includes) = match (&self.editor.opening, &self.editor.uri) {
            (Some((name, _)), _) => return vec![(span(format!("Looking for {name}…"), bold), None)],
            (None, None) => return vec![(span("Source", bold), None)],
            (None, Some(uri)) => (uri, self.editor.includes()),
        };
        if includes.len() < 2 {
            return vec![(span(uri.title(), bold), None)];
        }
        let tabs = includes.into_iter().map(|include| {
            (self.tab_title(include.include_label().into(), include == *uri), Some(Title::Include(include)))
        });
        [(span(uri.name(), bold), None)].into_iter().chain(tabs).collect()
    }

    pub fn click_source(&mut self, row: usize, column: u16) {
        let line = self.editor.cursor.top() + row;
        let Some(source) = self.editor.source().filter(|source| line < source.line_count() as usize) else { return };
        let is_in_gutter = column < MARKS_WIDTH + number_width(source);
        self.editor.cursor.at = line;
        if is_in_gutter {
            self.toggle_breakpoint("");
        }
    }

    /// Gives the position for the border.
    pub fn draw_source(&mut self, buffer: &mut Buffer, area: Rect) -> Option<String> {
        let Some(coloured) = self.editor.coloured().cloned() else {
            let (note, style) = match (&self.editor.problem, &self.editor.uri) {
                (Some(problem), _) => {
                    (format!("{problem}\n\n{} tries again.", self.keymap.label("reload")), self.theme.bad)
                }
                (None, None) if self.editor.opening.is_none() => {
                    (format!("Press {} to open a class or a program.", self.keymap.label("open")), self.theme.quiet)
                }
                _ => ("Loading…".into(), self.theme.quiet),
            };
            let inner = area.inner(Margin::new(1, 1));
            text::wrap(&note, inner.width.into())
                .into_iter()
                .enumerate()
                .for_each(|(row, line)| _ = text::draw(buffer, inner, row, span(line, style)));
            return None;
        };
        let source = &coloured.source;
        let values = self.values_by_name();
        let view = self.editor.cursor.view(source.line_count() as usize, area.height.into(), 3);
        for (index, row) in view.zip(area.rows()) {
            self.draw_source_line(buffer, row, &coloured, index as u32 + 1, &values);
        }
        let line = self.editor.line();
        let procedure = source.procedure_at(line).map(|procedure| format!("{}  ", procedure.name));
        Some(format!("{}{line}/{}", procedure.unwrap_or_default(), source.line_count()))
    }

    fn values_by_name(&self) -> HashMap<String, String> {
        let Some(values) = self.values() else { return HashMap::new() };
        let known =
            values.walk().into_iter().map(|node| (values.text(&node), node.path)).filter(|(text, _)| text != "{…}");
        let mut by_name: HashMap<_, _> = known.map(|(text, path)| (path, text)).collect();
        let attributes: Vec<_> = by_name
            .iter()
            .filter_map(|(path, text)| Some((path.strip_prefix("ME->")?.to_owned(), text.clone())))
            .collect();
        attributes.into_iter().for_each(|(name, text)| _ = by_name.entry(name).or_insert(text));
        by_name
    }

    fn draw_source_line(
        &self,
        buffer: &mut Buffer,
        row: Rect,
        coloured: &Coloured,
        number: u32,
        values: &HashMap<String, String>,
    ) {
        let (source, theme) = (&coloured.source, &self.theme);
        let mut frames = self.stop().into_iter().flat_map(|stop| stop.frames.iter());
        let frame = frames.position(|frame| frame.is_at(&source.uri, number));
        let is_cursor = number == self.editor.line();
        let gutter = vec![
            self.state
                .breakpoints
                .at(&source.uri, number)
                .map_or(" ".into(), |breakpoint| self.breakpoint_mark(breakpoint)),
            span(
                frame.map_or(" ", |index| {
                    if index > 0 {
                        "▷"
                    } else if self.past.is_some() {
                        "◀"
                    } else {
                        "▶"
                    }
                }),
                theme.warning.bold(),
            ),
            span(
                format!("{number:>0$} ", usize::from(number_width(source)) - 1),
                if is_cursor { theme.selected } else { theme.quiet },
            ),
        ];
        text::draw(buffer, row, 0, gutter);
        let indent = (MARKS_WIDTH + number_width(source)).min(row.width);
        let code_area = Rect { x: row.x + indent, width: row.width - indent, ..row };
        let code = self.coloured_line(coloured, number);
        let used = (code.width().saturating_sub(self.editor.left) + 2).min(code_area.width.into()) as u16;
        let overflows = code.width() > self.editor.left + usize::from(code_area.width);
        Paragraph::new(code).scroll((0, self.editor.left.min(MAX_DRAWN_BYTES) as u16)).render(code_area, buffer);
        if overflows {
            text::draw(buffer, Rect { x: row.right() - 1, width: 1, ..row }, 0, span("›", theme.quiet));
        }
        let remark_area = Rect { x: code_area.x + used, width: code_area.width - used, ..row };
        if remark_area.width > 3 {
            text::draw(buffer, remark_area, 0, self.remark(source, number, values, remark_area.width.into()));
        }
        match frame {
            Some(0) if self.past.is_some() => buffer.set_style(code_area, theme.past),
            Some(0) if self.state.dump().is_some() => buffer.set_style(code_area, theme.alarm.not_bold()),
            Some(0) if self.state.stop().is_some() => buffer.set_style(code_area, theme.stop_line),
            _ if is_cursor => buffer.set_style(code_area, theme.cursor_line),
            _ => {}
        }
    }

    fn coloured_line(&self, Coloured { source, roles }: &Coloured, number: u32) -> Line<'static> {
        let line = source.line(number).trim_end();
        let line = &line[..line.floor_char_boundary(MAX_DRAWN_BYTES)];
        let mut styles = vec![Style::new(); line.len()];
        for (range, role) in roles.get(number as usize - 1).into_iter().flatten() {
            styles[range.start.min(line.len())..range.end.min(line.len())].fill(self.theme.of(*role));
        }
        if let Some(sought) = &self.editor.sought {
            let lower = line.to_ascii_lowercase();
            lower
                .match_indices(&**sought)
                .for_each(|(start, found)| styles[start..start + found.len()].fill(self.theme.warning.reversed()));
        }
        let mut start = 0;
        let spans = styles.chunk_by(|a, b| a == b).map(|run| {
            start += run.len();
            span(text::clean(line.get(start - run.len()..start).unwrap_or_default()), run[0])
        });
        spans.collect()
    }

    /// What stands beside a line: the trouble with its breakpoint, the values that it uses, or the breakpoint's terms.
    fn remark(&self, source: &Source, number: u32, values: &HashMap<String, String>, width: usize) -> Span<'static> {
        let breakpoint = self.state.breakpoints.at(&source.uri, number);
        if let Some(message) =
            breakpoint.filter(|known| known.arming() != Arming::Disabled).and_then(|known| known.message())
        {
            return span(if width < MIN_NOTE_WIDTH { String::new() } else { format!("← {message}") }, self.theme.bad);
        }
        if let Some(stop) = self
            .stop()
            .filter(|stop| stop.changed_at == Some(number) && stop.top().source.as_ref() == Some(&source.uri))
        {
            return span(format!("← changed {}", stop.reason.detail().unwrap_or_default()), self.theme.warning.bold());
        }
        let frame = self
            .stop()
            .and_then(|stop| stop.frames.get(self.frame))
            .filter(|frame| frame.source.as_ref() == Some(&source.uri));
        let procedure = source.procedure_at(number);
        let has_run = frame.is_some_and(|frame| number <= frame.line && procedure == source.procedure_at(frame.line))
            && procedure.is_none_or(|procedure| number >= procedure.entry_line);
        let line = source.line(number);
        let mut names: indexmap::IndexSet<_> = if has_run && line.len() < MAX_DRAWN_BYTES {
            usage::names(line).into_iter().collect()
        } else {
            Default::default()
        };
        names.retain(|name| values.contains_key(name));
        let shown = |name: &String| text::cut(&values[name], 28);
        let named: Vec<_> = names.iter().map(|name| format!("{} = {}", name.to_lowercase(), shown(name))).collect();
        let terms = || {
            let author = |known: &Breakpoint| if known.set_by == Who::Ai { " set by the AI" } else { "" };
            breakpoint.map(|known| super::breakpoints::terms(known) + author(known)).unwrap_or_default()
        };
        // A value with no name reads as what the line has assigned, so it stands only for that.
        let is_assignment = line.split_whitespace().nth(1).is_some_and(|word| word.ends_with('='));
        let target = line.split_whitespace().next().filter(|_| is_assignment).map(usage::names).unwrap_or_default();
        let is_done = frame.is_some_and(|frame| number < frame.line);
        let bare = names.first().filter(|first| is_done && target.first() == Some(first)).map(shown);
        // A number that is cut off would be a wrong one.
        let shorter = (1..=named.len()).rev().map(|count| named[..count].join("  "));
        let fitting = shorter.chain(bare).find(|text| text::width(text) + 2 <= width);
        let text = if names.is_empty() { Some(terms().trim().to_owned()) } else { fitting };
        span(
            text.filter(|text| !text.is_empty()).map(|text| format!("« {text}")).unwrap_or_default(),
            self.theme.quiet.italic(),
        )
    }
}
