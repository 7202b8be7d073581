* Computes the yearly rebate of each customer from billing items and a scale.
REPORT zsd_customer_rebate LINE-SIZE 90.

TYPES: BEGIN OF ty_billing,
         vkorg TYPE vkorg,
         kunnr TYPE kunnr,
         vbeln TYPE vbeln,
         fkdat TYPE fkdat,
         matnr TYPE matnr,
         netwr TYPE wrbtr,
         waers TYPE waers,
       END OF ty_billing,
       BEGIN OF ty_rebate,
         vkorg TYPE vkorg,
         kunnr TYPE kunnr,
         docs  TYPE i,
         sales TYPE dmbtr,
         bonus TYPE dmbtr,
       END OF ty_rebate,
       ty_rebates TYPE STANDARD TABLE OF ty_rebate WITH DEFAULT KEY.

DATA: gt_billing TYPE ty_billing OCCURS 0 WITH HEADER LINE,
      gt_rebate  TYPE STANDARD TABLE OF ty_rebate WITH HEADER LINE,
      BEGIN OF gt_scale OCCURS 3,
        limit   TYPE dmbtr,
        rate(3) TYPE p DECIMALS 2,
      END OF gt_scale.

RANGES gr_fkdat FOR gt_billing-fkdat.

PARAMETERS: p_gjahr TYPE gjahr DEFAULT '2024',
            p_usd   TYPE p LENGTH 5 DECIMALS 5 DEFAULT '0.92150',
            p_whole RADIOBUTTON GROUP calc DEFAULT 'X',
            p_steps RADIOBUTTON GROUP calc.
SELECT-OPTIONS: s_vkorg FOR gt_billing-vkorg NO INTERVALS,
                s_matnr FOR gt_billing-matnr DEFAULT 'FREIGHT' OPTION EQ SIGN E.

INITIALIZATION.
  PERFORM fill_scale.

START-OF-SELECTION.
  PERFORM read_billing.
  PERFORM settle TABLES gt_billing.
  PERFORM write_list.

FORM fill_scale.
  REFRESH gt_scale.
  gt_scale-limit = 1000.  gt_scale-rate = '1.50'. APPEND gt_scale.
  gt_scale-limit = 5000.  gt_scale-rate = '2.25'. APPEND gt_scale.
  gt_scale-limit = 10000. gt_scale-rate = '4.00'. APPEND gt_scale.
  SORT gt_scale BY limit DESCENDING.
ENDFORM.

FORM read_billing.
  CLEAR: gt_billing[], gr_fkdat, gr_fkdat[].
  gr_fkdat-sign = 'I'.
  gr_fkdat-option = 'BT'.
  CONCATENATE p_gjahr: '0101' INTO gr_fkdat-low, '1231' INTO gr_fkdat-high.
  APPEND gr_fkdat.

  PERFORM add_item USING:
    '1000;0000010020;0090000003;20240611;PUMP;980.00;EUR',
    '1000;0000010010;0090000001;20240115;PUMP;8000.00;EUR',
    '1000;0000010010;0090000001;20240115;FREIGHT;150.00;EUR',
    '1000;0000010010;0090000002;20241231;PUMP;3400.50;EUR',
    '1000;0000010010;0090000002;20241231;VALVE;1100.00;EUR',
    '1000;0000010010;0095000001;20240820;PUMP;500.00-;EUR',
    '1000;0000010020;0090000009;20250101;VALVE;300.00;EUR',
    '2000;0000010010;0090000004;20240229;VALVE;6010.00;USD'.
ENDFORM.

FORM add_item USING VALUE(pv_record) TYPE c.
  DATA lv_amount(16).

  SPLIT pv_record AT ';' INTO gt_billing-vkorg gt_billing-kunnr gt_billing-vbeln gt_billing-fkdat
                              gt_billing-matnr lv_amount gt_billing-waers.
  gt_billing-netwr = lv_amount.
  CHECK: gt_billing-vkorg IN s_vkorg,
         gt_billing-matnr IN s_matnr,
         gt_billing-fkdat IN gr_fkdat.
  APPEND gt_billing.
ENDFORM.

FORM settle TABLES pt_billing STRUCTURE gt_billing.
  FREE gt_rebate.
  SORT pt_billing BY vkorg kunnr vbeln.
  LOOP AT pt_billing.
    CLEAR gt_rebate.
    AT NEW vbeln.
      gt_rebate-docs = 1.
    ENDAT.
    MOVE-CORRESPONDING pt_billing TO gt_rebate.
    CASE pt_billing-waers.
      WHEN 'USD'.
        gt_rebate-sales = pt_billing-netwr * p_usd.
      WHEN OTHERS.
        gt_rebate-sales = pt_billing-netwr.
    ENDCASE.
    COLLECT gt_rebate.
  ENDLOOP.

  LOOP AT gt_rebate.
    PERFORM apply_scale USING gt_rebate-sales CHANGING gt_rebate-bonus.
    MODIFY gt_rebate TRANSPORTING bonus.
  ENDLOOP.
