//! What one source declares, and where.

use std::ops::Range;

use super::keywords::is_keyword;
use super::statement::statements;
use super::token::{Kind as TokenKind, Token};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Class,
    Interface,
    /// `CLASS … IMPLEMENTATION`.
    ClassCode,
    Method,
    /// `METHOD … ENDMETHOD`.
    MethodCode,
    /// A form, a function module or a dialog module.
    Routine,
    Event,
    /// It holds the word that starts its section, such as `IMPORTING`.
    Parameter(&'static str),
    Data,
    Type,
    Macro,
}

#[derive(Debug, Clone)]
pub struct Declaration {
    /// In upper case.
    pub name: String,
    pub kind: Kind,
    /// The byte at which the name stands.
    pub offset: usize,
    /// The index of the class, procedure or structure that it is part of.
    pub owner: Option<usize>,
    /// The bytes that a class or a procedure covers.
    pub extent: Range<usize>,
    /// The bytes of `TYPE …`. An inline declaration has none.
    pub typing: Range<usize>,
    /// The last byte of the name that gives it its type, or a class its superclass.
    pub typed_by: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Declarations {
    pub all: Vec<Declaration>,
    /// The bytes of each statement, in order. A chain is one statement.
    statements: Vec<Range<usize>>,
    /// The keywords that something other than a component is named after.
    keyword_names: Vec<String>,
}

const DATA_KEYWORDS: [&str; 10] = [
    "DATA",
    "CLASS-DATA",
    "CONSTANTS",
    "STATICS",
    "FIELD-SYMBOLS",
    "PARAMETERS",
    "PARAMETER",
    "SELECT-OPTIONS",
    "RANGES",
    "TYPES",
];
const SECTIONS: [&str; 6] = ["IMPORTING", "EXPORTING", "CHANGING", "RETURNING", "USING", "TABLES"];
const TYPE_PREFIXES: [&str; 10] = ["STANDARD", "SORTED", "HASHED", "ANY", "INDEX", "TABLE", "OF", "REF", "TO", "LINE"];
const ENDINGS: [&str; 6] = ["ENDCLASS", "ENDINTERFACE", "ENDMETHOD", "ENDFORM", "ENDFUNCTION", "ENDMODULE"];

fn is_among(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

impl Declarations {
    pub fn of(source: &str) -> Self {
        let mut reader = Reader { found: Self::default(), open: Vec::new(), source_length: source.len() };
        for statement in statements(source) {
            let tokens = &statement.tokens;
            let bytes = tokens[0].offset..tokens[tokens.len() - 1].end();
            match reader.found.statements.last_mut() {
                Some(chain) if chain.start == bytes.start => chain.end = bytes.end,
                _ => reader.found.statements.push(bytes),
            }
            reader.read(tokens);
        }
        reader.found
    }

    pub fn is_declared(&self, keyword: &str) -> bool {
        self.keyword_names.iter().any(|name| name == keyword)
    }

    /// The bytes of the statement that this byte is part of.
    pub fn statement_at(&self, offset: usize) -> Option<Range<usize>> {
        let next = self.statements.partition_point(|statement| statement.end <= offset);
        self.statements.get(next).filter(|statement| statement.start <= offset).cloned()
    }

    /// The indexes of what `owner` holds. With `None`, of what stands at the top.
    pub fn members(&self, owner: Option<usize>) -> impl Iterator<Item = usize> + use<'_> {
        (owner.unwrap_or(0)..self.all.len()).filter(move |index| self.all[*index].owner == owner)
    }

    /// The index of the innermost class or procedure around this byte.
    pub fn around(&self, offset: usize) -> Option<usize> {
        self.all.iter().rposition(|declaration| declaration.extent.contains(&offset))
    }
}

struct Reader {
    found: Declarations,
    /// The indexes of the classes, procedures and structures that have begun and not ended.
    open: Vec<usize>,
    source_length: usize,
}

impl Reader {
    fn read(&mut self, tokens: &[Token]) {
        let keyword = tokens[0].text.to_ascii_uppercase();
        if ENDINGS.contains(&&*keyword) {
            return self.end_block(tokens[0].end());
        }
        let Some(name) = tokens.get(1).filter(|name| name.kind == TokenKind::Word) else {
            return self.read_inline(tokens);
        };
        let has = |word| tokens.iter().any(|token| token.is(word));
        match &*keyword {
            "CLASS" | "INTERFACE" if has("DEFERRED") || has("LOAD") || has("LOCAL") => {}
            "CLASS" if has("IMPLEMENTATION") => drop(self.begin_block(name, Kind::ClassCode)),
            "CLASS" => {
                let class = self.begin_block(name, Kind::Class);
                let superclass = tokens.windows(3).find(|words| words[0].is("INHERITING"));
                self.found.all[class].typed_by = superclass.map(|words| words[2].end() - 1);
            }
            "INTERFACE" => drop(self.begin_block(name, Kind::Interface)),
            "METHOD" => drop(self.begin_block(name, Kind::MethodCode)),
            "FORM" | "FUNCTION" | "MODULE" if self.open.is_empty() => {
                let routine = self.begin_block(name, Kind::Routine);
                self.read_parameters(routine, &tokens[2..]);
            }
            "METHODS" | "CLASS-METHODS" | "EVENTS" | "CLASS-EVENTS" => {
                let member = self.declare(name, if keyword.ends_with("EVENTS") { Kind::Event } else { Kind::Method });
                self.read_parameters(member, &tokens[2..]);
            }
            "DEFINE" => drop(self.declare(name, Kind::Macro)),
            keyword if DATA_KEYWORDS.contains(&keyword) => {
                self.read_data(&tokens[1..], if keyword == "TYPES" { Kind::Type } else { Kind::Data });
            }
            _ => self.read_inline(tokens),
        }
    }

