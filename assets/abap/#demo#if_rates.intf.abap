"! What one euro buys
INTERFACE /demo/if_rates PUBLIC.
  TYPES ty_currency TYPE c LENGTH 3.
  TYPES ty_rate TYPE p LENGTH 6 DECIMALS 4.
  TYPES ty_amount TYPE p LENGTH 8 DECIMALS 2.
  METHODS rate IMPORTING iv_currency    TYPE ty_currency
               RETURNING VALUE(rv_rate) TYPE ty_rate.
ENDINTERFACE.
