"! Sandbox stand-in: what every program sees
TYPE-POOL abap.

TYPES abap_bool TYPE c LENGTH 1.
TYPES abap_encoding TYPE c LENGTH 20.
TYPES abap_compname TYPE c LENGTH 30.
TYPES abap_typekind TYPE c LENGTH 1.

CONSTANTS abap_true TYPE abap_bool VALUE 'X'.
CONSTANTS abap_false TYPE abap_bool VALUE ' '.
CONSTANTS abap_undefined TYPE abap_bool VALUE '-'.
CONSTANTS abap_on TYPE abap_bool VALUE 'X'.
CONSTANTS abap_off TYPE abap_bool VALUE ' '.
CONSTANTS space TYPE c LENGTH 1 VALUE ' '.
