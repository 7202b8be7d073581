//! The names in a statement, each with where it stands and with the whole way that leads to it.

use std::ops::Range;

use super::keywords::{BEFORE_A_NAME, is_keyword};
use super::path::{Path, RESULT};
use super::token::{Kind, Token, is_at, is_attached, opens_call};

const MAX_TEMPLATE_DEPTH: usize = 8;
/// A longer chain of calls starts anew, since each link copies those before it.
const MAX_PARTS: usize = 32;

/// A name where it stands in a source, such as `lv_a`, `<ls_line>-net`, `lo_a->mv_b`, `lt_a[ 1 ]-id` or the `g` of
/// `f( )->g( )`. It may name anything: a variable, a type, a class or a procedure.
#[derive(Debug, Clone, PartialEq)]
pub struct Name {
    /// Its bytes. After a call, they start anew.
    pub span: Range<usize>,
    /// Never empty.
    pub parts: Vec<Part>,
    /// Whether it is one word of the language, and nothing around it shows that it is used as a name.
    pub is_keyword: bool,
}

/// One word of a name.
#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    /// In upper case. It is `#` for a result whose origin is not in the text.
    pub word: String,
    pub span: Range<usize>,
    pub is_call: bool,
    /// Whether `~` joins it to the interface before it.
    pub is_of_interface: bool,
}

impl Name {
    pub fn last(&self) -> &Part {
        &self.parts[self.parts.len() - 1]
    }

    /// The name up to and with this part.
    pub fn up_to(&self, index: usize) -> Self {
        let parts = self.parts[..=index].to_vec();
        let after_call = parts[..index].iter().rposition(|part| part.is_call).map_or(0, |call| call + 1);
        Self { span: parts[after_call].span.start..parts[index].span.end, parts, is_keyword: self.is_keyword }
    }

    /// The variable that the name stands for. At a call, that is the object which is called.
    pub fn variable(&self) -> Option<Self> {
        let Some(call) = self.parts.iter().position(|part| part.is_call) else { return Some(self.clone()) };
        let method = if self.parts[call].is_of_interface { call - 1 } else { call };
        Some(self.up_to(method.checked_sub(1)?))
    }

    /// The name as a path, unless it has a call in it. `text` is the source that it stands in.
    pub fn path(&self, text: &str) -> Option<Path> {
        if self.parts.iter().any(|part| part.is_call) {
            return None;
        }
        Path::parse(&text[self.span.start..self.last().span.end])
    }
}

/// `ZIF_A~RUN` as `RUN`.
pub fn without_interface(member: &str) -> &str {
    member.rsplit_once('~').map_or(member, |(_, own)| own)
}

/// The `ZIF_A` of `ZIF_A~RUN`.
pub fn interface_of(member: &str) -> Option<&str> {
    member.split_once('~').map(|(interface, _)| interface)
}

/// The names among the tokens of one statement, in the order of their last parts.
pub(super) fn names(tokens: &[Token]) -> Vec<Name> {
    let mut found = Vec::new();
    collect(tokens, 0, &mut found);
    found.sort_by_key(|name| name.last().span.start);
    found
}

/// The name that has a part at this byte, cut after that part. `names` are in the order of their last parts.
pub fn name_at(names: &[Name], offset: usize) -> Option<Name> {
    let later = &names[names.partition_point(|name| name.last().span.end <= offset)..];
    if let Some(whole) = later.first().filter(|name| name.last().span.contains(&offset)) {
        return Some(whole.clone());
    }

    later.iter().find_map(|name| {
        let part = name.parts.iter().position(|part| part.span.contains(&offset))?;
        Some(name.up_to(part))
    })
}

fn collect(tokens: &[Token], template_depth: usize, found: &mut Vec<Name>) {
    // For each open bracket, the index of the name before it.
    let mut before_brackets: Vec<Option<usize>> = Vec::new();
    // The index of the name that a `->` or a `-` would now continue.
    let mut current = None;

    for (index, token) in tokens.iter().enumerate() {
        let is_attached = is_attached(tokens, index);
        match (token.kind, token.text) {
            (Kind::Word, _) if wraps_name(tokens, index) => current = None,
            (Kind::Word, _) => current = Some(add_word(tokens, index, current, found)),
            (Kind::Text, _) if index > 0 && tokens[index - 1].is("FUNCTION") => {
                found.push(function_module(token));
                current = None;
            }
            (Kind::Template, _) if template_depth < MAX_TEMPLATE_DEPTH => {
                for code in token.embedded_code() {
                    collect(&code, template_depth + 1, found);
                }
                current = None;
            }
            (_, "(" | "[") => before_brackets.push(current.take().filter(|_| is_attached)),
            (_, ")" | "]") => current = before_brackets.pop().flatten(),
            (_, "->*") if is_attached => {
                if let Some(current) = current {
                    found[current].span.end = token.end();
                }
            }
            (_, "->" | "=>" | "-") if is_attached => {}
            _ => current = None,
        }
    }
}

