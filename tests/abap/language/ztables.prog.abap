"! Internal tables and constructor expressions
REPORT ztables.

TYPES: BEGIN OF item,
         group  TYPE c LENGTH 1,
         name   TYPE string,
         number TYPE i,
       END OF item.
TYPES items TYPE STANDARD TABLE OF item WITH EMPTY KEY
  WITH NON-UNIQUE SORTED KEY by_number COMPONENTS number.

CLASS sample DEFINITION FINAL.
  PUBLIC SECTION.
    CLASS-METHODS items RETURNING VALUE(result) TYPE items.
    CLASS-METHODS names IMPORTING items TYPE ANY TABLE RETURNING VALUE(result) TYPE string.
ENDCLASS.

CLASS sample IMPLEMENTATION.
  METHOD items.
    result = VALUE #( group = 'B' ( name = `d` number = 4 ) ( name = `a` number = 1 )
                      group = 'A' ( name = `c` number = 3 ) ( name = `b` number = 2 ) ).
  ENDMETHOD.

  METHOD names.
    LOOP AT items ASSIGNING FIELD-SYMBOL(<item>).
      ASSIGN COMPONENT 'NAME' OF STRUCTURE <item> TO FIELD-SYMBOL(<name>).
      result &&= <name>.
    ENDLOOP.
  ENDMETHOD.
ENDCLASS.

CLASS ltcl_test DEFINITION FINAL FOR TESTING INHERITING FROM zcl_probe
  DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    METHODS sort_and_delete FOR TESTING RAISING cx_static_check.
    METHODS loops_follow_changes FOR TESTING RAISING cx_static_check.
    METHODS where_is_evaluated_once FOR TESTING RAISING cx_static_check.
    METHODS keys FOR TESTING RAISING cx_static_check.
    METHODS lookups FOR TESTING RAISING cx_static_check.
    METHODS groups FOR TESTING RAISING cx_static_check.
    METHODS control_levels FOR TESTING RAISING cx_static_check.
    METHODS collect FOR TESTING RAISING cx_static_check.
    METHODS iterations FOR TESTING RAISING cx_static_check.
    METHODS value_builds_in_its_target FOR TESTING RAISING cx_static_check.
    METHODS choices FOR TESTING RAISING cx_static_check.
    METHODS corresponding FOR TESTING RAISING cx_static_check.
    METHODS ranges FOR TESTING RAISING cx_static_check.
ENDCLASS.

