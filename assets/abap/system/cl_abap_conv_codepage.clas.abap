"! Sandbox stand-in: converters for a code page
CLASS cl_abap_conv_codepage DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    INTERFACES if_abap_conv_in.
    INTERFACES if_abap_conv_out.
    CLASS-METHODS create_in IMPORTING codepage        TYPE csequence DEFAULT `UTF-8`
                            RETURNING VALUE(instance) TYPE REF TO if_abap_conv_in.
    CLASS-METHODS create_out IMPORTING codepage        TYPE csequence DEFAULT `UTF-8`
                             RETURNING VALUE(instance) TYPE REF TO if_abap_conv_out.
    METHODS constructor IMPORTING codepage TYPE csequence.
  PRIVATE SECTION.
    DATA codepage TYPE string.
ENDCLASS.

CLASS cl_abap_conv_codepage IMPLEMENTATION.
  METHOD create_in.
    instance = NEW cl_abap_conv_codepage( codepage ).
  ENDMETHOD.

  METHOD create_out.
    instance = NEW cl_abap_conv_codepage( codepage ).
  ENDMETHOD.

  METHOD constructor.
    me->codepage = codepage.
  ENDMETHOD.

  METHOD if_abap_conv_in~convert.
    result = cl_abap_codepage=>convert_from( source = source codepage = codepage ).
  ENDMETHOD.

  METHOD if_abap_conv_out~convert.
    result = cl_abap_codepage=>convert_to( source = source codepage = codepage ).
  ENDMETHOD.
ENDCLASS.