/// Whether the word at `index` is the keyword of a declaration such as `DATA(a)`.
fn wraps_name(tokens: &[Token], index: usize) -> bool {
    let has_name = tokens.get(index + 2).is_some_and(|name| name.kind == Kind::Word && is_attached(tokens, index + 2));
    has_name
        && is_at(tokens, index + 1, "(")
        && tokens[index].is_any(&["DATA", "FINAL", "FIELD-SYMBOL", "VALUE", "REFERENCE"])
}

/// Starts a name with the word at `index`, or continues the current one. Gives the index of that name.
fn add_word(tokens: &[Token], index: usize, current: Option<usize>, found: &mut Vec<Name>) -> usize {
    let word = &tokens[index];
    let parts = parts_of(word, opens_call(tokens, index + 1));
    if !continues_name(tokens, index) {
        found.push(Name { span: word.span(), parts, is_keyword: is_used_as_keyword(tokens, index) });
        return found.len() - 1;
    }

    let is_after_bracket = matches!(tokens[index - 2].text, ")" | "]");
    let continued = match current.filter(|current| found[*current].parts.len() < MAX_PARTS) {
        Some(current) if !is_after_bracket => current,
        // What stands before a bracket stays a name of its own.
        Some(current) => {
            found.push(found[current].clone());
            found.len() - 1
        }
        None => {
            let span = word.offset..word.offset;
            let result = Part { word: RESULT.into(), span: span.clone(), is_call: true, is_of_interface: false };
            found.push(Name { span, parts: vec![result], is_keyword: false });
            found.len() - 1
        }
    };

    let name = &mut found[continued];
    name.span = if name.last().is_call { word.span() } else { name.span.start..word.end() };
    name.parts.extend(parts);
    name.is_keyword = false;
    continued
}

/// Whether a selector joins the word at `index` to what stands before it.
fn continues_name(tokens: &[Token], index: usize) -> bool {
    let [.., head, joint] = &tokens[..index] else { return false };
    let is_joint = matches!(joint.text, "->" | "=>") || (joint.text == "-" && matches!(head.text, ")" | "]" | "->*"));
    is_joint && is_attached(tokens, index - 1) && is_attached(tokens, index)
}

/// A word such as `zif_a~ms_b-c` has several parts.
fn parts_of(token: &Token, is_called: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut start = 0;
    for word in token.text.split(['-', '~']) {
        let end = start + word.len();
        parts.push(Part {
            word: word.to_uppercase(),
            span: token.offset + start..token.offset + end,
            is_call: is_called && end == token.text.len(),
            is_of_interface: token.text[..start].ends_with('~'),
        });
        start = end + 1;
    }
    parts
}

/// The name between the quotes of `CALL FUNCTION 'Z_A'`.
fn function_module(literal: &Token) -> Name {
    let span = literal.offset + 1..literal.end() - 1;
    let word = literal.text[1..literal.text.len() - 1].to_uppercase();
    let part = Part { word, span: span.clone(), is_call: true, is_of_interface: false };
    Name { span, parts: vec![part], is_keyword: false }
}

fn is_used_as_keyword(tokens: &[Token], index: usize) -> bool {
    let is_announced = index > 0 && tokens[index - 1].is_any(&BEFORE_A_NAME);
    let is_operand = ["=", "[", "TYPE"].iter().any(|next| is_at(tokens, index + 1, next));
    !is_announced && !is_operand && is_keyword(&tokens[index].text.to_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abap::token::tokenize;

    fn texts(text: &str) -> Vec<&str> {
        names(&tokenize(text)).into_iter().filter(|name| !name.is_keyword).map(|name| &text[name.span]).collect()
    }

    #[test]
    fn a_name_is_its_whole_path() {
        let line = "<ls>-net = lo_a->ms_b-c - lt[ id = lv_i ]-sum + lr->*-a. \" not_this";
        assert_eq!(texts(line), ["<ls>-net", "lo_a->ms_b-c", "lt", "id", "lv_i", "lt[ id = lv_i ]-sum", "lr->*-a"]);
    }

    #[test]
    fn keywords_are_marked_and_templates_are_looked_into() {
        let line = r"DATA(key) = |\{ no } { a + f( |{ b }| ) }|. CALL FUNCTION 'Z_X'. METHOD add. key = 1.";
        assert_eq!(texts(line), ["a", "f", "b", "Z_X", "add", "key"]);
    }

    #[test]
    fn the_variable_of_a_call_is_the_object_that_is_called() {
        let line = "lo_a->mo_b->zif_c~run( x )->next( ). alone( ).";
        let found = names(&tokenize(line));
        let variables: Vec<_> = found.iter().map(|name| Some(&line[name.variable()?.span])).collect();
        assert_eq!(variables, [Some("lo_a->mo_b"), Some("x"), Some("lo_a->mo_b"), None]);
        assert_eq!(&line[name_at(&found, 7).unwrap().span], "lo_a->mo_b");
    }
}
