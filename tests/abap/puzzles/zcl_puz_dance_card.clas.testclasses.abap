CLASS ltc_dance DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    DATA cut TYPE REF TO zcl_puz_dance_card.
    METHODS: setup, first_turn FOR TESTING, turning_backwards FOR TESTING, close_levels FOR TESTING,
      nobody_leads_polka FOR TESTING, sitting_out FOR TESTING, too_many_leaders FOR TESTING.
ENDCLASS.

CLASS ltc_dance IMPLEMENTATION.
  METHOD setup.
    cut = NEW #( leaders   = VALUE #( ( name = `Uli` dance = `waltz` level = 2 )
                                      ( name = `Kim` dance = `tango` level = 4 ) )
                 followers = VALUE #( ( name = `Noa` dance = `waltz` level = 3 )
                                      ( name = `Pat` dance = `polka` level = 1 )
                                      ( name = `Ira` dance = `tango` level = 3 )
                                      ( name = `Lou` dance = `waltz` level = 5 ) ) ).
  ENDMETHOD.

  METHOD first_turn.
    cl_abap_unit_assert=>assert_equals( act = cut->rotation( 0 ) exp = VALUE zcl_puz_dance_card=>couples(
      ( no = 1 leads = `Uli` follows = `Noa` ) ( no = 2 leads = `Kim` follows = `Pat` ) ) ).
  ENDMETHOD.

  METHOD turning_backwards.
    cl_abap_unit_assert=>assert_equals( act = cut->rotation( -1 ) exp = cut->rotation( 3 ) ).
    cl_abap_unit_assert=>assert_equals( act = cut->partner_of( name = `Lou` turn = -1 ) exp = `Uli` ).
  ENDMETHOD.

  METHOD close_levels.
    cl_abap_unit_assert=>assert_equals( act = cut->good_matches( )
      exp = VALUE string_table( ( `TANGO: Kim & Ira (-1)` ) ( `WALTZ: Uli & Noa (+1)` ) ) ).
    cl_abap_unit_assert=>assert_equals( act = lines( cut->good_matches( 3 ) ) exp = 3 ).
    cl_abap_unit_assert=>assert_initial( cut->good_matches( 0 ) ).
  ENDMETHOD.

  METHOD nobody_leads_polka.
    cl_abap_unit_assert=>assert_equals( act = cut->left_over( )
      exp = VALUE zcl_puz_dance_card=>dancers( ( name = `Pat` dance = `polka` level = 1 ) ) ).
  ENDMETHOD.

  METHOD sitting_out.
    cl_abap_unit_assert=>assert_equals( act = cut->partner_of( name = `Noa` turn = 1 ) exp = `nobody` ).
  ENDMETHOD.

  METHOD too_many_leaders.
    cut = NEW #( leaders = VALUE #( ( name = `Uli` ) ) followers = VALUE #( ) ).
    TRY.
        cut->rotation( 0 ).
        cl_abap_unit_assert=>fail( `Uli has no partner` ).
      CATCH cx_parameter_invalid ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
