# Builds a sample for every GPU and for one model: the one named, if that is configured. The
# extended tests take every model.
function(add_sample source model)
  cmake_path(GET source STEM name)
  if(WAVEMMA_TEST_LEVEL STREQUAL "extended")
    set(model all)
  elseif(NOT model IN_LIST WAVEMMA_MODELS)
    set(model first)
  endif()
  wavemma_add_program(${name} SOURCES ${source} MODELS ${model} LIBRARIES sample_flags ${ARGN} TEST)
endfunction()

# The model's samples are small, so they cost more to compile than to run.
add_library(sample_flags INTERFACE)
target_compile_options(sample_flags INTERFACE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>")

add_sample(simple_gemm.cpp gfx942)
add_sample(sgemm_dgemm.cpp gfx942)
add_sample(gemv.cpp gfx1201)
add_sample(bias_gelu.cpp gfx1100)
add_sample(int8_scales.cpp sm_90a)
add_sample(swiglu.cpp gfx1100)
add_sample(dlrm_interaction.cpp gfx1201)
add_sample(convolution.cpp gfx1201)
add_sample(own_weights.cpp gfx942)
add_sample(port_before.cu gfx1100)
add_sample(port_after.cpp sm_90a)
add_sample(pipelined_gemm.cpp sm_90a)
add_sample(flash_attention.cpp gfx942)

if(NOT WAVEMMA_BUILD_TESTS OR WAVEMMA_TEST_LEVEL STREQUAL "smoke")
  return()
endif()

# Every kernel must have 0 bytes of private memory, by the compiler's own report. `pattern` matches
# that figure, with BYTES in its place.
function(add_spill_check gpu compiler pattern)
  wavemma_add_check(flash_attention.no-spills-${gpu} NEEDS ${compiler}
    COMMAND "${WAVEMMA_CXX}" --target ${gpu} -O3 ${ARGN} -c -o flash_attention-${gpu}.o
            "${CMAKE_CURRENT_SOURCE_DIR}/flash_attention.cpp")
  string(REPLACE BYTES 0 none "${pattern}")
  string(REPLACE BYTES "[1-9][0-9]*" some "${pattern}")
  set_tests_properties(flash_attention.no-spills-${gpu} PROPERTIES
    PASS_REGULAR_EXPRESSION "${none}" FAIL_REGULAR_EXPRESSION "${some};error")
endfunction()

foreach(gpu gfx942 gfx950 gfx1100 gfx1201)
  add_spill_check(${gpu} HIP "bytes/lane.: BYTES"
    --offload-device-only -Rpass-analysis=kernel-resource-usage)
endforeach()
add_spill_check(sm_90 CUDA " BYTES bytes stack frame" -Xptxas -v)

# The PyTorch extension's kernel, without PyTorch. It runs on one model, and compiles for each vendor
# with the flags of torch.utils.cpp_extension and of wavemma_ops.py.
block()
  set(kernel "${CMAKE_CURRENT_SOURCE_DIR}/pytorch/linear_gelu.cu")
  set(library "${PROJECT_SOURCE_DIR}/library")
  set(flags -std=c++17 -O3 "-I${library}/include" -c "${kernel}")
  wavemma_add_check(linear_gelu.torch-flags-amd NEEDS HIP
    COMMAND "${WAVEMMA_HIP_COMPILER}" -x hip ${flags} -o linear_gelu-amd.o --offload-arch=gfx1201
            -fPIC -fno-gpu-rdc -DWITH_HIP -DUSE_ROCM=1 -DCUDA_HAS_FP16=1 -D__HIP_PLATFORM_AMD__=1
            -D__HIP_NO_HALF_OPERATORS__=1 -D__HIP_NO_HALF_CONVERSIONS__=1
            -DHIP_ENABLE_WARP_SYNC_BUILTINS=1)
  wavemma_add_check(linear_gelu.torch-flags-nvidia NEEDS CUDA
    COMMAND "${WAVEMMA_CUDA_COMPILER}" ${flags} -o linear_gelu-nvidia.o
            "-I${library}/runtime/hip_on_cuda" -gencode=arch=compute_90a,code=sm_90a
            -Xcompiler=-fPIC --expt-relaxed-constexpr -D__CUDA_NO_HALF_OPERATORS__
            -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_BFLOAT16_CONVERSIONS__
            -D__CUDA_NO_HALF2_OPERATORS__)

  foreach(place hip hip-w64 cuda)
    set(wavemma_gpus_${place} "")
  endforeach()
  wavemma_add_program(linear_gelu SOURCES "${kernel}" pytorch/without_torch.cpp
    MODELS first LIBRARIES sample_flags TEST)
endblock()
