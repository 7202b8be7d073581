use super::test_classes::{Risk, TestClass};
use super::*;

/// `|` stands for a line break.
fn model(lines: &str) -> SourceModel {
    SourceModel::parse(lines.replace('|', "\n"))
}

/// Each block as its kind and its first and last line.
fn blocks(lines: &str) -> Vec<(BlockKind, u32, u32)> {
    let model = model(lines);
    let line = |index: usize| model.statement(index).first_line();
    model.blocks.iter().map(|block| (block.kind, line(block.head), line(block.last))).collect()
}

#[test]
fn a_statement_is_told_from_a_name_that_looks_like_its_keyword() {
    for (text, expected) in [
        ("DATA a TYPE i.", StatementKind::Declaration(DeclarationKeyword::Data)),
        ("DATA(a) = 1.", StatementKind::Assignment),
        ("data = 1.", StatementKind::Assignment),
        ("method->run( ).", StatementKind::Call),
        ("clear( ).", StatementKind::Call),
        ("INCLUDE zother.", StatementKind::Include),
        ("INCLUDE STRUCTURE kna1.", StatementKind::Declaration(DeclarationKeyword::Other)),
        ("CLASS a DEFINITION LOAD.", StatementKind::Directive),
        ("CLASS a DEFINITION LOCAL FRIENDS b.", StatementKind::Directive),
        ("CLASS load DEFINITION.", StatementKind::Open(BlockKind::ClassDefinition)),
        ("AT NEW id.", StatementKind::Open(BlockKind::At)),
        ("AT SELECTION-SCREEN OUTPUT.", StatementKind::Event(Event::BeforeStart)),
        ("GET pernr.", StatementKind::Event(Event::AfterStart)),
        ("GET TIME.", StatementKind::Other),
        ("DELETE report WHERE a = 1.", StatementKind::Delete),
        ("DELETE REPORT name.", StatementKind::Other),
        ("my_macro a b.", StatementKind::Unknown),
        ("<<<<<<< ours", StatementKind::Unknown),
    ] {
        assert_eq!(model(text).statement(0).kind(), expected, "{text}");
    }
}

#[test]
fn a_query_is_a_loop_if_an_end_belongs_to_it() {
    let text = "SELECT * FROM a INTO b.|SELECT COUNT(*) FROM c INTO n.|SELECT * FROM c INTO TABLE d.|ENDSELECT.|\
                SELECT * FROM a INTO TABLE b PACKAGE SIZE 9.|ENDSELECT.|SELECT * FROM a INTO b.";
    assert_eq!(blocks(text), [(BlockKind::Select, 1, 4), (BlockKind::Select, 5, 6)]);
}

#[test]
fn a_missing_or_stray_end_spoils_no_other_block() {
    let text = "FORM a.|IF x.|DO.|ENDIF.|ENDLOOP.|FORM b.|DEFINE m.|ENDFORM.|END-OF-DEFINITION.|ENDFORM.";
    let expected = [
        (BlockKind::Form, 1, 5),
        (BlockKind::If, 2, 4),
        (BlockKind::Do, 3, 3),
        (BlockKind::Form, 6, 10),
        (BlockKind::Macro, 7, 9),
    ];
    assert_eq!(blocks(text), expected);
}

#[test]
fn a_block_has_its_own_branches() {
    let model = model("IF a.|CASE b.|WHEN 1.|WHEN 2.|ENDCASE.|ELSEIF c.|ELSE.|ENDIF.");
    assert_eq!((&model.blocks[0].branches, &model.blocks[1].branches), (&vec![5, 6], &vec![2, 3]));
    assert_eq!(model.blocks[1].parent, Some(0));
}

