//! Built-in functions of text.

use std::ops::Range;

use super::{Arguments, Function, Gives};
use crate::sandbox::runtime::data::{Typed, Value, text};
use crate::sandbox::runtime::pattern::{Match, Pattern, measure};
use crate::sandbox::runtime::{Outcome, fault, unsupported};
use crate::sandbox::syntax::PatternKind;

const SEARCH: &str = "VAL SUB REGEX PCRE CASE OFF LEN OCC";
const SEARCH_ANY: &str = "VAL SUB OFF LEN OCC";
const AROUND: &str = "VAL SUB REGEX PCRE CASE OCC LEN";

pub static FUNCTIONS: &[Function] = &[
    Function("STRLEN", "VAL", Gives::Integer, |a| Ok(Typed::count(text::length(&a.value("VAL")?.as_operand()?)))),
    Function("NUMOFCHAR", "VAL", Gives::Integer, |a| {
        Ok(Typed::count(text::length(a.text("VAL")?.trim_end_matches(' '))))
    }),
    Function("CHARLEN", "VAL", Gives::Integer, |a| {
        Ok(Typed::count(a.text("VAL")?.chars().next().map_or(1, char::len_utf16)))
    }),
    Function("TO_UPPER", "VAL", Gives::String, |a| string(text::upper(&a.text("VAL")?))),
    Function("TO_LOWER", "VAL", Gives::String, |a| string(text::lower(&a.text("VAL")?))),
    Function("TO_MIXED", "VAL SEP CASE MIN", Gives::String, to_mixed),
    Function("FROM_MIXED", "VAL SEP CASE MIN", Gives::String, from_mixed),
    Function("REVERSE", "VAL", Gives::String, |a| string(a.text("VAL")?.chars().rev().collect())),
    Function("CONDENSE", "VAL DEL FROM TO", Gives::String, condense),
    Function("CONCAT_LINES_OF", "VAL TABLE SEP", Gives::String, concat_lines_of),
    Function("REPEAT", "VAL OCC", Gives::String, repeat),
    Function("TRANSLATE", "VAL FROM TO", Gives::String, |a| {
        let [from, to] = [a.text("FROM")?, a.text("TO")?].map(|list| list.chars().collect::<Vec<_>>());
        string(text::translate(&a.text("VAL")?, &from, &to))
    }),
    Function("SHIFT_LEFT", "VAL PLACES CIRCULAR SUB", Gives::String, |a| shift(a, false)),
    Function("SHIFT_RIGHT", "VAL PLACES CIRCULAR SUB", Gives::String, |a| shift(a, true)),
    Function("SUBSTRING", "VAL OFF LEN", Gives::String, |a| {
        let all = a.text("VAL")?;
        Ok(Typed::string(&all[section(&all, a.number("OFF")?.unwrap_or(0), a.number("LEN")?)?]))
    }),
    Function("SUBSTRING_FROM", AROUND, Gives::String, |a| around(a, |found| found.start, true)),
    Function("SUBSTRING_AFTER", AROUND, Gives::String, |a| around(a, |found| found.end, true)),
    Function("SUBSTRING_BEFORE", AROUND, Gives::String, |a| around(a, |found| found.start, false)),
    Function("SUBSTRING_TO", AROUND, Gives::String, |a| around(a, |found| found.end, false)),
    Function("MATCH", "VAL REGEX PCRE CASE OCC", Gives::String, |a| {
        let all = a.text("VAL")?;
        string(occurrence(a, &pattern(a)?, &all)?.map_or("", |found| &all[found.range]).into())
    }),
    Function("INSERT", "VAL SUB OFF", Gives::String, |a| {
        let all = a.text("VAL")?;
        let (before, after) = all.split_at(section(&all, a.number("OFF")?.unwrap_or(0), None)?.start);
        string([before, &a.text("SUB")?, after].concat())
    }),
    Function("REPLACE", "VAL SUB REGEX PCRE CASE OFF LEN OCC WITH", Gives::String, replace),
    Function("SEGMENT", "VAL INDEX SEP SPACE", Gives::String, segment),
    Function("ESCAPE", "VAL FORMAT", Gives::String, escape),
    Function("CMAX", "VAL1 VAL2 VAL3 VAL4 VAL5 VAL6 VAL7 VAL8 VAL9", Gives::String, |a| {
        string(sorted(a)?.pop().unwrap_or_default())
    }),
    Function("CMIN", "VAL1 VAL2 VAL3 VAL4 VAL5 VAL6 VAL7 VAL8 VAL9", Gives::String, |a| {
        string(sorted(a)?.into_iter().next().unwrap_or_default())
    }),
    Function("DISTANCE", "VAL1 VAL2", Gives::Integer, |a| {
        Ok(Typed::count(strsim::levenshtein(&a.text("VAL1")?, &a.text("VAL2")?)))
    }),
    Function("FIND", SEARCH, Gives::Integer, |a| find(a, false)),
    Function("FIND_END", SEARCH, Gives::Integer, |a| find(a, true)),
    Function("FIND_ANY_OF", SEARCH_ANY, Gives::Integer, |a| find_any(a, true)),
    Function("FIND_ANY_NOT_OF", SEARCH_ANY, Gives::Integer, |a| find_any(a, false)),
    Function("COUNT", "VAL SUB REGEX PCRE CASE OFF LEN", Gives::Integer, |a| Ok(Typed::count(count(a)?))),
    Function("COUNT_ANY_OF", "VAL SUB OFF LEN", Gives::Integer, |a| Ok(Typed::count(offsets_of_any(a, true)?.len()))),
    Function("COUNT_ANY_NOT_OF", "VAL SUB OFF LEN", Gives::Integer, |a| {
        Ok(Typed::count(offsets_of_any(a, false)?.len()))
    }),
    Function("CONTAINS", "VAL SUB START END REGEX PCRE CASE OFF LEN OCC", Gives::Flag, contains),
    Function("CONTAINS_ANY_OF", "VAL SUB START END OFF LEN OCC", Gives::Flag, |a| contains_any(a, true)),
    Function("CONTAINS_ANY_NOT_OF", "VAL SUB START END OFF LEN OCC", Gives::Flag, |a| contains_any(a, false)),
    Function("MATCHES", "VAL REGEX PCRE CASE OFF LEN", Gives::Flag, |a| {
        Ok(Typed::flag(a.machine.matches_whole(&pattern(a)?, &searched(a)?.1)?))
    }),
];

