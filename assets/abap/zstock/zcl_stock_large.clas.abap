"! Counts the movements that are large for their material, and is slow
CLASS zcl_stock_large DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
  PRIVATE SECTION.
    DATA mv_material TYPE matnr.
    DATA mv_largest TYPE menge_d.
    METHODS is_large IMPORTING iv_material     TYPE matnr
                               iv_quantity     TYPE menge_d
                     RETURNING VALUE(rv_large) TYPE abap_bool.
ENDCLASS.

CLASS zcl_stock_large IMPLEMENTATION.
  METHOD if_oo_adt_classrun~main.
    DATA lv_count TYPE i.

    SELECT matnr, menge FROM zstock_moves
      ORDER BY matnr, mblnr
      INTO TABLE @DATA(lt_moves)
      UP TO 300 ROWS.
    LOOP AT lt_moves INTO DATA(ls_move).
      IF is_large( iv_material = ls_move-matnr iv_quantity = ls_move-menge ).
        lv_count += 1.
      ENDIF.
    ENDLOOP.
    out->write( |{ lv_count } of { lines( lt_moves ) } movements are large| ).
  ENDMETHOD.

  METHOD is_large.
    " The movements come sorted, so one query for each material is enough.
    IF iv_material <> mv_material.
      SELECT MAX( menge ) FROM zstock_moves WHERE matnr = @iv_material INTO @mv_largest.
    ENDIF.
    rv_large = xsdbool( iv_quantity * 2 > mv_largest ).
  ENDMETHOD.
ENDCLASS.
