"! Classes, exceptions, forms, macros and selection screens
REPORT zprocedures.

TABLES kna1.
PARAMETERS p_name TYPE c LENGTH 10 DEFAULT 'anna'.
PARAMETERS p_first RADIOBUTTON GROUP one.
PARAMETERS p_second RADIOBUTTON GROUP one DEFAULT 'X'.
SELECT-OPTIONS s_land FOR kna1-land1 DEFAULT 'AT' TO 'DE'.

DATA: BEGIN OF lines OCCURS 0,
        text TYPE c LENGTH 4,
      END OF lines.

DEFINE add_line.
  lines-text = &1.
  APPEND lines.
END-OF-DEFINITION.

INTERFACE shape.
  CONSTANTS unit TYPE string VALUE `cm`.
  DATA label TYPE string.
  METHODS area RETURNING VALUE(result) TYPE i.
ENDINTERFACE.

CLASS base DEFINITION ABSTRACT.
  PUBLIC SECTION.
    INTERFACES shape ABSTRACT METHODS area.
    ALIASES area FOR shape~area.
    CLASS-DATA started TYPE i.
    CLASS-METHODS class_constructor.
    METHODS describe IMPORTING prefix        TYPE string DEFAULT `area`
                               suffix        TYPE string OPTIONAL
                                 PREFERRED PARAMETER suffix
                     RETURNING VALUE(result) TYPE string.
  PRIVATE SECTION.
    DATA side TYPE i VALUE 7.
ENDCLASS.

