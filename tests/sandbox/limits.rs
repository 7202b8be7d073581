//! What the sandbox refuses, and how it ends runs that go too far.

use crate::adt::Adt;
use crate::support::Sandbox;

/// The list or the error page of a report that has `body` from line 2 on.
fn run(body: &str) -> String {
    let (sandbox, _folder) = Sandbox::with_sources(&[("zrun.prog.abap", &format!("REPORT zrun.\n{body}"))], &[]);
    Adt::of(&sandbox).post("/programs/programrun/zrun", String::new())
}

#[test]
fn all_that_cannot_run_is_listed_at_once_with_its_line() {
    let page = run("WRITE 'this runs'.
        CALL SCREEN 100.
        SELECT * FROM zunknown INTO TABLE @DATA(rows).
        cl_gui_alv_grid=>offline( ).
        CALL FUNCTION 'POPUP_TO_CONFIRM'.
        FORM never_called.
        DATA stamp TYPE utclong.
        ENDFORM.");
    for expected in [
        "cannot run \"CALL SCREEN 100\" in line 3 of ZRUN",
        "line 4 of ZRUN: the sandbox does not know ZUNKNOWN",
        "line 5 of ZRUN: the sandbox does not know CL_GUI_ALV_GRID",
        "line 6 of ZRUN: the sandbox does not know POPUP_TO_CONFIRM",
        "line 8 of ZRUN: the sandbox does not know UTCLONG",
    ] {
        assert!(page.contains(expected), "{expected} is not in {page}");
    }
    assert!(!page.contains("line 2 "), "{page}");
}

#[test]
fn an_addition_that_is_not_implemented_is_refused_and_not_ignored() {
    for statement in [
        "APPEND 1 TO numbers SORTED BY table_line.",
        "ASSIGN text TO <any> CASTING.",
        "CLEAR text WITH 'x'.",
        "WRITE text USING EDIT MASK '__:__'.",
        "text = |{ 1 STYLE = SCIENTIFIC }|.",
        "text = condense( val = text occ = 2 ).",
        "SELECT COUNT(*) FROM kna1 CLIENT SPECIFIED.",
        "SELECT COUNT(*) FROM kna1 WHERE (text).",
        "DELETE FROM kna1.",
        "text = replace( val = `a` pcre = `(?<x>a)` with = `${x}` ).",
        r"text = replace( val = `a` pcre = `\p{Xan}` with = `` ).",
        "EXEC SQL. DELETE FROM kna1 ENDEXEC.",
        "MODIFY kna1 FROM text.",
        "LOOP AT numbers INTO DATA(number) WHERE (text). ENDLOOP.",
    ] {
        let page = run(&format!(
            "DATA: text TYPE string, numbers TYPE integertab. FIELD-SYMBOLS <any> TYPE any.\n{statement}"
        ));
        assert!(page.contains("The sandbox cannot run") && page.contains("in line 3 of"), "{statement} gives {page}");
    }
}

#[test]
fn endless_recursion_and_growth_end_in_a_runtime_error() {
    let page = run("PERFORM again.\nFORM again.\nPERFORM again.\nENDFORM.");
    assert!(page.contains("Calls are nested 10000 deep"), "{page}");
    let page = run("DATA(text) = `x`.\nDO.\ntext = text && text.\nENDDO.");
    assert!(page.contains("limit of 64 MiB"), "{page}");
}

#[test]
fn a_duplicate_primary_key_cannot_be_caught() {
    for statement in [
        "unique = VALUE integertab( ( 2 ) ( 2 ) ).",
        "INSERT LINES OF VALUE integertab( ( 1 ) ) INTO TABLE unique.",
        "APPEND 1 TO unique.",
    ] {
        let page = run(&format!(
            "DATA unique TYPE SORTED TABLE OF i WITH UNIQUE KEY table_line. INSERT 1 INTO TABLE unique.
            TRY. {statement} CATCH cx_root. ENDTRY."
        ));
        assert!(page.contains("A row with the same key exists already"), "{statement} gives {page}");
    }
}

#[test]
fn a_duplicate_secondary_key_among_rows_cannot_be_caught() {
    let run_on_table = |statement: &str| {
        run(&format!(
            "TYPES: BEGIN OF item, number TYPE i, END OF item. TYPES items TYPE STANDARD TABLE OF item WITH EMPTY KEY.
            DATA unique TYPE STANDARD TABLE OF item WITH EMPTY KEY WITH UNIQUE HASHED KEY by_number COMPONENTS number.
            DATA(twins) = VALUE items( ( number = 1 ) ( number = 1 ) ).
            TRY. {statement} CATCH cx_root. ENDTRY. WRITE lines( unique )."
        ))
    };
    assert_eq!(run_on_table("unique = CORRESPONDING #( twins DISCARDING DUPLICATES )."), "1");
    for statement in [
        "INSERT LINES OF twins INTO TABLE unique.",
        "INSERT LINES OF twins INTO unique INDEX 1.",
        "APPEND LINES OF twins TO unique.",
        "unique = CORRESPONDING #( twins ).",
        "unique = twins.",
    ] {
        let page = run_on_table(statement);
        assert!(page.contains("A row with the same key exists already"), "{statement} gives {page}");
    }
}

#[test]
fn a_constant_and_an_input_are_protected_behind_a_field_symbol_or_a_reference() {
    let run_method = |statement: &str| {
        run(&format!(
            "CLASS lcl DEFINITION. PUBLIC SECTION.
            CLASS-METHODS change IMPORTING shared TYPE integertab VALUE(own) TYPE integertab. ENDCLASS.
            CLASS lcl IMPLEMENTATION. METHOD change. CONSTANTS one TYPE i VALUE 1. {statement} ENDMETHOD. ENDCLASS.
            START-OF-SELECTION. DATA(rows) = VALUE integertab( ( 1 ) ). lcl=>change( shared = rows own = rows ).
            WRITE rows[ 1 ]."
        ))
    };
    assert_eq!(run_method("LOOP AT own ASSIGNING FIELD-SYMBOL(<row>). <row> = 2. ENDLOOP."), "1");
    for statement in [
        "LOOP AT shared ASSIGNING FIELD-SYMBOL(<row>). <row> = 2. ENDLOOP.",
        "DATA(table) = REF #( shared ). APPEND 2 TO table->*.",
        "ASSIGN one TO FIELD-SYMBOL(<one>). <one> = 2.",
    ] {
        let page = run_method(statement);
        assert!(page.contains("A constant or an input parameter is protected"), "{statement} gives {page}");
    }
}

#[test]
fn a_named_include_of_an_input_is_protected_behind_a_field_symbol() {
    let page = run("TYPES: BEGIN OF inner, number TYPE i, END OF inner.
        TYPES BEGIN OF outer. INCLUDE TYPE inner AS part. TYPES END OF outer.
        CLASS lcl DEFINITION. PUBLIC SECTION. CLASS-METHODS change IMPORTING shared TYPE outer. ENDCLASS.
        CLASS lcl IMPLEMENTATION. METHOD change.
        ASSIGN shared-part TO FIELD-SYMBOL(<part>). <part>-number = 2. ENDMETHOD. ENDCLASS.
        START-OF-SELECTION. DATA whole TYPE outer. lcl=>change( whole ). WRITE whole-number.");
    assert!(page.contains("A constant or an input parameter is protected"), "{page}");
}

#[test]
fn an_inherited_static_attribute_starts_only_its_class_under_an_alias_too() {
    let page = run("INTERFACE counting. CLASS-DATA count TYPE i. ENDINTERFACE.
        CLASS parent DEFINITION. PUBLIC SECTION. INTERFACES counting. ALIASES count FOR counting~count. ENDCLASS.
        CLASS child DEFINITION INHERITING FROM parent. PUBLIC SECTION. CLASS-METHODS class_constructor. ENDCLASS.
        CLASS child IMPLEMENTATION. METHOD class_constructor. count = 7. ENDMETHOD. ENDCLASS.
        START-OF-SELECTION. WRITE child=>count. NEW child( ). WRITE child=>count.");
    assert_eq!(page, "0 7");
}

#[test]
fn an_inherited_static_method_starts_only_its_class() {
    let page = run("CLASS parent DEFINITION. PUBLIC SECTION. CLASS-DATA count TYPE i.
        CLASS-METHODS: class_constructor, show. ENDCLASS.
        CLASS parent IMPLEMENTATION. METHOD class_constructor. count = 1. ENDMETHOD.
        METHOD show. WRITE count. ENDMETHOD. ENDCLASS.
        CLASS child DEFINITION INHERITING FROM parent. PUBLIC SECTION. CLASS-METHODS: class_constructor, own. ENDCLASS.
        CLASS child IMPLEMENTATION. METHOD class_constructor. count = 7. ENDMETHOD.
        METHOD own. show( ). ENDMETHOD. ENDCLASS.
        START-OF-SELECTION. child=>show( ). child=>own( ).");
    assert_eq!(page, "1 7");
}

#[test]
fn an_attribute_needs_an_object_and_starts_only_the_class_that_has_it() {
    let classes = "CLASS parent DEFINITION. PUBLIC SECTION. CLASS-DATA count TYPE i. DATA own TYPE i. ENDCLASS.
        CLASS child DEFINITION INHERITING FROM parent. PUBLIC SECTION. CLASS-METHODS class_constructor. ENDCLASS.
        CLASS child IMPLEMENTATION. METHOD class_constructor. count = 7. ENDMETHOD. ENDCLASS.
        START-OF-SELECTION.";
    assert_eq!(run(&format!("{classes} WRITE child=>count. NEW child( ). WRITE child=>count.")), "0 7");
    let page = run(&format!("{classes} DATA none TYPE REF TO parent. TRY. WRITE none->own. CATCH cx_root. ENDTRY."));
    assert!(page.contains("The reference is initial"), "{page}");
}

#[test]
fn a_long_line_runs_and_a_deep_one_is_refused() {
    assert_eq!(run(&format!("DATA sum TYPE i. {} WRITE sum.", "sum += 1. ".repeat(30_000))), "30,000");
    assert_eq!(run(&format!("DATA(text) = `a`{}. WRITE strlen( text ).", " && `a`".repeat(29_999))), "30,000");
    let nested = |open: &str, close: &str, depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    let long_sum = " + 1".repeat(300) + " )";
    for deep in [
        nested("( ", " )", 5_000),
        nested("", " + 1", 5_000),
        nested("( ", &long_sum, 40),
        nested("VALUE i( ", " )", 5_000),
    ] {
        assert!(run(&format!("DATA(sum) = {deep}.")).contains("outside the sandbox's ABAP subset"));
    }
    let page = run("DEFINE twice.\ntwice. twice. twice. twice.\nEND-OF-DEFINITION.\ntwice.");
    assert!(page.contains("cannot run \"twice\" in line 5"), "{page}");
}

#[test]
fn the_classic_report_adds_a_credit_memo_that_it_should_subtract() {
    let list = Adt::of(&Sandbox::start(&[])).post("/programs/programrun/zdemo_open_items", String::new());
    assert_eq!(list.lines().nth(2), Some("1002       Becker & Partner        2,780.00"), "{list}");
}

#[test]
fn a_database_procedure_is_refused_and_not_skipped() {
    let page = run("CLASS lcl DEFINITION. PUBLIC SECTION. CLASS-METHODS fill. ENDCLASS.
        CLASS lcl IMPLEMENTATION.
        METHOD fill BY DATABASE PROCEDURE FOR HDB LANGUAGE SQLSCRIPT. select 1 from dummy; ENDMETHOD.
        ENDCLASS.
        START-OF-SELECTION. lcl=>fill( ).");
    assert!(page.contains("cannot run \"METHOD fill BY DATABASE"), "{page}");
}

#[test]
fn a_class_whose_constructor_cannot_run_is_refused_in_every_test() {
    let source = "REPORT zrun.
        CLASS rates DEFINITION. PUBLIC SECTION. CLASS-DATA percent TYPE i. CLASS-METHODS class_constructor. ENDCLASS.
        CLASS rates IMPLEMENTATION. METHOD class_constructor. CALL SCREEN 100. percent = 19. ENDMETHOD. ENDCLASS.
        CLASS reduced DEFINITION INHERITING FROM rates. ENDCLASS.
        CLASS tests DEFINITION FOR TESTING RISK LEVEL HARMLESS. PRIVATE SECTION.
        METHODS: one FOR TESTING, two FOR TESTING, three FOR TESTING. ENDCLASS.
        CLASS tests IMPLEMENTATION.
        METHOD one. cl_abap_unit_assert=>assert_equals( act = rates=>percent exp = 19 ). ENDMETHOD.
        METHOD two. cl_abap_unit_assert=>assert_equals( act = rates=>percent exp = 19 ). ENDMETHOD.
        METHOD three. NEW reduced( ). ENDMETHOD.
        ENDCLASS.";
    let (sandbox, _folder) = Sandbox::with_sources(&[("zrun.prog.abap", source)], &[]);

    let tests = Adt::of(&sandbox).unit_tests("programs/programs/zrun");
    assert_eq!(tests.len(), 3);
    for test in tests {
        let alerts = test.alerts.join("\n");
        assert!(
            alerts.contains("cannot run this test") && alerts.contains("CALL SCREEN 100"),
            "{}: {alerts}",
            test.name
        );
    }
}
