// The float matrix product.
#include "aarch64/output_f32.inc"
#include "aarch64/product.inc"
#include "aarch64/lanes.inc"

.macro multiply_lane sum, weights, input, lane
    fmla v\sum\().4s, v\weights\().4s, v\input\().s[\lane]
.endm

.macro start_sums pixels
    start_from_bias \pixels, weights
    start_odd_sums \pixels
.endm

.macro join_pixel
    each_pixel 1, with_sums, fadd, v18.4s, v19.4s
.endm

tile_loop tiles_f32, TILE_STEPS
pixel_loop pixel_f32, PIXEL_STEPS
