"! Sandbox stand-in: the frames under a class run
CLASS cl_oo_adt_res_classrun DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_oo_adt_classrun_out.
    METHODS post.
  PRIVATE SECTION.
    DATA mo_runnable TYPE REF TO if_oo_adt_classrun.
    METHODS execute_clas.
ENDCLASS.

CLASS cl_oo_adt_res_classrun IMPLEMENTATION.
  METHOD post.
    execute_clas( ).
  ENDMETHOD.

  METHOD execute_clas.
    mo_runnable->main( me ).
  ENDMETHOD.

  METHOD if_oo_adt_classrun_out~write BY KERNEL MODULE sandbox_write.
  ENDMETHOD.
ENDCLASS.
