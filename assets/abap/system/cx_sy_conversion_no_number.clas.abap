"! Sandbox stand-in
CLASS cx_sy_conversion_no_number DEFINITION PUBLIC INHERITING FROM cx_sy_conversion_error CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_conversion_no_number IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The argument cannot be interpreted as a number`.
  ENDMETHOD.
ENDCLASS.
