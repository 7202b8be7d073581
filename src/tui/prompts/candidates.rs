//! Where completions come from: what is on the screen, the system, and the disk.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{Input, PromptHistory};
use crate::abap::keywords::BEFORE_A_DATABASE_TABLE;
use crate::config::typed_path;
use crate::engine::{At, Branch, Engine, Progress, Result, Shape, Subject};
use crate::tui::actions::{Systems, split_path};
use crate::tui::app::App;
use crate::tui::grid::{Grid, Grids};
use crate::tui::panes::{ObjectsPane, SourcePane};

const MAX_HITS: usize = 100;
/// Names are taken from so many lines above and below the cursor at most.
const NEARBY_LINES: u32 = 300;
const MAX_FOLDER_ENTRIES: usize = 50_000;
const MAX_JOINED_TABLES: usize = 5;

pub enum Search {
    /// These fit the word, and are offered as they are.
    Exact(Vec<String>),
    /// The ABAP names that are at hand, and those that the system has to be asked for.
    Names(Vec<String>, Option<BoxFuture<'static, Result<Vec<String>>>>),
    Files,
}

impl Search {
    fn asking<Job>(app: &App, job: impl FnOnce(Engine) -> Job) -> Self
    where
        Job: Future<Output = Result<Vec<String>>> + Send + 'static,
    {
        Self::Names(Vec::new(), Some(job(app.cx().engine.clone()).boxed()))
    }

    pub fn and(mut self, names: Vec<String>) -> Self {
        if let Self::Names(known, _) = &mut self {
            known.extend(names);
        }
        self
    }
}

/// The objects of these kinds, where `None` is any kind. After `CLASS=>`, the methods of that class.
pub fn objects(app: &App, word: &str, kinds: &'static [Option<&'static str>]) -> Search {
    if let Some(arrow) = word.find("=>").or(word.find("->")) {
        let class = word[..arrow].to_owned();
        let start = word[..arrow + 2].to_owned();
        return Search::asking(app, |engine| async move {
            let source = engine.repository().source(&engine.repository().resolve(&class, None).await?).await?;
            Ok(source.procedures.iter().map(|method| format!("{start}{}", method.name)).collect())
        });
    }

    let mut known = Vec::new();
    if kinds.contains(&None) {
        known.extend(app.get::<ObjectsPane>().known().map(|object| object.name.clone()));
    }
    // With nothing typed, a search would be for the whole system.
    if word.is_empty() {
        return Search::Names(known, None);
    }

    let word = word.to_owned();
    let search = Search::asking(app, |engine| async move {
        let mut names = Vec::new();
        for kind in kinds {
            names.extend(
                engine.repository().search(&word, *kind, MAX_HITS).await?.into_iter().map(|object| object.name),
            );
        }
        Ok(names)
    });
    search.and(known)
}

/// The methods of the open source, and the names around its cursor.
pub fn in_source(app: &App) -> Vec<String> {
    let pane = app.get::<SourcePane>();
    let Some(source) = pane.source() else { return Vec::new() };
    let mut names = names_in_lines(app, 1, source.line_count());
    names.extend(source.procedures.iter().map(|procedure| procedure.name.clone()));
    names
}

fn names_in_lines(app: &App, first: u32, last: u32) -> Vec<String> {
    let pane = app.get::<SourcePane>();
    let Some(source) = pane.source() else { return Vec::new() };
    let lines =
        first.max(pane.line().saturating_sub(NEARBY_LINES))..=last.min(pane.line().saturating_add(NEARBY_LINES));
    let names = lines.flat_map(|line| source.names_in(line));
    names.map(|name| source.text[name.span].to_uppercase()).collect()
}

/// The variables of the shown frame, or after `-` or `->` the parts of one. Without a stop, the code's names.
pub fn variables(app: &App, word: &str) -> Search {
    let cx = app.cx();
    let (Some(stop), Some(values)) = (cx.stop(), cx.values()) else {
        let pane = app.get::<SourcePane>();
        let procedure = pane.source().and_then(|source| source.procedure_at(pane.line()));
        let (first, last) = procedure.map_or((1, u32::MAX), |procedure| (procedure.first_line, procedure.last_line));
        return Search::Names(names_in_lines(app, first, last), None);
    };

    if let Some((parent, _)) = word.rsplit_once('-') {
        let (at, parent) = (At { stop: stop.id, frame: cx.frame }, parent.to_uppercase());
        return Search::asking(app, |engine| parts(engine, at, parent));
    }

    let mut names = vec!["SY".to_owned()];
    for node in values.top_level() {
        names.push(node.path.without_me().into());
    }
    // Attributes and globals may not have been read, but the code names those that matter.
    let start = word.to_uppercase();
    let is_read = names.iter().any(|name| name.starts_with(&start));
    Search::Names(if is_read { names } else { names_in_lines(app, 1, u32::MAX) }, None)
}

