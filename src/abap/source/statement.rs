//! One statement of a source.

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use super::split::RawStatement;
use super::{Block, BlockKind, SourceModel, StatementKind};
use crate::abap::flow::Flow;
use crate::abap::names::{Name, names};
use crate::abap::path::Path;
use crate::abap::token::{Kind, Token, Tokens, span_of, spelled};

/// What a model keeps of a statement. Its tokens would take more memory than the text, so they are read again from there.
#[derive(Debug)]
pub(super) struct Record {
    pub kind: StatementKind,
    /// The innermost block. The head, the branches and the end of a block are in that block.
    pub block: Option<usize>,
    /// As in `RawStatement`.
    pub span: Range<usize>,
    pub first_line: u32,
    pub last_line: u32,
    /// The bytes before the colon of its chain, and the line in which they start.
    shared: Range<usize>,
    shared_line: u32,
    /// The bytes of its other tokens, and the line in which they start.
    own: Range<usize>,
    own_line: u32,
    /// Most statements are never asked about, so these are made when they are first needed.
    flow: OnceLock<Box<Flow>>,
    names: OnceLock<Box<[Name]>>,
}

impl Record {
    pub fn new(raw: &RawStatement) -> Self {
        let (shared, own) = raw.tokens.split_at(raw.shared);
        Self {
            kind: if raw.is_cut { StatementKind::Unknown } else { StatementKind::of(&raw.tokens) },
            block: None,
            span: raw.span.clone(),
            first_line: raw.first_line,
            last_line: raw.last_line,
            shared: span_of(shared),
            shared_line: raw.tokens[0].line,
            own: span_of(own),
            own_line: own.first().map_or(raw.last_line, |first| first.line),
            flow: OnceLock::new(),
            names: OnceLock::new(),
        }
    }

    pub fn tokens<'a>(&self, text: &'a str) -> Vec<Token<'a>> {
        let shared = Tokens::within(text, self.shared.clone(), self.shared_line);
        let own = Tokens::within(text, self.own.clone(), self.own_line);
        shared.chain(own).filter(|token| token.kind != Kind::Comment && token.text != ":").collect()
    }

    /// The byte of its first token, which the parts of a chain have in common.
    pub fn start(&self) -> usize {
        if self.shared.is_empty() { self.own.start } else { self.shared.start }
    }
}

/// A statement of a model. Each part of a chain is one: `CLEAR: a, b.` is `CLEAR a` and `CLEAR b`.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub(super) model: &'a SourceModel,
    /// Its place among the model's statements.
    pub index: usize,
}

