INTERFACE lif_shape.
  DATA side TYPE i.
ENDINTERFACE.

CLASS lcl_base DEFINITION.
  PUBLIC SECTION.
    CLASS-DATA count TYPE i.
ENDCLASS.

CLASS lcl_square DEFINITION FINAL INHERITING FROM lcl_base.
  PUBLIC SECTION.
    INTERFACES lif_shape.
ENDCLASS.

"! Every test fails, so that its origin can be asked for. Nothing in them is suspicious.
CLASS ltcl_writers DEFINITION FINAL FOR TESTING DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    TYPES: BEGIN OF ty_row,
             id     TYPE i,
             amount TYPE i,
           END OF ty_row,
           ty_rows TYPE STANDARD TABLE OF ty_row WITH EMPTY KEY.
    METHODS second IMPORTING iv_first TYPE i OPTIONAL iv_second TYPE i OPTIONAL PREFERRED PARAMETER iv_second
                   RETURNING VALUE(rv_second) TYPE i.
    METHODS in_a_chain FOR TESTING.
    METHODS in_one_line FOR TESTING.
    METHODS by_a_position FOR TESTING.
    METHODS carried_on_purpose FOR TESTING.
    METHODS through_an_interface FOR TESTING.
    METHODS through_a_subclass FOR TESTING.
    METHODS not_transported FOR TESTING.
    METHODS as_the_preferred FOR TESTING.
    METHODS after_a_deletion FOR TESTING.
ENDCLASS.

CLASS ltcl_writers IMPLEMENTATION.
  METHOD second.
    rv_second = iv_second.
  ENDMETHOD.

  METHOD in_a_chain.
    DATA: lv_other TYPE i, lv_act TYPE i.
    lv_act = 0.
    CLEAR: lv_other, lv_act. " writer
    cl_abap_unit_assert=>assert_equals( act = lv_act exp = -1 ).
  ENDMETHOD.

  METHOD in_one_line.
    DATA(lv_first) = 1.
    lv_first = 2. DATA(lv_act) = lv_first. " writer
    cl_abap_unit_assert=>assert_equals( act = lv_act exp = -1 ).
  ENDMETHOD.

  METHOD by_a_position.
    DATA ls_row TYPE ty_row.
    ASSIGN COMPONENT 2 OF STRUCTURE ls_row TO FIELD-SYMBOL(<lv_any>).
    <lv_any> = 3.
    DATA(lv_act) = ls_row-amount. " writer
    cl_abap_unit_assert=>assert_equals( act = lv_act exp = -1 ).
  ENDMETHOD.

  METHOD carried_on_purpose.
    DATA(lv_old) = 1.
    DATA(lv_new) = 1.
    DO 4 TIMES.
      DATA(lv_act) = lv_old + lv_new. " writer
      lv_old = lv_new.
      lv_new = lv_act.
    ENDDO.
    cl_abap_unit_assert=>assert_equals( act = lv_act exp = -1 ).
  ENDMETHOD.

  METHOD through_an_interface.
    DATA(lo_square) = NEW lcl_square( ).
    DATA(lo_shape) = CAST lif_shape( lo_square ).
    lo_shape->side = 4. " writer
    cl_abap_unit_assert=>assert_equals( act = lo_square->lif_shape~side exp = -1 ).
  ENDMETHOD.

  METHOD through_a_subclass.
    lcl_square=>count = 4. " writer
    cl_abap_unit_assert=>assert_equals( act = lcl_base=>count exp = -1 ).
  ENDMETHOD.

  METHOD not_transported.
    DATA lt_rows TYPE ty_rows.
    APPEND VALUE #( id = 1 amount = 3 ) TO lt_rows.
    DATA(ls_row) = VALUE ty_row( amount = 4 ). " writer
    READ TABLE lt_rows INTO ls_row INDEX 1 TRANSPORTING id.
    cl_abap_unit_assert=>assert_equals( act = ls_row-amount exp = -1 ).
  ENDMETHOD.

  METHOD as_the_preferred.
    DATA(lv_act) = second( 7 ). " writer
    cl_abap_unit_assert=>assert_equals( act = lv_act exp = -1 ).
  ENDMETHOD.

  METHOD after_a_deletion.
    DATA(lt_rows) = VALUE ty_rows( ( id = 1 ) ( id = 2 ) ( id = 3 ) ).
    READ TABLE lt_rows ASSIGNING FIELD-SYMBOL(<ls_row>) INDEX 2.
    DELETE lt_rows INDEX 1.
    <ls_row>-amount = 8. " writer
    cl_abap_unit_assert=>assert_equals( act = <ls_row>-amount exp = -1 ).
  ENDMETHOD.
ENDCLASS.
