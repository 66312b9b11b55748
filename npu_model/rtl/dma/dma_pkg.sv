// Sizes and types of the DMA engine.
package dma_pkg;

  localparam int BlockBytes = 32;  // the buffer is read and written in such blocks
  localparam int BeatBytes = 256;  // the data path; a chip's port may use fewer of its lanes
  localparam int MaxOutstanding = 256;
  localparam int LoadWindowBytes = BeatBytes + 2 * BlockBytes;  // a beat and its padding
  localparam int StoreWindowBytes = BeatBytes + BlockBytes;  // a beat that starts inside a block

  typedef logic [63:0] address_t;  // in device memory
  typedef logic [31:0] local_t;  // a byte in the buffer
  typedef logic [31:0] block_t;  // a block in the buffer, by its number
  typedef logic [12:0] length_t;  // bytes of one request, at most a line
  typedef logic [8:0] count_t;  // requests in flight, or bytes in a beat

  // Chip parameters. They hold still while a block is out of reset.
  typedef struct packed {
    length_t line_bytes;  // a power of two
    count_t port_bytes;  // 8 to BeatBytes
    count_t outstanding_requests;  // 1 to MaxOutstanding
    count_t chunk_requests;  // 1 to outstanding_requests
    logic [7:0] request_cycles;
    logic [9:0] instruction_cycles;
  } dma_config_t;

  // `bursts` runs of `bytes`; neither is 0. A pitch runs from one burst's start to the next one's.
  typedef struct packed {
    address_t address;
    address_t pitch;
    local_t local_address;  // of the first byte of data
    local_t local_pitch;
    logic [11:0] bursts;
    logic [20:0] bytes;
  } move_t;

  // What a load puts around each burst, out to the ends of its first and last blocks.
  typedef struct packed {
    logic [5:0] left_bytes;  // 0 to BlockBytes, as is right_bytes
    logic [5:0] right_bytes;
    logic [3:0] element_bytes;  // 1, 2, 4 or 8
    logic use_value;  // otherwise the burst's first element
    logic [31:0] value;
  } padding_t;

  // The part of one burst that lies in one line.
  typedef struct packed {
    address_t address;
    local_t local_address;
    length_t bytes;
    logic starts_burst;
    logic ends_burst;
    logic ends_move;
  } request_t;

  // How many of the bytes that a request has left go in its next beat.
  function automatic count_t beat_bytes(length_t left, count_t port_bytes);
    return left < length_t'(port_bytes) ? count_t'(left) : port_bytes;
  endfunction

endpackage
