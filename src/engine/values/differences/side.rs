//! Reading one side of a diff, level by level, so that what the limits leave out is the deepest.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::abap::types::Type;
use crate::engine::history::NOT_SAVED;
use crate::engine::{At, Column, Engine, Kind, Node, Result, Shape, Values, Variable};

const MAX_LEVELS: usize = 8;
const MAX_OPENED: usize = 200;
const MAX_TABLES: usize = 25;
const MAX_ROWS: usize = 5_000;
/// The time is looked at between two pages.
const MAX_ROWS_PER_PAGE: u64 = 1_000;
const MAX_CELLS: usize = 50_000;
const MAX_LONG_VALUES: usize = 20;
/// Both sides together stay within the time that a tool has.
const MAX_TIME: Duration = Duration::from_secs(15);
const EMPTY_TABLE: &str = "[0 rows]";

/// A variable and all its parts. The first is the variable, and parts name each other by index.
#[derive(Default)]
pub struct Side {
    pub parts: Vec<Part>,
}

#[derive(Default)]
pub struct Part {
    pub path: String,
    /// `None` if not even that was read.
    pub text: Option<String>,
    pub shape: Shape,
    pub technical_type: Type,
    /// For a value of which `text` is only the start: its whole length, or 0 if that is not known.
    pub cut_from: Option<u64>,
    pub content: Content,
}

#[derive(Default)]
pub enum Content {
    #[default]
    Unread,
    /// `text` is all there is to it.
    Value,
    /// Components, attributes, or the target of a reference.
    Fields(Vec<(String, usize)>),
    Rows(Rows),
    /// An object that has been reached before.
    SameAs(usize),
}

#[derive(Default)]
pub struct Rows {
    pub total: u64,
    pub columns: Vec<String>,
    pub read: Vec<ReadRow>,
}

pub struct ReadRow {
    /// Counted from 1.
    pub number: u64,
    /// The indexes of its parts.
    pub cells: Vec<usize>,
}

struct Reader<'a> {
    engine: &'a Engine,
    at: At,
    side: Side,
    /// The parts of the next level, each with its variable if that is known.
    closed: Vec<(usize, Option<Node>)>,
    /// For each object, the part under which it was first reached.
    objects: HashMap<String, usize>,
    opened: usize,
    tables: usize,
    cells: usize,
    long_values_left: usize,
    give_up: Instant,
}

impl Engine {
    /// The history has only the start of a long value, so a diff with it has no use for `whole_values`.
    pub(super) async fn read_side(&self, at: At, name: &str, whole_values: bool) -> Result<Side> {
        let mut reader = Reader {
            engine: self,
            at,
            side: Side { parts: vec![Part { path: name.into(), ..Part::default() }] },
            closed: vec![(0, None)],
            objects: HashMap::new(),
            opened: 0,
            tables: 0,
            cells: 0,
            long_values_left: if whole_values && !self.is_past(at.stop) { MAX_LONG_VALUES } else { 0 },
            give_up: Instant::now() + MAX_TIME,
        };

        for _ in 0..MAX_LEVELS {
            if reader.closed.is_empty() || Instant::now() > reader.give_up {
                break;
            }
            reader.read_level().await?;
        }
        Ok(reader.side)
    }
}

fn part_of(node: &Node, values: &Values) -> Part {
    let variable = &node.variable;
    let is_saved = variable.value != NOT_SAVED;
    let is_single = !node.can_open() && variable.shape != Shape::Table;
    Part {
        path: node.path.to_string(),
        text: is_saved.then(|| values.text(node)),
        shape: variable.shape,
        technical_type: variable.technical_type.clone(),
        cut_from: (variable.is_cut && variable.shape == Shape::Elementary).then_some(variable.length),
        content: if is_saved && is_single { Content::Value } else { Content::Unread },
    }
}

