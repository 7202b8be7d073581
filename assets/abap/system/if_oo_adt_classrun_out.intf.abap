"! Sandbox stand-in: the console of a class run
INTERFACE if_oo_adt_classrun_out PUBLIC.
  METHODS write IMPORTING data TYPE any
                          name TYPE string OPTIONAL.
ENDINTERFACE.
