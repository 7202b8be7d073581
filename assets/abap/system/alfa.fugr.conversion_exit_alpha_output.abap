"! Sandbox stand-in: removes leading zeros
FUNCTION conversion_exit_alpha_output
  IMPORTING
    VALUE(input) TYPE clike
  EXPORTING
    VALUE(output) TYPE clike.

  output = |{ input ALPHA = OUT }|.
ENDFUNCTION.
