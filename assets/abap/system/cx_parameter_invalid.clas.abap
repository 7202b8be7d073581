"! Sandbox stand-in
CLASS cx_parameter_invalid DEFINITION PUBLIC INHERITING FROM cx_parameter CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS cx_parameter_invalid TYPE sotr_conc VALUE 'PARAMETER_INVALID'.
    DATA parameter TYPE string READ-ONLY.
    METHODS constructor IMPORTING textid    LIKE textid OPTIONAL
                                  previous  LIKE previous OPTIONAL
                                  parameter TYPE string OPTIONAL.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_parameter_invalid IMPLEMENTATION.
  METHOD constructor.
    super->constructor( textid = textid previous = previous ).
    me->parameter = parameter.
  ENDMETHOD.

  METHOD if_message~get_text.
    result = condense( |The parameter { parameter } is invalid| ).
  ENDMETHOD.
ENDCLASS.
