"! Sandbox stand-in: random integers between two bounds
CLASS cl_abap_random_int DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    CLASS-METHODS create IMPORTING seed        TYPE i OPTIONAL
                                   min         TYPE i DEFAULT -2147483648
                                   max         TYPE i DEFAULT 2147483647
                                     PREFERRED PARAMETER seed
                         RETURNING VALUE(prng) TYPE REF TO cl_abap_random_int.
    METHODS get_next RETURNING VALUE(value) TYPE i.
  PRIVATE SECTION.
    DATA source TYPE REF TO cl_abap_random.
    DATA min TYPE i.
    DATA max TYPE i.
ENDCLASS.

CLASS cl_abap_random_int IMPLEMENTATION.
  METHOD create.
    prng = NEW #( ).
    prng->source = cl_abap_random=>create( seed ).
    prng->min = min.
    prng->max = max.
  ENDMETHOD.

  METHOD get_next.
    value = source->intinrange( low = min high = max ).
  ENDMETHOD.
ENDCLASS.