ENDFORM.

* Either the best rate on all sales, or each rate on its own slice.
FORM apply_scale USING VALUE(pv_sales) TYPE dmbtr CHANGING cv_bonus TYPE dmbtr.
  CLEAR cv_bonus.
  LOOP AT gt_scale.
    CHECK pv_sales >= gt_scale-limit.
    IF p_whole = 'X'.
      cv_bonus = pv_sales * gt_scale-rate / 100.
      EXIT.
    ENDIF.
    cv_bonus = cv_bonus + ( pv_sales - gt_scale-limit ) * gt_scale-rate / 100.
    pv_sales = gt_scale-limit.
  ENDLOOP.
ENDFORM.

FORM write_list.
  LOOP AT gt_rebate.
    AT FIRST.
      WRITE: / 'Rebates for', p_gjahr.
      ULINE AT /1(62).
    ENDAT.
    AT NEW vkorg.
      WRITE: / 'Sales organization', gt_rebate-vkorg INTENSIFIED ON.
    ENDAT.
    WRITE: /3 gt_rebate-kunnr, 16(5) gt_rebate-docs,
           24(18) gt_rebate-sales CURRENCY 'EUR', 44(18) gt_rebate-bonus CURRENCY 'EUR'.
    AT LAST.
      SUM.
      ULINE AT /1(62).
      WRITE: / 'Total', 24(18) gt_rebate-sales CURRENCY 'EUR', 44(18) gt_rebate-bonus CURRENCY 'EUR'.
    ENDAT.
  ENDLOOP.
ENDFORM.

* Checks the rebates under both kinds of scale and under other selections.
CLASS ltc_rebate DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS: setup,
      expect IMPORTING it_exp TYPE ty_rebates,
      best_rate_on_all FOR TESTING,
      rate_per_slice FOR TESTING,
      other_year FOR TESTING,
      nothing_selected FOR TESTING,
      limit_is_inclusive FOR TESTING.
ENDCLASS.

CLASS ltc_rebate IMPLEMENTATION.
  METHOD setup.
    p_gjahr = 2024.
    p_usd = '0.92150'.
    p_whole = abap_true.
    CLEAR: p_steps, s_vkorg[].
    s_matnr[] = VALUE #( ( sign = 'E' option = 'EQ' low = 'FREIGHT' ) ).
    PERFORM fill_scale.
  ENDMETHOD.

  METHOD expect.
    PERFORM read_billing.
    PERFORM settle TABLES gt_billing[].
    cl_abap_unit_assert=>assert_equals( act = gt_rebate[] exp = it_exp ).
  ENDMETHOD.

  METHOD best_rate_on_all.
    expect( VALUE #( ( vkorg = '1000' kunnr = '0000010010' docs = 3 sales = '12000.50' bonus = '480.02' )
                     ( vkorg = '1000' kunnr = '0000010020' docs = 1 sales = '980.00' )
                     ( vkorg = '2000' kunnr = '0000010010' docs = 1 sales = '5538.22' bonus = '124.61' ) ) ).
  ENDMETHOD.

  METHOD rate_per_slice.
    p_whole = abap_false.
    p_steps = abap_true.
    s_vkorg[] = VALUE #( ( sign = 'I' option = 'EQ' low = '2000' ) ).
    expect( VALUE #( ( vkorg = '2000' kunnr = '0000010010' docs = 1 sales = '5538.22' bonus = '72.11' ) ) ).
  ENDMETHOD.

  METHOD other_year.
    p_gjahr = p_gjahr + 1.
    expect( VALUE #( ( vkorg = '1000' kunnr = '0000010020' docs = 1 sales = 300 ) ) ).
  ENDMETHOD.

  METHOD nothing_selected.
    s_matnr[] = VALUE #( ( sign = 'I' option = 'CP' low = 'HOSE*' ) ).
    expect( VALUE #( ) ).
  ENDMETHOD.

  METHOD limit_is_inclusive.
    DATA: lv_sales TYPE dmbtr VALUE 5000,
          lv_bonus TYPE dmbtr.
    PERFORM apply_scale USING lv_sales CHANGING lv_bonus.
    cl_abap_unit_assert=>assert_equals( act = lv_bonus exp = CONV dmbtr( '112.50' ) ).
  ENDMETHOD.
ENDCLASS.
