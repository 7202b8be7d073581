//! Changing source: what the client asks, and what it reads from the recorded answers.

use super::recorded;
use super::workbench::{ask, read};
use crate::adt::editing::{self, Activation, Lock, Recording, Reference, Severity};
use crate::adt::{ErrorKind, SourceUri};

fn object(path: &str) -> SourceUri {
    SourceUri::parse(&format!("/sap/bc/adt/{path}")).unwrap()
}

fn lock(handle: &str) -> Lock {
    Lock { handle: handle.into(), is_local: true, is_modification: false, transport: None }
}

/// For a recording that has no status of its own.
fn refusal<T: std::fmt::Debug, Effect>(name: &str, call: crate::adt::Call<T, Effect>) -> crate::adt::Error {
    let mut response = recorded(&format!("workbench/{name}"));
    if name == "lock-held-by-other" {
        response.status = 403;
    }
    call.read(&response).unwrap_err()
}

#[test]
#[ignore = "needs the captures"]
fn a_check_gives_the_line_of_each_error_and_one_that_was_not_made_is_no_pass() {
    let class = object("oo/classes/zmcp_bld_ansch01");
    let check = || editing::check(class.object_uri(), &[(&class, "CLASS")]);
    let [error] = &ask("check-unsaved-source-error", check())[..] else { panic!() };
    assert_eq!((error.severity, error.place.as_ref().unwrap().line()), (Severity::Error, Some(15)));
    assert_eq!(error.text, "Type \"STRONG_BUT_NOT_A_REAL_TYPE\" is unknown.");
    assert!(refusal("check-not-processed", check()).message.contains("ZMCP_BLD_NOPE_CLS99 does not exist"));
}

#[test]
#[ignore = "needs the captures"]
fn a_transport_request_holds_the_object_or_is_to_be_chosen() {
    let check = || editing::transport_check(&object("programs/programs/zmcp_cts_probe"), "Z_FLIGHT_ADDITIONAL");
    let Recording::Held(holder) = ask("transportcheck-already-in-request", check()).recording else { panic!() };
    assert_eq!((&*holder.number, &*holder.owner), ("A4HK900117", "DEVELOPER"));
    let choice = ask("transportcheck-choose-request", check());
    assert!(!choice.is_foreign && choice.warnings.is_empty());
    let Recording::Choose(open) = choice.recording else { panic!() };
    assert_eq!(open.iter().map(|one| (&*one.number, &*one.text)).collect::<Vec<_>>(), [("A4HK900111", "BOPF")]);
}

#[test]
#[ignore = "needs the captures"]
fn a_lock_is_taken_written_under_and_given_back() {
    let class = object("oo/classes/zcl_zmcp_stale_probe");
    assert_eq!(ask("lock-local-class", editing::lock(&class)), lock("30EABBBEED748D6C7C013C8A35BBB7FF1902066B"));
    assert!(refusal("lock-held-by-other", editing::lock(&class)).message.contains("USER1 is currently editing"));

    let (class, held) = (object("oo/classes/zmcp_bld_crt_cl2"), lock("03244DD5957796C90869B37C814C63E409671564"));
    let write = || editing::write(&class, "", &held, None);
    ask("write-source", write());
    assert_eq!(refusal("write-not-locked-423", write()).status, Some(423));
    let wrong_request = refusal("write-wrong-transport-500", write());
    assert!(wrong_request.kind == ErrorKind::Refused && wrong_request.message.contains("request A4HK900131"));

    let held = lock("B86D987264815450A8A2AD8B7611ED806B20243D");
    ask("unlock", editing::unlock(&object("programs/programs/zmcp_dbg_demo"), &held));
}

#[test]
#[ignore = "needs the captures"]
fn an_activation_can_fail_inside_a_200() {
    let activate = || editing::activate(&[Reference::default()], true);
    assert_eq!(ask("activate-ok", activate()), Activation { is_executed: true, ..Activation::default() });
    let [error] = &read("activate-syntax-error-in-200", activate()).messages[..] else { panic!() };
    assert_eq!((error.severity, error.place.as_ref().unwrap().line()), (Severity::Error, Some(15)));
    assert!(refusal("activate-while-locked-403", activate()).message.contains("currently editing"));
}
