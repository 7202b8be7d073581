//! Looking at a stop, and changing it.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::fit::{PAGE_BYTES, from_offset, page_beside, shorten, size};
use super::state::{in_view, location};
use super::{merged, present};
use crate::engine::export::{Exporter, Format, unwritable};
use crate::engine::{At, Branch, Error, Filter, Result, Shape, StopId, Values, clean_name};
use crate::mcp::Context;

const MAX_NAMES: usize = 100;
const MAX_DEPTH: u32 = 5;
const LISTED_CHARACTERS: usize = 255;
const MAX_ROWS: u64 = 1_000;
const SCAN_TIME: Duration = Duration::from_secs(40);

impl Context {
    /// A recording has no present, so there it is the stop that was looked at last, or the last one.
    fn at(&self, stop: Option<u64>, frame: Option<usize>) -> Result<At> {
        let in_replay = || {
            self.memory
                .lock()
                .core
                .looked_at
                .or_else(|| self.engine.recording(None, |all| all.stops.back().map(|stop| stop.id)).ok()?)
        };
        let stop = stop.map(StopId).or_else(|| self.engine.read(|state| state.system.is_replay).then(in_replay)?);
        let stop = stop.map_or_else(|| self.engine.read(|state| state.require_stop().map(|stop| stop.id)), Ok)?;
        Ok(At { stop, frame: frame.unwrap_or(0) })
    }
}

