"! Sandbox stand-in
CLASS cx_parameter_invalid_type DEFINITION PUBLIC INHERITING FROM cx_parameter_invalid CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS cx_parameter_invalid_type TYPE sotr_conc VALUE 'PARAMETER_INVALID_TYPE'.
    DATA type TYPE string READ-ONLY.
    METHODS constructor IMPORTING textid LIKE textid OPTIONAL
                                  previous LIKE previous OPTIONAL
                                  parameter TYPE string OPTIONAL
                                  type TYPE string OPTIONAL.
ENDCLASS.

CLASS cx_parameter_invalid_type IMPLEMENTATION.
  METHOD constructor.
    super->constructor( textid = textid previous = previous parameter = parameter ).
    me->type = type.
  ENDMETHOD.
ENDCLASS.
