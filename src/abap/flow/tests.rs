use super::*;
use crate::abap::source::SourceModel;

/// The flow of the last statement.
fn described(text: &str, describe: fn(&Flow, &str) -> Vec<String>) -> String {
    let model = SourceModel::parse(text.into());
    describe(model.statements().next_back().unwrap().flow(), text).join("; ")
}

fn listed(operand: &Operand) -> String {
    operand.reads.iter().map(|path| format!(" {path}")).collect()
}

/// Each write as its target, its action, a `?` if it can fail, and what it is made from.
fn writes(flow: &Flow, _: &str) -> Vec<String> {
    let mut described = Vec::new();
    for Write { target, action, value, can_fail, .. } in &flow.writes {
        described.push(format!("{target} {action:?}{}{}", if *can_fail { "?" } else { "" }, listed(value)));
    }
    described
}

fn reads(flow: &Flow, _: &str) -> Vec<String> {
    vec![listed(&flow.input).trim().into()]
}

fn calls(flow: &Flow, _: &str) -> Vec<String> {
    let mut described = Vec::new();
    for Call { callee, name, receiver, arguments } in &flow.calls {
        let arguments: Vec<_> =
            arguments.iter().map(|one| format!("{}={}", one.formal.as_deref().unwrap_or(""), one.text)).collect();
        described.push(format!("{callee:?}{} {name}({})", listed(receiver), arguments.join(",")));
    }
    described
}

fn decisions(flow: &Flow, text: &str) -> Vec<String> {
    let all = flow.decisions.iter();
    all.map(|one| format!("{:?} `{}`{}", one.kind, &text[one.span.clone()], listed(&one.input))).collect()
}

