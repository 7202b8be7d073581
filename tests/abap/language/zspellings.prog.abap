"! Names that look like keywords, and the rarer spellings of statements
REPORT zspellings.

TYPES: BEGIN OF pair,
         key   TYPE c LENGTH 1,
         value TYPE i,
       END OF pair,
       pairs TYPE STANDARD TABLE OF pair WITH KEY key.

CLASS counter DEFINITION FINAL.
  PUBLIC SECTION.
    EVENTS ticked EXPORTING VALUE(count) TYPE i.
    DATA heard TYPE string.
    METHODS add IMPORTING !length TYPE i DEFAULT 1 RETURNING VALUE(self) TYPE REF TO counter.
    METHODS count RETURNING VALUE(result) TYPE i.
    METHODS listen FOR EVENT ticked OF counter IMPORTING count sender.
  PRIVATE SECTION.
    DATA value TYPE i.
ENDCLASS.

CLASS counter IMPLEMENTATION.
  METHOD add.
    value = value + length.
    RAISE EVENT ticked EXPORTING count = count( ).
    self = me.
  ENDMETHOD.

  METHOD count.
    result = value.
  ENDMETHOD.

  METHOD listen.
    heard = |{ heard }{ count }/{ sender->value } |.
  ENDMETHOD.
ENDCLASS.

CLASS ltcl_test DEFINITION FINAL FOR TESTING INHERITING FROM zcl_probe
  DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    METHODS names_like_keywords FOR TESTING RAISING cx_static_check.
    METHODS events FOR TESTING RAISING cx_static_check.
    METHODS groups_by_reference FOR TESTING RAISING cx_static_check.
    METHODS nested_tables FOR TESTING RAISING cx_static_check.
    METHODS regular_expressions FOR TESTING RAISING cx_static_check.
    METHODS bits_and_digits FOR TESTING RAISING cx_static_check.
    METHODS time_stamps FOR TESTING RAISING cx_static_check.
ENDCLASS.

