"! Sandbox stand-in. It keeps no VALUE, since the sandbox gives none when it raises this itself
CLASS cx_sy_conversion_overflow DEFINITION PUBLIC INHERITING FROM cx_sy_conversion_error CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS cx_sy_conversion_overflow TYPE sotr_conc VALUE 'SY_CONVERSION_OVERFLOW'.
    METHODS constructor IMPORTING textid LIKE textid OPTIONAL
                                  previous LIKE previous OPTIONAL
                                  value TYPE string OPTIONAL.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_conversion_overflow IMPLEMENTATION.
  METHOD constructor.
    super->constructor( textid = textid previous = previous ).
  ENDMETHOD.

  METHOD if_message~get_text.
    result = `Overflow in a conversion`.
  ENDMETHOD.
ENDCLASS.
