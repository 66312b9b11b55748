// What an engine remembers of its requests in flight, oldest first. The window of outstanding
// requests keeps it from overflowing, and only a request in it can be answered.
module flight_queue
  import dma_pkg::*;
#(
    parameter int Bits = 1
) (
    input logic clk,
    input logic reset,
    input logic push,
    input logic [Bits-1:0] newest,
    input logic pop,
    output logic [Bits-1:0] oldest
);

  logic [Bits-1:0] entries[MaxOutstanding];
  logic [$clog2(MaxOutstanding)-1:0] head, tail;

  assign oldest = entries[head];

  always_ff @(posedge clk) begin
    if (push) entries[tail] <= newest;
    if (reset) begin
      head <= 0;
      tail <= 0;
    end else begin
      if (push) tail <= tail + 1;
      if (pop) head <= head + 1;
    end
  end

endmodule
