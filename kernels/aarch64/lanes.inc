// Steps that multiply a line of weights by one 32-bit lane of each pixel's input, as FMLA and SDOT
// both do. The file that includes this one defines `multiply_lane sum, weights, input, lane`.
// Pixel N's input is in vN, and two lines of weights take turns in v8-v11.

.macro load_input pixel, window, low, high, kind, bytes, unused:vararg
    ldr \kind\pixel, [\window], #\bytes
.endm

.macro multiply_line pixel, window, low, high, low_weights, high_weights, lane
    multiply_lane \low, \low_weights, \pixel, \lane
    multiply_lane \high, \high_weights, \pixel, \lane
.endm

// A single pixel sums its odd lines apart, in v18 and v19, to hide the multiplier's latency.
.macro start_odd_sums pixels
    .if \pixels == 1
        movi v18.4s, #0
        movi v19.4s, #0
    .endif
.endm

.macro four_lines_of_one_pixel input
    ld1 {v8.4s, v9.4s, v10.4s, v11.4s}, [weights], #2 * LINE
    ld1 {v12.4s, v13.4s, v14.4s, v15.4s}, [weights], #2 * LINE
    multiply_line \input, x8, 16, 17, 8, 9, 0
    multiply_line \input, x8, 18, 19, 10, 11, 1
    multiply_line \input, x8, 16, 17, 12, 13, 2
    multiply_line \input, x8, 18, 19, 14, 15, 3
.endm

// `count` is 1, or else 8 for a single pixel and 4 for tiles.
.macro steps pixels, count
    .if \count == 1
        ldp q8, q9, [weights], #LINE
        each_pixel \pixels, load_input, s, 4
        each_pixel \pixels, multiply_line, 8, 9, 0
    .elseif \pixels == 1
        ldp q0, q1, [x8], #32
        four_lines_of_one_pixel 0
        four_lines_of_one_pixel 1
    .else
        ldp q8, q9, [weights], #4 * LINE
        each_pixel \pixels, load_input, q, 16
        ldp q10, q11, [weights, #-3 * LINE]
        each_pixel \pixels, multiply_line, 8, 9, 0
        ldp q8, q9, [weights, #-2 * LINE]
        each_pixel \pixels, multiply_line, 10, 11, 1
        ldp q10, q11, [weights, #-LINE]
        each_pixel \pixels, multiply_line, 8, 9, 2
        each_pixel \pixels, multiply_line, 10, 11, 3
    .endif
.endm

.equ TILE_STEPS, 4
.equ PIXEL_STEPS, 8
