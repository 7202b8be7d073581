"! Sandbox stand-in: the settings of string templates and of escape( )
CLASS cl_abap_format DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS a_left TYPE string VALUE `LEFT`.
    CONSTANTS a_right TYPE string VALUE `RIGHT`.
    CONSTANTS a_center TYPE string VALUE `CENTER`.
    CONSTANTS c_raw TYPE string VALUE `RAW`.
    CONSTANTS c_upper TYPE string VALUE `UPPER`.
    CONSTANTS c_lower TYPE string VALUE `LOWER`.
    CONSTANTS d_raw TYPE string VALUE `RAW`.
    CONSTANTS d_iso TYPE string VALUE `ISO`.
    CONSTANTS d_user TYPE string VALUE `USER`.
    CONSTANTS t_raw TYPE string VALUE `RAW`.
    CONSTANTS t_iso TYPE string VALUE `ISO`.
    CONSTANTS t_user TYPE string VALUE `USER`.
    CONSTANTS n_raw TYPE string VALUE `RAW`.
    CONSTANTS n_user TYPE string VALUE `USER`.
    CONSTANTS l_raw TYPE string VALUE `RAW`.
    CONSTANTS l_in TYPE string VALUE `IN`.
    CONSTANTS l_out TYPE string VALUE `OUT`.
    CONSTANTS z_yes TYPE string VALUE `YES`.
    CONSTANTS z_no TYPE string VALUE `NO`.
    CONSTANTS s_left TYPE string VALUE `LEFT`.
    CONSTANTS s_left_plus TYPE string VALUE `LEFTPLUS`.
    CONSTANTS s_left_space TYPE string VALUE `LEFTSPACE`.
    CONSTANTS s_right TYPE string VALUE `RIGHT`.
    CONSTANTS s_right_plus TYPE string VALUE `RIGHTPLUS`.
    CONSTANTS s_right_space TYPE string VALUE `RIGHTSPACE`.
    CONSTANTS e_xml_text TYPE string VALUE `XML_TEXT`.
    CONSTANTS e_html_text TYPE string VALUE `HTML_TEXT`.
    CONSTANTS e_json_string TYPE string VALUE `JSON_STRING`.
    CONSTANTS e_regex TYPE string VALUE `REGEX`.
ENDCLASS.

CLASS cl_abap_format IMPLEMENTATION.
ENDCLASS.