fn string(text: String) -> Outcome<Typed> {
    Value::check_length(text.len())?;
    Ok(Typed::string(&text))
}

/// The bytes that an offset and a length in characters pick.
fn section(all: &str, offset: i64, length: Option<i64>) -> Outcome<Range<usize>> {
    let range = text::section(text::length(all), offset, length).ok_or(fault::OFFSET_OUT_OF_BOUNDS)?;
    Ok(text::slice(all, 0..range.start).len()..text::slice(all, 0..range.end).len())
}

/// The part of `val` that `off` and `len` pick, and its offset. A search from the right goes back from `off`.
fn searched(a: &Arguments) -> Outcome<(usize, String)> {
    let (all, length) = (a.text("VAL")?, a.number("LEN")?);
    let range = match a.number("OFF")? {
        offset if a.number("OCC")?.is_some_and(|occurrence| occurrence < 0) => {
            let end = offset.unwrap_or(text::length(&all) as i64);
            section(&all, end - length.unwrap_or(end), Some(length.unwrap_or(end)))?
        }
        offset => section(&all, offset.unwrap_or(0), length)?,
    };
    Ok((text::length(&all[..range.start]), all[range].into()))
}

fn not_empty(text: String) -> Outcome<String> {
    if text.is_empty() { Err(fault::INVALID_ARGUMENT) } else { Ok(text) }
}

fn ignores_case(a: &Arguments) -> Outcome<bool> {
    Ok(a.text_or("CASE", "X")?.is_empty())
}

fn pattern(a: &Arguments) -> Outcome<Pattern> {
    let kinds = [("REGEX", PatternKind::Posix), ("PCRE", PatternKind::Pcre)];
    let (name, kind) =
        kinds.into_iter().find(|(name, _)| a.given(name).is_some()).unwrap_or(("SUB", PatternKind::Substring));
    let pattern = Pattern::of(kind, &a.value(name)?, ignores_case(a)?)?;
    if pattern.is_empty() { Err(fault::INVALID_ARGUMENT) } else { Ok(pattern) }
}

/// Picks by a number that counts from 1, or from the right if it is negative.
fn numbered<T>(items: Vec<T>, number: i64) -> Outcome<Option<T>> {
    let skipped = (number.unsigned_abs() as usize).checked_sub(1).ok_or(fault::INVALID_ARGUMENT)?;
    Ok(if number > 0 { items.into_iter().nth(skipped) } else { items.into_iter().nth_back(skipped) })
}

fn occurrence(a: &Arguments, pattern: &Pattern, all: &str) -> Outcome<Option<Match>> {
    let number = a.number("OCC")?.unwrap_or(1);
    numbered(a.machine.matches(pattern, all, number.try_into().unwrap_or(usize::MAX))?, number)
}

fn find(a: &Arguments, gives_end: bool) -> Outcome<Typed> {
    let (start, part) = searched(a)?;
    let found = occurrence(a, &pattern(a)?, &part)?.map(|found| measure(&part, &found.range));
    Ok(Typed::integer(
        found.map_or(-1, |(offset, length)| (start + offset + if gives_end { length } else { 0 }) as i64),
    ))
}

