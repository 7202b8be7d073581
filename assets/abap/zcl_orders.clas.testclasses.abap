CLASS ltcl_orders DEFINITION FINAL FOR TESTING
  DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    DATA mo_order TYPE REF TO zcl_orders.
    METHODS setup.
    METHODS small_order FOR TESTING.
    METHODS bulk_order FOR TESTING.
    METHODS mixed_order FOR TESTING.
ENDCLASS.

CLASS ltcl_orders IMPLEMENTATION.
  METHOD setup.
    mo_order = NEW #( VALUE #( id = 1 name = `Test` country = 'DE' ) ).
  ENDMETHOD.

  METHOD small_order.
    mo_order->add( iv_material = 'CABLE' iv_quantity = 2 iv_price = '7.50' ).
    cl_abap_unit_assert=>assert_equals( act = mo_order->total( ) exp = '15.00' ).
  ENDMETHOD.

  METHOD bulk_order.
    mo_order->add( iv_material = 'PLUG' iv_quantity = 50 iv_price = '2.00' ).
    cl_abap_unit_assert=>assert_equals( act = mo_order->total( ) exp = '90.00' ).
  ENDMETHOD.

  METHOD mixed_order.
    mo_order->add( iv_material = 'PLUG' iv_quantity = 50 iv_price = '2.00' ).
    mo_order->add( iv_material = 'ROUTER' iv_quantity = 1 iv_price = '200.00' ).
    DATA(lv_total) = mo_order->total( ).
    cl_abap_unit_assert=>assert_equals( act = lv_total
                                        exp = '290.00'
                                        msg = 'Total of a mixed order' ).
  ENDMETHOD.
ENDCLASS.
