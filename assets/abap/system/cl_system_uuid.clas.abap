"! Sandbox stand-in: unique identifiers
CLASS cl_system_uuid DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS create_uuid_x16_static RETURNING VALUE(uuid) TYPE sysuuid_x16.
    CLASS-METHODS create_uuid_c32_static RETURNING VALUE(uuid) TYPE sysuuid_c32.
ENDCLASS.

CLASS cl_system_uuid IMPLEMENTATION.
  METHOD create_uuid_x16_static BY KERNEL MODULE sandbox_uuid.
  ENDMETHOD.

  METHOD create_uuid_c32_static.
    uuid = create_uuid_x16_static( ).
  ENDMETHOD.
ENDCLASS.
