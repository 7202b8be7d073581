"! Sandbox stand-in. It keeps no OPERATION, since the sandbox gives none when it raises this itself
CLASS cx_sy_zerodivide DEFINITION PUBLIC INHERITING FROM cx_sy_arithmetic_error CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS cx_sy_zerodivide TYPE sotr_conc VALUE 'SY_ZERODIVIDE'.
    METHODS constructor IMPORTING textid LIKE textid OPTIONAL
                                  previous LIKE previous OPTIONAL
                                  operation TYPE string OPTIONAL.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_zerodivide IMPLEMENTATION.
  METHOD constructor.
    super->constructor( textid = textid previous = previous ).
  ENDMETHOD.

  METHOD if_message~get_text.
    result = `Division by zero`.
  ENDMETHOD.
ENDCLASS.