CLASS ltcl_test IMPLEMENTATION.
  METHOD names_like_keywords.
    DATA: table TYPE pairs, key TYPE i VALUE 1, index TYPE i VALUE 2, data TYPE string, value TYPE i, check TYPE i.
    DATA: sum TYPE i, from TYPE i VALUE 1, to TYPE i VALUE 2, base TYPE i VALUE 2, new TYPE pair, group TYPE pairs.
    INSERT VALUE #( key = 'a' value = 3 ) INTO TABLE table.
    APPEND VALUE #( key = 'b' value = base ) TO table.
    same( act = table[ key + 1 ]-value + table[ key = 'a' ]-value + table[ index ]-value exp = 7 ).
    value = check = 5.
    same( act = value MOD lines( table ) exp = 1 ).
    sum = ipow( base = base exp = 3 ).
    data = sum.
    same( act = data exp = `8 ` ).
    group = table.
    LOOP AT group INTO new FROM from TO to.
      sum += new-value.
    ENDLOOP.
    same( act = sum exp = 13 ).
    same( act = VALUE integertab( ( base ) ( - base ) ( base * 2 ) ) exp = VALUE integertab( ( 2 ) ( -2 ) ( 4 ) ) ).
  ENDMETHOD.

  METHOD events.
    DATA(counter) = NEW counter( ).
    DATA(listener) = NEW counter( ).
    SET HANDLER listener->listen FOR counter.
    counter->add( )->add( 2 ).
    listener->add( ).
    SET HANDLER listener->listen FOR counter ACTIVATION space.
    counter->add( ).
    same( act = listener->heard exp = `1/1 3/3 ` ).
  ENDMETHOD.

  METHOD groups_by_reference.
    TYPES: BEGIN OF total,
             key     TYPE c LENGTH 1,
             least   TYPE i,
             average TYPE f,
           END OF total.
    DATA totals TYPE STANDARD TABLE OF total WITH EMPTY KEY.
    DATA(pairs) = VALUE pairs( ( key = 'b' value = 4 ) ( key = 'a' value = 9 ) ( key = 'b' value = 1 ) ).
    LOOP AT pairs REFERENCE INTO DATA(pair) GROUP BY ( key = pair->key count = GROUP SIZE ) ASCENDING REFERENCE INTO DATA(group).
      APPEND INITIAL LINE TO totals REFERENCE INTO DATA(total).
      total->* = VALUE #( key = group->key least = cl_abap_math=>max_int4 ).
      LOOP AT GROUP group REFERENCE INTO DATA(member).
        total->least = nmin( val1 = total->least val2 = member->value ).
        total->average += member->value / group->count.
      ENDLOOP.
    ENDLOOP.
    same( act = totals[ 2 ] exp = VALUE total( key = 'b' least = 1 average = '2.5' ) ).
    LOOP AT pairs ASSIGNING FIELD-SYMBOL(<first>) GROUP BY <first>-key.
      LOOP AT GROUP <first> ASSIGNING FIELD-SYMBOL(<member>).
        <member>-value = sy-tabix.
      ENDLOOP.
    ENDLOOP.
    same( act = pairs[ 3 ]-value exp = 3 ).
    same( act = VALUE pairs( FOR GROUPS <key> OF <row> IN pairs GROUP BY ( key = <row>-key size = GROUP SIZE ) ( key = <key>-key value = <key>-size ) ) exp = VALUE pairs( ( key = 'b' value = 2 ) ( key = 'a' value = 1 ) ) ).
  ENDMETHOD.

  METHOD nested_tables.
    TYPES grid TYPE STANDARD TABLE OF integertab WITH EMPTY KEY.
    DATA(grid) = VALUE grid( FOR row = 1 WHILE row <= 2 ( VALUE #( FOR column = 1 WHILE column <= 3 ( row * column ) ) ) ).
    grid[ 2 ][ 3 ] = 0.
    APPEND 7 TO grid[ 1 ].
    same( act = grid exp = VALUE grid( ( VALUE #( ( 1 ) ( 2 ) ( 3 ) ( 7 ) ) ) ( VALUE #( ( 2 ) ( 4 ) ( 0 ) ) ) ) ).
    same( act = VALUE integertab( FOR <row> IN grid FOR cell IN <row> WHERE ( table_line > 3 ) ( cell ) ) exp = VALUE integertab( ( 7 ) ( 4 ) ) ).
    DATA(backwards) = ``.
    LOOP AT grid[ 1 ] INTO DATA(number) STEP -1.
      backwards &&= number.
    ENDLOOP.
    same( act = backwards exp = `7321` ).
  ENDMETHOD.

  METHOD regular_expressions.
    same( act = match( val = `ab` regex = `a|ab` ) && match( val = `ab` pcre = `a|ab` ) exp = `aba` ).
    same( act = replace( val = `aaabcc` regex = `(.)\1+` with = `$1` occ = 0 ) exp = `abc` ).
    same( act = replace( val = `it's a-b_c [d]` regex = `[^\w']|[_\[\]]` with = `.` occ = 0 ) exp = `it's.a.b.c..d.` ).
    same( act = replace( val = `(1) 2.3+4` regex = `[\(\)\.\-\+ ]` with = `` occ = 0 ) exp = `1234` ).
    same( act = replace( val = `abcdefg` regex = `(.{3})(?!$)` with = `$1 ` occ = 0 ) exp = `abc def g` ).
    same( act = replace( val = `a,b!"c` regex = `[[:punct:][:space:]]` with = `` occ = 0 ) exp = `abc` ).
    same( act = replace( val = `a&b:c` regex = `[!&@$%^&:,.]` with = ` ` occ = 0 ) exp = `a b c` ).
    same( act = xsdbool( matches( val = `12X` regex = `^\d{2}[0-9X]$` ) AND NOT matches( val = `` regex = `\s+` ) ) exp = abap_true ).
    same( act = count( val = `one two` regex = `\<\w` ) exp = 2 ).
  ENDMETHOD.

  METHOD bits_and_digits.
    DATA code TYPE x LENGTH 1.
    CONSTANTS second TYPE x LENGTH 1 VALUE '02'.
    DATA padded TYPE c LENGTH 5.
    code = 19.
    same( act = xsdbool( code O second AND code BIT-AND second = second ) exp = abap_true ).
    DATA(masked) = CONV i( code BIT-AND second ).
    same( act = masked exp = 2 ).
    UNPACK masked TO padded.
    same( act = padded exp = '00002' ).
    CALL FUNCTION 'CONVERSION_EXIT_ALPHA_INPUT' EXPORTING input = '42' IMPORTING output = padded.
    same( act = padded exp = '00042' ).
    REPLACE '000' WITH space INTO padded.
    same( act = padded exp = ' 42' ).
    DATA letter TYPE c LENGTH 1 VALUE 'a'.
    FIELD-SYMBOLS <bytes> TYPE x.
    ASSIGN letter TO <bytes> CASTING.
    <bytes>(1) = <bytes>(1) + 2.
    same( act = |{ letter } { <bytes> }| exp = `c 6300` ).
  ENDMETHOD.

  METHOD time_stamps.
    DATA(stamp) = CONV timestamp( '20110425000000' ).
    stamp = cl_abap_tstmp=>add( tstmp = stamp secs = 1000000000 ).
    same( act = stamp exp = 20430101014640 ).
  ENDMETHOD.
ENDCLASS.
