//! The syntax check. It reports only what is surely wrong: the sandbox knows a part of ABAP and of SAP's names, so what
//! it cannot run or does not know is no error as such.

use std::ops::Range;
use std::sync::Arc;

use super::index::View;
use super::repository::{Repository, SYSTEM_PACKAGE, SourceFile};
use super::syntax::Program;
use crate::abap::keywords::is_keyword;
use crate::abap::names::Name;
use crate::abap::scope::{Id, Meaning, Scope};
use crate::abap::source::declarations::Kind as Declared;
use crate::abap::source::{BlockKind, RawStatement, Statement, StatementKind, split};
use crate::abap::token::{Kind, Token, is_attached, tokenize};

/// The words that start a statement which is too rare for the model's grammar.
const RARE_STATEMENTS: &str = "CHAIN CLOSE COMMUNICATION CONVERT DEMAND DETAIL EDITOR-CALL EXEC FETCH GENERATE INPUT LOAD \
    MAXIMUM MINIMUM NAME NEW-SECTION OPEN PUT RECEIVE SCROLL SUMMARY SUMMING SUPPLY SUPPRESS SYNTAX-CHECK SYNTAX-TRACE \
    SYSTEM-CALL TRUNCATE";
/// The statements whose first word is followed by one of a few others.
const SECOND_WORDS: [(&str, &str); 10] = [
    ("LOOP", "AT"),
    ("READ", "TABLE DATASET REPORT TEXTPOOL LINE CURRENT ENTITY ENTITIES"),
    (
        "CALL",
        "METHOD FUNCTION CUSTOMER-FUNCTION BADI TRANSFORMATION TRANSACTION SCREEN SELECTION-SCREEN SUBSCREEN DIALOG DATABASE",
    ),
    ("CREATE", "OBJECT DATA"),
    ("DESCRIBE", "TABLE FIELD DISTANCE LIST"),
    ("COMMIT", "WORK CONNECTION ENTITIES"),
    ("ROLLBACK", "WORK CONNECTION ENTITIES"),
    ("OPEN", "DATASET CURSOR"),
    ("CLOSE", "DATASET CURSOR"),
    ("CONVERT", "DATE TIME TEXT UTCLONG INVERTED-DATE KEY"),
];
const BLOCKS: [&str; 11] =
    ["IF", "CASE", "DO", "WHILE", "LOOP", "TRY", "METHOD", "FORM", "FUNCTION", "CLASS", "INTERFACE"];
/// In a statement with one of these words, a name may be a column, or be declared on the spot.
const WITH_OWN_NAMES: [&str; 12] =
    ["SELECT", "SORT", "AT", "FOR", "LET", "GROUP", "FIELDS", "KEY", "WHERE", "COMPARING", "TRANSPORTING", "MAPPING"];
/// Each try compiles the program again.
const MAX_PERIODS_TRIED: usize = 20;

pub struct Finding {
    pub file: Arc<SourceFile>,
    pub span: Range<usize>,
    pub text: String,
}

/// The bytes of a source that are wrong, and the message about them.
type Fault = (Range<usize>, String);

/// The errors in the sources of one object.
pub fn check(repository: &Repository, home: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in repository.files().filter(|file| file.home == home) {
        for (span, text) in faults_in(repository, file) {
            findings.push(Finding { file: file.clone(), span, text });
        }
    }
    findings
}

/// A fault of form spoils the reading of all that follows, so the first one is the only one reported.
fn faults_in(repository: &Repository, file: &Arc<SourceFile>) -> Vec<Fault> {
    let all: Vec<_> = split(&file.text).filter(|statement| statement.is_closed).collect();
    let program = repository.programs_with(file).into_iter().next().unwrap_or_default();

    let fault_in_statement = all
        .iter()
        .find_map(broken_statement)
        .or_else(|| missing_period(repository, file, &program, &all))
        .or_else(|| all.iter().find_map(broken_start));
    if let Some(fault) = fault_in_statement {
        return vec![fault];
    }

    if may_hide_code(repository, file, &program) {
        return Vec::new();
    }

    if let Some(fault) = file.model().statements().find_map(unknown_statement).or_else(|| open_block(&all)) {
        return vec![fault];
    }
    unknown_names(&View::of(repository, file))
}

