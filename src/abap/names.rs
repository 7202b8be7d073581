//! The names in a stretch of source, each with the whole path that leads to it.

use std::ops::Range;

use super::keywords::is_keyword;
use super::token::{Kind, Token, length_to_closer, tokenize};

/// A name, such as `lv_a`, `<ls_line>-net`, `lo_a->mv_b`, `lt_a[ 1 ]-id` or the `g` of `f( )->g( )`.
#[derive(Debug, Clone, PartialEq)]
pub struct Name {
    /// The bytes of the path. After a call, it starts anew.
    pub span: Range<usize>,
    /// Never empty.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    /// In upper case. It is `#` for a result whose origin is not in the text.
    pub word: String,
    pub span: Range<usize>,
    pub is_call: bool,
    /// Whether `~` joins it to the interface before it.
    pub is_of_interface: bool,
}

/// After these words, even a keyword is a name.
const BEFORE_A_NAME: [&str; 5] = ["METHOD", "METHODS", "CLASS-METHODS", "FORM", "PERFORM"];
const MAX_TEMPLATE_DEPTH: usize = 8;
/// A longer chain of calls starts anew, since each link copies those before it.
const MAX_PARTS: usize = 32;

impl Name {
    pub fn last(&self) -> &Part {
        &self.parts[self.parts.len() - 1]
    }

    /// The path up to and with this part.
    pub fn up_to(&self, index: usize) -> Self {
        let parts = self.parts[..=index].to_vec();
        let after_call = parts[..index].iter().rposition(|part| part.is_call).map_or(0, |call| call + 1);
        Self { span: parts[after_call].span.start..parts[index].span.end, parts }
    }

    /// The variable that the name stands for. At a call, that is the object which is called.
    pub fn variable(&self) -> Option<Self> {
        let Some(call) = self.parts.iter().position(|part| part.is_call) else { return Some(self.clone()) };
        let method = if self.parts[call].is_of_interface { call - 1 } else { call };
        Some(self.up_to(method.checked_sub(1)?))
    }

    /// The same name in a text that has `offset` more bytes before it.
    pub fn shifted(mut self, offset: usize) -> Self {
        for span in self.parts.iter_mut().map(|part| &mut part.span).chain([&mut self.span]) {
            *span = span.start + offset..span.end + offset;
        }
        self
    }
}

/// All names, in the order of their last parts. `is_declared` says which keywords are names here.
pub fn names(text: &str, is_declared: &dyn Fn(&str) -> bool) -> Vec<Name> {
    let mut found = names_at_depth(text, is_declared, 0);
    found.sort_by_key(|name| name.last().span.start);
    found
}

/// The name that has a part at this byte, cut after that part.
pub fn name_at(names: &[Name], offset: usize) -> Option<Name> {
    let part_at = |name: &Name| name.parts.iter().position(|part| part.span.contains(&offset));
    let whole = names.iter().find(|name| name.last().span.contains(&offset));
    whole.cloned().or_else(|| names.iter().find_map(|name| Some(name.up_to(part_at(name)?))))
}

fn names_at_depth(text: &str, is_declared: &dyn Fn(&str) -> bool, depth: usize) -> Vec<Name> {
    let mut tokens = tokenize(text);
    tokens.retain(|token| token.kind != Kind::Comment);
    let mut found: Vec<Name> = Vec::new();
    // For each open bracket, the index of the name before it.
    let mut open: Vec<Option<usize>> = Vec::new();
    // The index of the name that a `->` or a `-` would now continue.
    let mut path = None;
    for (index, token) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &tokens[before]);
        let touches = before.is_some_and(|before| before.end() == token.offset);
        match (token.kind, token.text) {
            (Kind::Word, _) if touches && continues_path(&tokens[..index]) => {
                let is_after_bracket = matches!(tokens[index - 2].text, ")" | "]");
                path = Some(extend(&mut found, path, is_after_bracket, parts_of(text, token)));
            }
            (Kind::Word, _) if is_name(&tokens, index, is_declared) => {
                found.push(Name { span: token.offset..token.end(), parts: parts_of(text, token) });
                path = Some(found.len() - 1);
            }
            (Kind::Text, _) if before.is_some_and(|before| before.is("FUNCTION")) => {
                let span = token.offset + 1..token.end() - 1;
                let word = text[span.clone()].to_uppercase();
                let part = Part { word, span: span.clone(), is_call: true, is_of_interface: false };
                found.push(Name { span, parts: vec![part] });
                path = None;
            }
            (Kind::Template, _) if depth < MAX_TEMPLATE_DEPTH => {
                for (start, code) in embedded(token.text) {
                    let inner = names_at_depth(code, is_declared, depth + 1);
                    found.extend(inner.into_iter().map(|name| name.shifted(token.offset + start)));
                }
                path = None;
            }
            (_, "(" | "[") => {
                let before = path.take();
                open.push(if touches { before } else { None });
            }
            (_, ")" | "]") => path = open.pop().flatten(),
            (_, "->*") if touches => {
                if let Some(path) = path {
                    found[path].span.end = token.end();
                }
            }
            (_, "->" | "=>" | "-") if touches => {}
            _ => path = None,
        }
    }
    found
}

