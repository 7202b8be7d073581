"! Computes what becomes of a number when its digits are multiplied, sorted or mirrored.
CLASS zcl_puz_digit_mill DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES numbers TYPE STANDARD TABLE OF int8 WITH EMPTY KEY.
    METHODS:
      digits IMPORTING n TYPE int8 RETURNING VALUE(r) TYPE numbers RAISING cx_parameter_invalid,
      grind IMPORTING n TYPE int8 RETURNING VALUE(r) TYPE numbers RAISING cx_parameter_invalid,
      spread IMPORTING n TYPE int8 RETURNING VALUE(r) TYPE int8 RAISING cx_parameter_invalid,
      mirror_sum IMPORTING n TYPE i RETURNING VALUE(r) TYPE i RAISING cx_sy_arithmetic_overflow,
      deviation IMPORTING n TYPE int8 RETURNING VALUE(r) TYPE f RAISING cx_parameter_invalid.
  PRIVATE SECTION.
    METHODS join IMPORTING parts TYPE numbers RETURNING VALUE(r) TYPE int8.
ENDCLASS.

CLASS zcl_puz_digit_mill IMPLEMENTATION.
  METHOD digits.
    r = COND #( WHEN n < 0 THEN THROW cx_parameter_invalid( parameter = `N` )
                WHEN n < 10 THEN VALUE #( ( n ) )
                ELSE VALUE #( BASE digits( n DIV 10 ) ( n MOD 10 ) ) ).
  ENDMETHOD.

  METHOD join.
    r = REDUCE #( INIT x TYPE int8 FOR d IN parts NEXT x = x * 10 + d ).
  ENDMETHOD.

  METHOD grind.
    DATA(product) = REDUCE int8( INIT p = CONV int8( 1 ) FOR d IN digits( n ) NEXT p *= d ).
    r = COND #( WHEN n < 10 THEN VALUE #( ( n ) ) ELSE VALUE #( ( n ) ( LINES OF grind( product ) ) ) ).
  ENDMETHOD.

  METHOD spread.
    DATA(up) = digits( n ).
    SORT up BY table_line.
    r = join( VALUE #( FOR k = lines( up ) THEN k - 1 UNTIL k = 0 ( up[ k ] ) ) ) - join( up ).
  ENDMETHOD.

  METHOD mirror_sum.
    r = n + sign( n ) * CONV i( reverse( |{ abs( n ) }| ) ).
  ENDMETHOD.

  METHOD deviation.
    DATA(all) = digits( n ).
    DATA(mean) = REDUCE f( INIT s TYPE f FOR d IN all NEXT s += d ) / lines( all ).
    r = sqrt( REDUCE f( INIT q TYPE f FOR e IN all NEXT q += ipow( base = e - mean exp = 2 ) ) / lines( all ) ).
  ENDMETHOD.
ENDCLASS.
