CLASS ltc_timer DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS: all_units FOR TESTING, loose_spelling FOR TESTING, displays FOR TESTING,
      decimal_hours FOR TESTING, past_midnight FOR TESTING, nonsense FOR TESTING.
ENDCLASS.

CLASS ltc_timer IMPLEMENTATION.
  METHOD all_units.
    cl_abap_unit_assert=>assert_equals( exp = 4805 act = zcl_puz_oven_timer=>seconds( `1h 20m 5s` ) ).
  ENDMETHOD.

  METHOD loose_spelling.
    cl_abap_unit_assert=>assert_equals( exp = 810 act = zcl_puz_oven_timer=>seconds( ` 90 S10M 002m ` ) ).
  ENDMETHOD.

  METHOD displays.
    cl_abap_unit_assert=>assert_equals( exp = `00:07` act = zcl_puz_oven_timer=>display( 7 ) ).
    cl_abap_unit_assert=>assert_equals( exp = `59:59` act = zcl_puz_oven_timer=>display( 3599 ) ).
    cl_abap_unit_assert=>assert_equals( exp = `26:03:04` act = zcl_puz_oven_timer=>display( 93784 ) ).
  ENDMETHOD.

  METHOD decimal_hours.
    cl_abap_unit_assert=>assert_equals( exp = `1.67 h` act = zcl_puz_oven_timer=>in_hours( 6000 ) ).
    cl_abap_unit_assert=>assert_equals( exp = `2.00 h` act = zcl_puz_oven_timer=>in_hours( 7200 ) ).
  ENDMETHOD.

  METHOD past_midnight.
    DATA(ring) = zcl_puz_oven_timer=>rings_at( start = '231500' text = `1h 30s` ).
    cl_abap_unit_assert=>assert_equals( exp = `00:15:30` act = |{ ring TIME = ISO }| ).
  ENDMETHOD.

  METHOD nonsense.
    LOOP AT VALUE string_table( ( `` ) ( `12` ) ( `3d` ) ( `-5m` ) ( `1h and 2m` ) ) INTO DATA(text).
      TRY.
          zcl_puz_oven_timer=>seconds( text ).
          cl_abap_unit_assert=>fail( msg = |Accepted "{ text }"| ).
        CATCH cx_parameter_invalid ##NO_HANDLER.
      ENDTRY.
    ENDLOOP.
  ENDMETHOD.
ENDCLASS.
