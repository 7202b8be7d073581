CLASS ltcl_pages DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    TYPES tt_pages TYPE zcl_puz_page_ranges=>tt_pages.
    METHODS: overlapping_parts FOR TESTING,
      open_ends FOR TESTING,
      exclusions_only FOR TESTING,
      empty_means_all FOR TESTING,
      shortest_list FOR TESTING,
      not_a_number FOR TESTING.
ENDCLASS.

CLASS ltcl_pages IMPLEMENTATION.
  METHOD overlapping_parts.
    cl_abap_unit_assert=>assert_equals(
      act = zcl_puz_page_ranges=>expand( iv_list = `9, 2 - 4,3,40` iv_last = 12 )
      exp = VALUE tt_pages( ( 2 ) ( 3 ) ( 4 ) ( 9 ) ) ).
  ENDMETHOD.

  METHOD open_ends.
    cl_abap_unit_assert=>assert_equals(
      act = zcl_puz_page_ranges=>expand( iv_list = `-2,10-,!11` iv_last = 12 )
      exp = VALUE tt_pages( ( 1 ) ( 2 ) ( 10 ) ( 12 ) ) ).
  ENDMETHOD.

  METHOD exclusions_only.
    DATA(lt_pages) = zcl_puz_page_ranges=>expand( iv_list = `!4-6` iv_last = 10 ).
    cl_abap_unit_assert=>assert_table_not_contains( line = 5 table = lt_pages ).
    cl_abap_unit_assert=>assert_equals( act = zcl_puz_page_ranges=>shorten( lt_pages ) exp = '1-3,7-10' ).
  ENDMETHOD.

  METHOD empty_means_all.
    cl_abap_unit_assert=>assert_equals(
      act = zcl_puz_page_ranges=>expand( iv_list = `` iv_last = 5 )
      exp = VALUE tt_pages( FOR n = 1 WHILE n <= 5 ( n ) ) ).
  ENDMETHOD.

  METHOD shortest_list.
    cl_abap_unit_assert=>assert_equals(
      act = zcl_puz_page_ranges=>shorten( VALUE #( ( 21 ) ( 5 ) ( 20 ) ( 8 ) ( 9 ) ( 22 ) ) )
      exp = `5,8,9,20-22` ).
  ENDMETHOD.

  METHOD not_a_number.
    TRY.
        zcl_puz_page_ranges=>expand( iv_list = `1,two` iv_last = 3 ).
        cl_abap_unit_assert=>fail( 'Words are not pages' ).
      CATCH cx_parameter_invalid INTO DATA(lx_error).
        cl_abap_unit_assert=>assert_true( xsdbool( lx_error->previous IS INSTANCE OF cx_sy_conversion_no_number ) ).
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
