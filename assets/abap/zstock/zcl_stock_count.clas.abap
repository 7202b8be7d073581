"! Sets a stock to what was counted
CLASS zcl_stock_count DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS correct IMPORTING io_stock   TYPE REF TO zcl_stock
                                    iv_counted TYPE menge_d.
ENDCLASS.

CLASS zcl_stock_count IMPLEMENTATION.
  METHOD correct.
    IF io_stock->mv_quantity <> iv_counted.
      io_stock->mv_quantity = iv_counted.
    ENDIF.
  ENDMETHOD.
ENDCLASS.
