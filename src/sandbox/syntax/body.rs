//! Compiles the statements of one procedure to a flat list, so that a debugger can stop and jump anywhere.

use super::cursor::Cursor;
use super::declaration::Declarations;
use super::tree::*;

const PATCHED_LATER: usize = usize::MAX;

/// An open `IF`, `CASE`, `TRY` or loop.
struct Block {
    closer: &'static str,
    start: usize,
    /// The test that skips to the next branch.
    test: Option<usize>,
    to_end: Vec<usize>,
    to_next_pass: Vec<usize>,
    /// Where the guarded part of a `TRY` ends.
    first_catch: Option<usize>,
}

pub struct Body {
    procedure: Procedure,
    pub locals: Declarations,
    blocks: Vec<Block>,
    returns: Vec<usize>,
}

impl Body {
    pub fn new(name: String, event: &'static str, spot: &Spot, kernel: bool, parameters: Vec<Declaration>) -> Self {
        let (locals, code, handlers) = (Vec::new(), Vec::new(), Vec::new());
        let procedure = Procedure { name, event, spot: spot.clone(), kernel, parameters, locals, code, handlers };
        Self { procedure, locals: Declarations::default(), blocks: Vec::new(), returns: Vec::new() }
    }

    /// `end` is `ENDMETHOD` or `ENDFUNCTION`; an event block has none.
    pub fn finish(mut self, end: Option<&Spot>) -> Procedure {
        for block in std::mem::take(&mut self.blocks) {
            self.procedure.code[block.start].op = Op::Unsupported;
        }
        let returns = std::mem::take(&mut self.returns);
        self.patch(returns);
        if let Some(spot) = end {
            self.emit(Op::Nothing, spot, true);
        }
        Procedure { locals: self.locals.done, ..self.procedure }
    }

    pub fn add(&mut self, cursor: &mut Cursor, spot: &Spot) {
        if self.locals.accept(cursor, spot, "unknown") {
            return;
        }
        if self.control(cursor, spot).is_none() {
            let op = cursor.simple_statement().filter(|_| cursor.at_end());
            self.emit(op.unwrap_or(Op::Unsupported), spot, true);
        }
        let inline = cursor.inline.drain(..).map(|(name, role, spec)| Declaration::new(name, role, spec, spot));
        self.locals.done.extend(inline);
    }

    /// `None` if the statement is not one of flow control.
    fn control(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        const KEYWORDS: &str = "IF ELSEIF ELSE CASE WHEN DO WHILE LOOP TRY CATCH EXIT CONTINUE RETURN \
                                ENDIF ENDCASE ENDDO ENDWHILE ENDLOOP ENDTRY";
        let keyword = KEYWORDS.split(' ').find(|word| !cursor.is_ahead(1, "=") && cursor.eat(word))?;
        let test = |condition| Op::JumpUnless(condition, PATCHED_LATER);
        let repeat = |repeat| Op::EnterLoop(repeat, PATCHED_LATER);
        let op = match keyword {
            "IF" | "ELSEIF" => cursor.condition().map(test),
            "CASE" => cursor.expression().map(Op::Case),
            "WHEN" if !cursor.eat("OTHERS") => cursor.alternatives().map(|values| Op::When(values, PATCHED_LATER)),
            "DO" if cursor.at_end() => Some(repeat(Repeat::Times(None))),
            "DO" => cursor.expression().filter(|_| cursor.eat("TIMES")).map(|n| repeat(Repeat::Times(Some(n)))),
            "WHILE" => cursor.condition().map(|condition| repeat(Repeat::While(condition))),
            "LOOP" => cursor.table_loop().map(repeat),
            "EXIT" | "CONTINUE" | "RETURN" => Some(Op::Jump(PATCHED_LATER)),
            "CATCH" => return self.catch(cursor, spot),
            _ if keyword.starts_with("END") => return self.close(keyword, spot),
            _ => Some(Op::Nothing),
        };
        let op = op.filter(|_| cursor.at_end()).unwrap_or(Op::Unsupported);
        if matches!(keyword, "ELSEIF" | "ELSE" | "WHEN") {
            self.end_branch(spot)?;
        }
        let at = self.emit(op, spot, keyword != "ELSE");
        let innermost_loop = self.blocks.iter_mut().rev().find(|block| is_loop(block.closer));
        match (keyword, innermost_loop) {
            ("EXIT", Some(block)) => block.to_end.push(at),
            ("CONTINUE", Some(block)) => block.to_next_pass.push(at),
            ("EXIT" | "CONTINUE" | "RETURN", _) => self.returns.push(at),
            ("ELSEIF" | "ELSE" | "WHEN", _) => self.blocks.last_mut()?.test = Some(at),
            _ => self.open(keyword, at),
        }
        Some(())
    }

