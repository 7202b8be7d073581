"! One of 720 prices is spoilt three calls deep
REPORT zbug_deep.

CLASS lcl_pricing DEFINITION FINAL.
  PUBLIC SECTION.
    METHODS price IMPORTING iv_item TYPE i RETURNING VALUE(rv_price) TYPE i.
  PRIVATE SECTION.
    METHODS taxed IMPORTING iv_item TYPE i EXPORTING VALUE(ev_gross) TYPE i.
    METHODS rate IMPORTING iv_item TYPE i RETURNING VALUE(rv_rate) TYPE i.
ENDCLASS.

CLASS lcl_pricing IMPLEMENTATION.
  METHOD price.
    taxed( EXPORTING iv_item = iv_item IMPORTING ev_gross = rv_price ).
  ENDMETHOD.

  METHOD taxed.
    ev_gross = 100 + rate( iv_item ).
  ENDMETHOD.

  METHOD rate.
    rv_rate = 19.
    IF iv_item = 700.
      rv_rate = 190. " guilty
    ENDIF.
  ENDMETHOD.
ENDCLASS.

START-OF-SELECTION.
  DATA(go_pricing) = NEW lcl_pricing( ).
  DATA(gv_total) = 0.
  DO 720 TIMES.
    gv_total += go_pricing->price( sy-index ).
  ENDDO.
  WRITE gv_total. " ask gv_total
