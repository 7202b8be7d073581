//! The user's own editor, and how to have it start at a line.

use std::path::Path;
use std::process::Command;

use crate::config::variable;

/// These take `+LINE FILE`.
const WITH_PLUS: [&str; 16] = [
    "vi",
    "vim",
    "nvim",
    "view",
    "nano",
    "pico",
    "emacs",
    "emacsclient",
    "micro",
    "kak",
    "joe",
    "mcedit",
    "ne",
    "gedit",
    "editor",
    "sensible-editor",
];

/// `$VISUAL` or `$EDITOR`, which may have arguments, or else the platform's own.
pub fn name() -> String {
    let usual = if cfg!(windows) { "notepad" } else { "vi" };
    variable("VISUAL").or_else(|| variable("EDITOR")).map_or(usual.into(), |editor| editor.trim().into())
}

/// The program's name in a command line, without folder, quotes and ending.
fn program(editor: &str) -> String {
    let quoted = ['"', '\''].into_iter().find_map(|quote| editor.strip_prefix(quote)?.split(quote).next());
    let path = quoted.or(editor.split(' ').next()).unwrap_or_default().to_lowercase();
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    name.trim_end_matches(".exe").trim_end_matches(".cmd").into()
}

/// An editor that is not known gets only the file. One with a window of its own must wait until that is closed.
fn arguments(editor: &str, file: &str, line: u32) -> Vec<String> {
    match &*program(editor) {
        "code" | "code-insiders" | "codium" | "cursor" => {
            vec!["--wait".into(), "--goto".into(), format!("{file}:{line}")]
        }
        "subl" | "zed" => vec!["--wait".into(), format!("{file}:{line}")],
        "gvim" | "mvim" => vec!["-f".into(), format!("+{line}"), file.into()],
        "hx" | "helix" => vec![format!("{file}:{line}")],
        "notepad++" => vec!["-multiInst".into(), "-nosession".into(), format!("-n{line}"), file.into()],
        known if WITH_PLUS.contains(&known) => vec![format!("+{line}"), file.into()],
        _ => vec![file.into()],
    }
}

/// The shell reads the editor's command line, as it does for git. The file's name never passes through it as code.
pub fn command(file: &Path, line: u32) -> Command {
    let editor = name();
    let arguments = arguments(&editor, &file.to_string_lossy(), line);
    // A path with blanks in it is often set without quotes.
    let mut command = if Path::new(&editor).is_file() { Command::new(&editor) } else { through_shell(&editor) };
    command.args(arguments).env("ABAPDBG_LINE", line.to_string());
    command
}

#[cfg(unix)]
fn through_shell(editor: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$@\""), "sh"]);
    command
}

/// Only cmd finds `code.cmd` by the name `code`. With `call` first, it leaves the quotes of the rest alone.
#[cfg(windows)]
fn through_shell(editor: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.args(["/D", "/C", "call"]).raw_arg(editor);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_is_told_the_line_in_its_own_way() {
        for (editor, expected) in [
            ("/usr/bin/nvim -u NONE", "+7 a.abap"),
            (r#""C:\Program Files\Microsoft VS Code\bin\Code.CMD" -r"#, "--wait --goto a.abap:7"),
            ("notepad", "a.abap"),
        ] {
            assert_eq!(arguments(editor, "a.abap", 7).join(" "), expected);
        }
    }
}
