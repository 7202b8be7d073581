"! Computes seconds, a display and the ringing time from durations such as "1h 20m".
CLASS zcl_puz_oven_timer DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    CLASS-METHODS:
      seconds IMPORTING text TYPE string RETURNING VALUE(result) TYPE i RAISING cx_parameter_invalid,
      display IMPORTING total TYPE i RETURNING VALUE(result) TYPE string,
      in_hours IMPORTING total TYPE i RETURNING VALUE(result) TYPE string,
      rings_at IMPORTING start TYPE t text TYPE string RETURNING VALUE(result) TYPE t RAISING cx_parameter_invalid.
ENDCLASS.

CLASS zcl_puz_oven_timer IMPLEMENTATION.
  METHOD seconds.
    IF NOT matches( val = text pcre = `(?:\s*\d{1,4}\s*[hms])+\s*` case = abap_false ).
      RAISE EXCEPTION NEW cx_parameter_invalid( parameter = `TEXT` ).
    ENDIF.
    FIND ALL OCCURRENCES OF PCRE `(\d+)\s*([hms])` IN text IGNORING CASE RESULTS DATA(hits).
    result = REDUCE #( INIT sum = 0
                       FOR hit IN hits
                       LET number = hit-submatches[ 1 ]
                           unit   = to_lower( substring( val = text off = hit-submatches[ 2 ]-offset len = 1 ) ) IN
                       NEXT sum += CONV i( substring( val = text off = number-offset len = number-length ) )
                                 * SWITCH i( unit WHEN `h` THEN 3600 WHEN `m` THEN 60 ELSE 1 ) ).
  ENDMETHOD.

  METHOD display.
    result = COND string( WHEN total >= 3600 THEN |{ total DIV 3600 }:| )
          && |{ total MOD 3600 DIV 60 WIDTH = 2 ALIGN = RIGHT PAD = '0' }:{ total MOD 60 WIDTH = 2 ALIGN = RIGHT PAD = '0' }|.
  ENDMETHOD.

  METHOD in_hours.
    result = |{ CONV decfloat34( total / 3600 ) DECIMALS = 2 } h|.
  ENDMETHOD.

  METHOD rings_at.
    result = start + seconds( text ).
  ENDMETHOD.
ENDCLASS.
