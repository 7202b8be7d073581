CLASS ltcl_boxes DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    DATA: mo_cut   TYPE REF TO zcl_puz_moving_boxes,
          mt_rows  TYPE zcl_puz_moving_boxes=>tt_rows,
          mt_rooms TYPE zcl_puz_moving_boxes=>tt_rooms.
    METHODS: setup,
      whole_tree FOR TESTING,
      heaviest_thing_first FOR TESTING,
      flat_again FOR TESTING,
      last_box_clears_room FOR TESTING,
      unknown_box FOR TESTING.
ENDCLASS.

CLASS ltcl_boxes IMPLEMENTATION.
  METHOD setup.
    CREATE OBJECT mo_cut.
    mt_rows = VALUE #( ( room = 'kitchen' box = '10' thing = 'whisk' grams = 90 )
                       ( room = 'attic' box = '02' thing = 'sledge' grams = 4100 )
                       ( room = 'kitchen' box = '02' thing = 'tea pot' grams = 750 )
                       ( room = 'kitchen' box = '10' thing = 'pan' grams = 1300 ) ).
    mt_rooms = mo_cut->nest( mt_rows ).
  ENDMETHOD.

  METHOD whole_tree.
    cl_abap_unit_assert=>assert_equals( act = mt_rooms exp = VALUE zcl_puz_moving_boxes=>tt_rooms(
      ( room = `attic` boxes = VALUE #(
        ( box = 2 grams = 4100 things = VALUE #( ( name = `sledge` grams = 4100 ) ) ) ) )
      ( room = `kitchen` boxes = VALUE #(
        ( box = 2 grams = 750 things = VALUE #( ( name = `tea pot` grams = 750 ) ) )
        ( box = 10 grams = 1390 things = VALUE #( ( name = `pan` grams = 1300 ) ( name = `whisk` grams = 90 ) ) ) ) ) ) ).
  ENDMETHOD.

  METHOD heaviest_thing_first.
    cl_abap_unit_assert=>assert_equals( act = mt_rooms[ room = `kitchen` ]-boxes[ box = 10 ]-things[ 1 ]-name exp = 'pan' ).
  ENDMETHOD.

  METHOD flat_again.
    DATA(lt_flat) = mo_cut->flatten( mt_rooms ).
    SORT: lt_flat, mt_rows.
    cl_abap_unit_assert=>assert_equals( act = lt_flat exp = mt_rows ).
  ENDMETHOD.

  METHOD last_box_clears_room.
    DATA(lt_before) = mt_rooms.
    mo_cut->unpack_box( EXPORTING iv_room = `attic` iv_box = 2 CHANGING ct_rooms = mt_rooms ).
    cl_abap_unit_assert=>assert_false( xsdbool( line_exists( mt_rooms[ room = `attic` ] ) ) ).
    cl_abap_unit_assert=>assert_not_initial( lt_before[ 1 ]-boxes ).
  ENDMETHOD.

  METHOD unknown_box.
    TRY.
        mo_cut->unpack_box( EXPORTING iv_room = `attic` iv_box = 10 CHANGING ct_rooms = mt_rooms ).
        cl_abap_unit_assert=>fail( 'Box 10 is in the kitchen' ).
      CATCH cx_parameter_invalid.
        cl_abap_unit_assert=>assert_equals( act = lines( mt_rooms ) exp = 2 ).
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
