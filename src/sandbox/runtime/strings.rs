//! The statements on text and bytes.

use std::ops::Range;

use super::data::{Kind, Place, Type, Typed, Value, convert, text};
use super::evaluate::{bytes_of, with_blanks};
use super::pattern::{Match, Pattern, measure};
use super::scope::Env;
use super::{Machine, Outcome, fault, runtime_error, unsupported};
use crate::sandbox::syntax::*;

/// A match of `FIND` or `REPLACE`, in characters.
struct Occurrence {
    line: usize,
    offset: usize,
    length: usize,
    /// The offset, length and text of each group that took part.
    groups: Vec<Option<(usize, usize, String)>>,
}

/// Stores a text, and tells whether all of it has found room. Unlike an assignment, it pads a field of the type `n`,
/// `d` or `t` with blanks.
fn put(place: &Place, text: &str) -> Outcome<bool> {
    Value::check_length(text.len())?;
    match (&place.ty.kind, place.ty.characters()) {
        (Kind::Digits(_) | Kind::Date | Kind::Time, Some(length)) => {
            place.set(Value::text(&text::fitted(text, length, " ")))?;
        }
        _ => place.assign(Typed::string(text))?,
    }
    Ok(has_room(place, text))
}

/// As `put`, for a segment of `SPLIT`, which is converted to a date or a time as in an assignment.
fn put_segment(place: &Place, segment: &str) -> Outcome<bool> {
    if !matches!(place.ty.kind, Kind::Date | Kind::Time) {
        return put(place, segment);
    }
    place.assign(Typed::string(segment))?;
    Ok(has_room(place, segment))
}

fn has_room(place: &Place, text: &str) -> bool {
    place.ty.characters().is_none_or(|room| text::length(text.trim_end_matches(' ')) <= room)
}

impl Machine {
    pub(super) fn text_statement(&self, env: &Env, op: &TextOp) -> Outcome<()> {
        match op {
            TextOp::Concatenate { parts, is_table, target, separator, keeps_blanks } => {
                let parts = if *is_table {
                    self.table_place(env, &parts[0])?.get()?.rows()?.collect()
                } else {
                    parts.iter().map(|part| self.evaluate(env, part, None)).collect::<Outcome<Vec<_>>>()?
                };
                let separator = separator.as_ref().map(|separator| self.evaluate(env, separator, None)).transpose()?;
                self.set_subrc(join(&parts, separator, *keeps_blanks, &self.place(env, target)?)?)
            }
            TextOp::Split { text, at, targets, is_table } => self.split(env, text, at, targets, *is_table),
            TextOp::Condense { text, no_gaps } => self.change_text(env, text, &|old| Ok(condensed(old, *no_gaps))),
            TextOp::Translate(text, Translation::Upper) => self.change_text(env, text, &|old| Ok(text::upper(old))),
            TextOp::Translate(text, Translation::Lower) => self.change_text(env, text, &|old| Ok(text::lower(old))),
            TextOp::Translate(text, Translation::Using(mask)) => {
                let mask: Vec<char> = self.padded_text(env, mask)?.chars().collect();
                let (from, to): (Vec<char>, Vec<char>) = mask.chunks_exact(2).map(|pair| (pair[0], pair[1])).unzip();
                self.change_text(env, text, &|old| Ok(text::translate(old, &from, &to)))
            }
            TextOp::Shift(text, shift) => self.change_text(env, text, &|old| self.shift(env, old, shift)),
            TextOp::Overlay { text, with, only } => self.overlay(env, text, with, only.as_ref()),
            TextOp::Find(find) => self.find(env, find),
            TextOp::ReplaceInto { old, new, text } => {
                let (old, new) = (self.padded_text(env, old)?, self.padded_text(env, new)?);
                self.change_text(env, text, &|all| {
                    self.set_subrc(all.contains(&old))?;
                    Ok(all.replacen(&old, &new, 1))
                })
            }
            TextOp::ReplaceSection { section, text, with } => self.replace_section(env, section, text, with),
            TextOp::SetBit { bit, bytes, value } => self.set_bit(env, bit, bytes, value),
            TextOp::GetBit { bit, bytes, target } => self.get_bit(env, bit, bytes, target),
        }
    }

