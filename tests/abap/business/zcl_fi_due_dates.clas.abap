"! Computes due dates, cash discount and interest on arrears for vendor invoices.
CLASS zcl_fi_due_dates DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES ty_rate TYPE p LENGTH 3 DECIMALS 3.
    CLASS-METHODS class_constructor.
    METHODS constructor
      IMPORTING is_invoice TYPE zif_fi_payment_terms=>ty_invoice
      RAISING   zcx_fi_payment_terms.
    METHODS get_schedule
      RETURNING VALUE(rt_schedule) TYPE zif_fi_payment_terms=>ty_schedule.
    METHODS get_payment
      IMPORTING iv_paid_on       TYPE datum
      RETURNING VALUE(rv_amount) TYPE wrbtr.
    METHODS get_interest
      IMPORTING iv_paid_on       TYPE datum
                iv_rate          TYPE ty_rate
      RETURNING VALUE(rv_amount) TYPE wrbtr.
  PRIVATE SECTION.
    TYPES: BEGIN OF ty_terms,
             zterm TYPE dzterm,
             terms TYPE REF TO zif_fi_payment_terms,
           END OF ty_terms.
    CLASS-DATA gt_terms TYPE HASHED TABLE OF ty_terms WITH UNIQUE KEY zterm.
    DATA: ms_invoice TYPE zif_fi_payment_terms=>ty_invoice,
          mo_terms   TYPE REF TO zif_fi_payment_terms.
ENDCLASS.

CLASS zcl_fi_due_dates IMPLEMENTATION.
  METHOD class_constructor.
    gt_terms = VALUE #( ( zterm = 'N030' terms = NEW lcl_net( 30 ) )
                        ( zterm = 'S214' terms = NEW lcl_discount( iv_days = 30 iv_early = 14 iv_percent = '2.5' ) )
                        ( zterm = 'EOM1' terms = NEW lcl_month_end( 1 ) )
                        ( zterm = 'R003' terms = NEW lcl_month_end( 3 ) ) ).
  ENDMETHOD.

  METHOD constructor.
    ms_invoice = is_invoice.
    IF ms_invoice-zfbdt IS INITIAL.
      ms_invoice-zfbdt = ms_invoice-budat.
    ENDIF.
    IF ms_invoice-zfbdt IS INITIAL OR ms_invoice-wrbtr <= 0.
      RAISE EXCEPTION TYPE zcx_fi_payment_terms
        EXPORTING
          belnr = ms_invoice-belnr.
    ENDIF.

*   Credit memos are due at once, whatever their terms.
    IF ms_invoice-shkzg = 'S'.
      CREATE OBJECT mo_terms TYPE lcl_net
        EXPORTING
          iv_days = 0.
      ms_invoice-wrbtr = - ms_invoice-wrbtr.
      RETURN.
    ENDIF.

    READ TABLE gt_terms INTO DATA(ls_terms) WITH TABLE KEY zterm = ms_invoice-zterm.
    IF sy-subrc <> 0.
      RAISE EXCEPTION NEW zcx_fi_unknown_terms( belnr = ms_invoice-belnr zterm = ms_invoice-zterm ).
    ENDIF.
    mo_terms = ls_terms-terms.
  ENDMETHOD.

  METHOD get_schedule.
    rt_schedule = mo_terms->schedule( ms_invoice ).
  ENDMETHOD.

  METHOD get_payment.
    rv_amount = ms_invoice-wrbtr - mo_terms->discount( is_invoice = ms_invoice iv_paid_on = iv_paid_on ).
  ENDMETHOD.

  METHOD get_interest.
*   Actual days over 360, rounded for each instalment.
    LOOP AT get_schedule( ) INTO DATA(ls_due) WHERE faedt < iv_paid_on AND wrbtr > 0.
      rv_amount = rv_amount + ls_due-wrbtr * iv_rate * ( iv_paid_on - ls_due-faedt ) / 36000.
    ENDLOOP.
  ENDMETHOD.
ENDCLASS.
