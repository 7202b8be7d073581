"! A READ fails, and the last customer's rate is used
REPORT zbug_read.

TYPES: BEGIN OF ty_rate,
         customer TYPE i,
         percent  TYPE i,
       END OF ty_rate.
DATA gt_rates TYPE STANDARD TABLE OF ty_rate WITH EMPTY KEY.
DATA gs_rate TYPE ty_rate.
DATA gv_net TYPE i.

START-OF-SELECTION.
  gt_rates = VALUE #( ( customer = 1 percent = 20 ) ).
  PERFORM discount USING 1 CHANGING gv_net.
  PERFORM discount USING 2 CHANGING gv_net.
  WRITE gv_net. " ask gv_net

FORM discount USING pv_customer TYPE i CHANGING cv_net TYPE i.
  READ TABLE gt_rates INTO gs_rate WITH KEY customer = pv_customer. " guilty
  cv_net = 100 - gs_rate-percent.
ENDFORM.
