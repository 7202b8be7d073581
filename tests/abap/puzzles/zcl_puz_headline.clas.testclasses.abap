CLASS ltc_headline DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS: slug FOR TESTING, hashtag FOR TESTING, teaser FOR TESTING,
      scrambled FOR TESTING, shouting FOR TESTING, only_punctuation FOR TESTING.
ENDCLASS.

CLASS ltc_headline IMPLEMENTATION.
  METHOD slug.
    cl_abap_unit_assert=>assert_equals( act = NEW zcl_puz_headline( `"Goat wins 2nd race" -- again?` )->slug( )
                                        exp = `goat-wins-2nd-race-again` ).
  ENDMETHOD.

  METHOD hashtag.
    cl_abap_unit_assert=>assert_equals( act = NEW zcl_puz_headline( 'Bridge OPENS, at last' )->hashtag( )
                                        exp = `#bridgeOpensAtLast` ).
  ENDMETHOD.

  METHOD teaser.
    FINAL(cut) = NEW zcl_puz_headline( `  Baker   finds ring in loaf` ).
    cl_abap_unit_assert=>assert_equals( act = cut->teaser( 2 ) exp = `Baker finds...` ).
    cl_abap_unit_assert=>assert_char_cp( act = cut->teaser( 4 ) exp = 'Baker*in...' ).
    cl_abap_unit_assert=>assert_char_np( act = cut->teaser( 5 ) exp = '*...' ).
  ENDMETHOD.

  METHOD scrambled.
    cl_abap_unit_assert=>assert_equals( act = NEW zcl_puz_headline( `Storm hits the harbour` )->scrambled( )
                                        exp = `Srotm htis the huobrar` ).
  ENDMETHOD.

  METHOD shouting.
    cl_abap_unit_assert=>assert_true( NEW zcl_puz_headline( `SALE ends TODAY` )->is_shouting( ) ).
    cl_abap_unit_assert=>assert_true( NEW zcl_puz_headline( `we won!!` )->is_shouting( ) ).
    cl_abap_unit_assert=>assert_false( NEW zcl_puz_headline( `Rain in May!` )->is_shouting( ) ).
  ENDMETHOD.

  METHOD only_punctuation.
    TRY.
        NEW zcl_puz_headline( `?! ...` ).
        cl_abap_unit_assert=>fail( ).
      CATCH cx_parameter_invalid INTO DATA(error).
        cl_abap_unit_assert=>assert_bound( error ).
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
