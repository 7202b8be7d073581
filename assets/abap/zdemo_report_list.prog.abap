"! The list of ZDEMO_REPORT
CLASS lcl_list DEFINITION FINAL.
  PUBLIC SECTION.
    CLASS-METHODS print IMPORTING iv_currency TYPE /demo/if_rates=>ty_currency
                                  iv_amount   TYPE /demo/if_rates=>ty_amount.
  PRIVATE SECTION.
    CLASS-DATA gv_lines TYPE i.
ENDCLASS.

CLASS lcl_list IMPLEMENTATION.
  METHOD print.
    gv_lines += 1.
    WRITE: / gv_lines, iv_currency, iv_amount.
  ENDMETHOD.
ENDCLASS.
