"! Converts euros
FUNCTION z_demo_convert
  IMPORTING
    VALUE(iv_euros) TYPE i
    VALUE(iv_currency) TYPE /demo/if_rates=>ty_currency
  EXPORTING
    VALUE(ev_amount) TYPE /demo/if_rates=>ty_amount.

  DATA lo_rates TYPE REF TO /demo/if_rates.

  lo_rates = NEW /demo/cl_rates( ).
  ev_amount = iv_euros * lo_rates->rate( iv_currency ).
ENDFUNCTION.
