* Computes locker labels (row letters, two-digit door, check digit) from running numbers, and back.
CLASS zcl_puz_locker_code DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES ty_label TYPE c LENGTH 10.
    CONSTANTS c_doors TYPE i VALUE 40.
    CLASS-METHODS to_label
      IMPORTING VALUE(im_number) TYPE i
      RETURNING VALUE(re_label)  TYPE ty_label
      RAISING   cx_parameter_invalid.
    CLASS-METHODS to_number
      IMPORTING  im_label  TYPE ty_label
      EXPORTING  ex_number TYPE i
      EXCEPTIONS bad_format
                 bad_check_digit.
ENDCLASS.

CLASS zcl_puz_locker_code IMPLEMENTATION.
  METHOD to_label.
    DATA: l_row     TYPE i,
          l_off     TYPE i,
          l_door(2) TYPE n,
          l_check   TYPE n.

    IF im_number LE 0.
      RAISE EXCEPTION TYPE cx_parameter_invalid.
    ENDIF.
    l_check = im_number MOD 7.
    SUBTRACT 1 FROM im_number.
    l_door = im_number MOD c_doors + 1.
    l_row = im_number DIV c_doors + 1.
    WHILE l_row GT 0.
      l_off = ( l_row - 1 ) MOD 26.
      SHIFT re_label RIGHT.
      re_label(1) = sy-abcde+l_off(1).
      l_row = ( l_row - 1 ) DIV 26.
    ENDWHILE.
    CONCATENATE re_label l_door '/' l_check INTO re_label.
  ENDMETHOD.

  METHOD to_number.
    DATA: BEGIN OF ls_tail,
            door(2) TYPE n,
            slash   TYPE c,
            digit   TYPE n,
            rest(6) TYPE c,
          END OF ls_tail.
    DATA: l_letters TYPE i,
          l_off     TYPE i,
          l_row     TYPE i.

    CLEAR ex_number.
    IF im_label CN sy-abcde.
      l_letters = sy-fdpos.
    ENDIF.
    ls_tail = im_label+l_letters.
    IF l_letters NOT BETWEEN 1 AND 5 OR ls_tail-door CN '0123456789' OR ls_tail-slash NE '/'
        OR ls_tail-digit CN '0123456789' OR ls_tail-rest NE space.
      RAISE bad_format.
    ENDIF.

    WHILE l_off LT l_letters.
      FIND im_label+l_off(1) IN sy-abcde MATCH OFFSET ex_number.
      MULTIPLY l_row BY 26.
      ADD: ex_number TO l_row,
           1 TO l_row,
           1 TO l_off.
    ENDWHILE.
    ex_number = ( l_row - 1 ) * c_doors + ls_tail-door.
    IF ex_number MOD 7 NE ls_tail-digit.
      CLEAR ex_number.
      RAISE bad_check_digit.
    ENDIF.
  ENDMETHOD.
ENDCLASS.
