//! The ABAP Unit classes that a source defines.

use serde::{Deserialize, Serialize};

use super::declarations::Kind;
use super::{SourceModel, Statement};

/// What a test class says that its tests may do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    #[default]
    Harmless,
    Dangerous,
    Critical,
}

impl Risk {
    pub const ALL: [Self; 3] = [Self::Harmless, Self::Dangerous, Self::Critical];

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|risk| risk.name().eq_ignore_ascii_case(word))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Harmless => "harmless",
            Self::Dangerous => "dangerous",
            Self::Critical => "critical",
        }
    }
}

/// A class that is defined `FOR TESTING`. Names are in upper case.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TestClass {
    pub name: String,
    /// A class that names no risk level is critical.
    pub risk: Risk,
    /// The tests of an abstract class run only in its subclasses.
    pub is_abstract: bool,
    pub superclass: Option<String>,
    /// The methods that it declares `FOR TESTING` itself, without those that it inherits.
    pub tests: Vec<String>,
}

impl SourceModel {
    pub fn test_classes(&self) -> Vec<TestClass> {
        let all = &self.declarations.all;
        let mut classes = Vec::new();
        for (index, class) in all.iter().enumerate() {
            let head = self.statement(class.statement);
            if class.kind != Kind::Class || !is_for_testing(head) {
                continue;
            }

            let methods = self.declarations.members(Some(index)).map(|member| &all[member]);
            let tests = methods
                .filter(|method| method.kind == Kind::Method && is_for_testing(self.statement(method.statement)));
            classes.push(TestClass {
                name: class.name.clone(),
                risk: self.risk_level(head).unwrap_or(Risk::Critical),
                is_abstract: head.tokens()[2..].iter().any(|token| token.is("ABSTRACT")),
                superclass: head.superclass().map(|name| name.text.to_uppercase()),
                tests: tests.map(|method| method.name.clone()).collect(),
            });
        }
        classes
    }

    /// Before release 7.02 the level was given in a comment on the definition, as `"#AU Risk_Level Harmless`.
    fn risk_level(&self, head: Statement) -> Option<Risk> {
        let tokens = head.tokens();
        if let Some(words) = tokens.windows(3).find(|words| words[0].is("RISK") && words[1].is("LEVEL")) {
            return Risk::named(words[2].text);
        }

        let own_lines = head.first_line()..=head.next().map_or(head.last_line(), Statement::first_line);
        let comments = own_lines.filter_map(|line| self.line(line).split_once("\"#AU "));
        let mut words = comments.flat_map(|(_, comment)| comment.split_whitespace());
        words.find(|word| word.eq_ignore_ascii_case("Risk_Level"))?;
        Risk::named(words.next()?)
    }
}

fn is_for_testing(statement: Statement) -> bool {
    statement.tokens().windows(2).any(|words| words[0].is("FOR") && words[1].is("TESTING"))
}
