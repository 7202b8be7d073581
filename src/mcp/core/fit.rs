//! Keeping a result small enough for a model's context.

use serde_json::{Value, json};

const MAX_RESULT_BYTES: usize = 24_000;
/// What a tool that pages by itself may fill, leaving room for its other fields.
pub const PAGE_BYTES: usize = 21_000;

pub fn size(value: &Value) -> usize {
    value.to_string().len()
}

pub fn shorten(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// As many items as fit a page, and one at least.
pub fn page(items: impl IntoIterator<Item = Value>) -> Vec<Value> {
    page_beside(&Value::Null, items)
}

/// Like `page`, when the page must also hold `other`.
pub fn page_beside(other: &Value, items: impl IntoIterator<Item = Value>) -> Vec<Value> {
    within(PAGE_BYTES.saturating_sub(size(other)), 1, items)
}

/// As many items as fit the bytes, and `minimum` even if they do not.
pub fn within(bytes: usize, minimum: usize, items: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut used = 0;
    let fits = |(index, item): &(usize, Value)| {
        used += size(item) + 1;
        used <= bytes || *index < minimum
    };
    items.into_iter().enumerate().take_while(fits).map(|(_, item)| item).collect()
}

/// One page of a long text, and `cut` with the offset of the next. `call` names the call that gives it.
pub fn from_offset(text: &str, offset: Option<usize>, call: &str) -> (String, Value) {
    let rest = &text[text.floor_char_boundary(offset.unwrap_or(0))..];
    let mut shown = &rest[..rest.floor_char_boundary(PAGE_BYTES * 2 / 3)];
    // Escapes can make the JSON several times as long as the text.
    while size(&shown.into()) > PAGE_BYTES * 4 / 5 {
        shown = &shown[..shown.floor_char_boundary(shown.len() / 2)];
    }
    let next = (shown.len() < rest.len()).then(|| text.len() - rest.len() + shown.len());
    (
        shown.into(),
        super::present(json!({"cut": next.map(|next| format!("Call {call} and offset={next} for the rest."))})),
    )
}

/// Shrinks the largest part until the whole fits, and says so.
pub fn fit(result: &mut Value, advice: &str) {
    if size(result) <= MAX_RESULT_BYTES {
        return;
    }
    let note = format!("This result was cut to 24 KB. {advice}");
    while let Some(excess) = (size(result) + note.len() + 20).checked_sub(MAX_RESULT_BYTES).filter(|excess| *excess > 0)
    {
        if !shrink(result, excess) {
            break;
        }
    }
    result["cut"] = note.trim().into();
}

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
        Value::Array(items) => items.iter_mut().max_by_key(|item| size(item)).is_some_and(|item| shrink(item, excess)),
        Value::Object(fields) => {
            fields.values_mut().max_by_key(|field| size(field)).is_some_and(|field| shrink(field, excess))
        }
        _ => false,
    }
}
