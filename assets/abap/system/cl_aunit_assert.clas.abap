"! Sandbox stand-in: assertions, by their old name
CLASS cl_aunit_assert DEFINITION PUBLIC ABSTRACT INHERITING FROM cl_abap_unit_assert CREATE PUBLIC.
ENDCLASS.

CLASS cl_aunit_assert IMPLEMENTATION.
ENDCLASS.
