//! Text by characters and not by bytes, and the comparisons that search in it.

use std::ops::Range;
use std::str::Chars;

pub fn length(text: &str) -> usize {
    text.chars().count()
}

/// Takes what there is of the range.
pub fn slice(text: &str, range: Range<usize>) -> &str {
    if range.start == 0 && range.end >= text.len() {
        return text;
    }
    if length(text) == text.len() {
        return &text[range.start.min(text.len())..range.end.min(text.len())];
    }
    &text[byte_offset(text, range.start)..byte_offset(text, range.end)]
}

fn byte_offset(text: &str, characters: usize) -> usize {
    text.char_indices().nth(characters).map_or(text.len(), |(byte, _)| byte)
}

/// The range that an offset and a length pick, if it lies within `size`.
pub fn section(size: usize, offset: i64, length: Option<i64>) -> Option<Range<usize>> {
    let start = usize::try_from(offset).ok()?;
    let end = match length {
        Some(length) => start.checked_add(usize::try_from(length).ok()?)?,
        None => size,
    };
    (start <= end && end <= size).then_some(start..end)
}

/// Cuts or pads to exactly this many characters.
pub fn fitted(text: &str, width: usize, filler: &str) -> String {
    let kept = slice(text, 0..width);
    kept.to_owned() + &filler.repeat(width - length(kept))
}

/// ABAP changes case one character for one, so `ß` stays.
fn one_for_one<I: ExactSizeIterator<Item = char>>(character: char, mut changed: I) -> char {
    if changed.len() == 1 { changed.next().unwrap_or(character) } else { character }
}

fn upper_character(character: char) -> char {
    if character.is_ascii() { character.to_ascii_uppercase() } else { one_for_one(character, character.to_uppercase()) }
}

pub fn upper(text: &str) -> String {
    text.chars().map(upper_character).collect()
}

pub fn lower(text: &str) -> String {
    text.chars().map(|character| one_for_one(character, character.to_lowercase())).collect()
}

/// `SORT … AS TEXT`: letters go by the alphabet first, and only then by accent and case.
pub fn collate(left: &str, right: &str) -> std::cmp::Ordering {
    let by_letters = base_letters(left).cmp(&base_letters(right));
    by_letters.then_with(|| lower(left).cmp(&lower(right))).then_with(|| right.cmp(left))
}

/// In lower case, and without accents.
fn base_letters(text: &str) -> String {
    let accented: Vec<char> = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿ".chars().collect();
    let plain: Vec<char> = "aaaaaaceeeeiiiinoooooouuuuyy".chars().collect();
    translate(&lower(text), &accented, &plain).replace('ß', "ss")
}

pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    let mut text = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        text.push(DIGITS[usize::from(byte >> 4)].into());
        text.push(DIGITS[usize::from(byte & 15)].into());
    }
    text
}

/// Reads up to the first character that is no upper-case hex digit.
pub fn unhex(text: &str) -> Vec<u8> {
    let upper_case = text.chars().take_while(|character| !character.is_ascii_lowercase());
    let digits: Vec<u32> = upper_case.map_while(|character| character.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] * 16 + pair.get(1).unwrap_or(&0)) as u8).collect()
}

/// Maps each character of `from` to the one at its place in `to`, or to nothing if `to` is shorter.
pub fn translate(text: &str, from: &[char], to: &[char]) -> String {
    let mut translated = String::new();
    for character in text.chars() {
        match from.iter().position(|known| *known == character) {
            Some(index) => translated.extend(to.get(index)),
            None => translated.push(character),
        }
    }
    translated
}

enum Wanted {
    Anything,
    OneCharacter,
    Exactly(char),
    InAnyCase(char),
}

impl Wanted {
    /// Takes the next sign of a pattern.
    fn next_in(pattern: &mut Chars) -> Option<Self> {
        Some(match pattern.next()? {
            '*' => Self::Anything,
            '+' => Self::OneCharacter,
            '#' => Self::Exactly(pattern.next().unwrap_or(' ')),
            symbol => Self::InAnyCase(symbol),
        })
    }

    fn fits(&self, found: char) -> bool {
        match *self {
            Self::Anything | Self::OneCharacter => true,
            Self::Exactly(symbol) => symbol == found,
            Self::InAnyCase(symbol) => upper_character(symbol) == upper_character(found),
        }
    }
}

/// `CP`: gives where the match starts, not counting a leading `*`. The blanks that fill a text field need no match.
pub fn covers(text: &str, filling: usize, pattern: &str) -> Option<usize> {
    let significant = length(text);
    let after_leading_stars = pattern.trim_start_matches('*').len();
    let mut unread = text.chars().chain(std::iter::repeat_n(' ', filling));
    let mut unmatched = pattern.chars();
    let (mut position, mut start) = (0, 0);
    // The pattern behind the last star, and the text that this star has not taken.
    let mut last_star = None;

    loop {
        if unmatched.as_str().len() == after_leading_stars && after_leading_stars > 0 {
            start = position;
        }
        match Wanted::next_in(&mut unmatched) {
            None if position >= significant => return Some(start),
            Some(Wanted::Anything) => last_star = Some((unmatched.clone(), unread.clone(), position)),
            Some(wanted) if unread.next().is_some_and(|found| wanted.fits(found)) => position += 1,
            _ => {
                // The last star takes one more character.
                let (after_star, untaken, taken) = last_star.as_mut()?;
                untaken.next()?;
                *taken += 1;
                (unmatched, unread, position) = (after_star.clone(), untaken.clone(), *taken);
            }
        }
    }
}
