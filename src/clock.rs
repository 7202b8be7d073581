//! Moments as text: in UTC for files and the wire, and in the local time zone for people.

use time::format_description::BorrowedFormatItem;
use time::format_description::well_known::Rfc3339;
use time::macros::format_description;
use time::{UtcDateTime, UtcOffset};

pub type Format = &'static [BorrowedFormatItem<'static>];

pub const RFC_3339: Format = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second]Z");
pub const RFC_3339_MILLISECONDS: Format =
    format_description!("[year]-[month]-[day]T[hour]:[minute]:[second].[subsecond digits:3]Z");
pub const TIME_OF_DAY: Format = format_description!("[hour]:[minute]:[second]");
pub const DAY: Format = format_description!("[year]-[month]-[day]");
pub const DAY_AND_MINUTE: Format = format_description!("[month]-[day] [hour]:[minute]");
pub const ABAP_STAMP: Format = format_description!("[year][month][day][hour][minute][second]");
pub const ABAP_LONG_STAMP: Format =
    format_description!("[year][month][day][hour][minute][second].[subsecond digits:7]");

/// Reads RFC 3339, with any offset.
pub fn parse(text: &str) -> Option<UtcDateTime> {
    UtcDateTime::parse(text, &Rfc3339).ok()
}

pub fn utc(moment: UtcDateTime, format: Format) -> String {
    moment.format(format).unwrap_or_default()
}

/// Empty for a moment that the time zone would move out of the calendar.
pub fn local(moment: UtcDateTime, format: Format) -> String {
    let offset = UtcOffset::local_offset_at(moment.into()).unwrap_or(UtcOffset::UTC);
    moment.checked_to_offset(offset).and_then(|local| local.format(format).ok()).unwrap_or_default()
}
