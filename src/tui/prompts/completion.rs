//! Finding the word before the caret, and what it could become.

use tokio_util::sync::CancellationToken;

use super::Input;
use super::candidates::{self, Search};
use crate::abap::keywords::BEFORE_A_DATABASE_TABLE;
use crate::engine::Result;
use crate::tui::actions::{Action, commands_for, split_path, suggestions};
use crate::tui::app::App;
use crate::tui::grid::Grids;
use crate::tui::overlays::{self, Overlays};

const MAX_CANDIDATES: usize = 500;

pub struct Completion {
    /// The byte at which the word starts. It ends at the caret.
    pub start: usize,
    pub candidates: Vec<String>,
}

/// Completes the word in the field that is being typed in. An answer that comes after the next key is dropped.
pub fn complete(app: &mut App) {
    let Some(field) = app.get_mut::<Overlays>().field() else { return };
    let (input, before, whole) = (field.input(), field.before_caret().to_owned(), field.text().to_owned());
    let outdated = field.await_completion();

    let (word, search) = search_for(app, input, &before, &whole);
    let wanted = Wanted { start: before.len() - word.len(), outdated };
    let word = word.to_owned();

    match search {
        Search::Exact(candidates) => wanted.deliver(app, candidates),
        Search::Files => app.jobs().spawn_local(
            move || first_sorted(candidates::files(&word)),
            move |app, candidates| wanted.deliver(app, candidates),
        ),
        Search::Names(known, None) => wanted.deliver(app, matching(&word, known)),
        Search::Names(known, Some(more)) => {
            let asking = wanted.outdated.clone().run_until_cancelled_owned(more);
            app.spawn(
                |_| asking,
                move |app, more| {
                    if let Some(more) = more {
                        wanted.deliver_names(app, &word, known, more);
                    }
                },
            );
        }
    }
}

/// A completion that a field waits for.
struct Wanted {
    /// The byte at which the word starts.
    start: usize,
    /// This is cancelled once the field has changed or closed.
    outdated: CancellationToken,
}

impl Wanted {
    fn deliver(self, app: &mut App, candidates: Vec<String>) {
        if self.outdated.is_cancelled() {
            return;
        }

        if candidates.is_empty() {
            app.cx().say("There is nothing to complete here.");
        }
        overlays::take_completion(app, Completion { start: self.start, candidates });
    }

    /// The `known` names are offered even if the system could not be asked for `more`.
    fn deliver_names(self, app: &mut App, word: &str, mut known: Vec<String>, more: Result<Vec<String>>) {
        let mut failure = None;
        match more {
            Ok(names) => known.extend(names),
            Err(error) => failure = Some(error),
        }

        let candidates = matching(word, known);
        let has_candidates = !candidates.is_empty();
        self.deliver(app, candidates);
        if !has_candidates && let Some(failure) = failure {
            app.cx().complain(failure.message);
        }
    }
}

/// The names that start with the word, in the letter case in which it is being typed.
fn matching(word: &str, names: Vec<String>) -> Vec<String> {
    let start = word.to_uppercase();
    let is_upper = word.contains(char::is_uppercase) && word == start;
    let names = names.into_iter().map(|name| name.to_uppercase()).filter(|name| name.starts_with(&start));
    first_sorted(names.map(|name| if is_upper { name } else { name.to_lowercase() }).collect())
}

fn first_sorted(mut candidates: Vec<String>) -> Vec<String> {
    candidates.sort();
    candidates.dedup();
    candidates.truncate(MAX_CANDIDATES);
    candidates
}

/// The ABAP name that the text ends in, with its components.
fn last_name(text: &str) -> &str {
    let start = text.trim_end_matches(|c: char| c.is_alphanumeric() || "_/$~-<>=[]*".contains(c));
    let name = &text[start.len()..];

    // In `a=b` the name is `b`, but the `=` of `=>` belongs to the name.
    let sign = name.rmatch_indices('=').find(|(at, _)| !name[at + 1..].starts_with('>'));
    sign.map_or(name, |(at, _)| &name[at + 1..])
}

/// Gives the word, which is the end of `before`, and where to look for it.
fn search_for<'a>(app: &App, input: Input, before: &'a str, whole: &str) -> (&'a str, Search) {
    let before = before.trim_start();
    let name = last_name(before);
    let lead = &before[..before.len() - name.len()];
    let previous = lead.split_whitespace().last().unwrap_or_default().to_uppercase();

    match input {
        Input::Command => command(app, before, whole),
        Input::Object => (name, candidates::objects(app, name, &[None])),
        Input::Class => (name, candidates::objects(app, name, &[Some("CLASS")])),
        Input::Name => (name, candidates::objects(app, name, &[None]).and(candidates::in_source(app))),
        Input::Trace => (name, candidates::variables(app, name).and(vec!["into".into(), "until".into()])),
        Input::Expression | Input::Assignment | Input::LogMessage => (name, candidates::variables(app, name)),
        Input::Columns | Input::Filter => (name, candidates::columns(app)),
        Input::Grep if previous == "IN" => (name, candidates::objects(app, name, &[Some("PACKAGE")])),
        Input::Search if app.get::<Grids>().has_focus() => (name, candidates::columns(app)),
        Input::Search | Input::Grep => (name, Search::Names(candidates::in_source(app), None)),
        Input::Sql if lead.ends_with('@') => (name, candidates::variables(app, name)),
        Input::Sql if previous.is_empty() || BEFORE_A_DATABASE_TABLE.contains(&&*previous) => {
            (name, candidates::objects(app, name, &[Some("TABLE"), Some("CDS")]))
        }
        Input::Sql => (name.rsplit('~').next().unwrap_or(name), candidates::fields_in_query(app, whole)),
        Input::File => (before.trim_start_matches(['"', '\'']), Search::Files),
        Input::Post if split_path(before).0 != before => search_for(app, Input::File, split_path(before).1, whole),
        Input::Path | Input::Post => (before, candidates::earlier_paths(app, before)),
        Input::Statement => (before, candidates::statements(app)),
        Input::System => (before, candidates::systems(app, before)),
        Input::Word(words) => (name, Search::Names(words.split('|').map(String::from).collect(), None)),
        Input::Value | Input::Message | Input::Text => (name, Search::Exact(Vec::new())),
    }
}

fn command<'a>(app: &App, before: &'a str, whole: &str) -> (&'a str, Search) {
    let Some((name, argument)) = before.split_once(' ') else {
        let exact = Action::named(before).filter(|action| action.name.eq_ignore_ascii_case(before));
        let actions = exact.map_or_else(|| suggestions(before), |action| vec![action]);
        return (before, Search::Exact(actions.iter().map(|action| format!("{} ", action.name)).collect()));
    };

    let input = if let [action] = commands_for(name)[..] { Input::of(action) } else { Input::Text };
    search_for(app, input, argument, whole)
}
