"! Sandbox stand-in: the matches of a regular expression in a text
CLASS cl_abap_matcher DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    DATA text TYPE string READ-ONLY.
    DATA regex TYPE REF TO cl_abap_regex READ-ONLY.
    CLASS-METHODS create
      IMPORTING pattern     TYPE clike
                text        TYPE clike
                ignore_case TYPE abap_bool DEFAULT abap_false
      RETURNING VALUE(matcher) TYPE REF TO cl_abap_matcher.
    CLASS-METHODS matches
      IMPORTING pattern     TYPE clike
                text        TYPE clike
                ignore_case TYPE abap_bool DEFAULT abap_false
      RETURNING VALUE(success) TYPE abap_bool.
    CLASS-METHODS contains
      IMPORTING pattern     TYPE clike
                text        TYPE clike
                ignore_case TYPE abap_bool DEFAULT abap_false
      RETURNING VALUE(success) TYPE abap_bool.
    METHODS constructor IMPORTING regex TYPE REF TO cl_abap_regex text TYPE clike.
    METHODS match RETURNING VALUE(success) TYPE abap_bool.
    METHODS find_next RETURNING VALUE(success) TYPE abap_bool.
    METHODS find_all RETURNING VALUE(matches) TYPE match_result_tab.
    METHODS get_match RETURNING VALUE(match) TYPE match_result.
    METHODS get_offset IMPORTING index TYPE i DEFAULT 0 RETURNING VALUE(offset) TYPE i.
    METHODS get_length IMPORTING index TYPE i DEFAULT 0 RETURNING VALUE(length) TYPE i.
    METHODS get_submatch IMPORTING index TYPE i RETURNING VALUE(submatch) TYPE string.
    METHODS replace_all IMPORTING newtext TYPE clike RETURNING VALUE(count) TYPE i.
  PRIVATE SECTION.
    DATA found TYPE match_result_tab.
    DATA current TYPE i.
    METHODS group IMPORTING index TYPE i RETURNING VALUE(result) TYPE submatch_result.
ENDCLASS.

CLASS cl_abap_matcher IMPLEMENTATION.
  METHOD create.
    matcher = NEW #( regex = NEW #( pattern = pattern ignore_case = ignore_case ) text = text ).
  ENDMETHOD.

  METHOD matches.
    success = create( pattern = pattern text = text ignore_case = ignore_case )->match( ).
  ENDMETHOD.

  METHOD contains.
    success = create( pattern = pattern text = text ignore_case = ignore_case )->find_next( ).
  ENDMETHOD.

  METHOD constructor.
    me->regex = regex.
    me->text = text.
    FIND ALL OCCURRENCES OF REGEX regex IN me->text RESULTS found.
  ENDMETHOD.

  METHOD match.
    DATA(pattern) = |\\A(?:{ regex->pattern })\\z|.
    DATA(whole) = COND #( WHEN regex->is_pcre = abap_true
      THEN cl_abap_regex=>create_pcre( pattern = pattern ignore_case = regex->ignore_case )
      ELSE cl_abap_regex=>create_posix( pattern = pattern ignore_case = regex->ignore_case ) ).
    FIND ALL OCCURRENCES OF REGEX whole IN text RESULTS DATA(results).
    IF sy-subrc = 0.
      found = results.
      current = 1.
      success = abap_true.
    ENDIF.
  ENDMETHOD.

  METHOD find_next.
    current += 1.
    success = xsdbool( current <= lines( found ) ).
  ENDMETHOD.

  METHOD find_all.
    APPEND LINES OF found FROM current + 1 TO matches.
    current = lines( found ) + 1.
  ENDMETHOD.

  METHOD get_match.
    IF NOT line_exists( found[ current ] ).
      RAISE EXCEPTION TYPE cx_sy_matcher.
    ENDIF.
    match = found[ current ].
  ENDMETHOD.

  METHOD get_offset.
    offset = group( index )-offset.
  ENDMETHOD.

  METHOD get_length.
    length = group( index )-length.
  ENDMETHOD.

  METHOD get_submatch.
    DATA(part) = group( index ).
    IF part-offset >= 0.
      submatch = text+part-offset(part-length).
    ENDIF.
  ENDMETHOD.

  METHOD replace_all.
    IF current > 0.
      RAISE EXCEPTION TYPE cx_sy_matcher.
    ENDIF.
    REPLACE ALL OCCURRENCES OF REGEX regex IN text WITH newtext REPLACEMENT COUNT count.
    CLEAR found.
  ENDMETHOD.

  METHOD group.
    DATA(whole) = get_match( ).
    result = COND #( WHEN index = 0 THEN CORRESPONDING #( whole )
                     WHEN line_exists( whole-submatches[ index ] ) THEN whole-submatches[ index ]
                     ELSE THROW cx_sy_matcher( ) ).
  ENDMETHOD.
ENDCLASS.