/// Whether the program may have code that the check cannot see. A macro may hold anything, and an include that the
/// sandbox lacks may define one.
fn may_hide_code(repository: &Repository, file: &SourceFile, program: &Program) -> bool {
    let is_unused_include = file.kind == "PROG/I" && program.name.is_empty();
    if is_unused_include {
        return true;
    }

    let mut own_files = repository.files().filter(|other| is_part_of(other, program));
    own_files.any(|own| own.model().statements().any(|statement| is_macro_or_unknown_include(statement, program)))
}

fn is_part_of(file: &SourceFile, program: &Program) -> bool {
    file.program_name() == &*program.name || program.includes.iter().any(|name| **name == file.object)
}

fn is_macro_or_unknown_include(statement: Statement, program: &Program) -> bool {
    match statement.kind() {
        StatementKind::Include => {
            statement.tokens().get(1).is_some_and(|name| !program.includes.iter().any(|known| name.is(known)))
        }
        kind => kind == StatementKind::Open(BlockKind::Macro),
    }
}

fn at(token: &Token, text: impl Into<String>) -> Option<Fault> {
    Some((token.offset..token.end(), text.into()))
}

/// A statement that starts with a sign, such as a merge marker, or whose first word lacks the second that it needs.
fn broken_start(statement: &RawStatement) -> Option<Fault> {
    let tokens = &statement.tokens;
    let first = &tokens[0];
    // In a macro, `&1` stands for any word. `*` and `!` may start a name.
    let starts_name = matches!(first.text, "&" | "*" | "!") && is_attached(tokens, 1);
    if first.kind != Kind::Word && !starts_name {
        return at(first, format!("A statement cannot start with \"{}\".", first.text));
    }

    let (keyword, expected) = SECOND_WORDS.iter().find(|(keyword, _)| first.is(keyword))?;
    // A lone `LOOP` is over an extract, and a variable or a method may be named like a keyword.
    let second = tokens.get(1).filter(|second| second.kind == Kind::Word)?;
    // `CALL name ID … FIELD …` calls a function of the kernel.
    let is_kernel_call = *keyword == "CALL" && tokens.get(2).is_none_or(|third| third.is("ID"));
    if is_kernel_call || expected.split(' ').any(|word| second.is(word)) {
        return None;
    }
    at(second, format!("\"{}\" is not allowed after \"{keyword}\".", second.text.to_uppercase()))
}

/// An open literal, a bracket that has no partner, a `++`, or an assignment that ends in an operator.
fn broken_statement(statement: &RawStatement) -> Option<Fault> {
    let mut open = Vec::new();
    for token in &statement.tokens {
        match token.text {
            text if token.kind == Kind::Symbol && text.starts_with(['\'', '`']) => {
                return at(token, "Literals that span more than one line are not permitted.");
            }
            "(" | "[" => open.push(token),
            ")" | "]" if open.pop().is_none() => return at(token, format!("\"{}\" is not allowed here.", token.text)),
            _ => {}
        }
    }
    if let Some(bracket) = open.pop() {
        return at(bracket, format!("\"{}\" is not closed.", bracket.text));
    }

    let is_increment = |pair: &&[Token]| pair[0].text == "+" && pair[1].text == "+" && pair[0].end() == pair[1].offset;
    if let Some(pair) = statement.tokens.windows(2).find(is_increment) {
        return at(&pair[0], "\"++\" is no operator.");
    }

    let last = statement.tokens.last()?;
    let is_assignment = statement.tokens.get(1).is_some_and(|sign| sign.text.ends_with('='));
    let is_cut = is_assignment && ["=", "+", "-", "*", "/", "&&", "+=", "-="].contains(&last.text);
    if !is_cut {
        return None;
    }
    at(last, format!("An operand is expected after \"{}\".", last.text))
}

/// Finds a statement that does not compile, but does as two once a line of it ends in a period.
fn missing_period(
    repository: &Repository,
    file: &SourceFile,
    program: &Program,
    all: &[RawStatement],
) -> Option<Fault> {
    let text = "The statement is not concluded (period missing).";

    let suspects =
        all.iter().filter(|statement| statement.first_line < statement.last_line && refuses(program, file, statement));
    let breaks = suspects.flat_map(|statement| statement.tokens.windows(2).map(move |pair| (statement, pair)));
    let breaks = breaks.filter(|(_, pair)| pair[0].line < pair[1].line && pair[1].kind == Kind::Word);
    for (statement, pair) in breaks.take(MAX_PERIODS_TRIED) {
        let (head, rest) = file.text.split_at(pair[0].end());
        let mended = repository.with([file.with_text(&format!("{head}.{rest}"))]);
        if !mended.programs_with(file).iter().any(|program| refuses(program, file, statement)) {
            return at(&pair[0], text);
        }
    }

    // The last statement of the source may lack its period too.
    let last = tokenize(&file.text).into_iter().rfind(|token| token.kind != Kind::Comment)?;
    if last.text == "." { None } else { at(&last, text) }
}

