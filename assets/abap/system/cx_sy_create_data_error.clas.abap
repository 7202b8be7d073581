"! Sandbox stand-in
CLASS cx_sy_create_data_error DEFINITION PUBLIC INHERITING FROM cx_dynamic_check CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_create_data_error IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The type does not exist`.
  ENDMETHOD.
ENDCLASS.
