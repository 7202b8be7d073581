"! The base of the tests of the language
CLASS zcl_probe DEFINITION PUBLIC ABSTRACT FOR TESTING.
  PROTECTED SECTION.
    "! Goes on after a difference, so that one run shows them all.
    METHODS same IMPORTING act TYPE any
                           exp TYPE any.
ENDCLASS.

CLASS zcl_probe IMPLEMENTATION.
  METHOD same.
    cl_abap_unit_assert=>assert_equals( act = act exp = exp quit = if_aunit_constants=>no ).
  ENDMETHOD.
ENDCLASS.
