//! A SELECT as people and programs write it, and the one form of it that SAP's data preview takes.
//!
//! The statement is parsed whole. Each of its words is then sent, or acted on here (a limit, a target, a host variable),
//! or the statement is refused. Whether its tables and columns exist is left to SAP.

mod clauses;
mod hosts;
mod lines;
mod naming;
mod origins;
mod parser;
mod ranges;
mod terms;
#[cfg(test)]
mod tests;
mod tree;
mod words;
mod writer;

pub use hosts::{HostRow, HostValue, Known, Needs};
pub use lines::{in_lines, literal};
pub use origins::Origins;

use super::source::SourceModel;
use super::token::{Kind, Token};
use parser::Parser;
use tree::Query;
use words::Word;
use writer::Writer;

const MAX_CHARACTERS: usize = 100_000;
/// The statement is parsed once more for each such line.
const MAX_STAR_LINES: usize = 50;

#[derive(Debug, Clone)]
pub struct Select(Query);

/// A statement with the values of its host variables, for the user to look at, change and send.
pub struct Offer {
    pub text: String,
    /// Whole sentences on what has not been filled in, and on what the text no longer shows.
    pub notes: Vec<String>,
}

/// What is sent, and what is then done here with the rows that come.
#[derive(Debug, Clone, PartialEq)]
pub struct Prepared {
    pub statement: String,
    /// Whether equal rows count once, as FOR ALL ENTRIES has it.
    pub removes_duplicates: bool,
    /// How many of the first rows are left out.
    pub offset: u64,
    /// How many rows the SELECT has asked for, if it has.
    pub limit: Option<u64>,
    /// How many of the first columns stand in the statement only because SAP needs them.
    pub hidden_columns: usize,
    /// Whether SAP's count of the rows is that of the result. It counts the rows below a grouping.
    pub is_counted_by_sap: bool,
    /// The database table, if there is only one.
    pub table: Option<String>,
    pub origins: Origins,
    /// Whole sentences on what the statement does not show.
    pub remarks: Vec<String>,
}

impl Select {
    /// Takes one SELECT, or the name of a table. The error is a message for the user.
    pub fn typed(text: &str) -> Result<Self, String> {
        refuse_long_text(text)?;
        let text = words::with_star_of_list_indented(text);
        let query = parse_typed(&text)?;
        refuse_star_that_may_multiply(&text)?;
        Ok(Self(query))
    }

    /// The SELECT that a line of a source is part of. It is for looking, so it takes no lock.
    pub fn at_line(source: &SourceModel, line: u32) -> Option<Result<Self, String>> {
        source.statements_in(line..=line).find_map(|statement| Self::in_statement(&statement.tokens()))
    }

    /// `None` unless the statement is a SELECT, or opens a cursor for one.
    fn in_statement(tokens: &[Token]) -> Option<Result<Self, String>> {
        let start = tokens.iter().position(|token| token.is("SELECT"))?;
        if start > 0 && !tokens[0].is("OPEN") {
            return None;
        }

        let mut words = words::of_tokens(&tokens[start..]);
        if let Some(lock) = position_of_lock(&words) {
            words.drain(lock..lock + 2);
        }
        Some(Parser::parse(&words, true).map(Self))
    }

    /// What has to be read from the program.
    pub fn needs(&self) -> Needs {
        let nothing = Known::default();
        let mut writer = Writer::new(&nothing);
        writer.whole_statement(&self.0);
        writer.needs
    }

    pub fn offer(&self, known: &Known) -> Offer {
        let mut writer = Writer::new(known);
        let text = writer.whole_statement(&self.0);
        let mut notes = writer.gaps();
        notes.extend(writer.remarks);
        Offer { text, notes }
    }

