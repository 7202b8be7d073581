//! The object tree, which loads as it is opened.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use ratatui::style::Style;
use ratatui::text::Line;

use super::{Item, Pane, twig};
use crate::engine::{Engine, Object, ObjectKind, Place, Result};
use crate::tui::app::App;
use crate::tui::text::span;

const PACKAGE: &str = "DEVC/K";
const METHOD: &str = "CLAS/OM";
const MAX_DEPTH: usize = 12;

#[derive(Default)]
pub struct Tree {
    packages: Vec<Object>,
    /// By key. An open node with no entry is being loaded.
    members: HashMap<String, Vec<Object>>,
    open: HashSet<String>,
    /// Whatever has been seen that can be opened, for the fuzzy search.
    pub known: IndexMap<String, Object>,
}

#[derive(Clone)]
pub struct Row {
    object: Object,
    pub depth: usize,
    /// `None` for a leaf.
    pub is_open: Option<bool>,
}

fn key(object: &Object) -> String {
    format!("{} {}", object.kind, object.name)
}

pub fn kind_name(object: &Object) -> &'static str {
    match object.source().map(|source| source.kind()) {
        None => "package",
        Some(ObjectKind::Class) => "class",
        Some(ObjectKind::Interface) => "interface",
        Some(ObjectKind::Program) => "program",
        Some(ObjectKind::Include) => "include",
        Some(ObjectKind::Function) => "function",
        Some(ObjectKind::FunctionGroup) => "function group",
        Some(ObjectKind::Enhancement) => "enhancement",
        Some(ObjectKind::Other) => "source",
    }
}

impl Tree {
    pub fn remember(&mut self, objects: &[Object]) {
        let whole = objects.iter().filter(|object| !object.uri.contains('#'));
        self.known.extend(whole.map(|object| (key(object), object.clone())));
    }

    fn add_rows(&self, object: &Object, depth: usize, rows: &mut Vec<Row>) {
        let has_members = matches!(&*object.kind, PACKAGE | "CLAS/OC" | "FUGR/F" | "PROG/P") && depth < MAX_DEPTH;
        let is_open = has_members.then(|| self.open.contains(&key(object)));
        rows.push(Row { object: object.clone(), depth, is_open });
        let members = self.members.get(&key(object)).filter(|_| is_open == Some(true));
        members.into_iter().flatten().for_each(|member| self.add_rows(member, depth + 1, rows));
    }
}

async fn members(engine: Engine, parent: Object) -> Result<Vec<Object>> {
    let Some(class) = parent.source().filter(|source| source.kind() == ObjectKind::Class) else {
        let mut members = engine.members(&parent.kind, &parent.name).await?;
        members.retain(|member| (member.is_package() || member.source().is_some()) && key(member) != key(&parent));
        members.sort_by_key(|member| !member.is_package());
        return Ok(members);
    };
    let methods = engine.methods(&class).await?.into_iter().map(|method| {
        let uri = method.implementation.source.at(method.implementation.line().unwrap_or(1));
        Object { name: method.name.to_lowercase(), kind: METHOD.into(), uri, ..Object::default() }
    });
    Ok(methods.collect())
}

impl App {
    pub fn add_package(&mut self, name: &str) {
        let package = Object { name: name.into(), kind: PACKAGE.into(), ..Object::default() };
        if !self.objects.packages.contains(&package) {
            self.objects.packages.push(package.clone());
            self.objects.open.insert(key(&package));
            self.load_members(package);
        }
    }

    fn load_members(&mut self, parent: Object) {
        let key = key(&parent);
        self.spawn(
            |engine| members(engine, parent),
            |app, outcome| match outcome {
                Ok(members) => {
                    app.objects.remember(&members);
                    app.objects.members.insert(key, members);
                }
                Err(error) => {
                    app.objects.open.remove(&key);
                    app.fail(error);
                }
            },
        );
    }

    pub fn reload_objects(&mut self) {
        let packages = std::mem::take(&mut self.objects).packages;
        packages.iter().for_each(|package| self.add_package(&package.name));
    }

    pub(super) fn toggle_object(&mut self, Row { object, .. }: &Row) {
        if !self.objects.open.remove(&key(object)) {
            self.objects.open.insert(key(object));
            if !self.objects.members.contains_key(&key(object)) {
                self.load_members(object.clone());
            }
        }
    }

    pub(super) fn enter_object(&mut self, row: &Row) {
        if row.object.is_package() || row.is_open == Some(false) {
            self.toggle_object(row);
        }
        Place::parse(&row.object.uri).into_iter().for_each(|place| self.visit_place(place, false));
    }

    pub(super) fn object_rows(&self) -> Vec<Item> {
        let mut rows = Vec::new();
        self.objects.packages.iter().for_each(|package| self.objects.add_rows(package, 0, &mut rows));
        if rows.is_empty() {
            return self.notes(Pane::Objects, "The packages of what you open appear here.");
        }
        rows.into_iter().map(Item::Object).collect()
    }

    pub(super) fn object_line(&self, Row { object, depth, is_open }: &Row) -> Line<'static> {
        let is_shown = object
            .source()
            .zip(self.editor.uri.as_ref())
            .is_some_and(|(own, shown)| own.object_uri() == shown.object_uri());
        let style = match &*object.kind {
            PACKAGE => Style::new().bold(),
            METHOD => self.theme.quiet,
            _ if is_shown => self.theme.accent.bold(),
            _ => Style::new(),
        };
        let state = match self.objects.members.get(&key(object)).filter(|_| *is_open == Some(true)) {
            None if *is_open == Some(true) => " …",
            Some(members) if members.is_empty() && object.is_package() => " (empty)",
            _ => "",
        };
        vec![span(twig(*depth, *is_open), self.theme.quiet), span(&object.name, style), span(state, self.theme.quiet)]
            .into()
    }
}
