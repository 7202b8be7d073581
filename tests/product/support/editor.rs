//! An editor that plays scripts.

use super::User;

impl User {
    /// Each start of the editor runs the next of these shell commands, which has `$file` and `$line`.
    #[cfg(unix)]
    pub fn editing_with(self, commands: &[&str]) -> Self {
        use std::os::unix::fs::PermissionsExt;
        for (number, command) in commands.iter().enumerate() {
            self.write(&format!("edit-{number}"), command);
        }
        let script = "#!/bin/sh\nline=${2#+} file=$3 next=$(ls \"$HOME\"/edit-* | head -1)\n\
                      mv \"$next\" \"$HOME/editing\" && . \"$HOME/editing\"\n";
        let editor = self.write("my tools/vi", script);
        std::fs::set_permissions(&editor, std::fs::Permissions::from_mode(0o755)).unwrap();
        self.with("EDITOR", &format!("'{editor}' -n"))
    }
}
