// Lets each bank group serve one block a cycle: that of its lowest waiting lane.
module bank_arbiter
  import transpose_pkg::*;
#(
    parameter bit SharesBlock = 0  // lanes that want the same block are served together
) (
    input logic [6:0] bank_groups,  // a power of two
    input block_list_t blocks,
    input lanes_t waiting,
    output lanes_t served
);

  block_t group_mask;
  assign group_mask = block_t'(bank_groups) - 1;

  always_comb begin
    served = waiting;
    for (int lane = 1; lane < Lanes; lane++) begin
      for (int rival = 0; rival < lane; rival++) begin
        if (served[rival] && ((blocks[rival] ^ blocks[lane]) & group_mask) == 0 &&
            !(SharesBlock && blocks[rival] == blocks[lane])) begin
          served[lane] = 0;
        end
      end
    end
  end

endmodule