#[test]
fn a_procedure_is_entered_at_its_first_executable_statement() {
    let model = model(
        "class lcl implementation.|method if_a~run.|data: a type i,|b type i.|data(c) = 1.|endmethod.|endclass.|\
         * METHOD no.|FORM empty.|ENDFORM.|\
         FORM old.|RANGES r FOR a.|DATA BEGIN OF s.|INCLUDE STRUCTURE kna1.|DATA END OF s.|TABLES t.|\
         DEFINE m.|WRITE &1.|END-OF-DEFINITION.|m 1.|ENDFORM.",
    );
    let found: Vec<_> =
        model.procedures.iter().map(|one| (one.class.as_deref(), &*one.name, one.entry_line, one.last_line)).collect();
    assert_eq!(found, [(Some("LCL"), "IF_A~RUN", 5, 6), (None, "EMPTY", 10, 10), (None, "OLD", 20, 21)]);
    assert_eq!(model.nearest_stop(12), Some(20));
}

#[test]
fn a_report_is_entered_where_its_selection_starts() {
    for (text, expected) in [
        ("REPORT z.|CLASS cl_a DEFINITION LOAD.|INTERFACE if_a LOAD.|WRITE 1.", Some(4)),
        ("REPORT z.|CLASS a DEFINITION DEFERRED.|CLASS a DEFINITION.|DATA b TYPE i.|ENDCLASS.|WRITE 1.", Some(6)),
        ("REPORT z.|INITIALIZATION.|a = 1.|START-OF-SELECTION.|DATA b TYPE i.|b = 2.", Some(6)),
        ("REPORT z.|a = 1.|START-OF-SELECTION.|b = 2.", Some(2)),
        ("REPORT z.|declare_all.|START-OF-SELECTION.|b = 2.", Some(4)),
        ("REPORT z.|MODULE m OUTPUT.|a = 1.|ENDMODULE.|AT SELECTION-SCREEN.|b = 2.", Some(6)),
        ("REPORT z.|FORM f.|a = 1.|ENDFORM.", None),
    ] {
        assert_eq!(model(text).program_entry(), expected, "{text}");
    }
}

#[test]
fn the_nearest_stop_is_in_the_same_procedure_and_rather_below() {
    let report = model("REPORT z.|DATA a TYPE i.|a = 1.|FORM f.|DATA b TYPE i.||b = 1 +|2.|* why|b = 3.|ENDFORM.");
    let nearest: Vec<_> = (1..=12).filter_map(|line| report.nearest_stop(line)).collect();
    assert_eq!(nearest, [3, 3, 3, 7, 7, 7, 7, 7, 10, 10, 11, 3]);
    assert_eq!(model("INTERFACE i.|METHODS m.|ENDINTERFACE.").nearest_stop(2), None);
}

#[test]
fn a_statement_is_whole_across_comments_and_blank_lines() {
    let model = model("a = 1.|b = c +|* why.||  \" and why.|d.|CLEAR: e,|f. DATA g TYPE i. g = 1.");
    let lines: Vec<_> = (1..=7).map(|line| model.statement_lines(line)).collect();
    assert_eq!(lines, [1..=1, 2..=6, 2..=6, 2..=6, 2..=6, 2..=6, 7..=8]);
    assert_eq!(model.statement_at(4).unwrap().text(), "b = c + d.");
    assert_eq!(model.statement_at(8).unwrap().text(), "CLEAR f.");
    assert_eq!(SourceModel::parse(":\nCLEAR a.".into()).statement_lines(1), 1..=2);
}

#[test]
fn a_line_that_ends_one_statement_and_starts_another_is_widened_to_both() {
    assert_eq!(model("a = 1.|password =|'b'. c =|2.|d = 3.").lines_of_whole_statements(3..=3), 2..=4);
}

#[test]
fn a_line_has_the_variables_of_its_templates() {
    let model = SourceModel::parse("x = |{ a + lo->b-c } 'd' { e \" f's |\n  + g }| && h( lt[ 1 ]-i ). \" j".into());
    let paths = [1, 2].map(|line| model.paths_in(line).iter().map(Path::as_str).collect::<Vec<_>>().join(" "));
    assert_eq!(paths, ["X A LO->B-C E", "G LT LT[1]-I"]);
}