/// Whether the compiler could not read this statement of the file.
fn refuses(program: &Program, file: &SourceFile, statement: &RawStatement) -> bool {
    let lines = statement.first_line..=statement.last_line;
    program.unsupported.iter().any(|spot| lines.contains(&spot.line) && spot.file.uri() == file.uri())
}

fn unknown_statement(statement: Statement) -> Option<Fault> {
    if statement.kind() != StatementKind::Unknown {
        return None;
    }

    let tokens = statement.tokens();
    let first = &tokens[0];
    let word = first.text.to_uppercase();
    let is_operand = tokens.get(1).is_some_and(|next| next.offset == first.end() || next.text.ends_with('='));
    // A name with an underscore, and one of personnel management, may be a macro of a type pool or of the table TRMAC.
    let may_be_macro = word.contains('_') || word.starts_with("RP-");
    let is_known = is_keyword(&word) || RARE_STATEMENTS.split_whitespace().any(|known| known == word);
    if is_operand || may_be_macro || is_known {
        return None;
    }
    at(first, format!("The statement \"{word}\" is not defined."))
}

/// The first block that is not closed, or is closed by the wrong word.
fn open_block(all: &[RawStatement]) -> Option<Fault> {
    let mut open: Vec<(&str, &Token)> = Vec::new();
    for statement in all {
        if !may_open_or_close(statement) {
            continue;
        }

        let first = &statement.tokens[0];
        let word = first.text.to_uppercase();
        let closed = BLOCKS.into_iter().find(|block| word.strip_prefix("END") == Some(block));
        if let Some(block) = BLOCKS.into_iter().find(|block| *block == word) {
            open.push((block, first));
        } else if let Some(block) = closed {
            match open.pop() {
                Some((innermost, _)) if innermost == block => {}
                Some((innermost, _)) if open.iter().any(|(outer, _)| *outer == block) => {
                    return at(
                        first,
                        format!(
                            "Incorrect nesting: \"{innermost}\" must be closed by \"END{innermost}\" before \"{word}\"."
                        ),
                    );
                }
                _ => return at(first, format!("Incorrect nesting: there is no open \"{block}\" for \"{word}\".")),
            }
        }
    }

    let (block, start) = open.pop()?;
    at(start, format!("Incorrect nesting: \"{block}\" is not closed by \"END{block}\"."))
}

/// False for `CLASS … DEFERRED` and its kin, and for a variable that is named like a keyword.
fn may_open_or_close(statement: &RawStatement) -> bool {
    let (first, second) = (&statement.tokens[0], statement.tokens.get(1));
    let has = |word| statement.tokens.iter().skip(2).any(|token| token.is(word));
    let is_announced = (first.is("CLASS") || first.is("INTERFACE")) && (has("DEFERRED") || has("LOAD") || has("LOCAL"));
    let is_variable = second.is_some_and(|next| next.text.ends_with('=') || matches!(next.text, "->" | "=>"));
    !is_announced && !is_variable
}

fn unknown_names(view: &View) -> Vec<Fault> {
    let scope = view.scope();
    let mut faults = Vec::new();
    for statement in view.files[0].model().statements() {
        let tokens = statement.tokens();
        if tokens[0].is_any(&WITH_OWN_NAMES) || tokens.iter().any(|token| token.is_any(&WITH_OWN_NAMES[3..])) {
            continue;
        }

        for name in statement.names().iter().filter(|name| !name.is_keyword) {
            let is_target = name.span == tokens[0].span()
                && name.parts.len() == 1
                && tokens.get(1).is_some_and(|sign| sign.is("="));
            faults.extend(unknown_start(view, &scope, name, is_target).or_else(|| unknown_method(view, &scope, name)));
        }
    }

    faults.dedup();
    faults
}

