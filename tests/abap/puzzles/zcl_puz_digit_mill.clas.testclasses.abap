CLASS ltc_mill DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    DATA cut TYPE REF TO zcl_puz_digit_mill.
    METHODS: setup, ground_to_one_digit FOR TESTING, spread_beyond_i FOR TESTING, equal_digits FOR TESTING,
      mirrored FOR TESTING, mirror_overflows FOR TESTING, deviation FOR TESTING, negative FOR TESTING.
ENDCLASS.

CLASS ltc_mill IMPLEMENTATION.
  METHOD setup.
    cut = NEW #( ).
  ENDMETHOD.

  METHOD ground_to_one_digit.
    cl_abap_unit_assert=>assert_equals( act = cut->grind( 697 )
      exp = VALUE zcl_puz_digit_mill=>numbers( ( 697 ) ( 378 ) ( 168 ) ( 48 ) ( 32 ) ( 6 ) ) ).
  ENDMETHOD.

  METHOD spread_beyond_i.
    " 98765432100 - 123456789
    cl_abap_unit_assert=>assert_equals( act = cut->spread( 50918273640 ) exp = CONV int8( 98641975311 ) ).
  ENDMETHOD.

  METHOD equal_digits.
    cl_abap_unit_assert=>assert_initial( cut->spread( 4444 ) ).
  ENDMETHOD.

  METHOD mirrored.
    cl_abap_unit_assert=>assert_equals( act = cut->mirror_sum( 1200 ) exp = 1221 ).
    cl_abap_unit_assert=>assert_equals( act = cut->mirror_sum( -58 ) exp = -143 ).
  ENDMETHOD.

  METHOD mirror_overflows.
    TRY.
        cl_abap_unit_assert=>fail( |Got { cut->mirror_sum( 1500000001 ) }| ).
      CATCH cx_sy_arithmetic_overflow ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.

  METHOD deviation.
    cl_abap_unit_assert=>assert_equals_float( act = cut->deviation( 1357 ) exp = CONV f( '2.2360679775' ) rtol = CONV f( '1E-9' ) ).
  ENDMETHOD.

  METHOD negative.
    TRY.
        cut->grind( -12 ).
        cl_abap_unit_assert=>fail( ).
      CATCH cx_parameter_invalid INTO DATA(error).
        cl_abap_unit_assert=>assert_equals( act = error->parameter exp = `N` ).
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
