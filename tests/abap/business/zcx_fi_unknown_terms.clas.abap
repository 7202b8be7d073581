"! Says that a key for terms of payment is not defined.
CLASS zcx_fi_unknown_terms DEFINITION PUBLIC INHERITING FROM zcx_fi_payment_terms FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    DATA zterm TYPE dzterm READ-ONLY.
    METHODS constructor IMPORTING belnr TYPE belnr_d OPTIONAL zterm TYPE dzterm OPTIONAL.
    METHODS get_text REDEFINITION.
ENDCLASS.

CLASS zcx_fi_unknown_terms IMPLEMENTATION.
  METHOD constructor ##ADT_SUPPRESS_GENERATION.
    super->constructor( belnr = belnr ).
    me->zterm = zterm.
  ENDMETHOD.

  METHOD get_text.
    result = |{ super->get_text( ) }: terms { zterm } are not defined|.
  ENDMETHOD.
ENDCLASS.
