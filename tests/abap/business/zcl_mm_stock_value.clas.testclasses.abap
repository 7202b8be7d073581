CLASS ltc_stock DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    CONSTANTS: BEGIN OF gc_resin,
                 werks TYPE werks_d VALUE '1000',
                 matnr TYPE matnr VALUE 'RESIN',
               END OF gc_resin.
    DATA mo_cut TYPE REF TO zcl_mm_stock_value.
    METHODS setup RAISING zcx_mm_stock_deficit.
    METHODS: moving_average FOR TESTING,
      fifo_keeps_newest FOR TESTING,
      last_issue_clears_value FOR TESTING RAISING cx_static_check,
      plant_totals FOR TESTING,
      count_sheet_hides_values FOR TESTING,
      unknown_material FOR TESTING,
      deficit_posts_nothing FOR TESTING.
ENDCLASS.

CLASS ltc_stock IMPLEMENTATION.
  METHOD setup.
    mo_cut = NEW #( ).
    mo_cut->post( VALUE #(
      werks = '2000' matnr = 'RESIN' meins = 'KG'
      ( mblnr = '5000000004' budat = '20240305' shkzg = 'S' menge = '12.5' dmbtr = '50.00' )
      werks = '1000'
      ( mblnr = '4900000001' budat = '20240320' shkzg = 'H' menge = '70.25' )
      ( mblnr = '5000000001' budat = '20240301' shkzg = 'S' menge = 100 dmbtr = '310.00' )
      ( mblnr = '5000000002' budat = '20240310' shkzg = 'S' menge = 50 dmbtr = '190.00' )
      matnr = 'HINGE' meins = 'ST'
      ( mblnr = '5000000003' budat = '20240302' shkzg = 'S' menge = 3 dmbtr = '10.00' ) ) ).
  ENDMETHOD.

  METHOD moving_average.
    cl_abap_unit_assert=>assert_equals(
      act = mo_cut->stock( gc_resin )
      exp = VALUE zcl_mm_stock_value=>ty_stock( key = gc_resin meins = 'KG' lbkum = '79.750' salk3 = '265.83' verpr = '3.33' ) ).
  ENDMETHOD.

  METHOD fifo_keeps_newest.
    " 190.00 for the newer 50 kg, and 29.75 kg at 3.10 are 92.225.
    cl_abap_unit_assert=>assert_equals( act = mo_cut->fifo_value( gc_resin ) exp = CONV dmbtr( '282.23' ) ).
  ENDMETHOD.

  METHOD last_issue_clears_value.
    mo_cut->post( VALUE #( FOR n = 1 UNTIL n > 3
                           ( mblnr = |49000001{ n }0| budat = '20240401' werks = '1000' matnr = 'HINGE' shkzg = 'H' menge = 1 ) ) ).
    DATA(ls_stock) = mo_cut->stock( VALUE #( werks = '1000' matnr = 'HINGE' ) ).
    cl_abap_unit_assert=>assert_initial( ls_stock-salk3 ).
    cl_abap_unit_assert=>assert_equals( act = |{ ls_stock-lbkum } at { ls_stock-verpr }| exp = `0.000 at 3.33` ).
  ENDMETHOD.

  METHOD plant_totals.
    cl_abap_unit_assert=>assert_equals(
      act = mo_cut->by_plant( )
      exp = VALUE zcl_mm_stock_value=>ty_plants( ( werks = '1000' materials = 2 salk3 = '275.83' percent = '84.7' )
                                                 ( werks = '2000' materials = 1 salk3 = '50.00' percent = '15.3' ) ) ).
  ENDMETHOD.

  METHOD count_sheet_hides_values.
    cl_abap_unit_assert=>assert_equals(
      act = mo_cut->count_sheet( )
      exp = VALUE zcl_mm_stock_value=>ty_count_sheet( ( plant = '1000' material = 'HINGE' book_qty = 3 meins = 'ST' )
                                                      ( plant = '1000' material = 'RESIN' book_qty = '79.75' meins = 'KG' )
                                                      ( plant = '2000' material = 'RESIN' book_qty = '12.5' meins = 'KG' ) ) ).
  ENDMETHOD.

  METHOD unknown_material.
    cl_abap_unit_assert=>assert_initial( mo_cut->stock( VALUE #( werks = '2000' matnr = 'HINGE' ) ) ).
    cl_abap_unit_assert=>assert_initial( mo_cut->fifo_value( VALUE #( werks = '2000' matnr = 'HINGE' ) ) ).
  ENDMETHOD.

  METHOD deficit_posts_nothing.
    DATA(ls_before) = mo_cut->stock( gc_resin ).
    TRY.
        mo_cut->post( VALUE #( werks = '1000' matnr = 'RESIN' shkzg = 'H'
                               ( budat = '20240401' menge = 40 )
                               ( budat = '20240402' menge = 41 ) ) ).
        cl_abap_unit_assert=>fail( 'Issued 81 kg out of 79.75' ).
      CATCH zcx_mm_stock_deficit INTO DATA(lx_deficit).
        cl_abap_unit_assert=>assert_equals( act = lx_deficit->missing exp = CONV menge_d( '1.25' ) ).
    ENDTRY.
    cl_abap_unit_assert=>assert_equals( act = mo_cut->stock( gc_resin ) exp = ls_before ).
  ENDMETHOD.
ENDCLASS.
