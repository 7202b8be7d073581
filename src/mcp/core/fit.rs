//! Keeping a result small enough for a model's context.

use serde::Serialize;
use serde_json::Value;

use super::results::Cut;

const MAX_RESULT_BYTES: usize = 24_000;
/// What a tool that pages by itself may fill, leaving room for its other fields.
pub const PAGE_BYTES: usize = 21_000;

/// In bytes of JSON.
pub fn size(value: &(impl Serialize + ?Sized)) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

pub fn shorten(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// As many items as fit a page, and one at least.
pub fn page<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    page_beside(0, items)
}

/// Like `page`, for a result whose other fields take `used_bytes`.
pub fn page_beside<T: Serialize>(used_bytes: usize, items: impl IntoIterator<Item = T>) -> Vec<T> {
    within(PAGE_BYTES.saturating_sub(used_bytes), 1, items)
}

/// As many items as fit the bytes, and `minimum` even if they do not.
pub fn within<T: Serialize>(bytes: usize, minimum: usize, items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    let mut used = 0;
    for item in items {
        used += size(&item) + ",".len();
        if used > bytes && kept.len() >= minimum {
            break;
        }
        kept.push(item);
    }
    kept
}

/// One page of a long text, and the offset of the next. `call` names the call that gives it.
pub fn from_offset(text: &str, offset: Option<usize>, call: &str) -> (String, Cut) {
    let start = text.floor_char_boundary(offset.unwrap_or(0));
    let rest = &text[start..];
    let mut shown = &rest[..rest.floor_char_boundary(PAGE_BYTES * 2 / 3)];

    // Escapes can make the JSON several times as long as the text.
    while size(shown) > PAGE_BYTES * 4 / 5 {
        shown = &shown[..shown.floor_char_boundary(shown.len() / 2)];
    }

    let next = start + shown.len();
    (shown.into(), Cut::saying((next < text.len()).then(|| format!("Call {call} and offset={next} for the rest."))))
}

/// The last resort for a result that its tool has not kept small: shrinks the largest part until the whole fits, and
/// says so.
pub fn fit(result: &mut Value, advice: &str) {
    if size(result) <= MAX_RESULT_BYTES {
        return;
    }

    let note = format!("This result was cut to 24 KB. {advice}");
    let room = MAX_RESULT_BYTES - note.len() - r#","cut":"""#.len();
    loop {
        let excess = size(result).saturating_sub(room);
        if excess == 0 || !shrink(result, excess) {
            break;
        }
    }
    result["cut"] = note.trim().into();
}

/// Tries to free `excess` bytes. Tells whether it has freed any.
fn shrink(value: &mut Value, excess: usize) -> bool {
    let total = size(value);
    match value {
        Value::String(text) if !text.is_empty() => {
            // Escapes make the JSON longer than the text.
            let keep = text.len() * total.saturating_sub(excess) / total;
            text.truncate(text.floor_char_boundary(keep.min(text.len() - 1)));
            true
        }
        Value::Array(items) if items.iter().all(|item| size(item) * 2 < total) && !items.is_empty() => {
            let mut freed = 0;
            while freed < excess && items.len() > 1 {
                freed += items.pop().map_or(0, |item| size(&item) + 1);
            }
            freed > 0
        }
        Value::Array(items) => items.iter_mut().max_by_key(|item| size(*item)).is_some_and(|item| shrink(item, excess)),
        Value::Object(fields) => {
            fields.values_mut().max_by_key(|field| size(*field)).is_some_and(|field| shrink(field, excess))
        }
        _ => false,
    }
}
