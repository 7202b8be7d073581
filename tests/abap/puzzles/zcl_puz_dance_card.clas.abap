"! Computes pairings of two lists of dancers: by rotation, by shared dance, and who is left over.
CLASS zcl_puz_dance_card DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES: BEGIN OF dancer,
             name  TYPE string,
             dance TYPE string,
             level TYPE i,
           END OF dancer,
           dancers TYPE STANDARD TABLE OF dancer WITH EMPTY KEY
                   WITH NON-UNIQUE SORTED KEY by_dance COMPONENTS dance,
           BEGIN OF couple,
             no     TYPE i,
             leads  TYPE string,
             follows TYPE string,
           END OF couple,
           couples TYPE STANDARD TABLE OF couple WITH EMPTY KEY.
    METHODS constructor IMPORTING leaders TYPE dancers followers TYPE dancers.
    METHODS rotation IMPORTING turn TYPE i RETURNING VALUE(result) TYPE couples RAISING cx_parameter_invalid.
    METHODS good_matches IMPORTING tolerance TYPE i DEFAULT 1 RETURNING VALUE(result) TYPE string_table.
    METHODS left_over RETURNING VALUE(result) TYPE dancers.
    METHODS partner_of IMPORTING name TYPE string turn TYPE i RETURNING VALUE(result) TYPE string
                       RAISING cx_parameter_invalid.
  PRIVATE SECTION.
    DATA: leaders TYPE dancers, followers TYPE dancers.
ENDCLASS.

CLASS zcl_puz_dance_card IMPLEMENTATION.
  METHOD constructor.
    me->leaders = leaders.
    me->followers = followers.
  ENDMETHOD.

  METHOD rotation.
    IF lines( leaders ) > lines( followers ).
      RAISE EXCEPTION NEW cx_parameter_invalid( ).
    ENDIF.
    result = VALUE #( FOR l IN leaders INDEX INTO i
                      ( no = i leads = l-name follows = followers[ ( i + turn - 1 ) MOD lines( followers ) + 1 ]-name ) ).
  ENDMETHOD.

  METHOD good_matches.
    result = VALUE #( FOR l IN leaders
                      FOR f IN followers USING KEY by_dance
                        WHERE ( dance = l-dance AND level >= l-level - tolerance AND level <= l-level + tolerance )
                      ( |{ l-dance CASE = UPPER }: { l-name } & { f-name } ({ f-level - l-level SIGN = LEFTPLUS })| ) ).
    SORT result BY table_line.
  ENDMETHOD.

  METHOD left_over.
    result = FILTER #( followers EXCEPT IN leaders USING KEY by_dance WHERE dance = dance ).
  ENDMETHOD.

  METHOD partner_of.
    DATA(floor) = rotation( turn ).
    result = VALUE #( floor[ follows = name ]-leads DEFAULT `nobody` ).
  ENDMETHOD.
ENDCLASS.
