//! What a dump's text holds of the run: its stack, the values that SAP kept, and the chain of exceptions.
//!
//! The text is laid out for people, so it is read strictly. Whatever does not fit makes all of it unreadable, since a
//! wrong value is worse than none.

use super::dumps::{Chapter, Raised};
use super::uri::{Place, SourceUri};
use crate::abap::types::Type;
use crate::abap::value::readable;

const STACK: &str = "kap11";
const VARIABLES: &str = "kap10";
const SYSTEM_FIELDS: &str = "kap9";
const SOURCE_EXTRACT: &str = "kap8";
const EXCEPTIONS: &str = "kap28";
const RULE_LENGTH: usize = 100;
const INDENT: &str = "    ";
/// SAP cuts a value, and its hex, after so many columns.
const VALUE_COLUMNS: usize = 94;
/// In the chain of exceptions, an attribute's value starts here.
const ATTRIBUTE_COLUMN: usize = 31;

/// Why a text cannot be read as data.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("it has no stack")]
    NoStack,
    #[error("it is cut off")]
    Cut,
    #[error("its line {0} is not laid out as in an English dump")]
    Line(usize),
}

type Result<T> = std::result::Result<T, Unreadable>;

#[derive(Debug, Default)]
pub struct Kept {
    /// Innermost first, and never empty.
    pub calls: Vec<KeptCall>,
    pub system_fields: Vec<(String, String)>,
    pub exceptions: Vec<Raised>,
    /// The start of the line at which the run has ended, as it read then.
    pub failing_line: Option<String>,
}

#[derive(Debug, Default)]
pub struct KeptCall {
    number: usize,
    /// Such as `METHOD` or `MODULE (PBO)`.
    kind: String,
    pub program: String,
    pub include: String,
    /// It counts inside the include.
    pub line: u32,
    /// Such as `CLASS=>METHOD`.
    pub name: String,
    pub variables: Vec<(String, KeptValue)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum KeptValue {
    Single {
        text: String,
        is_cut: bool,
    },
    /// As in `{Rice;3;150}`, without the braces. The text does not name the fields.
    Structure(String),
    Object(String),
    /// `rows` are the first of `count`.
    Table {
        count: u64,
        rows: Vec<KeptValue>,
    },
}

/// The text between the bars of a line, with the line's number.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

/// The lines between two rules.
type Block<'a> = Vec<Line<'a>>;

impl Line<'_> {
    fn misfit(self) -> Unreadable {
        Unreadable::Line(self.number)
    }
}

pub fn read(text: &str, chapters: &[Chapter]) -> Result<Kept> {
    let lines: Vec<&str> = text.lines().collect();
    if chapters.iter().any(|chapter| chapter.line >= lines.len()) {
        return Err(Unreadable::Cut);
    }

    // A chapter's first block is its title, and the second the heads of its columns.
    let body_of = |name: &str| match chapters.iter().find(|chapter| chapter.name == name) {
        Some(chapter) => Ok(blocks_from(&lines, chapter.line)?.into_iter().skip(2).collect()),
        None => Ok(Vec::<Block>::new()),
    };

    let mut calls = read_stack(&body_of(STACK)?.concat())?;
    for pair in body_of(VARIABLES)?.chunks(2) {
        let [heading, variables] = pair else { return Err(Unreadable::Cut) };
        call_under(heading, &mut calls)?.variables = read_variables(variables)?;
    }

    let system_fields = body_of(SYSTEM_FIELDS)?.concat().into_iter().filter_map(|line| line.text.split_once('|'));
    let extract = body_of(SOURCE_EXTRACT)?.concat();
    Ok(Kept {
        calls,
        system_fields: system_fields.map(|(name, value)| (name.trim().into(), value.into())).collect(),
        exceptions: read_exceptions(&body_of(EXCEPTIONS)?.concat()),
        failing_line: extract.iter().find_map(|line| line.text.strip_prefix(">>>>>|")).map(|code| code.trim().into()),
    })
}

fn is_rule(line: &str) -> bool {
    line.len() == RULE_LENGTH && line.bytes().all(|byte| byte == b'-')
}

/// `title` is the number of the chapter's first line, counted from 1. A chapter ends with a rule and an empty line.
fn blocks_from<'a>(lines: &[&'a str], title: usize) -> Result<Vec<Block<'a>>> {
    if !lines.get(title.wrapping_sub(2)).is_some_and(|line| is_rule(line)) {
        return Err(Unreadable::Line(title));
    }

    let (mut blocks, mut open) = (Vec::new(), Block::new());
    for (number, line) in (title..).zip(&lines[title - 1..]).take_while(|(_, line)| !line.trim().is_empty()) {
        if is_rule(line) {
            blocks.push(std::mem::take(&mut open));
            continue;
        }
        let text = line.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')).ok_or(Unreadable::Line(number))?;
        open.push(Line { number, text: text.trim_end_matches(' ') });
    }
    if open.is_empty() { Ok(blocks) } else { Err(Unreadable::Cut) }
}

