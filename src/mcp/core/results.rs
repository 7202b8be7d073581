//! What each tool is called for people, and the schema of its results.
//!
//! A shape is written like a result, with a type in place of each value: `"string"`, `"integer"`, `"boolean"`, words
//! with `|` between them, `"#name"` for one of the `PARTS`, `[shape]` for a list, and `{"*": shape}` for a map. A field
//! whose name ends in `!` is always there.

use serde_json::{Map, Value, json};

use crate::mcp::tool::{Effect, Tool};

const S: &str = "string";
const S_OR_NULL: &str = "string or null";
const N: &str = "integer";
const B: &str = "boolean";

enum Shape {
    Word(&'static str),
    List(&'static Shape),
    Object(Fields),
}

type Fields = &'static [(&'static str, Shape)];

/// Shapes are constants, which take a fraction of the room of code that builds them.
macro_rules! fields {
    ($($name:literal: $shape:tt),* $(,)?) => { &[$(($name, fields!(@shape $shape))),*] };
    (@shape {$($field:tt)*}) => { Shape::Object(fields! {$($field)*}) };
    (@shape [$item:tt]) => { Shape::List(&fields!(@shape $item)) };
    (@shape $word:tt) => { Shape::Word($word) };
}

/// The shapes that repeat, or that contain themselves.
const PARTS: Fields = fields! {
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
};

const STOP: Fields = fields! {
    "state": "idle|listening|running|stopped|finished|dumped|lost",
    "stop_id": N, "reason": S, "breakpoint": N, "detail": S, "location": "#location", "source": S,
    "exception": {"class!": S, "object": S, "include": S, "line": N},
    "changed_by": S, "changed_by_line": N, "changed_by_one_of": [{"line!": N, "statement!": S}],
    "variables": ["#variable"], "changed": [{"name!": S, "old!": S, "value!": S}], "uses": {"*": S},
};

const RUN: Fields = fields! {
    "dump": "#dump", "output": S, "summary": S, "since_fix": S, "log": [S], "log_left_out": N, "muted": B,
    "tests": [{
        "object": S, "class!": S, "method!": S, "state!": "passed|failed|skipped", "message": S, "location": "#location",
    }],
    "other_runs": [{"run!": N, "user!": S, "at!": S}],
};

const BREAKPOINTS: Fields = fields! {
    "breakpoints": [{
        "id!": N, "uri": S, "target": S, "at": S, "state!": "armed|refused|pending|disabled|muted", "message": S,
        "nearest_line": N, "condition": S, "hit_count": N, "log": S, "hits": N, "set_by": S,
    }],
    "muted": B, "next": N,
};

const PLACES: Fields = fields! {
    "places": [{
        "object!": S, "include": S, "uri": S, "line": N, "procedure": S, "text": S, "break_at": N, "writes": B, "live": B,
    }],
    "next": N, "total": N, "note": S,
};

const STATUS: Fields = fields! {
    "system": {"name!": S, "url!": S, "client!": S, "user!": S, "sandbox!": B, "production!": B, "insecure!": B},
    "listening_for": S, "allow": "look|drive|change|edit", "paused": B, "held_s": N, "hints": [S],
    "cursor": {"object!": S, "include!": S, "uri!": S, "line!": N, "text": S},
};

const HISTORY: Fields = fields! {
    "run": S, "total_stops": N, "forgotten": N, "stops": ["#stretch"], "log_next": N, "past": B,
    "traced": N, "ended_because": S, "saved": N, "warning": S, "difference": S, "text": S, "note": S,
    "not_compared": [S], "origin": "#origin", "suspects": ["#origin"], "hint": S,
    "changes": [{
        "stop_id!": N, "line!": N, "old!": S, "value!": S, "name": S, "object": S, "procedure": S,
        "statement": S, "or_later": B,
    }],
};

const INFO: Fields = fields! {
    "name": S, "type": S, "label": S, "text": S,
    "fields": [{"name!": S, "type": S, "key": B, "label": S}], "values": [{"value!": S, "to": S, "text": S}],
};

const VALUES: Fields = fields! {
    "variables": ["#variable"], "unknown": [S], "not_read": [S], "why": {"*": S}, "past": B,
    "differences": [{"path!": S, "other_path": S, "a!": S_OR_NULL, "b!": S_OR_NULL}],
    "stop_before": N, "not_compared": [S], "hint": S,
};

const SURVEY: Fields = fields! {
    "text": S, "next": N, "matches": N, "sum": S, "distinct_total": N, "distinct": [{"value!": S, "count!": N}],
};

const OBJECTS: Fields = fields! {"objects": [{"name!": S, "type!": S, "uri!": S, "package!": S, "description!": S}]};
const SOURCE: Fields = fields! {"uri": S, "include": S, "total_lines": N, "text": S, "includes": [S], "next": N};
const ROWS: Fields = fields! {"total": N, "columns": [S], "rows": [{"index!": N, "values!": [S_OR_NULL]}]};
const QUERY: Fields = fields! {"query": S, "note": S};
const CHANGE: Fields = fields! {"old": S, "value": S, "warning": S};
const DUMPS: Fields = fields! {"dumps": ["#dump"], "text": S};
const IN_ANY_RESULT: Fields = fields! {"message": S, "notice": S, "warnings": [S], "cut": S, "error": S};

