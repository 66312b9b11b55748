// Sizes and types of the transpose unit.
package transpose_pkg;

  localparam int Lanes = 16;  // blocks in one repeat
  localparam int HalfBits = 128;  // of a 32-byte block

  typedef logic [31:0] block_t;  // a block in the buffer, by its number
  typedef logic [Lanes-1:0] lanes_t;  // a bit a lane
  typedef block_t [Lanes-1:0] block_list_t;
  typedef logic [Lanes-1:0][2*HalfBits-1:0] tile_t;

endpackage
