// The 16x16 transpose unit. It reads one repeat's blocks while it writes those of the one before.
// docs/rtl.md gives the timing of each port.
module transpose_unit
  import transpose_pkg::*;
(
    input logic clk,
    input logic reset,
    input logic [6:0] cfg_bank_groups,

    // The job holds still from the first cycle of `job_valid` through that of `job_ready`.
    input logic job_valid,
    output logic job_ready,
    input block_list_t job_sources,
    input block_list_t job_destinations,
    input logic [7:0] job_repeats,  // not 0
    input logic [15:0] job_source_stride,
    input logic [15:0] job_destination_stride,
    input logic [2:0] job_element_bytes,
    input logic job_source_high_half,
    input logic job_destination_high_half,

    output lanes_t read_lanes,
    output block_list_t read_blocks,
    input tile_t read_data,

    output lanes_t write_lanes,
    output block_list_t write_blocks,
    output logic [1:0] write_halves,
    output tile_t write_data
);

  logic [7:0] repeats_read;
  lanes_t lanes_read, unread, unwritten;
  tile_t gathered;
  logic just_turned;  // the crossbar takes two cycles a tile

  always_comb begin
    for (int lane = 0; lane < Lanes; lane++) begin
      read_blocks[lane] = job_sources[lane] + block_t'(repeats_read) * block_t'(job_source_stride);
    end
  end

  bank_arbiter #(
      .SharesBlock(1)
  ) reads (
      .bank_groups(cfg_bank_groups),
      .blocks(read_blocks),
      .waiting(unread),
      .served(read_lanes)
  );
  bank_arbiter writes (
      .bank_groups(cfg_bank_groups),
      .blocks(write_blocks),
      .waiting(unwritten),
      .served(write_lanes)
  );

  logic reading, writes_end, turns;
  assign reading = job_valid && repeats_read != job_repeats;
  assign unread = reading ? ~lanes_read : 0;
  assign writes_end = write_lanes == unwritten;
  assign turns = reading && read_lanes == unread && writes_end && !just_turned;
  assign job_ready = job_valid && !reading && writes_end;
  assign write_halves = job_element_bytes != 1 ? 2'b11 : job_destination_high_half ? 2'b10 : 2'b01;

  // What this lane reads, with any write to its block that the buffer has yet to see.
  function automatic logic [2*HalfBits-1:0] newest_block(logic [3:0] lane);
    newest_block = read_data[lane];
    for (int writer = 0; writer < Lanes; writer++) begin
      if (unwritten[writer] && write_blocks[writer] == read_blocks[lane]) begin
        for (int half = 0; half < 2; half++) begin
          if (write_halves[half]) begin
            newest_block[HalfBits*half+:HalfBits] = write_data[writer][HalfBits*half+:HalfBits];
          end
        end
      end
    end
  endfunction

  function automatic tile_t turned(tile_t tile);
    turned = 0;
    for (int i = 0; i < Lanes; i++) begin
      for (int j = 0; j < Lanes; j++) begin
        case (job_element_bytes)
          1: begin
            turned[j][HalfBits*job_destination_high_half+8*i+:8] =
                tile[i][HalfBits*job_source_high_half+8*j+:8];
          end
          2: turned[j][16*i+:16] = tile[i][16*j+:16];
          default: if (j < 8) turned[2*j+i/8][32*(i%8)+:32] = tile[i][32*j+:32];
        endcase
      end
    end
  endfunction

  always_ff @(posedge clk) begin : datapath
    tile_t tile;
    tile = gathered;
    for (int lane = 0; lane < Lanes; lane++) begin
      if (read_lanes[lane]) tile[lane] = newest_block(4'(lane));
    end
    gathered <= tile;
    if (turns) begin : turn
      block_list_t blocks;
      for (int lane = 0; lane < Lanes; lane++) begin
        blocks[lane] = job_destinations[lane] +
            block_t'(repeats_read) * block_t'(job_destination_stride);
      end
      write_blocks <= blocks;
      write_data   <= turned(tile);
    end
  end

  always_ff @(posedge clk) begin
    if (reset || job_ready) begin
      repeats_read <= 0;
      lanes_read <= 0;
      unwritten <= 0;
      just_turned <= 0;
    end else begin
      repeats_read <= repeats_read + 8'(turns);
      lanes_read <= turns ? 0 : lanes_read | read_lanes;
      unwritten <= turns ? '1 : unwritten & ~write_lanes;
      just_turned <= turns;
    end
  end

endmodule
