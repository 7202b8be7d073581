//! What helps with typing: the history of each prompt, and completion.

mod candidates;
mod completion;
mod history;
mod privacy;

pub use completion::{Completion, complete};
pub use history::PromptHistory;

use super::actions::Action;

/// What a prompt or a command takes. It decides what Tab offers, which history is used, and what may be saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    Command,
    /// An object, `CLASS=>METHOD`, or anything else that can be opened.
    Object,
    Class,
    /// A name in the open source, or an object.
    Name,
    /// A variable, or an expression or a condition over variables.
    Expression,
    /// `[STEPS] [into] [until CONDITION]`.
    Trace,
    /// `NAME = VALUE`.
    Assignment,
    Value,
    Columns,
    Filter,
    Search,
    /// `TEXT [in PACKAGE]`.
    Grep,
    Sql,
    File,
    Path,
    /// `PATH FILE`.
    Post,
    Statement,
    Message,
    System,
    /// One of these words, which are separated by `|`.
    Word(&'static str),
    LogMessage,
    /// Anything else. Nothing is offered, and nothing is saved.
    Text,
}

impl Input {
    /// What follows the action's name on the command line.
    fn of(action: &Action) -> Self {
        match action.name {
            "http" => Self::Path,
            "post" => Self::Post,
            "set" => Self::Assignment,
            "sql" => Self::Sql,
            "grep" => Self::Grep,
            "find" => Self::Search,
            "filter" => Self::Filter,
            "trace" => Self::Trace,
            "exception" => Self::Class,
            "statement" => Self::Statement,
            "message" => Self::Message,
            "system" => Self::System,
            "columns" => Self::Columns,
            "diff" => Self::Expression,
            "definition" | "usages" | "implementations" | "describe" => Self::Name,
            _ => Self::of_argument(action.argument),
        }
    }

    /// Goes by how the help writes a command's argument, such as `[OBJECT]` or `on|off`.
    fn of_argument(argument: &'static str) -> Self {
        let argument = argument.trim_matches(['[', ']']);
        if argument.starts_with("OBJECT") {
            Self::Object
        } else if argument.starts_with("COLUMN") {
            Self::Columns
        } else if argument.starts_with("FILE") {
            Self::File
        } else if argument.starts_with("NAME") || argument == "EXPRESSION" {
            Self::Expression
        } else if argument.contains('|') {
            Self::Word(argument)
        } else {
            Self::Text
        }
    }

    /// Names its history in the saved file.
    fn list(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Object => "object",
            Self::Class => "class",
            Self::Name => "name",
            Self::Expression => "expression",
            Self::Trace => "trace",
            Self::Assignment => "assignment",
            Self::Value => "value",
            Self::Columns => "columns",
            Self::Filter => "filter",
            Self::Search => "search",
            Self::Grep => "grep",
            Self::Sql => "sql",
            Self::File => "file",
            Self::Path => "path",
            Self::Post => "post",
            Self::Statement => "statement",
            Self::Message => "message",
            Self::System => "system",
            Self::LogMessage => "log",
            Self::Word(_) | Self::Text => "text",
        }
    }
}
