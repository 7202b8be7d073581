"! Sandbox stand-in
CLASS cx_sy_itab_duplicate_key DEFINITION PUBLIC INHERITING FROM cx_sy_itab_error CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_itab_duplicate_key IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The table has a row with this key already`.
  ENDMETHOD.
ENDCLASS.