fn count(a: &Arguments) -> Outcome<usize> {
    Ok(a.machine.matches(&pattern(a)?, &searched(a)?.1, usize::MAX)?.len())
}

fn offsets_of_any(a: &Arguments, is_member: bool) -> Outcome<Vec<usize>> {
    let ((start, part), set) = (searched(a)?, not_empty(a.text("SUB")?)?);
    let found = part.chars().enumerate().filter(|(_, character)| set.contains(*character) == is_member);
    Ok(found.map(|(offset, _)| start + offset).collect())
}

fn find_any(a: &Arguments, is_member: bool) -> Outcome<Typed> {
    let found = numbered(offsets_of_any(a, is_member)?, a.number("OCC")?.unwrap_or(1))?;
    Ok(Typed::integer(found.map_or(-1, |offset| offset as i64)))
}

/// How often the text has to hold what is searched for.
fn times(a: &Arguments) -> Outcome<usize> {
    let times = usize::try_from(a.number("OCC")?.unwrap_or(1)).ok().filter(|times| *times > 0);
    times.ok_or(fault::INVALID_ARGUMENT)
}

fn contains(a: &Arguments) -> Outcome<Typed> {
    let Some(edge) = ["START", "END"].into_iter().find(|edge| a.given(edge).is_some()) else {
        return Ok(Typed::flag(count(a)? >= times(a)?));
    };
    let (mut part, mut wanted, times) = (searched(a)?.1, not_empty(a.text(edge)?)?, times(a)?);
    if ignores_case(a)? {
        part = text::upper(&part);
        wanted = text::upper(&wanted);
    }
    let rest = if edge == "START" { part.trim_start_matches(&wanted) } else { part.trim_end_matches(&wanted) };
    Ok(Typed::flag((part.len() - rest.len()) / wanted.len() >= times))
}

fn contains_any(a: &Arguments, is_member: bool) -> Outcome<Typed> {
    let Some(edge) = ["START", "END"].into_iter().find(|edge| a.given(edge).is_some()) else {
        return Ok(Typed::flag(offsets_of_any(a, is_member)?.len() >= times(a)?));
    };
    let (part, set) = (searched(a)?.1, not_empty(a.text(edge)?)?);
    let fits = |character: &char| set.contains(*character) == is_member;
    let count = if edge == "START" {
        part.chars().take_while(fits).count()
    } else {
        part.chars().rev().take_while(fits).count()
    };
    Ok(Typed::flag(count >= times(a)?))
}

/// The text on one side of a match's start or end.
fn around(a: &Arguments, edge: fn(&Range<usize>) -> usize, takes_right_side: bool) -> Outcome<Typed> {
    let all = a.text("VAL")?;
    let Some(found) = occurrence(a, &pattern(a)?, &all)? else { return Ok(Typed::string("")) };
    let (left, right) = all.split_at(edge(&found.range));
    let length = a.number("LEN")?;
    if takes_right_side {
        return Ok(Typed::string(&right[section(right, 0, length)?]));
    }
    Ok(Typed::string(&left[section(left, length.map_or(0, |length| text::length(left) as i64 - length), None)?]))
}

fn replace(a: &Arguments) -> Outcome<Typed> {
    let (all, with) = (a.text("VAL")?, a.text("WITH")?);
    if a.given("OFF").is_some() || a.given("LEN").is_some() {
        if ["SUB", "REGEX", "PCRE"].iter().any(|name| a.given(name).is_some()) {
            return unsupported("REPLACE takes either a position or something to search for");
        }
        let range = section(&all, a.number("OFF")?.unwrap_or(0), Some(a.number("LEN")?.unwrap_or(0)))?;
        return string([&all[..range.start], &with, &all[range.end..]].concat());
    }
    let pattern = pattern(a)?;
    let matches = match a.number("OCC")? {
        Some(0) => a.machine.matches(&pattern, &all, usize::MAX)?,
        _ => occurrence(a, &pattern, &all)?.into_iter().collect(),
    };
    string(pattern.replace(&all, &matches, &with)?)
}

fn condense(a: &Arguments) -> Outcome<Typed> {
    let (all, outer, inner, to) =
        (a.text("VAL")?, a.text_or("DEL", " ")?, a.text_or("FROM", " ")?, a.text_or("TO", " ")?);
    let (mut result, mut is_in_gap) = (String::new(), false);
    for character in all.trim_matches(|character| outer.contains(character)).chars() {
        if !inner.contains(character) {
            result.push(character);
        } else if !is_in_gap {
            result.extend(to.chars().next());
        }
        is_in_gap = inner.contains(character);
    }
    string(result)
}