/// A constant of a type pool or a global type may be unknown only to the sandbox, so the name has to look like a
/// program's own, as `lv_a`, `<a>`, `ty_a` and `lcl_a` do, or has to be assigned to.
fn unknown_start(view: &View, scope: &Scope, name: &Name, is_target: bool) -> Option<Fault> {
    let (first, file) = (&name.parts[0], &view.files[0]);
    let word = &first.word;
    let is_type = ["TY_", "LTY_", "LCL_"].iter().any(|prefix| word.starts_with(prefix));
    let is_variable = matches!(
        word.as_bytes(),
        [b'<', ..] | [b'L' | b'M' | b'G' | b'I' | b'E' | b'C' | b'R', b'V' | b'T' | b'S' | b'O' | b'R', b'_', ..]
    );

    // The globals of a function group stand in an include that the sandbox lacks.
    if !(is_type || is_variable || is_target) || first.is_call || file.group.is_some() || word == "SPACE" {
        return None;
    }

    if !matches!(scope.meaning(0, first.span.start), Meaning::Foreign(_))
        || super::dictionary::definition(word).is_some()
    {
        return None;
    }

    let block = file.model().declarations.around(first.span.start).map(|index| Id { unit: 0, index });
    if may_inherit_names(view, scope, block) || may_be_in_reach(scope, word, block) {
        return None;
    }
    if follows_word_for_other_name(file, first.span.start)? && !is_type {
        return None;
    }

    let text = format!("{} \"{word}\" is unknown.", if is_type { "Type" } else { "Field" });
    Some((first.span.clone(), text))
}

/// Whether the block may see parameters or members that the sandbox does not know.
fn may_inherit_names(view: &View, scope: &Scope, block: Option<Id>) -> bool {
    let Some(block) = block else { return false };
    let owner = scope.owner(block).unwrap_or(block);
    let class = scope.global(&scope.get(owner).name, &[Declared::Class]);

    let lacks_signature = scope.get(block).kind == Declared::MethodCode && scope.signature(block).is_none();
    lacks_signature || class.is_some_and(|class| !is_whole(view, scope, class))
}

/// Whether the word is declared anywhere but inside a procedure other than `block`.
fn may_be_in_reach(scope: &Scope, word: &str, block: Option<Id>) -> bool {
    for (unit, source) in scope.units.iter().enumerate() {
        for namesake in source.declarations.all.iter().filter(|declaration| declaration.name == word) {
            let Some(index) = namesake.owner else { return true };
            let owner = Id { unit, index };
            if Some(owner) == block || !matches!(scope.get(owner).kind, Declared::MethodCode | Declared::Routine) {
                return true;
            }
        }
    }
    false
}

/// Whether the word before `offset` announces a name that is no variable, as `PERFORM` does.
fn follows_word_for_other_name(file: &SourceFile, offset: usize) -> Option<bool> {
    const WORDS: [&str; 9] = ["PERFORM", "TABLES", "ID", "BLOCK", "INCLUDE", "TYPE", "OF", "TO", "STRUCTURE"];

    let start = file.model().statement_around(offset)?.span().start;
    let before = file.text[start..offset].split_whitespace().next_back();
    Some(before.is_some_and(|before| WORDS.iter().any(|word| before.eq_ignore_ascii_case(word))))
}

fn unknown_method(view: &View, scope: &Scope, name: &Name) -> Option<Fault> {
    let [.., holder, method] = &name.parts[..] else { return None };
    if !method.is_call || holder.word == "#" {
        return None;
    }

    let Meaning::Declared(holder) = scope.meaning(0, holder.span.start) else { return None };
    let Meaning::Declared(class) = scope.type_of(holder) else { return None };

    let is_sure =
        matches!(scope.get(class).kind, Declared::Class | Declared::Interface) && is_whole(view, scope, class);
    let is_unknown =
        is_sure && !method.word.ends_with("CONSTRUCTOR") && scope.meaning(0, method.span.start) == Meaning::Unknown;
    is_unknown.then(|| (method.span.clone(), format!("Method \"{}\" is unknown or PROTECTED or PRIVATE.", method.word)))
}

/// Whether all members of a class are known. SAP's own classes are here only in part, and aliases are not followed.
fn is_whole(view: &View, scope: &Scope, mut class: Id) -> bool {
    // Broken code may inherit in a ring.
    for _ in 0..8 {
        let (file, declaration) = (&view.files[class.unit], scope.get(class));
        let definition = file.text[declaration.extent.clone()].to_uppercase();
        if file.package == SYSTEM_PACKAGE || definition.contains("ALIASES") {
            return false;
        }

        match declaration.typed_by.map(|parent| scope.meaning(class.unit, parent)) {
            None => return true,
            Some(Meaning::Declared(parent)) => class = parent,
            Some(_) => return false,
        }
    }
    false
}
