CLASS ltc_locker DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    DATA m_number TYPE i.
    METHODS: first_row FOR TESTING,
             two_letters FOR TESTING,
             read_back FOR TESTING,
             wrong_check_digit FOR TESTING,
             wrong_format FOR TESTING,
             no_locker_zero FOR TESTING.
ENDCLASS.

CLASS ltc_locker IMPLEMENTATION.
  METHOD first_row.
    cl_abap_unit_assert=>assert_equals( act = zcl_puz_locker_code=>to_label( 1 ) exp = 'A01/1' ).
    cl_abap_unit_assert=>assert_equals( act = zcl_puz_locker_code=>to_label( 40 ) exp = 'A40/5' ).
  ENDMETHOD.

  METHOD two_letters.
    cl_abap_unit_assert=>assert_equals( act = zcl_puz_locker_code=>to_label( 1040 ) exp = 'Z40/4' ).
    cl_abap_unit_assert=>assert_equals( act = zcl_puz_locker_code=>to_label( 1041 ) exp = 'AA01/5' ).
  ENDMETHOD.

  METHOD read_back.
    CALL METHOD zcl_puz_locker_code=>to_number
      EXPORTING
        im_label  = 'BC17/0'
      IMPORTING
        ex_number = m_number
      EXCEPTIONS
        OTHERS    = 1.
    cl_abap_unit_assert=>assert_subrc( ).
    cl_abap_unit_assert=>assert_equals( act = m_number exp = 2177 ).
  ENDMETHOD.

  METHOD wrong_check_digit.
    CALL METHOD zcl_puz_locker_code=>to_number
      EXPORTING
        im_label        = 'BC71/0'
      EXCEPTIONS
        bad_format      = 1
        bad_check_digit = 2.
    cl_abap_unit_assert=>assert_subrc( exp = 2 ).
  ENDMETHOD.

  METHOD wrong_format.
    zcl_puz_locker_code=>to_number( EXPORTING im_label = 'B7/5' EXCEPTIONS bad_format = 4 OTHERS = 8 ).
    cl_abap_unit_assert=>assert_subrc( act = sy-subrc exp = 4 msg = 'The door has two digits' ).
  ENDMETHOD.

  METHOD no_locker_zero.
    TRY.
        zcl_puz_locker_code=>to_label( 0 ).
      CATCH cx_parameter_invalid.
        RETURN.
    ENDTRY.
    cl_abap_unit_assert=>fail( msg = 'Lockers start at 1' ).
  ENDMETHOD.
ENDCLASS.
