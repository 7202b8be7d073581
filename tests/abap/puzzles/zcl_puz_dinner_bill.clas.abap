"! Computes tips, cash rounding and shares of a dinner bill that add up to the cent.
CLASS zcl_puz_dinner_bill DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES: money   TYPE p LENGTH 8 DECIMALS 2,
           moneys  TYPE STANDARD TABLE OF money WITH EMPTY KEY,
           weights TYPE STANDARD TABLE OF i WITH EMPTY KEY.
    CLASS-METHODS tip
      IMPORTING bill TYPE money percent TYPE i DEFAULT 10
      RETURNING VALUE(result) TYPE money.
    CLASS-METHODS in_cash
      IMPORTING bill TYPE money
      RETURNING VALUE(result) TYPE money.
    CLASS-METHODS share
      IMPORTING bill TYPE money courses TYPE weights
      RETURNING VALUE(result) TYPE moneys
      RAISING   cx_parameter_invalid.
ENDCLASS.

CLASS zcl_puz_dinner_bill IMPLEMENTATION.
  METHOD tip.
    result = bill * percent / 100.
  ENDMETHOD.

  METHOD in_cash.
    DATA coins TYPE i.
    coins = bill / '0.05'.
    result = coins * '0.05'.
  ENDMETHOD.

  METHOD share.
    TYPES: BEGIN OF loss,
             guest TYPE i,
             rest  TYPE i,
           END OF loss.
    DATA losses TYPE TABLE OF loss.

    DATA(total) = REDUCE i( INIT t = 0 FOR c IN courses NEXT t = t + c ).
    IF total <= 0 OR bill < 0.
      RAISE EXCEPTION TYPE cx_parameter_invalid.
    ENDIF.
    DATA(cents) = CONV i( bill * 100 ).
    DATA(unpaid) = cents.
    LOOP AT courses INTO DATA(eaten).
      APPEND VALUE #( guest = sy-tabix rest = cents * eaten MOD total ) TO losses.
      DATA(part) = cents * eaten DIV total.
      APPEND CONV money( part / 100 ) TO result.
      SUBTRACT part FROM unpaid.
    ENDLOOP.

    " Whoever gained most from rounding down pays one of the leftover cents.
    SORT losses STABLE BY rest DESCENDING.
    LOOP AT losses REFERENCE INTO DATA(entry).
      IF sy-tabix > unpaid.
        EXIT.
      ENDIF.
      result[ entry->guest ] = result[ entry->guest ] + '0.01'.
    ENDLOOP.
  ENDMETHOD.
ENDCLASS.
