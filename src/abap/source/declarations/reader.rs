//! Reads the declarations from a model's statements.

use super::{Additions, Alias, Declaration, Declarations, Kind, Section};
use crate::abap::keywords::is_keyword;
use crate::abap::source::{Block, BlockKind, DeclarationKeyword, SourceModel, Statement, StatementKind};
use crate::abap::token::{self, Token, end_of_run, is_at};

/// These may stand between `TYPE` and the name of the type.
const TYPE_PREFIXES: [&str; 10] = ["STANDARD", "SORTED", "HASHED", "ANY", "INDEX", "TABLE", "OF", "REF", "TO", "LINE"];
/// The type of a helper variable is looked for in so many tokens after it, which keeps nested expressions linear.
const MAX_HELPER_TOKENS: usize = 200;

impl Declarations {
    /// The model's statements and blocks are known already.
    pub(in crate::abap::source) fn of(model: &SourceModel) -> Self {
        let mut reader = Reader { model, found: Self::default(), statement: 0, owners: Vec::new() };
        for statement in model.statements() {
            reader.read(statement);
        }

        let mut found = reader.found;
        found.all.shrink_to_fit();
        found.by_owner = (0..found.all.len()).collect();
        found.by_owner.sort_by_key(|index| found.all[*index].owner);
        found
    }
}

/// A class, a procedure, a signature or a structure that has begun and not ended.
struct Owner {
    declaration: usize,
    /// The index of the last statement that can be part of it.
    last: usize,
}

struct Reader<'a> {
    model: &'a SourceModel,
    found: Declarations,
    /// The index of the statement that is being read.
    statement: usize,
    /// The innermost is last.
    owners: Vec<Owner>,
}

