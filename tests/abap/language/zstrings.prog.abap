"! Text: blanks, comparisons, statements, functions and templates
REPORT zstrings.

CLASS ltcl_test DEFINITION FINAL FOR TESTING INHERITING FROM zcl_probe
  DURATION SHORT RISK LEVEL HARMLESS.
  PRIVATE SECTION.
    METHODS trailing_blanks FOR TESTING RAISING cx_static_check.
    METHODS offsets FOR TESTING RAISING cx_static_check.
    METHODS comparisons FOR TESTING RAISING cx_static_check.
    METHODS split FOR TESTING RAISING cx_static_check.
    METHODS changes_in_place FOR TESTING RAISING cx_static_check.
    METHODS find_and_replace FOR TESTING RAISING cx_static_check.
    METHODS functions FOR TESTING RAISING cx_static_check.
    METHODS templates FOR TESTING RAISING cx_static_check.
    METHODS system_classes FOR TESTING RAISING cx_static_check.
ENDCLASS.

CLASS ltcl_test IMPLEMENTATION.
  METHOD trailing_blanks.
    DATA field TYPE c LENGTH 5 VALUE 'ab'.
    same( act = strlen( field ) exp = 2 ).
    same( act = field && 'c' && ' ' && `d ` exp = `abcd ` ).
    same( act = xsdbool( `a ` = 'a ' ) exp = abap_false ).
    same( act = xsdbool( field = `ab` ) exp = abap_true ).
    same( act = xsdbool( boolc( 1 = 2 ) = abap_false ) exp = abap_false ).
    CONCATENATE field 'c' INTO DATA(joined) SEPARATED BY space.
    same( act = joined exp = `ab c` ).
    CONCATENATE field 'c' INTO joined RESPECTING BLANKS.
    same( act = joined exp = `ab   c` ).
    CONCATENATE 'abc' 'def' INTO field.
    same( act = |{ field } { sy-subrc }| exp = `abcde 4` ).
    DATA: date TYPE d, time TYPE t.
    CONCATENATE space space INTO date.
    CONCATENATE '12' '3' INTO time.
    same( act = |[{ date }][{ time }]| exp = `[        ][123   ]` ).
  ENDMETHOD.

  METHOD offsets.
    DATA field TYPE c LENGTH 6 VALUE 'abc'.
    DATA(text) = `größer`.
    DATA(at) = 2.
    field+4(1) = 'x'.
    same( act = field exp = 'abc x' ).
    same( act = |{ text+at(2) }| exp = `öß` ).
    same( act = text(1) && substring( val = text off = 4 ) exp = `ger` ).
    same( act = sy-abcde+at(1) exp = 'C' ).
    at = 6.
    TRY.
        text = text+at(1).
        cl_abap_unit_assert=>fail( `cx_sy_range_out_of_bounds is missing` ).
      CATCH cx_sy_range_out_of_bounds ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.

  METHOD comparisons.
    DATA field TYPE c LENGTH 5 VALUE '123'.
    same( act = |{ xsdbool( field CO '0123456789' ) }{ sy-fdpos }| exp = `3` ).
    same( act = |{ xsdbool( `Hello` CS 'LL' ) }{ sy-fdpos }| exp = `X2` ).
    same( act = |{ xsdbool( `Hello` CA 'xo' ) }{ sy-fdpos }| exp = `X4` ).
    same( act = |{ xsdbool( `Hello` NA 'h' ) }{ sy-fdpos }| exp = `X5` ).
    same( act = |{ xsdbool( `Hello` CP '*L+o' ) }{ sy-fdpos }| exp = `X2` ).
    same( act = xsdbool( `a*` CP 'a#*' AND `ab` NP 'a#*' AND field CP '1*3' ) exp = abap_true ).
    same( act = replace( val = `aΩÄ1` pcre = `\p{Greek}|(?i)ä|\p{Nd}` with = `-` occ = 0 ) exp = `a---` ).
    same( act = replace( val = `ab cD` pcre = `\b(\w)(\w)` with = `\u$1\L${2}X\EY` occ = 0 ) exp = `AbxY CdxY` ).
    same( act = |{ 2 ** 63 }| exp = `9.2233720368547758E+18` ).
    DATA(error) = NEW cx_parameter_invalid_range( parameter = `N` value = `-1` ).
    same( act = error->parameter && error->value exp = `N-1` ).
    same( act = xsdbool( `` CO 'a' AND `` NA 'a' ) exp = abap_true ).
  ENDMETHOD.

  METHOD split.
    SPLIT `a,,b,` AT ',' INTO TABLE DATA(parts).
    same( act = concat_lines_of( table = parts sep = `|` ) exp = `a||b` ).
    SPLIT `a b c` AT space INTO DATA(first) DATA(rest).
    same( act = |{ first }/{ rest }| exp = `a/b c` ).
    SPLIT `` AT ',' INTO TABLE parts.
    same( act = lines( parts ) exp = 0 ).
  ENDMETHOD.

  METHOD changes_in_place.
    DATA(text) = `  a   b `.
    CONDENSE text.
    same( act = text exp = `a b` ).
    TRANSLATE text USING 'ab _'.
    TRANSLATE text TO UPPER CASE.
    same( act = text exp = `B_B` ).
    text = `00120`.
    SHIFT text LEFT DELETING LEADING '0'.
    SHIFT text BY 1 PLACES RIGHT CIRCULAR.
    same( act = text exp = `012` ).
    SHIFT text RIGHT DELETING TRAILING '2'.
    SHIFT text.
    same( act = text exp = `01` ).
  ENDMETHOD.

  METHOD find_and_replace.
    DATA(text) = `one 12, two 345`.
    FIND ALL OCCURRENCES OF REGEX '(\l+) (\d+)' IN text RESULTS DATA(results) MATCH COUNT DATA(count).
    same( act = |{ count } { results[ 2 ]-offset } { results[ 2 ]-submatches[ 2 ]-length }| exp = `2 8 3` ).
    FIND PCRE '(\d) (\d)' IN text SUBMATCHES DATA(left) DATA(right) MATCH OFFSET DATA(offset).
    same( act = |{ left }{ right }{ offset }| exp = `124` ).
    FIND 'TWO' IN SECTION OFFSET 9 OF text IGNORING CASE.
    same( act = sy-subrc exp = 4 ).
    REPLACE ALL OCCURRENCES OF REGEX '([[:alpha:]]+) (\d+)' IN text WITH '$2=$1'.
    same( act = text exp = `12=one, 345=two` ).
    REPLACE ALL OCCURRENCES OF ` ` IN text WITH ''.
    REPLACE SECTION OFFSET 0 LENGTH 2 OF text WITH 'x'.
    REPLACE ',' IN text WITH `$1`.
    same( act = text exp = `x=one$1345=two` ).
    TRY.
        REPLACE ALL OCCURRENCES OF space IN text WITH 'x'.
        cl_abap_unit_assert=>fail( `cx_sy_replace_infinite_loop is missing` ).
      CATCH cx_sy_replace_infinite_loop ##NO_HANDLER.
    ENDTRY.
  ENDMETHOD.

  METHOD functions.
    DATA(text) = `the cat, the hat`.
    same( act = find( val = text sub = `the` occ = -1 ) exp = 9 ).
    same( act = find( val = text sub = `THE` off = 1 case = abap_false ) exp = 9 ).
    same( act = find_end( val = text regex = `c.t` ) exp = 7 ).
    same( act = find_any_of( val = text sub = `,a` occ = 2 ) exp = 7 ).
    same( act = count( val = text regex = `[ch]at` ) exp = 2 ).
    same( act = count_any_not_of( val = text sub = `the` ) exp = 7 ).
    same( act = substring_after( val = text sub = `, ` ) exp = `the hat` ).
    same( act = substring_before( val = text sub = ` ` occ = 2 len = 4 ) exp = `cat,` ).
    same( act = replace( val = text sub = `the` with = `a` occ = 0 ) exp = `a cat, a hat` ).
    same( act = replace( val = text off = 3 len = 9 with = `` ) exp = `the hat` ).
    same( act = replace( val = `a b-c` regex = `[^a-z]` with = `` occ = 0 ) exp = `abc` ).
    same( act = segment( val = text index = -1 sep = ` ` ) exp = `hat` ).
    same( act = match( val = text regex = `\w+,` ) exp = `cat,` ).
    same( act = match( val = `aa+` pcre = `a+?` ) && match( val = `aa+` regex = `[+?a]\+?` ) exp = `aa` ).
    TRY.
        same( act = match( val = `aa` regex = `a+?` ) exp = `cx_sy_invalid_regex` ).
      CATCH cx_sy_invalid_regex ##NO_HANDLER.
    ENDTRY.
    same( act = translate( val = text from = `ta, ` to = `TA` ) exp = `ThecATThehAT` ).
    same( act = condense( val = `--a--b--` del = `-` from = `-` to = `+` ) exp = `a+b` ).
    same( act = condense( val = ` a b ` to = `` ) exp = `ab` ).
    same( act = shift_left( val = `abc` circular = 1 ) && shift_right( val = `abc` places = 1 ) exp = `bcaab` ).
    same( act = reverse( `abc` ) && repeat( val = `-` occ = 2 ) && insert( val = `ac` sub = `b` off = 1 ) exp = `cba--abc` ).
    same( act = to_mixed( `ONE_TWO` ) && from_mixed( `oneTwo` ) exp = `OneTwoONE_TWO` ).
    same( act = xsdbool( matches( val = `ab` regex = `a|ab` ) AND contains( val = text end = `hat` ) ) exp = abap_true ).
    same( act = distance( val1 = `kitten` val2 = `sitting` ) exp = 3 ).
  ENDMETHOD.

  METHOD templates.
    same( act = |{ 7 WIDTH = 3 ALIGN = RIGHT PAD = '0' }{ `a` WIDTH = 3 ALIGN = CENTER }\|| exp = `007 a |` ).
    same( act = |{ -5 SIGN = RIGHT } { 5 SIGN = LEFTPLUS } { 0 ZERO = NO }.| exp = `5- +5 .` ).
    same( act = |{ CONV f( '2.345678' ) DECIMALS = 2 } { 1234567 NUMBER = USER } { 1234 CURRENCY = 'EUR' }| exp = `2.35 1,234,567 12.34` ).
    same( act = |{ `aB` CASE = UPPER }| & |{ `aB` CASE = (cl_abap_format=>c_lower) }| exp = `ABab` ).
    DATA customer TYPE kunnr.
    customer = |{ `4711` ALPHA = IN }|.
    same( act = customer exp = '0000004711' ).
    same( act = condense( |{ customer ALPHA = OUT }| ) exp = `4711` ).
  ENDMETHOD.

  METHOD system_classes.
    same( act = |a{ cl_abap_char_utilities=>newline }| exp = |a\n| ).
    same( act = |{ cl_abap_codepage=>convert_to( `ä` ) }| exp = `C3A4` ).
    same( act = cl_abap_conv_codepage=>create_in( )->convert( CONV xstring( '41' ) ) exp = `A` ).
    same( act = cl_abap_conv_in_ce=>uccpi( cl_abap_conv_out_ce=>uccpi( 'a' ) + 1 ) exp = 'b' ).
    DATA(matcher) = cl_abap_matcher=>create( pattern = `(\d)\w` text = `1a 2b` ).
    WHILE matcher->find_next( ).
      DATA(digit) = matcher->get_submatch( 1 ).
    ENDWHILE.
    same( act = digit exp = `2` ).
    DATA(die) = cl_abap_random_int=>create( seed = cl_abap_random=>seed( ) min = 1 max = 6 ).
    DATA seen TYPE SORTED TABLE OF i WITH UNIQUE KEY table_line.
    DO 500 TIMES.
      INSERT die->get_next( ) INTO TABLE seen.
    ENDDO.
    same( act = |{ lines( seen ) } { seen[ 1 ] } { seen[ 6 ] }| exp = `6 1 6` ).
  ENDMETHOD.
ENDCLASS.