pub fn variable(values: &Values, branch: &Branch, max_characters: usize) -> Value {
    let Branch { node, parts, cycle_to } = branch;
    let cut = if node.variable.is_cut && max_characters >= LISTED_CHARACTERS { "…" } else { "" };
    let children: Vec<_> = parts.iter().map(|part| variable(values, part, max_characters)).collect();
    present(json!({
        "name": node.path,
        "type": node.variable.type_text(),
        "value": shorten(&format!("{}{cut}", values.text(node)), max_characters),
        "rows": (node.variable.shape == Shape::Table).then_some(node.variable.rows),
        "children": (!children.is_empty()).then_some(children),
        "cycle_to": cycle_to,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    from: Option<usize>,
    /// An earlier stop
    stop_id: Option<u64>,
}

pub async fn stack(context: Arc<Context>, Stack { from, stop_id }: Stack) -> Result<Value> {
    let stop = context.engine.stop(context.at(stop_id, None)?.stop)?;
    let frames = futures_util::future::join_all(stop.frames.iter().map(|frame| context.engine.located(frame))).await;
    let frames = frames.iter().enumerate().skip(from.unwrap_or(0));
    let frames = frames.map(|(index, frame)| {
        merged(merged(json!({"index": index}), location(frame)), json!({"system": frame.is_system}))
    });
    Ok(json!({"stop_id": stop.id, "frames": frames.collect::<Vec<_>>()}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variables {
    /// As in ABAP: ls_a-b, lo_c->d, lt_e[2]-f, <fs>, sy-subrc
    names: Option<Vec<String>>,
    /// An index from stack; default 0
    frame: Option<usize>,
    /// Levels of children; default 1 with names, else 0
    depth: Option<u32>,
    /// Also give the bytes
    #[serde(default)]
    hex: bool,
    /// true: report these names at every stop; false: no longer
    watch: Option<bool>,
    /// Where to go on in a long text
    offset: Option<usize>,
    /// An earlier stop
    stop_id: Option<u64>,
}

pub async fn variables(
    context: Arc<Context>,
    Variables { names, frame, depth, hex, watch, offset, stop_id }: Variables,
) -> Result<Value> {
    let engine = &context.engine;
    let at = context.at(stop_id, frame)?;
    let names = names.unwrap_or_default();
    if names.len() > MAX_NAMES {
        return Err(Error::invalid(format!("A call takes at most {MAX_NAMES} names.")));
    }
    let names = names.iter().map(|name| clean_name(name)).collect::<Result<Vec<_>>>()?;
    if let Some(watch) = watch {
        for name in &names {
            if watch != engine.read(|state| state.watches.contains(name)) {
                engine.toggle_watch(name)?;
            }
        }
    }
    let mut values = engine.evaluate(at, &names).await?;
    let nodes = if names.is_empty() {
        let scopes: Vec<String> = values.scopes().iter().map(ToString::to_string).collect();
        values = engine.open(at, &[], &scopes).await?;
        in_view(&values, &engine.read(|state| state.watches.to_vec()))
    } else {
        names.iter().filter_map(|name| values.find(name)).collect()
    };
    let depth = depth.unwrap_or(u32::from(!names.is_empty())).min(MAX_DEPTH);
    let values = engine.open_deeply(at, nodes.clone(), depth).await?;
    let mut found = Vec::new();
    for branch in values.branches(nodes, depth) {
        let node = &branch.node;
        let mut described = variable(&values, &branch, LISTED_CHARACTERS + 1);
        if !names.is_empty() && node.variable.shape == Shape::Elementary {
            let whole = engine.whole_value(at, &node.variable).await?;
            let (value, cut) = from_offset(&whole, offset, "variables with this name alone");
            described["value"] = value.into();
            described = merged(described, cut);
        }
        found.push(merged(described, present(json!({"hex": hex.then_some(&node.variable.hex)}))));
    }
    let (unknown, not_read): (Vec<_>, Vec<_>) =
        names.iter().filter(|name| values.find(name).is_none()).partition(|name| values.is_unknown(name));
    let past = engine.is_past(at.stop).then_some(true);
    Ok(present(
        json!({"variables": found, "unknown": unknown, "not_read": Some(not_read).filter(|names| !names.is_empty()), "past": past}),
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Table {
    name: String,
    /// The first row, counted from 1
    from: Option<u64>,
    /// Default 20
    count: Option<u64>,
    columns: Option<Vec<String>>,
    /// Such as AMOUNT < 0 AND ID CP 'A*', or a text to search for
    r#where: Option<String>,
    frame: Option<usize>,
    /// csv, json or abap: give the rows as `text` in that form
    export: Option<String>,
}

pub async fn table(
    context: Arc<Context>,
    Table { name, from, count, columns, r#where, frame, export }: Table,
) -> Result<Value> {
    let engine = &context.engine;
    let give_up = context.started + SCAN_TIME;
    let format = export
        .map(|name| Format::named(&name).ok_or_else(|| Error::invalid("`export` is one of csv, json, abap.")))
        .transpose()?;
    let table = engine.table(context.at(None, frame)?, &name).await?;
    let columns = match columns.filter(|names| !names.is_empty() && table.total() > 0) {
        Some(names) => table.columns_named(&names)?,
        None => table.all_columns(),
    };
    let first = from.unwrap_or(1).clamp(1, table.total() + 1);
    let count = count.unwrap_or(20).clamp(1, MAX_ROWS);
    let mut indexes: Vec<_> = (first..first + count).collect();
    let mut next = Some(first + count);
    if let Some(filter) = r#where.filter(|text| !text.trim().is_empty()) {
        let filter = Filter::parse(&filter, &table)?;
        indexes.clear();
        next = Some(first);
        while let Some(start) = next
            && indexes.len() < count as usize
            && Instant::now() < give_up
        {
            let matches = table.scan(&filter, start).await?;
            indexes.extend(matches.indexes);
            next = matches.next;
        }
        next = indexes.get(count as usize).copied().or(next);
        indexes.truncate(count as usize);
    }
    let mut rows = table.rows(indexes, &columns).await?;
    let names = json!(columns.iter().map(|index| &table.columns[*index].name).collect::<Vec<_>>());
    let shown = page_beside(&names, rows.iter().map(|row| json!({"index": row.index, "values": row.values})));
    let mut left_out = rows.split_off(shown.len()).first().map(|row| row.index);
    let mut text = None;
    if let Some(format) = format {
        let indexes: Vec<u64> = rows.iter().map(|row| row.index).collect();
        let cells = table.cells(rows, &columns, format).await?;
        let export = |count: usize| {
            let mut exporter = Exporter::new(Vec::new(), format, &table, &columns)?;
            exporter.add(&cells[..count])?;
            Ok(Value::from(String::from_utf8_lossy(&exporter.finish()?)))
        };
        // An export repeats the column names in each row, and holds what is nested, so fewer rows may fit.
        let mut count = cells.len();
        while count > 1 && size(&export(count).map_err(unwritable)?) + size(&names) > PAGE_BYTES {
            count = count * 3 / 4;
        }
        left_out = indexes.get(count).copied().or(left_out);
        text = Some(export(count).map_err(unwritable)?);
    }
    Ok(present(json!({
        "total": table.total(),
        "columns": names,
        "rows": text.is_none().then_some(shown),
        "text": text,
        "next": left_out.or(next).filter(|next| *next <= table.total()),
        "cut": left_out.map(|next| format!("Call table with from={next} for the rest.")),
    })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetVariable {
    name: String,
    value: String,
    stop_id: u64,
    frame: Option<usize>,
}

pub async fn set_variable(
    context: Arc<Context>,
    SetVariable { name, value, stop_id, frame }: SetVariable,
) -> Result<Value> {
    let written = context.engine.write(At { stop: StopId(stop_id), frame: frame.unwrap_or(0) }, &name, &value).await?;
    Ok(present(json!({"old": written.change.old, "value": written.change.value, "warning": written.warning})))
}
