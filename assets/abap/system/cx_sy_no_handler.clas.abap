"! Sandbox stand-in
CLASS cx_sy_no_handler DEFINITION PUBLIC INHERITING FROM cx_no_check CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_no_handler IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `An exception was neither caught nor declared with RAISING`.
  ENDMETHOD.
ENDCLASS.
