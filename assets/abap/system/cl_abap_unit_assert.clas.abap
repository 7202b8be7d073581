"! Sandbox stand-in: assertions
CLASS cl_abap_unit_assert DEFINITION PUBLIC ABSTRACT FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS assert_equals IMPORTING act TYPE any
                                          exp TYPE any
                                          msg TYPE string OPTIONAL.
ENDCLASS.

CLASS cl_abap_unit_assert IMPLEMENTATION.
  METHOD assert_equals BY KERNEL MODULE sandbox_assert_equals.
  ENDMETHOD.
ENDCLASS.
