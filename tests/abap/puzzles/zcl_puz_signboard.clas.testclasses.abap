CLASS ltcl_signboard DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    DATA cut TYPE REF TO zcl_puz_signboard.
    METHODS setup.
    METHODS breaks_between_words FOR TESTING RAISING cx_static_check.
    METHODS chops_long_word FOR TESTING RAISING cx_static_check.
    METHODS left_is_default FOR TESTING RAISING cx_static_check.
    METHODS centred_and_right FOR TESTING RAISING cx_static_check.
    METHODS empty_board FOR TESTING RAISING cx_static_check.
    METHODS no_width FOR TESTING RAISING cx_static_check.
ENDCLASS.

CLASS ltcl_signboard IMPLEMENTATION.
  METHOD setup.
    cut = NEW #( ).
  ENDMETHOD.

  METHOD breaks_between_words.
    cl_abap_unit_assert=>assert_equals(
      act = cut->wrap( text = ` fresh eggs   sold at the back door ` width = 10 )
      exp = VALUE string_table( ( `fresh eggs` ) ( `sold at` ) ( `the back` ) ( `door` ) ) ).
  ENDMETHOD.

  METHOD chops_long_word.
    cl_abap_unit_assert=>assert_equals(
      act = concat_lines_of( table = cut->wrap( text = `no skateboarding ok` width = 6 ) sep = `/` )
      exp = `no/skateb/oardin/g ok` ).
  ENDMETHOD.

  METHOD left_is_default.
    cl_abap_unit_assert=>assert_equals(
      act = cut->frame( text = `wet paint` width = 6 )
      exp = VALUE string_table( ( `+------+` ) ( `|wet   |` ) ( `|paint |` ) ( `+------+` ) ) ).
  ENDMETHOD.

  METHOD centred_and_right.
    DATA(board) = cut->frame( text = `open` width = 8 align = zcl_puz_signboard=>centred ).
    cl_abap_unit_assert=>assert_table_contains( line = `|..open..|` table = board ).
    board = cut->frame( text = `open` width = 7 align = zcl_puz_signboard=>flush_right ).
    cl_abap_unit_assert=>assert_equals( act = board[ 2 ] exp = `|   open|` ).
  ENDMETHOD.

  METHOD empty_board.
    cl_abap_unit_assert=>assert_equals( act = lines( cut->frame( text = `   ` width = 3 ) ) exp = 2 ).
  ENDMETHOD.

  METHOD no_width.
    TRY.
        cut->frame( text = `x` width = 0 ).
        cl_abap_unit_assert=>fail( `A board needs a width` ).
      CATCH cx_parameter_invalid INTO DATA(error).
        cl_abap_unit_assert=>assert_equals( act = error->parameter exp = `WIDTH` ).
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
