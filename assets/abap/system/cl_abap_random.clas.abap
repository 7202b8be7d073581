"! Sandbox stand-in: random numbers, in another sequence than SAP's
CLASS cl_abap_random DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    CLASS-METHODS create IMPORTING seed TYPE i OPTIONAL RETURNING VALUE(prng) TYPE REF TO cl_abap_random.
    CLASS-METHODS seed RETURNING VALUE(seed) TYPE i.
    METHODS int RETURNING VALUE(value) TYPE i.
    METHODS float RETURNING VALUE(value) TYPE f.
    METHODS intinrange IMPORTING low          TYPE i DEFAULT -2147483648
                                 high         TYPE i DEFAULT 2147483647
                       RETURNING VALUE(value) TYPE i.
  PRIVATE SECTION.
    DATA state TYPE int8.
ENDCLASS.

CLASS cl_abap_random IMPLEMENTATION.
  METHOD create.
    prng = NEW #( ).
    prng->state = seed.
    " Seeds that are close give close first numbers.
    prng->float( ).
    prng->float( ).
  ENDMETHOD.

  METHOD seed.
    seed = cl_system_uuid=>create_uuid_x16_static( ).
  ENDMETHOD.

  METHOD int.
    value = intinrange( ).
  ENDMETHOD.

  METHOD float.
    state = ( state * 25214903917 + 11 ) MOD 281474976710656.
    value = state / 281474976710656.
  ENDMETHOD.

  METHOD intinrange.
    IF low > high.
      RAISE EXCEPTION TYPE cx_abap_random.
    ENDIF.
    value = low + floor( float( ) * ( high - low + 1 ) ).
  ENDMETHOD.
ENDCLASS.
