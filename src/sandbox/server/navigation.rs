//! Where a name is defined, and what it is.

use std::sync::Arc;

use super::ddic;
use super::http::{Answer, Request, Response, failure, not_found};
use super::xml::{Element, element};
use crate::abap::scope::Id;
use crate::abap::source::declarations::{Kind, Section};
use crate::abap::token::{self, tokenize};
use crate::sandbox::Release;
use crate::sandbox::index::{Target, View, usages};
use crate::sandbox::repository::{Repository, SourceFile};
use crate::sandbox::syntax::Signature;

/// The source and the byte that `SOURCE#start=LINE,COLUMN` names. `unsaved` takes the place of the source's text.
pub fn position(repository: &Repository, uri: &str, unsaved: &str) -> Result<(Arc<SourceFile>, usize), Response> {
    let path = uri.split(['?', '#']).next().unwrap_or_default();
    let saved = repository.file(path).ok_or_else(|| not_found(path))?;
    let file = if unsaved.is_empty() { saved.clone() } else { saved.with_text(unsaved) };

    let offset =
        start_of(&file, uri).ok_or_else(|| failure(400, "uriMappingError", format!("{uri} names no position"), &[]))?;
    Ok((file, offset))
}

fn start_of(file: &SourceFile, uri: &str) -> Option<usize> {
    let (line, column) = uri.split_once("#start=")?.1.split(';').next()?.split_once(',')?;
    file.offset(line.parse().ok()?, column.parse().ok()?)
}

pub fn no_target(text: &str) -> Response {
    failure(400, "NavigationFailure", text, &[])
}

pub fn target(repository: &Repository, request: &Request, release: Release) -> Answer {
    let (file, offset) = position(repository, request.required("uri")?, &request.body)?;
    let view = View::of(repository, &file);
    let scope = view.scope();

    let uri = match view.target(offset).ok_or_else(|| no_target("The sandbox cannot tell what stands here"))? {
        Target::Declared(id)
            if scope.get(id).kind == Kind::Method && request.optional("filter") == "implementation" =>
        {
            code_of(repository, &view, id)?
        }
        Target::Declared(id) => {
            let declaration = scope.get(id);
            if id.unit == 0 && (declaration.offset..declaration.offset + declaration.name.len()).contains(&offset) {
                return Err(already_at_definition());
            }
            view.files[id.unit].uri_at(declaration.offset)
        }
        Target::Object(file) => file.uri_at(0),
        Target::Dictionary(entry, field) => ddic::place(entry, field.as_deref(), release),
    };
    Ok(Response::xml(element("adtcore:objectReference").with("adtcore:uri", uri)))
}

fn already_at_definition() -> Response {
    let key = [("T100KEY-ID", "ED"), ("T100KEY-NO", "263")];
    failure(400, "NavigationFailure", "Definition location found; where-used list may be possible", &key)
}

/// A method's own code, or else that of the one class which implements it.
fn code_of(repository: &Repository, view: &View, method: Id) -> Result<String, Response> {
    let scope = view.scope();
    if let Some(code) = scope.code_of(method) {
        return Ok(view.files[code.unit].uri_at(scope.get(code).offset));
    }

    let mut codes = Vec::new();
    for usage in usages(repository, &view.full_name(&Target::Declared(method))) {
        let all = &usage.file.model().declarations.all;
        let ends_there = |offset, name: &str| offset + name.len() == usage.offset + usage.length;
        let code = all.iter().find(|code| code.kind == Kind::MethodCode && ends_there(code.offset, &code.name));
        codes.extend(code.map(|code| usage.file.uri_at(code.offset)));
    }

    match &codes[..] {
        [only] => Ok(only.clone()),
        [] => Err(no_target("The method has no implementation")),
        _ => Err(no_target("The method has several implementations")),
    }
}

pub fn element_info(repository: &Repository, request: &Request) -> Answer {
    let (file, offset) = position(repository, request.required("uri")?, &request.body)?;
    let view = View::of(repository, &file);
    let root = match view.target(offset) {
        Some(Target::Declared(id)) => declared(repository, &view, view.original(id)),
        Some(Target::Object(file)) => info(&file.object, Some(file.kind), &[], file.description()),
        Some(Target::Dictionary(entry, field)) => ddic::info(entry, field.as_deref()),
        None => return Ok(Response::empty()),
    };
    Ok(info_answer(root))
}

pub fn info_answer(root: Element) -> Response {
    Response::typed("application/vnd.sap.adt.elementinfo+xml", root)
}

