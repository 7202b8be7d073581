"! A material has no stock record
CLASS zcx_stock DEFINITION PUBLIC INHERITING FROM cx_no_check FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    DATA material TYPE matnr READ-ONLY.
    METHODS constructor IMPORTING material TYPE matnr
                                  previous LIKE previous OPTIONAL.
ENDCLASS.

CLASS zcx_stock IMPLEMENTATION.
  METHOD constructor.
    super->constructor( previous = previous ).
    me->material = material.
  ENDMETHOD.
ENDCLASS.
