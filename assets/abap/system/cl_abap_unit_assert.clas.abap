"! Sandbox stand-in: assertions
CLASS cl_abap_unit_assert DEFINITION PUBLIC ABSTRACT CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS assert_equals
      IMPORTING act TYPE any
                exp TYPE any
                tol TYPE f OPTIONAL
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_differs
      IMPORTING act TYPE any
                exp TYPE any
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_equals_float
      IMPORTING act TYPE numeric
                exp TYPE numeric
                rtol TYPE numeric DEFAULT '1E-14'
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_true
      IMPORTING act TYPE abap_bool
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_false
      IMPORTING act TYPE abap_bool
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_initial
      IMPORTING act TYPE any
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_not_initial
      IMPORTING act TYPE any
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_bound
      IMPORTING act TYPE any
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_not_bound
      IMPORTING act TYPE any
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_subrc
      IMPORTING VALUE(act) TYPE sysubrc DEFAULT sy-subrc
                exp TYPE sysubrc DEFAULT 0
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
        PREFERRED PARAMETER act
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_return_code
      IMPORTING VALUE(act) TYPE numeric
                exp TYPE numeric
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_char_cp
      IMPORTING act TYPE csequence
                exp TYPE csequence
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_char_np
      IMPORTING act TYPE csequence
                exp TYPE csequence
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_text_matches
      IMPORTING pattern TYPE csequence
                text TYPE csequence
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_number_between
      IMPORTING lower TYPE numeric
                upper TYPE numeric
                number TYPE numeric
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_table_contains
      IMPORTING line TYPE any
                table TYPE ANY TABLE
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS assert_table_not_contains
      IMPORTING line TYPE any
                table TYPE ANY TABLE
                msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
      RETURNING VALUE(assertion_failed) TYPE abap_bool.
    CLASS-METHODS fail
      IMPORTING msg TYPE csequence OPTIONAL
                level TYPE int1 DEFAULT if_aunit_constants=>critical
                quit TYPE int1 DEFAULT if_aunit_constants=>method
                detail TYPE csequence OPTIONAL
        PREFERRED PARAMETER msg.
    CLASS-METHODS abort
      IMPORTING msg TYPE csequence OPTIONAL
                quit TYPE int1 DEFAULT if_aunit_constants=>method
                detail TYPE csequence OPTIONAL
        PREFERRED PARAMETER msg.
    CLASS-METHODS skip
      IMPORTING msg TYPE csequence
                detail TYPE csequence OPTIONAL.
  PRIVATE SECTION.
    CLASS-METHODS are_equal
      IMPORTING act TYPE any
                exp TYPE any
      RETURNING VALUE(result) TYPE abap_bool.
    CLASS-METHODS show
      IMPORTING value TYPE any
      RETURNING VALUE(result) TYPE string.
    CLASS-METHODS record_failure
      IMPORTING msg TYPE csequence
                level TYPE int1
                quit TYPE int1
                heading TYPE string
                detail TYPE csequence OPTIONAL.
ENDCLASS.

CLASS cl_abap_unit_assert IMPLEMENTATION.
  METHOD assert_equals.
    IF tol IS INITIAL.
      assertion_failed = xsdbool( are_equal( act = act exp = exp ) = abap_false ).
    ELSE.
      assertion_failed = xsdbool( abs( act - exp ) > tol ).
    ENDIF.
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Different Values:`
                      detail = |Expected [{ show( exp ) }] Actual [{ show( act ) }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_differs.
    assertion_failed = xsdbool( are_equal( act = act exp = exp ) = abap_true ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Equal Values:`
                      detail = |Expected anything but [{ show( exp ) }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_equals_float.
    assertion_failed = xsdbool( abs( CONV decfloat34( act ) - exp )
                                > CONV decfloat34( rtol ) * nmax( val1 = abs( act ) val2 = abs( exp ) ) ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Different Values:`
                      detail = |Expected [{ exp }] Actual [{ act }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_true.
    assertion_failed = xsdbool( act <> abap_true ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Different Values:`
                      detail = |Expected [X] Actual [{ act }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_false.
    assertion_failed = xsdbool( act <> abap_false ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Different Values:`
                      detail = |Expected [] Actual [{ act }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_initial.
    assertion_failed = xsdbool( act IS NOT INITIAL ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Not Initial:`
                      detail = |Actual [{ show( act ) }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_not_initial.
    assertion_failed = xsdbool( act IS INITIAL ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `The value is initial` ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_bound.
    assertion_failed = xsdbool( act IS NOT BOUND ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `The reference is not bound` ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_not_bound.
    assertion_failed = xsdbool( act IS BOUND ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `The reference is bound` ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_subrc.
    assertion_failed = xsdbool( act <> exp ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Different Return Codes:`
                      detail = |Expected [{ exp }] Actual [{ act }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_return_code.
    assertion_failed = xsdbool( act <> exp ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Different Return Codes:`
                      detail = |Expected [{ exp }] Actual [{ act }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_char_cp.
    assertion_failed = xsdbool( act NP exp ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Pattern Not Covered:`
                      detail = |Expected [{ exp }] Actual [{ act }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_char_np.
    assertion_failed = xsdbool( act CP exp ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Pattern Covered:`
                      detail = |Pattern [{ exp }] Actual [{ act }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_text_matches.
    assertion_failed = xsdbool( NOT contains( val = text regex = pattern ) ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `No Match:`
                      detail = |Pattern [{ pattern }] Text [{ text }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_number_between.
    assertion_failed = xsdbool( number NOT BETWEEN lower AND upper ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Out of Range:`
                      detail = |Expected [{ lower }] to [{ upper }] Actual [{ number }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_table_contains.
    assertion_failed = xsdbool( NOT line_exists( table[ table_line = line ] ) ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Row Not Found:`
                      detail = |Expected [{ show( line ) }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD assert_table_not_contains.
    assertion_failed = xsdbool( line_exists( table[ table_line = line ] ) ).
    IF assertion_failed = abap_true.
      record_failure( msg = msg level = level quit = quit heading = `Row Found:`
                      detail = |Not expected [{ show( line ) }]| ).
    ENDIF.
  ENDMETHOD.

  METHOD fail.
    record_failure( msg = msg level = level quit = quit heading = `The test has failed` detail = detail ).
  ENDMETHOD.

  METHOD abort.
    record_failure( msg = msg level = if_aunit_constants=>critical quit = quit
                    heading = `The test was aborted` detail = detail ).
  ENDMETHOD.

  METHOD skip.
    record_failure( msg = msg level = if_aunit_constants=>tolerable quit = if_aunit_constants=>method
                    heading = `The test was skipped` detail = detail ).
  ENDMETHOD.

  METHOD are_equal BY KERNEL MODULE sandbox_are_equal.
  ENDMETHOD.

  METHOD show BY KERNEL MODULE sandbox_show.
  ENDMETHOD.

  METHOD record_failure BY KERNEL MODULE sandbox_record_failure.
  ENDMETHOD.
ENDCLASS.
