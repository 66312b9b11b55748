transpose_pkg.sv
bank_arbiter.sv
transpose_unit.sv
