//! Checks against traffic recorded from real systems. The recordings are not part of the project, so these tests are
//! ignored unless asked for. `ABAPDBG_CAPTURES` names their folder.

mod editing;
mod field;
mod preview;
mod reading;
mod runtime;
mod shapes;
mod workbench;

use std::path::PathBuf;

use serde_json::Value;

use super::call::Response;

fn folder() -> PathBuf {
    std::env::var_os("ABAPDBG_CAPTURES")
        .map_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/captures").into(), Into::into)
}

/// The recordings of what the client does.
fn names() -> Vec<String> {
    let mut names = Vec::new();
    for prefix in ["", "field/"] {
        let files = std::fs::read_dir(folder().join(prefix)).expect("the captures are missing: set ABAPDBG_CAPTURES");
        for file in files.flatten() {
            names
                .extend(file.file_name().to_string_lossy().strip_suffix(".json").map(|name| format!("{prefix}{name}")));
        }
    }
    names
}

fn capture(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(folder().join(format!("{name}.json"))).unwrap()).unwrap()
}

fn recorded(name: &str) -> Response {
    let response = &capture(name)["response"];
    let headers = response["headers"].as_object().into_iter().flatten();
    Response {
        // Where it was not recorded, the body is that of a success.
        status: response["status"].as_u64().unwrap_or(200) as u16,
        headers: headers
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.as_str()?.parse().ok()?)))
            .collect(),
        body: response["body"].as_str().unwrap_or_default().into(),
        exchange: 0,
    }
}
