"! Sandbox stand-in: what a failed assertion counts as, and what it ends
INTERFACE if_aunit_constants PUBLIC.
  CONSTANTS tolerable TYPE int1 VALUE 0.
  CONSTANTS critical TYPE int1 VALUE 1.
  CONSTANTS fatal TYPE int1 VALUE 2.
  CONSTANTS no TYPE int1 VALUE 0.
  CONSTANTS method TYPE int1 VALUE 1.
ENDINTERFACE.
