//! Compiles the statements of one procedure to a flat list, so that a debugger can stop and jump anywhere.

use super::cursor::Cursor;
use super::tree::*;

const PATCHED_LATER: usize = usize::MAX;
const KEYWORDS: &str = "IF ELSEIF ELSE CASE WHEN DO WHILE LOOP AT SELECT TRY CATCH CLEANUP EXIT CONTINUE CHECK RETURN \
                        SUM ENDIF ENDCASE ENDDO ENDWHILE ENDLOOP ENDAT ENDSELECT ENDTRY";

/// An open `IF`, `CASE`, `TRY`, `AT` or loop.
#[derive(Default)]
struct OpenBlock {
    keyword: &'static str,
    /// The index of the block's first instruction.
    start: usize,
    /// The test that skips to the next branch.
    test: Option<usize>,
    /// The jumps that wait to be pointed at the block's end.
    to_end: Vec<usize>,
    /// The jumps of `CONTINUE` and `CHECK`, which wait to be pointed at the loop's next pass.
    to_next_pass: Vec<usize>,
    /// Where the guarded part of a `TRY` ends.
    first_catch: Option<usize>,
    has_cleanup: bool,
    /// For a `LOOP … GROUP BY`, its table: the type of `LOOP AT GROUP`'s rows comes from there.
    grouped_table: Option<Expr>,
}

impl OpenBlock {
    fn is_loop(&self) -> bool {
        matches!(self.keyword, "DO" | "WHILE" | "LOOP" | "SELECT")
    }
}

/// A procedure while its statements are being compiled.
pub struct Body {
    procedure: Procedure,
    blocks: Vec<OpenBlock>,
    /// The jumps that wait to be pointed at the procedure's end.
    returns: Vec<usize>,
    /// The last statement that a debugger can stop at. A line has only one.
    last_stop: Option<Spot>,
}

impl Body {
    pub fn new(name: Name, event: &'static str, spot: &Spot, kernel: bool, parameters: Parameters) -> Self {
        let (locals, code, handlers) = (Vec::new(), Vec::new(), Vec::new());
        let procedure = Procedure { name, event, spot: spot.clone(), kernel, parameters, locals, code, handlers };
        Self { procedure, blocks: Vec::new(), returns: Vec::new(), last_stop: None }
    }

    /// `end` is `ENDMETHOD` or its like; an event block has none.
    pub fn finish(mut self, end: Option<&Spot>, locals: Vec<Declaration>) -> Procedure {
        // A block that was never closed cannot run.
        for block in std::mem::take(&mut self.blocks) {
            self.procedure.code[block.start].op = Op::Unsupported;
        }

        let returns = std::mem::take(&mut self.returns);
        self.patch(returns);
        if let Some(spot) = end {
            self.emit(Op::Nothing, spot, true);
        }
        Procedure { locals, ..self.procedure }
    }

    pub fn add(&mut self, cursor: &mut Cursor, spot: &Spot) {
        let is_assignment = cursor.at_assignment();
        let keyword = KEYWORDS.split(' ').find(|word| !is_assignment && cursor.eat(word));

        let compiled = match keyword {
            Some("CATCH" | "CLEANUP") => self.handler(keyword == Some("CLEANUP"), cursor, spot),
            Some(closer) if closer.starts_with("END") => self.close(&closer[3..], spot),
            Some("ELSEIF" | "ELSE" | "WHEN") => self.branch(keyword.unwrap_or_default(), cursor, spot),
            Some(keyword @ ("EXIT" | "CONTINUE" | "CHECK" | "RETURN")) => self.leave(keyword, cursor, spot),
            Some("SUM") => {
                let op = whole(cursor, |_| self.sum());
                self.add_if_read(op, spot)
            }
            Some(keyword) => return self.open(keyword, cursor, spot),
            None => self.add_if_read(whole(cursor, Cursor::simple_statement), spot),
        };

        if compiled.is_none() {
            self.emit(Op::Unsupported, spot, true);
        }
    }

    fn add_if_read(&mut self, op: Option<Op>, spot: &Spot) -> Option<()> {
        self.emit(op?, spot, true);
        Some(())
    }

