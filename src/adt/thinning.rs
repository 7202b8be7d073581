//! Keeps the answer to a batch of steps below the size limit while it arrives.
//!
//! A batch is sized by the step before it, but one of its steps may enter a program with thousands of globals. All the
//! steps have run by then, so their positions must be kept, and it is their values that are left out.

use super::call::ASX;

/// This much of an answer is kept whole, and it is thinned again after every further stretch of this length.
const STRETCH_BYTES: usize = 16 << 20;
const MAX_PART_BYTES: usize = 128 << 10;
const LEFT_OUT: &str = "\r\nContent-Type: application/http\r\n\r\nHTTP/1.1 413 Too Large\r\n\r\n";

pub struct Thinning {
    delimiter: String,
    /// The bytes before this offset are as they will stay.
    done: usize,
    /// The length at which to thin next.
    due: usize,
}

impl Thinning {
    /// `None` for an answer that is no batch.
    pub fn of(media_type: &str) -> Option<Self> {
        let delimiter = super::batch::delimiter(media_type).ok()?;
        Some(Self { delimiter, done: STRETCH_BYTES, due: 2 * STRETCH_BYTES })
    }

    /// `answer` is all that has arrived so far.
    pub fn thin(&mut self, answer: &mut Vec<u8>) {
        if answer.len() < self.due {
            return;
        }

        let tail = answer.split_off(self.done);
        let delimiter = self.delimiter.as_bytes();
        let mut start = 0;
        for end in memchr::memmem::find_iter(&tail, delimiter) {
            let part = &tail[start..end];
            let is_large = part.starts_with(delimiter) && part.len() > MAX_PART_BYTES;
            if is_large && memchr::memmem::find(&part[..1_000], ASX.as_bytes()).is_some() {
                answer.extend([delimiter, LEFT_OUT.as_bytes()].concat());
            } else {
                answer.extend(part);
            }
            start = end;
        }

        self.done = answer.len();
        answer.extend(&tail[start..]);
        self.due = answer.len() + STRETCH_BYTES;
    }
}
