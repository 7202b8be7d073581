"! 200,000 postings, one of them wrong
CLASS zcl_big_table DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
  PRIVATE SECTION.
    TYPES ty_amount TYPE p LENGTH 8 DECIMALS 2.
    TYPES: BEGIN OF ty_posting,
             id       TYPE n LENGTH 8,
             account  TYPE c LENGTH 10,
             quantity TYPE i,
             amount   TYPE ty_amount,
           END OF ty_posting.
    TYPES ty_postings TYPE STANDARD TABLE OF ty_posting WITH EMPTY KEY.
    METHODS postings RETURNING VALUE(rt_postings) TYPE ty_postings.
ENDCLASS.

CLASS zcl_big_table IMPLEMENTATION.
  METHOD if_oo_adt_classrun~main.
    DATA(lt_postings) = postings( ).
    " No amount should be negative. Stop here and open LT_POSTINGS.
    out->write( |{ lines( lt_postings ) } postings| ).
  ENDMETHOD.

  METHOD postings.
    DATA ls_posting TYPE ty_posting.

    DO 200000 TIMES.
      ls_posting-id = sy-index.
      ls_posting-account = |ACC-{ 100 + sy-index MOD 97 }|.
      ls_posting-quantity = sy-index MOD 9 + 1.
      ls_posting-amount = ls_posting-quantity * '12.25'.
      IF sy-index MOD 137731 = 0.
        ls_posting-amount = 0 - ls_posting-amount.
      ENDIF.
      APPEND ls_posting TO rt_postings.
    ENDDO.
  ENDMETHOD.
ENDCLASS.
