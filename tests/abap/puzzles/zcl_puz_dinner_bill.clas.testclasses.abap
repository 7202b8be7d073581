CLASS ltc_bill DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS text IMPORTING shares TYPE zcl_puz_dinner_bill=>moneys RETURNING VALUE(result) TYPE string.
    METHODS: half_cent_rounds_up FOR TESTING, default_tip FOR TESTING, five_cent_coins FOR TESTING,
      first_guest_pays_cent FOR TESTING, by_courses FOR TESTING, nobody_ate FOR TESTING.
ENDCLASS.

CLASS ltc_bill IMPLEMENTATION.
  METHOD text.
    result = REDUCE #( INIT s = `` sep = `` FOR amount IN shares NEXT s = |{ s }{ sep }{ amount }| sep = ` ` ).
  ENDMETHOD.

  METHOD half_cent_rounds_up.
    cl_abap_unit_assert=>assert_equals( act = zcl_puz_dinner_bill=>tip( bill = '20.30' percent = 15 )
                                        exp = CONV zcl_puz_dinner_bill=>money( '3.05' ) ).
  ENDMETHOD.

  METHOD default_tip.
    cl_abap_unit_assert=>assert_number_between( lower = 4 upper = 5 number = zcl_puz_dinner_bill=>tip( '47.11' ) ).
  ENDMETHOD.

  METHOD five_cent_coins.
    cl_abap_unit_assert=>assert_equals(
      act = text( VALUE #( ( zcl_puz_dinner_bill=>in_cash( '9.92' ) )
                           ( zcl_puz_dinner_bill=>in_cash( '9.98' ) )
                           ( zcl_puz_dinner_bill=>in_cash( '-0.13' ) ) ) )
      exp = `9.90 10.00 -0.15` ).
  ENDMETHOD.

  METHOD first_guest_pays_cent.
    cl_abap_unit_assert=>assert_equals(
      act = text( zcl_puz_dinner_bill=>share( bill = 100 courses = VALUE #( ( 1 ) ( 1 ) ( 1 ) ) ) )
      exp = `33.34 33.33 33.33` ).
  ENDMETHOD.

  METHOD by_courses.
    cl_abap_unit_assert=>assert_equals(
      act = text( zcl_puz_dinner_bill=>share( bill = '58.45' courses = VALUE #( ( 3 ) ( 0 ) ( 1 ) ( 2 ) ( 5 ) ) ) )
      exp = `15.94 0.00 5.31 10.63 26.57` ).
  ENDMETHOD.

  METHOD nobody_ate.
    TRY.
        zcl_puz_dinner_bill=>share( bill = 5 courses = VALUE #( ) ).
        cl_abap_unit_assert=>fail( `Shared among nobody` ).
      CATCH cx_parameter_invalid ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
