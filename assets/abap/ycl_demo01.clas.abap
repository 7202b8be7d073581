"! Start here: press b on line 29, then F9
CLASS ycl_demo01 DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
    TYPES ty_amount TYPE p LENGTH 8 DECIMALS 2.
    TYPES: BEGIN OF ty_item,
             id       TYPE c LENGTH 4,
             quantity TYPE i,
             price    TYPE ty_amount,
           END OF ty_item.
    TYPES ty_items TYPE STANDARD TABLE OF ty_item WITH EMPTY KEY.
    METHODS run RETURNING VALUE(rv_total) TYPE ty_amount.
  PRIVATE SECTION.
    DATA mv_discount TYPE i VALUE 10.
    METHODS basket RETURNING VALUE(rt_items) TYPE ty_items.
    METHODS net IMPORTING is_item       TYPE ty_item
                RETURNING VALUE(rv_net) TYPE ty_amount.
ENDCLASS.

CLASS ycl_demo01 IMPLEMENTATION.
  METHOD run.
    DATA lv_total TYPE ty_amount.
    DATA lv_count TYPE i.
    DATA ls_item  TYPE ty_item.

    DATA(lt_items) = basket( ).
    READ TABLE lt_items INTO ls_item INDEX 1.
    " The first item, net of discount
    lv_total = net( ls_item ).
    lv_count = 1.
    LOOP AT lt_items INTO ls_item FROM 2.
      lv_total += net( ls_item ).
      lv_count += 1.
    ENDLOOP.
    rv_total = lv_total.
  ENDMETHOD.

  METHOD basket.
    rt_items = VALUE #(
      ( id = 'A001' quantity = 3 price = '12.50' )
      ( id = 'B002' quantity = 12 price = '4.00' )
      ( id = 'C003' quantity = -1 price = '20.00' ) ).
  ENDMETHOD.

  METHOD net.
    rv_net = is_item-quantity * is_item-price.
    IF is_item-quantity >= 10.
      rv_net = rv_net * ( 100 - mv_discount ) / 100.
    ENDIF.
  ENDMETHOD.

  METHOD if_oo_adt_classrun~main.
    DATA(lv_total) = run( ).
    out->write( |Basket total: { lv_total }| ).
  ENDMETHOD.
ENDCLASS.
