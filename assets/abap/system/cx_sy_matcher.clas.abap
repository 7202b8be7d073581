"! Sandbox stand-in
CLASS cx_sy_matcher DEFINITION PUBLIC INHERITING FROM cx_dynamic_check CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_matcher IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The matcher has no such match`.
  ENDMETHOD.
ENDCLASS.
