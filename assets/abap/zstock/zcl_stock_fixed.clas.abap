"! Keeps back ten pieces
CLASS zcl_stock_fixed DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES zif_stock_rule.
ENDCLASS.

CLASS zcl_stock_fixed IMPLEMENTATION.
  METHOD zif_stock_rule~reserve.
    rv_reserve = 10.
  ENDMETHOD.
ENDCLASS.