pub fn info(name: &str, kind: Option<&str>, properties: &[(&str, String)], short_text: &str) -> Element {
    let entries =
        properties.iter().map(|(key, value)| element("abapsource:entry").with("abapsource:key", key).text(value));
    let text = element("abapsource:documentation").with_fixed("abapsource:rel=shorttext abapsource:type=text/plain");
    let root = element("abapsource:elementInfo").with_some("adtcore:type", kind).with("adtcore:name", name);
    root.child(element("abapsource:properties").children(entries))
        .children((!short_text.is_empty()).then(|| text.text(short_text)))
}

/// Describes what the code declares, with a method's parameters or a structure's components.
fn declared(repository: &Repository, view: &View, id: Id) -> Element {
    let (scope, file) = (view.scope(), &view.files[id.unit]);
    let declaration = scope.get(id);
    let owner = scope.owner(id).map(|owner| scope.get(owner));
    let kind = match (owner.map(|owner| owner.kind), declaration.kind) {
        (None, _) if declaration.name == file.object => Some(file.kind),
        (None, Kind::Class) => Some("CLAS/OL"),
        (Some(Kind::Class), Kind::Method) => Some("CLAS/OM"),
        (Some(Kind::Class), Kind::Data) => Some("CLAS/OA"),
        (Some(Kind::Class), Kind::Type) => Some("CLAS/OT"),
        (Some(Kind::Interface), Kind::Method) => Some("INTF/IO"),
        (Some(Kind::Interface), Kind::Data) => Some("INTF/IA"),
        (Some(Kind::Interface), Kind::Type) => Some("INTF/IT"),
        _ => None,
    };

    let programs = repository.programs_with(file);
    let class = owner.and_then(|owner| programs.first()?.classes.get(owner.name.as_str()));
    let signature = class.and_then(|class| class.signatures.get(declaration.name.as_str()));

    let mut properties = Vec::new();
    let mut parts = Vec::new();
    match (declaration.kind, signature) {
        (Kind::Method, Some(signature)) => {
            properties.push(("level", if signature.is_static { "static" } else { "instance" }.into()));
            properties.push(("visibility", signature.visibility.into()));
            parts = parameter_infos(view, id, signature, kind == Some("INTF/IO"));
        }
        (Kind::Data | Kind::Type | Kind::Parameter(_), _) => {
            let member = class.and_then(|class| class.declarations.iter().find(|own| *own.name == declaration.name));
            properties.extend(member.map(|member| ("visibility", member.visibility.into())));
            properties.push(("abapType", typing(view, id)));
            let component = |id| info(&scope.get(id).name, None, &[("abapType", typing(view, id))], "");
            parts.extend(scope.members(id).map(component));
        }
        _ => {}
    }

    // Only an object or a member has a short text: the comment above a component or a parameter is about its owner.
    let above = if kind.is_some() { file.text[..declaration.offset].rsplit('\n').nth(1) } else { None };
    let short_text = above.and_then(|line| line.trim().strip_prefix("\"!")).unwrap_or_default();
    info(&declaration.name, kind, &properties, short_text.trim()).children(parts)
}

fn parameter_infos(view: &View, method: Id, signature: &Signature, is_in_interface: bool) -> Vec<Element> {
    let scope = view.scope();
    let mut infos = Vec::new();
    for (member, parameter) in scope.members(method).zip(&signature.parameters.formals) {
        let Kind::Parameter(section) = scope.get(member).kind else { continue };
        let is_optional = parameter.optional || matches!(section, Section::Exporting | Section::Returning);

        let properties = [
            ("paramType", section.keyword().to_lowercase()),
            ("optional", is_optional.to_string()),
            ("byValue", parameter.by_value.to_string()),
            ("preferred", (signature.parameters.preferred.as_ref() == Some(&parameter.name)).to_string()),
            ("abapType", typing(view, member)),
        ];
        infos.push(info(&parameter.name, is_in_interface.then_some("INTF/IOP"), &properties, ""));
    }
    infos
}

/// A declaration's typing as it is written, on one line and without comments.
fn typing(view: &View, id: Id) -> String {
    let mut text = view.files[id.unit].text[view.scope().get(id).typing.clone()].to_uppercase();
    let comments = tokenize(&text).into_iter().filter(|token| token.kind == token::Kind::Comment);
    for span in comments.map(|comment| comment.offset..comment.end()).rev().collect::<Vec<_>>() {
        text.replace_range(span, "");
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
