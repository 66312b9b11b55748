// The half of a DMA engine that loads and stores share. Three walkers follow one move: the scout
// finds out how long the next chunk is, the sender puts that chunk's requests out back to back,
// and the port then gives each request its beats and its least time.
module request_issuer
  import dma_pkg::*;
(
    input logic clk,
    input logic reset,
    input dma_config_t cfg,

    // The move holds still from the first cycle of `move_valid` through that of `move_ready`.
    input  logic  move_valid,
    output logic  move_ready,
    input  move_t move,

    output logic request_valid,
    input logic request_ready,
    output request_t request,
    output logic request_ends_chunk,

    output logic port_steps,  // the last cycle of a request's time on the port
    output logic beat_valid,
    input logic beat_ready,
    output local_t beat_local_address,
    output count_t beat_length,

    // The oldest request in flight is answered.
    input logic answer,
    input logic answer_ends_chunk,

    output logic active  // low when only an answer or a new move can change anything
);

  logic restart;
  assign restart = reset || move_ready;

  // Each walker's request has fields that only the others need.
  /* verilator lint_off UNUSEDSIGNAL */
  request_t scouted, at_port;
  /* verilator lint_on UNUSEDSIGNAL */
  logic scout_steps, sends;
  logic scout_finished, sender_finished, port_finished;

  burst_walker scout (
      .clk,
      .restart,
      .line_bytes(cfg.line_bytes),
      .move,
      .step(scout_steps),
      .request(scouted),
      .finished(scout_finished)
  );
  burst_walker sender (
      .clk,
      .restart,
      .line_bytes(cfg.line_bytes),
      .move,
      .step(sends),
      .request,
      .finished(sender_finished)
  );
  burst_walker port (
      .clk,
      .restart,
      .line_bytes(cfg.line_bytes),
      .move,
      .step(port_steps),
      .request(at_port),
      .finished(port_finished)
  );

  count_t scout_lead;  // requests scouted and not yet sent
  count_t chunk_sent;  // requests of the open chunk that have been sent
  count_t port_queue;  // requests sent that have not left the port
  count_t in_flight;  // requests sent whose chunk is not wholly answered
  count_t chunk_answered;
  length_t port_sent_bytes;
  logic [7:0] port_cycles;
  logic [9:0] move_cycles;  // since the move's first request

  // The most that the move's lines can add up to; exact if all bursts start alike in their lines.
  length_t line_mask, worst_offset;
  logic [21:0] burst_span_bytes;
  logic [33:0] move_span_bytes;
  assign line_mask = cfg.line_bytes - 1;
  assign worst_offset = move.bursts == 1 || (length_t'(move.pitch) & line_mask) == 0 ?
      length_t'(move.address) & line_mask : line_mask;
  assign burst_span_bytes =
      (22'(move.bytes) + 22'(worst_offset) + 22'(line_mask)) & ~22'(line_mask);
  assign move_span_bytes = 34'(move.bursts) * 34'(burst_span_bytes);

  // A short chunk needs less room: one that is plainly short, or whose end the scout has seen.
  count_t room;
  logic chunk_fits;
  assign room = cfg.outstanding_requests - in_flight;
  assign scout_steps = move_valid && !scout_finished && scout_lead <= cfg.chunk_requests;
  assign chunk_fits = room >= cfg.chunk_requests ||
      move_span_bytes <= 34'(room) * 34'(cfg.line_bytes) ||
      (scout_finished ? scout_lead <= room : scouted.ends_move && scout_lead < room);

  assign request_valid = move_valid && !sender_finished &&
      (chunk_sent != 0 || (port_queue == 0 && chunk_fits));
  assign request_ends_chunk = request.ends_move || chunk_sent + 1 == cfg.chunk_requests;
  assign sends = request_valid && request_ready;

  logic port_held;
  length_t port_left_bytes, port_left_after;
  assign port_held = port_queue != 0 || sends;
  assign port_left_bytes = at_port.bytes - port_sent_bytes;
  assign beat_valid = port_held && port_left_bytes != 0;
  assign beat_length = beat_bytes(port_left_bytes, cfg.port_bytes);
  assign beat_local_address = at_port.local_address + local_t'(port_sent_bytes);
  assign port_left_after = port_left_bytes - (beat_ready ? length_t'(beat_length) : 0);
  assign port_steps = port_held && port_left_after == 0 && port_cycles == cfg.request_cycles - 1;

  logic move_is_young, move_ages;
  assign move_is_young = move_cycles != cfg.instruction_cycles - 1;
  assign move_ages = move_is_young && (sends || move_cycles != 0);
  assign move_ready = move_valid && !move_is_young &&
      (port_finished || (port_steps && at_port.ends_move));

  assign active = request_valid || port_held || scout_steps || move_ages || move_ready;

  always_ff @(posedge clk) begin
    if (restart) begin
      scout_lead  <= 0;
      move_cycles <= 0;
    end else begin
      scout_lead <= scout_lead + count_t'(scout_steps) - count_t'(sends);
      if (move_ages) move_cycles <= move_cycles + 1;
    end

    if (reset || port_steps) begin
      port_sent_bytes <= 0;
      port_cycles <= 0;
    end else if (port_held) begin
      port_sent_bytes <= at_port.bytes - port_left_after;
      if (port_cycles != cfg.request_cycles - 1) port_cycles <= port_cycles + 1;
    end

    if (reset) begin
      chunk_sent <= 0;
      port_queue <= 0;
      in_flight <= 0;
      chunk_answered <= 0;
    end else begin
      if (sends) chunk_sent <= request_ends_chunk ? 0 : chunk_sent + 1;
      port_queue <= port_queue + count_t'(sends) - count_t'(port_steps);
      in_flight <= in_flight + count_t'(sends) -
          (answer && answer_ends_chunk ? chunk_answered + 1 : 0);
      if (answer) chunk_answered <= answer_ends_chunk ? 0 : chunk_answered + 1;
    end
  end

endmodule