CLASS base IMPLEMENTATION.
  METHOD class_constructor.
    started += 1.
  ENDMETHOD.

  METHOD describe.
    result = |{ prefix } { area( ) }/{ side }{ COND #( WHEN suffix IS SUPPLIED THEN suffix ELSE `.` ) }|.
  ENDMETHOD.
ENDCLASS.

CLASS square DEFINITION INHERITING FROM base FINAL.
  PUBLIC SECTION.
    METHODS constructor IMPORTING side TYPE i RAISING cx_parameter_invalid.
    METHODS shape~area REDEFINITION.
    METHODS halve EXPORTING half TYPE i EXCEPTIONS odd.
  PRIVATE SECTION.
    DATA side TYPE i.
ENDCLASS.

CLASS square IMPLEMENTATION.
  METHOD constructor.
    super->constructor( ).
    IF side < 0.
      RAISE EXCEPTION TYPE cx_parameter_invalid EXPORTING parameter = `SIDE`.
    ENDIF.
    me->side = side.
    shape~label = `square`.
  ENDMETHOD.

  METHOD shape~area.
    result = side * side.
  ENDMETHOD.

  METHOD halve.
    IF side MOD 2 = 1.
      RAISE odd.
    ENDIF.
    half = side / 2.
  ENDMETHOD.
ENDCLASS.

CLASS failure DEFINITION INHERITING FROM cx_static_check FINAL.
  PUBLIC SECTION.
    INTERFACES if_t100_dyn_msg.
ENDCLASS.

FORM count_up USING VALUE(step) TYPE i CHANGING total TYPE i.
  STATICS calls TYPE i.
  calls += 1.
  step += calls.
  total += step.
ENDFORM.

FORM divide USING divisor TYPE i RAISING cx_sy_arithmetic_error.
  divisor = 1 / divisor.
ENDFORM.

FORM descend USING depth TYPE i CHANGING reached TYPE i.
  reached += 1.
  CHECK reached < depth.
  PERFORM descend USING depth CHANGING reached.
ENDFORM.

CLASS ltcl_test DEFINITION FINAL FOR TESTING INHERITING FROM zcl_probe
  DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    METHODS inheritance FOR TESTING RAISING cx_static_check.
    METHODS exceptions FOR TESTING RAISING cx_static_check.
    METHODS declared_exceptions FOR TESTING RAISING cx_static_check.
    METHODS divide_undeclared.
    METHODS classic_exceptions FOR TESTING RAISING cx_static_check.
    METHODS loop_counters FOR TESTING RAISING cx_static_check.
    METHODS forms FOR TESTING RAISING cx_static_check.
    METHODS header_lines FOR TESTING RAISING cx_static_check.
    METHODS selection_screen FOR TESTING RAISING cx_static_check.
    METHODS references FOR TESTING RAISING cx_static_check.
    METHODS a_long_list_is_freed FOR TESTING RAISING cx_static_check.
ENDCLASS.

CLASS ltcl_test IMPLEMENTATION.
  METHOD inheritance.
    DATA shape TYPE REF TO shape.
    CREATE OBJECT shape TYPE square EXPORTING side = 3.
    same( act = |{ shape->label } { shape->area( ) } { shape=>unit } { base=>started }| exp = `square 9 cm 1` ).
    same( act = CAST base( shape )->describe( ) exp = `area 9/7.` ).
    same( act = NEW square( 2 )->describe( `!` ) exp = `area 4/7!` ).
    CASE TYPE OF shape.
      WHEN TYPE square INTO DATA(square).
    ENDCASE.
    same( act = xsdbool( square IS BOUND AND shape IS INSTANCE OF base ) exp = abap_true ).
    DATA nothing TYPE REF TO base.
    same( act = xsdbool( nothing IS INSTANCE OF shape AND nothing IS NOT INSTANCE OF square ) exp = abap_true ).
    DATA(anything) = CAST object( shape ).
    TRY.
        CAST cx_root( anything )->get_text( ).
        cl_abap_unit_assert=>fail( `cx_sy_move_cast_error is missing` ).
      CATCH cx_sy_move_cast_error ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.

  METHOD exceptions.
    DATA(seen) = ``.
    TRY.
        TRY.
            NEW square( -1 ).
          CATCH cx_sy_zerodivide.
            seen &&= `wrong`.
          CLEANUP.
            seen &&= `cleanup `.
        ENDTRY.
      CATCH cx_parameter_invalid INTO DATA(invalid).
        seen &&= invalid->parameter.
    ENDTRY.
    same( act = seen exp = `cleanup SIDE` ).
    TRY.
        RAISE EXCEPTION TYPE failure MESSAGE e398(00) WITH 'No' 'stock'.
      CATCH failure INTO DATA(failure).
    ENDTRY.
    same( act = failure->get_text( ) exp = `No stock` ).
    TYPES customer TYPE kna1-kunnr.
    DATA(customer) = CONV customer( '0000000012' ).
    DATA(day) = CONV d( '20240102' ).
    MESSAGE s398(00) WITH customer day 1234 INTO DATA(text).
    same( act = text exp = `12 02.01.2024 1,234` ).
    DATA field TYPE c LENGTH 10.
    WRITE customer TO field USING NO EDIT MASK.
    same( act = field exp = '0000000012' ).
  ENDMETHOD.

  METHOD declared_exceptions.
    DATA(zero) = 0.
    TRY.
        PERFORM divide USING zero.
      CATCH cx_sy_zerodivide INTO DATA(declared).
    ENDTRY.
    TRY.
        divide_undeclared( ).
      CATCH cx_sy_zerodivide.
        cl_abap_unit_assert=>fail( `It is not declared` ).
      CATCH cx_sy_no_handler INTO DATA(undeclared).
    ENDTRY.
    same( act = xsdbool( declared IS BOUND AND undeclared->previous IS INSTANCE OF cx_sy_zerodivide ) exp = abap_true ).
  ENDMETHOD.

  METHOD divide_undeclared.
    DATA(zero) = 0.
    PERFORM divide USING zero.
  ENDMETHOD.

  METHOD classic_exceptions.
    DATA(square) = NEW square( 3 ).
    DATA half TYPE i.
    CALL METHOD square->halve IMPORTING half = half EXCEPTIONS odd = 2 OTHERS = 9.
    same( act = sy-subrc exp = 2 ).
    NEW square( 8 )->halve( IMPORTING half = DATA(other) ).
    same( act = other exp = 4 ).
  ENDMETHOD.

  METHOD loop_counters.
    DATA(seen) = ``.
    DO 3 TIMES.
      CHECK sy-index <> 2.
      WHILE sy-index < 3.
        seen &&= `.`.
      ENDWHILE.
      seen &&= sy-index.
    ENDDO.
    same( act = seen exp = `..1..3` ).
  ENDMETHOD.

  METHOD forms.
    DATA total TYPE i.
    DATA(step) = 10.
    PERFORM count_up USING step CHANGING total.
    PERFORM count_up USING step CHANGING total.
    same( act = |{ step } { total }| exp = `10 23` ).
    CLEAR total.
    PERFORM descend USING 5000 CHANGING total.
    same( act = total exp = 5000 ).
  ENDMETHOD.

  METHOD header_lines.
    PERFORM fill_lines.
    same( act = |{ lines( lines[] ) } { lines-text }| exp = `2 one` ).
  ENDMETHOD.

  METHOD selection_screen.
    same( act = |{ p_name }/{ p_first }/{ p_second }| exp = `ANNA//X` ).
    same( act = xsdbool( 'CH' IN s_land AND 'FR' NOT IN s_land ) exp = abap_true ).
  ENDMETHOD.

  METHOD references.
    DATA any TYPE REF TO data.
    FIELD-SYMBOLS <any> TYPE any.
    CREATE DATA any TYPE i.
    ASSIGN any->* TO <any>.
    <any> = '12'.
    DATA(copy) = CONV i( <any> ).
    same( act = CAST i( any )->* + copy exp = 24 ).
    UNASSIGN <any>.
    same( act = xsdbool( <any> IS ASSIGNED ) exp = abap_false ).
  ENDMETHOD.

  METHOD a_long_list_is_freed.
    TYPES: BEGIN OF node,
             next TYPE REF TO data,
           END OF node.
    DATA head TYPE REF TO node.
    DO 50000 TIMES.
      head = NEW #( next = head ).
    ENDDO.
    same( act = xsdbool( head->next IS BOUND ) exp = abap_true ).
  ENDMETHOD.
ENDCLASS.

FORM fill_lines.
  add_line: 'one', 'two'.
  CLEAR lines.
  READ TABLE lines INDEX 1.
ENDFORM.
