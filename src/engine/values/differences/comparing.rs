//! Comparing two sides that have been read.

use std::collections::{HashMap, HashSet};

use super::rows::{Cells, pair};
use super::side::{Content, Part, Rows, Side};
use super::{Diff, Difference};
use crate::abap::types::{Type, Value};
use crate::engine::Shape;
use crate::engine::export::NOT_READ;

const MAX_DIFFERENCES: usize = 500;
const MAX_NOT_COMPARED: usize = 20;
const MAX_DEPTH: usize = 32;
const SHOWN_CHARACTERS: usize = 120;

pub struct Comparison<'a> {
    /// A is 0, and B is 1.
    sides: [&'a Side; 2],
    /// Whether A is B at an earlier stop.
    is_over_time: bool,
    /// Objects can form a ring.
    compared: HashSet<[usize; 2]>,
    diff: Diff,
}

impl<'a> Comparison<'a> {
    pub fn of_two(a: &'a Side, b: &'a Side) -> Diff {
        Self::run([a, b], false)
    }

    pub fn over_time(before: &'a Side, now: &'a Side) -> Diff {
        Self::run([before, now], true)
    }

    fn run(sides: [&'a Side; 2], is_over_time: bool) -> Diff {
        let mut comparison = Self { sides, is_over_time, compared: HashSet::new(), diff: Diff::default() };
        comparison.parts([0, 0], 0);
        comparison.diff
    }

    /// The side whose paths are shown.
    fn main(&self) -> usize {
        usize::from(self.is_over_time)
    }

    fn add(&mut self, difference: Difference) {
        self.diff.count += 1;
        if self.diff.count <= MAX_DIFFERENCES {
            self.diff.differences.push(difference);
        }
    }

    fn differ(&mut self, parts: [&Part; 2]) {
        let (own, other) = (&parts[self.main()].path, &parts[1 - self.main()].path);
        let below_root = [0, 1].map(|side| {
            parts[side].path.strip_prefix(self.sides[side].parts[0].path.trim_end_matches("[]")).unwrap_or_default()
        });
        let has_moved = below_root[0] != below_root[1] && below_root.iter().all(|rest| rest.contains('['));
        let [a, b] = excerpts(parts.map(shown));
        self.add(Difference {
            path: own.clone(),
            other_path: has_moved.then(|| other.clone()),
            a: Some(a),
            b: Some(b),
        });
    }

    fn only_on(&mut self, side: usize, path: String, text: &str) {
        let text = Some(excerpt(text, 0));
        let (a, b) = if side == 0 { (text, None) } else { (None, text) };
        self.add(Difference { path, other_path: None, a, b });
    }

    fn not_compared(&mut self, what: String) {
        self.diff.not_compared_count += 1;
        if self.diff.not_compared_count <= MAX_NOT_COMPARED {
            self.diff.not_compared.push(what);
        }
    }

    fn parts(&mut self, indexes: [usize; 2], depth: usize) {
        let sides = self.sides;
        let parts @ [a, b] = [0, 1].map(|side| &sides[side].parts[indexes[side]]);
        let path = &parts[self.main()].path;
        let texts_differ = a.text.is_some() && b.text.is_some() && a.text != b.text;
        if a.shape == Shape::Object && b.shape == Shape::Object {
            if !self.is_over_time && a.text.is_some() && a.text == b.text {
                return;
            }
            // Two variables are compared by what their objects hold. For one, another object is a change.
            let class = |part: &'a Part| part.text.as_deref()?.split_once(' ').map(|(_, class)| class);
            if texts_differ && (self.is_over_time || class(a) != class(b)) {
                self.differ(parts);
                if class(a).is_none() || class(b).is_none() {
                    return;
                }
            }
        } else if a.text.is_some() && b.text.is_some() && a.shape != b.shape {
            return self.differ(parts);
        } else if a.shape == Shape::Table && texts_differ {
            self.differ(parts);
        }
        let first = [0, 1].map(|side| match parts[side].content {
            Content::SameAs(first) => first,
            _ => indexes[side],
        });
        if a.shape == Shape::Object && !self.compared.insert(first) {
            return;
        }
        match [0, 1].map(|side| &sides[side].parts[first[side]].content) {
            _ if depth > MAX_DEPTH => self.not_compared(path.clone()),
            [Content::Value, Content::Value] => match are_equal(a, b) {
                Some(true) => {}
                Some(false) => self.differ(parts),
                None => self.not_compared(format!("the rest of {path}")),
            },
            [Content::Fields(a), Content::Fields(b)] => self.fields([a, b], depth),
            [Content::Rows(a), Content::Rows(b)] => self.rows(parts, [a, b], depth),
            // One reference is initial, and the other is not.
            [Content::Value, _] | [_, Content::Value] if texts_differ => self.differ(parts),
            _ if a.shape == Shape::Table => self.not_compared(format!("the rows of {path}")),
            _ => self.not_compared(path.clone()),
        }
    }

    /// By name, since the types may differ.
    fn fields(&mut self, fields: [&[(String, usize)]; 2], depth: usize) {
        let by_name = fields.map(|fields| fields.iter().map(|(name, part)| (name, *part)).collect::<HashMap<_, _>>());
        for side in [0, 1] {
            for (name, index) in fields[side] {
                let part = &self.sides[side].parts[*index];
                match by_name[1 - side].get(name) {
                    Some(other) if side == 0 => self.parts([*index, *other], depth + 1),
                    Some(_) => {}
                    None => self.only_on(side, part.path.clone(), &shown(part)),
                }
            }
        }
    }

    /// The places of each column that both tables have. The others are a difference once, and not in each row.
    fn common_columns(&mut self, tables: [&Part; 2], rows: [&Rows; 2]) -> Vec<[usize; 2]> {
        let mut common = Vec::new();
        for side in [0, 1] {
            for (place, name) in rows[side].columns.iter().enumerate() {
                match rows[1 - side].columns.iter().position(|other| other == name) {
                    Some(other) if side == 0 => common.push([place, other]),
                    // SAP does not tell the columns of an empty table.
                    None if rows[1 - side].total > 0 => {
                        self.only_on(side, format!("{}-{name}", row_path(tables[side], 1)), "(a column)");
                    }
                    _ => {}
                }
            }
        }
        common
    }

    fn rows(&mut self, tables: [&Part; 2], rows: [&Rows; 2], depth: usize) {
        let sides = self.sides;
        let columns = self.common_columns(tables, rows);
        let mut numbers = HashMap::new();
        let [a, b] = [0, 1].map(|side| {
            let mut all: Vec<Cells> = Vec::new();
            for (_, cells) in &rows[side].read {
                let mut row = Vec::new();
                for column in &columns {
                    let next = numbers.len();
                    row.push(*numbers.entry(identity(&sides[side].parts[cells[column[side]]])).or_insert(next));
                }
                all.push(row);
            }
            all
        });
        let mut next = [0, 0];
        let mut open = [0, 1].map(|side| rows[side].total.saturating_sub(rows[side].read.len() as u64));
        let ends = (a.len(), b.len());
        for (place_a, place_b) in pair(&a, &b).into_iter().chain([ends]) {
            let places = [place_a, place_b];
            for side in [0, 1] {
                let unpaired = &rows[side].read[next[side]..places[side]];
                // Their partners may be among the rows that the other side lacks.
                if has_gap(rows[1 - side], next[1 - side], places[1 - side]) {
                    open[side] += unpaired.len() as u64;
                    continue;
                }
                for (number, cells) in unpaired {
                    let texts: Vec<_> = cells.iter().map(|cell| shown(&sides[side].parts[*cell])).collect();
                    let text = if texts.len() == 1 { texts.concat() } else { format!("{{{}}}", texts.join(", ")) };
                    self.only_on(side, row_path(tables[side], *number), &text);
                }
            }
            if (place_a, place_b) != ends {
                for column in &columns {
                    self.parts([0, 1].map(|side| rows[side].read[places[side]].1[column[side]]), depth + 1);
                }
            }
            next = [place_a + 1, place_b + 1];
        }
        if let Some(side) =
            [1 - self.main(), self.main()].into_iter().filter(|side| open[*side] > 0).max_by_key(|side| open[*side])
        {
            self.not_compared(format!("{} of the {} rows of {}", open[side], rows[side].total, tables[side].path));
        }
    }
}

fn row_path(table: &Part, number: u64) -> String {
    format!("{}[{number}]", table.path.trim_end_matches("[]"))
}

/// Whether rows were not read between the one before `start` and the one at `end`.
fn has_gap(rows: &Rows, start: usize, end: usize) -> bool {
    let before = start.checked_sub(1).map_or(0, |place| rows.read[place].0);
    let after = rows.read.get(end).map_or(rows.total.saturating_add(1), |(number, _)| *number);
    after.saturating_sub(before) > (end - start) as u64 + 1
}

/// The same for equal values, such as 1.5 and 1.50.
fn identity(part: &Part) -> Option<String> {
    Some(Value::read(&part.technical_type, 0, part.text.as_ref()?).identity())
}

/// `None` if they agree as far as SAP has given them.
fn are_equal(a: &Part, b: &Part) -> Option<bool> {
    if a.cut_from.is_none() && b.cut_from.is_none() {
        return Some(a.text == b.text || identity(a) == identity(b));
    }
    let may_start = |cut: &Part, other: &Part| {
        cut.cut_from.is_some() && other.text.iter().zip(&cut.text).all(|(text, start)| text.starts_with(start))
    };
    let lengths = [a, b].map(|part| part.cut_from.filter(|length| *length > 0 && part.technical_type == Type::String));
    let lengths_differ = matches!(lengths, [Some(a), Some(b)] if a != b);
    (lengths_differ || !(may_start(a, b) || may_start(b, a))).then_some(false)
}

fn shown(part: &Part) -> String {
    let text = part.text.as_deref().unwrap_or(NOT_READ);
    match part.cut_from {
        None => text.into(),
        Some(0) => format!("{text}…"),
        Some(length) => format!("{text}… (length {length})"),
    }
}

/// Of long texts, the stretch in which they first differ.
fn excerpts(texts: [String; 2]) -> [String; 2] {
    let common = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let start = if common < SHOWN_CHARACTERS - 20 { 0 } else { common - 20 };
    texts.map(|text| excerpt(&text, start))
}

fn excerpt(text: &str, start: usize) -> String {
    let mut characters = text.chars().skip(start);
    let shown: String = characters.by_ref().take(SHOWN_CHARACTERS).collect();
    format!("{}{shown}{}", if start > 0 { "…" } else { "" }, if characters.next().is_some() { "…" } else { "" })
}
