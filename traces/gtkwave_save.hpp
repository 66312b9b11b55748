// Writes the GTKWave save file that opens a waveform with its useful signals grouped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "traces/trace_sink.hpp"

namespace npusim {

struct WaveformSpan {
  std::int64_t from_ps = 0;
  std::int64_t to_ps = 0;
};

// "run.vcd" and ".gtkw" give "run.gtkw".
std::string beside_waveform(std::string_view vcd_path, std::string_view ending);

// All that may be written beside a waveform that is a regular file.
std::vector<std::string> waveform_side_files(std::string_view vcd_path);

// Beside it go the files, such as "run.state.txt", from which GTKWave takes the names of values.
void write_gtkwave_save(const std::string& vcd_path, const std::vector<Signal>& signals,
                        const WaveformSpan& shown);

}  // namespace npusim
