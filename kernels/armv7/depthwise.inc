// The frame of depthwise convolution, on groups of 8 channels. The file that includes this one
// defines STAGED_GROUP_BYTES, and these macros:
//
//     load_taps count              the next 1 or 3 taps' weights
//     load_input from, advance     one pixel's input
//     accumulate pixel, tap        adds that input times a tap to a pixel's sums

job .req r0
out_pitch .req r8
weights .req r9
spare .req r10
left .req r11

strip .req r1
last .req r2
in .req r3
out .req r4
out_end .req r5
pixel_pitch .req r6
next_row .req r7
next_group .req r12

.macro use_column stride, column
    .irp tap, 0, 1, 2
        accumulate_if 0, \tap, \stride, \column
        accumulate_if 1, \tap, \stride, \column
        accumulate_if 2, \tap, \stride, \column
        accumulate_if 3, \tap, \stride, \column
    .endr
.endm

.macro accumulate_if pixel, tap, stride, column
    .if \pixel * \stride + \tap == \column
        accumulate \pixel, \tap
    .endif
.endm

// A strip's windows overlap, so each row takes 6 or 9 loads for its 12 products.
.macro strip_row stride, advance
    load_taps 3
    .irp column, 0, 1, 2, 3, 4, 5, 6, 7, 8
        .if \column < 3 * \stride + 2
            load_input in, pixel_pitch
        .elseif \column == 3 * \stride + 2
            load_input in, \advance
        .endif
        use_column \stride, \column
    .endr
.endm

.macro strip_loop name, stride
function \name
    ldrd pixel_pitch, next_row, [job, #JOB_PIXEL_PITCH]
    ldr out_pitch, [job, #JOB_OUT_PITCH]
    mov spare, #3 * \stride + 2
    mul spare, spare, pixel_pitch
    rsb next_group, spare, #STAGED_GROUP_BYTES
    sub next_group, next_group, next_row, lsl #1
    sub next_row, spare
1:  ldmia strip!, {in, out}
    ldr weights, [job, #JOB_WEIGHTS]
    add out_end, out, out_pitch
2:  start_from_bias 4, weights          // a group of channels
    strip_row \stride, next_row
    strip_row \stride, next_row
    strip_row \stride, next_group
    ldr spare, [job, #JOB_OUTPUT]
    finish 4, weights, spare, left
    mov spare, out
    .irp pixel, 0, 1, 2, 3
        store \pixel, [spare], out_pitch
    .endr
    add out, #GROUP_BYTES
    cmp out, out_end
    bne 2b
    cmp strip, last
    bne 1b
end_function \name
.endm

scatter .req r1
offset .req r2
jump .req r3
in0 .req r4
in1 .req r5
in2 .req r6
in3 .req r7

.macro scatter_loop name
function \name
    ldmia scatter, {in0, in1, in2, in3}
    ldr weights, [job, #JOB_WEIGHTS]
    ldr out_pitch, [job, #JOB_OUT_PITCH]
    mov offset, #0
1:  start_from_bias 4, weights          // a group of channels
    ldrd jump, left, [job, #JOB_JUMPS]
2:  ldr spare, [jump], #4               // a tap
    load_taps 1
    .irp pixel, 0, 1, 2, 3
        load_input in\pixel, spare
        accumulate \pixel, 0
    .endr
    subs left, #1
    bne 2b
    ldr spare, [job, #JOB_OUTPUT]
    finish 4, weights, spare, left
    .irp pixel, 0, 1, 2, 3
        ldr spare, [scatter, #SCATTER_OUTS + WORD * \pixel]
        add spare, offset
        store \pixel, [spare]
    .endr
    add offset, #GROUP_BYTES
    cmp offset, out_pitch
    bne 1b
end_function \name
.endm
