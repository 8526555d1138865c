// The copies that bring an input into the form that the other loops read.
#include "armv7/tile.inc"

from .req r0
to .req r1
blocks .req r2

function copy, saves=0
1:  pld [from, #192]
    pld [from, #224]
    vld1.8 {q0, q1}, [from]!
    vld1.8 {q2, q3}, [from]!
    subs blocks, #1
    vst1.8 {q0, q1}, [to]!
    vst1.8 {q2, q3}, [to]!
    bne 1b
end_function copy, saves=0

.macro widen_loop type
function widen_\type, saves=0
    vdup.8 d4, r3
1:  pld [from, #192]
    vld1.8 {q0, q1}, [from]!
    subs blocks, #1
    vsubl.\type q8, d0, d4
    vsubl.\type q9, d1, d4
    vsubl.\type q10, d2, d4
    vsubl.\type q11, d3, d4
    vst1.16 {q8, q9}, [to]!
    vst1.16 {q10, q11}, [to]!
    bne 1b
end_function widen_\type, saves=0
.endm

widen_loop s8
widen_loop u8

gathering .req r0
tile .req r1
last .req r2
copies .req r3
gaps .req r8
gap .req r9
back .req r10
pitch .req r11
gaps_end .req r12
cursor .req lr

function gather
    ldrd back, pitch, [gathering, #GATHERING_LENGTH]
    ldr gaps_end, [gathering, #GATHERING_GAPS_END]
    sub back, pitch
    sub back, back, pitch, lsl #1
1:  ldmia tile, {r4-r7}
    mov cursor, copies
    .rept 4
        str copies, [tile], #WORD
        add copies, pitch
    .endr
    add tile, #TILE - TILE_OFFSETS
    ldr gaps, [gathering, #GATHERING_GAPS]
2:  ldr gap, [gaps], #4
    vld1.8 {q0}, [r4], gap
    vld1.8 {q1}, [r5], gap
    vld1.8 {q2}, [r6], gap
    vld1.8 {q3}, [r7], gap
    cmp gaps, gaps_end
    vst1.8 {q0}, [cursor], pitch
    vst1.8 {q1}, [cursor], pitch
    vst1.8 {q2}, [cursor], pitch
    vst1.8 {q3}, [cursor], back
    bne 2b
    cmp tile, last
    bne 1b
end_function gather
