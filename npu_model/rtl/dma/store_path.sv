// Reads the blocks that hold one beat of a store, and offers the beat one cycle later, shifted so
// that its first byte is in lane 0.
module store_path
  import dma_pkg::*;
(
    input logic clk,
    input logic reset,

    input logic wanted,
    output logic taken,
    input local_t local_address,
    input count_t length,

    output logic [3:0] read_blocks,
    output block_t read_block,
    input logic [8*StoreWindowBytes-1:0] read_data,

    output logic beat_valid,
    input logic beat_ready,
    output count_t beat_length,
    output logic [8*BeatBytes-1:0] beat
);

  logic reads;
  count_t data_start, data_end;
  assign taken = !beat_valid || beat_ready;
  assign reads = wanted && taken;
  assign data_start = count_t'(local_address % BlockBytes);
  assign data_end = data_start + length;
  assign read_block = local_address / BlockBytes;
  assign read_blocks = reads ? 4'((int'(data_end) + BlockBytes - 1) / BlockBytes) : 0;

  always_ff @(posedge clk) begin
    if (reads) begin
      beat <= (8 * BeatBytes)'(read_data >> 8 * data_start);
      beat_length <= length;
    end
    if (reset) beat_valid <= 0;
    else if (taken) beat_valid <= wanted;
  end

endmodule
