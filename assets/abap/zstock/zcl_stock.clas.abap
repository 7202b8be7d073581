"! The stock of a material, from its movements
CLASS zcl_stock DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
    TYPES: BEGIN OF ty_move,
             mblnr TYPE mblnr,
             shkzg TYPE shkzg,
             menge TYPE menge_d,
           END OF ty_move.
    DATA mv_quantity TYPE menge_d.

    "! Adds up the movements of a material
    METHODS load IMPORTING iv_material TYPE matnr
                           iv_plant    TYPE werks_d DEFAULT '2000'.
    "! Takes goods out, if the rule allows it
    METHODS issue IMPORTING iv_quantity       TYPE menge_d
                            io_rule           TYPE REF TO zif_stock_rule
                  RETURNING VALUE(rv_refusal) TYPE string.
ENDCLASS.

CLASS zcl_stock IMPLEMENTATION.
  METHOD load.
    DATA lt_moves TYPE STANDARD TABLE OF ty_move WITH EMPTY KEY.
    DATA lv_sum TYPE menge_d.

    SELECT mblnr, shkzg, menge FROM zstock_moves
      WHERE matnr = @iv_material AND werks = @iv_plant
      ORDER BY mblnr
      INTO TABLE @lt_moves.
    LOOP AT lt_moves INTO DATA(ls_move).
      IF ls_move-shkzg = 'S'.
        lv_sum += ls_move-menge.
      ELSE.
        lv_sum -= ls_move-menge.
      ENDIF.
    ENDLOOP.
    mv_quantity = lv_sum.
  ENDMETHOD.

  METHOD issue.
    DATA lv_free TYPE i.

    lv_free = mv_quantity - io_rule->reserve( mv_quantity ).
    IF iv_quantity > lv_free.
      MESSAGE e001(zstock) WITH lv_free iv_quantity INTO rv_refusal.
      RETURN.
    ENDIF.
    mv_quantity -= iv_quantity.
  ENDMETHOD.

  METHOD if_oo_adt_classrun~main.
    load( 'M-001' ).
    issue( iv_quantity = 8 io_rule = NEW zcl_stock_share( ) ).
    zcl_stock_count=>correct( io_stock = me iv_counted = 55 ).
    out->write( issue( iv_quantity = 50 io_rule = NEW zcl_stock_fixed( ) ) ).
    out->write( |In stock: { mv_quantity }| ).
  ENDMETHOD.
ENDCLASS.
