"! Sandbox stand-in: text to bytes
INTERFACE if_abap_conv_out PUBLIC.
  METHODS convert IMPORTING source TYPE string RETURNING VALUE(result) TYPE xstring.
ENDINTERFACE.
