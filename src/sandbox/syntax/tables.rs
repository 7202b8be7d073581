//! Parses the statements on internal tables.

use super::cursor::Cursor;
use super::tree::*;

const TARGET_WORDS: [&str; 6] = ["INTO", "ASSIGNING", "REFERENCE INTO", "TRANSPORTING", "BINARY SEARCH", "WHERE"];

impl Rows {
    fn is_restricted(&self) -> bool {
        self.from.is_some() || self.to.is_some() || self.filter.is_some()
    }
}

impl Cursor<'_> {
    pub(super) fn table_statement(&mut self, keyword: &str) -> Option<TableOp> {
        match keyword {
            "APPEND" => self.append(),
            "INSERT" => self.insert(),
            "COLLECT" => {
                let first = self.expression()?;
                let (row, table) = if self.eat("INTO") { (Some(first), self.operand()?) } else { (None, first) };
                Some(TableOp::Collect { row, target: self.target(&table, Target::Nothing)?, table })
            }
            "READ" => self.read(),
            "MODIFY" => self.modify(),
            "DELETE" => self.delete(),
            _ => self.sort(),
        }
    }

    fn target(&mut self, table: &Expr, otherwise: Target) -> Option<Target> {
        self.target_of_type(|| TypeSpec::row_of(table), otherwise)
    }

    fn target_of_type(&mut self, spec: impl Fn() -> TypeSpec, otherwise: Target) -> Option<Target> {
        Some(match self.eat_any(&["INTO", "ASSIGNING", "REFERENCE INTO", "TRANSPORTING NO FIELDS"]) {
            Some("INTO") => Target::Into(self.destination(spec)?),
            Some("ASSIGNING") => Target::Assigning(self.field_symbol(spec)?),
            Some("REFERENCE INTO") => Target::Reference(self.destination(|| TypeSpec::RefTo(spec().into()))?),
            Some(_) => Target::Nothing,
            None => otherwise,
        })
    }

    pub(super) fn table_loop(&mut self, grouped_table: Option<&Expr>) -> Option<Repeat> {
        self.expect("AT")?;
        if let Some(table) = grouped_table
            && self.at_group()
        {
            self.advance();
            let group = self.operand()?;
            let target = self.target(table, Target::Nothing)?;
            return Some(Repeat::Members(self.rows(group)?, target));
        }

        let table = self.expression()?;
        let mut rows = self.rows(table)?;
        let target = self.target(&rows.table, Target::HeaderLine)?;
        self.restrict(&mut rows)?;

        let Some(grouping) = self.after("GROUP BY", Self::grouping)? else { return Some(Repeat::Rows(rows, target)) };
        let spec = || TypeSpec::GroupKey(grouping.clone().into());
        let key = if self.at_end() { None } else { Some(self.target_of_type(spec, Target::Nothing)?) };
        Some(Repeat::Groups(rows, target, grouping, key))
    }

    fn new_rows(&mut self) -> Option<NewRows> {
        if self.eat("INITIAL LINE") {
            return Some(NewRows::Initial);
        }
        if self.eat("LINES OF") {
            let table = self.expression()?;
            return Some(NewRows::Lines(self.rows(table)?));
        }
        Some(NewRows::One(Some(self.expression()?)))
    }

    fn append(&mut self) -> Option<TableOp> {
        let mut rows = self.new_rows()?;
        let table = if self.eat("TO") {
            self.operand()?
        } else {
            match &mut rows {
                // The only `TO` was read as the end of a range of rows.
                NewRows::Lines(lines) => lines.to.take()?,
                // `APPEND table` appends the table's header line.
                NewRows::One(row) => row.take()?,
                NewRows::Initial => return None,
            }
        };
        Some(TableOp::Insert {
            rows,
            position: InsertPosition::End,
            target: self.target(&table, Target::Nothing)?,
            table,
        })
    }

    fn insert(&mut self) -> Option<TableOp> {
        if self.peek(1).is_some() && !self.is_ahead(1, "INTO") && self.eat("TABLE") {
            let table = self.operand()?;
            let target = self.target(&table, Target::Nothing)?;
            return Some(TableOp::Insert { rows: NewRows::One(None), position: InsertPosition::ByKey, target, table });
        }

        let mut rows = self.new_rows()?;
        let by_key = self.at("INTO TABLE") && self.peek(2).is_some() && !self.is_ahead(2, "INDEX");
        let table = if self.eat(if by_key { "INTO TABLE" } else { "INTO" }) {
            self.operand()?
        } else if let NewRows::One(row) = &mut rows {
            // `INSERT table` inserts the table's header line.
            row.take()?
        } else {
            return None;
        };

        let position =
            if by_key { InsertPosition::ByKey } else { InsertPosition::Index(self.after("INDEX", Self::expression)?) };
        Some(TableOp::Insert { rows, position, target: self.target(&table, Target::Nothing)?, table })
    }

    fn read(&mut self) -> Option<TableOp> {
        let table = self.after("TABLE", Self::expression)??;

        let (mut target, mut key, mut is_binary, mut fields) = (Target::HeaderLine, None, false, Vec::new());
        while !self.at_end() {
            if self.eat("BINARY SEARCH") {
                is_binary = true;
            } else if !self.at("TRANSPORTING NO FIELDS") && self.eat("TRANSPORTING") {
                fields = self.list(&["WITH", "INDEX"], Self::row_component)?;
            } else if self.at_any(&TARGET_WORDS[..4]) {
                target = self.target(&table, Target::Nothing)?;
            } else if key.is_none() {
                key = Some(self.row_search()?);
            } else {
                return None;
            }
        }

        Some(TableOp::Read { table, key: key?, is_binary, target, fields })
    }

    /// `INDEX`, `FROM`, `WITH KEY` or `WITH TABLE KEY`.
    fn row_search(&mut self) -> Option<RowKey> {
        let search = match self.eat_any(&["INDEX", "FROM", "WITH KEY", "WITH TABLE KEY"])? {
            "INDEX" => Search::Index(self.expression()?),
            "FROM" => Search::Like(Some(self.expression()?)),
            "WITH KEY" | "WITH TABLE KEY" if self.eat("=") => {
                Search::Components(vec![(Expr::CurrentRow, self.expression()?)])
            }
            _ => {
                let key = if self.is_ahead(1, "COMPONENTS") { self.closed_by("COMPONENTS", Self::name) } else { None };
                return Some(RowKey { key, search: Search::Components(self.key_components(&TARGET_WORDS)?) });
            }
        };
        Some(RowKey { key: self.after("USING KEY", Self::name)?, search })
    }

    /// Whether `TABLE` is the keyword, and not the name of a table.
    fn eat_table_keyword(&mut self) -> bool {
        let is_name = ["FROM", "INDEX", "WHERE"].iter().any(|word| self.is_ahead(1, word));
        self.peek(1).is_some() && !is_name && self.eat_keyword("TABLE")
    }

    fn modify(&mut self) -> Option<TableOp> {
        let by_key = self.eat_table_keyword();
        let table = self.operand()?;

        let (mut row, mut index, mut key, mut filter, mut fields) = (None, None, None, None, Vec::new());
        while let Some(word) = self.eat_any(&["FROM", "INDEX", "USING KEY", "TRANSPORTING", "WHERE"]) {
            match word {
                "FROM" => row = Some(self.expression()?),
                "INDEX" => index = Some(self.expression()?),
                "USING KEY" => key = Some(self.name()?),
                "WHERE" => filter = Some(self.row_condition()?),
                _ => fields = self.list(&["WHERE", "ASSIGNING", "REFERENCE INTO", "INDEX"], Self::row_component)?,
            }
        }

        let which = match (by_key, index, filter.is_some()) {
            (true, None, false) => WhichRows::One(RowKey { key, search: Search::Like(row.clone()) }),
            (false, Some(index), false) => WhichRows::One(RowKey { key, search: Search::Index(index) }),
            (false, None, true) => {
                WhichRows::Many(Rows { table: table.clone(), key, from: None, to: None, step: None, filter })
            }
            (false, None, false) if key.is_none() => WhichRows::Current,
            _ => return None,
        };
        Some(TableOp::Modify { which, row, fields, target: self.target(&table, Target::Nothing)?, table })
    }

    fn delete(&mut self) -> Option<TableOp> {
        if self.eat("ADJACENT DUPLICATES FROM") {
            let table = self.operand()?;
            let fields = if self.eat("COMPARING ALL FIELDS") {
                vec![Expr::CurrentRow]
            } else {
                self.after("COMPARING", |cursor| cursor.list(&[], Self::row_component))?.unwrap_or_default()
            };
            return Some(TableOp::DeleteDuplicates { table, fields });
        }

        let by_key = self.eat_table_keyword();
        let table = self.operand()?;
        let which = if by_key && self.at_end() {
            WhichRows::One(RowKey { key: None, search: Search::Like(None) })
        } else if by_key || self.at("INDEX") {
            WhichRows::One(self.row_search()?)
        } else if self.at_end() {
            WhichRows::Current
        } else {
            WhichRows::Many(self.rows(table.clone()).filter(Rows::is_restricted)?)
        };
        Some(TableOp::Delete { table, which })
    }

    fn sort(&mut self) -> Option<TableOp> {
        let table = self.operand()?;
        // Every sort here is stable.
        self.eat("STABLE");
        let order = self.sort_order(SortOrder::default());
        self.eat("STABLE");

        let field = |cursor: &mut Self| Some((cursor.row_component()?, cursor.sort_order(order)));
        let by = self.after("BY", |cursor| cursor.list(&[], field))?.unwrap_or_default();
        Some(TableOp::Sort { table, order, by })
    }

    fn sort_order(&mut self, mut order: SortOrder) -> SortOrder {
        while let Some(words) = self.eat_any(&["ASCENDING", "DESCENDING", "AS TEXT"]) {
            match words {
                "AS TEXT" => order.as_text = true,
                _ => order.is_descending = words == "DESCENDING",
            }
        }
        order
    }
}