    /// A block opens even if its head cannot be read, so that the statements after it keep their meaning.
    fn open(&mut self, keyword: &'static str, cursor: &mut Cursor, spot: &Spot) {
        let op = whole(cursor, |cursor| self.head(keyword, cursor)).unwrap_or(Op::Unsupported);
        let mut block = OpenBlock { keyword, ..OpenBlock::default() };
        if let Op::EnterLoop(repeat, _) = &op
            && let Repeat::Groups(rows, ..) = &**repeat
        {
            block.grouped_table = Some(rows.table.clone());
        }

        // A `SELECT` that is no loop has no `ENDSELECT`.
        let opens = keyword != "SELECT" || matches!(op, Op::EnterLoop(..));
        block.start = self.emit(op, spot, true);
        if block.is_loop() || keyword == "AT" {
            block.to_end.push(block.start);
        } else if keyword == "IF" {
            block.test = Some(block.start);
        }

        if opens {
            self.blocks.push(block);
        }
    }

    fn head(&self, keyword: &str, cursor: &mut Cursor) -> Option<Op> {
        let repeat = match keyword {
            "IF" => return Some(Op::JumpUnless(cursor.condition()?, PATCHED_LATER)),
            "CASE" => {
                cursor.eat("TYPE OF");
                return cursor.expression().map(Op::Case);
            }
            "TRY" => return Some(Op::Nothing),
            "AT" => {
                let level = match cursor.eat_any(&["FIRST", "LAST", "NEW", "END OF"])? {
                    "FIRST" => ControlLevel::First,
                    "LAST" => ControlLevel::Last,
                    "NEW" => ControlLevel::New(cursor.name()?),
                    _ => ControlLevel::EndOf(cursor.name()?),
                };
                return Some(Op::At(level, self.innermost("LOOP")?.start, PATCHED_LATER));
            }
            "DO" if cursor.at_end() => Repeat::Times(None),
            "DO" => Repeat::Times(Some(cursor.closed_by("TIMES", Cursor::expression)?)),
            "WHILE" => Repeat::While(cursor.condition()?),
            "LOOP" => cursor.table_loop(self.blocks.iter().rev().find_map(|block| block.grouped_table.as_ref()))?,
            _ => {
                let select = cursor.select()?;
                if select.into_table || select.query.gives_one_row() {
                    return Some(Op::Select(select.into()));
                }
                Repeat::Select(select)
            }
        };
        Some(Op::EnterLoop(repeat.into(), PATCHED_LATER))
    }

    fn sum(&self) -> Option<Op> {
        let head = self.innermost("LOOP")?.start;
        Some(Op::Sum(head, self.innermost("AT").map(|level| level.start).filter(|start| *start > head)))
    }

    fn innermost(&self, keyword: &str) -> Option<&OpenBlock> {
        self.blocks.iter().rev().find(|block| block.keyword == keyword)
    }

    /// Compiles `ELSEIF`, `ELSE` or `WHEN`.
    fn branch(&mut self, keyword: &str, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        let op = whole(cursor, |cursor| match keyword {
            "ELSEIF" => Some(Op::JumpUnless(cursor.condition()?, PATCHED_LATER)),
            "WHEN" if cursor.peek(1).is_some() && cursor.eat_keyword("TYPE") => {
                let class = cursor.type_name()?;
                let spec = || TypeSpec::RefTo(TypeSpec::named(&class).into());
                let into = cursor.after("INTO", |cursor| cursor.destination(spec))?;
                Some(Op::WhenType(class, into, PATCHED_LATER))
            }
            "WHEN" if !cursor.eat("OTHERS") => Some(Op::When(cursor.alternatives()?, PATCHED_LATER)),
            _ => Some(Op::Nothing),
        });

        self.end_branch(spot)?;
        let at = self.emit(op.unwrap_or(Op::Unsupported), spot, keyword != "ELSE");
        self.blocks.last_mut()?.test = Some(at);
        Some(())
    }

