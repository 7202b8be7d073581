"! Discounts by quantity
CLASS lcl_scale DEFINITION FINAL.
  PUBLIC SECTION.
    METHODS constructor.
    METHODS find IMPORTING iv_quantity TYPE i
                 CHANGING  cv_percent  TYPE i.
  PRIVATE SECTION.
    TYPES: BEGIN OF ty_step,
             minimum TYPE i,
             percent TYPE i,
           END OF ty_step.
    DATA mt_steps TYPE STANDARD TABLE OF ty_step WITH EMPTY KEY.
ENDCLASS.

CLASS lcl_scale IMPLEMENTATION.
  METHOD constructor.
    mt_steps = VALUE #( ( minimum = 10 percent = 5 )
                        ( minimum = 50 percent = 10 ) ).
  ENDMETHOD.

  METHOD find.
    LOOP AT mt_steps INTO DATA(ls_step) WHERE minimum <= iv_quantity.
      cv_percent = ls_step-percent.
    ENDLOOP.
  ENDMETHOD.
ENDCLASS.
