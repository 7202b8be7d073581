"! Keeps back a tenth
CLASS zcl_stock_share DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES zif_stock_rule.
ENDCLASS.

CLASS zcl_stock_share IMPLEMENTATION.
  METHOD zif_stock_rule~reserve.
    rv_reserve = iv_stock / 10.
  ENDMETHOD.
ENDCLASS.
