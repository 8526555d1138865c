// The frame of depthwise convolution, on groups of 8 channels. The file that includes this one
// defines STAGED_GROUP_BYTES and these macros. A value has two vectors, of which it may use one:
//
//     load_taps count                       the next 1 or 3 taps, into v0-v5
//     load_input low, high, from, advance   one pixel's input
//     accumulate low, high, in_low, in_high, tap_low, tap_high

job .req x0
weights .req x4
spare .req x5
left .req x6
flags .req w6
out_pitch .req x7
output .req x16

strip .req x1
last .req x2
in .req x3
out .req x8
out_end .req x9
pixel_pitch .req x10
next_row .req x11
next_group .req x12

// A strip's windows overlap, so each row takes 6 or 9 loads for its 12 products. The whole row is
// loaded first, so that each sum is then used only every eighth time.
.macro strip_row stride, advance
    load_taps 3
    load_input 6, 7, in, pixel_pitch
    load_input 8, 9, in, pixel_pitch
    load_input 10, 11, in, pixel_pitch
    load_input 12, 13, in, pixel_pitch
    load_input 14, 15, in, pixel_pitch
    .if \stride == 1
        load_input 24, 25, in, \advance
        strip_tap 0, 1, 6, 7, 8, 9, 10, 11, 12, 13
        strip_tap 2, 3, 8, 9, 10, 11, 12, 13, 14, 15
        strip_tap 4, 5, 10, 11, 12, 13, 14, 15, 24, 25
    .else
        load_input 24, 25, in, pixel_pitch
        load_input 26, 27, in, pixel_pitch
        load_input 28, 29, in, pixel_pitch
        load_input 30, 31, in, \advance
        strip_tap 0, 1, 6, 7, 10, 11, 14, 15, 26, 27
        strip_tap 2, 3, 8, 9, 12, 13, 24, 25, 28, 29
        strip_tap 4, 5, 10, 11, 14, 15, 26, 27, 30, 31
    .endif
.endm

.macro strip_tap tap_low, tap_high, low0, high0, low1, high1, low2, high2, low3, high3
    accumulate 16, 17, \low0, \high0, \tap_low, \tap_high
    accumulate 18, 19, \low1, \high1, \tap_low, \tap_high
    accumulate 20, 21, \low2, \high2, \tap_low, \tap_high
    accumulate 22, 23, \low3, \high3, \tap_low, \tap_high
.endm

.macro strip_loop name, stride
function \name
    ldp pixel_pitch, next_row, [job, #JOB_PIXEL_PITCH]
    ldr out_pitch, [job, #JOB_OUT_PITCH]
    ldr output, [job, #JOB_OUTPUT]
    mov spare, #3 * \stride + 2
    mneg spare, spare, pixel_pitch
    sub next_group, spare, next_row, lsl #1
    add next_group, next_group, #STAGED_GROUP_BYTES
    add next_row, next_row, spare
1:  ldp in, out, [strip], #2 * WORD
    ldr weights, [job, #JOB_WEIGHTS]
    add out_end, out, out_pitch
2:  start_from_bias 4, weights          // a group of channels
    strip_row \stride, next_row
    strip_row \stride, next_row
    strip_row \stride, next_group
    finish 4, weights, output, flags
    mov spare, out
    each_pixel 4, store, spare, out_pitch
    add out, out, #GROUP_BYTES
    cmp out, out_end
    b.ne 2b
    cmp strip, last
    b.ne 1b
end_function \name
.endm

scatter .req x1
jump .req x3

.macro scatter_loop name
function \name
    ldp x8, x9, [scatter]
    ldp x10, x11, [scatter, #16]
    ldp x12, x13, [scatter, #SCATTER_OUTS]
    ldp x14, x15, [scatter, #SCATTER_OUTS + 16]
    ldp weights, output, [job, #JOB_WEIGHTS]
    ldr out_pitch, [job, #JOB_OUT_PITCH]
1:  start_from_bias 4, weights          // a group of channels
    ldp jump, left, [job, #JOB_JUMPS]
2:  ldrsw spare, [jump], #4             // a tap
    load_taps 1
    load_input 6, 7, x8, spare
    load_input 8, 9, x9, spare
    load_input 10, 11, x10, spare
    load_input 12, 13, x11, spare
    subs left, left, #1
    strip_tap 0, 1, 6, 7, 8, 9, 10, 11, 12, 13
    b.ne 2b
    finish 4, weights, output, flags
    store 0, x8, 16, 17, x12, GROUP_BYTES
    store 1, x9, 18, 19, x13, GROUP_BYTES
    store 2, x10, 20, 21, x14, GROUP_BYTES
    store 3, x11, 22, 23, x15, GROUP_BYTES
    subs out_pitch, out_pitch, #GROUP_BYTES
    b.ne 1b
end_function \name
.endm
