"! Sandbox stand-in: bytes to text
INTERFACE if_abap_conv_in PUBLIC.
  METHODS convert IMPORTING source TYPE xstring RETURNING VALUE(result) TYPE string.
ENDINTERFACE.
