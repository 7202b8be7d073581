"! Sandbox stand-in
CLASS cx_abap_random DEFINITION PUBLIC INHERITING FROM cx_dynamic_check CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_abap_random IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The bounds of a random number are invalid`.
  ENDMETHOD.
ENDCLASS.
