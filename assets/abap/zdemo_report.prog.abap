"! A report with an include and a function call
REPORT zdemo_report.

INCLUDE zdemo_report_list.

DATA gt_currencies TYPE STANDARD TABLE OF /demo/if_rates=>ty_currency WITH EMPTY KEY.
DATA gv_amount TYPE /demo/if_rates=>ty_amount.

START-OF-SELECTION.
  gt_currencies = VALUE #( ( 'USD' ) ( 'JPY' ) ).
  LOOP AT gt_currencies INTO DATA(gv_currency).
    CALL FUNCTION 'Z_DEMO_CONVERT'
      EXPORTING iv_euros    = 250
                iv_currency = gv_currency
      IMPORTING ev_amount   = gv_amount.
    lcl_list=>print( iv_currency = gv_currency iv_amount = gv_amount ).
  ENDLOOP.
  MESSAGE s001(zdemo) WITH 'Converted'.
