"! Sandbox stand-in
CLASS cx_sy_move_cast_error DEFINITION PUBLIC INHERITING FROM cx_dynamic_check CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_move_cast_error IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The reference cannot be cast to this type`.
  ENDMETHOD.
ENDCLASS.