fn read_stack(lines: &[Line]) -> Result<Vec<KeptCall>> {
    let mut calls: Vec<KeptCall> = Vec::new();
    for pair in lines.chunks(2) {
        let [position, name] = pair else { return Err(pair[0].misfit()) };
        let call = read_call(position.text, name.text).ok_or(position.misfit())?;
        if calls.last().is_some_and(|inner| inner.number != call.number + 1) {
            return Err(position.misfit());
        }
        calls.push(call);
    }
    if calls.is_empty() { Err(Unreadable::NoStack) } else { Ok(calls) }
}

/// The kind may hold a blank, and the columns shift, so the words count from both ends.
fn read_call(position: &str, name: &str) -> Option<KeptCall> {
    let words: Vec<&str> = position.split_whitespace().collect();
    let [number, kind @ .., program, include, line] = &words[..] else { return None };
    Some(KeptCall {
        number: number.parse().ok()?,
        kind: Some(kind.join(" ")).filter(|kind| !kind.is_empty())?,
        program: (*program).into(),
        include: (*include).into(),
        line: line.parse().ok()?,
        name: name.trim().into(),
        variables: Vec::new(),
    })
}

fn call_under<'c>(heading: &[Line], calls: &'c mut [KeptCall]) -> Result<&'c mut KeptCall> {
    let [first, second] = heading else { return Err(heading.first().map_or(Unreadable::Cut, |line| line.misfit())) };
    let number = match first.text.split_whitespace().collect::<Vec<_>>()[..] {
        ["No.", number, "Ty.", ..] => number.parse().ok(),
        _ => None,
    };

    let name = second.text.strip_prefix("Name").map(str::trim);
    calls.iter_mut().find(|call| Some(call.number) == number && Some(&*call.name) == name).ok_or(first.misfit())
}

/// A name stands in the first column. Below it, indented, are its value and its hex.
fn read_variables(lines: &[Line]) -> Result<Vec<(String, KeptValue)>> {
    let mut variables = Vec::new();
    for entry in lines.chunk_by(|_, next| next.text.is_empty() || next.text.starts_with(INDENT)) {
        let (name, below) = (entry[0], &entry[1..]);
        if name.text.is_empty() || name.text.starts_with(' ') {
            return Err(name.misfit());
        }

        let below: Vec<&str> = below.iter().map(|line| line.text.strip_prefix(INDENT).unwrap_or_default()).collect();
        variables.extend(read_value(&below).map(|value| (name.text.to_owned(), value)));
    }
    Ok(variables)
}

/// `None` for one that is not understood, such as a field symbol that is not assigned. It then counts as not kept.
fn read_value(lines: &[&str]) -> Option<KeptValue> {
    let (text, hex) = lines.split_first()?;
    let is_hex = |row: &str| !row.is_empty() && row.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !hex.iter().all(|row| is_hex(row)) || hex.is_empty() {
        return read_table(text, hex);
    }

    let single = |text: &str, is_cut| Some(KeptValue::Single { text: text.into(), is_cut });
    let is_cut = text.chars().count() >= VALUE_COLUMNS;
    let is_number = text.trim().trim_matches('-').parse::<f64>().is_ok();
    match hex.len() {
        // Only characters have four rows of half bytes.
        5 => single(text, hex[0].len() >= VALUE_COLUMNS),
        3 if *text == "<empty string>" => single("", false),
        3 if text.starts_with("{O:") => Some(KeptValue::Object((*text).into())),
        3 if text.starts_with("{A:") => single(text, is_cut),
        3 => match text.strip_prefix('{').map(|rest| rest.strip_suffix('}').filter(|_| !is_cut)) {
            Some(Some(fields)) => Some(KeptValue::Structure(fields.into())),
            Some(None) => single(text, true),
            None if is_number || is_hex(text) => single(&readable(&Type::Packed, text), is_cut),
            None => None,
        },
        _ => None,
    }
}

/// `head` reads like `Table IT_11[4x28]`. After the table's header, each row follows an empty line.
fn read_table(head: &str, below: &[&str]) -> Option<KeptValue> {
    let name = head.strip_prefix("Table")?.trim();
    if name == "[initial]" {
        return Some(KeptValue::Table { count: 0, rows: Vec::new() });
    }
    let count: u64 = name.split_once('[')?.1.split_once('x')?.0.parse().ok()?;

    // A row that is all blanks looks like a gap, so the rows end at the first that is not understood.
    let rows =
        below.split(|line| line.is_empty()).skip(1).map_while(|row| read_value(row).filter(|_| row.len() % 2 == 0));
    Some(KeptValue::Table { count, rows: rows.take(count as usize).collect() })
}

