//! What counts as a secret in a program's data and code, and how it is hidden.
//!
//! A secret is the value of a variable, field or column whose name says so, or the credentials in an HTTP header. Once
//! such a value has been seen, it is also hidden wherever else it stands, such as in a copy, an output or a literal.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::abap::token::{Kind, Token, Tokens};

pub const HIDDEN: &str = "(hidden)";
pub const NAME_PARTS: [&str; 10] =
    ["PASSW", "PASSPHRASE", "PWD", "SECRET", "TOKEN", "APIKEY", "API_KEY", "AUTHORIZATION", "COOKIE", "CREDENTIAL"];
pub const AUTHORIZATION_SCHEMES: [&str; 2] = ["Basic ", "Bearer "];

/// Beyond this many, the value that was seen longest ago is hidden only under its own name.
const MAX_KNOWN: usize = 1_000;
/// A shorter value would be found all over a text.
const MIN_CHARACTERS: usize = 4;
const MIN_DIGITS: usize = 6;
/// A text that shares this many bytes with the start of a secret holds that secret, cut or changed.
const TELLING_BYTES: usize = 16;

/// Whether a name, a path or a longer text holds one of the `NAME_PARTS`.
pub fn names_a_secret(text: &str) -> bool {
    let text = text.to_ascii_uppercase();
    NAME_PARTS.iter().any(|part| text.contains(part))
}

/// The id of an attribute begins with its object's class in braces, whose name says nothing of the value.
pub fn id_names_a_secret(id: &str) -> bool {
    names_a_secret(id.rsplit('}').next().unwrap_or_default())
}

/// The credentials in the value of an HTTP `Authorization` header, which tells what it is under any name.
pub fn credentials_in_header(value: &str) -> Option<&str> {
    let credentials = AUTHORIZATION_SCHEMES.iter().find_map(|scheme| value.strip_prefix(scheme))?.trim();
    let is_token = credentials.len() >= TELLING_BYTES && credentials.chars().all(is_part_of_token);
    // A long word, as in `Basic Materialwirtschaft`, is ordinary text.
    let is_word = credentials.chars().skip(1).all(char::is_lowercase);
    (is_token && !is_word).then_some(credentials)
}

fn is_part_of_token(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._~+/=-".contains(character)
}

/// Whether a condition or an expression spells a secret out, as `lv_password = 'Winter!'` does.
pub fn spells_a_secret(code: &str) -> bool {
    Secrets::default().hide_in_code(code) != code
}

/// The secret values that have been seen on one system. They are kept in memory only.
#[derive(Clone, Default)]
pub struct SeenSecrets(Arc<Mutex<IndexSet<Arc<str>>>>);

impl SeenSecrets {
    /// Takes a value that has stood under a secret's name.
    pub fn note(&self, value: &str) {
        let value = value.trim();
        if !can_be_recognised(value) {
            return;
        }

        let mut seen = self.0.lock();
        seen.shift_remove(value);
        seen.insert(value.into());
        if seen.len() > MAX_KNOWN {
            seen.shift_remove_index(0);
        }
    }

    pub fn so_far(&self) -> Secrets {
        let mut secrets = Secrets::default();
        for value in self.0.lock().iter() {
            let Some(first) = value.chars().next() else { continue };
            secrets.by_first_character.entry(first).or_default().push(value.clone());
        }
        secrets
    }
}

/// A count, a flag or an initial `00000000` is too common to be looked for in other texts.
fn can_be_recognised(value: &str) -> bool {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_long_enough = value.chars().count() >= if is_number { MIN_DIGITS } else { MIN_CHARACTERS };
    let is_initial = value.bytes().all(|byte| byte == b'0');
    is_long_enough && !is_initial && value != HIDDEN
}

/// The secret values that are known at one moment.
#[derive(Default)]
pub struct Secrets {
    by_first_character: HashMap<char, Vec<Arc<str>>>,
}

impl Secrets {
    pub fn hide_in_text(&self, text: &str) -> String {
        if self.by_first_character.is_empty() {
            return text.into();
        }

        let mut shown = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(character) = rest.chars().next() {
            let starts_word = !shown.ends_with(char::is_alphanumeric);
            let candidates = self.by_first_character.get(&character).map_or(&[][..], Vec::as_slice);
            match candidates.iter().filter_map(|secret| length_to_hide(secret, rest, starts_word)).max() {
                Some(length) => {
                    shown += HIDDEN;
                    rest = &rest[length..];
                }
                None => {
                    shown.push(character);
                    rest = &rest[character.len_utf8()..];
                }
            }
        }
        shown
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.hide_in_text(text) != text
    }

    /// The value of the variable, field or column that has this name.
    pub fn hide_in_value(&self, name: &str, value: &str) -> String {
        if names_a_secret(name) { hide_whole(value).into() } else { self.hide_in_text(value) }
    }

