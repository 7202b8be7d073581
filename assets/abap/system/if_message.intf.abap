"! Sandbox stand-in: something with a text
INTERFACE if_message PUBLIC.
  METHODS get_text RETURNING VALUE(result) TYPE string.
  METHODS get_longtext RETURNING VALUE(result) TYPE string.
ENDINTERFACE.
