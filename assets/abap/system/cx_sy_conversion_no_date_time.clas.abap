"! Sandbox stand-in
CLASS cx_sy_conversion_no_date_time DEFINITION PUBLIC INHERITING FROM cx_sy_conversion_error CREATE PUBLIC.
ENDCLASS.

CLASS cx_sy_conversion_no_date_time IMPLEMENTATION.
ENDCLASS.
