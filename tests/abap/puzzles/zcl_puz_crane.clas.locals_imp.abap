"! Says that a stack has no crate left.
CLASS lcx_bare_ground DEFINITION INHERITING FROM cx_static_check FINAL.
ENDCLASS.

INTERFACE lif_stack.
  TYPES crate TYPE c LENGTH 1.
  METHODS put IMPORTING item TYPE crate.
  METHODS take RETURNING VALUE(item) TYPE crate RAISING lcx_bare_ground.
  METHODS text RETURNING VALUE(result) TYPE string.
ENDINTERFACE.

"! Keeps one stack of crates, bottom first; "-" stands for an empty one.
CLASS lcl_stack DEFINITION FINAL.
  PUBLIC SECTION.
    INTERFACES lif_stack.
    ALIASES put FOR lif_stack~put.
    METHODS constructor IMPORTING pile TYPE string.
  PRIVATE SECTION.
    DATA items TYPE STANDARD TABLE OF lif_stack=>crate WITH EMPTY KEY.
ENDCLASS.

CLASS lcl_stack IMPLEMENTATION.
  METHOD constructor.
    CHECK pile <> `-`.
    DO strlen( pile ) TIMES.
      put( CONV #( substring( val = pile off = sy-index - 1 len = 1 ) ) ).
    ENDDO.
  ENDMETHOD.

  METHOD lif_stack~put.
    INSERT item INTO TABLE items.
  ENDMETHOD.

  METHOD lif_stack~take.
    IF items IS INITIAL.
      RAISE EXCEPTION NEW lcx_bare_ground( ).
    ENDIF.
    item = items[ lines( items ) ].
    DELETE items INDEX lines( items ).
  ENDMETHOD.

  METHOD lif_stack~text.
    CONCATENATE LINES OF items INTO result.
    IF result IS INITIAL.
      result = '-'.
    ENDIF.
  ENDMETHOD.
ENDCLASS.