impl Reader<'_> {
    fn read(&mut self, statement: Statement) {
        self.statement = statement.index;
        while self.owners.pop_if(|owner| owner.last < statement.index).is_some() {}

        let opened = statement.opened_block();
        if opened.is_none() && statement.is_in_macro() {
            return;
        }

        let tokens = statement.tokens();
        if let Some(block) = opened
            && let Some(kind) = declared_by(block.kind)
        {
            self.read_head(statement, block, kind, &tokens);
        } else if is_at(&tokens, 0, "ALIASES") && is_at(&tokens, 2, "FOR") {
            self.read_alias(&tokens);
        } else if let StatementKind::Declaration(keyword) = statement.kind() {
            self.read_declaration(keyword, &tokens[1..]);
        } else {
            self.read_inline(&tokens);
        }
    }

    fn read_head(&mut self, head: Statement, block: &Block, kind: Kind, tokens: &[Token]) {
        let [_, name, signature @ ..] = tokens else { return };
        if kind == Kind::Macro {
            self.declare(name, kind);
            return;
        }

        // A structure that lacks its end must not swallow what follows.
        while self.end_structure() {}
        let index = self.declare(name, kind);
        let declaration = &mut self.found.all[index];
        declaration.extent = name.offset..self.model.statement(block.last).span().end;
        declaration.typed_by = head.superclass().map(|superclass| superclass.end() - 1);
        self.found.with_extent.push(index);
        self.owners.push(Owner { declaration: index, last: block.last });

        if kind == Kind::Routine {
            self.read_parameters(signature);
        }
    }

    fn read_alias(&mut self, tokens: &[Token]) {
        let target: String = tokens[3..].iter().map(|token| token.text.to_uppercase()).collect();
        let (Some(owner), Some((interface, member))) = (self.owners.first(), target.split_once('~')) else { return };

        let (name, member) = (tokens[1].text.to_uppercase(), member.trim_end_matches(['.', ',']).into());
        self.found.aliases.push(Alias { owner: owner.declaration, name, interface: interface.into(), member });
    }

    /// `tokens` start after the keyword.
    fn read_declaration(&mut self, keyword: DeclarationKeyword, tokens: &[Token]) {
        let tokens = if is_at(tokens, 0, "!") { &tokens[1..] } else { tokens };
        let Some(name) = tokens.first().filter(|name| name.kind == token::Kind::Word) else { return };

        match keyword {
            DeclarationKeyword::Methods => self.read_signature(name, Kind::Method, &tokens[1..]),
            DeclarationKeyword::Events => self.read_signature(name, Kind::Event, &tokens[1..]),
            DeclarationKeyword::Types => self.read_data(tokens, Kind::Type),
            DeclarationKeyword::Interfaces | DeclarationKeyword::Other => {}
            _ => self.read_data(tokens, Kind::Data),
        }
    }

    fn declare(&mut self, name: &Token, kind: Kind) -> usize {
        let (offset, name) = (name.offset, name.text.to_uppercase());
        if !self.is_in_structure() && is_keyword(&name) {
            self.found.keyword_names.insert(name.clone());
        }

        self.found.all.push(Declaration {
            name,
            kind,
            offset,
            statement: self.statement,
            owner: self.owners.last().map(|owner| owner.declaration),
            extent: 0..0,
            typing: 0..0,
            typed_by: None,
            additions: Additions::default(),
        });
        self.found.all.len() - 1
    }

    fn is_in_structure(&self) -> bool {
        self.owners
            .last()
            .is_some_and(|owner| matches!(self.found.all[owner.declaration].kind, Kind::Data | Kind::Type))
    }

    /// Tells whether one was open.
    fn end_structure(&mut self) -> bool {
        self.is_in_structure() && self.owners.pop().is_some()
    }

    /// `tokens` start at the name, or at `BEGIN` or `END`.
    fn read_data(&mut self, tokens: &[Token], kind: Kind) {
        let is_bracket = tokens.len() > 2 && tokens[0].is_any(&["BEGIN", "END"]) && tokens[1].is("OF");
        if !is_bracket {
            return self.read_variable(tokens, kind);
        }

        // The values of an enumeration and the data of a common part are no components.
        let group = tokens.get(3).and(tokens.get(2)).filter(|group| group.is_any(&["ENUM", "COMMON", "MESH"]));
        let has_components = group.is_none_or(|group| group.is("MESH"));
        if tokens[0].is("END") {
            if has_components {
                self.end_structure();
            }
        } else if group.is_none_or(|group| !group.is("COMMON")) {
            let declaration = self.declare(&tokens[if group.is_some() { 3 } else { 2 }], kind);
            if has_components {
                let last = self.owners.last().map_or(usize::MAX, |around| around.last);
                self.owners.push(Owner { declaration, last });
            }
        }
    }

    fn read_variable(&mut self, tokens: &[Token], kind: Kind) {
        let index = self.declare(&tokens[0], kind);
        let rest = &tokens[1..];
        // After `KEY`, the word is the name of a column.
        let mut before_keys = rest.iter().take_while(|token| !token.is("KEY"));
        self.found.all[index].additions.has_start_value = before_keys.any(|token| token.is("VALUE"));

        let Some(start) = rest.iter().position(|token| token.is_any(&["TYPE", "LIKE", "FOR"])) else { return };
        let length = self.read_typing(index, &rest[start..]);
        // A length and a table's keys are part of the type.
        let of_type =
            rest[start + length..].iter().take_while(|token| !token.is_any(&["VALUE", "DEFAULT", "READ-ONLY"]));
        if let Some(last) = of_type.last() {
            self.found.all[index].typing.end = last.end();
        }
    }

    /// `tokens` start at `TYPE` or `LIKE`. Gives how many of them name the type.
    fn read_typing(&mut self, index: usize, tokens: &[Token]) -> usize {
        let mut name = 1;
        while is_type_prefix(tokens, name) {
            name += 1;
        }
        let is_range = is_at(tokens, name, "RANGE");
        let last = end_of_path(tokens, if is_range { name + 2 } else { name });

        let declaration = &mut self.found.all[index];
        declaration.typing = tokens[0].offset..tokens[last].end();
        // The rows of a range are not of the type that it names.
        if !is_range && !tokens[0].is("FOR") {
            declaration.typed_by = Some(tokens[last].end() - 1);
        }
        last + 1
    }

    fn read_signature(&mut self, name: &Token, kind: Kind, signature: &[Token]) {
        let declaration = self.declare(name, kind);
        self.found.all[declaration].additions.is_redefinition = signature.iter().any(|token| token.is("REDEFINITION"));
        self.owners.push(Owner { declaration, last: self.statement });
        self.read_parameters(signature);
    }

    fn read_parameters(&mut self, tokens: &[Token]) {
        let preferred = tokens.iter().skip_while(|token| !token.is("PREFERRED")).nth(2);
        let mut section = None;
        let mut at = 0;

        while let Some(token) = tokens.get(at) {
            if let Some(next) = Section::ALL.into_iter().find(|section| token.is(section.keyword())) {
                section = Some(next);
            } else if token.is_any(&["RAISING", "EXCEPTIONS", "PREFERRED"]) {
                section = None;
            } else if let Some(section) = section
                && token.kind == token::Kind::Word
            {
                at += self.read_parameter(section, &tokens[at..], preferred);
                continue;
            }
            at += 1;
        }
    }

    /// `tokens` start at the name, or at the `VALUE` or `REFERENCE` around it. Gives how many the parameter takes.
    fn read_parameter(&mut self, section: Section, tokens: &[Token], preferred: Option<&Token>) -> usize {
        let mut length = end_of_run(tokens, 0);
        let is_wrapped = is_at(tokens, 1, "(");
        let mut words = tokens[usize::from(is_wrapped)..length].iter().filter(|token| token.kind == token::Kind::Word);
        let Some(name) = words.next() else { return length };

        let index = self.declare(name, Kind::Parameter(section));
        if tokens.get(length).is_some_and(|next| next.is_any(&["TYPE", "LIKE", "STRUCTURE"])) {
            length += self.read_typing(index, &tokens[length..]);
        }

        let additions = &mut self.found.all[index].additions;
        additions.is_by_value = is_wrapped && tokens[0].is("VALUE");
        additions.is_preferred = preferred.is_some_and(|preferred| preferred.is(name.text));
        additions.is_optional = tokens.get(length).is_some_and(|next| next.is_any(&["OPTIONAL", "DEFAULT"]));
        if is_at(tokens, length, "DEFAULT") {
            return end_of_run(tokens, length + 1);
        }
        length + usize::from(additions.is_optional)
    }

    /// `DATA( )`, `FINAL( )`, `FIELD-SYMBOL( )`, and the helper variables of expressions.
    fn read_inline(&mut self, tokens: &[Token]) {
        let table = table_of(tokens);
        for (at, token) in tokens.iter().enumerate() {
            let (name, typed_by) = match &tokens[at + 1..] {
                [open, name, close, rest @ ..]
                    if open.text == "(" && close.text == ")" && token.is_any(&["DATA", "FINAL", "FIELD-SYMBOL"]) =>
                {
                    (name, if at == 0 { type_of_value(rest) } else { table })
                }
                [name, keyword, rest @ ..] if token.is("FOR") && keyword.is("IN") && !rest.is_empty() => {
                    (name, Some(rest[end_of_path(rest, 0)].end() - 1))
                }
                [name, sign, ..] if sign.text == "=" && token.is_any(&["FOR", "LET", "INIT"]) => {
                    (name, type_of_value(&tokens[at + 2..tokens.len().min(at + MAX_HELPER_TOKENS)]))
                }
                _ => continue,
            };

            let index = self.declare(name, Kind::Data);
            self.found.all[index].typed_by = typed_by;
        }
    }
}

