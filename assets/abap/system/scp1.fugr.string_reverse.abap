"! Sandbox stand-in: turns a text round
FUNCTION string_reverse
  IMPORTING
    VALUE(string) TYPE clike
    VALUE(lang) TYPE sy-langu
  EXPORTING
    VALUE(rstring) TYPE clike.

  rstring = reverse( string ).
ENDFUNCTION.
