//! The tools for sessions and objects.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use time::UtcDateTime;

use super::{no_result, shapes, success};
use crate::adt::repository;
use crate::clock;
use crate::engine::{Error, Result, SourceUri, typed};
use crate::mcp::Context;

/// Clients of the original send what they like.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "No arguments")]
pub struct Anything {}

pub async fn login(context: Arc<Context>, _: Anything) -> Result<Value> {
    context.engine.log_on().await.and_then(|()| no_result())
}

pub async fn logout(context: Arc<Context>, _: Anything) -> Result<Value> {
    if context.is_shared {
        context.release_own_run().await?;
        if !context.others_rely_on_breakpoints {
            context.engine.stop_listening().await?;
        }
    } else {
        context.engine.log_off().await?;
    }
    Ok(json!({"status": "Logged out successfully"}))
}

pub async fn drop_session(context: Arc<Context>, _: Anything) -> Result<Value> {
    if context.is_shared {
        context.release_own_run().await?;
    } else {
        context.engine.drop_sessions().await?;
    }
    Ok(json!({"status": "Session cleared"}))
}

pub async fn healthcheck(_: Arc<Context>, _: Anything) -> Result<Value> {
    Ok(json!({"status": "healthy", "timestamp": clock::utc(UtcDateTime::now(), clock::RFC_3339_MILLISECONDS)}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    query: String,
    obj_type: Option<String>,
    /// Default 100
    max: Option<usize>,
}

pub async fn search(context: Arc<Context>, Search { query, obj_type, max }: Search) -> Result<Value> {
    // Cut at its slash, the type of function modules would find only their groups.
    let kind =
        obj_type.as_deref().map(|kind| if kind == "FUGR/FF" { kind } else { kind.split('/').next().unwrap_or(kind) });
    let call =
        repository::search(&typed("query", &query, 300)?, kind.filter(|kind| !kind.is_empty()), max.unwrap_or(100));
    let (_, answer) = context.engine.browse(call.verbatim()).await?;
    Ok(
        json!({"status": "success", "results": shapes::hits(&answer.root()), "message": "Object search completed successfully"}),
    )
}

fn invalid_url(url: &str) -> Error {
    Error::invalid(format!("Invalid Object URL:{url}"))
}

pub(super) fn source_uri(url: &str) -> Result<SourceUri> {
    SourceUri::parse(url).ok_or_else(|| invalid_url(url))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Version {
    Active,
    Inactive,
    WorkingArea,
}

impl Version {
    fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Inactive => "inactive",
            Self::WorkingArea => "workingArea",
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    object_source_url: String,
    options: Option<SourceOptions>,
    /// Counted from 1
    start_line: Option<usize>,
    max_lines: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct SourceOptions {
    /// Default active, which is the one that runs
    version: Option<Version>,
}

pub async fn source(
    context: Arc<Context>,
    Source { object_source_url, options, start_line, max_lines }: Source,
) -> Result<Value> {
    let version = options.and_then(|options| options.version).unwrap_or(Version::Active);
    let query = repository::source_in(&source_uri(&object_source_url)?, version.name());
    let (_, answer) = context.engine.browse(query.verbatim()).await?;

    let total = answer.text().split('\n').count();
    let start = start_line.unwrap_or(1).max(1);
    let lines: Vec<&str> = answer.text().split('\n').skip(start - 1).take(max_lines.unwrap_or(usize::MAX)).collect();
    Ok(json!({
        "status": "success",
        "source": lines.join("\n"),
        "totalLines": total,
        "startLine": start,
        "returnedLines": lines.len(),
        "hasMore": (start - 1).saturating_add(lines.len()) < total,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Structure {
    object_url: String,
    version: Option<Version>,
}

pub async fn structure(context: Arc<Context>, Structure { object_url, version }: Structure) -> Result<Value> {
    // A GET elsewhere can run code, which a tool that only reads must not.
    let path = object_url.trim();
    let climbs = path.to_lowercase().replace("%2e", ".").contains("..")
        || path.contains(['?', '\\'])
        || path.contains(char::is_control);
    if !path.starts_with("/sap/bc/adt/") || climbs {
        return Err(invalid_url(path));
    }

    let ((), answer) =
        context.engine.browse(repository::description(path, version.map(Version::name)).verbatim()).await?;
    Ok(
        json!({"status": "success", "structure": shapes::structure(&answer.root(), path), "message": "Object structure retrieved successfully"}),
    )
}

#[derive(Deserialize, JsonSchema)]
pub struct Nodes {
    /// DEVC/K, PROG/P, PROG/PI or FUGR/F
    parent_type: String,
    parent_name: Option<String>,
    user_name: Option<String>,
    parent_tech_name: Option<String>,
    #[serde(default)]
    rebuild_tree: bool,
    parentnodes: Option<Vec<u32>>,
}

pub async fn nodes(context: Arc<Context>, nodes: Nodes) -> Result<Value> {
    let call =
        repository::members(&nodes.parent_type, &nodes.parent_name.unwrap_or_default()).with_request(|request| {
            let request =
                request.optional("user_name", nodes.user_name).optional("parent_tech_name", nodes.parent_tech_name);
            repository::in_folders(
                request.optional("rebuild_tree", nodes.rebuild_tree.then_some("X")),
                &nodes.parentnodes.unwrap_or_default(),
            )
        });
    let (_, answer) = context.engine.browse(call.verbatim()).await?;
    Ok(json!({"status": "success", "nodeContents": shapes::nodes(&answer.root())}))
}

#[derive(Deserialize, JsonSchema)]
pub struct Includes {
    /// A class's name or URL
    #[schemars(with = "String")]
    clas: Value,
}

pub async fn includes(context: Arc<Context>, Includes { clas }: Includes) -> Result<Value> {
    let name = clas
        .as_str()
        .or(clas["objectUrl"].as_str())
        .ok_or_else(|| Error::invalid("`clas` is a class's name or URL."))?;
    let metadata =
        context.engine.repository().metadata(&context.engine.repository().resolve(name, None).await?).await?;
    success(metadata.includes.iter().map(|include| (include.include(), include.to_string())).collect::<Value>())
}

#[derive(Deserialize, JsonSchema)]
pub struct Components {
    url: String,
}

pub async fn components(context: Arc<Context>, Components { url }: Components) -> Result<Value> {
    let (_, answer) = context.engine.browse(repository::methods(&source_uri(&url)?).verbatim()).await?;
    success(shapes::component(&answer.root()))
}