async fn parts(engine: Engine, at: At, parent: String) -> Result<Vec<String>> {
    let node = engine.value_of(at, &parent).await?;
    let depth = match node.variable.shape {
        Shape::Structure | Shape::Object => 1,
        // The components lie below the reference's target.
        Shape::Reference => 2,
        _ => return Ok(Vec::new()),
    };

    let values = engine.open_deeply(at, vec![node.clone()], depth).await?;
    let mut branches = values.branches(vec![node], depth);
    let mut paths = Vec::new();
    while let Some(Branch { node, parts, .. }) = branches.pop() {
        paths.push(node.path.into());
        branches.extend(parts);
    }
    Ok(paths)
}

pub fn columns(app: &App) -> Search {
    let table = app.get::<Grids>().shown().and_then(Grid::table);
    Search::Names(table.iter().flat_map(|table| &table.columns).map(|column| column.name.clone()).collect(), None)
}

/// The fields of the tables that a query reads.
pub fn fields_in_query(app: &App, query: &str) -> Search {
    let words: Vec<_> = query.split_whitespace().map(str::to_uppercase).collect();
    let named = words.windows(2).filter(|pair| BEFORE_A_DATABASE_TABLE.contains(&&*pair[0]));
    let tables: Vec<_> = named.map(|pair| pair[1].clone()).take(MAX_JOINED_TABLES).collect();

    Search::asking(app, |engine| async move {
        let mut names = Vec::new();
        for table in tables {
            let description = engine.repository().describe(&Subject::Named(table, None), &Progress::default()).await?;
            names.extend(description.fields.iter().map(|field| field.name.clone()));
        }
        Ok(names)
    })
}

pub fn statements(app: &App) -> Search {
    Search::asking(app, |engine| async move { engine.statements().await })
}

pub fn systems(app: &App, word: &str) -> Search {
    let names = app.get::<Systems>().names().iter();
    Search::Exact(names.filter(|name| starts_alike(name, word)).cloned().collect())
}

/// The HTTP paths that have been entered before, at any prompt.
pub fn earlier_paths(app: &App, word: &str) -> Search {
    let history = app.get::<PromptHistory>();
    let mut arguments: Vec<&str> = Vec::new();
    for line in history.lines(Input::Command) {
        arguments.extend(line.strip_prefix("http ").or(line.strip_prefix("post ").map(|rest| split_path(rest).0)));
    }
    arguments.extend(history.lines(Input::Path).iter().map(String::as_str));
    arguments.extend(history.lines(Input::Post).iter().map(|line| split_path(line).0));

    arguments.retain(|path| starts_alike(path, word));
    arguments.sort_unstable();
    arguments.dedup();
    Search::Exact(arguments.into_iter().map(String::from).collect())
}

fn starts_alike(name: &str, word: &str) -> bool {
    name.to_lowercase().starts_with(&word.to_lowercase())
}

/// Reads a folder, so it blocks. A folder that cannot be read has nothing to offer.
pub fn files(word: &str) -> Vec<String> {
    let start = word.rsplit(std::path::is_separator).next().unwrap_or(word);
    let folder = &word[..word.len() - start.len()];
    let Ok(entries) = std::fs::read_dir(typed_path(if folder.is_empty() { "." } else { folder })) else {
        return Vec::new();
    };

    let mut paths = Vec::new();
    for entry in entries.flatten().take(MAX_FOLDER_ENTRIES) {
        let Ok(name) = entry.file_name().into_string() else { continue };
        let is_hidden = name.starts_with('.') && start.is_empty();
        if starts_alike(&name, start) && !is_hidden && !name.contains(char::is_control) {
            let ending = if entry.path().is_dir() { std::path::MAIN_SEPARATOR_STR } else { "" };
            paths.push(format!("{folder}{name}{ending}"));
        }
    }
    paths
}
