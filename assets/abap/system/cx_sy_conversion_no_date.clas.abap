"! Sandbox stand-in
CLASS cx_sy_conversion_no_date DEFINITION PUBLIC INHERITING FROM cx_sy_conversion_no_date_time CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_conversion_no_date IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The value is not a valid date`.
  ENDMETHOD.
ENDCLASS.
