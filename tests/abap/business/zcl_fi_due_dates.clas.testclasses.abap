CLASS ltc_due_dates DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    TYPES ty_schedule TYPE zif_fi_payment_terms=>ty_schedule.
    DATA ms_invoice TYPE zif_fi_payment_terms=>ty_invoice.
    METHODS setup.
    METHODS under
      IMPORTING iv_zterm      TYPE dzterm
      RETURNING VALUE(ro_cut) TYPE REF TO zcl_fi_due_dates
      RAISING   zcx_fi_payment_terms.
    METHODS: net_skips_weekend FOR TESTING RAISING cx_static_check,
      baseline_beats_posting_date FOR TESTING RAISING cx_static_check,
      discount_until_day_14 FOR TESTING RAISING cx_static_check,
      three_instalments FOR TESTING RAISING cx_static_check,
      interest_per_instalment FOR TESTING RAISING cx_static_check,
      credit_memo FOR TESTING RAISING cx_static_check,
      unknown_terms FOR TESTING,
      no_amount FOR TESTING.
ENDCLASS.

CLASS ltc_due_dates IMPLEMENTATION.
  METHOD setup.
    ms_invoice = VALUE #( bukrs = '1000' belnr = '0019000042' gjahr = '2023' lifnr = '0000700010'
                          budat = '20231214' shkzg = 'H' wrbtr = '1000.60' waers = 'EUR' ).
  ENDMETHOD.

  METHOD under.
    ro_cut = NEW #( VALUE #( BASE ms_invoice zterm = iv_zterm ) ).
  ENDMETHOD.

  METHOD net_skips_weekend.
    cl_abap_unit_assert=>assert_equals( act = under( 'N030' )->get_schedule( )
                                        exp = VALUE ty_schedule( ( faedt = '20240115' wrbtr = '1000.60' ) ) ).
  ENDMETHOD.

  METHOD baseline_beats_posting_date.
    ms_invoice-zfbdt = '20240131'.
    DATA(lt_schedule) = under( 'EOM1' )->get_schedule( ).
    cl_abap_unit_assert=>assert_equals( act = |{ lt_schedule[ 1 ]-faedt DATE = ISO }| exp = `2024-02-29` ).
  ENDMETHOD.

  METHOD discount_until_day_14.
    DATA(lo_cut) = under( 'S214' ).
    cl_abap_unit_assert=>assert_equals( act = lo_cut->get_payment( '20231228' ) exp = CONV wrbtr( '975.58' ) ).
    cl_abap_unit_assert=>assert_equals( act = lo_cut->get_payment( '20231229' ) exp = ms_invoice-wrbtr ).
  ENDMETHOD.

  METHOD three_instalments.
    cl_abap_unit_assert=>assert_equals( act = under( 'R003' )->get_schedule( )
                                        exp = VALUE ty_schedule( ( faedt = '20240131' wrbtr = '333.53' )
                                                                 ( faedt = '20240229' wrbtr = '333.53' )
                                                                 ( faedt = '20240401' wrbtr = '333.54' ) ) ).
  ENDMETHOD.

  METHOD interest_per_instalment.
*   44 days give 3.72 and 15 days give 1.27; the third instalment is not yet due.
    cl_abap_unit_assert=>assert_equals( act = under( 'R003' )->get_interest( iv_paid_on = '20240315' iv_rate = '9.125' )
                                        exp = CONV wrbtr( '4.99' ) ).
  ENDMETHOD.

  METHOD credit_memo.
    ms_invoice-shkzg = 'S'.
    cl_abap_unit_assert=>assert_equals( act = under( 'R003' )->get_schedule( )
                                        exp = VALUE ty_schedule( ( faedt = '20231214' wrbtr = '1000.60-' ) ) ).
  ENDMETHOD.

  METHOD unknown_terms.
    TRY.
        under( 'ZZ9' ).
        cl_abap_unit_assert=>fail( 'ZZ9 is not defined' ).
      CATCH zcx_fi_payment_terms INTO DATA(lx_terms).
        cl_abap_unit_assert=>assert_equals( act = CAST zcx_fi_unknown_terms( lx_terms )->zterm exp = 'ZZ9' ).
        cl_abap_unit_assert=>assert_equals( act = lx_terms->get_text( )
                                            exp = `Document 19000042 cannot be scheduled: terms ZZ9 are not defined` ).
    ENDTRY.
  ENDMETHOD.

  METHOD no_amount.
    CLEAR ms_invoice-wrbtr.
    TRY.
        under( 'N030' ).
        cl_abap_unit_assert=>fail( 'There is nothing to pay' ).
      CATCH zcx_fi_unknown_terms.
        cl_abap_unit_assert=>fail( 'N030 is defined' ).
      CATCH zcx_fi_payment_terms INTO DATA(lx_terms).
        cl_abap_unit_assert=>assert_equals( act = lx_terms->belnr exp = ms_invoice-belnr ).
    ENDTRY.
  ENDMETHOD.
ENDCLASS.
