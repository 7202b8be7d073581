"! The behaviour of ZI_STOCK_MOVE, to read and not to run
CLASS zbp_i_stock_move DEFINITION PUBLIC ABSTRACT FINAL FOR BEHAVIOR OF zi_stock_move.
ENDCLASS.

CLASS zbp_i_stock_move IMPLEMENTATION.
ENDCLASS.
