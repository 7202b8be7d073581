"! Sandbox stand-in: the outermost frame of every run
PROGRAM sapmhttp.

START-OF-SELECTION.
  CALL FUNCTION 'HTTP_DISPATCH_REQUEST'.
