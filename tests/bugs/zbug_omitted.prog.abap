"! A VALUE leaves out the component that is needed
REPORT zbug_omitted.

TYPES: BEGIN OF ty_order,
         quantity TYPE i,
         price    TYPE i,
       END OF ty_order.
DATA gt_orders TYPE STANDARD TABLE OF ty_order WITH EMPTY KEY.
DATA gv_sum TYPE i.

START-OF-SELECTION.
  APPEND VALUE #( quantity = 2 price = 7 ) TO gt_orders.
  APPEND VALUE #( quantity = 3 ) TO gt_orders. " guilty
  LOOP AT gt_orders REFERENCE INTO DATA(gr_order).
    gv_sum = gv_sum + gr_order->quantity * gr_order->price.
  ENDLOOP.
  WRITE gv_sum. " ask gv_sum
