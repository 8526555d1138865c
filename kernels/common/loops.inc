// Where the members of the structures in loops.hpp lie. WORD is the size of a pointer.
// The assembly uses no macro of the C preprocessor, which a build through distcc would not expand.

.equ LINE, 32

.equ TILE_OFFSETS, 4 * WORD
.equ TILE, TILE_OFFSETS + 16

.equ PANEL_LINES, 0
.equ PANEL_STEPS, WORD
.equ PANEL_JUMPS, 2 * WORD
.equ PANEL_JUMPS_END, 3 * WORD
.equ PANEL_OUTPUT, 4 * WORD
.equ PANEL_PITCH, 5 * WORD

.equ GATHERING_GAPS, 0
.equ GATHERING_GAPS_END, WORD
.equ GATHERING_LENGTH, 2 * WORD
.equ GATHERING_PITCH, 3 * WORD

.equ SCATTER_OUTS, 4 * WORD

.equ JOB_WEIGHTS, 0
.equ JOB_OUTPUT, WORD
.equ JOB_PIXEL_PITCH, 2 * WORD
.equ JOB_ROW_PITCH, 3 * WORD
.equ JOB_OUT_PITCH, 4 * WORD
.equ JOB_JUMPS, 5 * WORD
.equ JOB_TAPS, 6 * WORD

// OutputF32 and OutputQ8 begin with their vectors. These are their `steps`, and the bits of those.
.equ F32_STEPS, 32
.equ LOWER_BOUND, 0
.equ UPPER_BOUND, 1

.equ Q8_STEPS, 64
.equ SHIFT_LEFT, 0
.equ NEGATIVE_TIES, 1
.equ CLAMP_AND_FLIP, 2

.section .note.GNU-stack, "", %progbits

// Each function has a section, so that the linker can drop it. One that `saves` may use every
// register.
.macro function name, saves=1
    .section .text.armnn_deploy_\name, "ax", %progbits
    .globl armnn_deploy_\name
    .hidden armnn_deploy_\name
    .type armnn_deploy_\name, %function
    .p2align 4
armnn_deploy_\name:
    enter \saves
.endm

.macro end_function name, saves=1
    leave \saves
    .size armnn_deploy_\name, . - armnn_deploy_\name
.endm
