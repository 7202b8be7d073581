"! Computes a nested inventory (rooms, boxes, things) from a flat packing list, and back.
CLASS zcl_puz_moving_boxes DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES: BEGIN OF ts_row,
             room  TYPE c LENGTH 10,
             box   TYPE n LENGTH 2,
             thing TYPE c LENGTH 12,
             grams TYPE i,
           END OF ts_row,
           tt_rows TYPE STANDARD TABLE OF ts_row WITH DEFAULT KEY,
           BEGIN OF ts_thing,
             name  TYPE string,
             grams TYPE i,
           END OF ts_thing,
           BEGIN OF ts_box,
             box    TYPE i,
             grams  TYPE i,
             things TYPE STANDARD TABLE OF ts_thing WITH EMPTY KEY,
           END OF ts_box,
           BEGIN OF ts_room,
             room  TYPE string,
             boxes TYPE STANDARD TABLE OF ts_box WITH EMPTY KEY,
           END OF ts_room,
           tt_rooms TYPE STANDARD TABLE OF ts_room WITH EMPTY KEY.
    METHODS nest IMPORTING it_rows TYPE tt_rows RETURNING VALUE(rt_rooms) TYPE tt_rooms.
    METHODS flatten IMPORTING it_rooms TYPE tt_rooms RETURNING VALUE(rt_rows) TYPE tt_rows.
    METHODS unpack_box
      IMPORTING iv_room TYPE string iv_box TYPE i
      CHANGING  ct_rooms TYPE tt_rooms
      RAISING   cx_parameter_invalid.
ENDCLASS.

CLASS zcl_puz_moving_boxes IMPLEMENTATION.
  METHOD nest.
    DATA ls_row TYPE ts_row.
    FIELD-SYMBOLS: <ls_room> TYPE ts_room,
                   <ls_box>  TYPE ts_box.

    DATA(lt_rows) = it_rows.
    SORT lt_rows BY room box grams DESCENDING.
    LOOP AT lt_rows INTO ls_row.
      AT NEW room.
        APPEND INITIAL LINE TO rt_rooms ASSIGNING <ls_room>.
        <ls_room>-room = ls_row-room.
      ENDAT.
      AT NEW box.
        SUM.
        APPEND CORRESPONDING #( ls_row ) TO <ls_room>-boxes ASSIGNING <ls_box>.
      ENDAT.
      APPEND CORRESPONDING #( ls_row MAPPING name = thing ) TO <ls_box>-things.
    ENDLOOP.
  ENDMETHOD.

  METHOD flatten.
    rt_rows = VALUE #( FOR <r> IN it_rooms
                       FOR <b> IN <r>-boxes
                       FOR <t> IN <b>-things
                       ( room = <r>-room box = <b>-box thing = <t>-name grams = <t>-grams ) ).
  ENDMETHOD.

  METHOD unpack_box.
    ASSIGN ct_rooms[ room = iv_room ] TO FIELD-SYMBOL(<ls_room>).
    IF sy-subrc = 0.
      DELETE <ls_room>-boxes WHERE box = iv_box.
    ENDIF.
    IF sy-subrc <> 0.
      RAISE EXCEPTION TYPE cx_parameter_invalid.
    ENDIF.
    DELETE ct_rooms WHERE boxes IS INITIAL.
  ENDMETHOD.
ENDCLASS.
