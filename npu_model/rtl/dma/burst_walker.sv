// Cuts a move into requests at line boundaries. The next request shows in the same cycle as the
// move does, so the state holds only offsets from the move's start.
module burst_walker
  import dma_pkg::*;
(
    input logic clk,
    input logic restart,  // wins over `step`
    input length_t line_bytes,
    input move_t move,
    input logic step,
    output request_t request,
    output logic finished  // the move's last request has been stepped over
);

  logic [11:0] burst;
  logic [20:0] sent_bytes;  // of this burst
  address_t burst_offset;
  local_t burst_local_offset;

  address_t address;
  length_t to_line_end;
  logic [20:0] to_burst_end;
  logic ends_burst;

  assign address = move.address + burst_offset + address_t'(sent_bytes);
  assign to_line_end = line_bytes - (length_t'(address) & (line_bytes - 1));
  assign to_burst_end = move.bytes - sent_bytes;
  assign ends_burst = to_burst_end <= 21'(to_line_end);

  assign request = '{
          address: address,
          local_address: move.local_address + burst_local_offset + local_t'(sent_bytes),
          bytes: ends_burst ? length_t'(to_burst_end) : to_line_end,
          starts_burst: sent_bytes == 0,
          ends_burst: ends_burst,
          ends_move: ends_burst && burst == move.bursts - 1
      };

  always_ff @(posedge clk) begin
    if (restart) begin
      burst <= 0;
      sent_bytes <= 0;
      burst_offset <= 0;
      burst_local_offset <= 0;
      finished <= 0;
    end else if (step && ends_burst) begin
      burst <= burst + 1;
      sent_bytes <= 0;
      burst_offset <= burst_offset + move.pitch;
      burst_local_offset <= burst_local_offset + move.local_pitch;
      finished <= request.ends_move;
    end else if (step) begin
      sent_bytes <= sent_bytes + 21'(to_line_end);
    end
  end

endmodule
