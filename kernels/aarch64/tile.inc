// How a function begins and ends, and where the sums of up to two tiles are.

.equ WORD, 8
#include "common/loops.inc"

#if defined(__ARM_FEATURE_BTI_DEFAULT)
// One object without this note would switch branch protection off for the whole program.
.section .note.gnu.property, "a"
.p2align 3
.word 4, 16, 5                          // the sizes of the name and the property, and the kind
.asciz "GNU"
.word 0xc0000000, 4, 3, 0               // both features: no return address is ever on the stack
#endif

.macro enter saves
    hint #34                            // BTI C
    .if \saves
        stp d8, d9, [sp, #-64]!
        stp d10, d11, [sp, #16]
        stp d12, d13, [sp, #32]
        stp d14, d15, [sp, #48]
    .endif
.endm

.macro leave saves
    .if \saves
        ldp d14, d15, [sp, #48]
        ldp d12, d13, [sp, #32]
        ldp d10, d11, [sp, #16]
        ldp d8, d9, [sp], #64
    .endif
    ret
.endm

// Calls `action` for 1, 4 or 8 pixels, with each one's number, the register that holds its window,
// the numbers of the two vectors that hold its sums, and up to three further arguments.
.macro each_pixel pixels, action, a=0, b=0, c=0
    \action 0, x8, 16, 17, \a, \b, \c
    .if \pixels > 1
        \action 1, x9, 18, 19, \a, \b, \c
        \action 2, x10, 20, 21, \a, \b, \c
        \action 3, x11, 22, 23, \a, \b, \c
    .endif
    .if \pixels > 4
        \action 4, x12, 24, 25, \a, \b, \c
        \action 5, x13, 26, 27, \a, \b, \c
        \action 6, x14, 28, 29, \a, \b, \c
        \action 7, x15, 30, 31, \a, \b, \c
    .endif
.endm

.macro with_sums pixel, window, low, high, operation, for_low, for_high
    \operation v\low\().4s, v\low\().4s, \for_low
    \operation v\high\().4s, v\high\().4s, \for_high
.endm

.macro load_sums pixel, window, low, high, from, unused:vararg
    ldp q\low, q\high, [\from]
.endm

.macro start_from_bias pixels, weights
    each_pixel \pixels, load_sums, \weights
    add \weights, \weights, #LINE
.endm
