//! An explanation needs a saved recording, and nothing else.

use super::*;
use crate::recording::Loaded;

/// A trace through the demo class, from its line 29 on, with steps into calls.
fn saved_run() -> Recording {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/recording-v1.abaprun");
    Loaded::read(file.as_ref()).unwrap().recording
}

fn ask(stop: u64, start: Start) -> Result<Origin, NoOrigin> {
    explain(&saved_run(), At { stop: StopId(stop), frame: 0 }, &start).map(|explanation| explanation.tree)
}

fn value(name: &str) -> Start {
    Start::Value(name.into())
}

#[test]
fn a_value_is_followed_into_the_call_that_made_it() {
    let total = ask(6, value("LV_TOTAL")).unwrap();
    assert_eq!(
        (total.value.as_deref(), total.statement.as_deref()),
        (Some("37.50"), Some("lv_total = net( ls_item )."))
    );

    let result = &total.from[0];
    assert_eq!((result.name.as_str(), result.place.as_ref().map(|(_, line)| *line)), ("RV_NET", Some(46)));
    let inputs: Vec<_> = result.from.iter().map(|input| input.name.as_str()).collect();
    assert_eq!(inputs, ["IS_ITEM-QUANTITY", "IS_ITEM-PRICE"]);
}

#[test]
fn what_was_written_before_the_first_stop_is_a_gap() {
    let items = ask(6, value("LT_ITEMS")).unwrap();
    assert_eq!((items.concern, items.note.as_deref()), (Concern::Gap, Some("It is older than the recording.")));
}

#[test]
fn a_question_with_no_answer_says_why() {
    assert_eq!(ask(999, Start::Statement).unwrap_err(), NoOrigin::Forgotten(StopId(999)));
    assert_eq!(ask(6, value("1+1")).unwrap_err(), NoOrigin::NoPath("1+1".into()));
    assert_eq!(ask(6, value("LV_NONE")).unwrap_err(), NoOrigin::UnknownVariable("LV_NONE".into()));
}