    fn declare(&mut self, name: &Token, kind: Kind) -> usize {
        let owner = self.open.last().copied();
        let (offset, name) = (name.offset, name.text.to_uppercase());
        let is_component = owner.is_some_and(|owner| matches!(self.found.all[owner].kind, Kind::Data | Kind::Type));
        if !is_component && is_keyword(&name) && !self.found.is_declared(&name) {
            self.found.keyword_names.push(name.clone());
        }
        self.found.all.push(Declaration { name, kind, offset, owner, extent: 0..0, typing: 0..0, typed_by: None });
        self.found.all.len() - 1
    }

    fn begin_block(&mut self, name: &Token, kind: Kind) -> usize {
        let index = self.declare(name, kind);
        self.found.all[index].extent = name.offset..self.source_length;
        self.open.push(index);
        index
    }

    /// Also ends the structures that were left open inside it.
    fn end_block(&mut self, end: usize) {
        while let Some(index) = self.open.pop() {
            let extent = &mut self.found.all[index].extent;
            if extent.end > 0 {
                extent.end = end;
                return;
            }
        }
    }

    /// `tokens` start at the name, or at `BEGIN` or `END`.
    fn read_data(&mut self, tokens: &[Token], kind: Kind) {
        match tokens {
            [begin, of, group, name, ..] if begin.is("BEGIN") && of.is("OF") && group.is("ENUM") => {
                self.declare(name, kind);
            }
            [end, of, group, _, ..] if end.is("END") && of.is("OF") && group.is("ENUM") => {}
            [begin, of, name, ..] if begin.is("BEGIN") && of.is("OF") => {
                let structure = self.declare(name, kind);
                self.open.push(structure);
            }
            [end, of, ..] if end.is("END") && of.is("OF") => {
                self.open.pop_if(|open| self.found.all[*open].extent.is_empty());
            }
            [name, rest @ ..] => {
                let index = self.declare(name, kind);
                if let Some(start) = rest.iter().position(|token| is_among(token, &["TYPE", "LIKE", "FOR"])) {
                    let length = self.read_typing(index, &rest[start..]);
                    let additions = &rest[start + length..];
                    let value = additions.iter().position(|token| is_among(token, &["VALUE", "DEFAULT", "READ-ONLY"]));
                    if let Some(last) = additions[..value.unwrap_or(additions.len())].last() {
                        self.found.all[index].typing.end = last.end();
                    }
                }
            }
            [] => {}
        }
    }