fn concat_lines_of(a: &Arguments) -> Outcome<Typed> {
    let (table, separator) =
        (a.table(if a.given("TABLE").is_some() { "TABLE" } else { "VAL" })?, a.text_or("SEP", "")?);
    let mut joined = String::new();
    for (index, row) in table.rows()?.enumerate() {
        joined += if index > 0 { &separator } else { "" };
        joined += &row.as_operand()?;
        Value::check_length(joined.len())?;
    }
    string(joined)
}

fn repeat(a: &Arguments) -> Outcome<Typed> {
    let (unit, times) = (a.text("VAL")?, a.number("OCC")?.and_then(|times| usize::try_from(times).ok()));
    let times = times.ok_or(fault::INVALID_ARGUMENT)?;
    Value::check_length(unit.len().saturating_mul(times))?;
    string(unit.repeat(times))
}

fn shift(a: &Arguments, is_right: bool) -> Outcome<Typed> {
    let all = a.text("VAL")?;
    let (places, circular) = (a.number("PLACES")?, a.number("CIRCULAR")?);
    let Some(count) = places.or(circular) else {
        let unit = not_empty(a.text_or("SUB", " ")?)?;
        return Ok(Typed::string(if is_right { all.trim_end_matches(&unit) } else { all.trim_start_matches(&unit) }));
    };
    let cut = if is_right { text::length(&all) as i64 - count } else { count };
    let (left, right) = all.split_at(section(&all, cut, None)?.start);
    string(if circular.is_some() {
        [right, left].concat()
    } else if is_right {
        left.into()
    } else {
        right.into()
    })
}

fn segment(a: &Arguments) -> Outcome<Typed> {
    let all = a.text("VAL")?;
    let segments: Vec<&str> = if a.given("SEP").is_some() {
        all.split(&not_empty(a.text("SEP")?)?).collect()
    } else {
        let gap = not_empty(a.text_or("SPACE", " ")?)?;
        all.split(|character| gap.contains(character)).filter(|segment| !segment.is_empty()).collect()
    };
    Ok(Typed::string(numbered(segments, a.number("INDEX")?.unwrap_or(0))?.ok_or(fault::INVALID_ARGUMENT)?))
}

/// The separator, and the first position at which it counts.
fn word_breaks(a: &Arguments) -> Outcome<(char, usize)> {
    let separator = a.text_or("SEP", "_")?.chars().next().ok_or(fault::INVALID_ARGUMENT)?;
    Ok((separator, usize::try_from(a.number("MIN")?.unwrap_or(1)).map_err(|_| fault::INVALID_ARGUMENT)?))
}

fn to_mixed(a: &Arguments) -> Outcome<Typed> {
    let (all, (separator, least)) = (a.text("VAL")?, word_breaks(a)?);
    let mut is_capital = a.text_or("CASE", &all)?.starts_with(char::is_uppercase);
    let mut result = String::new();
    for (index, character) in all.chars().enumerate() {
        if character == separator && index >= least {
            is_capital = true;
            continue;
        }
        result += &if is_capital { text::upper } else { text::lower }(&character.to_string());
        is_capital = false;
    }
    string(result)
}

fn from_mixed(a: &Arguments) -> Outcome<Typed> {
    let (separator, least) = word_breaks(a)?;
    let (mut result, mut since_break) = (String::new(), 0);
    for character in a.text("VAL")?.chars() {
        if character.is_uppercase() && since_break >= least.max(1) {
            result.push(separator);
            since_break = 0;
        }
        result.push(character);
        since_break += 1;
    }
    string(if a.text_or("CASE", "X")?.starts_with(char::is_uppercase) {
        text::upper(&result)
    } else {
        text::lower(&result)
    })
}

/// The formats are the constants of `cl_abap_format`.
fn escape(a: &Arguments) -> Outcome<Typed> {
    let rules: &[(char, &str)] = match a.text("FORMAT")?.as_str() {
        "XML_TEXT" => &[('&', "&amp;"), ('<', "&lt;")],
        "HTML_TEXT" => &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")],
        "JSON_STRING" => &[('\\', r"\\"), ('"', "\\\""), ('\n', r"\n"), ('\r', r"\r"), ('\t', r"\t")],
        "REGEX" => return string(fancy_regex::escape(&a.text("VAL")?).into()),
        _ => return unsupported("the sandbox's ESCAPE does not have this format"),
    };
    string(rules.iter().fold(a.text("VAL")?, |text, (character, escaped)| text.replace(*character, escaped)))
}

fn sorted(a: &Arguments) -> Outcome<Vec<String>> {
    let texts = a.call.arguments.iter().map(|argument| a.machine.text(a.env, &argument.value));
    let mut texts = texts.collect::<Outcome<Vec<_>>>()?;
    texts.sort();
    Ok(texts)
}
