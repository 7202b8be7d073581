"! Computes the stacks of crates in a yard after a list of crane orders such as "2:1>3".
CLASS zcl_puz_crane DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS run
      IMPORTING yard          TYPE string
                orders        TYPE string
      RETURNING VALUE(result) TYPE string
      RAISING   cx_parameter_invalid.
ENDCLASS.

CLASS zcl_puz_crane IMPLEMENTATION.
  METHOD run.
    DATA stacks TYPE STANDARD TABLE OF REF TO lif_stack WITH EMPTY KEY.

    SPLIT yard AT '/' INTO TABLE DATA(piles).
    stacks = VALUE #( FOR pile IN piles ( NEW lcl_stack( pile ) ) ).

    SPLIT orders AT space INTO TABLE DATA(steps).
    LOOP AT steps INTO DATA(step).
      FIND REGEX '^(\d):(\d)>(\d)$' IN step SUBMATCHES DATA(crates) DATA(source) DATA(target) ##REGEX_POSIX.
      IF sy-subrc <> 0.
        RAISE EXCEPTION TYPE cx_parameter_invalid EXPORTING parameter = step.
      ENDIF.
      TRY.
          DATA(from) = stacks[ CONV i( source ) ].
          DATA(onto) = stacks[ CONV i( target ) ].
          DO CONV i( crates ) TIMES.
            onto->put( from->take( ) ).
          ENDDO.
        CATCH cx_sy_itab_line_not_found lcx_bare_ground INTO DATA(cause).
          RAISE EXCEPTION TYPE cx_parameter_invalid EXPORTING parameter = step previous = cause.
      ENDTRY.
    ENDLOOP.

    result = concat_lines_of( table = VALUE string_table( FOR stack IN stacks ( stack->text( ) ) ) sep = `/` ).
  ENDMETHOD.
ENDCLASS.