    /// Replaces a variable's text, with its trailing blanks, by what `change` makes of it.
    fn change_text(&self, env: &Env, target: &Expr, change: &dyn Fn(&str) -> Outcome<String>) -> Outcome<()> {
        let place = self.place(env, target)?;
        if place.ty.is_numeric() || place.ty.is_bytes() {
            return unsupported("it needs a text");
        }

        let new = change(&with_blanks(&place.get()?)?)?;
        put(&place, &new).map(drop)
    }

    fn overlay(&self, env: &Env, text: &Expr, with: &Expr, only: Option<&Expr>) -> Outcome<()> {
        let with = self.padded_text(env, with)?;
        let only = match only {
            Some(only) => self.padded_text(env, only)?,
            None => " ".into(),
        };

        self.change_text(env, text, &|old| {
            let mut above = with.chars();
            let mut new = String::new();
            for own in old.chars() {
                let cover = above.next().unwrap_or(own);
                new.push(if only.contains(own) { cover } else { own });
            }
            self.set_subrc(new != old)?;
            Ok(new)
        })
    }

    fn replace_section(&self, env: &Env, section: &Section, text: &Expr, with: &Expr) -> Outcome<()> {
        let place = self.place(env, text)?;
        let old = with_blanks(&place.get()?)?;
        let range = self.section(env, section, &old)?;

        let fits = put(&place, &[&old[..range.start], &self.text(env, with)?, &old[range.end..]].concat())?;
        self.set_system_field("SUBRC", if fits { 0 } else { 2 })
    }

    fn set_bit(&self, env: &Env, bit: &Expr, bytes: &Expr, value: &Expr) -> Outcome<()> {
        let place = self.place(env, bytes)?;
        let (mut bytes, (index, mask)) = (bytes_of(&place.get()?)?.to_vec(), self.bit(env, bit)?);
        if let Some(byte) = bytes.get_mut(index) {
            *byte = if self.number(env, value)? == 0 { *byte & !mask } else { *byte | mask };
        }

        self.set_subrc(index < bytes.len())?;
        place.set(Value::Bytes(bytes.into()))
    }

    fn get_bit(&self, env: &Env, bit: &Expr, bytes: &Expr, target: &Expr) -> Outcome<()> {
        let (index, mask) = self.bit(env, bit)?;
        let byte = bytes_of(&self.evaluate(env, bytes, None)?)?.get(index).copied();
        self.set_subrc(byte.is_some())?;

        let Some(byte) = byte else { return Ok(()) };
        self.store(env, target, Typed::count(usize::from(byte & mask != 0)))
    }

    /// The byte that holds a bit, and its mask. Bits count from 1, from the left.
    fn bit(&self, env: &Env, number: &Expr) -> Outcome<(usize, u8)> {
        match usize::try_from(self.number(env, number)? - 1) {
            Ok(index) => Ok((index / 8, 0x80 >> (index % 8))),
            Err(_) => runtime_error("BIT_OFFSET_NOT_POSITIVE", "A bit's position is less than 1."),
        }
    }

    fn split(&self, env: &Env, text: &Expr, at: &Expr, targets: &[Expr], is_table: bool) -> Outcome<()> {
        let (text, separator) = (self.text(env, text)?, self.padded_text(env, at)?);
        let limit = if is_table { usize::MAX } else { targets.len() };
        let mut parts: Vec<&str> =
            if separator.is_empty() { vec![&text] } else { text.splitn(limit, &separator).collect() };

        let mut fits = true;
        if is_table {
            // A separator at the very end starts no further row.
            parts.pop_if(|last| last.is_empty());
            let table = self.table_place(env, &targets[0])?;
            let (cell, mut rows) = (Place::new(table.ty.row()?.initial()), Vec::new());
            for part in parts {
                fits &= put_segment(&cell, part)?;
                rows.push(cell.value()?);
            }
            table.assign(Typed::table(&table.ty, rows)?)?;
        } else {
            for (index, target) in targets.iter().enumerate() {
                let place = self.place(env, target)?;
                match parts.get(index) {
                    Some(part) if matches!(place.ty.kind, Kind::Digits(_)) => place.assign(Typed::string(part))?,
                    Some(part) => fits &= put_segment(&place, part)?,
                    None => place.set(place.ty.initial().value)?,
                }
            }
        }
        self.set_subrc(fits)
    }

