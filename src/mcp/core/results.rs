//! What each tool is called for people, and the schema of its results.
//!
//! A shape is written like a result, with a type in place of each value: `"string"`, `"integer"`, `"boolean"`, words
//! with `|` between them, `"#name"` for one of the `parts`, `[shape]` for a list, and `{"*": shape}` for a map. A field
//! whose name ends in `!` is always there.

use serde_json::{Map, Value, json};

use super::merged;
use crate::mcp::tool::{Effect, Tool};

const S: &str = "string";
const S_OR_NULL: &str = "string or null";
const N: &str = "integer";
const B: &str = "boolean";

/// The shapes that repeat, or that contain themselves.
fn parts() -> Value {
    json!({
        "location": {"object!": S, "include": S, "uri": S, "line!": N, "procedure": S},
        "variable": {
            "name!": S, "type!": S, "value!": S, "rows": N, "children": ["#variable"], "cycle_to": S, "hex": S, "cut": S,
        },
        "dump": {
            "id": S, "error": S, "exception": S, "text": S, "program": S, "user": S, "time": S, "location": "#location",
        },
        "origin": {
            "name!": S, "value!": S, "stop_id": N, "object": S, "include": S, "line": N, "statement": S, "note": S,
            "suspicious": B, "gap": B, "more": {"origin!": S, "stop_id": N}, "from": ["#origin"],
        },
        "stretch": {
            "stop_id": N, "at": S, "changed": {"*": S},
            "passes": N, "from_pass": N, "last_pass_from": N, "first_pass": ["#stretch"],
        },
    })
}

fn state() -> Value {
    let stop = json!({
        "state": "idle|listening|running|stopped|finished|dumped|lost",
        "stop_id": N, "reason": S, "breakpoint": N, "detail": S, "location": "#location", "source": S,
        "exception": {"class!": S, "object": S, "include": S, "line": N},
        "changed_by": S, "changed_by_line": N, "changed_by_one_of": [{"line!": N, "statement!": S}],
        "variables": ["#variable"], "changed": [{"name!": S, "old!": S, "value!": S}], "uses": {"*": S},
    });
    let run = json!({
        "dump": "#dump", "output": S, "summary": S, "since_fix": S, "log": [S], "log_left_out": N, "muted": B,
        "tests": [{
            "object": S, "class!": S, "method!": S, "state!": "passed|failed|skipped", "message": S, "location": "#location",
        }],
        "other_runs": [{"run!": N, "user!": S, "at!": S}],
    });
    merged(stop, run)
}

fn breakpoints() -> Value {
    json!({
        "breakpoints": [{
            "id!": N, "uri": S, "target": S, "at": S, "state!": "armed|refused|pending|disabled|muted", "message": S,
            "nearest_line": N, "condition": S, "hit_count": N, "log": S, "hits": N, "set_by": S,
        }],
        "muted": B, "next": N,
    })
}

fn places() -> Value {
    json!({
        "places": [{
            "object!": S, "include": S, "uri": S, "line": N, "procedure": S, "text": S, "break_at": N, "writes": B, "live": B,
        }],
        "next": N, "total": N, "note": S,
    })
}

fn status() -> Value {
    let own = json!({
        "system": {"name!": S, "url!": S, "client!": S, "user!": S, "sandbox!": B, "production!": B, "insecure!": B},
        "listening_for": S, "allow": "look|drive|change|edit", "paused": B, "held_s": N, "hints": [S],
        "cursor": {"object!": S, "include!": S, "uri!": S, "line!": N, "text": S},
    });
    merged(merged(state(), breakpoints()), own)
}

fn history() -> Value {
    let own = json!({
        "run": S, "total_stops": N, "forgotten": N, "stops": ["#stretch"], "log_next": N, "past": B,
        "traced": N, "ended_because": S, "saved": N, "warning": S, "difference": S, "text": S, "note": S,
        "origin": "#origin", "suspects": ["#origin"], "hint": S,
        "changes": [{
            "stop_id!": N, "line!": N, "old!": S, "value!": S, "name": S, "object": S, "procedure": S,
            "statement": S, "or_later": B,
        }],
    });
    merged(state(), own)
}

