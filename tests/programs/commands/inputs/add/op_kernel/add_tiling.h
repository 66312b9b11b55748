// The new tiling data, and the template's keys. No kernel is selected for a tile of 64.
#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct AddTiling {
  struct {
    uint32_t count;
  } tensors[2];
};

ASCENDC_TPL_ARGS_DECL(Add, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32),
                      ASCENDC_TPL_UINT_DECL(TILE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_LIST, 64, 256,
                                            1024),
                      ASCENDC_TPL_BOOL_DECL(RAGGED, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT32),
                                     ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, 1024),
                                     ASCENDC_TPL_BOOL_SEL(RAGGED, 0, 1)));
