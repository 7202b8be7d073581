//! Navigation and the dictionary: what the client asks, and what it reads from the recorded answers.

use super::{capture, recorded};
use crate::adt::call::Call;
use crate::adt::{ErrorKind, ObjectKind, Place, Position, SourceUri, dictionary, navigation, repository};

fn probe() -> SourceUri {
    SourceUri::parse("/sap/bc/adt/oo/classes/zcl_i91_probe").unwrap()
}

pub(super) fn read<T, Effect>(name: &str, call: Call<T, Effect>) -> T {
    call.read(&recorded(&format!("workbench/{name}"))).unwrap()
}

/// Also checks that the request is the recorded one.
pub(super) fn ask<T, Effect>(name: &str, call: Call<T, Effect>) -> T {
    let request = &capture(&format!("workbench/{name}"))["request"];
    assert_eq!(call.request.method.as_str(), request["method"]);
    assert_eq!(call.request.target.to_lowercase(), request["path"].as_str().unwrap().to_lowercase());
    for (header, value) in request["headers"].as_object().into_iter().flatten() {
        // The session adds its own.
        if header.starts_with("X-") {
            continue;
        }
        assert!(call.request.headers.contains(&(&**header, value.as_str().unwrap().into())), "{header}");
    }
    read(name, call)
}

#[test]
#[ignore = "needs the captures"]
fn a_definition_is_a_line_of_a_source() {
    let start = navigation::name_uri(&probe(), None, 35, 25);
    let place = Place::parse(&ask("navigation-definition", navigation::definition(&start, (35, 32), ""))).unwrap();
    assert_eq!((place.source.name(), place.line()), ("ZIF_I91_PROBE", Some(8)));
}

#[test]
#[ignore = "needs the captures"]
fn element_infos_give_parameters_and_components() {
    let at = |line, column| navigation::element_info(&navigation::name_uri(&probe(), None, line, column), "");
    let method = ask("elementinfo-method", at(35, 25)).unwrap();
    assert_eq!((&*method.name, &*method.kind, method.short_text()), ("PROCESS", "INTF/IO", "Process one input line"));
    let parameters = method.parts.iter();
    let parameters: Vec<_> = parameters
        .map(|part| [&*part.name, part.property("paramType"), part.property("abapType"), part.short_text()])
        .collect();
    assert_eq!(
        parameters,
        [
            ["IV_INPUT", "importing", "TYPE STRING", "Raw input line"],
            ["RV_RESULT", "returning", "TYPE I", "Number of characters"]
        ]
    );
    let row = ask("elementinfo-structured-type", at(25, 21)).unwrap();
    let components: Vec<_> = row.parts.iter().map(|part| [&*part.name, part.property("abapType")]).collect();
    assert_eq!((row.property("abapType"), components), ("", vec![["ID", "TYPE I"], ["NAME", "TYPE STRING"]]));
}

#[test]
#[ignore = "needs the captures"]
fn where_used_lists_give_their_users_and_not_the_rows_above_them() {
    let uri = "/sap/bc/adt/oo/interfaces/zif_i91_probe/source/main#start=8,10";
    let users = ask("whereused-interface-method", navigation::users(uri));
    let places: Vec<_> = users.iter().map(|user| Place::parse(&user.uri).unwrap()).collect();
    let method = |name: &str| Some(Position::InMethod { class: None, method: name.into(), line: 1 });
    assert_eq!(
        places.iter().map(|place| (place.source.name(), place.position.clone())).collect::<Vec<_>>(),
        [
            ("ZCL_I91_PROBE", method("RUN")),
            ("ZCL_I91_PROBE", method("ZIF_I91_PROBE~PROCESS")),
            ("ZCL_I91_PROBE2", method("ZIF_I91_PROBE~PROCESS"))
        ]
    );
    assert!(users[0].identifier.as_ref().unwrap().ends_with(r"CM001;\TY:ZIF_I91_PROBE\ME:PROCESS"));

    let users = read("whereused-class-btp-trimmed", navigation::users(""));
    let titles: Vec<_> = users.iter().map(|user| SourceUri::parse(&user.uri).unwrap().title()).collect();
    assert_eq!(titles, ["LSZA0T99", "/DMO/BP_BOOKING_D (tests)", "/DMO/BP_TRAVEL_D (tests)"]);

    let users = read("whereused-cds-view", navigation::users(""));
    let rows: Vec<_> = users.iter().map(|user| (crate::adt::name_in(&user.uri), user.identifier.is_some())).collect();
    assert_eq!(rows, [("I_ABAPPACKAGE".into(), true), ("I_ABAPPACKAGE".into(), false)]);
}

#[test]
#[ignore = "needs the captures"]
fn dictionary_sources_are_text_and_a_missing_one_is_not_found() {
    let source = |kind, name| repository::source(&SourceUri::in_dictionary(kind, name).unwrap());
    for (name, kind, object, line) in [
        ("ddic-table-source-758", ObjectKind::Table, "T000", "define table t000 {"),
        ("ddic-structure-source-750", ObjectKind::Structure, "SYST", "define type syst {"),
        ("cds-source-816", ObjectKind::View, "I_LANGUAGE", "define view I_Language as select from t002"),
    ] {
        let path = capture(&format!("workbench/{name}"))["request"]["path"].as_str().unwrap().to_lowercase();
        assert_eq!(source(kind, object).request.target, path + "?version=active");
        assert!(read(name, source(kind, object)).split('\n').any(|known| known == line), "{name}");
    }
    let missing = source(ObjectKind::Table, "T000").read(&recorded("workbench/ddic-table-source-750-404"));
    assert_eq!(missing.unwrap_err().kind, ErrorKind::NotFound);
}

#[test]
#[ignore = "needs the captures"]
fn data_elements_domains_and_messages_are_read_on_old_and_new_releases() {
    for name in ["ddic-dataelement-750", "ddic-dataelement-816"] {
        let element = ask(name, dictionary::data_element("MANDT")).unwrap();
        assert_eq!(
            (&*element.label, &*element.data_type, element.domain.as_deref()),
            ("Mandant", "CLNT(3)", Some("MANDT"))
        );
    }
    let domain = ask("ddic-domain-816", dictionary::domain("MANDT")).unwrap();
    assert_eq!((&*domain.data_type, domain.values.len()), ("CLNT(3)", 0));
    for name in ["messageclass-750-trimmed", "messageclass-758-trimmed"] {
        let class = ask(name, dictionary::message_class("00"));
        let texts: Vec<_> = class.messages.iter().take(3).map(|message| [&*message.number, &*message.text]).collect();
        assert_eq!(texts, [["000", ""], ["001", "&1&2&3&4&5&6&7&8"], ["002", "Enter a valid value"]]);
    }
}