/// The title, the fields that every success has, and all fields.
fn about(tool: &str) -> (&'static str, &'static [&'static str], Value) {
    let rows = json!({"total": N, "columns": [S], "rows": [{"index!": N, "values!": [S_OR_NULL]}]});
    match tool {
        "status" => ("Show the debugger's state", &["state", "system", "allow", "breakpoints"], status()),
        "search" => {
            let objects = json!({"objects": [{"name!": S, "type!": S, "uri!": S, "package!": S, "description!": S}]});
            ("Search objects and sources", &[], merged(objects, places()))
        }
        "read_source" => {
            let source = json!({"uri": S, "include": S, "total_lines": N, "text": S, "includes": [S], "next": N});
            ("Read source", &["uri", "total_lines", "text"], source)
        }
        "navigate" => {
            let info = json!({
                "name": S, "type": S, "label": S, "text": S,
                "fields": [{"name!": S, "type": S, "key": B, "label": S}], "values": [{"value!": S, "to": S, "text": S}],
            });
            ("Follow a name", &[], merged(info, places()))
        }
        "set_breakpoints" => ("Set or mute breakpoints", &["breakpoints"], breakpoints()),
        "remove_breakpoints" => ("Remove breakpoints", &["breakpoints"], breakpoints()),
        "run" => ("Start a run", &["state"], state()),
        "wait" => ("Wait for a stop", &["state"], state()),
        "step" => ("Step or continue", &["state"], state()),
        "release" => ("Release or terminate the run", &["state"], state()),
        "stack" => {
            let frame = merged(json!({"index!": N, "system!": B}), parts()["location"].take());
            ("Show the call stack", &["stop_id", "frames"], json!({"stop_id": N, "frames": [frame]}))
        }
        "variables" => {
            let values = json!({
                "variables": ["#variable"], "unknown": [S], "not_read": [S], "why": {"*": S}, "past": B,
                "differences": [{"path!": S, "other_path": S, "a!": S_OR_NULL, "b!": S_OR_NULL}],
                "stop_before": N, "not_compared": [S], "hint": S,
            });
            ("Read values", &[], values)
        }
        "table" => {
            let more = json!({
                "text": S, "next": N, "matches": N, "sum": S, "distinct_total": N, "distinct": [{"value!": S, "count!": N}],
            });
            ("Read an internal table", &["total"], merged(rows, more))
        }
        "sql" => ("Read database rows", &["total", "columns", "rows"], merged(rows, json!({"query": S, "note": S}))),
        "set_variable" => ("Change a value", &["old", "value"], json!({"old": S, "value": S, "warning": S})),
        "edit_source" => {
            let messages = json!([{"severity!": S, "line": N, "text!": S, "uri": S}]);
            let outcome = json!({"activated": B, "messages": messages, "transport": S, "note": S});
            ("Change and activate source", &["activated", "messages"], outcome)
        }
        "traffic" => {
            let row = json!({"id": N, "status": N, "ms": N, "method": S, "path": S, "meaning": S, "count": N});
            ("Show the requests to SAP", &[], merged(json!({"exchanges": [row], "request": S, "response": S}), row))
        }
        "dumps" => ("Read runtime errors", &["dumps"], json!({"dumps": ["#dump"], "text": S})),
        "history" => ("Look back, trace, and find origins", &[], history()),
        _ => ("", &[], json!({})),
    }
}

/// Adds each of the `parts` that the shape names to `definitions`.
fn schema(shape: &Value, definitions: &mut Map<String, Value>) -> Value {
    match shape {
        Value::String(name) if let Some(part) = name.strip_prefix('#') => {
            if !definitions.contains_key(part) {
                // The entry is there first, so that a part can contain itself.
                definitions.insert(part.into(), Value::Null);
                definitions[part] = schema(&parts()[part], definitions);
            }
            json!({"$ref": format!("#/$defs/{part}")})
        }
        Value::String(words) if words.contains('|') => json!({"type": S, "enum": Vec::from_iter(words.split('|'))}),
        Value::String(name) if name == S_OR_NULL => json!({"type": [S, "null"]}),
        Value::Array(items) => json!({"type": "array", "items": schema(&items[0], definitions)}),
        Value::Object(fields) if let Some(each) = fields.get("*") => {
            json!({"type": "object", "additionalProperties": schema(each, definitions)})
        }
        Value::Object(fields) => {
            let properties: Map<_, _> = fields
                .iter()
                .map(|(name, field)| (name.trim_end_matches('!').into(), schema(field, definitions)))
                .collect();
            let required: Vec<_> = fields.keys().filter_map(|name| name.strip_suffix('!')).collect();
            super::present(
                json!({"type": "object", "properties": properties, "required": (!required.is_empty()).then_some(required)}),
            )
        }
        plain => json!({"type": plain}),
    }
}

/// Gives a tool its title, its hints and its output schema.
pub fn complete(mut tool: Tool) -> Tool {
    let (title, required, fields) = about(&tool.listing.name);
    let in_any_result = json!({"message": S, "notice": S, "warnings": [S], "cut": S, "error": S});
    let mut definitions = Map::new();
    let mut output = schema(&merged(fields, in_any_result), &mut definitions);
    if !required.is_empty() {
        // The official client holds a failure against the schema too.
        output["anyOf"] = json!([{"required": required}, {"required": ["error", "message"]}]);
    }
    if !definitions.is_empty() {
        output["$defs"] = definitions.into();
    }
    // Whatever does more than read can replace or remove something, if only the breakpoints of another IDE.
    let hints = rmcp::model::ToolAnnotations::with_title(title)
        .read_only(tool.effect.only_reads())
        .destructive(!tool.effect.only_reads())
        .idempotent(tool.effect.only_reads() || tool.effect == Effect::Drives)
        .open_world(tool.effect == Effect::Destroys);
    let output = output.as_object().cloned().unwrap_or_default();
    tool.listing = tool.listing.with_title(title).annotate(hints).with_raw_output_schema(output.into());
    tool
}
