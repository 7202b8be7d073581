//! Built-in functions of text.

use std::ops::Range;

use super::{Arguments, Function, ResultType};
use crate::sandbox::runtime::data::{Typed, Value, text};
use crate::sandbox::runtime::pattern::{Match, Pattern, measure};
use crate::sandbox::runtime::{Outcome, fault, unsupported};
use crate::sandbox::syntax::PatternKind;

const SEARCH: &str = "VAL SUB REGEX PCRE CASE OFF LEN OCC";
const SEARCH_ANY: &str = "VAL SUB OFF LEN OCC";
const AROUND: &str = "VAL SUB REGEX PCRE CASE OCC LEN";

pub static FUNCTIONS: &[Function] = &[
    Function("STRLEN", "VAL", ResultType::Integer, |args| {
        Ok(Typed::count(text::length(&args.value("VAL")?.as_operand()?)))
    }),
    Function("NUMOFCHAR", "VAL", ResultType::Integer, |args| {
        Ok(Typed::count(text::length(args.text("VAL")?.trim_end_matches(' '))))
    }),
    Function("CHARLEN", "VAL", ResultType::Integer, |args| {
        Ok(Typed::count(args.text("VAL")?.chars().next().map_or(1, char::len_utf16)))
    }),
    Function("TO_UPPER", "VAL", ResultType::String, |args| string(text::upper(&args.text("VAL")?))),
    Function("TO_LOWER", "VAL", ResultType::String, |args| string(text::lower(&args.text("VAL")?))),
    Function("TO_MIXED", "VAL SEP CASE MIN", ResultType::String, to_mixed),
    Function("FROM_MIXED", "VAL SEP CASE MIN", ResultType::String, from_mixed),
    Function("REVERSE", "VAL", ResultType::String, |args| string(args.text("VAL")?.chars().rev().collect())),
    Function("CONDENSE", "VAL DEL FROM TO", ResultType::String, condense),
    Function("CONCAT_LINES_OF", "VAL TABLE SEP", ResultType::String, concat_lines_of),
    Function("REPEAT", "VAL OCC", ResultType::String, repeat),
    Function("TRANSLATE", "VAL FROM TO", ResultType::String, |args| {
        let [from, to] = [args.text("FROM")?, args.text("TO")?].map(|list| list.chars().collect::<Vec<_>>());
        string(text::translate(&args.text("VAL")?, &from, &to))
    }),
    Function("SHIFT_LEFT", "VAL PLACES CIRCULAR SUB", ResultType::String, |args| shift(args, false)),
    Function("SHIFT_RIGHT", "VAL PLACES CIRCULAR SUB", ResultType::String, |args| shift(args, true)),
    Function("SUBSTRING", "VAL OFF LEN", ResultType::String, |args| {
        let all = args.text("VAL")?;
        Ok(Typed::string(&all[section(&all, args.number("OFF")?.unwrap_or(0), args.number("LEN")?)?]))
    }),
    Function("SUBSTRING_FROM", AROUND, ResultType::String, |args| around(args, |found| found.start, true)),
    Function("SUBSTRING_AFTER", AROUND, ResultType::String, |args| around(args, |found| found.end, true)),
    Function("SUBSTRING_BEFORE", AROUND, ResultType::String, |args| around(args, |found| found.start, false)),
    Function("SUBSTRING_TO", AROUND, ResultType::String, |args| around(args, |found| found.end, false)),
    Function("MATCH", "VAL REGEX PCRE CASE OCC", ResultType::String, |args| {
        let all = args.text("VAL")?;
        string(occurrence(args, &pattern(args)?, &all)?.map_or("", |found| &all[found.range]).into())
    }),
    Function("INSERT", "VAL SUB OFF", ResultType::String, |args| {
        let all = args.text("VAL")?;
        let (before, after) = all.split_at(section(&all, args.number("OFF")?.unwrap_or(0), None)?.start);
        string([before, &args.text("SUB")?, after].concat())
    }),
    Function("REPLACE", "VAL SUB REGEX PCRE CASE OFF LEN OCC WITH", ResultType::String, replace),
    Function("SEGMENT", "VAL INDEX SEP SPACE", ResultType::String, segment),
    Function("ESCAPE", "VAL FORMAT", ResultType::String, escape),
    Function("CMAX", "VAL1 VAL2 VAL3 VAL4 VAL5 VAL6 VAL7 VAL8 VAL9", ResultType::String, |args| {
        string(sorted(args)?.pop().unwrap_or_default())
    }),
    Function("CMIN", "VAL1 VAL2 VAL3 VAL4 VAL5 VAL6 VAL7 VAL8 VAL9", ResultType::String, |args| {
        string(sorted(args)?.into_iter().next().unwrap_or_default())
    }),
    Function("DISTANCE", "VAL1 VAL2", ResultType::Integer, |args| {
        Ok(Typed::count(strsim::levenshtein(&args.text("VAL1")?, &args.text("VAL2")?)))
    }),
    Function("FIND", SEARCH, ResultType::Integer, |args| find(args, false)),
    Function("FIND_END", SEARCH, ResultType::Integer, |args| find(args, true)),
    Function("FIND_ANY_OF", SEARCH_ANY, ResultType::Integer, |args| find_any(args, true)),
    Function("FIND_ANY_NOT_OF", SEARCH_ANY, ResultType::Integer, |args| find_any(args, false)),
    Function("COUNT", "VAL SUB REGEX PCRE CASE OFF LEN", ResultType::Integer, |args| Ok(Typed::count(count(args)?))),
    Function("COUNT_ANY_OF", "VAL SUB OFF LEN", ResultType::Integer, |args| {
        Ok(Typed::count(offsets_of_any(args, true)?.len()))
    }),
    Function("COUNT_ANY_NOT_OF", "VAL SUB OFF LEN", ResultType::Integer, |args| {
        Ok(Typed::count(offsets_of_any(args, false)?.len()))
    }),
    Function("CONTAINS", "VAL SUB START END REGEX PCRE CASE OFF LEN OCC", ResultType::Flag, contains),
    Function("CONTAINS_ANY_OF", "VAL SUB START END OFF LEN OCC", ResultType::Flag, |args| contains_any(args, true)),
    Function("CONTAINS_ANY_NOT_OF", "VAL SUB START END OFF LEN OCC", ResultType::Flag, |args| {
        contains_any(args, false)
    }),
    Function("MATCHES", "VAL REGEX PCRE CASE OFF LEN", ResultType::Flag, |args| {
        Ok(Typed::flag(args.machine.matches_whole(&pattern(args)?, &searched(args)?.1)?))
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
fn searched(args: &Arguments) -> Outcome<(usize, String)> {
    let (all, length) = (args.text("VAL")?, args.number("LEN")?);
    let offset = args.number("OFF")?;
    let is_from_right = args.number("OCC")?.is_some_and(|occurrence| occurrence < 0);

    let range = if is_from_right {
        let end = offset.unwrap_or(text::length(&all) as i64);
        section(&all, end - length.unwrap_or(end), Some(length.unwrap_or(end)))?
    } else {
        section(&all, offset.unwrap_or(0), length)?
    };
    Ok((text::length(&all[..range.start]), all[range].into()))
}

fn not_empty(text: String) -> Outcome<String> {
    if text.is_empty() { Err(fault::INVALID_ARGUMENT) } else { Ok(text) }
}

fn ignores_case(args: &Arguments) -> Outcome<bool> {
    Ok(args.text_or("CASE", "X")?.is_empty())
}

fn pattern(args: &Arguments) -> Outcome<Pattern> {
    let kinds = [("REGEX", PatternKind::Posix), ("PCRE", PatternKind::Pcre)];
    let (name, kind) =
        kinds.into_iter().find(|(name, _)| args.given(name).is_some()).unwrap_or(("SUB", PatternKind::Substring));
    let pattern = Pattern::of(kind, &args.value(name)?, ignores_case(args)?)?;
    if pattern.is_empty() { Err(fault::INVALID_ARGUMENT) } else { Ok(pattern) }
}

/// Picks by a number that counts from 1, or from the right if it is negative.
fn numbered<T>(items: Vec<T>, number: i64) -> Outcome<Option<T>> {
    let skipped = (number.unsigned_abs() as usize).checked_sub(1).ok_or(fault::INVALID_ARGUMENT)?;
    Ok(if number > 0 { items.into_iter().nth(skipped) } else { items.into_iter().nth_back(skipped) })
}

fn occurrence(args: &Arguments, pattern: &Pattern, all: &str) -> Outcome<Option<Match>> {
    let number = args.number("OCC")?.unwrap_or(1);
    numbered(args.machine.matches(pattern, all, number.try_into().unwrap_or(usize::MAX))?, number)
}

fn find(args: &Arguments, gives_end: bool) -> Outcome<Typed> {
    let (start, part) = searched(args)?;
    let Some(found) = occurrence(args, &pattern(args)?, &part)? else { return Ok(Typed::integer(-1)) };

    let (offset, length) = measure(&part, &found.range);
    Ok(Typed::count(start + offset + if gives_end { length } else { 0 }))
}

fn count(args: &Arguments) -> Outcome<usize> {
    Ok(args.machine.matches(&pattern(args)?, &searched(args)?.1, usize::MAX)?.len())
}

fn offsets_of_any(args: &Arguments, is_member: bool) -> Outcome<Vec<usize>> {
    let ((start, part), set) = (searched(args)?, not_empty(args.text("SUB")?)?);
    let found = part.chars().enumerate().filter(|(_, character)| set.contains(*character) == is_member);
    Ok(found.map(|(offset, _)| start + offset).collect())
}

fn find_any(args: &Arguments, is_member: bool) -> Outcome<Typed> {
    let found = numbered(offsets_of_any(args, is_member)?, args.number("OCC")?.unwrap_or(1))?;
    Ok(Typed::integer(found.map_or(-1, |offset| offset as i64)))
}

/// How often the text has to hold what is searched for.
fn times(args: &Arguments) -> Outcome<usize> {
    let times = usize::try_from(args.number("OCC")?.unwrap_or(1)).ok().filter(|times| *times > 0);
    times.ok_or(fault::INVALID_ARGUMENT)
}

fn contains(args: &Arguments) -> Outcome<Typed> {
    let Some(edge) = ["START", "END"].into_iter().find(|edge| args.given(edge).is_some()) else {
        return Ok(Typed::flag(count(args)? >= times(args)?));
    };

    let (mut part, mut wanted, times) = (searched(args)?.1, not_empty(args.text(edge)?)?, times(args)?);
    if ignores_case(args)? {
        part = text::upper(&part);
        wanted = text::upper(&wanted);
    }

    let rest = if edge == "START" { part.trim_start_matches(&wanted) } else { part.trim_end_matches(&wanted) };
    Ok(Typed::flag((part.len() - rest.len()) / wanted.len() >= times))
}

fn contains_any(args: &Arguments, is_member: bool) -> Outcome<Typed> {
    let Some(edge) = ["START", "END"].into_iter().find(|edge| args.given(edge).is_some()) else {
        return Ok(Typed::flag(offsets_of_any(args, is_member)?.len() >= times(args)?));
    };

    let (part, set) = (searched(args)?.1, not_empty(args.text(edge)?)?);
    let fits = |character: &char| set.contains(*character) == is_member;
    let count = if edge == "START" {
        part.chars().take_while(fits).count()
    } else {
        part.chars().rev().take_while(fits).count()
    };
    Ok(Typed::flag(count >= times(args)?))
}

/// The text on one side of a match's start or end.
fn around(args: &Arguments, edge: fn(&Range<usize>) -> usize, takes_right_side: bool) -> Outcome<Typed> {
    let all = args.text("VAL")?;
    let Some(found) = occurrence(args, &pattern(args)?, &all)? else { return Ok(Typed::string("")) };

    let (left, right) = all.split_at(edge(&found.range));
    let length = args.number("LEN")?;
    if takes_right_side {
        return Ok(Typed::string(&right[section(right, 0, length)?]));
    }
    Ok(Typed::string(&left[section(left, length.map_or(0, |length| text::length(left) as i64 - length), None)?]))
}

fn replace(args: &Arguments) -> Outcome<Typed> {
    let (all, with) = (args.text("VAL")?, args.text("WITH")?);
    if args.given("OFF").is_some() || args.given("LEN").is_some() {
        if ["SUB", "REGEX", "PCRE"].iter().any(|name| args.given(name).is_some()) {
            return unsupported("REPLACE takes either a position or something to search for");
        }
        let range = section(&all, args.number("OFF")?.unwrap_or(0), Some(args.number("LEN")?.unwrap_or(0)))?;
        return string([&all[..range.start], &with, &all[range.end..]].concat());
    }

    let pattern = pattern(args)?;
    let matches = match args.number("OCC")? {
        Some(0) => args.machine.matches(&pattern, &all, usize::MAX)?,
        _ => occurrence(args, &pattern, &all)?.into_iter().collect(),
    };
    string(pattern.replace(&all, &matches, &with)?)
}

fn condense(args: &Arguments) -> Outcome<Typed> {
    let (all, outer, inner, to) =
        (args.text("VAL")?, args.text_or("DEL", " ")?, args.text_or("FROM", " ")?, args.text_or("TO", " ")?);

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

fn concat_lines_of(args: &Arguments) -> Outcome<Typed> {
    let table = args.table(if args.given("TABLE").is_some() { "TABLE" } else { "VAL" })?;
    let separator = args.text_or("SEP", "")?;

    let mut joined = String::new();
    for (index, row) in table.rows()?.enumerate() {
        joined += if index > 0 { &separator } else { "" };
        joined += &row.as_operand()?;
        Value::check_length(joined.len())?;
    }
    string(joined)
}

fn repeat(args: &Arguments) -> Outcome<Typed> {
    let (unit, times) = (args.text("VAL")?, args.number("OCC")?.and_then(|times| usize::try_from(times).ok()));
    let times = times.ok_or(fault::INVALID_ARGUMENT)?;
    Value::check_length(unit.len().saturating_mul(times))?;
    string(unit.repeat(times))
}

fn shift(args: &Arguments, is_right: bool) -> Outcome<Typed> {
    let all = args.text("VAL")?;
    let (places, circular) = (args.number("PLACES")?, args.number("CIRCULAR")?);
    let Some(count) = places.or(circular) else {
        let unit = not_empty(args.text_or("SUB", " ")?)?;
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

fn segment(args: &Arguments) -> Outcome<Typed> {
    let all = args.text("VAL")?;
    let segments: Vec<&str> = if args.given("SEP").is_some() {
        all.split(&not_empty(args.text("SEP")?)?).collect()
    } else {
        let gap = not_empty(args.text_or("SPACE", " ")?)?;
        all.split(|character| gap.contains(character)).filter(|segment| !segment.is_empty()).collect()
    };
    Ok(Typed::string(numbered(segments, args.number("INDEX")?.unwrap_or(0))?.ok_or(fault::INVALID_ARGUMENT)?))
}

/// The separator, and the first position at which it counts.
fn word_breaks(args: &Arguments) -> Outcome<(char, usize)> {
    let separator = args.text_or("SEP", "_")?.chars().next().ok_or(fault::INVALID_ARGUMENT)?;
    Ok((separator, usize::try_from(args.number("MIN")?.unwrap_or(1)).map_err(|_| fault::INVALID_ARGUMENT)?))
}

fn to_mixed(args: &Arguments) -> Outcome<Typed> {
    let (all, (separator, least)) = (args.text("VAL")?, word_breaks(args)?);
    let mut is_capital = args.text_or("CASE", &all)?.starts_with(char::is_uppercase);

    let mut result = String::new();
    for (index, character) in all.chars().enumerate() {
        if character == separator && index >= least {
            is_capital = true;
            continue;
        }
        let letter = character.to_string();
        result += &if is_capital { text::upper(&letter) } else { text::lower(&letter) };
        is_capital = false;
    }
    string(result)
}

fn from_mixed(args: &Arguments) -> Outcome<Typed> {
    let (separator, least) = word_breaks(args)?;

    let (mut result, mut since_break) = (String::new(), 0);
    for character in args.text("VAL")?.chars() {
        if character.is_uppercase() && since_break >= least.max(1) {
            result.push(separator);
            since_break = 0;
        }
        result.push(character);
        since_break += 1;
    }

    string(if args.text_or("CASE", "X")?.starts_with(char::is_uppercase) {
        text::upper(&result)
    } else {
        text::lower(&result)
    })
}

/// The formats are the constants of `cl_abap_format`.
fn escape(args: &Arguments) -> Outcome<Typed> {
    let rules: &[(char, &str)] = match args.text("FORMAT")?.as_str() {
        "XML_TEXT" => &[('&', "&amp;"), ('<', "&lt;")],
        "HTML_TEXT" => &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")],
        "JSON_STRING" => &[('\\', r"\\"), ('"', "\\\""), ('\n', r"\n"), ('\r', r"\r"), ('\t', r"\t")],
        "REGEX" => return string(fancy_regex::escape(&args.text("VAL")?).into()),
        _ => return unsupported("the sandbox's ESCAPE does not have this format"),
    };

    let mut text = args.text("VAL")?;
    for (character, escaped) in rules {
        text = text.replace(*character, escaped);
    }
    string(text)
}

fn sorted(args: &Arguments) -> Outcome<Vec<String>> {
    let texts = args.call.arguments.iter().map(|argument| args.machine.text(args.env, &argument.value));
    let mut texts = texts.collect::<Outcome<Vec<_>>>()?;
    texts.sort();
    Ok(texts)
}