    fn open(&mut self, keyword: &str, start: usize) {
        let closers = ["ENDIF", "ENDCASE", "ENDDO", "ENDWHILE", "ENDLOOP", "ENDTRY"];
        let closer = closers.into_iter().find(|closer| closer[3..] == *keyword).unwrap_or_default();
        let test = (keyword == "IF").then_some(start);
        let to_end = if is_loop(closer) { vec![start] } else { Vec::new() };
        self.blocks.push(Block { closer, start, test, to_end, to_next_pass: Vec::new(), first_catch: None });
    }

    fn end_branch(&mut self, spot: &Spot) -> Option<()> {
        let block = self.blocks.last_mut()?;
        let test = block.test.take();
        if test.is_some() || block.closer == "ENDTRY" {
            block.to_end.push(self.procedure.code.len());
            self.emit(Op::Jump(PATCHED_LATER), spot, false);
        }
        self.patch(test);
        Some(())
    }

    fn catch(&mut self, cursor: &mut Cursor, spot: &Spot) -> Option<()> {
        let mut classes = Vec::new();
        while !cursor.at_end() && !cursor.at("INTO") {
            classes.push(cursor.name()?);
        }
        let class = if let [only] = &classes[..] { only } else { "CX_ROOT" };
        let spec = || TypeSpec::RefTo(TypeSpec::named(class).into());
        let into = cursor.after("INTO", |cursor| cursor.destination(spec))?;
        let block = self.blocks.last_mut().filter(|block| block.closer == "ENDTRY")?;
        let guards = block.start..*block.first_catch.get_or_insert(self.procedure.code.len());
        self.end_branch(spot)?;
        let start = self.emit(Op::Nothing, spot, true);
        self.procedure.handlers.push(Handler { guards, classes, into, start });
        Some(())
    }

    fn close(&mut self, closer: &str, spot: &Spot) -> Option<()> {
        let block = self.blocks.pop_if(|block| block.closer == closer)?;
        if is_loop(closer) {
            self.patch(block.to_next_pass);
            self.emit(Op::NextPass(block.start), spot, true);
        }
        self.patch(block.to_end.into_iter().chain(block.test));
        if is_loop(closer) {
            self.emit(Op::LeaveLoop(block.start), spot, false);
        }
        Some(())
    }

    fn emit(&mut self, op: Op, spot: &Spot, stoppable: bool) -> usize {
        let code = &mut self.procedure.code;
        let continues_line =
            code.iter().rfind(|earlier| earlier.stoppable).is_some_and(|last| last.spot.line == spot.line);
        code.push(Instruction { op, spot: spot.clone(), stoppable: stoppable && !continues_line });
        code.len() - 1
    }

    /// Points the jumps at the instruction that comes next.
    fn patch(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let next = self.procedure.code.len();
        for jump in jumps {
            if let Op::Jump(target) | Op::JumpUnless(_, target) | Op::When(_, target) | Op::EnterLoop(_, target) =
                &mut self.procedure.code[jump].op
            {
                *target = next;
            }
        }
    }
}

fn is_loop(closer: &str) -> bool {
    matches!(closer, "ENDDO" | "ENDWHILE" | "ENDLOOP")
}