    /// A string grows and shrinks. A text field is cut or filled when the result is assigned to it.
    fn shift(&self, env: &Env, old: &str, shift: &Shift) -> Outcome<String> {
        let length = text::length(old);
        let (count, is_right, is_circular) = match shift {
            Shift::DeletingLeading(mask) => {
                let mask = self.padded_text(env, mask)?;
                return Ok(old.trim_start_matches(|character| mask.contains(character)).into());
            }
            Shift::DeletingTrailing(mask) => {
                let mask = self.padded_text(env, mask)?;
                let kept = old.trim_end_matches(|character| mask.contains(character));
                return Ok(" ".repeat(length - text::length(kept)) + kept);
            }
            Shift::By { up_to: Some(_), is_right: true, .. } => return unsupported("it has no SHIFT RIGHT with UP TO"),
            Shift::By { up_to: Some(wanted), is_circular, .. } => {
                let found = old.find(&self.text(env, wanted)?);
                self.set_subrc(found.is_some())?;
                (text::length(&old[..found.unwrap_or(0)]), false, *is_circular)
            }
            Shift::By { places, is_right, is_circular, .. } => {
                (self.optional_number(env, places.as_ref())?.unwrap_or(1).max(0) as usize, *is_right, *is_circular)
            }
        };

        if is_circular {
            let count = count % length.max(1);
            let cut = if is_right { length - count } else { count };
            return Ok([text::slice(old, cut..length), text::slice(old, 0..cut)].concat());
        }

        Value::check_length(count)?;
        Ok(if is_right { " ".repeat(count) + old } else { text::slice(old, count..length.max(count)).into() })
    }

    /// The bytes of `text` that `SECTION` picks.
    fn section(&self, env: &Env, section: &Section, text: &str) -> Outcome<Range<usize>> {
        let offset = self.optional_number(env, section.offset.as_ref())?.unwrap_or(0);
        let length = self.optional_number(env, section.length.as_ref())?.filter(|length| *length != -1);
        let range = text::section(text::length(text), offset, length).ok_or(fault::OFFSET_OUT_OF_BOUNDS)?;
        Ok(text::slice(text, 0..range.start).len()..text::slice(text, 0..range.end).len())
    }

    fn find(&self, env: &Env, find: &Find) -> Outcome<()> {
        let pattern = Pattern::of(find.kind, &self.evaluate(env, &find.pattern, None)?, find.ignores_case)?;
        let replacement = find.replacement.as_ref().map(|replacement| self.text(env, replacement)).transpose()?;
        if pattern.is_empty() && find.is_all {
            return Err(if replacement.is_some() { fault::ENDLESS_REPLACE } else { fault::ENDLESS_FIND });
        }

        let lines = self.searched_lines(env, find)?;
        let (mut hits, mut fits) = (Vec::new(), true);
        for (index, place) in lines.iter().enumerate() {
            let old = with_blanks(&place.get()?)?;
            let section = self.section(env, &find.section, &old)?;
            let (before, searched) = (&old[..section.start], &old[section.clone()]);
            let matches = self.matches(&pattern, searched, if find.is_all { usize::MAX } else { 1 })?;

            let (mut offset, mut done) = (text::length(before), 0);
            for found in &matches {
                offset += text::length(&searched[done..found.range.start]);
                let length = match &replacement {
                    Some(template) => text::length(&pattern.replacement(template, searched, found)?),
                    None => text::length(&searched[found.range.clone()]),
                };
                hits.push(Occurrence {
                    line: if find.is_table { index + 1 } else { 0 },
                    offset,
                    length,
                    groups: groups(found, before, searched),
                });
                offset += length;
                done = found.range.end;
            }

            if let Some(template) = &replacement
                && !matches.is_empty()
            {
                let replaced = pattern.replace(searched, &matches, template)?;
                fits &= put(place, &[before, &replaced, &old[section.end..]].concat())?;
            }
            if !find.is_all && !hits.is_empty() {
                break;
            }
        }

        self.report_hits(env, find, &hits)?;
        if fits { self.set_subrc(!hits.is_empty()) } else { self.set_system_field("SUBRC", 2) }
    }