    /// The error is a message for the user.
    pub fn prepare(&self, known: &Known) -> Result<Prepared, String> {
        let mut query = self.0.clone();
        naming::name_columns(&mut query)?;
        let origins = Origins::of(&query.first);
        let hidden_columns = naming::widen_lone_count(&mut query);

        let mut writer = Writer::new(known);
        let statement = writer.statement_to_send(&query);
        let limit = query.limit.as_ref().map(|limit| writer.term(limit));
        let offset = query.offset.as_ref().map(|offset| writer.term(offset));
        let gaps = writer.gaps();
        if !gaps.is_empty() {
            return Err(format!("Nothing was sent. {} Write values in their place.", gaps.join(" ")));
        }
        refuse_what_sap_would_misread(&statement)?;

        let mut remarks = Vec::from_iter(writer.remarks);
        if query.bypasses_buffer {
            remarks.push(
                "SAP takes no BYPASSING BUFFER here, so the rows of a buffered table may be the buffer's.".into(),
            );
        }
        Ok(Prepared {
            statement,
            removes_duplicates: query.first.entries.is_some(),
            offset: row_count(offset)?,
            // In ABAP, 0 rows are all rows.
            limit: Some(row_count(limit)?).filter(|limit| *limit > 0),
            hidden_columns,
            is_counted_by_sap: query.lists_rows_as_they_are(),
            table: query.only_table(),
            origins,
            remarks,
        })
    }
}

fn parse_typed(text: &str) -> Result<Query, String> {
    let mut words = words::of_one_statement(text)?;
    if starts_with_table(&words) {
        words.splice(..0, words::of("SELECT * FROM"));
    }
    if !words.first().is_some_and(|first| first.is("SELECT")) {
        return Err("Only a SELECT can be sent. Write one, or the name of a table.".into());
    }
    refuse_lock(&words)?;
    Parser::parse(&words, false)
}

fn starts_with_table(words: &[Word]) -> bool {
    let [name, rest @ ..] = words else { return false };
    let is_followed_by_clause =
        rest.first().is_none_or(|next| next.is_any(&["WHERE", "ORDER", "UP", "LIMIT", "OFFSET"]));
    name.kind == Kind::Word && !name.is("SELECT") && is_followed_by_clause
}

/// To ABAP, a line that starts with a star is a comment. Where it is as good a part of the query, nobody can tell.
fn refuse_star_that_may_multiply(text: &str) -> Result<(), String> {
    let stars = words::star_comments(text);
    if stars.len() > MAX_STAR_LINES {
        return Err(format!("More than {MAX_STAR_LINES} lines start with a star. Take these comments out."));
    }
    for star in stars {
        let indented = format!("{} {}", &text[..star.offset], &text[star.offset..]);
        if parse_typed(&indented).is_ok() {
            return Err(format!(
                "Line {} starts with a star, so it may be a comment or a multiplication. Indent it, or take it out.",
                star.line
            ));
        }
    }
    Ok(())
}

/// The finished text is read once more as SAP will read it, since values have been put into it.
fn refuse_what_sap_would_misread(statement: &str) -> Result<(), String> {
    refuse_long_text(statement)?;
    let sent = words::of(statement);
    words::refuse_foreign(&sent)?;
    refuse_lock(&sent)?;
    lines::refuse_what_no_line_holds(statement)
}

fn refuse_long_text(text: &str) -> Result<(), String> {
    match text.chars().nth(MAX_CHARACTERS) {
        Some(_) => Err("The query is longer than 100,000 characters.".into()),
        None => Ok(()),
    }
}

fn position_of_lock(words: &[Word]) -> Option<usize> {
    words.windows(2).position(|pair| pair[0].is("FOR") && pair[1].is("UPDATE"))
}

fn refuse_lock(words: &[Word]) -> Result<(), String> {
    match position_of_lock(words) {
        Some(_) => Err("FOR UPDATE would lock rows, so nothing was sent. Leave it out.".into()),
        None => Ok(()),
    }
}

/// The number after UP TO or OFFSET, or 0 where there is no such clause.
fn row_count(written: Option<String>) -> Result<u64, String> {
    let Some(written) = written else { return Ok(0) };
    written.trim_matches('\'').parse().map_err(|_| clauses::NO_WHOLE_NUMBER.into())
}
