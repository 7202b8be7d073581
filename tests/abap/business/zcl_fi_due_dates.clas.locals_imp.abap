"! Computes what all terms share: no discount, and no due date on a weekend.
CLASS lcl_terms DEFINITION ABSTRACT.
  PUBLIC SECTION.
    INTERFACES zif_fi_payment_terms ABSTRACT METHODS schedule.
  PROTECTED SECTION.
    METHODS working_day FINAL IMPORTING iv_date TYPE datum RETURNING VALUE(rv_date) TYPE datum.
ENDCLASS.

CLASS lcl_terms IMPLEMENTATION.
  METHOD zif_fi_payment_terms~discount.
    CLEAR rv_amount.
  ENDMETHOD.

  METHOD working_day.
    CONSTANTS lc_monday TYPE d VALUE '19000101'.
    rv_date = iv_date.
    WHILE ( rv_date - lc_monday ) MOD 7 >= 5.
      rv_date = rv_date + 1.
    ENDWHILE.
  ENDMETHOD.
ENDCLASS.

"! Computes one due date, a number of days after the baseline date.
CLASS lcl_net DEFINITION INHERITING FROM lcl_terms.
  PUBLIC SECTION.
    METHODS constructor IMPORTING iv_days TYPE i.
    METHODS zif_fi_payment_terms~schedule REDEFINITION.
  PRIVATE SECTION.
    DATA mv_days TYPE i.
ENDCLASS.

CLASS lcl_net IMPLEMENTATION.
  METHOD constructor.
    super->constructor( ).
    mv_days = iv_days.
  ENDMETHOD.

  METHOD zif_fi_payment_terms~schedule.
    rt_schedule = VALUE #( ( faedt = working_day( CONV #( is_invoice-zfbdt + mv_days ) ) wrbtr = is_invoice-wrbtr ) ).
  ENDMETHOD.
ENDCLASS.

"! Computes a cash discount for early payment on top of net terms.
CLASS lcl_discount DEFINITION INHERITING FROM lcl_net FINAL.
  PUBLIC SECTION.
    METHODS constructor IMPORTING iv_days TYPE i iv_early TYPE i iv_percent TYPE zcl_fi_due_dates=>ty_rate.
    METHODS zif_fi_payment_terms~discount REDEFINITION.
  PRIVATE SECTION.
    DATA: mv_early   TYPE i,
          mv_percent TYPE zcl_fi_due_dates=>ty_rate.
ENDCLASS.

CLASS lcl_discount IMPLEMENTATION.
  METHOD constructor.
    super->constructor( iv_days ).
    mv_early = iv_early.
    mv_percent = iv_percent.
  ENDMETHOD.

  METHOD zif_fi_payment_terms~discount.
    IF iv_paid_on - is_invoice-zfbdt <= mv_early.
      rv_amount = is_invoice-wrbtr * mv_percent / 100.
    ELSE.
      rv_amount = super->zif_fi_payment_terms~discount( is_invoice = is_invoice iv_paid_on = iv_paid_on ).
    ENDIF.
  ENDMETHOD.
ENDCLASS.

"! Computes equal instalments at the ends of the following months; the last takes the difference.
CLASS lcl_month_end DEFINITION INHERITING FROM lcl_terms FINAL.
  PUBLIC SECTION.
    METHODS constructor IMPORTING iv_parts TYPE i.
    METHODS zif_fi_payment_terms~schedule REDEFINITION.
  PRIVATE SECTION.
    DATA mv_parts TYPE i.
ENDCLASS.

CLASS lcl_month_end IMPLEMENTATION.
  METHOD constructor.
    super->constructor( ).
    mv_parts = iv_parts.
  ENDMETHOD.

  METHOD zif_fi_payment_terms~schedule.
    DATA: lv_first TYPE d,
          lv_part  TYPE wrbtr.

    lv_part = is_invoice-wrbtr / mv_parts.
    lv_first = is_invoice-zfbdt.
    lv_first+6(2) = '01'.
    DO mv_parts + 1 TIMES.
      lv_first = lv_first + 31.
      lv_first+6(2) = '01'.
      CHECK sy-index > 1.
      APPEND VALUE #( faedt = working_day( CONV #( lv_first - 1 ) ) wrbtr = lv_part ) TO rt_schedule.
    ENDDO.
    rt_schedule[ mv_parts ]-wrbtr = is_invoice-wrbtr - lv_part * ( mv_parts - 1 ).
  ENDMETHOD.
ENDCLASS.