/// Whether the last of these tokens joins the next word to what stands before it.
fn continues_path(tokens: &[Token]) -> bool {
    let [.., head, joint] = tokens else { return false };
    let is_joint = matches!(joint.text, "->" | "=>") || (joint.text == "-" && matches!(head.text, ")" | "]" | "->*"));
    is_joint && head.end() == joint.offset
}

/// Adds the parts to a path, and gives its index. What stands before a bracket stays a name of its own.
fn extend(found: &mut Vec<Name>, path: Option<usize>, is_after_bracket: bool, parts: Vec<Part>) -> usize {
    let (start, end) = (parts[0].span.start, parts[parts.len() - 1].span.end);
    let index = match path.filter(|path| found[*path].parts.len() < MAX_PARTS) {
        Some(path) if !is_after_bracket => path,
        Some(path) => {
            found.push(found[path].clone());
            found.len() - 1
        }
        None => {
            let unknown = Part { word: "#".into(), span: start..start, is_call: true, is_of_interface: false };
            found.push(Name { span: start..end, parts: vec![unknown] });
            found.len() - 1
        }
    };
    let name = &mut found[index];
    name.span = if name.last().is_call { start..end } else { name.span.start..end };
    name.parts.extend(parts);
    index
}

fn parts_of(text: &str, token: &Token) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut start = token.offset;
    for word in token.text.split(['-', '~']) {
        let span = start..start + word.len();
        // A length, as in `text(3)`, has no blank after its parenthesis.
        let arguments = text[span.end..].strip_prefix('(');
        let is_call = arguments.is_some_and(|arguments| arguments.chars().next().is_none_or(char::is_whitespace));
        let is_of_interface = start > token.offset && text[..start].ends_with('~');
        start = span.end + 1;
        parts.push(Part { word: word.to_uppercase(), span, is_call, is_of_interface });
    }
    parts
}

fn is_name(tokens: &[Token], index: usize, is_declared: &dyn Fn(&str) -> bool) -> bool {
    let word = tokens[index].text.to_uppercase();
    if !is_keyword(&word) {
        return true;
    }
    let is_announced = index > 0 && BEFORE_A_NAME.iter().any(|before| tokens[index - 1].is(before));
    let next = tokens.get(index + 1);
    let is_inline = ["DATA", "FIELD-SYMBOL", "FINAL", "VALUE", "REFERENCE"].contains(&&*word)
        && next.is_some_and(|next| next.text == "(");
    is_announced
        || next.is_some_and(|next| matches!(next.text, "=" | "->" | "=>" | "[") || next.is("TYPE"))
        || (!is_inline && is_declared(&word))
}

/// The code in each `{ }` of a template, with the byte at which it starts.
pub(super) fn embedded(template: &str) -> Vec<(usize, &str)> {
    let mut found = Vec::new();
    let mut unread = 0;
    let mut is_escaped = false;
    for (at, character) in template.char_indices() {
        if at < unread || std::mem::take(&mut is_escaped) {
            continue;
        }
        is_escaped = character == '\\';
        if character == '{' {
            let rest = &template[at + 1..];
            let length = length_to_closer(rest, '}').unwrap_or(rest.len());
            found.push((at + 1, &rest[..length]));
            unread = at + 1 + length;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<&str> {
        names(text, &|_| false).into_iter().map(|name| &text[name.span]).collect()
    }

    #[test]
    fn a_name_is_its_whole_path() {
        let line = "<ls>-net = lo_a->ms_b-c - lt[ id = lv_i ]-sum + lr->*-a. \" not_this";
        assert_eq!(paths(line), ["<ls>-net", "lo_a->ms_b-c", "lt", "id", "lv_i", "lt[ id = lv_i ]-sum", "lr->*-a"]);
    }

    #[test]
    fn keywords_are_left_out_and_templates_are_looked_into() {
        let line = r"DATA(key) = |\{ no } { a + f( |{ b }| ) }|. CALL FUNCTION 'Z_X'. METHOD add. key = 1.";
        assert_eq!(paths(line), ["a", "f", "b", "Z_X", "add", "key"]);
    }

    #[test]
    fn the_variable_of_a_call_is_the_object_that_is_called() {
        let line = "lo_a->mo_b->zif_c~run( x )->next( ). alone( ).";
        let found = names(line, &|_| false);
        let variables: Vec<_> = found.iter().map(|name| Some(&line[name.variable()?.span])).collect();
        assert_eq!(variables, [Some("lo_a->mo_b"), Some("x"), Some("lo_a->mo_b"), None]);
        assert_eq!(&line[name_at(&found, 7).unwrap().span], "lo_a->mo_b");
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_name_lies_inside_its_text(text in "([|{}'()\\[\\]~\\\\ -]|->|->\\*|=>|a|FUNCTION |<c>|\\PC){0,30}") {
            for name in names(&text, &|_| false) {
                assert!(text.get(name.span.clone()).is_some() && text.get(name.last().span.clone()).is_some());
                assert!(name.variable().is_none_or(|variable| text.get(variable.span).is_some()));
            }
        }
    }
}
