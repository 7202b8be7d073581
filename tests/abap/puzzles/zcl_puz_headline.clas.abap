"! Computes slugs, hashtags, teasers and scrambled forms of a headline.
CLASS zcl_puz_headline DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS constructor IMPORTING text TYPE csequence RAISING cx_parameter_invalid.
    METHODS slug RETURNING VALUE(r) TYPE string.
    METHODS hashtag RETURNING VALUE(r) TYPE string.
    METHODS teaser IMPORTING words TYPE i RETURNING VALUE(r) TYPE string.
    METHODS scrambled RETURNING VALUE(r) TYPE string.
    METHODS is_shouting RETURNING VALUE(r) TYPE abap_bool.
  PRIVATE SECTION.
    DATA text TYPE string.
ENDCLASS.

CLASS zcl_puz_headline IMPLEMENTATION.
  METHOD constructor.
    me->text = COND #( WHEN contains( val = text pcre = `[[:alnum:]]` ) THEN condense( text )
                       ELSE THROW cx_parameter_invalid( ) ).
  ENDMETHOD.

  METHOD slug.
    r = condense( val = replace( val = to_lower( text ) pcre = `[^a-z0-9]` with = `-` occ = 0 )
                  del = `-` from = `-` to = `-` ).
  ENDMETHOD.

  METHOD hashtag.
    r = `#` && to_mixed( val = to_upper( translate( val = slug( ) from = `-` to = `_` ) ) case = 'a' ).
  ENDMETHOD.

  METHOD teaser.
    r = COND #( WHEN count( val = text sub = ` ` ) < words THEN text
                ELSE |{ substring_before( val = text sub = ` ` occ = words ) }...| ).
  ENDMETHOD.

  METHOD scrambled.
    r = concat_lines_of( sep = ` ` table = VALUE string_table(
      FOR n = 1 UNTIL n > count( val = text sub = ` ` ) + 1
      LET word = segment( val = text index = n sep = ` ` )
          size = strlen( word ) IN
      ( COND #( WHEN size < 4 THEN word
                ELSE substring( val = word len = 1 )
                  && reverse( substring( val = word off = 1 len = size - 2 ) )
                  && substring( val = word off = size - 1 ) ) ) ) ).
  ENDMETHOD.

  METHOD is_shouting.
    r = xsdbool( count( val = text pcre = `[A-Z]` ) > count( val = text pcre = `[a-z]` )
              OR contains( val = text end = `!!` ) ).
  ENDMETHOD.
ENDCLASS.
