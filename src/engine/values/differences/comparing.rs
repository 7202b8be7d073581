//! Comparing two sides that have been read.

use std::collections::{HashMap, HashSet};

use super::rows::{Cells, pair};
use super::side::{Content, Part, ReadRow, Rows, Side};
use super::{Diff, Difference};
use crate::abap::path::Path;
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
        comparison.compare_parts([0, 0], 0);
        comparison.diff
    }

    /// The side whose paths are shown: the first variable, or the present.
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
            parts[side].path.strip_prefix(without_body(&self.sides[side].parts[0]).as_str()).unwrap_or_default()
        });
        // A row has moved if its number differs on the two sides.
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

    /// `indexes` name one part on each side.
    fn compare_parts(&mut self, indexes: [usize; 2], depth: usize) {
        let sides = self.sides;
        let parts @ [a, b] = [0, 1].map(|side| &sides[side].parts[indexes[side]]);
        if !self.compare_outsides(parts) {
            return;
        }

        // An object that has been reached before has its content there. Each pair of objects is compared once.
        let owners = [0, 1].map(|side| match parts[side].content {
            Content::SameAs(first) => first,
            _ => indexes[side],
        });
        if a.shape == Shape::Object && !self.compared.insert(owners) {
            return;
        }

        let path = &parts[self.main()].path;
        if depth > MAX_DEPTH {
            return self.not_compared(path.clone());
        }
        match [0, 1].map(|side| &sides[side].parts[owners[side]].content) {
            [Content::Value, Content::Value] => match are_equal(a, b) {
                Some(true) => {}
                Some(false) => self.differ(parts),
                None => self.not_compared(format!("the rest of {path}")),
            },
            [Content::Fields(a), Content::Fields(b)] => self.compare_fields([a, b], depth),
            [Content::Rows(a), Content::Rows(b)] => self.compare_rows(parts, [a, b], depth),
            // One reference is initial, and the other is not.
            [Content::Value, _] | [_, Content::Value] if texts_differ(a, b) => self.differ(parts),
            _ if a.shape == Shape::Table => self.not_compared(format!("the rows of {path}")),
            _ => self.not_compared(path.clone()),
        }
    }

    /// Compares what shows without opening the parts. Tells whether their contents are still to be compared.
    fn compare_outsides(&mut self, parts @ [a, b]: [&Part; 2]) -> bool {
        if a.text.is_none() || b.text.is_none() {
            return true;
        }
        if a.shape != b.shape {
            self.differ(parts);
            return false;
        }
        if a.shape == Shape::Table && a.text != b.text {
            self.differ(parts);
        }
        if a.shape != Shape::Object {
            return true;
        }

        // One object can differ from itself only over time.
        if a.text == b.text {
            return self.is_over_time;
        }
        // Two variables are compared by what their objects hold. For one variable, another object is a change.
        if !self.is_over_time && class_of(a) == class_of(b) {
            return true;
        }
        self.differ(parts);
        class_of(a).is_some() && class_of(b).is_some()
    }

    /// By name, since the types may differ.
    fn compare_fields(&mut self, fields: [&[(String, usize)]; 2], depth: usize) {
        let by_name = fields.map(|fields| fields.iter().map(|(name, part)| (name, *part)).collect::<HashMap<_, _>>());
        for side in [0, 1] {
            for (name, index) in fields[side] {
                let part = &self.sides[side].parts[*index];
                match by_name[1 - side].get(name) {
                    Some(other) if side == 0 => self.compare_parts([*index, *other], depth + 1),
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

    /// Each side's rows, with a number for each cell that equal values share.
    fn numbered_cells(&self, rows: [&Rows; 2], columns: &[[usize; 2]]) -> [Vec<Cells>; 2] {
        let mut numbers = HashMap::new();
        let mut numbered = [Vec::new(), Vec::new()];
        for side in [0, 1] {
            for row in &rows[side].read {
                let mut cells = Cells::new();
                for column in columns {
                    let value = identity(&self.sides[side].parts[row.cells[column[side]]]);
                    let unused_number = numbers.len();
                    cells.push(*numbers.entry(value).or_insert(unused_number));
                }
                numbered[side].push(cells);
            }
        }
        numbered
    }

    fn compare_rows(&mut self, tables: [&Part; 2], rows: [&Rows; 2], depth: usize) {
        let columns = self.common_columns(tables, rows);
        let [a, b] = self.numbered_cells(rows, &columns);
        let ends = [a.len(), b.len()];
        let mut uncompared = rows.map(|rows| rows.total.saturating_sub(rows.read.len() as u64));

        // Each turn takes the rows that have no partner up to the next pair, and then that pair.
        let mut starts = [0, 0];
        for places in pair(&a, &b).into_iter().map(<[usize; 2]>::from).chain([ends]) {
            for (side, other) in [(0, 1), (1, 0)] {
                let unpaired = &rows[side].read[starts[side]..places[side]];
                if has_gap(rows[other], starts[other], places[other]) {
                    // Their partners may be among the rows that were not read on the other side.
                    uncompared[side] += unpaired.len() as u64;
                } else {
                    self.rows_only_on(side, tables[side], unpaired);
                }
            }
            if places != ends {
                for column in &columns {
                    let cells = [0, 1].map(|side| rows[side].read[places[side]].cells[column[side]]);
                    self.compare_parts(cells, depth + 1);
                }
            }
            starts = places.map(|place| place + 1);
        }

        let other = 1 - self.main();
        let side = if uncompared[other] > uncompared[self.main()] { other } else { self.main() };
        if uncompared[side] > 0 {
            self.not_compared(format!(
                "{} of the {} rows of {}",
                uncompared[side], rows[side].total, tables[side].path
            ));
        }
    }

    fn rows_only_on(&mut self, side: usize, table: &Part, rows: &[ReadRow]) {
        for ReadRow { number, cells } in rows {
            let texts: Vec<_> = cells.iter().map(|cell| shown(&self.sides[side].parts[*cell])).collect();
            let text = if texts.len() == 1 { texts.concat() } else { format!("{{{}}}", texts.join(", ")) };
            self.only_on(side, row_path(table, *number), &text);
        }
    }
}

fn texts_differ(a: &Part, b: &Part) -> bool {
    a.text.is_some() && b.text.is_some() && a.text != b.text
}

/// An object is shown by its number and its class. An initial reference has neither.
fn class_of(object: &Part) -> Option<&str> {
    object.text.as_deref()?.split_once(' ').map(|(_, class)| class)
}

fn row_path(table: &Part, number: u64) -> String {
    format!("{}[{number}]", without_body(table).as_str())
}

fn without_body(part: &Part) -> Path {
    Path::new(&part.path).without_body()
}

/// Whether rows were not read between the one before `start` and the one at `end`.
fn has_gap(rows: &Rows, start: usize, end: usize) -> bool {
    let before = start.checked_sub(1).map_or(0, |place| rows.read[place].number);
    let after = rows.read.get(end).map_or(rows.total.saturating_add(1), |row| row.number);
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

    let lengths_differ = matches!([whole_length(a), whole_length(b)], [Some(a), Some(b)] if a != b);
    let may_be_equal = !lengths_differ && (may_be_start_of(a, b) || may_be_start_of(b, a));
    if may_be_equal { None } else { Some(false) }
}

/// The length of a string that SAP has cut, if it has told it.
fn whole_length(part: &Part) -> Option<u64> {
    part.cut_from.filter(|length| *length > 0 && part.technical_type == Type::String)
}

fn may_be_start_of(cut: &Part, other: &Part) -> bool {
    match (&cut.text, &other.text) {
        (Some(start), Some(text)) => cut.cut_from.is_some() && text.starts_with(start),
        _ => cut.cut_from.is_some(),
    }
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
