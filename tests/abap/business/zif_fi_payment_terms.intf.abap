"! Terms of payment: they turn an invoice into dated instalments.
INTERFACE zif_fi_payment_terms PUBLIC.
  TYPES: BEGIN OF ty_invoice,
           bukrs TYPE bukrs,
           belnr TYPE belnr_d,
           gjahr TYPE gjahr,
           lifnr TYPE lifnr,
           budat TYPE budat,
           zfbdt TYPE dzfbdt,
           zterm TYPE dzterm,
           shkzg TYPE shkzg,
           wrbtr TYPE wrbtr,
           waers TYPE waers,
         END OF ty_invoice,
         BEGIN OF ty_due,
           faedt TYPE datum,
           wrbtr TYPE wrbtr,
         END OF ty_due,
         ty_schedule TYPE STANDARD TABLE OF ty_due WITH EMPTY KEY.

  METHODS schedule
    IMPORTING is_invoice         TYPE ty_invoice
    RETURNING VALUE(rt_schedule) TYPE ty_schedule.
  METHODS discount
    IMPORTING is_invoice       TYPE ty_invoice
              iv_paid_on       TYPE datum
    RETURNING VALUE(rv_amount) TYPE wrbtr.
ENDINTERFACE.