#[track_caller]
fn check(describe: fn(&Flow, &str) -> Vec<String>, cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (statement, expected) in cases {
        let found = described(statement, describe);
        if found != *expected {
            wrong.push(format!("{statement}\n  expected {expected}\n  found    {found}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn an_assignment_writes_each_of_its_targets() {
    check(
        writes,
        &[
            ("DATA(a) = b-c * <d>-e + f->g-h.", "A Set B-C <D>-E F->G-H"),
            ("me->a-b += c.", "ME->A-B Update C"),
            ("a = a + b.", "A Update B"),
            ("a = f( a ).", "A Update"),
            ("a+o(2) = b(n).", "A Update B N O"),
            ("a = b = c.", "B Set C; A Set C"),
            ("DATA(a) = b = 7.", "B Set; A Set"),
            ("t[ i ]-a += u[ 2 ]-b.", "T[I]-A Update U[2]-B"),
            ("t[ id = b ]-net = c.", "T[…]-NET Set C"),
            ("r->*-a = 1.", "R->A Set"),
            ("s-(name) = b.", "S Update B NAME"),
            ("CAST t( o )->a = b.", "O->A Set B"),
            ("get( )->a = b.", "#->A Set B"),
            ("!data = table.", "DATA Set TABLE"),
            ("COMPUTE EXACT a = b.", "A Set B"),
            ("MOVE b TO a+1.", "A Update B"),
            ("MOVE-CORRESPONDING EXACT b TO a KEEPING TARGET LINES.", "A Merge B"),
            ("IF a = b.", ""),
            ("DATA a TYPE i VALUE 1.", ""),
            ("METHODS m CHANGING a TYPE i.", ""),
        ],
    );
}

#[test]
fn a_statement_on_a_table_writes_a_row_or_its_header_line() {
    check(
        writes,
        &[
            ("LOOP AT t INTO DATA(a) WHERE column > b.", "A Set T[current] B"),
            ("LOOP AT t ASSIGNING FIELD-SYMBOL(<a>) FROM b TO c.", "<A> Assign T[current] B C"),
            ("LOOP AT gt.", "GT Set GT[current]"),
            ("LOOP AT SCREEN INTO a.", "A Set"),
            ("READ TABLE o->t REFERENCE INTO r INDEX i.", "R Set? O->T[current] I"),
            ("READ TABLE t INTO a WITH TABLE KEY name COMPONENTS c = b.", "A Set? T[current] B"),
            ("READ TABLE t INTO a INDEX 1 TRANSPORTING b c.", "A-B Set? T[current]-B; A-C Set? T[current]-C"),
            ("READ TABLE gt WITH KEY c = b.", "GT Set? GT[current] B"),
            ("READ TABLE t WITH KEY c = b TRANSPORTING NO FIELDS.", ""),
            ("APPEND a TO t.", "T[last] Set A"),
            ("APPEND gt.", "GT[last] Set GT"),
            ("APPEND INITIAL LINE TO t ASSIGNING <a>.", "T[last] Set; <A> Assign T[last]"),
            ("APPEND LINES OF a FROM b TO 3 TO t.", "T[] Update A B"),
            ("INSERT a INTO TABLE t.", "T[…] Set? A"),
            ("INSERT TABLE gt.", "GT[…] Set? GT"),
            ("INSERT gt INDEX i.", "GT[…] Set? GT"),
            ("COLLECT gt.", "GT[collected] Update GT"),
            ("MODIFY t FROM a INDEX i.", "T[I] Set? A I"),
            ("MODIFY t FROM a TRANSPORTING b WHERE c = d.", "T[…]-B Set? A-B"),
            ("LOOP AT gt. MODIFY gt.", "GT[current] Set? GT"),
            ("SORT t BY column DESCENDING.", "T[] Reorder"),
            ("DELETE t WHERE column = a.", "T[] Reorder? A"),
            ("DELETE ADJACENT DUPLICATES FROM t COMPARING a.", "T[] Reorder?"),
            ("REFRESH gt.", "GT[] Set"),
        ],
    );
}

#[test]
fn a_change_of_the_database_writes_no_variable() {
    for statement in [
        "MODIFY zrows FROM a.",
        "MODIFY zrows FROM TABLE a.",
        "MODIFY zrows FROM @a.",
        "INSERT zrows FROM a.",
        "INSERT INTO zrows VALUES a.",
        "UPDATE zrows SET column = a WHERE id = 1.",
        "DELETE FROM zrows WHERE id = a.",
        "DELETE (name) FROM a.",
    ] {
        assert_eq!(described(statement, writes), "", "{statement}");
        assert!(described(statement, reads).ends_with('A'), "{statement}");
    }
}

#[test]
fn other_statements_write_what_their_additions_name() {
    check(
        writes,
        &[
            ("SELECT SINGLE x, y FROM z INTO (@a, @DATA(b)) WHERE column = @c.", "A Set? C; B Set? C"),
            ("SELECT * FROM z INTO CORRESPONDING FIELDS OF TABLE a WHERE x = b AND y IN c.", "A[] Set B C"),
            ("SELECT COUNT(*) INTO n FROM z.", "N Set"),
            ("SELECT SINGLE * FROM kna1 WHERE kunnr = a.", "KNA1 Set? A"),
            ("FETCH NEXT CURSOR c APPENDING TABLE a.", "A[] Update C"),
            ("CLEAR: a, b-c.", "B-C Set"),
            ("CONCATENATE a line INTO a SEPARATED BY space.", "A Update LINE SPACE"),
            ("SPLIT a AT b INTO c DATA(d) IN CHARACTER MODE.", "C Set A B; D Set A B"),
            ("SUBTRACT b FROM a.", "A Update B"),
            ("FIND ALL OCCURRENCES OF a IN b MATCH COUNT c SUBMATCHES d.", "C Set A B; D Set? A B"),
            ("REPLACE SECTION OFFSET a OF b WITH c.", "B Update A C"),
            ("CONVERT TIME STAMP a TIME ZONE b INTO DATE c TIME d.", "C Set A B; D Set A B"),
            ("DESCRIBE TABLE a LINES lines.", "LINES Set A"),
            ("MESSAGE e001(zfi) WITH a INTO b.", "B Set A"),
            ("IMPORT x = a y TO b c FROM MEMORY ID d.", "A Set? D; B Set? D; C Set? D"),
            ("CALL TRANSFORMATION id SOURCE XML a RESULT root = b.", "B Set A"),
            ("CALL TRANSFORMATION id SOURCE root = a RESULT JSON DATA(b).", "B Set A"),
            ("READ ENTITIES OF zr ENTITY e ALL FIELDS WITH a RESULT DATA(b) FAILED failed.", "B Set A; FAILED Set A"),
            ("CATCH cx_a cx_b INTO DATA(a).", "A Set"),
            ("ASSIGN a-b TO <c>.", "<C> Assign A-B"),
            ("ASSIGN COMPONENT name OF STRUCTURE <a> TO <b>.", "<B> Assign? <A> NAME"),
            ("WRITE a TO b LEFT-JUSTIFIED.", "B Set A"),
            ("WRITE a.", ""),
        ],
    );
}

#[test]
fn arguments_that_come_back_and_helper_variables_are_writes() {
    check(
        writes,
        &[
            ("o->run( EXPORTING a = b IMPORTING c = DATA(d) CHANGING e = f ).", "D Receive; F Receive"),
            ("CALL BADI o->run CHANGING a = b.", "B Receive"),
            ("CALL FUNCTION 'Z' TABLES a = b EXCEPTIONS system_failure = 1 MESSAGE c.", "B Receive; C Receive"),
            ("PERFORM f USING a CHANGING b c-d.", "B Receive; C-D Receive"),
            ("CREATE OBJECT o EXPORTING p = a.", "O Set"),
            ("a = VALUE #( BASE a FOR r IN t ( b = r-c + d ) ).", "R Bind; A Update T D"),
            ("a = REDUCE #( INIT s = b FOR i = 1 UNTIL i > n NEXT s += i ).", "S Bind B; I Bind; S Bind; A Set B N"),
        ],
    );
}

#[test]
fn keywords_columns_and_labels_are_not_read() {
    check(
        reads,
        &[
            ("IF a IS NOT INITIAL AND NOT b BETWEEN lt AND gt OR c IS INSTANCE OF zcl_d.", "A B LT GT C"),
            ("x = |{ a + b } { c-d DECIMALS = e ALPHA = OUT }|.", "A B C-D E"),
            ("x = a &&\n* b\n  c. ", "A C"),
            ("x = VALUE #( b = c d = ( e + 1 ) * 2 ).", "C E"),
            ("x = VALUE #( sign = a ( low = b ) ( LINES OF c ) ).", "A B C"),
            ("x = COND #( LET h = a IN WHEN h > b THEN c ELSE THROW zcx_d( ) ).", "A B C"),
            ("x = CORRESPONDING #( BASE ( a ) b MAPPING c = d EXCEPT e ).", "A B"),
            ("x = t[ KEY name COMPONENTS column = a ]-b.", "T[…]-B A"),
            ("x = t[ TABLE KEY name column = a ].", "T[…] A"),
            ("x = CONV #( ( a - b ) MOD c ).", "A B C"),
            ("x = CORRESPONDING #( DEEP BASE ( a ) b ).", "A B"),
            ("x = VALUE #( FOR r IN t INDEX INTO i ( a = i ) ).", "T"),
            ("ASSIGN (a)=>b TO <x>.", "A"),
            ("ASSIGN zcl_a=>(b) TO <x>.", "B"),
            ("SORT t BY one DESCENDING other.", "T"),
            ("SELECT x AS offset, y FROM z WHERE x IN ( SELECT x FROM y ) AND y = @a INTO TABLE @t.", "A"),
            ("INSERT z FROM ( SELECT x FROM y WHERE x = @a ).", "A"),
            ("t[ i ] = a.", "I A"),
            ("DELETE t WHERE column BETWEEN a AND b AND NOT other IS INITIAL.", "T A B"),
            ("SELECT x FROM (a) AS p JOIN q ON p~x = q~x WHERE y = @b-c INTO TABLE @t UP TO @d ROWS.", "A B-C D"),
            ("WRITE: / a COLOR COL_KEY, AT 5(10) b NO-GAP.", "B"),
            ("MESSAGE a TYPE 'E'.", "A"),
            ("some_macro a INTO b-c.", "SOME_MACRO A B-C"),
        ],
    );
}

#[test]
fn calls_are_listed_in_the_order_in_which_they_run() {
    check(
        calls,
        &[
            ("a = o->m( p = n( b ) ) + c(2).", "Unqualified N(=b); Method O M(P=n( b ))"),
            ("o->i~m( EXPORTING p = a CHANGING q = b ).", "Method O M(P=a,Q=b)"),
            ("CALL METHOD o->m EXPORTING p = a.", "Method O M(P=a)"),
            ("CALL METHOD o->m( a ).", "Method O M(=a)"),
            ("CALL METHOD o->(name).", "Method O ()"),
            ("CALL FUNCTION 'Z_F' EXPORTING p = a IMPORTING q = DATA(b).", "Function Z_F(P=a,Q=DATA(b))"),
            ("NEW zcl_a( b )->run( ).", "Constructor CONSTRUCTOR(=b); Method RUN()"),
            ("RAISE EXCEPTION TYPE zcx_a EXPORTING p = a.", "Constructor CONSTRUCTOR(P=a)"),
            ("RAISE EXCEPTION error.", ""),
            ("PERFORM f USING a 1 CHANGING b-c.", "Form F(=a,=1,=b-c)"),
            ("check( xsdbool( a = b ) ).", "Unqualified XSDBOOL(=a = b); Unqualified CHECK(=xsdbool( a = b ))"),
        ],
    );
}

#[test]
fn a_decision_has_its_text_and_its_variables() {
    check(
        decisions,
        &[
            ("CHECK ls-amount > 10.", "Condition `ls-amount > 10` LS-AMOUNT"),
            ("WHILE low < high.", "Condition `low < high` LOW HIGH"),
            ("CASE a.", "Choice `a` A"),
            ("WHEN 1 OR b.", "Choice `1 OR b` B"),
            ("WHEN OTHERS.", ""),
            ("DO n TIMES.", "Count `n` N"),
            ("LOOP AT t INTO r WHERE column = a.", "Filter `column = a` A"),
            ("READ TABLE t INTO r WITH KEY column = a BINARY SEARCH.", "Key `column = a` A"),
            ("x = COND #( WHEN a THEN t[ id = b ] ).", "Condition `a` A; Key `id = b` B"),
            ("x = VALUE #( FOR r IN t WHERE ( id > a ) ( r ) ).", "Filter `( id > a )` A"),
        ],
    );
}

#[test]
fn a_constructor_keeps_the_value_of_each_cell() {
    let model = SourceModel::parse("t = VALUE #( ( id = 1 ) ( id = 2 price-net = a ) ).".into());
    let Form::Rows(rows) = &model.statement(0).flow().writes[0].value.form else { panic!("no rows") };
    let Form::Components(cells) = &rows[1].form else { panic!("no components") };
    assert_eq!((rows.len(), cells[1].0.as_str(), cells[1].1.path()), (2, "PRICE-NET", Some(&Path::new("A"))));
}

#[test]
fn a_typed_variable_is_a_path_and_other_text_is_none() {
    assert_eq!(Path::parse("lo->lt[ 2 ]-a"), Some(Path::new("LO->LT[2]-A")));
    assert_eq!(["", "a + b", "f( a )", "'a'", "a+1(2)"].map(Path::parse), [None, None, None, None, None]);
}
