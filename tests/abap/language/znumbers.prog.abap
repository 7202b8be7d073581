"! Calculation types, conversions, dates and bytes
REPORT znumbers.

TYPES amount TYPE p LENGTH 8 DECIMALS 2.
TYPES huge TYPE p LENGTH 16 DECIMALS 0.
TYPES byte TYPE x LENGTH 1.
TYPES word TYPE x LENGTH 2.
TYPES: BEGIN OF ENUM color, red, green, blue, END OF ENUM color.

CLASS ltcl_test DEFINITION FINAL FOR TESTING INHERITING FROM zcl_probe
  DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    METHODS integers_round_at_each_step FOR TESTING RAISING cx_static_check.
    METHODS the_target_counts FOR TESTING RAISING cx_static_check.
    METHODS large_numbers_are_exact FOR TESTING RAISING cx_static_check.
    METHODS numeric_functions FOR TESTING RAISING cx_static_check.
    METHODS conversions FOR TESTING RAISING cx_static_check.
    METHODS dates_and_times FOR TESTING RAISING cx_static_check.
    METHODS bytes FOR TESTING RAISING cx_static_check.
    METHODS enumerations FOR TESTING RAISING cx_static_check.
    METHODS old_arithmetic FOR TESTING RAISING cx_static_check.
ENDCLASS.

