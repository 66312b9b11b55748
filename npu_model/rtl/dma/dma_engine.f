dma_pkg.sv
burst_walker.sv
request_issuer.sv
flight_queue.sv
load_path.sv
store_path.sv
dma_engine.sv
