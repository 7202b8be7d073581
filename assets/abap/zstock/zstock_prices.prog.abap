"! A nightly job, which has dumped on the last two nights
REPORT zstock_prices.

TYPES: BEGIN OF ty_stock,
         matnr    TYPE matnr,
         quantity TYPE i,
         value    TYPE p LENGTH 8 DECIMALS 2,
       END OF ty_stock.

DATA gt_stocks TYPE STANDARD TABLE OF ty_stock WITH EMPTY KEY.
DATA gs_stock TYPE ty_stock.

START-OF-SELECTION.
  gt_stocks = VALUE #( ( matnr = 'M-001' quantity = 73 value = '876.00' )
                       ( matnr = 'M-002' quantity = 0 value = '12.50' )
                       ( matnr = 'M-003' quantity = 4 value = '58.00' ) ).
  LOOP AT gt_stocks INTO gs_stock.
    PERFORM print_price USING gs_stock.
  ENDLOOP.

FORM print_price USING ps_stock TYPE ty_stock.
  DATA lv_price TYPE p LENGTH 8 DECIMALS 2.

  TRY.
      lv_price = ps_stock-value / ps_stock-quantity.
    CATCH cx_sy_zerodivide INTO DATA(lx_cause).
      RAISE EXCEPTION NEW zcx_stock( material = ps_stock-matnr previous = lx_cause ).
  ENDTRY.
  WRITE: / ps_stock-matnr, lv_price.
ENDFORM.
