"! Computes the lines of a framed signboard from a text and a width.
CLASS zcl_puz_signboard DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES: BEGIN OF ENUM alignment,
             flush_left,
             centred,
             flush_right,
           END OF ENUM alignment.
    METHODS wrap
      IMPORTING text          TYPE string
                width         TYPE i
      RETURNING VALUE(result) TYPE string_table
      RAISING   cx_parameter_invalid.
    METHODS frame
      IMPORTING text          TYPE string
                width         TYPE i
                align         TYPE alignment DEFAULT flush_left
      RETURNING VALUE(result) TYPE string_table
      RAISING   cx_parameter_invalid.
ENDCLASS.

CLASS zcl_puz_signboard IMPLEMENTATION.
  METHOD wrap.
    DATA line TYPE string.

    IF width < 1.
      RAISE EXCEPTION TYPE cx_parameter_invalid EXPORTING parameter = `WIDTH`.
    ENDIF.
    SPLIT condense( text ) AT ` ` INTO TABLE DATA(words).
    LOOP AT words INTO DATA(word).
      IF line IS NOT INITIAL.
        IF strlen( line ) + 1 + strlen( word ) <= width.
          line &&= ` ` && word.
          CONTINUE.
        ENDIF.
        APPEND line TO result.
      ENDIF.
      WHILE strlen( word ) > width.
        APPEND word(width) TO result.
        word = word+width.
      ENDWHILE.
      line = word.
    ENDLOOP.
    IF line <> ``.
      APPEND line TO result.
    ENDIF.
  ENDMETHOD.

  METHOD frame.
    DATA(rows) = wrap( text = text width = width ).
    DATA(edge) = |+{ repeat( val = `-` occ = width ) }+|.
    result = VALUE #( FOR row IN rows
      ( SWITCH #( align
          WHEN centred     THEN |\|{ row WIDTH = width ALIGN = CENTER PAD = '.' }\||
          WHEN flush_right THEN |\|{ row WIDTH = width ALIGN = RIGHT }\||
          ELSE                  |\|{ row WIDTH = width }\|| ) ) ).
    INSERT edge INTO result INDEX 1.
    APPEND edge TO result.
  ENDMETHOD.
ENDCLASS.