/// A row of level and class, and then a row for each attribute. A long value goes on in the rows below.
fn read_exceptions(lines: &[Line]) -> Vec<Raised> {
    let mut chain: Vec<Raised> = Vec::new();
    for Line { text, .. } in lines {
        if let [level, class] = text.split_whitespace().collect::<Vec<_>>()[..]
            && text.starts_with(level)
            && level.parse::<u32>().is_ok()
        {
            chain.push(Raised { class: class.into(), ..Raised::default() });
            continue;
        }

        let Some(Raised { attributes, .. }) = chain.last_mut() else { continue };
        let (name, value) = text.split_at_checked(ATTRIBUTE_COLUMN).unwrap_or((text, ""));
        match attributes.last_mut() {
            Some((_, begun)) if name.trim().is_empty() => *begun = format!("{begun} {value}").trim().into(),
            _ => attributes.push((name.trim().into(), value.into())),
        }
    }

    for raised in &mut chain {
        raised.text = raised.attributes.iter().find(|(name, _)| name == "(Short Text)").cloned().unwrap_or_default().1;
        raised.attributes.retain(|(name, value)| !name.starts_with('(') && !value.is_empty());
    }
    chain
}

impl KeptCall {
    /// Without its class.
    pub fn procedure(&self) -> &str {
        self.name.rsplit("=>").next().unwrap_or_default()
    }

    pub fn place(&self) -> Option<Place> {
        SourceUri::of_technical(&self.program, &self.include, (self.kind == "FUNCTION").then_some(&self.name))
            .map(|source| Place::in_include(source, self.procedure(), self.line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODY: &str = "-\nActive Calls/Events\n-\nNo. Ty.\n-\n    2 FORM  ZA  ZA_F01  7\n      SUM\n    1 EVENT  ZA  ZA  35\n      \
        START-OF-SELECTION\n-\n\n-\nSelected Variables\n-\nName\n-\nNo.  2 Ty.  FORM\nName  SUM\n-\nGV_NAME\n    {a\n    76\n    B1\n    00\n    \
        00\n    7B006100\nGV_SUM\n    5-\n    FF\n    BF\n    FBFF\n<GS>\n    ???\n    ??\nGT\n    Table IT_1[9x4]\n    fill = 9\n\n    {1;2}\n    00\n    12\n    0102\n-";

    fn laid_out(body: &str) -> String {
        let line = |text: &str| match text {
            "-" => "-".repeat(RULE_LENGTH),
            text => format!("|{text:98}|"),
        };
        let chapters = body.split("-\n\n-").map(|_| ()).count();
        let text = body.lines().map(line).collect::<Vec<_>>().join("\n");
        text.replacen(&format!("-\n|{:98}|\n-", ""), "-\n\n-", chapters)
    }

    fn chapters() -> Vec<Chapter> {
        vec![Chapter { name: STACK.into(), line: 2 }, Chapter { name: VARIABLES.into(), line: 13 }]
    }

    #[test]
    fn a_value_is_told_by_its_hex_and_one_that_is_not_understood_is_left_out() {
        let kept = read(&laid_out(BODY), &chapters()).unwrap();
        let single = |text: &str| KeptValue::Single { text: text.into(), is_cut: false };
        let table = KeptValue::Table { count: 9, rows: vec![KeptValue::Structure("1;2".into())] };
        let values: Vec<_> = kept.calls[0].variables.iter().map(|(_, value)| value.clone()).collect();
        assert_eq!(values, [single("{a"), single("-5"), table]);
        assert_eq!(
            kept.calls[0].place().unwrap().source.at(7),
            "/sap/bc/adt/programs/includes/za_f01/source/main#start=7"
        );
    }

    #[test]
    fn a_translated_text_is_refused() {
        assert_eq!(
            read(&laid_out(&BODY.replace("No.  2 Ty.", "Nr.  2 Art")), &chapters()).err(),
            Some(Unreadable::Line(17))
        );
    }

    #[test]
    fn a_text_that_is_cut_anywhere_gives_no_value_that_the_whole_lacks() {
        let text = laid_out(BODY);
        let whole = read(&text, &chapters()).unwrap();
        for end in 0..text.len() {
            if let Ok(cut) = read(&text[..end], &chapters()) {
                assert!(
                    cut.calls[0].variables.is_empty() || cut.calls[0].variables == whole.calls[0].variables,
                    "{end}"
                );
            }
        }
    }
}
