"! Sandbox stand-in
CLASS cx_sy_regex_too_complex DEFINITION PUBLIC INHERITING FROM cx_sy_regex CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_regex_too_complex IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The regular expression is too complex`.
  ENDMETHOD.
ENDCLASS.
