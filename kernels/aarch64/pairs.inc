// 8-bit steps for a CPU without SDOT. A vector holds two consecutive weights for each of 8 channels,
// and another holds the two inputs, eight times over. SMULL and SMLAL do 8 products each, and SADALP
// adds neighbours into the channels' 32-bit sums, so nothing is left to transpose.

// Products of two steps stand in v12-v15, so that dependent instructions are four apart.
.macro products operation, count, weights, input, later_weights, later_input
    \operation v12.8h, v\weights\().8b, v\input\().8b
    \operation\()2 v13.8h, v\weights\().16b, v\input\().16b
    .if \count == 2
        \operation v14.8h, v\later_weights\().8b, v\later_input\().8b
        \operation\()2 v15.8h, v\later_weights\().16b, v\later_input\().16b
    .endif
.endm

.macro add_products count, low, high
    sadalp v\low\().4s, v12.8h
    sadalp v\high\().4s, v13.8h
    .if \count == 2
        sadalp v\low\().4s, v14.8h
        sadalp v\high\().4s, v15.8h
    .endif
.endm

.macro multiply_inputs count, low, high, a, b, c, d
    products smull, \count, 0, \a, 2, \c
    .if WIDE_SUMS
        add_products \count, \low, \high
        products smull, \count, 1, \b, 3, \d
    .else
        products smlal, \count, 1, \b, 3, \d
    .endif
    add_products \count, \low, \high
.endm

.macro load_inputs count, window, a, b, c, d
    .if \count == 2
        ld4r {v\a\().8h, v\b\().8h, v\c\().8h, v\d\().8h}, [\window], #8
    .else
        ld2r {v\a\().8h, v\b\().8h}, [\window], #4
    .endif
.endm

// Each pixel's input is loaded while the one before it is multiplied.
.macro two_pixels count, second, next, first_low, first_high, second_low, second_high
    load_inputs \count, \second, 8, 9, 10, 11
    multiply_inputs \count, \first_low, \first_high, 4, 5, 6, 7
    .ifnc \next, none
        load_inputs \count, \next, 4, 5, 6, 7
    .endif
    multiply_inputs \count, \second_low, \second_high, 8, 9, 10, 11
.endm

.macro one_or_two_steps pixels, count
    load_inputs \count, x8, 4, 5, 6, 7
    .if \count == 2
        ld1 {v0.16b, v1.16b, v2.16b, v3.16b}, [weights], #2 * LINE
    .else
        ldp q0, q1, [weights], #LINE
    .endif
    .if \pixels == 1
        multiply_inputs \count, 16, 17, 4, 5, 6, 7
    .elseif \pixels == 4
        two_pixels \count, x9, x10, 16, 17, 18, 19
        two_pixels \count, x11, none, 20, 21, 22, 23
    .else
        two_pixels \count, x9, x10, 16, 17, 18, 19
        two_pixels \count, x11, x12, 20, 21, 22, 23
        two_pixels \count, x13, x14, 24, 25, 26, 27
        two_pixels \count, x15, none, 28, 29, 30, 31
    .endif
.endm

.macro steps pixels, count
    .if \count == 1
        one_or_two_steps \pixels, 1
    .endif
    .rept \count / 2
        one_or_two_steps \pixels, 2
    .endr
.endm

.equ TILE_STEPS, 2
.equ PIXEL_STEPS, 8
