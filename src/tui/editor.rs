//! The user's own editor, and how to have it start at a line.

use std::path::Path;
use std::process::Command;

use crate::config::{shell, variable};

const FILE_IN_SHELL: &str = if cfg!(windows) { "%ABAPDBG_FILE%" } else { "${ABAPDBG_FILE}" };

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
    let default = if cfg!(windows) { "notepad" } else { "vi" };
    variable("VISUAL").or_else(|| variable("EDITOR")).map_or(default.into(), |editor| editor.trim().into())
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

    // A path with blanks in it is often set without quotes.
    let mut command = if Path::new(&editor).is_file() {
        let mut command = Command::new(&editor);
        command.args(arguments(&editor, &file.to_string_lossy(), line));
        command
    } else {
        shell(&shell_line(&editor, line))
    };

    command.env("ABAPDBG_FILE", file).env("ABAPDBG_LINE", line.to_string());
    command
}

/// The editor's command line, in which a variable stands for the file.
fn shell_line(editor: &str, line: u32) -> String {
    let mut words = vec![editor.to_owned()];
    for argument in arguments(editor, FILE_IN_SHELL, line) {
        words.push(if argument.contains(FILE_IN_SHELL) { format!("\"{argument}\"") } else { argument });
    }
    words.join(" ")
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
