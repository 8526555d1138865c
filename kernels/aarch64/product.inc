// The frame of the matrix product, for any element type. The file that includes this one defines:
//
//     start_sums pixels       from the biases
//     steps pixels, count     that many steps of that many pixels
//     join_pixel              adds up the partial sums of a single pixel

panel .req x0
tile .req x1
last .req x2
out .req x3
weights .req x4
jump .req x5
left .req x6
flags .req w6
pitch .req x7
length .req x16
jumps_end .req x17

.macro move_window pixel, window, unused:vararg
    add \window, \window, left
.endm

// Walks the windows: `long` steps at a time, then singly, and on to the next segment.
.macro each_segment pixels, long
    ldr jump, [panel, #PANEL_JUMPS]
2:  subs left, length, #\long
    b.lt 4f
3:  steps \pixels, \long
    subs left, left, #\long
    b.ge 3b
4:  adds left, left, #\long
    b.eq 6f
5:  steps \pixels, 1
    subs left, left, #1
    b.ne 5b
6:  cmp jump, jumps_end
    b.eq 7f
    ldrsw left, [jump], #4
    each_pixel \pixels, move_window
    b 2b
7:  ldr jump, [panel, #PANEL_OUTPUT]
.endm

.macro multiply_tiles pixels, long
    ldr weights, [panel, #PANEL_LINES]
    ldp x8, x9, [tile]
    ldp x10, x11, [tile, #16]
    .if \pixels == 8
        ldp x12, x13, [tile, #TILE]
        ldp x14, x15, [tile, #TILE + 16]
    .endif
    start_sums \pixels
    add tile, tile, #TILE * \pixels / 4
    each_segment \pixels, \long
    finish \pixels, weights, jump, flags
    each_pixel \pixels, store, out, pitch
.endm

// Two tiles at a time, then the odd one. A pixel's result is the same either way.
.macro tile_loop name, long
function \name
    ldr length, [panel, #PANEL_STEPS]
    ldr jumps_end, [panel, #PANEL_JUMPS_END]
    ldr pitch, [panel, #PANEL_PITCH]
    sub last, last, #TILE
    cmp tile, last
    b.eq 8f
1:  multiply_tiles 8, \long
    cmp tile, last
    b.lo 1b
    b.hi 9f
8:  multiply_tiles 4, \long
9:
end_function \name
.endm

.macro pixel_loop name, long
function \name
    ldp weights, length, [panel, #PANEL_LINES]
    ldr jumps_end, [panel, #PANEL_JUMPS_END]
1:  ldr x8, [tile]
    start_sums 1
    each_segment 1, \long
    join_pixel
    finish 1, weights, jump, flags
    each_pixel 1, store, out, GROUP_BYTES
    subs last, last, #1
    b.ne 1b
end_function \name
.endm