fn declared_by(block: BlockKind) -> Option<Kind> {
    match block {
        BlockKind::ClassDefinition => Some(Kind::Class),
        BlockKind::ClassImplementation => Some(Kind::ClassCode),
        BlockKind::Interface => Some(Kind::Interface),
        BlockKind::Method => Some(Kind::MethodCode),
        BlockKind::Form | BlockKind::Function | BlockKind::Module => Some(Kind::Routine),
        BlockKind::Macro => Some(Kind::Macro),
        _ => None,
    }
}

/// `TYPE ANY TABLE` and `TYPE any` end in a word that can be a prefix, so the word after it has to tell.
fn is_type_prefix(tokens: &[Token], at: usize) -> bool {
    let Some(word) = tokens.get(at).filter(|word| word.is_any(&TYPE_PREFIXES)) else { return false };
    word.is_any(&["OF", "TO"]) || tokens.get(at + 1).is_some_and(|next| next.is_any(&["TABLE", "OF", "TO"]))
}

/// The index of the last token of the path that starts at `first`.
fn end_of_path(tokens: &[Token], first: usize) -> usize {
    let mut last = first;
    while tokens.get(last + 1).is_some_and(|joint| matches!(joint.text, "->" | "=>")) {
        last += 2;
    }
    last.min(tokens.len() - 1)
}

/// The last byte of the type in `= VALUE type( … )`, or of the last name in `= a->b( … )`. `None` for anything that
/// is computed.
fn type_of_value(tokens: &[Token]) -> Option<usize> {
    let mut value = tokens.get(1..)?;
    if value.len() > 2 && value[0].kind == token::Kind::Word && value[1].kind == token::Kind::Word {
        value = &value[1..];
    }

    let mut depth = 0;
    let mut last = None;
    for token in value {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            "->" | "=>" => {}
            _ if depth > 0 => {}
            _ if token.kind == token::Kind::Word => last = Some(token.end() - 1),
            _ => return None,
        }
    }
    last
}

/// The last byte of the table of a `LOOP AT` or a `READ TABLE`, whose row an inline declaration takes.
fn table_of(tokens: &[Token]) -> Option<usize> {
    let is_over_table = tokens[0].is_any(&["LOOP", "READ"]) && !tokens.iter().any(|token| token.is("GROUP"));
    is_over_table.then(|| tokens[end_of_path(tokens, 2)].end() - 1)
}
