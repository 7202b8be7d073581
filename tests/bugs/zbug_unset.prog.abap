"! The constructor forgets an attribute
REPORT zbug_unset.

CLASS lcl_box DEFINITION FINAL.
  PUBLIC SECTION.
    METHODS constructor IMPORTING iv_width TYPE i iv_height TYPE i.
    METHODS area RETURNING VALUE(rv_area) TYPE i.
  PRIVATE SECTION.
    DATA mv_width TYPE i.
    DATA mv_height TYPE i.
ENDCLASS.

CLASS lcl_box IMPLEMENTATION.
  METHOD constructor.
    mv_width = iv_width.
    me->mv_width = iv_height.
  ENDMETHOD.

  METHOD area.
    rv_area = mv_width * mv_height.
  ENDMETHOD.
ENDCLASS.

START-OF-SELECTION.
  DATA(go_box) = NEW lcl_box( iv_width = 3 iv_height = 4 ).
  DATA(gv_area) = go_box->area( ).
  WRITE gv_area. " ask gv_area
