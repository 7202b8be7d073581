"! Sandbox stand-in: bytes and code points to text
CLASS cl_abap_conv_in_ce DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    CLASS-METHODS create IMPORTING encoding    TYPE abap_encoding DEFAULT 'DEFAULT'
                                   input       TYPE xstring OPTIONAL
                         RETURNING VALUE(conv) TYPE REF TO cl_abap_conv_in_ce.
    CLASS-METHODS uccp IMPORTING uccp TYPE simple RETURNING VALUE(char) TYPE char1.
    CLASS-METHODS uccpi IMPORTING uccp TYPE i RETURNING VALUE(char) TYPE char1.
    METHODS convert IMPORTING input TYPE xsequence EXPORTING data TYPE simple.
    METHODS read EXPORTING data TYPE simple.
  PRIVATE SECTION.
    DATA encoding TYPE abap_encoding.
    DATA buffer TYPE xstring.
ENDCLASS.

CLASS cl_abap_conv_in_ce IMPLEMENTATION.
  METHOD create.
    conv = NEW #( ).
    conv->encoding = encoding.
    conv->buffer = input.
  ENDMETHOD.

  METHOD uccp.
    DATA code TYPE x LENGTH 2.

    code = uccp.
    char = cl_abap_codepage=>convert_from( source = CONV #( code ) codepage = `UTF-16BE` ).
  ENDMETHOD.

  METHOD uccpi.
    char = uccp( uccp ).
  ENDMETHOD.

  METHOD convert.
    data = cl_abap_codepage=>convert_from( source = CONV #( input ) codepage = encoding ).
  ENDMETHOD.

  METHOD read.
    convert( EXPORTING input = buffer IMPORTING data = data ).
    CLEAR buffer.
  ENDMETHOD.
ENDCLASS.
