//! How statements nest. Code that is being edited may lack an end or have one too many, and still gets its blocks.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::statement::Record;
use super::{BlockKind, StatementKind};

/// The statements from one that opens something, such as `IF` or `METHOD`, to the one that closes it. Statements and
/// blocks are named by their indexes in the model.
#[derive(Debug, Serialize)]
pub struct Block {
    pub kind: BlockKind,
    pub head: usize,
    /// Its own `ELSEIF`, `ELSE`, `WHEN`, `CATCH` and `CLEANUP`, in order.
    pub branches: Vec<usize>,
    /// The statement that closes it. Where that is missing, the last statement inside it.
    pub last: usize,
    pub parent: Option<usize>,
}

/// Finds the blocks, in the order of their heads, and tells each statement which one it is in.
pub(super) fn nest(statements: &mut [Record]) -> Vec<Block> {
    let mut nesting = Nesting::default();
    for (index, statement) in statements.iter_mut().enumerate() {
        nesting.read(index, statement);
    }
    nesting.end_down_to(None, statements.len());
    nesting.blocks
}

#[derive(Default)]
struct Nesting {
    blocks: Vec<Block>,
    /// The blocks that have begun and not ended, the innermost last.
    open: Vec<usize>,
    /// How many of each kind are open, so that a stray end needs no search.
    counts: FxHashMap<BlockKind, usize>,
}

impl Nesting {
    fn read(&mut self, index: usize, statement: &mut Record) {
        // The statements of a macro nest where it is used, and not where it is defined.
        let is_macro_text = self.is_open(BlockKind::Macro) && statement.kind != StatementKind::Close(BlockKind::Macro);
        if is_macro_text {
            statement.block = self.open.last().copied();
            return;
        }
        if statement.kind == StatementKind::Close(BlockKind::ClassDefinition)
            && !self.is_open(BlockKind::ClassDefinition)
        {
            statement.kind = StatementKind::Close(BlockKind::ClassImplementation);
        }

        match statement.kind {
            StatementKind::Event(_) => self.begin(BlockKind::Event, index),
            StatementKind::Open(kind) => self.begin(kind, index),
            StatementKind::Branch(branch) => {
                if let Some(block) = self.innermost().filter(|block| branch.belongs_to(block.kind)) {
                    block.branches.push(index);
                }
            }
            StatementKind::Close(kind) if self.is_open(kind) => {
                self.end_down_to(Some(kind), index);
                statement.block = self.open.last().copied();
                return self.end_innermost(index);
            }
            _ => {}
        }
        statement.block = self.open.last().copied();
    }

    fn is_open(&self, kind: BlockKind) -> bool {
        self.counts.get(&kind).is_some_and(|count| *count > 0)
    }

    fn innermost(&mut self) -> Option<&mut Block> {
        self.blocks.get_mut(*self.open.last()?)
    }

    fn begin(&mut self, kind: BlockKind, head: usize) {
        match kind {
            BlockKind::Method => self.end_down_to(Some(BlockKind::ClassImplementation), head),
            BlockKind::ClassDefinition | BlockKind::Interface => self.end_down_to(Some(BlockKind::Event), head),
            BlockKind::ClassImplementation
            | BlockKind::Form
            | BlockKind::Function
            | BlockKind::Module
            | BlockKind::Event => self.end_down_to(None, head),
            _ => {}
        }

        let parent = self.open.last().copied();
        self.open.push(self.blocks.len());
        self.blocks.push(Block { kind, head, branches: Vec::new(), last: head, parent });
        *self.counts.entry(kind).or_default() += 1;
    }

    /// Ends the open blocks before the statement `next`, until one of the kind `kept` is the innermost.
    fn end_down_to(&mut self, kept: Option<BlockKind>, next: usize) {
        while self.innermost().is_some_and(|block| Some(block.kind) != kept) {
            self.end_innermost(next - 1);
        }
    }

    fn end_innermost(&mut self, last: usize) {
        let Some(index) = self.open.pop() else { return };
        self.blocks[index].last = last;
        *self.counts.entry(self.blocks[index].kind).or_default() -= 1;
    }
}
