"! Its tests are about who writes a value
CLASS zcl_writers DEFINITION PUBLIC FINAL CREATE PUBLIC.
ENDCLASS.

CLASS zcl_writers IMPLEMENTATION.
ENDCLASS.
