// The copies that bring an input into the form that the other loops read.
#include "aarch64/tile.inc"

from .req x0
to .req x1
blocks .req x2

function copy, saves=0
1:  ld1 {v0.16b, v1.16b, v2.16b, v3.16b}, [from], #64
    subs blocks, blocks, #1
    st1 {v0.16b, v1.16b, v2.16b, v3.16b}, [to], #64
    b.ne 1b
end_function copy, saves=0

.macro widen_loop sign
function widen_\sign\()8, saves=0
    dup v2.16b, w3
1:  ldp q0, q1, [from], #32
    subs blocks, blocks, #1
    \sign\()subl v4.8h, v0.8b, v2.8b
    \sign\()subl2 v5.8h, v0.16b, v2.16b
    \sign\()subl v6.8h, v1.8b, v2.8b
    \sign\()subl2 v7.8h, v1.16b, v2.16b
    st1 {v4.8h, v5.8h, v6.8h, v7.8h}, [to], #64
    b.ne 1b
end_function widen_\sign\()8, saves=0
.endm

widen_loop s
widen_loop u

gathering .req x0
tile .req x1
last .req x2
copies .req x3
gaps .req x4
gap .req x5
back .req x6
pitch .req x7
gaps_end .req x12
cursor .req x13

function gather, saves=0
    ldp back, pitch, [gathering, #GATHERING_LENGTH]
    ldr gaps_end, [gathering, #GATHERING_GAPS_END]
    sub back, back, pitch
    sub back, back, pitch, lsl #1
1:  ldp x8, x9, [tile]
    ldp x10, x11, [tile, #16]
    mov cursor, copies
    .irp pixel, 0, 1, 2, 3
        str copies, [tile, #WORD * \pixel]
        add copies, copies, pitch
    .endr
    add tile, tile, #TILE
    ldr gaps, [gathering, #GATHERING_GAPS]
2:  ldrsw gap, [gaps], #4
    ld1 {v0.16b}, [x8], gap
    ld1 {v1.16b}, [x9], gap
    ld1 {v2.16b}, [x10], gap
    ld1 {v3.16b}, [x11], gap
    cmp gaps, gaps_end
    st1 {v0.16b}, [cursor], pitch
    st1 {v1.16b}, [cursor], pitch
    st1 {v2.16b}, [cursor], pitch
    st1 {v3.16b}, [cursor], back
    b.ne 2b
    cmp tile, last
    b.ne 1b
end_function gather, saves=0
