//! Parses the statements on text and bytes.

use super::cursor::Cursor;
use super::tree::*;

fn string() -> TypeSpec {
    TypeSpec::named("STRING")
}

impl Cursor<'_> {
    pub(super) fn text_statement(&mut self, keyword: &str) -> Option<TextOp> {
        let op = match keyword {
            "CONCATENATE" => self.concatenate()?,
            "SPLIT" => self.split()?,
            "CONDENSE" => TextOp::Condense { text: self.operand()?, no_gaps: self.eat("NO-GAPS") },
            "TRANSLATE" => {
                let text = self.operand()?;
                let how = match self.eat_any(&["TO UPPER CASE", "TO LOWER CASE", "USING"])? {
                    "TO UPPER CASE" => Translation::Upper,
                    "TO LOWER CASE" => Translation::Lower,
                    _ => Translation::Using(self.expression()?),
                };
                TextOp::Translate(text, how)
            }
            "SHIFT" => TextOp::Shift(self.operand()?, self.shift()?),
            "OVERLAY" => TextOp::Overlay {
                text: self.operand()?,
                with: self.after("WITH", Self::expression)??,
                only: self.after("ONLY", Self::expression)?,
            },
            "FIND" => TextOp::Find(self.find(false)?),
            "REPLACE" if self.eat("SECTION") => TextOp::ReplaceSection {
                section: self.section()?,
                text: self.operand()?,
                with: self.after("WITH", Self::expression)??,
            },
            "REPLACE" if self.contains("INTO") => TextOp::ReplaceInto {
                old: self.operand()?,
                new: self.after("WITH", Self::operand)??,
                text: self.after("INTO", Self::operand)??,
            },
            "REPLACE" => TextOp::Find(self.find(true)?),
            "SET" => TextOp::SetBit {
                bit: self.after("BIT", Self::expression)??,
                bytes: self.after("OF", Self::operand)??,
                value: self.after("TO", Self::expression)?.unwrap_or(Expr::Integer(1)),
            },
            "GET" => TextOp::GetBit {
                bit: self.after("BIT", Self::expression)??,
                bytes: self.after("OF", Self::operand)??,
                target: self.after("INTO", |cursor| cursor.destination(|| TypeSpec::named("I")))??,
            },
            _ => return None,
        };

        self.eat("IN CHARACTER MODE");
        Some(op)
    }

    fn split(&mut self) -> Option<TextOp> {
        let (text, at) = (self.expression()?, self.after("AT", Self::expression)??);
        self.expect("INTO")?;

        let is_table = self.peek(1).is_some() && self.eat("TABLE");
        let spec = || if is_table { TypeSpec::standard_table(string()) } else { string() };
        let targets = self.list(&["IN CHARACTER MODE", "IN BYTE MODE"], |cursor| cursor.destination(spec))?;
        (!targets.is_empty()).then_some(TextOp::Split { text, at, targets, is_table })
    }

    fn concatenate(&mut self) -> Option<TextOp> {
        let is_table = self.eat("LINES OF");
        let parts = self.list(&["INTO"], Self::operand).filter(|parts| !parts.is_empty())?;
        let spec = TypeSpec::named(if self.contains("BYTE") { "XSTRING" } else { "STRING" });
        let target = self.after("INTO", |cursor| cursor.destination(|| spec))??;

        let (mut separator, mut keeps_blanks) = (None, false);
        // The operands' types tell bytes from characters.
        while let Some(words) =
            self.eat_any(&["SEPARATED BY", "RESPECTING BLANKS", "IN CHARACTER MODE", "IN BYTE MODE"])
        {
            if words == "SEPARATED BY" {
                separator = Some(self.operand()?);
            }
            keeps_blanks |= words == "RESPECTING BLANKS";
        }
        Some(TextOp::Concatenate { parts, is_table, target, separator, keeps_blanks })
    }

    fn shift(&mut self) -> Option<Shift> {
        if self.eat("LEFT DELETING LEADING") {
            return self.expression().map(Shift::DeletingLeading);
        }
        if self.eat("RIGHT DELETING TRAILING") {
            return self.expression().map(Shift::DeletingTrailing);
        }

        let (mut places, mut up_to, mut is_right, mut is_circular) = (None, None, false, false);
        while let Some(words) = self.eat_any(&["BY", "UP TO", "LEFT", "RIGHT", "CIRCULAR"]) {
            match words {
                "BY" => places = Some(self.closed_by("PLACES", Self::expression)?),
                "UP TO" => up_to = Some(self.expression()?),
                "CIRCULAR" => is_circular = true,
                _ => is_right = words == "RIGHT",
            }
        }
        Some(Shift::By { places, up_to, is_right, is_circular })
    }

    fn section(&mut self) -> Option<Section> {
        let section = Section {
            offset: self.after("OFFSET", Self::expression)?,
            length: self.after("LENGTH", Self::expression)?,
        };
        self.expect("OF")?;
        Some(section)
    }

    fn find(&mut self, replaces: bool) -> Option<Find> {
        let is_all = self.eat_any(&["ALL OCCURRENCES OF", "FIRST OCCURRENCE OF"]) == Some("ALL OCCURRENCES OF");
        let kind = self.pattern_kind();
        let pattern = self.expression()?;

        self.expect("IN")?;
        let is_table = self.peek(1).is_some() && self.eat_keyword("TABLE");
        let is_section = self.at_any(&["SECTION OFFSET", "SECTION LENGTH"]) && self.eat("SECTION");
        let section = if is_section { self.section()? } else { Section::default() };
        let text = self.expression()?;
        let replacement = if replaces { Some(self.after("WITH", Self::expression)??) } else { None };

        let (ignores_case, wanted, submatches) = (false, Vec::new(), Vec::new());
        let mut find =
            Find { is_all, kind, pattern, section, text, is_table, replacement, ignores_case, wanted, submatches };
        while !self.at_end() {
            self.find_addition(&mut find)?;
        }
        Some(find)
    }

    fn pattern_kind(&mut self) -> PatternKind {
        // The word before `IN` is the pattern itself, even if it is spelled like a keyword.
        if self.is_ahead(1, "IN") {
            return PatternKind::Substring;
        }

        if self.eat_keyword("REGEX") {
            PatternKind::Posix
        } else if self.eat_keyword("PCRE") {
            PatternKind::Pcre
        } else {
            self.eat_keyword("SUBSTRING");
            PatternKind::Substring
        }
    }

    fn find_addition(&mut self, find: &mut Find) -> Option<()> {
        const WORDS: [&str; 7] =
            ["MATCH", "REPLACEMENT", "RESULTS", "SUBMATCHES", "IGNORING CASE", "RESPECTING CASE", "IN CHARACTER MODE"];
        match self.eat_any(&WORDS)? {
            "MATCH" | "REPLACEMENT" => {
                let word = self.eat_any(&["COUNT", "OFFSET", "LENGTH", "LINE"])?;
                find.wanted.push((word, self.destination(|| TypeSpec::named("I"))?));
            }
            "RESULTS" => {
                let row = if find.replacement.is_some() { "REPL_RESULT" } else { "MATCH_RESULT" };
                let spec = TypeSpec::named(&if find.is_all { format!("{row}_TAB") } else { row.into() });
                find.wanted.push(("RESULTS", self.destination(|| spec)?));
            }
            "SUBMATCHES" => {
                const ENDS: [&str; 5] =
                    ["MATCH COUNT", "MATCH OFFSET", "MATCH LENGTH", "IGNORING CASE", "RESPECTING CASE"];
                find.submatches = self.list(&ENDS, |cursor| cursor.destination(string))?;
            }
            words => find.ignores_case |= words == "IGNORING CASE",
        }
        Some(())
    }
}
