//! What all panes but the source share: they are lists of rows, of which only those in view are turned into text.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::{Pane, Selection};
use crate::tui::context::{Context, Request};
use crate::tui::cursor::Cursor;
use crate::tui::text;

/// A line is laid out this wide when it is copied.
const COPIED_WIDTH: usize = 500;

pub enum Row<Item> {
    /// A heading or a remark, on which no key acts.
    Note(Line<'static>),
    Item(Item),
}

/// Where a list is scrolled to, and how wide it was last drawn.
pub struct Viewport {
    pub cursor: Cursor,
    width: usize,
    /// For each line of the last frame, the index of its row. A pinned line has none.
    drawn: Vec<Option<usize>>,
}

impl Default for Viewport {
    fn default() -> Self {
        Self { cursor: Cursor::default(), width: 78, drawn: Vec::new() }
    }
}

impl Viewport {
    /// A viewport that starts at the end of a log, and stays there.
    pub fn following() -> Self {
        let mut viewport = Self::default();
        viewport.cursor.follow();
        viewport
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// A remark, wrapped into rows.
    pub fn notes<Item>(&self, cx: &Context, remark: &str) -> Vec<Row<Item>> {
        let lines = text::wrap(remark, self.width.saturating_sub(2)).into_iter();
        lines.map(|line| Row::Note(Line::styled(format!(" {line}"), cx.theme.quiet))).collect()
    }
}

/// A pane that is a list. Scrolling, clicking and drawing follow from its rows.
pub trait List {
    type Item;
    /// In a log, a cursor that is moved to the last row stays there as the log grows.
    const IS_LOG: bool = false;
    /// Otherwise the first click selects a row, and the second enters it.
    const ENTERS_ON_CLICK: bool = false;

    fn title(&self, cx: &Context) -> String;
    fn viewport(&self) -> &Viewport;
    fn viewport_mut(&mut self) -> &mut Viewport;
    fn rows(&self, cx: &Context) -> Vec<Row<Self::Item>>;
    fn line(&self, cx: &Context, item: &Self::Item, width: usize) -> Line<'static>;
    fn enter_item(&mut self, cx: &Context, item: Self::Item);

    /// A line that stays above the rows while they scroll.
    fn pinned_line(&self, _cx: &Context) -> Option<Line<'static>> {
        None
    }

    /// What has no room in the item's line, and must not be cut off.
    fn second_line(&self, _cx: &Context, _item: &Self::Item, _width: usize) -> Option<Line<'static>> {
        None
    }

    fn fold(&mut self, _cx: &Context, _open: bool) {}

    fn selection_of(&self, _item: Self::Item) -> Selection {
        Selection::Other
    }

    fn copy_item(&self, cx: &Context, item: Self::Item) {
        cx.request(Request::Copy(self.text_of(cx, &item)));
    }

    fn text_of(&self, cx: &Context, item: &Self::Item) -> String {
        self.line(cx, item, COPIED_WIDTH).to_string().trim().into()
    }

    /// The rows to show in place of the first ones, while a low pane is not in use. They are given by their indices.
    fn glance(&self, _: &Context, _rows: &[Row<Self::Item>], _height: usize) -> Option<Vec<usize>> {
        None
    }

    fn selected(&self, cx: &Context) -> Option<Row<Self::Item>> {
        let rows = self.rows(cx);
        let index = self.viewport().cursor.index(rows.len());
        rows.into_iter().nth(index)
    }
}

impl<L: List> Pane for L {
    fn name(&self, cx: &Context) -> String {
        self.title(cx)
    }