    /// The rows of `IN TABLE`, or else the one text.
    fn searched_lines(&self, env: &Env, find: &Find) -> Outcome<Vec<Place>> {
        if !find.is_table {
            return Ok(vec![self.place(env, &find.text)?]);
        }

        let table = self.table_place(env, &find.text)?;
        let mut lines = Vec::new();
        while let Some(row) = table.row(lines.len())? {
            lines.push(row);
        }
        Ok(lines)
    }

    /// Fills the targets of `MATCH OFFSET`, `RESULTS`, `SUBMATCHES` and their kin.
    fn report_hits(&self, env: &Env, find: &Find, hits: &[Occurrence]) -> Outcome<()> {
        for (word, target) in &find.wanted {
            let place = self.place(env, target)?;
            let value = match (*word, hits.last()) {
                ("COUNT", _) => Typed::count(hits.len()),
                ("RESULTS", _) if place.ty.is_table() => {
                    let rows = hits.iter().map(|hit| Ok(hit.result(&place.ty.row()?)?.value));
                    Typed::table(&place.ty, rows.collect::<Outcome<_>>()?)?
                }
                (_, None) => continue,
                ("RESULTS", Some(hit)) => hit.result(&place.ty)?,
                ("OFFSET", Some(hit)) => Typed::count(hit.offset),
                ("LENGTH", Some(hit)) => Typed::count(hit.length),
                (_, Some(hit)) => Typed::count(hit.line),
            };
            place.assign(value)?;
        }

        let Some(hit) = hits.last() else { return Ok(()) };
        for (index, target) in find.submatches.iter().enumerate() {
            let group = hit.groups.get(index).and_then(Option::as_ref);
            self.store(env, target, Typed::string(group.map_or("", |(.., text)| text)))?;
        }
        Ok(())
    }
}

fn condensed(text: &str, no_gaps: bool) -> String {
    let words: Vec<&str> = text.split(' ').filter(|word| !word.is_empty()).collect();
    words.join(if no_gaps { "" } else { " " })
}

fn groups(found: &Match, before: &str, searched: &str) -> Vec<Option<(usize, usize, String)>> {
    let group = |range: &Range<usize>| {
        let (offset, length) = measure(searched, range);
        (text::length(before) + offset, length, searched[range.clone()].to_owned())
    };
    found.groups.iter().map(|range| range.as_ref().map(group)).collect()
}

impl Occurrence {
    /// As a `MATCH_RESULT` or a `REPL_RESULT`.
    fn result(&self, ty: &std::rc::Rc<Type>) -> Outcome<Typed> {
        let result = Place::new(ty.initial());
        for (name, number) in [("LINE", self.line), ("OFFSET", self.offset), ("LENGTH", self.length)] {
            result.clone().field(name)?.assign(Typed::count(number))?;
        }

        if let Ok(submatches) = result.clone().field("SUBMATCHES") {
            let row = |group: &Option<(usize, usize, String)>| {
                let numbers = group.as_ref().map_or([-1, 0], |(offset, length, _)| [*offset as i64, *length as i64]);
                Value::structure(numbers.map(Value::Integer).into())
            };
            submatches.assign(Typed::table(&submatches.ty, self.groups.iter().map(row).collect())?)?;
        }
        result.get()
    }
}

/// `CONCATENATE`. Tells whether all has found room.
fn join(parts: &[Typed], separator: Option<Typed>, keeps_blanks: bool, target: &Place) -> Outcome<bool> {
    if target.ty.is_bytes() {
        let separator = separator.as_ref().map(bytes_of).transpose()?.unwrap_or_default();
        let joined = parts.iter().map(bytes_of).collect::<Outcome<Vec<_>>>()?.join(&*separator);
        Value::check_length(joined.len())?;
        let stored = convert(Typed::xstring(&joined), &target.ty)?;
        target.set(stored.value.clone())?;
        return Ok(bytes_of(&stored)?.len() >= joined.len());
    }

    let separator = separator.as_ref().map(with_blanks).transpose()?.unwrap_or_default();
    let mut joined = String::new();
    for (index, part) in parts.iter().enumerate() {
        joined += if index > 0 { &separator } else { "" };
        joined += &if keeps_blanks { with_blanks(part)?.into() } else { part.as_operand()? };
        Value::check_length(joined.len())?;
    }
    put(target, &joined)
}
