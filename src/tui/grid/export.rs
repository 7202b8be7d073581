//! Copying the rows that are shown, and saving them in a file.

use std::io::BufWriter;
use std::path::PathBuf;

use super::tasks::Work;
use super::view::fetched_rows;
use super::{Grid, Grids};
use crate::config::PrivateFile;
use crate::engine::Result;
use crate::engine::export::{Exporter, Format, Hiding, unwritable};
use crate::engine::sql::Shortfall;
use crate::tui::actions::to_clipboard;
use crate::tui::context::Context;
use crate::tui::jobs::Mailbox;
use crate::tui::text;

const MAX_COPIED_ROWS: usize = 2_000;

/// Tells the person if an export is dropped before its end, as when a step opens the table anew.
struct UnfinishedExport(Option<Mailbox>);

impl UnfinishedExport {
    fn finish(mut self) {
        self.0 = None;
    }
}

impl Drop for UnfinishedExport {
    fn drop(&mut self) {
        if let Some(mailbox) = &self.0 {
            mailbox.send(|_: &mut Grids, cx| cx.complain("The export was cancelled, and no file was written."));
        }
    }
}

impl Grid {
    /// Tells the user if the rows in view are not yet all that the filter and the order give.
    fn is_ready_to_export(&self, cx: &Context) -> bool {
        let is_filtering = self.filter().is_some() && self.is_doing(Work::Scanning);
        if is_filtering || self.is_doing(Work::Sorting) || self.is_doing(Work::FetchingRest) {
            cx.complain("Wait until the rows are filtered and sorted, or cancel that.");
            return false;
        }
        if let Some(search) = self.filter().filter(|search| search.scanned < self.total()) {
            let (scanned, total) = (text::count(search.scanned), text::count(self.total()));
            cx.complain(format!("The filter has seen only {scanned} of {total} rows. Give it again, or clear it."));
            return false;
        }
        true
    }

    /// The table's indexes of the rows that are shown. With no filter and no order, this takes no memory for each row.
    fn shown_indexes(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        match &self.arranged {
            Some(indexes) => Box::new(indexes.clone().into_iter()),
            None => Box::new(1..=self.total()),
        }
    }

    pub fn copy_rows(&self, cx: &Context, format: Format) {
        let Some(table) = self.table.clone() else { return };
        if !self.is_ready_to_export(cx) {
            return;
        }
        if self.length() > MAX_COPIED_ROWS {
            let advice = "Filter them, or export to a file";
            return cx.complain(format!("At most {MAX_COPIED_ROWS} rows can be copied. {advice}."));
        }

        let (indexes, columns, count) = (self.shown_indexes(), self.columns.clone(), self.length() as u64);
        let mut hiding = cx.engine.hiding(&table, &self.named_columns);
        cx.spawn(
            |_| async move {
                let exporter = Exporter::new(Vec::new(), format, &table, &columns).map_err(unwritable)?;
                Result::Ok((table.export(indexes, exporter, &mut hiding, drop).await?, hiding))
            },
            move |_: &mut Grids, cx, exported| {
                let Some((exported, hiding)) = cx.check(exported) else { return };
                let (bytes, shortfall) = exported.open();
                match to_clipboard(&String::from_utf8_lossy(&bytes)) {
                    Ok(()) => announce(cx, format!("Copied {}.", text::counted(count, "row")), shortfall, &hiding),
                    Err(problem) => cx.complain(problem),
                }
            },
        );
    }

    /// The file appears whole or not at all.
    pub fn export(&mut self, cx: &Context, path: PathBuf, format: Format) {
        if self.is_ready_to_export(cx) {
            self.with_all_rows(cx, move |grid, cx| grid.write_file(cx, path, format));
        }
    }

    fn write_file(&mut self, cx: &Context, path: PathBuf, format: Format) {
        let Some(table) = self.table.clone() else { return };
        let (indexes, columns, count) = (self.shown_indexes(), self.columns.clone(), self.length() as u64);
        let mut hiding = cx.engine.hiding(&table, &self.named_columns);
        let mailbox = cx.mailbox();
        let unfinished = UnfinishedExport(Some(cx.mailbox()));
        self.start_task(cx, Work::Exporting, count, |reporter| async move {
            let file = BufWriter::new(PrivateFile::create(&path).map_err(unwritable)?);
            let exporter = Exporter::new(file, format, &table, &columns).map_err(unwritable)?;
            let (file, shortfall) =
                table.export(indexes, exporter, &mut hiding, |done| reporter.progress(done)).await?.open();
            let file = file.into_inner().map_err(|failure| unwritable(failure.into_error()))?;
            file.commit().map_err(unwritable)?;
            unfinished.finish();

            let saved = format!("Saved {} to {}.", text::counted(count, "row"), path.display());
            mailbox.send(move |_: &mut Grids, cx| announce(cx, saved, shortfall, &hiding));
            Ok(())
        });
    }
}

/// Says what has been exported, and what that lacks.
fn announce(cx: &Context, outcome: String, shortfall: Option<Shortfall>, hiding: &Hiding) {
    let mut caveats = Vec::from_iter(hiding.remark());
    if let Some(shortfall) = shortfall {
        caveats.push(format!("That is a part: only {} were fetched.", fetched_rows(shortfall)));
    }
    if caveats.is_empty() { cx.say(outcome) } else { cx.complain(format!("{outcome} {}", caveats.join(" "))) }
}
