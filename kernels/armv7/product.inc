// The frame of the matrix product, for any element type. The file that includes this one defines:
//
//     start_sums pixels      from the biases
//     tile_steps count       that many steps of a tile
//     pixel_steps count      and of one pixel
//     join_pixel             adds up that pixel's partial sums

panel .req r0
tile .req r1
last .req r2
out .req r3
window0 .req r4
window1 .req r5
window2 .req r6
window3 .req r7
weights .req r8
jump .req r9
left .req r10
ahead .req r11
pitch .req r12

// Walks the windows: `long` steps at a time, then singly, and on to the next segment.
.macro each_segment pixels, steps, long
    ldr jump, [panel, #PANEL_JUMPS]
2:  ldr left, [panel, #PANEL_STEPS]
    subs left, #\long
    blt 4f
3:  \steps \long
    subs left, #\long
    bge 3b
4:  adds left, #\long
    beq 6f
5:  \steps 1
    subs left, #1
    bne 5b
6:  ldr left, [panel, #PANEL_JUMPS_END]
    cmp jump, left
    beq 7f
    ldr left, [jump], #4
    .irp pixel, 0, 1, 2, 3
        .if \pixel < \pixels
            add window\pixel, left
        .endif
    .endr
    b 2b
7:  ldr jump, [panel, #PANEL_OUTPUT]
.endm

.macro tile_loop name, long
function \name
    ldrd jump, left, [panel, #PANEL_JUMPS]
    sub left, jump
    add left, #4
    ldrd ahead, pitch, [panel, #PANEL_LINES]
    mul left, left, pitch
    add ahead, ahead, left, lsl #3      // the next panel, which four tiles fetch between them
    ldr pitch, [panel, #PANEL_PITCH]
1:  ldr weights, [panel, #PANEL_LINES]
    ldmia tile!, {window0, window1, window2, window3}
    start_sums 4
    each_segment 4, tile_steps, \long
    finish 4, weights, jump, left
    .irp pixel, 0, 1, 2, 3
        store \pixel, [out], pitch
    .endr
    cmp tile, last
    bne 1b
end_function \name
.endm

.macro pixel_loop name, long
function \name
    ldr weights, [panel, #PANEL_LINES]
    mov window1, tile
1:  ldr window0, [window1]
    add tile, window1, #TILE_OFFSETS
    start_sums 1
    each_segment 1, pixel_steps, \long
    join_pixel
    finish 1, weights, jump, left
    store 0, [out]!
    subs last, #1
    bne 1b
end_function \name
.endm
