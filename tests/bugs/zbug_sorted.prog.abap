"! A row gets the wrong sign, and is then sorted to the top
REPORT zbug_sorted.

TYPES: BEGIN OF ty_posting,
         id     TYPE i,
         amount TYPE i,
       END OF ty_posting.
DATA gt_postings TYPE STANDARD TABLE OF ty_posting WITH EMPTY KEY.
DATA gs_posting TYPE ty_posting.

START-OF-SELECTION.
  DO 5 TIMES.
    gs_posting-id = sy-index.
    gs_posting-amount = sy-index * 10.
    IF sy-index = 4.
      gs_posting-amount = 0 - gs_posting-amount. " guilty
    ENDIF.
    APPEND gs_posting TO gt_postings.
  ENDDO.
  SORT gt_postings BY amount.
  READ TABLE gt_postings INTO DATA(gs_lowest) INDEX 1.
  WRITE gs_lowest-amount. " ask gs_lowest-amount