const STACK: Fields = fields! {
    "stop_id": N,
    "frames": [{"index!": N, "system!": B, "object!": S, "include": S, "uri": S, "line!": N, "procedure": S}],
};

const EDIT: Fields = fields! {
    "activated": B, "messages": [{"severity!": S, "line": N, "text!": S, "uri": S}], "transport": S, "note": S,
};

const EXCHANGE: Fields = fields! {"id": N, "status": N, "ms": N, "method": S, "path": S, "meaning": S, "count": N};
const EXCHANGES: Fields = &[("exchanges", Shape::List(&Shape::Object(EXCHANGE)))];
const BODIES: Fields = fields! {"request": S, "response": S};

/// The title, the fields that every success has, and all fields.
fn about(tool: &str) -> (&'static str, &'static [&'static str], &'static [Fields]) {
    match tool {
        "status" => (
            "Show the debugger's state",
            &["state", "system", "allow", "breakpoints"],
            &[STOP, RUN, BREAKPOINTS, STATUS],
        ),
        "search" => ("Search objects and sources", &[], &[OBJECTS, PLACES]),
        "read_source" => ("Read source", &["uri", "total_lines", "text"], &[SOURCE]),
        "navigate" => ("Follow a name", &[], &[INFO, PLACES]),
        "set_breakpoints" => ("Set or mute breakpoints", &["breakpoints"], &[BREAKPOINTS]),
        "remove_breakpoints" => ("Remove breakpoints", &["breakpoints"], &[BREAKPOINTS]),
        "run" => ("Start a run", &["state"], &[STOP, RUN]),
        "wait" => ("Wait for a stop", &["state"], &[STOP, RUN]),
        "step" => ("Step or continue", &["state"], &[STOP, RUN]),
        "release" => ("Release or terminate the run", &["state"], &[STOP, RUN]),
        "stack" => ("Show the call stack", &["stop_id", "frames"], &[STACK]),
        "variables" => ("Read values", &[], &[VALUES]),
        "table" => ("Read an internal table", &["total"], &[ROWS, SURVEY]),
        "sql" => ("Read database rows", &["total", "columns", "rows"], &[ROWS, QUERY]),
        "set_variable" => ("Change a value", &["old", "value"], &[CHANGE]),
        "edit_source" => ("Change and activate source", &["messages"], &[EDIT]),
        "traffic" => ("Show the requests to SAP", &[], &[EXCHANGES, BODIES, EXCHANGE]),
        "dumps" => ("Read runtime errors", &["dumps"], &[DUMPS]),
        "history" => ("Look back, trace, and find origins", &[], &[STOP, RUN, HISTORY]),
        _ => ("", &[], &[]),
    }
}

/// Adds each of the `PARTS` that the shape names to `definitions`.
fn schema(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    match *shape {
        Shape::Word(word) if let Some(name) = word.strip_prefix('#') => {
            if !definitions.contains_key(name) {
                let (_, part) = PARTS.iter().find(|(known, _)| *known == name).expect("every test lists the tools");
                // The entry is there first, so that a part can contain itself.
                definitions.insert(name.into(), Value::Null);
                definitions[name] = schema(part, definitions);
            }
            json!({"$ref": format!("#/$defs/{name}")})
        }
        Shape::Word(words) if words.contains('|') => json!({"type": S, "enum": Vec::from_iter(words.split('|'))}),
        Shape::Word(S_OR_NULL) => json!({"type": [S, "null"]}),
        Shape::Word(plain) => json!({"type": plain}),
        Shape::List(item) => with_part("array", "items", schema(item, definitions)),
        Shape::Object([("*", each)]) => with_part("object", "additionalProperties", schema(each, definitions)),
        Shape::Object(fields) => object_schema(&[fields], definitions),
    }
}

fn object_schema(groups: &[Fields], definitions: &mut Map<String, Value>) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for (name, shape) in groups.iter().copied().flatten() {
        properties.insert(name.trim_end_matches('!').into(), schema(shape, definitions));
        required.extend(name.strip_suffix('!'));
    }
    let mut object = with_part("object", "properties", properties.into());
    if !required.is_empty() {
        object["required"] = required.into();
    }
    object
}

/// Moves `part` in, which `json!` would copy.
fn with_part(kind: &str, key: &str, part: Value) -> Value {
    let mut schema = json!({"type": kind});
    schema[key] = part;
    schema
}

/// Gives a tool its title, its hints and its output schema.
pub fn complete(mut tool: Tool) -> Tool {
    let (title, required, fields) = about(&tool.listing.name);
    let mut definitions = Map::new();
    let mut output = object_schema(&[fields, &[IN_ANY_RESULT]].concat(), &mut definitions);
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
    let output = output.as_object_mut().map(std::mem::take).unwrap_or_default();
    tool.listing = tool.listing.with_title(title).annotate(hints).with_raw_output_schema(output.into());
    tool
}
