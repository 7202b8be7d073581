//! The procedures of one source, found without the server.

use super::statement::statements;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Procedure {
    /// In upper case, as are all names here.
    pub name: String,
    pub class: Option<String>,
    /// The line of `METHOD`, `FORM`, `FUNCTION` or `MODULE`.
    pub first_line: u32,
    /// The line of the first statement that is not a declaration.
    pub entry_line: u32,
    pub last_line: u32,
}

const DECLARATIONS: [&str; 5] = ["DATA", "TYPES", "CONSTANTS", "FIELD-SYMBOLS", "STATICS"];

pub fn outline(source: &str) -> Vec<Procedure> {
    let mut procedures = Vec::new();
    let mut class = None;
    let mut open: Option<(String, u32, Option<u32>)> = None;
    for statement in statements(source) {
        let keyword = statement.tokens[0].text.to_uppercase();
        let second = statement.tokens.get(1).map(|token| token.text.to_uppercase());
        match (keyword.as_str(), second) {
            ("CLASS", name) if statement.tokens.iter().any(|token| token.is("IMPLEMENTATION")) => class = name,
            ("ENDCLASS", _) => class = None,
            ("METHOD" | "FORM" | "FUNCTION" | "MODULE", Some(name)) if open.is_none() => {
                open = Some((name, statement.first_line, None));
            }
            ("ENDMETHOD" | "ENDFORM" | "ENDFUNCTION" | "ENDMODULE", _) => {
                if let Some((name, first_line, entry)) = open.take() {
                    let last_line = statement.last_line;
                    let entry_line = entry.unwrap_or(last_line);
                    procedures.push(Procedure { name, class: class.clone(), first_line, entry_line, last_line });
                }
            }
            (keyword, second) => {
                let declares = DECLARATIONS.contains(&keyword) && second.as_deref() != Some("(");
                if let Some((_, _, entry)) = &mut open
                    && !declares
                {
                    entry.get_or_insert(statement.first_line);
                }
            }
        }
    }
    procedures
}

/// The line of the first statement that a report executes.
pub fn program_entry(source: &str) -> Option<u32> {
    const PASSIVE: [&str; 9] = [
        "REPORT",
        "PROGRAM",
        "INCLUDE",
        "TABLES",
        "PARAMETERS",
        "SELECT-OPTIONS",
        "SELECTION-SCREEN",
        "TYPE-POOLS",
        "START-OF-SELECTION",
    ];
    let all = statements(source);
    let start = all.iter().position(|statement| statement.tokens[0].is("START-OF-SELECTION")).unwrap_or(0);
    let mut awaited_end = None;
    all[start..].iter().find_map(|statement| {
        let keyword = statement.tokens[0].text.to_uppercase();
        let is_inline = statement.tokens.get(1).is_some_and(|token| token.text == "(");
        if awaited_end.is_some() {
            awaited_end.take_if(|end| *end == keyword);
        } else if ["CLASS", "INTERFACE", "FORM"].contains(&&*keyword) {
            awaited_end = statement.tokens.iter().all(|token| !token.is("DEFERRED")).then(|| format!("END{keyword}"));
        } else if is_inline || !(PASSIVE.contains(&&*keyword) || DECLARATIONS.contains(&&*keyword)) {
            return Some(statement.first_line);
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_methods_and_forms_with_their_first_real_statement() {
        let source = "class lcl implementation.\n method if_a~run.\n  data: a type i,\n   b type i.\n  \
                      data(c) = 1.\n endmethod.\nendclass.\n* METHOD no.\nFORM empty.\nENDFORM.";
        let found: Vec<_> =
            outline(source).into_iter().map(|p| (p.class, p.name, p.first_line, p.entry_line, p.last_line)).collect();
        assert_eq!(found, [(Some("LCL".into()), "IF_A~RUN".into(), 2, 5, 6), (None, "EMPTY".into(), 9, 10, 10)]);
    }

    #[test]
    fn a_body_in_sql_ends_at_its_closing_statement() {
        let source = "METHOD one BY DATABASE PROCEDURE FOR HDB LANGUAGE SQLSCRIPT USING a, b.
  -- it's not the ENDMETHOD.
  /* nor is this:
  ENDMETHOD. */
* nor this: ENDMETHOD.
  et = SELECT t.a || '|{' FROM \"T\" AS t WHERE b = :iv_b AND c = 'ENDMETHOD.'; endmethod.
METHOD two.
  EXEC SQL.
    SELECT a INTO :lv_a, :lv_b FROM s.form
  ENDEXEC.
ENDMETHOD.
METHOD three.
ENDMETHOD.";
        for source in [source.to_owned(), source.replace('\n', "\r\n")] {
            let found: Vec<_> = outline(&source).into_iter().map(|p| (p.name, p.first_line, p.last_line)).collect();
            assert_eq!(found, [("ONE".into(), 1, 6), ("TWO".into(), 7, 11), ("THREE".into(), 12, 13)]);
        }
    }
}
