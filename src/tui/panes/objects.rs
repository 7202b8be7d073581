//! The object tree, which loads as it is opened.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use ratatui::style::Style;
use ratatui::text::Line;

use super::list::{Branch, List, Row, Viewport, row_to_fold};
use crate::engine::{Engine, Object, ObjectKind, Place, Result, SourceUri};
use crate::tui::context::{Context, Request};
use crate::tui::text::span;

const PACKAGE: &str = "DEVC/K";
const METHOD: &str = "CLAS/OM";
const MAX_DEPTH: usize = 12;

#[derive(Default)]
pub struct ObjectsPane {
    viewport: Viewport,
    packages: Vec<Object>,
    /// An open object that has no entry here is being loaded.
    members: HashMap<Key, Vec<Object>>,
    open: HashSet<Key>,
    /// Every object that has been seen and can be opened, for the fuzzy search.
    known: IndexMap<Key, Object>,
    /// The source that is open, whose object is highlighted.
    marked: Option<SourceUri>,
}

pub struct Item {
    object: Object,
    branch: Branch,
}

/// Tells objects apart even where their URI is not known.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    kind: String,
    name: String,
}

fn key(object: &Object) -> Key {
    Key { kind: object.kind.clone(), name: object.name.clone() }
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
        Some(ObjectKind::Table) => "table",
        Some(ObjectKind::Structure) => "structure",
        Some(ObjectKind::View) => "CDS view",
        Some(ObjectKind::Behaviour) => "behaviour",
        Some(ObjectKind::Service) => "service",
        Some(ObjectKind::Other) => "source",
    }
}

impl ObjectsPane {
    pub fn known(&self) -> impl Iterator<Item = &Object> {
        self.known.values()
    }

    pub fn remember(&mut self, objects: &[Object]) {
        let whole = objects.iter().filter(|object| !object.uri.contains('#'));
        self.known.extend(whole.map(|object| (key(object), object.clone())));
    }

    pub fn mark(&mut self, source: &SourceUri) {
        self.marked = Some(source.clone());
    }

    pub fn add_package(&mut self, cx: &Context, name: &str) {
        let package = Object { name: name.into(), kind: PACKAGE.into(), ..Object::default() };
        if !self.packages.contains(&package) {
            self.packages.push(package.clone());
            self.open.insert(key(&package));
            load_members(cx, package);
        }
    }

    pub fn reload(&mut self, cx: &Context) {
        self.members.clear();
        self.open.clear();
        self.known.clear();
        for package in std::mem::take(&mut self.packages) {
            self.add_package(cx, &package.name);
        }
    }

    fn toggle(&mut self, cx: &Context, object: &Object) {
        if self.open.remove(&key(object)) {
            return;
        }
        self.open.insert(key(object));
        if !self.members.contains_key(&key(object)) {
            load_members(cx, object.clone());
        }
    }

    fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        self.add_items(&self.packages, 0, &mut items);
        items
    }

    fn add_items(&self, objects: &[Object], depth: usize, items: &mut Vec<Item>) {
        for object in objects {
            let has_members = matches!(&*object.kind, PACKAGE | "CLAS/OC" | "FUGR/F" | "PROG/P") && depth < MAX_DEPTH;

            let is_open = has_members.then(|| self.open.contains(&key(object)));
            items.push(Item { object: object.clone(), branch: Branch { depth, is_open } });
            if is_open == Some(true)
                && let Some(members) = self.members.get(&key(object))
            {
                self.add_items(members, depth + 1, items);
            }
        }
    }

    fn is_marked(&self, object: &Object) -> bool {
        match (object.source(), &self.marked) {
            (Some(own), Some(marked)) => own.object_uri() == marked.object_uri(),
            _ => false,
        }
    }
}

fn load_members(cx: &Context, parent: Object) {
    let key = key(&parent);
    cx.spawn(
        |engine| members(engine, parent),
        |pane: &mut ObjectsPane, cx, members| {
            if let Some(members) = cx.check(members) {
                pane.remember(&members);
                pane.members.insert(key, members);
            } else {
                pane.open.remove(&key);
            }
        },
    );
}

/// The methods of a class, or else what a package, a program or a function group holds, with packages first.
async fn members(engine: Engine, parent: Object) -> Result<Vec<Object>> {
    let Some(class) = parent.source().filter(|source| source.kind() == ObjectKind::Class) else {
        let mut members = engine.repository().members(&parent.kind, &parent.name).await?;
        members.retain(|member| (member.is_package() || member.source().is_some()) && key(member) != key(&parent));
        members.sort_by_key(|member| !member.is_package());
        return Ok(members);
    };

    let mut methods = Vec::new();
    for method in engine.repository().methods(&class).await? {
        let uri = method.implementation.source.at(method.implementation.line().unwrap_or(1));
        methods.push(Object { name: method.name.to_lowercase(), kind: METHOD.into(), uri, ..Object::default() });
    }
    Ok(methods)
}

impl List for ObjectsPane {
    type Item = Item;
    const ENTERS_ON_CLICK: bool = true;

    fn title(&self, _: &Context) -> String {
        "Objects".into()
    }

    fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    fn viewport_mut(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn rows(&self, cx: &Context) -> Vec<Row<Item>> {
        if self.packages.is_empty() {
            return self.viewport.notes(cx, "The packages of what you open appear here.");
        }
        self.items().into_iter().map(Row::Item).collect()
    }

    fn line(&self, Context { theme, .. }: &Context, Item { object, branch }: &Item, _: usize) -> Line<'static> {
        let style = if object.kind == PACKAGE {
            Style::new().bold()
        } else if object.kind == METHOD {
            theme.quiet
        } else if self.is_marked(object) {
            theme.accent.bold()
        } else {
            Style::new()
        };
        let state = match (branch.is_open, self.members.get(&key(object))) {
            (Some(true), None) => " …",
            (Some(true), Some(members)) if members.is_empty() && object.is_package() => " (empty)",
            _ => "",
        };
        vec![span(branch.mark(), theme.quiet), span(&object.name, style), span(state, theme.quiet)].into()
    }

    fn enter_item(&mut self, cx: &Context, Item { object, branch }: Item) {
        if object.is_package() || branch.is_open == Some(false) {
            self.toggle(cx, &object);
        }
        if let Some(place) = Place::parse(&object.uri) {
            cx.request(Request::VisitPlace(place));
        }
    }

    fn fold(&mut self, cx: &Context, open: bool) {
        if let Some(item) = row_to_fold(&self.items(), |item| item.branch, &mut self.viewport.cursor, open) {
            self.toggle(cx, &item.object);
        }
    }
}
