"! Sandbox stand-in: text to bytes and code points
CLASS cl_abap_conv_out_ce DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    TYPES code TYPE x LENGTH 2.
    CLASS-METHODS create IMPORTING encoding    TYPE abap_encoding DEFAULT 'DEFAULT'
                         RETURNING VALUE(conv) TYPE REF TO cl_abap_conv_out_ce.
    CLASS-METHODS uccp IMPORTING char TYPE clike RETURNING VALUE(uccp) TYPE code.
    CLASS-METHODS uccpi IMPORTING char TYPE clike RETURNING VALUE(uccp) TYPE i.
    METHODS convert IMPORTING data TYPE simple EXPORTING buffer TYPE xstring.
    METHODS write IMPORTING data TYPE simple.
    METHODS get_buffer RETURNING VALUE(buffer) TYPE xstring.
  PRIVATE SECTION.
    DATA encoding TYPE abap_encoding.
    DATA written TYPE xstring.
ENDCLASS.

CLASS cl_abap_conv_out_ce IMPLEMENTATION.
  METHOD create.
    conv = NEW #( ).
    conv->encoding = encoding.
  ENDMETHOD.

  METHOD uccp.
    uccp = cl_abap_codepage=>convert_to( source = |{ char WIDTH = 1 }| codepage = `UTF-16BE` ).
  ENDMETHOD.

  METHOD uccpi.
    uccp = uccp( char ).
  ENDMETHOD.

  METHOD convert.
    CONCATENATE data `` INTO DATA(text) RESPECTING BLANKS.
    buffer = cl_abap_codepage=>convert_to( source = text codepage = encoding ).
  ENDMETHOD.

  METHOD write.
    convert( EXPORTING data = data IMPORTING buffer = DATA(bytes) ).
    CONCATENATE written bytes INTO written IN BYTE MODE.
  ENDMETHOD.

  METHOD get_buffer.
    buffer = written.
  ENDMETHOD.
ENDCLASS.
