//! The rows of a profile's views. A view can have a million, so they are read while they arrive.

use std::sync::Arc;

use parking_lot::Mutex;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event as Piece};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::adt::call::Harvester;
use crate::adt::error::{Error, ErrorKind, Result};
use crate::adt::uri::Place;
use crate::adt::xml;

const MAX_ROWS: usize = 1_000_000;
/// An answer up to this size stays whole, and so can be seen in the Server pane.
const KEPT_BYTES: usize = 256 << 10;

/// A place in compiled code.
#[derive(Debug, Clone, Default)]
pub struct Site {
    /// Such as `ZCL_A====CP`. It is empty for the kernel.
    pub program: Arc<str>,
    pub offset: u64,
    /// SAP gives it in some rows only.
    pub place: Option<Place>,
}

/// What has happened at one site. Times are in microseconds.
#[derive(Debug, Clone, Default)]
pub struct Event {
    /// Such as `Call M. ZCL_A->B`, or a database table.
    pub description: Arc<str>,
    /// The program that is called, or the kind of a database access. Otherwise it is empty.
    pub target: Arc<str>,
    /// An index into `sites`.
    pub site: u32,
    /// In a call tree.
    pub level: u32,
    pub count: u64,
    pub gross: u64,
    pub net: u64,
}

#[derive(Debug, Default)]
pub struct Events {
    pub rows: Vec<Event>,
    pub sites: Vec<Site>,
}

/// SAP writes a count as `660` or `6.6E+2`, and a time that it lacks as `-1`.
pub fn number(text: &str) -> u64 {
    text.parse().unwrap_or_else(|_| text.trim().parse::<f64>().unwrap_or(0.0) as u64)
}

pub struct Harvest {
    row: &'static str,
    reaped: Mutex<Reaped>,
}

#[derive(Default)]
struct Reaped {
    events: Events,
    texts: FxHashSet<Arc<str>>,
    sites: FxHashMap<(Arc<str>, u64), u32>,
}

impl Harvest {
    pub fn new(row: &'static str) -> Self {
        Self { row, reaped: Mutex::default() }
    }

    /// `rest` is the answer without the rows that have been taken from it.
    pub fn finish(&self, rest: &str, root: &str) -> Result<Events> {
        xml::read::<serde::de::IgnoredAny>(rest, root)?;
        let mut reaped = std::mem::take(&mut *self.reaped.lock());
        reaped.read(rest, self.row)?;
        Ok(reaped.events)
    }
}

impl Harvester for Harvest {
    fn begin(&self) {
        *self.reaped.lock() = Reaped::default();
    }

    fn reap(&self, bytes: &mut Vec<u8>) -> Result<()> {
        if bytes.len() <= KEPT_BYTES {
            return Ok(());
        }
        let (opening, closing) = (format!("<trc:{} ", self.row), format!("</trc:{}>", self.row));
        let start = memchr::memmem::find(bytes, opening.as_bytes());
        let end = memchr::memmem::rfind(bytes, closing.as_bytes()).map(|at| at + closing.len());
        let Some((start, end)) = start.zip(end).filter(|(start, end)| start < end) else { return Ok(()) };

        self.reaped.lock().read(&String::from_utf8_lossy(&bytes[start..end]), self.row)?;
        bytes.drain(start..end);
        Ok(())
    }
}

impl Reaped {
    fn read(&mut self, text: &str, row: &str) -> Result<()> {
        let mut reader = Reader::from_str(text);
        loop {
            match reader.read_event().map_err(Error::unreadable)? {
                Piece::Start(tag) | Piece::Empty(tag) => self.take(&tag, row)?,
                Piece::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn take(&mut self, tag: &BytesStart, row: &str) -> Result<()> {
        let name = tag.local_name();
        if name.as_ref() == row {
            if self.events.rows.len() == MAX_ROWS {
                return Err(Error::new(ErrorKind::Refused, "It passes the limit of 1,000,000 rows."));
            }
            let (none, site) = (self.shared(""), self.site("", 0, ""));
            self.events.rows.push(Event { description: none.clone(), target: none, site, ..Event::default() });
        }
        let Some(mut event) = self.events.rows.pop() else { return Ok(()) };

        let (mut program, mut offset, mut uri) = Default::default();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(Error::unreadable)?;
            let value = attribute.value;
            match (name.as_ref(), attribute.key.local_name().as_ref()) {
                ("entry" | "statement", "description") | ("dbAccess", "tableName") => {
                    event.description = self.shared(&value);
                }
                ("dbAccess", "statement") | ("calledProgram", "context") => event.target = self.shared(&value),
                (_, "hitCount" | "totalCount") => event.count = number(&value),
                (_, "callLevel") => event.level = number(&value) as u32,
                ("grossTime", "time") => event.gross = number(&value),
                ("traceEventNetTime", "time") => event.net = number(&value),
                ("accessTime", "total") => (event.gross, event.net) = (number(&value), number(&value)),
                ("callingProgram", "context") => program = value,
                ("callingProgram", "byteCodeOffset") => offset = number(&value),
                ("callingProgram", "uri") => uri = value,
                _ => {}
            }
        }

        if name.as_ref() == "callingProgram" {
            event.site = self.site(&program, offset, &uri);
        }
        self.events.rows.push(event);
        Ok(())
    }

    /// Most rows repeat a few texts.
    fn shared(&mut self, escaped: &str) -> Arc<str> {
        let text = quick_xml::escape::unescape(escaped).unwrap_or(escaped.into());
        if let Some(known) = self.texts.get(text.trim()) {
            return known.clone();
        }
        let text: Arc<str> = text.trim().into();
        self.texts.insert(text.clone());
        text
    }

    fn site(&mut self, program: &str, offset: u64, uri: &str) -> u32 {
        let program = self.shared(program);
        let sites = &mut self.events.sites;
        let index = *self.sites.entry((program.clone(), offset)).or_insert_with(|| {
            sites.push(Site { program, offset, place: None });
            sites.len() as u32 - 1
        });

        let site = &mut sites[index as usize];
        if site.place.is_none() && !uri.is_empty() {
            site.place = Place::parse(uri);
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_the_same_however_the_answer_is_split() {
        let row = |n| {
            format!(
                r#"<trc:entry hitCount="{n}.0E+1" description="Ä &gt; {n}"><trc:callingProgram a:context="Z" byteCodeOffset="{}"/><trc:grossTime time="-1"/></trc:entry>"#,
                n % 7
            )
        };
        let answer = format!("<trc:hitlist><link/>{}</trc:hitlist>", (0..5_000).map(row).collect::<String>());

        for size in [1_013, 65_536, answer.len()] {
            let (harvest, mut bytes) = (Harvest::new("entry"), Vec::new());
            for chunk in answer.as_bytes().chunks(size) {
                bytes.extend_from_slice(chunk);
                harvest.reap(&mut bytes).unwrap();
            }
            let rest = String::from_utf8(bytes).unwrap();
            assert!(
                rest.len() <= KEPT_BYTES && Harvest::new("entry").finish(&rest[..rest.len() - 1], "hitlist").is_err()
            );

            let Events { rows, sites } = harvest.finish(&rest, "hitlist").unwrap();
            assert!(
                rows.iter().zip(0..).all(|(row, n)| row.count == 10 * n && sites[row.site as usize].offset == n % 7)
            );
            assert_eq!((rows.len(), &*rows[4_999].description), (5_000, "Ä > 4999"));
        }
    }
}
