// The strided DMA engine of one pipe: it loads or, with `cfg_stores`, it stores.
// docs/rtl.md gives the timing of each port.
module dma_engine
  import dma_pkg::*;
(
    input  logic clk,
    input  logic reset,
    output logic active,

    input logic cfg_stores,
    input length_t cfg_line_bytes,
    input count_t cfg_port_bytes,
    input count_t cfg_outstanding_requests,
    input count_t cfg_chunk_requests,
    input logic [7:0] cfg_request_cycles,
    input logic [9:0] cfg_instruction_cycles,

    input logic move_valid,
    output logic move_ready,
    input address_t move_address,
    input address_t move_pitch,
    input local_t move_local_address,
    input local_t move_local_pitch,
    input logic [11:0] move_bursts,
    input logic [20:0] move_bytes,
    input logic [3:0] move_element_bytes,
    input logic move_pad,
    input logic [5:0] move_pad_left_bytes,
    input logic [5:0] move_pad_right_bytes,
    input logic [31:0] move_pad_value,
    output logic move_done,

    output logic request_valid,
    input logic request_ready,
    output address_t request_address,
    output length_t request_bytes,
    output logic request_starts_burst,
    output logic request_ends_chunk,
    output logic request_ends_move,
    output logic request_leaves_port,

    output logic store_valid,
    input logic store_ready,
    output count_t store_bytes,
    output logic [8*BeatBytes-1:0] store_data,

    input logic answer_valid,
    input logic [8*BeatBytes-1:0] answer_data,

    output logic [3:0] buffer_read_blocks,
    output block_t buffer_read_block,
    input logic [8*StoreWindowBytes-1:0] buffer_read_data,

    output logic buffer_write,
    output block_t buffer_write_block,
    output logic [LoadWindowBytes-1:0] buffer_write_strobes,
    output logic [8*LoadWindowBytes-1:0] buffer_write_data
);

  typedef struct packed {
    local_t local_address;
    length_t bytes;
    logic starts_burst;
    logic ends_burst;
    logic ends_chunk;
    logic ends_move;
    padding_t padding;
  } flight_t;

  dma_config_t cfg;
  assign cfg = '{
          line_bytes: cfg_line_bytes,
          port_bytes: cfg_port_bytes,
          outstanding_requests: cfg_outstanding_requests,
          chunk_requests: cfg_chunk_requests,
          request_cycles: cfg_request_cycles,
          instruction_cycles: cfg_instruction_cycles
      };

  move_t move;
  assign move = '{
          address: move_address,
          pitch: move_pitch,
          local_address: move_local_address + local_t'(move_pad_left_bytes),
          local_pitch: move_local_pitch,
          bursts: move_bursts,
          bytes: move_bytes
      };

  request_t request;
  flight_t newest, oldest;
  logic beat_valid, beat_taken, beat_ends_request, answered, issuer_active;
  local_t beat_local_address;
  count_t beat_length;

  assign request_address = request.address;
  assign request_bytes = request.bytes;
  assign request_starts_burst = request.starts_burst;
  assign request_ends_move = request.ends_move;
  assign newest = '{
          local_address: request.local_address,
          bytes: request.bytes,
          starts_burst: request.starts_burst,
          ends_burst: request.ends_burst,
          ends_chunk: request_ends_chunk,
          ends_move: request.ends_move,
          padding: '{
              left_bytes: move_pad_left_bytes,
              right_bytes: move_pad_right_bytes,
              element_bytes: move_element_bytes,
              use_value: move_pad,
              value: move_pad_value
          }
      };
  assign answered = answer_valid && (cfg_stores || beat_ends_request);
  assign active = issuer_active || store_valid || buffer_write || move_done;

  request_issuer issuer (
      .*,
      .port_steps(request_leaves_port),
      .beat_ready(beat_taken),
      .answer(answered),
      .answer_ends_chunk(oldest.ends_chunk),
      .active(issuer_active)
  );

  flight_queue #(
      .Bits($bits(flight_t))
  ) flights (
      .*,
      .push(request_valid && request_ready),
      .pop (answered)
  );

  load_path loads (
      .*,
      .port_bytes(cfg_port_bytes),
      .local_address(oldest.local_address),
      .bytes(oldest.bytes),
      .starts_burst(oldest.starts_burst),
      .ends_burst(oldest.ends_burst),
      .padding(oldest.padding),
      .beat_valid(answer_valid && !cfg_stores),
      .beat(answer_data),
      .write(buffer_write),
      .write_block(buffer_write_block),
      .write_strobes(buffer_write_strobes),
      .write_data(buffer_write_data)
  );

  store_path stores (
      .*,
      .wanted(beat_valid && cfg_stores),
      .taken(beat_taken),
      .local_address(beat_local_address),
      .length(beat_length),
      .read_blocks(buffer_read_blocks),
      .read_block(buffer_read_block),
      .read_data(buffer_read_data),
      .beat_valid(store_valid),
      .beat_ready(store_ready),
      .beat_length(store_bytes),
      .beat(store_data)
  );

  always_ff @(posedge clk) move_done <= answered && oldest.ends_move && !reset;

endmodule
