//! Text by characters and not by bytes, and the comparisons that search in it.

use std::ops::Range;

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
    let byte = |index| text.char_indices().nth(index).map_or(text.len(), |(byte, _)| byte);
    &text[byte(range.start)..byte(range.end)]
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

pub fn upper(text: &str) -> String {
    text.chars().map(|character| one_for_one(character, character.to_uppercase())).collect()
}

pub fn lower(text: &str) -> String {
    text.chars().map(|character| one_for_one(character, character.to_lowercase())).collect()
}

/// `SORT … AS TEXT`: letters go by the alphabet first, and only then by accent and case.
pub fn collate(left: &str, right: &str) -> std::cmp::Ordering {
    let accented: Vec<char> = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿ".chars().collect();
    let plain: Vec<char> = "aaaaaaceeeeiiiinoooooouuuuyy".chars().collect();
    let letters = |text| translate(&lower(text), &accented, &plain).replace('ß', "ss");
    letters(left).cmp(&letters(right)).then_with(|| lower(left).cmp(&lower(right))).then_with(|| right.cmp(left))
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
    let digit = |character: char| if character.is_ascii_lowercase() { None } else { character.to_digit(16) };
    let digits: Vec<u32> = text.chars().map_while(digit).collect();
    digits.chunks(2).map(|pair| (pair[0] * 16 + pair.get(1).unwrap_or(&0)) as u8).collect()
}

/// Maps each character of `from` to the one at its place in `to`, or to nothing if `to` is shorter.
pub fn translate(text: &str, from: &[char], to: &[char]) -> String {
    let translated = |character| match from.iter().position(|known| *known == character) {
        Some(index) => to.get(index).copied(),
        None => Some(character),
    };
    text.chars().filter_map(translated).collect()
}

enum Wanted {
    Anything,
    OneCharacter,
    Exactly(char),
    InAnyCase(char),
}

/// `CP`: gives where the match starts, not counting a leading `*`. The blanks that fill a text field need no match.
pub fn covers(text: &str, filling: usize, pattern: &str) -> Option<usize> {
    let mut wanted = Vec::new();
    let mut symbols = pattern.chars();
    while let Some(symbol) = symbols.next() {
        wanted.push(match symbol {
            '*' => Wanted::Anything,
            '+' => Wanted::OneCharacter,
            '#' => Wanted::Exactly(symbols.next().unwrap_or(' ')),
            _ => Wanted::InAnyCase(one_for_one(symbol, symbol.to_uppercase())),
        });
    }
    let significant = length(text);
    let text: Vec<char> = text.chars().chain(std::iter::repeat_n(' ', filling)).collect();
    let first_fixed = wanted.iter().position(|wanted| !matches!(wanted, Wanted::Anything));
    let (mut at, mut next, mut start, mut last_star) = (0, 0, 0, None);
    while next < wanted.len() || at < significant {
        let fits = match (wanted.get(next), text.get(at)) {
            (Some(Wanted::Anything), _) => {
                next += 1;
                last_star = Some((next, at));
                continue;
            }
            (Some(Wanted::OneCharacter), Some(_)) => true,
            (Some(Wanted::Exactly(symbol)), Some(found)) => symbol == found,
            (Some(Wanted::InAnyCase(symbol)), Some(found)) => *symbol == one_for_one(*found, found.to_uppercase()),
            _ => false,
        };
        if fits {
            if first_fixed == Some(next) {
                start = at;
            }
            at += 1;
            next += 1;
        } else {
            // The last star takes one more character.
            let (after_star, taken) = last_star.filter(|(_, taken)| *taken < text.len())?;
            last_star = Some((after_star, taken + 1));
            (next, at) = (after_star, taken + 1);
        }
    }
    Some(start)
}
