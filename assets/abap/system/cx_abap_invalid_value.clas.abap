"! Sandbox stand-in
CLASS cx_abap_invalid_value DEFINITION PUBLIC INHERITING FROM cx_static_check CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS cx_abap_invalid_value TYPE sotr_conc VALUE 'ABAP_INVALID_VALUE'.
    DATA value TYPE string READ-ONLY.
    METHODS constructor IMPORTING textid LIKE textid OPTIONAL
                                  previous LIKE previous OPTIONAL
                                  value TYPE string OPTIONAL.
ENDCLASS.

CLASS cx_abap_invalid_value IMPLEMENTATION.
  METHOD constructor.
    super->constructor( textid = textid previous = previous ).
    me->value = value.
  ENDMETHOD.
ENDCLASS.