    /// `tokens` start at `TYPE` or `LIKE`. Gives how many of them name the type.
    fn read_typing(&mut self, index: usize, tokens: &[Token]) -> usize {
        let mut last = 1;
        // `TYPE ANY TABLE` and `TYPE any` end in a prefix, so what follows such a one is looked at too.
        while tokens.get(last).is_some_and(|token| is_among(token, &TYPE_PREFIXES))
            && (is_among(&tokens[last], &["OF", "TO"])
                || tokens.get(last + 1).is_some_and(|next| is_among(next, &["TABLE", "OF", "TO"])))
        {
            last += 1;
        }
        let is_range = tokens.get(last).is_some_and(|token| token.is("RANGE"));
        last = end_of_path(tokens, if is_range { last + 2 } else { last });
        let declaration = &mut self.found.all[index];
        declaration.typing = tokens[0].offset..tokens[last].end();
        // The rows of a range are not of the type that it names.
        if !is_range && !tokens[0].is("FOR") {
            declaration.typed_by = Some(tokens[last].end() - 1);
        }
        last + 1
    }

    fn read_parameters(&mut self, procedure: usize, tokens: &[Token]) {
        self.open.push(procedure);
        let mut section = None;
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            at += 1;
            let is_wrapper = tokens.get(at).is_some_and(|next| next.text == "(");
            if let Some(word) = SECTIONS.into_iter().find(|word| token.is(word)) {
                section = Some(word);
            } else if is_among(token, &["RAISING", "EXCEPTIONS", "PREFERRED"]) {
                section = None;
            } else if token.is("DEFAULT") {
                at = end_of_path(tokens, at) + 1;
            } else if let Some(section) = section
                && token.kind == TokenKind::Word
                && !is_wrapper
                && !token.is("OPTIONAL")
            {
                let parameter = self.declare(token, Kind::Parameter(section));
                at += usize::from(tokens.get(at).is_some_and(|next| next.text == ")"));
                if tokens.get(at).is_some_and(|next| is_among(next, &["TYPE", "LIKE", "STRUCTURE"])) {
                    at += self.read_typing(parameter, &tokens[at..]);
                }
            }
        }
        self.open.pop();
    }

    fn read_inline(&mut self, tokens: &[Token]) {
        for (at, token) in tokens.iter().enumerate() {
            let (name, typed_by) = match &tokens[at + 1..] {
                [open, name, close, rest @ ..]
                    if open.text == "(" && close.text == ")" && is_among(token, &["DATA", "FINAL", "FIELD-SYMBOL"]) =>
                {
                    (name, if at == 0 { type_of_value(rest) } else { table_of(tokens) })
                }
                [name, keyword, rest @ ..] if token.is("FOR") && keyword.is("IN") && !rest.is_empty() => {
                    (name, Some(rest[end_of_path(rest, 0)].end() - 1))
                }
                [name, sign, ..] if sign.text == "=" && is_among(token, &["FOR", "LET", "INIT"]) => {
                    (name, type_of_value(&tokens[at + 2..]))
                }
                _ => continue,
            };
            let index = self.declare(name, Kind::Data);
            self.found.all[index].typed_by = typed_by;
        }
    }
}

/// The index of the last token of the path that starts at `first`.
fn end_of_path(tokens: &[Token], first: usize) -> usize {
    let mut last = first;
    while tokens.get(last + 1).is_some_and(|joint| matches!(joint.text, "->" | "=>")) {
        last += 2;
    }
    last.min(tokens.len() - 1)
}

/// For `= VALUE type( … )` the type, and for `= a->b( … )` the last name. `None` for anything that is computed.
fn type_of_value(tokens: &[Token]) -> Option<usize> {
    let mut value = tokens.get(1..)?;
    if value.len() > 2 && value[0].kind == TokenKind::Word && value[1].kind == TokenKind::Word {
        value = &value[1..];
    }
    let (mut depth, mut last) = (0, None);
    for token in value {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            _ if depth > 0 => {}
            "->" | "=>" => {}
            _ if token.kind == TokenKind::Word => last = Some(token.end() - 1),
            _ => return None,
        }
    }
    last
}

/// The table of `LOOP AT` or `READ TABLE`, whose row an inline declaration takes.
fn table_of(tokens: &[Token]) -> Option<usize> {
    let is_over_table = is_among(&tokens[0], &["LOOP", "READ"]) && !tokens.iter().any(|token| token.is("GROUP"));
    is_over_table.then(|| tokens[end_of_path(tokens, 2)].end() - 1)
}
