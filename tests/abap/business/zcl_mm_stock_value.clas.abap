"! Computes stock values from goods movements, at moving average price and by FIFO.
CLASS zcl_mm_stock_value DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES: BEGIN OF ty_movement,
             mblnr TYPE mblnr,
             budat TYPE budat,
             werks TYPE werks_d,
             matnr TYPE matnr,
             shkzg TYPE shkzg,
             menge TYPE menge_d,
             meins TYPE meins,
             dmbtr TYPE dmbtr,
           END OF ty_movement,
           ty_movements TYPE STANDARD TABLE OF ty_movement WITH EMPTY KEY.
    TYPES: BEGIN OF ty_key,
             werks TYPE werks_d,
             matnr TYPE matnr,
           END OF ty_key.
    TYPES BEGIN OF ty_stock.
    INCLUDE TYPE ty_key AS key.
    TYPES: meins TYPE meins,
           lbkum TYPE menge_d,
           salk3 TYPE dmbtr,
           verpr TYPE dmbtr,
           END OF ty_stock.
    TYPES: BEGIN OF ty_plant,
             werks     TYPE werks_d,
             materials TYPE i,
             salk3     TYPE dmbtr,
             percent   TYPE p LENGTH 3 DECIMALS 1,
           END OF ty_plant,
           ty_plants TYPE SORTED TABLE OF ty_plant WITH UNIQUE KEY werks,
           BEGIN OF ty_count_line,
             plant    TYPE werks_d,
             material TYPE matnr,
             book_qty TYPE menge_d,
             meins    TYPE meins,
             salk3    TYPE dmbtr,
           END OF ty_count_line,
           ty_count_sheet TYPE STANDARD TABLE OF ty_count_line WITH EMPTY KEY.

    "! Posts all of the movements, in order of posting date, or none.
    METHODS post IMPORTING it_movements TYPE ty_movements RAISING zcx_mm_stock_deficit.
    METHODS stock IMPORTING is_key TYPE ty_key RETURNING VALUE(rs_stock) TYPE ty_stock.
    METHODS fifo_value IMPORTING is_key TYPE ty_key RETURNING VALUE(rv_value) TYPE dmbtr.
    METHODS by_plant RETURNING VALUE(rt_plants) TYPE ty_plants.
    METHODS count_sheet RETURNING VALUE(rt_sheet) TYPE ty_count_sheet.

  PRIVATE SECTION.
    CONSTANTS: BEGIN OF gc_shkzg,
                 receipt TYPE shkzg VALUE 'S',
                 issue   TYPE shkzg VALUE 'H',
               END OF gc_shkzg.
    DATA: mt_stock    TYPE HASHED TABLE OF ty_stock WITH UNIQUE KEY werks matnr,
          mt_receipts TYPE SORTED TABLE OF ty_movement WITH NON-UNIQUE KEY werks matnr budat mblnr.
    METHODS post_one IMPORTING is_movement TYPE ty_movement RAISING zcx_mm_stock_deficit.
ENDCLASS.

CLASS zcl_mm_stock_value IMPLEMENTATION.
  METHOD post.
    DATA(lt_stock) = mt_stock.
    DATA(lt_receipts) = mt_receipts.
    DATA(lt_movements) = it_movements.

    SORT lt_movements BY budat mblnr.
    TRY.
        LOOP AT lt_movements ASSIGNING FIELD-SYMBOL(<ls_movement>) WHERE menge > 0.
          post_one( <ls_movement> ).
        ENDLOOP.
      CLEANUP.
        mt_stock = lt_stock.
        mt_receipts = lt_receipts.
    ENDTRY.
  ENDMETHOD.

  METHOD post_one.
    READ TABLE mt_stock ASSIGNING FIELD-SYMBOL(<ls_stock>)
      WITH TABLE KEY werks = is_movement-werks matnr = is_movement-matnr.
    IF sy-subrc <> 0.
      INSERT CORRESPONDING #( is_movement ) INTO TABLE mt_stock ASSIGNING <ls_stock>.
    ENDIF.

    CASE is_movement-shkzg.
      WHEN gc_shkzg-receipt.
        <ls_stock>-lbkum += is_movement-menge.
        <ls_stock>-salk3 += is_movement-dmbtr.
        <ls_stock>-verpr = <ls_stock>-salk3 / <ls_stock>-lbkum.
        INSERT is_movement INTO TABLE mt_receipts.
      WHEN gc_shkzg-issue.
        IF is_movement-menge > <ls_stock>-lbkum.
          RAISE EXCEPTION TYPE zcx_mm_stock_deficit
            EXPORTING
              matnr   = is_movement-matnr
              missing = is_movement-menge - <ls_stock>-lbkum.
        ENDIF.
        " A share of the value, not quantity times the rounded price, so that no cent stays behind.
        <ls_stock>-salk3 -= CONV dmbtr( <ls_stock>-salk3 * is_movement-menge / <ls_stock>-lbkum ).
        <ls_stock>-lbkum -= is_movement-menge.
    ENDCASE.
  ENDMETHOD.

  METHOD stock.
    rs_stock = VALUE #( mt_stock[ werks = is_key-werks matnr = is_key-matnr ] OPTIONAL ).
  ENDMETHOD.

  METHOD fifo_value.
    DATA: lt_layers TYPE ty_movements,
          lv_taken  TYPE menge_d.

    DATA(lv_open) = stock( is_key )-lbkum.
    lt_layers = FILTER #( mt_receipts WHERE werks = is_key-werks AND matnr = is_key-matnr ).
    LOOP AT lt_layers INTO DATA(ls_layer) STEP -1.
      lv_taken = nmin( val1 = lv_open val2 = ls_layer-menge ).
      rv_value += ls_layer-dmbtr * lv_taken / ls_layer-menge.
      lv_open -= lv_taken.
      IF lv_open IS INITIAL.
        EXIT.
      ENDIF.
    ENDLOOP.
  ENDMETHOD.

  METHOD by_plant.
    DATA(lv_total) = REDUCE dmbtr( INIT lv_all TYPE dmbtr FOR ls_any IN mt_stock NEXT lv_all += ls_any-salk3 ).

    LOOP AT mt_stock INTO DATA(ls_stock) WHERE lbkum > 0
         GROUP BY ( werks = ls_stock-werks materials = GROUP SIZE ) ASSIGNING FIELD-SYMBOL(<ls_group>).
      DATA(ls_plant) = CORRESPONDING ty_plant( <ls_group> ).
      LOOP AT GROUP <ls_group> INTO DATA(ls_member).
        ls_plant-salk3 += ls_member-salk3.
      ENDLOOP.
      ls_plant-percent = COND #( WHEN lv_total <> 0 THEN ls_plant-salk3 * 100 / lv_total ).
      INSERT ls_plant INTO TABLE rt_plants.
    ENDLOOP.
  ENDMETHOD.

  METHOD count_sheet.
    rt_sheet = CORRESPONDING #( mt_stock MAPPING plant = werks material = matnr book_qty = lbkum EXCEPT salk3 ).
    SORT rt_sheet BY plant material.
  ENDMETHOD.
ENDCLASS.