    fn draw(&mut self, cx: &Context, buffer: &mut Buffer, area: Rect, has_focus: bool) -> Option<String> {
        self.viewport_mut().width = area.width.into();
        let rows = self.rows(cx);
        let mut drawn = Vec::new();
        if let Some(line) = self.pinned_line(cx) {
            text::draw(buffer, area, 0, line);
            drawn.push(None);
        }

        let height = usize::from(area.height).saturating_sub(drawn.len());
        let cursor = &mut self.viewport_mut().cursor;
        let view = cursor.view(rows.len(), height, 1);
        let selected = cursor.index(rows.len());

        let is_unused = !has_focus && selected == 0 && rows.len() > height;
        let view = is_unused.then(|| self.glance(cx, &rows, height)).flatten().unwrap_or_else(|| view.collect());

        let mut lines = Vec::new();
        for index in view.iter().copied() {
            match &rows[index] {
                Row::Note(line) => lines.push((index, line.clone())),
                Row::Item(item) => {
                    lines.push((index, self.line(cx, item, area.width.into())));
                    lines.extend(self.second_line(cx, item, area.width.into()).map(|line| (index, line)));
                }
            }
        }

        let scrolls = view.len() < rows.len() || lines.len() > height;
        // Second lines must not push the selected row out of view.
        let selected_end = lines.partition_point(|(index, _)| *index <= selected);
        for (index, line) in lines.into_iter().skip(selected_end.saturating_sub(height)).take(height) {
            let place = text::draw(buffer, area, drawn.len(), line);
            if index == selected && has_focus && (scrolls || matches!(rows[index], Row::Item(_))) {
                buffer.set_style(place, cx.theme.selected);
            }
            drawn.push(Some(index));
        }
        self.viewport_mut().drawn = drawn;
        scrolls.then(|| format!("{}/{}", selected + 1, rows.len()))
    }

    fn move_by(&mut self, cx: &Context, rows: isize) {
        let length = self.rows(cx).len();
        let cursor = &mut self.viewport_mut().cursor;
        cursor.move_by(rows, length);
        if L::IS_LOG && cursor.index(length) + 1 >= length {
            cursor.follow();
        }
    }

    fn move_sideways(&mut self, cx: &Context, to_the_right: bool) {
        self.fold(cx, to_the_right);
    }

    fn click(&mut self, cx: &Context, position: Position, had_focus: bool) {
        let length = self.rows(cx).len();
        let Viewport { cursor, drawn, .. } = self.viewport_mut();
        let Some(&Some(clicked)) = drawn.get(usize::from(position.y)) else { return };
        let was_selected = had_focus && cursor.index(length) == clicked;
        cursor.go_to(clicked);
        if L::ENTERS_ON_CLICK || was_selected {
            self.enter(cx);
        }
    }

    fn enter(&mut self, cx: &Context) {
        if let Some(Row::Item(item)) = self.selected(cx) {
            self.enter_item(cx, item);
        }
    }

    fn copy(&self, cx: &Context) {
        match self.selected(cx) {
            Some(Row::Item(item)) => self.copy_item(cx, item),
            Some(Row::Note(line)) => cx.request(Request::Copy(line.to_string().trim().into())),
            None => {}
        }
    }

    fn selection(&self, cx: &Context) -> Option<Selection> {
        match self.selected(cx)? {
            Row::Item(item) => Some(self.selection_of(item)),
            Row::Note(_) => Some(Selection::Other),
        }
    }
}

/// A row's place in a tree.
#[derive(Clone, Copy, PartialEq)]
pub struct Branch {
    pub depth: usize,
    /// This is `None` for a leaf.
    pub is_open: Option<bool>,
}

impl Branch {
    pub fn leaf(depth: usize) -> Self {
        Self { depth, is_open: None }
    }

    /// The indentation and the mark that stand before the row.
    pub fn mark(self) -> String {
        let mark = match self.is_open {
            Some(true) => '▾',
            Some(false) => '▸',
            None => ' ',
        };
        format!("{}{mark} ", " ".repeat(self.depth))
    }
}

/// Gives the row of a tree that Left or Right should toggle. Left on a row that is not open goes to its parent.
pub fn row_to_fold<'a, Item>(
    rows: &'a [Item],
    branch: impl Fn(&Item) -> Branch,
    cursor: &mut Cursor,
    open: bool,
) -> Option<&'a Item> {
    let index = cursor.index(rows.len());
    let row = rows.get(index)?;
    if branch(row).is_open == Some(!open) {
        return Some(row);
    }

    if !open && let Some(parent) = rows[..index].iter().rposition(|above| branch(above).depth < branch(row).depth) {
        cursor.go_to(parent);
    }
    None
}
