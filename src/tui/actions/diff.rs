//! Comparing two variables, or one with itself at the stop before.

use super::values::{ask_name, typed_or_selected};
use crate::engine::Diff;
use crate::tui::app::App;
use crate::tui::overlays::{self, Section};
use crate::tui::text;

const ABSENT: &str = "(none)";

pub fn diff(app: &mut App, typed: &str) {
    let Some(at) = app.cx().shown_at() else {
        return app.cx().say("A diff compares the values at a stop. Stop a run, or go back to one.");
    };
    let Some(typed) = typed_or_selected(app, typed) else { return ask_name(app, "Diff A [B]", diff) };

    let names = split_names(&typed);
    let title = format!("Diff of {}", names.join(" and ").to_uppercase());
    app.try_spawn(
        |engine| async move { engine.diff(at, &names).await },
        |app, diff| overlays::view(app, title, sections(&diff)),
    );
}

/// Splits at the blanks and commas that are outside brackets and literals.
fn split_names(text: &str) -> Vec<String> {
    let (mut depth, mut quote) = (0, None);
    let names = text.split(|character: char| {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '\'' | '`' | '|') => quote = Some(character),
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') => depth -= 1,
            _ => {}
        }
        depth == 0 && quote.is_none() && (character.is_whitespace() || character == ',')
    });
    names.filter(|name| !name.is_empty()).map(Into::into).collect()
}

fn sections(diff: &Diff) -> Vec<Section> {
    let mut sections = vec![("", diff.verdict())];
    if diff.differences.is_empty() && diff.stop_before.is_some() {
        sections.push(("", format!("Compared with {}.", diff.a)));
    } else if !diff.differences.is_empty() {
        let mut rows = vec![vec![String::new(), diff.a.clone(), diff.b.clone()]];
        for difference in &diff.differences {
            let other = difference.other_path.as_ref().map(|path| format!(" ({path})")).unwrap_or_default();
            let path = format!("{}{other}", difference.path);
            rows.push(vec![path, cell_text(difference.a.as_deref()), cell_text(difference.b.as_deref())]);
        }
        sections.push(("", text::columns(&rows)));
    }

    if let Some(advice) = diff.advice {
        let more = diff.not_compared_count - diff.not_compared.len();
        let more = if more > 0 { format!(", and {more} more") } else { String::new() };
        sections.push(("Not compared", format!("{}{more}\n{advice}", diff.not_compared.join(", "))));
    }
    sections
}

fn cell_text(value: Option<&str>) -> String {
    match value {
        None => ABSENT.into(),
        Some("") => "''".into(),
        Some(value) => text::clean(value).into_owned(),
    }
}