impl<'a> Statement<'a> {
    fn record(self) -> &'a Record {
        &self.model.records[self.index]
    }

    pub fn kind(self) -> StatementKind {
        self.record().kind
    }

    /// The line at which a run stands before it. In a chain, that is where its own part starts.
    pub fn first_line(self) -> u32 {
        self.record().first_line
    }

    pub fn last_line(self) -> u32 {
        self.record().last_line
    }

    pub fn covers(self, line: u32) -> bool {
        (self.first_line()..=self.last_line()).contains(&line)
    }

    /// The bytes from its first token to its period or comma. In a chain, earlier parts lie between the two.
    pub fn span(self) -> Range<usize> {
        self.record().start()..self.record().span.end
    }

    /// The lines of the whole chain, or of the statement if it is in none.
    pub fn chain_lines(self) -> RangeInclusive<u32> {
        let records = &self.model.records;
        let first = records.partition_point(|other| other.start() < self.record().start());
        let after = records.partition_point(|other| other.start() <= self.record().start());
        records[first].first_line..=records[after - 1].last_line
    }

    /// Never empty. A chain is written out, and comments and the period are left out.
    pub fn tokens(self) -> Vec<Token<'a>> {
        self.record().tokens(&self.model.text)
    }

    /// On one line, without comments, and with a period.
    pub fn text(self) -> String {
        spelled(&self.tokens()) + "."
    }

    /// What it reads, writes, calls and decides.
    pub fn flow(self) -> &'a Flow {
        self.record().flow.get_or_init(|| Flow::of(self.kind(), &self.tokens()).into())
    }

    /// Every word that may be a name, in the order of their last parts. Keywords are among them, and are marked.
    pub fn names(self) -> &'a [Name] {
        self.record().names.get_or_init(|| names(&self.tokens()).into())
    }

    /// Whether a run does something here, so that it can stop before the statement.
    /// The selection tables that follow an `IN` of its conditions.
    pub fn ranges(self) -> Vec<Path> {
        let tokens = self.tokens();
        let has_other_in = |token: &Token| token.is_any(&["FIND", "REPLACE", "LET"]);
        if tokens.iter().any(has_other_in) {
            return Vec::new();
        }

        let mut ranges = Vec::new();
        for name in self.names() {
            let mut before = tokens.iter().rev().filter(|token| token.end() <= name.span.start && !token.is("@"));
            let is_after_in = before.next().is_some_and(|token| token.is("IN"));
            if is_after_in && !before.take(2).any(|token| token.is_any(&["FOR", "ENTRIES"])) {
                ranges.extend(name.path(&self.model.text));
            }
        }
        ranges
    }

    pub fn is_executable(self) -> bool {
        self.kind().is_executable() && !self.is_in_macro()
    }

    pub fn is_in_macro(self) -> bool {
        self.block().is_some_and(|block| block.kind == BlockKind::Macro)
    }

    pub fn previous(self) -> Option<Self> {
        Some(self.model.statement(self.index.checked_sub(1)?))
    }

    pub fn next(self) -> Option<Self> {
        self.model.statements_from(self.index + 1).next()
    }

    /// The next statement that a run executes in the line where this one starts.
    pub fn next_in_line(self) -> Option<Self> {
        let later = self.model.statements_from(self.index + 1);
        later.take_while(|next| next.first_line() == self.first_line()).find(|next| next.is_executable())
    }

    /// The innermost block. The head, the branches and the end of a block are in that block.
    pub fn block(self) -> Option<&'a Block> {
        Some(&self.model.blocks[self.record().block?])
    }

    /// The blocks that it is in, from the innermost outwards.
    pub fn blocks(self) -> impl Iterator<Item = &'a Block> {
        std::iter::successors(self.block(), move |inner| Some(&self.model.blocks[inner.parent?]))
    }

    /// The block whose head it is.
    pub fn opened_block(self) -> Option<&'a Block> {
        self.block().filter(|block| block.head == self.index)
    }

    /// The block whose closing statement it is.
    pub fn closed_block(self) -> Option<&'a Block> {
        self.block().filter(|block| self.kind() == StatementKind::Close(block.kind))
    }

    pub fn opens_loop(self) -> bool {
        self.opened_block().is_some_and(|block| block.kind.is_loop())
    }

    /// The heads of the loops in whose body or at whose end it stands, from the innermost outwards.
    pub fn loops_around(self) -> impl Iterator<Item = usize> + use<'a> {
        self.blocks().filter(move |block| block.kind.is_loop() && block.head != self.index).map(|block| block.head)
    }

    /// The name after `INHERITING FROM`, in the head of a class.
    pub fn superclass(self) -> Option<Token<'a>> {
        if self.kind() != StatementKind::Open(BlockKind::ClassDefinition) {
            return None;
        }
        self.tokens().into_iter().skip_while(|token| !token.is("INHERITING")).nth(2)
    }

    /// The number and the class of `MESSAGE e001(zfi)`. Without a class of its own, it has that of the report.
    pub fn message(self) -> Option<(&'a str, &'a str)> {
        let tokens = self.tokens();
        let keyword = tokens.iter().position(|token| token.is("MESSAGE"))?;
        match &tokens[keyword + 1..] {
            [number, open, class, ..] if open.text == "(" => Some((number.text, class.text)),
            [number, ..] => {
                let heads = self.model.statements().filter(|head| !head.is_executable()).flat_map(Self::tokens);
                let class = heads.skip_while(|token| !token.is("MESSAGE-ID")).nth(1)?;
                Some((number.text, class.text))
            }
            [] => None,
        }
    }
}
