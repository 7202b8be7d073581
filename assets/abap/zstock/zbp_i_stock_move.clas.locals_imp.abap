CLASS lhc_move DEFINITION INHERITING FROM cl_abap_behavior_handler.
  PRIVATE SECTION.
    METHODS reverse FOR MODIFY IMPORTING keys FOR ACTION move~reverse.
ENDCLASS.

CLASS lhc_move IMPLEMENTATION.
  METHOD reverse.
    failed-move = CORRESPONDING #( keys ).
  ENDMETHOD.
ENDCLASS.