impl Reader<'_> {
    fn add(&mut self, part: Part, node: Option<Node>) -> usize {
        let index = self.side.parts.len();
        let has_more = matches!(part.content, Content::Unread) || (part.cut_from.is_some() && node.is_some());
        if has_more && (part.text.is_some() || node.is_some()) {
            self.closed.push((index, node));
        }
        self.side.parts.push(part);
        index
    }

    async fn read_level(&mut self) -> Result<()> {
        let (engine, at) = (self.engine, self.at);
        let mut level = std::mem::take(&mut self.closed);
        level.truncate(MAX_OPENED - self.opened);
        self.opened += level.len();
        self.look_up(&mut level).await?;

        let nodes = level.iter().filter_map(|(_, node)| node.as_ref());
        let parents = nodes.filter(|node| node.can_open() && node.variable.shape != Shape::Table);
        let values = engine.open(at, &parents.map(|node| node.variable.clone()).collect::<Vec<_>>(), &[]).await?;

        for (index, node) in level {
            let part = &self.side.parts[index];
            match node {
                // Of a name that is not in view at a past stop, the rows may have been kept all the same.
                _ if part.shape == Shape::Table || (index == 0 && node.is_none()) => self.read_table(index).await?,
                Some(node) if node.can_open() => self.take_fields(index, &node, &values),
                Some(node) if part.cut_from.is_some() && self.long_values_left > 0 => {
                    self.long_values_left -= 1;
                    if let Some(whole) = engine.uncut(at, &node.variable).await? {
                        self.side.parts[index] = Part { text: Some(whole), cut_from: None, ..part_of(&node, &values) };
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Finds the variables of the parts that are known only by their paths: the root, and the cells of tables.
    async fn look_up(&mut self, level: &mut [(usize, Option<Node>)]) -> Result<()> {
        let unknown = level.iter().filter(|(_, node)| node.is_none()).map(|(index, _)| &self.side.parts[*index]);
        // A table is asked for when its rows are read.
        let names: Vec<_> = unknown.filter(|part| part.shape != Shape::Table).map(|part| part.path.clone()).collect();
        let values = self.engine.compute(self.at, &names).await?;

        for (index, node) in level.iter_mut().filter(|(_, node)| node.is_none()) {
            let part = &mut self.side.parts[*index];
            let body = if part.shape == Shape::Table { values.find_table(&part.path) } else { None };
            *node = body.or_else(|| values.value_of(&part.path).ok());
            if let Some(node) = node {
                *part = part_of(node, &values);
            }
        }
        Ok(())
    }

    fn take_fields(&mut self, index: usize, node: &Node, values: &Values) {
        self.side.parts[index] = part_of(node, values);
        if node.variable.shape == Shape::Object && node.variable.value != NOT_SAVED {
            let first = *self.objects.entry(node.variable.value.clone()).or_insert(index);
            if first != index {
                self.side.parts[index].content = Content::SameAs(first);
                return;
            }
        }

        let Some(parts) = values.parts(node) else { return };
        let mut fields = Vec::new();
        for part in parts {
            fields.push((part.label().to_owned(), self.add(part_of(&part, values), Some(part))));
        }
        self.side.parts[index].content = Content::Fields(fields);
    }

    async fn read_table(&mut self, index: usize) -> Result<()> {
        if self.side.parts[index].text.as_deref() == Some(EMPTY_TABLE) {
            self.side.parts[index].content = Content::Rows(Rows::default());
            return Ok(());
        }
        if self.tables == MAX_TABLES || Instant::now() > self.give_up {
            return Ok(());
        }

        self.tables += 1;
        let table = match self.engine.table_at(self.at, &self.side.parts[index].path).await {
            Ok(table) => table,
            Err(error) if error.is_refusal() || error.kind == Kind::InvalidArguments => return Ok(()),
            Err(error) => return Err(error),
        };

        let columns = table.all_columns();
        let indexes = table.first_indexes(MAX_ROWS.min((MAX_CELLS - self.cells) / columns.len().max(1)));
        self.cells += indexes.len() * columns.len();
        let mut read = Vec::new();
        for page in indexes.chunks(table.rows_per_page(columns.len()).min(MAX_ROWS_PER_PAGE) as usize) {
            if Instant::now() > self.give_up {
                break;
            }
            for row in table.rows_to_show(page.to_vec(), &columns).await? {
                let mut cells = Vec::new();
                for ((place, column), text) in table.columns.iter().enumerate().zip(row.values) {
                    let part = cell(table.cell(row.index, place), column, text);
                    cells.push(self.add(part, None));
                }
                read.push(ReadRow { number: row.index, cells });
            }
        }

        let (part, total) = (&mut self.side.parts[index], table.total());
        part.shape = Shape::Table;
        part.text = Some(Variable { shape: Shape::Table, rows: total, ..Default::default() }.text());
        let columns = table.columns.into_iter().map(|column| column.name).collect();
        part.content = Content::Rows(Rows { total, columns, read });
        Ok(())
    }
}

fn cell(path: String, column: &Column, text: Option<String>) -> Part {
    // A cell ends in an ellipsis where SAP has cut it and has not given the rest.
    let start = match &text {
        Some(text) if column.shape == Shape::Elementary => text.strip_suffix('…'),
        _ => None,
    };
    let content = match (column.shape, text.as_deref()) {
        (Shape::Table, Some(EMPTY_TABLE)) => Content::Rows(Rows::default()),
        (Shape::Elementary | Shape::Unknown, Some(_)) | (_, Some("(initial)")) => Content::Value,
        _ => Content::Unread,
    };
    let (cut_from, technical_type) = (start.map(|_| 0), column.technical_type.clone());
    Part { path, text: start.map(Into::into).or(text), shape: column.shape, technical_type, cut_from, content }
}