    /// Compiles `EXIT`, `CONTINUE`, `CHECK` or `RETURN`.
    fn leave(&mut self, keyword: &str, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        let op = whole(cursor, |cursor| match keyword {
            "CHECK" => Some(Op::JumpUnless(cursor.condition()?, PATCHED_LATER)),
            _ => Some(Op::Jump(PATCHED_LATER)),
        });
        let op = match op {
            Some(op) => op,
            None if keyword == "RETURN" => {
                // `RETURN value` assigns to the returning parameter first.
                cursor.restart();
                cursor.advance();
                let value = whole(cursor, Cursor::expression)?;
                self.emit(Op::Assign(vec![Expr::Name(RETURN_VALUE.into())], value), spot, true);
                Op::Jump(PATCHED_LATER)
            }
            None => return None,
        };

        let at = self.emit(op, spot, true);
        match (keyword, self.blocks.iter_mut().rev().find(|block| block.is_loop())) {
            ("EXIT", Some(block)) => block.to_end.push(at),
            ("CONTINUE" | "CHECK", Some(block)) => block.to_next_pass.push(at),
            _ => self.returns.push(at),
        }
        Some(())
    }

    /// Lets the branch so far jump to the block's end, and points its failed test at what comes next.
    fn end_branch(&mut self, spot: &Spot) -> Option<()> {
        let block = self.blocks.last_mut()?;
        let test = block.test.take();
        if test.is_some() || block.keyword == "TRY" {
            block.to_end.push(self.procedure.code.len());
            self.emit(Op::Jump(PATCHED_LATER), spot, false);
        }
        self.patch(test);
        Some(())
    }

    /// Compiles `CATCH` or `CLEANUP`.
    fn handler(&mut self, is_cleanup: bool, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        let is_before_unwind = cursor.eat("BEFORE UNWIND");
        let classes = cursor.list(&["INTO"], Cursor::type_name).filter(|classes| classes.is_empty() == is_cleanup)?;
        let class = if let [only] = &classes[..] { only } else { "CX_ROOT" };
        let spec = || TypeSpec::RefTo(TypeSpec::named(class).into());
        let into = cursor.after("INTO", |cursor| cursor.destination(spec))?;

        let block = self.blocks.last_mut().filter(|block| block.keyword == "TRY")?;
        block.has_cleanup = is_cleanup;
        let guards = block.start..*block.first_catch.get_or_insert(self.procedure.code.len());

        self.end_branch(spot)?;
        let start = self.emit(if is_before_unwind { Op::Unsupported } else { Op::Nothing }, spot, true);
        self.procedure.handlers.push(Handler { guards, classes, into, start });
        Some(())
    }

    fn close(&mut self, keyword: &str, spot: &Spot) -> Option<()> {
        let block = self.blocks.pop_if(|block| block.keyword == keyword)?;

        let is_loop = block.is_loop();
        if is_loop {
            self.patch(block.to_next_pass);
            self.emit(Op::NextPass(block.start), spot, true);
        } else if block.has_cleanup {
            self.emit(Op::EndCleanup, spot, false);
        } else if let Op::At(_, head, _) = self.procedure.code[block.start].op {
            self.emit(Op::EndAt(head), spot, false);
        }

        self.patch(block.to_end.into_iter().chain(block.test));
        if is_loop {
            self.emit(Op::LeaveLoop(block.start), spot, false);
        }
        Some(())
    }

    /// Appends an instruction, and gives its index.
    fn emit(&mut self, op: Op, spot: &Spot, stoppable: bool) -> usize {
        let is_same_line = |last: &Spot| last.line == spot.line && std::sync::Arc::ptr_eq(&last.file, &spot.file);
        let stoppable = stoppable && !self.last_stop.as_ref().is_some_and(is_same_line);
        if stoppable {
            self.last_stop = Some(spot.clone());
        }

        self.procedure.code.push(Instruction { op, spot: spot.clone(), stoppable });
        self.procedure.code.len() - 1
    }

    /// Points the jumps at the instruction that comes next.
    fn patch(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let next = self.procedure.code.len();
        for jump in jumps {
            if let Op::Jump(target)
            | Op::JumpUnless(_, target)
            | Op::When(_, target)
            | Op::WhenType(_, _, target)
            | Op::At(_, _, target)
            | Op::EnterLoop(_, target) = &mut self.procedure.code[jump].op
            {
                *target = next;
            }
        }
    }
}

/// An addition that no parser has read makes the whole statement unsupported.
fn whole<'a, T>(cursor: &mut Cursor<'a>, parse: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
    let parsed = parse(cursor)?;
    cursor.at_end().then_some(parsed)
}
