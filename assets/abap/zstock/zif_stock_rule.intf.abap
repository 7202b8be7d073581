"! How much of a stock is kept back
INTERFACE zif_stock_rule PUBLIC.
  "! The quantity that may not be issued
  METHODS reserve IMPORTING iv_stock          TYPE menge_d
                  RETURNING VALUE(rv_reserve) TYPE menge_d.
ENDINTERFACE.
