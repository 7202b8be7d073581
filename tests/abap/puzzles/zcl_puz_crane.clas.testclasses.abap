CLASS ltc_crane DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS refusal IMPORTING orders TYPE string RETURNING VALUE(result) TYPE REF TO cx_parameter_invalid.
    METHODS: no_orders FOR TESTING, order_is_reversed FOR TESTING, several_orders FOR TESTING,
      unreadable_order FOR TESTING, unknown_stack FOR TESTING, too_few_crates FOR TESTING,
      stack_alone FOR TESTING RAISING lcx_bare_ground.
ENDCLASS.

CLASS ltc_crane IMPLEMENTATION.
  METHOD refusal.
    TRY.
        zcl_puz_crane=>run( yard = `AB/C` orders = orders ).
      CATCH cx_parameter_invalid INTO result ##NO_HANDLER.
    ENDTRY.
    cl_abap_unit_assert=>assert_bound( act = result msg = |{ orders } was carried out| ).
  ENDMETHOD.

  METHOD no_orders.
    cl_abap_unit_assert=>assert_equals( exp = `AB/-/C` act = zcl_puz_crane=>run( yard = `AB/-/C` orders = `` ) ).
  ENDMETHOD.

  METHOD order_is_reversed.
    cl_abap_unit_assert=>assert_equals( exp = `-/PART` act = zcl_puz_crane=>run( yard = `TRAP/-` orders = `4:1>2` ) ).
  ENDMETHOD.

  METHOD several_orders.
    cl_abap_unit_assert=>assert_equals( exp = `KLR/-/MQP`
                                        act = zcl_puz_crane=>run( yard = `KLM/PQ/R` orders = `1:3>2 1:1>3 1:2>1 2:2>3` ) ).
  ENDMETHOD.

  METHOD unreadable_order.
    cl_abap_unit_assert=>assert_equals( exp = `1-2` act = refusal( `1:1>2 1-2` )->parameter ).
  ENDMETHOD.

  METHOD unknown_stack.
    DATA(cause) = refusal( `1:1>7` )->previous.
    cl_abap_unit_assert=>assert_true( xsdbool( cause IS INSTANCE OF cx_sy_itab_line_not_found ) ).
  ENDMETHOD.

  METHOD too_few_crates.
    DATA(cause) = refusal( `2:2>1` )->previous.
    cl_abap_unit_assert=>assert_true( xsdbool( cause IS INSTANCE OF lcx_bare_ground ) ).
  ENDMETHOD.

  METHOD stack_alone.
    DATA(stack) = CAST lif_stack( NEW lcl_stack( `XY` ) ).
    cl_abap_unit_assert=>assert_equals( exp = 'Y' act = stack->take( ) ).
    cl_abap_unit_assert=>assert_equals( exp = `X` act = stack->text( ) ).
  ENDMETHOD.
ENDCLASS.
