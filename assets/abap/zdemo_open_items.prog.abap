"! A classic report: one customer's overdue total is wrong
REPORT zdemo_open_items.

TABLES bsid.

TYPES: BEGIN OF ty_total,
         kunnr   TYPE kunnr,
         overdue TYPE dmbtr,
       END OF ty_total.

DATA: BEGIN OF gt_items OCCURS 0,
        kunnr TYPE kunnr,
        belnr TYPE belnr_d,
        blart TYPE blart,
        shkzg TYPE shkzg,
        dmbtr TYPE dmbtr,
        zfbdt TYPE dzfbdt,
        zbd1t TYPE dzbd1t,
        sgtxt TYPE sgtxt,
      END OF gt_items.
DATA gt_totals TYPE SORTED TABLE OF ty_total WITH UNIQUE KEY kunnr.

PARAMETERS p_bukrs TYPE bukrs DEFAULT '1000' OBLIGATORY.
SELECT-OPTIONS: s_kunnr FOR bsid-kunnr DEFAULT '0000001001' TO '0000001003',
                s_blart FOR bsid-blart.
PARAMETERS p_keydt TYPE budat DEFAULT '20250331'.

INITIALIZATION.
  " Invoices and credit memos
  s_blart-sign = 'I'.
  s_blart-option = 'EQ'.
  s_blart-low = 'DR'.
  APPEND s_blart.
  s_blart-low = 'DG'.
  APPEND s_blart.

START-OF-SELECTION.
  PERFORM select_items.
  PERFORM add_up USING p_keydt.
  PERFORM print_list.

FORM select_items.
  SELECT kunnr belnr blart shkzg dmbtr zfbdt zbd1t sgtxt
    FROM bsid
    INTO TABLE gt_items
    WHERE bukrs = p_bukrs
      AND kunnr IN s_kunnr
      AND blart IN s_blart
    ORDER BY kunnr belnr.
ENDFORM.

FORM add_up USING pv_keydt TYPE budat.
  DATA ls_total TYPE ty_total.
  DATA lv_due TYPE faedt.

  LOOP AT gt_items.
    lv_due = gt_items-zfbdt + gt_items-zbd1t.
    CHECK lv_due < pv_keydt.
    ls_total-kunnr = gt_items-kunnr.
    ls_total-overdue = gt_items-dmbtr.
    COLLECT ls_total INTO gt_totals.
  ENDLOOP.
ENDFORM.

" Becker & Partner say that they owe 1,980.00.
FORM print_list.
  DATA ls_total TYPE ty_total.
  DATA lv_name TYPE name1_gp.

  WRITE: / 'Overdue on', p_keydt.
  LOOP AT gt_totals INTO ls_total.
    SELECT SINGLE name1 FROM kna1 INTO lv_name WHERE kunnr = ls_total-kunnr.
    WRITE: / ls_total-kunnr, 12(20) lv_name, (12) ls_total-overdue.
  ENDLOOP.
ENDFORM.
