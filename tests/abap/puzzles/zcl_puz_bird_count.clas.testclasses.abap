CLASS ltc_birds DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    CLASS-DATA log TYPE zcl_puz_bird_count=>sightings.
    CLASS-METHODS class_setup.
    METHODS: per_species FOR TESTING, nothing_seen FOR TESTING, newest_month_first FOR TESTING,
      gap_over_leap_day FOR TESTING, one_day_has_no_gap FOR TESTING.
ENDCLASS.

CLASS ltc_birds IMPLEMENTATION.
  METHOD class_setup.
    log = VALUE #( species = `wren`  ( day = '20240310' birds = 2 ) ( day = '20231230' birds = 3 )
                   species = `Heron` ( day = '20240120' birds = 1 )
                   species = `rook`  ( day = '20240120' birds = 40 ) ( day = '20240311' birds = 7 )
                   species = `ROOK`  ( day = '20231231' birds = 12 ) ).
  ENDMETHOD.

  METHOD per_species.
    cl_abap_unit_assert=>assert_equals(
      act = NEW zcl_puz_bird_count( )->by_species( log )
      exp = VALUE zcl_puz_bird_count=>summaries(
        ( species = `heron` flocks = 1 total = 1  least = 1 most = 1  mean = '1.0'  typical = 1 )
        ( species = `rook`  flocks = 3 total = 59 least = 7 most = 40 mean = '19.7' typical = 20 )
        ( species = `wren`  flocks = 2 total = 5  least = 2 most = 3  mean = '2.5'  typical = 3 ) ) ).
  ENDMETHOD.

  METHOD nothing_seen.
    cl_abap_unit_assert=>assert_initial( NEW zcl_puz_bird_count( )->by_species( VALUE #( ) ) ).
  ENDMETHOD.

  METHOD newest_month_first.
    cl_abap_unit_assert=>assert_equals(
      act = NEW zcl_puz_bird_count( )->by_month( VALUE #( BASE log ( species = `owl` day = '20240202' ) ) )
      exp = VALUE string_table( ( `03/2024   9` ) ( `01/2024  41` ) ( `12/2023  15` ) ) ).
  ENDMETHOD.

  METHOD gap_over_leap_day.
    cl_abap_unit_assert=>assert_equals( act = NEW zcl_puz_bird_count( )->longest_gap( log ) exp = 50 ).
    cl_abap_unit_assert=>assert_equals( act = lines( log ) exp = 6 msg = `The caller's log stays as it is` ).
  ENDMETHOD.

  METHOD one_day_has_no_gap.
    TRY.
        NEW zcl_puz_bird_count( )->longest_gap( VALUE #( ( LINES OF log FROM 3 TO 4 ) ) ).
        cl_abap_unit_assert=>fail( ).
      CATCH cx_parameter_invalid ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
