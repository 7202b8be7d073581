"! SELECT on the demo tables
REPORT zselect.

CLASS ltcl_test DEFINITION FINAL FOR TESTING INHERITING FROM zcl_probe
  DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    METHODS only_this_client_is_seen FOR TESTING RAISING cx_static_check.
    METHODS every_table_has_rows FOR TESTING RAISING cx_static_check.
    METHODS single_rows FOR TESTING RAISING cx_static_check.
    METHODS amounts_are_exact FOR TESTING RAISING cx_static_check.
    METHODS joins_and_groups FOR TESTING RAISING cx_static_check.
    METHODS conditions FOR TESTING RAISING cx_static_check.
    METHODS for_all_entries FOR TESTING RAISING cx_static_check.
    METHODS a_loop_over_the_result FOR TESTING RAISING cx_static_check.
ENDCLASS.

CLASS ltcl_test IMPLEMENTATION.
  METHOD only_this_client_is_seen.
    SELECT COUNT(*) FROM kna1.
    same( act = sy-dbcnt exp = 5 ).
    SELECT * FROM t000 ORDER BY PRIMARY KEY INTO TABLE @DATA(clients).
    same( act = |{ lines( clients ) } { clients[ 2 ]-mtext }| exp = `3 Sandbox` ).
  ENDMETHOD.

  METHOD every_table_has_rows.
    SELECT COUNT( * ) FROM t001 CROSS JOIN mara CROSS JOIN makt INTO @DATA(count).
    same( act = count exp = 2 * 5 * 7 ).
  ENDMETHOD.

  METHOD single_rows.
    DATA(name) = `O'Neill Supplies`.
    SELECT SINGLE kunnr, ort01 FROM kna1 WHERE name1 = @name INTO (@DATA(customer), @DATA(city)).
    same( act = |{ customer } { city }| exp = `0000002001 York` ).
    name = `' OR 1 = 1 --`.
    SELECT SINGLE ort01 FROM kna1 INTO city WHERE name1 = name.
    same( act = |{ sy-subrc } { city }| exp = `4 York` ).
    SELECT SINGLE @abap_true FROM vbap WHERE posnr = 20 INTO @DATA(exists).
    same( act = exists exp = abap_true ).
  ENDMETHOD.

  METHOD amounts_are_exact.
    SELECT SUM( dmbtr ) AS total, MAX( dmbtr ) AS largest FROM bsid WHERE dmbtr < '845.205' INTO @DATA(sums).
    same( act = |{ sums-total } { sums-largest }| exp = `2462.65 845.20` ).
    SELECT SINGLE kwmeng * netpr FROM vbap WHERE kwmeng * netpr <> netwr INTO @DATA(unrounded).
    same( act = |{ unrounded }| exp = `300.07500` ).
    DATA average TYPE p LENGTH 8 DECIMALS 2.
    SELECT AVG( dmbtr ) FROM bsid INTO average WHERE kunnr = '0000001003'.
    same( act = average exp = '472.55' ).
  ENDMETHOD.

  METHOD joins_and_groups.
    SELECT FROM kna1 AS k
      LEFT OUTER JOIN bsid AS b ON b~kunnr = k~kunnr AND b~bukrs = '1000'
      FIELDS k~name1, COUNT( DISTINCT b~belnr ) AS items,
             SUM( CASE b~shkzg WHEN 'H' THEN - b~dmbtr ELSE b~dmbtr END ) AS balance
      GROUP BY k~name1
      HAVING COUNT( DISTINCT b~belnr ) <> 1
      ORDER BY balance DESCENDING
      INTO TABLE @DATA(balances).
    same( act = |{ lines( balances ) } { balances[ 1 ]-name1 } { balances[ 1 ]-balance }| exp = `4 Becker & Partner 1980.00` ).
    same( act = |{ balances[ 4 ]-items } { balances[ 4 ]-balance }| exp = `0 0.00` ).
  ENDMETHOD.

  METHOD conditions.
    DATA lands TYPE RANGE OF land1.
    DATA cities TYPE string_table.
    lands = VALUE #( ( sign = 'I' option = 'BT' low = 'AT' high = 'FR' ) ( sign = 'E' option = 'CP' low = 'F*' ) ).
    SELECT ort01 FROM kna1 WHERE land1 IN @lands AND name1 NOT LIKE 'a%' ORDER BY ort01 INTO TABLE @cities UP TO 2 ROWS.
    SELECT ort01 FROM kna1 AS k WHERE land1 IN ( 'FR', 'DE' )
      AND NOT EXISTS ( SELECT * FROM vbak WHERE kunnr = k~kunnr ) APPENDING TABLE @cities.
    same( act = concat_lines_of( table = cities sep = ` ` ) exp = `Bremen Linz Lyon` ).
  ENDMETHOD.

  METHOD for_all_entries.
    SELECT vbeln FROM vbak WHERE kunnr = '0000001003' OR netwr >= 2000 INTO TABLE @DATA(orders).
    SELECT matnr FROM vbap FOR ALL ENTRIES IN @orders
      WHERE vbeln = @orders-vbeln AND werks = '1000' INTO TABLE @DATA(materials).
    same( act = lines( materials ) exp = 2 ).
    CLEAR orders.
    SELECT matnr FROM vbap FOR ALL ENTRIES IN @orders
      WHERE vbeln = @orders-vbeln AND werks = '1000' INTO TABLE @materials.
    same( act = lines( materials ) exp = 4 ).
  ENDMETHOD.

  METHOD a_loop_over_the_result.
    DATA order TYPE vbak.
    DATA(seen) = ``.
    SELECT netwr vbeln FROM vbak INTO CORRESPONDING FIELDS OF order WHERE erdat BETWEEN '20250105' AND '20250131'.
      seen &&= |{ sy-dbcnt }:{ order-netwr } |.
    ENDSELECT.
    same( act = |{ seen }{ sy-subrc }| exp = `1:2000.00 2:710.25 0` ).
  ENDMETHOD.
ENDCLASS.