CLASS ltcl_test IMPLEMENTATION.
  METHOD integers_round_at_each_step.
    same( act = 7 / 2 exp = 4 ).
    same( act = -7 / 2 exp = -4 ).
    same( act = 1 / 3 + 1 / 3 + 1 / 3 exp = 0 ).
    same( act = -7 DIV 2 exp = -4 ).
    same( act = -7 MOD 3 exp = 2 ).
    same( act = 7 DIV -2 exp = -3 ).
    same( act = 0 / 0 exp = 0 ).
    same( act = floor( 7 / 2 ) exp = 4 ).
    DATA(zero) = 0.
    TRY.
        zero = 1 / zero.
        cl_abap_unit_assert=>fail( `cx_sy_zerodivide is missing` ).
      CATCH cx_sy_zerodivide ##NO_HANDLER.
    ENDTRY.
    DATA(largest) = 2147483647.
    TRY.
        largest = largest * 2 / 4.
        cl_abap_unit_assert=>fail( `cx_sy_arithmetic_overflow is missing` ).
      CATCH cx_sy_arithmetic_overflow ##NO_HANDLER.
    ENDTRY.
    TRY.
        largest = 2 ** 40.
        cl_abap_unit_assert=>fail( `cx_sy_conversion_overflow is missing` ).
      CATCH cx_sy_conversion_overflow ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.

  METHOD the_target_counts.
    DATA result TYPE amount.
    DATA text TYPE string.
    result = 7 / 2.
    same( act = |{ result }| exp = `3.50` ).
    result = floor( 7 / 2 ).
    same( act = |{ result }| exp = `3.00` ).
    text = 7 / 2.
    same( act = text exp = `3.5 ` ).
    DATA(inline) = result / 2.
    same( act = |{ inline }| exp = `2` ).
    same( act = xsdbool( 1 / 2 = '0.5' ) exp = abap_true ).
    same( act = |{ CONV decfloat34( 1 / 3 ) }| exp = `0.3333333333333333333333333333333333` ).
    same( act = CONV i( 2 ** 10 / 3 ) exp = 341 ).
  ENDMETHOD.

  METHOD large_numbers_are_exact.
    DATA grains TYPE huge.
    grains = ipow( base = 2 exp = 64 ) - 1.
    same( act = |{ grains }| exp = `18446744073709551615` ).
    grains = 2 ** 63.
    same( act = |{ grains }| exp = `9223372036854775808` ).
    grains = 9999999999999999999999999999999.
    same( act = |{ grains MOD 1000 }| exp = `999` ).
    TRY.
        grains = grains + 1.
        cl_abap_unit_assert=>fail( `cx_sy_arithmetic_overflow is missing` ).
      CATCH cx_sy_arithmetic_overflow ##NO_HANDLER.
    ENDTRY.
    same( act = |{ CONV int8( 93819012551 ) DIV 11 }| exp = `8529001141` ).
    same( act = |{ CONV decfloat34( 2 ) ** 100 }| exp = `1267650600228229401496703205376` ).
  ENDMETHOD.

  METHOD numeric_functions.
    same( act = |{ round( val = '2.345' dec = 2 ) }| exp = `2.35` ).
    same( act = |{ round( val = '2.345' dec = 2 mode = cl_abap_math=>round_half_even ) }| exp = `2.34` ).
    same( act = |{ round( val = 1250 prec = 2 ) }| exp = `1300` ).
    same( act = |{ abs( CONV amount( '-1.5' ) ) }| exp = `1.50` ).
    same( act = ceil( CONV f( '-1.5' ) ) exp = -1 ).
    same( act = frac( CONV amount( '-1.25' ) ) exp = '-0.25' ).
    same( act = sqrt( 25 / 4 ) exp = '2.5' ).
    same( act = nmax( val1 = 3 val2 = 9 val3 = 4 ) exp = 9 ).
    same( act = sign( -3 ) exp = -1 ).
    same( act = - 2 ** 2 exp = -4 ).
    same( act = 2 ** 3 ** 2 exp = 512 ).
  ENDMETHOD.

  METHOD conversions.
    same( act = CONV string( -12 ) exp = `12-` ).
    same( act = CONV string( 12 ) exp = `12 ` ).
    same( act = `a` && 12 && `b` exp = `a12b` ).
    same( act = CONV i( ' 12- ' ) exp = -12 ).
    same( act = CONV i( '2.5' ) exp = 3 ).
    same( act = CONV char5( 42 ) exp = '  42' ).
    same( act = CONV char2( 1234 ) exp = '*4' ).
    DATA narrow TYPE c LENGTH 2.
    WRITE 12 TO narrow.
    same( act = narrow exp = '12' ).
    same( act = |{ CONV numc4( 'a1b2' ) }| exp = `0012` ).
    same( act = CONV string( CONV f( '1.5' ) ) exp = `1.5000000000000000E+00` ).
    same( act = |{ CONV f( '0.1' ) }| exp = `0.10000000000000001` ).
    DATA(text) = `1 2`.
    TRY.
        DATA(number) = CONV i( text ).
        cl_abap_unit_assert=>fail( `cx_sy_conversion_no_number is missing` ).
      CATCH cx_sy_conversion_no_number ##NO_HANDLER.
    ENDTRY.
    TRY.
        number = EXACT i( CONV amount( '1.5' ) ).
        cl_abap_unit_assert=>fail( `cx_sy_conversion_rounding is missing` ).
      CATCH cx_sy_conversion_rounding ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.

  METHOD dates_and_times.
    DATA(day) = CONV d( '20240228' ).
    day = day + 2.
    same( act = day exp = '20240301' ).
    same( act = day - CONV d( '20240101' ) exp = 60 ).
    same( act = CONV i( CONV d( '19000101' ) ) exp = 693597 ).
    same( act = CONV d( CONV d( '15821004' ) + 1 ) exp = '15821015' ).
    same( act = CONV d( CONV d( '99991230' ) + 1 ) exp = '99991231' ).
    same( act = CONV d( CONV d( '99991231' ) + 1 ) exp = '00000000' ).
    same( act = CONV i( CONV d( '20230229' ) ) exp = 0 ).
    day+6(2) = '31'.
    same( act = |{ day DATE = ISO }| exp = `2024-03-31` ).
    DATA(time) = CONV t( '235959' ).
    time = time + 2.
    same( act = |{ time TIME = ISO }| exp = `00:00:01` ).
    CONVERT DATE day TIME time INTO TIME STAMP DATA(stamp) TIME ZONE 'UTC'.
    same( act = |{ stamp TIMESTAMP = ISO }| exp = `2024-03-31T00:00:01` ).
  ENDMETHOD.

  METHOD bytes.
    same( act = |{ CONV word( 258 ) }| exp = `0102` ).
    same( act = |{ CONV xstring( 256 ) }| exp = `0100` ).
    same( act = CONV i( CONV byte( 'FF' ) ) exp = 255 ).
    DATA(mask) = CONV byte( '0F' ).
    DATA(bits) = CONV byte( 26 ).
    same( act = |{ bits BIT-AND mask }{ bits BIT-OR mask }{ bits BIT-XOR mask }{ BIT-NOT mask }| exp = `0A1F15F0` ).
    SET BIT 1 OF bits.
    GET BIT 8 OF bits INTO DATA(last).
    same( act = |{ bits } { last }| exp = `9A 0` ).
    CONCATENATE bits mask INTO DATA(both) IN BYTE MODE.
    same( act = |{ xstrlen( both ) } { both+1(1) }| exp = `2 0F` ).
  ENDMETHOD.

  METHOD enumerations.
    DATA(chosen) = green.
    same( act = |{ chosen }| exp = `GREEN` ).
    same( act = CONV i( chosen ) exp = 1 ).
    same( act = CONV color( 2 ) exp = blue ).
  ENDMETHOD.

  METHOD old_arithmetic.
    DATA total TYPE i VALUE 10.
    ADD 5 TO total.
    SUBTRACT 1 FROM total.
    MULTIPLY total BY 3.
    DIVIDE total BY 4.
    MOVE total TO total.
    same( act = total exp = 11 ).
  ENDMETHOD.
ENDCLASS.
