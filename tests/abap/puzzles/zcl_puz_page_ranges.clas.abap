"! Computes the pages that a print dialog's list means, and the shortest list for given pages.
CLASS zcl_puz_page_ranges DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES tt_pages TYPE SORTED TABLE OF i WITH UNIQUE KEY table_line.
    CLASS-METHODS expand
      IMPORTING iv_list         TYPE string
                iv_last         TYPE i
      RETURNING VALUE(rt_pages) TYPE tt_pages
      RAISING   cx_parameter_invalid.
    CLASS-METHODS shorten
      IMPORTING it_pages       TYPE tt_pages
      RETURNING VALUE(rv_list) TYPE string.
ENDCLASS.

CLASS zcl_puz_page_ranges IMPLEMENTATION.
  METHOD expand.
    DATA: lr_pages TYPE RANGE OF i,
          ls_range LIKE LINE OF lr_pages.

    SPLIT iv_list AT ',' INTO TABLE DATA(lt_parts).
    LOOP AT lt_parts ASSIGNING FIELD-SYMBOL(<lv_part>).
      CONDENSE <lv_part> NO-GAPS.
      ls_range = VALUE #( sign = 'I' ).
      IF <lv_part> CP '!*'.
        ls_range-sign = 'E'.
        SHIFT <lv_part>.
      ENDIF.
      SPLIT <lv_part> AT '-' INTO DATA(lv_from) DATA(lv_to).
      TRY.
          ls_range-low  = lv_from.
          ls_range-high = lv_to.
        CATCH cx_sy_conversion_error INTO DATA(lx_conversion).
          RAISE EXCEPTION TYPE cx_parameter_invalid
            EXPORTING
              parameter = 'IV_LIST'
              previous  = lx_conversion.
      ENDTRY.
      ls_range-option = COND #( WHEN <lv_part> NS '-' THEN 'EQ'
                                WHEN lv_to IS INITIAL THEN 'GE'
                                ELSE 'BT' ).
      APPEND ls_range TO lr_pages.
    ENDLOOP.

    DO iv_last TIMES.
      IF sy-index IN lr_pages.
        INSERT sy-index INTO TABLE rt_pages.
      ENDIF.
    ENDDO.
  ENDMETHOD.

  METHOD shorten.
    DATA lv_start TYPE i.

    LOOP AT it_pages INTO DATA(lv_page).
      IF NOT line_exists( it_pages[ table_line = lv_page - 1 ] ).
        lv_start = lv_page.
      ENDIF.
      READ TABLE it_pages WITH TABLE KEY table_line = lv_page + 1 TRANSPORTING NO FIELDS.
      CHECK sy-subrc <> 0.
      CASE lv_page - lv_start.
        WHEN 0.
          rv_list = rv_list && ',' && lv_page.
        WHEN 1.
          rv_list = |{ rv_list },{ lv_start },{ lv_page }|.
        WHEN OTHERS.
          rv_list = |{ rv_list },{ lv_start }-{ lv_page }|.
      ENDCASE.
    ENDLOOP.
    rv_list = shift_left( val = rv_list sub = `,` ).
  ENDMETHOD.
ENDCLASS.
