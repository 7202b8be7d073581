"! Serves the OData service ZSTOCK_SRV
CLASS zcl_stock_dpc_ext DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
    METHODS stockset_get_entity IMPORTING iv_material        TYPE matnr
                                RETURNING VALUE(rv_quantity) TYPE menge_d.
ENDCLASS.

CLASS zcl_stock_dpc_ext IMPLEMENTATION.
  METHOD stockset_get_entity.
    DATA(lo_stock) = NEW zcl_stock( ).
    lo_stock->load( iv_material ).
    rv_quantity = lo_stock->mv_quantity.
    IF rv_quantity = 0.
      RAISE EXCEPTION NEW zcx_stock( iv_material ).
    ENDIF.
  ENDMETHOD.

  METHOD if_oo_adt_classrun~main.
    out->write( |M-001: { stockset_get_entity( 'M-001' ) }| ).
  ENDMETHOD.
ENDCLASS.
