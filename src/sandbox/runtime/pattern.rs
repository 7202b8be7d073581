//! Searches text for a substring or a regular expression, and fills in replacements.

use std::cell::RefCell;
use std::iter::Peekable;
use std::ops::Range;
use std::rc::Rc;
use std::str::Chars;

use fancy_regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::data::{Typed, Value, text};
use super::{Machine, Outcome, fault, unsupported};
use crate::sandbox::syntax::PatternKind;

const MAX_CACHED: usize = 256;

/// SAP's classes cover all of Unicode, where the crate's cover ASCII.
const CLASSES: [(&str, &str); 6] = [
    ("[:alpha:]", r"\p{L}"),
    ("[:upper:]", r"\p{Lu}"),
    ("[:lower:]", r"\p{Ll}"),
    ("[:alnum:]", r"\p{L}0-9"),
    ("[:word:]", r"\w"),
    ("[:unicode:]", r"\x{100}-\x{10FFFF}"),
];

/// Lazy repetitions and looking behind, which SAP's POSIX patterns refuse.
const PCRE_ONLY: [&str; 4] = ["*?", "+?", "??", "(?<"];

pub type Cache = RefCell<FxHashMap<String, Rc<Regex>>>;

pub struct Pattern {
    kind: PatternKind,
    ignores_case: bool,
    source: String,
}

/// Ranges are in bytes.
pub struct Match {
    pub range: Range<usize>,
    pub groups: Vec<Option<Range<usize>>>,
}

/// A replacement as it grows. PCRE's `\U`, `\L` and `\E` set the case of all that follows, and `\u` and `\l` that of
/// the next character.
#[derive(Default)]
struct CasedText {
    text: String,
    case: Option<char>,
    case_of_next: Option<char>,
}

impl CasedText {
    fn push(&mut self, piece: &str) {
        for character in piece.chars() {
            match self.case_of_next.take().or(self.case) {
                Some('u' | 'U') => self.text += &text::upper(&character.to_string()),
                Some('l' | 'L') => self.text += &text::lower(&character.to_string()),
                _ => self.text.push(character),
            }
        }
    }

    /// Takes the character after a backslash.
    fn push_escaped(&mut self, escaped: char, is_pcre: bool) -> Outcome<()> {
        match escaped {
            'u' | 'l' if is_pcre => self.case_of_next = Some(escaped),
            'U' | 'L' | 'E' if is_pcre => self.case = Some(escaped),
            'n' => self.push("\n"),
            'r' => self.push("\r"),
            't' => self.push("\t"),
            other if is_pcre && other.is_ascii_alphanumeric() => {
                return unsupported(format!("it has no \\{other} in a replacement"));
            }
            other => self.push(&other.to_string()),
        }
        Ok(())
    }
}

/// Reads the `1` or `{1}` after a `$`, and gives the range of that group. `None` if the group took no part.
fn numbered_group(symbols: &mut Peekable<Chars>, found: &Match) -> Outcome<Option<Range<usize>>> {
    let is_braced = symbols.next_if_eq(&'{').is_some();
    let digits: String = std::iter::from_fn(|| symbols.next_if(char::is_ascii_digit)).collect();
    let is_closed = !is_braced || symbols.next() == Some('}');

    match digits.parse::<usize>() {
        Ok(0) if is_closed => Ok(Some(found.range.clone())),
        Ok(number) if is_closed => Ok(found.groups.get(number - 1).cloned().flatten()),
        _ => unsupported("a replacement can name a group only by its number"),
    }
}

