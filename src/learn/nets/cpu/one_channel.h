// A network's first unit has one input channel, so its taps are rearranged to stand in for channels.
#ifndef OST_LEARN_NETS_CPU_ONE_CHANNEL_H
#define OST_LEARN_NETS_CPU_ONE_CHANNEL_H

#include "learn/nets/cpu/cpu.h"

// The floats of a sample with its padding, and with room to read a vector from its last value.
size_t cpu_padded_size(const ost_unit *unit);
void cpu_pad(const ost_unit *unit, const float *sample, float *padded);

// For a kernel of 3 and a stride of 1: rows[y][x][27], and one float more, for one plane of outputs.
void cpu_unroll(const ost_unit *unit, const float *padded, int z, float *rows);

// A kernel of 7 with a stride of 2 is, along z and y, one of 4 with a stride of 1 on odd and even planes and
// lines. Along x its taps are copied out. That makes folded[z][y][x][z's parity][y's parity][tap], with an
// eighth tap of weight 0, and a filter of [out channel][4][4] with the same last three axes.
enum { FOLDED_TAPS = 4, FOLDED_DEPTH = 4 * LANES };
void cpu_fold(const ost_unit *unit, const float *padded, float *folded);

// From the unit's filter to the folded one, or back from the folded one's gradient to the unit's.
void cpu_fold_filter(const ost_unit *unit, float *folded, bool is_backward);

#endif
