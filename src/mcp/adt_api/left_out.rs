//! The tools of mcp-abap-abap-adt-api that this set leaves out, and where their jobs are done.

/// Each `core` tool, with the tools of the original whose job it does.
const IN_CORE: [(&str, &[&str]); 6] = [
    ("sql", &["runQuery", "tableContents"]),
    (
        "edit_source",
        &[
            "lock",
            "unLock",
            "setObjectSource",
            "activateObjects",
            "activateByName",
            "inactiveObjects",
            "syntaxCheckCode",
            "transportInfo",
        ],
    ),
    ("dumps", &["dumps", "feeds"]),
    (
        "navigate",
        &[
            "findDefinition",
            "usageReferences",
            "usageReferenceSnippets",
            "codeCompletionElement",
            "ddicElement",
            "ddicRepositoryAccess",
        ],
    ),
    ("search", &["findObjectPath", "packageSearchHelp"]),
    ("run", &["unitTestEvaluation"]),
];

pub fn advice(tool: &str) -> Option<String> {
    let (core_tool, _) =
        IN_CORE.iter().find(|(_, tools)| tools.iter().any(|known| known.eq_ignore_ascii_case(tool)))?;
    Some(format!(
        "The `core` tool {core_tool} does that job. To get it, the person adds a second server: abapdbg mcp --tools core"
    ))
}
