sources:
  "23.08":
    url: https://snapshot.debian.org/file/39648b89979253c9713fe7f2d7f107eaec141ddc
    filename: armnn_23.08.orig.tar.xz
    sha256: d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e
patches:
  "23.08":
    - patch_file: patches/need-no-c-compiler.patch
      patch_description: There is no C source, and a board names only its C++ compiler
      patch_type: conan
    - patch_file: patches/guard-broadcast-header.patch
      patch_description: A header without a guard cannot be used twice in one translation unit
      patch_type: conan
      pinned_only: true
    - patch_file: patches/silence-logging-before-other-constructors.patch
      patch_description: Set the default logging before an application's constructors, as a shared library does
      patch_type: bugfix
    - patch_file: patches/neon-overrides.patch
      patch_description: Let a program that links tuned kernels use them in CpuAcc
      patch_type: conan
    - patch_file: patches/parse-negative-pack-axes.patch
      patch_description: PACK and UNPACK may count their axis from the end
      patch_type: bugfix
    - patch_file: patches/parse-resize-sampling.patch
      patch_description: Resizing ignored half_pixel_centers and align_corners, and sampled the wrong pixels
      patch_type: bugfix
    - patch_file: patches/parse-abbreviated-slices.patch
      patch_description: STRIDED_SLICE with an ellipsis, a new axis or fewer ranges than axes read past its vectors
      patch_type: bugfix
    - patch_file: patches/parse-quantised-pad-value.patch
      patch_description: PADV2 padded a quantised tensor with the dequantised value
      patch_type: bugfix
    - patch_file: patches/parse-rescaling-prelu.patch
      patch_description: A quantised PRELU has an output scale of its own, which both backends handle
      patch_type: bugfix
    - patch_file: patches/parse-hybrid-depthwise.patch
      patch_description: Unpack the 8-bit weights of a float depthwise convolution, as for the other convolutions
      patch_type: bugfix
    - patch_file: patches/parse-sequence-lstm.patch
      patch_description: An int8 LSTM overran its buffers as if it were float; weights and states were used after being freed
      patch_type: bugfix
    - patch_file: patches/keep-lstm-initial-state.patch
      patch_description: On CpuAcc an LSTM overwrote its constant initial state, so each result depended on the one before
      patch_type: bugfix
    - patch_file: patches/pick-detections-as-tflite-does.patch
      patch_description: Equal scores were ordered arbitrarily, and the default number of detections a class was 1
      patch_type: bugfix
    - patch_file: patches/accept-per-channel-dense.patch
      patch_description: Current converters quantise FULLY_CONNECTED by channel, which CpuRef computes but refused
      patch_type: bugfix
    - patch_file: patches/concatenate-views-of-other-tensors.patch
      patch_description: A concatenation of the outputs of a split took them for parts of its own output, and did nothing
      patch_type: bugfix
    - patch_file: patches/allow-unused-outputs.patch
      patch_description: A split with an output that nothing reads failed to load, or shared its memory with another
      patch_type: bugfix
    - patch_file: patches/refuse-int64-argmax-on-armv7.patch
      patch_description: CpuAcc accepted a 64-bit ARG_MAX or ARG_MIN, and then failed in the inference
      patch_type: bugfix
    - patch_file: patches/keep-backend-hints.patch
      patch_description: A layer that the optimiser replaced lost the backend that it was pinned to
      patch_type: bugfix
    - patch_file: patches/share-only-contiguous-subtensors.patch
      patch_description: Kernels that ignore strides read the wrong values from a split, or wrote them into a concatenation
      patch_type: bugfix
    - patch_file: patches/name-folded-pooling.patch
      patch_description: A pooling layer that absorbs its padding keeps both names, as the other fused layers do
      patch_type: bugfix
    - patch_file: patches/parse-transpose-conv-activation.patch
      patch_description: TRANSPOSE_CONV lost its fused activation
      patch_type: bugfix
    - patch_file: patches/refuse-grouped-convolution.patch
      patch_description: A grouped CONV_2D was run as a plain one, reading past its weights
      patch_type: bugfix
    - patch_file: patches/parse-scalar-gather.patch
      patch_description: GATHER with a scalar index, which is how x[:, 0] is exported, was refused
      patch_type: bugfix
    - patch_file: patches/compute-plainly-where-backends-are-wrong.patch
      patch_description: Integers went through float, and ACL got powers, quotients, casts and some 8-bit layers wrong on some values
      patch_type: bugfix
    - patch_file: patches/move-int32-exactly.patch
      patch_description: CpuRef lost the low bits of large integers that it only concatenated, packed, tiled or reversed
      patch_type: bugfix
    - patch_file: patches/broadcast-across-ranks.patch
      patch_description: Comparisons and BATCH_MATMUL failed on operands of unequal rank, such as a scalar
      patch_type: bugfix
    - patch_file: patches/size-transpose-conv-as-given.patch
      patch_description: TRANSPOSE_CONV with a filter narrower than its stride got a negative padding
      patch_type: bugfix
    - patch_file: patches/bind-each-output-to-its-own-shape.patch
      patch_description: GetNetworkOutputBindingInfo gave out the shapes of detections by position, whichever output was named
      patch_type: bugfix
    - patch_file: patches/parse-int64-parameters.patch
      patch_description: Axes, sizes and positions in 64 bits were copied into vectors of 32, and past their end
      patch_type: bugfix
    - patch_file: patches/rename-space-to-depth-helper.patch
      patch_description: In one translation unit, SPACE_TO_DEPTH on CpuRef called a neighbour's function of the same name
      patch_type: conan
      pinned_only: true
    - patch_file: patches/fold-only-constant-padding.patch
      patch_description: A MIRROR_PAD before a convolution or pooling was folded into it as zeros
      patch_type: bugfix
    - patch_file: patches/explain-absent-backends.patch
      patch_description: Let a program say which setting brings back a backend that its build left out
      patch_type: conan
    - patch_file: patches/tell-when-a-layer-is-done.patch
      patch_description: Let a program time each layer, also one that a tuned kernel runs
      patch_type: conan
      pinned_only: true
    - patch_file: patches/show-workloads-before-allocation.patch
      patch_description: Let the tuned kernels pack weights where they lie, and then free them
      patch_type: conan
      pinned_only: true
    - patch_file: patches/free-parsed-buffers.patch
      patch_description: The parser kept its copy of every weight until it had made a second one of all
      patch_type: conan
      pinned_only: true
    - patch_file: patches/word-only-what-is-recorded.patch
      patch_description: Each inference built the names of profiling events and a log line, with both switched off
      patch_type: conan
      pinned_only: true
    - patch_file: patches/keep-narrow-weights.patch
      patch_description: Let the tuned kernels keep the int8 weights of a float layer as they are
      patch_type: conan
      pinned_only: true
    - patch_file: patches/keep-ports-bound.patch
      patch_description: Each inference made and checked new workloads to copy its inputs and outputs
      patch_type: conan
      pinned_only: true
    - patch_file: patches/parse-rescaling-squared-difference.patch
      patch_description: The tensors of a quantised SQUARED_DIFFERENCE have scales of their own, which both backends handle
      patch_type: bugfix
      pinned_only: true
    - patch_file: patches/copy-buffers-whole.patch
      patch_description: The parser copied the weights one byte at a time
      patch_type: conan
      pinned_only: true
