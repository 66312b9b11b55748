// Takes the beats that answer a load, shifts each to its place among the buffer's blocks, pads the
// ends of bursts, and writes the result one cycle later.
module load_path
  import dma_pkg::*;
(
    input logic clk,
    input logic reset,
    input count_t port_bytes,

    // Of the oldest request in flight.
    input local_t local_address,
    input length_t bytes,
    input logic starts_burst,
    input logic ends_burst,
    input padding_t padding,

    input logic beat_valid,
    input logic [8*BeatBytes-1:0] beat,
    output logic beat_ends_request,

    output logic write,
    output block_t write_block,
    output logic [LoadWindowBytes-1:0] write_strobes,
    output logic [8*LoadWindowBytes-1:0] write_data
);

  typedef logic [8*LoadWindowBytes-1:0] window_t;

  length_t received_bytes;  // of this request

  count_t length;
  logic opens_burst, closes_burst;
  assign length = beat_bytes(bytes - received_bytes, port_bytes);
  assign beat_ends_request = length_t'(length) == bytes - received_bytes;
  assign opens_burst = starts_burst && received_bytes == 0;
  assign closes_burst = ends_burst && beat_ends_request;

  // The window starts at a block; these count bytes from there.
  local_t data_address;
  block_t block;
  count_t data_start, data_end, write_start, write_end;
  assign data_address = local_address + local_t'(received_bytes);
  assign block = (data_address - (opens_burst ? local_t'(padding.left_bytes) : 0)) / BlockBytes;
  assign data_start = count_t'(data_address - block * BlockBytes);
  assign data_end = data_start + length;
  assign write_start = opens_burst ? 0 : data_start;
  assign write_end = !closes_burst ? data_end :
      (data_end + count_t'(padding.right_bytes) + count_t'(BlockBytes - 1)) &
      ~count_t'(BlockBytes - 1);

  // A burst's first eight bytes, which a line boundary may spread over two beats.
  logic [63:0] head, head_so_far;
  count_t head_bytes, head_bytes_so_far;
  assign head_bytes = opens_burst ? 0 : head_bytes_so_far;
  assign head = head_so_far & ~({64{1'b1}} << 8 * head_bytes) | beat[63:0] << 8 * head_bytes;

  logic [63:0] element, fill;
  assign element = padding.use_value ? 64'(padding.value) : head;
  always_comb begin
    case (padding.element_bytes)
      1: fill = {8{element[7:0]}};
      2: fill = {4{element[15:0]}};
      4: fill = {2{element[31:0]}};
      default: fill = element;
    endcase
  end

  always_ff @(posedge clk) begin
    if (beat_valid) begin : realign
      window_t is_data;
      is_data = ~({8 * LoadWindowBytes{1'b1}} << 8 * length) << 8 * data_start;
      write_data <= (window_t'(beat) << 8 * data_start) & is_data |
          {LoadWindowBytes / 8{fill}} & ~is_data;
      write_strobes <= ~({LoadWindowBytes{1'b1}} << (write_end - write_start)) << write_start;
      write_block <= block;
      head_so_far <= head;
      head_bytes_so_far <= opens_burst && length < 8 ? length : 8;
    end

    write <= beat_valid && !reset;
    if (reset || (beat_valid && beat_ends_request)) received_bytes <= 0;
    else if (beat_valid) received_bytes <= received_bytes + length_t'(length);
  end

endmodule
