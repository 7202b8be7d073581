"! Sandbox stand-in
CLASS cx_abap_invalid_value DEFINITION PUBLIC INHERITING FROM cx_static_check CREATE PUBLIC.
ENDCLASS.

CLASS cx_abap_invalid_value IMPLEMENTATION.
ENDCLASS.
