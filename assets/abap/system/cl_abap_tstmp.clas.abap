"! Sandbox stand-in: arithmetic on time stamps
CLASS cl_abap_tstmp DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS add IMPORTING tstmp TYPE p secs TYPE numeric RETURNING VALUE(r_tstmp) TYPE timestampl.
    CLASS-METHODS subtractsecs IMPORTING tstmp TYPE p secs TYPE numeric RETURNING VALUE(r_tstmp) TYPE timestampl.
    CLASS-METHODS subtract IMPORTING tstmp1 TYPE p tstmp2 TYPE p RETURNING VALUE(r_secs) TYPE timestampl.
  PRIVATE SECTION.
    CLASS-METHODS seconds IMPORTING tstmp TYPE p RETURNING VALUE(result) TYPE timestampl.
ENDCLASS.

CLASS cl_abap_tstmp IMPLEMENTATION.
  METHOD add.
    DATA date TYPE d.
    DATA time TYPE t.

    DATA(total) = CONV timestampl( seconds( tstmp ) + secs ).
    date = total DIV 86400.
    time = trunc( total ) MOD 86400.
    r_tstmp = |{ date }{ time }| + frac( total ).
  ENDMETHOD.

  METHOD subtractsecs.
    r_tstmp = add( tstmp = tstmp secs = CONV timestampl( 0 - secs ) ).
  ENDMETHOD.

  METHOD subtract.
    r_secs = seconds( tstmp1 ) - seconds( tstmp2 ).
  ENDMETHOD.

  METHOD seconds.
    CONVERT TIME STAMP tstmp TIME ZONE 'UTC' INTO DATE DATA(date) TIME DATA(time).
    IF sy-subrc <> 0.
      RAISE EXCEPTION TYPE cx_parameter_invalid_range EXPORTING parameter = `TSTMP`.
    ENDIF.
    result = date * 86400 + time + frac( tstmp ).
  ENDMETHOD.
ENDCLASS.
