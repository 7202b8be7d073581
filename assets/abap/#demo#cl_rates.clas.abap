"! Exchange rates, in a namespace
CLASS /demo/cl_rates DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
    INTERFACES /demo/if_rates.
ENDCLASS.

CLASS /demo/cl_rates IMPLEMENTATION.
  METHOD /demo/if_rates~rate.
    CASE iv_currency.
      WHEN 'USD'.
        rv_rate = '1.0850'.
      WHEN 'JPY'.
        rv_rate = '162.4000'.
      WHEN OTHERS.
        rv_rate = 1.
    ENDCASE.
  ENDMETHOD.

  METHOD if_oo_adt_classrun~main.
    DATA(lv_rate) = /demo/if_rates~rate( 'USD' ).
    out->write( |1 EUR = { lv_rate } USD| ).
  ENDMETHOD.
ENDCLASS.
