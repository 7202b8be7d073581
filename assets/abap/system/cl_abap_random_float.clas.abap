"! Sandbox stand-in: random numbers between 0 and 1
CLASS cl_abap_random_float DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    CLASS-METHODS create IMPORTING seed TYPE i OPTIONAL RETURNING VALUE(prng) TYPE REF TO cl_abap_random_float.
    METHODS get_next RETURNING VALUE(value) TYPE f.
  PRIVATE SECTION.
    DATA source TYPE REF TO cl_abap_random.
ENDCLASS.

CLASS cl_abap_random_float IMPLEMENTATION.
  METHOD create.
    prng = NEW #( ).
    prng->source = cl_abap_random=>create( seed ).
  ENDMETHOD.

  METHOD get_next.
    value = source->float( ).
  ENDMETHOD.
ENDCLASS.
