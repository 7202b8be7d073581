"! Sandbox stand-in: text to bytes and back
CLASS cl_abap_codepage DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS convert_to IMPORTING source        TYPE string
                                       codepage      TYPE csequence DEFAULT `UTF-8`
                             RETURNING VALUE(result) TYPE xstring.
    CLASS-METHODS convert_from IMPORTING source        TYPE xstring
                                         codepage      TYPE csequence DEFAULT `UTF-8`
                               RETURNING VALUE(result) TYPE string.
ENDCLASS.

CLASS cl_abap_codepage IMPLEMENTATION.
  METHOD convert_to BY KERNEL MODULE sandbox_encode.
  ENDMETHOD.

  METHOD convert_from BY KERNEL MODULE sandbox_decode.
  ENDMETHOD.
ENDCLASS.
