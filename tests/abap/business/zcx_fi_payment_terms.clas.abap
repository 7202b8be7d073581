"! Says that an invoice cannot be scheduled under its terms of payment.
CLASS zcx_fi_payment_terms DEFINITION PUBLIC INHERITING FROM cx_static_check CREATE PUBLIC.
  PUBLIC SECTION.
    DATA belnr TYPE belnr_d READ-ONLY.
    METHODS constructor IMPORTING belnr TYPE belnr_d OPTIONAL previous LIKE previous OPTIONAL.
    METHODS get_text REDEFINITION.
ENDCLASS.

CLASS zcx_fi_payment_terms IMPLEMENTATION.
  METHOD constructor ##ADT_SUPPRESS_GENERATION.
    super->constructor( previous = previous ).
    me->belnr = belnr.
  ENDMETHOD.

  METHOD get_text.
    result = |Document { condense( |{ belnr ALPHA = OUT }| ) } cannot be scheduled|.
  ENDMETHOD.
ENDCLASS.
