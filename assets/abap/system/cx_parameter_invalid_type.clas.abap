"! Sandbox stand-in
CLASS cx_parameter_invalid_type DEFINITION PUBLIC INHERITING FROM cx_parameter_invalid CREATE PUBLIC.
ENDCLASS.

CLASS cx_parameter_invalid_type IMPLEMENTATION.
ENDCLASS.
