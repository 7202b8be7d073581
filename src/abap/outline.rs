//! The procedures of one source, found without the server.

use super::statement::{Statement, statements};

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

/// A `METHODS` statement, or one part of such a chain.
pub struct DeclaredMethod {
    /// The class or the interface.
    pub class: String,
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
}

pub fn declared_methods(source: &str) -> Vec<DeclaredMethod> {
    let mut declared = Vec::new();
    let mut class = String::new();
    for Statement { tokens, first_line, last_line, .. } in statements(source) {
        let [keyword, name, ..] = &tokens[..] else { continue };
        if keyword.is("CLASS") || keyword.is("INTERFACE") {
            class = name.text.to_uppercase();
        } else if keyword.is("METHODS") || keyword.is("CLASS-METHODS") {
            declared.push(DeclaredMethod {
                class: class.clone(),
                name: name.text.to_uppercase(),
                first_line,
                last_line,
            });
        }
    }
    declared
}

/// Whether the statement does something when a run comes to it.
fn acts(statement: &Statement) -> bool {
    const PASSIVE: [&str; 18] = [
        "REPORT",
        "PROGRAM",
        "FUNCTION-POOL",
        "INCLUDE",
        "TABLES",
        "RANGES",
        "PARAMETERS",
        "SELECT-OPTIONS",
        "SELECTION-SCREEN",
        "TYPE-POOLS",
        "LOAD-OF-PROGRAM",
        "INITIALIZATION",
        "START-OF-SELECTION",
        "END-OF-SELECTION",
        "METHOD",
        "FORM",
        "FUNCTION",
        "MODULE",
    ];
    let is_inline = statement.tokens.get(1).is_some_and(|token| token.text == "(");
    is_inline || !PASSIVE.iter().chain(&DECLARATIONS).any(|word| statement.tokens[0].is(word))
}

/// The statements that are part of no class, interface, form or macro.
fn outside_units<'a>(all: &'a [Statement<'a>]) -> impl Iterator<Item = &'a Statement<'a>> {
    let mut awaited_end = None;
    all.iter().filter(move |statement| {
        let keyword = statement.tokens[0].text.to_uppercase();
        if awaited_end.is_some() {
            awaited_end.take_if(|end| *end == keyword);
        } else if ["CLASS", "INTERFACE", "FORM"].contains(&&*keyword) {
            awaited_end = statement.tokens.iter().all(|token| !token.is("DEFERRED")).then(|| format!("END{keyword}"));
        } else if keyword == "DEFINE" {
            awaited_end = Some("END-OF-DEFINITION".into());
        } else {
            return true;
        }
        false
    })
}

/// The line of the first statement that a report executes.
pub fn program_entry(source: &str) -> Option<u32> {
    let all = statements(source);
    let start = all.iter().position(|statement| statement.tokens[0].is("START-OF-SELECTION")).unwrap_or(0);
    outside_units(&all[start..]).find(|statement| acts(statement)).map(|statement| statement.first_line)
}

/// Where the statement starts that is nearest to `line` and can be stopped at. One in the same procedure goes first.
pub fn nearest_executable(source: &str, line: u32) -> Option<u32> {
    // Whether a run can stop at these depends on the release.
    const JOINTS: [&str; 7] = ["ELSE", "ENDIF", "WHEN", "ENDCASE", "TRY", "CATCH", "ENDTRY"];
    let (all, procedures) = (statements(source), outline(source));
    let procedure_at = |line: u32| {
        let next = procedures.partition_point(|procedure| procedure.last_line < line);
        procedures.get(next).filter(|procedure| procedure.first_line <= line)
    };
    let in_procedures = all.iter().filter(|statement| procedure_at(statement.first_line).is_some());
    let candidates = in_procedures.chain(outside_units(&all));
    let candidates =
        candidates.filter(|statement| acts(statement) && !JOINTS.iter().any(|word| statement.tokens[0].is(word)));
    let nearest = candidates.min_by_key(|Statement { first_line, last_line, .. }| {
        let distance = line.clamp(*first_line, *last_line).abs_diff(line);
        (procedure_at(*first_line) != procedure_at(line), distance, *first_line < line)
    });
    nearest.map(|statement| statement.first_line)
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
    fn the_nearest_executable_line_is_in_the_same_procedure_and_rather_below() {
        let source = "REPORT z.|DATA a TYPE i.|a = 1.|FORM f.|DATA b TYPE i.||b = 1 +|2.|* why|b = 3.|ENDFORM.";
        let nearest: Vec<_> =
            (1..=12).filter_map(|line| nearest_executable(&source.replace('|', "\n"), line)).collect();
        assert_eq!(nearest, [3, 3, 3, 7, 7, 7, 7, 7, 10, 10, 11, 3]);
        assert_eq!(nearest_executable("INTERFACE i.\nMETHODS m.\nENDINTERFACE.", 2), None);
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