CLASS ltcl_test IMPLEMENTATION.
  METHOD sort_and_delete.
    DATA(items) = sample=>items( ).
    SORT items.
    same( act = sample=>names( items ) exp = `dacb` ).
    SORT items BY group number DESCENDING.
    same( act = sample=>names( items ) exp = `cbda` ).
    DELETE ADJACENT DUPLICATES FROM items COMPARING group.
    same( act = sample=>names( items ) exp = `cd` ).
    DELETE items WHERE number > 9.
    same( act = sy-subrc exp = 4 ).
  ENDMETHOD.

  METHOD loops_follow_changes.
    DATA(items) = sample=>items( ).
    DATA(seen) = ``.
    ASSIGN items[ 4 ] TO FIELD-SYMBOL(<last>).
    LOOP AT items INTO DATA(item).
      seen = |{ seen }{ item-name }{ sy-tabix }|.
      IF item-number = 4.
        DELETE items.
      ELSEIF item-number = 1.
        INSERT VALUE #( name = `x` ) INTO items INDEX 1.
      ENDIF.
    ENDLOOP.
    same( act = seen exp = `d1a1c3b4` ).
    SORT items BY name.
    <last>-name = `B`.
    same( act = sample=>names( items ) exp = `aBcx` ).
  ENDMETHOD.

  METHOD where_is_evaluated_once.
    DATA(items) = sample=>items( ).
    DATA(item) = VALUE item( group = 'B' ).
    DATA(seen) = ``.
    LOOP AT items INTO item WHERE group = item-group AND number > strlen( seen ) * 9.
      seen &&= item-name.
      CLEAR item.
    ENDLOOP.
    same( act = seen exp = `da` ).
    same( act = REDUCE i( INIT sum = 0 FOR row IN items WHERE ( number > sum ) NEXT sum += row-number ) exp = 10 ).
    DATA(quarters) = VALUE string_table( ( `0.25` ) ( `0.75` ) ).
    DELETE quarters WHERE table_line > abs( 1 / 2 ).
    same( act = quarters exp = VALUE string_table( ( `0.25` ) ) ).
  ENDMETHOD.

  METHOD keys.
    DATA sorted TYPE SORTED TABLE OF item WITH UNIQUE KEY name.
    DATA hashed TYPE HASHED TABLE OF item WITH UNIQUE KEY name.
    sorted = hashed = sample=>items( ).
    same( act = sample=>names( sorted ) && sample=>names( hashed ) exp = `abcddacb` ).
    INSERT VALUE #( name = `a` ) INTO TABLE hashed.
    same( act = sy-subrc exp = 4 ).
    READ TABLE sorted WITH TABLE KEY name = `bb` TRANSPORTING NO FIELDS.
    same( act = |{ sy-subrc } { sy-tabix }| exp = `4 3` ).
    DELETE TABLE hashed WITH TABLE KEY name = `d`.
    MODIFY TABLE hashed FROM VALUE #( name = `c` number = 9 ) TRANSPORTING number.
    same( act = hashed[ name = `c` ] exp = VALUE item( group = 'A' name = `c` number = 9 ) ).
    DATA numbered TYPE STANDARD TABLE OF item WITH EMPTY KEY WITH UNIQUE HASHED KEY by_number COMPONENTS number.
    numbered = hashed.
    TRY.
        APPEND VALUE #( number = 9 ) TO numbered.
        cl_abap_unit_assert=>fail( `cx_sy_itab_duplicate_key is missing` ).
      CATCH cx_sy_itab_duplicate_key ##NO_HANDLER.
    ENDTRY.
    DATA(items) = sample=>items( ).
    same( act = items[ KEY by_number INDEX 2 ]-name exp = `b` ).
    same( act = sample=>names( FILTER items( items USING KEY by_number WHERE number > 2 ) ) exp = `cd` ).
  ENDMETHOD.

  METHOD lookups.
    DATA(items) = sample=>items( ).
    same( act = line_index( items[ name = `c` ] ) exp = 3 ).
    same( act = xsdbool( line_exists( items[ 5 ] ) ) exp = abap_false ).
    same( act = VALUE #( items[ 9 ]-name DEFAULT `none` ) exp = `none` ).
    same( act = VALUE #( items[ name = `z` ]-number OPTIONAL ) exp = 0 ).
    TRY.
        items[ 9 ]-number = 1.
        cl_abap_unit_assert=>fail( `cx_sy_itab_line_not_found is missing` ).
      CATCH cx_sy_itab_line_not_found ##NO_HANDLER.
    ENDTRY.
    READ TABLE items REFERENCE INTO DATA(reference) WITH KEY group = 'A'.
    reference->number += 10.
    same( act = items[ sy-tabix ]-number exp = 13 ).
  ENDMETHOD.

  METHOD groups.
    DATA(items) = sample=>items( ).
    DATA(seen) = ``.
    LOOP AT items INTO DATA(item) GROUP BY ( group = item-group size = GROUP SIZE ) ASCENDING INTO DATA(key).
      seen &&= |{ key-group }{ key-size }|.
      LOOP AT GROUP key INTO DATA(member) WHERE number > 1.
        seen &&= member-name.
      ENDLOOP.
    ENDLOOP.
    same( act = seen exp = `A2cbB2d` ).
    DATA(sums) = VALUE integertab( FOR GROUPS group OF row IN items GROUP BY row-group
      ( REDUCE #( INIT sum = 0 FOR one IN GROUP group NEXT sum += one-number * one-number ) ) ).
    same( act = sums exp = VALUE integertab( ( 17 ) ( 13 ) ) ).
  ENDMETHOD.

  METHOD control_levels.
    DATA(items) = sample=>items( ).
    DATA(seen) = ``.
    LOOP AT items INTO DATA(item).
      AT NEW group.
        seen &&= |{ item-group }{ item-number }(|.
      ENDAT.
      seen &&= item-name.
      AT END OF group.
        seen &&= `)`.
      ENDAT.
    ENDLOOP.
    same( act = seen exp = `B0(da)A0(cb)` ).
  ENDMETHOD.

  METHOD collect.
    DATA totals TYPE STANDARD TABLE OF item WITH DEFAULT KEY.
    LOOP AT sample=>items( ) INTO DATA(item).
      CLEAR item-name.
      COLLECT item INTO totals.
    ENDLOOP.
    same( act = |{ lines( totals ) } { totals[ 2 ]-group } { totals[ 2 ]-number }| exp = `2 A 5` ).
  ENDMETHOD.

  METHOD iterations.
    DATA(squares) = VALUE integertab( FOR n = 1 UNTIL n > 4 LET square = n * n IN ( square ) ).
    squares = VALUE #( BASE squares ( ( 2 + 3 ) * 5 ) ( LINES OF squares FROM 2 TO 2 ) ).
    same( act = REDUCE string( INIT text = `` FOR s IN squares INDEX INTO i NEXT text = |{ text }{ i }:{ s } | ) exp = `1:1 2:4 3:9 4:16 5:25 6:4 ` ).
    same( act = REDUCE i( INIT sum = 0 FOR n = 9 THEN n - 3 WHILE n > 0 FOR m = 1 WHILE m < 3 NEXT sum = sum + n ) exp = 36 ).
    APPEND LINES OF squares TO 2 TO squares.
    same( act = lines( squares ) exp = 8 ).
  ENDMETHOD.

  METHOD value_builds_in_its_target.
    DATA(item) = VALUE item( name = `a` number = 5 ).
    item = VALUE #( LET old = item IN name = old-name && item-name number = item-number + 1 ).
    same( act = item exp = VALUE item( name = `a` number = 1 ) ).
    item = VALUE item( BASE item number = 7 name = |{ item-number }| ).
    same( act = item-name exp = `7` ).
    DATA(numbers) = VALUE integertab( ( 1 ) ( 1 ) ).
    numbers = VALUE #( BASE numbers FOR at = 3 UNTIL at > 6 ( numbers[ at - 1 ] + numbers[ at - 2 ] ) ).
    same( act = numbers[ 6 ] exp = 8 ).
    numbers = VALUE #( ( lines( numbers ) ) ( lines( numbers ) ) ).
    same( act = numbers exp = VALUE integertab( ( 0 ) ( 1 ) ) ).
    numbers = VALUE #( FOR number IN numbers ( number * 2 ) ).
    same( act = lines( numbers ) exp = 0 ).
  ENDMETHOD.

  METHOD choices.
    DATA(number) = 2.
    same( act = COND #( WHEN number = 1 THEN 'a' ELSE 'bcd' ) exp = 'b' ).
    same( act = SWITCH string( number WHEN 1 OR 2 THEN `low` ELSE `high` ) exp = `low` ).
    same( act = COND i( WHEN number > 2 THEN 1 ) exp = 0 ).
    TRY.
        number = COND #( WHEN number < 0 THEN 1 ELSE THROW cx_parameter_invalid( ) ).
        cl_abap_unit_assert=>fail( `cx_parameter_invalid is missing` ).
      CATCH cx_parameter_invalid ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.

  METHOD corresponding.
    TYPES: BEGIN OF other,
             number TYPE string,
             name   TYPE string,
             label  TYPE string,
           END OF other.
    DATA(item) = VALUE item( group = 'G' name = `n` number = 1 ).
    same( act = CORRESPONDING other( item MAPPING label = group EXCEPT number ) exp = VALUE other( name = `n` label = `G` ) ).
    DATA(other) = VALUE other( label = `kept` ).
    MOVE-CORRESPONDING item TO other.
    same( act = other exp = VALUE other( number = `1 ` name = `n` label = `kept` ) ).
  ENDMETHOD.

  METHOD ranges.
    DATA range TYPE RANGE OF i.
    same( act = xsdbool( 5 IN range ) exp = abap_true ).
    range = VALUE #( ( sign = 'I' option = 'BT' low = 1 high = 3 ) ( sign = 'E' option = 'EQ' low = 2 ) ).
    DATA(items) = sample=>items( ).
    DELETE items WHERE number NOT IN range.
    same( act = sample=>names( items ) exp = `ac` ).
  ENDMETHOD.
ENDCLASS.
