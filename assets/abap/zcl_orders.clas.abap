"! Prices an order; one unit test fails
CLASS zcl_orders DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
    TYPES ty_amount TYPE p LENGTH 8 DECIMALS 2.
    TYPES: BEGIN OF ty_customer,
             id      TYPE n LENGTH 6,
             name    TYPE string,
             country TYPE c LENGTH 2,
           END OF ty_customer.
    TYPES: BEGIN OF ty_line,
             position TYPE n LENGTH 4,
             material TYPE c LENGTH 12,
             quantity TYPE i,
             price    TYPE ty_amount,
             net      TYPE ty_amount,
           END OF ty_line.
    TYPES ty_lines TYPE STANDARD TABLE OF ty_line WITH EMPTY KEY.

    METHODS constructor IMPORTING is_customer TYPE ty_customer OPTIONAL.
    METHODS add IMPORTING iv_material TYPE ty_line-material
                          iv_quantity TYPE i
                          iv_price    TYPE ty_amount.
    METHODS total RETURNING VALUE(rv_total) TYPE ty_amount.
  PRIVATE SECTION.
    DATA ms_customer TYPE ty_customer.
    DATA mt_lines TYPE ty_lines.
    DATA mr_largest TYPE REF TO ty_line.
ENDCLASS.

CLASS zcl_orders IMPLEMENTATION.
  METHOD constructor.
    ms_customer = is_customer.
  ENDMETHOD.

  METHOD add.
    APPEND VALUE #( position = ( lines( mt_lines ) + 1 ) * 10
                    material = iv_material
                    quantity = iv_quantity
                    price    = iv_price ) TO mt_lines.
  ENDMETHOD.

  METHOD total.
    DATA lv_percent TYPE i.

    DATA(lo_scale) = NEW lcl_scale( ).
    LOOP AT mt_lines ASSIGNING FIELD-SYMBOL(<ls_line>).
      lo_scale->find( EXPORTING iv_quantity = <ls_line>-quantity
                      CHANGING  cv_percent  = lv_percent ).
      <ls_line>-net = <ls_line>-quantity * <ls_line>-price
                      * ( 100 - lv_percent ) / 100.
      rv_total += <ls_line>-net.
      IF mr_largest IS NOT BOUND OR <ls_line>-net > mr_largest->net.
        mr_largest = REF #( <ls_line> ).
      ENDIF.
    ENDLOOP.
  ENDMETHOD.

  METHOD if_oo_adt_classrun~main.
    DATA(lo_order) = NEW zcl_orders(
      VALUE #( id = 4711 name = `Müller & Söhne` country = 'DE' ) ).
    lo_order->add( iv_material = 'CABLE' iv_quantity = 2 iv_price = '7.50' ).
    lo_order->add( iv_material = 'PLUG' iv_quantity = 50 iv_price = '2.00' ).
    lo_order->add( iv_material = 'ROUTER' iv_quantity = 1 iv_price = '200.00' ).
    DATA(lv_total) = lo_order->total( ).
    out->write( |Order total: { lv_total }| ).
  ENDMETHOD.
ENDCLASS.
