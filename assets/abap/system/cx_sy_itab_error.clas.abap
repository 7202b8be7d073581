"! Sandbox stand-in
CLASS cx_sy_itab_error DEFINITION PUBLIC INHERITING FROM cx_dynamic_check CREATE PUBLIC.
ENDCLASS.

CLASS cx_sy_itab_error IMPLEMENTATION.
ENDCLASS.
