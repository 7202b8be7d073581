"! Sandbox stand-in. It keeps no VALUE, since the sandbox gives none when it raises this itself
CLASS cx_sy_conversion_no_number DEFINITION PUBLIC INHERITING FROM cx_sy_conversion_error CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS cx_sy_conversion_no_number TYPE sotr_conc VALUE 'SY_CONVERSION_NO_NUMBER'.
    METHODS constructor IMPORTING textid LIKE textid OPTIONAL
                                  previous LIKE previous OPTIONAL
                                  value TYPE string OPTIONAL.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_conversion_no_number IMPLEMENTATION.
  METHOD constructor.
    super->constructor( textid = textid previous = previous ).
  ENDMETHOD.

  METHOD if_message~get_text.
    result = `The argument cannot be interpreted as a number`.
  ENDMETHOD.
ENDCLASS.
