//! The classic causes of a slow run. One is named only where both the code and the figures show it.

use super::lines::Sources;
use super::{Hot, Profile, duration};
use crate::abap::source::{BlockKind, Statement, StatementKind};
use crate::engine::Source;

/// Below these, a line is no cause, whatever its form.
const MIN_COUNT: u64 = 20;
const MIN_SHARE: f64 = 0.05;
/// In microseconds. A search by a sorted or hashed key takes about one.
const MIN_TIME_OF_A_LINEAR_SEARCH: u64 = 10;

pub(super) fn name_causes(profile: &mut Profile, sources: &Sources) {
    let cause_of = |hot: &Hot| {
        let (uri, line) = hot.place.as_ref().filter(|_| hot.count >= MIN_COUNT)?;
        let source = sources.get(uri)?;
        cause(profile, hot, source, source.statement_at(*line)?)
    };

    let causes: Vec<Option<String>> = profile.own.iter().map(cause_of).collect();
    for (hot, cause) in profile.own.iter_mut().zip(causes) {
        hot.cause = cause;
    }
}

fn cause(profile: &Profile, hot: &Hot, source: &Source, statement: Statement) -> Option<String> {
    let matters = |time| profile.share_of(time) >= MIN_SHARE;
    let (count, each) = (hot.count, hot.net / hot.count);

    if statement.kind().is_query() && matters(hot.net) {
        let access = profile.database.iter().find(|access| access.place == hot.place)?;
        return Some(format!(
            "A SELECT in a loop: {} accesses to {}. Read the rows once, before the loop.",
            access.count, access.table
        ));
    }
    if searches_by_content(statement) && matters(hot.net) && each >= MIN_TIME_OF_A_LINEAR_SEARCH {
        let each = duration(each);
        return Some(format!(
            "A linear search in a loop: {count} searches of {each} each. Give the table a sorted or hashed key."
        ));
    }

    let is_in_loop = statement.blocks().any(|block| block.kind.is_loop() && block.head != statement.index);
    if statement.kind() == StatementKind::Open(BlockKind::Loop) && is_in_loop {
        // SAP does not time the plain statements of the body, which count for their procedure.
        let head =
            source.procedure_at(statement.first_line()).map(|procedure| (source.uri.clone(), procedure.first_line));
        let plain =
            profile.own.iter().find(|other| other.place.is_some() && other.place == head).map_or(0, |other| other.net);
        let time = hot.net + plain;
        return (matters(time) && time / count >= MIN_TIME_OF_A_LINEAR_SEARCH).then(|| {
            format!("Nested loops: this inner one begins {count} times. Give its table a sorted key for the WHERE.")
        });
    }
    None
}

fn searches_by_content(statement: Statement) -> bool {
    let tokens = statement.tokens();
    let has = |word| tokens.iter().any(|token| token.is(word));
    if statement.kind() == StatementKind::ReadTable {
        return has("KEY") && !has("BINARY");
    }
    tokens.windows(3).any(|three| three[0].text == "[" && three[2].text == "=")
}
