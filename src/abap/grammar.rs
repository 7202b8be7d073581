//! Cuts a statement into its clauses, by the table in `grammar.txt`.
//!
//! ABAP reserves no words, so `READ TABLE table INTO index INDEX 1` is a valid statement. A word starts a clause only
//! if the statement has such an addition, and if the word does not stand where an operand must.

use std::cmp::Reverse;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::flow::Passing;
use super::token::{Token, end_of_run, is_attached};

/// A word next to one of these is an operand, whatever it is called.
const OPERATORS: [&str; 10] = ["=", "<>", "<", ">", "<=", ">=", "&&", "+", "EQ", "NE"];
/// Before one of these, the last word of `INSERT report` or `LOOP AT group` is a variable.
const AFTER_A_VARIABLE: [&str; 5] = ["INTO", "FROM", "WHERE", "INDEX", "ASSIGNING"];

/// What a statement does with the operands of a clause.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// The clause has none.
    Flag,
    /// They name types, columns, programs and the like. Only `(name)` and `@name` among them are variables.
    Name,
    /// The table of a data cluster, and after `TO` the work area that gets its row.
    Cluster,
    Read,
    /// A text, or a message such as `e001(zfi)`.
    Message,
    /// The internal table that the statement works on.
    Table,
    /// The procedure that is called.
    Called,
    Arguments(Passing),

    Condition,
    /// A condition on the columns of an internal table.
    Filter,
    /// A condition on the columns of a database table.
    Sql,
    /// Columns, each with the value that it must have.
    Key,
    /// What `CASE` or `SWITCH` compares.
    Choice,
    /// How often a loop runs.
    Count,

    Set,
    /// They are set, unless the statement finds nothing.
    Found,
    Update,
    /// Those of their components are set that the source has too.
    Merge,
    /// A table, whose rows are replaced.
    Rows,
    /// A table, whose rows are kept or changed.
    Append,
    /// A field symbol, which is pointed at something.
    Point,
    /// A data reference, which is pointed at a row.
    Reference,
    /// The helper variables of an expression.
    Bind,
}

/// The words that start a statement or an addition.
#[derive(Debug)]
struct Phrase {
    text: &'static str,
    words: Vec<&'static str>,
    role: Role,
}

#[derive(Debug)]
pub struct Rule {
    head: Phrase,
    /// The longest are first.
    additions: Vec<Phrase>,
}

/// The head of a statement or one of its additions, with the operands that follow.
#[derive(Clone, Copy)]
pub struct Clause<'t, 'a> {
    /// As `grammar.txt` spells them, such as `INTO TABLE`.
    pub words: &'static str,
    pub role: Role,
    pub operands: &'t [Token<'a>],
}

/// By their first word. Those with the longest heads are first.
static RULES: LazyLock<FxHashMap<&str, Vec<Rule>>> = LazyLock::new(|| read_rules(include_str!("grammar.txt")));

fn read_rules(text: &'static str) -> FxHashMap<&'static str, Vec<Rule>> {
    let mut entries: Vec<Rule> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')) {
        let mut phrases = line.split('|').map(str::trim).filter(|text| !text.is_empty()).map(Phrase::read);
        if !line.starts_with(' ') {
            entries.extend(phrases.next().map(|head| Rule { head, additions: Vec::new() }));
        }
        if let Some(entry) = entries.last_mut() {
            entry.additions.extend(phrases);
        }
    }

    entries.sort_by_key(|rule| Reverse(rule.head.words.len()));
    let mut rules: FxHashMap<&str, Vec<Rule>> = FxHashMap::default();
    for mut rule in entries {
        rule.additions.sort_by_key(|phrase| Reverse(phrase.words.len()));
        rules.entry(rule.head.words[0]).or_default().push(rule);
    }
    rules
}

impl Role {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "name" => Self::Name,
            "cluster" => Self::Cluster,
            "read" => Self::Read,
            "message" => Self::Message,
            "table" => Self::Table,
            "called" => Self::Called,
            "in" => Self::Arguments(Passing::In),
            "out" => Self::Arguments(Passing::Out),
            "inout" => Self::Arguments(Passing::InOut),
            "result" => Self::Arguments(Passing::Result),
            "exceptions" => Self::Arguments(Passing::Nothing),
            "condition" => Self::Condition,
            "filter" => Self::Filter,
            "sql" => Self::Sql,
            "key" => Self::Key,
            "choice" => Self::Choice,
            "count" => Self::Count,
            "set" => Self::Set,
            "found" => Self::Found,
            "update" => Self::Update,
            "merge" => Self::Merge,
            "rows" => Self::Rows,
            "append" => Self::Append,
            "point" => Self::Point,
            "reference" => Self::Reference,
            "bind" => Self::Bind,
            _ => return None,
        })
    }
}

impl Phrase {
    fn read(entry: &'static str) -> Self {
        let with_role = entry.rsplit_once(' ').and_then(|(text, last)| Some((text, Role::named(last)?)));
        let (text, role) = with_role.unwrap_or((entry, Role::Flag));
        Self { text, words: text.split(' ').collect(), role }
    }

    fn starts(&self, tokens: &[Token]) -> bool {
        self.words.len() <= tokens.len() && self.words.iter().zip(tokens).all(|(word, token)| token.is(word))
    }

