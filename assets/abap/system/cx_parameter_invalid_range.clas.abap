"! Sandbox stand-in
CLASS cx_parameter_invalid_range DEFINITION PUBLIC INHERITING FROM cx_parameter_invalid CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS cx_parameter_invalid_range TYPE sotr_conc VALUE 'PARAMETER_INVALID_RANGE'.
    DATA value TYPE string READ-ONLY.
    METHODS constructor IMPORTING textid LIKE textid OPTIONAL
                                  previous LIKE previous OPTIONAL
                                  parameter TYPE string OPTIONAL
                                  value TYPE string OPTIONAL.
ENDCLASS.

CLASS cx_parameter_invalid_range IMPLEMENTATION.
  METHOD constructor.
    super->constructor( textid = textid previous = previous parameter = parameter ).
    me->value = value.
  ENDMETHOD.
ENDCLASS.
