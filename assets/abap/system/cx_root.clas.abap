"! Sandbox stand-in: the root of all exceptions
CLASS cx_root DEFINITION PUBLIC ABSTRACT CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_message.
    ALIASES get_text FOR if_message~get_text.
    ALIASES get_longtext FOR if_message~get_longtext.
    DATA textid TYPE sotr_conc READ-ONLY.
    DATA previous TYPE REF TO cx_root READ-ONLY.
    METHODS constructor IMPORTING textid   LIKE textid OPTIONAL
                                  previous LIKE previous OPTIONAL.
  PRIVATE SECTION.
    METHODS message_text IMPORTING id            TYPE symsgid
                                   number        TYPE symsgno
                                   values        TYPE string_table
                         RETURNING VALUE(result) TYPE string.
ENDCLASS.

CLASS cx_root IMPLEMENTATION.
  METHOD constructor.
    me->textid = textid.
    me->previous = previous.
  ENDMETHOD.

  METHOD if_message~get_text.
    DATA values TYPE string_table.

    result = `An exception was raised`.
    IF me IS NOT INSTANCE OF if_t100_message.
      RETURN.
    ENDIF.
    DATA(key) = CAST if_t100_message( me )->t100key.
    IF key IS INITIAL OR key = if_t100_message=>default_textid.
      RETURN.
    ENDIF.
    LOOP AT VALUE string_table( ( |{ key-attr1 }| ) ( |{ key-attr2 }| )
                                ( |{ key-attr3 }| ) ( |{ key-attr4 }| ) ) INTO DATA(name).
      ASSIGN me->(name) TO FIELD-SYMBOL(<value>).
      APPEND COND string( WHEN sy-subrc = 0 THEN |{ <value> }| ) TO values.
    ENDLOOP.
    result = message_text( id = key-msgid number = key-msgno values = values ).
  ENDMETHOD.

  METHOD if_message~get_longtext.
    result = get_text( ).
  ENDMETHOD.

  METHOD message_text BY KERNEL MODULE sandbox_message_text.
  ENDMETHOD.
ENDCLASS.
