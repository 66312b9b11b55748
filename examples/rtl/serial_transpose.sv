// A smaller, slower transpose unit with the ports of npusim's own. It reads one block a cycle and
// then writes one a cycle, so it needs no arbiter for the banks and no forwarding.
module serial_transpose (
    input logic clk,
    input logic reset,
    /* verilator lint_off UNUSEDSIGNAL */
    input logic [6:0] cfg_bank_groups,  // one access a cycle cannot conflict
    /* verilator lint_on UNUSEDSIGNAL */

    input logic job_valid,
    output logic job_ready,
    input logic [15:0][31:0] job_sources,
    input logic [15:0][31:0] job_destinations,
    input logic [7:0] job_repeats,
    input logic [15:0] job_source_stride,
    input logic [15:0] job_destination_stride,
    input logic [2:0] job_element_bytes,
    input logic job_source_high_half,
    input logic job_destination_high_half,

    output logic [15:0] read_lanes,
    output logic [15:0][31:0] read_blocks,
    input logic [15:0][255:0] read_data,

    output logic [15:0] write_lanes,
    output logic [15:0][31:0] write_blocks,
    output logic [1:0] write_halves,
    output logic [15:0][255:0] write_data
);

  // One counter, so that each field carries into the next.
  logic [7:0] round;
  logic writing;
  logic [3:0] lane;

  logic [255:0] rows[16];
  logic [255:0] column;

  always_comb begin
    column = 0;
    for (int row = 0; row < 16; row++) begin
      if (job_element_bytes == 1) begin
        column[128*job_destination_high_half+8*row+:8] =
            rows[row][128*job_source_high_half+8*lane+:8];
      end else if (job_element_bytes == 2) begin
        column[16*row+:16] = rows[row][16*lane+:16];
      end else if (row[3] == lane[0]) begin  // a column of 4-byte elements fills two blocks
        column[32*row[2:0]+:32] = rows[row][32*lane[3:1]+:32];
      end
    end
  end

  assign read_lanes = 16'(job_valid && !writing) << lane;
  assign read_blocks = {16{job_sources[lane] + 32'(round) * 32'(job_source_stride)}};
  assign write_lanes = 16'(job_valid && writing) << lane;
  assign write_blocks = {16{job_destinations[lane] + 32'(round) * 32'(job_destination_stride)}};
  assign write_halves = job_element_bytes == 1 ? 2'b01 << job_destination_high_half : 2'b11;
  assign write_data = {16{column}};
  assign job_ready = write_lanes[15] && round == job_repeats - 1;

  always_ff @(posedge clk) begin
    if (job_valid && job_repeats == 0) $fatal(1, "a job has no repeats");
    if (job_valid && !writing) rows[lane] <= read_data[lane];
    if (reset || job_ready) {round, writing, lane} <= 0;
    else if (job_valid) {round, writing, lane} <= {round, writing, lane} + 1;
  end

endmodule
