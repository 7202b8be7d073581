"! A field symbol still points at the last row when it is cleared
REPORT zbug_symbol.

TYPES: BEGIN OF ty_item,
         id     TYPE i,
         amount TYPE i,
       END OF ty_item.
DATA gt_items TYPE STANDARD TABLE OF ty_item WITH EMPTY KEY.
DATA gs_last TYPE ty_item.
FIELD-SYMBOLS <gs_item> TYPE ty_item.

START-OF-SELECTION.
  APPEND VALUE #( id = 1 amount = 10 ) TO gt_items.
  APPEND VALUE #( id = 2 amount = 20 ) TO gt_items.
  LOOP AT gt_items ASSIGNING <gs_item>.
    <gs_item>-amount = <gs_item>-amount * 2.
  ENDLOOP.
  CLEAR <gs_item>. " guilty
  gt_items[ 1 ]-amount = 5.
  READ TABLE gt_items INTO gs_last INDEX 2.
  WRITE gs_last-amount. " ask gs_last-amount
