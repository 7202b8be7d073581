"! Sandbox stand-in: adds leading zeros
FUNCTION conversion_exit_alpha_input
  IMPORTING
    VALUE(input) TYPE clike
  EXPORTING
    VALUE(output) TYPE clike.

  output = |{ input ALPHA = IN }|.
ENDFUNCTION.