    /// Whether the statement starts with this head, and no variable is named like the head's last word.
    fn heads(&self, tokens: &[Token]) -> bool {
        if !self.starts(tokens) {
            return false;
        }
        let length = self.words.len();
        if length == 1 {
            return true;
        }

        let is_path = is_attached(tokens, length) && matches!(tokens[length].text, "->" | "=>" | "[");
        let lacks_operand = match tokens.get(length) {
            Some(next) => next.is_any(&AFTER_A_VARIABLE) && !tokens[0].is("READ"),
            None => self.role != Role::Name,
        };
        !is_path && (self.role == Role::Flag || !lacks_operand)
    }
}

impl Rule {
    /// `None` for a statement that the table does not list.
    pub fn of_statement(tokens: &[Token]) -> Option<&'static Self> {
        let rules = RULES.get(tokens.first()?.text.to_ascii_uppercase().as_str())?;
        rules.iter().find(|rule| rule.head.heads(tokens))
    }

    /// The entry whose head is this one word.
    pub fn named(word: &str) -> Option<&'static Self> {
        RULES.get(word)?.last()
    }

    /// The words that start the statement, such as `READ TABLE`.
    pub fn head(&self) -> &'static str {
        self.head.text
    }

    /// The clauses of a statement. The first is that of its head.
    pub fn clauses<'t, 'a>(&self, tokens: &'t [Token<'a>]) -> Vec<Clause<'t, 'a>> {
        self.clauses_after_head(tokens.get(self.head.words.len()..).unwrap_or_default())
    }

    pub fn clauses_after_head<'t, 'a>(&self, tokens: &'t [Token<'a>]) -> Vec<Clause<'t, 'a>> {
        let mut clauses = Vec::new();
        let mut open = &self.head;
        let mut start = 0;
        let mut at = 0;

        while at < tokens.len() {
            let is_operand_due = at == start && open.role != Role::Flag;
            let Some(next) =
                self.addition_at(tokens, at).filter(|next| !is_operand_due || self.is_sure(next, tokens, at))
            else {
                at = end_of_run(tokens, at);
                continue;
            };

            // In `WITH KEY name COMPONENTS a = 1`, the first operand is the name of a key.
            let role = if open.role == Role::Key && next.role == Role::Key { Role::Name } else { open.role };
            clauses.push(Clause { words: open.text, role, operands: &tokens[start..at] });
            open = next;
            at += next.words.len();
            start = at;
        }

        clauses.push(Clause { words: open.text, role: open.role, operands: &tokens[start..] });
        clauses
    }

    fn addition_at(&self, tokens: &[Token], at: usize) -> Option<&Phrase> {
        let before = at.checked_sub(1).map(|before| &tokens[before]);
        if before.is_some_and(|before| before.is_any(&OPERATORS) || before.is("AS")) {
            return None;
        }

        self.additions.iter().find(|phrase| {
            let after = at + phrase.words.len();
            if !phrase.starts(&tokens[at..]) {
                return false;
            }
            let Some(next) = tokens.get(after) else { return matches!(phrase.role, Role::Flag | Role::Name) };
            // `DD/MM/YYYY` is one word of ABAP's, and several tokens.
            let is_path = is_attached(tokens, after) && !next.text.starts_with(['/', '@']);
            let is_compared = phrase.words.len() == 1 && (next.is_any(&OPERATORS) || next.is("IS"));
            !is_path && !is_compared
        })
    }

    /// Whether an addition that stands in the place of an operand is one all the same, as in `FIND REGEX 'a'`.
    fn is_sure(&self, addition: &Phrase, tokens: &[Token], at: usize) -> bool {
        if addition.words.len() > 1 {
            return true;
        }
        addition.role != Role::Flag && at + 1 < tokens.len() && self.addition_at(tokens, at + 1).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abap::token::{spelled, tokenize};

    #[test]
    fn every_role_in_the_table_is_known() {
        for rule in RULES.values().flatten() {
            for phrase in rule.additions.iter().chain([&rule.head]) {
                assert_eq!(phrase.text, phrase.text.to_uppercase(), "in {}", rule.head());
            }
        }
    }

    #[test]
    fn a_variable_may_be_named_like_an_addition() {
        for (statement, expected) in [
            ("READ TABLE table INTO index INDEX from", "READ TABLE: table, INTO: index, INDEX: from"),
            ("INSERT report INTO TABLE reports", "INSERT: report, INTO TABLE: reports"),
            ("DELETE rows WHERE index > 1 AND step = to", "DELETE: rows, WHERE: index > 1 AND step = to"),
            ("FIND REGEX a IN b MATCH OFFSET offset", "FIND: , REGEX: a, IN: b, MATCH OFFSET: offset"),
            ("FIND regex IN length(2)", "FIND: regex, IN: length(2)"),
        ] {
            let tokens = tokenize(statement);
            let clauses = Rule::of_statement(&tokens).unwrap().clauses(&tokens);
            let found: Vec<_> = clauses.iter().map(|one| format!("{}: {}", one.words, spelled(one.operands))).collect();
            assert_eq!(found.join(", "), expected);
        }
    }
}
