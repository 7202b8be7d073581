"! Sandbox stand-in: a regular expression
CLASS cl_abap_regex DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    DATA pattern TYPE string READ-ONLY.
    DATA ignore_case TYPE abap_bool READ-ONLY.
    DATA is_pcre TYPE abap_bool READ-ONLY.
    CLASS-METHODS create_pcre IMPORTING pattern      TYPE clike
                                        ignore_case  TYPE abap_bool DEFAULT abap_false
                              RETURNING VALUE(regex) TYPE REF TO cl_abap_regex.
    CLASS-METHODS create_posix IMPORTING pattern      TYPE clike
                                         ignore_case  TYPE abap_bool DEFAULT abap_false
                               RETURNING VALUE(regex) TYPE REF TO cl_abap_regex.
    METHODS constructor IMPORTING pattern     TYPE clike
                                  ignore_case TYPE abap_bool DEFAULT abap_false.
    METHODS create_matcher IMPORTING text TYPE clike RETURNING VALUE(matcher) TYPE REF TO cl_abap_matcher.
ENDCLASS.

CLASS cl_abap_regex IMPLEMENTATION.
  METHOD create_pcre.
    regex = NEW #( pattern = pattern ignore_case = ignore_case ).
    regex->is_pcre = abap_true.
  ENDMETHOD.

  METHOD create_posix.
    regex = NEW #( pattern = pattern ignore_case = ignore_case ).
  ENDMETHOD.

  METHOD constructor.
    me->pattern = pattern.
    me->ignore_case = ignore_case.
  ENDMETHOD.

  METHOD create_matcher.
    matcher = NEW #( regex = me text = text ).
  ENDMETHOD.
ENDCLASS.
