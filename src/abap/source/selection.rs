//! The fields of a report's selection screen, and the includes that may declare more.

use super::{DeclarationKeyword, SourceModel, Statement, StatementKind};
use crate::abap::token::{Token, end_of_run};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SelectionField {
    pub name: String,
    /// Whether it is one of `SELECT-OPTIONS`.
    pub is_range: bool,
    /// What follows `TYPE`, `LIKE` or `FOR`.
    pub type_name: String,
    /// As it is written, which may be the name of a variable.
    pub default: Option<String>,
    pub is_mandatory: bool,
    pub keeps_case: bool,
    pub is_checkbox: bool,
    pub radio_group: Option<String>,
}

impl SourceModel {
    /// Those of the standard screen that a user sees.
    pub fn selection_fields(&self) -> Vec<SelectionField> {
        let mut fields = Vec::new();
        let mut is_on_other_screen = false;
        for statement in
            self.statements().filter(|statement| statement.block().is_none_or(|block| !block.kind.is_procedure()))
        {
            let is_field = statement.kind() == StatementKind::Declaration(DeclarationKeyword::SelectionScreen);
            let tokens = statement.tokens();
            match &tokens[..] {
                [keyword, bracket, _, screen, ..] if keyword.is("SELECTION-SCREEN") && screen.is("SCREEN") => {
                    is_on_other_screen = bracket.is("BEGIN");
                }
                [keyword, name, additions @ ..] if is_field && !is_on_other_screen => {
                    fields.extend(self.selection_field(keyword, name, additions));
                }
                _ => {}
            }
        }
        fields
    }

    fn selection_field(&self, keyword: &Token, name: &Token, additions: &[Token]) -> Option<SelectionField> {
        let has = |word: &str| additions.iter().any(|token| token.is(word));
        let after = |words: &[&str]| {
            let start = additions.iter().position(|token| token.is_any(words))? + 1;
            let first = additions.get(start)?;
            Some(self.text[first.offset..additions[end_of_run(additions, start) - 1].end()].to_owned())
        };

        let default =
            after(&["DEFAULT"]).map(|low| after(&["TO"]).map_or(low.clone(), |high| format!("{low} to {high}")));
        (!has("NO-DISPLAY")).then(|| SelectionField {
            name: name.text.to_uppercase(),
            is_range: keyword.is("SELECT-OPTIONS"),
            type_name: after(&["TYPE", "LIKE", "FOR"]).unwrap_or_default().to_uppercase(),
            default,
            is_mandatory: has("OBLIGATORY"),
            keeps_case: has("LOWER"),
            is_checkbox: has("CHECKBOX"),
            radio_group: after(&["GROUP"]).map(|group| group.to_uppercase()),
        })
    }

    /// Each `INCLUDE` of a program, with that program's name.
    pub fn includes(&self) -> impl Iterator<Item = (Statement<'_>, String)> {
        let includes = self.statements().filter(|statement| statement.kind() == StatementKind::Include);
        includes.filter_map(|statement| Some((statement, statement.tokens().get(1)?.text.to_uppercase())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_visible_fields_of_the_standard_screen_count() {
        let text = "REPORT z. PARAMETERS: p_a(4) TYPE c DEFAULT 'x' LOWER CASE, p_b LIKE t001-bukrs OBLIGATORY, p_c NO-DISPLAY.
            SELECTION-SCREEN BEGIN OF SCREEN 200. PARAMETERS p_d. SELECTION-SCREEN END OF SCREEN 200.
            SELECT-OPTIONS s_e FOR sy-datum DEFAULT sy-datum TO '99991231'. PARAMETERS p_f RADIOBUTTON GROUP g1.";
        let [a, b, e, f] = &SourceModel::parse(text.into()).selection_fields()[..] else { panic!() };
        assert_eq!(
            (a.default.as_deref(), a.keeps_case, &*b.type_name, b.is_mandatory),
            (Some("'x'"), true, "T001-BUKRS", true)
        );
        assert_eq!(
            (e.default.as_deref(), e.is_range, f.radio_group.as_deref()),
            (Some("sy-datum to '99991231'"), true, Some("G1"))
        );
    }
}
