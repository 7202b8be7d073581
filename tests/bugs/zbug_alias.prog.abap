"! Two names for one structure, and two for one object
REPORT zbug_alias.

TYPES: BEGIN OF ty_limits,
         low  TYPE i,
         high TYPE i,
       END OF ty_limits.

CLASS lcl_account DEFINITION FINAL.
  PUBLIC SECTION.
    DATA ms_limits TYPE ty_limits.
    METHODS limits RETURNING VALUE(rr_limits) TYPE REF TO ty_limits.
ENDCLASS.

CLASS lcl_account IMPLEMENTATION.
  METHOD limits.
    rr_limits = REF #( ms_limits ).
  ENDMETHOD.
ENDCLASS.

START-OF-SELECTION.
  DATA(go_own) = NEW lcl_account( ).
  DATA(go_other) = NEW lcl_account( ).
  go_own->ms_limits-high = 500.
  DATA(go_copy) = go_own.
  DATA(gr_limits) = go_copy->limits( ).
  gr_limits->high = 0. " guilty
  gr_limits->low = 1.
  go_other->ms_limits-high = 0.
  DATA(gv_limit) = go_own->ms_limits-high.
  WRITE gv_limit. " ask gv_limit
