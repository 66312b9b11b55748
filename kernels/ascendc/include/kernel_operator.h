// Ascend C for vector cores. docs/writing-kernels.md lists what it holds.
#pragma once

#include "npusim/debug.h"
#include "npusim/elementwise.h"
#include "npusim/language.h"
#include "npusim/moves.h"
#include "npusim/queues.h"
#include "npusim/rearrange.h"
#include "npusim/reduce.h"
#include "npusim/sync.h"
#include "npusim/tensors.h"
