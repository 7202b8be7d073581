"! Sandbox stand-in
CLASS cx_sy_open_sql_db DEFINITION PUBLIC INHERITING FROM cx_dynamic_check CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS if_message~get_text REDEFINITION.
ENDCLASS.

CLASS cx_sy_open_sql_db IMPLEMENTATION.
  METHOD if_message~get_text.
    result = `The database has refused the statement`.
  ENDMETHOD.
ENDCLASS.