#[test]
fn a_body_in_sql_ends_at_its_closing_statement() {
    let text = "METHOD one BY DATABASE PROCEDURE FOR HDB LANGUAGE SQLSCRIPT USING a, b.
  -- it's not the ENDMETHOD.
  /* nor is this:
  ENDMETHOD. */
* nor this: ENDMETHOD.
  et = SELECT t.a || '|{' FROM \"T\" AS t WHERE b = :iv_b AND c = 'ENDMETHOD.'; endmethod.
METHOD two.
  EXEC SQL.
    SELECT a INTO :lv_a, :lv_b FROM s.form
  ENDEXEC.
ENDMETHOD.
METHOD three.
ENDMETHOD.";
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let model = SourceModel::parse(text);
        let found: Vec<_> = model.procedures.iter().map(|one| (&*one.name, one.first_line, one.last_line)).collect();
        assert_eq!(found, [("ONE", 1, 6), ("TWO", 7, 11), ("THREE", 12, 13)]);
    }
}

#[test]
fn where_ways_join_the_last_statement_of_each_counts_if_it_writes_the_variable() {
    let model = model(
        "FORM f.|a = 1.|IF x = 1.|a = 2.|b = 1.|ELSE.|me->a-c = 3.|ENDIF.|LOOP AT t INTO r.|b = 2.|a += r.|ENDLOOP.|\
         CASE x.|WHEN 1.|a = 4.|WHEN 2.|CLEAR a.|ENDCASE.|\
         IF x = 1.|APPEND gt.|ELSE.|c = d = 7.|ENDIF.|DATA e TYPE i.|ENDFORM.",
    );
    let cases: [(u32, &str, &[u32]); 11] = [
        (2, "A", &[]),
        (3, "A", &[2]),
        (8, "B", &[5]),
        (9, "A", &[7]),
        (10, "R", &[9]),
        (10, "A", &[11]),
        (13, "A", &[11]),
        (19, "A", &[15, 17]),
        (19, "ALIASED", &[15, 17]),
        (25, "GT[]", &[20]),
        (25, "D", &[22]),
    ];
    for (line, variable, expected) in cases {
        let found: Vec<_> = model.last_writers(line, &Path::new(variable)).iter().map(|one| one.first_line()).collect();
        assert_eq!(found, expected, "{variable} before line {line}");
    }
}

#[test]
fn a_signature_says_how_each_parameter_is_passed() {
    let model = model(
        "METHODS m IMPORTING VALUE(!a) TYPE i DEFAULT zif_c=>one REFERENCE(b) TYPE any OPTIONAL PREFERRED PARAMETER b \
         CHANGING value TYPE ANY TABLE RAISING zcx_d.",
    );
    let mut found = Vec::new();
    for parameter in &model.declarations.all[1..] {
        let additions = parameter.additions;
        found.push((&*parameter.name, additions.is_by_value, additions.is_optional, additions.is_preferred));
    }
    assert_eq!(found, [("A", true, true, false), ("B", false, true, true), ("VALUE", false, false, false)]);
}

#[test]
fn a_test_class_has_its_risk_level_and_its_tests() {
    let model = model(
        "CLASS base DEFINITION ABSTRACT FOR TESTING.|PRIVATE SECTION. METHODS: setup, one FOR TESTING RAISING cx_a.|ENDCLASS.|\
         CLASS helper DEFINITION. ENDCLASS.|\
         CLASS new DEFINITION INHERITING FROM base FOR TESTING DURATION SHORT RISK LEVEL dangerous. ENDCLASS.|\
         CLASS old DEFINITION FOR TESTING. \"#AU Risk_Level Harmless|ENDCLASS.",
    );
    let classes = model.test_classes();
    let base = TestClass {
        name: "BASE".into(),
        risk: Risk::Critical,
        is_abstract: true,
        superclass: None,
        tests: vec!["ONE".into()],
    };

    assert_eq!((classes.len(), &classes[0]), (3, &base));
    assert_eq!((classes[1].risk, classes[1].superclass.as_deref()), (Risk::Dangerous, Some("BASE")));
    assert_eq!(classes[2].risk, Risk::Harmless);
}
