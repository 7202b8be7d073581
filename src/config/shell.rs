//! Command lines that the user has written for the system's shell.

use std::process::Command;

#[cfg(unix)]
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// cmd does not know the escapes with which arguments are usually passed. With /S it takes off the outer quotes, and
/// leaves the rest as it was written.
#[cfg(windows)]
pub fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}