impl Pattern {
    /// `source` is a text, or an object of `cl_abap_regex`.
    pub fn of(kind: PatternKind, source: &Typed, ignores_case: bool) -> Outcome<Self> {
        let Value::Object(regex) = &source.value else {
            return Ok(Self { kind, ignores_case, source: source.as_operand()?.into() });
        };

        let attribute = |name| regex.attribute(name).ok_or(fault::INVALID_REGEX)?.assigned()?.get();
        let kind = if attribute("IS_PCRE")?.is_initial() { PatternKind::Posix } else { PatternKind::Pcre };
        Ok(Self {
            kind,
            ignores_case: !attribute("IGNORE_CASE")?.is_initial(),
            source: attribute("PATTERN")?.text().into(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.source.is_empty()
    }

    /// In the crate's syntax.
    fn translated(&self) -> Outcome<String> {
        let case = if self.ignores_case { "(?i)" } else { "" };
        Ok(match self.kind {
            PatternKind::Substring => format!("{case}{}", fancy_regex::escape(&self.source)),
            // ABAP compiles PCRE in extended mode, in which blanks do not count.
            PatternKind::Pcre => format!("{case}(?x:{}\n)", translate(&self.source, false)?),
            PatternKind::Posix => format!("{case}(?ms:{})", translate(&self.source, true)?),
        })
    }

    /// The text that takes the place of a match.
    pub fn replacement(&self, template: &str, text: &str, found: &Match) -> Outcome<String> {
        if self.kind == PatternKind::Substring {
            return Ok(template.into());
        }

        let is_pcre = self.kind == PatternKind::Pcre;
        let mut result = CasedText::default();
        let mut symbols = template.chars().peekable();
        while let Some(symbol) = symbols.next() {
            match (symbol, symbols.peek()) {
                ('\\', Some(&escaped)) => {
                    symbols.next();
                    result.push_escaped(escaped, is_pcre)?;
                }
                ('$', Some('&' | '`' | '\'')) => match symbols.next() {
                    Some('`') => result.push(&text[..found.range.start]),
                    Some('\'') => result.push(&text[found.range.end..]),
                    _ => result.push(&text[found.range.clone()]),
                },
                ('$', Some(next)) if next.is_ascii_digit() || *next == '{' || (is_pcre && next.is_alphabetic()) => {
                    if let Some(group) = numbered_group(&mut symbols, found)? {
                        result.push(&text[group]);
                    }
                }
                _ => result.push(&symbol.to_string()),
            }
        }
        Ok(result.text)
    }

    pub fn replace(&self, text: &str, matches: &[Match], template: &str) -> Outcome<String> {
        let (mut result, mut done) = (String::new(), 0);
        for found in matches {
            result += &text[done..found.range.start];
            result += &self.replacement(template, text, found)?;
            Value::check_length(result.len())?;
            done = found.range.end;
        }
        Ok(result + &text[done..])
    }
}

/// Rewrites a regular expression of ABAP in the syntax of `fancy_regex`.
fn translate(source: &str, is_posix: bool) -> Outcome<String> {
    let (mut result, mut rest, mut is_in_set) = (String::new(), source, false);
    while let Some(symbol) = rest.chars().next() {
        let mut taken = symbol.len_utf8();
        if is_in_set
            && rest.starts_with("[:")
            && let Some(end) = rest.find(":]")
        {
            taken = end + 2;
            result += translate_class(&rest[..taken]);
        } else if symbol == '\\' {
            taken += rest[1..].chars().next().map_or(0, char::len_utf8);
            result += translate_escape(&rest[..taken], is_posix);
        } else if is_in_set
            && (matches!(symbol, '[' | '&' | '~' | '#' | ' ') || symbol == ']' && is_at_start_of_set(&result))
        {
            // The crate gives these a meaning inside a set, and ABAP does not.
            result += &format!(r"\x{:02X}", symbol as u32);
        } else if is_posix && !is_in_set && PCRE_ONLY.iter().any(|syntax| rest.starts_with(syntax)) {
            return Err(fault::INVALID_REGEX);
        } else {
            is_in_set = symbol == '[' || is_in_set && symbol != ']';
            result.push(symbol);
        }
        rest = &rest[taken..];
    }
    Ok(result)
}

fn translate_class(class: &str) -> &str {
    CLASSES.iter().find(|(name, _)| *name == class).map_or(class, |(_, translated)| translated)
}

fn translate_escape(escape: &str, is_posix: bool) -> &str {
    match escape {
        r"\l" if is_posix => r"\p{Ll}",
        r"\u" if is_posix => r"\p{Lu}",
        r"\L" if is_posix => r"\P{Ll}",
        r"\U" if is_posix => r"\P{Lu}",
        r"\h" => r"[\t\p{Zs}]",
        _ => escape,
    }
}

fn is_at_start_of_set(translated: &str) -> bool {
    translated.strip_suffix('^').unwrap_or(translated).strip_suffix('[').is_some_and(|before| !before.ends_with('\\'))
}

/// The offset and the length of a range of bytes, in characters.
pub fn measure(text: &str, range: &Range<usize>) -> (usize, usize) {
    (text::length(&text[..range.start]), text::length(&text[range.clone()]))
}

impl Machine {
    fn compiled(&self, source: String, kind: PatternKind) -> Outcome<Rc<Regex>> {
        let mut cache = self.patterns.borrow_mut();
        if let Some(regex) = cache.get(&source) {
            return Ok(regex.clone());
        }
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }

        // Of two alternatives that both match, POSIX takes the longer. Without alternatives, greed comes to the same.
        let takes_longest = kind == PatternKind::Posix && source.contains('|');
        let regex = match RegexBuilder::new(&source).leftmost_longest(takes_longest).build() {
            Ok(regex) => Rc::new(regex),
            // SAP may know a property that is not built in here.
            Err(_) if source.to_lowercase().contains(r"\p{") => {
                return unsupported("its patterns know Unicode's own properties, and not those that PCRE adds");
            }
            Err(_) => return Err(fault::INVALID_REGEX),
        };

        cache.insert(source, regex.clone());
        Ok(regex)
    }

    /// At most `limit` matches, from the left and not overlapping.
    pub(super) fn matches(&self, pattern: &Pattern, text: &str, limit: usize) -> Outcome<Vec<Match>> {
        if pattern.kind == PatternKind::Substring && !pattern.ignores_case {
            let found = text.match_indices(&pattern.source).take(limit);
            return Ok(found.map(|(at, found)| Match { range: at..at + found.len(), groups: Vec::new() }).collect());
        }

        let mut matches = Vec::new();
        for captures in self.compiled(pattern.translated()?, pattern.kind)?.captures_iter(text).take(limit) {
            let captures = captures.map_err(|_| fault::REGEX_TOO_COMPLEX)?;
            let mut groups = captures.iter().map(|group| group.map(|group| group.range()));
            matches.extend(groups.next().flatten().map(|range| Match { range, groups: groups.collect() }));
        }
        Ok(matches)
    }

    pub(super) fn matches_whole(&self, pattern: &Pattern, text: &str) -> Outcome<bool> {
        self.compiled(format!(r"\A(?:{})\z", pattern.translated()?), PatternKind::Pcre)?
            .is_match(text)
            .map_err(|_| fault::REGEX_TOO_COMPLEX)
    }
}
