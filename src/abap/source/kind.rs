//! What kind of statement some tokens make.

use serde::Serialize;

use super::database::is_on_database;
use crate::abap::grammar::Rule;
use crate::abap::keywords::ASSIGNMENT_SIGNS;
use crate::abap::token::{self, Token, end_of_run, is_at, is_attached, opens_call};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum StatementKind {
    /// `REPORT` or `PROGRAM`, which starts a program that can be run by itself.
    Report,
    /// `INCLUDE` of a program. That of a structure is a declaration.
    Include,
    Declaration(DeclarationKeyword),
    /// It tells the compiler something and declares nothing, as `PUBLIC SECTION` and `CLASS … DEFINITION LOAD` do.
    Directive,
    Event(Event),
    Open(BlockKind),
    Branch(Branch),
    Close(BlockKind),
    Jump(Jump),
    Assignment,
    /// A method, a function module, a BAdI or an event's handlers are called, and that is all.
    Call,
    Perform,
    Message,
    /// `CLEAR`, `FREE` or `REFRESH`.
    Clear,
    ReadTable,
    Append,
    Insert,
    Collect,
    Modify,
    Delete,
    Sort,
    /// A query that is no loop.
    Select,
    /// `INSERT`, `UPDATE`, `MODIFY` or `DELETE` on the database. `DELETE a FROM b` can mean either kind of table, and
    /// counts as a statement on an internal one.
    ChangeDatabase,
    /// Any other statement that the grammar lists.
    Other,
    /// A macro, a statement that the grammar lacks, or text that is not ABAP.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum DeclarationKeyword {
    /// `DATA` or `RANGES`.
    Data,
    /// `CLASS-DATA` or `STATICS`.
    StaticData,
    Constants,
    FieldSymbols,
    /// `PARAMETERS` or `SELECT-OPTIONS`.
    SelectionScreen,
    Types,
    Methods,
    Events,
    Interfaces,
    /// Such as `TABLES` and `ALIASES`, whose names are defined elsewhere.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Event {
    /// `LOAD-OF-PROGRAM`, `INITIALIZATION` or `AT SELECTION-SCREEN`.
    BeforeStart,
    StartOfSelection,
    AfterStart,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub enum BlockKind {
    ClassDefinition,
    ClassImplementation,
    Interface,
    Method,
    Form,
    Function,
    Module,
    /// It has no closing statement, and ends where the next event or procedure starts.
    Event,
    Macro,
    If,
    Case,
    Try,
    CatchSystemExceptions,
    /// `AT NEW`, `AT END OF`, `AT FIRST` or `AT LAST`.
    At,
    OnChange,
    Loop,
    Do,
    While,
    Select,
    Provide,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Branch {
    ElseIf,
    Else,
    When,
    Catch,
    Cleanup,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Jump {
    Return,
    Exit,
    Continue,
    Check,
    Raise,
    /// `RETRY` or `RESUME`.
    Resume,
    /// `LEAVE`, `STOP` or `REJECT`.
    Leave,
}

impl BlockKind {
    pub fn is_procedure(self) -> bool {
        matches!(self, Self::Method | Self::Form | Self::Function | Self::Module)
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Self::Loop | Self::Do | Self::While | Self::Select | Self::Provide)
    }

    /// Whether a run goes through the block once at most, and may leave out some of it.
    pub fn is_fork(self) -> bool {
        matches!(self, Self::If | Self::Case | Self::Try | Self::CatchSystemExceptions | Self::At | Self::OnChange)
    }
}

impl Branch {
    pub(super) fn belongs_to(self, block: BlockKind) -> bool {
        match self {
            Self::ElseIf | Self::Else => matches!(block, BlockKind::If | BlockKind::OnChange),
            Self::When => block == BlockKind::Case,
            Self::Catch | Self::Cleanup => block == BlockKind::Try,
        }
    }
}

impl StatementKind {
    /// `tokens` are not empty. Where only other statements can tell the kind, `database.rs` and `blocks.rs`
    /// correct it.
    pub(super) fn of(tokens: &[Token]) -> Self {
        if assignment_sign(tokens).is_some() {
            return Self::Assignment;
        }
        if starts_with_call(tokens) {
            return Self::Call;
        }

        let keyword = tokens[0].text.to_ascii_uppercase();
        declaring(&keyword, tokens)
            .or_else(|| structuring(&keyword, tokens))
            .or_else(|| jumping(&keyword, tokens).map(Self::Jump))
            .unwrap_or_else(|| acting(tokens))
    }

    /// Whether a run does something at such a statement, so that it can stop there.
    pub(in crate::abap) fn is_executable(self) -> bool {
        match self {
            Self::Report | Self::Include | Self::Declaration(_) | Self::Directive | Self::Event(_) => false,
            Self::Open(block) => block.is_loop() || block.is_fork(),
            Self::Close(block) => block.is_loop() || block.is_fork() || block.is_procedure(),
            _ => true,
        }
    }

    /// Whether what runs next depends on a condition, or is not the next statement.
    pub fn steers(self) -> bool {
        match self {
            Self::Open(block) => block.is_loop() || (block.is_fork() && block != BlockKind::Try),
            Self::Branch(_) | Self::Jump(_) => true,
            _ => false,
        }
    }

    /// Whether the procedure may end at once after such a statement.
    pub fn may_leave_procedure(self) -> bool {
        matches!(self, Self::Message | Self::Jump(Jump::Return | Jump::Exit | Jump::Check | Jump::Raise | Jump::Leave))
    }

    pub fn ends_procedure(self) -> bool {
        matches!(self, Self::Close(block) if block.is_procedure())
    }

    /// Whether a run comes to such a statement only by an exception.
    pub fn handles_exception(self) -> bool {
        matches!(self, Self::Branch(Branch::Catch | Branch::Cleanup))
    }

    pub fn is_query(self) -> bool {
        matches!(self, Self::Select | Self::Open(BlockKind::Select))
    }
}

/// The index of the sign, if the tokens start with one target and an assignment.
pub(in crate::abap) fn assignment_sign(tokens: &[Token]) -> Option<usize> {
    let start = usize::from(starts_with_new_object(tokens));
    let sign = end_of_run(tokens, start);
    tokens.get(sign).filter(|token| ASSIGNMENT_SIGNS.contains(&token.text)).map(|_| sign)
}

/// As in `NEW zcl_a( )->run( )` and `CAST zif_a( b )->c = 1`.
fn starts_with_new_object(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|first| first.is_any(&["NEW", "CAST"])) && is_attached(tokens, 2)
}

fn starts_with_call(tokens: &[Token]) -> bool {
    if starts_with_new_object(tokens) {
        return true;
    }
    if opens_call(tokens, 1) {
        return !tokens[0].is_any(&["IF", "ELSEIF", "WHILE"]);
    }
    tokens[0].kind == token::Kind::Word && is_attached(tokens, 1) && matches!(tokens[1].text, "->" | "=>" | "[")
}

fn declaring(keyword: &str, tokens: &[Token]) -> Option<StatementKind> {
    let declared = match keyword {
        "DATA" | "RANGES" => DeclarationKeyword::Data,
        "CLASS-DATA" | "STATICS" => DeclarationKeyword::StaticData,
        "CONSTANTS" => DeclarationKeyword::Constants,
        "FIELD-SYMBOLS" => DeclarationKeyword::FieldSymbols,
        "PARAMETERS" | "PARAMETER" | "SELECT-OPTIONS" => DeclarationKeyword::SelectionScreen,
        "TYPES" => DeclarationKeyword::Types,
        "METHODS" | "CLASS-METHODS" => DeclarationKeyword::Methods,
        "EVENTS" | "CLASS-EVENTS" => DeclarationKeyword::Events,
        "INTERFACES" => DeclarationKeyword::Interfaces,
        "TABLES" | "NODES" | "INFOTYPES" | "CONTROLS" | "CONTEXTS" | "FIELD-GROUPS" | "ALIASES" | "LOCAL"
        | "SELECTION-SCREEN" => DeclarationKeyword::Other,
        "INCLUDE" if tokens.len() > 2 && tokens[1].is_any(&["TYPE", "STRUCTURE"]) => DeclarationKeyword::Other,
        _ => return directing(keyword, tokens),
    };
    Some(StatementKind::Declaration(declared))
}

fn directing(keyword: &str, tokens: &[Token]) -> Option<StatementKind> {
    let is_directive = match keyword {
        "REPORT" | "PROGRAM" => return Some(StatementKind::Report),
        "INCLUDE" => return Some(StatementKind::Include),
        "FUNCTION-POOL" | "CLASS-POOL" | "INTERFACE-POOL" | "TYPE-POOL" | "TYPE-POOLS" | "FIELDS" => true,
        "ENHANCEMENT" | "ENDENHANCEMENT" | "ENHANCEMENT-POINT" | "ENHANCEMENT-SECTION" | "END-ENHANCEMENT-SECTION" => {
            true
        }
        "TEST-SEAM" | "END-TEST-SEAM" | "TEST-INJECTION" | "END-TEST-INJECTION" => true,
        "PUBLIC" | "PROTECTED" | "PRIVATE" => is_at(tokens, 1, "SECTION"),
        "SET" => is_at(tokens, 1, "EXTENDED"),
        "CLASS" => tokens.get(3).is_some_and(|addition| addition.is_any(&["DEFERRED", "LOAD", "LOCAL"])),
        "INTERFACE" => tokens.get(2).is_some_and(|addition| addition.is_any(&["DEFERRED", "LOAD"])),
        _ => false,
    };
    is_directive.then_some(StatementKind::Directive)
}

fn structuring(keyword: &str, tokens: &[Token]) -> Option<StatementKind> {
    if let Some(event) = event(keyword, tokens) {
        return Some(StatementKind::Event(event));
    }
    if let Some(block) = opened_block(keyword, tokens) {
        return Some(StatementKind::Open(block));
    }

    Some(match keyword {
        "ELSEIF" => StatementKind::Branch(Branch::ElseIf),
        "ELSE" => StatementKind::Branch(Branch::Else),
        "WHEN" => StatementKind::Branch(Branch::When),
        "CATCH" => StatementKind::Branch(Branch::Catch),
        "CLEANUP" => StatementKind::Branch(Branch::Cleanup),
        _ => StatementKind::Close(closed_block(keyword)?),
    })
}

fn event(keyword: &str, tokens: &[Token]) -> Option<Event> {
    let second = tokens.get(1).map(|token| token.text).unwrap_or_default();
    match keyword {
        "LOAD-OF-PROGRAM" | "INITIALIZATION" => Some(Event::BeforeStart),
        "START-OF-SELECTION" => Some(Event::StartOfSelection),
        "END-OF-SELECTION" | "TOP-OF-PAGE" | "END-OF-PAGE" => Some(Event::AfterStart),
        "AT" => match second.to_ascii_uppercase().as_str() {
            "SELECTION-SCREEN" => Some(Event::BeforeStart),
            "LINE-SELECTION" | "USER-COMMAND" => Some(Event::AfterStart),
            key => key.strip_prefix("PF")?.parse::<u8>().ok().map(|_| Event::AfterStart),
        },
        // A node of a logical database, as in `GET pernr`.
        "GET" if Rule::of_statement(tokens).is_none() => {
            tokens.get(2).is_none_or(|addition| addition.is_any(&["LATE", "FIELDS"])).then_some(Event::AfterStart)
        }
        _ => None,
    }
}

fn opened_block(keyword: &str, tokens: &[Token]) -> Option<BlockKind> {
    let has_name = tokens.get(1).is_some_and(|name| name.kind == token::Kind::Word);
    Some(match keyword {
        "CLASS" if has_name && is_at(tokens, 2, "IMPLEMENTATION") => BlockKind::ClassImplementation,
        "CLASS" if has_name => BlockKind::ClassDefinition,
        "INTERFACE" if has_name => BlockKind::Interface,
        "METHOD" if has_name => BlockKind::Method,
        "FORM" if has_name => BlockKind::Form,
        "FUNCTION" if has_name => BlockKind::Function,
        "MODULE" if has_name => BlockKind::Module,
        // The sources of the dictionary start with `define table` and the like.
        "DEFINE" if has_name && tokens.len() == 2 => BlockKind::Macro,
        "IF" => BlockKind::If,
        "CASE" => BlockKind::Case,
        "TRY" => BlockKind::Try,
        "CATCH" if is_at(tokens, 1, "SYSTEM-EXCEPTIONS") => BlockKind::CatchSystemExceptions,
        "AT" => BlockKind::At,
        "ON" if is_at(tokens, 1, "CHANGE") => BlockKind::OnChange,
        "LOOP" => BlockKind::Loop,
        "DO" => BlockKind::Do,
        "WHILE" => BlockKind::While,
        "PROVIDE" => BlockKind::Provide,
        _ => return None,
    })
}

fn closed_block(keyword: &str) -> Option<BlockKind> {
    Some(match keyword {
        "ENDCLASS" => BlockKind::ClassDefinition,
        "ENDINTERFACE" => BlockKind::Interface,
        "ENDMETHOD" => BlockKind::Method,
        "ENDFORM" => BlockKind::Form,
        "ENDFUNCTION" => BlockKind::Function,
        "ENDMODULE" => BlockKind::Module,
        "END-OF-DEFINITION" => BlockKind::Macro,
        "ENDIF" => BlockKind::If,
        "ENDCASE" => BlockKind::Case,
        "ENDTRY" => BlockKind::Try,
        "ENDCATCH" => BlockKind::CatchSystemExceptions,
        "ENDAT" => BlockKind::At,
        "ENDON" => BlockKind::OnChange,
        "ENDLOOP" => BlockKind::Loop,
        "ENDDO" => BlockKind::Do,
        "ENDWHILE" => BlockKind::While,
        "ENDSELECT" | "ENDWITH" => BlockKind::Select,
        "ENDPROVIDE" => BlockKind::Provide,
        _ => return None,
    })
}

fn jumping(keyword: &str, tokens: &[Token]) -> Option<Jump> {
    Some(match keyword {
        "RETURN" => Jump::Return,
        "EXIT" => Jump::Exit,
        "CONTINUE" => Jump::Continue,
        "CHECK" => Jump::Check,
        "RAISE" if !is_at(tokens, 1, "EVENT") && !is_at(tokens, 1, "ENTITY") => Jump::Raise,
        "RETRY" | "RESUME" => Jump::Resume,
        "LEAVE" | "STOP" | "REJECT" => Jump::Leave,
        _ => return None,
    })
}

fn acting(tokens: &[Token]) -> StatementKind {
    // Common table expressions, as in `WITH +a AS ( … ) SELECT …`.
    if tokens[0].is("WITH") {
        return StatementKind::Select;
    }
    let Some(rule) = Rule::of_statement(tokens) else { return StatementKind::Unknown };

    match rule.head() {
        "COMPUTE" | "MOVE" | "MOVE-CORRESPONDING" => StatementKind::Assignment,
        "CALL METHOD" | "CALL FUNCTION" | "CALL CUSTOMER-FUNCTION" | "CALL BADI" | "RAISE EVENT" => StatementKind::Call,
        "PERFORM" => StatementKind::Perform,
        "MESSAGE" => StatementKind::Message,
        "CLEAR" | "FREE" | "REFRESH" => StatementKind::Clear,
        "SELECT" => StatementKind::Select,
        "UPDATE" | "DELETE FROM" => StatementKind::ChangeDatabase,
        "INSERT" | "MODIFY" | "DELETE" if is_on_database(tokens) => StatementKind::ChangeDatabase,
        "READ TABLE" => StatementKind::ReadTable,
        "APPEND" => StatementKind::Append,
        "INSERT" => StatementKind::Insert,
        "COLLECT" => StatementKind::Collect,
        "MODIFY" => StatementKind::Modify,
        "DELETE" => StatementKind::Delete,
        "SORT" => StatementKind::Sort,
        _ => StatementKind::Other,
    }
}