    /// Hides the literals of each statement that names a secret, and known values in other literals and in comments.
    /// Every line keeps its number.
    pub fn hide_in_code(&self, code: &str) -> String {
        let tokens: Vec<Token> = Tokens::new(code).collect();
        let mut shown = String::with_capacity(code.len());
        let mut copied = 0;

        // A comma ends one part of a chained statement.
        for statement in tokens.split_inclusive(|token| token.is(".") || token.is(",")) {
            let is_about_secret = statement.iter().any(|token| token.kind == Kind::Word && names_a_secret(token.text));
            for token in statement {
                let replacement = match token.kind {
                    Kind::Text | Kind::String | Kind::Template => self.hide_in_literal(token, is_about_secret),
                    Kind::Comment => self.hide_in_comment(token.text),
                    Kind::Word | Kind::Number | Kind::Symbol => continue,
                };
                shown += &code[copied..token.offset];
                shown += &replacement;
                copied = token.end();
            }
        }
        shown + &code[copied..]
    }

    fn hide_in_literal(&self, literal: &Token, is_about_secret: bool) -> String {
        let quote = &literal.text[..1];
        let is_flag = literal.text.chars().count() <= "'X'".len();
        let is_computed = literal.kind == Kind::Template && literal.text.contains('{');
        if is_about_secret && !is_flag && !is_computed {
            return format!("{quote}{HIDDEN}{quote}");
        }
        self.hide_in_text(literal.text)
    }

    /// A comment often holds a statement that is no longer used.
    fn hide_in_comment(&self, comment: &str) -> String {
        let words = comment.trim_start_matches(['*', '"', '#']);
        let sign = &comment[..comment.len() - words.len()];
        // Without its quotation marks the comment holds no further comment.
        let words = if names_a_secret(words) { self.hide_in_code(&words.replace('"', "'")) } else { words.into() };
        format!("{sign}{}", self.hide_in_text(&words))
    }
}

/// That a secret is empty, or how many rows a table of them has, is often the bug, and gives nothing away.
pub fn hide_whole(value: &str) -> &str {
    let is_size = value.starts_with('[') && (value.ends_with(" rows]") || value.ends_with(" row]"));
    if value.trim().is_empty() || is_size || value == "(initial)" { value } else { HIDDEN }
}

/// How many bytes at the start of `text` show this secret, whole or as far as the text was cut.
fn length_to_hide(secret: &str, text: &str, starts_word: bool) -> Option<usize> {
    let shared = secret.bytes().zip(text.bytes()).take_while(|(own, other)| own == other).count();
    let shared = text.floor_char_boundary(shared);
    let rest = &text[shared..];

    if shared >= TELLING_BYTES {
        // SAP lists only the start of a long value, so the secret may go on beyond what is known of it.
        return Some(text.len() - rest.trim_start_matches(is_part_of_token).len());
    }

    let is_cut_here = rest.starts_with('…') && (starts_word || shared >= MIN_CHARACTERS);
    (shared == secret.len() || is_cut_here).then_some(shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(values: &[&str]) -> Secrets {
        let seen = SeenSecrets::default();
        for value in values {
            seen.note(value);
        }
        seen.so_far()
    }

    #[test]
    fn a_value_is_hidden_wherever_a_text_is_cut() {
        let token = "eyJhbGciOiJIUzI1NiJ9.".repeat(15);
        let secrets = knowing(&[&token[..255], "Winter!"]);
        for length in 1..=token.len() {
            assert_eq!(secrets.hide_in_text(&format!("Bearer {}…", &token[..length])), "Bearer (hidden)…");
        }
        assert_eq!(secrets.hide_in_text("{ann, Winter!} in Winter, Wi…"), "{ann, (hidden)} in Winter, (hidden)…");
    }

    #[test]
    fn counts_flags_and_initial_values_are_not_looked_for() {
        let text = "X 12 1234 00000000";
        assert_eq!(knowing(&["X", "12", "1234", "00000000", ""]).hide_in_text(text), text);
    }

    #[test]
    fn code_loses_only_the_literals_that_may_be_secret() {
        let code = "DATA: lv_user TYPE c VALUE 'ann',\n  lv_pwd TYPE c\n  VALUE `a1`.\n* lv_pwd = 'old'.\n\
                    lv_copy = |Winter!|. \" was Winter!\nlv_has_token = 'X'. lv_head = |Bearer { lv_token }|.";
        let shown = "DATA: lv_user TYPE c VALUE 'ann',\n  lv_pwd TYPE c\n  VALUE `(hidden)`.\n* lv_pwd = '(hidden)'.\n\
                    lv_copy = |(hidden)|. \" was (hidden)\nlv_has_token = 'X'. lv_head = |Bearer { lv_token }|.";
        assert_eq!(knowing(&["Winter!"]).hide_in_code(code), shown);
    }
}
