//! Which statements set the fields of `SY`. None of them names these as its target.

use super::{BlockKind, Statement, StatementKind};

/// Beside those on tables and on the database, and calls.
const SETTING_SUBRC: [&str; 13] = [
    "FIND",
    "REPLACE",
    "SEARCH",
    "SPLIT",
    "CONCATENATE",
    "OVERLAY",
    "ASSIGN",
    "AUTHORITY-CHECK",
    "IMPORT",
    "OPEN",
    "CONVERT",
    "FETCH",
    "COMMIT",
];
const SETTING_FDPOS: [&str; 9] = ["CO", "CN", "CA", "NA", "CS", "NS", "CP", "NP", "SEARCH"];

impl Statement<'_> {
    /// `field` is such as `SY-SUBRC`. What a loop sets for each of its passes does not count.
    pub fn sets_system_field(self, field: &str) -> bool {
        use StatementKind::*;
        match (field, self.kind()) {
            ("SY-SUBRC", ReadTable | Select | ChangeDatabase | Insert | Modify | Delete | Call) => true,
            ("SY-SUBRC", Open(block) | Close(block)) => matches!(block, BlockKind::Loop | BlockKind::Select),
            ("SY-SUBRC", Other) => self.tokens()[0].is_any(&SETTING_SUBRC),
            ("SY-TABIX", ReadTable | Append | Collect) => true,
            ("SY-DBCNT", Select | ChangeDatabase) => true,
            ("SY-FDPOS", _) => self.tokens().iter().any(|token| token.is_any(&SETTING_FDPOS)),
            _ => false,
        }
    }
}

impl BlockKind {
    /// The field of `SY` that tells in which pass a loop of this kind is.
    pub fn counter(self) -> Option<&'static str> {
        match self {
            Self::Do | Self::While => Some("SY-INDEX"),
            Self::Loop => Some("SY-TABIX"),
            _ => None,
        }
    }
}
