"! Sandbox stand-in: control characters
CLASS cl_abap_char_utilities DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-DATA newline TYPE c LENGTH 1 READ-ONLY.
    CLASS-DATA cr_lf TYPE c LENGTH 2 READ-ONLY.
    CLASS-DATA horizontal_tab TYPE c LENGTH 1 READ-ONLY.
    CLASS-DATA vertical_tab TYPE c LENGTH 1 READ-ONLY.
    CLASS-DATA form_feed TYPE c LENGTH 1 READ-ONLY.
    CLASS-DATA backspace TYPE c LENGTH 1 READ-ONLY.
    CLASS-DATA minchar TYPE c LENGTH 1 READ-ONLY.
    CLASS-DATA maxchar TYPE c LENGTH 1 READ-ONLY.
    CONSTANTS charsize TYPE i VALUE 2.
    CONSTANTS byte_order_mark_utf8 TYPE x LENGTH 3 VALUE 'EFBBBF'.
    CLASS-METHODS class_constructor.
    CLASS-METHODS get_simple_spaces_for_cur_cp RETURNING VALUE(s_str) TYPE string.
ENDCLASS.

CLASS cl_abap_char_utilities IMPLEMENTATION.
  METHOD class_constructor.
    newline = |\n|.
    cr_lf = |\r\n|.
    horizontal_tab = |\t|.
    vertical_tab = cl_abap_conv_in_ce=>uccp( '000B' ).
    form_feed = cl_abap_conv_in_ce=>uccp( '000C' ).
    backspace = cl_abap_conv_in_ce=>uccp( '0008' ).
    minchar = cl_abap_conv_in_ce=>uccp( '0000' ).
    maxchar = cl_abap_conv_in_ce=>uccp( 'FFFD' ).
  ENDMETHOD.

  METHOD get_simple_spaces_for_cur_cp.
    s_str = | \t{ vertical_tab }\n\r{ form_feed }{ backspace }|.
  ENDMETHOD.
ENDCLASS.
