"! Catches one exception, and dumps on the next
CLASS zcl_dump DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun.
  PRIVATE SECTION.
    METHODS average IMPORTING iv_sum            TYPE i
                              iv_count          TYPE i
                    RETURNING VALUE(rv_average) TYPE i.
ENDCLASS.

CLASS zcl_dump IMPLEMENTATION.
  METHOD if_oo_adt_classrun~main.
    DATA lv_count TYPE i.

    DATA(lv_input) = `twelve`.
    TRY.
        lv_count = lv_input.
      CATCH cx_sy_conversion_no_number INTO DATA(lx_error).
        out->write( lx_error->get_text( ) ).
    ENDTRY.
    DATA(lv_average) = average( iv_sum = 120 iv_count = lv_count ).
    out->write( |Average: { lv_average }| ).
  ENDMETHOD.

  METHOD average.
    rv_average = iv_sum / iv_count.
  ENDMETHOD.
ENDCLASS.
