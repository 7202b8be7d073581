"! Computes totals, extremes and averages per species from a list of bird sightings.
CLASS zcl_puz_bird_count DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES: BEGIN OF sighting,
             species TYPE string,
             day     TYPE d,
             birds   TYPE i,
           END OF sighting,
           sightings TYPE STANDARD TABLE OF sighting WITH EMPTY KEY,
           BEGIN OF summary,
             species TYPE string,
             flocks  TYPE i,
             total   TYPE i,
             least   TYPE i,
             most    TYPE i,
             mean    TYPE p LENGTH 6 DECIMALS 1,
             typical TYPE i,
           END OF summary,
           summaries TYPE STANDARD TABLE OF summary WITH EMPTY KEY.
    METHODS by_species IMPORTING log TYPE sightings RETURNING VALUE(result) TYPE summaries.
    METHODS by_month IMPORTING VALUE(log) TYPE sightings RETURNING VALUE(result) TYPE string_table.
    METHODS longest_gap IMPORTING VALUE(log) TYPE sightings RETURNING VALUE(days) TYPE i RAISING cx_parameter_invalid.
ENDCLASS.

CLASS zcl_puz_bird_count IMPLEMENTATION.
  METHOD by_species.
    result = VALUE #(
      FOR GROUPS kind OF entry IN log
      GROUP BY ( species = to_lower( entry-species ) size = GROUP SIZE ) ASCENDING
      LET sum = REDUCE i( INIT s = 0 FOR a IN GROUP kind NEXT s += a-birds ) IN
      ( species = kind-species
        flocks  = kind-size
        total   = sum
        least   = REDUCE #( INIT lo = sum FOR b IN GROUP kind NEXT lo = nmin( val1 = lo val2 = b-birds ) )
        most    = REDUCE #( INIT hi = 0 FOR c IN GROUP kind NEXT hi = nmax( val1 = hi val2 = c-birds ) )
        mean    = sum / kind-size
        typical = sum / kind-size ) ).
  ENDMETHOD.

  METHOD by_month.
    SORT log BY day DESCENDING.
    LOOP AT log INTO DATA(entry) WHERE birds > 0
         GROUP BY ( year = entry-day(4) month = entry-day+4(2) ) INTO DATA(period).
      DATA(total) = 0.
      LOOP AT GROUP period ASSIGNING FIELD-SYMBOL(<member>).
        total += <member>-birds.
      ENDLOOP.
      APPEND |{ period-month }/{ period-year }{ total WIDTH = 4 ALIGN = RIGHT }| TO result.
    ENDLOOP.
  ENDMETHOD.

  METHOD longest_gap.
    SORT log BY day.
    DELETE ADJACENT DUPLICATES FROM log COMPARING day.
    IF lines( log ) < 2.
      RAISE EXCEPTION NEW cx_parameter_invalid( parameter = `LOG` ).
    ENDIF.
    days = REDUCE #( INIT gap = 0
                     FOR later IN log INDEX INTO n FROM 2
                     NEXT gap = nmax( val1 = gap val2 = CONV i( later-day - log[ n - 1 ]-day ) ) ).
  ENDMETHOD.
ENDCLASS.
