//! What SAP holds in one scope, as far as that is known.

use crate::adt::breakpoints::{self, Options, Row};
use crate::adt::{self, Session};

#[derive(Default)]
pub struct ArmedSet {
    /// As last sent. They are kept even if the answer is lost, because the request may have run.
    options: Option<Options>,
    /// `None` unless SAP is known to hold just these rows.
    confirmed: Option<Confirmed>,
    /// SAP's ids of the rows that it may hold.
    ids: Vec<String>,
    /// Rows have been sent, and no empty set has been confirmed since.
    has_sent_rows: bool,
}

#[derive(Default)]
struct Confirmed {
    sent: Vec<Row>,
    answers: Vec<Row>,
}

impl ArmedSet {
    /// `None` if nothing has been sent.
    pub fn options(&self) -> Option<&Options> {
        self.options.as_ref()
    }

    pub fn is_known_empty(&self) -> bool {
        self.confirmed.as_ref().is_some_and(|confirmed| confirmed.sent.is_empty())
    }

    pub fn has_accepted(&self, row: &Row) -> bool {
        let mut answered = self.confirmed.iter().flat_map(|confirmed| confirmed.sent.iter().zip(&confirmed.answers));
        answered.any(|(sent, answer)| sent.client_id == row.client_id && answer.id.is_some())
    }

    pub fn may_hold_rows(&self) -> bool {
        self.has_sent_rows || !self.ids.is_empty()
    }

    /// The next set is then sent even if it is the same.
    pub(super) fn mark_stale(&mut self) {
        self.confirmed = None;
    }

    /// Gives SAP's answer to each row. Sends nothing if SAP holds just these.
    pub(super) async fn send(&mut self, session: &Session, options: Options, rows: Vec<Row>) -> adt::Result<Vec<Row>> {
        let known = self.confirmed.take().unwrap_or_default();
        let mut answers = known.answers;
        if known.sent != rows || rows.is_empty() || self.options.as_ref() != Some(&options) {
            self.options = Some(options.clone());
            self.has_sent_rows |= !rows.is_empty();
            answers = session.call(breakpoints::set(&options, rows.clone(), |row| !known.sent.contains(row))).await?;
            let kept: Vec<String> = answers.iter().filter_map(|row| row.id.clone()).collect();
            self.ids.retain(|id| !kept.contains(id));
            if options.only_within.is_none() {
                self.has_sent_rows = !rows.is_empty();
                // Some releases only add, whatever the sync mode says. An id that stays is deleted with the next set.
                drop(self.delete_each(session, &options).await);
            }
            self.ids.extend(kept);
        }

        self.confirmed = Some(Confirmed { sent: rows, answers: answers.clone() });
        Ok(answers)
    }

    /// An id is forgotten only once it has been deleted.
    async fn delete_each(&mut self, session: &Session, options: &Options) -> adt::Result<()> {
        while let Some(id) = self.ids.last() {
            session.call(breakpoints::delete(options, id)).await?;
            self.ids.pop();
        }
        Ok(())
    }

    /// Empties the set in one request, unless it is known to be empty. A DELETE can take seconds for each row.
    pub async fn clear(&mut self, session: &Session, options: Options) -> adt::Result<()> {
        let is_empty = self.is_known_empty() && self.ids.is_empty();
        self.mark_stale();
        if !is_empty {
            session.call(breakpoints::set(&Options { only_within: None, ..options }, Vec::new(), |_| false)).await?;
        }
        Ok(())
    }

    /// Takes back each of our rows by its id, and leaves what another debugger may have armed since.
    pub async fn withdraw(&mut self, session: &Session) -> adt::Result<()> {
        self.mark_stale();
        self.delete_each(session, &self.options.clone().unwrap_or_default()).await
    }
}
