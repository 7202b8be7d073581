"! Says that a goods issue asks for more than the plant has.
CLASS zcx_mm_stock_deficit DEFINITION PUBLIC INHERITING FROM cx_static_check FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    DATA: matnr   TYPE matnr READ-ONLY,
          missing TYPE menge_d READ-ONLY.
    METHODS constructor IMPORTING matnr TYPE matnr OPTIONAL missing TYPE menge_d OPTIONAL.
ENDCLASS.

CLASS zcx_mm_stock_deficit IMPLEMENTATION.
  METHOD constructor ##ADT_SUPPRESS_GENERATION.
    super->constructor( ).
    me->matnr = matnr.
    me->missing = missing.
  ENDMETHOD.
ENDCLASS.
