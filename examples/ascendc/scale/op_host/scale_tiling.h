// What the host tells the kernel. The build gives the kernel a plain struct with these fields.
#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(uint64_t, count)
TILING_DATA_FIELD_DEF(uint32_t, tile)
TILING_DATA_FIELD_DEF(float, factor)
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)

}  // namespace optiling
